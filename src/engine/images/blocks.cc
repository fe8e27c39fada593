// The formats leave the rounding of their palettes open. These are an H100's.
#include "engine/images/blocks.h"

#include <algorithm>
#include <cstring>

namespace wg::engine {
namespace {

using ir::Packing;

constexpr uint32_t kOpaque = 255;

uint64_t half_of_block(const std::byte* bytes, size_t half) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes + half * sizeof bits, sizeof bits);
  return bits;
}

Channels colour_in(uint64_t block, uint32_t within, bool may_be_clear) {
  const uint32_t index = block >> (32 + 2 * within) & 3;
  const auto first = static_cast<uint16_t>(block);
  const auto second = static_cast<uint16_t>(block >> 16);
  const bool has_thirds = !may_be_clear || first > second;
  if (!has_thirds && index == 3) return {};
  // An end of the palette is mixed with itself.
  const int near = index % 2 == 0 ? first : second;
  const int far = index < 2 ? near : first + second - near;
  const auto five_bits = [&](int shift) -> uint32_t {
    const int a = near >> shift & 31;
    const int b = far >> shift & 31;
    return has_thirds ? (2 * a + b) * 22 / 8 : (a + b) * 33 / 8;
  };
  const auto green_of = [](int colour) { return (colour >> 3 & 0xfc) | (colour >> 9 & 3); };
  const int step = green_of(far) - green_of(near);
  const uint32_t green =
      (256 * green_of(near) + step * (has_thirds ? 80 : 128) + step / 4 + 128) / 256;
  return {five_bits(11), green, five_bits(0), kOpaque};
}

// A value of a block with two ends of 8 bits: one of the ends, and a step towards the other.
struct Shade {
  Shade(uint64_t block, uint32_t within, bool is_signed) {
    // In 257ths. The negative ones start from the second end.
    constexpr std::array kOfEight{0, 0, 36, 72, -144, 144, -72, -36};
    constexpr std::array kOfSix{0, 0, 48, 96, -96, -48, 0, 0};
    const auto end = [&](int shift) -> int {
      return is_signed ? int{static_cast<int8_t>(block >> shift)}
                       : static_cast<uint8_t>(block >> shift);
    };
    const uint32_t index = block >> (16 + 3 * within) & 7;
    const bool has_eight = end(0) > end(8);
    const int weight = has_eight ? kOfEight[index] : kOfSix[index];
    const int first = std::max(end(0), -127);
    const int second = std::max(end(8), -127);
    start = index == 1 || weight < 0 ? second : first;
    const int distance = weight < 0 ? first - second : second - first;
    step = std::abs(weight) * distance;
    correction = std::abs(weight) / 36 * (distance >> 3);
    if (!has_eight && index == 6) start = is_signed ? -127 : 0;
    if (!has_eight && index == 7) start = is_signed ? 127 : 255;
  }

  int start = 0;
  int step = 0;
  int correction = 0;  // Makes the step one of 256ths, where it is not widened to 16 bits.
};

uint32_t wide_shade(uint64_t block, uint32_t within, bool is_signed) {
  const Shade shade(block, within, is_signed);
  return (is_signed ? 258 * shade.start + (shade.start / 64) : 257 * shade.start) + shade.step;
}

}  // namespace

Channels read_block(ir::TexelFormat format, const std::byte* bytes, uint32_t within) {
  const bool is_signed = format.encoding == ir::Encoding::SignedNormal;
  const uint64_t first = half_of_block(bytes, 0);
  if (format.packing == Packing::Bc1) return colour_in(first, within, true);
  if (format.packing == Packing::Bc4) return {wide_shade(first, within, is_signed)};
  const uint64_t second = half_of_block(bytes, 1);
  if (format.packing == Packing::Bc5) {
    return {wide_shade(first, within, is_signed), wide_shade(second, within, is_signed)};
  }
  Channels texel = colour_in(second, within, false);
  if (format.packing == Packing::Bc2) {
    texel[3] = (first >> 4 * within & 15) * 17;
  } else {
    const Shade alpha(first, within, false);
    texel[3] = (256 * alpha.start + alpha.step + alpha.correction + 128) >> 8;
  }
  return texel;
}

}  // namespace wg::engine
