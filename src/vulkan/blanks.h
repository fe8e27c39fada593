// The parts of a device's memory and images that nothing has filled yet.
//
// It errs towards filled. The host's writes cannot be seen, so whatever has been mapped is filled,
// and so is everything once the driver has run a shader or a command that we have not.
#pragma once

#include <map>
#include <vector>

#include "vulkan/objects.h"

namespace wg::vulkan {

// Some bytes of a piece of memory. Or some of an image's layers, counted level after level.
struct Stretch {
  uint64_t serial = 0;  // Of the memory or the image.
  uint64_t begin = 0;
  uint64_t end = 0;
};

[[nodiscard]] Stretch stretch_of(const Buffer& buffer, uint64_t offset, uint64_t size);
// One for each level.
[[nodiscard]] std::vector<Stretch> stretches_of(const Image& image,
                                                const VkImageSubresourceRange& range);

// A part may also have been open to the writes of dispatches that all used one Resident. A checker
// then knows which of that resident's bytes they did write.
struct Blank {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t resident = 0;  // Its address, or 0.
};

class Blanks {
 public:
  void add(uint64_t serial, uint64_t size) { all_[{serial, size}] = {0, size}; }
  void remove(uint64_t serial) { fill({serial, 0, UINT64_MAX}); }
  void fill(const Stretch& stretch, uint64_t resident = 0);
  void fill_everything() { all_.clear(); }
  // In order, and counted from the stretch's beginning.
  [[nodiscard]] std::vector<Blank> within(const Stretch& stretch) const;

 private:
  std::map<std::pair<uint64_t, uint64_t>, Blank> all_;  // By serial number and end.
};

}  // namespace wg::vulkan
