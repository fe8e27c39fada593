#include "ptx/lower/matrix_parts.h"

#include <charconv>
#include <utility>

#include "ptx/lower/modifier_tables.h"

namespace wg::ptx {
namespace {

using ir::Element;
using ir::Opcode;
using ir::Operand;
using ir::Type;

constexpr Spelling<Element> kElements[] = {
    {"f16", Element::F16},   {"bf16", Element::BF16}, {"tf32", Element::TF32},
    {"e4m3", Element::E4M3}, {"e5m2", Element::E5M2}, {"f32", Element::F32},
    {"f64", Element::F64},   {"s8", Element::S8},     {"u8", Element::U8},
    {"s4", Element::S4},     {"u4", Element::U4},     {"b1", Element::B1},
    {"s32", Element::S32}};
constexpr Spelling<bool> kLayouts[] = {{"row", true}, {"col", false}};
constexpr Spelling<ir::Combine> kBitProducts[] = {{"and", ir::Combine::And},
                                                  {"xor", ir::Combine::Xor}};

std::optional<MatrixShape> shape_named(std::string_view word) {
  MatrixShape shape;
  for (const auto& [letter, size] : {std::pair('m', &shape.m), {'n', &shape.n}, {'k', &shape.k}}) {
    if (!word.starts_with(letter)) break;
    uint16_t number = 0;
    const char* end = std::from_chars(word.begin() + 1, word.end(), number).ptr;
    word.remove_prefix(end - word.begin());
    *size = number;
  }
  return word.empty() && shape.n != 0 ? std::optional(shape) : std::nullopt;
}

bool go_together(const ir::MatrixProduct& product) {
  const Element a = product.a;
  const bool may_differ = bits_of(a) == 8 || bits_of(a) == 4;
  if (may_differ ? bits_of(a) != bits_of(product.b) || is_float(a) != is_float(product.b)
                 : a != product.b) {
    return false;
  }
  if (a == Element::F32 || a == Element::S32) return false;
  if (!is_float(a)) return product.sums == Element::S32;
  if (a == Element::F64) return product.sums == a;
  return product.sums == Element::F32 ||
         (product.sums == Element::F16 && (a == Element::F16 || may_differ));
}

}  // namespace

MatrixShape take_shape(Modifiers& modifiers) {
  const auto is_shape = [](std::string_view word) { return shape_named(word).has_value(); };
  return required(shape_named(modifiers.take_if(is_shape)));
}

std::optional<Element> take_element(Modifiers& modifiers) { return modifiers.take(kElements); }

bool take_is_row(Modifiers& modifiers) { return required(modifiers.take(kLayouts)); }

Type register_type(Element element) {
  switch (element) {
    case Element::F16:
      return Type::F16x2;
    case Element::F32:
      return Type::F32;
    case Element::F64:
      return Type::F64;
    case Element::S32:
      return Type::S32;
    default:
      return Type::B32;
  }
}

Operands fragment_sources(const Term& term, Element element, uint32_t count, Builder& builder) {
  const Type type = element == Element::F16 ? Type::B32 : register_type(element);
  Operands sources = builder.sources(term, type);
  require(sources.size() == count);
  return sources;
}

Operands fragment_results(const Term& term, uint32_t count, Builder& builder) {
  Operands results = builder.results(term);
  require(results.size() == count);
  for (Operand& result : results) {
    if (result.is_none()) result = builder.temporary(Type::B64);
  }
  return results;
}

Operands temporaries(uint32_t count, Type type, Builder& builder) {
  Operands made(count);
  for (Operand& one : made) one = builder.temporary(type);
  return made;
}

int32_t constant_of(const Term& term, Builder& builder) {
  const Operand operand = builder.source(term, Type::S32);
  require(operand.kind == Operand::Kind::Immediate);
  return static_cast<int32_t>(operand.value);
}

void begin_matrix_statement(Modifiers& modifiers, Builder& builder) {
  require(modifiers.take("sync"));
  modifiers.take("aligned");
  emit_meeting(builder);
}

void emit_meeting(Builder& builder) {
  builder.emit({.opcode = Opcode::WarpSync,
                .mode = ir::Mode::Uniform,
                .sources = {Operand::immediate(~0U)}});
}

void emit_move(ir::MatrixMovement movement, Operands results, Operands sources, Builder& builder) {
  builder.emit({.opcode = Opcode::MatrixMove,
                .type = Type::B32,
                .offset = ir::as_offset(movement),
                .results = std::move(results),
                .sources = std::move(sources)});
}

Operand emit_shuffle(Operand value, Operand lane, Builder& builder) {
  const Operand result = builder.temporary(Type::B32);
  builder.emit({.opcode = Opcode::Shuffle,
                .type = Type::B32,
                .mode = ir::Mode::Index,
                .results = {result, {}},
                .sources = {Operand::immediate(~0U), value, lane, Operand::immediate(31)}});
  return result;
}

Multiplier::Multiplier(ir::MatrixProduct product, Modifiers& modifiers, Builder& builder)
    : product(product), pattern{.opcode = Opcode::MatrixMultiply}, builder_(builder) {
  require(go_together(product));
  if (product.a == Element::B1) {
    pattern.combine = required(modifiers.take(kBitProducts));
    require(modifiers.take("popc") && !product.is_sparse);
  } else if (product.a == Element::F64) {
    pattern.rounding = modifiers.take(kRoundings).value_or(ir::Rounding::Nearest);
    require(pattern.rounding != ir::Rounding::NearestAway && !product.is_sparse);
  } else if (!is_float(product.a) && modifiers.take("satfinite")) {
    pattern.set(ir::Flag::SaturateFinite);
  }
}

void Multiplier::emit(OperandSpan d, OperandSpan a, OperandSpan b, OperandSpan c) const {
  ir::Instruction multiply = pattern;
  multiply.type = register_type(product.sums);
  multiply.offset = ir::as_offset(product);
  multiply.results.assign(d.begin(), d.end());
  for (const OperandSpan part : {a, b, c}) {
    multiply.sources.insert(multiply.sources.end(), part.begin(), part.end());
  }
  multiply.sources.push_back(selections);
  multiply.sources.push_back(uses_c);
  builder_.emit(std::move(multiply));
}

void take_selections(Multiplier& multiplier, const Term& selections, const Term& selector,
                     Builder& builder) {
  ir::MatrixProduct& product = multiplier.product;
  const auto choice = static_cast<uint32_t>(constant_of(selector, builder));
  require(choice < (bits_of(product.a) >= 16 ? 8 : 4) / product.a_registers());
  product.selector = choice;
  multiplier.selections = builder.source(selections, Type::B32);
}

Operands widen_halves(OperandSpan pairs, Builder& builder) {
  Operands singles;
  for (const Operand& pair : pairs) {
    const Operands halves = temporaries(2, Type::F16, builder);
    builder.emit(Opcode::Unpack, Type::B32, halves, {pair});
    for (const Operand& half : halves) {
      singles.push_back(builder.temporary(Type::F32));
      builder.emit({.opcode = Opcode::Convert,
                    .type = Type::F32,
                    .source_type = Type::F16,
                    .results = {singles.back()},
                    .sources = {half}});
    }
  }
  return singles;
}

void narrow_to_halves(OperandSpan pairs, OperandSpan singles, Builder& builder) {
  for (size_t i = 0; i < pairs.size(); ++i) {
    builder.emit({.opcode = Opcode::Convert,
                  .type = Type::F16x2,
                  .source_type = Type::F32,
                  .rounding = ir::Rounding::Nearest,
                  .results = {pairs[i]},
                  .sources = {singles[2 * i + 1], singles[2 * i]}});
  }
}

}  // namespace wg::ptx
