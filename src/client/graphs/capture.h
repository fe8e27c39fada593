// Where the rest of the client meets stream capture.
//
// Work that a graph can hold is offered to take() first. Every request then passes through
// screen(), which turns down what may not happen during a capture, so nothing that is meant for a
// capturing stream can run by mistake. A program that never captures pays one test of a flag for
// each.
//
// These take the graphs' lock by themselves, and throw wire::Refusal.
#pragma once

#include <driver_types.h>

#include <atomic>
#include <optional>
#include <type_traits>

#include "wire/messages.h"

namespace wg::client {

struct CopyEnds;

namespace capture {

inline constinit std::atomic<bool> has_ever_begun = false;

// These give false if the stream is not capturing. Ask only if has_ever_begun.
[[nodiscard]] bool take(const wire::Launch& launch, const void* function);
[[nodiscard]] bool take(const wire::Copy& copy, const CopyEnds& ends, cudaMemcpyKind kind);
[[nodiscard]] bool take(const wire::Fill& fill, wire::MemoryKind target);
[[nodiscard]] bool take(wire::Handle stream, cudaHostFn_t function, void* data);
[[nodiscard]] bool take(wire::RecordEvent record, bool is_external);
[[nodiscard]] bool take(wire::WaitEvent wait, bool is_external);
[[nodiscard]] bool take(wire::FreeInOrder free);
[[nodiscard]] std::optional<wire::Address> take(wire::AllocateFromPool allocate);

[[nodiscard]] bool is_capturing(wire::Handle stream);
// For work that no graph can hold.
void forbid(wire::Handle stream);
void check_unsafe_call();
void check_wait(wire::Scope scope, wire::Handle handle);
void check_event(wire::Handle event);
void forget_stream(wire::Handle stream);
void forget_event(wire::Handle event);
void forget_all();

// Sets this thread's mode, and gives the one that it had.
cudaStreamCaptureMode exchange_mode(cudaStreamCaptureMode mode);

// While it lasts, this thread may make the calls that are unsafe beside a capture.
class Relaxed {
 public:
  Relaxed() = default;
  Relaxed(const Relaxed&) = delete;
  Relaxed& operator=(const Relaxed&) = delete;
  ~Relaxed() { exchange_mode(before_); }

 private:
  cudaStreamCaptureMode before_ = exchange_mode(cudaStreamCaptureModeRelaxed);
};

template <class Request>
void screen([[maybe_unused]] const Request& request) {
  if (!has_ever_begun) return;
  if constexpr (wire::kIsOneOf<Request, wire::Allocate, wire::RegisterHost, wire::Free>) {
    check_unsafe_call();
  } else if constexpr (wire::kIsOneOf<Request, wire::AllocateFromPool, wire::FreeInOrder>) {
    forbid(request.stream);
    check_unsafe_call();
  } else if constexpr (wire::kIsOneOf<Request, wire::Synchronize, wire::Query>) {
    check_wait(request.scope, request.handle);
  } else if constexpr (wire::kIsOneOf<Request, wire::GetElapsedTime>) {
    for (const wire::Handle event : {request.start, request.end}) check_event(event);
  } else if constexpr (wire::kIsOneOf<Request, wire::DestroyStream>) {
    forget_stream(request.stream);
  } else if constexpr (wire::kIsOneOf<Request, wire::DestroyEvent>) {
    forget_event(request.event);
  } else if constexpr (wire::kIsOneOf<Request, wire::Reset>) {
    forget_all();
  } else if constexpr (wire::kIsOneOf<Request, wire::RecordEvent>) {
    forbid(request.stream);
    forget_event(request.event);
  } else if constexpr (wire::kIsOneOf<Request, wire::SetStreamPriority>) {
    // It queues nothing.
  } else if constexpr (requires { request.stream; }) {
    forbid(request.stream);
  }
}

}  // namespace capture
}  // namespace wg::client
