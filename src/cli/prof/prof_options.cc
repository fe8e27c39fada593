#include "cli/prof/prof_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/words.h"
#include "error/error.h"

namespace wg::cli {
namespace {

using Modes = profile::nvprof::Modes;
using profile::Metric;

bool is_on(const Given& given) { return choice(given, "on|off") == 0; }

template <bool of_events>
void add_metrics(Request& request, const Given& given) {
  std::vector<MetricScope>& scopes = request.profiling.scopes;
  std::vector<const Metric*>& chosen =
      (scopes.empty() ? scopes.emplace_back() : scopes.back()).metrics;
  for (const std::string_view name : parts_of(given.text, ',')) {
    const size_t before = chosen.size();
    for (const Metric& metric : profile::metrics()) {
      if ((metric.kind == Metric::Kind::Event) == of_events &&
          (name == "all" || name == metric.name)) {
        chosen.push_back(&metric);
      }
    }
    if (chosen.size() != before) continue;
    const char* kind = of_events ? "event" : "metric";
    throw InputError(fmt::format(
        "Warpglass does not have the {0} `{1}`.\n  {2}", kind, name,
        profile::find_metric(name) != nullptr
            ? fmt::format("Ask for it with --{}.", of_events ? "metrics" : "events")
            : fmt::format("It has those that follow from exact counts, which --query-{}s lists.",
                          kind)));
  }
}

// nvprof's --trace takes these words, and ours a file.
void set_trace(Request& request, const Given& given) {
  Profiling& to = request.profiling;
  const std::vector<std::string_view> parts = parts_of(given.text, ',');
  const size_t gpu = std::ranges::count(parts, "gpu");
  const size_t api = std::ranges::count(parts, "api");
  if (gpu + api != parts.size()) {
    to.outputs[ProfileFormat::Trace] = given.text;
    return;
  }
  to.keeps_work = gpu != 0;
  to.keeps_runtime_calls = to.keeps_driver_calls = api != 0;
}

void add_threshold(Request& request, const Given& given) {
  const size_t sign = given.text.find('=');
  profile::Threshold threshold{.measure =
                                   sign == std::string::npos ? "" : given.text.substr(0, sign)};
  std::string_view number = std::string_view(given.text).substr(sign + 1);
  if (number.ends_with('%')) number.remove_suffix(1);
  const auto [end, error] = std::from_chars(number.begin(), number.end(), threshold.percent);
  if (error != std::errc() || end != number.end() || !std::isfinite(threshold.percent) ||
      threshold.percent < 0) {
    given.refuse("a percentage, as in 5% or global_load_sectors=2%");
  }
  if (sign != std::string::npos &&
      std::ranges::count(profile::measure_names(), threshold.measure) == 0) {
    std::string names;
    for (const std::string_view name : profile::measure_names()) names.append(" ").append(name);
    throw InputError(fmt::format("there is no count `{}`.\n  These are the names:{}.",
                                 threshold.measure, names));
  }
  request.profiling.thresholds.push_back(std::move(threshold));
}

template <ProfileFormat format>
void set_output(Request& request, const Given& given) {
  request.profiling.outputs[format] = given.text;
}

template <bool Modes::*... modes>
void set_modes(Request& request, const Given& /*given*/) {
  ((request.profiling.modes.*modes = true), ...);
}

template <auto member, auto value>
void set(Request& request, const Given& /*given*/) {
  request.profiling.*member = value;
}

constexpr Option kRecordingOptions[] = {
    {"--no-counts", nullptr, "With --gpu: take times alone, and count no launch",
     [](Request& to, const Given&) { to.gpu.samples_counts = false; }},
    {"--software-gpu", nullptr, "Take exact counts on the software GPU (the default)",
     set<&Profiling::gpu, Profiling::Gpu::Software>},
    {"--profile-from-start", "on|off", "If off, wait for cudaProfilerStart",
     [](Request& to, const Given& given) { to.profiling.from_start = is_on(given); }},
    {"--profile-api-trace", "none|runtime|driver|all", "The API calls to keep (default: all)",
     [](Request& to, const Given& given) {
       const size_t which = choice(given, "none|runtime|driver|all");
       to.profiling.keeps_runtime_calls = (which & 1) != 0;
       to.profiling.keeps_driver_calls = (which & 2) != 0;
     }},
    {"-i,--import-profile", "FILE", "Show a saved profile, and run nothing",
     [](Request& to, const Given& given) {
       if (given.text.empty() || !to.profiling.imported.empty()) given.refuse("one file");
       to.profiling.imported = given.text;
     }},
    {"--query-metrics", nullptr, "List the metrics", set<&Profiling::lists_metrics, true>},
    {"--query-events", nullptr, "List the events", set<&Profiling::lists_events, true>},
    {"--json", "FILE", "Save all of the profile as JSON", set_output<ProfileFormat::Json>},
    {"--log-file", "FILE", "Write the text there, not to stderr",
     [](Request& to, const Given& given) {
       to.reporting.log = given.text == "%1"   ? "-"
                          : given.text == "%2" ? "/dev/stderr"
                                               : given.text;
     }},
    {"--print-limit", "N", "Show at most N rows of each table (default: 8; 0 for all)",
     [](Request& to, const Given& given) { to.profiling.style.rows = whole_number(given); }},
};

constexpr Option kViewOptions[] = {
    {"--html", "FILE", "Save a profile as one self-contained page",
     set_output<ProfileFormat::Page>},
    {"--trace", "FILE", "Save a profile's timeline for Perfetto", set_trace},
    {"--lines", nullptr, "Show every count of every source line",
     set<&Profiling::shows_lines, true>},
    {"--kernels", "NAME", "Count only kernels that match; also CONTEXT:STREAM:NAME:INVOCATION",
     [](Request& to, const Given& given) {
       to.profiling.scopes.push_back({KernelPath(given.text)});
     }},
    {"--demangling", "on|off", "If off, show kernels' mangled names",
     [](Request& to, const Given& given) { to.profiling.style.demangles = is_on(given); }},
    {"--quiet", nullptr, "Show no text", set<&Profiling::is_quiet, true>},
    {"--csv", nullptr, "Show CSV; by default, of nvprof's summary",
     [](Request& to, const Given&) { to.profiling.style.csv = true; }},
    {"-s,--print-summary", nullptr, "Show nvprof's summary",
     set_modes<&Modes::gpu_summary, &Modes::api_summary>},
    {"--print-gpu-summary", nullptr, "Show only its kernels and copies",
     set_modes<&Modes::gpu_summary>},
    {"--print-api-summary", nullptr, "Show only its API calls", set_modes<&Modes::api_summary>},
    {"--print-summary-per-gpu", nullptr, "Show nvprof's summary for each GPU",
     set_modes<&Modes::gpu_summary, &Modes::api_summary, &Modes::summary_per_gpu>},
    {"--print-gpu-trace", nullptr, "Show each kernel and copy", set_modes<&Modes::gpu_trace>},
    {"--print-api-trace", nullptr, "Show each API call", set_modes<&Modes::api_trace>},
    {"-m,--metrics", "NAMES", "Show nvprof's metrics of those names, or all", add_metrics<false>},
    {"-e,--events", "NAMES", "Show nvprof's events of those names, or all", add_metrics<true>},
    {"-u,--normalized-time-unit", "auto|col|s|ms|us|ns", "The unit of nvprof's times",
     [](Request& to, const Given& given) {
       to.profiling.style.unit =
           static_cast<profile::Style::Unit>(choice(given, "auto|col|s|ms|us|ns"));
     }},
    {"-o,--export-profile", "FILE", "As --json, but show no summary and replace no file",
     set_output<ProfileFormat::Export>},
    {"-f,--force-overwrite", nullptr, "Let -o replace a file",
     set<&Profiling::overwrites_export, true>},
};

constexpr Option kComparisonOptions[] = {
    {"--merge", nullptr, "Merge two profiles, as is done for three or more",
     set<&Profiling::join, Profiling::Join::Merge>},
    {"--diff", nullptr, "Compare two profiles, even if they are two MPI ranks'",
     set<&Profiling::join, Profiling::Join::Compare>},
    {"--threshold", "[COUNT=]PERCENT", "Fail if that count, or any, grows by more; repeatable",
     add_threshold},
};

[[noreturn]] void refuse_absent(std::string_view what) {
  throw InputError(fmt::format(
      "Warpglass does not have nvprof's `{}`.\n  `warpglass prof --help` lists what it has.",
      what));
}

void refuse(Request& /*request*/, const Given& given) { refuse_absent(given.name); }
void pass_over(Request& /*request*/, const Given& /*given*/) {}

// Takes the values that say what is so already, which stand in place of the value's name.
void take_usual(Request& /*request*/, const Given& given) {
  const auto option = std::ranges::find(other_nvprof_options(), given.name, &Option::names);
  if (std::ranges::count(parts_of(option->value, '|'), given.text) == 0) {
    refuse_absent(given.name + ' ' + given.text);
  }
}

constexpr Option usual(const char* name, const char* values) {
  return {name, values, "", take_usual};
}
constexpr Option idle(const char* name, const char* value = "") {
  return {name, value, "", pass_over};
}
constexpr Option absent(const char* name, const char* value = "") {
  return {name, value, "", refuse};
}

constexpr Option kOtherOptions[] = {
    usual("--aggregate-mode", "on"),
    usual("--annotate-mpi", "off"),
    usual("--concurrent-kernels", "on"),
    usual("--cpu-profiling", "off"),
    usual("--cpu-thread-tracing", "off"),
    usual("--event-collection-mode", "kernel"),
    usual("--kernel-latency-timestamps", "off"),
    usual("--openacc-profiling", "off"),
    usual("--openmp-profiling", "off"),
    usual("--replay-mode", "disabled|kernel|application"),
    usual("--skip-kernel-replay-save-restore", "on|off"),
    usual("--system-profiling", "off"),
    usual("--track-memory-allocations", "off"),
    usual("--unified-memory-profiling", "off"),

    idle("--device-buffer-size"),
    idle("--device-cdp-buffer-size"),
    idle("--profile-child-processes", nullptr),
    idle("--profiling-semaphore-pool-size"),

    absent("--analysis-metrics", nullptr),
    absent("--context-name"),
    absent("--continuous-sampling-interval"),
    absent("--cpu-profiling-explain-ccff"),
    absent("--cpu-profiling-frequency"),
    absent("--cpu-profiling-max-depth"),
    absent("--cpu-profiling-mode"),
    absent("--cpu-profiling-percentage-threshold"),
    absent("--cpu-profiling-scope"),
    absent("--cpu-profiling-show-ccff"),
    absent("--cpu-profiling-show-library"),
    absent("--cpu-profiling-thread-mode"),
    absent("--cpu-profiling-unwind-stack"),
    absent("--dependency-analysis", nullptr),
    absent("--openacc-summary-mode"),
    absent("--pc-sampling-period"),
    absent("--print-dependency-analysis-trace", nullptr),
    absent("--print-nvlink-topology", nullptr),
    absent("--print-openacc-constructs", nullptr),
    absent("--print-openacc-summary", nullptr),
    absent("--print-openacc-trace", nullptr),
    absent("--print-openmp-summary", nullptr),
    absent("--print-pci-topology", nullptr),
    absent("--process-name"),
    absent("--profile-all-processes", nullptr),
    absent("-a,--source-level-analysis"),
    absent("--stream-name"),
    absent("-t,--timeout"),
};

}  // namespace

std::span<const Option> recording_options() { return kRecordingOptions; }
std::span<const Option> other_nvprof_options() { return kOtherOptions; }
std::span<const Option> view_options() { return kViewOptions; }
std::span<const Option> comparison_options() { return kComparisonOptions; }

}  // namespace wg::cli
