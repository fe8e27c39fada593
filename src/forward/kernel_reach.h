// What a kernel can come to, itself or through the functions that it calls.
#pragma once

#include <set>
#include <string>

#include "ir/module.h"

namespace wg::forward {

struct KernelReach {
  std::set<ir::FunctionId> functions;
  std::set<uint32_t> variables;  // The module's, but for shared ones.
  // What it uses that lives inside the real GPU's driver, where no copy can follow: "it uses
  // textures". Empty if there is nothing.
  std::string obstacle;
};

// Throws InputError if a function is damaged.
[[nodiscard]] KernelReach reach_of(const ir::Module& module, ir::FunctionId kernel);

}  // namespace wg::forward
