#include "engine/effects/clusters.h"

#include <algorithm>
#include <span>

#include "engine/cluster.h"
#include "engine/effects/effects.h"
#include "engine/executor.h"
#include "engine/per_lane.h"

namespace wg::engine {
namespace {

std::span<Block* const> blocks_with(const Block& block) {
  return std::span(block.cluster.blocks).first(block.cluster.size);
}

bool is_at_cluster_barrier(const Path& path) {
  return path.state == Path::State::AtBarrier && path.barrier == Block::kClusterBarrier;
}

template <typename Test>
bool has_path(const Block& block, Test test) {
  return std::ranges::any_of(
      block.gangs, [&](const Gang& gang) { return std::ranges::any_of(gang.paths, test); });
}

bool has_all_arrived(const Block* block) {
  for (const Gang& gang : block->gangs) {
    for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
      const LaneMask live = gang.live[warp];
      if (live != 0 && (live & ~block->cluster.arrived[gang.first_warp + warp]) != 0) return false;
    }
  }
  return true;
}

// Takes from each of the lanes its leave to pass, and gives those that had one.
GangMask let_through(Block& block, const Gang& gang, const GangMask& lanes) {
  GangMask through;
  for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
    if (lanes[warp] == 0) continue;
    LaneMask& passed = block.cluster.passed[gang.first_warp + warp];
    through[warp] = passed & lanes[warp];
    passed &= ~lanes[warp];
  }
  return through;
}

void release(Block& block) {
  Membership& own = block.cluster;
  ++own.phase;
  ++own.advances;
  own.passed = std::exchange(own.arrived, {});
  for (Gang& gang : block.gangs) {
    for (size_t i = 0, count = gang.paths.size(); i < count; ++i) {
      Path path = gang.paths[i];
      if (!is_at_cluster_barrier(path)) continue;
      const GangMask through = let_through(block, gang, path.lanes);
      if (!through.any()) continue;
      gang.paths[i] = {through, path.frame, path.op + 1};
      path.lanes = path.lanes.without(through);
      if (path.lanes.any()) gang.paths.push_back(path);
    }
  }
}

const Op* arrive(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  Membership& own = executor.block().cluster;
  own.has_met = true;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    own.arrived[executor.gang().first_warp + warp] |= cursor.active[warp];
  }
  open_cluster_barrier(executor.block());
  return executor.leave(executor.index_of(op) + 1);
}

const Op* wait(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  const GangMask through = let_through(executor.block(), executor.gang(), cursor.active);
  const GangMask staying = cursor.active.without(through);
  const uint32_t frame = executor.frame_index();
  const uint32_t here = executor.index_of(op);
  if (through.any()) executor.park({through, frame, here + 1});
  if (staying.any()) {
    executor.park({staying, frame, here, Path::State::AtBarrier, Block::kClusterBarrier});
  }
  return nullptr;
}

// Calls give(generic address, warp, lane) for the result of each running lane.
template <typename Give>
const Op* for_each_address(const Cursor& cursor, const Op* op, Give give) {
  const Address window = window_of(op->instruction->space);
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      const auto given = read_lane<uint64_t>(cursor, op->slots[1], warp, lane);
      const Address address = window == 0 ? given : window + static_cast<uint32_t>(given);
      write_lane(cursor, op->slots[0], warp, lane, give(address, warp, lane));
    }
  }
  return op + 1;
}

const Op* map_shared(Cursor& cursor, const Op* op) {
  return for_each_address(cursor, op, [&](Address address, uint32_t warp, uint32_t lane) {
    const auto rank = read_lane<uint32_t>(cursor, op->slots[2], warp, lane);
    return in_rank(cursor.executor->block(), address, rank) - window_of(op->instruction->space);
  });
}

const Op* shared_rank(Cursor& cursor, const Op* op) {
  return for_each_address(cursor, op, [&](Address address, uint32_t /*warp*/, uint32_t /*lane*/) {
    return owner_of(cursor.executor->block(), address).block->cluster.rank;
  });
}

}  // namespace

void open_cluster_barrier(Block& block) {
  // The later blocks are the likelier to be behind.
  const auto blocks = blocks_with(block);
  if (!std::all_of(blocks.rbegin(), blocks.rend(), has_all_arrived)) return;
  for (Block* each : blocks) release(*each);
}

bool awaits_its_cluster(const Block& block) {
  // One that is stuck on something of its own will say so when its turn comes.
  const auto can_go_on = [&](const Block* other) {
    const auto is_free = [](const Path& path) { return path.state != Path::State::AtBarrier; };
    return other != &block && other->live_warps != 0 &&
           (has_path(*other, is_free) || !has_path(*other, is_at_cluster_barrier));
  };
  if (has_path(block, [](const Path& path) { return path.state == Path::State::AtWarpSync; }))
    return false;
  return has_path(block, is_at_cluster_barrier) &&
         std::ranges::any_of(blocks_with(block), can_go_on);
}

Meaning cluster_meaning(const ir::Instruction& instruction) {
  using enum Storage;
  switch (instruction.opcode) {
    case ir::Opcode::ClusterArrive:
      return {arrive};
    case ir::Opcode::ClusterWait:
      return {wait};
    case ir::Opcode::MapShared:
      return with_operands(map_shared, {Long, Long, Word});
    case ir::Opcode::SharedRank:
      return with_operands(shared_rank, {Word, Long});
    default:
      return {};
  }
}

}  // namespace wg::engine
