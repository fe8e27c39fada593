// The source's variables that live in a function's frame, from the DWARF of `nvcc -G`.
// Other front ends mark them as ir::Variable::is_declared.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "ir/module.h"

namespace wg::ptx {

struct FrameVariable {
  std::string name;
  uint32_t offset = 0;  // In the frame, like ir::Variable::offset.
  uint32_t size = 0;
};

// Reads a unit's DWARF when one of its functions is first asked for. Thread-safe.
class FrameVariables {
 public:
  // The module must outlive this.
  explicit FrameVariables(const ir::Module& module) : module_(module) {}

  // In order of offset. Of several at one offset, only the largest is given. Empty without -G.
  // Throws InputError if the DWARF is damaged.
  [[nodiscard]] std::span<const FrameVariable> of(const ir::Function& function);

 private:
  // By the PTX name of the array that holds them, with offsets within that array.
  using UnitVariables = std::map<std::string, std::vector<FrameVariable>>;

  const ir::Module& module_;
  std::mutex mutex_;
  std::map<uint32_t, UnitVariables> units_;
  std::map<ir::FunctionId, std::vector<FrameVariable>> functions_;
};

}  // namespace wg::ptx
