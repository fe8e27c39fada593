#include "vulkan/device.h"

#include <algorithm>
#include <cstring>
#include <shared_mutex>

namespace wg::vulkan {
namespace {

struct Registry {
  std::shared_mutex mutex;
  std::vector<std::string> names;
  std::map<const void*, std::unique_ptr<Device>> devices;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

// The loader starts each dispatchable object with a pointer to its device's table.
const void* key_of(const void* dispatchable) { return *static_cast<void* const*>(dispatchable); }

}  // namespace

uint32_t slot_of(std::string_view name) {
  auto& [mutex, names, devices] = registry();
  const std::lock_guard lock(mutex);
  const uint32_t slot = std::ranges::find(names, name) - names.begin();
  if (slot == names.size()) names.emplace_back(name);
  return slot;
}

std::string name_in_slot(uint32_t slot) {
  const std::shared_lock lock(registry().mutex);
  return registry().names[slot];
}

std::string_view core_name(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with("KHR") || name.ends_with("EXT") ? 3 : 0));
}

Device& Device::of(const void* dispatchable) {
  const std::shared_lock lock(registry().mutex);
  return *registry().devices.at(key_of(dispatchable));
}

void Device::add(std::unique_ptr<Device> device) {
  const std::lock_guard lock(registry().mutex);
  const void* key = key_of(device->handle);
  registry().devices[key] = std::move(device);
}

void Device::remove(VkDevice device) {
  const std::lock_guard lock(registry().mutex);
  registry().devices.erase(key_of(device));
}

PFN_vkVoidFunction Device::next(uint32_t slot) {
  PFN_vkVoidFunction function = functions.at(slot).load(std::memory_order_relaxed);
  for (const char* suffix : {"", "KHR", "EXT"}) {
    if (function != nullptr) break;
    const std::string name = std::string(core_name(name_in_slot(slot))) + suffix;
    functions[slot] = function = get_address(handle, name.c_str());
  }
  return function;
}

}  // namespace wg::vulkan
