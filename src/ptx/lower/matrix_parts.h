// What the lowerings of the matrix instructions have in common.
#pragma once

#include <span>

#include "ir/matrix.h"
#include "ptx/lower/builder.h"
#include "ptx/lower/statement.h"

namespace wg::ptx {

using OperandSpan = std::span<const ir::Operand>;

struct MatrixShape {
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;  // 0 if the word has none.

  bool operator==(const MatrixShape&) const = default;
};

MatrixShape take_shape(Modifiers& modifiers);
std::optional<ir::Element> take_element(Modifiers& modifiers);
// Whether the first layout is `.row`.
bool take_is_row(Modifiers& modifiers);

// The type of a register that holds such elements.
[[nodiscard]] ir::Type register_type(ir::Element element);
Operands fragment_sources(const Term& term, ir::Element element, uint32_t count, Builder& builder);
Operands fragment_results(const Term& term, uint32_t count, Builder& builder);
Operands temporaries(uint32_t count, ir::Type type, Builder& builder);
// The value of an operand that must be a constant.
int32_t constant_of(const Term& term, Builder& builder);

// Takes `.sync` and `.aligned`, and makes the warp's lanes meet.
void begin_matrix_statement(Modifiers& modifiers, Builder& builder);
// A warp reaches memory as one, so its lanes meet again after a load or a store.
void emit_meeting(Builder& builder);
void emit_move(ir::MatrixMovement movement, Operands results, Operands sources, Builder& builder);
// What the value is in that lane.
ir::Operand emit_shuffle(ir::Operand value, ir::Operand lane, Builder& builder);

// One kind of product, as a statement's modifiers give it.
class Multiplier {
 public:
  // Takes the modifiers that only some elements have. Refuses elements that do not go together.
  Multiplier(ir::MatrixProduct product, Modifiers& modifiers, Builder& builder);

  void emit(OperandSpan d, OperandSpan a, OperandSpan b, OperandSpan c) const;

  ir::MatrixProduct product;
  ir::Instruction pattern;
  ir::Operand selections = ir::Operand::immediate(0);
  ir::Operand uses_c = ir::Operand::immediate(1);

 private:
  Builder& builder_;
};

// Takes the operands that say where a sparse A's elements stand.
void take_selections(Multiplier& multiplier, const Term& selections, const Term& selector,
                     Builder& builder);

// Between registers of two f16 and twice as many of one f32.
Operands widen_halves(OperandSpan pairs, Builder& builder);
void narrow_to_halves(OperandSpan pairs, OperandSpan singles, Builder& builder);

}  // namespace wg::ptx
