#include "engine/images/detail.h"

#include <algorithm>
#include <cmath>

namespace wg::engine {
namespace {

constexpr float kFarthest = 64;

// An H100's logarithm of 1 + i / 256, in 256ths.
constexpr std::array<uint8_t, 256> kLogarithms{
    0,   2,   4,   5,   6,   8,   9,   11,  12,  13,  15,  16,  18,  19,  20,  22,  23,  24,  26,
    27,  28,  30,  31,  32,  34,  35,  36,  38,  39,  40,  42,  43,  44,  45,  47,  48,  49,  50,
    52,  53,  54,  55,  57,  58,  59,  60,  62,  63,  64,  65,  66,  68,  69,  70,  71,  72,  74,
    75,  76,  77,  78,  79,  81,  82,  83,  84,  85,  86,  88,  89,  90,  91,  92,  93,  94,  95,
    97,  98,  99,  100, 101, 102, 103, 104, 105, 106, 107, 109, 110, 111, 112, 113, 114, 115, 116,
    117, 118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 128, 129, 130, 131, 132, 133, 135, 136,
    137, 137, 138, 139, 140, 141, 142, 143, 144, 145, 146, 147, 148, 149, 150, 151, 152, 153, 154,
    155, 156, 157, 158, 159, 160, 161, 162, 162, 163, 164, 165, 166, 167, 168, 169, 170, 171, 172,
    173, 173, 174, 175, 176, 177, 178, 179, 180, 181, 181, 182, 183, 184, 185, 186, 187, 188, 188,
    189, 190, 191, 192, 193, 194, 195, 195, 196, 197, 198, 199, 200, 200, 201, 202, 203, 204, 205,
    205, 206, 207, 208, 209, 210, 210, 211, 212, 213, 214, 214, 215, 216, 217, 218, 218, 219, 220,
    221, 222, 222, 223, 224, 225, 226, 226, 227, 228, 229, 229, 230, 231, 232, 233, 233, 234, 235,
    236, 236, 237, 238, 239, 239, 240, 241, 242, 242, 243, 244, 245, 245, 246, 247, 248, 248, 249,
    250, 251, 251, 252, 253, 253, 254, 255, 255};

float bounded(float level) {
  return std::isnan(level) ? 0 : std::clamp(level, -kFarthest, kFarthest);
}

// Hardware's levels are whole 256ths.
float cut(float level) { return std::trunc(bounded(level) * kWholeWeight) / kWholeWeight; }

// To that many significant bits.
float shortened(float value, int bits, bool rounds) {
  const uint32_t step = 1U << (24 - bits);
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + (rounds ? step / 2 : 0)) & -step);
}

float rough_length(Vector3 v) {
  for (float& part : v) part = std::abs(part);
  std::ranges::sort(v);
  return v[2] + shortened(v[1] * (11.0F / 32), 11, true) + v[0] / 4;
}

// Hardware looks along both diagonals too.
float rough_level(const Vector3& x, const Vector3& y) {
  float longest = std::max(rough_length(x), rough_length(y));
  for (const float sign : {1.0F, -1.0F}) {
    const Vector3 diagonal{x[0] + sign * y[0], x[1] + sign * y[1], x[2] + sign * y[2]};
    longest = std::max(longest, rough_length(diagonal) * (11.0F / 16));
  }
  const auto bits = std::bit_cast<uint32_t>(longest);
  return static_cast<float>(static_cast<int>(bits >> 23) - 127) +
         static_cast<float>(kLogarithms[bits >> 15 & 0xff]) / kWholeWeight;
}

Vector3 in_texels(const ir::Image& image, const ir::Sampler& sampler, const Vector3& gradient) {
  Vector3 scaled{};
  const bool is_cube = image.shape.is_cube;
  for (size_t axis = 0; axis < (is_cube ? 3 : image.shape.dimensions); ++axis) {
    const float size =
        sampler.is_normalised ? static_cast<float>(image.levels[0].size[is_cube ? 0 : axis]) : 1;
    const float given =
        std::isnan(gradient[axis]) ? 0 : std::clamp(gradient[axis], -0x1p40F, 0x1p40F);
    scaled[axis] =
        sampler.is_exact ? given * size : shortened(shortened(given, 10, false) * size, 10, true);
  }
  return scaled;
}

// The patch of texels that a pixel covers, for an exact sampler.
struct Patch {
  Patch(const ir::Image& image, const ir::Sampler& sampler, const Lookup& lookup) {
    const auto length_of = [&](const Vector3& gradient) {
      const auto [u, v, w] = in_texels(image, sampler, gradient);
      return std::hypot(u, v, w);
    };
    const float x = length_of(lookup.along_x);
    const float y = length_of(lookup.along_y);
    length = std::max(x, y);
    lies_along_x = x >= y;
    if (sampler.anisotropy <= 1 || !sampler.blends_minified || image.shape.is_cube) return;
    stretch = std::clamp<float>(length / std::max(std::min(x, y), 1.0F), 1, sampler.anisotropy);
  }

  float length;
  bool lies_along_x;
  float stretch = 1;  // Its length over the width at which it is sampled.
};

float level_of_gradients(const ir::Image& image, const ir::Sampler& sampler, const Lookup& lookup) {
  if (!sampler.is_exact) {
    return rough_level(in_texels(image, sampler, lookup.along_x),
                       in_texels(image, sampler, lookup.along_y));
  }
  const Patch patch(image, sampler, lookup);
  const float width = patch.length / patch.stretch;
  if (!sampler.has_straight_logarithm || width == 0) return std::log2(width);
  int exponent = 0;
  const double half_to_one = std::frexp(double{width} * width, &exponent);
  return static_cast<float>(exponent / 2.0 + half_to_one - 1);
}

}  // namespace

float level_of_detail(const ir::Image& image, const ir::Sampler& sampler, const Lookup& lookup) {
  const auto held = [&](float level) { return sampler.is_exact ? bounded(level) : cut(level); };
  float level = held(lookup.level) + (lookup.form.is_unbiased ? 0 : held(sampler.bias));
  if (lookup.form.has_gradients) level += level_of_gradients(image, sampler, lookup);
  level = std::max(std::min(level, held(sampler.most_level)), held(sampler.least_level));
  return lookup.form.has_least_level ? std::max(level, held(lookup.least_level)) : level;
}

Probes probes_of(const ir::Image& image, const ir::Sampler& sampler, const Lookup& lookup) {
  if (!sampler.is_exact || sampler.anisotropy <= 1 || !lookup.form.has_gradients) return {};
  const Patch patch(image, sampler, lookup);
  return {static_cast<uint32_t>(std::ceil(patch.stretch)),
          patch.lies_along_x ? lookup.along_x : lookup.along_y};
}

}  // namespace wg::engine
