#include "engine/images/texel.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/arithmetic/extreme.h"
#include "engine/arithmetic/half.h"
#include "engine/images/blocks.h"

namespace wg::engine {
namespace {

using arithmetic::F16;
using ir::Encoding;
using ir::Packing;

constexpr uint32_t kAlpha = 3;

// What an H100 gives for each sRGB code, in units of 2^-14: the curve, to 7 or 8 significant bits.
constexpr float kSrgbUnit = 0x1p-14F;
constexpr std::array<uint16_t, 256> kSrgb{
    0,     5,     10,    15,    20,    25,    30,    35,    40,    45,    50,    55,    60,
    66,    72,    78,    85,    92,    99,    107,   115,   123,   131,   140,   150,   159,
    169,   180,   190,   201,   213,   224,   236,   250,   262,   276,   290,   304,   318,
    332,   348,   364,   380,   396,   412,   430,   448,   466,   484,   504,   524,   544,
    564,   584,   604,   624,   648,   672,   692,   716,   740,   764,   788,   816,   840,
    864,   896,   920,   944,   976,   1000,  1032,  1064,  1088,  1120,  1152,  1184,  1216,
    1248,  1280,  1312,  1352,  1384,  1416,  1456,  1488,  1528,  1560,  1600,  1640,  1672,
    1712,  1752,  1792,  1832,  1872,  1920,  1952,  2000,  2048,  2080,  2128,  2176,  2224,
    2272,  2320,  2368,  2416,  2464,  2512,  2560,  2608,  2656,  2704,  2752,  2816,  2864,
    2912,  2976,  3024,  3072,  3136,  3184,  3248,  3296,  3360,  3424,  3472,  3536,  3600,
    3664,  3712,  3776,  3840,  3904,  3968,  4032,  4096,  4160,  4224,  4288,  4352,  4416,
    4512,  4576,  4640,  4704,  4768,  4864,  4928,  4992,  5056,  5152,  5216,  5280,  5376,
    5440,  5536,  5600,  5696,  5760,  5824,  5920,  6016,  6080,  6176,  6240,  6336,  6400,
    6496,  6592,  6688,  6752,  6848,  6944,  7008,  7104,  7200,  7296,  7392,  7488,  7584,
    7680,  7744,  7872,  7936,  8064,  8128,  8256,  8320,  8448,  8512,  8640,  8768,  8832,
    8960,  9024,  9152,  9280,  9344,  9472,  9600,  9664,  9792,  9920,  9984,  10112, 10240,
    10304, 10432, 10560, 10688, 10816, 10880, 11008, 11136, 11264, 11392, 11456, 11584, 11712,
    11840, 11968, 12096, 12224, 12352, 12480, 12608, 12736, 12864, 12992, 13120, 13248, 13376,
    13504, 13632, 13760, 13888, 14016, 14144, 14272, 14400, 14528, 14656, 14848, 14976, 15104,
    15232, 15360, 15488, 15616, 15744, 16000, 16128, 16256, 16384};

bool has_sign(ir::TexelFormat format) {
  return format.encoding == Encoding::Signed || format.encoding == Encoding::SignedNormal;
}

uint32_t extended(uint32_t value, uint32_t bits, bool is_signed) {
  const uint32_t spare = 32 - bits;
  return is_signed ? static_cast<int32_t>(value << spare) >> spare : value << spare >> spare;
}

uint32_t bits_in_channel(ir::TexelFormat format, uint32_t channel) {
  if (format.packing == Packing::Rgb10A2) return channel == kAlpha ? 2 : 10;
  return stored_bits(format);
}

// The number that stands for 1.
uint32_t unit_of(ir::TexelFormat format, uint32_t channel) {
  return ~0U >> (32 - bits_in_channel(format, channel) + (has_sign(format) ? 1 : 0));
}

uint32_t widened(uint32_t field, uint32_t channel) {
  return channel == kAlpha ? field * 0x5555 : field << 6 | field >> 4;
}

uint32_t half_towards_zero(uint32_t bits) {
  const auto value = std::bit_cast<float>(bits);
  if (std::isnan(value)) return (bits >> 16 & 0x8000) | 0x7c00 | std::max(bits >> 13 & 0x3ff, 1U);
  const uint32_t nearest = F16::narrow(value);
  return nearest - (std::abs(F16::widen(nearest)) > std::abs(value) ? 1 : 0);
}

// The float is first cut to four more bits than the channel has.
uint32_t fraction_of(float value, ir::TexelFormat format, uint32_t channel) {
  if (std::isnan(value)) return 0;
  const uint32_t bits = std::bit_width(unit_of(format, channel));
  const float size = std::min(has_sign(format) ? std::abs(value) : std::max(value, 0.0F), 1.0F);
  const auto fixed = static_cast<uint64_t>(std::ldexp(size, static_cast<int>(bits) + 4));
  const auto whole = static_cast<uint32_t>((fixed - (fixed >> bits) + 7) >> 4);
  return value < 0 ? -whole : whole;
}

float curved(float linear) {
  return linear <= 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
}

// For a format that is read as floats.
uint32_t stored_for(ir::TexelFormat format, uint32_t channel, uint32_t bits) {
  if (format.encoding == Encoding::Float)
    return format.channel_bytes == 2 ? half_towards_zero(bits) : bits;
  const auto value = std::bit_cast<float>(bits);
  if (!is_curved(format, channel)) return fraction_of(value, format, channel);
  return value > 0 ? std::lround(curved(std::min(value, 1.0F)) * 255) : 0;
}

}  // namespace

Channels read_texel(ir::TexelFormat format, const std::byte* bytes, uint32_t within) {
  if (format.has_blocks()) return read_block(format, bytes, within);
  const auto number = [&]<typename Stored>(Stored value, uint32_t index) {
    std::memcpy(&value, bytes + index * sizeof value, sizeof value);
    return value;
  };
  Channels channels{};
  for (uint32_t channel = 0; channel < format.channels; ++channel) {
    if (format.packing == Packing::Rgb10A2) {
      channels[channel] = widened(number(uint32_t{}, 0) >> 10 * channel & 0x3ff, channel);
    } else if (format.channel_bytes == 4) {
      channels[channel] = number(uint32_t{}, channel);
    } else {
      const uint32_t value =
          format.channel_bytes == 2 ? number(uint16_t{}, channel) : number(uint8_t{}, channel);
      channels[channel] = extended(value, stored_bits(format), has_sign(format));
    }
  }
  return channels;
}

Channels border_texel(ir::TexelFormat format, const ir::Sampler& sampler) {
  Channels channels{};
  for (uint32_t channel = 0; channel < format.channels; ++channel) {
    const uint32_t given = sampler.border[channel];
    uint32_t& stored = channels[channel];
    stored = format.is_integer() ? extended(given, stored_bits(format), has_sign(format))
                                 : stored_for(format, channel, given);
    if (format.packing == Packing::Rgb10A2) stored = widened(stored, channel);
  }
  return channels;
}

uint32_t value_of(ir::TexelFormat format, uint32_t channel, uint32_t stored) {
  if (format.is_integer()) return stored;
  if (format.encoding == Encoding::Float) {
    return format.channel_bytes == 2 ? std::bit_cast<uint32_t>(F16::widen(stored)) : stored;
  }
  if (is_curved(format, channel)) {
    return std::bit_cast<uint32_t>(static_cast<float>(kSrgb[stored % kSrgb.size()]) * kSrgbUnit);
  }
  const int32_t number =
      static_cast<int32_t>(stored) >> (stored_bits(format) - bits_in_channel(format, channel));
  const float fraction = static_cast<float>(number) / static_cast<float>(unit_of(format, channel));
  return std::bit_cast<uint32_t>(std::max(fraction, -1.0F));
}

Channels encode_texel(ir::TexelFormat format, const Channels& values) {
  Channels words{};
  uint32_t position = 0;
  for (uint32_t channel = 0; channel < format.channels; ++channel) {
    const uint32_t bits = bits_in_channel(format, channel);
    const int64_t most = unit_of(format, channel);
    uint32_t stored = values[channel];
    if (format.encoding == Encoding::Unsigned) {
      stored = std::min<int64_t>(stored, most);
    } else if (format.encoding == Encoding::Signed) {
      stored = std::clamp<int64_t>(static_cast<int32_t>(stored), -most - 1, most);
    } else {
      stored = stored_for(format, channel, stored);
    }
    words[position / 32] |= extended(stored, bits, false) << position % 32;
    position += bits;
  }
  return words;
}

}  // namespace wg::engine
