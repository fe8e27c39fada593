// The formats of arrays' elements, in the runtime's, the driver's and the sampler's terms.
#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <optional>

#include "ir/image.h"

namespace wg::client {

struct ArrayFormat {
  cudaChannelFormatDesc described{};
  CUarray_format code{};
  unsigned channels = 0;
  // Integers stay integers here, though a texture may read them as fractions.
  ir::TexelFormat texel;

  // How many texels an element is wide and high.
  [[nodiscard]] uint32_t block() const { return texel.has_blocks() ? 4 : 1; }
};

// These throw wire::Refusal.
[[nodiscard]] ArrayFormat format_of(const cudaChannelFormatDesc* described);
[[nodiscard]] ArrayFormat format_of(CUarray_format code, unsigned channels);
[[nodiscard]] ArrayFormat format_of(CUresourceViewFormat view);

}  // namespace wg::client
