// The unused parts of some run of bytes, given out by best fit.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace wg::device {

// It starts out with none. Each method costs O(log n). Not thread-safe.
class FreeRanges {
 public:
  // Gives the first byte's offset. The alignment is a power of two.
  [[nodiscard]] std::optional<uint64_t> take(uint64_t size, uint64_t alignment);
  // Gives the beginning and the end of the range that the bytes have become part of.
  std::pair<uint64_t, uint64_t> give(uint64_t offset, uint64_t size);

 private:
  void add(uint64_t begin, uint64_t end);
  void remove(uint64_t begin, uint64_t end);

  std::map<uint64_t, uint64_t> ends_;                // By beginning.
  std::set<std::pair<uint64_t, uint64_t>> by_size_;  // Sizes and beginnings.
};

}  // namespace wg::device
