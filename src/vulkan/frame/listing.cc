#include "vulkan/frame/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include <utility>

#include "vulkan/device_link.h"
#include "vulkan/frame/album.h"
#include "vulkan/frame/format_name.h"

namespace wg::vulkan {
namespace {

using Json = nlohmann::json;
using Number = Format::Number;

constexpr uint64_t kMostFrameBytes = uint64_t{2} << 30;
constexpr size_t kMostSteps = 10'000;
constexpr size_t kMostFates = 1000;
constexpr uint32_t kMostOfArray = 32;
constexpr const char* kNoRoom = "the frame's resources and pictures have reached 2 GiB";

// Which of an image's series of pictures it is.
enum Series : uint64_t { kDrawn, kStencils, kDrivers, kBound };

std::string dumped(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

const char* type_of(const TexelForm& form) {
  if (form.has_bytes()) return form.number == Number::Srgb ? "srgb" : "unorm";
  return form.number == Number::Float ? "f32" : form.number == Number::Signed ? "i32" : "u32";
}

// Empty if that subpass does not draw to the attachment.
std::string role_in(const Pass::Subpass& subpass, uint32_t attachment) {
  if (attachment == subpass.depth) return "Depth";
  const auto found = std::ranges::find(subpass.colours, attachment);
  if (found == subpass.colours.end()) return "";
  return fmt::format("Colour {}", found - subpass.colours.begin());
}

std::string role_in(const Pass& pass, uint32_t attachment) {
  const std::string role = pass.subpasses.size() == 1 ? role_in(pass.subpasses[0], attachment) : "";
  return role.empty() ? fmt::format("Attachment {}", attachment) : role;
}

}  // namespace

class Listing::Writer {
 public:
  explicit Writer(const Blobs& blobs) : blobs_(blobs) {}

  [[nodiscard]] bool has_room() const { return blobs_.size + album_.size() < kMostFrameBytes; }

  Json& add_step(const char* kind, const std::string& why = "") {
    return steps.emplace_back(Json{{"kind", kind},
                                   {"part", part_number},
                                   {"leftOut", text_or_null(why)},
                                   {"shaders", Json::array()},
                                   {"outputs", Json::array()},
                                   {"inputs", Json::array()}});
  }

  // Equal for views that start at the same level and layer of one image.
  [[nodiscard]] size_t surface_of(const ImageView& view) {
    const std::tuple key(view.handle, view.range.baseMipLevel, view.range.baseArrayLayer);
    return surfaces_.try_emplace(key, surfaces_.size()).first->second;
  }

  // `get` gives the target, or null.
  void add_target(Json& step, const std::string& name, Series series,
                  const std::function<const Target*()>& get) try {
    if (!part->obstacle.empty()) return;
    if (!has_room()) throw Skip{kNoRoom};
    const Target* target = get();
    if (target == nullptr) return;
    const auto add = [&](const std::string& own, VkImageAspectFlags aspect, Series which) {
      TexelForm form = TexelForm::of(Format::of(target->view.format, aspect));
      form.first = which == kStencils ? 1 : 0;
      Json image = describe(own, target->view, aspect, form);
      image["surface"] = surface_of(target->view);
      image["levels"].push_back(
          album_.add({target->view.serial, which}, form, target->texels, target->width));
      if (step["kind"] == "begin") {
        image["load"] =
            which == kStencils ? target->attachment.stencil_load : target->attachment.load;
      }
      step["outputs"].push_back(number_of(image));
    };
    const VkImageAspectFlags stencil = target->aspects & VK_IMAGE_ASPECT_STENCIL_BIT;
    if (target->aspects != stencil) add(name, target->aspects & ~stencil, series);
    if (stencil != 0 && series == kDrawn) add("Stencil", stencil, kStencils);
  } catch (const Skip& skip) {
    step["outputs"].push_back(number_of({{"name", name}, {"lack", skip.why}}));
  }

  void add_work(Json& step, Snapshot& snapshot, const Bound& bound, VkPipelineBindPoint which,
                const Work& work, uint32_t number) {
    const bool is_direct = work.buffer == VK_NULL_HANDLE && work.several.empty();
    step["number"] = number;
    step["isIndexed"] = work.is_indexed;
    step["counts"] = is_direct ? Json(work.numbers) : Json();
    const auto point = bound.points.find(which);
    if (point == bound.points.end() || !point->second.pipeline) return;
    std::set<std::pair<uint32_t, uint32_t>> seen;
    for (size_t stage = 0; stage < point->second.pipeline->shaders.size(); ++stage) {
      const auto& shader = point->second.pipeline->shaders[stage];
      if (!shader) continue;
      step["shaders"].push_back({{"stage", name_of(static_cast<wire::Stage>(stage))},
                                 {"name", shader->interface.name},
                                 {"kernel", shader->kernel}});
      for (const wire::ShaderResource& resource : shader->interface.resources) {
        using Kind = wire::ShaderResource::Kind;
        const bool is_image = resource.kind == Kind::Image || resource.kind == Kind::SampledImage;
        if (!is_image || !part->obstacle.empty()) continue;
        if (!seen.emplace(resource.set, resource.binding).second) continue;
        add_binding(step, snapshot, point->second, resource);
      }
    }
  }

