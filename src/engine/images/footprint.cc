#include "engine/images/footprint.h"

#include <utility>

#include "engine/images/axis.h"
#include "engine/images/cube.h"
#include "engine/images/detail.h"

namespace wg::engine {
namespace {

using Texel = std::array<int32_t, 3>;

constexpr uint32_t kFaceCount = 6;

// Part of a sample's whole weight, in both kinds of arithmetic.
struct Share {
  float weight = 1;
  uint32_t parts = kWholeWeight;
};

// The first of the two texels along an axis, and the share of the second.
struct Position {
  int64_t index = 0;
  Share second{0, 0};
};

Tap tap_at(const ir::Image& image, const ir::ImageLevel& level, const Texel& texel) {
  if (texel[0] == kInBorder || texel[1] == kInBorder || texel[2] == kInBorder) return {};
  const uint32_t shift = image.format.has_blocks() ? 2 : 0;
  const auto [x, y, z] =
      std::array<uint64_t, 3>{static_cast<uint32_t>(texel[0]), static_cast<uint32_t>(texel[1]),
                              static_cast<uint32_t>(texel[2])};
  return {.address = level.address + z * level.slice_pitch + (y >> shift) * level.row_pitch +
                     (x >> shift) * image.format.bytes(),
          .within = static_cast<uint8_t>(y % 4 * 4 + x % 4)};
}

class FootprintMaker {
 public:
  FootprintMaker(const ir::Image& image, const ir::Sampler& sampler, const Lookup& lookup,
                 Footprint& footprint)
      : image_(image),
        sampler_(sampler),
        lookup_(lookup),
        footprint_(footprint),
        point_{lookup.point[0], lookup.point[1], lookup.point[2]} {}

  void make() {
    const ir::ImageShape shape = lookup_.form.shape;
    // To hardware, an image of one dimension is one of two, read at y = 0.
    axes_ = shape.dimensions == 1 && !shape.is_layered && !sampler_.is_exact ? 2 : shape.dimensions;
    const uint32_t layers = image_.levels[0].size[2] / (shape.is_cube ? kFaceCount : 1);
    layer_ = std::min(lookup_.layer, std::max(layers, 1U) - 1);
    const float level = shape.is_cube ? enter_cube() : level_of_detail(image_, sampler_, lookup_);
    is_linear_ = level > 0 ? sampler_.blends_minified : sampler_.blends_magnified;
    if (lookup_.form.gathers) return gather();
    footprint_.is_filtered = is_linear_ || sampler_.blends_levels;
    const float held = std::clamp(level, 0.0F, static_cast<float>(image_.level_count - 1));
    if (!sampler_.blends_levels) {
      return add_level(
          static_cast<uint32_t>(sampler_.is_exact ? std::ceil(held - 0.5F) : held + 0.5F), {});
    }
    const auto first = static_cast<uint32_t>(held);
    float fraction = held - static_cast<float>(first);
    if (!sampler_.is_exact) {
      const int slope = std::max<int>(sampler_.level_blend_slope, 4);
      const int start = 128 - (512 + slope - 1) / slope;
      const int parts = (static_cast<int>(fraction * kWholeWeight) - start) * slope / 4;
      fraction = std::clamp(static_cast<float>(parts) / kWholeWeight, 0.0F, 1.0F);
    }
    const auto parts = static_cast<uint32_t>(fraction * kWholeWeight);
    if (fraction != 1) add_level(first, {1 - fraction, kWholeWeight - parts});
    if (fraction != 0) add_level(first + 1, {fraction, parts});
  }

 private:
  // Gives the level of detail.
  float enter_cube() {
    const CubeFace face(lookup_.point);
    const auto [x, y] = face.point();
    point_ = {x, y, 0};
    first_face_ = layer_ * kFaceCount;
    layer_ = first_face_ + face.index();
    Lookup within = lookup_;
    for (Vector3* change : {&within.along_x, &within.along_y}) {
      if (!within.form.has_gradients) break;
      *change = sampler_.is_exact ? face.gradient(*change) : face.difference(*change);
    }
    return level_of_detail(image_, sampler_, within);
  }

