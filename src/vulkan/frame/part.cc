#include "vulkan/frame/part.h"

#include <algorithm>
#include <utility>

#include "vulkan/device_link.h"

namespace wg::vulkan {
namespace {

constexpr const char* kNotKept = "it reads what it did not read when its frame was captured";

}  // namespace

std::shared_ptr<Device> copy_objects(Device& device) {
  if (!device.residents) device.residents = std::make_shared<Residents>();
  auto copy = std::make_shared<Device>();
  copy->properties = device.properties;
  copy->buffers = device.buffers;
  copy->buffer_views = device.buffer_views;
  copy->images = device.images;
  copy->views = device.views;
  copy->samplers = device.samplers;
  copy->residents = device.residents;
  copy->frame = device.frame;
  return copy;
}

Part::Part(Device& device, std::shared_ptr<Device> objects, std::span<const Command* const> given,
           Bound& bound, std::string obstacle, Blobs& blobs)
    : obstacle(std::move(obstacle)),
      objects_(std::move(objects)),
      first_draw_(device.draws),
      blobs_(blobs) {
  // The program goes on writing to its descriptor sets.
  std::map<std::shared_ptr<const DescriptorSet>, std::shared_ptr<const DescriptorSet>> sets;
  for (const Command* command : given) {
    if (command->set) command->set(device, bound);
    if (command->kind == Command::Kind::Setting) continue;
    Command& copy = copies_.emplace_back(Command{.kind = command->kind, .detail = command->detail});
    commands.push_back(&copy);
    if (Clear* clear = std::get_if<Clear>(&copy.detail)) {
      auto& [attachments, rectangles] = clears_.emplace_back();
      attachments.assign(clear->attachments.begin(), clear->attachments.end());
      rectangles.assign(clear->rectangles.begin(), clear->rectangles.end());
      *clear = {attachments, rectangles};
    }
    if (!std::holds_alternative<Work>(copy.detail)) continue;
    Bound own = bound;
    for (auto& [which, point] : own.points) {
      for (auto& [number, each] : point.sets) {
        std::shared_ptr<const DescriptorSet>& kept = sets[each.set];
        if (!kept) kept = std::make_shared<DescriptorSet>(*each.set);
        each.set = kept;
      }
    }
    copy.set = [own = std::move(own)](Device&, Bound& changed) { changed = own; };
  }
}

Snapshot Part::begin_run(wire::ShaderAim& aim, Contents* driver) {
  driver_ = driver;
  objects_->draws = first_draw_;
  return {*objects_, *this, aim};
}

Part::Bytes Part::keep(Bytes bytes) {
  const auto [blob, is_new] =
      blobs_.all.emplace(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (is_new) blobs_.size += bytes.size();
  return std::as_bytes(std::span(*blob));
}

// A run that draws less asks for the same bytes in other pieces.
Part::Bytes Part::read(VkBuffer buffer, uint64_t offset, uint64_t size) {
  if (driver_ != nullptr)
    return runs_[{buffer, offset}] = keep(driver_->read(buffer, offset, size));
  joined_.clear();
  while (joined_.size() < size) {
    const uint64_t at = offset + joined_.size();
    const auto next = runs_.upper_bound({buffer, at});
    if (next == runs_.begin()) throw Skip{kNotKept};
    const auto& [start, bytes] = *std::prev(next);
    if (start.first != buffer || at - start.second >= bytes.size()) throw Skip{kNotKept};
    const Bytes rest = bytes.subspan(at - start.second);
    joined_.insert(joined_.end(), rest.begin(),
                   rest.begin() + std::min(rest.size(), size - joined_.size()));
  }
  return joined_;
}

Part::Bytes Part::read(const ImageView& view, VkImageLayout layout, VkImageAspectFlags aspect,
                       uint32_t level) {
  const std::array<uint64_t, 4> key{view.serial, aspect, level, view.range.layerCount};
  if (const auto found = levels_.find(key); found != levels_.end()) return found->second;
  if (driver_ == nullptr) throw Skip{kNotKept};
  const Bytes bytes = keep(driver_->read(view, layout, aspect, level));
  return levels_[key] = bytes;
}

}  // namespace wg::vulkan
