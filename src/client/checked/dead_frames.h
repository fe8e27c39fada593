// The part of a thread's stack that belonged to functions which have returned.
#pragma once

#include "wire/box.h"

namespace wg::client {

// For a thread of the program's that has called into this library, and its own stack.
[[nodiscard]] bool is_in_dead_frame(wire::Address address);

}  // namespace wg::client
