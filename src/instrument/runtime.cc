#include "instrument/runtime.h"

#include <algorithm>
#include <cstddef>

namespace wg::instrument {
namespace {

// The texts below spell these out.
static_assert(sizeof(Record) == 64 && offsetof(Record, block) == 16 &&
              offsetof(Record, address) == 32);
static_assert(offsetof(Station, ring_head) == 8);
static_assert(sizeof(TableHeader) == 32 && sizeof(TableEntry) == 32 && sizeof(Cell) == 8);
static_assert(Cell::kEpochShift == 11 && Cell::kSiteShift == 18 && Slot::kThreadBytes == 16);

constexpr std::string_view kRanks = R"(
.reg .b32 %wg_thread;
.reg .b64 %wg_block;
{
.reg .b32 row, a, b;
mov.u32 row, %tid.z;
mov.u32 a, %ntid.y;
mov.u32 b, %tid.y;
mad.lo.u32 row, row, a, b;
mov.u32 a, %ntid.x;
mov.u32 b, %tid.x;
mad.lo.u32 %wg_thread, row, a, b;
mov.u32 row, %ctaid.z;
mov.u32 a, %nctaid.y;
mov.u32 b, %ctaid.y;
mad.lo.u32 row, row, a, b;
mov.u32 a, %nctaid.x;
mov.u32 b, %ctaid.x;
cvt.u64.u32 %wg_block, b;
mad.wide.u32 %wg_block, row, a, %wg_block;
}
)";

// Counts an event, and tells the host of the first.
constexpr std::string_view kReport = R"({
.reg .pred first;
.reg .b32 which, number, slot;
.reg .b64 at, head, one, other;
mov.b32 which, COUNTER;
mov.b64 one, ADDRESS;
mov.b64 other, DETAIL;
mad.wide.u32 at, which, 4, %wg_station;
atom.global.add.u32 number, [at], 1;
setp.eq.u32 first, number, 0;
ld.global.nc.v2.b64 {at, head}, [%wg_station];
@first atom.global.add.u32 number, [head], 1;
and.b32 slot, number, LAST_RECORD;
mad.wide.u32 at, slot, 64, at;
add.u32 number, number, 1;
@first st.global.b32 [at+4], which;
@first st.global.v2.b32 [at+8], {%wg_launch, %wg_thread};
@first st.global.v2.b64 [at+16], {%wg_block, %wg_callers};
@first st.global.v2.b64 [at+32], {one, other};
@first st.release.sys.global.b32 [at], number;
}
)";

constexpr std::string_view kReportHeader = R"(
.func wg_report(.reg .b32 counter, .reg .b64 address, .reg .b64 detail, .reg .b64 %wg_callers,
                .reg .b64 %wg_station, .reg .b32 %wg_launch)
)";

// Gives the object that an address belongs to: its Bounds, and what Record::detail calls it. The
// begin is 0 if there is none. Memory that is not checked counts as small objects with no name.
constexpr std::string_view kFind = R"(
.func (.param .align 8 .b8 found[32]) wg_find(.reg .b64 address, .reg .b64 table, .reg .b64 marks)
{
.reg .pred p;
.reg .b32 low, high, middle, word;
.reg .b64 begin, end, to_marks, name, at, d, best, e;
mov.b64 begin, 0;
mov.b64 end, 0;
mov.b64 to_marks, 0;
mov.b64 name, 0;
isspacep.local p, address;
@p bra UNCHECKED;
PARAMETERS
isspacep.shared p, address;
@!p bra GLOBAL;
mov.b64 best, -1;
SHARED
bra DONE;
GLOBAL:
mov.b32 low, 0;
ld.global.nc.u32 high, [table];
SEARCH:
setp.ge.u32 p, low, high;
@p bra SEARCHED;
add.u32 middle, low, high;
shr.u32 middle, middle, 1;
mad.wide.u32 at, middle, 32, table;
ld.global.nc.u64 d, [at+32];
setp.le.u64 p, d, address;
@p add.u32 low, middle, 1;
@!p mov.b32 high, middle;
bra SEARCH;
SEARCHED:
setp.eq.u32 p, low, 0;
@p bra STRANGER;
mad.wide.u32 at, low, 32, table;
ld.global.nc.u64 d, [at+24];
setp.ge.u64 p, address, d;
@p bra STRANGER;
ld.global.nc.v2.u64 {begin, end}, [at];
ld.global.nc.u64 to_marks, [at+16];
mov.b64 name, begin;
bra DONE;
STRANGER:
setp.lt.s64 p, address, LEAST;
@p bra DONE;
ld.global.nc.u64 d, [table+8];
or.b64 d, d, LENIENT;
setp.ne.u64 p, d, 0;
@p bra UNCHECKED;
// grid.sync() has a few words of the driver's.
mov.u32 high, %envreg1;
mov.u32 low, %envreg2;
mov.b64 d, {low, high};
sub.u64 d, address, d;
setp.ge.u64 p, d, 256;
@p bra DONE;
UNCHECKED:
and.b64 begin, address, -256;
add.u64 end, begin, 256;
mov.b64 to_marks, 0;
mov.b64 name, 0;
DONE:
st.param.b64 [found], begin;
st.param.b64 [found+8], end;
st.param.b64 [found+16], to_marks;
st.param.b64 [found+24], name;
ret;
}
)";

