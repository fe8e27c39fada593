// wmma.mma, as the products of mma that an H100 makes of it.
#include <utility>

#include "ptx/lower/lowerings.h"
#include "ptx/lower/wmma_layout.h"
#include "ptx/lower/wmma_transfers.h"

namespace wg::ptx {
namespace {

using ir::Element;
using ir::Opcode;

Operands read_fragment(const Term& term, const WmmaLayout& layout, Builder& builder) {
  Operands registers = fragment_sources(term, layout.element, layout.registers, builder);
  registers.resize(layout.patches.size() * layout.patch_registers);
  return registers;
}

// The parts repeat, for a factor that serves several products.
OperandSpan part_of(const Operands& registers, size_t part, size_t size) {
  return OperandSpan(registers).subspan(part * size % registers.size(), size);
}

void lower_product(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  const std::vector<Term>& operands = statement.operands;
  statement.require_operands(4);
  // A fragment is the same whichever way its matrix lay in memory.
  take_is_row(modifiers);
  take_is_row(modifiers);
  const MatrixShape shape = take_shape(modifiers);
  std::vector<Element> elements;
  while (const auto element = take_element(modifiers)) elements.push_back(*element);
  if (elements.size() == 2) elements.insert(elements.begin() + 1, 2, Element::F16);
  require(elements.size() == 4 && elements[1] == elements[2]);
  const Element factors = elements[1];
  const WmmaLayout result(shape, MatrixRole::Sums, elements[0]);
  const WmmaLayout addend(shape, MatrixRole::Sums, elements[3]);
  const bool is_mixed = result.element != addend.element;
  require(!is_mixed ||
          (factors == Element::F16 && is_float(result.element) && is_float(addend.element)));

  const Operands d = fragment_results(operands[0], result.registers, builder);
  Operands a = read_fragment(operands[1], {shape, MatrixRole::A, factors}, builder);
  Operands b = read_fragment(operands[2], {shape, MatrixRole::B, factors}, builder);
  Operands c = read_fragment(operands[3], addend, builder);
  if (is_transposed(shape)) std::swap(a, b);
  if (is_mixed && addend.element == Element::F16) c = widen_halves(c, builder);

  const uint32_t steps = factors == Element::TF32 ? 2 : 1;
  const ir::MatrixProduct product{factors, factors, is_mixed ? Element::F32 : result.element,
                                  static_cast<uint8_t>(shape.m * shape.n == 64 ? 8 : 16),
                                  static_cast<uint16_t>(shape.k / steps)};
  const Multiplier multiplier(product, modifiers, builder);
  const ir::Type type = register_type(product.sums);
  const Operands sums = temporaries(c.size(), type, builder);
  const size_t size = product.sum_registers();
  for (size_t i = 0; i < sums.size() / size * steps; ++i) {
    multiplier.emit(part_of(sums, i / steps, size), part_of(a, i, product.a_registers()),
                    part_of(b, i, product.b_registers()),
                    part_of(i % steps == 0 ? c : sums, i / steps, size));
  }
  if (sums.size() != d.size()) return narrow_to_halves(d, sums, builder);
  const ir::Type bits = type == ir::Type::F64 ? ir::Type::B64 : ir::Type::B32;
  for (size_t i = 0; i < d.size(); ++i) builder.emit(Opcode::Move, bits, {d[i]}, {sums[i]});
}

}  // namespace

void lower_wmma(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  begin_matrix_statement(modifiers, builder);
  if (modifiers.take("mma")) return lower_product(statement, builder);
  const bool loads = modifiers.take("load");
  require(loads || modifiers.take("store"));
  lower_wmma_transfer(loads ? Opcode::Load : Opcode::Store, statement, builder);
}

}  // namespace wg::ptx
