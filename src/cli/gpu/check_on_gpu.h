// `warpglass check --gpu`.
#pragma once

#include <span>

#include "cli/collector.h"
#include "cli/gpu/real_gpu.h"
#include "cli/options.h"

namespace wg::cli {

[[nodiscard]] std::span<const Option> gpu_check_options();

// Runs the command, with every finding going to the collector. Throws InputError.
[[nodiscard]] ForwardedRun check_on_gpu(const Request& request, Command command,
                                        Supervisor& supervisor, Collector& collector);

}  // namespace wg::cli
