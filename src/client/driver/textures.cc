// The driver's arrays, and its texture and surface objects.
#include "client/driver/driver_call.h"
#include "client/textures/array_copies.h"
#include "client/textures/objects.h"

using namespace wg;
using namespace wg::client;

namespace {

cudaArray_t runtimes(CUarray array) { return reinterpret_cast<cudaArray_t>(array); }

cudaMipmappedArray_t runtimes(CUmipmappedArray levels) {
  return reinterpret_cast<cudaMipmappedArray_t>(levels);
}

template <class Description>
const Description& given(const Description* described) {
  require(described != nullptr, "a description is null");
  return *described;
}

CopyEnd in(CUarray array, size_t offset) {
  require(array != nullptr, "the array is null");
  return CopyEnd::in(runtimes(array), offset);
}

CopyEnd at(CUdeviceptr pointer) { return CopyEnd::at(pointer_from(pointer)); }

}  // namespace

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* described) {
  return driver_call(array, [&] {
    const auto& [width, height, code, channels] = given(described);
    return reinterpret_cast<CUarray>(
        create_array(format_of(code, channels), {width, height, 0}, 0));
  });
}

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* described) {
  return driver_call(array, [&] {
    const auto& [width, height, depth, code, channels, flags] = given(described);
    return reinterpret_cast<CUarray>(
        create_array(format_of(code, channels), {width, height, depth}, flags));
  });
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* levels, const CUDA_ARRAY3D_DESCRIPTOR* described,
                                unsigned count) {
  return driver_call(levels, [&] {
    const auto& [width, height, depth, code, channels, flags] = given(described);
    return reinterpret_cast<CUmipmappedArray>(
        create_levels(format_of(code, channels), {width, height, depth}, flags, count));
  });
}

CUresult cuArrayDestroy(CUarray array) {
  return driver_call([&] { destroy_array(runtimes(array)); });
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray levels) {
  return driver_call([&] { destroy_levels(runtimes(levels)); });
}

CUresult cuMipmappedArrayGetLevel(CUarray* array, CUmipmappedArray levels, unsigned level) {
  return driver_call(
      [&] { return cudaGetMipmappedArrayLevel(as<cudaArray_t>(array), runtimes(levels), level); });
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* described, CUarray array) {
  return driver_call(described, [&] {
    const Array found = array_at(runtimes(array));
    return CUDA_ARRAY_DESCRIPTOR{found.extent.width, found.extent.height, found.format.code,
                                 found.format.channels};
  });
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* described, CUarray array) {
  return driver_call(described, [&] {
    const Array found = array_at(runtimes(array));
    const auto [width, height, depth] = found.extent;
    return CUDA_ARRAY3D_DESCRIPTOR{
        width, height, depth, found.format.code, found.format.channels, found.flags};
  });
}

CUresult cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t size) {
  return driver_call([&] {
    copy_array_rows(in(to, offset), CopyEnd::at(from), {size}, cudaMemcpyHostToDevice, kNow);
  });
}

CUresult cuMemcpyHtoAAsync(CUarray to, size_t offset, const void* from, size_t size,
                           CUstream stream) {
  return driver_call([&] {
    copy_array_rows(in(to, offset), CopyEnd::at(from), {size}, cudaMemcpyHostToDevice,
                    {stream, true});
  });
}

CUresult cuMemcpyAtoH(void* to, CUarray from, size_t offset, size_t size) {
  return driver_call([&] {
    copy_array_rows(CopyEnd::at(to), in(from, offset), {size}, cudaMemcpyDeviceToHost, kNow);
  });
}

CUresult cuMemcpyAtoHAsync(void* to, CUarray from, size_t offset, size_t size, CUstream stream) {
  return driver_call([&] {
    copy_array_rows(CopyEnd::at(to), in(from, offset), {size}, cudaMemcpyDeviceToHost,
                    {stream, true});
  });
}

CUresult cuMemcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t size) {
  return driver_call(
      [&] { copy_array_rows(in(to, offset), at(from), {size}, cudaMemcpyDeviceToDevice, kNow); });
}

CUresult cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t size) {
  return driver_call(
      [&] { copy_array_rows(at(to), in(from, offset), {size}, cudaMemcpyDeviceToDevice, kNow); });
}

CUresult cuMemcpyAtoA(CUarray to, size_t to_offset, CUarray from, size_t offset, size_t size) {
  return driver_call([&] {
    copy_array_rows(in(to, to_offset), in(from, offset), {size}, cudaMemcpyDeviceToDevice, kNow);
  });
}

CUresult cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* texture, const CUDA_RESOURCE_VIEW_DESC* view) {
  return driver_call(handle, [&] {
    ImageObject object{ObjectKind::Texture, given(resource), given(texture)};
    if (view != nullptr) object.view = *view;
    return create_object(object);
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
  return driver_call(handle, [&] { return create_object({ObjectKind::Surface, given(resource)}); });
}

CUresult cuTexObjectDestroy(CUtexObject handle) {
  return driver_call([&] { destroy_object(ObjectKind::Texture, handle); });
}

CUresult cuSurfObjectDestroy(CUsurfObject handle) {
  return driver_call([&] { destroy_object(ObjectKind::Surface, handle); });
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject handle) {
  return driver_call(resource, [&] { return object_at(ObjectKind::Texture, handle).resource; });
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject handle) {
  return driver_call(resource, [&] { return object_at(ObjectKind::Surface, handle).resource; });
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* texture, CUtexObject handle) {
  return driver_call(texture, [&] { return object_at(ObjectKind::Texture, handle).texture; });
}

CUresult cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject handle) {
  return driver_call(view, [&] {
    return object_at(ObjectKind::Texture, handle).view.value_or(CUDA_RESOURCE_VIEW_DESC{});
  });
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format code, unsigned channels,
                                            CUdevice device) {
  return driver_call(Needs::Start, [&] {
    const ArrayFormat format = format_of(code, channels);
    return cudaDeviceGetTexture1DLinearMaxWidth(width, &format.described, device);
  });
}
