// Tells how what we have written differs from what the driver then wrote.
#pragma once

#include "vulkan/work/snapshot.h"

namespace wg::vulkan {

[[nodiscard]] bool is_comparing();

class Comparison {
 public:
  enum class Match : uint8_t { Same, Close, Different };

  void count(size_t index, uint32_t ours, uint32_t theirs);
  // `theirs` is one texel as the format stores it.
  void count(size_t index, const Format& format, const Texel& ours, const std::byte* theirs,
             bool is_depth = false);
  void tell(const std::string& commands, const std::string& resource, const char* unit) const;

 private:
  // True for the first that is different.
  bool add(Match match);

  std::array<uint64_t, 3> counts_{};
  std::string first_difference_;
};

// The buffers and images that shaders have written. The driver has run those commands too.
void compare_written(Snapshot& snapshot, const std::string& commands);

}  // namespace wg::vulkan
