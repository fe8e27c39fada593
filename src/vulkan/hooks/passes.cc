// Render passes, framebuffers and dynamic rendering.
#include "vulkan/hooks/recorder.h"

namespace wg::vulkan {
namespace {

using Callbacks = const VkAllocationCallbacks*;
using Kind = Command::Kind;

template <class Info>
Pass describe(const Info& info) {
  Pass pass;
  for (const auto& given : std::span(info.pAttachments, info.attachmentCount)) {
    pass.attachments.push_back({VK_NULL_HANDLE,
                                given.loadOp,
                                given.stencilLoadOp,
                                given.storeOp == VK_ATTACHMENT_STORE_OP_STORE,
                                given.initialLayout,
                                given.finalLayout,
                                {},
                                given.stencilStoreOp == VK_ATTACHMENT_STORE_OP_STORE});
  }
  for (const auto& given : std::span(info.pSubpasses, info.subpassCount)) {
    Pass::Subpass& subpass = pass.subpasses.emplace_back();
    for (const auto& colour : std::span(given.pColorAttachments, given.colorAttachmentCount)) {
      subpass.colours.push_back(colour.attachment);
    }
    if (given.pDepthStencilAttachment) subpass.depth = given.pDepthStencilAttachment->attachment;
    if constexpr (requires { given.viewMask; }) pass.has_views |= given.viewMask != 0;
  }
  const auto* views = find_in_chain<VkRenderPassMultiviewCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  pass.has_views |= views != nullptr && views->subpassCount != 0 && views->pViewMasks[0] != 0;
  return pass;
}

VkResult create_pass(VkDevice handle, const VkRenderPassCreateInfo* info, Callbacks callbacks,
                     VkRenderPass* made) {
  Device& device = Device::of(handle);
  return remember(device, WG_NEXT(device, vkCreateRenderPass)(handle, info, callbacks, made),
                  device.passes, made, [&] { return describe(*info); });
}

VkResult create_pass2(VkDevice handle, const VkRenderPassCreateInfo2* info, Callbacks callbacks,
                      VkRenderPass* made) {
  Device& device = Device::of(handle);
  return remember(device, WG_NEXT(device, vkCreateRenderPass2)(handle, info, callbacks, made),
                  device.passes, made, [&] { return describe(*info); });
}

// An imageless one has to name its images' uses just as they were made.
VkResult create_framebuffer(VkDevice handle, const VkFramebufferCreateInfo* info,
                            Callbacks callbacks, VkFramebuffer* made) {
  Device& device = Device::of(handle);
  VkFramebufferCreateInfo changed = *info;
  VkFramebufferAttachmentsCreateInfo own{};
  std::vector<VkFramebufferAttachmentImageInfo> images;
  const bool is_imageless = (info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) != 0;
  if (const auto* given = find_in_chain<VkFramebufferAttachmentsCreateInfo>(
          info->pNext, VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO)) {
    own = *given;
    images.assign(own.pAttachmentImageInfos,
                  own.pAttachmentImageInfos + own.attachmentImageInfoCount);
    for (auto& image : images) image.usage = widened_usage(image.usage);
    own.pAttachmentImageInfos = images.data();
    changed.pNext = &own;
  }
  return remember(device, WG_NEXT(device, vkCreateFramebuffer)(handle, &changed, callbacks, made),
                  device.framebuffers, made, [&] {
                    return std::vector(
                        info->pAttachments,
                        info->pAttachments + (is_imageless ? 0 : info->attachmentCount));
                  });
}

Pass begun(Device& device, const VkRenderPassBeginInfo& info) {
  const std::lock_guard lock(device.mutex);
  Pass pass = device.passes[info.renderPass];
  pass.area = info.renderArea;
  std::span<const VkImageView> views = device.framebuffers[info.framebuffer];
  if (const auto* given = find_in_chain<VkRenderPassAttachmentBeginInfo>(
          info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
      given != nullptr && views.empty()) {
    views = {given->pAttachments, given->attachmentCount};
  }
  for (size_t i = 0; i < std::min(pass.attachments.size(), views.size()); ++i) {
    pass.attachments[i].view = views[i];
    if (i < info.clearValueCount) pass.attachments[i].clear = info.pClearValues[i];
  }
  return pass;
}

void note_filled(Device& device, VkImageView handle, Command& command) {
  const std::lock_guard lock(device.mutex);
  if (const ImageView* view = device.views.get(handle)) {
    for (const Stretch& level : stretches_of(view->image, view->range))
      command.fills.push_back(level);
  }
}

void note_pass(Device& device, Pass pass, Command& command) {
  for (const Attachment& each : pass.attachments) {
    if (each.is_stored || each.is_stencil_stored) note_filled(device, each.view, command);
  }
  command.detail = std::move(pass);
}

// Each of these is recorded again with its contents inline, as secondary buffers are.
constexpr VkSubpassBeginInfo kInline{VK_STRUCTURE_TYPE_SUBPASS_BEGIN_INFO};

void begin_pass(VkCommandBuffer buffer, const VkRenderPassBeginInfo* info, VkSubpassContents how) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdBeginRenderPass);
  next(buffer, info, how);
  note_pass(recorder.device, begun(recorder.device, *info),
            recorder.add(next, Kind::BeginPass, recorder.keep_all(info, kInline.contents)));
}

void begin_pass2(VkCommandBuffer buffer, const VkRenderPassBeginInfo* info,
                 const VkSubpassBeginInfo* how) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdBeginRenderPass2);
  next(buffer, info, how);
  note_pass(recorder.device, begun(recorder.device, *info),
            recorder.add(next, Kind::BeginPass, recorder.keep_all(info, &kInline)));
}

