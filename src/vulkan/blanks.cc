#include "vulkan/blanks.h"

#include <algorithm>

namespace wg::vulkan {

Stretch stretch_of(const Buffer& buffer, uint64_t offset, uint64_t size) {
  offset = std::min(offset, buffer.size);
  const uint64_t begin = buffer.memory_offset + offset;
  return {buffer.memory, begin, begin + std::min(size, buffer.size - offset)};
}

// A volume has one layer, whichever of its slices a view names.
std::vector<Stretch> stretches_of(const Image& image, const VkImageSubresourceRange& range) {
  const uint64_t first = std::min(range.baseArrayLayer, image.layers - 1);
  const uint64_t count = std::min<uint64_t>(range.layerCount, image.layers - first);
  std::vector<Stretch> all;
  for (uint64_t level = range.baseMipLevel; level < image.levels && all.size() < range.levelCount;
       ++level) {
    const uint64_t begin = level * image.layers + first;
    all.push_back({image.serial, begin, begin + count});
  }
  return all;
}

void Blanks::fill(const Stretch& stretch, uint64_t resident) {
  const auto keep = [&](const Blank& part) {
    if (part.begin < part.end) all_[{stretch.serial, part.end}] = part;
  };
  for (const Blank& met : within(stretch)) {
    const uint64_t begin = stretch.begin + met.begin;
    const uint64_t end = stretch.begin + met.end;
    const Blank old = all_.extract(all_.lower_bound({stretch.serial, end})).mapped();
    keep({old.begin, begin, old.resident});
    keep({end, old.end, old.resident});
    if (resident != 0 && (old.resident == 0 || old.resident == resident)) {
      keep({begin, end, resident});
    }
  }
}

std::vector<Blank> Blanks::within(const Stretch& stretch) const {
  std::vector<Blank> found;
  for (auto at = all_.upper_bound({stretch.serial, stretch.begin});
       at != all_.end() && at->first.first == stretch.serial; ++at) {
    const uint64_t begin = std::max(at->second.begin, stretch.begin);
    const uint64_t end = std::min(at->second.end, stretch.end);
    if (begin >= end) break;
    found.push_back({begin - stretch.begin, end - stretch.begin, at->second.resident});
  }
  return found;
}

}  // namespace wg::vulkan
