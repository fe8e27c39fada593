// The gdb on PATH: what its arguments ask of it, and whether it can do that.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg::debug {

// Such as "mi2" or "dap". Empty if the arguments name none.
[[nodiscard]] std::string_view interpreter_in(const std::vector<std::string>& gdb_arguments);

// Throws InputError if gdb does not start, has no Python, or is too old for the DAP that is asked
// for.
void check_gdb_is_fit(const std::vector<std::string>& gdb_arguments);

}  // namespace wg::debug
