// The runtime's texture and surface objects, respelt as the driver's.
#include <cstring>

#include "client/api_call.h"
#include "client/textures/arrays.h"
#include "client/textures/objects.h"

using namespace wg;
using namespace wg::client;

namespace {

// CUDA 12's descriptions of resources and views end before CUDA 13's, so only their fields are
// read and written.
constexpr size_t kViewBytes = offsetof(cudaResourceViewDesc, reserved);
static_assert(kViewBytes == offsetof(CUDA_RESOURCE_VIEW_DESC, reserved));

constexpr std::pair<int cudaTextureDesc::*, unsigned> kSwitches[] = {
    {&cudaTextureDesc::sRGB, CU_TRSF_SRGB},
    {&cudaTextureDesc::normalizedCoords, CU_TRSF_NORMALIZED_COORDINATES},
    {&cudaTextureDesc::disableTrilinearOptimization, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION},
    {&cudaTextureDesc::seamlessCubemap, CU_TRSF_SEAMLESS_CUBEMAP},
};

CUDA_RESOURCE_DESC drivers(const cudaResourceDesc* resource) {
  require(resource != nullptr, "the resource's description is null");
  CUDA_RESOURCE_DESC same{static_cast<CUresourcetype>(resource->resType)};
  if (resource->resType == cudaResourceTypeLinear) {
    const auto& [start, described, size] = resource->res.linear;
    const ArrayFormat format = format_of(&described);
    same.res.linear = {number_of(start), format.code, format.channels, size};
  } else if (resource->resType == cudaResourceTypePitch2D) {
    const auto& [start, described, width, height, pitch] = resource->res.pitch2D;
    const ArrayFormat format = format_of(&described);
    same.res.pitch2D = {number_of(start), format.code, format.channels, width, height, pitch};
  } else if (resource->resType == cudaResourceTypeArray) {
    same.res.array = {reinterpret_cast<CUarray>(resource->res.array.array)};
  } else {
    same.res.mipmap = {reinterpret_cast<CUmipmappedArray>(resource->res.mipmap.mipmap)};
  }
  return same;
}

cudaError_t get_resource(cudaResourceDesc* same, ObjectKind kind, uint64_t handle) {
  return api_call([&] {
    require(same != nullptr, "the pointer for the result is null");
    const CUDA_RESOURCE_DESC resource = object_at(kind, handle).resource;
    same->resType = static_cast<cudaResourceType>(resource.resType);
    if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
      const auto& [start, code, channels, size] = resource.res.linear;
      same->res.linear = {pointer_from(start), format_of(code, channels).described, size};
    } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
      const auto& [start, code, channels, width, height, pitch] = resource.res.pitch2D;
      same->res.pitch2D = {pointer_from(start), format_of(code, channels).described, width, height,
                           pitch};
    } else if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
      same->res.array = {reinterpret_cast<cudaArray_t>(resource.res.array.hArray)};
    } else {
      same->res.mipmap = {
          reinterpret_cast<cudaMipmappedArray_t>(resource.res.mipmap.hMipmappedArray)};
    }
  });
}

// The runtime judges the filter and the read mode by this, whatever a view makes of it.
ir::TexelFormat own_format(const CUDA_RESOURCE_DESC& resource) {
  if (resource.resType != CU_RESOURCE_TYPE_LINEAR) return image_of({.resource = resource}).format;
  return format_of(resource.res.linear.format, resource.res.linear.numChannels).texel;
}

