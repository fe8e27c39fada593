// What has changed from one profile to another, and whether that is too much.
//
// Kernels are matched by their demangled names, which outlast edits and rebuilds. The whole program
// is compared too, so that work cannot escape a threshold by moving to a new kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace wg::profile {

// The counters' names, with "launches", "copies", "copied_bytes", "flops", "bytes_moved",
// "registers", "shared_bytes" and "time".
[[nodiscard]] const std::vector<std::string_view>& measure_names();
inline constexpr std::string_view kTimeMeasure = "time";
inline constexpr std::string_view kRegistersMeasure = "registers";

struct Threshold {
  std::string measure;  // If empty, all counts of work that have no threshold of their own.
  double percent = 0;   // The growth that is still allowed.
};

struct Change {
  std::string_view measure;
  uint64_t before = 0;
  uint64_t after = 0;
  std::optional<double> exceeded;  // The threshold, if it grew by more.
  Place grew_most;                 // The later profile's line, if it exceeded that and has one.
};

struct Comparison {
  enum class Presence : uint8_t { Both, New, Gone };

  const Kernel* kernel = nullptr;  // Null for the whole program.
  Presence presence = Presence::Both;
  std::vector<Change> changes;
};

using KernelChoice = std::function<bool(const Kernel&)>;  // If empty, all.

// The whole program comes first, and then the kernels that differ. Only what both profiles can tell
// is compared: counts if both are the software GPU's, and time if both are a real one's. Kernels
// that `chooses` turns down are left out of the whole program too.
[[nodiscard]] std::vector<Comparison> compare(const Profile& before, const Profile& after,
                                              const std::vector<Threshold>& thresholds,
                                              const KernelChoice& chooses = {});

// Whether the profile says anything of the measure.
[[nodiscard]] bool can_tell(const Profile& profile, std::string_view measure);
[[nodiscard]] size_t count_exceeded(const std::vector<Comparison>& comparisons);

}  // namespace wg::profile
