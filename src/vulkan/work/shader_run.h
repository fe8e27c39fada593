// One launch of a shader on the software GPU, with the resources that are bound.
#pragma once

#include "vulkan/recording.h"
#include "vulkan/work/snapshot.h"

namespace wg::vulkan {

struct ShaderRun {
  const wire::LoadedShader& shader;
  const BindPoint& point;
  std::span<const std::byte> push_constants;
  wire::CallId call = wire::kNoCall;
  wire::ShaderArguments arguments;
  std::array<uint32_t, 3> grid{1, 1, 1};
  std::optional<wire::SharedBytes> outputs;  // Its records.
};

// Throws Skip, also if the launch does not finish.
void run_shader(Snapshot& snapshot, const ShaderRun& run);

}  // namespace wg::vulkan
