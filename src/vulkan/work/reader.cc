#include "vulkan/work/reader.h"

#include <fmt/core.h>

#include <bit>
#include <utility>
#include "vulkan/device_link.h"
#include "vulkan/work/formats.h"

#define WG_CALL(name, ...) WG_NEXT(device_, name)(device_.handle, __VA_ARGS__)
#define WG_RECORD(name, ...) WG_NEXT(device_, name)(commands(), __VA_ARGS__)

namespace wg::vulkan {
namespace {

constexpr uint64_t kPatienceNanoseconds = 2'000'000'000;
constexpr VkImageLayout kForCopying = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
constexpr VkPipelineStageFlags kAllStages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

void check(VkResult result) {
  if (result != VK_SUCCESS)
    throw Skip{fmt::format("the driver gave VkResult {}", static_cast<int>(result))};
}

bool is_of_one_aspect(VkImageLayout layout) {
  return layout >= VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL &&
         layout <= VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL;
}

}  // namespace

std::shared_ptr<Reader> Reader::of(Device& device, VkQueue queue) {
  const std::lock_guard lock(device.mutex);
  std::shared_ptr<Reader>& reader = device.readers[queue];
  if (!reader) reader = std::make_shared<Reader>(device, queue);
  return reader;
}

Reader::~Reader() {
  free_room();
  WG_CALL(vkDestroyFence, fence_, nullptr);
  WG_CALL(vkDestroyCommandPool, pool_, nullptr);
}

void Reader::prepare() {
  if (fence_ != VK_NULL_HANDLE) return;
  const std::lock_guard lock(device_.mutex);
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                     VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     device_.queue_families[queue_]};
  check(WG_CALL(vkCreateCommandPool, &pool, nullptr, &pool_));
  const VkCommandBufferAllocateInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                           pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(WG_CALL(vkAllocateCommandBuffers, &buffer, &commands_));
  check(device_.adopt(device_.handle, commands_));
  const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  check(WG_CALL(vkCreateFence, &fence, nullptr, &fence_));
}

Reader::Wait Reader::wait_for(const std::function<VkResult(VkFence)>& submit) try {
  prepare();
  if (is_fence_pending_ && WG_CALL(vkGetFenceStatus, fence_) != VK_SUCCESS)
    return Wait::NotSubmitted;
  check(WG_CALL(vkResetFences, 1, &fence_));
  check(submit(fence_));
  const uint64_t patience = device_.has_timelines ? kPatienceNanoseconds : UINT64_MAX;
  is_fence_pending_ = WG_CALL(vkWaitForFences, 1, &fence_, VK_TRUE, patience) != VK_SUCCESS;
  return is_fence_pending_ ? Wait::NotOver : Wait::Over;
} catch (const Skip&) {
  return Wait::NotSubmitted;
}

VkCommandBuffer Reader::commands() {
  if (is_recording_) return commands_;
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(WG_NEXT(device_, vkBeginCommandBuffer)(commands_, &info));
  is_recording_ = true;
  order_everything();
  return commands_;
}

void Reader::order_everything() {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kAnyAccess,
                                kAnyAccess | VK_ACCESS_HOST_READ_BIT};
  WG_RECORD(vkCmdPipelineBarrier, kAllStages, kAllStages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
            &barrier, 0, nullptr, 0, nullptr);
}

void Reader::finish() {
  if (!is_recording_) return;
  order_everything();
  is_recording_ = false;
  check(WG_NEXT(device_, vkEndCommandBuffer)(commands_));
  check(WG_CALL(vkResetFences, 1, &fence_));
  const VkSubmitInfo batch{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &commands_};
  check(WG_NEXT(device_, vkQueueSubmit)(queue_, 1, &batch, fence_));
  check(WG_CALL(vkWaitForFences, 1, &fence_, VK_TRUE, UINT64_MAX));
}

// Memory that the host reads is much faster if it is cached.
VkDeviceMemory Reader::allocate(const VkMemoryRequirements& needs,
                                VkMemoryPropertyFlags properties) {
  const VkMemoryPropertyFlags cached = properties != 0 ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : 0;
  for (const VkMemoryPropertyFlags wanted : {properties | cached, properties}) {
    for (uint32_t type = 0; type < device_.memory.memoryTypeCount; ++type) {
      const VkMemoryPropertyFlags own = device_.memory.memoryTypes[type].propertyFlags;
      const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                      type};
      VkDeviceMemory memory = VK_NULL_HANDLE;
      if ((needs.memoryTypeBits >> type & 1) != 0 && (own & wanted) == wanted &&
          WG_CALL(vkAllocateMemory, &info, nullptr, &memory) == VK_SUCCESS) {
        return memory;
      }
    }
  }
  throw Skip{"the driver has no memory for a copy of its resources"};
}

void Reader::free_room() {
  WG_CALL(vkDestroyBuffer, std::exchange(room_, VK_NULL_HANDLE), nullptr);
  WG_CALL(vkFreeMemory, std::exchange(room_memory_, VK_NULL_HANDLE), nullptr);
  room_bytes_ = {};
}

