// mma and mma.sp. What an H100 has no instruction for is made of others, as its assembler does it.
#include "ptx/lower/fp8_product.h"
#include "ptx/lower/lowerings.h"
#include "ptx/lower/matrix_parts.h"
#include "ptx/lower/quad_pairs.h"

namespace wg::ptx {
namespace {

using ir::Element;

// In bits of a row of A that it keeps.
bool has_shape(const ir::MatrixProduct& product) {
  const uint32_t bits = product.kept_depth() * bits_of(product.a);
  if (product.a == Element::F64)
    return bits == 256 || (product.rows == 16 && (bits == 512 || bits == 1024));
  if (product.rows == 8) return bits == 128 && !is_float(product.a) && !product.is_sparse;
  return bits == 128 || bits == 256;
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
  if (is_fp8) return emit_fp8_product(multiplier, d, a, b, c, builder);
  multiplier.emit(d, a, b, c);
}

}  // namespace wg::ptx
