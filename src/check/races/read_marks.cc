#include "check/races/read_marks.h"

#include <utility>

namespace wg::check {

void ReadMarks::mark(const Record& pattern, std::span<const engine::Piece> pieces) {
  const Manner manner = pattern.manner;
  const Key site = Key{pattern.site} << 2 | static_cast<Key>(manner.strength);
  recent_.resize(kRecent);
  Recent* const recents = recent_.data();
  const auto word_at = [&](engine::Address address) {
    const uint64_t number = address / kPageBytes;
    // Objects lie far apart, and neighbouring pages must not share a place.
    Recent& recent = recents[(number + (number >> 10) * 37 + site * 157) % kRecent];
    if (const Key key = site << kNumberBits | number; recent.key != key) [[unlikely]] {
      recent = {key, find_or_add(key, manner)};
    }
    return recent.bits + address % kPageBytes / 64;
  };
  for (const engine::Piece& piece : pieces) {
    engine::Address address = piece.address / 64 * 64;
    uint32_t end = piece.address % 64 + piece.bytes();
    uint64_t bits = ~uint64_t{0} << piece.address % 64;
    uint64_t* word = word_at(address);
    for (; end > 64; end -= 64, bits = ~uint64_t{0}) {
      *word |= bits;
      address += 64;
      word = address % kPageBytes == 0 ? word_at(address) : word + 1;
    }
    *word |= bits & ~uint64_t{0} >> (64 - end);
  }
}

ReadMarks::Recent& ReadMarks::place_of(Key key) {
  size_t index = key * 0x9e37'79b9'7f4a'7c15 >> (64 - std::countr_zero(known_.size()));
  while (known_[index].key != key && known_[index].key != 0)
    index = (index + 1) & (known_.size() - 1);
  return known_[index];
}

uint64_t* ReadMarks::find_or_add(Key key, Manner manner) {
  if (2 * pages_.size() >= known_.size()) {
    known_.assign(std::max<size_t>(4 * known_.size(), 64), {});
    for (const Page& page : pages_) place_of(page.key) = {page.key, page.bits};
  }
  auto& [known, bits] = place_of(key);
  if (std::exchange(known, key) == 0) {
    constexpr size_t kRecords = kPageWords * sizeof(uint64_t) / sizeof(Record);
    bits = reinterpret_cast<uint64_t*>(arena_.take(std::countr_zero(kRecords)));
    std::uninitialized_value_construct_n(bits, kPageWords);
    pages_.push_back({key, manner, bits});
  }
  return bits;
}

std::vector<Trail> ReadMarks::trails_of(std::span<const Page> pages) {
  std::vector<Trail> trails;
  std::optional<Key> site;
  while (!pages.empty()) {
    const Key key = pages.front().key;
    if (site != key >> kNumberBits) {
      site = key >> kNumberBits;
      trails.push_back({static_cast<Site>(*site >> 2), pages.front().manner});
    }
    std::array<uint64_t, kPageWords> words{};
    for (; !pages.empty() && pages.front().key == key; pages = pages.subspan(1)) {
      for (size_t index = 0; index < kPageWords; ++index) words[index] |= pages.front().bits[index];
    }
    engine::Address address = key % (Key{1} << kNumberBits) * kPageBytes;
    if (std::ranges::all_of(words, [](uint64_t bits) { return ~bits == 0; })) {
      trails.back().add({address, address + kPageBytes});
      continue;
    }
    for (uint64_t bits : words) {
      while (bits != 0) {
        const uint32_t begin = std::countr_zero(bits);
        const uint32_t end = begin + std::countr_one(bits >> begin);
        trails.back().add({address + begin, address + end});
        bits = end == 64 ? 0 : bits >> end << end;
      }
      address += 64;
    }
  }
  return trails;
}

}  // namespace wg::check
