#include "vulkan/frame/format_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "vulkan/work/formats.h"

namespace wg::vulkan {
namespace {

// By the last format of each.
constexpr std::pair<VkFormat, const char*> kCompressions[] = {
    {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, "BC1"},    {VK_FORMAT_BC2_SRGB_BLOCK, "BC2"},
    {VK_FORMAT_BC3_SRGB_BLOCK, "BC3"},         {VK_FORMAT_BC4_SNORM_BLOCK, "BC4"},
    {VK_FORMAT_BC5_SNORM_BLOCK, "BC5"},        {VK_FORMAT_BC6H_SFLOAT_BLOCK, "BC6H"},
    {VK_FORMAT_BC7_SRGB_BLOCK, "BC7"},         {VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK, "ETC2"},
    {VK_FORMAT_EAC_R11G11_SNORM_BLOCK, "EAC"}, {VK_FORMAT_ASTC_12x12_SRGB_BLOCK, "ASTC"}};
// By Format::Number.
constexpr const char* kNumberNames[] = {"UNORM", "SNORM", "USCALED", "SSCALED", "UINT",
                                        "SINT",  "SRGB",  "SFLOAT",  "UFLOAT"};

}  // namespace

std::string format_name(VkFormat format, VkImageAspectFlags aspect) {
  for (const auto& [last, name] : kCompressions) {
    if (Format::is_compressed(format) && format <= last) return name;
  }
  if (format == VK_FORMAT_B10G11R11_UFLOAT_PACK32) return "B10G11R11_UFLOAT";
  if (format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32) return "E5B9G9R9_UFLOAT";
  const Format own = Format::of(format, aspect);
  const char* letters = aspect == VK_IMAGE_ASPECT_COLOR_BIT   ? "RGBA"
                        : aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? "D"
                                                              : "S";
  // Channels that are not whole bytes are named from the highest bits down.
  const int order = own.channels[0].bits % 8 == 0 ? 1 : -1;
  std::map<int, std::string> parts;
  for (size_t i = 0; i < own.channels.size() && own.channels[i].bits != 0; ++i) {
    parts[order * own.channels[i].shift] = fmt::format("{}{}", letters[i], own.channels[i].bits);
  }
  std::string name;
  for (const auto& [place, part] : parts) name += part;
  return name + "_" + kNumberNames[static_cast<size_t>(own.number)];
}

}  // namespace wg::vulkan
