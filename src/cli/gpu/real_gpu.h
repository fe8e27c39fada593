// The start of a program on the real GPU, which the commands share. These throw InputError.
#pragma once

#include <optional>

#include "cli/request.h"
#include "cli/supervisor.h"
#include "device/server.h"
#include "forward/service.h"

namespace wg::cli {

// Refuses if there is no driver, too old a one, or no such GPU. It hides the other GPUs from this
// process's children, and says what a .cu file is to be compiled for. Call it before any thread
// starts.
[[nodiscard]] Request with_real_gpu_ready(Request request);

struct ForwardedRun {
  Exit exit;
  device::Server::Outcome outcome;
};

// Runs the command with the forwarder, and with the captures that the request asks for, which come
// outside the hooks of `options`. The command's own variables are kept. For --capture-on-error a
// checker says how many errors it has found, which has to be right when a launch's hooks return.
[[nodiscard]] ForwardedRun run_forwarded(const Request& request, Command command,
                                         Supervisor& supervisor, forward::ServiceOptions options,
                                         std::optional<device::Purpose> purpose,
                                         std::function<uint64_t()> count_errors = {});

[[nodiscard]] int run_on_gpu_command(const Request& request);

}  // namespace wg::cli
