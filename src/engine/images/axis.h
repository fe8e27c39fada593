// Coordinates along one axis of an image, and the weights that they give, as an H100 has them.
#pragma once

#include <algorithm>
#include <cmath>

#include "engine/images/footprint.h"

namespace wg::engine {

// A normalised coordinate is cut to this many steps from 0 to 1, before it is scaled.
[[nodiscard]] inline double coordinate_steps(const ir::Image& image, const ir::ImageLevel& level) {
  const uint32_t size = std::max({level.size[0], level.size[1], level.size[2]});
  if (size <= 8192) return 0x1p21;
  return size <= (image.level_count > 1 ? 16384 : 65536) ? 0x1p22 : 0x1p23;
}

// In texels. A NaN or a subnormal number counts as 0.
[[gnu::always_inline]] inline double texels_at(float coordinate, bool is_normalised, double steps,
                                               double size) {
  const float sound = std::abs(coordinate) >= 0x1p-126F ? coordinate : 0;
  const double bounded = std::min(std::max(sound, -0x1p24F), 0x1p24F);
  return is_normalised ? std::floor(bounded * steps) * (size / steps) : bounded;
}

// In 256ths of a texel, from the first one's centre.
[[gnu::always_inline]] inline double parts_at(double texels, bool is_linear) {
  return is_linear ? std::floor((texels - 0.5) * kWholeWeight + 0.5)
                   : std::floor(texels) * kWholeWeight;
}

inline constexpr int32_t kInBorder = -1;

[[nodiscard]] inline int32_t wrapped(int64_t index, int32_t size, ir::Wrap wrap) {
  if (index >= 0 && index < size) return static_cast<int32_t>(index);
  if (wrap == ir::Wrap::Border) return kInBorder;
  if (wrap == ir::Wrap::MirrorOnce && index < 0) index = ~index;
  if (wrap == ir::Wrap::Repeat || wrap == ir::Wrap::Mirror) {
    const int64_t period = wrap == ir::Wrap::Repeat ? size : 2 * int64_t{size};
    index = (index % period + period) % period;
    if (index >= size) index = period - 1 - index;
  }
  return static_cast<int32_t>(std::clamp<int64_t>(index, 0, size - 1));
}

// Shares `whole` among four texels, row by row, by the fractions `a` along x and `b` along y.
[[gnu::always_inline]] inline std::array<uint32_t, 4> quad_parts(uint32_t whole, uint32_t a,
                                                                 uint32_t b) {
  const auto times = [](uint32_t x, uint32_t y) {
    return (x * y + kWholeWeight / 2) >> kWeightBits;
  };
  const uint32_t right = times(whole, a);
  const uint32_t left = whole - right;
  const uint32_t first = times(left, kWholeWeight - b);
  const uint32_t last = times(right, b);
  return {first, right - last, left - first, last};
}

}  // namespace wg::engine
