// Which of a frame's rows a thread may still read, at each op. Compiled code writes only those.
#pragma once

#include <span>
#include <vector>

#include "engine/code.h"

namespace wg::engine::compile {

// For each op, whether a basic block starts there. One more, past the last op, is set too.
[[nodiscard]] std::vector<bool> block_starts(const Code& code);

[[nodiscard]] inline std::span<const Slot> results_of(const Op& op) {
  return {op.slots, op.instruction->results.size()};
}
[[nodiscard]] inline std::span<const Slot> sources_of(const Op& op) {
  return {op.slots + op.instruction->results.size(), op.instruction->sources.size()};
}

class RowSet {
 public:
  explicit RowSet(const Code& code)
      : bits_((code.predicate_bytes + code.warp_bytes) / kSmallestRow / 64 + 1) {}

  // Slots outside the frame are never in a set.
  [[nodiscard]] bool has(Slot slot) const {
    return slot.bank == Bank::Registers && (bits_[word_of(slot)] & bit_of(slot)) != 0;
  }
  void add(Slot slot) {
    if (slot.bank == Bank::Registers) bits_[word_of(slot)] |= bit_of(slot);
  }
  void remove(Slot slot) {
    if (slot.bank == Bank::Registers) bits_[word_of(slot)] &= ~bit_of(slot);
  }
  // True if that made it grow.
  bool add(const RowSet& other);

 private:
  static constexpr uint32_t kSmallestRow = sizeof(GangMask);

  static size_t word_of(Slot slot) { return slot.offset / kSmallestRow / 64; }
  static uint64_t bit_of(Slot slot) { return uint64_t{1} << slot.offset / kSmallestRow % 64; }

  std::vector<uint64_t> bits_;
};

class RowLiveness {
 public:
  explicit RowLiveness(const Code& code);

  [[nodiscard]] RowSet before(uint32_t op) const;

 private:
  [[nodiscard]] size_t block_of(uint32_t op) const;

  const Code& code_;
  std::vector<uint32_t> starts_;  // Of the blocks, and then the end of the last.
  std::vector<RowSet> at_ends_;
};

}  // namespace wg::engine::compile
