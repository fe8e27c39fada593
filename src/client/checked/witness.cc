#include "client/witness.h"

#include <pthread.h>

#include <cstdlib>
#include <set>

#include "client/allocations.h"
#include "client/api_call.h"
#include "client/calls.h"
#include "client/checked/dead_frames.h"
#include "client/checked/page_guard.h"
#include "client/checked/signals.h"
#include "client/debugger_hooks.h"
#include "client/global_words.h"

namespace wg::client::witness {
namespace {

using Level = PageGuard::Level;

// The last allocation for which this thread found no room.
thread_local const void* unfilled_result = nullptr;
thread_local wire::CallId unfilled_call = wire::kNoCall;
// This thread's last failed call, until it goes on to allocate, free, copy or launch.
thread_local wire::CallId just_failed = wire::kNoCall;

bool watches_host() {
  static const bool watches = std::getenv("WARPGLASS_NO_HOST_RACES") == nullptr;
  return watches;
}

void say_once(std::atomic<bool>& said, const char* what) {
  if (!said.exchange(true)) open_session()->note(wire::Unchecked{what});
}

void react(wire::Reaction::Kind kind) {
  const wire::CallId failed = std::exchange(just_failed, wire::kNoCall);
  if (failed == wire::kNoCall || open_session() == nullptr) return;
  open_session()->note(wire::Reaction{failed, kind});
}

void own_up() {
  static std::atomic<bool> said = false;
  static std::atomic<bool> said_atomics = false;
  if (page_guard().has_dropped_pages()) {
    say_once(said_atomics, "host accesses to the pages on which the host has used atomics");
  }
  if (!page_guard().take_gave_up()) return;
  say_once(said,
           "some host accesses to pinned or managed memory during unfinished work, since there "
           "were too many");
}

// The allocations that the global variables of the program and its libraries point into.
std::vector<wire::Address> held_by_variables() {
  std::set<wire::Address> pointers;
  const Session& device = *open_session();
  for_each_global_word([&](wire::Address word) {
    word &= ~wire::kArrayHandleShift;  // An array's handle counts as a pointer to it.
    if (device.is_device_address(word)) pointers.insert(word);
  });
  return {pointers.begin(), pointers.end()};
}

void close_box(const wire::Place& place, const wire::Extent& extent, Level level,
               wire::CallId call) {
  page_guard().close_for_transfer(place.address, wire::reach(place, extent), level, call);
}

// Only a graph's copies come here with a pageable end.
void look_for_dead_frame(const wire::Place& place, const wire::Extent& extent,
                         wire::Grounds::Kind end, wire::CallId call) {
  Session& device = *open_session();
  if (device.is_device_address(place.address) || !is_in_dead_frame(place.address)) return;
  device.note(wire::CallFailed{cudaSuccess, {end, {}, place.address, wire::reach(place, extent)}},
              call);
}

}  // namespace

// Checked kernels are that much slower.
int seconds_at_exit() { return 60; }

void on_connect(Session& device) {
  take_fault_signals();
  set_open_session(&device);
  pthread_atfork([] { page_guard().before_fork(); }, [] { page_guard().after_fork(); },
                 [] {
                   set_open_session(nullptr);
                   page_guard().after_fork();
                 });
}

void on_exit(int status) {
  page_guard().open_all();
  own_up();
  wire::Exiting note{status};
  if (allocations().has_unfreed()) note.held = held_by_variables();
  open_session()->note(note);
}

void on_unload() {
  if (open_session() != nullptr) forget_calls();
}

wire::CallId call() {
  if (just_failed == unfilled_call) just_failed = wire::kNoCall;
  react(wire::Reaction::Kind::WentOn);
  return current_call();
}

void on_failure(const wire::Refusal& refusal, const void* result) {
  tell_debugger(refusal.error);
  if (refusal.grounds.kind == wire::Grounds::Kind::Told || refusal.error == cudaErrorNotReady)
    return;
  try {
    if (open_session() == nullptr) session();
  } catch (const wire::Refusal&) {
    return;  // A forked child has no way to tell.
  }
  const wire::CallId failed = current_call();
  open_session()->note(wire::CallFailed{refusal.error, refusal.grounds}, failed);
  just_failed = failed;
  if (refusal.error != cudaErrorMemoryAllocation) return;
  // A loop that asks for less and less fails several times first.
  if (result == unfilled_result) on_allocated(result);
  unfilled_result = result;
  unfilled_call = failed;
}

void on_allocated(const void* result) {
  if (result == nullptr || result != unfilled_result) return;
  unfilled_result = nullptr;
  open_session()->note(wire::Reaction{unfilled_call, wire::Reaction::Kind::Retried});
}

void on_error_cleared() { react(wire::Reaction::Kind::Cleared); }

void on_second_context() {
  static std::atomic<bool> said = false;
  say_once(said, "races between contexts on one device, which share a default stream here");
}

void on_early_start() {
  static std::atomic<bool> said = false;
  say_once(said,
           "races across programmatic events and edges, which wait for the whole kernel here");
}

void on_map(const wire::Allocation& allocation) {
  static std::atomic<bool> said = false;
  const bool is_registered = allocation.kind == wire::MemoryKind::Registered;
  if (allocation.kind == wire::MemoryKind::Device) return;
  if (!watches_host())
    return say_once(said, "the host's accesses, under gdb or with WARPGLASS_NO_HOST_RACES");
  if (is_registered && (allocation.flags & cudaHostRegisterReadOnly) != 0) return;
  if (is_registered && (allocation.address | allocation.size) % wire::kPageBytes != 0) {
    say_once(said,
             "host accesses to the pages that a cudaHostRegister range shares with other data");
  }
  page_guard().add(allocation);
  static_assert(cudaHostAllocMapped == cudaHostRegisterMapped);
  if (allocation.kind == wire::MemoryKind::Managed ||
      (allocation.flags & cudaHostAllocMapped) != 0) {
    page_guard().offer_to_kernels(allocation);
  }
}

void on_variable(const wire::Allocation& allocation) {
  page_guard().close_for_earlier_kernels(allocation);
}

void on_unmap(const wire::Allocation& allocation) {
  if (allocation.kind != wire::MemoryKind::Device) page_guard().remove(allocation);
}

void on_device_pointer(const wire::Allocation& allocation) {
  page_guard().offer_to_kernels(allocation);
}

void on_work(const wire::Launch& launch, wire::CallId call) {
  page_guard().close_for_kernel(launch.arguments, call);
}

void on_work(const wire::Copy& copy, wire::CallId call) {
  look_for_dead_frame(copy.from, copy.extent, wire::Grounds::Kind::Source, call);
  look_for_dead_frame(copy.to, copy.extent, wire::Grounds::Kind::Target, call);
  close_box(copy.from, copy.extent, Level::ReadOnly, call);
  close_box(copy.to, copy.extent, Level::Closed, call);
}

void on_work(const wire::Fill& fill, wire::CallId call) {
  close_box(fill.to, fill.extent, Level::Closed, call);
}

void on_all_waited_for() {
  page_guard().open_all();
  if (open_session() != nullptr) own_up();
}

void begin_own_access(wire::Address address, uint64_t size) {
  page_guard().expose(address, size, true);
}
void end_own_access(wire::Address address, uint64_t size) { page_guard().cover(address, size); }

}  // namespace wg::client::witness
