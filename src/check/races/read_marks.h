// Which bytes each site has read, a bit each, where it does not matter who read them or when.
#pragma once

#include <vector>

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
  static constexpr size_t kRecent = 1 << 10;

  struct Recent {
    Key key = 0;  // Nothing is ever in the first page.
    uint64_t* bits = nullptr;
  };

  Recent& place_of(Key key);
  uint64_t* find_or_add(Key key, Manner manner);

  Arena& arena_;
  std::vector<Recent> recent_;  // The worker makes it, when it is first needed.
  std::vector<Recent> known_;   // A hash table with no nodes, which one thread would have to free.
  std::vector<Page> pages_;
};

}  // namespace wg::check
