// Our copy of one attachment of a render pass: the first layer of its view.
#pragma once

#include "vulkan/work/formats.h"
#include "vulkan/work/reader.h"

namespace wg::vulkan {

struct Target {
  // Loads or clears it, as the pass begins by doing. Throws Skip.
  Target(const ImageView& view, const Attachment& attachment, const VkRect2D& area,
         Contents& reader);

  void clear(VkImageAspectFlags cleared, const VkClearValue& value, const VkRect2D& area);
  [[nodiscard]] size_t index_of(uint32_t x, uint32_t y) const { return size_t{y} * width + x; }
  // As a shader reads that aspect.
  [[nodiscard]] Texel read(size_t index, VkImageAspectFlags aspect) const;
  // The aspect's texels as the driver has them. Empty if they cannot be had.
  [[nodiscard]] std::span<const std::byte> fetch(Contents& reader, VkImageLayout layout,
                                                 VkImageAspectFlags aspect) const;

  ImageView view;
  Attachment attachment;
  VkImageAspectFlags aspects = 0;
  Format format;  // Of its colours or its depths.
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<Texel> texels;
  std::vector<bool> is_defined;  // For colours and depths: loaded, cleared or drawn.
  uint64_t version = 0;
};

// Its size may be 0.
[[nodiscard]] VkRect2D intersection(const VkRect2D& one, const VkRect2D& other);

}  // namespace wg::vulkan
