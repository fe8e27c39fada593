#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <map>

#include "cli/gpu/gpu_options.h"
#include "cli/options.h"
#include "cli/prof/prof_options.h"
#include "cli/sanitizer_options.h"
#include "error/error.h"
#include "gpu/installation.h"

namespace wg::cli {
namespace {

using Command = Request::Command;
using Words = std::vector<std::string>;

// In the enumerators' order.
constexpr std::array<std::string_view, 9> kCommands = {"run",  "gdb",   "check",  "prof", "report",
                                                       "init", "serve", "doctor", "ui"};

constexpr std::array<std::string_view, 2> kSanitizerNames = {"compute-sanitizer", "cuda-memcheck"};

constexpr const char* kExamples = R"(Examples:
  warpglass run ./app input.txt     run a program that nvcc built
  warpglass run kernel.cu           compile a source file, then run it
  warpglass check ./app             find its races, stray accesses and other bugs
  warpglass prof ./app              find what is slow, and why
  warpglass gdb kernel.cu           debug it, host and device code in one session
  warpglass ui kernel.cu            all of that, in a browser

`warpglass COMMAND --help` lists a command's options.)";

constexpr const char* kRunExamples = R"(Everything after PROGRAM belongs to the program.
The exit status is the program's, or 125 if Warpglass could not do its part.

Examples:
  warpglass run ./app input.txt
  warpglass run -j1 --seed 7 ./app                one worker, another schedule
  warpglass run --nvcc-flags "-DN=64 -O2" app.cu
  warpglass run ctest                             child processes are followed
  warpglass run --gpu --capture blur ./app        save a launch on the real GPU
  warpglass run blur-1.wgcap                      replay it with none)";

constexpr const char* kGdbExamples =
    R"(From the first word that is no option above, all belongs to gdb.
Build the program with `nvcc -g -G`. A .cu file is compiled that way first.

Examples:
  warpglass gdb ./app
  warpglass gdb -q -ex "break my_kernel" -ex run app.cu
  warpglass gdb --nvcc-flags -DN=64 --args app.cu input.txt
  warpglass gdb --gpu --kernel blur --launch-skip 99 --args python train.py
  warpglass gdb -p PID                            one that `warpglass run --gpu` started)";

constexpr const char* kCheckExamples = R"(Everything after PROGRAM belongs to the program.
Build it with `nvcc -g -lineinfo`. A .cu file is compiled that way first.
The exit status is the program's; 1 if that is 0 and there are errors; or 125 if Warpglass could not
do its part. In an output's name, %p is the process, %h the host and %q{VAR} a variable.
compute-sanitizer's options are taken too, and bring its output and its defaults with them.

Examples:
  warpglass check ./app input.txt
  warpglass check --nan --kernel-name 'blur*' app.cu
  warpglass check --sarif bugs.sarif --suppressions known.supp ./app
  mpirun -n 4 warpglass check --json rank.%p.json ./app)";

constexpr const char* kProfExamples = R"(Everything after PROGRAM belongs to the program.
Build it with `nvcc -g -lineinfo`. A .cu file is compiled that way first.
The software GPU gives exact counts for each source line; its times say nothing of a real GPU's.
The exit status is the program's, or 125 if Warpglass could not do its part. In an output's name, %p
is the process, %h the host and %q{VAR} a variable.
Called as nvprof, it shows nvprof's summary, and uses the real GPU if there is one, unless an option
asks for counts.

Examples:
  warpglass prof app.cu
  warpglass prof --gpu --html train.html python train.py
  warpglass prof --kernels blur --metrics gld_efficiency ./app
  mpirun -n 4 warpglass prof --gpu -o rank.%p.json ./app)";

constexpr const char* kReportExamples =
    R"(Each FILE is one that check or prof saved. Equal findings are shown once, with their counts added.
Two profiles are compared. More than two, or those of two MPI ranks, are merged into one timeline.
The text goes to standard output. The exit status is 1 if a threshold is passed, and otherwise 0,
unless --error-exitcode is given.

Examples:
  warpglass report saved.json
  warpglass report --json all.json --sarif all.sarif rank.*.json
  warpglass report --html ranks.html rank.*.json
  warpglass report --threshold 2% before.json after.json)";

constexpr const char* kInitExamples =
    R"(IDE is vscode, eclipse, clion or visualstudio. Run it in the project's folder.
PROGRAM is what `nvcc -g -G` builds; without it, the newest CUDA program there is taken.
Settings that are there already are kept.

