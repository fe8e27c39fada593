#include "engine/effects/lane_memory.h"

#include "engine/cluster.h"
#include "engine/effects/effects.h"

namespace wg::engine {

bool LaneMemory::find(Address address) {
  span_ = usable_span(executor_, address, kind_, space_);
  is_contended_ = engine::is_contended(executor_.launch, span_);
  return holds(span_, address, size_);
}

std::byte* LaneMemory::byte_at(uint32_t warp, uint32_t lane, Address address, bool to_write) {
  if (stack_offset(address) < executor_.frame().stack_top) {
    return &executor_.gang().stacks.byte(stack_offset(address), warp, lane);
  }
  const Span span = executor_.span_at(address);
  return span.size == 0 || (to_write && !span.writable) ? nullptr
                                                        : span.data + (address - span.base);
}

// Reports whatever is wrong with the access, and says whether the launch goes on.
bool LaneMemory::judge(uint32_t warp, uint32_t lane, Address address) {
  const bool is_aligned = (address & (size_ - 1)) == 0;
  const bool is_in_space = can_reach(space_, address);
  const uint32_t stack_top = executor_.frame().stack_top;
  if (is_aligned && is_in_space && holds({0, stack_top}, stack_offset(address), size_)) return true;
  if (is_aligned && holds(span_, address, size_ - unused_tail(op_))) return true;

  const std::optional<MemoryObject> nearest =
      nearest_object(executor_.launch, executor_.block(), address, stack_top);
  Fault fault{.kind = Fault::Kind::OutOfBounds,
              .access = Fault::Access{kind_, address, size_, nearest}};
  if (!is_in_space) {
    fault.kind = Fault::Kind::WrongSpace;
  } else if (is_in_absent_block(address)) {
    fault.kind = Fault::Kind::AbsentBlock;
  } else if (nearest && is_tolerated(executor_.launch, address, *nearest)) {
    if (is_aligned) {
      if (holds({nearest->base, nearest->size}, address, size_)) fault.kind = Fault::Kind::ReadOnly;
      executor_.warn(op_, warp, lane, std::move(fault));
      return true;
    }
    fault.kind = Fault::Kind::Misaligned;
  }
  executor_.fail(op_, warp, lane, std::move(fault));
  return false;
}

bool LaneMemory::copy_in(uint32_t warp, uint32_t lane, Address address, std::byte* copy) {
  if (!judge(warp, lane, address)) return false;
  for (uint32_t i = 0; i < size_; ++i) {
    if (const std::byte* byte = byte_at(warp, lane, address + i, false)) copy[i] = *byte;
  }
  return true;
}

void LaneMemory::copy_out(uint32_t warp, uint32_t lane, Address address, const std::byte* copy) {
  for (uint32_t i = 0; i < size_; ++i) {
    if (std::byte* byte = byte_at(warp, lane, address + i, true)) *byte = copy[i];
  }
}

}  // namespace wg::engine
