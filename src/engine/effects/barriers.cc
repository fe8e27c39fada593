#include "engine/effects/barriers.h"

#include "engine/effects/effects.h"
#include "engine/executor.h"
#include "engine/per_lane.h"

namespace wg::engine {
namespace {

enum BarrierOperand : uint8_t { kCount, kVerdict, kId, kThreads, kVote };

void give_results(Executor& executor, Gang& gang, const Path& path, const Barrier& barrier) {
  const Op& op = gang.frames[path.frame].code->ops[path.op];
  if (op.instruction->opcode != ir::Opcode::BarrierReduce) return;
  const bool verdict = op.instruction->combine == ir::Combine::And ? barrier.ayes == barrier.votes
                                                                   : barrier.ayes != 0;
  const Cursor cursor = executor.cursor_for(gang, path.frame);
  for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
    for (const uint32_t lane : SetBits(path.lanes[warp])) {
      write_lane(cursor, op.slots[kCount], warp, lane, barrier.ayes);
      write_lane(cursor, op.slots[kVerdict], warp, lane, verdict);
    }
  }
}

void release(Executor& executor, Gang& gang, uint32_t id, const Barrier& barrier) {
  GangMask passing;
  for (uint32_t warp = 0; warp < executor.launch.gang_warps; ++warp) {
    passing[warp] = (uint64_t{barrier.warps} >> (gang.first_warp + warp) & 1) != 0 ? kAllLanes : 0;
  }
  for (size_t i = 0, count = gang.paths.size(); i < count; ++i) {
    Path& path = gang.paths[i];
    if (path.state != Path::State::AtBarrier || path.barrier != id) continue;
    Path staying = path;
    staying.lanes = path.lanes.without(passing);
    if (!(path.lanes & passing).any()) continue;
    path.lanes = path.lanes & passing;
    give_results(executor, gang, path, barrier);
    path = {path.lanes, path.frame, path.op + 1};
    if (staying.lanes.any()) gang.paths.push_back(staying);
  }
}

void open_if_complete(Executor& executor, uint32_t id) {
  Block& block = executor.block();
  Barrier& barrier = block.barriers[id];
  const bool is_complete = barrier.expected_warps == 0
                               ? (block.live_warps & ~barrier.warps) == 0
                               : uint32_t(std::popcount(barrier.warps)) >= barrier.expected_warps;
  if (barrier.warps == 0 || !is_complete) return;
  if (executor.watcher != nullptr) executor.watcher->on_barrier(block.rank, id, barrier.warps);
  if (executor.monitor != nullptr) executor.monitor->on_barrier(block, id);
  for (Gang& gang : block.gangs) release(executor, gang, id, barrier);
  barrier.warps = barrier.votes = barrier.ayes = 0;
  // Warps go on in their own order, whichever came last.
  block.next_gang = 0;
  executor.end_turn();
}

void note_whole_warp(Barrier& barrier, const Gang& gang, uint32_t warp) {
  LaneMask& arrived = barrier.lanes[gang.first_warp + warp];
  if (arrived == 0 || arrived != gang.live[warp]) return;
  arrived = 0;
  barrier.warps |= 1U << (gang.first_warp + warp);
}

// The running lanes of warps [first, end) arrive at the barrier that the first of them names.
void arrive(Cursor& cursor, const Op* op, uint32_t first, uint32_t end) {
  Executor& executor = *cursor.executor;
  const uint32_t leader = std::countr_zero(cursor.active[first]);
  uint32_t id = read_lane<uint32_t>(cursor, op->slots[kId], first, leader) % Block::kNamedBarriers;
  const auto threads = read_lane<uint32_t>(cursor, op->slots[kThreads], first, leader);
  if (op->instruction->has(ir::Flag::Warpgroup)) {
    id = Block::kNamedBarriers + (executor.gang().first_warp + first) * kLanes / threads;
  }
  executor.block().used_barriers |= 1U << id;
  Barrier& barrier = executor.block().barriers[id];
  barrier.expected_warps = (threads + kLanes - 1) / kLanes;

  const ir::Opcode opcode = op->instruction->opcode;
  Path path{{},
            executor.frame_index(),
            executor.index_of(op),
            Path::State::AtBarrier,
            static_cast<uint8_t>(id)};
  for (uint32_t warp = first; warp < end; ++warp) {
    const LaneMask lanes = path.lanes[warp] = cursor.active[warp];
    barrier.lanes[executor.gang().first_warp + warp] |= lanes;
    note_whole_warp(barrier, executor.gang(), warp);
    if (opcode != ir::Opcode::BarrierReduce) continue;
    barrier.votes += std::popcount(lanes);
    barrier.ayes += std::popcount(lanes & cursor.predicate(op->slots[kVote])[warp]);
  }
  executor.park(opcode == ir::Opcode::BarrierArrive ? Path{path.lanes, path.frame, path.op + 1}
                                                    : path);
  open_if_complete(executor, id);
}

const Op* barrier(Cursor& cursor, const Op* op) {
  const bool warps_may_differ = op->details[0] != 0;
  if (!warps_may_differ) {
    arrive(cursor, op, cursor.first, cursor.end);
    return nullptr;
  }
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    if (cursor.active[warp] != 0) arrive(cursor, op, warp, warp + 1);
  }
  return nullptr;
}

}  // namespace

void complete_barriers(Executor& executor) {
  const Gang& gang = executor.gang();
  const uint32_t warps =
      std::min(executor.launch.gang_warps, executor.launch.warps - gang.first_warp);
  for (const uint32_t id : SetBits(executor.block().used_barriers)) {
    for (uint32_t warp = 0; warp < warps; ++warp) {
      note_whole_warp(executor.block().barriers[id], gang, warp);
    }
    open_if_complete(executor, id);
  }
}

Meaning barrier_meaning() {
  using enum Storage;
  return with_operands(barrier, {Word, Predicate, Word, Word, Predicate});
}

}  // namespace wg::engine
