// Takes the program's stacks, and describes each distinct one to the device once.
#pragma once

#include <optional>

#include "client/session.h"
#include "client/stack.h"

namespace wg::client {

// The session, once it has started. Unlike session(), it is there for host functions too. Null in a
// forked child.
[[nodiscard]] Session* open_session();
void set_open_session(Session* device);

// These need an open session.

// The call into this library that the thread is in. If that is not one of CUDA's, name it.
[[nodiscard]] wire::CallId current_call(const char* function = nullptr);
// For a signal's handler: the instruction that raised it. kNoCall if that was itself in a handler,
// when the thread may hold any lock.
[[nodiscard]] wire::CallId faulting_call();
// The same for memory that the program may have given back to malloc, so that a lock of malloc's or
// of this library's may be held. The instruction has to be the program's own, or else in a function
// that will return straight to it at `leaf_return`.
[[nodiscard]] wire::CallId faulting_call_in_heap(std::optional<wire::Address> leaf_return);
void forget_calls();

}  // namespace wg::client
