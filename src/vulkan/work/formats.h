// Turns texels and vertex attributes of Vulkan's formats into four words each, and back.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <bit>
#include <cstddef>
#include <string>

namespace wg::vulkan {

// Floats, or integers if the format has those. Depth is the first, and stencil the second.
using Texel = std::array<uint32_t, 4>;

[[nodiscard]] inline float real_of(uint32_t bits) { return std::bit_cast<float>(bits); }
[[nodiscard]] inline uint32_t bits_of(float real) { return std::bit_cast<uint32_t>(real); }

struct Format {
  // In the order in which Vulkan numbers a layout's formats.
  enum class Number : uint8_t {
    // clang-format off
    UnsignedNormal, SignedNormal, UnsignedScaled, SignedScaled, Unsigned, Signed, Srgb, Float,
    SharedExponent,
    // clang-format on
  };
  struct Channel {
    uint8_t shift = 0;
    uint8_t bits = 0;  // 0 if there is none.
  };

  // For a format that has depth or stencil, it is that of one aspect, as a copy gives it. Throws
  // Skip for one that we lack.
  [[nodiscard]] static Format of(VkFormat format, VkImageAspectFlags aspect = 0);
  [[nodiscard]] static VkImageAspectFlags aspects_of(VkFormat format);
  [[nodiscard]] static bool is_compressed(VkFormat format);

  [[nodiscard]] bool is_integer() const {
    return number == Number::Unsigned || number == Number::Signed;
  }
  [[nodiscard]] Texel decode(const std::byte* from) const;
  void encode(const Texel& texel, std::byte* to) const;
  // What would be read back after it had been written.
  [[nodiscard]] Texel rounded(const Texel& texel) const;
  // "(0.5, 0, 1, 1)"
  [[nodiscard]] std::string text(const Texel& texel) const;

  uint32_t bytes = 0;
  Number number = Number::UnsignedNormal;
  std::array<Channel, 4> channels{};
};

}  // namespace wg::vulkan
