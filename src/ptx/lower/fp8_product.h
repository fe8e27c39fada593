// An H100 has no mma for fp8. Its assembler makes two products of f16 that start from zero, one for
// each pair of the four elements in a register of A, and then an ordinary addition of C.
#pragma once

#include "ptx/lower/matrix_parts.h"

namespace wg::ptx {

void emit_fp8_product(const Multiplier& whole, OperandSpan d, OperandSpan a, OperandSpan b,
                      OperandSpan c, Builder& builder);

}  // namespace wg::ptx
