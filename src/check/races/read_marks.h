// Which bytes each site has read, a bit each, where it does not matter who read them or when.
#pragma once

#include <unordered_map>

#include "check/races/footprint.h"

namespace wg::check {

// It belongs to one worker.
class ReadMarks {
 public:
  using Key = std::pair<uint32_t, uint64_t>;  // A site with its strength, and a page's number.

  struct Page {
    Key key;
    Manner manner;
    uint64_t* bits = nullptr;
  };

  explicit ReadMarks(Arena& arena) : arena_(arena) {}

  // Only the site and the manner of the pattern count.
  void mark(const Record& pattern, engine::Address address, uint32_t size) {
    for (const engine::Address end = address + size; address < end;) {
      const uint32_t begin = address % 64;
      const uint32_t count = std::min<uint64_t>(end - address, 64 - begin);
      bits_of(pattern, address / kPageBytes)[address % kPageBytes / 64] |=
          ~uint64_t{0} >> (64 - count) << begin;
      address += count;
    }
  }

  [[nodiscard]] std::span<const Page> pages() const { return pages_; }
  // For pages of any workers, in order of key.
  [[nodiscard]] static std::vector<Trail> trails_of(std::span<const Page> pages);

 private:
  static constexpr uint64_t kPageBytes = 1 << 14;
  static constexpr size_t kPageWords = kPageBytes / 64;
  static constexpr uint32_t kRecentBits = 10;

  struct Hash {
    size_t operator()(Key key) const { return key.second + key.first * 0x9e37'79b9UL; }
  };

  struct Recent {
    Key key;
    uint64_t* bits = nullptr;
  };

  uint64_t* bits_of(const Record& pattern, uint64_t number) {
    const Key key{uint32_t{pattern.site} << 2 | static_cast<uint32_t>(pattern.manner.strength),
                  number};
    Recent& recent = recent_[Hash()(key) * 0x9e37'79b9'7f4a'7c15 >> (64 - kRecentBits)];
    if (recent.key != key) recent = {key, find_or_add(key, pattern.manner)};
    return recent.bits;
  }
  uint64_t* find_or_add(Key key, Manner manner);

  Arena& arena_;
  std::array<Recent, 1U << kRecentBits> recent_;
  std::unordered_map<Key, uint64_t*, Hash> known_;
  std::vector<Page> pages_;
};

}  // namespace wg::check
