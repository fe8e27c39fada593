#include "instrument/slots.h"

#include <cstddef>

#include "instrument/bounds.h"

namespace wg::instrument {
namespace {

Value special(Writer& w, std::string_view name) { return w.make(32, "mov.u32", "%{}", name); }

// In its block, or in the grid.
Value rank(Writer& w, std::string_view index, std::string_view size) {
  Value rank = special(w, fmt::format("{}.z", index));
  for (const char axis : {'y', 'x'}) {
    const Value length = special(w, fmt::format("{}.{}", size, axis));
    rank = w.make(32, "mad.lo.u32", "{}, {}, {}", rank, length,
                  special(w, fmt::format("{}.{}", index, axis)));
  }
  return rank;
}

Value argument(Writer& w, uint32_t bits, size_t offset) {
  return w.make(bits, fmt::format("ld.param.u{}", bits), "[wg_arguments+{}]", offset);
}

// The first thread takes a lock, and the block learns which through barriers: it may have no
// shared memory to spare. The lock counts the threads that have yet to end.
void take_slot(Writer& w, const Value& thread, const Value& threads) {
  const Value count = argument(w, 32, offsetof(LaunchHeader, slot_count));
  const Value locks = argument(w, 64, offsetof(LaunchHeader, locks));
  const Value home = w.make(32, "rem.u32", "{}, {}", rank(w, "ctaid", "nctaid"), count);
  const Value taken = w.make(32, "mov.b32", "{}", home);
  const Value is_first = w.make(1, "setp.eq.u32", "{}, 0", thread);
  w.when(is_first, [&] {
    const Value again = w.new_label();
    w.put_text(again + ":");
    const Value held = w.make(32, "atom.acquire.gpu.global.cas.b32", "[{}], 0, {}",
                              w.make(64, "mad.wide.u32", "{}, 4, {}", taken, locks), threads);
    w.when(w.make(1, "setp.ne.u32", "{}, 0", held), [&] {
      w.put("rem.u32 {}, {}, {}", taken, w.make(32, "add.u32", "{}, 1", taken), count);
      w.put("bra {}", again);
    });
  });
  const Value difference = w.make(32, "xor.b32", "{}, {}", taken, home);
  const Value slot = w.make(32, "mov.b32", "{}", home);
  const auto any_has = [&](const Value& bits) {
    return w.make(
        1, "bar.red.or.pred", "0, {}",
        w.make(1, "setp.ne.u32", "{}, 0", w.make(32, "and.b32", "{}, {}", difference, bits)));
  };
  w.when(any_has("-1"), [&] {
    const Value bit = w.make(32, "mov.b32", "1");
    const Value again = w.new_label();
    w.put_text(again + ":");
    w.put_if(any_has(bit), "xor.b32 {0}, {0}, {1}", slot, bit);
    w.put("shl.b32 {0}, {0}, 1", bit);
    w.put_if(w.make(1, "setp.lt.u32", "{}, {}", bit, count), "bra {}", again);
  });
  const Value bytes = argument(w, 64, offsetof(LaunchHeader, slot_bytes));
  const Value slots = argument(w, 64, offsetof(LaunchHeader, slots));
  w.put("mad.lo.u64 %wg_slot, {}, {}, {}", w.widened(slot), bytes, slots);
  w.put_if(is_first, "st.global.b64 [%wg_slot+{}], {}", Slot::kLock,
           w.make(64, "mad.wide.u32", "{}, 4, {}", slot, locks));
}

// The block does it together.
void fill(Writer& w, const Value& begin, const Value& end, uint32_t word, const Value& thread,
          const Value& threads) {
  const Value at = w.make(64, "mad.wide.u32", "{}, 16, {}", thread, begin);
  const Value value = w.make(32, "mov.b32", "{}", word);
  const Value again = w.new_label();
  w.put_text(again + ":\n.pragma \"nounroll\";");
  w.when(w.make(1, "setp.lt.u64", "{}, {}", at, end), [&] {
    w.put("st.global.v4.b32 [{0}], {{{1}, {1}, {1}, {1}}}", at, value);
    w.put("mad.wide.u32 {0}, {1}, 16, {0}", at, threads);
    w.put("bra {}", again);
  });
}

}  // namespace

void enter_function(Writer& w) {
  const Context& context = w.context;
  w.put(".reg .b64 %wg_marks, %wg_writes, %wg_reads, %wg_own");
  w.put(".reg .b32 %wg_stamp, %wg_warp, %wg_groups");
  w.put("mov.b64 %wg_marks, 0");
  if (w.is_kernel()) {
    w.put(".reg .b64 %wg_callers, %wg_table, %wg_slot, %wg_station");
    w.put(".reg .b32 %wg_launch");
    w.put("mov.b64 %wg_callers, 0");
    w.put("mov.b64 %wg_slot, 0");
    w.put("ld.param.u64 %wg_table, [wg_arguments+{}]", offsetof(LaunchHeader, table));
    w.put("ld.param.u64 %wg_station, [wg_arguments+{}]", offsetof(LaunchHeader, station));
    w.put("ld.param.u32 %wg_launch, [wg_arguments+{}]", offsetof(LaunchHeader, launch));
  }
  if (!context.has_slots()) return;

  const Value thread = rank(w, "tid", "ntid");
  Value threads = special(w, "ntid.x");
  for (const char* axis : {"ntid.y", "ntid.z"}) {
    threads = w.make(32, "mul.lo.u32", "{}, {}", threads, special(w, axis));
  }
  if (w.is_kernel()) take_slot(w, thread, threads);
  const Value states = w.make(64, "add.u64", "%wg_slot, {}", Slot::kThreads);
  w.put("mad.wide.u32 %wg_own, {}, {}, {}", thread, Slot::kThreadBytes, states);
  Value positions = w.make(32, "mov.b32", "{}", context.static_positions);
  if (context.twin.slot_bytes_for_16_dynamic != 0) {
    const Value dynamic = w.make(32, "add.u32", "{}, 15", special(w, "dynamic_smem_size"));
    positions =
        w.make(32, "add.u32", "{}, {}", positions, w.make(32, "and.b32", "{}, -16", dynamic));
  }
  positions = w.widened(positions);
  const Value cells = cell_distance(w, positions);
  w.put("add.u64 %wg_marks, %wg_slot, {}", context.marks_offset);
  w.put("add.u64 %wg_writes, %wg_marks, {}", positions);
  w.put("add.u64 %wg_reads, %wg_writes, {}", cells);
  if (!w.is_kernel()) return restore_counts(w);

  w.put("mad.lo.u32 %wg_stamp, {}, 2, {}", thread, 1U << Cell::kEpochShift);
  for (const char* count : {"warp", "groups"}) w.put("mov.b32 %wg_{}, 0", count);
  if (context.has_copies) w.put("st.global.b32 [%wg_own+{}], 0", Slot::kWaitedFor);
  if (context.marks_shared) {
    fill(w, "%wg_marks", "%wg_writes", context.first_marks(), thread, threads);
  }
  if (context.finds_races) {
    fill(w, "%wg_writes", w.make(64, "add.u64", "%wg_reads, {}", cells), 0, thread, threads);
  }
  w.put("bar.sync 0");
}

void save_counts(Writer& w) {
  if (!w.context.has_slots()) return;
  w.put("st.global.v2.b32 [%wg_own], {{%wg_stamp, %wg_warp}}");
  if (w.context.has_copies) w.put("st.global.b32 [%wg_own+8], %wg_groups");
}

void restore_counts(Writer& w) {
  if (!w.context.has_slots()) return;
  w.put("ld.global.v2.b32 {{%wg_stamp, %wg_warp}}, [%wg_own]");
  if (w.context.has_copies) w.put("ld.global.b32 %wg_groups, [%wg_own+8]");
}

void leave_slot(Writer& w) {
  if (!w.context.has_slots()) return;
  w.put("red.release.gpu.global.add.s32 [{}], -1",
        w.make(64, "ld.global.b64", "[%wg_slot+{}]", Slot::kLock));
}

}  // namespace wg::instrument
