#include "ptx/lower/fp8_product.h"

namespace wg::ptx {
namespace {

using ir::Element;
using ir::Opcode;
using ir::Operand;
using ir::Type;

Operand with_constant(Opcode opcode, Operand value, uint64_t constant, Builder& builder) {
  const Type type = opcode == Opcode::ShiftRight ? Type::U32 : Type::B32;
  return builder.compute(opcode, type, {value, Operand::immediate(constant)});
}

Operand lane_bits(uint32_t mask, Builder& builder) {
  return with_constant(Opcode::And, Operand::builtin(ir::Builtin::Lane), mask, builder);
}

// The two elements from that bit up, as f16.
Operand widen(Operand four, Operand shift, Element element, Builder& builder) {
  const Operand two = builder.compute(Opcode::ShiftRight, Type::U32, {four, shift});
  const Operand widened = builder.temporary(Type::F16x2);
  builder.emit({.opcode = Opcode::Convert,
                .type = Type::F16x2,
                .source_type = element == Element::E4M3 ? Type::E4M3x2 : Type::E5M2x2,
                .rounding = ir::Rounding::Nearest,
                .results = {widened},
                .sources = {two}});
  return widened;
}

Operands dense_half(OperandSpan registers, uint32_t pair, Element element, Builder& builder) {
  Operands half;
  for (const Operand& four : registers) {
    half.push_back(widen(four, Operand::immediate(16ULL * pair), element, builder));
  }
  return half;
}

// A pair of a sparse A stands for four elements of B, which every second lane has.
Operands sparse_half(OperandSpan b, uint32_t pair, Element element, Builder& builder) {
  const Operand holder = with_constant(Opcode::Or, lane_bits(0x1e, builder), pair, builder);
  const Operand shift = with_constant(Opcode::ShiftLeft, lane_bits(1, builder), 4, builder);
  Operands half;
  for (const Operand& four : b) {
    half.push_back(widen(emit_shuffle(four, holder, builder), shift, element, builder));
  }
  return half;
}

// Every second four bits of the selections for two rows, side by side.
Operand selections_of_half(Operand selections, uint32_t pair, Builder& builder) {
  const Operand second = with_constant(Opcode::ShiftLeft, lane_bits(1, builder), 1, builder);
  const Operand first_row =
      builder.compute(Opcode::Or, Type::B32, {lane_bits(0x1c, builder), second});
  Operands rows;
  for (uint32_t row = 0; row < 2; ++row) {
    Operand bits =
        emit_shuffle(selections, with_constant(Opcode::Or, first_row, row, builder), builder);
    bits = with_constant(Opcode::ShiftRight, bits, 4ULL * pair, builder);
    bits = with_constant(Opcode::And, bits, 0x0f0f'0f0f, builder);
    rows.push_back(builder.compute(Opcode::Or, Type::B32,
                                   {bits, with_constant(Opcode::ShiftRight, bits, 4, builder)}));
  }
  return builder.compute(Opcode::Permute, Type::B32,
                         {rows[0], rows[1], Operand::immediate(0x6420)});
}

}  // namespace

void emit_fp8_product(const Multiplier& whole, OperandSpan d, OperandSpan a, OperandSpan b,
                      OperandSpan c, Builder& builder) {
  const ir::MatrixProduct& product = whole.product;
  require(!product.is_sparse || a.size() == 4);
  Multiplier half = whole;
  half.product.a = half.product.b = Element::F16;
  half.product.depth /= 2;
  const Type type = register_type(product.sums);
  const Operands zeros(d.size(), Operand::immediate(0));
  const Operands sums = temporaries(d.size(), type, builder);
  for (uint32_t pair = 0; pair < 2; ++pair) {
    if (product.is_sparse) half.selections = selections_of_half(whole.selections, pair, builder);
    const Operands left = dense_half(a, pair, product.a, builder);
    const Operands right =
        (product.is_sparse ? sparse_half : dense_half)(b, pair, product.b, builder);
    half.emit(sums, left, right, pair == 0 ? zeros : sums);
  }
  for (size_t i = 0; i < d.size(); ++i) {
    builder.emit({.opcode = Opcode::Add,
                  .type = type,
                  .rounding = ir::Rounding::Nearest,
                  .results = {sums[i]},
                  .sources = {sums[i], c[i]}});
  }
  for (size_t i = 0; i < d.size(); ++i) builder.emit(Opcode::Move, Type::B32, {d[i]}, {sums[i]});
}

}  // namespace wg::ptx
