// What lies at a generic address, as one block sees it.
#pragma once

#include <optional>

#include "engine/launch_context.h"

namespace wg::engine {

using Span = ObjectTable::Span;

// The live object that holds the address. It is empty for local memory, which is not contiguous.
[[nodiscard]] Span span_at(const LaunchContext& launch, Block& block, Address address);

// For reports. A thread's stack, up to `stack_top`, counts as one object.
[[nodiscard]] std::optional<MemoryObject> nearest_object(const LaunchContext& launch, Block& block,
                                                         Address address, uint32_t stack_top);

// Whether hardware would let an access pass that misses `nearest`; see kToleratedDistance.
[[nodiscard]] bool is_tolerated(const LaunchContext& launch, Address address,
                                const MemoryObject& nearest);

[[nodiscard]] inline bool holds(const Span& span, Address address, uint64_t size) {
  const uint64_t depth = address - span.base;
  return depth < span.size && size <= span.size - depth;
}

// The offset in a thread's stack. For any address outside the stack it is past every top.
[[nodiscard]] constexpr uint64_t stack_offset(Address address) {
  return address - (kLocalWindow + kWindowOrigin);
}

}  // namespace wg::engine
