// The functions that the layer stands in for. Each file of this folder has one family.
#pragma once

#include "vulkan/device.h"

// It serves the function's names with and without KHR or EXT.
#define WG_HOOK(name, ...) \
  Hook { #name, reinterpret_cast < PFN_vkVoidFunction>(static_cast <PFN_##name>(__VA_ARGS__)) }

// A function that destroys an object, which is then forgotten.
#define WG_FORGETTING_HOOK(name, table)                                                    \
  WG_HOOK(name, [](VkDevice handle, auto object, const VkAllocationCallbacks* callbacks) { \
    WG_NEXT(forget(handle, &Device::table, object), name)(handle, object, callbacks);      \
  })

namespace wg::vulkan {

struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};

[[nodiscard]] std::vector<Hook> resource_hooks();
[[nodiscard]] std::vector<Hook> filling_hooks();
[[nodiscard]] std::vector<Hook> descriptor_hooks();
[[nodiscard]] std::vector<Hook> pipeline_hooks();
[[nodiscard]] std::vector<Hook> pass_hooks();
[[nodiscard]] std::vector<Hook> setting_hooks();
[[nodiscard]] std::vector<Hook> command_hooks();
[[nodiscard]] std::vector<Hook> queue_hooks();
// For a vkCmd function that has no hook. It notes that the buffer cannot be recorded again.
[[nodiscard]] PFN_vkVoidFunction hook_for_unknown_command(std::string_view name);

template <class Handle, class Object>
Device& forget(VkDevice handle, Table<Handle, Object> Device::*table, Handle object) {
  Device& device = Device::of(handle);
  const std::lock_guard lock(device.mutex);
  (device.*table).erase(object);
  return device;
}

// If the call that gave `result` has made the object, it is remembered as `describe` gives it.
template <class Handle, class Object, class Describe>
VkResult remember(Device& device, VkResult result, Table<Handle, Object>& table, Handle* made,
                  Describe describe) {
  const std::lock_guard lock(device.mutex);
  if (result == VK_SUCCESS) table[*made] = describe();
  return result;
}

// A transient attachment may have no other use.
[[nodiscard]] inline VkImageUsageFlags widened_usage(VkImageUsageFlags usage) {
  const bool is_transient = (usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT) != 0;
  return is_transient ? usage : usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
}

// The writes that an update through a template stands for. They point into `data`.
[[nodiscard]] std::vector<VkWriteDescriptorSet> writes_of(
    std::span<const VkDescriptorUpdateTemplateEntry> entries, const void* data);

}  // namespace wg::vulkan
