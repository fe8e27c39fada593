// Texels, between their bytes and their channels.
#pragma once

#include <cstddef>

#include "ir/image.h"

namespace wg::engine {

using Channels = std::array<uint32_t, 4>;

// How wide the numbers are that read_texel gives.
[[nodiscard]] constexpr uint32_t stored_bits(ir::TexelFormat format) {
  using enum ir::Packing;
  const bool is_widened =
      format.packing == Rgb10A2 || format.packing == Bc4 || format.packing == Bc5;
  return is_widened ? 16 : 8 * format.channel_bytes;
}

// Whether sRGB's curve applies. The last of several channels is alpha.
[[nodiscard]] constexpr bool is_curved(ir::TexelFormat format, uint32_t channel) {
  return format.encoding == ir::Encoding::Srgb && (channel == 0 || channel + 1 < format.channels);
}

// The stored bits of each channel, extended by their sign where they have one.
[[nodiscard]] Channels read_texel(ir::TexelFormat format, const std::byte* bytes, uint32_t within);
// The sampler's border, as if it had been stored in that format.
[[nodiscard]] Channels border_texel(ir::TexelFormat format, const ir::Sampler& sampler);
// What a kernel reads of those bits, with no filter: an integer, or the bits of a float.
[[nodiscard]] uint32_t value_of(ir::TexelFormat format, uint32_t channel, uint32_t stored);
// From such values to the texel's bytes, four to a word.
[[nodiscard]] Channels encode_texel(ir::TexelFormat format, const Channels& values);

}  // namespace wg::engine
