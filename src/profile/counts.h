// What the software GPU counts, for a kernel and for each of its source lines.
//
// A request is one warp's execution of one memory instruction. The counts depend on the program and
// its input alone, unless its threads race or spin.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// Each counter's name in saved files, and its meaning. Names are never changed or taken away.
// clang-format off
#define WG_PROFILE_COUNTERS(X) \
  X(warps, "Warps launched") \
  X(instructions, "PTX instructions executed by warps") \
  X(thread_instructions, "Active lanes, summed over those instructions") \
  X(branches, "Conditional branches executed by warps") \
  X(divergent_branches, "Branches at which a warp's lanes parted") \
  X(barriers, "Block barriers reached by warps") \
  X(global_load_requests, "Global loads by warps") \
  X(global_load_sectors, "32-byte sectors that global loads touch") \
  X(global_load_ideal_sectors, "Sectors that would hold the same distinct bytes side by side") \
  X(global_load_bytes, "Bytes that lanes load from global memory") \
  X(global_store_requests, "Global stores by warps") \
  X(global_store_sectors, "32-byte sectors that global stores touch") \
  X(global_store_ideal_sectors, "Sectors that would hold the same distinct bytes side by side") \
  X(global_store_bytes, "Bytes that lanes store to global memory") \
  X(global_atomic_requests, "Global atomics by warps") \
  X(global_atomic_sectors, "32-byte sectors that global atomics touch") \
  X(global_atomic_operations, "Global atomics by lanes") \
  X(global_atomic_collisions, "Those that queue behind the first at their line's busiest address in a launch") \
  X(shared_load_requests, "Shared loads by warps") \
  X(shared_load_wavefronts, "Passes through the banks that shared loads take") \
  X(shared_load_conflicts, "Those passes that bank conflicts add") \
  X(shared_store_requests, "Shared stores by warps") \
  X(shared_store_wavefronts, "Passes through the banks that shared stores take") \
  X(shared_store_conflicts, "Those passes that bank conflicts add") \
  X(shared_atomic_requests, "Shared atomics by warps") \
  X(shared_atomic_wavefronts, "Passes through the banks that shared atomics take") \
  X(shared_atomic_conflicts, "Those passes that bank conflicts add") \
  X(shared_atomic_operations, "Shared atomics by lanes") \
  X(shared_atomic_collisions, "Those whose address another lane of the request had too") \
  X(local_load_requests, "Local loads by warps") \
  X(local_load_bytes, "Bytes that lanes load from local memory") \
  X(local_store_requests, "Local stores by warps") \
  X(local_store_bytes, "Bytes that lanes store to local memory") \
  X(constant_load_requests, "Constant loads by warps") \
  X(texture_requests, "Texture fetches and gathers by warps") \
  X(texture_samples, "Texture fetches and gathers by lanes") \
  X(texture_sectors, "32-byte sectors that hold the texels that those read") \
  X(surface_requests, "Surface loads, stores and reductions by warps") \
  X(surface_accesses, "Surface loads, stores and reductions by lanes") \
  X(surface_sectors, "32-byte sectors that those touch") \
  X(half_adds, "16-bit additions and subtractions by lanes") \
  X(half_multiplies, "16-bit multiplications by lanes") \
  X(half_fmas, "16-bit fused multiply-adds by lanes") \
  X(single_adds, "32-bit additions and subtractions by lanes") \
  X(single_multiplies, "32-bit multiplications by lanes") \
  X(single_fmas, "32-bit fused multiply-adds by lanes") \
  X(single_specials, "32-bit divisions, roots and other functions by lanes") \
  X(double_adds, "64-bit additions and subtractions by lanes") \
  X(double_multiplies, "64-bit multiplications by lanes") \
  X(double_fmas, "64-bit fused multiply-adds by lanes") \
  X(double_specials, "64-bit divisions and roots by lanes") \
  X(tensor_instructions, "Matrix multiplications executed by warps") \
  X(tensor_float_fmas, "Floating-point multiply-adds in those, not counting a sparse matrix's zeros") \
  X(tensor_integer_fmas, "The same for integers and bits") \
  X(widenings, "Conversions from float to double by lanes") \
  X(narrowings, "Conversions from double to float by lanes")
// clang-format on

namespace wg::profile {

struct Counts {
#define WG_FIELD(name, meaning) uint64_t name = 0;
  WG_PROFILE_COUNTERS(WG_FIELD)
#undef WG_FIELD

  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;

  // A fused multiply-add is two operations.
  [[nodiscard]] uint64_t half_flops() const { return half_adds + half_multiplies + 2 * half_fmas; }
  [[nodiscard]] uint64_t single_flops() const {
    return single_adds + single_multiplies + 2 * single_fmas;
  }
  [[nodiscard]] uint64_t double_flops() const {
    return double_adds + double_multiplies + 2 * double_fmas;
  }
  [[nodiscard]] uint64_t flops() const {
    return half_flops() + single_flops() + double_flops() + 2 * tensor_float_fmas;
  }
  // In whole sectors, and before any cache.
  [[nodiscard]] uint64_t global_bytes_moved() const {
    return kSectorBytes * (global_load_sectors + global_store_sectors + global_atomic_sectors +
                           texture_sectors + surface_sectors);
  }

  static constexpr uint64_t kSectorBytes = 32;
};

struct Counter {
  std::string_view name;
  std::string_view meaning;
  uint64_t Counts::*value;
};

inline constexpr std::array kCounters = {
#define WG_ROW(name, meaning) Counter{#name, meaning, &Counts::name},
    WG_PROFILE_COUNTERS(WG_ROW)
#undef WG_ROW
};

}  // namespace wg::profile
