#include "engine/effects/exchange.h"

#include <algorithm>

namespace wg::engine {
namespace {

using ir::Mode;
using ir::Opcode;

struct Result {
  uint32_t value = 0;
  bool predicate = false;
};

LaneMask lanes_holding(const Meeting& meeting, LaneMask group, uint64_t value) {
  LaneMask found = 0;
  for (const uint32_t lane : SetBits(group)) found |= LaneMask{meeting.a[lane] == value} << lane;
  return found;
}

Result vote(Mode mode, const Meeting& meeting, LaneMask group) {
  const LaneMask ayes = lanes_holding(meeting, group, 1);
  const bool all = ayes == group;
  const bool any = ayes != 0;
  return {ayes, mode == Mode::All ? all : mode == Mode::Any ? any : all || !any};
}

template <typename T>
T combine(ir::Combine how, T one, T other) {
  switch (how) {
    case ir::Combine::Minimum:
      return std::min(one, other);
    case ir::Combine::Maximum:
      return std::max(one, other);
    case ir::Combine::And:
      return one & other;
    case ir::Combine::Or:
      return one | other;
    case ir::Combine::Xor:
      return one ^ other;
    default:
      return static_cast<T>(static_cast<uint32_t>(one) + static_cast<uint32_t>(other));
  }
}

template <typename T>
Result reduce(ir::Combine how, const Meeting& meeting, LaneMask group) {
  auto total = static_cast<T>(meeting.a[std::countr_zero(group)]);
  for (const uint32_t lane : SetBits(group & (group - 1))) {
    total = combine(how, total, static_cast<T>(meeting.a[lane]));
  }
  return {static_cast<uint32_t>(total)};
}

// For the instructions that give the whole group one result.
Result group_result(const ir::Instruction& instruction, const Meeting& meeting, LaneMask group) {
  const uint32_t leader = std::countr_zero(group);
  switch (instruction.opcode) {
    case Opcode::Vote:
      return vote(instruction.mode, meeting, group);
    case Opcode::WarpReduce:
      return ir::is_signed(instruction.type)
                 ? reduce<int32_t>(instruction.combine, meeting, group)
                 : reduce<uint32_t>(instruction.combine, meeting, group);
    case Opcode::Match: {
      const bool all = lanes_holding(meeting, group, meeting.a[leader]) == group;
      return {all ? group : 0, all};
    }
    default:
      return {leader};
  }
}

}  // namespace

void exchange(const ir::Instruction& instruction, LaneMask lanes, Meeting& meeting) {
  LaneMask last_group = 0;
  LaneMask matched = 0;
  Result shared;
  meeting.predicate = 0;
  for (const uint32_t lane : SetBits(lanes)) {
    const LaneMask group = (meeting.members[lane] & lanes) | 1U << lane;
    Result result;
    if (instruction.opcode == Opcode::Shuffle) {
      const int32_t source = shuffle_source(instruction.mode, static_cast<int32_t>(lane),
                                            meeting.b[lane], meeting.c[lane]);
      // The ISA leaves an absent lane's value open. Programs count on the 0 that a GPU gives.
      const uint32_t from = source < 0 ? lane : source;
      result = {(lanes >> from & 1) != 0 ? static_cast<uint32_t>(meeting.a[from]) : 0, source >= 0};
    } else if (instruction.opcode == Opcode::Match && instruction.mode == Mode::Any) {
      if ((matched >> lane & 1) != 0) continue;
      result = {lanes_holding(meeting, group, meeting.a[lane])};
      for (const uint32_t twin : SetBits(result.value)) meeting.value[twin] = result.value;
      matched |= result.value;
    } else {
      if (group != last_group) shared = group_result(instruction, meeting, group);
      last_group = group;
      result = shared;
      if (instruction.opcode == Opcode::Elect) result.predicate = lane == result.value;
    }
    meeting.value[lane] = result.value;
    meeting.predicate |= LaneMask{result.predicate} << lane;
  }
}

}  // namespace wg::engine
