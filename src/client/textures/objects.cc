#include "client/textures/objects.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>

#include "client/api_call.h"
#include "client/textures/arrays.h"
#include "client/witness.h"

namespace wg::client {
namespace {

using ir::Encoding;

constexpr unsigned kMostAnisotropy = 16;

struct Objects {
  std::mutex mutex;
  std::map<uint64_t, ImageObject> by_handle;
};

Objects& objects() {
  static auto* const instance = new Objects;
  return *instance;
}

const char* name_of(ObjectKind kind) { return kind == ObjectKind::Texture ? "texture" : "surface"; }

Encoding encoding_as_read(ir::TexelFormat format, unsigned flags) {
  Encoding encoding = format.encoding;
  require(encoding != Encoding::Srgb || (flags & CU_TRSF_SRGB) != 0,
          "an sRGB format must be read as sRGB");
  if (format.is_integer() && format.channel_bytes < 4 && (flags & CU_TRSF_READ_AS_INTEGER) == 0) {
    encoding = encoding == Encoding::Signed ? Encoding::SignedNormal : Encoding::UnsignedNormal;
  }
  const bool has_curve = encoding == Encoding::UnsignedNormal && format.channel_bytes == 1 &&
                         format.packing < ir::Packing::Bc4;
  return has_curve && (flags & CU_TRSF_SRGB) != 0 ? Encoding::Srgb : encoding;
}

ir::Sampler sampler_of(const ImageObject& object, const ir::Image& image) {
  const CUDA_TEXTURE_DESC& texture = object.texture;
  const bool has_levels = object.resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  const auto has = [&](unsigned flag) { return (texture.flags & flag) != 0; };
  require(
      std::max<unsigned>(texture.filterMode, texture.mipmapFilterMode) <= CU_TR_FILTER_MODE_LINEAR,
      "a filter mode is unknown");
  const bool is_linear = texture.filterMode == CU_TR_FILTER_MODE_LINEAR;
  ir::Sampler sampler{
      .is_normalised = has(CU_TRSF_NORMALIZED_COORDINATES) || has_levels || image.shape.is_cube,
      .blends_magnified = is_linear,
      .blends_minified = is_linear,
      .blends_levels = texture.mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR,
      .is_seamless = has(CU_TRSF_SEAMLESS_CUBEMAP),
      .anisotropy = static_cast<uint8_t>(std::clamp(texture.maxAnisotropy, 1U, kMostAnisotropy)),
      .bias = texture.mipmapLevelBias,
      .least_level = texture.minMipmapLevelClamp,
      .most_level = texture.maxMipmapLevelClamp,
      .border = std::bit_cast<std::array<uint32_t, 4>>(texture.borderColor)};
  if (sampler.anisotropy > 1 && !has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION)) {
    sampler.level_blend_slope =
        std::min(4 + static_cast<int>(std::bit_width(sampler.anisotropy)), 8);
  }
  for (size_t axis = 0; axis < sampler.wrap.size(); ++axis) {
    using enum ir::Wrap;
    const auto mode = static_cast<unsigned>(texture.addressMode[axis]);
    require(mode <= CU_TR_ADDRESS_MODE_BORDER || axis >= image.shape.dimensions,
            "there is no address mode ", mode);
    const ir::Wrap wrap = mode <= CU_TR_ADDRESS_MODE_BORDER
                              ? std::array{Repeat, Clamp, Mirror, Border}[mode]
                              : Repeat;
    sampler.wrap[axis] =
        has(CU_TRSF_NORMALIZED_COORDINATES) || image.shape.is_cube || wrap == Border ? wrap : Clamp;
  }
  require(!sampler.is_seamless || image.shape.is_cube, "only a cubemap can be seamless");
  return sampler;
}

// Hopper makes the surface all the same, so only a checker is told.
void check_array_is_for_surfaces(const ImageObject& object) {
  const Array array = array_at(reinterpret_cast<cudaArray_t>(object.resource.res.array.hArray));
  if ((array.flags & cudaArraySurfaceLoadStore) != 0) return;
  if (const wire::CallId call = witness::call(); call != wire::kNoCall) {
    session().note(
        wire::CallFailed{cudaSuccess,
                         {.text = "an array that was made without cudaArraySurfaceLoadStore"}},
        call);
  }
}

void append(wire::Bytes& bytes, const auto& value) {
  const auto more = std::as_bytes(std::span(&value, 1));
  bytes.insert(bytes.end(), more.begin(), more.end());
}

}  // namespace

uint64_t create_object(const ImageObject& object) {
  ir::Image image = image_of(object);
  wire::CreateTexture request{object.kind == ObjectKind::Surface};
  if (request.is_surface) {
    check_array_is_for_surfaces(object);
    image.tag = ir::Image::kWritable;
    append(request.description, image);
  } else {
    image.format.encoding = encoding_as_read(image.format, object.texture.flags);
    append(request.description, image);
    append(request.description, sampler_of(object, image));
  }
  const uint64_t handle = session().call(request);
  const std::lock_guard lock(objects().mutex);
  objects().by_handle[handle] = object;
  return handle;
}

// Like NVIDIA's driver, it passes over a handle that names nothing.
void destroy_object(ObjectKind kind, uint64_t handle) {
  Session& device = session();
  {
    const std::lock_guard lock(objects().mutex);
    const auto found = objects().by_handle.find(handle);
    if (found == objects().by_handle.end() || found->second.kind != kind) return;
    objects().by_handle.erase(found);
  }
  device.call(wire::DestroyTexture{handle});
}

ImageObject object_at(ObjectKind kind, uint64_t handle) {
  const std::lock_guard lock(objects().mutex);
  const auto found = objects().by_handle.find(handle);
  require(found != objects().by_handle.end() && found->second.kind == kind, "the ", name_of(kind),
          " object has been destroyed, or was never created");
  return found->second;
}

}  // namespace wg::client
