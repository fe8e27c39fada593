#pragma once

#include <vulkan/vulkan_core.h>

#include <string>

namespace wg::vulkan {

// As Vulkan writes it, less its prefix: "B8G8R8A8_SRGB". A compressed one is named by its family.
// Throws Skip for one that we lack.
[[nodiscard]] std::string format_name(VkFormat format, VkImageAspectFlags aspect);

}  // namespace wg::vulkan
