// Vector code for moves, logic and integers. engine/arithmetic/ says what each has to give.

#include "engine/compile/segment_writer.h"

namespace wg::engine::compile {
namespace {

using ir::Comparison;
using ir::Mode;
using ir::Opcode;
using ir::Type;
using Writer = SegmentWriter;

uint32_t width_of(const Writer& writer) { return ir::bits_of(writer.instruction().type); }
bool is_signed(const Writer& writer) { return ir::is_signed(writer.instruction().type); }
Value typed(Writer& writer, size_t source) {
  return writer.integer(source, writer.instruction().type);
}

template <Value (Vectors::*kOperation)(const Value&, const Value&)>
void binary(Writer& writer) {
  const Value a = writer.bits(0);
  writer.give((writer.vectors.*kOperation)(a, writer.bits(1)));
}

// All ones in the lanes that are negative.
Value signs_of(Vectors& v, const Value& a) {
  if (!a.is_long()) return v.shift_right(a, 31, true);
  return v.subtract(v.constant(Storage::Long, 0), v.shift_right(a, 63));
}

Value low_product(Vectors& v, const Value& a, const Value& b) {
  if (!a.is_long() || v.has_masks) return v.apply({Inst::kIdVpmulld, Inst::kIdVpmullq}, a, b);
  const Pair multiply{.wide = Inst::kIdVpmuludq};
  const Value one = v.apply(multiply, v.shift_right(a, 32), b);
  const Value crossed = v.add(one, v.apply(multiply, v.shift_right(b, 32), a));
  return v.add(v.shift_left(crossed, 32), v.apply(multiply, a, b));
}

Value product(Writer& writer) {
  Vectors& v = writer.vectors;
  const Mode mode = writer.instruction().mode;
  const uint32_t width = width_of(writer);
  const bool widens = mode != Mode::Low && width == 32;
  Value a = mode == Mode::Low ? writer.bits(0) : typed(writer, 0);
  if (widens) a = v.widened(a, is_signed(writer));
  const uint64_t factor = writer.constant(1).value_or(0);
  Value whole;
  if (std::has_single_bit(factor) && factor < uint64_t{1} << (width - 1)) {
    whole = v.shift_left(a, std::countr_zero(factor));
  } else if (widens) {
    const Pair multiply{.wide = is_signed(writer) ? Inst::kIdVpmuldq : Inst::kIdVpmuludq};
    whole = v.apply(multiply, a, v.widened(writer.bits(1), false));
  } else {
    whole = low_product(v, a, mode == Mode::Low ? writer.bits(1) : typed(writer, 1));
  }
  if (mode != Mode::High) return whole;
  return widens ? v.high_words(whole) : v.shift_right(whole, width, is_signed(writer));
}

void multiply_add(Writer& writer) {
  const Value made = product(writer);
  writer.give(writer.vectors.add(made, writer.bits(2)));
}

// Doubles divide 32-bit numbers closely enough.
void divide(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value a = writer.bits(0);
  const Value b = writer.bits(1);
  const Value zero = v.constant(Storage::Word, 0);
  writer.give_up_if(v.compare_integers(Comparison::LessEqual, true, b, zero));
  if (!is_signed(writer)) writer.give_up_if(v.compare_integers(Comparison::Less, true, a, zero));
  const Value dividend = v.convert_up(Inst::kIdVcvtdq2pd, a);
  const Value exact =
      v.apply({.wide = Inst::kIdVdivpd}, dividend, v.convert_up(Inst::kIdVcvtdq2pd, b));
  const Value quotient = v.convert_down(Inst::kIdVcvttpd2dq, exact);
  const bool wants_rest = writer.instruction().opcode == Opcode::Remainder;
  writer.give(wants_rest ? v.subtract(a, low_product(v, quotient, b)) : quotient);
}

void extreme(Writer& writer) {
  Vectors& v = writer.vectors;
  const bool is_larger = writer.instruction().opcode == Opcode::Maximum;
  const Value a = typed(writer, 0);
  const Value b = typed(writer, 1);
  if (a.is_long()) {
    const Comparison wins = is_larger ? Comparison::Greater : Comparison::Less;
    return writer.give(v.select(v.compare_integers(wins, is_signed(writer), a, b), a, b));
  }
  const InstId of_signed = is_larger ? Inst::kIdVpmaxsd : Inst::kIdVpminsd;
  const InstId of_unsigned = is_larger ? Inst::kIdVpmaxud : Inst::kIdVpminud;
  writer.give(v.apply({is_signed(writer) ? of_signed : of_unsigned}, a, b));
}

void absolute(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value a = typed(writer, 0);
  if (!a.is_long()) return writer.give(v.apply({Inst::kIdVpabsd}, a, nullptr));
  const Value signs = signs_of(v, a);
  writer.give(v.subtract(v.differing(a, signs), signs));
}

void negate(Writer& writer) {
  const Value a = writer.bits(0);
  writer.give(writer.vectors.subtract(writer.vectors.constant(a.storage, 0), a));
}

// As in PTX, x86's vector shifts move every bit out when the count is too large.
void shift(Writer& writer) {
  Vectors& v = writer.vectors;
  const bool is_left = writer.instruction().opcode == Opcode::ShiftLeft;
  Value a = is_left ? writer.bits(0) : typed(writer, 0);
  const bool flips = !is_left && is_signed(writer) && a.is_long();
  const bool extends = is_signed(writer) && !flips;
  const Value signs = flips ? signs_of(v, a) : Value{};
  if (flips) a = v.differing(a, signs);
  if (const std::optional<uint64_t> known = writer.constant(1)) {
    const uint32_t count = std::min<uint64_t>(*known, 64);
    a = is_left ? v.shift_left(a, count) : v.shift_right(a, count, extends);
  } else {
    const Pair right{extends ? Inst::kIdVpsravd : Inst::kIdVpsrlvd, Inst::kIdVpsrlvq};
    a = v.apply(is_left ? Pair{Inst::kIdVpsllvd, Inst::kIdVpsllvq} : right, a,
                a.is_long() ? v.widened(writer.bits(1), false) : writer.bits(1));
  }
  writer.give(flips ? v.differing(a, signs) : a);
}

void funnel_shift(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value count = v.extended(writer.bits(2), 5, false);
  const Value rest = v.subtract(v.constant(Storage::Word, 32), count);
  const bool is_left = writer.instruction().mode == Mode::Left;
  const Value low = v.apply({Inst::kIdVpsrlvd}, writer.bits(0), is_left ? rest : count);
  writer.give(v.either(low, v.apply({Inst::kIdVpsllvd}, writer.bits(1), is_left ? count : rest)));
}

// Of an unsigned word.
void extract_bits(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value place = v.extended(writer.bits(1), 8, false);
  const Value length = v.extended(writer.bits(2), 8, false);
  const Value field =
      v.inverse(v.apply({Inst::kIdVpsllvd}, v.constant(Storage::Word, ~0U), length));
  writer.give(v.both(v.apply({Inst::kIdVpsrlvd}, writer.bits(0), place), field));
}

void compare(Writer& writer) {
  const Value a = typed(writer, 0);
  writer.give(writer.vectors.compare_integers(writer.instruction().comparison, is_signed(writer), a,
                                              typed(writer, 1)));
}

void select(Writer& writer) {
  const Value if_true = writer.bits(0);
  const Value if_false = writer.bits(1);
  writer.give(writer.vectors.select(writer.bits(2), if_true, if_false));
}

void convert(Writer& writer) {
  Vectors& v = writer.vectors;
  const Type from = writer.instruction().source_type;
  const uint32_t width = width_of(writer);
  Value a = width > ir::bits_of(from) ? writer.integer(0, from) : writer.bits(0);
  if (width == 64) return writer.give(a.is_long() ? a : v.widened(a, ir::is_signed(from)));
  if (a.is_long()) a = v.low_words(a);
  writer.give(v.extended(a, width, is_signed(writer)));
}

void pack(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value low = writer.bits(0);
  const Value high = writer.bits(1);
  if (width_of(writer) == 64) return writer.give(v.zip(low, high));
  const Value raised = v.shift_left(high, 16);
  writer.give(v.either(v.extended(low, 16, false), raised));
}

void unpack(Writer& writer) {
  Vectors& v = writer.vectors;
  const Value whole = writer.bits(0);
  writer.give(whole.is_long() ? v.low_words(whole) : v.extended(whole, 16, false), 0);
  writer.give(whole.is_long() ? v.high_words(whole) : v.shift_right(whole, 16), 1);
}

// These do not look at what the bits mean.
Rule untyped_rule(const ir::Instruction& instruction) {
  const bool has_two_parts = ir::bits_of(instruction.type) >= 32 &&
                             instruction.results.size() + instruction.sources.size() == 3;
  switch (instruction.opcode) {
    case Opcode::Move:
      return {[](Writer& writer) { writer.copy_source(); }};
    case Opcode::Select:
      return {select};
    case Opcode::Pack:
      return {has_two_parts ? pack : nullptr};
    case Opcode::Unpack:
      return {has_two_parts ? unpack : nullptr};
    case Opcode::And:
      return {binary<&Vectors::both>};
    case Opcode::Or:
      return {binary<&Vectors::either>};
    case Opcode::Xor:
      return {binary<&Vectors::differing>};
    case Opcode::Not:
      return {[](Writer& writer) { writer.give(writer.vectors.inverse(writer.bits(0))); }};
    default:
      return {};
  }
}

}  // namespace

Rule integer_rule(const ir::Instruction& instruction) {
  if (instruction.flags != 0) return {};
  if (const Rule rule = untyped_rule(instruction); rule.write != nullptr) return rule;
  if (!ir::is_integer(instruction.type)) return {};
  const uint32_t width = ir::bits_of(instruction.type);
  const bool has_product = width < 64 || instruction.mode == Mode::Low;
  switch (instruction.opcode) {
    case Opcode::Add:
      return {binary<&Vectors::add>};
    case Opcode::Subtract:
      return {binary<&Vectors::subtract>};
    case Opcode::Multiply:
      return {has_product ? +[](Writer& writer) { writer.give(product(writer)); } : nullptr};
    case Opcode::MultiplyAdd:
      return {has_product ? multiply_add : nullptr};
    case Opcode::Divide:
    case Opcode::Remainder:
      return {width == 32 ? divide : nullptr};
    case Opcode::Minimum:
    case Opcode::Maximum:
      return {extreme};
    case Opcode::Absolute:
      return {absolute};
    case Opcode::Negate:
      return {negate};
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
      return {shift};
    case Opcode::FunnelShift:
      return {funnel_shift};
    case Opcode::ExtractBits:
      return {instruction.type == Type::U32 ? extract_bits : nullptr};
    case Opcode::Compare:
      return {compare};
    case Opcode::Convert:
      return {ir::is_integer(instruction.source_type) ? convert : nullptr};
    default:
      return {};
  }
}

}  // namespace wg::engine::compile
