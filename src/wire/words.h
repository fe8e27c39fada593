// Looks through a kernel's arguments, or any other bytes, for what may be pointers.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

namespace wg::wire {

// Calls visit(offset, word) for each whole word of 8 bytes.
template <class Visit>
void for_each_word(std::span<const std::byte> bytes, Visit visit) {
  for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    visit(at, word);
  }
}

}  // namespace wg::wire
