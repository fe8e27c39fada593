// The 128 bytes that describe an array to Opcode::TensorCopy.
//
// Programs may not look inside, so the layout is our own. Kernels build maps field by field from
// zeros, so all zeros has to be a plain map with no sizes yet.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wg::ir {

struct TensorMap {
  static constexpr uint32_t kMostDimensions = 5;

  // Numbered as tensormap.replace numbers them.
  enum class Element : uint8_t {
    // clang-format off
    U8, U16, U32, S32, U64, S64, F16, F32, F32Flushed, F64, BF16, TF32, TF32Flushed,
    // clang-format on
  };

  // Lists start at the innermost dimension.
  uint64_t address;
  uint64_t scratch;  // Never read: CUTLASS clears a bit here for the sake of some drivers.
  uint64_t strides[kMostDimensions - 1];
  uint32_t sizes[kMostDimensions];  // 2^32 is 0.
  uint16_t box[kMostDimensions];    // For im2col: the channels and the pixels.
  uint8_t steps[kMostDimensions];
  uint8_t last_dimension;
  Element element;
  uint8_t interleave;  // 0, or slices of 8 << interleave bytes.
  uint8_t swizzle;     // 0, or within 16 << swizzle bytes.
  uint8_t fills_with_nan;
  uint8_t is_for_columns;
  uint8_t swizzle_atomicity;
  int16_t lower_corner[kMostDimensions - 2];
  int16_t upper_corner[kMostDimensions - 2];
  uint8_t unused[26];

  [[nodiscard]] constexpr uint32_t element_bytes() const {
    constexpr uint8_t kBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
    return kBytes[static_cast<size_t>(element)];
  }
};
static_assert(sizeof(TensorMap) == 128);

}  // namespace wg::ir
