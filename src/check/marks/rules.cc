#include "check/marks/rules.h"

#include <array>
#include <bit>
#include <utility>

namespace wg::check {
namespace {

using ir::Comparison;
using ir::Opcode;
using ir::Type;

constexpr uint64_t kEveryBit = ~uint64_t{0};

// An integer of which only some bits are known. Those above its width are known to be zero.
struct Number {
  Number(uint64_t value, uint64_t marked, uint32_t width)
      : unknown(marked & low_bits(width)),
        least(value & low_bits(width) & ~unknown),
        width(width) {}
  Number(const Input& input, uint32_t width) : Number(input.value, input.mark.bits, width) {}

  [[nodiscard]] uint64_t most() const { return least | unknown; }
  [[nodiscard]] bool is_all_unknown() const { return unknown == low_bits(width); }
  // With its sign bit turned over, so that signed numbers compare as unsigned ones.
  [[nodiscard]] Number biased() const {
    return {least ^ uint64_t{1} << (width - 1), unknown, width};
  }

  uint64_t unknown;
  uint64_t least;
  uint32_t width;
};

// An Outcome with no origin yet.
struct Bits {
  uint64_t marked = kEveryBit;
  bool computes = true;
};

Origin any_origin(std::span<const Input> inputs) {
  Origin origin = Origin::None;
  for (const Input& input : inputs) origin = either(origin, input.mark.origin);
  return origin;
}

// Where one side is unknown the other is zero, as when fields are put together.
bool are_apart(const Number& a, const Number& b) {
  return (a.unknown & b.most()) == 0 && (b.unknown & a.most()) == 0 && !a.is_all_unknown() &&
         !b.is_all_unknown();
}

// Whether `b` only fills in fields of `a`, or changes ones above all that is unknown.
bool spares(const Number& a, const Number& b) {
  const bool is_above = b.unknown == 0 && (a.unknown & ~low_bits(std::countr_zero(b.least))) == 0;
  return are_apart(a, b) && ((a.most() & b.most()) == 0 || is_above);
}

// The sums of the extremes differ in every bit that a carry could reach.
Bits sum(const Number& a, const Number& b) {
  const uint64_t own = a.unknown | b.unknown;
  const uint64_t marked = (own | ((a.least + b.least) ^ (a.most() + b.most()))) & low_bits(a.width);
  return {marked, !spares(a, b) && !spares(b, a)};
}

Bits difference(const Number& a, const Number& b) {
  const uint64_t marked =
      (a.unknown | b.unknown | ((a.least - b.most()) ^ (a.most() - b.least))) & low_bits(a.width);
  return {marked, b.unknown != 0 || marked != a.unknown || !spares(a, b)};
}

// Moving by whole bytes is packing. Any other distance is taken for arithmetic.
bool is_packing_distance(uint64_t count) { return count % 8 == 0; }

Bits product(const Number& a, const Number& b) {
  if (a.most() == 0 || b.most() == 0) return {0};
  if (a.unknown == 0 && b.unknown != 0) return product(b, a);
  if (b.unknown == 0 && std::has_single_bit(b.least)) {
    const int count = std::countr_zero(b.least);
    return {a.unknown << count, !is_packing_distance(count) || a.is_all_unknown()};
  }
  const int lowest = std::min(std::countr_zero(a.unknown) + std::countr_zero(b.most()),
                              std::countr_zero(b.unknown) + std::countr_zero(a.most()));
  const auto end = static_cast<uint32_t>(std::bit_width(a.most()) + std::bit_width(b.most()));
  return {low_bits(end) & ~low_bits(lowest)};
}

Bits multiply(const ir::Instruction& instruction, std::span<const Input> inputs) {
  const uint32_t own = ir::bits_of(instruction.type);
  const uint32_t width = instruction.mode == ir::Mode::Wide ? 2 * own : own;
  const auto factor = [&](const Input& input) {
    const auto extend = [&](uint64_t bits) {
      return ir::is_signed(instruction.type) ? sign_extended(bits, own) : bits & low_bits(own);
    };
    return Number(extend(input.value), extend(input.mark.bits), width);
  };
  const Number a = factor(inputs[0]);
  const Number b = factor(inputs[1]);
  Bits made = (a.unknown | b.unknown) == 0 ? Bits{0} : product(a, b);
  const bool is_high = instruction.mode == ir::Mode::High;
  if (is_high && (a.unknown | b.unknown) != 0 && a.most() != 0 && b.most() != 0) return {};
  made.marked &= low_bits(width);
  if (instruction.opcode == Opcode::Multiply) return made;
  if (is_high) return inputs[2].mark ? Bits{} : made;
  Bits total = sum({a.least * b.least, made.marked, width}, {inputs[2], width});
  total.computes |= made.computes && made.marked != 0;
  return total;
}

// Unoptimised code takes words apart with these.
Bits divide(const ir::Instruction& instruction, const Number& a, const Number& b) {
  const bool may_be_negative =
      ir::is_signed(instruction.type) && (a.most() | b.most()) >> (a.width - 1) != 0;
  if (may_be_negative || b.unknown != 0 || b.least == 0) return {};
  const bool is_shift = std::has_single_bit(b.least);
  if (instruction.opcode == Opcode::Remainder) {
    return {is_shift ? a.unknown & (b.least - 1) : low_bits(std::bit_width(b.least - 1))};
  }
  if (is_shift) return {a.unknown / b.least};
  return {low_bits(std::bit_width(a.least / b.least ^ a.most() / b.least))};
}

// A byte whose weight is zero does not count.
Bits dot(std::span<const Input> inputs) {
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    const Number a(inputs[0].value >> shift, inputs[0].mark.bits >> shift, 8);
    const Number b(inputs[1].value >> shift, inputs[1].mark.bits >> shift, 8);
    if ((a.unknown | b.unknown) != 0 && a.most() != 0 && b.most() != 0) return {};
  }
  return inputs[2].mark ? Bits{} : Bits{0};
}

Bits top_bit(const ir::Instruction& instruction, const Number& a) {
  const bool is_known = std::bit_width(a.least) == std::bit_width(a.most());
  return is_known && !ir::is_signed(instruction.type) ? Bits{0} : Bits{};
}

Bits bitwise(Opcode opcode, std::span<const Input> inputs, uint32_t width) {
  const Number a(inputs[0], width);
  const Number b(inputs[1], width);
  const uint64_t own = a.unknown | b.unknown;
  const bool mixes = (a.unknown & b.unknown) != 0;
  if (opcode == Opcode::Xor) return {own, !are_apart(a, b)};
  if (opcode == Opcode::And) return {own & a.most() & b.most(), mixes || width == 1};
  // A bit field is set by a constant, or cleared first. Anything else gathers bits into the value.
  const bool gathers = (a.is_all_unknown() && !inputs[1].is_constant) ||
                       (b.is_all_unknown() && !inputs[0].is_constant);
  return {own & ~a.least & ~b.least, mixes || gathers || width == 1};
}

// Tries each way of filling in the unknown bits.
Bits look_up(std::span<const Input> inputs) {
  const std::array<Number, 3> numbers{{{inputs[2], 32}, {inputs[1], 32}, {inputs[0], 32}}};
  std::array<uint64_t, 2> may_give{};
  for (uint32_t entry = 0; entry < 8; ++entry) {
    uint64_t possible = kEveryBit;
    for (uint32_t i = 0; i < numbers.size(); ++i) {
      possible &= (entry >> i & 1) != 0 ? numbers[i].most() : ~numbers[i].least;
    }
    may_give[inputs[3].value >> entry & 1] |= possible;
  }
  return {may_give[0] & may_give[1], false};
}

std::pair<Number, Number> comparable(Type type, std::span<const Input> inputs) {
  const Number a(inputs[0], ir::bits_of(type));
  const Number b(inputs[1], ir::bits_of(type));
  return ir::is_signed(type) ? std::pair(a.biased(), b.biased()) : std::pair(a, b);
}

bool is_settled(const ir::Instruction& instruction, std::span<const Input> inputs) {
  const auto [a, b] = comparable(instruction.type, inputs);
  switch (instruction.comparison) {
    case Comparison::Less:
    case Comparison::GreaterEqual:
      return a.most() < b.least || a.least >= b.most();
    case Comparison::Greater:
    case Comparison::LessEqual:
      return a.least > b.most() || a.most() <= b.least;
    default:
      // A compare-and-swap loop on part of a word compares two copies of the rest of it.
      const bool are_copies = a.width >= 32 && a.unknown == b.unknown && !a.is_all_unknown() &&
                              !is_computed(any_origin(inputs));
      return are_copies || ((a.least ^ b.least) & ~(a.unknown | b.unknown)) != 0;
  }
}

Outcome extreme(const ir::Instruction& instruction, std::span<const Input> inputs) {
  const auto [a, b] = comparable(instruction.type, inputs);
  const bool is_minimum = instruction.opcode == Opcode::Minimum;
  if (a.most() <= b.least) return {inputs[is_minimum ? 0 : 1].mark};
  if (b.most() <= a.least) return {inputs[is_minimum ? 1 : 0].mark};
  return {{kEveryBit, any_origin(inputs)}};
}

Outcome select(const ir::Instruction& instruction, std::span<const Input> inputs) {
  if (!inputs[2].mark) return {inputs[inputs[2].value != 0 ? 0 : 1].mark, false};
  const uint64_t differing =
      inputs[0].mark.bits | inputs[1].mark.bits | (inputs[0].value ^ inputs[1].value);
  return {{differing & low_bits(ir::bits_of(instruction.type)), inputs[2].mark.origin}};
}

bool has_two_halves(Type type) {
  return type == Type::U16x2 || type == Type::S16x2 || type == Type::F16x2 || type == Type::BF16x2;
}

Bits by_halves(const ir::Instruction& instruction, std::span<const Input> inputs) {
  if (instruction.opcode == Opcode::Convert && inputs.size() == 2) {
    return {whole_halves((inputs[0].mark ? 1U << 16 : 0) | (inputs[1].mark ? 1 : 0))};
  }
  uint64_t marked = 0;
  for (const Input& input : inputs) marked |= input.mark.bits;
  return {whole_halves(marked)};
}

bool is_fp8_pair(Type type) { return type == Type::E4M3x2 || type == Type::E5M2x2; }

// For a conversion to or from such a pair.
Bits by_pairs(const ir::Instruction& instruction, std::span<const Input> inputs) {
  const uint32_t from = ir::bits_of(instruction.source_type) / (inputs.size() == 2 ? 1 : 2);
  const uint32_t to = ir::bits_of(instruction.type) / 2;
  const uint64_t low = inputs.back().mark.bits & low_bits(from);
  const uint64_t high = inputs[0].mark.bits >> (inputs.size() == 2 ? 0 : from) & low_bits(from);
  return {(low != 0 ? low_bits(to) : 0) | (high != 0 ? low_bits(to) << to : 0)};
}

Bits follow_integer(const ir::Instruction& instruction, std::span<const Input> inputs) {
  const uint32_t width = ir::bits_of(instruction.type);
  switch (instruction.opcode) {
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
      return bitwise(instruction.opcode, inputs, width);
    case Opcode::Not:
      return {inputs[0].mark.bits};
    case Opcode::Logic3:
      return look_up(inputs);
    case Opcode::Add:
      return sum({inputs[0], width}, {inputs[1], width});
    case Opcode::Subtract:
      return difference({inputs[0], width}, {inputs[1], width});
    case Opcode::Negate:
      return difference({0, 0, width}, {inputs[0], width});
    case Opcode::Multiply:
    case Opcode::MultiplyAdd:
      return multiply(instruction, inputs);
    case Opcode::Divide:
    case Opcode::Remainder:
      return divide(instruction, {inputs[0], width}, {inputs[1], width});
    case Opcode::Dot4:
      return dot(inputs);
    case Opcode::CountLeadingZeros:
    case Opcode::FindTopBit:
      return top_bit(instruction, {inputs[0], width});
    case Opcode::Compare:
      return {is_settled(instruction, inputs) ? 0U : 1U};
    case Opcode::LogicalNot:
      return {Number(inputs[0], width).least != 0 ? 0U : 1U};
    default:
      return {};
  }
}

// A register may be wider than the type that is read from it.
bool reads_marks(const ir::Instruction& instruction, std::span<const Input> inputs) {
  if (instruction.opcode != Opcode::Convert || inputs.size() != 1) return true;
  return Number(inputs[0], ir::bits_of(instruction.source_type)).unknown != 0;
}

}  // namespace

