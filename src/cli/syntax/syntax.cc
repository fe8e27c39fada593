#include "cli/syntax/syntax.h"

#include <algorithm>

#include "cli/gpu/gpu_options.h"
#include "cli/init/ide_settings.h"
#include "cli/prof/prof_options.h"
#include "cli/words.h"

namespace wg::cli {
namespace {

constexpr const char* kGeneralExamples =
    R"(  warpglass run ./app input.txt     run a program that nvcc built
  warpglass run kernel.cu           compile a source file, then run it
  warpglass check ./app             find its races, stray accesses and other bugs
  warpglass gdb kernel.cu           debug it, host and device code in one session
  warpglass prof ./app              find what is slow, and why
  warpglass ui kernel.cu            all of that, in a browser)";

constexpr const char* kRunNotes =
    R"(Everything after PROGRAM belongs to the program. A .cu file is compiled first.
The exit status is the program's, or 125 if Warpglass could not do its part.)";
constexpr const char* kRunExamples = R"(  warpglass run ./app input.txt
  warpglass run -j1 --seed 7 ./app                one worker, another schedule
  warpglass run --nvcc-flags "-DN=64 -O2" app.cu
  warpglass run ctest                             child processes are followed
  warpglass run --gpu --capture blur ./app        save a launch on the real GPU
  warpglass run blur-1.wgcap                      replay it with no GPU)";

constexpr const char* kCheckNotes = R"(Everything after PROGRAM belongs to the program.
Build it with `nvcc -g -lineinfo`. A .cu file is compiled that way first.
The exit status is the program's; 1 if that is 0 and there are errors; or 125 if
Warpglass could not do its part.
In an output's name, %p is the process, %h the host and %q{VAR} a variable.
compute-sanitizer's other options, such as --tool and --quiet, are taken too. They bring
its output and its defaults: errors then fail the run only with --error-exitcode.)";
constexpr const char* kCheckExamples = R"(  warpglass check ./app input.txt
  warpglass check --nan --kernel-name 'blur*' app.cu
  warpglass check --sarif bugs.sarif --suppressions known.supp ./app
  mpirun -n 4 warpglass check --json rank.%p.json ./app)";

constexpr const char* kGdbNotes =
    R"(Warpglass's options come first. From the first other word on, everything belongs to gdb.
Build the program with `nvcc -g -G`. A .cu file is compiled that way first.)";
constexpr const char* kGdbExamples = R"(  warpglass gdb ./app
  warpglass gdb --check ./app                     stop at each error
  warpglass gdb -q -ex "break my_kernel" -ex run app.cu
  warpglass gdb --nvcc-flags -DN=64 --args app.cu input.txt
  warpglass gdb --gpu --kernel blur --launch-skip 99 --args python train.py
  warpglass gdb -p PID                            one that `warpglass run --gpu` started)";

constexpr const char* kProfNotes = R"(Everything after PROGRAM belongs to the program.
Build it with `nvcc -g -lineinfo`. A .cu file is compiled that way first.
The software GPU gives exact counts for each source line, and --gpu gives true times.
The exit status is the program's, or 125 if Warpglass could not do its part.
In an output's name, %p is the process, %h the host and %q{VAR} a variable.
Called as nvprof, it shows nvprof's summary, and uses the real GPU if there is one,
unless an option asks for counts.)";
constexpr const char* kProfExamples = R"(  warpglass prof app.cu
  warpglass prof --gpu --html train.html python train.py
  warpglass prof --kernels blur --metrics gld_efficiency ./app
  mpirun -n 4 warpglass prof --gpu -o rank.%p.json ./app)";

constexpr const char* kUiNotes =
    R"(With nothing to open, it offers lessons. SAVED is a file that --json wrote.
It listens on loopback only, and prints its address. Keep that to yourself: the token
in it lets anybody on this machine run code as you.)";
constexpr const char* kUiExamples = R"(  warpglass ui                                    the lessons
  warpglass ui kernel.cu 1000                     edit, run, debug, check and profile one file
  warpglass ui --build "make debug" project/
  warpglass ui --remote ada@lab ./app)";

constexpr const char* kReportNotes =
    R"(Each FILE is one that check or prof saved with --json. Equal findings are shown once,
with their counts added. Two profiles are compared. More than two, or those of two MPI
ranks, are merged into one timeline. The text goes to standard output.
The exit status is 1 if a threshold is passed. Findings give 0, or --error-exitcode.)";
constexpr const char* kReportExamples = R"(  warpglass report saved.json
  warpglass report --json all.json --sarif all.sarif rank.*.json
  warpglass report --html ranks.html rank.*.json
  warpglass report --threshold 2% before.json after.json)";

constexpr const char* kServeNotes =
    R"(With no HOST it listens on loopback only, for an ssh tunnel. Port 0 is any free one.
Each connection from `warpglass gdb` gets the program, stopped at its start. The server
ends on Ctrl-C, or on `monitor exit` in gdb.
`warpglass gdb --remote` needs no server and no port.)";
constexpr const char* kServeExamples = R"(  warpglass serve :2345 ./app input.txt
  warpglass serve 10.0.0.2:2345 app.cu)";

