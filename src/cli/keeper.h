// The small process that stands between warpglass and a program that it runs.
//
// A process that gets SIGKILL can clean up nothing, so another has to. The keeper is the program's
// parent, and adopts its orphans. It sits outside the job's process group, and when its socket to
// warpglass closes, it kills everything below it.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <utility>
#include <vector>

namespace wg::cli {

struct Command {
  std::string path;
  std::vector<std::string> arguments;                            // From argv[0] on.
  std::vector<std::pair<std::string, std::string>> environment;  // Added to ours.
  int output = STDOUT_FILENO;
};

// From warpglass: a signal that it got, to be passed on to the program.
struct PassedSignal {
  int signal = 0;
  pid_t sender = 0;
};

// To warpglass. The messages end when no process is left below the keeper.
struct ProgramEnd {
  int wait_status = 0;
  int exec_error = 0;  // An errno, if the program never started.
};

// Call it in a forked child. The program starts with the signals in `blocked` blocked.
[[noreturn]] void be_keeper(const Command& command, int socket, const sigset_t& blocked);

}  // namespace wg::cli
