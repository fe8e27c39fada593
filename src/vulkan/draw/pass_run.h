// One render pass on the software GPU, from the attachments as they stand before it.
#pragma once

#include "vulkan/draw/draw.h"

namespace wg::vulkan {

class PassRun {
 public:
  PassRun(Snapshot& snapshot, const Pass& pass);

  // Follows all of the pass's commands, and runs those of its draws that are needed. Unless
  // `obstacle` is empty, that is why none can be.
  void run(std::span<const Command* const> commands, Bound& bound, const std::string& obstacle);
  // Once the driver has run the pass too.
  void compare();

  // Null for one that is not used. Throws Skip.
  [[nodiscard]] Target* target(uint32_t attachment);
  [[nodiscard]] uint32_t subpass() const { return subpass_; }

  // With this, every draw is needed. It hears of each afterwards, and why it was left out, if so.
  std::function<void(const Work& work, uint32_t draw, const std::string& why)> on_draw;
  std::function<void(uint32_t draw, const Fate& fate)> on_fate;  // Of the pixel that is aimed at.
  std::string caveat;  // Unless it is empty: how the last draw differs from the driver's.

 private:
  [[nodiscard]] bool has_pixel() const;
  [[nodiscard]] bool is_needed(uint32_t draw, bool for_fragments) const;
  void draw(const Work& work, Bound& bound, uint32_t number);
  void apply_clears();
  void tell_pixel(const std::string& text) const;
  void tell_outcome(const Target& target, const std::string& name);
  void compare_target(const Target& target, VkImageAspectFlags aspect, const std::string& name,
                      const std::string& commands);

  Snapshot& snapshot_;
  const Pass& pass_;
  const uint32_t first_draw_;
  std::vector<std::shared_ptr<const Pipeline>> pipelines_;  // By draw.
  std::map<uint32_t, Target> targets_;
  uint32_t subpass_ = 0;
  std::vector<std::pair<Clear, uint32_t>> pending_clears_;  // With their subpasses.
  // Our attachments are right everywhere, or at one pixel, until a draw is left out.
  bool is_whole_ = true;
  std::optional<std::pair<int64_t, int64_t>> only_pixel_;
  bool has_drawn_ = false;
};

}  // namespace wg::vulkan