Examples:
  warpglass init vscode
  warpglass init eclipse build/app)";

constexpr const char* kServeExamples =
    R"(With no HOST it listens on loopback only, for an ssh tunnel. Port 0 is any free one.
Each connection from `warpglass gdb` gets the program, stopped at its start. The server ends on
Ctrl-C, or on `monitor exit` in gdb. `warpglass gdb --remote` needs no server and no port.

Examples:
  warpglass serve :2345 ./app input.txt
  warpglass serve 10.0.0.2:2345 app.cu)";

constexpr const char* kDoctorExamples =
    R"(The exit status is 1 if there is a problem. Only the host that you name is contacted.

Examples:
  warpglass doctor                  this machine: gdb, nvcc, driver, GPUs, ptrace
  warpglass doctor ./app            its PTX, debug information and unsupported features
  warpglass doctor ada@lab          whether --remote can work there
  warpglass doctor lab:2345         why `target remote` fails)";

constexpr const char* kUiExamples =
    R"(With nothing to open, it offers lessons. SAVED is a file that --json wrote.
It listens on loopback only, and prints its address, whose token lets anybody run code as you.

Examples:
  warpglass ui                                    the lessons
  warpglass ui kernel.cu 1000                     edit, run, debug, check and profile one file
  warpglass ui --build "make debug" project/
  warpglass ui --remote ada@lab ./app)";

// Shows the words that are passed on, of which CLI11 knows nothing, in the usage line.
class UsageFormatter : public CLI::Formatter {
 public:
  explicit UsageFormatter(std::string passed_on) : passed_on_(std::move(passed_on)) {}

  std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
    return fmt::format("Usage: {} [options] {}\n", name, passed_on_);
  }

 private:
  std::string passed_on_;
};

std::vector<Option> options_of(Command command) {
  std::vector<Option> options;
  const auto add = [&](std::span<const Option> more) {
    options.insert(options.end(), more.begin(), more.end());
  };
  if (command != Command::Report && command != Command::Init) add(device_options());
  if (command != Command::Report && command != Command::Init && command != Command::Doctor) {
    add(gpu_options());
  }
  if (command == Command::Run || command == Command::Check) add(capture_options());
  if (command == Command::Run || command == Command::Gdb || command == Command::Check ||
      command == Command::Prof) {
    add(remote_options());
  }
  if (command == Command::Ui) {
    add(remote_options());
    add(workbench_options());
  }
  const bool debugs = command == Command::Gdb || command == Command::Serve;
  if (debugs) add(debugger_options());
  if (debugs) add(launch_options());
  if (debugs || command == Command::Check) add(checker_options());
  if (command == Command::Check) add(check_options());
  if (command == Command::Check) add(gpu_check_options());
  if (command == Command::Check || command == Command::Report) add(report_options());
  if (command == Command::Prof) add(recording_options());
  if (command == Command::Prof || command == Command::Report) add(view_options());
  if (command == Command::Prof) add(other_nvprof_options());
  if (command == Command::Report) add(comparison_options());
  return options;
}

// CLI11 only gathers the values, as they were typed.
CLI::Option* declare(CLI::App& app, const char* names, const char* value, const char* help) {
  if (value == nullptr) return app.add_flag(names)->description(help)->disable_flag_override();
  return app.add_option(names)->description(help)->type_name(value)->take_all();
}

const CLI::Option& declared(const CLI::App& app, std::string_view names) {
  return *app.get_option(std::string(names.substr(0, names.find(','))));
}

void add_command(CLI::App& app, Command command, const char* summary, const char* passed_on,
                 const char* examples) {
  CLI::App& added =
      *app.add_subcommand(std::string(kCommands[static_cast<size_t>(command)]), summary);
  added.group("Commands")->footer(examples)->formatter(std::make_shared<UsageFormatter>(passed_on));
  for (const Option& option : options_of(command)) {
    CLI::Option* known = declare(added, option.names, option.value, option.help);
    if (option.help[0] == '\0') known->group("");
  }
  if (command != Command::Check) return;
  for (const SanitizerOption& option : sanitizer_options()) {
    declare(added, option.names, option.values, "")->group("");
  }
}

// A short option's value may be joined to it. All but -j belong to gdb, where there is one.
std::string option_name(const std::string& word, bool for_gdb) {
  if (word.starts_with("--")) return word.substr(0, word.find('='));
  const bool has_value = word.size() > 2 && word[2] >= '0' && word[2] <= '9';
  return word.starts_with("-j") || (has_value && !for_gdb) ? word.substr(0, 2) : word;
}

