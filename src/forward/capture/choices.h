// Which launches are to be saved, and where.
#pragma once

#include <string>

#include "forward/launch_choice.h"

namespace wg::forward {

struct CaptureChoices {
  bool has_kernels = false;
  LaunchChoice launches{.count = 1};
  bool on_error = false;
  std::string folder = ".";

  [[nodiscard]] bool any() const { return has_kernels || on_error; }
};

}  // namespace wg::forward
