// What the options about profiles mean together.
#include <fmt/core.h>

#include <algorithm>

#include "cli/prof/prof_options.h"
#include "error/error.h"

namespace wg::cli {
namespace {

using Names = std::vector<std::string>;
using Gpu = Profiling::Gpu;

// The first of those `given` that is among the `names`, or nothing.
std::string first_of(const Names& given, std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find_first_of(given, names);
  return found == given.end() ? "" : *found;
}

std::vector<const profile::Metric*> metrics_for(const std::vector<MetricScope>& scopes,
                                                const profile::Kernel& kernel) {
  std::vector<const profile::Metric*> chosen;
  for (const MetricScope& scope : scopes) {
    if (scope.kernels && !scope.kernels->chooses_kernel(kernel.symbol, kernel.name)) continue;
    for (const profile::Metric* metric : scope.metrics) {
      if (std::ranges::count(chosen, metric) == 0) chosen.push_back(metric);
    }
  }
  return chosen;
}

// A --kernels that no metrics follow shares those of the next one. One at the end can only be
// meant for those before it.
void settle_scopes(Profiling& profiling) {
  std::vector<MetricScope>& scopes = profiling.scopes;
  const auto has_metrics = [](const MetricScope& scope) { return !scope.metrics.empty(); };
  const auto last = std::find_if(scopes.rbegin(), scopes.rend(), has_metrics);
  if (last == scopes.rend()) return;
  const bool drops_first = last != scopes.rbegin() && !last->kernels;
  const std::vector<const profile::Metric*>* next = &last->metrics;
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    if (!has_metrics(*scope)) scope->metrics = *next;
    next = &scope->metrics;
  }
  if (drops_first) scopes.erase(scopes.begin());
  profiling.modes.metrics = [scopes](const profile::Kernel& kernel) {
    return metrics_for(scopes, kernel);
  };
}

void settle_modes(Profiling& profiling, const Names& given) {
  profile::nvprof::Modes& modes = profiling.modes;
  if (modes.metrics && modes.gpu_trace) {
    throw InputError(
        "Warpglass does not have nvprof's metrics for each launch, which --print-gpu-trace asks "
        "for.\n"
        "  Leave that out, or choose one launch, as in `--kernels ::NAME:2`.");
  }
  const bool wants_nvprofs =
      profiling.is_nvprof || !first_of(given, {"--csv", "--normalized-time-unit"}).empty();
  const bool has_view =
      modes.has_summary() || modes.has_trace() || modes.metrics || profiling.shows_lines;
  if (wants_nvprofs && !has_view && !profiling.outputs.contains(ProfileFormat::Export)) {
    modes.gpu_summary = modes.api_summary = true;
  }
}

void settle_gpu(Request& request, const Names& given) {
  Profiling& profiling = request.profiling;
  const std::string counts = first_of(given, {"--metrics", "--events", "--kernels", "--lines",
                                              "--jobs", "--seed", "--device-memory"});
  const std::string unfit = first_of(given, {"--kernels", "--seed", "--device-memory"});
  if (profiling.gpu == Gpu::Real && !unfit.empty()) {
    throw InputError(fmt::format(
        "{} is for the software GPU. With --gpu, one launch of each kernel is counted.\n"
        "  Leave one of the two out.",
        unfit));
  }
  if (!request.gpu.samples_counts && !counts.empty()) {
    throw InputError(fmt::format(
        "{} is for counts, and --no-counts takes none.\n  Leave one of the two out.", counts));
  }
  // nvprof's own views show none.
  if (profiling.is_nvprof && counts.empty()) request.gpu.samples_counts = false;
  if (profiling.is_nvprof && counts.empty() &&
      first_of(given, {"--gpu", "--software-gpu", "--arch"}).empty()) {
    profiling.gpu = Gpu::RealIfAny;
  }
}

void settle_import(Request& request, const Names& given) {
  std::string other =
      first_of(given, {"--gpu", "--software-gpu", "--remote", "--profile-from-start", "--jobs",
                       "--seed", "--arch", "--device-memory", "--nvcc-flags"});
  if (!request.words.empty()) other = request.words[0];
  if (!other.empty()) {
    throw InputError(fmt::format(
        "-i shows a saved profile and runs nothing, so `{}` has no use.\n  `warpglass report` "
        "merges or compares several.",
        other));
  }
  request.command = Request::Command::Report;
  request.words = {request.profiling.imported};
  request.profiling.needs_profiles = true;
}

// `report` shares these options with reports of findings.
void settle_report(Request& request, const Names& given) {
  Profiling& profiling = request.profiling;
  const Reporting& reporting = request.reporting;
  if (const auto json = reporting.outputs.find(Format::Json); json != reporting.outputs.end()) {
    profiling.outputs[ProfileFormat::Json] = json->second;
  }
  if (!first_of(given, {"--print-limit"}).empty()) profiling.style.rows = reporting.print_limit;
  if (!first_of(given, {"--error-exitcode"}).empty())
    profiling.threshold_exitcode = reporting.error_exitcode;
  for (const std::span<const Option> options : {view_options(), comparison_options()}) {
    for (const Option& option : options) {
      const std::string_view names = option.names;
      profiling.needs_profiles |= !first_of(given, {names.substr(names.find(',') + 1)}).empty();
    }
  }
}

}  // namespace

void settle_profiling(Request& request, const Names& given) {
  Profiling& profiling = request.profiling;
  settle_scopes(profiling);
  settle_modes(profiling, given);
  if (request.command == Request::Command::Report) {
    settle_report(request, given);
  } else if (!profiling.imported.empty()) {
    settle_import(request, given);
  } else {
    settle_gpu(request, given);
    if (profiling.gpu == Gpu::Real && request.devices != 1) {
      throw InputError(
          "--devices counts software GPUs. With --gpu, all real ones are profiled.\n  Leave one of "
          "the two out.");
    }
  }
  profiling.modes.is_imported = request.command == Request::Command::Report;
}

}  // namespace wg::cli