// Returns how many words at the start are the command's name, our options and their values. As
// `report` passes nothing on, its options may follow its files, and are moved to the front.
size_t gather_own_words(const CLI::App& command, Words& words) {
  const bool for_gdb = command.get_name() == "gdb";
  size_t own = 1;
  for (size_t at = 1; at < words.size() && words[at] != "--";) {
    const std::string& word = words[at];
    if (!word.starts_with('-')) {
      if (command.get_name() != "report") break;
      ++at;
      continue;
    }
    const std::string name = option_name(word, for_gdb);
    const CLI::Option* option = command.get_option_no_throw(name);
    if (option == nullptr) {
      if (for_gdb) break;
      throw InputError(fmt::format(
          "there is no option `{}`.\n  See `warpglass {} --help`.{}", word, words[0],
          words[0] == "report" || words[0] == "init"
              ? ""
              : " The program's own options go after its name, and nvcc's in --nvcc-flags."));
    }
    if (word == name + '=') throw InputError(fmt::format("{} needs a value after its =.", name));
    const bool has_next = name == word && option->get_items_expected_max() > 0;
    const size_t end = std::min(at + (has_next ? 2 : 1), words.size());
    std::rotate(words.begin() + own, words.begin() + at, words.begin() + end);
    own += end - at;
    at = end;
  }
  return own;
}

bool is_sanitizers_option(const CLI::App& app, const std::string& word) {
  const std::string name = option_name(word, false);
  const CLI::Option* option = app.get_subcommand("check")->get_option_no_throw(name);
  return is_shared_with_sanitizer(name) || (option != nullptr && option->get_group().empty());
}

void apply_sanitizer_options(Request& request, const CLI::App& check, bool is_called_so) {
  std::map<std::string, std::string> given;
  for (const SanitizerOption& known : sanitizer_options()) {
    const CLI::Option& option = declared(check, known.names);
    if (!option.empty()) given["--" + option.get_lnames()[0]] = option.results().back();
  }
  if (is_called_so || !given.empty()) stand_in_for_sanitizer(request, given);
}

// In the order in which they were typed. Returns their names.
Words apply_options(Request& request, Command command, const CLI::App& parsed) {
  std::map<const CLI::Option*, Option> known;
  for (const Option& option : options_of(command)) known[&declared(parsed, option.names)] = option;
  std::map<const CLI::Option*, size_t> times;
  Words names;
  for (const CLI::Option* option : parsed.parse_order()) {
    if (!known.contains(option)) continue;
    names.push_back("--" + option->get_lnames()[0]);
    known[option].apply(request, {names.back(), option->results().at(times[option]++)});
  }
  return names;
}

// The text keeps out of the way of a report or a profile that is piped on.
void move_text_aside(Request& request) {
  const auto is_piped = [](const auto& output) {
    return output.second == "-" || output.second == "/dev/stdout";
  };
  if (request.reporting.log == "-" && (std::ranges::any_of(request.reporting.outputs, is_piped) ||
                                       std::ranges::any_of(request.profiling.outputs, is_piped))) {
    request.reporting.log = "/dev/stderr";
  }
}

// Only a process on the real GPU can be joined later.
bool is_attaching(const Words& gdb_words) {
  const auto end = std::ranges::find_if(
      gdb_words, [](const std::string& word) { return word == "--args" || word == "-args"; });
  return std::any_of(gdb_words.begin(), end, [](const std::string& word) {
    const std::string name = word.substr(0, word.find('='));
    return name == "-p" || name == "--p" || name == "-pid" || name == "--pid";
  });
}

