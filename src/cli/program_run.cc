#include "cli/program_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cli/ending.h"
#include "cli/nvcc.h"
#include "cli/setup.h"

namespace wg::cli {
namespace {

void explain_leftovers(const std::string& name, size_t count) {
  tell_user(
      fmt::format("{} has ended, so {} that it left running ended too.\n"
                  "  In a script, `wait` lets them finish.",
                  name, count == 1 ? "a process" : fmt::format("{} processes", count)));
}

}  // namespace

Command command_for(const Request& request) {
  const std::string& name = request.words[0];
  if (std::ranges::count(request.words, "--remote") != 0 &&
      std::ranges::count(request.typed, "--") == 0) {
    tell_user(fmt::format(
        "--remote comes after {0}, so {0} gets it.\n  To use another machine, put it first.",
        name));
  }
  Command command{.path = program_of(request, name), .arguments = request.words};
  if (is_cuda_source(name)) command.arguments[0] = command.path;
  return command;
}

ProgramFacts check_program_for(const Request& request, const std::string& path) {
  return request.profiling.gpu == Profiling::Gpu::Software
             ? check_program(path, request.architecture)
             : check_native_program(path);
}

std::vector<std::string> inputs_of(const Request& request) {
  std::vector<std::string> inputs = request.words;
  inputs.insert(inputs.end(), request.nvcc_flags.begin(), request.nvcc_flags.end());
  if (auto on_path = find_on_path(request.words[0])) inputs.push_back(*on_path);
  return inputs;
}

void explain_end(const std::string& name, const ProgramFacts& program, const Exit& exit,
                 const device::Server::Outcome& outcome) {
  if (exit.cut_short != 0) explain_leftovers(name, exit.cut_short);
  if (!outcome.any_client && !outcome.failed && !program.has_device_code && exit.signal == 0 &&
      exit.interruption == 0 && !is_cuda_source(name)) {
    tell_user(
        fmt::format("{} is not a CUDA program: neither it nor a child made a CUDA call.\n"
                    "  Give a program that nvcc built, a .cu file, or a script that runs one.",
                    name));
  }
}

std::set<std::string> why_incomplete(const Exit& exit, const device::Server::Outcome& outcome) {
  std::set<std::string> reasons;
  if (outcome.failed) reasons.insert("Warpglass could not do all that the program asked of it");
  if (exit.interruption != 0) {
    reasons.insert(
        fmt::format("the run was interrupted by SIG{}", sigabbrev_np(exit.interruption)));
  } else if (exit.signal != 0) {
    reasons.insert(fmt::format("the program was killed by signal {} ({})", exit.signal,
                               strsignal(exit.signal)));
  }
  return reasons;
}

int status_of(const Exit& exit, bool we_failed) {
  if (we_failed && exit.interruption == 0) return kOwnFailure;
  if (exit.signal != 0) throw Killed{exit.signal};
  return exit.status;
}

}  // namespace wg::cli
