#include "cli/gpu/check_on_gpu.h"

#include "cli/setup.h"
#include "gpu_check/session.h"

namespace wg::cli {

ForwardedRun check_on_gpu(const Request& request, Command command, Supervisor& supervisor,
                          Collector& collector) {
  gpu_check::Setup setup{request.gpu.checks, request.checks, server_options(request)};
  setup.options.waits_for_each_launch = request.gpu.captures.on_error;
  setup.always_chooses = [&filters = request.reporting](std::string_view kernel) {
    return filters.launch_skip == 0 && filters.launch_count == 0 && filters.kernels.chooses(kernel);
  };
  setup.software.tell_user = [&collector](std::string_view message) { collector.tell(message); };
  forward::ServiceOptions options{.interests = wire::forwarded::kEverything,
                                  .tell_user = setup.software.tell_user};
  options.hooks_for = [&](forward::Process& process) {
    report::Sink& sink = collector.sink_of(process.pid);
    std::vector<std::unique_ptr<forward::Hooks>> hooks;
    hooks.push_back(gpu_check::make_hooks(
        setup, process, {sink, [&collector, &sink] { collector.take_back_launch(sink); }}));
    return hooks;
  };
  return run_forwarded(request, std::move(command), supervisor, std::move(options),
                       device::Purpose::Check, [&collector] { return collector.errors(); });
}

}  // namespace wg::cli
