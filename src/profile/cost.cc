#include "profile/cost.h"

namespace wg::profile {
namespace {

// What a multiprocessor gets through in a cycle, beside one sector or one pass through the banks.
constexpr double kInstructions = 4;
constexpr double kLocalBytes = 128;
constexpr double kSpecials = 16;
constexpr double kDoubles = 16;  // From 64 in a data centre's GPU to 2 in a desktop's.
constexpr double kTensorFloats = 2048;
constexpr double kTensorIntegers = 4096;
// Atomics on one address take turns, while about this many multiprocessors wait.
constexpr uint64_t kQueue = 128;

}  // namespace

double cost_of(const Counts& counts) {
  const uint64_t passes = counts.global_load_sectors + counts.global_store_sectors +
                          counts.global_atomic_sectors + kQueue * counts.global_atomic_collisions +
                          counts.texture_sectors + counts.surface_sectors +
                          counts.shared_load_wavefronts + counts.shared_store_wavefronts +
                          counts.shared_atomic_wavefronts;
  const uint64_t doubles = counts.double_adds + counts.double_multiplies + counts.double_fmas +
                           counts.double_specials + counts.widenings + counts.narrowings;
  return static_cast<double>(passes) + static_cast<double>(counts.instructions) / kInstructions +
         static_cast<double>(counts.local_load_bytes + counts.local_store_bytes) / kLocalBytes +
         static_cast<double>(counts.single_specials) / kSpecials +
         static_cast<double>(counts.tensor_float_fmas) / kTensorFloats +
         static_cast<double>(counts.tensor_integer_fmas) / kTensorIntegers +
         static_cast<double>(doubles) / kDoubles;
}

}  // namespace wg::profile
