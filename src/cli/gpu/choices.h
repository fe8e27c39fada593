// What the user chose about the real GPU.
#pragma once

#include <cstdint>
#include <optional>

#include "forward/capture/choices.h"
#include "gpu_check/options.h"

namespace wg::cli {

struct GpuChoices {
  std::optional<uint32_t> device;
  forward::CaptureChoices captures;
  gpu_check::Options checks;
  bool samples_counts = true;  // For prof.
};

}  // namespace wg::cli
