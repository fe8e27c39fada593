// `warpglass prof`, which is also `nvprof`: runs a program on either GPU, and writes its profile.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "cli/commands.h"
#include "cli/ending.h"
#include "cli/gpu/real_gpu.h"
#include "cli/nvcc.h"
#include "cli/prof/profile_files.h"
#include "cli/prof/sampled_counts.h"
#include "cli/prof/sources.h"
#include "cli/prof/views.h"
#include "cli/program_run.h"
#include "cli/setup.h"
#include "device/client_environment.h"
#include "error/error.h"
#include "gpu/installation.h"
#include "gpu/recording.h"
#include "gpu/tape.h"
#include "prof/profiler.h"

namespace wg::cli {
namespace {

using Gpu = Profiling::Gpu;

struct Run {
  profile::Profile profile;
  Exit exit;
  device::Server::Outcome outcome;
};

// Names are matched once for each kernel. Processes ask from several threads.
class LaunchChooser {
 public:
  explicit LaunchChooser(const std::vector<MetricScope>& scopes) : scopes_(scopes) {}

  bool chooses(const profile::Launch& launch) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = by_symbol_.try_emplace(std::string(launch.symbol));
    for (size_t at = 0; is_new && at < scopes_.size(); ++at) {
      const std::optional<KernelPath>& path = scopes_[at].kernels;
      if (!path || path->chooses_kernel(launch.symbol, launch.name))
        entry->second.push_back(&scopes_[at]);
    }
    return std::ranges::any_of(entry->second, [&](const MetricScope* scope) {
      return !scope->kernels || scope->kernels->chooses_turn(launch);
    });
  }

 private:
  const std::vector<MetricScope>& scopes_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::vector<const MetricScope*>> by_symbol_;
};

profile::Options options_for(const Request& request, ProfileFiles& files) {
  return {.from_start = request.profiling.from_start,
          .on_process = [&files](int pid) { files.note_process(pid); }};
}

Run run_on_software_gpu(const Request& request, Command command, Supervisor& supervisor,
                        ProfileFiles& files) {
  LaunchChooser chooser(request.profiling.scopes);
  profile::Options options = options_for(request, files);
  if (!request.profiling.scopes.empty()) {
    options.counts = [&chooser](const profile::Launch& launch) { return chooser.chooses(launch); };
  }
  prof::Profiler profiler(std::move(options));
  device::ServerOptions settings = server_options(request);
  profiler.attach(settings);
  device::Server server(settings);
  command.environment = device::client_environment(server, client_library());
  Run run;  // In braces, GCC 12 would destroy the empty profile twice if the next line throws.
  run.exit = supervisor.run(command, [] { return false; });
  run.outcome = server.finish();
  run.profile = profiler.finish();
  return run;
}

Run run_on_real_gpu(const Request& request, Command command, Supervisor& supervisor,
                    ProfileFiles& files) {
  gpu::Recording recording(options_for(request, files),
                           std::filesystem::path(client_library()).parent_path(), command.path);
  command.environment = recording.environment();
  // Calls that nobody wants need not slow the program.
  if (!request.profiling.keeps_runtime_calls && !request.profiling.keeps_driver_calls) {
    command.environment.emplace_back(gpu::kNoCallsVariable, "1");
  }
  Run run;
  if (request.gpu.samples_counts && gpu::driver_version() >= wire::forwarded::kOldestDriver) {
    SampledCounts counts(request);
    const ForwardedRun forwarded =
        run_forwarded(request, command, supervisor, counts.service_options(), std::nullopt);
    run = {recording.finish(), forwarded.exit, forwarded.outcome};
    counts.add_to(run.profile);
  } else {
    run.exit = supervisor.run(command, [] { return false; });
    run.profile = recording.finish();
  }
  run.outcome.any_client = !run.profile.processes.empty();
  return run;
}

int list_metrics(const Profiling& profiling) {
  profile::Output output([](std::string_view text) { OutputFile("-", {}).append(text); });
  if (profiling.lists_events) profile::nvprof::write_query(true, output);
  if (profiling.lists_metrics) profile::nvprof::write_query(false, output);
  output.flush();
  return 0;
}

// Decides which GPU it is to be, and what a .cu file is compiled for.
Request with_gpu_chosen(Request request) {
  Gpu& gpu = request.profiling.gpu;
  const bool is_source = is_cuda_source(request.words[0]);
  if (gpu == Gpu::RealIfAny) gpu = gpu::why_no_gpu() ? Gpu::Software : Gpu::Real;
  if (gpu == Gpu::Real && is_source && !request.architecture) {
    request.architecture = gpu::first_architecture();
  }
  return request;
}

int profile_program(const Request& request) {
  const Profiling& profiling = request.profiling;
  ProfileFiles files(request, inputs_of(request));
  const Command command = command_for(request);
  const ProgramFacts program = check_program_for(request, command.path);
  // Anything else may be a launcher, which sets variables for its children.
  if (program.has_device_code) files.require_variables();

  Supervisor supervisor;  // It holds Ctrl-C back until the profile has been written.
  Run run = profiling.gpu == Gpu::Real ? run_on_real_gpu(request, command, supervisor, files)
                                       : run_on_software_gpu(request, command, supervisor, files);
  explain_end(request.words[0], program, run.exit, run.outcome);
  profile::Profile& profile = run.profile;
  profile.command.clear();
  for (const std::string& word : request.near_words.empty() ? request.words : request.near_words)
    profile.command += (profile.command.empty() ? "" : " ") + word;
  profile.incomplete.merge(why_incomplete(run.exit, run.outcome));
  if (profile.processes.empty()) profile.incomplete.insert("no process used CUDA");
  if (!profiling.from_start && !profile.processes.empty() && profile.activities.empty()) {
    profile.incomplete.insert("the program did nothing after a call of cudaProfilerStart");
  }
  drop_unwanted(profile, profiling);
  add_sources(profile);
  const bool is_written = files.write(std::move(profile));
  return status_of(run.exit, run.outcome.failed || !is_written);
}

}  // namespace

int prof_command(const Request& request) {
  if (request.profiling.is_query()) return list_metrics(request.profiling);
  return profile_program(with_gpu_chosen(request));
}

}  // namespace wg::cli
