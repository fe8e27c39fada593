// The two 8-bit floating-point formats, as bits in the low byte of a word. Free of branches.
#pragma once

#include "engine/arithmetic/half.h"

namespace wg::engine::arithmetic {

inline constexpr uint32_t kFp8Nan = 0x7f;

// To the nearest, and the largest number stands in for all above it.
template <uint32_t kFractionBits, uint32_t kBias>
uint32_t narrow_to_fp8(float value, float largest) {
  constexpr uint32_t kDropped = 23 - kFractionBits;
  const float size = magnitude(value);
  const float capped = size < largest ? size : largest;
  const uint32_t bits = to_bits(capped);
  const uint32_t rounded = bits + (1U << (kDropped - 1)) - 1 + (bits >> kDropped & 1);
  const uint32_t normal = (rounded - ((127 - kBias) << 23)) >> kDropped;
  // Adding this leaves units of the smallest subnormal, rounded, in the low bits.
  constexpr uint32_t kShifter = (128 - kBias + kDropped) << 23;
  const uint32_t subnormal = to_bits(capped + from_bits(kShifter)) - kShifter;
  const uint32_t byte = bits < (128 - kBias) << 23 ? subnormal : normal;
  return is_nan(value) ? kFp8Nan : byte | to_bits(value) >> 31 << 7;
}

// It has no infinities, and one NaN of each sign.
struct E4M3 {
  static float widen(uint32_t byte) {
    const float value = F16::widen((byte & 0x80) << 8 | (byte & 0x7f) << 7) * 0x1p8F;
    return (byte & kFp8Nan) == kFp8Nan ? from_bits(kCanonicalNan) : value;
  }
  static uint32_t narrow(float value) { return narrow_to_fp8<3, 7>(value, 448); }
};

struct E5M2 {
  static float widen(uint32_t byte) { return F16::widen((byte & 0xff) << 8); }
  static uint32_t narrow(float value) { return narrow_to_fp8<2, 15>(value, 57344); }
};

}  // namespace wg::engine::arithmetic
