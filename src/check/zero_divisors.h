// The quick test that keeps ordinary divisions away from the probes.
#pragma once

#include "engine/op.h"
#include "ir/instruction.h"

namespace wg::check {

inline constexpr size_t kDivisorSlot = 2;

// In any lane of a running warp, even an idle one.
[[nodiscard]] bool has_zero_divisor(const engine::Cursor& cursor, const engine::Op* op);

// For any op. Only integers count.
[[nodiscard]] inline bool may_divide_by_zero(const engine::Cursor& cursor, const engine::Op* op) {
  const ir::Opcode opcode = op->instruction->opcode;
  return (opcode == ir::Opcode::Divide || opcode == ir::Opcode::Remainder) &&
         ir::is_integer(op->instruction->type) && has_zero_divisor(cursor, op);
}

}  // namespace wg::check
