// Volta's mma.m8n8k4 of f16, in which each 8 lanes multiply matrices of their own. Later GPUs do it
// with shuffles and ordinary arithmetic, and so does this.
#pragma once

#include "ptx/lower/matrix_parts.h"

namespace wg::ptx {

// Takes the layouts, which are the only modifiers left.
void lower_quad_pairs(Statement& statement, ir::Element d, ir::Element c, Builder& builder);

}  // namespace wg::ptx