  [[nodiscard]] Position position(const ir::ImageLevel& level, size_t axis) const {
    if (axis >= axes_) return {};
    const uint32_t size = level.size[axis];
    const int32_t offset = lookup_.offset[axis];
    if (sampler_.is_exact) {
      const double texels =
          std::clamp(point_[axis] * (sampler_.is_normalised ? size : 1), -0x1p40, 0x1p40);
      const double from_centre = std::isnan(texels) ? 0 : texels - (is_linear_ ? 0.5 : 0);
      const double whole = std::floor(from_centre);
      return {static_cast<int64_t>(whole) + offset,
              {is_linear_ ? static_cast<float>(from_centre - whole) : 0, 0}};
    }
    const double steps = coordinate_steps(image_, level);
    const double texels =
        lookup_.form.shape.is_cube
            ? std::floor(std::clamp(point_[axis], 0.0, 1.0) * steps) / steps * size
            : texels_at(lookup_.point[axis], sampler_.is_normalised, steps, size);
    const int spare = lookup_.form.gathers ? 26 : 28;  // An offset has 6 bits, or 4.
    auto parts = static_cast<int64_t>(parts_at(texels, is_linear_)) +
                 int64_t{offset << spare >> spare} * kWholeWeight;
    if (sampler_.wrap[axis] == ir::Wrap::Clamp && !is_seamless() && !lookup_.form.gathers) {
      parts = std::clamp<int64_t>(parts, 0, (side(level, axis) - int64_t{1}) * kWholeWeight);
    }
    const auto fraction = static_cast<uint32_t>(parts) % kWholeWeight;
    return {parts >> kWeightBits, {static_cast<float>(fraction) / kWholeWeight, fraction}};
  }

  void gather() {
    is_linear_ = true;
    const ir::ImageLevel& level = image_.levels[0];
    const Position x = position(level, 0);
    const Position y = position(level, 1);
    for (const auto& [right, down] : {std::pair{0, 1}, {1, 1}, {1, 0}, {0, 0}}) {
      footprint_.storage[footprint_.count++] =
          tap_at(image_, level, texel_at(level, x.index + right, y.index + down, layer_));
    }
  }

  void add_level(uint32_t index, Share share) {
    const ir::ImageLevel& level = image_.levels[index];
    const Position x = position(level, 0);
    const Position y = position(level, 1);
    if (axes_ < 3) return add_quad(level, x, y, layer_, share);
    const Position z = position(level, 2);
    const uint32_t near =
        (share.parts * (kWholeWeight - z.second.parts) + kWholeWeight / 2) >> kWeightBits;
    const std::array<Share, 2> shares{{{share.weight * (1 - z.second.weight), near},
                                       {share.weight * z.second.weight, share.parts - near}}};
    // Sums are rounded as they go, and hardware comes back through the second level's slices.
    const uint32_t first = quads_ == 0 ? 0 : 1;
    for (const uint32_t step : {first, 1 - first}) {
      if (shares[step].weight == 0) continue;
      add_quad(level, x, y, wrapped(z.index + step, side(level, 2), sampler_.wrap[2]),
               shares[step]);
    }
  }

  void add_quad(const ir::ImageLevel& level, Position x, Position y, int32_t slice, Share share) {
    const std::array<uint32_t, 4> parts = quad_parts(share.parts, x.second.parts, y.second.parts);
    std::array<Share, 4> shares;
    for (uint32_t i = 0; i < shares.size(); ++i) {
      const float a = i % 2 != 0 ? x.second.weight : 1 - x.second.weight;
      const float b = i / 2 != 0 ? y.second.weight : 1 - y.second.weight;
      shares[i] = {share.weight * a * b, parts[i]};
    }
    for (uint32_t i = 0; is_seamless() && i < shares.size(); ++i) {
      if (is_off(level, x.index + i % 2) && is_off(level, y.index + i / 2)) share_corner(shares, i);
    }
    for (uint32_t i = 0; i < shares.size(); ++i) {
      if (shares[i].weight == 0) continue;
      Tap& tap = footprint_.storage[footprint_.count++];
      tap = tap_at(image_, level, texel_at(level, x.index + i % 2, y.index + i / 2, slice));
      tap.weight = shares[i].weight;
      tap.parts = shares[i].parts;
      tap.quad = quads_;
    }
    ++quads_;
  }

