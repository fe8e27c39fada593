// The bytes behind a process's allocations.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "device/free_ranges.h"
#include "device/shared_file.h"

namespace wg::device {

// One file and one mapping, however many allocations there are. Pieces lie side by side here,
// wherever their addresses are, and are all zero when taken. Thread-safe.
class Store {
 public:
  struct Piece {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  explicit Store(uint64_t size);

  [[nodiscard]] int descriptor() const { return file_.descriptor(); }
  [[nodiscard]] std::byte* bytes_at(uint64_t offset) const { return bytes_.get() + offset; }

  // The size is rounded up to the alignment.
  [[nodiscard]] std::optional<Piece> take(uint64_t size, uint64_t alignment);
  void give_back(Piece piece);
  // Puts a new piece on huge pages, which are faster to fill and to walk through. They take memory
  // at once, so it does nothing for a very large piece, or when many have them already.
  void use_huge_pages(Piece piece);

 private:
  std::mutex mutex_;
  SharedFile file_;
  std::shared_ptr<std::byte> bytes_;
  FreeRanges free_;
  std::map<uint64_t, uint64_t> huge_;  // Sizes by beginning.
  uint64_t huge_bytes_left_;
};

}  // namespace wg::device
