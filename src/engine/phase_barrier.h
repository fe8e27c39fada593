// The 64 bits of a phase barrier (PTX's mbarrier), and of the state that an arrival returns.
// Programs may not look inside either.
#pragma once

#include <cstdint>

namespace wg::engine {

struct PhaseBarrier {
  uint64_t expected : 20;
  uint64_t pending : 21;
  int64_t bytes : 22;  // Expected, and not yet copied.
  uint64_t phase : 1;

  // Starts the next phase if this one lacks nothing, and says whether it did.
  bool settle() {
    if (pending != 0 || bytes != 0) return false;
    pending = expected;
    phase ^= 1;
    return true;
  }
};

}  // namespace wg::engine
