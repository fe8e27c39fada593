#include "engine/bulk/planner.h"

#include <algorithm>
#include <cstring>

#include "engine/bulk/tensor_boxes.h"
#include "engine/cluster.h"
#include "engine/executor.h"
#include "engine/per_lane.h"
#include "engine/phase_barrier.h"

namespace wg::engine {
namespace {

constexpr uint32_t kTileAlignment = 128;
constexpr uint32_t kMapAlignment = 64;

}  // namespace

template <typename T>
T CopyPlanner::operand(size_t slot) const {
  return read_lane<T>(cursor_, op_->slots[slot], copy.warp, copy.lane);
}

CopyPlanner::CopyPlanner(Cursor& cursor, const Op* op, uint32_t warp, uint32_t lane)
    : copy{.warp = warp, .lane = lane, .type = op->instruction->type},
      cursor_(cursor),
      op_(op),
      executor_(*cursor.executor) {
  op->instruction->opcode == ir::Opcode::BulkCopy ? plan_range() : plan_tensor();
  if (!fault && op->instruction->space == ir::Space::Shared) address_blocks();
}

void CopyPlanner::plan_range() {
  const auto to = operand<uint64_t>(BulkSlots::kTo);
  const auto from = operand<uint64_t>(BulkSlots::kFrom);
  copy.bytes = operand<uint32_t>(BulkSlots::kSize);
  if (copy.bytes % kChunk != 0) {
    return refuse("its size, " + std::to_string(copy.bytes) + " bytes, is no multiple of 16");
  }
  if (is_aligned(AccessKind::Read, from, copy.bytes, kChunk) &&
      is_aligned(AccessKind::Write, to, copy.bytes, kChunk) &&
      (from != 0 || copy.bytes == 0 || reachable(AccessKind::Read, from, copy.bytes) != 0)) {
    add({to, from, copy.bytes});
  }
}

void CopyPlanner::plan_tensor() {
  const ir::Instruction& instruction = *op_->instruction;
  const auto address = operand<uint64_t>(BulkSlots::kMap);
  ir::TensorMap map{};
  if (!is_aligned(AccessKind::Read, address, sizeof(map), kMapAlignment)) return;
  const Span span = executor_.span_at(address);
  if (!holds(span, address, sizeof(map))) {
    fault = fault_at(Fault::Kind::OutOfBounds, {AccessKind::Read, address, sizeof(map)});
    fault->detail = "pass the tensor map as a __grid_constant__ argument, or in device memory";
    return;
  }
  std::memcpy(&map, span.data + (address - span.base), sizeof(map));

  BoxRequest request{.tile = operand<uint64_t>(BulkSlots::kTile),
                     .dimensions = static_cast<uint32_t>(instruction.offset),
                     .loads = instruction.space == ir::Space::Shared,
                     .takes_columns = instruction.mode == ir::Mode::Columns};
  for (size_t i = 0; i < request.start.size(); ++i) {
    request.start[i] = operand<int32_t>(BulkSlots::kCoordinates + i);
  }
  for (size_t i = 0; i < request.offsets.size(); ++i) {
    request.offsets[i] = operand<uint16_t>(BulkSlots::kOffsets + i);
  }
  if (std::string why = flaw_in(map, request); !why.empty()) return refuse(std::move(why));
  const BulkCopy box = cut_box(map, request);
  const AccessKind on_tile = request.loads ? AccessKind::Write : AccessKind::Read;
  if (!is_aligned(on_tile, request.tile, box.bytes, kTileAlignment)) return;
  copy.bytes = box.bytes;
  copy.type = box.type;
  flushes = map.element == ir::TensorMap::Element::F32Flushed ||
            map.element == ir::TensorMap::Element::TF32Flushed;
  copy.filler = box.filler;
  copy.runs.reserve(box.runs.size());
  for (size_t i = 0; i < box.runs.size() && !fault; ++i) add(box.runs[i]);
}

// Bytes that cannot be read become zeros, and those that cannot be written are dropped.
void CopyPlanner::add(BulkCopy::Run run) {
  while (run.size != 0 && !fault) {
    const uint32_t read =
        run.from == 0 ? run.size : reachable(AccessKind::Read, run.from, run.size);
    const uint32_t written = reachable(AccessKind::Write, run.to, run.size);
    const uint32_t skipped = std::min(run.size, kChunk);
    const uint32_t size = std::min(read != 0 ? read : skipped, written != 0 ? written : skipped);
    if (written != 0) copy.runs.push_back({run.to, read != 0 ? run.from : 0, size});
    run = {run.to + size, run.from == 0 ? 0 : run.from + size, run.size - size};
  }
}

// A multicast goes to the same places in each of its blocks.
void CopyPlanner::address_blocks() {
  Block& block = executor_.block();
  const auto barrier = operand<uint64_t>(BulkSlots::kBarrier);
  const uint32_t blocks = operand<uint16_t>(BulkSlots::kBlocks);
  if (blocks == 0) copy.barriers = {barrier};
  const std::vector<BulkCopy::Run> runs =
      blocks == 0 ? std::vector<BulkCopy::Run>() : std::exchange(copy.runs, {});
  for (const uint32_t rank : SetBits(blocks)) {
    copy.barriers.push_back(in_rank(block, barrier, rank));
    for (const auto& [to, from, size] : runs)
      copy.runs.push_back({in_rank(block, to, rank), from, size});
  }
  constexpr uint32_t kSize = sizeof(PhaseBarrier);
  std::erase_if(copy.barriers, [&](Address address) {
    return !is_aligned(AccessKind::Atomic, address, kSize, kSize) ||
           reachable(AccessKind::Atomic, address, kSize) != kSize;
  });
}

bool CopyPlanner::is_aligned(AccessKind kind, Address address, uint32_t size, uint32_t alignment) {
  if (address % alignment == 0) return true;
  fault = fault_at(Fault::Kind::Misaligned, {kind, address, size, {}, alignment});
  return false;
}

uint32_t CopyPlanner::reachable(AccessKind kind, Address address, uint32_t size) {
  Span& span = kind == AccessKind::Read ? source_ : target_;
  if (!holds(span, address, 1)) span = executor_.span_at(address);
  if (span.size != 0 && (kind == AccessKind::Read || span.writable)) {
    return std::min<uint64_t>(size, span.base + span.size - address);
  }
  if (warning && is_tolerated(executor_.launch, address, *warning->access->nearest)) return 0;
  const Fault::Kind sort = is_in_absent_block(address) ? Fault::Kind::AbsentBlock
                           : span.size != 0            ? Fault::Kind::ReadOnly
                                                       : Fault::Kind::OutOfBounds;
  Fault stray = fault_at(sort, {kind, address, size});
  const std::optional<MemoryObject>& nearest = stray.access->nearest;
  if (!nearest || !is_tolerated(executor_.launch, address, *nearest)) {
    fault = std::move(stray);
  } else if (!warning) {
    warning = std::move(stray);
  }
  return 0;
}

Fault CopyPlanner::fault_at(Fault::Kind kind, Fault::Access access) const {
  access.nearest = nearest_object(executor_.launch, executor_.block(), access.address,
                                  executor_.frame().stack_top);
  return {.kind = kind, .access = std::move(access)};
}

void CopyPlanner::refuse(std::string why) {
  fault = {.kind = Fault::Kind::BadCopy, .detail = std::move(why)};
}

LaneMask lanes_that_copy(const Cursor& cursor, const Op* op, uint32_t warp) {
  const ir::Instruction& instruction = *op->instruction;
  const LaneMask active = cursor.active[warp];
  if (instruction.space != ir::Space::Global || instruction.combine != ir::Combine::None)
    return active;
  const auto value = [&](size_t slot, uint32_t lane) -> uint64_t {
    if (slot < BulkSlots::kBlocks) return read_lane<uint64_t>(cursor, op->slots[slot], warp, lane);
    return read_lane<uint32_t>(cursor, op->slots[slot], warp, lane);
  };
  LaneMask distinct = 0;
  for (const uint32_t lane : SetBits(active)) {
    bool differs = distinct == 0;
    for (size_t slot = 0; !differs && slot < instruction.sources.size(); ++slot) {
      differs = value(slot, lane) != value(slot, std::bit_width(distinct) - 1);
    }
    distinct |= LaneMask{differs} << lane;
  }
  return distinct;
}

std::vector<BulkCopy> describe_bulk_copies(Cursor& cursor, const Op* op) {
  std::vector<BulkCopy> copies;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(lanes_that_copy(cursor, op, warp))) {
      CopyPlanner planner(cursor, op, warp, lane);
      if (planner.fault) return copies;
      copies.push_back(std::move(planner.copy));
    }
  }
  return copies;
}

}  // namespace wg::engine
