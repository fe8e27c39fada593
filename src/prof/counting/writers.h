// Where each register of a function is written, so that no loop needs a look at all of it.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/code.h"

namespace wg::prof {

// By register: the positions of instructions in the body, in order.
using Writers = std::vector<std::vector<uint32_t>>;

[[nodiscard]] inline Writers writers_in(const ir::Function& function) {
  Writers writers(function.registers.size());
  for (uint32_t index = 0; index < function.body.size(); ++index) {
    for (const ir::Operand& result : function.body[index].results) {
      if (result.is_register()) writers[result.index].push_back(index);
    }
  }
  return writers;
}

}  // namespace wg::prof
