// mma and mma.sp. What an H100 has no instruction for is made of others, as its assembler does it.
#include "ptx/lower/lowerings.h"
#include "ptx/lower/matrix_parts.h"
#include "ptx/lower/quad_pairs.h"

namespace wg::ptx {
namespace {

using ir::Element;
using ir::Opcode;
using ir::Operand;
using ir::Type;

// In bits of a row of A that it keeps.
bool has_shape(const ir::MatrixProduct& product) {
  const uint32_t bits = product.kept_depth() * bits_of(product.a);
  if (product.a == Element::F64)
    return bits == 256 || (product.rows == 16 && (bits == 512 || bits == 1024));
  if (product.rows == 8) return bits == 128 && !is_float(product.a) && !product.is_sparse;
  return bits == 128 || bits == 256;
}

// One pair of each register's four elements, as f16.
Operands widen_pairs(OperandSpan registers, uint32_t pair, Element element, Builder& builder) {
  Operands widened;
  for (const Operand& four : registers) {
    const Operand two =
        builder.compute(Opcode::ShiftRight, Type::U32, {four, Operand::immediate(16ULL * pair)});
    widened.push_back(builder.temporary(Type::F16x2));
    builder.emit({.opcode = Opcode::Convert,
                  .type = Type::F16x2,
                  .source_type = element == Element::E4M3 ? Type::E4M3x2 : Type::E5M2x2,
                  .rounding = ir::Rounding::Nearest,
                  .results = {widened.back()},
                  .sources = {two}});
  }
  return widened;
}

// Two products of f16 that start from zero, and then an ordinary addition of C.
void emit_in_halves(Multiplier multiplier, const Operands& d, const Operands& a, const Operands& b,
                    const Operands& c, Builder& builder) {
  const ir::MatrixProduct whole = multiplier.product;
  multiplier.product.a = multiplier.product.b = Element::F16;
  multiplier.product.depth /= 2;
  const Type type = register_type(whole.sums);
  Operands sums(d.size(), Operand::immediate(0));
  for (uint32_t pair = 0; pair < 2; ++pair) {
    const Operands next = temporaries(d.size(), type, builder);
    multiplier.emit(next, widen_pairs(a, pair, whole.a, builder),
                    widen_pairs(b, pair, whole.b, builder), sums);
    sums = next;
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

}  // namespace

void lower_mma(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  const std::vector<Term>& operands = statement.operands;
  begin_matrix_statement(modifiers, builder);
  const MatrixShape shape = take_shape(modifiers);
  ir::MatrixProduct product{
      .sums = required(take_element(modifiers)),
      .rows = static_cast<uint8_t>(shape.m),
      .depth = static_cast<uint16_t>(shape.k),
      .is_sparse = modifiers.take("sp") || modifiers.take("sp::ordered_metadata")};
  product.a = required(take_element(modifiers));
  product.b = required(take_element(modifiers));
  const Element c_element = required(take_element(modifiers));
  statement.require_operands(product.is_sparse ? 6 : 4);
  Multiplier multiplier(product, modifiers, builder);
  if (shape == MatrixShape{8, 8, 4} && product.a == Element::F16 && !product.is_sparse) {
    return lower_quad_pairs(statement, product.sums, c_element, builder);
  }
  require((shape.m == 8 || shape.m == 16) && shape.n == 8 && has_shape(product));
  require(take_is_row(modifiers) && !take_is_row(modifiers) && c_element == product.sums);
  if (product.is_sparse) take_selections(multiplier, operands[4], operands[5], builder);

  const Operands d = fragment_results(operands[0], product.sum_registers(), builder);
  const Operands a = fragment_sources(operands[1], product.a, product.a_registers(), builder);
  const Operands b = fragment_sources(operands[2], product.b, product.b_registers(), builder);
  const Operands c = fragment_sources(operands[3], product.sums, d.size(), builder);
  const bool is_fp8 = is_float(product.a) && bits_of(product.a) == 8;
  if (is_fp8 && !product.is_sparse) return emit_in_halves(multiplier, d, a, b, c, builder);
  multiplier.emit(d, a, b, c);
}

}  // namespace wg::ptx
