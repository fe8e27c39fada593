// Where `warpglass gdb` has breakpoints. They are exported, so that they can be found even in a
// stripped library.
#pragma once

#include <driver_types.h>

namespace wg::client {

// NOLINTBEGIN(bugprone-reserved-identifier): exports.map shows only CUDA's own kinds of name.
// For `set cuda api_failures`.
extern "C" [[gnu::noinline, gnu::visibility("default")]] inline void __cudaCallFailed(int error) {
  asm volatile("" : : "D"(error));
}

// To read new code's symbols before it can run.
extern "C" [[gnu::noinline, gnu::visibility("default")]] inline void __cudaImageLoaded() {
  asm volatile("");
}
// NOLINTEND(bugprone-reserved-identifier)

inline void tell_debugger(int error) {
  if (error != cudaErrorNotReady) __cudaCallFailed(error);
}

}  // namespace wg::client
