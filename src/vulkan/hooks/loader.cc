// What Vulkan's loader asks of a layer.
#include <algorithm>
#include <cstring>

#include "vulkan/hooks/hooks.h"

namespace wg::vulkan {
namespace {

struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr get_address = nullptr;
  bool has_subgroups = false;  // It is of Vulkan 1.1 or later.
};

struct Instances {
  std::mutex mutex;
  std::map<const void*, Instance> by_table;
};

Instances& instances() {
  static auto* const all = new Instances;
  return *all;
}

// Of an instance or a physical device.
Instance& instance_of(const void* dispatchable) {
  const std::lock_guard lock(instances().mutex);
  return instances().by_table[*static_cast<void* const*>(dispatchable)];
}

#define WG_OF_INSTANCE(instance, name) \
  reinterpret_cast<PFN_##name>((instance).get_address((instance).handle, #name))

// The loader means layers to change these.
template <class Info>
Info* loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
  const Info* found = find_in_chain<Info>(chain, type);
  while (found != nullptr && found->function != function) {
    found = find_in_chain<Info>(found->pNext, type);
  }
  return const_cast<Info*>(found);
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                         VkInstance* made) {
  auto* link = loader_info<VkLayerInstanceCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
  Instance instance{
      VK_NULL_HANDLE, link->u.pLayerInfo->pfnNextGetInstanceProcAddr,
      info->pApplicationInfo && info->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1};
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  const VkResult result = WG_OF_INSTANCE(instance, vkCreateInstance)(info, callbacks, made);
  if (result != VK_SUCCESS) return result;
  instance.handle = *made;
  instance_of(*made) = instance;
  return result;
}

void learn_of(const Instance& instance, VkPhysicalDevice physical, Device& device) {
  WG_OF_INSTANCE(instance, vkGetPhysicalDeviceProperties)(physical, &device.properties);
  WG_OF_INSTANCE(instance, vkGetPhysicalDeviceMemoryProperties)(physical, &device.memory);
  const auto get_families = WG_OF_INSTANCE(instance, vkGetPhysicalDeviceQueueFamilyProperties);
  uint32_t count = 0;
  get_families(physical, &count, nullptr);
  device.families.resize(count);
  get_families(physical, &count, device.families.data());
  if (!instance.has_subgroups || device.properties.apiVersion < VK_API_VERSION_1_1) return;
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  WG_OF_INSTANCE(instance, vkGetPhysicalDeviceProperties2)(physical, &all);
  device.subgroup_size = subgroups.subgroupSize;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* callbacks, VkDevice* made) {
  const auto given = [&](VkLayerFunction function) {
    return loader_info<VkLayerDeviceCreateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, function);
  };
  VkLayerDeviceLink*& link = given(VK_LAYER_LINK_INFO)->u.pLayerInfo;
  auto device = std::make_unique<Device>();
  device->get_address = link->pfnNextGetDeviceProcAddr;
  device->adopt = given(VK_LOADER_DATA_CALLBACK)->u.pfnSetDeviceLoaderData;
  const Instance instance = instance_of(physical);
  const Instance onward{instance.handle, link->pfnNextGetInstanceProcAddr};
  link = link->pNext;
  const VkResult result = WG_OF_INSTANCE(onward, vkCreateDevice)(physical, info, callbacks, made);
  if (result != VK_SUCCESS) return result;
  device->handle = *made;
  learn_of(instance, physical, *device);
  Device::add(std::move(device));
  return result;
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* callbacks) {
  if (handle == VK_NULL_HANDLE) return;
  Device& device = Device::of(handle);
  const auto destroy = WG_NEXT(device, vkDestroyDevice);
  device.readers.clear();
  Device::remove(handle);
  destroy(handle, callbacks);
}

PFN_vkVoidFunction get_device_address(VkDevice handle, const char* name) {
  static const auto* const hooks = [] {
    auto* all = new std::map<std::string_view, PFN_vkVoidFunction>;
    const std::vector<Hook> own = {WG_HOOK(vkGetDeviceProcAddr, get_device_address),
                                   WG_HOOK(vkDestroyDevice, destroy_device)};
    for (const auto& family :
         {own, resource_hooks(), filling_hooks(), descriptor_hooks(), pipeline_hooks(),
          pass_hooks(), setting_hooks(), command_hooks(), queue_hooks()}) {
      for (const Hook& hook : family) all->emplace(core_name(hook.name), hook.function);
    }
    return all;
  }();
  const PFN_vkVoidFunction next = Device::of(handle).get_address(handle, name);
  if (next == nullptr) return nullptr;
  const std::string_view whole = name;
  if (const auto found = hooks->find(core_name(whole)); found != hooks->end()) return found->second;
  // Labels change nothing, so they need not be recorded again.
  const bool matters = whole.starts_with("vkCmd") && whole.find("Debug") == whole.npos;
  return matters ? hook_for_unknown_command(whole) : next;
}

PFN_vkVoidFunction get_instance_address(VkInstance handle, const char* name) {
  for (const Hook& hook :
       {WG_HOOK(vkGetInstanceProcAddr, get_instance_address),
        WG_HOOK(vkGetDeviceProcAddr, get_device_address),
        WG_HOOK(vkCreateInstance, create_instance), WG_HOOK(vkCreateDevice, create_device)}) {
    if (hook.name == name) return hook.function;
  }
  return handle == VK_NULL_HANDLE ? nullptr : instance_of(handle).get_address(handle, name);
}

}  // namespace
}  // namespace wg::vulkan

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* interface) {
  if (interface->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = wg::vulkan::get_instance_address;
  interface->pfnGetDeviceProcAddr = wg::vulkan::get_device_address;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
