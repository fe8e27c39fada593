#include "cli/gpu/real_gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "cli/ending.h"
#include "cli/nvcc.h"
#include "cli/program_run.h"
#include "cli/setup.h"
#include "error/error.h"
#include "forward/capture/capturer.h"
#include "gpu/installation.h"

namespace wg::cli {
namespace {

[[noreturn]] void refuse_for_lack(std::string_view reason) {
  throw InputError(fmt::format(
      "--gpu needs an NVIDIA GPU, and {}.\n  Leave out --gpu to use the software GPU.", reason));
}

void check_driver() {
  if (const std::optional<std::string> reason = gpu::why_no_gpu()) refuse_for_lack(*reason);
  const int version = gpu::driver_version().value_or(0);
  constexpr int kOldest = wire::forwarded::kOldestDriver;
  if (version >= kOldest) return;
  refuse_for_lack(fmt::format("the driver is for CUDA {}.{}, not {}.{} or later", version / 1000,
                              version % 1000 / 10, kOldest / 1000, kOldest % 1000 / 10));
}

// Opening the driver's library takes a few per cent of a short run.
bool has_new_kernel_driver() {
  constexpr int kOldestRelease = 550;  // That of wire::forwarded::kOldestDriver.
  int release = 0;
  std::ifstream("/sys/module/nvidia/version") >> release;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return release >= kOldestRelease &&
         (visible == nullptr || std::isdigit(static_cast<unsigned char>(*visible)) != 0);
}

// The number counts those that are visible already.
void hide_all_but(uint32_t device) {
  std::string chosen = std::to_string(device);
  bool is_visible = true;
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream list(visible);
    for (uint32_t at = 0; at <= device; ++at) {
      is_visible = static_cast<bool>(std::getline(list, chosen, ','));
    }
  }
  setenv("CUDA_VISIBLE_DEVICES", chosen.c_str(), 1);
  if (is_visible && gpu::first_architecture()) return;
  throw InputError(fmt::format(
      "there is no GPU {}.\n  `nvidia-smi -L` lists them, and CUDA_VISIBLE_DEVICES may hide some.",
      device));
}

}  // namespace

Request with_real_gpu_ready(Request request) {
  // A profile needs only CUPTI, and has its own refusal.
  const bool can_wait = request.command == Request::Command::Run && has_new_kernel_driver();
  if (request.command != Request::Command::Prof && !can_wait) check_driver();
  if (request.gpu.device) hide_all_but(*request.gpu.device);
  const bool has_source = std::ranges::any_of(request.words, is_cuda_source);
  if (request.architecture && !has_source) {
    throw InputError(
        "with --gpu, --arch only says what to compile for, and the program is not a .cu file.\n"
        "  Leave it out.");
  }
  if (has_source && !request.architecture) request.architecture = gpu::first_architecture();
  return request;
}

ForwardedRun run_forwarded(const Request& request, Command command, Supervisor& supervisor,
                           forward::ServiceOptions options, std::optional<device::Purpose> purpose,
                           std::function<uint64_t()> count_errors) {
  if (!options.tell_user) options.tell_user = tell_user;
  std::optional<forward::Capturer> capturer;
  if (request.gpu.captures.any()) {
    capturer.emplace(forward::Capturer::Options{request.gpu.captures, request.workers,
                                                options.tell_user, std::move(count_errors)});
    options.interests |= wire::forwarded::kCodeAndMemory | wire::forwarded::kTransfers;
    options.hooks_for = [&capturer,
                         inner = std::move(options.hooks_for)](forward::Process& process) {
      std::vector<std::unique_ptr<forward::Hooks>> hooks;
      if (inner) hooks = inner(process);
      hooks.insert(hooks.begin(), capturer->hooks_for(process));
      return hooks;
    };
    if (!purpose) purpose = device::Purpose::Run;  // So that Python's packages keep their PTX.
  }
  forward::Service service(std::move(options));
  const std::string folder = std::filesystem::path(client_library()).parent_path();
  for (auto& variable : service.environment(folder, purpose)) {
    command.environment.push_back(std::move(variable));
  }
  ForwardedRun run{supervisor.run(command, [&service] { return service.has_clients(); })};
  const forward::Service::Outcome outcome = service.finish();
  if (capturer) capturer->finish();
  run.outcome = {outcome.failed, outcome.any_client};
  return run;
}

int run_on_gpu_command(const Request& request) {
  const Command command = command_for(request);
  const ProgramFacts program = check_program_for(request, command.path);
  Supervisor supervisor;
  const ForwardedRun run = run_forwarded(request, command, supervisor, {}, std::nullopt);
  if (!run.outcome.any_client) check_driver();
  explain_end(request.words[0], program, run.exit, run.outcome);
  return status_of(run.exit, run.outcome.failed);
}

}  // namespace wg::cli
