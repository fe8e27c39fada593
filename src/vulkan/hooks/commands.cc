// Command buffers themselves, draws and dispatches, queries and synchronisation.
#include <cstring>
#include "vulkan/device_link.h"
#include "vulkan/hooks/recorder.h"

// The rest of the macro's arguments make a Work from the command's.
#define WG_WORK_HOOK(name, own_kind, ...)                                                        \
  WG_HOOK(name, [](VkCommandBuffer buffer, auto... arguments) {                                  \
    Recorder recorder(buffer);                                                                   \
    note_work(                                                                                   \
        recorder.recording,                                                                      \
        recorder.pass_on(WG_NEXT(recorder.device, name), Command::Kind::own_kind, arguments...), \
        __VA_ARGS__(arguments...), #name);                                                       \
  })

namespace wg::vulkan {
namespace {

void note_work(Recording& recording, Command& command, Work work, const char* function) {
  ++(command.kind == Command::Kind::Draw ? recording.draws : recording.dispatches);
  work.call = device_link().current_call(function);
  command.detail = std::move(work);
}

template <bool kIsIndexed = false, class... Numbers>
Work direct(Numbers... numbers) {
  return {kIsIndexed, {static_cast<uint32_t>(numbers)...}};
}

Work from_base(uint32_t x0, uint32_t y0, uint32_t z0, uint32_t x, uint32_t y, uint32_t z) {
  return direct(x, y, z, x0, y0, z0);
}

template <bool kIsIndexed = false>
Work indirect(VkBuffer buffer, VkDeviceSize offset, uint32_t count = 1, uint32_t stride = 0) {
  return {kIsIndexed, {}, buffer, offset, count, stride};
}

template <bool kIsIndexed>
Work counted(VkBuffer buffer, VkDeviceSize offset, VkBuffer count_buffer, VkDeviceSize count_offset,
             uint32_t most, uint32_t stride) {
  return {kIsIndexed, {}, buffer, offset, most, stride, count_buffer, count_offset};
}

// The copy has no gaps between its draws.
template <class Info>
Info* keep_draws(Recorder& recorder, const Info* given, uint32_t count, uint32_t stride) {
  std::vector<Info> packed(count);
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(&packed[i], reinterpret_cast<const std::byte*>(given) + i * stride, sizeof(Info));
  }
  return recorder.keep(packed.data(), count);
}

void draw_several(VkCommandBuffer buffer, uint32_t count, const VkMultiDrawInfoEXT* given,
                  uint32_t instances, uint32_t first_instance, uint32_t stride) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdDrawMultiEXT);
  next(buffer, count, given, instances, first_instance, stride);
  const auto* kept = keep_draws(recorder, given, count, stride);
  Work work{.count = count};
  for (const auto& [first, vertices] : std::span(kept, count)) {
    work.several.push_back({vertices, instances, first, first_instance});
  }
  const std::tuple arguments(count, kept, instances, first_instance, sizeof *kept);
  note_work(recorder.recording, recorder.add(next, Command::Kind::Draw, arguments), work,
            "vkCmdDrawMultiEXT");
}

void draw_several_indexed(VkCommandBuffer buffer, uint32_t count,
                          const VkMultiDrawIndexedInfoEXT* given, uint32_t instances,
                          uint32_t first_instance, uint32_t stride, const int32_t* base) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdDrawMultiIndexedEXT);
  next(buffer, count, given, instances, first_instance, stride, base);
  const auto* kept = keep_draws(recorder, given, count, stride);
  Work work{.is_indexed = true, .count = count};
  for (const auto& [first, indices, own_base] : std::span(kept, count)) {
    const uint32_t vertex = base != nullptr ? *base : own_base;
    work.several.push_back({indices, instances, first, vertex, first_instance});
  }
  const std::tuple arguments(count, kept, instances, first_instance, sizeof *kept,
                             recorder.keep(base));
  note_work(recorder.recording, recorder.add(next, Command::Kind::Draw, arguments), work,
            "vkCmdDrawMultiIndexedEXT");
}

void clear_attachments(VkCommandBuffer buffer, uint32_t count, const VkClearAttachment* attachments,
                       uint32_t rectangle_count, const VkClearRect* rectangles) {
  Recorder recorder(buffer);
  recorder
      .pass_on(WG_NEXT(recorder.device, vkCmdClearAttachments), Command::Kind::Clear, count,
               attachments, rectangle_count, rectangles)
      .detail = Clear{{recorder.keep(attachments, count), count},
                      {recorder.keep(rectangles, rectangle_count), rectangle_count}};
}

