// What cuBLASLt's descriptors hold. A program may keep one in its own memory, where the size that
// cuBLASLt's header gives it is all the room there is.
#pragma once

#include <cstdint>

#include "client/blas/blas_call.h"

namespace wg::client::blas {

inline constexpr int32_t kColumnOrder = 0;
inline constexpr int32_t kRowOrder = 1;
inline constexpr int32_t kNoType = -1;

struct Layout {
  static constexpr size_t kRoom = 64;
  static constexpr uint32_t kMark = 0x4c74'4c61;
  uint32_t mark = kMark;
  int32_t type = 0;
  int32_t order = kColumnOrder;
  int32_t batches = 1;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t leading = 0;
  int64_t batch_step = 0;
  int64_t plane_offset = 0;
  uint32_t is_list = 0;
};

struct Product {
  static constexpr size_t kRoom = 256;
  static constexpr uint32_t kMark = 0x4c74'4d6d;
  uint32_t mark = kMark;
  int32_t compute = 0;
  int32_t scale_type = 0;
  int32_t pointer_mode = 0;
  int32_t a_operation = 0;
  int32_t b_operation = 0;
  int32_t c_operation = 0;
  uint32_t epilogue = kPlainEpilogue;
  const void* bias = nullptr;
  int64_t bias_batch_step = 0;
  const void* aux = nullptr;
  int64_t aux_leading = 0;
  int64_t aux_batch_step = 0;
  int32_t bias_type = kNoType;
  int32_t aux_type = kNoType;
  // These two are hints.
  int32_t sm_count_target = 0;
  int8_t accumulates_fast = 0;
};

// All of it is a hint, since there is one algorithm.
struct Preference {
  static constexpr size_t kRoom = 64;
  static constexpr uint32_t kMark = 0x4c74'5072;
  uint32_t mark = kMark;
  uint32_t search_mode = 0;
  uint64_t most_workspace = 0;
  uint32_t reduction_schemes = 7;
  uint32_t a_alignment = 256;
  uint32_t b_alignment = 256;
  uint32_t c_alignment = 256;
  uint32_t d_alignment = 256;
  float most_waves = 0;
  uint64_t implementations = ~uint64_t{0};
};

// Throws wire::Refusal.
template <class Descriptor>
Descriptor& ready(Descriptor* descriptor) {
  require(descriptor != nullptr && descriptor->mark == Descriptor::kMark,
          "a descriptor is null, or has not been made");
  return *descriptor;
}

}  // namespace wg::client::blas
