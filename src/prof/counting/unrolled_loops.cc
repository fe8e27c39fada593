#include "prof/counting/unrolled_loops.h"

#include <algorithm>
#include <span>

#include "engine/written_range.h"
#include "prof/counting/merged_accesses.h"

namespace wg::prof {
namespace {

using engine::kLanes;
using ir::Comparison;
using ir::Opcode;
using Body = std::span<const ir::Instruction>;

// In machine instructions.
constexpr uint32_t kLargestBody = 50;
constexpr uint32_t kLargestFixedBody = 75;
constexpr uint32_t kTooMany = kLargestFixedBody + 1;

constexpr int64_t kLargestStep = 1 << 20;

// About how many machine instructions it is. Too many for one that keeps a loop as it is.
uint32_t machine_size(const ir::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Load || opcode == Opcode::Store) {
    if (instruction.order != ir::Order::Plain) return kTooMany;
    return instruction.offset != 0 && instruction.space != ir::Space::Shared ? 2 : 1;
  }
  if (opcode == Opcode::Branch || opcode == Opcode::ToGeneric) return 1;
  if (!ir::is_arithmetic(opcode) || is_call_in_machine_code(instruction)) return kTooMany;
  return opcode == Opcode::Add && ir::is_integer(instruction.type) &&
                 ir::bits_of(instruction.type) == 64
             ? 2
             : 1;
}

// The front end keeps no pragma, so this looks between the statement and the one before it.
bool follows_nounroll(Body function, uint32_t index) {
  if (index == 0 || function[index - 1].text.empty()) return false;
  const char* const from = function[index - 1].text.data();
  const char* const to = function[index].text.data();
  return from < to && std::string_view(from, to).find("\"nounroll\"") != std::string_view::npos;
}

bool writes(const ir::Instruction& instruction, const ir::Operand& operand) {
  return operand.is_register() &&
         std::ranges::find(instruction.results, operand) != instruction.results.end();
}

size_t count_writes(Body body, const ir::Operand& operand) {
  return std::ranges::count_if(body, [&](const auto& one) { return writes(one, operand); });
}

// Null unless exactly one instruction writes it.
const ir::Instruction* only_write(Body body, const ir::Operand& operand) {
  if (count_writes(body, operand) != 1) return nullptr;
  return &*std::ranges::find_if(body, [&](const auto& one) { return writes(one, operand); });
}

// What is added to the operand in each round before `test`, or 0 if it is no counter.
int64_t step_of(Body body, const ir::Operand& operand, const ir::Instruction* test) {
  const ir::Instruction* add = only_write(body, operand);
  if (add == nullptr || add > test || add->opcode != Opcode::Add || add->sources[0] != operand ||
      add->sources[1].kind != ir::Operand::Kind::Immediate) {
    return 0;
  }
  const uint64_t bits = add->sources[1].value;
  const int64_t step =
      ir::bits_of(add->type) == 64 ? static_cast<int64_t>(bits) : static_cast<int32_t>(bits);
  return step > -kLargestStep && step < kLargestStep ? step : 0;
}

// Whether it is given a constant, and then nothing else before the loop.
bool starts_constant(Body function, const Writers& writers, Body loop, const ir::Operand& operand,
                     uint32_t depth = 2) {
  if (!operand.is_register()) return operand.kind == ir::Operand::Kind::Immediate;
  return depth > 0 && std::ranges::all_of(writers[operand.index], [&](uint32_t index) {
           const ir::Instruction& one = function[index];
           const bool is_inside = &one >= loop.data() && &one <= &loop.back();
           return is_inside ||
                  (one.opcode == Opcode::Move &&
                   starts_constant(function, writers, loop, one.sources[0], depth - 1));
         });
}

template <typename Value>
[[gnu::always_inline]] inline void measure(const UnrolledLoop& loop, const engine::Cursor& cursor,
                                           uint32_t warp, uint32_t* __restrict distances) {
  using Unsigned = std::make_unsigned_t<Value>;
  const Value* low = cursor.row<Value>(loop.counts_down ? loop.bound : loop.counter, warp);
  const Value* high = cursor.row<Value>(loop.counts_down ? loop.counter : loop.bound, warp);
  const bool wraps = loop.stops_only_at_bound;
  const uint32_t last = loop.includes_bound ? 1 : 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const Unsigned distance = Unsigned(high[lane]) - Unsigned(low[lane]);
    const auto near = static_cast<uint32_t>(std::min<Unsigned>(distance, INT32_MAX));
    distances[lane] = (wraps | (low[lane] < high[lane])) != 0 ? near + last : 0;
  }
}

