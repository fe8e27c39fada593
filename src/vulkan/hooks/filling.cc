// Memory, and what fills it other than shaders and render passes: mapping, copies and clears.
#include "vulkan/hooks/recorder.h"

// `method` is Filled's, for the command's arguments.
#define WG_FILLING_HOOK(name, method)                                              \
  WG_HOOK(name, [](VkCommandBuffer buffer, auto... arguments) {                    \
    Recorder recorder(buffer);                                                     \
    const auto next = WG_NEXT(recorder.device, name);                              \
    Command& command = recorder.pass_on(next, Command::Kind::Other, arguments...); \
    const std::lock_guard lock(recorder.device.mutex);                             \
    Filled{recorder.device, command.fills}.method(arguments...);                   \
  })

namespace wg::vulkan {
namespace {

using Callbacks = const VkAllocationCallbacks*;

// Works out what a command fills. A part of an image's layer counts for all of it.
struct Filled {
  void bytes(VkBuffer to, uint64_t offset, uint64_t size, auto... /*values*/) {
    if (const Buffer* known = device.buffers.get(to))
      all.push_back(stretch_of(*known, offset, size));
  }
  void clear(VkImage to, VkImageLayout /*layout*/, const void* /*value*/, uint32_t count,
             const VkImageSubresourceRange* ranges) {
    const Image* known = device.images.get(to);
    for (const auto& range : std::span(ranges, known != nullptr ? count : 0)) {
      for (const Stretch& level : stretches_of(*known, range)) all.push_back(level);
    }
  }
  void results(VkQueryPool /*pool*/, uint32_t /*first*/, uint32_t /*count*/, VkBuffer to,
               uint64_t offset, auto... /*form*/) {
    bytes(to, offset, VK_WHOLE_SIZE);
  }

  template <class Region>
  void copy(VkBuffer to, uint32_t count, const Region* regions) {
    for (const Region& one : std::span(regions, count)) {
      if constexpr (requires { one.size; }) {
        bytes(to, one.dstOffset, one.size);
      } else {
        bytes(to, one.bufferOffset, VK_WHOLE_SIZE);
      }
    }
  }
  template <class Region>
  void copy(VkImage to, VkImageLayout layout, uint32_t count, const Region* regions) {
    for (const Region& one : std::span(regions, count)) {
      VkImageSubresourceLayers part{};
      if constexpr (requires { one.dstSubresource; }) {
        part = one.dstSubresource;
      } else {
        part = one.imageSubresource;
      }
      const VkImageSubresourceRange range{0, part.mipLevel, 1, part.baseArrayLayer,
                                          part.layerCount};
      clear(to, layout, nullptr, 1, &range);
    }
  }
  void from_buffer(VkBuffer /*from*/, auto... rest) { copy(rest...); }
  void from_image(VkImage /*from*/, VkImageLayout /*layout*/, auto... rest) { copy(rest...); }
  void blit(VkImage /*from*/, VkImageLayout /*from_layout*/, VkImage to, VkImageLayout layout,
            uint32_t count, const VkImageBlit* regions, VkFilter /*filter*/) {
    copy(to, layout, count, regions);
  }
  void described(const auto* info) {
    if constexpr (requires { info->dstBuffer; }) {
      copy(info->dstBuffer, info->regionCount, info->pRegions);
    } else {
      copy(info->dstImage, info->dstImageLayout, info->regionCount, info->pRegions);
    }
  }

