// The meanings of the tensor cores' instructions. ir/matrix.h says what they are.
#pragma once

#include <array>

#include "engine/op.h"
#include "ir/matrix.h"

namespace wg::engine {

[[nodiscard]] constexpr bool is_matrix(ir::Opcode opcode) {
  return opcode >= ir::Opcode::MatrixMultiply && opcode <= ir::Opcode::MatrixWait;
}

// For any of them. Every handler reads all of its sources before it writes a result.
[[nodiscard]] Meaning matrix_meaning(const ir::Instruction& instruction);

// Up to four registers of a warp.
struct alignas(64) MatrixWords {
  std::array<std::array<uint32_t, kLanes>, 4> rows;
};

// What a MatrixMove does, for `fragments` matrices.
void move_matrices(ir::MatrixMovement movement, uint32_t fragments, const MatrixWords& from,
                   MatrixWords& to);

// The rest is for this folder.

[[nodiscard]] Meaning product_meaning(const ir::Instruction& multiply);
const Op* run_move(Cursor& cursor, const Op* op);
const Op* find_rows(Cursor& cursor, const Op* op);

// Gives the running lanes of a warp their part of a result, and warns if that is not all of them.
template <typename Lane>
void give_fragment(Cursor& cursor, const Op* op, size_t result, uint32_t warp, const Lane* values);

}  // namespace wg::engine
