// Clocks, fences, and questions about the machine.
//
// Time is made up, so that runs repeat exactly: each block has a clock of its own, which moves when
// it is read, when a thread sleeps, and as loops go round.

#include <atomic>

#include "engine/bulk/bulk_copy.h"
#include "engine/cluster.h"
#include "engine/effects/clusters.h"
#include "engine/effects/effects.h"
#include "engine/executor.h"
#include "engine/per_lane.h"

namespace wg::engine {
namespace {

constexpr uint64_t kCyclesPerReading = 256;
constexpr uint64_t kCyclesPerNanosecond = 2;
// So that a later launch sees a later time, and no reading is zero.
constexpr uint64_t kCyclesPerLaunch = 1 << 20;

template <typename Value>
void give(const Cursor& cursor, const Op* op, Value value_of) {
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      write_lane(cursor, op->slots[0], warp, lane, value_of(warp, lane));
    }
  }
}

const Op* read_clock(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  uint64_t now =
      (executor.block().clock += kCyclesPerReading) + executor.launch.config.id * kCyclesPerLaunch;
  if (op->instruction->has(ir::Flag::Nanoseconds)) now /= kCyclesPerNanosecond;
  give(cursor, op, [&](uint32_t /*warp*/, uint32_t /*lane*/) { return now; });
  return op + 1;
}

const Op* sleep(Cursor& cursor, const Op* op) {
  const uint32_t leader = std::countr_zero(cursor.active[cursor.first]);
  const auto nanoseconds = read_lane<uint32_t>(cursor, op->slots[0], cursor.first, leader);
  cursor.executor->block().clock += nanoseconds * kCyclesPerNanosecond;
  cursor.executor->gang().spin.note(0, 0);
  return op + 1;
}

const Op* fence(Cursor& /*cursor*/, const Op* op) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return op + 1;
}

const Op* nothing(Cursor& /*cursor*/, const Op* op) { return op + 1; }

const Op* active_mask(Cursor& cursor, const Op* op) {
  give(cursor, op, [&](uint32_t warp, uint32_t /*lane*/) { return cursor.active[warp]; });
  return op + 1;
}

const Op* is_in_space(Cursor& cursor, const Op* op) {
  const ir::Space asked = op->instruction->space;
  give(cursor, op, [&](uint32_t warp, uint32_t lane) {
    const auto address = read_lane<uint64_t>(cursor, op->slots[1], warp, lane);
    const ir::Space space = space_of(address);
    // As on hardware, the arguments and the constants lie within global memory.
    if (asked == ir::Space::Global)
      return space == ir::Space::Global || space == ir::Space::Arguments;
    if (asked == ir::Space::Shared && op->instruction->scope != ir::Scope::Cluster) {
      Block& block = cursor.executor->block();
      return space == asked && owner_of(block, address).block == &block &&
             !is_in_absent_block(address);
    }
    if (asked != ir::Space::Constant || space != ir::Space::Global) return space == asked;
    const Span span = cursor.executor->span_at(address);
    return span.size != 0 && !span.writable;
  });
  return op + 1;
}

}  // namespace

Meaning machine_meaning(const ir::Instruction& instruction) {
  using enum Storage;
  switch (instruction.opcode) {
    case ir::Opcode::Clock:
      return with_operands(read_clock, {Long});
    case ir::Opcode::Sleep:
      return with_operands(sleep, {Word});
    case ir::Opcode::Fence:
      // A cluster never leaves its worker, whose own accesses are in order already.
      return {instruction.scope <= ir::Scope::Cluster ? nothing : fence};
    case ir::Opcode::Nothing:
    case ir::Opcode::CopyCommit:
    case ir::Opcode::ClusterAcquire:
    case ir::Opcode::BulkCommit:
    case ir::Opcode::ProxyFence:
    case ir::Opcode::GridWait:
      return {nothing};
    case ir::Opcode::BulkWait:
      return with_operands(nothing, {Word, Word});
    case ir::Opcode::BulkCopy:
    case ir::Opcode::TensorCopy:
      return bulk_copy_meaning(instruction);
    case ir::Opcode::CopyWait:
      return with_operands(nothing, {Word});
    case ir::Opcode::StrayIndex:
      return with_operands(nothing, {Word, Word});
    case ir::Opcode::ActiveMask:
      return with_operands(active_mask, {Word});
    case ir::Opcode::IsInSpace:
      return with_operands(is_in_space, {Predicate, Long});
    default:
      return cluster_meaning(instruction);
  }
}

}  // namespace wg::engine
