#include "client/calls.h"

#include <map>

namespace wg::client {
namespace {

struct Known {
  std::mutex mutex;
  std::map<Stack, wire::CallId> ids;
  wire::CallId last = wire::kNoCall;
};

std::atomic<Session*> the_session = nullptr;

Known& known() {
  static auto* const instance = new Known;
  return *instance;
}

wire::CallId intern(const Stack& stack, const char* function) {
  auto& [mutex, ids, last] = known();
  std::unique_lock lock(mutex);
  if (const auto found = ids.find(stack); found != ids.end()) return found->second;
  // Describing takes the loader's lock, under which a constructor may be calling CUDA.
  lock.unlock();
  const wire::DescribeCall call = describe(stack, function);
  lock.lock();
  const auto [entry, is_new] = ids.try_emplace(stack, last + 1);
  if (is_new) {
    ++last;
    open_session()->note(call);
  }
  return entry->second;
}

}  // namespace

Session* open_session() { return the_session; }
void set_open_session(Session* device) { the_session = device; }

wire::CallId current_call(const char* function) { return intern(current_stack(), function); }

wire::CallId faulting_call() {
  const std::optional<Stack> stack = interrupted_stack();
  return stack ? intern(*stack, "") : wire::kNoCall;
}

wire::CallId faulting_call_in_heap(std::optional<wire::Address> leaf_return) {
  const std::optional<Stack> stack = interrupted_stack();
  const bool is_programs = stack && stack->addresses[0] == 0 &&
                           (!leaf_return || stack->addresses[2] + 1 == *leaf_return);
  return is_programs ? intern(*stack, "") : wire::kNoCall;
}

void forget_calls() {
  const std::lock_guard lock(known().mutex);
  known().ids.clear();
}

}  // namespace wg::client