[[gnu::target_clones("avx2", "default")]] void measure_warp(const UnrolledLoop& loop,
                                                            const engine::Cursor& cursor,
                                                            uint32_t warp, uint32_t* distances) {
  if (loop.type == ir::Type::S32) return measure<int32_t>(loop, cursor, warp, distances);
  if (loop.type == ir::Type::S64) return measure<int64_t>(loop, cursor, warp, distances);
  if (ir::bits_of(loop.type) == 32) return measure<uint32_t>(loop, cursor, warp, distances);
  measure<uint64_t>(loop, cursor, warp, distances);
}

[[gnu::target_clones("avx2", "default")]] engine::LaneMask lanes_above(const uint32_t* values,
                                                                       uint32_t limit) {
  engine::LaneMask lanes = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) lanes |= uint32_t{values[lane] > limit} << lane;
  return lanes;
}

}  // namespace

std::optional<UnrolledLoop> unrolled_loop(const engine::Code& code, const Writers& writers,
                                          uint32_t first_op, uint32_t end_op) {
  const engine::Op& fork = code.ops[end_op - 1];
  if (fork.instruction->opcode != Opcode::Branch || fork.details[0] != first_op) return {};
  const auto [first, end] = engine::WrittenRange::of(*fork.instruction);
  const Body body = Body(code.function->body).subspan(first, end - first);
  uint32_t size = 0;
  for (const ir::Instruction& instruction : body) size += machine_size(instruction);
  if (body.empty() || size > kLargestFixedBody || follows_nounroll(code.function->body, first))
    return {};

  const ir::Instruction* test = only_write(body, body.back().guard);
  if (test == nullptr || test->opcode != Opcode::Compare || !ir::is_integer(test->type) ||
      ir::bits_of(test->type) < 32) {
    return {};
  }
  const size_t side = step_of(body, test->sources[0], test) != 0 ? 0 : 1;
  const int64_t step = step_of(body, test->sources[side], test);
  if (step == 0 || count_writes(body, test->sources[1 - side]) != 0) return {};
  const bool wants_less = (step > 0) == (side == 0);
  const bool is_exact = test->comparison == Comparison::NotEqual;
  const bool includes_bound =
      test->comparison == (wants_less ? Comparison::LessEqual : Comparison::GreaterEqual);
  if (!is_exact && !includes_bound &&
      test->comparison != (wants_less ? Comparison::Less : Comparison::Greater)) {
    return {};
  }

  const bool is_fixed =
      starts_constant(code.function->body, writers, body, test->sources[1 - side]) &&
      starts_constant(code.function->body, writers, body, test->sources[side]);
  if (!is_fixed && size > kLargestBody) return {};

  const auto ops = std::span(code.ops).subspan(first_op, end_op - first_op);
  const auto op = std::ranges::find_if(ops, [&](const engine::Op& one) {
    return &code.function->body[one.origin] == test && one.instruction->opcode == Opcode::Compare;
  });
  if (op == ops.end()) return {};
  return UnrolledLoop{.counter = op->slots[1 + side],
                      .bound = op->slots[2 - side],
                      .type = test->type,
                      .step = static_cast<uint32_t>(std::abs(step)),
                      .counts_down = step < 0,
                      .includes_bound = includes_bound,
                      .stops_only_at_bound = is_exact,
                      .has_fixed_rounds = is_fixed,
                      .peels_first_round = !is_fixed && !is_exact && !ir::is_signed(test->type)};
}

RoundsLeft::RoundsLeft(const UnrolledLoop& loop, const engine::Cursor& cursor) : step_(loop.step) {
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    measure_warp(loop, cursor, warp, distances_[warp].data());
  }
}

engine::GangMask RoundsLeft::more_than(uint32_t rounds, const engine::GangMask& lanes) const {
  engine::GangMask found;
  for (uint32_t warp = 0; warp < engine::kGangWarps; ++warp) {
    if (lanes[warp] == 0) continue;
    found[warp] = lanes[warp] & lanes_above(distances_[warp].data(), rounds * step_);
  }
  return found;
}

}  // namespace wg::prof
