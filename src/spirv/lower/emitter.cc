#include "spirv/lower/emitter.h"

#include <algorithm>
#include <bit>

#include "spirv/binary.h"

namespace wg::spirv {
namespace {

using ir::Opcode;
using ir::Operand;

constexpr size_t kMostInstructions = 1 << 20;
constexpr size_t kMostRegisters = 1 << 22;

ir::Type untyped(ir::Type type) {
  return type == ir::Type::Pred ? type : ir::bits_of(type) == 64 ? ir::Type::B64 : ir::Type::B32;
}

Num like(const Num& model, const Num& given) {
  return given.code != nullptr ? given : model.code->number(given.literal, model.type);
}

Num typed(const Num& a, const Num& b) { return a.code != nullptr ? a : b; }

Num bitwise(Opcode opcode, const Num& a, const Num& b) {
  const Num model = typed(a, b);
  return model.code->compute({.opcode = opcode,
                              .type = untyped(model.type),
                              .sources = {like(model, a).operand, like(model, b).operand}},
                             model.type);
}

Num shift(Opcode opcode, const Num& a, const Num& count) {
  Emitter& code = *typed(a, count).code;
  const Num word = code.bits(0, ir::Type::U32);
  const Num value = like(word, a);
  return code.compute({.opcode = opcode,
                       .type = opcode == Opcode::ShiftLeft ? untyped(value.type) : value.type,
                       .sources = {value.operand, like(word, count).to(ir::Type::U32).operand}},
                      value.type);
}

}  // namespace

Num Num::to(ir::Type other) const {
  if (other == type) return *this;
  const bool are_integers = !ir::is_float(other) && !ir::is_float(type);
  if (are_integers && ir::bits_of(other) == ir::bits_of(type)) return as(other);
  ir::Instruction conversion{
      .opcode = Opcode::Convert, .type = other, .source_type = type, .sources = {operand}};
  if (ir::is_float(type) && !ir::is_float(other)) {
    conversion.rounding = ir::Rounding::Zero;
    conversion.set(ir::Flag::Integral);
  } else if (!are_integers && type != ir::Type::F32) {
    conversion.rounding = ir::Rounding::Nearest;
  }
  return code->compute(std::move(conversion), other);
}

ir::Instruction& Emitter::emit(ir::Instruction instruction) {
  if (position() == kMostInstructions) refuse("more than a million instructions, once inlined");
  instruction.location = location;
  if (instruction.text.empty()) instruction.text = text;
  return function_.body.emplace_back(std::move(instruction));
}

Num Emitter::compute(ir::Instruction instruction, ir::Type result) {
  const Num made = new_register(result);
  instruction.results = {made.operand};
  emit(std::move(instruction));
  return made;
}

Num Emitter::new_register(ir::Type type) {
  if (function_.registers.size() == kMostRegisters) refuse("more than four million registers");
  function_.registers.push_back({"", type});
  return {this, Operand::reg(function_.registers.size() - 1), type};
}

Num Emitter::bits(uint64_t bits, ir::Type type) {
  return {this, Operand::immediate(ir::bits_of(type) == 64 ? bits : bits & UINT32_MAX), type};
}

Num Emitter::number(double number, ir::Type type) {
  if (type == ir::Type::F32) return bits(std::bit_cast<uint32_t>(static_cast<float>(number)), type);
  if (type == ir::Type::F64) return bits(std::bit_cast<uint64_t>(number), type);
  return bits(static_cast<int64_t>(number), type);
}

Num Emitter::builtin(ir::Builtin which) {
  return copy({this, Operand::builtin(which), ir::Type::U32});
}

void Emitter::assign(const Num& target, const Num& source) {
  emit({.opcode = Opcode::Move,
        .type = untyped(target.type),
        .results = {target.operand},
        .sources = {like(target, source).operand}});
}

Num Emitter::copy(const Num& source) {
  const Num made = new_register(source.type);
  assign(made, source);
  return made;
}

Emitter::Label Emitter::new_label() {
  labels_.push_back(0);
  return labels_.size() - 1;
}

void Emitter::jump(Label label) {
  emit({.opcode = Opcode::Branch, .sources = {Operand::label(label)}});
}

void Emitter::jump_if(const Num& condition, Label label) {
  if (condition.is_constant() && condition.operand.value == 0) return;
  jump(label);
  if (!condition.is_constant()) function_.body.back().guard = condition.operand;
}

void Emitter::finish() {
  for (ir::Instruction& instruction : function_.body) {
    if (instruction.opcode != Opcode::Branch) continue;
    instruction.sources[0].index = labels_[instruction.sources[0].index];
  }
}

Num apply(Opcode opcode, std::vector<Num> sources, ir::Mode mode) {
  const Num model = *std::ranges::find_if(sources, &Num::code);
  ir::Instruction instruction{.opcode = opcode, .type = model.type, .mode = mode};
  for (const Num& source : sources) instruction.sources.push_back(like(model, source).operand);
  return model.code->compute(std::move(instruction), model.type);
}

Num approximate(Opcode opcode, const Num& a) {
  return a.code->compute({.opcode = opcode,
                          .type = a.type,
                          .flags = static_cast<uint32_t>(ir::Flag::Approximate),
                          .sources = {a.operand}},
                         a.type);
}

Num compare(ir::Comparison comparison, const Num& a, const Num& b) {
  const Num model = typed(a, b);
  return model.code->compute({.opcode = Opcode::Compare,
                              .type = model.type,
                              .comparison = comparison,
                              .sources = {like(model, a).operand, like(model, b).operand}},
                             ir::Type::Pred);
}

// Two literals are words.
Num select(const Num& condition, const Num& if_true, const Num& if_false) {
  const Num model = typed(typed(if_true, if_false), condition.code->bits(0, ir::Type::U32));
  if (model.type == ir::Type::Pred) return (condition & if_true) | (~condition & if_false);
  return model.code->compute(
      {.opcode = Opcode::Select,
       .type = untyped(model.type),
       .sources = {like(model, if_true).operand, like(model, if_false).operand, condition.operand}},
      model.type);
}

Num round(const Num& a, ir::Rounding rounding) {
  return a.code->compute({.opcode = Opcode::Convert,
                          .type = a.type,
                          .source_type = a.type,
                          .rounding = rounding,
                          .flags = static_cast<uint32_t>(ir::Flag::Integral),
                          .sources = {a.operand}},
                         a.type);
}

Num to_half(const Num& a) {
  const Num half = a.code->compute({.opcode = Opcode::Convert,
                                    .type = ir::Type::F16,
                                    .source_type = ir::Type::F32,
                                    .rounding = ir::Rounding::Nearest,
                                    .sources = {a.operand}},
                                   ir::Type::U32);
  return half & 0xFFFF;
}

Num from_half(const Num& bits) {
  return bits.code->compute({.opcode = Opcode::Convert,
                             .type = ir::Type::F32,
                             .source_type = ir::Type::F16,
                             .sources = {bits.operand}},
                            ir::Type::F32);
}

Num scaled(const Num& index, uint32_t stride) {
  if (index.is_wide()) return index.as_unsigned() * stride;
  return index.code->compute({.opcode = Opcode::Multiply,
                              .type = index.type,
                              .mode = ir::Mode::Wide,
                              .sources = {index.operand, Operand::immediate(stride)}},
                             ir::Type::U64);
}

Num floor(const Num& a) { return round(a, ir::Rounding::Down); }
Num min(const Num& a, const Num& b) { return apply(Opcode::Minimum, {a, b}); }
Num max(const Num& a, const Num& b) { return apply(Opcode::Maximum, {a, b}); }
Num clamp(const Num& a, const Num& low, const Num& high) { return min(max(a, low), high); }
Num abs(const Num& a) { return apply(Opcode::Absolute, {a}); }
Num sqrt(const Num& a) { return apply(Opcode::SquareRoot, {a}); }

Num operator+(const Num& a, const Num& b) { return apply(Opcode::Add, {a, b}); }
Num operator-(const Num& a, const Num& b) { return apply(Opcode::Subtract, {a, b}); }
Num operator*(const Num& a, const Num& b) {
  return apply(Opcode::Multiply, {a, b},
               ir::is_float(typed(a, b).type) ? ir::Mode::None : ir::Mode::Low);
}
Num operator/(const Num& a, const Num& b) { return apply(Opcode::Divide, {a, b}); }
Num operator%(const Num& a, const Num& b) { return apply(Opcode::Remainder, {a, b}); }
Num operator&(const Num& a, const Num& b) { return bitwise(Opcode::And, a, b); }
Num operator|(const Num& a, const Num& b) { return bitwise(Opcode::Or, a, b); }
Num operator^(const Num& a, const Num& b) { return bitwise(Opcode::Xor, a, b); }
Num operator<<(const Num& a, const Num& count) { return shift(Opcode::ShiftLeft, a, count); }
Num operator>>(const Num& a, const Num& count) { return shift(Opcode::ShiftRight, a, count); }
Num operator-(const Num& a) {
  return apply(Opcode::Negate, {ir::is_float(a.type) ? a : a.as_signed()});
}
Num operator~(const Num& a) {
  return a.code->compute({.opcode = Opcode::Not, .type = untyped(a.type), .sources = {a.operand}},
                         a.type);
}
Num operator<(const Num& a, const Num& b) { return compare(ir::Comparison::Less, a, b); }
Num operator>(const Num& a, const Num& b) { return compare(ir::Comparison::Greater, a, b); }
Num equal(const Num& a, const Num& b) {
  return typed(a, b).type == ir::Type::Pred ? ~(a ^ b) : compare(ir::Comparison::Equal, a, b);
}

}  // namespace wg::spirv
