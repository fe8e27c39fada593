// Tells how what we have written differs from what the driver then wrote.
#pragma once

#include "vulkan/work/snapshot.h"

namespace wg::vulkan {

[[nodiscard]] bool is_comparing();

class Comparison {
 public:
  enum class Match : uint8_t { Same, Close, Different };

  // With a width, a place is told as a pixel.
  explicit Comparison(uint32_t width = 0) : width_(width) {}

  void count(size_t index, uint32_t ours, uint32_t theirs);
  // `theirs` is one texel as the format stores it.
  void count(size_t index, const Format& format, const Texel& ours, const std::byte* theirs,
             bool is_depth = false);
  void tell(const std::string& commands, const std::string& resource, const char* unit) const;

 private:
  // True if it is different, and by more than any before.
  bool add(Match match, double distance);
  void keep_example(size_t index, const std::string& ours, const std::string& theirs);

  uint32_t width_;
  std::array<uint64_t, 3> counts_{};
  double farthest_ = -1;
  std::string example_;
};

// The buffers and images that shaders have written. The driver has run those commands too.
void compare_written(Snapshot& snapshot, const std::string& commands);

}  // namespace wg::vulkan
