// The part of Snapshot that gives shaders their images and samplers.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "ir/image.h"
#include "vulkan/device_link.h"
#include "vulkan/draw/target.h"
#include "vulkan/work/snapshot.h"
#include "wire/shader_image.h"

namespace wg::vulkan {
namespace {

using wire::ShaderImage;

constexpr uint64_t kHeaderBytes = 1024;
static_assert(sizeof(ShaderImage) + sizeof(ir::Image) <= kHeaderBytes);

uint64_t texels_in(const ImageView& view, uint32_t level) {
  const auto [width, height, depth] = view.extent_of(level);
  return uint64_t{width} * height * depth * view.range.layerCount;
}

uint64_t bytes_for(const ImageView& view) {
  uint64_t texels = 0;
  for (uint32_t level = 0; level < view.range.levelCount; ++level) texels += texels_in(view, level);
  if (texels > UINT32_MAX || view.range.levelCount > ShaderImage::kMostLevels) {
    throw Skip{"one of its images is too large"};
  }
  return kHeaderBytes + texels * sizeof(Texel);
}

// Among the bytes of its resident.
std::vector<Blank> blanks_of(const Blanks& blanks, const ImageView& view) {
  std::vector<Blank> found;
  uint64_t first = kHeaderBytes;
  uint32_t level = 0;
  for (const Stretch& stretch : stretches_of(view.image, view.range)) {
    const uint64_t bytes = texels_in(view, level++) * sizeof(Texel);
    const uint64_t layer_bytes = bytes / (stretch.end - stretch.begin);
    for (const auto& [begin, end, resident] : blanks.within(stretch)) {
      found.push_back({first + begin * layer_bytes, first + end * layer_bytes, resident});
    }
    first += bytes;
  }
  return found;
}

void write_headers(const ImageView& view, const Format& format, Resident& resident) {
  const auto [width, height, depth] = view.extent_of(0);
  ShaderImage header{resident.place.address + kHeaderBytes,
                     {width, height, depth},
                     view.range.layerCount,
                     view.range.levelCount};
  const VkImageViewType type = view.type;
  ir::Image image{.level_count = header.levels};
  if (format.is_integer()) {
    image.format.encoding =
        format.number == Format::Number::Signed ? ir::Encoding::Signed : ir::Encoding::Unsigned;
  }
  const bool is_line = type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
  image.shape = {static_cast<uint8_t>(is_line                         ? 1
                                      : type == VK_IMAGE_VIEW_TYPE_3D ? 3
                                                                      : 2),
                 type >= VK_IMAGE_VIEW_TYPE_1D_ARRAY,
                 type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY};
  uint64_t first = 0;
  for (uint32_t level = 0; level < header.levels; first += texels_in(view, level++)) {
    const VkExtent3D size = view.extent_of(level);
    const uint32_t row = size.width * sizeof(Texel);
    header.first_texels[level] = first;
    image.levels[level] = {header.texels + first * sizeof(Texel),
                           uint64_t{row} * size.height,
                           row,
                           {size.width, size.height, size.depth * header.layers}};
  }
  std::memcpy(resident.bytes.data(), &header, sizeof header);
  std::memcpy(resident.bytes.data() + sizeof header, &image, sizeof image);
}

void swizzle(const VkComponentMapping& mapping, const Format& format, std::span<Texel> texels) {
  const std::array picks{mapping.r, mapping.g, mapping.b, mapping.a};
  if (picks == decltype(picks){}) return;
  for (Texel& texel : texels) {
    // By VkComponentSwizzle.
    std::array<uint32_t, 7> choices{0, 0, format.is_integer() ? 1 : bits_of(1)};
    std::ranges::copy(texel, choices.begin() + VK_COMPONENT_SWIZZLE_R);
    for (size_t i = 0; i < texel.size(); ++i) {
      if (picks[i] != VK_COMPONENT_SWIZZLE_IDENTITY) texel[i] = choices.at(picks[i]);
    }
  }
}

void decode(const Format& format, const std::byte* from, std::span<Texel> texels) {
  for (Texel& texel : texels) texel = format.decode(std::exchange(from, from + format.bytes));
}

ImageView row_of(uint32_t texels) {
  return {
      .image = {.extent = {texels, 1, 1}}, .type = VK_IMAGE_VIEW_TYPE_1D, .range = {0, 0, 1, 0, 1}};
}

ir::Wrap wrap_of(VkSamplerAddressMode mode) {
  using enum ir::Wrap;
  return std::array{Repeat, Mirror, Clamp, Border, MirrorOnce}.at(mode);
}

ir::Comparison comparison_of(VkCompareOp operation) {
  using enum ir::Comparison;
  return std::array{None, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, BothNumbers}.at(
      operation);
}

Texel border_of(const Sampler& sampler) {
  const VkBorderColor colour = sampler.info.borderColor;
  if (colour > VK_BORDER_COLOR_INT_OPAQUE_WHITE) return std::bit_cast<Texel>(sampler.custom_border);
  const uint32_t one = colour % 2 == 1 ? 1 : bits_of(1);
  const uint32_t shade = colour >= VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE ? one : 0;
  return {shade, shade, shade, colour >= VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK ? one : 0};
}

}  // namespace

std::span<Texel> Snapshot::texels_of(const Resident& image) {
  return {reinterpret_cast<Texel*>(image.bytes.data() + kHeaderBytes),
          (image.bytes.size() - kHeaderBytes) / sizeof(Texel)};
}

Resident& Snapshot::no_image() {
  Resident& resident =
      residents.get({0, Residents::kNoImage}, bytes_for(row_of(1)), "an image that is not bound");
  write_headers(row_of(1), {}, resident);
  return resident;
}

Resident& Snapshot::image_of(const VkDescriptorImageInfo& info, bool is_written,
                             const std::string& name) {
  const ImageView* view = device.views.get(info.imageView);
  if (view == nullptr || !device.images.contains(view->handle)) return no_image();
  // Of a view that has both, a shader reads the depth.
  const VkImageAspectFlags aspect = view->range.aspectMask & -view->range.aspectMask;
  const Format format = Format::of(
      Format::is_compressed(view->format) ? VK_FORMAT_R32G32B32A32_SFLOAT : view->format, aspect);
  const Target* target = find_target ? find_target(*view) : nullptr;
  const auto blanks = target != nullptr ? std::vector<Blank>() : blanks_of(device.blanks, *view);
  Resident& resident =
      residents.get({view->serial, 0}, bytes_for(*view), "`" + name + "`'s image", !blanks.empty());
  const std::span<Texel> texels = texels_of(resident);
  const auto fill_with = [&](const std::function<void()>& copy) {
    refill(resident, blanks, [&] {
      copy();
      swizzle(view->components, format, texels);
      write_headers(*view, format, resident);
    });
  };
  if (target != nullptr) {
    if (texels.size() != target->texels.size()) {
      throw Skip{"it reads other levels or layers together with one that it draws to"};
    }
    if (std::exchange(resident.version, target->version) != target->version) {
      fill_with([&] {
        for (size_t i = 0; i < texels.size(); ++i) texels[i] = target->read(i, aspect);
      });
    }
    resident.source.clear();
  } else if (images_.emplace(view->serial, &resident).second) {
    std::vector<std::byte> source;
    for (uint32_t level = 0; level < view->range.levelCount; ++level) {
      const std::span<const std::byte> bytes = reader.read(*view, info.imageLayout, aspect, level);
      source.insert(source.end(), bytes.begin(), bytes.end());
    }
    const bool is_current = resident.as_filled.empty() && source.size() == resident.source.size() &&
                            std::memcmp(source.data(), resident.source.data(), source.size()) == 0;
    if (!is_current) fill_with([&] { decode(format, source.data(), texels); });
    resident.source = std::move(source);
  }
  if (is_written) {
    resident.source.clear();
    written_images[view->serial] = {*view, info.imageLayout, &resident, name};
  }
  return resident;
}

void Snapshot::note_written(VkImageView handle, uint64_t resident) {
  const ImageView* view = device.views.get(handle);
  if (view == nullptr) return;
  for (const Stretch& level : stretches_of(view->image, view->range)) {
    device.blanks.fill(level, resident);
  }
}

Resident& Snapshot::image_of(VkBufferView handle, const std::string& name) {
  const BufferView* view = device.buffer_views.get(handle);
  if (view == nullptr) return no_image();
  const Format format = Format::of(view->format);
  const std::span<const std::byte> bytes = bytes_of({view->buffer, view->offset, view->range});
  if (bytes.size() < format.bytes) return no_image();
  const ImageView row = row_of(bytes.size() / format.bytes);
  Resident& resident = residents.get({view->serial, 0}, bytes_for(row), "`" + name + "`'s texels");
  const uint64_t version = buffers_[view->buffer].version;
  if (std::exchange(resident.version, version) != version) {
    decode(format, bytes.data(), texels_of(resident));
    write_headers(row, format, resident);
    filled.push_back(resident.place);
  }
  return resident;
}

void Snapshot::take_back(VkBufferView handle, const Resident& image, const std::string& name) {
  const BufferView* view = device.buffer_views.get(handle);
  if (view == nullptr || &image == &no_image()) return;
  const Format format = Format::of(view->format);
  const std::span<const Texel> texels = texels_of(image);
  std::vector<std::byte> bytes(texels.size() * format.bytes);
  for (size_t i = 0; i < texels.size(); ++i) format.encode(texels[i], &bytes[i * format.bytes]);
  take_back({view->buffer, view->offset, bytes.size()}, bytes, name);
}

Resident& Snapshot::sampler_of(VkSampler handle) {
  const Sampler* known = device.samplers.get(handle);
  const Sampler own = known != nullptr ? *known : Sampler();
  if (!own.lack.empty()) throw Skip{"a sampler that " + own.lack + " is not supported"};
  const VkSamplerCreateInfo& info = own.info;
  // Vulkan lets a driver's level of detail be rough. Where we know how, ours is the same.
  const bool is_lavapipe = device.properties.vendorID == VK_VENDOR_ID_MESA &&
                           device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  const ir::Sampler sampler{
      .wrap = {wrap_of(info.addressModeU), wrap_of(info.addressModeV), wrap_of(info.addressModeW)},
      .is_normalised = info.unnormalizedCoordinates == 0,
      .blends_magnified = info.magFilter == VK_FILTER_LINEAR,
      .blends_minified = info.minFilter == VK_FILTER_LINEAR,
      .blends_levels = info.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR,
      .is_seamless = (info.flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) == 0,
      .is_exact = true,
      .has_straight_logarithm = is_lavapipe,
      .comparison = info.compareEnable ? comparison_of(info.compareOp) : ir::Comparison::None,
      .anisotropy = static_cast<uint8_t>(info.anisotropyEnable ? info.maxAnisotropy : 1),
      .bias = info.mipLodBias,
      .least_level = info.minLod,
      .most_level = info.maxLod,
      .border = border_of(own)};
  Resident& resident =
      residents.get({own.serial, Residents::kNoSampler}, sizeof sampler, "a sampler");
  std::memcpy(resident.bytes.data(), &sampler, sizeof sampler);
  return resident;
}

}  // namespace wg::vulkan
