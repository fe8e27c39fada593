// What is remembered of an access: some lanes of one warp, within one line of 128 bytes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "check/races/block_clocks.h"
#include "engine/gang_access.h"

namespace wg::check {

inline constexpr uint32_t kLineBits = 7;
inline constexpr uint32_t kLineBytes = 1U << kLineBits;

// A set of a line's bytes.
__extension__ using ByteMask = unsigned __int128;

[[nodiscard]] inline ByteMask bytes_between(uint32_t begin, uint32_t end) {
  static constexpr auto kBelow = [] {
    std::array<ByteMask, kLineBytes + 1> below{};
    for (uint32_t bytes = 1; bytes <= kLineBytes; ++bytes) below[bytes] = below[bytes - 1] * 2 + 1;
    return below;
  }();
  return kBelow[end] ^ kBelow[begin];
}

// The words that those bytes touch, a bit each.
[[nodiscard]] inline uint32_t words_between(uint32_t begin, uint32_t end) {
  return ~0U >> (31 - (end - 1) / 4) & ~0U << begin / 4;
}

// The threads with which an access is atomic.
enum class Strength : uint8_t { Plain, Block, Device };

struct Manner {
  engine::AccessKind kind : 2 = engine::AccessKind::Read;
  Strength strength : 2 = Strength::Plain;
  bool is_volatile : 1 = false;
  bool is_pending : 1 = false;  // Asynchronous, and nobody has waited for it.

  [[nodiscard]] bool writes() const { return kind != engine::AccessKind::Read; }
  [[nodiscard]] bool conflicts_with(Manner other, bool in_one_block) const {
    const Strength needed = in_one_block ? Strength::Block : Strength::Device;
    return (writes() || other.writes()) && (strength < needed || other.strength < needed);
  }
  // Whether all that would conflict with the other conflicts with this too.
  [[nodiscard]] bool covers(Manner other) const {
    if (other.is_pending && !other.writes()) return false;  // It may outlast anything.
    return (writes() || !other.writes()) && (strength <= other.strength);
  }
  bool operator==(const Manner&) const = default;
};

struct Record {
  // Shapes from here on have a thread for each 2^(shape - kLinear) bytes. Those below have
  // `shape + 1` threads, each on all the bytes.
  static constexpr uint32_t kLinear = 32;
  static constexpr uint32_t kMostSites = 1U << 24;

  uint32_t block = 0;
  Time time = 0;
  uint32_t site : 24 = 0;
  Manner manner;
  uint8_t begin = 0;
  uint8_t end = 0;
  uint16_t thread : 10 = 0;  // At `begin`.
  uint16_t shape : 6 = 0;

  [[nodiscard]] uint32_t unit_bits() const { return shape < kLinear ? kLineBits : shape - kLinear; }
  [[nodiscard]] uint32_t threads_on_a_byte() const { return shape < kLinear ? shape + 1 : 1; }
  // The first of them.
  [[nodiscard]] uint32_t thread_at(uint32_t offset) const {
    return thread + (offset >> unit_bits()) - (begin >> unit_bits());
  }
  [[nodiscard]] uint32_t warp() const { return thread / engine::kLanes; }
  [[nodiscard]] ByteMask bytes() const { return bytes_between(begin, end); }
  [[nodiscard]] uint32_t words() const { return words_between(begin, end); }

  // A copy with those as its last four fields. It is made in one piece, because a processor is
  // slow to load what several narrower stores have just written.
  [[nodiscard]] Record with(uint32_t from, uint32_t to, uint32_t first_thread,
                            uint32_t new_shape) const {
    using Words [[gnu::vector_size(16)]] = uint32_t;
    Words words;
    std::memcpy(&words, this, sizeof words);
    words[3] = from | to << 8 | first_thread % engine::kMaxBlockThreads << 16 | new_shape << 26;
    return std::bit_cast<Record>(words);
  }
  [[nodiscard]] Record part(uint32_t from, uint32_t to) const {
    return with(from, to, thread_at(from), shape);
  }
  // Lanes take their turns at one place in order.
  [[nodiscard]] Record last_thread() const {
    return shape < kLinear ? with(begin, end, thread + shape, 0) : *this;
  }
};
static_assert(sizeof(Record) == 16);

// Calls visit(address of the line, record) for each line of a piece. `pattern` gives the fields
// that the piece does not.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_record(const engine::Piece& piece, uint32_t first_warp,
                                                   const Record& pattern, Visit visit) {
  const uint32_t shape =
      piece.stride != 0 ? Record::kLinear + std::countr_zero(piece.size) : piece.lanes - 1;
  uint32_t thread = (first_warp + piece.warp) * engine::kLanes + piece.lane;
  uint32_t begin = piece.address % kLineBytes;
  engine::Address line = piece.address - begin;
  for (uint32_t end = begin + piece.bytes();; end -= kLineBytes, line += kLineBytes) {
    const Record record = pattern.with(begin, std::min(end, kLineBytes), thread, shape);
    visit(line, record);
    if (end <= kLineBytes) return;
    thread = record.thread_at(kLineBytes);
    begin = 0;
  }
}

}  // namespace wg::check