// When they are recorded again, their commands become the primary buffer's own.
void execute_commands(VkCommandBuffer buffer, uint32_t count, const VkCommandBuffer* secondaries) {
  Recorder recorder(buffer);
  WG_NEXT(recorder.device, vkCmdExecuteCommands)(buffer, count, secondaries);
  const std::lock_guard lock(recorder.device.mutex);
  Recording& own = recorder.recording;
  for (VkCommandBuffer secondary : std::span(secondaries, count)) {
    const std::shared_ptr<const Recording> inner = recorder.device.recordings[secondary];
    if (!inner) continue;
    recorder.add(Command::Kind::Secondary, nullptr).detail = inner;
    own.pipelines.insert(own.pipelines.end(), inner->pipelines.begin(), inner->pipelines.end());
    own.draws += inner->draws;
    own.dispatches += inner->dispatches;
    own.has_unknown_work |= inner->has_unknown_work;
    if (own.obstacle.empty()) own.obstacle = inner->obstacle;
  }
}

VkResult allocate_buffers(VkDevice handle, const VkCommandBufferAllocateInfo* info,
                          VkCommandBuffer* made) {
  Device& device = Device::of(handle);
  const VkResult result = WG_NEXT(device, vkAllocateCommandBuffers)(handle, info, made);
  for (uint32_t i = 0; i < info->commandBufferCount; ++i) {
    remember(device, result, device.recordings, &made[i],
             [&] { return std::make_shared<Recording>(Recording{info->commandPool}); });
  }
  return result;
}

VkResult begin_buffer(VkCommandBuffer buffer, const VkCommandBufferBeginInfo* info) {
  Recorder recorder(buffer);
  recorder.recording = {recorder.recording.pool};
  return WG_NEXT(recorder.device, vkBeginCommandBuffer)(buffer, info);
}

void free_buffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                  const VkCommandBuffer* buffers) {
  for (VkCommandBuffer one : std::span(buffers, count)) forget(handle, &Device::recordings, one);
  WG_NEXT(Device::of(handle), vkFreeCommandBuffers)(handle, pool, count, buffers);
}

void destroy_pool(VkDevice handle, VkCommandPool pool, const VkAllocationCallbacks* callbacks) {
  Device& device = Device::of(handle);
  const std::lock_guard lock(device.mutex);
  std::erase_if(device.recordings,
                [&](const auto& each) { return !each.second || each.second->pool == pool; });
  WG_NEXT(device, vkDestroyCommandPool)(handle, pool, callbacks);
}

}  // namespace

std::vector<Hook> command_hooks() {
  return {WG_HOOK(vkAllocateCommandBuffers, allocate_buffers),
          WG_HOOK(vkBeginCommandBuffer, begin_buffer),
          WG_HOOK(vkFreeCommandBuffers, free_buffers),
          WG_HOOK(vkDestroyCommandPool, destroy_pool),
          WG_HOOK(vkCmdExecuteCommands, execute_commands),
          WG_HOOK(vkCmdClearAttachments, clear_attachments),
          WG_HOOK(vkCmdDrawMultiEXT, draw_several),
          WG_HOOK(vkCmdDrawMultiIndexedEXT, draw_several_indexed),
          WG_WORK_HOOK(vkCmdDispatch, Dispatch, direct),
          WG_WORK_HOOK(vkCmdDispatchBase, Dispatch, from_base),
          WG_WORK_HOOK(vkCmdDispatchIndirect, Dispatch, indirect),
          WG_WORK_HOOK(vkCmdDraw, Draw, direct),
          WG_WORK_HOOK(vkCmdDrawIndexed, Draw, direct<true>),
          WG_WORK_HOOK(vkCmdDrawIndirect, Draw, indirect),
          WG_WORK_HOOK(vkCmdDrawIndexedIndirect, Draw, indirect<true>),
          WG_WORK_HOOK(vkCmdDrawIndirectCount, Draw, counted<false>),
          WG_WORK_HOOK(vkCmdDrawIndexedIndirectCount, Draw, counted<true>),
          WG_COPIED_HOOK(vkCmdBeginQuery, BeginQuery),
          WG_COPIED_HOOK(vkCmdBeginQueryIndexedEXT, BeginQuery),
          WG_COPIED_HOOK(vkCmdEndQuery, EndQuery),
          WG_COPIED_HOOK(vkCmdEndQueryIndexedEXT, EndQuery),
          WG_COPIED_HOOK(vkCmdPipelineBarrier, Other),
          WG_COPIED_HOOK(vkCmdPipelineBarrier2, Other),
          WG_COPIED_HOOK(vkCmdResetEvent, Other),
          WG_COPIED_HOOK(vkCmdResetEvent2, Other),
          WG_COPIED_HOOK(vkCmdResetQueryPool, Other),
          WG_COPIED_HOOK(vkCmdSetEvent, Other),
          WG_COPIED_HOOK(vkCmdSetEvent2, Other),
          WG_COPIED_HOOK(vkCmdWaitEvents, Other),
          WG_COPIED_HOOK(vkCmdWaitEvents2, Other),
          WG_COPIED_HOOK(vkCmdWriteTimestamp, Other),
          WG_COPIED_HOOK(vkCmdWriteTimestamp2, Other)};
}

}  // namespace wg::vulkan
