// The runtime's arrays, and its copies of them that have one or two dimensions.
#include "client/api_call.h"
#include "client/textures/array_copies.h"

using namespace wg;
using namespace wg::client;

namespace {

// Only sparse, deferred and planar arrays have what these calls ask for.
cudaError_t ask_of_plain_array(cudaArray_const_t array) {
  return api_call([&] {
    (void)array_at(array);
    wire::reject(cudaErrorInvalidValue, "the array is not of the kind that has this");
  });
}

cudaError_t ask_of_plain_levels(cudaMipmappedArray_const_t levels) {
  return api_call([&] { return ask_of_plain_array(handle_of(levels_at(levels)[0])); });
}

}  // namespace

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return allocating_call(array, [&] {
    return create_array(format_of(format), {width, height, 0}, flags);
  });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return allocating_call(array, [&] { return create_array(format_of(format), extent, flags); });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* levels,
                                     const cudaChannelFormatDesc* format, cudaExtent extent,
                                     unsigned count, unsigned flags) {
  return allocating_call(levels,
                         [&] { return create_levels(format_of(format), extent, flags, count); });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api_call([&] {
    if (array != nullptr) destroy_array(array);
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t levels) {
  return api_call([&] {
    if (levels != nullptr) destroy_levels(levels);
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t levels,
                                       unsigned level) {
  return api_call(array, [&] {
    const std::vector<Array> all = levels_at(levels);
    require(level < all.size(), "there is no level ", level, "; the array has ", all.size());
    return handle_of(all[level]);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  return api_call([&] {
    const Array found = array_at(array);
    if (format != nullptr) *format = found.format.described;
    if (extent != nullptr) *extent = found.extent;
    if (flags != nullptr) *flags = found.flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return api_call(format, [&] { return array_at(array).format.described; });
}

cudaError_t cudaArrayGetPlane(cudaArray_t* /*plane*/, cudaArray_t array, unsigned /*index*/) {
  return ask_of_plain_array(array);
}

cudaError_t cudaArrayGetSparseProperties(cudaArraySparseProperties* /*properties*/,
                                         cudaArray_t array) {
  return ask_of_plain_array(array);
}

cudaError_t cudaArrayGetMemoryRequirements(cudaArrayMemoryRequirements* /*needs*/,
                                           cudaArray_t array, int /*device*/) {
  return ask_of_plain_array(array);
}

cudaError_t cudaMipmappedArrayGetSparseProperties(cudaArraySparseProperties* /*properties*/,
                                                  cudaMipmappedArray_t levels) {
  return ask_of_plain_levels(levels);
}

cudaError_t cudaMipmappedArrayGetMemoryRequirements(cudaArrayMemoryRequirements* /*needs*/,
                                                    cudaMipmappedArray_t levels, int /*device*/) {
  return ask_of_plain_levels(levels);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return api_call([&] {
    copy_array_rows(CopyEnd::in(to, x, y), CopyEnd::at(from, pitch), {width, height}, kind, kNow);
  });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
  return api_call([&] {
    copy_array_rows(CopyEnd::at(to, pitch), CopyEnd::in(from, x, y), {width, height}, kind, kNow);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                              cudaMemcpyKind kind) {
  return api_call(
      [&] { copy_array_run(CopyEnd::in(to, x, y), CopyEnd::at(from), size, kind, kNow); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                cudaMemcpyKind kind) {
  return api_call(
      [&] { copy_array_run(CopyEnd::at(to), CopyEnd::in(from, x, y), size, kind, kNow); });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return api_call([&] {
    copy_array_rows(CopyEnd::in(to, x, y), CopyEnd::at(from, pitch), {width, height}, kind,
                    queued_in(stream));
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return api_call([&] {
    copy_array_rows(CopyEnd::at(to, pitch), CopyEnd::in(from, x, y), {width, height}, kind,
                    queued_in(stream));
  });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                   size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return api_call([&] {
    copy_array_run(CopyEnd::in(to, x, y), CopyEnd::at(from), size, kind, queued_in(stream));
  });
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y,
                                     size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return api_call([&] {
    copy_array_run(CopyEnd::at(to), CopyEnd::in(from, x, y), size, kind, queued_in(stream));
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t x, size_t y, size_t width,
                                     size_t height, cudaMemcpyKind kind) {
  return api_call([&] {
    copy_array_rows(CopyEnd::in(to, to_x, to_y), CopyEnd::in(from, x, y), {width, height}, kind,
                    kNow);
  });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t x, size_t y, size_t size, cudaMemcpyKind kind) {
  return api_call([&] {
    copy_array_run(CopyEnd::in(to, to_x, to_y), CopyEnd::in(from, x, y), size, kind, kNow);
  });
}
