#include "ptx/lower/quad_pairs.h"

#include <utility>

namespace wg::ptx {
namespace {

using ir::Element;
using ir::Opcode;
using ir::Operand;
using ir::Type;

constexpr uint32_t kSums = 8;
constexpr uint32_t kDepth = 4;
constexpr uint32_t kMinusZero = 1U << 31;

// A number in each lane: the bits of the lane's own place among its 8 that `mask` keeps, and more.
struct Index {
  uint32_t mask = 0;
  uint32_t added = 0;
};

class QuadPairs {
 public:
  explicit QuadPairs(Builder& builder) : builder_(builder) {}

  // Of an 8x4 matrix, whose lines are A's rows or B's columns.
  Operand factor(OperandSpan registers, bool lanes_hold_lines, Index line, uint32_t step) {
    if (lanes_hold_lines) return element(registers, line, {0, step});
    return element(registers, {line.mask & 4, (line.added & 4) + step},
                   {line.mask & 3, line.added & 3});
  }

  // Of the halves that the lane with that place holds, as an f32. There are four, or two fours.
  Operand element(OperandSpan registers, Index place, Index half) {
    const uint32_t lane_mask = 0xc | (place.mask & 3) | (place.mask & 4) * 4;
    const Operand lane = of_lane(lane_mask, 1, (place.added & 3) | (place.added & 4) * 4);
    const size_t first = half.added / 4 * 2;
    const Operand bytes = of_lane(half.mask, 0x22, half.added % 4 * 0x22 + 0x10);
    const Operand bits =
        builder_.compute(Opcode::Permute, Type::B32,
                         {emit_shuffle(registers[first], lane, builder_),
                          emit_shuffle(registers[first + 1], lane, builder_), bytes});
    const Operand number = builder_.temporary(Type::F32);
    builder_.emit({.opcode = Opcode::Convert,
                   .type = Type::F32,
                   .source_type = Type::F16,
                   .results = {number},
                   .sources = {bits}});
    return number;
  }

 private:
  Operand of_lane(uint32_t mask, uint32_t factor, uint32_t added) {
    const Operand kept = builder_.compute(
        Opcode::And, Type::B32, {Operand::builtin(ir::Builtin::Lane), Operand::immediate(mask)});
    const Operand result = builder_.temporary(Type::U32);
    builder_.emit({.opcode = Opcode::MultiplyAdd,
                   .type = Type::U32,
                   .mode = ir::Mode::Low,
                   .results = {result},
                   .sources = {kept, Operand::immediate(factor), Operand::immediate(added)}});
    return result;
  }

  Builder& builder_;
};

Operand rounded(Opcode opcode, Operands sources, Builder& builder) {
  const Operand result = builder.temporary(Type::F32);
  builder.emit({.opcode = opcode,
                .type = Type::F32,
                .rounding = ir::Rounding::Nearest,
                .results = {result},
                .sources = std::move(sources)});
  return result;
}

}  // namespace

void lower_quad_pairs(Statement& statement, Element d, Element c, Builder& builder) {
  const bool a_has_lines = take_is_row(statement.modifiers);
  const bool b_has_lines = !take_is_row(statement.modifiers);
  require(c == d || c == Element::F16);
  const std::vector<Term>& operands = statement.operands;
  const Operands results = fragment_results(operands[0], kSums / per_register(d), builder);
  const Operands a = fragment_sources(operands[1], Element::F16, 2, builder);
  const Operands b = fragment_sources(operands[2], Element::F16, 2, builder);
  const Operands addends = fragment_sources(operands[3], c, kSums / per_register(c), builder);

  QuadPairs pairs(builder);
  Operands sums;
  for (uint32_t i = 0; i < kSums; ++i) {
    const Index row = d == Element::F16 ? Index{7, 0} : Index{5, i & 2};
    const Index column = d == Element::F16 ? Index{0, i} : Index{2, i & 5};
    const Operand addend = c == Element::F16 ? pairs.element(addends, row, column) : addends[i];
    const auto products = [&](uint32_t first, uint32_t end, uint32_t start) {
      Operand sum = Operand::immediate(start);
      for (uint32_t step = first; step < end; ++step) {
        sum = rounded(Opcode::FusedMultiplyAdd,
                      {pairs.factor(a, a_has_lines, row, step),
                       pairs.factor(b, b_has_lines, column, step), sum},
                      builder);
      }
      return sum;
    };
    if (d == Element::F16) {
      const Operand half = rounded(Opcode::Add, {products(0, 2, kMinusZero), addend}, builder);
      sums.push_back(rounded(Opcode::Add, {half, products(2, kDepth, kMinusZero)}, builder));
    } else {
      sums.push_back(rounded(Opcode::Add, {products(0, kDepth, 0), addend}, builder));
    }
  }
  if (d == Element::F16) return narrow_to_halves(results, sums, builder);
  for (uint32_t i = 0; i < kSums; ++i) {
    builder.emit(Opcode::Move, Type::B32, {results[i]}, {sums[i]});
  }
}

}  // namespace wg::ptx
