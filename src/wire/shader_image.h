// What a shader's handle of an image points to. An ir::Image follows it, for filtering.
#pragma once

#include <cstdint>

namespace wg::wire {

// Whatever the image's format, a texel here is four floats or four 32-bit integers. Each level has
// all of its layers, one after another. A cube's faces are layers.
struct alignas(16) ShaderImage {
  static constexpr uint32_t kMostLevels = 16;
  static constexpr uint32_t kTexelBytes = 16;

  uint64_t texels = 0;
  uint32_t size[3] = {1, 1, 1};
  uint32_t layers = 1;
  uint32_t levels = 1;
  uint32_t first_texels[kMostLevels] = {};
};

}  // namespace wg::wire
