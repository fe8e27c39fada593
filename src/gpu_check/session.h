// Checks one process that runs on a real GPU.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "check/options.h"
#include "device/server.h"
#include "forward/hooks.h"
#include "gpu_check/options.h"
#include "report/sink.h"

namespace wg::gpu_check {

struct Setup {
  Options options;
  check::Options checks;
  device::ServerOptions software;  // For the second look. Its tell_user is the run's.
  // Whether the filters are sure to choose each launch of the kernel, as a graph needs.
  std::function<bool(std::string_view kernel)> always_chooses;
};

struct Listener {
  report::Sink& sink;
  std::function<void()>
      take_back_launch;  // The last that the sink chose was not checked after all.
};

// They need wire::forwarded::kEverything. All findings are in the sink once on_end has returned.
// The setup and the sink must outlive them.
[[nodiscard]] std::unique_ptr<forward::Hooks> make_hooks(const Setup& setup,
                                                         forward::Process& process,
                                                         Listener listener);

}  // namespace wg::gpu_check
