// Jumps within a function, and the end of a thread.

#include "engine/effects/control.h"

#include "engine/effects/barriers.h"
#include "engine/effects/clusters.h"
#include "engine/effects/collectives.h"
#include "engine/effects/effects.h"
#include "engine/executor.h"

namespace wg::engine {
namespace {

const Op* jump(Cursor& cursor, const Op* op) { return cursor.executor->jump(op, op->details[0]); }

const Op* fork(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  const GangMask taken = cursor.active & cursor.predicate(op->slots[0]);
  const auto [if_true, if_false] = op->details;
  if (!taken.any()) return executor.jump(op, if_false);
  const GangMask not_taken = cursor.active.without(taken);
  if (!not_taken.any()) return executor.jump(op, if_true);
  executor.split_off(if_true < if_false ? not_taken : taken, std::max(if_true, if_false));
  return executor.jump(op, std::min(if_true, if_false));
}

const Op* switch_on(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  const auto [table, count] = op->details;
  const uint32_t* targets = executor.frame().code->switch_targets.data() + table;
  uint32_t lowest = ~0U;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      const uint32_t index = cursor.row<uint32_t>(op->slots[0], warp)[lane];
      if (index >= count) {
        return executor.fail(op, warp, lane,
                             {.kind = Fault::Kind::BadJump,
                              .detail = "entry " + std::to_string(index) + " of a table of " +
                                        std::to_string(count) + " labels"});
      }
      lowest = std::min(lowest, targets[index]);
    }
  }
  const GangMask all = cursor.active;
  for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
    for (const uint32_t lane : SetBits(all[warp])) {
      const uint32_t target = targets[cursor.row<uint32_t>(op->slots[0], warp)[lane]];
      if (target != lowest) executor.split_off(GangMask::of_warp(warp, 1U << lane), target);
    }
  }
  return executor.jump(op, lowest);
}

const Op* trap(Cursor& cursor, const Op* op) {
  return cursor.executor->fail(op, {.kind = Fault::Kind::Trap});
}

const Op* unsupported(Cursor& cursor, const Op* op) {
  const ir::Instruction& written = cursor.executor->frame().code->function->body[op->origin];
  const std::string_view text = written.text.empty() ? name_of(written.opcode) : written.text;
  return cursor.executor->fail(op, {.kind = Fault::Kind::Unsupported, .detail = std::string(text)});
}

}  // namespace

void leave_frame(Gang& gang, uint32_t frame, const GangMask& lanes) {
  GangMask& inside = gang.frames[frame].inside;
  inside = inside.without(lanes);
  if (!inside.any()) gang.free_frames.push_back(frame);
}

const Op* exit_threads(Cursor& cursor, const Op* /*op*/) {
  Executor& executor = *cursor.executor;
  Gang& gang = executor.gang();
  for (uint32_t frame = executor.frame_index(); frame != 0; frame = gang.frames[frame].caller) {
    leave_frame(gang, frame, cursor.active);
  }
  gang.live = gang.live.without(cursor.active);
  uint32_t ended = 0;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    ended |= gang.live[warp] == 0 ? 1U << warp : 0;
  }
  executor.block().live_warps &= ~(ended << gang.first_warp);
  // Others may have been waiting for just these lanes.
  if (!gang.paths.empty()) complete_collectives(executor);
  if (executor.block().used_barriers != 0) complete_barriers(executor);
  const Membership& cluster = executor.block().cluster;
  if (cluster.size > 1 || cluster.has_met) open_cluster_barrier(executor.block());
  return nullptr;
}

Meaning control_meaning(const ir::Instruction& instruction) {
  switch (instruction.opcode) {
    case ir::Opcode::Branch:
      return instruction.sources.empty() ? Meaning{jump}
                                         : with_operands(fork, {Storage::Predicate});
    case ir::Opcode::Switch:
      return with_operands(switch_on, {Storage::Word});
    case ir::Opcode::Exit:
      return {exit_threads};
    case ir::Opcode::Trap:
      return {trap};
    default:
      return {unsupported};
  }
}

}  // namespace wg::engine
