#include "vulkan/draw/pass_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "vulkan/device_link.h"
#include "vulkan/work/comparison.h"
#include "vulkan/work/replay.h"

namespace wg::vulkan {
namespace {

using Kind = Command::Kind;
using wire::ShaderAim;
using wire::Stage;

// Whether what earlier draws of the pass have left can change what its shaders see.
bool looks_back(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.shaders, [](const auto& shader) {
    const auto may_be_changed = [](const wire::ShaderResource& resource) {
      return resource.is_written || resource.kind == wire::ShaderResource::Kind::Image;
    };
    return shader && ((shader->interface.traits & wire::ShaderInterface::kTestsEarly) != 0 ||
                      std::ranges::any_of(shader->interface.resources, may_be_changed));
  });
}

bool has_patterned_lines(const FixedState& state) {
  const bool has_lines = state.topology == VK_PRIMITIVE_TOPOLOGY_LINE_LIST ||
                         state.topology == VK_PRIMITIVE_TOPOLOGY_LINE_STRIP ||
                         state.raster.polygonMode == VK_POLYGON_MODE_LINE;
  return has_lines && (state.has_stipple ||
                       state.line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT);
}

}  // namespace

PassRun::PassRun(Snapshot& snapshot, const Pass& pass)
    : snapshot_(snapshot), pass_(pass), first_draw_(snapshot.device.draws) {
  snapshot.find_target = [this](const ImageView& read) -> const Target* {
    for (uint32_t at = 0; at < pass_.attachments.size(); ++at) {
      const ImageView* own = snapshot_.device.views.get(pass_.attachments[at].view);
      if (own != nullptr && own->handle == read.handle &&
          own->range.baseMipLevel - read.range.baseMipLevel < read.range.levelCount &&
          own->range.baseArrayLayer - read.range.baseArrayLayer < read.range.layerCount) {
        return target(at);
      }
    }
    return nullptr;
  };
}

bool PassRun::has_pixel() const {
  const ShaderAim& aim = snapshot_.aim;
  const bool is_its_frame = aim.frame == ShaderAim::kAny || aim.frame == snapshot_.device.frame;
  return aim.x != ShaderAim::kAny && is_its_frame;
}

bool PassRun::is_needed(uint32_t draw, bool for_fragments) const {
  if (has_pixel() || on_draw) return true;
  const ShaderAim& aim = snapshot_.aim;
  for (uint32_t later = draw; later < pipelines_.size(); ++later) {
    const Pipeline* pipeline = pipelines_[later].get();
    if (pipeline == nullptr || !wants(aim, *pipeline, snapshot_.device.frame, first_draw_ + later))
      continue;
    const bool is_for_itself = !for_fragments || wants(aim, pipeline->shader(Stage::Fragment));
    if (later == draw ? is_for_itself : looks_back(*pipeline)) return true;
  }
  return false;
}

void PassRun::run(std::span<const Command* const> commands, Bound& bound,
                  const std::string& obstacle) {
  Bound ahead = bound;
  for (const Command* command : commands) {
    if (command->set) command->set(snapshot_.device, ahead);
    if (command->kind != Kind::Draw) continue;
    pipelines_.push_back(ahead.points[VK_PIPELINE_BIND_POINT_GRAPHICS].pipeline);
  }
  for (const Command* command : commands) {
    if (command->set) command->set(snapshot_.device, bound);
    if (command->kind == Kind::NextSubpass) ++subpass_;
    if (command->kind == Kind::Clear)
      pending_clears_.emplace_back(std::get<Clear>(command->detail), subpass_);
    if (command->kind != Kind::Draw) continue;
    const uint32_t number = snapshot_.device.draws++;
    const Pipeline* pipeline = pipelines_[number - first_draw_].get();
    const Work& work = std::get<Work>(command->detail);
    if (pipeline == nullptr && on_draw) on_draw(work, number, "it has no pipeline");
    if (pipeline == nullptr || !is_needed(number - first_draw_, false)) {
      is_whole_ = false;
      continue;
    }
    try {
      if (!obstacle.empty()) throw Skip{obstacle};
      if (!pipeline->lack.empty()) throw Skip{pipeline->lack};
      if (pass_.has_views) throw Skip{"multiview is not supported"};
      draw(work, bound, number);
      if (on_draw) on_draw(work, number, "");
    } catch (const Skip& skip) {
      is_whole_ = false;
      device_link().note_skipped(
          fmt::format("draws with {}, because {}", pipeline->name(), skip.why));
      if (has_pixel())
        tell_pixel(fmt::format("draw {} was left out, because {}", number, skip.why));
      if (on_draw) on_draw(work, number, skip.why);
    }
  }
  if (!is_whole_ || only_pixel_) snapshot_.device.blanks.fill_everything();
}

