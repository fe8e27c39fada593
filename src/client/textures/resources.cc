// From the description of a resource, and of a view of it, to the image that kernels see.
#include <algorithm>

#include "client/api_call.h"
#include "client/textures/arrays.h"
#include "client/textures/objects.h"

namespace wg::client {
namespace {

ir::Image image_in_memory(CUdeviceptr start, const ArrayFormat& format) {
  require(start != 0, "the pointer is null");
  require(format.texel.encoding <= ir::Encoding::Float,
          "normalised and compressed formats are only for arrays");
  require(start % limit(cudaDevAttrTextureAlignment) == 0, "the pointer is no multiple of ",
          limit(cudaDevAttrTextureAlignment));
  return {.format = format.texel, .levels = {{{start}}}};
}

ir::Image image_of_buffer(const CUDA_RESOURCE_DESC& resource) {
  const auto& [start, code, channels, size] = resource.res.linear;
  ir::Image image = image_in_memory(start, format_of(code, channels));
  const size_t width = size / image.format.bytes();
  require(width <= kMostLinearTexels, "there are ", width, " texels; the limit is ",
          kMostLinearTexels);
  image.shape.dimensions = 1;
  image.is_buffer = true;
  image.levels[0].size[0] = width;
  return image;
}

ir::Image image_of_rows(const CUDA_RESOURCE_DESC& resource) {
  const auto& [start, code, channels, width, height, pitch] = resource.res.pitch2D;
  ir::Image image = image_in_memory(start, format_of(code, channels));
  const auto check = [](const char* name, size_t size, cudaDeviceAttr most) {
    require(size <= limit(most), "the ", name, " is ", size, "; the limit is ", limit(most));
  };
  check("width", width, cudaDevAttrMaxTexture2DLinearWidth);
  check("height", height, cudaDevAttrMaxTexture2DLinearHeight);
  check("pitch", pitch, cudaDevAttrMaxTexture2DLinearPitch);
  require(pitch % limit(cudaDevAttrTexturePitchAlignment) == 0, "the pitch of ", pitch,
          " bytes is no multiple of ", limit(cudaDevAttrTexturePitchAlignment));
  image.levels[0].row_pitch = pitch;
  image.levels[0].size = {static_cast<uint32_t>(width), static_cast<uint32_t>(height), 1};
  return image;
}

void change_format(ir::Image& image, const Array& whole, const CUDA_RESOURCE_VIEW_DESC& view) {
  const ArrayFormat format = format_of(view.format);
  require(!whole.format.texel.has_blocks(), "a compressed array can have no view");
  require(format.texel.bytes() == image.format.bytes(), "the view's elements have ",
          format.texel.bytes(), " bytes, and the array's ", image.format.bytes());
  require(format.block() == 1 || whole.format.code == CU_AD_FORMAT_UNSIGNED_INT32,
          "a compressed view needs an array of unsigned 32-bit integers");
  const auto [width, height, depth] = whole.extent;
  require(view.width == width * format.block() && view.height == height * format.block() &&
              view.depth == depth,
          "the view's extent must be ", width * format.block(), " by ", height * format.block(),
          " by ", depth);
  image.format = format.texel;
  for (uint32_t level = 0; format.block() != 1 && level < image.level_count; ++level) {
    image.levels[level].size[0] = std::max<uint32_t>(view.width >> level, 1);
    image.levels[level].size[1] = std::max<uint32_t>(view.height >> level, 1);
  }
}

// The last of a range may lie past the array's own.
uint32_t count_in_view(const char* things, uint32_t first, uint32_t last, uint32_t count,
                       bool has_several) {
  require(first <= last && first < count && (has_several || last == 0), "the view has ", things,
          " ", first, " to ", last, "; the array has ", count);
  return std::min(last, count - 1) - first + 1;
}

void narrow(ir::Image& image, const CUDA_RESOURCE_VIEW_DESC& view, bool has_levels) {
  const bool is_layered = image.shape.is_layered;
  const uint32_t layers = count_in_view("layers", view.firstLayer, view.lastLayer,
                                        is_layered ? image.levels[0].size[2] : 1, is_layered);
  image.level_count = count_in_view("levels", view.firstMipmapLevel, view.lastMipmapLevel,
                                    image.level_count, has_levels);
  for (uint32_t index = 0; index < image.level_count; ++index) {
    ir::ImageLevel& level = image.levels[index] = image.levels[index + view.firstMipmapLevel];
    if (!is_layered) continue;
    level.address += view.firstLayer * level.slice_pitch;
    // For cubemaps, hardware takes the first as a face and the count as one of whole cubes.
    level.size[2] =
        image.shape.is_cube ? 6 * std::min(layers, (level.size[2] - view.firstLayer) / 6) : layers;
  }
}

ir::Image image_of_levels(const std::vector<Array>& levels, const ImageObject& object) {
  ir::Image image{.format = levels[0].format.texel, .shape = levels[0].shape(), .level_count = 0};
  for (const Array& each : levels) image.levels.at(image.level_count++) = each.level;
  if (object.view) {
    change_format(image, levels[0], *object.view);
    narrow(image, *object.view, object.resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
  }
  return image;
}

}  // namespace

ir::Image image_of(const ImageObject& object) {
  const CUDA_RESOURCE_DESC& resource = object.resource;
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    return image_of_levels({array_at(reinterpret_cast<cudaArray_t>(resource.res.array.hArray))},
                           object);
  }
  require(object.kind == ObjectKind::Texture, "a surface's resource must be an array");
  if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    return image_of_levels(
        levels_at(reinterpret_cast<cudaMipmappedArray_t>(resource.res.mipmap.hMipmappedArray)),
        object);
  }
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) return image_of_buffer(resource);
  require(resource.resType == CU_RESOURCE_TYPE_PITCH2D, "there is no resource type ",
          static_cast<int>(resource.resType));
  return image_of_rows(resource);
}

}  // namespace wg::client
