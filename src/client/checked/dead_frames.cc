#include "client/checked/dead_frames.h"

#include <pthread.h>
#include <unwind.h>

#include "client/api_call.h"
#include "client/stack.h"

namespace wg::client {
namespace {

struct StackBounds {
  void* low = nullptr;
  size_t size = 0;

  [[nodiscard]] bool holds(wire::Address address) const { return address - number_of(low) < size; }
};

StackBounds bounds_of_own_stack() {
  StackBounds bounds;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return bounds;
  pthread_attr_getstack(&attributes, &bounds.low, &bounds.size);
  pthread_attr_destroy(&attributes);
  return bounds;
}

// As it was when the program called into this library.
wire::Address programs_stack_pointer() {
  wire::Address pointer = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* found) {
        if (is_own_code(_Unwind_GetIP(frame) - 1)) return _URC_NO_REASON;
        *static_cast<wire::Address*>(found) = _Unwind_GetCFA(frame);
        return _URC_END_OF_STACK;
      },
      &pointer);
  return pointer;
}

}  // namespace

bool is_in_dead_frame(wire::Address address) {
  // A stack with no limit has bounds that take in the heap.
  constexpr uint64_t kMostDepth = 8 << 20;
  thread_local const StackBounds bounds = bounds_of_own_stack();
  if (!bounds.holds(address)) return false;
  const wire::Address pointer = programs_stack_pointer();
  return bounds.holds(pointer) && address < pointer && pointer - address < kMostDepth;
}

}  // namespace wg::client