CUDA_TEXTURE_DESC drivers(const cudaTextureDesc& texture, ir::TexelFormat format) {
  const bool is_normalised = texture.readMode == cudaReadModeNormalizedFloat;
  const bool may_be_normalised = format.encoding != ir::Encoding::Float && format.channel_bytes < 4;
  require(!format.is_integer() || (is_normalised && may_be_normalised) ||
              texture.filterMode != cudaFilterModeLinear,
          cudaErrorInvalidFilterSetting,
          "linear filtering needs floats, or integers of 8 or 16 bits with "
          "cudaReadModeNormalizedFloat");
  require(!is_normalised || may_be_normalised, cudaErrorInvalidNormSetting,
          "only integers of 8 or 16 bits can be read as normalised floats");
  require(is_normalised || format.encoding <= ir::Encoding::Float, cudaErrorInvalidNormSetting,
          "a normalised or compressed format needs cudaReadModeNormalizedFloat");
  CUDA_TEXTURE_DESC same{
      .filterMode = static_cast<CUfilter_mode>(texture.filterMode),
      .flags = !is_normalised && may_be_normalised ? CU_TRSF_READ_AS_INTEGER : 0U,
      .maxAnisotropy = texture.maxAnisotropy,
      .mipmapFilterMode = static_cast<CUfilter_mode>(texture.mipmapFilterMode),
      .mipmapLevelBias = texture.mipmapLevelBias,
      .minMipmapLevelClamp = texture.minMipmapLevelClamp,
      .maxMipmapLevelClamp = texture.maxMipmapLevelClamp};
  std::memcpy(same.addressMode, texture.addressMode, sizeof same.addressMode);
  std::memcpy(same.borderColor, texture.borderColor, sizeof same.borderColor);
  for (const auto& [field, flag] : kSwitches) same.flags |= texture.*field != 0 ? flag : 0;
  return same;
}

}  // namespace

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* texture,
                                    const cudaResourceViewDesc* view) {
  return api_call(handle, [&] {
    require(texture != nullptr, cudaErrorInvalidResourceHandle,
            "the texture's description is null");
    ImageObject object{ObjectKind::Texture, drivers(resource)};
    object.texture = drivers(*texture, own_format(object.resource));
    if (view != nullptr) std::memcpy(&object.view.emplace(), view, kViewBytes);
    return create_object(object);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
  return api_call(handle, [&] { return create_object({ObjectKind::Surface, drivers(resource)}); });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
  return api_call([&] { destroy_object(ObjectKind::Texture, handle); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) {
  return api_call([&] { destroy_object(ObjectKind::Surface, handle); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaTextureObject_t handle) {
  return get_resource(resource, ObjectKind::Texture, handle);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaSurfaceObject_t handle) {
  return get_resource(resource, ObjectKind::Surface, handle);
}

cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view,
                                                 cudaTextureObject_t handle) {
  return api_call([&] {
    require(view != nullptr, "the pointer for the result is null");
    const auto own =
        object_at(ObjectKind::Texture, handle).view.value_or(CUDA_RESOURCE_VIEW_DESC{});
    std::memcpy(view, &own, kViewBytes);
  });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* described,
                                            cudaTextureObject_t handle) {
  return api_call(described, [&] {
    const ImageObject object = object_at(ObjectKind::Texture, handle);
    const CUDA_TEXTURE_DESC& texture = object.texture;
    const ir::TexelFormat format = own_format(object.resource);
    const bool is_normalised = format.encoding != ir::Encoding::Float && format.channel_bytes < 4 &&
                               (texture.flags & CU_TRSF_READ_AS_INTEGER) == 0;
    cudaTextureDesc same{
        .filterMode = static_cast<cudaTextureFilterMode>(texture.filterMode),
        .readMode = is_normalised ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .maxAnisotropy = texture.maxAnisotropy,
        .mipmapFilterMode = static_cast<cudaTextureFilterMode>(texture.mipmapFilterMode),
        .mipmapLevelBias = texture.mipmapLevelBias,
        .minMipmapLevelClamp = texture.minMipmapLevelClamp,
        .maxMipmapLevelClamp = texture.maxMipmapLevelClamp};
    std::memcpy(same.addressMode, texture.addressMode, sizeof same.addressMode);
    std::memcpy(same.borderColor, texture.borderColor, sizeof same.borderColor);
    for (const auto& [field, flag] : kSwitches) same.*field = (texture.flags & flag) != 0 ? 1 : 0;
    return same;
  });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* format,
                                                 int device) {
  return api_call(width, [&] {
    check_device(device);
    (void)format_of(format);
    return kMostLinearTexels;
  });
}
