// The options about the real GPU.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/options.h"

namespace wg::cli {

// For the commands that take a program.
[[nodiscard]] std::span<const Option> gpu_options();
// For run and check.
[[nodiscard]] std::span<const Option> capture_options();
// For check.
[[nodiscard]] std::span<const Option> gpu_check_options();
// For gdb and serve.
[[nodiscard]] std::span<const Option> launch_options();

// Refuses those of the options `given` that make no sense together. Throws InputError.
void settle_real_gpu(const Request& request, const std::vector<std::string>& given);

}  // namespace wg::cli
