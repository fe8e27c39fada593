// The meanings of the instructions for which ir::is_on_image holds. Ops keep their operands.
#pragma once

#include "engine/op.h"

namespace wg::engine {

[[nodiscard]] Meaning image_meaning(const ir::Instruction& instruction);

}  // namespace wg::engine
