// Collects a basic block's steps, with the moves that bring each operand to a register of the
// storage that its handler wants.
#pragma once

#include <iterator>
#include <vector>

#include "engine/decode/draft.h"

namespace wg::engine {

class StepWriter {
 public:
  explicit StepWriter(Draft& draft) : draft_(draft) {}

  // A step with no meaning, or with operands that cannot be made to fit it, is refused.
  void append(Step step);
  // A new register that holds what the register `source` holds now.
  ir::Operand copy_of(uint32_t origin, const ir::Operand& source);
  // Puts the steps collected so far in place of `steps`, in the same memory if they fit.
  void replace(std::vector<Step>& steps) {
    steps.assign(std::move_iterator(steps_.begin()), std::move_iterator(steps_.end()));
    steps_.clear();
  }

 private:
  [[nodiscard]] Storage storage(const ir::Operand& reg) const {
    return draft_.registers[reg.index].storage;
  }
  [[nodiscard]] bool operands_fit(const Step& step) const;
  // Moves or converts one register to another.
  [[nodiscard]] Step transfer(uint32_t origin, ir::Operand result, ir::Operand source,
                              bool is_signed = false) const;
  ir::Operand source_in(Storage wanted, ir::Operand source, uint32_t origin);

  Draft& draft_;
  std::vector<Step> steps_;
};

}  // namespace wg::engine
