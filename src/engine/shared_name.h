// What reports call a shared variable.
#pragma once

#include <string>

#include "ir/module.h"

namespace wg::engine {

// "shared `tile`".
[[nodiscard]] std::string shared_name(const ir::Variable& variable);

}  // namespace wg::engine
