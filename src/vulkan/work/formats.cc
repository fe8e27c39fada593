#include "vulkan/work/formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "vulkan/device_link.h"

namespace wg::vulkan {
namespace {

using Number = Format::Number;
using Channels = std::array<Format::Channel, 4>;

// Formats that differ only in their kind of number, and are numbered one after another.
struct Family {
  VkFormat first;
  VkFormat last;
  uint32_t bytes;
  Channels channels;
  Number first_number = Number::UnsignedNormal;
};

constexpr Channels in_order(uint8_t count, uint8_t bits) {
  Channels channels{};
  for (uint8_t i = 0; i < count; ++i) channels[i] = {static_cast<uint8_t>(i * bits), bits};
  return channels;
}

constexpr Family alone(VkFormat format, uint32_t bytes, Channels channels,
                       Number number = Number::UnsignedNormal) {
  return {format, format, bytes, channels, number};
}

constexpr Family kFamilies[] = {
    alone(VK_FORMAT_R4G4_UNORM_PACK8, 1, {{{4, 4}, {0, 4}}}),
    alone(VK_FORMAT_R4G4B4A4_UNORM_PACK16, 2, {{{12, 4}, {8, 4}, {4, 4}, {0, 4}}}),
    alone(VK_FORMAT_B4G4R4A4_UNORM_PACK16, 2, {{{4, 4}, {8, 4}, {12, 4}, {0, 4}}}),
    alone(VK_FORMAT_A4R4G4B4_UNORM_PACK16, 2, {{{8, 4}, {4, 4}, {0, 4}, {12, 4}}}),
    alone(VK_FORMAT_A4B4G4R4_UNORM_PACK16, 2, in_order(4, 4)),
    alone(VK_FORMAT_R5G6B5_UNORM_PACK16, 2, {{{11, 5}, {5, 6}, {0, 5}}}),
    alone(VK_FORMAT_B5G6R5_UNORM_PACK16, 2, {{{0, 5}, {5, 6}, {11, 5}}}),
    alone(VK_FORMAT_R5G5B5A1_UNORM_PACK16, 2, {{{11, 5}, {6, 5}, {1, 5}, {0, 1}}}),
    alone(VK_FORMAT_B5G5R5A1_UNORM_PACK16, 2, {{{1, 5}, {6, 5}, {11, 5}, {0, 1}}}),
    alone(VK_FORMAT_A1R5G5B5_UNORM_PACK16, 2, {{{10, 5}, {5, 5}, {0, 5}, {15, 1}}}),
    {VK_FORMAT_R8_UNORM, VK_FORMAT_R8_SRGB, 1, in_order(1, 8)},
    {VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8_SRGB, 2, in_order(2, 8)},
    {VK_FORMAT_R8G8B8_UNORM, VK_FORMAT_R8G8B8_SRGB, 3, in_order(3, 8)},
    {VK_FORMAT_B8G8R8_UNORM, VK_FORMAT_B8G8R8_SRGB, 3, {{{16, 8}, {8, 8}, {0, 8}}}},
    {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB, 4, in_order(4, 8)},
    {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB, 4, {{{16, 8}, {8, 8}, {0, 8}, {24, 8}}}},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, VK_FORMAT_A8B8G8R8_SRGB_PACK32, 4, in_order(4, 8)},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32,
     VK_FORMAT_A2R10G10B10_SINT_PACK32,
     4,
     {{{20, 10}, {10, 10}, {0, 10}, {30, 2}}}},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32,
     VK_FORMAT_A2B10G10R10_SINT_PACK32,
     4,
     {{{0, 10}, {10, 10}, {20, 10}, {30, 2}}}},
    {VK_FORMAT_R16_UNORM, VK_FORMAT_R16_SFLOAT, 2, in_order(1, 16)},
    {VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16_SFLOAT, 4, in_order(2, 16)},
    {VK_FORMAT_R16G16B16_UNORM, VK_FORMAT_R16G16B16_SFLOAT, 6, in_order(3, 16)},
    {VK_FORMAT_R16G16B16A16_UNORM, VK_FORMAT_R16G16B16A16_SFLOAT, 8, in_order(4, 16)},
    {VK_FORMAT_R32_UINT, VK_FORMAT_R32_SFLOAT, 4, in_order(1, 32), Number::Unsigned},
    {VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32_SFLOAT, 8, in_order(2, 32), Number::Unsigned},
    {VK_FORMAT_R32G32B32_UINT, VK_FORMAT_R32G32B32_SFLOAT, 12, in_order(3, 32), Number::Unsigned},
    {VK_FORMAT_R32G32B32A32_UINT, VK_FORMAT_R32G32B32A32_SFLOAT, 16, in_order(4, 32),
     Number::Unsigned},
    alone(VK_FORMAT_B10G11R11_UFLOAT_PACK32, 4, {{{0, 11}, {11, 11}, {22, 10}}}, Number::Float),
    alone(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 4, in_order(3, 9), Number::SharedExponent),
    alone(VK_FORMAT_D16_UNORM, 2, in_order(1, 16)),
    alone(VK_FORMAT_D16_UNORM_S8_UINT, 2, in_order(1, 16)),
    alone(VK_FORMAT_X8_D24_UNORM_PACK32, 4, in_order(1, 24)),
    alone(VK_FORMAT_D24_UNORM_S8_UINT, 4, in_order(1, 24)),
    alone(VK_FORMAT_D32_SFLOAT, 4, in_order(1, 32), Number::Float),
    alone(VK_FORMAT_D32_SFLOAT_S8_UINT, 4, in_order(1, 32), Number::Float),
};

