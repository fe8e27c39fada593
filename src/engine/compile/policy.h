// When ops are compiled to machine code.
#pragma once

#include <cstdint>

namespace wg::engine::compile {

enum class Policy : uint8_t {
  Off,
  Hot,      // Once they have run for long enough to repay it.
  Vectors,  // At once, and never as lane loops. This and the next are for tests.
  Always,   // At once, and as lane loops wherever those are possible.
};

// What WARPGLASS_COMPILE says, or Off if the engine has no vector instructions to use. Throws
// InputError for a setting that it does not know.
[[nodiscard]] Policy policy();

}  // namespace wg::engine::compile
