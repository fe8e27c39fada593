// cuBLAS's work on matrices, with the arguments that its many spellings share. gemv and ger are
// products in which one size is 1.
#pragma once

#include <library_types.h>

#include "client/blas/blas_call.h"

namespace wg::client::blas {

// Or a batch of them. A vector has its increment as `leading`.
struct Matrix {
  const void* base;
  int64_t leading;
  int operation = 0;  // A cublasOperation_t.
  int64_t stride = 0;
};

struct Arguments {
  int64_t m, n, k;
  const void* alpha;
  Matrix a, b;
  const void* beta;
  Matrix c;
  int64_t batches = 1;
  bool are_lists = false;  // Each base is an array of pointers.
};

struct Types {
  cudaDataType a, b, c;
  int compute;  // A cublasComputeType_t.
};
inline constexpr int kCompute32F = 68;

// These three throw wire::Refusal.
[[nodiscard]] cudaDataType precision_of(int compute);
[[nodiscard]] Kind kind_of(Types types);
void launch_with_epilogue(const Handle& handle, Kind kind, const Job& job, int64_t batches);

Status gemm(Handle* handle, Kind kind, const Arguments& given);
Status gemm(Handle* handle, Types types, const Arguments& given);
// `b` and `c` are x and y.
Status gemv(Handle* handle, Kind kind, const Arguments& given);
// `a` and `b` are x and y, whose operation is not 0 if it is to be conjugated.
Status ger(Handle* handle, Kind kind, const Arguments& given);
Status geam(Handle* handle, Kind kind, const Arguments& given);

}  // namespace wg::client::blas
