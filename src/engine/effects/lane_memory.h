// One op's accesses, a lane at a time. This is the reference for every faster path: it reaches all
// spaces, and it alone finds faults.
#pragma once

#include <cstring>

#include "engine/executor.h"

namespace wg::engine {

class LaneMemory {
 public:
  static constexpr uint32_t kMaxBytes = 32;

  LaneMemory(Cursor& cursor, const Op* op, AccessKind kind, ir::Space space, uint32_t size)
      : executor_(*cursor.executor), op_(op), kind_(kind), space_(space), size_(size) {}

  // Calls use(bytes) with the `size` bytes at the address, to read or to change as `kind` says.
  // False after a fault, when the handler must return null.
  template <typename Use>
  [[nodiscard]] bool access(uint32_t warp, uint32_t lane, Address address, Use use) {
    if ((address & (size_ - 1)) == 0 && (holds(span_, address, size_) || find(address))) {
      use(span_.data + (address - span_.base));
      return true;
    }
    alignas(kMaxBytes) std::byte copy[kMaxBytes] = {};
    if (!copy_in(warp, lane, address, copy)) return false;
    use(copy);
    if (kind_ != AccessKind::Read) copy_out(warp, lane, address, copy);
    return true;
  }

  // Whether another worker or the host may touch the last access's object at the same time.
  [[nodiscard]] bool is_contended() const { return is_contended_; }

 private:
  bool find(Address address);
  // For bytes that are not one piece of one object: in a stack, or partly or wholly astray.
  bool copy_in(uint32_t warp, uint32_t lane, Address address, std::byte* copy);
  void copy_out(uint32_t warp, uint32_t lane, Address address, const std::byte* copy);
  [[nodiscard]] std::byte* byte_at(uint32_t warp, uint32_t lane, Address address, bool to_write);
  bool judge(uint32_t warp, uint32_t lane, Address address);

  Executor& executor_;
  const Op* op_;
  AccessKind kind_;
  ir::Space space_;
  uint32_t size_;
  Span span_;
  bool is_contended_ = false;
};

// Programs count on an aligned access of up to 16 bytes being seen whole by other threads, so it
// has to be one instruction here too.
inline void copy_whole(std::byte* to, const std::byte* from, uint32_t size) {
  switch (size) {
    case 4:
      std::memcpy(to, from, 4);
      break;
    case 8:
      std::memcpy(to, from, 8);
      break;
    case 16:
      std::memcpy(to, from, 16);
      break;
    default:
      std::memcpy(to, from, size);
  }
}

// An instruction for global or constant memory cannot reach into another space's window.
[[nodiscard]] inline bool can_reach(ir::Space space, Address address) {
  const bool wants_global = space == ir::Space::Global || space == ir::Space::Constant;
  return !wants_global || space_of(address) == ir::Space::Global;
}

// The object at that address, if an instruction of that kind and space may use it.
[[nodiscard]] inline Span usable_span(Executor& executor, Address address, AccessKind kind,
                                      ir::Space space) {
  if (!can_reach(space, address)) return {};
  const Span span = executor.span_at(address);
  return kind == AccessKind::Read || span.writable ? span : Span{};
}

[[nodiscard]] inline bool is_contended(const LaunchContext& launch, const Span& span) {
  return span.host_visible || (!launch.has_one_worker && space_of(span.base) == ir::Space::Global);
}

// What an atomic at that address works on: its object, or the sums that the worker holds for it.
struct AtomicTarget {
  AtomicTarget(Executor& executor, const Op* op, Address address, ir::Space space)
      : span(executor.held_sums.find(op, address)), is_held(span.size != 0) {
    if (is_held) return;
    span = usable_span(executor, address, AccessKind::Atomic, space);
    is_contended = engine::is_contended(executor.launch, span);
  }

  Span span;
  bool is_held;
  bool is_contended = false;
};

}  // namespace wg::engine
