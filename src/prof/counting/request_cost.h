// What one warp's request costs the memory system: sectors, or passes through the banks.
//
// The rules were measured on an H100, with bench/counters/patterns.cu. Each lane's address is taken
// to be a multiple of the size, which is a power of two up to 32; other addresses give some number,
// and do no harm.
#pragma once

#include <array>
#include <cstdint>

#include "engine/address_space.h"
#include "engine/geometry.h"

namespace wg::prof {

inline constexpr uint32_t kSectorBytes = 32;
inline constexpr uint32_t kBanks = 32;
inline constexpr uint32_t kBankBytes = 4;

using LaneAddresses = std::array<engine::Address, engine::kLanes>;

struct RequestCost {
  uint8_t units = 0;     // Sectors or wavefronts.
  uint8_t ideal = 0;     // The same, had the lanes' addresses been laid out well.
  uint8_t distinct = 0;  // Addresses. For shared memory, only atomics count them.

  bool operator==(const RequestCost&) const = default;
};

// Orders requests by the units that they waste, and then by those that they use. Never 0.
[[nodiscard]] inline uint32_t waste_of(RequestCost cost) {
  return static_cast<uint32_t>(cost.units - cost.ideal + engine::kLanes) << 8 | cost.units;
}

enum class BankUse : uint8_t {
  Load,
  MatrixLoad,  // Takes a turn for each matrix, even where rows are the same.
  Store,
  Atomic,
  CompareSwap,  // An atomic that brings two values for each lane.
  Increment,    // An atomic that counts the lanes at each address, and adds that once.
};

// There must be at least one lane.
[[nodiscard]] RequestCost global_cost(const LaneAddresses& addresses, engine::LaneMask lanes,
                                      uint32_t size);
// Lanes at one address take turns, and each turn costs its sectors again.
[[nodiscard]] RequestCost global_atomic_cost(const LaneAddresses& addresses, engine::LaneMask lanes,
                                             uint32_t size);
[[nodiscard]] RequestCost shared_cost(const LaneAddresses& addresses, engine::LaneMask lanes,
                                      uint32_t size, BankUse use);

}  // namespace wg::prof
