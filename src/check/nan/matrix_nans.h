// Finds the sums of a matrix product that will be NaNs although none of their operands is one.
#pragma once

#include <vector>

#include "engine/matrices/fragments.h"

namespace wg::check {

struct MatrixNan {
  engine::Fragments::Cell sum;
  // The step that makes it: zero times infinity, or the sum of opposite infinities.
  ir::Opcode opcode = ir::Opcode::Add;
  std::vector<double> operands;
};

[[nodiscard]] std::vector<MatrixNan> find_matrix_nans(const engine::Fragments& from);

}  // namespace wg::check