// Gives the Bounds for a good access, and reports a bad one, whose bounds hold nothing. `anchor` is
// the pointer that the address was made from, or 0.
constexpr std::string_view kResolve = R"(
.func (.param .align 8 .b8 bounds[24]) wg_resolve(.reg .b32 counter, .reg .b64 address,
    .reg .b64 size, .reg .b64 low_bits, .reg .b64 anchor, .reg .b64 table, .reg .b64 marks,
    .reg .b64 callers, .reg .b64 station, .reg .b32 launch)
{
.reg .pred p;
.reg .b64 begin, end, to_marks, name, d, meant, meant_end, meant_name;
{
.param .align 8 .b8 found[32];
call (found), wg_find, (address, table, marks);
ld.param.b64 begin, [found];
ld.param.b64 end, [found+8];
ld.param.b64 to_marks, [found+16];
ld.param.b64 name, [found+24];
}
// A pointer to the end of one variable is also one to the start of the next.
setp.ge.u64 p, anchor, begin;
setp.le.and.u64 p, anchor, end, p;
setp.lt.or.u64 p, anchor, LEAST, p;
@p bra TEST;
{
.param .align 8 .b8 found[32];
call (found), wg_find, (anchor, table, marks);
ld.param.b64 meant, [found];
ld.param.b64 meant_end, [found+8];
ld.param.b64 meant_name, [found+24];
}
setp.eq.u64 p, meant_name, 0;
setp.ge.or.u64 p, anchor, meant_end, p;
setp.lt.or.u64 p, anchor, meant, p;
@p bra TEST;
mov.b64 begin, meant;
mov.b64 name, meant_name;
bra BAD;
TEST:
add.u64 d, address, size;
setp.le.u64 p, d, end;
setp.ge.and.u64 p, address, begin, p;
setp.ne.and.u64 p, begin, 0, p;
and.b64 d, address, low_bits;
setp.eq.and.u64 p, d, 0, p;
@p bra DONE;
BAD:
sub.u64 d, name, 1;
setp.lt.u64 p, d, LEAST;
sub.u64 d, address, begin;
selp.b64 d, d, address, p;
call wg_report, (counter, d, name, callers, station, launch);
mov.b64 begin, -1;
mov.b64 end, 0;
DONE:
st.param.b64 [bounds], begin;
st.param.b64 [bounds+8], end;
st.param.b64 [bounds+16], to_marks;
ret;
}
)";

// Compares an access with some cells, and reports the first that it races with. `size` bytes of
// `value` are what a store writes at `shared`.
constexpr std::string_view kCompare = R"(
.func wg_compare(.reg .b32 counter, .reg .b64 position, .reg .b64 cells, .reg .b32 count,
    .reg .b32 stamp, .reg .b32 warp, .reg .b64 shared, .reg .b64 value, .reg .b32 size,
    .reg .b64 slot, .reg .b64 callers, .reg .b64 station, .reg .b32 launch)
{
.reg .pred p;
.reg .b32 other, place, a, b, left;
.reg .b64 at, d, e;
mov.b64 at, cells;
mov.b32 left, count;
bra LOOK;
NEXT:
add.u64 at, at, 8;
sub.u32 left, left, 1;
setp.eq.u32 p, left, 0;
@p ret;
LOOK:
ld.relaxed.cta.global.v2.b32 {other, place}, [at];
shr.u32 a, other, 11;
setp.eq.u32 p, a, PENDING;
@p bra COPY;
xor.b32 b, other, stamp;
setp.ge.u32 p, b, 2048;
setp.lt.or.u32 p, b, 2, p;
setp.ge.or.u32 p, a, LAST_EPOCH, p;
and.b32 a, other, stamp;
and.b32 a, a, 1;
setp.ne.or.u32 p, a, 0, p;
@p bra NEXT;
setp.ge.u32 p, b, 64;
@p bra RACE;
and.b32 a, place, 0x3ffff;
setp.lt.u32 p, a, warp;
setp.eq.or.u32 p, warp, LAST_TIME, p;
@p bra NEXT;
bra RACE;
COPY:
bfe.u32 a, other, 1, 10;
mad.wide.u32 d, a, 16, slot;
ld.relaxed.cta.global.b32 b, [d+WAITED_FOR];
sub.u32 a, place, b;
and.b32 a, a, 0x3ffff;
setp.ge.u32 p, a, 64;
@p bra NEXT;
RACE:
add.u32 a, counter, EVENT_RACE;
setp.eq.u32 p, size, 0;
@p bra TELL;
mov.b64 d, 0;
setp.eq.u32 p, size, 1;
@p ld.volatile.shared.u8 d, [shared];
setp.eq.u32 p, size, 2;
@p ld.volatile.shared.u16 d, [shared];
setp.eq.u32 p, size, 4;
@p ld.volatile.shared.u32 d, [shared];
setp.eq.u32 p, size, 8;
@p ld.volatile.shared.u64 d, [shared];
xor.b64 d, d, value;
mad.lo.s32 b, size, -8, 64;
shl.b64 d, d, b;
setp.eq.u64 p, d, 0;
@p add.u32 a, counter, EVENT_HARMLESS;
TELL:
mov.b64 e, {other, place};
call wg_report, (a, position, e, callers, station, launch);
ret;
}
)";