constexpr const char* kInitNotes =
    R"(IDE is vscode, eclipse, clion or visualstudio. Run it in the project's folder.
PROGRAM is what `nvcc -g -G` builds; without it, the newest CUDA program there is taken.
Settings that are there already are kept.)";
constexpr const char* kInitExamples = R"(  warpglass init vscode
  warpglass init eclipse build/app)";

constexpr const char* kDoctorNotes =
    "The exit status is 1 if there is a problem. Only the host that you name is contacted.";
constexpr const char* kDoctorExamples =
    R"(  warpglass doctor                  this machine: gdb, nvcc, driver, GPUs, ptrace
  warpglass doctor ./app            its PTX, debug information and unsupported features
  warpglass doctor ada@lab          whether --remote can work there
  warpglass doctor lab:2345         why `target remote` fails)";

std::vector<CommandSyntax> all_syntaxes() {
  using Command = Request::Command;
  const OptionGroup colour{"Options", colour_options()};
  const OptionGroup device{"The software GPU", device_options()};
  const OptionGroup gpu{"A real GPU", gpu_options()};
  const OptionGroup capture{gpu.heading, capture_options()};
  const OptionGroup launches{gpu.heading, launch_options()};
  const OptionGroup remote{"Another machine", remote_options()};
  const OptionGroup checkers{"Checks", checker_options()};
  const OptionGroup stops{checkers.heading, debugger_options()};
  const OptionGroup reports{"Reports", report_options()};
  const OptionGroup views{"Views of a profile", view_options()};
  const OptionGroup limits{checkers.heading, check_options()};
  const OptionGroup gpu_checks{gpu.heading, gpu_check_options()};
  const OptionGroup recording{"Recording", recording_options()};
  const OptionGroup hidden{"", other_nvprof_options()};
  const OptionGroup comparing{"Several profiles", comparison_options()};
  const OptionGroup workbench{colour.heading, workbench_options()};
  std::string ides;
  for (const Ide& ide : known_ides()) ides.append(ides.empty() ? "" : "|").append(ide.name);
  // clang-format off
  return {
      {Command::Run, "run", "Run a program or a .cu file", "PROGRAM [ARGS]",
       kRunNotes, kRunExamples, {colour, device, gpu, capture, remote}},
      {Command::Check, "check", "Run a program, and report its bugs", "PROGRAM [ARGS]",
       kCheckNotes, kCheckExamples,
       {colour, checkers, limits, reports, device, gpu, gpu_checks, capture, remote}},
      {Command::Gdb, "gdb", "Debug a program in gdb", "[GDB ARGS]",
       kGdbNotes, kGdbExamples, {colour, stops, checkers, device, gpu, launches, remote}},
      {Command::Prof, "prof", "Run a program, and say what is slow and why", "PROGRAM [ARGS]",
       kProfNotes, kProfExamples, {colour, recording, views, hidden, device, gpu, remote}},
      {Command::Ui, "ui", "Open the workbench in a browser",
       "[PROGRAM | FILE.cu | FOLDER | SAVED] [ARGS]",
       kUiNotes, kUiExamples, {workbench, device, gpu, remote}},
      {Command::Report, "report", "Show, merge, compare or convert saved results", "FILE...",
       kReportNotes, kReportExamples, {colour, reports, views, comparing}},
      {Command::Serve, "serve", "Wait for warpglass gdb on another machine",
       "[HOST]:PORT PROGRAM [ARGS]",
       kServeNotes, kServeExamples, {stops, checkers, device, gpu, launches}},
      {Command::Init, "init", "Write an IDE's launch settings", "IDE [PROGRAM]",
       kInitNotes, kInitExamples, {}, ides},
      {Command::Doctor, "doctor", "Say what is wrong with a set-up, and the fix",
       "[PROGRAM | [USER@]HOST[:PORT]]", kDoctorNotes, kDoctorExamples, {colour, device}},
  };
  // clang-format on
}

}  // namespace

std::vector<Option> CommandSyntax::options() const {
  std::vector<Option> all;
  for (const OptionGroup& group : groups) {
    all.insert(all.end(), group.options.begin(), group.options.end());
  }
  return all;
}

std::vector<Option> CommandSyntax::shown_options() const {
  std::vector<Option> shown = options();
  std::erase_if(shown, [](const Option& option) { return option.help[0] == '\0'; });
  return shown;
}

bool CommandSyntax::shows_option(std::string_view name) const {
  return std::ranges::any_of(shown_options(), [name](const Option& option) {
    return std::ranges::count(parts_of(option.names, ','), name) != 0;
  });
}

std::span<const CommandSyntax> command_syntaxes() {
  static const std::vector<CommandSyntax> all = all_syntaxes();
  return all;
}

const CommandSyntax* find_command(std::string_view name) {
  const std::span<const CommandSyntax> all = command_syntaxes();
  const auto found = std::ranges::find(all, name, &CommandSyntax::name);
  return found == all.end() ? nullptr : &*found;
}

const char* general_examples() { return kGeneralExamples; }

}  // namespace wg::cli
