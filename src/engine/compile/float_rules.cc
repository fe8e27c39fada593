// Vector code for single and double precision. engine/arithmetic/ says what each has to give.

#include "engine/arithmetic/elementary.h"
#include "engine/compile/segment_writer.h"

namespace wg::engine::compile {
namespace {

using arithmetic::to_bits;
using ir::Comparison;
using ir::Flag;
using ir::Opcode;
using ir::Rounding;
using ir::Type;
using Writer = SegmentWriter;

constexpr Pair kAdd{Inst::kIdVaddps, Inst::kIdVaddpd};
constexpr Pair kSubtract{Inst::kIdVsubps, Inst::kIdVsubpd};
constexpr Pair kMultiply{Inst::kIdVmulps, Inst::kIdVmulpd};
constexpr Pair kDivide{Inst::kIdVdivps, Inst::kIdVdivpd};
constexpr Pair kMinimum{Inst::kIdVminps, Inst::kIdVminpd};
constexpr Pair kMaximum{Inst::kIdVmaxps, Inst::kIdVmaxpd};

Value word(Vectors& v, uint32_t bits) { return v.constant(Storage::Word, bits); }
Value single(Vectors& v, float value) { return word(v, to_bits(value)); }

uint64_t sign_bit(const Value& value) { return uint64_t{1} << (8 * value.lane_bytes() - 1); }
Value negated(Vectors& v, const Value& a) {
  return v.differing(a, v.constant(a.storage, sign_bit(a)));
}
Value magnitude(Vectors& v, const Value& a) {
  return v.both(a, v.constant(a.storage, sign_bit(a) - 1));
}
Value sign_of(Vectors& v, const Value& a) { return v.both(a, v.constant(a.storage, sign_bit(a))); }

// For instructions that the processor's own flushing does not cover.
Value flushed_source(Writer& writer, size_t source) {
  Vectors& v = writer.vectors;
  const Value a = writer.number(source);
  if (!writer.instruction().has(Flag::FlushSubnormals)) return a;
  const Value smallest = single(v, arithmetic::kSmallestNormal<float>);
  const Value is_tiny = v.compare_integers(Comparison::Less, true, magnitude(v, a), smallest);
  return v.select(is_tiny, sign_of(v, a), a);
}

template <Pair kInstruction>
void binary(Writer& writer) {
  const Value a = writer.number(0);
  writer.give_number(writer.vectors.apply(kInstruction, a, writer.number(1)));
}

void fused(Writer& writer) {
  const Value a = writer.number(0);
  const Value b = writer.number(1);
  writer.give_number(writer.vectors.fused(a, b, writer.number(2)));
}

void divide_roughly(Writer& writer) {
  Vectors& v = writer.vectors;
  writer.give_up_if(
      v.compare_floats(Comparison::Greater, magnitude(v, writer.number(1)), single(v, 0x1p126F)));
  binary<kDivide>(writer);
}

void reciprocal(Writer& writer) {
  const Value a = writer.number(0);
  const Value one = writer.vectors.constant(a.storage, a.is_long() ? to_bits(1.0) : to_bits(1.0F));
  writer.give_number(writer.vectors.apply(kDivide, one, a));
}

void square_root(Writer& writer) {
  writer.give_number(
      writer.vectors.apply({Inst::kIdVsqrtps, Inst::kIdVsqrtpd}, writer.number(0), nullptr));
}

template <Value (*kChange)(Vectors&, const Value&)>
void change_sign(Writer& writer) {
  writer.give_number(kChange(writer.vectors, flushed_source(writer, 0)));
}

void copy_sign(Writer& writer) {
  const Value sign = sign_of(writer.vectors, writer.bits(0));
  writer.give(writer.vectors.either(sign, magnitude(writer.vectors, writer.bits(1))));
}

// Taking it both ways round tells the two zeros apart.
void float_extreme(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value a = flushed_source(writer, 0);
  const Value b = flushed_source(writer, 1);
  writer.give_up_if(v.compare_floats(Comparison::EitherNan, a, b));
  const bool is_larger = writer.instruction().opcode == Opcode::Maximum;
  const Value one = v.apply(is_larger ? kMaximum : kMinimum, a, b);
  const Value other = v.apply(is_larger ? kMaximum : kMinimum, b, a);
  writer.give(is_larger ? v.both(one, other) : v.either(one, other));
}

void float_compare(Writer& writer) {
  const Value a = writer.number(0);
  writer.give(writer.vectors.compare_floats(writer.instruction().comparison, a, writer.number(1)));
}

// The next few follow the `ordinary_` functions of elementary.h, step by step.

Value polynomial(Vectors& v, const Value& x, std::span<const float> coefficients) {
  Value sum = single(v, coefficients.back());
  for (size_t index = coefficients.size() - 1; index-- > 0;)
    sum = v.fused(sum, x, single(v, coefficients[index]));
  return sum;
}

Value positive_normal_source(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value x = v.in_registers(writer.number(0));
  const uint32_t smallest = to_bits(arithmetic::kSmallestNormal<float>);
  writer.give_up_if(v.compare_integers(Comparison::GreaterEqual, false,
                                       v.subtract(x, word(v, smallest)),
                                       word(v, to_bits(arithmetic::kInfinity<float>) - smallest)));
  return x;
}

void reciprocal_root(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value x = positive_normal_source(writer);
  const Value guess = v.subtract(word(v, arithmetic::kRootGuess), v.shift_right(x, 1));
  const Value half = v.apply(kMultiply, v.apply(kMultiply, x, guess), single(v, -0.5F));
  const Value close =
      v.apply(kMultiply, guess, v.fused(half, guess, single(v, arithmetic::kRootStep)));
  const Value error = v.fused(negated(v, v.apply(kMultiply, x, close)), close, single(v, 1));
  const Value scaled = v.apply(kMultiply, close, error);
  writer.give(v.fused(scaled, v.fused(error, single(v, 0.375F), single(v, 0.5F)), close));
}

void exp_2(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value x = v.in_registers(writer.number(0));
  const Value is_outside =
      v.compare_floats(Comparison::GreaterOrNan, magnitude(v, x), single(v, 126));
  writer.give_up_if(
      v.both(is_outside, v.compare_floats(Comparison::GreaterOrNan, x, single(v, -150))));
  const Value rounder = single(v, arithmetic::kRounder);
  const Value shifted = v.apply(kAdd, x, rounder);
  const Value fraction = v.apply(kSubtract, x, v.apply(kSubtract, shifted, rounder));
  const Value power = polynomial(v, fraction, arithmetic::kPowerSeries);
  writer.give(v.select(is_outside, word(v, 0), v.add(power, v.shift_left(shifted, 23))));
}

void log_2(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value x = positive_normal_source(writer);
  const Value exponent = v.shift_right(v.subtract(x, single(v, arithmetic::kRootOfHalf)), 23, true);
  const Value factor = v.subtract(x, v.shift_left(exponent, 23));
  const Value below = v.apply(kSubtract, factor, single(v, 1));
  const Value t = v.apply(kDivide, below, v.apply(kAdd, factor, single(v, 1)));
  const Value series = polynomial(v, v.apply(kMultiply, t, t), arithmetic::kLogSeries);
  writer.give(v.fused(t, series, v.apply({Inst::kIdVcvtdq2ps}, exponent, nullptr)));
}

Value rounded_source(Writer& writer) {
  const Rounding rounding = writer.instruction().rounding;
  constexpr uint32_t kQuietly = 8;
  const uint32_t way = rounding == Rounding::Down   ? 1
                       : rounding == Rounding::Up   ? 2
                       : rounding == Rounding::Zero ? 3
                                                    : 0;
  const Pair round = writer.vectors.has_masks ? Pair{Inst::kIdVrndscaleps, Inst::kIdVrndscalepd}
                                              : Pair{Inst::kIdVroundps, Inst::kIdVroundpd};
  return writer.vectors.apply(round, writer.number(0), nullptr, kQuietly | way);
}

// x86 gives the lowest number for whatever is out of range.
void to_word(Writer& writer) {
  Vectors& v = writer.vectors;
  const bool truncates = writer.instruction().rounding == Rounding::Zero;
  const Value a = truncates ? writer.number(0) : rounded_source(writer);
  const Value whole = a.is_long() ? v.convert_down(Inst::kIdVcvttpd2dq, a)
                                  : v.apply({Inst::kIdVcvttps2dq}, a, nullptr);
  const Comparison is_odd =
      writer.instruction().type == Type::S32 ? Comparison::Equal : Comparison::GreaterEqual;
  writer.give_up_if(v.compare_integers(is_odd, false, whole, word(v, 1U << 31)));
  writer.give(whole);
}

void from_word(Writer& writer) {
  Vectors& v = writer.vectors;
  const Type from = writer.instruction().source_type;
  const Value a = writer.integer(0, from);
  const bool is_unsigned = from == Type::U32 && v.has_masks;
  if (from == Type::U32 && !is_unsigned)
    writer.give_up_if(v.compare_integers(Comparison::Less, true, a, word(v, 0)));
  if (writer.instruction().type == Type::F64)
    return writer.give(v.convert_up(is_unsigned ? Inst::kIdVcvtudq2pd : Inst::kIdVcvtdq2pd, a));
  writer.give(v.apply({is_unsigned ? Inst::kIdVcvtudq2ps : Inst::kIdVcvtdq2ps}, a, nullptr));
}

void between_floats(Writer& writer) {
  const Value a = writer.bits(0);
  writer.give(a.is_long() ? writer.vectors.convert_down(Inst::kIdVcvtpd2ps, a)
                          : writer.vectors.convert_up(Inst::kIdVcvtps2pd, a));
}

// The second operand wins over a NaN, and +0 over -0.
void saturate(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value positive = v.apply(kMaximum, flushed_source(writer, 0), single(v, 0));
  writer.give(v.apply(kMinimum, positive, single(v, 1)));
}

bool is_nearest(Rounding rounding) {
  return rounding == Rounding::Unspecified || rounding == Rounding::Nearest;
}

constexpr uint32_t bit(Flag flag) { return static_cast<uint32_t>(flag); }

// `flags` are those besides flushing.
Rule conversion_rule(const ir::Instruction& instruction, uint32_t flags, Subnormals subnormals) {
  const Type to = instruction.type;
  const Type from = instruction.source_type;
  const bool is_integral = flags == bit(Flag::Integral) && is_ieee(from) &&
                           instruction.rounding != Rounding::NearestAway;
  if (is_integral && (to == Type::S32 || to == Type::U32)) return {to_word, subnormals};
  if (is_integral && to == from)
    return {[](Writer& writer) { writer.give_number(rounded_source(writer)); }, subnormals};
  if (!is_nearest(instruction.rounding) || !is_ieee(to)) return {};
  if (flags == bit(Flag::Saturate) && to == Type::F32 && from == to) return {saturate, subnormals};
  if (flags != 0) return {};
  if (ir::is_integer(from) && ir::bits_of(from) <= 32) return {from_word};
  const bool is_plain = is_ieee(from) && from != to && subnormals == Subnormals::Kept;
  return {is_plain ? between_floats : nullptr, subnormals};
}

Rule approximate_rule(Opcode opcode, Subnormals subnormals) {
  switch (opcode) {
    case Opcode::Divide:
      return {divide_roughly, subnormals};
    case Opcode::Reciprocal:
      return {reciprocal, subnormals};
    case Opcode::SquareRoot:
      return {square_root, subnormals};
    case Opcode::ReciprocalSquareRoot:
      return {reciprocal_root};
    case Opcode::Exp2:
      return {exp_2};
    case Opcode::Log2:
      return {log_2};
    default:
      return {};
  }
}

Rule exact_rule(Opcode opcode, Subnormals subnormals) {
  switch (opcode) {
    case Opcode::Add:
      return {binary<kAdd>, subnormals};
    case Opcode::Subtract:
      return {binary<kSubtract>, subnormals};
    case Opcode::Multiply:
      return {binary<kMultiply>, subnormals};
    case Opcode::FusedMultiplyAdd:
      return {fused, subnormals};
    case Opcode::Divide:
      return {binary<kDivide>, subnormals};
    case Opcode::Reciprocal:
      return {reciprocal, subnormals};
    case Opcode::SquareRoot:
      return {square_root, subnormals};
    case Opcode::Minimum:
    case Opcode::Maximum:
      return {float_extreme, subnormals};
    case Opcode::Compare:
      return {float_compare, subnormals};
    case Opcode::Absolute:
      return {change_sign<magnitude>};
    case Opcode::Negate:
      return {change_sign<negated>};
    case Opcode::CopySign:
      return {copy_sign};
    default:
      return {};
  }
}

}  // namespace

Rule float_rule(const ir::Instruction& instruction) {
  const bool flushes = instruction.has(Flag::FlushSubnormals);
  const uint32_t flags = instruction.flags & ~bit(Flag::FlushSubnormals);
  const Subnormals subnormals = flushes ? Subnormals::Flushed : Subnormals::Kept;
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Convert) return conversion_rule(instruction, flags, subnormals);
  if (!is_ieee(instruction.type) || !is_nearest(instruction.rounding)) return {};
  if (instruction.type == Type::F64 && instruction.flags != 0) return {};
  if (flags == bit(Flag::Approximate)) return approximate_rule(opcode, subnormals);
  const bool is_full_quotient = opcode == Opcode::Divide && instruction.has(Flag::FullRange);
  return flags == 0 || is_full_quotient ? exact_rule(opcode, subnormals) : Rule{};
}

}  // namespace wg::engine::compile
