// Reports the indices that a kernel itself has found to be out of range: see Opcode::StrayIndex,
// on which Flag::Drop marks a write.
#pragma once

#include "check/checker.h"

namespace wg::check {

[[nodiscard]] std::unique_ptr<Checker> make_index_checker();

}  // namespace wg::check
