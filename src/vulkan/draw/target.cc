#include "vulkan/draw/target.h"

#include <algorithm>
#include <bit>

namespace wg::vulkan {
namespace {

constexpr VkImageAspectFlags kStencil = VK_IMAGE_ASPECT_STENCIL_BIT;

}  // namespace

Target::Target(const ImageView& view, const Attachment& attachment, const VkRect2D& area,
               Contents& reader)
    : view(view),
      attachment(attachment),
      aspects(Format::aspects_of(view.format)),
      format(Format::of(view.format, aspects & -aspects)),
      width(view.extent_of(0).width),
      height(view.extent_of(0).height),
      texels(size_t{width} * height),
      is_defined(texels.size()) {
  for (const VkImageAspectFlags aspect : {aspects & ~kStencil, aspects & kStencil}) {
    const VkAttachmentLoadOp load = aspect == kStencil ? attachment.stencil_load : attachment.load;
    if (aspect == 0 || load == VK_ATTACHMENT_LOAD_OP_DONT_CARE) continue;
    if (load == VK_ATTACHMENT_LOAD_OP_CLEAR) {
      clear(aspect, attachment.clear, area);
      continue;
    }
    const std::span<const std::byte> bytes = fetch(reader, attachment.first_layout, aspect);
    if (bytes.empty()) continue;
    for (size_t i = 0; i < texels.size(); ++i) {
      if (aspect == kStencil) texels[i][1] = std::to_integer<uint32_t>(bytes[i]);
      if (aspect != kStencil) texels[i] = format.decode(&bytes[i * format.bytes]);
    }
    if (aspect != kStencil) is_defined.assign(texels.size(), true);
  }
}

std::span<const std::byte> Target::fetch(Contents& reader, VkImageLayout layout,
                                         VkImageAspectFlags aspect) const {
  // With a layout of the depth's own, the stencil's is not known.
  const bool is_depths = layout == VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL ||
                         layout == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL;
  if (!view.image.is_readable || layout == VK_IMAGE_LAYOUT_UNDEFINED ||
      layout == VK_IMAGE_LAYOUT_PREINITIALIZED || (is_depths && aspect == kStencil)) {
    return {};
  }
  ImageView first = view;
  first.range.layerCount = 1;
  return reader.read(first, layout, aspect, 0);
}

void Target::clear(VkImageAspectFlags cleared, const VkClearValue& value, const VkRect2D& area) {
  const auto [offset, extent] = intersection(area, {{}, {width, height}});
  const Texel given = format.rounded(std::bit_cast<Texel>(value));
  for (uint32_t y = offset.y; y < offset.y + extent.height; ++y) {
    const size_t start = index_of(offset.x, y);
    for (Texel& texel : std::span(texels).subspan(start, extent.width)) {
      if ((cleared & VK_IMAGE_ASPECT_COLOR_BIT) != 0) texel = given;
      if ((cleared & VK_IMAGE_ASPECT_DEPTH_BIT) != 0) texel[0] = given[0];
      if ((cleared & kStencil) != 0) texel[1] = value.depthStencil.stencil & UINT8_MAX;
    }
    if (cleared != kStencil) std::fill_n(is_defined.begin() + start, extent.width, true);
  }
}

Texel Target::read(size_t index, VkImageAspectFlags aspect) const {
  const Texel& texel = texels[index];
  if (aspect == VK_IMAGE_ASPECT_COLOR_BIT) return texel;
  return aspect == kStencil ? Texel{texel[1], 0, 0, 1} : Texel{texel[0], 0, 0, bits_of(1)};
}

VkRect2D intersection(const VkRect2D& one, const VkRect2D& other) {
  const auto overlap = [](int64_t a, int64_t a_size, int64_t b, int64_t b_size) {
    const int64_t start = std::max(a, b);
    const int64_t size = std::min(a + a_size, b + b_size) - start;
    return size > 0 ? std::pair<int32_t, uint32_t>(start, size) : std::pair<int32_t, uint32_t>();
  };
  const auto [x, width] =
      overlap(one.offset.x, one.extent.width, other.offset.x, other.extent.width);
  const auto [y, height] =
      overlap(one.offset.y, one.extent.height, other.offset.y, other.extent.height);
  return {{x, y}, {width, height}};
}

}  // namespace wg::vulkan
