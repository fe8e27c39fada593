// The driver's many spellings of a copy and a fill.
#include "client/driver/copies.h"

#include "client/driver/contexts.h"
#include "client/driver/driver_call.h"
#include "client/textures/array_copies.h"
#include "client/transfers.h"

using namespace wg;
using namespace wg::client;

namespace {

CUresult copy_bytes(CUdeviceptr to, CUdeviceptr from, size_t size, cudaMemcpyKind kind,
                    Timing timing) {
  return driver_call([&] {
    return timing.asynchronous
               ? cudaMemcpyAsync(pointer_from(to), pointer_from(from), size, kind, timing.stream)
               : cudaMemcpy(pointer_from(to), pointer_from(from), size, kind);
  });
}

void* end_of(CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return nullptr;
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED, "there is no memory type ",
          static_cast<int>(type));
  return pointer_from(type == CU_MEMORYTYPE_HOST ? number_of(host) : device);
}

cudaArray_t array_of(CUmemorytype type, CUarray array) {
  if (type != CU_MEMORYTYPE_ARRAY) return nullptr;
  require(array != nullptr, "the array is null");
  return reinterpret_cast<cudaArray_t>(array);
}

// For CUDA_MEMCPY2D, CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER. A pitch or height of 0 means no gaps.
template <class Description>
cudaMemcpy3DParms box_of(const Description* described) {
  require(described != nullptr, "the description is null");
  const Description& d = *described;
  const auto or_else = [](size_t given, size_t usual) { return given != 0 ? given : usual; };
  const bool to_device = d.dstMemoryType == CU_MEMORYTYPE_DEVICE;
  const bool from_device = d.srcMemoryType == CU_MEMORYTYPE_DEVICE;
  cudaMemcpy3DParms p{
      .srcArray = array_of(d.srcMemoryType, d.srcArray),
      .srcPos = {d.srcXInBytes, d.srcY, 0},
      .srcPtr = {end_of(d.srcMemoryType, d.srcHost, d.srcDevice),
                 or_else(d.srcPitch, d.WidthInBytes), d.WidthInBytes, d.Height},
      .dstArray = array_of(d.dstMemoryType, d.dstArray),
      .dstPos = {d.dstXInBytes, d.dstY, 0},
      .dstPtr = {end_of(d.dstMemoryType, d.dstHost, d.dstDevice),
                 or_else(d.dstPitch, d.WidthInBytes), d.WidthInBytes, d.Height},
      .extent = {d.WidthInBytes, d.Height, 1},
      .kind = to_device && from_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDefault};
  if constexpr (requires { d.Depth; }) {
    p.srcPos.z = d.srcZ;
    p.dstPos.z = d.dstZ;
    p.srcPtr.ysize = or_else(d.srcHeight, d.Height);
    p.dstPtr.ysize = or_else(d.dstHeight, d.Height);
    p.extent.depth = d.Depth;
  }
  return counted_in_texels(p);
}

template <class Description>
CUresult copy_box(const Description* described, Timing timing) {
  return driver_call([&] {
    const cudaMemcpy3DParms p = box_of(described);
    return timing.asynchronous ? cudaMemcpy3DAsync(&p, timing.stream) : cudaMemcpy3D(&p);
  });
}

// The width is a count of values.
template <class Value>
CUresult fill_rows(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height,
                   Timing timing) {
  return driver_call([&] {
    require(to % sizeof value == 0 && (height <= 1 || pitch % sizeof value == 0),
            "the address or the pitch is not a multiple of ", sizeof value);
    require(width <= SIZE_MAX / sizeof value, "the size does not fit in 64 bits");
    fill({to, pitch}, {width * sizeof value, height}, value, timing, sizeof value);
  });
}

}  // namespace

