// Captures one frame for a debugger: see wire/captured_frame.h.
//
// The frame ends with its presentation, or with the process. The layer then calls a function at
// which the debugger has a breakpoint, and calls it once more after each run of some parts.
#pragma once

#include "vulkan/frame/listing.h"

namespace wg::vulkan {

// A process has one at most. The device's lock is held.
class FrameCapture {
 public:
  explicit FrameCapture(Device& device) : device_(device), frame_(device.frame), listing_(blobs_) {}

  // Whether the device's frame is being captured. Only a frame with no work so far can begin to be.
  [[nodiscard]] static bool begin_if_wished(Device& device, const wire::ShaderAim& aim);
  // Null unless it is. One that is full ends here, so call this only between parts.
  [[nodiscard]] static FrameCapture* of(const Device& device);
  static void end_frame(const Device& device);

  // These two stand in for a run on the software GPU, and count the draws or the dispatch. Unless
  // `obstacle` is empty, that is why nothing can run or be read.
  void add_dispatch(Reader& reader, const Command& command, Bound& bound,
                    const std::string& obstacle);
  void add_pass(Reader& reader, std::span<const Command* const> commands, Bound& bound,
                const std::string& obstacle);
  // Once the driver has been given it.
  void end_pass(Reader& reader) { listing_.end_pass(device_, reader); }
  void pass_over(const Recording& recording, const std::string& why);

 private:
  // Of any device's frame, if it is null.
  static void end(const Device* device, const std::string& why_cut_short);
  [[nodiscard]] Part& add_part(std::span<const Command* const> commands, Bound& bound,
                               const std::string& obstacle);
  void hold(const std::string& why_cut_short);
  void run_again(uint32_t number, wire::ShaderAim& aim);

  Device& device_;  // It may have gone by the time of hold().
  const uint32_t frame_;
  Blobs blobs_;
  Listing listing_;
  std::deque<Part> parts_;
  std::map<uint32_t, uint32_t> dispatches_;  // Their numbers in the frame, by part.
  std::shared_ptr<Device> objects_;
  std::pair<uint64_t, size_t> objects_stamp_;
};

}  // namespace wg::vulkan
