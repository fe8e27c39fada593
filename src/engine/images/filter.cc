// Apart from the exact sums, this is the arithmetic of an H100's texture unit, as fitted to its
// results. docs/textures.md describes it.
#include "engine/images/filter.h"

#include <algorithm>
#include <cmath>

namespace wg::engine {
namespace {

using ir::Encoding;
using Taps = std::span<const Tap>;
using Values = std::array<uint32_t, Footprint::kMostTaps>;

constexpr uint32_t kSign = 1U << 31;
constexpr uint32_t kInfinity = 0x7f80'0000;
constexpr int kBias = 127;
constexpr int kFractionBits = 23;

// A format of floats, and the adder for it.
struct Adder {
  int bits;            // Of a result's significand.
  int aligned_bits;    // That the largest texel of a quad has, once they are aligned.
  int least_exponent;  // Of a normal number, with a float's bias.
  uint32_t nan;
};
constexpr Adder kSingles{24, 28, 1, 0x7fff'ffff};
constexpr Adder kHalves{11, 15, kBias - 14, 0x7fff'e000};
constexpr Adder kSrgbs{11, 8, kBias - 14, 0x7fff'e000};
// How many more bits than those the sum of several quads keeps.
constexpr int kCarriedBits = 11;

int exponent_of(uint32_t bits) { return static_cast<int>(bits >> kFractionBits & 0xff); }

int64_t shifted(int64_t value, int left) {
  return left >= 0 ? value << left : value >> std::min(-left, 63);
}

// The float nearest to `sum` times 2^scale, with ties away from zero.
uint32_t rounded(int64_t sum, int scale, const Adder& adder) {
  const uint32_t sign = sum < 0 ? kSign : 0;
  int64_t size = std::abs(sum);
  const int width = std::bit_width(static_cast<uint64_t>(size));
  int dropped = width - adder.bits;
  if (adder.bits != kSingles.bits) {
    dropped = std::max(dropped, adder.least_exponent - kBias + 1 - adder.bits - scale);
  }
  if (dropped > 0) size = ((size >> (dropped - 1)) + 1) >> 1 << dropped;
  const uint32_t whole = std::bit_cast<uint32_t>(static_cast<float>(size));
  const bool is_flushed = size == 0 || exponent_of(whole) + scale <= 0;
  return sign | (is_flushed ? 0 : whole + (static_cast<uint32_t>(scale) << kFractionBits));
}

uint32_t blend_specials(Taps taps, const Values& values, const Adder& adder) {
  float sum = 0;
  for (size_t i = 0; i < taps.size(); ++i) {
    if ((values[i] & kInfinity) == kInfinity) sum += std::bit_cast<float>(values[i]);
  }
  return std::isnan(sum) ? adder.nan : std::bit_cast<uint32_t>(sum);
}

// Each quad's texels are cut to the largest exponent of their `scales`, and then the quads' sums to
// a common one. An infinity or a NaN counts even if its weight has been rounded to nothing.
uint32_t blend_floats(Taps taps, const Values& values, const Values& scales, const Adder& adder) {
  std::array<int, Footprint::kMostQuads> exponents{};
  uint32_t signs = kSign;
  for (size_t i = 0; i < taps.size(); ++i) {
    if ((values[i] & kInfinity) == kInfinity) return blend_specials(taps, values, adder);
    if (taps[i].parts == 0) continue;
    int& exponent = exponents[taps[i].quad];
    exponent = std::max({exponent, exponent_of(scales[i]), adder.least_exponent});
    signs &= values[i];
  }

  std::array<int64_t, Footprint::kMostQuads> sums{};
  for (size_t i = 0; i < taps.size(); ++i) {
    if (taps[i].parts == 0) continue;
    const int exponent = exponent_of(values[i]);
    const int64_t significand = exponent == 0 ? 0 : (values[i] & 0x7f'ffff) | 1U << kFractionBits;
    const int64_t aligned = shifted(
        significand, adder.aligned_bits - kSingles.bits - (exponents[taps[i].quad] - exponent));
    sums[taps[i].quad] += ((values[i] & kSign) != 0 ? -aligned : aligned) * taps[i].parts;
  }
  int common = 0;
  int64_t sum = 0;
  for (size_t quad = 0; quad <= taps.back().quad; ++quad) {
    const int raised = std::max(common, kBias + ((exponents[quad] - kBias + 3) & ~3));
    sum = shifted(sum, common - raised) +
          shifted(sums[quad], kCarriedBits - kWeightBits - (raised - exponents[quad]));
    common = raised;
  }
  if (sum == 0) return signs;
  return rounded(sum, common - kBias + 1 - adder.aligned_bits - kCarriedBits, adder);
}

// Fractions are blended to 16 bits.
uint32_t blend_numbers(ir::TexelFormat format, Taps taps, const Values& values) {
  const bool is_signed =
      format.encoding == Encoding::Signed || format.encoding == Encoding::SignedNormal;
  int64_t sum = 0;
  for (size_t i = 0; i < taps.size(); ++i) {
    sum += (is_signed ? int64_t{static_cast<int32_t>(values[i])} : values[i]) * taps[i].parts;
  }
  const uint32_t bits = stored_bits(format);
  int64_t result = (sum + (bits == 32 ? 0 : kWholeWeight / 2)) >> kWeightBits;
  if (format.is_integer()) return result;
  if (bits == 8) result = sum + (is_signed ? (sum + (sum >> 12 << 4) + 64) >> 7 : result);
  const float fraction = static_cast<float>(result) / (is_signed ? 32767.0F : 65535.0F);
  return std::bit_cast<uint32_t>(std::max(fraction, -1.0F));
}

uint32_t blend_exactly(Taps taps, const Values& values) {
  float sum = 0;
  for (size_t i = 0; i < taps.size(); ++i) sum += taps[i].weight * std::bit_cast<float>(values[i]);
  return std::bit_cast<uint32_t>(sum);
}

uint32_t blend(ir::TexelFormat format, uint32_t channel, Taps taps, Values& values) {
  const bool is_srgb = is_curved(format, channel);
  if (format.encoding != Encoding::Float && !is_srgb) return blend_numbers(format, taps, values);
  if (format.channel_bytes == 4) return blend_floats(taps, values, values, kSingles);
  Values scales;
  for (size_t i = 0; i < taps.size(); ++i) {
    // Each eight sRGB codes share an exponent.
    scales[i] = value_of(format, channel, values[i] | (is_srgb ? 7 : 0));
    values[i] = value_of(format, channel, values[i]);
  }
  return blend_floats(taps, values, scales, is_srgb ? kSrgbs : kHalves);
}

bool holds(ir::Comparison comparison, float a, float b) {
  using enum ir::Comparison;
  switch (comparison) {
    case Equal:
      return a == b;
    case NotEqual:
      return a != b;
    case Less:
      return a < b;
    case LessEqual:
      return a <= b;
    case Greater:
      return a > b;
    case GreaterEqual:
      return a >= b;
    default:
      return comparison == BothNumbers;
  }
}

}  // namespace

Channels filter(ir::TexelFormat format, const ir::Sampler& sampler, const Lookup& lookup,
                const Footprint& footprint, const Channels* texels) {
  const Taps taps = footprint.taps();
  const auto value = [&](size_t tap, uint32_t channel) {
    const uint32_t bits = value_of(format, channel, texels[tap][channel]);
    if (!lookup.form.compares) return bits;
    const bool passes = holds(sampler.comparison, lookup.reference, std::bit_cast<float>(bits));
    return std::bit_cast<uint32_t>(passes ? 1.0F : 0.0F);
  };
  const bool is_plain = sampler.is_exact || lookup.form.compares;
  Channels results{};
  Values values;
  if (lookup.form.gathers) {
    // Each texel goes through the filter alone.
    const uint32_t unit = format.encoding == Encoding::SignedNormal ? 0x7fff : 0xffff;
    constexpr Tap kWhole{.parts = kWholeWeight};
    const uint32_t channel = lookup.form.channel % results.size();
    for (size_t tap = 0; tap < std::min(taps.size(), results.size()); ++tap) {
      const bool is_missing_alpha = format.has_blocks() && channel == 3 && format.channels < 4;
      values[0] = is_missing_alpha ? unit : texels[tap][channel];
      results[tap] = is_plain ? value(tap, channel) : blend(format, channel, {&kWhole, 1}, values);
    }
    return results;
  }
  if (format.has_blocks() && !taps.empty()) results[3] = std::bit_cast<uint32_t>(1.0F);
  for (uint32_t channel = 0; !taps.empty() && channel < format.channels; ++channel) {
    if (!footprint.is_filtered || (is_plain && format.is_integer())) {
      results[channel] = value(0, channel);
      continue;
    }
    for (size_t tap = 0; tap < taps.size(); ++tap)
      values[tap] = is_plain ? value(tap, channel) : texels[tap][channel];
    results[channel] =
        is_plain ? blend_exactly(taps, values) : blend(format, channel, taps, values);
  }
  return results;
}

}  // namespace wg::engine