cudaMemcpy3DParms wg::client::runtime_copy(const CUDA_MEMCPY3D* copy) { return box_of(copy); }

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_bytes(to, from, size, cudaMemcpyDefault, kNow);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_bytes(to, from, size, cudaMemcpyDefault, queued_in(stream));
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return copy_bytes(to, number_of(from), size, cudaMemcpyHostToDevice, kNow);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return copy_bytes(to, number_of(from), size, cudaMemcpyHostToDevice, queued_in(stream));
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return copy_bytes(number_of(to), from, size, cudaMemcpyDeviceToHost, kNow);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_bytes(number_of(to), from, size, cudaMemcpyDeviceToHost, queued_in(stream));
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_bytes(to, from, size, cudaMemcpyDeviceToDevice, kNow);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_bytes(to, from, size, cudaMemcpyDeviceToDevice, queued_in(stream));
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                      CUcontext from_context, size_t size) {
  return driver_call([&] {
    return cudaMemcpyPeer(pointer_from(to), contexts().live(to_context).device, pointer_from(from),
                          contexts().live(from_context).device, size);
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t size, CUstream stream) {
  return driver_call([&] {
    return cudaMemcpyPeerAsync(pointer_from(to), contexts().live(to_context).device,
                               pointer_from(from), contexts().live(from_context).device, size,
                               stream);
  });
}

CUresult cuMemcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                            CUmemcpyAttributes* attributes, size_t* first_indices,
                            size_t attribute_count, CUstream stream) {
  return same(Needs::Context, cudaMemcpyBatchAsync, to, from, sizes, count, attributes,
              first_indices, attribute_count, stream);
}

CUresult cuMemcpy3DBatchAsync(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies,
                              unsigned long long flags, CUstream stream) {
  return same(Needs::Context, cudaMemcpy3DBatchAsync, count, copies, flags, stream);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) { return copy_box(copy, kNow); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return copy_box(copy, kNow); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* copy) { return copy_box(copy, kNow); }
CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* copy) { return copy_box(copy, kNow); }

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return copy_box(copy, queued_in(stream));
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return copy_box(copy, queued_in(stream));
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* copy, CUstream stream) {
  return copy_box(copy, queued_in(stream));
}

CUresult cuMemsetD8(CUdeviceptr to, uint8_t value, size_t count) {
  return fill_rows(to, 0, value, count, 1, kNow);
}

CUresult cuMemsetD8Async(CUdeviceptr to, uint8_t value, size_t count, CUstream stream) {
  return fill_rows(to, 0, value, count, 1, queued_in(stream));
}

CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, uint8_t value, size_t width, size_t height) {
  return fill_rows(to, pitch, value, width, height, kNow);
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, uint8_t value, size_t width, size_t height,
                           CUstream stream) {
  return fill_rows(to, pitch, value, width, height, queued_in(stream));
}

CUresult cuMemsetD16(CUdeviceptr to, uint16_t value, size_t count) {
  return fill_rows(to, 0, value, count, 1, kNow);
}

CUresult cuMemsetD16Async(CUdeviceptr to, uint16_t value, size_t count, CUstream stream) {
  return fill_rows(to, 0, value, count, 1, queued_in(stream));
}

CUresult cuMemsetD2D16(CUdeviceptr to, size_t pitch, uint16_t value, size_t width, size_t height) {
  return fill_rows(to, pitch, value, width, height, kNow);
}

CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, uint16_t value, size_t width,
                            size_t height, CUstream stream) {
  return fill_rows(to, pitch, value, width, height, queued_in(stream));
}

CUresult cuMemsetD32(CUdeviceptr to, uint32_t value, size_t count) {
  return fill_rows(to, 0, value, count, 1, kNow);
}

CUresult cuMemsetD32Async(CUdeviceptr to, uint32_t value, size_t count, CUstream stream) {
  return fill_rows(to, 0, value, count, 1, queued_in(stream));
}

CUresult cuMemsetD2D32(CUdeviceptr to, size_t pitch, uint32_t value, size_t width, size_t height) {
  return fill_rows(to, pitch, value, width, height, kNow);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, uint32_t value, size_t width,
                            size_t height, CUstream stream) {
  return fill_rows(to, pitch, value, width, height, queued_in(stream));
}
