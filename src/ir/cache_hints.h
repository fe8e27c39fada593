// What a plain load's cache operator promises. Only checkers care.
//
// Such a load has no scope of its own, so Instruction::scope holds this.
#pragma once

#include "ir/instruction.h"

namespace wg::ir {

// It goes past the multiprocessor's cache, as PTX's `.cg` does.
inline constexpr Scope kPastNearCache = Scope::Device;
// Nothing writes its bytes during the launch, as for PTX's `.nc`.
inline constexpr Scope kReadOnlyCache = Scope::Block;

[[nodiscard]] inline bool has_cache_hint(const Instruction& instruction, Scope hint) {
  return instruction.opcode == Opcode::Load && instruction.order == Order::Plain &&
         instruction.scope == hint;
}

}  // namespace wg::ir
