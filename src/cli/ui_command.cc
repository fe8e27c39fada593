// `warpglass ui`, and the two ways in which its server starts this program again.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/ending.h"
#include "cli/newest_program.h"
#include "cli/nvcc.h"
#include "cli/program_file.h"
#include "cli/program_run.h"
#include "cli/setup.h"
#include "cli/supervisor.h"
#include "cli/words.h"
#include "error/error.h"
#include "forward/capture/capture.h"
#include "ui/serve.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;
using Kind = ui::Options::Kind;

// Its permissions do not tell: on a Windows drive every file is executable.
bool starts_like_program(const std::string& path) {
  std::string start(4, '\0');
  std::ifstream(path).read(start.data(), start.size());
  return start.starts_with("#!") || start == "\177ELF";
}

void find_opened(const Request& request, ui::Options& options) {
  const std::string& name = request.words[0];
  options.opened = name;
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) {
    options.kind = Kind::Folder;
  } else if (is_cuda_source(name)) {
    check_is_file(name);
    options.kind = Kind::Source;
  } else if (forward::is_capture(name)) {
    static_cast<void>(forward::read_capture(name));
    options.kind = Kind::Program;
  } else if (fs::is_regular_file(name, ignored) && !starts_like_program(name)) {
    options.kind = Kind::Saved;
  } else {
    options.opened = program_of(request, name);
    check_program_for(request, options.opened);
    options.kind = Kind::Program;
  }
}

// A child starts in the project's folder, which need not be ours.
ui::Words options_for_children(const Request& request) {
  ui::Words words = {fmt::format("--jobs={}", request.workers)};
  if (!request.is_on_real_gpu()) words.push_back(fmt::format("--seed={}", request.seed));
  if (request.architecture) words.push_back(fmt::format("--arch=sm_{}", *request.architecture));
  if (request.devices != 1) words.push_back(fmt::format("--devices={}", request.devices));
  if (request.device_memory) {
    words.push_back(fmt::format("--device-memory={}", *request.device_memory));
  }
  if (request.is_on_real_gpu()) words.emplace_back("--gpu");
  if (request.gpu.device) words.push_back(fmt::format("--device={}", *request.gpu.device));
  if (!request.remote.empty()) words.push_back("--remote=" + request.remote);
  for (const std::string& name : request.copied) {
    words.push_back("--copy=" + fs::absolute(name).string());
  }
  return words;
}

}  // namespace

int ui_command(const Request& request) {
  ui::Options options{.nvcc_flags = request.nvcc_flags,
                      .passed_on = options_for_children(request),
                      .remote = request.remote,
                      .choices = request.workbench,
                      .warpglass = fs::read_symlink("/proc/self/exe"),
                      .split_words = split_words,
                      .newest_program = newest_cuda_program};
  if (!request.words.empty()) {
    find_opened(request, options);
    options.arguments.assign(request.words.begin() + 1, request.words.end());
  }
  if (options.kind == Kind::Saved && !options.arguments.empty()) {
    throw InputError(
        fmt::format("`{}` is a word too many.\n  Options go before the file, and `warpglass "
                    "report --json` merges several files into one.",
                    options.arguments[0]));
  }
  if (!options.choices.lesson_folders.empty() && options.kind != Kind::Nothing) {
    throw InputError("--lessons adds to the list of lessons, so name nothing else to open.");
  }
  if (options.kind == Kind::Nothing && (request.is_on_real_gpu() || options.choices.build)) {
    throw InputError("--gpu and --build do not apply to lessons.\n  Name something to open.");
  }
  ui::serve(options);
  return 0;
}

int kept_command(const std::vector<std::string>& words) {
  Supervisor supervisor;
  const Exit exit = supervisor.run({.path = words.at(0), .arguments = words}, [] { return false; });
  kill_descendants([](const Descendant&) { return false; });
  if (exit.signal != 0) throw Killed{exit.signal};
  return exit.status;
}

int compile_command(const std::vector<std::string>& words) {
  const Request request = parse_command_line("warpglass", words).value();
  static_cast<void>(compile(request.words.at(0), request));
  return 0;
}

}  // namespace wg::cli
