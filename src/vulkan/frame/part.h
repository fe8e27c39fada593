// A render pass or a dispatch of a captured frame, with all that it reads. It can run again on the
// software GPU whatever the program has since changed or destroyed, its device included.
#pragma once

#include <deque>
#include <unordered_set>

#include "vulkan/recording.h"
#include "vulkan/work/snapshot.h"

namespace wg::vulkan {

// Bytes that have been read from the driver. Parts that read the same share one copy.
struct Blobs {
  std::unordered_set<std::string> all;
  uint64_t size = 0;
};

// A device with no driver behind it, which has that one's resources as they are now.
[[nodiscard]] std::shared_ptr<Device> copy_objects(Device& device);

class Part final : private Contents {
 public:
  // The commands are followed, so `bound` is left as they leave it. Unless `obstacle` is empty,
  // that is why they cannot run.
  Part(Device& device, std::shared_ptr<Device> objects, std::span<const Command* const> given,
       Bound& bound, std::string obstacle, Blobs& blobs);

  // The first run reads from `driver`. Later ones have none, and get what the first has read.
  [[nodiscard]] Snapshot begin_run(wire::ShaderAim& aim, Contents* driver = nullptr);
  // Null for a dispatch.
  [[nodiscard]] const Pass* pass() const { return std::get_if<Pass>(&commands[0]->detail); }

  // Each draw or dispatch sets all that is bound.
  std::vector<const Command*> commands;
  const std::string obstacle;

 private:
  using Bytes = std::span<const std::byte>;

  Bytes read(VkBuffer buffer, uint64_t offset, uint64_t size) override;
  Bytes read(const ImageView& view, VkImageLayout layout, VkImageAspectFlags aspect,
             uint32_t level) override;
  [[nodiscard]] Bytes keep(Bytes bytes);

  const std::shared_ptr<Device> objects_;
  const uint32_t first_draw_;
  Blobs& blobs_;
  Contents* driver_ = nullptr;
  std::deque<Command> copies_;
  std::deque<std::pair<std::vector<VkClearAttachment>, std::vector<VkClearRect>>> clears_;
  std::map<std::pair<VkBuffer, uint64_t>, Bytes> runs_;  // By where they start.
  std::map<std::array<uint64_t, 4>, Bytes> levels_;      // By view, aspect, level and layers.
  std::vector<std::byte> joined_;
};

}  // namespace wg::vulkan