Target* PassRun::target(uint32_t attachment) {
  if (attachment >= pass_.attachments.size()) return nullptr;
  const Attachment& said = pass_.attachments[attachment];
  const ImageView* view = snapshot_.device.views.get(said.view);
  if (view == nullptr) return nullptr;
  const auto [entry, is_new] =
      targets_.try_emplace(attachment, *view, said, pass_.area, snapshot_.reader);
  if (is_new) entry->second.version = snapshot_.residents.new_version();
  return &entry->second;
}

void PassRun::apply_clears() {
  for (const auto& [clear, number] : std::exchange(pending_clears_, {})) {
    const Pass::Subpass& subpass = pass_.subpasses.at(number);
    for (const auto& [aspects, colour, value] : clear.attachments) {
      const bool is_colour = aspects == VK_IMAGE_ASPECT_COLOR_BIT;
      Target* cleared = target(!is_colour                        ? subpass.depth
                               : colour < subpass.colours.size() ? subpass.colours[colour]
                                                                 : VK_ATTACHMENT_UNUSED);
      for (const VkClearRect& where : clear.rectangles) {
        if (cleared == nullptr || where.baseArrayLayer != 0) continue;
        cleared->clear(aspects & cleared->aspects, value, where.rect);
        cleared->version = snapshot_.residents.new_version();
      }
    }
  }
}

void PassRun::draw(const Work& work, Bound& bound, uint32_t number) {
  const BindPoint& point = bound.points[VK_PIPELINE_BIND_POINT_GRAPHICS];
  if (point.pipeline->shader(Stage::Vertex) == nullptr) throw Skip{"it has no vertex shader"};
  Draw draw{snapshot_, bound, point, state_of(*point.pipeline, bound), work, number};
  caveat.clear();
  if (draw.state.is_multisampled) {
    caveat = "it is multisampled, and is drawn here with one sample for a pixel";
    is_whole_ = false;
    device_link().note_skipped(fmt::format(
        "the fragments of {} that miss their pixels' centres, since multisampling is not supported",
        point.pipeline->name()));
  }
  if (has_patterned_lines(draw.state)) {
    caveat = "its lines are drawn solid here";
    is_whole_ = false;
    device_link().note_skipped(
        fmt::format("the stipple and smoothing of lines with {}, which are drawn solid",
                    point.pipeline->name()));
  }
  apply_clears();
  const Pass::Subpass& subpass = pass_.subpasses.at(subpass_);
  for (const uint32_t colour : subpass.colours) draw.colours.push_back(target(colour));
  draw.depth = target(subpass.depth);
  draw.wants_fragments = [&] {
    const bool is_wanted = is_needed(number - first_draw_, true);
    is_whole_ &= is_wanted;
    draw.area = pass_.area;
    for (const auto& [at, each] : targets_)
      draw.area = intersection(draw.area, {{}, {each.width, each.height}});
    const std::pair pixel(snapshot_.aim.x, snapshot_.aim.y);
    if (only_pixel_ && only_pixel_ != pixel) is_whole_ = false;
    draw.tell = nullptr;
    if (!has_pixel()) return is_wanted;
    only_pixel_ = pixel;
    draw.area = intersection(
        draw.area,
        {{static_cast<int32_t>(pixel.first), static_cast<int32_t>(pixel.second)}, {1, 1}});
    draw.tell = [&](const Fate& fate) {
      tell_pixel(fmt::format("draw {} ({}): {}", number, point.pipeline->name(), fate.text()));
      if (on_fate) on_fate(number, fate);
    };
    return true;
  };
  has_drawn_ = true;
  run_draw(draw);
  for (Target* drawn : draw.colours) {
    if (drawn != nullptr) drawn->version = snapshot_.residents.new_version();
  }
  if (draw.depth != nullptr) draw.depth->version = snapshot_.residents.new_version();
}