  // No texel lies past a cube's corner, so the other three stand for it.
  void share_corner(std::array<Share, 4>& shares, uint32_t corner) const {
    const Share missing = std::exchange(shares[corner], {0, 0});
    const uint32_t third = (missing.parts + 1) / 3;
    for (const uint32_t way : {1, 2, 3}) {
      Share& other = shares[corner ^ way];
      other.parts += way == 3 ? missing.parts - 2 * third : third;
      other.weight += missing.weight / 3;
    }
  }

  [[nodiscard]] bool is_seamless() const {
    return sampler_.is_seamless && lookup_.form.shape.is_cube;
  }
  [[nodiscard]] static int32_t side(const ir::ImageLevel& level, size_t axis) {
    return static_cast<int32_t>(std::clamp<uint32_t>(level.size[axis], 1, INT32_MAX / 4));
  }
  [[nodiscard]] static bool is_off(const ir::ImageLevel& level, int64_t index) {
    return index < 0 || index >= side(level, 0);
  }

  [[nodiscard]] Texel texel_at(const ir::ImageLevel& level, int64_t x, int64_t y,
                               int32_t slice) const {
    if (!is_seamless()) {
      return {wrapped(x, side(level, 0), sampler_.wrap[0]),
              axes_ == 1 ? 0 : wrapped(y, side(level, 1), sampler_.wrap[1]), slice};
    }
    const int32_t size = side(level, 0);
    const bool crosses = is_linear_ && is_off(level, x) != is_off(level, y);
    const auto held = [&](int64_t index) {
      return static_cast<int32_t>(
          std::clamp<int64_t>(index, crosses ? -1 : 0, size - (crosses ? 0 : 1)));
    };
    if (!crosses) return {held(x), held(y), slice};
    Texel texel = across_edge({held(x), held(y), slice - static_cast<int32_t>(first_face_)}, size);
    texel[2] += static_cast<int32_t>(first_face_);
    return texel;
  }

  const ir::Image& image_;
  const ir::Sampler& sampler_;
  const Lookup& lookup_;
  Footprint& footprint_;
  std::array<double, 3> point_;
  uint32_t axes_ = 0;
  uint32_t layer_ = 0;
  uint32_t first_face_ = 0;
  bool is_linear_ = false;
  uint8_t quads_ = 0;
};

void find_one_texel(const ir::Image& image, const Lookup& lookup, Footprint& footprint) {
  const auto index = std::bit_cast<uint32_t>(lookup.level);
  if (index >= image.level_count) return;
  const ir::ImageLevel& level = image.levels[index];
  Texel texel{};
  for (size_t axis = 0; axis < texel.size(); ++axis) {
    uint32_t place = std::bit_cast<uint32_t>(lookup.point[axis]) + lookup.offset[axis];
    if (axis == 2 && lookup.form.shape.is_layered) place = lookup.layer;
    if (place >= level.size[axis]) return;
    texel[axis] = static_cast<int32_t>(place);
  }
  footprint.storage[footprint.count++] = tap_at(image, level, texel);
}

}  // namespace

void find_footprint(const ir::Image& image, const ir::Sampler& sampler, const Lookup& lookup,
                    Footprint& footprint) {
  footprint.count = 0;
  footprint.is_filtered = false;
  if (lookup.form.has_whole_point) return find_one_texel(image, lookup, footprint);
  FootprintMaker(image, sampler, lookup, footprint).make();
}

}  // namespace wg::engine
