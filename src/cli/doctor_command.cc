// `warpglass doctor`: picks what to examine, and examines this machine.
#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <fstream>

#include "cli/commands.h"
#include "cli/nvcc.h"
#include "cli/program_checkup.h"
#include "cli/program_file.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "debug/remote/greeting.h"
#include "error/error.h"
#include "gpu/installation.h"
#include "gpu/tape.h"
#include "remote/diagnosis.h"
#include "remote/subprocess.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;
using remote::Checkup;

constexpr int kToolSeconds = 60;
constexpr int kOldestGdb = 13;
constexpr int kOldestGdbWithDap = 14;
constexpr int kToolkit = 13;

std::string first_line_of(const fs::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// The rest of the line that has the label in it, without the blanks in front.
std::string after(std::string_view label, std::string_view text) {
  const size_t at = text.find(label);
  if (at == text.npos) return "";
  text.remove_prefix(std::min(text.find_first_not_of(" \t", at + label.size()), text.size()));
  return std::string(text.substr(0, text.find('\n')));
}

// gdb and gdbserver end their first line with it. Empty if the tool is missing or broken.
std::string version_of(const std::string& tool, Checkup& checkup) {
  const std::string install = fmt::format("sudo apt install {} (Debian, Ubuntu)", tool);
  if (!find_on_path(tool)) {
    checkup.problem(fmt::format("{} is not on PATH, and debugging needs it", tool), install);
    return "";
  }
  const remote::Captured shown = remote::capture({tool, "--version"}, "", kToolSeconds);
  const std::string line = shown.output.substr(0, shown.output.find('\n'));
  if (shown.status == 0 && !line.empty()) return line.substr(line.rfind(' ') + 1);
  checkup.problem(fmt::format("{} does not start: {}", tool, after("", shown.errors)), install);
  return "";
}

void check_gdb(Checkup& checkup) {
  const std::string version = version_of("gdb", checkup);
  if (version.empty()) return;
  const remote::Captured python =
      remote::capture({"gdb", "-nx", "-batch", "-ex", "python import gdb"}, "", kToolSeconds);
  if (leading_number(version) < kOldestGdb) {
    checkup.problem(fmt::format("gdb {} is too old", version),
                    fmt::format("install gdb {} or later; conda-forge has one", kOldestGdb));
  } else if (python.status != 0) {
    checkup.problem(fmt::format("gdb {} has no working Python", version),
                    "sudo apt install gdb (not gdb-minimal)");
  } else {
    checkup.ok(fmt::format("gdb {}, with Python", version));
    if (leading_number(version) >= kOldestGdbWithDap) return;
    checkup.note(
        fmt::format("IDEs that speak DAP need gdb {} or later; MI works", kOldestGdbWithDap));
  }
}

void check_nvcc(Checkup& checkup) {
  const char* const install =
      "install the CUDA 13 toolkit (it needs no GPU), or set NVCC to its nvcc";
  std::string nvcc;
  try {
    nvcc = find_nvcc();
  } catch (const InputError&) {
    return checkup.note("there is no nvcc, so .cu files cannot be compiled; built programs run",
                        install);
  }
  const remote::Captured shown = remote::capture({nvcc, "--version"}, "", kToolSeconds);
  const std::string release = after("release", shown.output);
  const std::string fact =
      fmt::format("nvcc {}, at {}", release.substr(0, release.find(',')), nvcc);
  if (release.empty()) return checkup.problem(nvcc + " does not work as nvcc", install);
  if (leading_number(release) == kToolkit) return checkup.ok(fact);
  checkup.note(fmt::format("{}; Warpglass is made for CUDA {}", fact, kToolkit), install);
}

void check_gpus(Checkup& checkup) {
  std::error_code ignored;
  const std::string driver = first_line_of("/proc/driver/nvidia/version");
  size_t named = 0;
  for (const auto& gpu : fs::directory_iterator("/proc/driver/nvidia/gpus", ignored)) {
    checkup.ok(fmt::format("GPU {}: {}", named++,
                           after("Model:", first_line_of(gpu.path() / "information"))));
  }
  size_t on_bus = 0;
  for (const auto& device : fs::directory_iterator("/sys/bus/pci/devices", ignored)) {
    const bool is_display = first_line_of(device.path() / "class").starts_with("0x03");
    on_bus += is_display && first_line_of(device.path() / "vendor") == "0x10de" ? 1 : 0;
  }
  if (!driver.empty()) {
    checkup.ok("driver: " + after("NVRM version:", driver));
  } else if (fs::exists("/usr/lib/wsl/lib/libcuda.so.1", ignored)) {
    checkup.ok("driver: Windows's, through WSL");
  } else if (on_bus != 0) {
    checkup.note(
        "there is an NVIDIA GPU, but its driver is not loaded; the software GPU needs none");
  } else {
    checkup.ok("no NVIDIA driver and no GPU; the software GPU needs neither");
  }
}

void check_cupti(Checkup& checkup) {
  const std::optional<std::string> lack = gpu::why_no_gpu();
  const std::optional<std::string> cupti =
      gpu::find_cupti(gpu::driver_generation().value_or(kToolkit));
  if (cupti && access(cupti->c_str(), R_OK) != 0) {
    return checkup.problem(
        fmt::format("{} names {}, which cannot be read", gpu::kCuptiVariable, *cupti),
        "correct it, or unset it");
  }
  if (cupti && lack) {
    return checkup.ok(
        fmt::format("CUPTI, at {}; `prof --gpu` also needs a GPU, and {}", *cupti, *lack));
  }
  if (cupti) return checkup.ok("CUPTI for `prof --gpu`, at " + *cupti);
  if (lack) return checkup.ok("no CUPTI, which only `prof --gpu` needs");
  checkup.note(
      "there is no CUPTI for this driver, so `prof --gpu` works only for programs that bring their "
      "own",
      gpu::kHowToGetCupti);
}

void check_nvprof(Checkup& checkup) {
  const fs::path self = fs::read_symlink("/proc/self/exe");
  const fs::path ours = self.parent_path().parent_path() / "libexec/warpglass/compat";
  const std::string fix = fmt::format("to use Warpglass's, put {} first on PATH", ours.string());
  const std::optional<std::string> found = find_on_path("nvprof");
  std::error_code ignored;
  if (!found)
    return checkup.note("there is no nvprof on PATH, for IDEs and scripts that want one", fix);
  if (fs::equivalent(*found, self, ignored))
    return checkup.ok("nvprof is Warpglass's, at " + *found);
  checkup.note(
      fmt::format("nvprof is not this Warpglass's, at {}; NVIDIA's serves no GPU from sm_80 on",
                  *found),
      fix);
}

void check_ptrace(Checkup& checkup) {
  const std::string scope = first_line_of("/proc/sys/kernel/yama/ptrace_scope");
  const pid_t child = fork();
  if (child == 0) _exit(ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 ? 0 : 1);
  int status = 1;
  if (child > 0) waitpid(child, &status, 0);
  if (status == 0) {
    checkup.ok("ptrace lets a debugger start a program" +
               (scope.empty() ? "" : fmt::format(" (ptrace_scope is {})", scope)));
  } else if (leading_number(scope) >= 2) {
    checkup.problem(fmt::format("ptrace_scope is {}, which forbids debugging", scope),
                    scope == "2" ? "sudo sysctl kernel.yama.ptrace_scope=1"
                                 : "set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot");
  } else {
    checkup.problem(
        "ptrace is refused, so gdb cannot control a program; run and check still work",
        "start a container with --cap-add=SYS_PTRACE --security-opt seccomp=unconfined;\n"
        "under SELinux, `sudo setsebool deny_ptrace off`; and do not run under strace");
  }
}

void check_own_files(Checkup& checkup) {
  const fs::path folder = fs::path(client_library()).parent_path();
  for (const char* name : {"libwarpglass-client.so", "libwarpglass-checked-client.so",
                           "libwarpglass-profiled-client.so", "libwarpglass-driver-alias.so",
                           "libwarpglass-injection.so", "gdb/warpglass_gdb/__init__.py"}) {
    if (access((folder / name).c_str(), R_OK) == 0) continue;
    return checkup.problem(
        fmt::format("{} is missing", (folder / name).string()),
        "install Warpglass again, and move its bin and lib folders only together");
  }
  checkup.ok("Warpglass's files are in " + folder.string());
}

void check_this_machine(Checkup& checkup) {
  check_own_files(checkup);
  check_gdb(checkup);
  if (const std::string version = version_of("gdbserver", checkup); !version.empty()) {
    checkup.ok("gdbserver " + version);
  }
  check_nvcc(checkup);
  check_gpus(checkup);
  check_cupti(checkup);
  check_nvprof(checkup);
  check_ptrace(checkup);
  if (find_on_path("ssh")) return checkup.ok("ssh, for --remote");
  checkup.note("ssh is not on PATH, and --remote needs it", "sudo apt install openssh-client");
}

bool names_program(const std::string& word) {
  if (word.starts_with(remote::kSshScheme)) return false;
  std::error_code ignored;
  return word.find('/') != word.npos || is_cuda_source(word) || fs::is_regular_file(word, ignored);
}

}  // namespace

int doctor_command(const Request& request) {
  if (request.words.size() > 1) {
    throw InputError("`doctor` examines one thing at a time: a PROGRAM, or HOST[:PORT].");
  }
  Checkup checkup(takes_colour(STDOUT_FILENO));
  if (request.words.empty()) {
    check_this_machine(checkup);
  } else if (names_program(request.words[0])) {
    examine_program(request, checkup);
  } else {
    remote::diagnose_host(request.words[0], {debug::kDoctorsQuestion, debug::kDoctorsAnswer},
                          checkup);
  }
  return checkup.has_problems() ? 1 : 0;
}

}  // namespace wg::cli
