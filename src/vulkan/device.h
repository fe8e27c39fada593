// One VkDevice: the way on to the next layer, and the objects that the program has made with it.
#pragma once

#include <vulkan/vk_layer.h>

#include <atomic>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "vulkan/blanks.h"
#include "vulkan/objects.h"

// The next layer's form of a device's function, under whichever of its names it has.
#define WG_NEXT(device, name)                                \
  reinterpret_cast<PFN_##name>((device).next([] {            \
    static const uint32_t slot = wg::vulkan::slot_of(#name); \
    return slot;                                             \
  }()))

namespace wg::vulkan {

struct Recording;
class Reader;
class Residents;

inline constexpr uint32_t kMostSlots = 1024;
// A number for a function's name. Thread-safe.
[[nodiscard]] uint32_t slot_of(std::string_view name);
[[nodiscard]] std::string name_in_slot(uint32_t slot);
// Without KHR or EXT, as a later version of Vulkan spells it.
[[nodiscard]] std::string_view core_name(std::string_view name);

template <class Handle, class Object>
class Table : public std::unordered_map<Handle, Object> {
 public:
  // Null for a handle that names nothing.
  [[nodiscard]] Object* get(Handle handle) {
    const auto found = this->find(handle);
    return found == this->end() ? nullptr : &found->second;
  }
};

struct Device {
  // Of a device, a queue or a command buffer.
  [[nodiscard]] static Device& of(const void* dispatchable);
  static void add(std::unique_ptr<Device> device);
  static void remove(VkDevice device);

  // Null if the next layer lacks it. For any thread.
  [[nodiscard]] PFN_vkVoidFunction next(uint32_t slot);

  VkDevice handle = VK_NULL_HANDLE;
  PFN_vkGetDeviceProcAddr get_address = nullptr;
  PFN_vkSetDeviceLoaderData adopt = nullptr;  // For a command buffer of our own.
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkQueueFamilyProperties> families;
  uint32_t subgroup_size = 32;
  std::array<std::atomic<PFN_vkVoidFunction>, kMostSlots> functions{};
  std::atomic<bool> has_timelines = false;  // A queue may wait for what has yet to be submitted.

  // It guards the rest. It is not held while the program waits for anything.
  std::recursive_mutex mutex;
  uint64_t last_serial = 0;
  Blanks blanks;
  Table<VkDeviceMemory, uint64_t> memory_serials;
  Table<VkBuffer, Buffer> buffers;
  Table<VkBufferView, BufferView> buffer_views;
  Table<VkImage, Image> images;
  Table<VkImageView, ImageView> views;
  Table<VkSampler, Sampler> samplers;
  Table<VkSwapchainKHR, Image> swapchains;
  Table<VkDescriptorSetLayout, std::shared_ptr<const SetLayout>> set_layouts;
  Table<VkDescriptorSet, std::shared_ptr<DescriptorSet>> sets;
  Table<VkDescriptorUpdateTemplate,
        std::pair<VkPipelineBindPoint, std::vector<VkDescriptorUpdateTemplateEntry>>>
      templates;
  Table<VkPipelineLayout, PipelineLayout> pipeline_layouts;
  Table<VkShaderModule, std::vector<uint32_t>> modules;
  Table<VkPipeline, std::shared_ptr<const Pipeline>> pipelines;
  Table<VkRenderPass, Pass> passes;
  Table<VkFramebuffer, std::vector<VkImageView>> framebuffers;
  Table<VkCommandBuffer, std::shared_ptr<Recording>> recordings;
  Table<VkQueue, uint32_t> queue_families;
  Table<VkQueue, std::shared_ptr<Reader>> readers;
  std::shared_ptr<Residents> residents;

  // Frames are counted by presentations, and commands from the start of their frame.
  uint32_t frame = 0;
  uint32_t draws = 0;
  uint32_t dispatches = 0;
};

}  // namespace wg::vulkan
