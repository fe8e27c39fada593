#include "cli/commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>

#include "check/session.h"
#include "cli/collector.h"
#include "cli/destinations.h"
#include "cli/ending.h"
#include "cli/gpu/captures.h"
#include "cli/gpu/check_on_gpu.h"
#include "cli/gpu/real_gpu.h"
#include "cli/nvcc.h"
#include "cli/program_file.h"
#include "cli/program_run.h"
#include "cli/setup.h"
#include "cli/stub_keeper.h"
#include "cli/supervisor.h"
#include "cli/syntax/syntax.h"
#include "cli/terminal.h"
#include "debug/gdb_session.h"
#include "device/client_environment.h"
#include "device/observer.h"
#include "device/server.h"
#include "error/error.h"

namespace wg::cli {
namespace {

// gdb's options whose value is the next word, and is not the program.
// clang-format off
constexpr std::array<std::string_view, 30> kGdbOptionsWithValues = {
    "ex", "eval-command", "iex", "init-eval-command", "eiex", "early-init-eval-command",
    "x", "command", "ix", "init-command", "eix", "early-init-command",
    "cd", "d", "directory", "D", "data-directory", "s", "symbols", "c", "core", "p", "pid",
    "t", "tty", "i", "interpreter", "annotate", "b", "l"};
// clang-format on

constexpr int kNoCudaStatus = 255;  // As compute-sanitizer has it.

class ClientCount : public device::Observer {
 public:
  void on_connect(const std::shared_ptr<device::Process>& /*process*/) override { ++count_; }
  void on_disconnect(device::Process& /*process*/) override { --count_; }
  [[nodiscard]] bool any() const { return count_ > 0; }