void Reader::make_room(uint64_t size) {
  if (size <= room_bytes_.size()) return;
  free_room();
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = std::bit_ceil(size),
                                .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  check(WG_CALL(vkCreateBuffer, &info, nullptr, &room_));
  VkMemoryRequirements needs{};
  WG_CALL(vkGetBufferMemoryRequirements, room_, &needs);
  room_memory_ =
      allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check(WG_CALL(vkBindBufferMemory, room_, room_memory_, 0));
  void* bytes = nullptr;
  check(WG_CALL(vkMapMemory, room_memory_, 0, VK_WHOLE_SIZE, 0, &bytes));
  room_bytes_ = {static_cast<const std::byte*>(bytes), info.size};
}

std::span<const std::byte> Reader::read(VkBuffer buffer, uint64_t offset, uint64_t size) {
  make_room(size);
  order_everything();
  const VkBufferCopy region{offset, 0, size};
  WG_RECORD(vkCmdCopyBuffer, buffer, room_, 1, &region);
  finish();
  return room_bytes_.first(size);
}

void Reader::change_layout(VkImage image, const VkImageSubresourceRange& range, VkImageLayout from,
                           VkImageLayout to) {
  const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     nullptr,
                                     kAnyAccess,
                                     kAnyAccess,
                                     from,
                                     to,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     image,
                                     range};
  WG_RECORD(vkCmdPipelineBarrier, kAllStages, kAllStages, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

void Reader::expand(VkImage image, VkImageSubresourceLayers layer, VkExtent3D extent,
                    uint64_t offset) {
  const VkImageCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .imageType = extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
      .format = VK_FORMAT_R32G32B32A32_SFLOAT,
      .extent = extent,
      .mipLevels = 1,
      .arrayLayers = 1,
      .samples = VK_SAMPLE_COUNT_1_BIT,
      .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkImage plain = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  const std::shared_ptr<void> cleaner(nullptr, [&](void*) {
    WG_CALL(vkDestroyImage, plain, nullptr);
    WG_CALL(vkFreeMemory, memory, nullptr);
  });
  check(WG_CALL(vkCreateImage, &info, nullptr, &plain));
  VkMemoryRequirements needs{};
  WG_CALL(vkGetImageMemoryRequirements, plain, &needs);
  memory = allocate(needs, 0);
  check(WG_CALL(vkBindImageMemory, plain, memory, 0));
  const VkImageSubresourceLayers only{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  const VkOffset3D end = std::bit_cast<VkOffset3D>(extent);
  const VkImageBlit blit{layer, {{}, end}, only, {{}, end}};
  const VkBufferImageCopy copy{offset, 0, 0, only, {}, extent};
  change_layout(plain, {only.aspectMask, 0, 1, 0, 1}, VK_IMAGE_LAYOUT_UNDEFINED,
                VK_IMAGE_LAYOUT_GENERAL);
  WG_RECORD(vkCmdBlitImage, image, kForCopying, plain, VK_IMAGE_LAYOUT_GENERAL, 1, &blit,
            VK_FILTER_NEAREST);
  order_everything();
  WG_RECORD(vkCmdCopyImageToBuffer, plain, VK_IMAGE_LAYOUT_GENERAL, room_, 1, &copy);
  finish();
}

std::span<const std::byte> Reader::read(const ImageView& view, VkImageLayout layout,
                                        VkImageAspectFlags aspect, uint32_t level) {
  if (!view.image.is_readable) throw Skip{"an image that it reads cannot be copied"};
  const bool is_compressed = Format::is_compressed(view.image.format);
  if (is_compressed && view.format != view.image.format) {
    throw Skip{"a view of a compressed image in another format is not supported"};
  }
  const VkQueueFlags abilities = device_.families.at(device_.queue_families[queue_]).queueFlags;
  if (is_compressed && (abilities & VK_QUEUE_GRAPHICS_BIT) == 0) {
    throw Skip{"a compressed image can be read only on a queue that can draw"};
  }
  const VkExtent3D extent = view.extent_of(level);
  const uint64_t layer_bytes =
      uint64_t{extent.width} * extent.height * extent.depth *
      (is_compressed ? sizeof(Texel) : Format::of(view.image.format, aspect).bytes);
  VkImageSubresourceLayers layers{aspect, view.range.baseMipLevel + level,
                                  view.range.baseArrayLayer, view.range.layerCount};
  const uint64_t size = layer_bytes * layers.layerCount;
  make_room(size);
  const VkImageSubresourceRange range{
      is_of_one_aspect(layout) ? aspect : Format::aspects_of(view.image.format), layers.mipLevel, 1,
      layers.baseArrayLayer, layers.layerCount};
  change_layout(view.handle, range, layout, kForCopying);
  for (uint32_t i = 0; is_compressed && i < range.layerCount; ++i) {
    expand(view.handle, {aspect, layers.mipLevel, range.baseArrayLayer + i, 1}, extent,
           i * layer_bytes);
  }
  const VkBufferImageCopy region{0, 0, 0, layers, {}, extent};
  if (!is_compressed)
    WG_RECORD(vkCmdCopyImageToBuffer, view.handle, kForCopying, room_, 1, &region);
  change_layout(view.handle, range, kForCopying, layout);
  finish();
  return room_bytes_.first(size);
}

}  // namespace wg::vulkan
