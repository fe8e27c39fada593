// The one argument of each of kernels.cu's kernels.
#pragma once

#include <cstdint>

namespace wg::client::blas {

// A batch of matrices, or a vector as one column. Steps count elements, and may be negative.
struct Operand {
  const void* base = nullptr;
  int64_t row_step = 0;
  int64_t column_step = 0;
  int64_t batch_step = 0;
  int64_t first = 0;
  bool is_list = false;  // `base` is an array of pointers, one for each member of the batch.
  bool is_conjugated = false;
};

struct Scalar {
  const void* on_device = nullptr;
  uint64_t bits[2] = {};  // Its value, if it is not there.
};

// The bits of a cublasLtEpilogue_t.
inline constexpr uint32_t kPlainEpilogue = 1;
inline constexpr uint32_t kRelu = 2;
inline constexpr uint32_t kBias = 4;
inline constexpr uint32_t kGelu = 32;
inline constexpr uint32_t kGeluSlope = 64;
inline constexpr uint32_t kAux = 128;

// How one of cuBLASLt's products ends.
struct Epilogue {
  uint32_t steps = kPlainEpilogue;
  Operand source;  // What beta multiplies.
  Operand bias;
  Operand aux;  // GELU's input.
};

// `c` has m rows and n columns. For products, k is the length of each sum.
struct Job {
  Operand a, b, c;
  int64_t m = 0;
  int64_t n = 1;
  int64_t k = 0;
  Scalar alpha, beta;
  Epilogue epilogue;
};

inline constexpr int kBlockThreads = 256;
// The elements of a large product that each thread works out.
inline constexpr int kTileRows = 4;
inline constexpr int kTileColumns = 8;
// Results on their way to the host take turns in an array of this many.
inline constexpr int kResultSlots = 4096;
inline constexpr int kResultBytes = 16;

}  // namespace wg::client::blas
