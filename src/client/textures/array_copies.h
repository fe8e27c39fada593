// Copies with an array at one end or both. These throw wire::Refusal.
#pragma once

#include "client/textures/arrays.h"
#include "client/transfers.h"

namespace wg::client {

// An array and a place in it, or else a pointer and its pitch.
struct CopyEnd {
  static CopyEnd in(cudaArray_const_t array, size_t byte, size_t row = 0) {
    return {array_at(array), {byte, row, 0}};
  }
  static CopyEnd at(const void* pointer, size_t pitch = 0);

  std::optional<Array> array;
  cudaPos position{};  // x counts bytes.
  wire::Place place;
};

void copy_array_rows(const CopyEnd& to, const CopyEnd& from, const wire::Extent& extent,
                     cudaMemcpyKind kind, Timing timing);
// The bytes go on from one row of an array into the next.
void copy_array_run(CopyEnd to, CopyEnd from, size_t size, cudaMemcpyKind kind, Timing timing);

// The runtime counts a copy with an array in texels, and the driver in bytes. The first of these
// takes the runtime's parameters, and the others the driver's.
[[nodiscard]] cudaMemcpy3DParms counted_in_bytes(cudaMemcpy3DParms parameters);
// What texels cannot say becomes a copy of the arrays' own memory.
[[nodiscard]] cudaMemcpy3DParms counted_in_texels(cudaMemcpy3DParms parameters);
[[nodiscard]] cudaMemcpy3DParms without_arrays(cudaMemcpy3DParms parameters);

// From the runtime's parameters, with or without arrays. It names no stream.
[[nodiscard]] wire::Copy describe_copy(const cudaMemcpy3DParms& parameters);
[[nodiscard]] cudaMemcpy3DParms parameters_of(const cudaMemcpy3DBatchOp& copy);

}  // namespace wg::client
