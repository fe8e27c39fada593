#include "client/driver/contexts.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "client/allocations.h"
#include "client/driver/driver_call.h"
#include "client/driver/loaded_images.h"
#include "client/handles.h"

namespace wg::client {
namespace {

// Handles are numbers, none of which is used twice.
constexpr uint64_t kFirstPrimary = 0xC000'0000;
constexpr uint64_t kFirstCreated = 0xC100'0000;
constexpr uint64_t kStep = 16;

// Nothing here is destroyed at exit, when destructors may still call CUDA.
struct Pushed {
  CUcontext context;
  Pushed* below;
};
thread_local Pushed* top = nullptr;

void drop_top() { const std::unique_ptr<Pushed> dropped(std::exchange(top, top->below)); }

void free_memory(uint64_t address, wire::MemoryKind kind) {
  if (!allocations().find(address)) return;
  session().call(wire::Free{address, kind});
  allocations().remove(address);
}

void release_owned(Owned kind, uint64_t handle) {
  try {
    switch (kind) {
      case Owned::Stream:
        return handles().destroy_stream(handle);
      case Owned::Event:
        return handles().destroy_event(handle);
      case Owned::Memory:
        return free_memory(handle, wire::MemoryKind::Device);
      case Owned::HostMemory:
        return free_memory(handle, wire::MemoryKind::Pinned);
      case Owned::Registration:
        return free_memory(handle, wire::MemoryKind::Registered);
      case Owned::Module:
        return loaded_images().unload(pointer_from(handle));
    }
    // NOLINTNEXTLINE(bugprone-empty-catch): the runtime has released it, or a kernel has faulted.
  } catch (const wire::Refusal&) {
  }
}

}  // namespace

Contexts& contexts() {
  static auto* const instance = new Contexts;
  return *instance;
}

void note_runtime_call() {
  last_api = LastApi::Runtime;
  contexts().precede_runtime();
}

void Contexts::require_start() const {
  require(is_started_, cudaErrorInitializationError, "cuInit has not been called");
  session();
}

void Contexts::precede_runtime() {
  start();
  if (top != nullptr && number_of(top->context) >= kFirstCreated) return;
  const std::lock_guard lock(mutex_);
  primary_at(current_device).is_used_by_runtime = true;
}

void Contexts::follow_runtime() {
  const std::lock_guard lock(mutex_);
  const auto found = contexts_.find(current());
  if (found != contexts_.end() && found->second.device == current_device) return;
  if (top != nullptr) drop_top();
  ContextState& primary = primary_at(current_device);
  primary.is_used_by_runtime = true;
  top = new Pushed{primary.handle, top};
}

ContextState& Contexts::primary_at(int device) {
  auto* const handle = pointer_from<CUcontext>(kFirstPrimary + kStep * device);
  return contexts_.try_emplace(handle, ContextState{handle, device, 0, true}).first->second;
}

ContextState& Contexts::at(CUcontext context) {
  const bool is_current = context == nullptr;
  require(!is_current || top != nullptr, CUDA_ERROR_INVALID_CONTEXT,
          "this thread has no current context");
  const auto found = contexts_.find(is_current ? top->context : context);
  require(found != contexts_.end(),
          is_current ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT,
          "the context has been destroyed, or was never created");
  return found->second;
}

ContextState Contexts::live(CUcontext context) {
  const std::lock_guard lock(mutex_);
  const ContextState& found = at(context);
  require(found.is_active(), CUDA_ERROR_CONTEXT_IS_DESTROYED,
          "the primary context has been released");
  return found;
}

ContextState Contexts::primary(int device) {
  check_device(device);
  const std::lock_guard lock(mutex_);
  return primary_at(device);
}

void Contexts::set_flags(CUcontext context, unsigned flags) {
  const std::lock_guard lock(mutex_);
  at(context).flags = flags;
}

CUcontext Contexts::create(int device, unsigned flags) {
  check_device(device);
  const std::lock_guard lock(mutex_);
  auto* const handle = pointer_from<CUcontext>(kFirstCreated + kStep * created_++);
  contexts_[handle] = {handle, device, flags, false, 1};
  return handle;
}

void Contexts::retain(CUcontext context) {
  const std::lock_guard lock(mutex_);
  ++at(context).users;
}

void Contexts::release(CUcontext context) {
  std::unique_lock lock(mutex_);
  ContextState& found = at(context);
  require(found.users != 0, CUDA_ERROR_INVALID_CONTEXT, "the context has not been retained");
  --found.users;
  const ContextState left = found;
  lock.unlock();
  if (left.is_active()) return;
  left.is_primary ? empty(left) : destroy(left.handle);
}

void Contexts::destroy(CUcontext context) {
  std::unique_lock lock(mutex_);
  const ContextState gone = at(context);
  require(!gone.is_primary, CUDA_ERROR_INVALID_CONTEXT,
          "a primary context is released, not destroyed");
  contexts_.erase(gone.handle);
  lock.unlock();
  empty(gone);
  if (current() == gone.handle) pop();
}

void Contexts::reset_primary(int device) {
  empty(primary(device));
  const std::lock_guard lock(mutex_);
  primary_at(device).is_used_by_runtime = false;
  primary_at(device).flags = 0;
}

bool Contexts::is_alone(const ContextState& context) const {
  return std::ranges::none_of(contexts_, [&](const auto& each) {
    const ContextState& other = each.second;
    return other.handle != context.handle && other.device == context.device && other.is_active();
  });
}

// With the device's last context goes everything on it, whichever API made it.
void Contexts::empty(const ContextState& context) {
  std::vector<std::pair<Owned, uint64_t>> owned;
  std::unique_lock lock(mutex_);
  std::erase_if(owners_, [&](const auto& each) {
    if (each.second == context.handle) owned.push_back(each.first);
    return each.second == context.handle;
  });
  const bool is_last = is_alone(context);
  lock.unlock();
  const OnDevice scope(context.device);
  if (is_last) must(cudaDeviceReset());
  for (const auto& [kind, handle] : owned) {
    if (!is_last || kind == Owned::Module) release_owned(kind, handle);
  }
}

CUcontext Contexts::current() { return top != nullptr ? top->context : nullptr; }

void Contexts::push(CUcontext context) {
  const std::lock_guard lock(mutex_);
  require(context != nullptr, "the context is null");
  current_device = at(context).device;
  top = new Pushed{context, top};
}

CUcontext Contexts::pop() {
  require(top != nullptr, CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
  CUcontext popped = top->context;
  drop_top();
  const std::lock_guard lock(mutex_);
  if (const auto next = contexts_.find(current()); next != contexts_.end()) {
    current_device = next->second.device;
  }
  return popped;
}

void Contexts::replace(CUcontext context) {
  if (top == nullptr) return context != nullptr ? push(context) : void();
  if (context == nullptr) return (void)pop();
  const std::lock_guard lock(mutex_);
  current_device = at(context).device;
  top->context = context;
}

void Contexts::own(Owned kind, uint64_t handle) {
  const std::lock_guard lock(mutex_);
  owners_[{kind, handle}] = current();
  if (created_ != 0 && !is_alone(at(nullptr))) witness::on_second_context();
}

bool Contexts::disown(Owned kind, uint64_t handle) {
  const std::lock_guard lock(mutex_);
  return owners_.erase({kind, handle}) != 0;
}

CUcontext Contexts::owner(Owned kind, uint64_t handle, int device) {
  const std::lock_guard lock(mutex_);
  if (const auto found = owners_.find({kind, handle}); found != owners_.end()) return found->second;
  const auto own = contexts_.find(current());
  return own != contexts_.end() && own->second.device == device ? own->first
                                                                : primary_at(device).handle;
}

}  // namespace wg::client
