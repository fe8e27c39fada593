// Describes a captured frame for the workbench: its steps, and the pictures of each. The JSON is
// that of CapturedFrame and Fate in web/src/api/types.ts.
#pragma once

#include "vulkan/draw/pass_run.h"
#include "vulkan/frame/part.h"

namespace wg::vulkan {

// An image that cannot be had is listed with the reason, so no method throws Skip.
class Listing {
 public:
  // What the blobs hold counts towards its limit.
  explicit Listing(const Blobs& blobs);
  ~Listing();

  // For the steps that follow, until the next call.
  void enter(const Part& part, uint32_t number);
  void begin_pass(PassRun& run);
  // Unless `why` is empty, that is why these two did not run.
  void add_draw(Snapshot& snapshot, PassRun& run, const Bound& bound, const Work& work,
                uint32_t number, const std::string& why);
  void add_dispatch(Snapshot& snapshot, const Bound& bound, const Work& work, uint32_t number,
                    const std::string& why);
  // Once the driver has run it.
  void end_pass(Device& device, Reader& reader);
  // For a command buffer that only the driver has run.
  void add_passed_over(const Recording& recording, const std::string& why);

  // Unless it is empty: the limit that has been reached, to follow "because ".
  [[nodiscard]] std::string why_full() const;
  [[nodiscard]] std::string json(uint32_t frame, const std::string& why_cut_short) const;

  void add_fate(uint32_t draw, const Fate& fate);
  // Of those since the last call.
  [[nodiscard]] std::string take_fates();

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace wg::vulkan
