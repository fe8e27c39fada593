// Buffers, images and samplers. Each buffer and image is also made one that can be copied from.
#include "vulkan/hooks/hooks.h"

namespace wg::vulkan {
namespace {

using Callbacks = const VkAllocationCallbacks*;

VkResult create_buffer(VkDevice handle, const VkBufferCreateInfo* info, Callbacks callbacks,
                       VkBuffer* made) {
  Device& device = Device::of(handle);
  VkBufferCreateInfo readable = *info;
  readable.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
  return remember(device, WG_NEXT(device, vkCreateBuffer)(handle, &readable, callbacks, made),
                  device.buffers, made, [&] {
                    return Buffer{++device.last_serial, info->size};
                  });
}

VkDeviceAddress get_buffer_address(VkDevice handle, const VkBufferDeviceAddressInfo* info) {
  Device& device = Device::of(handle);
  const VkDeviceAddress address = WG_NEXT(device, vkGetBufferDeviceAddress)(handle, info);
  const std::lock_guard lock(device.mutex);
  if (Buffer* buffer = device.buffers.get(info->buffer)) buffer->address = address;
  return address;
}

VkResult create_buffer_view(VkDevice handle, const VkBufferViewCreateInfo* info,
                            Callbacks callbacks, VkBufferView* made) {
  Device& device = Device::of(handle);
  return remember(device, WG_NEXT(device, vkCreateBufferView)(handle, info, callbacks, made),
                  device.buffer_views, made, [&] {
                    return BufferView{++device.last_serial, info->buffer, info->format,
                                      info->offset, info->range};
                  });
}

// Otherwise the host, another image or another API may fill it.
bool starts_blank(const VkImageCreateInfo& info) {
  constexpr VkFlags kShared = VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_ALIAS_BIT;
  const auto* chain = static_cast<const VkBaseInStructure*>(info.pNext);
  if (chain && chain->sType == VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO)
    chain = chain->pNext;
  return chain == nullptr && (info.flags & kShared) == 0 &&
         info.tiling == VK_IMAGE_TILING_OPTIMAL &&
         info.usage < VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT << 1 &&
         info.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED;
}

VkResult create_image(VkDevice handle, const VkImageCreateInfo* info, Callbacks callbacks,
                      VkImage* made) {
  Device& device = Device::of(handle);
  VkImageCreateInfo readable = *info;
  readable.usage = widened_usage(info->usage);
  const bool is_readable = (readable.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) != 0 &&
                           info->samples == VK_SAMPLE_COUNT_1_BIT;
  const auto describe = [&] {
    const Image image{info->format,      info->extent, info->mipLevels,
                      info->arrayLayers, is_readable,  ++device.last_serial};
    if (starts_blank(*info)) device.blanks.add(image.serial, image.levels * image.layers);
    return image;
  };
  return remember(device, WG_NEXT(device, vkCreateImage)(handle, &readable, callbacks, made),
                  device.images, made, describe);
}

void destroy_image(VkDevice handle, VkImage image, Callbacks callbacks) {
  Device& device = Device::of(handle);
  const std::lock_guard lock(device.mutex);
  if (const auto known = device.images.extract(image)) device.blanks.remove(known.mapped().serial);
  WG_NEXT(device, vkDestroyImage)(handle, image, callbacks);
}

VkResult create_view(VkDevice handle, const VkImageViewCreateInfo* info, Callbacks callbacks,
                     VkImageView* made) {
  Device& device = Device::of(handle);
  const auto describe = [&] {
    const Image* known = device.images.get(info->image);
    ImageView view{++device.last_serial, info->image,      known ? *known : Image(), info->viewType,
                   info->format,         info->components, info->subresourceRange};
    VkImageSubresourceRange& range = view.range;
    // A view of a volume's slices has more layers than its image.
    view.image.is_readable &= view.image.extent.depth == 1 || view.type == VK_IMAGE_VIEW_TYPE_3D;
    range.levelCount = std::min(range.levelCount, view.image.levels - range.baseMipLevel);
    range.layerCount = std::min(range.layerCount, view.image.layers - range.baseArrayLayer);
    return view;
  };
  return remember(device, WG_NEXT(device, vkCreateImageView)(handle, info, callbacks, made),
                  device.views, made, describe);
}

VkResult create_sampler(VkDevice handle, const VkSamplerCreateInfo* info, Callbacks callbacks,
                        VkSampler* made) {
  Device& device = Device::of(handle);
  const auto describe = [&] {
    Sampler sampler{++device.last_serial, *info};
    if (const auto* border = find_in_chain<VkSamplerCustomBorderColorCreateInfoEXT>(
            info->pNext, VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT)) {
      sampler.custom_border = border->customBorderColor;
    }
    const auto* reduction = find_in_chain<VkSamplerReductionModeCreateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);
    if (reduction && reduction->reductionMode != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
      sampler.lack = "takes a minimum or a maximum";
    }
    if (std::max(info->magFilter, info->minFilter) > VK_FILTER_LINEAR) sampler.lack = "is cubic";
    return sampler;
  };
  return remember(device, WG_NEXT(device, vkCreateSampler)(handle, info, callbacks, made),
                  device.samplers, made, describe);
}

VkResult create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR* info,
                          Callbacks callbacks, VkSwapchainKHR* made) {
  Device& device = Device::of(handle);
  VkSwapchainCreateInfoKHR readable = *info;
  readable.imageUsage = widened_usage(info->imageUsage);
  const auto [width, height] = info->imageExtent;
  return remember(
      device, WG_NEXT(device, vkCreateSwapchainKHR)(handle, &readable, callbacks, made),
      device.swapchains, made, [&] {
        return Image{info->imageFormat, {width, height, 1}, 1, info->imageArrayLayers, true};
      });
}

VkResult get_swapchain_images(VkDevice handle, VkSwapchainKHR swapchain, uint32_t* count,
                              VkImage* images) {
  Device& device = Device::of(handle);
  const VkResult result =
      WG_NEXT(device, vkGetSwapchainImagesKHR)(handle, swapchain, count, images);
  const std::lock_guard lock(device.mutex);
  for (uint32_t i = 0; result >= VK_SUCCESS && images != nullptr && i < *count; ++i) {
    device.images[images[i]] = device.swapchains[swapchain];
  }
  return result;
}

}  // namespace

std::vector<Hook> resource_hooks() {
  return {WG_HOOK(vkCreateBuffer, create_buffer),
          WG_HOOK(vkGetBufferDeviceAddress, get_buffer_address),
          WG_HOOK(vkCreateBufferView, create_buffer_view),
          WG_HOOK(vkCreateImage, create_image),
          WG_HOOK(vkCreateImageView, create_view),
          WG_HOOK(vkCreateSampler, create_sampler),
          WG_HOOK(vkCreateSwapchainKHR, create_swapchain),
          WG_HOOK(vkGetSwapchainImagesKHR, get_swapchain_images),
          WG_FORGETTING_HOOK(vkDestroyBuffer, buffers),
          WG_FORGETTING_HOOK(vkDestroyBufferView, buffer_views),
          WG_HOOK(vkDestroyImage, destroy_image),
          WG_FORGETTING_HOOK(vkDestroyImageView, views),
          WG_FORGETTING_HOOK(vkDestroySampler, samplers),
          WG_FORGETTING_HOOK(vkDestroySwapchainKHR, swapchains)};
}

}  // namespace wg::vulkan
