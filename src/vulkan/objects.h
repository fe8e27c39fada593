// What the layer remembers of the program's objects.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "wire/shaders.h"

namespace wg::vulkan {

struct Buffer {
  uint64_t serial = 0;  // Unlike a handle, it is never used again.
  uint64_t size = 0;
  uint64_t address = 0;  // If the program has asked for it.
  uint64_t memory = 0;   // The serial number of what it is bound to, and where in that.
  uint64_t memory_offset = 0;
};

struct BufferView {
  uint64_t serial = 0;
  VkBuffer buffer = VK_NULL_HANDLE;
  VkFormat format = VK_FORMAT_UNDEFINED;
  uint64_t offset = 0;
  uint64_t range = 0;
};

struct Image {
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkExtent3D extent{};
  uint32_t levels = 1;
  uint32_t layers = 1;
  bool is_readable = false;  // It can be copied from.
  uint64_t serial = 0;
};

struct ImageView {
  uint64_t serial = 0;
  VkImage handle = VK_NULL_HANDLE;
  Image image;
  VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkComponentMapping components{};
  VkImageSubresourceRange range{};  // With true counts.

  // `level` counts from the view's first.
  [[nodiscard]] VkExtent3D extent_of(uint32_t level) const {
    const auto halved = [&](uint32_t size) {
      return std::max(size >> (range.baseMipLevel + level), 1U);
    };
    return {halved(image.extent.width), halved(image.extent.height), halved(image.extent.depth)};
  }
};

struct Sampler {
  uint64_t serial = 0;
  VkSamplerCreateInfo info{};
  VkClearColorValue custom_border{};
  std::string lack;  // Unless it is empty: what it has that we do not.
};

struct Descriptor {
  VkDescriptorBufferInfo buffer{};
  VkDescriptorImageInfo image{};
  VkBufferView texels = VK_NULL_HANDLE;
};

// Which member of Descriptor a type uses.
enum class Holds : uint8_t { Buffer, Image, Texels, Other };
[[nodiscard]] constexpr Holds what_is_held_by(VkDescriptorType type) {
  if (type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) return Holds::Image;
  if (type <= VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) return Holds::Texels;
  if (type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC) return Holds::Buffer;
  return type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT ? Holds::Image : Holds::Other;
}

struct SetLayout {
  struct Binding {
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_SAMPLER;
    uint32_t count = 0;
    std::vector<VkSampler> samplers;
    uint32_t first_dynamic = 0;  // Among the set's dynamic offsets.

    [[nodiscard]] bool is_dynamic() const {
      return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
             type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    }
  };

  std::map<uint32_t, Binding> bindings;
  uint32_t dynamic_count = 0;
};

struct DescriptorSet {
  std::shared_ptr<const SetLayout> layout;
  VkDescriptorPool pool = VK_NULL_HANDLE;
  std::map<std::pair<uint32_t, uint32_t>, Descriptor> descriptors;  // By binding and element.
  std::map<uint32_t, std::vector<std::byte>> inline_blocks;

  void write(const VkWriteDescriptorSet& write);
  // Where an element is that may lie past its binding's end, and so in a later binding.
  [[nodiscard]] std::pair<uint32_t, uint32_t> place_of(uint32_t binding, uint32_t element) const;
};

using PipelineLayout = std::vector<std::shared_ptr<const SetLayout>>;

struct VertexInput {
  struct Binding {
    uint32_t stride = 0;
    bool is_by_instance = false;
    uint32_t divisor = 1;
  };

  std::map<uint32_t, Binding> bindings;
  std::map<uint32_t, VkVertexInputAttributeDescription> attributes;  // By location.
};

// The settings of a draw that are not shaders. A pipeline has them, and so has a command buffer.
struct FixedState {
  VertexInput vertex_input;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool restarts = false;
  VkViewport viewport{};
  VkRect2D scissor{};
  VkPipelineRasterizationStateCreateInfo raster{};
  VkPipelineDepthStencilStateCreateInfo depth{};
  std::vector<VkPipelineColorBlendAttachmentState> blends;
  std::array<float, 4> blend_constants{};
  bool clips_depth = true;
  bool has_negative_depths = false;  // They run from -1, as OpenGL's do.
  bool last_vertex_provokes = false;
  bool alpha_covers = false;
  bool has_logic = false;
  uint32_t muted_colours = 0;  // A bit for each attachment whose writes are turned off.
  bool is_multisampled = false;
  VkLineRasterizationModeEXT line_mode = VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT;
  bool has_stipple = false;
  bool masks_first_sample = false;
};

struct Pipeline {
  std::array<std::optional<wire::LoadedShader>, 3> shaders;  // By wire::Stage.
  FixedState state;
  std::vector<VkDynamicState> dynamic;
  std::string lack;  // Unless it is empty: why it cannot be run, to follow "because ".

  [[nodiscard]] const wire::LoadedShader* shader(wire::Stage stage) const {
    const auto& found = shaders[static_cast<size_t>(stage)];
    return found ? &*found : nullptr;
  }
  // For people: the names of its shaders.
  [[nodiscard]] std::string name() const;
};

struct Attachment {
  VkImageView view = VK_NULL_HANDLE;
  VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
  VkAttachmentLoadOp stencil_load = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
  bool is_stored = false;
  VkImageLayout first_layout = VK_IMAGE_LAYOUT_UNDEFINED;
  VkImageLayout last_layout = VK_IMAGE_LAYOUT_UNDEFINED;
  VkClearValue clear{};
  bool is_stencil_stored = false;
};

// A render pass. Once it has begun, it has views, an area and values to clear with.
struct Pass {
  struct Subpass {
    std::vector<uint32_t> colours;  // Among the attachments, or VK_ATTACHMENT_UNUSED.
    uint32_t depth = VK_ATTACHMENT_UNUSED;
  };

  std::vector<Attachment> attachments;
  std::vector<Subpass> subpasses;
  VkRect2D area{};
  bool has_views = false;  // It is a multiview pass.
};

// Null if the chain has no such structure.
template <class Structure>
[[nodiscard]] const Structure* find_in_chain(const void* chain, VkStructureType type) {
  const auto* at = static_cast<const VkBaseInStructure*>(chain);
  while (at != nullptr && at->sType != type) at = at->pNext;
  return reinterpret_cast<const Structure*>(at);
}

}  // namespace wg::vulkan