void PassRun::tell_pixel(const std::string& text) const {
  const uint32_t frame = snapshot_.device.frame;
  device_link().ask(wire::ShaderNote{wire::ShaderNote::Kind::Pixel,
                                     fmt::format("frame {}, {}", frame, text), frame});
}

void PassRun::compare() try {
  if (!has_drawn_ || (!has_pixel() && (!is_comparing() || only_pixel_))) return;
  const uint32_t last = snapshot_.device.draws - 1;
  const std::string draws = last == first_draw_ ? fmt::format("draw {}", last)
                                                : fmt::format("draws {} to {}", first_draw_, last);
  const std::string commands = fmt::format("{} of frame {}", draws, snapshot_.device.frame);
  if (!is_whole_ && !has_pixel()) return;
  apply_clears();
  for (const auto& [at, own] : targets_) {
    const std::string name = fmt::format("attachment {}", at);
    if (has_pixel()) {
      if (own.attachment.is_stored) tell_outcome(own, fmt::format("after {}: {}", draws, name));
      continue;
    }
    constexpr VkImageAspectFlags kOfStencil = VK_IMAGE_ASPECT_STENCIL_BIT;
    if (own.attachment.is_stored) compare_target(own, own.aspects & ~kOfStencil, name, commands);
    if (own.attachment.is_stencil_stored &&
        own.attachment.stencil_load != VK_ATTACHMENT_LOAD_OP_DONT_CARE) {
      compare_target(own, own.aspects & kOfStencil, name, commands);
    }
  }
  if (!has_pixel()) compare_written(snapshot_, commands);
} catch (const Skip& skip) {
  device_link().note_skipped("a comparison with the driver, because " + skip.why);
}

void PassRun::tell_outcome(const Target& target, const std::string& name) {
  const ShaderAim& aim = snapshot_.aim;
  if (aim.x >= target.width || aim.y >= target.height) return;
  const std::span<const std::byte> theirs = target.fetch(
      snapshot_.reader, target.attachment.last_layout, target.aspects & -target.aspects);
  if (theirs.empty()) return;
  const size_t index = target.index_of(aim.x, aim.y);
  const bool is_known = is_whole_ && target.is_defined[index] &&
                        only_pixel_.value_or(std::pair(aim.x, aim.y)) == std::pair(aim.x, aim.y);
  tell_pixel(
      fmt::format("{} is {} from the driver{}", name,
                  target.format.text(target.format.decode(&theirs[index * target.format.bytes])),
                  is_known ? ", and " + target.format.text(target.texels[index]) + " here" : ""));
}

void PassRun::compare_target(const Target& target, VkImageAspectFlags aspect,
                             const std::string& name, const std::string& commands) {
  if (aspect == 0) return;
  const std::span<const std::byte> theirs =
      target.fetch(snapshot_.reader, target.attachment.last_layout, aspect);
  if (theirs.empty()) return;
  const bool is_depth = aspect == VK_IMAGE_ASPECT_DEPTH_BIT;
  const bool is_stencil = aspect == VK_IMAGE_ASPECT_STENCIL_BIT;
  const Format format = Format::of(target.view.format, aspect);
  Comparison comparison(target.width);
  const auto [corner, size] = intersection(pass_.area, {{}, {target.width, target.height}});
  for (uint32_t y = corner.y; y < corner.y + size.height; ++y) {
    for (uint32_t x = corner.x; x < corner.x + size.width; ++x) {
      const size_t i = target.index_of(x, y);
      if (!is_stencil && !target.is_defined[i]) continue;
      comparison.count(i, format, target.read(i, aspect), &theirs[i * format.bytes], is_depth);
    }
  }
  comparison.tell(commands, name, is_depth ? "depths" : is_stencil ? "stencils" : "pixels");
}

}  // namespace wg::vulkan
