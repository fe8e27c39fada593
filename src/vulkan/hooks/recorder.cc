#include "vulkan/hooks/recorder.h"

#include <fmt/core.h>
#include <cstring>

namespace wg::vulkan {
namespace {

// Only one thread at a time may record to a buffer, so the result needs no lock.
Recording& recording_of(Device& device, VkCommandBuffer buffer) {
  const std::lock_guard lock(device.mutex);
  std::shared_ptr<Recording>& recording = device.recordings[buffer];
  if (!recording) recording = std::make_shared<Recording>();
  return *recording;
}

}  // namespace

Recorder::Recorder(VkCommandBuffer buffer)
    : device(Device::of(buffer)), recording(recording_of(device, buffer)), buffer_(buffer) {}

Command& Recorder::add(Command::Kind kind, std::function<void(VkCommandBuffer)> record) {
  Command& command = recording.commands.emplace_back();
  command.kind = kind;
  command.record = std::move(record);
  return command;
}

void* Recorder::keep_bytes(const void* bytes, uint64_t size) {
  if (bytes == nullptr || size == 0) return nullptr;
  return std::memcpy(recording.arena.allocate(size), bytes, size);
}

void Recorder::drop_chain(const void*& chain) {
  if (chain == nullptr) return;
  recording.obstacle =
      fmt::format("has a command with a structure of type {} in its pNext",
                  static_cast<int>(static_cast<const VkBaseInStructure*>(chain)->sType));
  chain = nullptr;
}

bool Recorder::keep_views(VkRenderPassBeginInfo& info) {
  info.pClearValues = keep(info.pClearValues, info.clearValueCount);
  const auto* given = static_cast<const VkRenderPassAttachmentBeginInfo*>(info.pNext);
  if (given == nullptr || given->sType != VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO) {
    return false;
  }
  VkRenderPassAttachmentBeginInfo* views = keep(given);
  views->pAttachments = keep(views->pAttachments, views->attachmentCount);
  info.pNext = views;
  return true;
}

}  // namespace wg::vulkan
