#include "cli/options.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/terminal.h"
#include "cli/words.h"
#include "device/server.h"
#include "error/error.h"

namespace wg::cli {
namespace {

constexpr uint32_t kMaxWorkers = 1024;
constexpr double kMostSeconds = 1e9;

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

uint32_t number_between(const Given& given, uint32_t least, uint32_t most) {
  const auto number = parse_number<uint32_t>(given.text);
  if (number && *number >= least && *number <= most) return *number;
  given.refuse(fmt::format("a number from {} to {}", least, most));
}

// The suffix of sm_90a or sm_100f names a kind of code, not another device.
uint32_t architecture(const Given& given) {
  std::string_view digits = given.text;
  if (digits.ends_with('a') || digits.ends_with('f')) digits.remove_suffix(1);
  if (digits.starts_with("sm_")) {
    if (const auto number = parse_number<uint32_t>(digits.substr(3))) return *number;
  }
  given.refuse("a name such as sm_90");
}

// 512M, 1.5G, 64KiB or 2gb. Each unit is 1,024 of the last.
uint64_t size(const Given& given) {
  std::string text = given.text;
  for (char& letter : text) letter = std::tolower(static_cast<unsigned char>(letter));
  text.resize(text.size() - (text.ends_with("ib") ? 2 : text.ends_with('b') ? 1 : 0));
  const size_t power = text.empty() ? 0 : std::string_view("kmgt").find(text.back()) + 1;
  if (power != 0) text.pop_back();
  const double bytes = std::ldexp(parse_number<double>(text).value_or(0), 10 * power);
  if (bytes >= 1 && bytes < std::ldexp(1, 63)) return static_cast<uint64_t>(bytes);
  given.refuse("a size such as 512M or 2G");
}

double seconds(const Given& given) {
  std::string_view text = given.text;
  if (text.ends_with('s')) text.remove_suffix(1);
  const auto number = parse_number<double>(text);
  if (number && *number >= 0 && *number <= kMostSeconds) return *number;
  given.refuse("a number of seconds");
}

// To nvprof the option chooses among the devices that there are, and so it does here with the two
// values that are no count.
void set_devices(Request& request, const Given& given) {
  const bool chooses_all = given.text == "all" || given.text == "0";
  if (request.command == Request::Command::Prof && chooses_all) return;
  if (request.profiling.is_nvprof) {
    throw InputError(
        fmt::format("Warpglass does not have nvprof's `--devices {}`.\n  `warpglass prof --devices "
                    "N` profiles on N software GPUs.",
                    given.text));
  }
  request.devices = number_between(given, 1, device::ServerOptions::kMostDevices);
}

template <Format format>
void set_output(Request& request, const Given& given) {
  request.reporting.outputs[format] = given.text;
}

constexpr const char* kColours = "auto|always|never";  // In the enumerators' order.
constexpr Option kColourOptions[] = {
    {"--color", kColours, "Colour the text (auto: at a terminal, unless NO_COLOR is set)",
     [](Request&, const Given& given) { choose_colour(Colour(choice(given, kColours))); }},
};

constexpr Option kDeviceOptions[] = {
    {"-j,--jobs", "N", "Worker threads (default: one a core; under gdb, one)",
     [](Request& to, const Given& given) {
       to.workers = number_between({"-j", given.text}, 1, kMaxWorkers);
     }},
    {"--seed", "N", "Choose another legal schedule of the threads (default: 0)",
     [](Request& to, const Given& given) { to.seed = whole_number(given); }},
    {"--arch", "sm_XX", "The device to present (default: sm_90)",
     [](Request& to, const Given& given) { to.architecture = architecture(given); }},
    {"--devices", "N", "How many devices to present (default: 1)", set_devices},
    {"--device-memory", "SIZE", "The most that a process may allocate, such as 512M",
     [](Request& to, const Given& given) { to.device_memory = size(given); }},
    {"--nvcc-flags", "FLAGS", "More options for compiling a .cu file; repeatable",
     [](Request& to, const Given& given) {
       std::ranges::move(split_words(given.text), std::back_inserter(to.nvcc_flags));
     }},
};

constexpr Option kRemoteOptions[] = {
    {"--remote", "[USER@]HOST", "Run on that machine, over ssh",
     [](Request& to, const Given& given) {
       if (given.text.empty() || given.text.starts_with('-')) given.refuse("[USER@]HOST");
       to.remote = given.text;
     }},
    {"--copy", "PATH", "A file or folder that the program needs there; repeatable",
     [](Request& to, const Given& given) { to.copied.push_back(given.text); }},
};

constexpr Option kDebuggerOptions[] = {
    {"--check", nullptr, "Run the checkers too, and stop at each error",
     [](Request& to, const Given&) { to.stops_at_findings = true; }},
};

// Under gdb these imply --check.
constexpr Option kCheckerOptions[] = {
    {"--nan", nullptr, "Also report the first instruction that makes a NaN",
     [](Request& to, const Given&) { to.stops_at_findings = to.checks.nan = true; }},
    {"--strict-volatile", nullptr, "Let volatile accesses to global memory race as plain ones do",
     [](Request& to, const Given&) { to.stops_at_findings = to.checks.strict_volatile = true; }},
};

constexpr Option kCheckOptions[] = {
    {"--timeout", "SECONDS", "End a launch that takes longer, as a hang",
     [](Request& to, const Given& given) { to.checks.timeout_seconds = seconds(given); }},
    {"--max-instructions", "N", "End a launch whose warps run more instructions, as a hang",
     [](Request& to, const Given& given) { to.checks.max_instructions = whole_number(given); }},
    {"--kernel-name,--kernel", "NAME", "Check only such kernels; * is any text; repeatable",
     [](Request& to, const Given& given) { to.reporting.kernels.include(given.text); }},
    {"--kernel-name-exclude", "NAME", "Do not check such kernels; repeatable",
     [](Request& to, const Given& given) { to.reporting.kernels.exclude(given.text); }},
    {"-s,--launch-skip", "N", "Do not check the first N launches of the chosen kernels",
     [](Request& to, const Given& given) { to.reporting.launch_skip = whole_number(given); }},
    {"-c,--launch-count", "N", "Check only N launches after those (default: all)",
     [](Request& to, const Given& given) { to.reporting.launch_count = whole_number(given); }},
};

constexpr Option kReportOptions[] = {
    {"--json", "FILE", "Save the report as JSON", set_output<Format::Json>},
    {"--sarif", "FILE", "Save the report as SARIF 2.1.0", set_output<Format::Sarif>},
    {"--log-file", "FILE", "Write the text there",
     [](Request& to, const Given& given) { to.reporting.log = given.text; }},
    {"--suppressions", "FILE", "Leave out the findings that it describes; repeatable",
     [](Request& to, const Given& given) { to.reporting.suppression_files.push_back(given.text); }},
    {"--gen-suppressions", "FILE", "Write a suppression for each finding",
     set_output<Format::Suppressions>},
    {"--error-exitcode", "N", "The exit status if there are errors",
     [](Request& to, const Given& given) {
       to.reporting.error_exitcode = static_cast<int>(number_between(given, 0, 255));
     }},
    {"--print-limit", "N", "Show at most N findings (default: 100; 0 for all)",
     [](Request& to, const Given& given) { to.reporting.print_limit = whole_number(given); }},
};

constexpr Option kWorkbenchOptions[] = {
    {"--port", "N", "Listen on that port (default: any free one)",
     [](Request& to, const Given& given) {
       to.workbench.port = number_between(given, 0, UINT16_MAX);
     }},
    {"--no-browser", nullptr, "Only print the address",
     [](Request& to, const Given&) { to.workbench.opens_browser = false; }},
    {"--build", "COMMAND", "A shell command that builds the program (default: make or CMake)",
     [](Request& to, const Given& given) { to.workbench.build = given.text; }},
    {"--lessons", "FOLDER", "Offer that folder's lessons too; repeatable",
     [](Request& to, const Given& given) { to.workbench.lesson_folders.push_back(given.text); }},
};

}  // namespace

void Given::refuse(std::string_view wanted) const {
  throw InputError(fmt::format("{} needs {}, not `{}`.", name, wanted, text));
}

uint64_t whole_number(const Given& given) {
  if (const auto number = parse_number<uint64_t>(given.text)) return *number;
  given.refuse("a whole number from 0 to 2^64-1");
}

size_t choice(const Given& given, std::string_view choices) {
  const std::vector<std::string_view> all = parts_of(choices, '|');
  const size_t at = std::ranges::find(all, given.text) - all.begin();
  if (at == all.size()) given.refuse(fmt::format("one of {}", choices));
  return at;
}

std::span<const Option> colour_options() { return kColourOptions; }
std::span<const Option> device_options() { return kDeviceOptions; }
std::span<const Option> remote_options() { return kRemoteOptions; }
std::span<const Option> check_options() { return kCheckOptions; }
std::span<const Option> checker_options() { return kCheckerOptions; }
std::span<const Option> debugger_options() { return kDebuggerOptions; }
std::span<const Option> report_options() { return kReportOptions; }
std::span<const Option> workbench_options() { return kWorkbenchOptions; }

uint32_t default_workers() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : kMaxWorkers;
}

}  // namespace wg::cli
