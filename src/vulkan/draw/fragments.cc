#include "vulkan/draw/fragments.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "vulkan/draw/merging.h"

namespace wg::vulkan {
namespace {

using Meaning = wire::Varying::Meaning;
using Interpolation = wire::Varying::Interpolation;

constexpr size_t kThreadsInLaunch = 1 << 18;
constexpr uint32_t kWarp = 32;

double depth_step(const Target* target, double near) {
  if (target == nullptr) return 0;
  if (target->format.number != Format::Number::Float) {
    return std::ldexp(1, -target->format.channels[0].bits);
  }
  return near > 0 ? std::ldexp(1, std::ilogb(near) - 23) : 0;
}

}  // namespace

Fragments::Fragments(Draw& draw, const Records& vertices)
    : draw_(draw),
      vertices_(vertices),
      shader_(draw.shader(wire::Stage::Fragment)),
      tests_early_(shader_ == nullptr ||
                   (shader_->interface.traits & wire::ShaderInterface::kTestsEarly) != 0),
      spacing_(draw.tell ? kWarp : 4),
      raster_(
          draw.state, draw.snapshot.device.properties.limits, draw.area,
          [&draw](double near) { return depth_step(draw.depth, near); },
          [this](const Surface& surface, const Quad& quad) { cover(surface, quad); }),
      point_size_(outputs_meaning(Meaning::PointSize)),
      clip_distances_(outputs_meaning(Meaning::ClipDistance)),
      cull_distances_(outputs_meaning(Meaning::CullDistance)) {
  for (uint32_t i = 0; i < position_.size(); ++i) {
    position_[i] = vertices.find_output({Meaning::Position, 0, i});
  }
}

std::vector<uint32_t> Fragments::outputs_meaning(Meaning meaning) const {
  std::vector<uint32_t> found;
  for (uint32_t at = 0; at < vertices_.interface.outputs.size(); ++at) {
    if (vertices_.interface.outputs[at].meaning == meaning) found.push_back(at);
  }
  return found;
}

void Fragments::add(const Corners& corners) {
  if (draw_.state.masks_first_sample && !draw_.state.is_multisampled) return;
  const std::span threads = std::span(corners.threads).first(corners.count);
  for (const uint32_t distance : cull_distances_) {
    const auto is_behind = [&](uint32_t at) { return real_of(vertices_.output(distance, at)) < 0; };
    if (std::ranges::all_of(threads, is_behind)) return;
  }
  std::array<ClipPoint, 3> points{};
  std::array<double, 3> sizes{};
  for (size_t corner = 0; corner < threads.size(); ++corner) {
    if (!point_size_.empty())
      sizes[corner] = real_of(vertices_.output(point_size_[0], threads[corner]));
    for (size_t i = 0; i < position_.size(); ++i) {
      if (position_[i])
        points[corner][i] = real_of(vertices_.output(*position_[i], threads[corner]));
    }
  }
  current_ = corners;
  is_current_kept_ = false;
  if (corners.count == 3) return raster_.add_triangle(points, sizes);
  if (corners.count == 2) return raster_.add_line(points[0], points[1]);
  raster_.add_point(points[0], sizes[0]);
}

Fragments::Fragment Fragments::fragment_of(const Covered& covered, uint32_t pixel) const {
  return {primitives_[covered.primitive], covered.quad.x + pixel % 2, covered.quad.y + pixel / 2};
}

float Fragments::interpolate(const Fragment& fragment, uint32_t output, bool is_linear) const {
  const auto& [corners, surface] = fragment.primitive;
  double sum = 0;
  double whole = 0;
  for (uint32_t i = 0; i < corners.count; ++i) {
    const double share = fragment.at(surface.shares[i]) * (is_linear ? surface.ws[i] : 1);
    sum += share * real_of(vertices_.output(output, corners.threads[i]));
    whole += share;
  }
  return static_cast<float>(sum / whole);
}

float Fragments::depth_of(const Fragment& fragment) const {
  const auto [least, most] =
      std::minmax(draw_.state.viewport.minDepth, draw_.state.viewport.maxDepth);
  const auto depth = static_cast<float>(fragment.at(fragment.primitive.surface.depth));
  return draw_.state.raster.depthClampEnable ? std::clamp(depth, least, most) : depth;
}

void Fragments::cover(const Surface& surface, Quad quad) {
  if (quads_.size() * spacing_ >= kThreadsInLaunch) finish();
  // Each edge of an outlined triangle has a surface of its own.
  if (!std::exchange(is_current_kept_, true) || primitives_.back().surface != surface) {
    primitives_.push_back({current_, surface});
  }
  Covered covered{quad, static_cast<uint32_t>(primitives_.size() - 1)};
  for (uint32_t pixel = 0; pixel < 4; ++pixel) {
    if ((quad.mask >> pixel & 1) == 0) continue;
    const Fragment fragment = fragment_of(covered, pixel);
    const auto is_clipped = [&](uint32_t at) { return interpolate(fragment, at, false) < 0; };
    const bool is_out = std::ranges::any_of(clip_distances_, is_clipped) ||
                        (tests_early_ && !test(fragment, {.depth = depth_of(fragment)}));
    if (is_out) covered.quad.mask &= ~(1U << pixel);
    if (!is_out && shader_ == nullptr) tell(fragment, {.depth = depth_of(fragment)});
  }
  if (covered.quad.mask != 0 && shader_ != nullptr) quads_.push_back(covered);
}

uint32_t Fragments::input_of(const Fragment& fragment, const wire::Varying& varying,
                             std::optional<uint32_t> output) const {
  const auto& [corners, surface] = fragment.primitive;
  switch (varying.meaning) {
    case Meaning::FragCoord:
      if (varying.component < 2)
        return bits_of((varying.component == 0 ? fragment.x : fragment.y) + 0.5F);
      if (varying.component == 2) return bits_of(depth_of(fragment));
      return bits_of(fragment.at(surface.shares[0]) + fragment.at(surface.shares[1]) +
                     fragment.at(surface.shares[2]));
    case Meaning::FrontFacing:
      return surface.is_front ? 1 : 0;
    case Meaning::PointCoord:
      return bits_of(fragment.at(surface.point_coordinates.at(varying.component)));
    case Meaning::PrimitiveId:
      return corners.primitive;
    case Meaning::SampleMask:
      return 1;
    case Meaning::SamplePosition:
      return bits_of(0.5F);
    default:
      if (!output) return 0;
      if (varying.interpolation == Interpolation::Flat)
        return vertices_.output(*output, corners.provoking);
      return bits_of(
          interpolate(fragment, *output, varying.interpolation == Interpolation::Linear));
  }
}

void Fragments::fill(Records& records) const {
  const std::vector<wire::Varying>& inputs = records.interface.inputs;
  std::vector<std::optional<uint32_t>> sources;
  sources.reserve(inputs.size());
  for (const wire::Varying& input : inputs) sources.push_back(vertices_.find_output(input));
  const bool has_helpers = (records.interface.traits & wire::ShaderInterface::kNeedsHelpers) != 0;
  for (size_t quad = 0; quad < quads_.size(); ++quad) {
    for (uint32_t pixel = 0; pixel < 4; ++pixel) {
      const bool is_live = (quads_[quad].quad.mask >> pixel & 1) != 0;
      if (!is_live && !has_helpers) continue;
      const uint32_t thread = quad * spacing_ + pixel;
      const Fragment fragment = fragment_of(quads_[quad], pixel);
      records.input(wire::kRole, thread) = is_live ? wire::kLive : wire::kHelper;
      records.input(wire::kX, thread) = fragment.x;
      records.input(wire::kY, thread) = fragment.y;
      records.input(wire::kPrimitive, thread) = fragment.primitive.corners.primitive;
      records.input(wire::kInstance, thread) = fragment.primitive.corners.instance;
      for (size_t i = 0; i < inputs.size(); ++i) {
        records.input(wire::kInputHeaderWords + i, thread) =
            input_of(fragment, inputs[i], sources[i]);
      }
    }
  }
}

void Fragments::finish() {
  if (!quads_.empty()) {
    Records records(draw_, wire::Stage::Fragment, quads_.size() * spacing_);
    fill(records);
    records.run();
    own_depth_ = records.find_output({Meaning::FragDepth});
    sample_mask_ = records.find_output({Meaning::SampleMask});
    std::vector<Channels> channels(draw_.colours.size());
    for (uint32_t colour = 0; colour < channels.size(); ++colour) {
      for (uint32_t i = 0; i < Channels().size(); ++i) {
        channels[colour][i] =
            records.find_output({.location = colour, .component = i % 4, .index = i / 4});
      }
    }
    for (size_t quad = 0; quad < quads_.size(); ++quad) {
      for (uint32_t pixel = 0; pixel < 4; ++pixel) {
        if ((quads_[quad].quad.mask >> pixel & 1) == 0) continue;
        merge(fragment_of(quads_[quad], pixel), records, quad * spacing_ + pixel, channels);
      }
    }
  }
  quads_.clear();
  primitives_.clear();
  is_current_kept_ = false;
}

bool Fragments::test(const Fragment& fragment, Fate fate) {
  if (draw_.depth == nullptr) return true;
  const char* failed =
      test_fragment(draw_.state.depth, *draw_.depth, draw_.depth->index_of(fragment.x, fragment.y),
                    fate.depth, fragment.primitive.surface.is_front);
  fate.failed_test = failed;
  if (failed != nullptr) tell(fragment, std::move(fate));
  return failed == nullptr;
}

void Fragments::merge(const Fragment& fragment, const Records& records, uint32_t thread,
                      std::span<const Channels> channels) {
  const auto colour_of = [&](size_t colour, size_t first) {
    Texel texel{};
    for (size_t i = 0; i < texel.size(); ++i) {
      if (const auto output = channels[colour][first + i])
        texel[i] = records.output(*output, thread);
    }
    return texel;
  };
  const auto is_drawn = [&](size_t colour) {
    return draw_.colours[colour] != nullptr && channels[colour] != Channels() &&
           colour < draw_.state.blends.size();
  };
  const bool is_masked =
      (sample_mask_ && (records.output(*sample_mask_, thread) & 1) == 0) ||
      (draw_.state.alpha_covers && !channels.empty() && real_of(colour_of(0, 0)[3]) < 0.5F);
  if (!records.has_survived(thread) || is_masked) {
    return tell(fragment, {.is_shaded = true, .is_discarded = true, .depth = depth_of(fragment)});
  }

  Fate fate{
      .is_shaded = true,
      .depth = own_depth_ ? real_of(records.output(*own_depth_, thread)) : depth_of(fragment)};
  for (size_t colour = 0; draw_.tell && colour < channels.size(); ++colour) {
    if (is_drawn(colour))
      fate.colours.push_back({colour, draw_.colours[colour], colour_of(colour, 0)});
  }
  if (!tests_early_ && !test(fragment, fate)) return;
  for (size_t colour = 0; colour < channels.size(); ++colour) {
    if (!is_drawn(colour)) continue;
    Target& target = *draw_.colours[colour];
    const size_t index = target.index_of(fragment.x, fragment.y);
    blend_fragment(draw_.state.blends[colour], draw_.state.blend_constants, target, index,
                   colour_of(colour, 0), colour_of(colour, 4));
  }
  tell(fragment, std::move(fate));
}

void Fragments::tell(const Fragment& fragment, Fate fate) const {
  if (!draw_.tell) return;
  fate.primitive = fragment.primitive.corners.primitive;
  fate.instance = fragment.primitive.corners.instance;
  for (Fate::Colour& colour : fate.colours) {
    colour.became = colour.target->texels[colour.target->index_of(fragment.x, fragment.y)];
  }
  draw_.tell(fate);
}

}  // namespace wg::vulkan
