// Tensor maps, which describe arrays to the instructions that copy boxes of them.
#pragma once

#include <cstdint>
#include <vector>

#include "wire/box.h"
#include "wire/codec.h"

namespace wg::wire {

// The enumerations keep the driver's numbers.
struct TensorFormat {
  uint32_t type = 0;
  uint32_t interleave = 0;
  uint32_t swizzle = 0;
  uint32_t promotion = 0;
  uint32_t fill = 0;
};

// Gives the 128 bytes of a CUtensorMap. Lists start at the innermost dimension.
struct EncodeTensorMap {
  Address address = 0;
  TensorFormat format;
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> strides;  // In bytes, of all dimensions but the first.
  std::vector<uint32_t> box;      // For im2col: the channels and the pixels.
  std::vector<uint32_t> steps;
  std::vector<int32_t> lower_corner;  // These two are empty unless it is for im2col.
  std::vector<int32_t> upper_corner;
  using Reply = Bytes;
};

struct MoveTensorMap {
  Bytes map;
  Address address = 0;
  using Reply = Bytes;
};

}  // namespace wg::wire
