#include "engine/images/flat_warp.h"

namespace wg::engine {
namespace {

using Sources = ir::SampleSources;

// Lanes are vectorised whether they run or not, and the masks are applied afterwards.
#define WG_VECTORISED gnu::target_clones("avx512f", "avx2", "default")

// Gives the lanes that lie too far out for 32 bits.
[[WG_VECTORISED]] LaneMask find_parts(const float* coordinates, bool is_normalised, bool is_linear,
                                      bool is_clamped, double steps, uint32_t size,
                                      int32_t* __restrict parts) {
  constexpr double kFarthest = 0x1p30;
  const double least = is_clamped ? 0 : -kFarthest;
  const double most = is_clamped ? std::min((size - 1.0) * kWholeWeight, kFarthest) : kFarthest;
  LaneMask far = 0;
  const auto find = [&](auto normalised, auto linear) __attribute__((always_inline)) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      const double exact = parts_at(texels_at(coordinates[lane], normalised, steps, size), linear);
      parts[lane] = static_cast<int32_t>(std::min(std::max(exact, least), most));
    }
  };
  if (is_normalised) {
    is_linear ? find(std::true_type(), std::true_type())
              : find(std::true_type(), std::false_type());
  } else {
    is_linear ? find(std::false_type(), std::true_type())
              : find(std::false_type(), std::false_type());
  }
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    far |= LaneMask{std::abs(parts[lane]) == static_cast<int32_t>(kFarthest)} << lane;
  }
  return far;
}

// Gives the lanes that are on the centre of a texel.
[[WG_VECTORISED]] LaneMask find_singles(const int32_t* x, const int32_t* y, uint32_t shift,
                                        const ir::ImageLevel& level, uint32_t texel_bytes,
                                        uint32_t* __restrict offsets) {
  const uint32_t width = level.size[0];
  const uint32_t height = level.size[1];
  const uint32_t pitch = level.row_pitch;
  const int32_t fraction = (1 << shift) - 1;
  LaneMask singles = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const uint32_t column = x[lane] >> shift;
    const uint32_t row = y[lane] >> shift;
    offsets[lane] = row * pitch + column * texel_bytes;
    singles |= (LaneMask{column < width} & LaneMask{row < height} &
                LaneMask{((x[lane] | y[lane]) & fraction) == 0})
               << lane;
  }
  return singles;
}

template <typename Lane>
[[gnu::always_inline]] inline LaneMask lanes_unlike(const Lane* row, Lane value) {
  LaneMask lanes = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) lanes |= LaneMask{row[lane] != value} << lane;
  return lanes;
}

[[WG_VECTORISED]] LaneMask unusual_lanes(const ImageOperands& operands, uint32_t first) {
  const auto* images = operands.row<Address>(Sources::kImage);
  LaneMask lanes = lanes_unlike(images, images[first]) |
                   lanes_unlike(operands.row<Address>(Sources::kSampler), Address{0});
  for (const uint32_t source :
       std::array<uint32_t, 3>{Sources::kLevel, Sources::kOffset, Sources::kOffset + 1}) {
    lanes |= lanes_unlike(operands.row<uint32_t>(source), 0U);
  }
  return lanes;
}

#undef WG_VECTORISED

}  // namespace

bool FlatWarp::prepare(ImageOperands& operands, Executor& executor, uint32_t warp, LaneMask lanes) {
  const ir::ImageForm form = operands.form;
  const uint32_t first = std::countr_zero(lanes);
  if (lanes == 0 || form.gathers || form.compares || form.has_gradients || form.shape.is_cube ||
      form.shape.is_layered || form.shape.dimensions > 2 || !operands.choose(warp, first)) {
    return false;
  }
  const ir::Image& image = operands.image();
  sampler_ = &operands.sampler();
  level_ = image.levels.data();
  texel_bytes_ = image.format.bytes();
  const auto [width, height, depth] = level_->size;
  const uint64_t bytes =
      (height - uint64_t{1}) * level_->row_pitch + uint64_t{width} * texel_bytes_;
  if (image.level_count != 1 || image.format.has_blocks() || sampler_->is_exact ||
      sampler_->blends_magnified != sampler_->blends_minified || width == 0 || height == 0 ||
      bytes > INT32_MAX || (level_->address | level_->row_pitch) % texel_bytes_ != 0 ||
      (unusual_lanes(operands, first) & lanes) != 0) {
    return false;
  }
  const Span span = executor.span_at(level_->address);
  if (!holds(span, level_->address, bytes)) return false;
  data_ = span.data + (level_->address - span.base);

  has_whole_point_ = form.has_whole_point;
  is_filtered_ = !has_whole_point_ && (sampler_->blends_magnified || sampler_->blends_levels);
  for (uint32_t axis = 0; axis < parts_.size(); ++axis) {
    if (has_whole_point_) {
      std::copy_n(operands.row<int32_t>(Sources::kPoint + axis), kLanes, parts_[axis].begin());
    } else if ((find_parts(operands.row<float>(Sources::kPoint + axis), sampler_->is_normalised,
                           sampler_->blends_magnified, sampler_->wrap[axis] == ir::Wrap::Clamp,
                           coordinate_steps(image, *level_), level_->size[axis],
                           parts_[axis].data()) &
                lanes) != 0) {
      return false;
    }
  }
  singles_ =
      lanes & find_singles(parts_[0].data(), parts_[1].data(), has_whole_point_ ? 0 : kWeightBits,
                           *level_, texel_bytes_, offsets_.data());
  return true;
}

void FlatWarp::find_footprint(uint32_t lane, Footprint& footprint) const {
  footprint.is_filtered = is_filtered_;
  footprint.count = singles_ >> lane & 1;
  footprint.storage[0] = {.address = address(lane), .parts = kWholeWeight};
  if (footprint.count != 0 || has_whole_point_) return;
  const auto index = [&](uint32_t axis, uint32_t step) {
    return wrapped((parts_[axis][lane] >> kWeightBits) + int64_t{step},
                   static_cast<int32_t>(level_->size[axis]), sampler_->wrap[axis]);
  };
  const std::array columns{index(0, 0), index(0, 1)};
  const std::array rows{index(1, 0), index(1, 1)};
  const auto fraction = [&](uint32_t axis) {
    return static_cast<uint32_t>(parts_[axis][lane]) % kWholeWeight;
  };
  const std::array<uint32_t, 4> parts = quad_parts(kWholeWeight, fraction(0), fraction(1));
  for (uint32_t i = 0; i < parts.size(); ++i) {
    const int64_t column = columns[i % 2];
    const int64_t row = rows[i / 2];
    const Address inside = level_->address + row * level_->row_pitch + column * texel_bytes_;
    footprint.storage[footprint.count] = {.address = (column | row) < 0 ? Tap::kBorder : inside,
                                          .parts = static_cast<uint16_t>(parts[i])};
    footprint.count += (i % 2 == 0 || fraction(0) != 0) && (i / 2 == 0 || fraction(1) != 0) ? 1 : 0;
  }
}

}  // namespace wg::engine