  Device& device;
  std::vector<Stretch>& all;
};

// Any other structure or flag may share it with another process or API, or clear it.
bool starts_blank(const VkMemoryAllocateInfo& info) {
  constexpr VkFlags kHarmless =
      VK_MEMORY_ALLOCATE_DEVICE_MASK_BIT | VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  for (auto* at = static_cast<const VkBaseInStructure*>(info.pNext); at; at = at->pNext) {
    const bool is_harmless =
        at->sType == VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO
            ? (reinterpret_cast<const VkMemoryAllocateFlagsInfo*>(at)->flags & ~kHarmless) == 0
            : at->sType == VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO ||
                  at->sType == VK_STRUCTURE_TYPE_MEMORY_PRIORITY_ALLOCATE_INFO_EXT;
    if (!is_harmless) return false;
  }
  return true;
}

VkResult allocate_memory(VkDevice handle, const VkMemoryAllocateInfo* info, Callbacks callbacks,
                         VkDeviceMemory* made) {
  Device& device = Device::of(handle);
  return remember(device, WG_NEXT(device, vkAllocateMemory)(handle, info, callbacks, made),
                  device.memory_serials, made, [&] {
                    const uint64_t serial = ++device.last_serial;
                    if (starts_blank(*info)) device.blanks.add(serial, info->allocationSize);
                    return serial;
                  });
}

void free_memory(VkDevice handle, VkDeviceMemory memory, Callbacks callbacks) {
  Device& device = Device::of(handle);
  const std::lock_guard lock(device.mutex);
  if (const auto known = device.memory_serials.extract(memory))
    device.blanks.remove(known.mapped());
  WG_NEXT(device, vkFreeMemory)(handle, memory, callbacks);
}

Device& note_binding(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, uint64_t offset) {
  Device& device = Device::of(handle);
  const std::lock_guard lock(device.mutex);
  if (Buffer* known = device.buffers.get(buffer)) {
    known->memory = device.memory_serials[memory];
    known->memory_offset = offset;
  }
  return device;
}

VkResult bind_memory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, uint64_t offset) {
  Device& device = note_binding(handle, buffer, memory, offset);
  return WG_NEXT(device, vkBindBufferMemory)(handle, buffer, memory, offset);
}

VkResult bind_memory2(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  for (const VkBindBufferMemoryInfo& one : std::span(infos, count)) {
    note_binding(handle, one.buffer, one.memory, one.memoryOffset);
  }
  return WG_NEXT(Device::of(handle), vkBindBufferMemory2)(handle, count, infos);
}

Device& note_mapping(VkDevice handle, VkDeviceMemory memory, uint64_t offset, uint64_t size) {
  Device& device = Device::of(handle);
  const std::lock_guard lock(device.mutex);
  device.blanks.fill(
      {device.memory_serials[memory], offset, offset + std::min(size, UINT64_MAX - offset)});
  return device;
}

VkResult map_memory(VkDevice handle, VkDeviceMemory memory, uint64_t offset, uint64_t size,
                    VkMemoryMapFlags flags, void** bytes) {
  Device& device = note_mapping(handle, memory, offset, size);
  return WG_NEXT(device, vkMapMemory)(handle, memory, offset, size, flags, bytes);
}

// vkMapMemory2's argument, which is newer than the headers that we need.
struct Mapping {
  VkBaseInStructure base;
  VkMemoryMapFlags flags;
  VkDeviceMemory memory;
  VkDeviceSize offset;
  VkDeviceSize size;
};

VkResult map_memory2(VkDevice handle, const Mapping* info, void** bytes) {
  Device& device = note_mapping(handle, info->memory, info->offset, info->size);
  const PFN_vkVoidFunction next = device.next(slot_of("vkMapMemory2"));
  return reinterpret_cast<decltype(&map_memory2)>(next)(handle, info, bytes);
}

}  // namespace

std::vector<Hook> filling_hooks() {
  return {WG_HOOK(vkAllocateMemory, allocate_memory),
          WG_HOOK(vkFreeMemory, free_memory),
          WG_HOOK(vkBindBufferMemory, bind_memory),
          WG_HOOK(vkBindBufferMemory2, bind_memory2),
          WG_HOOK(vkMapMemory, map_memory),
          {"vkMapMemory2", reinterpret_cast<PFN_vkVoidFunction>(map_memory2)},
          WG_FILLING_HOOK(vkCmdBlitImage, blit),
          WG_FILLING_HOOK(vkCmdBlitImage2, described),
          WG_FILLING_HOOK(vkCmdClearColorImage, clear),
          WG_FILLING_HOOK(vkCmdClearDepthStencilImage, clear),
          WG_FILLING_HOOK(vkCmdCopyBuffer, from_buffer),
          WG_FILLING_HOOK(vkCmdCopyBuffer2, described),
          WG_FILLING_HOOK(vkCmdCopyBufferToImage, from_buffer),
          WG_FILLING_HOOK(vkCmdCopyBufferToImage2, described),
          WG_FILLING_HOOK(vkCmdCopyImage, from_image),
          WG_FILLING_HOOK(vkCmdCopyImage2, described),
          WG_FILLING_HOOK(vkCmdCopyImageToBuffer, from_image),
          WG_FILLING_HOOK(vkCmdCopyImageToBuffer2, described),
          WG_FILLING_HOOK(vkCmdCopyQueryPoolResults, results),
          WG_FILLING_HOOK(vkCmdFillBuffer, bytes),
          WG_FILLING_HOOK(vkCmdResolveImage, from_image),
          WG_FILLING_HOOK(vkCmdResolveImage2, described),
          WG_FILLING_HOOK(vkCmdUpdateBuffer, bytes)};
}

}  // namespace wg::vulkan