  const Part* part = nullptr;
  uint32_t part_number = 0;
  std::map<std::pair<uint64_t, std::string>, size_t> unchanged;  // In this part, by view and name.
  Json steps = Json::array();
  Json images = Json::array();
  Json fates = Json::array();

 private:
  static Json describe(const std::string& name, const ImageView& view, VkImageAspectFlags aspect,
                       const TexelForm& form) {
    const auto [width, height, depth] = view.extent_of(0);
    return {{"name", name},
            {"format", format_name(view.format, aspect)},
            {"type", type_of(form)},
            {"channels", form.channels},
            {"isColour", aspect == VK_IMAGE_ASPECT_COLOR_BIT},
            {"width", width},
            {"height", height},
            {"layers", 1},
            {"levels", Json::array()}};
  }

  size_t number_of(const Json& image) {
    const auto [entry, is_new] = numbers_.try_emplace(dumped(image), images.size());
    if (is_new) images.push_back(image);
    return entry->second;
  }

  void add_binding(Json& step, Snapshot& snapshot, const BindPoint& point,
                   const wire::ShaderResource& resource) {
    const auto bound = point.sets.find(resource.set);
    if (bound == point.sets.end()) return;
    const auto& descriptors = bound->second.set->descriptors;
    Json& list = step[resource.is_written ? "outputs" : "inputs"];
    uint32_t count = 0;
    for (uint32_t element = 0; element < resource.count; ++element) {
      const auto found = descriptors.find({resource.binding, element});
      if (found == descriptors.end()) continue;
      const ImageView* view = snapshot.device.views.get(found->second.image.imageView);
      if (view == nullptr || !snapshot.device.images.contains(view->handle)) continue;
      const std::string name =
          resource.count == 1 ? resource.name : fmt::format("{}[{}]", resource.name, element);
      if (++count > kMostOfArray) {
        const auto why = fmt::format("only {} images of an array are kept", kMostOfArray);
        return list.push_back(number_of({{"name", name + " and on"}, {"lack", why}}));
      }
      const std::pair key(view->serial, name);
      if (snapshot.written_images.contains(view->serial) || resource.is_written ||
          (snapshot.find_target && is_attached(snapshot, *view)) || !unchanged.contains(key)) {
        unchanged[key] =
            number_of(bound_image(snapshot, found->second.image, *view, name, resource));
      }
      list.push_back(unchanged[key]);
    }
  }

  [[nodiscard]] bool is_attached(Snapshot& snapshot, const ImageView& view) const {
    return std::ranges::any_of(part->pass()->attachments, [&](const Attachment& attachment) {
      const ImageView* own = snapshot.device.views.get(attachment.view);
      return own != nullptr && own->handle == view.handle;
    });
  }

  // As the shader sees it. Each level is one picture, with its layers or slices below each other.
  Json bound_image(Snapshot& snapshot, const VkDescriptorImageInfo& info, const ImageView& view,
                   const std::string& name, const wire::ShaderResource& resource) try {
    if (!has_room()) throw Skip{kNoRoom};
    std::span<const Texel> texels =
        Snapshot::texels_of(snapshot.image_of(info, false, resource.name));
    const VkImageAspectFlags aspect = view.range.aspectMask & -view.range.aspectMask;
    TexelForm form;
    if (!Format::is_compressed(view.format)) form = TexelForm::of(Format::of(view.format, aspect));
    const auto [r, g, b, a] = view.components;
    if ((r | g | b | a) != VK_COMPONENT_SWIZZLE_IDENTITY && form.channels < 4) {
      form = {form.has_bytes() ? Number::Float : form.number};
    }
    Json image = describe(name, view, aspect, form);
    image["binding"] = {resource.set, resource.binding};
    image["isVolume"] = view.type == VK_IMAGE_VIEW_TYPE_3D;
    image["isCube"] =
        view.type == VK_IMAGE_VIEW_TYPE_CUBE || view.type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    image["layers"] = view.extent_of(0).depth * view.range.layerCount;
    for (uint32_t level = 0; level < view.range.levelCount; ++level) {
      const auto [width, height, depth] = view.extent_of(level);
      const size_t count = size_t{width} * height * depth * view.range.layerCount;
      image["levels"].push_back(
          album_.add({view.serial, kBound, level}, form, texels.first(count), width));
      texels = texels.subspan(count);
    }
    return image;
  } catch (const Skip& skip) {
    return {{"name", name}, {"lack", skip.why}};
  }

