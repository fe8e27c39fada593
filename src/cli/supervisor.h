// Runs a program as if warpglass were not there, and leaves none of its processes behind.
//
// The program stays in our process group, with our terminal and descriptors, so Ctrl-C and job
// control reach it directly. Signals that are sent to warpglass alone are passed on. See keeper.h
// for what happens if warpglass is killed.
#pragma once

#include <csignal>
#include <cstdint>
#include <functional>
#include <optional>
#include <thread>

#include "cli/keeper.h"
#include "cli/process_tree.h"

namespace wg::cli {

struct Exit {
  int status = 0;
  int signal = 0;        // The one that killed it, if any.
  int interruption = 0;  // A signal that asked us to end meanwhile, if any.
  size_t cut_short = 0;  // Processes that outlived a program which exited, and were killed.
};

// Make it before any thread starts: it blocks the signals that it passes on, and threads inherit
// that. A signal that comes between runs waits for the next run, or for the destructor, so that
// results are saved first. But it waits for a few seconds at most.
class Supervisor {
 public:
  Supervisor();
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  // After a crash or an interruption, everything that the program started is killed. After an exit
  // daemons are left alone, and the others may go on while `in_use` says so, and a moment more.
  // Throws InputError if the program cannot be started.
  Exit run(const Command& command, const std::function<bool()>& in_use);

 private:
  enum class Event : uint8_t { None, ProgramEnded, AllEnded };

  void start_keeper(const Command& command);
  Event wait_for_event(int milliseconds);
  void take_signal();
  size_t let_leftovers_finish(const std::function<bool()>& in_use, const Spared& not_ours);

  sigset_t inherited_mask_{};
  sigset_t too_early_{};  // Those that came before the program was there to get them.
  int signals_ = -1;
  int socket_ = -1;
  pid_t keeper_ = 0;
  std::optional<ProgramEnd> end_;
  int interruption_ = 0;
  std::jthread impatience_;  // Between runs.
};

}  // namespace wg::cli
