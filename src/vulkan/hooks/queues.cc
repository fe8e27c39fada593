// Submissions. A batch in which the software GPU wants nothing goes on untouched. Any other becomes
// its waits, then its commands in pieces, then its signals.
#include <algorithm>

#include "vulkan/frame/capture.h"
#include "vulkan/hooks/hooks.h"
#include "vulkan/work/replay.h"

namespace wg::vulkan {
namespace {

using Recordings = std::vector<std::shared_ptr<const Recording>>;

std::vector<VkCommandBuffer> buffers_of(const VkSubmitInfo& batch) {
  return {batch.pCommandBuffers, batch.pCommandBuffers + batch.commandBufferCount};
}

std::vector<VkCommandBuffer> buffers_of(const VkSubmitInfo2& batch) {
  std::vector<VkCommandBuffer> buffers(batch.commandBufferInfoCount);
  for (size_t i = 0; i < buffers.size(); ++i)
    buffers[i] = batch.pCommandBufferInfos[i].commandBuffer;
  return buffers;
}

// The counts of its waits, its buffers and its signals.
auto parts_of(VkSubmitInfo& batch) {
  return std::tie(batch.waitSemaphoreCount, batch.commandBufferCount, batch.signalSemaphoreCount);
}

auto parts_of(VkSubmitInfo2& batch) {
  return std::tie(batch.waitSemaphoreInfoCount, batch.commandBufferInfoCount,
                  batch.signalSemaphoreInfoCount);
}

// Gives what is left of the batch to submit.
template <class Batch, class Submit>
Batch replay(Device& device, VkQueue queue, Batch batch, const Recordings& recordings,
             const wire::ShaderAim& aim, Submit submit) {
  Batch waits = batch;
  std::get<1>(parts_of(waits)) = std::get<2>(parts_of(waits)) = 0;
  const std::shared_ptr<Reader> reader = Reader::of(device, queue);
  const Reader::Wait wait =
      reader->wait_for([&](VkFence fence) { return submit(queue, 1, &waits, fence); });
  if (wait != Reader::Wait::NotSubmitted) std::get<0>(parts_of(batch)) = 0;
  const std::lock_guard lock(device.mutex);
  if (wait != Reader::Wait::Over) {
    for (const auto& one : recordings) pass_over(device, *one, "its queue waits for later work");
    return batch;
  }
  for (const auto& recording : recordings) Replay(device, *reader, aim).run(*recording);
  std::get<1>(parts_of(batch)) = 0;
  return batch;
}

template <class Batch, class Submit>
VkResult submit_batches(Device& device, VkQueue queue, std::span<const Batch> batches,
                        VkFence fence, Submit submit) {
  std::vector<Batch> ready;
  std::optional<wire::ShaderAim> aim;
  for (const Batch& batch : batches) {
    Recordings recordings;
    std::unique_lock lock(device.mutex);
    for (VkCommandBuffer buffer : buffers_of(batch)) {
      if (const auto* known = device.recordings.get(buffer)) recordings.push_back(*known);
    }
    const bool is_wanted = std::ranges::any_of(recordings, [&](const auto& one) {
      if (one->pipelines.empty() && !one->has_unknown_work) return false;
      if (!aim) aim = current_aim(one->has_unknown_work);
      return FrameCapture::begin_if_wished(device, *aim) || may_want(*aim, device, *one);
    });
    const auto blocked =
        std::ranges::find_if(recordings, [](const auto& one) { return !one->obstacle.empty(); });
    if (!is_wanted || blocked != recordings.end()) {
      const std::string why = is_wanted ? "a command buffer " + (*blocked)->obstacle : "";
      for (const auto& one : recordings) pass_over(device, *one, why);
      ready.push_back(batch);
      continue;
    }
    lock.unlock();
    if (!ready.empty()) {
      const VkResult result = submit(queue, ready.size(), ready.data(), VK_NULL_HANDLE);
      if (result != VK_SUCCESS) return result;
    }
    ready = {replay(device, queue, batch, recordings, *aim, submit)};
    aim.reset();
  }
  return submit(queue, ready.size(), ready.data(), fence);
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
  Device& device = Device::of(queue);
  return submit_batches(device, queue, std::span(batches, count), fence,
                        WG_NEXT(device, vkQueueSubmit));
}

VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2* batches, VkFence fence) {
  Device& device = Device::of(queue);
  return submit_batches(device, queue, std::span(batches, count), fence,
                        WG_NEXT(device, vkQueueSubmit2));
}

VkResult present(VkQueue queue, const VkPresentInfoKHR* info) {
  Device& device = Device::of(queue);
  const VkResult result = WG_NEXT(device, vkQueuePresentKHR)(queue, info);
  const std::lock_guard lock(device.mutex);
  FrameCapture::end_frame(device);
  ++device.frame;
  device.draws = device.dispatches = 0;
  return result;
}

void get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue* queue) {
  Device& device = Device::of(handle);
  WG_NEXT(device, vkGetDeviceQueue)(handle, family, index, queue);
  remember(device, VK_SUCCESS, device.queue_families, queue, [&] { return family; });
}

void get_queue2(VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  Device& device = Device::of(handle);
  WG_NEXT(device, vkGetDeviceQueue2)(handle, info, queue);
  remember(device, VK_SUCCESS, device.queue_families, queue,
           [&] { return info->queueFamilyIndex; });
}

VkResult create_semaphore(VkDevice handle, const VkSemaphoreCreateInfo* info,
                          const VkAllocationCallbacks* callbacks, VkSemaphore* made) {
  Device& device = Device::of(handle);
  const auto* type = find_in_chain<VkSemaphoreTypeCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  if (type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
    device.has_timelines = true;
  return WG_NEXT(device, vkCreateSemaphore)(handle, info, callbacks, made);
}

}  // namespace

std::vector<Hook> queue_hooks() {
  return {WG_HOOK(vkQueueSubmit, submit),         WG_HOOK(vkQueueSubmit2, submit2),
          WG_HOOK(vkQueuePresentKHR, present),    WG_HOOK(vkGetDeviceQueue, get_queue),
          WG_HOOK(vkGetDeviceQueue2, get_queue2), WG_HOOK(vkCreateSemaphore, create_semaphore)};
}

}  // namespace wg::vulkan
