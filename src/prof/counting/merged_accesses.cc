#include "prof/counting/merged_accesses.h"

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <vector>

#include "prof/counting/address_sums.h"
#include "prof/counting/writers.h"

namespace wg::prof {
namespace {

using ir::Opcode;

constexpr uint32_t kMostElements = 4;

struct Member {
  MergedAccesses::key_type place;
  int64_t written = 0;  // Its offset from the root.
  int64_t first = 0;    // The offsets of the bytes that are wanted.
  uint32_t size = 0;
  uint32_t element = 0;
};

bool stops_all_moves(const ir::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (ir::is_arithmetic(opcode)) return is_call_in_machine_code(instruction);
  return engine::ends_block(opcode) || opcode == Opcode::Call || opcode == Opcode::Fence ||
         (opcode >= Opcode::CopyAsync && opcode <= Opcode::WarpSync);
}

class Merger {
 public:
  Merger(const engine::Kernel& kernel, const ir::Function& function)
      : body_(function.body),
        writers_(writers_in(function)),
        alignments_(kernel, function),
        is_read_(function.registers.size()),
        is_target_(body_.size() + 1) {
    for (const ir::Instruction& instruction : body_) {
      for (const ir::Operand& source : instruction.sources) {
        if (source.is_register()) is_read_[source.index] = true;
        if (source.kind == ir::Operand::Kind::Label) is_target_[source.index] = true;
      }
    }
  }

  void merge_as_written() {
    for (uint32_t index = 0; index < body_.size(); ++index) {
      if (is_target_[index]) start_afresh();
      visit(index, kNotUnrolled);
    }
    start_afresh();
  }

  void merge_across_rounds(engine::WrittenRange loop) {
    assume_counters(loop);
    for (uint32_t round = 0; round < kUnrolledRounds; ++round) {
      for (uint32_t index = loop.first; index + 1 < loop.end; ++index) visit(index, round);
    }
    start_afresh();
  }

  MergedAccesses take() { return std::move(merged_); }

 private:
  void start_afresh() {
    close_group();
    sums_.forget();
  }

  // A register that the loop only adds a constant to is better aligned at every fourth round.
  void assume_counters(engine::WrittenRange loop) {
    std::map<uint32_t, uint32_t> alignments;  // By register.
    for (uint32_t index = loop.first; index < loop.end; ++index) {
      const ir::Instruction& add = body_[index];
      if (add.opcode != Opcode::Add || add.results[0] != add.sources[0]) continue;
      alignments[add.results[0].index] = Alignments::kMost;
    }
    for (auto [reg, alignment] : alignments) {
      for (const uint32_t index : writers_[reg]) {
        const ir::Instruction& write = body_[index];
        const bool steps = index >= loop.first && index < loop.end && write.opcode == Opcode::Add &&
                           write.sources[0] == write.results[0];
        alignment = std::min(alignment, steps ? kUnrolledRounds * alignments_.of(write.sources[1])
                                              : alignments_.of_result(write));
      }
      sums_.assume(reg, alignment);
    }
  }

  void visit(uint32_t index, uint32_t round) {
    if (stops_all_moves(body_[index])) close_group();
    visit_access(index, round);
    sums_.follow(body_[index]);
  }

  void visit_access(uint32_t index, uint32_t round) {
    const ir::Instruction& access = body_[index];
    if (access.opcode < Opcode::Load || access.opcode > Opcode::Atomic) return;
    if (access.space != ir::Space::Shared && access.space != ir::Space::Generic) return;
    if (access.opcode != opcode_ || access.order != ir::Order::Plain) close_group();
    opcode_ = access.opcode;
    if (access.opcode == Opcode::Atomic || access.space != ir::Space::Shared ||
        access.order != ir::Order::Plain || !access.guard.is_none()) {
      return;
    }
    const AddressSums::Sum address = sums_.of(access.sources[0]);
    const int64_t offset = address.offset + access.offset;
    Member member{{index, round}, offset, offset, written_size(access), ir::bytes_of(access.type)};
    // A vector vouches for the alignment of its address.
    if (member.size > member.element) {
      uint32_t& alignment = sums_.alignment_of(address.root);
      alignment = std::max(alignment, std::min(member.size, Alignments::of_number(offset)));
    }
    if (access.opcode == Opcode::Load) drop_unused_halves(member, access.results);
    group_[address.root].push_back(member);
  }

