// Passes a vkCmd call on, and keeps a copy of it.
#pragma once

#include <cstring>
#include <tuple>

#include "vulkan/hooks/hooks.h"
#include "vulkan/recording.h"

// A command that is only to be recorded again.
#define WG_COPIED_HOOK(name, own_kind)                                                       \
  WG_HOOK(name, [](VkCommandBuffer buffer, auto... arguments) {                              \
    Recorder recorder(buffer);                                                               \
    recorder.pass_on(WG_NEXT(recorder.device, name), Command::Kind::own_kind, arguments...); \
  })

namespace wg::vulkan {

class Recorder {
 public:
  explicit Recorder(VkCommandBuffer buffer);

  template <class Function, class... Arguments>
  Command& pass_on(Function next, Command::Kind kind, Arguments... arguments) {
    next(buffer_, arguments...);
    return add(next, kind, keep_all(arguments...));
  }

  // The arguments have been kept.
  template <class Function, class... Arguments>
  Command& add(Function next, Command::Kind kind, std::tuple<Arguments...> kept) {
    return add(kind, small([next, kept](VkCommandBuffer buffer) {
                 std::apply([&](auto... arguments) { next(buffer, arguments...); }, kept);
               }));
  }
  Command& add(Command::Kind kind, std::function<void(VkCommandBuffer)> record);

  // The same function, in a form that a std::function holds without allocating.
  template <class Function>
  auto small(Function function) {
    if constexpr (std::is_trivially_destructible_v<Function>) {
      return std::cref(
          *std::pmr::polymorphic_allocator<>(&recording.arena).new_object<Function>(function));
    } else {
      return function;
    }
  }

  // In every vkCmd function, an array's length is the last integer before it. With none, it is 1.
  template <class... Arguments>
  std::tuple<Arguments...> keep_all(Arguments... arguments) {
    [[maybe_unused]] uint64_t count = 1;
    return {keep_argument(arguments, count)...};
  }

  // A copy, with all that it points to, that lasts as long as the recording.
  template <class T>
  T* keep(const T* array, uint64_t count = 1) {
    T* copy = static_cast<T*>(keep_bytes(array, count * sizeof(T)));
    for (uint64_t i = 0; copy != nullptr && i < count; ++i) keep_parts(copy[i]);
    return copy;
  }

  Device& device;
  Recording& recording;

 private:
  void* keep_bytes(const void* bytes, uint64_t size);
  void drop_chain(const void*& chain);

  template <class T>
  T keep_argument(T argument, uint64_t& count) {
    if constexpr (std::is_integral_v<T>) count = argument;
    if constexpr (std::is_same_v<T, const void*>) {
      return keep_bytes(argument, count);
    } else if constexpr (std::is_same_v<T, const float*>) {
      return keep(argument, 4);
    } else if constexpr (std::is_const_v<std::remove_pointer_t<T>>) {
      return keep(argument, count);
    } else {
      return argument;
    }
  }

  template <class T>
  void keep_parts(T& part) {
    if constexpr (std::is_same_v<T, VkRenderPassBeginInfo>) {
      if (keep_views(part)) return;
    }
    if constexpr (requires { drop_chain(part.pNext); }) drop_chain(part.pNext);
    if constexpr (requires { part.pRegions; })
      part.pRegions = keep(part.pRegions, part.regionCount);
    if constexpr (std::is_same_v<T, VkDependencyInfo>) {
      part.pMemoryBarriers = keep(part.pMemoryBarriers, part.memoryBarrierCount);
      part.pBufferMemoryBarriers = keep(part.pBufferMemoryBarriers, part.bufferMemoryBarrierCount);
      part.pImageMemoryBarriers = keep(part.pImageMemoryBarriers, part.imageMemoryBarrierCount);
    } else if constexpr (std::is_same_v<T, VkRenderingInfo>) {
      part.pColorAttachments = keep(part.pColorAttachments, part.colorAttachmentCount);
      part.pDepthAttachment = keep(part.pDepthAttachment);
      part.pStencilAttachment = keep(part.pStencilAttachment);
    } else if constexpr (std::is_same_v<T, VkWriteDescriptorSet>) {
      const Holds holds = what_is_held_by(part.descriptorType);
      const auto count = [&](Holds own) { return holds == own ? part.descriptorCount : 0; };
      part.pImageInfo = keep(part.pImageInfo, count(Holds::Image));
      part.pBufferInfo = keep(part.pBufferInfo, count(Holds::Buffer));
      part.pTexelBufferView = keep(part.pTexelBufferView, count(Holds::Texels));
    }
  }
  // False if its chain has anything but the views of an imageless framebuffer.
  bool keep_views(VkRenderPassBeginInfo& info);

  VkCommandBuffer buffer_;
};

}  // namespace wg::vulkan
