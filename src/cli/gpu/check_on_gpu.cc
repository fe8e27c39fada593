#include "cli/gpu/check_on_gpu.h"

#include "cli/setup.h"
#include "gpu_check/session.h"

namespace wg::cli {
namespace {

constexpr Option kOptions[] = {
    {"--gpu-checks", "WHICH",
     "With --gpu: `memory` for bounds, frees and alignment alone (default: all)",
     [](Request& to, const Given& given) {
       if (given.text != "memory" && given.text != "all") given.refuse("`memory` or `all`");
       to.gpu.checks.checks_memory_only = given.text == "memory";
     }},
    {"--second-look", "N",
     "With --gpu: also check N launches of each kernel in software (default: 1)",
     [](Request& to, const Given& given) { to.gpu.checks.second_looks = whole_number(given); }},
    {"--second-look-threads", "N", "Only launches of at most N threads (default: 65536)",
     [](Request& to, const Given& given) {
       to.gpu.checks.second_look_threads = whole_number(given);
     }},
};

}  // namespace

std::span<const Option> gpu_check_options() { return kOptions; }

ForwardedRun check_on_gpu(const Request& request, Command command, Supervisor& supervisor,
                          Collector& collector) {
  gpu_check::Setup setup{request.gpu.checks, request.checks, server_options(request)};
  setup.options.waits_for_each_launch = request.gpu.captures.on_error;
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