Request make_request(const CLI::App& parsed, Words rest, bool as_sanitizer, bool as_nvprof) {
  const auto command =
      static_cast<Command>(std::ranges::find(kCommands, parsed.get_name()) - kCommands.begin());
  Request request{.command = command, .workers = default_workers(), .words = std::move(rest)};
  const auto dashes = std::ranges::find(request.words, "--");
  if (dashes != request.words.end() &&
      (dashes == request.words.begin() || command == Command::Report)) {
    request.words.erase(dashes);
  }
  if (command == Command::Report) request.reporting = {.log = "-", .error_exitcode = 0};
  if (command == Command::Check) apply_sanitizer_options(request, parsed, as_sanitizer);
  request.profiling.is_nvprof = as_nvprof;
  const Words given = apply_options(request, command, parsed);
  if (command == Command::Prof || command == Command::Report) settle_profiling(request, given);
  if (command == Command::Gdb && is_attaching(request.words) &&
      (!request.remote.empty() || !gpu::why_no_gpu())) {
    request.profiling.gpu = Profiling::Gpu::Real;
  }
  settle_real_gpu(request, given);
  move_text_aside(request);

  if (!request.copied.empty() && request.remote.empty()) {
    throw InputError("--copy has nowhere to copy to.\n  Add `--remote HOST`.");
  }
  const bool needs_words = command == Command::Run || command == Command::Check ||
                           command == Command::Report ||
                           (command == Command::Prof && !request.profiling.is_query());
  if (!request.words.empty() || !needs_words) return request;
  if (command == Command::Report) {
    throw InputError("which report?\n  Name one or more, as in `warpglass report saved.json`.");
  }
  throw InputError(fmt::format("which program should run?\n  Name it, as in `warpglass {} ./app`.",
                               parsed.get_name()));
}

size_t gather_words_to_parse(CLI::App& app, Words& words) {
  if (words.empty()) throw InputError("a command is needed.\n\n" + app.help());
  const std::string& first = words[0];
  if (std::ranges::count(kCommands, first) != 0) {
    return gather_own_words(*app.get_subcommand(first), words);
  }
  if (app.get_option_no_throw(first) != nullptr) return 1;
  throw InputError(
      fmt::format("`{}` is not a command.\n  Say `warpglass run [options] PROGRAM`, or `check`, "
                  "`prof` or `gdb` in place of `run`; see `warpglass --help`.",
                  first));
}

}  // namespace

std::optional<Request> parse_command_line(std::string_view called_as, Words words) {
  CLI::App app("Runs, checks, profiles and debugs CUDA programs on a software GPU or a real one.",
               "warpglass");
  app.formatter(std::make_shared<UsageFormatter>("COMMAND ..."));
  app.footer(kExamples);
  app.set_version_flag("-v,--version", "warpglass " WARPGLASS_VERSION,
                       "Print the version and exit");
  add_command(app, Command::Run, "Run a program or a .cu file", "PROGRAM [ARGS]", kRunExamples);
  add_command(app, Command::Check, "Run one, and report its bugs", "PROGRAM [ARGS]",
              kCheckExamples);
  add_command(app, Command::Prof, "Run one, and say what is slow and why", "PROGRAM [ARGS]",
              kProfExamples);
  add_command(app, Command::Gdb, "Debug one in gdb", "[GDB ARGS]", kGdbExamples);
  add_command(app, Command::Report, "Show, merge, compare or convert saved results", "FILE...",
              kReportExamples);
  add_command(app, Command::Init, "Write an IDE's launch settings", "IDE [PROGRAM]", kInitExamples);
  add_command(app, Command::Serve, "Wait for warpglass gdb on another machine",
              "[HOST]:PORT PROGRAM [ARGS]", kServeExamples);
  add_command(app, Command::Doctor, "Say what is wrong with a set-up, and the fix",
              "[PROGRAM | [USER@]HOST[:PORT]]", kDoctorExamples);
  add_command(app, Command::Ui, "Open the workbench in a browser",
              "[PROGRAM | FILE.cu | FOLDER | SAVED] [ARGS]", kUiExamples);

  Words typed = words;
  typed.emplace(typed.begin(), called_as);
  const std::string_view name = called_as.substr(called_as.rfind('/') + 1);
  if (name == "cuda-gdb") words.insert(words.begin(), "gdb");
  const bool as_nvprof = name == "nvprof";
  if (as_nvprof) {
    const bool asks_version = !words.empty() && (words[0] == "-V" || words[0] == "--version");
    words.insert(words.begin(), asks_version ? "--version" : "prof");
  }
  const std::string first = words.empty() ? "" : words[0];
  const bool as_sanitizer =
      first != "-v" && first != "--version" &&
      (std::ranges::count(kSanitizerNames, name) != 0 || is_sanitizers_option(app, first));
  if (as_sanitizer) words.insert(words.begin(), "check");

  const size_t own = gather_words_to_parse(app, words);
  try {
    app.parse(Words(words.rend() - own, words.rend()));
  } catch (const CLI::Success& asked) {
    app.exit(asked);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}.\n  See `warpglass {} --help`.", error.what(), words[0]));
  }
  Request request = make_request(*app.get_subcommand(words[0]), {words.begin() + own, words.end()},
                                 as_sanitizer, as_nvprof);
  request.typed = std::move(typed);
  return request;
}

}  // namespace wg::cli