size_t rearranged_sources(const ir::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Convert:
      return ir::is_integer(instruction.type) && ir::is_integer(instruction.source_type) &&
                     instruction.flags == 0
                 ? 1
                 : 0;
    case Opcode::Unpack:
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::ReverseBits:
    case Opcode::ExtractBits:
    case Opcode::Extend:
      return 1;
    case Opcode::FunnelShift:
    case Opcode::Permute:
    case Opcode::InsertBits:
      return 2;
    case Opcode::Pack:
      return instruction.sources.size();
    default:
      return 0;
  }
}

Outcome follow_rearrangement(const ir::Instruction& instruction, std::span<const Input> inputs,
                             uint64_t moved) {
  const size_t count = rearranged_sources(instruction);
  const Origin steering = any_origin(inputs.subspan(count));
  if (steering != Origin::None) return {{kEveryBit, steering}};
  const Opcode opcode = instruction.opcode;
  // A word whose lowest byte has clean bits holds fields, which may be shifted by any distance.
  const bool shifts =
      opcode == Opcode::ShiftLeft || opcode == Opcode::ShiftRight || opcode == Opcode::FunnelShift;
  const bool computes =
      opcode == Opcode::ReverseBits ||
      (shifts && !is_packing_distance(inputs[count].value) && (inputs[0].mark.bits & 0xff) == 0xff);
  return {{moved, any_origin(inputs)}, computes};
}

Outcome follow(const ir::Instruction& instruction, std::span<const Input> inputs) {
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Move) return {inputs[0].mark, false};
  if (opcode == Opcode::Select) return select(instruction, inputs);
  if (!reads_marks(instruction, inputs)) return {};

  const bool is_plain = (instruction.flags == 0 || opcode == Opcode::FindTopBit) &&
                        (ir::is_integer(instruction.type) || instruction.type == Type::Pred);
  if (is_plain && (opcode == Opcode::Minimum || opcode == Opcode::Maximum) && inputs.size() == 2) {
    return extreme(instruction, inputs);
  }
  const bool has_fp8 = is_fp8_pair(instruction.type) || is_fp8_pair(instruction.source_type);
  const Bits bits = is_plain                           ? follow_integer(instruction, inputs)
                    : has_fp8                          ? by_pairs(instruction, inputs)
                    : has_two_halves(instruction.type) ? by_halves(instruction, inputs)
                                                       : Bits{};
  return {{bits.marked, any_origin(inputs)}, bits.computes};
}

}  // namespace wg::check
