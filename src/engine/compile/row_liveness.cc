#include "engine/compile/row_liveness.h"

#include <algorithm>
#include <utility>

namespace wg::engine::compile {
namespace {

using ir::Opcode;

std::span<const uint32_t> targets_of(const Code& code, const Op& op) {
  const Opcode opcode = op.instruction->opcode;
  if (opcode == Opcode::Branch) return op.details;
  if (opcode != Opcode::Switch) return {};
  return std::span(code.switch_targets).subspan(op.details[0], op.details[1]);
}

bool goes_on(const Op& op) {
  const Opcode opcode = op.instruction->opcode;
  return opcode != Opcode::Branch && opcode != Opcode::Switch && opcode != Opcode::Return &&
         opcode != Opcode::Exit;
}

// Other ops may leave a result as it was.
bool overwrites_results(Opcode opcode) {
  return ir::is_arithmetic(opcode) || opcode == Opcode::Load || opcode == Opcode::Atomic ||
         opcode == Opcode::Shuffle;
}

}  // namespace

std::vector<bool> block_starts(const Code& code) {
  std::vector<bool> starts(code.ops.size() + 1);
  starts.front() = starts.back() = true;
  for (size_t index = 0; index < code.ops.size(); ++index) {
    if (!goes_on(code.ops[index])) starts[index + 1] = true;
    for (const uint32_t target : targets_of(code, code.ops[index])) starts[target] = true;
  }
  return starts;
}

bool RowSet::add(const RowSet& other) {
  uint64_t fresh = 0;
  for (size_t word = 0; word < bits_.size(); ++word) {
    fresh |= other.bits_[word] & ~bits_[word];
    bits_[word] |= other.bits_[word];
  }
  return fresh != 0;
}

RowLiveness::RowLiveness(const Code& code) : code_(code) {
  const std::vector<bool> is_start = block_starts(code);
  for (uint32_t op = 0; op < is_start.size(); ++op) {
    if (is_start[op]) starts_.push_back(op);
  }
  const size_t blocks = starts_.size() - 1;
  at_ends_.assign(blocks, RowSet(code));
  std::vector<RowSet> at_starts = at_ends_;
  for (bool grew = true; std::exchange(grew, false);) {
    for (size_t block = blocks; block-- > 0;) {
      const Op& last = code.ops[starts_[block + 1] - 1];
      if (goes_on(last) && block + 1 < blocks) at_ends_[block].add(at_starts[block + 1]);
      for (const uint32_t target : targets_of(code, last))
        at_ends_[block].add(at_starts[block_of(target)]);
      grew |= at_starts[block].add(before(starts_[block]));
    }
  }
}

size_t RowLiveness::block_of(uint32_t op) const {
  return std::upper_bound(starts_.begin(), starts_.end(), op) - starts_.begin() - 1;
}

RowSet RowLiveness::before(uint32_t op) const {
  const size_t block = block_of(op);
  RowSet live = at_ends_[block];
  for (uint32_t index = starts_[block + 1]; index-- > op;) {
    const Op& each = code_.ops[index];
    if (overwrites_results(each.instruction->opcode)) {
      for (const Slot result : results_of(each)) live.remove(result);
    }
    for (const Slot source : sources_of(each)) live.add(source);
  }
  return live;
}

}  // namespace wg::engine::compile