  const Blobs& blobs_;
  Album album_;
  std::map<std::string, size_t> numbers_;  // Of the images, by their JSON.
  std::map<std::tuple<VkImage, uint32_t, uint32_t>, size_t> surfaces_;
};

Listing::Listing(const Blobs& blobs) : writer_(std::make_unique<Writer>(blobs)) {}

Listing::~Listing() = default;

void Listing::enter(const Part& part, uint32_t number) {
  writer_->part = &part;
  writer_->part_number = number;
  writer_->unchanged.clear();
}

void Listing::begin_pass(PassRun& run) {
  Json& step = writer_->add_step("begin", writer_->part->obstacle);
  const Pass& pass = *writer_->part->pass();
  for (uint32_t at = 0; at < pass.attachments.size(); ++at) {
    const auto draws_to = [&](const Pass::Subpass& each) { return !role_in(each, at).empty(); };
    if (std::ranges::none_of(pass.subpasses, draws_to)) continue;
    writer_->add_target(step, role_in(pass, at), kDrawn, [&] { return run.target(at); });
  }
}

void Listing::add_draw(Snapshot& snapshot, PassRun& run, const Bound& bound, const Work& work,
                       uint32_t number, const std::string& why) {
  Json& step = writer_->add_step("draw", why);
  const Pass::Subpass& subpass = writer_->part->pass()->subpasses.at(run.subpass());
  std::vector<uint32_t> attachments = subpass.colours;
  attachments.push_back(subpass.depth);
  for (const uint32_t at : attachments) {
    if (at == VK_ATTACHMENT_UNUSED) continue;
    writer_->add_target(step, role_in(subpass, at), kDrawn, [&] { return run.target(at); });
  }
  writer_->add_work(step, snapshot, bound, VK_PIPELINE_BIND_POINT_GRAPHICS, work, number);
  if (why.empty() && !run.caveat.empty()) step["caveat"] = run.caveat;
}

void Listing::add_dispatch(Snapshot& snapshot, const Bound& bound, const Work& work,
                           uint32_t number, const std::string& why) {
  writer_->add_work(writer_->add_step("dispatch", why), snapshot, bound,
                    VK_PIPELINE_BIND_POINT_COMPUTE, work, number);
}

void Listing::end_pass(Device& device, Reader& reader) {
  Json& step = writer_->add_step("end", writer_->part->obstacle);
  const Pass& pass = *writer_->part->pass();
  for (uint32_t at = 0; at < pass.attachments.size(); ++at) {
    std::optional<Target> drawn;
    writer_->add_target(step, role_in(pass, at), kDrivers, [&]() -> const Target* {
      const Attachment& said = pass.attachments[at];
      const ImageView* view = device.views.get(said.view);
      if (view == nullptr) return nullptr;
      if (!said.is_stored) throw Skip{"the render pass does not store it"};
      const Attachment loaded{.load = VK_ATTACHMENT_LOAD_OP_LOAD, .first_layout = said.last_layout};
      drawn.emplace(*view, loaded, pass.area, reader);
      if (!drawn->is_defined[0]) throw Skip{"it cannot be copied from the driver"};
      return &*drawn;
    });
  }
}

void Listing::add_passed_over(const Recording& recording, const std::string& why) {
  Json& step = writer_->add_step("passed-over", why);
  step["part"] = -1;
  step["counts"] = {recording.draws, recording.dispatches};
}

std::string Listing::why_full() const {
  if (writer_->steps.size() >= kMostSteps) return "it has more than 10,000 draws and dispatches";
  return writer_->has_room() ? "" : kNoRoom;
}

std::string Listing::json(uint32_t frame, const std::string& why_cut_short) const {
  return dumped({{"number", frame},
                 {"cutShort", text_or_null(why_cut_short)},
                 {"steps", writer_->steps},
                 {"images", writer_->images}});
}

void Listing::add_fate(uint32_t draw, const Fate& fate) {
  if (writer_->fates.size() == kMostFates) return;
  Json colours = Json::array();
  for (const Fate::Colour& colour : fate.colours) {
    colours.push_back({{"surface", writer_->surface_of(colour.target->view)},
                       {"given", colour.given},
                       {"became", colour.became}});
  }
  writer_->fates.push_back({{"draw", draw},
                            {"primitive", fate.primitive},
                            {"instance", fate.instance},
                            {"isShaded", fate.is_shaded},
                            {"isDiscarded", fate.is_discarded},
                            {"failedTest", fate.failed_test ? Json(fate.failed_test) : Json()},
                            {"depth", bits_of(fate.depth)},
                            {"colours", colours}});
}

std::string Listing::take_fates() { return dumped(std::exchange(writer_->fates, Json::array())); }

}  // namespace wg::vulkan
