#include "instrument/meetings.h"

namespace wg::instrument {
namespace {

// Each thread leaves word of where it waits, and afterwards must find its own there.
void put_compared(Writer& w, const Statement& statement) {
  const uint32_t site = w.site_of_line(statement, Site::Kind::Barrier);
  const Value own =
      w.make(64, "or.b64", "{}, {}", w.make(64, "shl.b64", "%wg_callers, {}", kSiteBits), site);
  const Value parity = w.make(32, "bfe.u32", "%wg_stamp, {}, 1", Cell::kEpochShift);
  const Value word = w.make(64, "mad.wide.u32", "{}, 8, %wg_slot", parity);
  w.put("st.relaxed.cta.global.b64 [{}+{}], {}", word, Slot::kBarriers, own);
  // This form lets the lanes of a warp come from different places, so the kernel lives to tell.
  Statement lenient = statement;
  lenient.opcode = "barrier";
  std::erase(lenient.modifiers, ".aligned");
  w.put(lenient, {});
  const Value other = w.make(64, "ld.relaxed.cta.global.b64", "[{}+{}]", word, Slot::kBarriers);
  w.when(w.make(1, "setp.ne.u64", "{}, {}", other, own),
         [&] { w.report(site, Event::Misuse, "0", other); });
}

void begin_epoch(Writer& w) {
  constexpr uint32_t kStep = 1U << Cell::kEpochShift;
  const Value is_last = w.make(1, "setp.ge.u32", "%wg_stamp, {}", (Cell::kLastEpoch + 1) * kStep);
  w.put("add.s32 %wg_stamp, %wg_stamp, {}",
        w.make(32, "selp.s32", "-{0}, {0}, {1}", kStep, is_last));
  w.put("mov.b32 %wg_warp, 0");
}

// Gives a mask that the lane can use without harm.
Value check_mask(Writer& w, const Operand& given, uint32_t site) {
  Value mask = w.make(32, "mov.b32", "{}", given.text);
  const std::optional<int64_t> constant = w.provenances.constant(given);
  if (constant && static_cast<uint32_t>(*constant) == ~0U) return mask;
  const Value lane = w.make(32, "mov.u32", "%lanemask_eq");
  const Value active = w.temporary(32);
  w.put("activemask.b32 {}", active);
  const Value agreeing =
      constant ? active : w.make(32, "match.any.sync.b32", "{}, {}", mask, active);
  const Value others = w.make(32, "lop3.b32", "{}, {}, {}, 0x40", mask, active, agreeing);
  const Value is_left_out =
      w.make(1, "setp.eq.u32", "{}, 0", w.make(32, "and.b32", "{}, {}", mask, lane));
  const Value first = w.make(
      32, "bfind.u32", "{}",
      w.make(32, "or.b32", "{}, {}", others,
             w.make(32, "selp.b32", "0, {}, {}", lane, w.make(1, "setp.ne.u32", "{}, 0", others))));
  const Value theirs =
      constant ? mask : w.make(32, "shfl.sync.idx.b32", "{}, {}, 31, {}", mask, first, active);
  w.when(w.make(1, "setp.ne.or.u32", "{}, 0, {}", others, is_left_out), [&] {
    w.report(site, Event::Misuse, w.widened(mask),
             w.make(64, "mov.b64", "{{{}, {}}}", others, theirs));
    w.put("xor.b32 {0}, {0}, {1}", mask, others);
    w.put_if(is_left_out, "mov.b32 {}, {}", mask, lane);
  });
  return mask;
}

// The lanes take a time that is later than any of theirs was.
void begin_warp_epoch(Writer& w, const Value& mask) {
  const Value latest = w.make(32, "mov.b32", "0");
  const Value again = w.new_label();
  w.put_text(again + ":");
  const Value later = w.make(32, "vote.sync.ballot.b32", "{}, {}",
                             w.make(1, "setp.gt.u32", "%wg_warp, {}", latest), mask);
  w.when(w.make(1, "setp.ne.u32", "{}, 0", later), [&] {
    w.put("shfl.sync.idx.b32 {}, %wg_warp, {}, 31, {}", latest,
          w.make(32, "bfind.u32", "{}", later), mask);
    w.put("bra {}", again);
  });
  w.put("min.u32 %wg_warp, {}, {}", w.make(32, "add.u32", "{}, 1", latest), Cell::kLastWarpTime);
}

}  // namespace

bool binds_block(const Provenances& provenances, const Statement& statement) {
  return is_block_barrier(statement) && (statement.opcode == "bar" || statement.has(".aligned")) &&
         provenances.constant(statement.sources()[0]) == 0;
}

void put_barrier(Writer& writer, Marks& marks, const Statement& statement) {
  marks.pass_on(statement);
  writer.when(writer.guard_of(statement), [&] {
    if (writer.context.compares_barriers && binds_block(writer.provenances, statement)) {
      put_compared(writer, statement);
    } else {
      writer.put(statement, {});
    }
    begin_epoch(writer);
  });
}

void put_warp_call(Writer& writer, Marks& marks, const Statement& statement) {
  writer.when(writer.guard_of(statement), [&] {
    const uint32_t site = writer.site_of_line(statement, Site::Kind::WarpCall);
    const Value mask = check_mask(writer, statement.operands.back(), site);
    if (statement.opcode == "shfl") {
      marks.shuffle(statement, mask, site);
    } else {
      marks.pass_on(statement);
    }
    Statement safe = statement;
    safe.operands.back().text = mask;
    writer.put(safe, {});
    if (statement.opcode == "bar" && writer.context.finds_races) begin_warp_epoch(writer, mask);
    if (statement.is_guarded()) writer.catch_up();
  });
}

}  // namespace wg::instrument
