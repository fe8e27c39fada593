// Which bytes each site has read, a bit each, where it does not matter who read them or when.
#pragma once

#include <unordered_map>

#include "check/races/footprint.h"

namespace wg::check {

// It belongs to one worker.
class ReadMarks {
 public:
  using Key = uint64_t;  // From the top: a site, its strength, and a page's number.

  struct Page {
    Key key = 0;
    Manner manner;
    uint64_t* bits = nullptr;
  };

  explicit ReadMarks(Arena& arena) : arena_(arena) {}

  // Only the site and the manner of the pattern count.
  void mark(const Record& pattern, std::span<const engine::Piece> pieces);

  [[nodiscard]] std::span<const Page> pages() const { return pages_; }
  // For pages of any workers, in order of key.
  [[nodiscard]] static std::vector<Trail> trails_of(std::span<const Page> pages);

 private:
  static constexpr uint64_t kPageBytes = 1 << 14;
  static constexpr size_t kPageWords = kPageBytes / 64;
  static constexpr uint32_t kNumberBits = 36;

  struct Recent {
    Key key = 0;  // Nothing is ever in the first page.
    uint64_t* bits = nullptr;
  };

  uint64_t* find_or_add(Key key, Manner manner);

  Arena& arena_;
  std::array<Recent, 1024> recent_;
  std::unordered_map<Key, uint64_t*> known_;
  std::vector<Page> pages_;
};

}  // namespace wg::check