 private:
  std::atomic<int> count_ = 0;
};

// gdb would take a second operand for a core file or a process, and leave the software GPU for it.
void check_no_second_operand(const std::vector<std::string>& words, size_t program) {
  const auto takes_arguments = [](const std::string& word) {
    return word == "--args" || word == "-args";
  };
  if (program == words.size() ||
      std::any_of(words.begin(), words.begin() + program, takes_arguments))
    return;
  const size_t second = find_gdb_operand(words, program + 1);
  if (second == words.size()) return;
  throw InputError(fmt::format(
      "gdb would take `{0}` for a core file or a process, and Warpglass debugs neither.\n"
      "  To give it to the program, say `warpglass gdb --args {1} {0}`.",
      words[second], words[program]));
}

ForwardedRun check_in_software(const Request& request, Command command, Supervisor& supervisor,
                               Collector& collector) {
  const std::unique_ptr<device::Observer> session = check::make_session(
      request.checks, [&collector](int pid) -> report::Sink& { return collector.sink_of(pid); });
  device::ServerOptions options = server_options(request);
  options.observer = session.get();
  options.checking = true;
  options.tell_user = [&collector](std::string_view message) { collector.tell(message); };
  device::Server server(options);
  command.environment = device::client_environment(server, client_library());
  const Exit exit = supervisor.run(command, [] { return false; });
  return {exit, server.finish()};
}

}  // namespace

size_t find_gdb_operand(const std::vector<std::string>& words, size_t at) {
  for (; at < words.size() && words[at].starts_with('-'); ++at) {
    if (find_command("gdb")->shows_option(words[at].substr(0, words[at].find('=')))) {
      throw InputError(
          fmt::format("`{}` is Warpglass's option, so it goes before gdb's own.", words[at]));
    }
    const std::string_view name = std::string_view(words[at]).substr(words[at][1] == '-' ? 2 : 1);
    if (std::ranges::count(kGdbOptionsWithValues, name) != 0) ++at;
  }
  return std::min(at, words.size());
}

int run_command(const Request& request) {
  if (request.is_on_real_gpu()) return run_on_gpu_command(request);
  Command command = command_for(request);
  ClientCount clients;
  device::ServerOptions options = server_options(request);
  options.observer = &clients;
  options.overlaps_launches = true;
  Supervisor supervisor;
  device::Server server(options);
  const ProgramFacts program = check_program(command.path, request.architecture);
  command.environment = device::client_environment(server, client_library());
  const Exit exit = supervisor.run(command, [&clients] { return clients.any(); });
  const device::Server::Outcome outcome = server.finish();
  explain_end(request.words[0], program, exit, outcome);
  return status_of(exit, outcome.failed);
}

int check_command(const Request& request) {
  const Screen screen(request.reporting);
  Destinations destinations(request.reporting, inputs_of(request));
  Command command;
  ProgramFacts program;
  try {
    command = command_for(request);
    program = check_program_for(request, command.path);
  } catch (const InputError&) {
    destinations.close_unstarted();
    throw;
  }
  // Anything else may be a launcher, which sets variables for its children.
  if (program.has_device_code) destinations.require_variables();

  Supervisor supervisor;
  Collector collector(request, screen, destinations);
  destinations.open();
  const auto [exit, outcome] = (request.is_on_real_gpu() ? check_on_gpu : check_in_software)(
      request, std::move(command), supervisor, collector);

  explain_end(request.words[0], program, exit, outcome);
  const bool is_written = collector.close(why_incomplete(exit, outcome));
  const int status = status_of(exit, outcome.failed || !is_written);
  if (status == 0 && request.reporting.requires_cuda && !outcome.any_client) return kNoCudaStatus;
  return status == 0 && collector.errors() != 0 ? request.reporting.error_exitcode : status;
}

std::optional<check::Options> debugger_checks(const Request& request) {
  return request.stops_at_findings ? std::optional(request.checks) : std::nullopt;
}

std::optional<forward::LaunchChoice> debugger_launches(const Request& request) {
  if (!request.is_on_real_gpu()) return std::nullopt;
  const Reporting& chosen = request.reporting;
  return {{chosen.kernels, chosen.launch_skip, chosen.launch_count}};
}

GdbWords gdb_words_of(const Request& request) {
  std::vector<std::string> words = request.words;
  if (request.stops_at_findings)
    words.insert(words.begin(), {"-iex", "set cuda api_failures stop"});
  const size_t at = find_gdb_operand(words, 0);
  check_no_second_operand(words, at);
  if (at < words.size() && is_cuda_source(words[at])) {
    words[at] = compile(words[at], request);
  } else {
    check_no_nvcc_flags(request);
  }
  if (at < words.size()) {
    // gdb looks in the working folder before PATH.
    std::error_code ignored;
    const bool is_here = std::filesystem::is_regular_file(words[at], ignored);
    check_program_for(request, is_here ? words[at] : find_program(words[at]));
  }
  return {std::move(words), at};
}

void gdb_command(const Request& request) {
  std::vector<std::string> words = gdb_words_of(request).words;
  debug::become_gdb({find_tool("gdb"), find_tool("gdbserver"), std::move(words), client_library(),
                     takes_colour(STDERR_FILENO), server_options(request), debugger_checks(request),
                     debugger_launches(request), spare_kept_processes, keep_stub});
}

int carry_out(const Request& typed) {
  const Request asked = with_capture_opened(typed);
  const bool stays_here = asked.command == Request::Command::Ui || asked.profiling.is_query();
  if (!asked.remote.empty() && !stays_here) return remote_command(asked);
  const Request request =
      asked.is_on_real_gpu() && !stays_here ? with_real_gpu_ready(asked) : asked;
  switch (request.command) {
    case Request::Command::Run:
      break;
    case Request::Command::Gdb:
      gdb_command(request);
    case Request::Command::Check:
      return check_command(request);
    case Request::Command::Prof:
      return prof_command(request);
    case Request::Command::Report:
      return report_command(request);
    case Request::Command::Init:
      return init_command(request);
    case Request::Command::Serve:
      return serve_command(request);
    case Request::Command::Doctor:
      return doctor_command(request);
    case Request::Command::Ui:
      return ui_command(request);
  }
  return run_command(request);
}

}  // namespace wg::cli
