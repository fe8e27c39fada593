#include "check/races/read_marks.h"

namespace wg::check {

uint64_t* ReadMarks::find_or_add(Key key, Manner manner) {
  uint64_t*& bits = known_[key];
  if (bits == nullptr) {
    constexpr size_t kRecords = kPageWords * sizeof(uint64_t) / sizeof(Record);
    bits = reinterpret_cast<uint64_t*>(arena_.take(std::countr_zero(kRecords)));
    std::uninitialized_value_construct_n(bits, kPageWords);
    pages_.push_back({key, manner, bits});
  }
  return bits;
}

std::vector<Trail> ReadMarks::trails_of(std::span<const Page> pages) {
  std::vector<Trail> trails;
  std::optional<uint32_t> site;
  while (!pages.empty()) {
    const Key key = pages.front().key;
    if (site != key.first)
      trails.push_back({static_cast<Site>(key.first >> 2), pages.front().manner});
    site = key.first;
    std::array<uint64_t, kPageWords> words{};
    for (; !pages.empty() && pages.front().key == key; pages = pages.subspan(1)) {
      for (size_t index = 0; index < kPageWords; ++index) words[index] |= pages.front().bits[index];
    }
    engine::Address address = key.second * kPageBytes;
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
