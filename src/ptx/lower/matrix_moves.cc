// ldmatrix, stmatrix and movmatrix. Each lane that names a row loads or stores those 16 bytes.
#include <utility>

#include "ptx/lower/access.h"
#include "ptx/lower/lowerings.h"
#include "ptx/lower/matrix_parts.h"

namespace wg::ptx {
namespace {

using ir::Instruction;
using ir::MatrixMovement;
using ir::Opcode;
using ir::Operand;
using ir::Type;

constexpr Spelling<uint32_t> kCounts[] = {{"x1", 1}, {"x2", 2}, {"x4", 4}};
constexpr uint32_t kRowWords = 4;

void begin(Statement& statement, Builder& builder) {
  statement.require_operands(2);
  require(take_shape(statement.modifiers) == MatrixShape{8, 8} && statement.modifiers.take("b16"));
  begin_matrix_statement(statement.modifiers, builder);
}

// The access has a guard of its own, so the statement's becomes a branch to the label.
Operand branch_round(Statement& statement, Builder& builder) {
  const Operand skip = builder.scopes().unnamed_label();
  if (Operand guard = std::exchange(statement.guard, {}); guard.is_register()) {
    guard.negated = !guard.negated;
    builder.emit({.opcode = Opcode::Branch, .guard = guard, .sources = {skip}});
  }
  return skip;
}

Instruction row_access(Opcode opcode, uint32_t matrices, Modifiers& modifiers, const Term& address,
                       Builder& builder) {
  Instruction access{.opcode = opcode, .type = Type::B32};
  take_address(access, modifiers, address, builder);
  require(access.space == ir::Space::Shared || access.space == ir::Space::Generic);
  if (matrices == 4) return access;
  access.guard = builder.temporary(Type::Pred);
  builder.emit(
      {.opcode = Opcode::Compare,
       .type = Type::U32,
       .comparison = ir::Comparison::Less,
       .results = {access.guard},
       .sources = {Operand::builtin(ir::Builtin::Lane), Operand::immediate(8ULL * matrices)}});
  return access;
}

}  // namespace

void lower_ldmatrix(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  const Operand skip = branch_round(statement, builder);
  begin(statement, builder);
  const uint32_t count = required(modifiers.take(kCounts));
  Instruction load = row_access(Opcode::Load, count, modifiers, statement.operands[1], builder);
  const Operands rows = load.results = temporaries(kRowWords, Type::B32, builder);
  // Or the other lanes' registers would be live from the kernel's start.
  for (uint32_t i = 0; count != 4 && i < kRowWords; ++i) {
    builder.emit(Opcode::Move, Type::B32, {rows[i]}, {Operand::immediate(0)});
  }
  builder.emit(std::move(load));
  emit_meeting(builder);
  emit_move(
      modifiers.take("trans") ? MatrixMovement::ToTransposedFragments : MatrixMovement::ToFragments,
      fragment_results(statement.operands[0], count, builder), rows, builder);
  builder.scopes().place_label(skip);
}

void lower_stmatrix(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  const Operand skip = branch_round(statement, builder);
  begin(statement, builder);
  const uint32_t count = required(modifiers.take(kCounts));
  const Operands rows = temporaries(kRowWords, Type::B32, builder);
  emit_move(modifiers.take("trans") ? MatrixMovement::TransposedToRows : MatrixMovement::ToRows,
            rows, fragment_sources(statement.operands[1], ir::Element::F16, count, builder),
            builder);
  Instruction store = row_access(Opcode::Store, count, modifiers, statement.operands[0], builder);
  store.sources.insert(store.sources.end(), rows.begin(), rows.end());
  builder.emit(std::move(store));
  emit_meeting(builder);
  builder.scopes().place_label(skip);
}

void lower_movmatrix(Statement& statement, Builder& builder) {
  begin(statement, builder);
  require(statement.modifiers.take("trans"));
  emit_move(MatrixMovement::Transpose, {builder.result(statement.operands[0])},
            {builder.source(statement.operands[1], Type::B32)}, builder);
}

}  // namespace wg::ptx
