// The host's pages, which are one size on x86-64.
#pragma once

#include <cstdint>

namespace wg::wire {

inline constexpr uint64_t kPageBytes = 4096;

[[nodiscard]] constexpr uint64_t page_below(uint64_t address) {
  return address & ~(kPageBytes - 1);
}
[[nodiscard]] constexpr uint64_t page_above(uint64_t address) {
  return page_below(address + kPageBytes - 1);
}

}  // namespace wg::wire
