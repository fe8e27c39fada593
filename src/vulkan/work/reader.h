// Runs commands on one of the program's queues, and reads its buffers and images between them.
#pragma once

#include <functional>

#include "vulkan/device.h"

namespace wg::vulkan {

// The bytes of buffers and images. What a method gives is valid until the next. They throw Skip.
class Contents {
 public:
  virtual ~Contents() = default;

  [[nodiscard]] virtual std::span<const std::byte> read(VkBuffer buffer, uint64_t offset,
                                                        uint64_t size) = 0;
  // All of the view's layers, tightly packed. A compressed image comes as four floats for a texel.
  [[nodiscard]] virtual std::span<const std::byte> read(const ImageView& view, VkImageLayout layout,
                                                        VkImageAspectFlags aspect,
                                                        uint32_t level) = 0;
};

// It is used only inside the program's own submissions to the queue. Methods throw Skip if the
// driver fails.
class Reader final : public Contents {
 public:
  Reader(Device& device, VkQueue queue) : device_(device), queue_(queue) {}
  Reader(const Reader&) = delete;
  ~Reader() override;
  [[nodiscard]] static std::shared_ptr<Reader> of(Device& device, VkQueue queue);

  enum class Wait : uint8_t { Over, NotOver, NotSubmitted };
  // Waits for what `submit` submits with that fence, and for all before it. It gives up if that may
  // be waiting for work that the program has yet to submit.
  [[nodiscard]] Wait wait_for(const std::function<VkResult(VkFence)>& submit);

  // The buffer to record to. A new one has no state.
  [[nodiscard]] VkCommandBuffer commands();
  [[nodiscard]] bool is_recording() const { return is_recording_; }
  // Runs what has been recorded, and waits for it.
  void finish();

  // These two finish first.
  std::span<const std::byte> read(VkBuffer buffer, uint64_t offset, uint64_t size) override;
  std::span<const std::byte> read(const ImageView& view, VkImageLayout layout,
                                  VkImageAspectFlags aspect, uint32_t level) override;

 private:
  void prepare();
  [[nodiscard]] VkDeviceMemory allocate(const VkMemoryRequirements& needs,
                                        VkMemoryPropertyFlags properties);
  void make_room(uint64_t size);
  void free_room();
  void change_layout(VkImage image, const VkImageSubresourceRange& range, VkImageLayout from,
                     VkImageLayout to);
  void order_everything();
  // Copies one layer through a plain image, which makes the driver expand it.
  void expand(VkImage image, VkImageSubresourceLayers layer, VkExtent3D extent, uint64_t offset);

  Device& device_;
  VkQueue queue_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  bool is_recording_ = false;
  bool is_fence_pending_ = false;
  VkBuffer room_ = VK_NULL_HANDLE;
  VkDeviceMemory room_memory_ = VK_NULL_HANDLE;
  std::span<const std::byte> room_bytes_;
};

}  // namespace wg::vulkan