void next_subpass(VkCommandBuffer buffer, VkSubpassContents how) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdNextSubpass);
  next(buffer, how);
  recorder.add(next, Kind::NextSubpass, recorder.keep_all(kInline.contents));
}

void next_subpass2(VkCommandBuffer buffer, const VkSubpassBeginInfo* how,
                   const VkSubpassEndInfo* end) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdNextSubpass2);
  next(buffer, how, end);
  recorder.add(next, Kind::NextSubpass, recorder.keep_all(&kInline, end));
}

Pass begun(const VkRenderingInfo& info) {
  Pass pass{.subpasses = {{}}, .area = info.renderArea, .has_views = info.viewMask != 0};
  const auto is_used = [](const VkRenderingAttachmentInfo* given) {
    return given != nullptr && given->imageView != VK_NULL_HANDLE;
  };
  const auto add = [&](const VkRenderingAttachmentInfo* given) -> uint32_t {
    if (!is_used(given)) return VK_ATTACHMENT_UNUSED;
    pass.attachments.push_back({given->imageView, given->loadOp, VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                given->storeOp == VK_ATTACHMENT_STORE_OP_STORE, given->imageLayout,
                                given->imageLayout, given->clearValue});
    return pass.attachments.size() - 1;
  };
  Pass::Subpass& only = pass.subpasses[0];
  for (uint32_t i = 0; i < info.colorAttachmentCount; ++i) {
    only.colours.push_back(add(&info.pColorAttachments[i]));
  }
  const VkRenderingAttachmentInfo* stencil = info.pStencilAttachment;
  only.depth = add(is_used(info.pDepthAttachment) ? info.pDepthAttachment : stencil);
  if (is_used(stencil)) {
    pass.attachments.back().stencil_load = stencil->loadOp;
    pass.attachments.back().is_stencil_stored = stencil->storeOp == VK_ATTACHMENT_STORE_OP_STORE;
    pass.attachments.back().clear.depthStencil.stencil = stencil->clearValue.depthStencil.stencil;
  }
  return pass;
}

void begin_rendering(VkCommandBuffer buffer, const VkRenderingInfo* info) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdBeginRendering);
  next(buffer, info);
  VkRenderingInfo* kept = recorder.keep(info);
  kept->flags &= ~VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
  if (kept->flags != 0) recorder.recording.obstacle = "suspends or resumes a render pass";
  Command& command = recorder.add(next, Kind::BeginPass, std::tuple(kept));
  note_pass(recorder.device, begun(*info), command);
  const auto note_resolved = [&](const VkRenderingAttachmentInfo* given) {
    if (given == nullptr || given->resolveMode == VK_RESOLVE_MODE_NONE) return;
    note_filled(recorder.device, given->resolveImageView, command);
  };
  for (uint32_t i = 0; i < info->colorAttachmentCount; ++i)
    note_resolved(&info->pColorAttachments[i]);
  note_resolved(info->pDepthAttachment);
  note_resolved(info->pStencilAttachment);
}

}  // namespace

std::vector<Hook> pass_hooks() {
  return {WG_HOOK(vkCreateRenderPass, create_pass),
          WG_HOOK(vkCreateRenderPass2, create_pass2),
          WG_HOOK(vkCreateFramebuffer, create_framebuffer),
          WG_FORGETTING_HOOK(vkDestroyRenderPass, passes),
          WG_FORGETTING_HOOK(vkDestroyFramebuffer, framebuffers),
          WG_HOOK(vkCmdBeginRenderPass, begin_pass),
          WG_HOOK(vkCmdBeginRenderPass2, begin_pass2),
          WG_HOOK(vkCmdBeginRendering, begin_rendering),
          WG_HOOK(vkCmdNextSubpass, next_subpass),
          WG_HOOK(vkCmdNextSubpass2, next_subpass2),
          WG_COPIED_HOOK(vkCmdEndRenderPass, EndPass),
          WG_COPIED_HOOK(vkCmdEndRenderPass2, EndPass),
          WG_COPIED_HOOK(vkCmdEndRendering, EndPass)};
}

}  // namespace wg::vulkan
