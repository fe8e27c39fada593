// %tid, %clock and the other registers that the machine provides.
#pragma once

#include <string_view>

#include "ptx/lower/builder.h"

namespace wg::ptx {

// True also for those that cannot be read here, such as the performance counters.
[[nodiscard]] bool is_special_register(std::string_view name);
// May emit instructions.
ir::Operand read_special_register(Builder& builder, std::string_view name,
                                  std::string_view component);

}  // namespace wg::ptx
