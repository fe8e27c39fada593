// Which launches the user means: by their kernel, and then by count.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "report/kernel_filter.h"

namespace wg::forward {

struct LaunchChoice {
  report::KernelFilter kernels;
  uint64_t skip = 0;
  uint64_t count = 0;  // 0 for all the rest.
};

// Counts one process's launches.
class LaunchPicker {
 public:
  explicit LaunchPicker(const LaunchChoice& choice) : choice_(choice) {}

  [[nodiscard]] bool picks(const std::string& kernel) {
    const auto [known, is_new] = chosen_.try_emplace(kernel);
    if (is_new) known->second = choice_.kernels.chooses(kernel);
    if (!known->second) return false;
    const uint64_t turn = seen_++;
    return turn >= choice_.skip && (choice_.count == 0 || turn - choice_.skip < choice_.count);
  }

 private:
  const LaunchChoice& choice_;
  std::map<std::string, bool> chosen_;
  uint64_t seen_ = 0;
};

}  // namespace wg::forward
