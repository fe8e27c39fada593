#include "device/free_ranges.h"

namespace wg::device {

std::optional<uint64_t> FreeRanges::take(uint64_t size, uint64_t alignment) {
  auto best = by_size_.lower_bound({size, 0});
  if (best != by_size_.end() && -best->second % alignment > best->first - size) {
    best = by_size_.lower_bound({size + alignment, 0});
  }
  if (best == by_size_.end()) return std::nullopt;
  const auto [room, begin] = *best;
  const uint64_t offset = begin + -begin % alignment;
  remove(begin, begin + room);
  add(begin, offset);
  add(offset + size, begin + room);
  return offset;
}

std::pair<uint64_t, uint64_t> FreeRanges::give(uint64_t offset, uint64_t size) {
  uint64_t begin = offset;
  uint64_t end = offset + size;
  if (const auto after = ends_.find(end); after != ends_.end()) {
    end = after->second;
    remove(offset + size, end);
  }
  if (const auto after = ends_.lower_bound(begin);
      after != ends_.begin() && std::prev(after)->second == begin) {
    begin = std::prev(after)->first;
    remove(begin, offset);
  }
  add(begin, end);
  return {begin, end};
}

void FreeRanges::add(uint64_t begin, uint64_t end) {
  if (begin == end) return;
  ends_.emplace(begin, end);
  by_size_.emplace(end - begin, begin);
}

void FreeRanges::remove(uint64_t begin, uint64_t end) {
  ends_.erase(begin);
  by_size_.erase({end - begin, begin});
}

}  // namespace wg::device