  void drop_unused_halves(Member& load, std::span<const ir::Operand> results) const {
    const auto is_used = [&](const ir::Operand& one) {
      return one.is_register() && is_read_[one.index];
    };
    while (results.size() > 1) {
      const auto low = results.first(results.size() / 2);
      const auto high = results.subspan(low.size());
      const bool uses_high = std::ranges::any_of(high, is_used);
      if (uses_high && std::ranges::any_of(low, is_used)) return;
      load.size /= 2;
      if (uses_high) load.first += load.size;
      results = uses_high ? high : low;
    }
  }

  void close_group() {
    for (const auto& [root, members] : group_) {
      const uint32_t size = sums_.alignment_of(root);
      std::map<int64_t, std::vector<Member>> chunks;
      for (const Member& member : members) {
        if (member.size <= size && member.first % member.size == 0) {
          chunks[member.first & -int64_t{size}].push_back(member);
        } else {
          issue({&member, 1}, member.first, member.size);
        }
      }
      for (const auto& [first, inside] : chunks) merge(inside, first, size);
    }
    group_.clear();
  }

  // The members are in the program's order, and lie inside the aligned bytes that are named.
  void merge(std::span<const Member> members, int64_t first, uint32_t size) {
    if (members.empty()) return;
    uint32_t wanted = 0;
    uint32_t element = size;
    bool has_whole = false;
    for (const Member& member : members) {
      wanted |= ((1U << member.size) - 1) << (member.first - first);
      element = std::min(element, member.element);
      has_whole |= member.size == size;
    }
    const uint32_t quarters = 4 * std::popcount(wanted) / size;
    const bool is_worth_it = quarters >= (opcode_ == Opcode::Load ? 3 : 4);
    if (has_whole || (is_worth_it && element > 1 && size <= kMostElements * element)) {
      return issue(members, first, size);
    }
    const uint32_t half = size / 2;
    std::array<std::vector<Member>, 2> halves;
    for (const Member& member : members) halves[member.first >= first + half].push_back(member);
    merge(halves[0], first, half);
    merge(halves[1], first + half, half);
  }

  void issue(std::span<const Member> members, int64_t first, uint32_t size) {
    for (const Member& member : members) merged_[member.place] = {};
    merged_[members[0].place] = {static_cast<int32_t>(first - members[0].written), size};
  }

  const std::vector<ir::Instruction>& body_;
  const Writers writers_;
  Alignments alignments_;
  std::vector<bool> is_read_;    // By register.
  std::vector<bool> is_target_;  // By instruction.
  AddressSums sums_{alignments_};
  Opcode opcode_ = Opcode::Load;                   // Of all the group's members.
  std::map<uint32_t, std::vector<Member>> group_;  // By root.
  MergedAccesses merged_;
};

}  // namespace

bool is_call_in_machine_code(const ir::Instruction& arithmetic) {
  const Opcode opcode = arithmetic.opcode;
  return (opcode == Opcode::Divide || opcode == Opcode::Reciprocal ||
          opcode == Opcode::SquareRoot) &&
         ir::is_float(arithmetic.type) && !arithmetic.has(ir::Flag::Approximate);
}

uint32_t written_size(const ir::Instruction& access) {
  const size_t elements =
      access.opcode == Opcode::Store ? access.sources.size() - 1 : access.results.size();
  return ir::bytes_of(access.type) * std::max<size_t>(elements, 1);
}

MergedAccesses merge_shared_accesses(const engine::Kernel& kernel, const ir::Function& function,
                                     std::span<const engine::WrittenRange> loops) {
  if (kernel.shared_variables().empty()) return {};
  Merger merger(kernel, function);
  merger.merge_as_written();
  for (const engine::WrittenRange loop : loops) merger.merge_across_rounds(loop);
  return merger.take();
}

}  // namespace wg::prof