uint32_t ones(uint32_t bits) { return ~0U >> (32 - bits); }
int32_t extended(uint32_t raw, uint32_t bits) {
  return static_cast<int32_t>(raw << (32 - bits)) >> (32 - bits);
}

float from_srgb(uint32_t raw) {
  static const std::array<float, 256> table = [] {
    std::array<float, 256> all{};
    for (size_t i = 0; i < all.size(); ++i) {
      const double value = i / 255.0;
      all[i] = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    }
    return all;
  }();
  return table[raw];
}

// The floats of 10 and 11 bits are halves with no sign and fewer digits.
uint32_t decode_channel(Number number, uint32_t raw, uint32_t bits) {
  switch (number) {
    case Number::UnsignedNormal:
      return bits_of(static_cast<float>(raw) / static_cast<float>(ones(bits)));
    case Number::SignedNormal:
      return bits_of(std::max(extended(raw, bits) / static_cast<float>(ones(bits - 1)), -1.0F));
    case Number::UnsignedScaled:
      return bits_of(static_cast<float>(raw));
    case Number::SignedScaled:
      return bits_of(static_cast<float>(extended(raw, bits)));
    case Number::Signed:
      return extended(raw, bits);
    case Number::Srgb:
      return bits_of(from_srgb(raw));
    case Number::Float:
      if (bits == 32) return raw;
      return bits_of(
          std::bit_cast<_Float16>(static_cast<uint16_t>(bits == 16 ? raw : raw << (15 - bits))));
    default:
      return raw;
  }
}

uint32_t encode_channel(Number number, uint32_t word, uint32_t bits) {
  const float real = real_of(word);
  const double unit = real > 0 ? std::min(real, 1.0F) : 0;
  switch (number) {
    case Number::UnsignedNormal:
      return static_cast<uint32_t>(std::llround(unit * ones(bits)));
    case Number::SignedNormal:
      return std::isnan(real) ? 0 : std::lrint(std::clamp(real, -1.0F, 1.0F) * ones(bits - 1));
    case Number::Srgb:
      return std::lrint(
          255 * (unit <= 0.0031308 ? unit * 12.92 : 1.055 * std::pow(unit, 1 / 2.4) - 0.055));
    case Number::Unsigned:
      return std::min(word, ones(bits));
    case Number::Signed:
      return std::clamp<int32_t>(word, ~ones(bits - 1), ones(bits - 1));
    case Number::Float: {
      if (bits == 32) return word;
      const auto half = std::bit_cast<uint16_t>(static_cast<_Float16>(real));
      return bits == 16 ? half : real < 0 ? 0 : half >> (15 - bits);
    }
    default:
      return word;
  }
}

Number number_of(const Format& format, size_t channel) {
  return format.number == Number::Srgb && channel == 3 ? Number::UnsignedNormal : format.number;
}

}  // namespace

Format Format::of(VkFormat format, VkImageAspectFlags aspect) {
  if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT) return {1, Number::Unsigned, in_order(1, 8)};
  for (const Family& family : kFamilies) {
    if (format < family.first || format > family.last) continue;
    auto number =
        static_cast<Number>(static_cast<int>(family.first_number) + format - family.first);
    if (number == Number::Srgb && family.channels[0].bits != 8) number = Number::Float;
    return {family.bytes, number, family.channels};
  }
  throw Skip{fmt::format("VkFormat {}{} is not supported", static_cast<int>(format),
                         is_compressed(format) ? ", a compressed one," : "")};
}

VkImageAspectFlags Format::aspects_of(VkFormat format) {
  if (format < VK_FORMAT_D16_UNORM || format > VK_FORMAT_D32_SFLOAT_S8_UINT) {
    return VK_IMAGE_ASPECT_COLOR_BIT;
  }
  return (format != VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
         (format >= VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

bool Format::is_compressed(VkFormat format) {
  return format >= VK_FORMAT_BC1_RGB_UNORM_BLOCK && format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK;
}

// No channel lies across two words.
Texel Format::decode(const std::byte* from) const {
  Texel words{};
  std::memcpy(words.data(), from, bytes);
  Texel texel{0, 0, 0, is_integer() ? 1 : bits_of(1)};
  for (size_t i = 0; i < channels.size() && channels[i].bits != 0; ++i) {
    const auto [shift, bits] = channels[i];
    const uint32_t raw = words[shift / 32] >> shift % 32 & ones(bits);
    constexpr int kSharedBias = 24;
    texel[i] = number == Number::SharedExponent
                   ? bits_of(std::ldexp(raw, static_cast<int>(words[0] >> 27) - kSharedBias))
                   : decode_channel(number_of(*this, i), raw, bits);
  }
  return texel;
}

void Format::encode(const Texel& texel, std::byte* to) const {
  Texel words{};
  for (size_t i = 0; i < channels.size() && channels[i].bits != 0; ++i) {
    const auto [shift, bits] = channels[i];
    words[shift / 32] |= (encode_channel(number_of(*this, i), texel[i], bits) & ones(bits))
                         << shift % 32;
  }
  std::memcpy(to, words.data(), bytes);
}

Texel Format::rounded(const Texel& texel) const {
  std::array<std::byte, sizeof texel> stored{};
  encode(texel, stored.data());
  return decode(stored.data());
}

std::string Format::text(const Texel& texel) const {
  std::string all;
  for (size_t i = 0; i < channels.size() && channels[i].bits != 0; ++i) {
    all += i == 0 ? "" : ", ";
    all += number == Number::Signed     ? std::to_string(static_cast<int32_t>(texel[i]))
           : number == Number::Unsigned ? std::to_string(texel[i])
                                        : fmt::format("{:.6g}", real_of(texel[i]));
  }
  return channels[1].bits == 0 ? all : "(" + all + ")";
}

}  // namespace wg::vulkan