std::string filled(std::string_view pattern,
                   std::initializer_list<std::pair<std::string_view, std::string>> values) {
  std::string text(pattern);
  for (const auto& [name, value] : values) {
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos; at += value.size()) {
      text.replace(at, name.size(), value);
    }
  }
  return text;
}

std::string report_text(const Value& counter, const Value& address, const Value& detail) {
  return filled(kReport, {{"COUNTER", counter},
                          {"ADDRESS", address},
                          {"DETAIL", detail},
                          {"LAST_RECORD", std::to_string(kRingRecords - 1)}});
}

// Chooses the variable that starts closest before the address.
std::string shared_search(const Context& context) {
  std::string text;
  const std::vector<Twin::Shared>& all = context.twin.shared;
  for (const Variable& variable : context.code.variables) {
    if (variable.space() != ir::Space::Shared) continue;
    const auto shared = std::ranges::find(all, variable.declared, &Twin::Shared::variable);
    text += fmt::format("cvta.shared.u64 at, {};\nsub.u64 d, address, at;\n", variable.name);
    text += "setp.lt.u64 p, d, best;\nsetp.eq.or.u64 p, name, 0, p;\n";
    text += "@p mov.b64 best, d;\n@p mov.b64 begin, at;\n";
    text += variable.declared->is_dynamic
                ? "mov.u32 word, %dynamic_smem_size;\ncvt.u64.u32 e, word;\n"
                : fmt::format("mov.b64 e, {};\n", variable.declared->size);
    text += fmt::format("@p add.u64 end, at, e;\n@p mov.b64 name, {};\n", shared - all.begin() + 1);
    if (!context.marks_shared && !context.finds_races) continue;
    text += fmt::format("and.b64 e, at, -16;\nsub.u64 e, marks, e;\n@p add.u64 to_marks, e, {};\n",
                        shared->position);
  }
  if (!context.allows_strangers) return text;
  return text + "setp.lt.u64 p, address, begin;\nsetp.ge.or.u64 p, address, end, p;\n" +
         "@p bra UNCHECKED;\n";
}

}  // namespace

std::string report_in_line(uint32_t counter, const Value& address, const Value& detail) {
  return report_text(std::to_string(counter), address, detail);
}

std::string_view before_reports_in_line() { return kRanks; }

std::string runtime_text(const Context& context) {
  using std::to_string;
  std::string text = fmt::format("{}{{{}{}ret;\n}}\n", kReportHeader, kRanks,
                                 report_text("counter", "address", "detail"));
  if (context.twin.needs_table) {
    text += filled(
        kFind, {{"PARAMETERS",
                 context.has_param_pointers ? "isspacep.param p, address;\n@p bra UNCHECKED;" : ""},
                {"SHARED", shared_search(context)},
                {"LEAST", to_string(kLeastAddress)},
                {"LENIENT", context.allows_strangers ? "1" : "0"}});
    text += filled(kResolve, {{"LEAST", to_string(kLeastAddress)}});
  }
  if (!context.finds_races) return text;
  return text +
         filled(kCompare, {{"PENDING", to_string(Cell::kPendingEpoch)},
                           {"LAST_EPOCH", to_string(Cell::kLastEpoch)},
                           {"LAST_TIME", to_string(Cell::kLastWarpTime)},
                           {"WAITED_FOR", to_string(Slot::kThreads + Slot::kWaitedFor)},
                           {"EVENT_RACE", to_string(static_cast<int>(Event::Race))},
                           {"EVENT_HARMLESS", to_string(static_cast<int>(Event::Harmless))}});
}

}  // namespace wg::instrument
