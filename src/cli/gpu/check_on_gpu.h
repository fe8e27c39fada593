// `warpglass check --gpu`.
#pragma once

#include "cli/collector.h"
#include "cli/gpu/real_gpu.h"

namespace wg::cli {

// Runs the command, with every finding going to the collector. Throws InputError.
[[nodiscard]] ForwardedRun check_on_gpu(const Request& request, Command command,
                                        Supervisor& supervisor, Collector& collector);

}  // namespace wg::cli
