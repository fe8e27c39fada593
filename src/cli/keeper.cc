#include "cli/keeper.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "cli/ending.h"
#include "cli/out_of_memory.h"
#include "cli/process_tree.h"

namespace wg::cli {
namespace {

void send_end(int socket, ProgramEnd end) { send(socket, &end, sizeof end, MSG_NOSIGNAL); }

[[noreturn]] void be_program(const Command& command, int socket, const sigset_t& blocked,
                             pid_t keeper) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // In case warpglass and the keeper are killed at once.
  if (getppid() != keeper) _exit(kOwnFailure);
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& word : command.arguments) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  dup2(command.output, STDOUT_FILENO);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  execv(command.path.c_str(), arguments.data());
  send_end(socket, {.exec_error = errno});
  _exit(kOwnFailure);
}

class Keeper {
 public:
  Keeper(int socket, pid_t warpglass, pid_t program)
      : socket_(socket), warpglass_(warpglass), program_(program) {}

  // Returns when warpglass has gone.
  void watch() {
    sigset_t child_changed;
    sigemptyset(&child_changed);
    sigaddset(&child_changed, SIGCHLD);
    const int children = signalfd(-1, &child_changed, 0);
    std::array<pollfd, 2> sources = {{{children, POLLIN}, {socket_, POLLIN}}};
    for (;;) {
      if (poll(sources.data(), sources.size(), -1) < 0) continue;
      signalfd_siginfo change{};
      if (sources[0].revents != 0 && read(children, &change, sizeof change) > 0) reap();
      if (sources[1].revents != 0 && !pass_signal_on()) return;
    }
  }

 private:
  void reap() {
    int status = 0;
    while (const pid_t child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) {
      if (child < 0) {
        shutdown(socket_, SHUT_WR);
        return;
      }
      if (child == program_) on_program_change(status);
    }
  }

  // The shell watches warpglass, so that stops and goes on whenever the program does.
  void on_program_change(int status) {
    if (WIFSTOPPED(status) || WIFCONTINUED(status)) {
      if (getppid() == warpglass_)
        kill(warpglass_, WIFSTOPPED(status) ? WSTOPSIG(status) : SIGCONT);
    } else {
      program_ = 0;
      send_end(socket_, {.wait_status = status});
    }
  }

  [[nodiscard]] bool pass_signal_on() const {
    PassedSignal passed;
    if (recv(socket_, &passed, sizeof passed, 0) <= 0) return false;
    // A program that signals its whole group has had its own copy.
    if (program_ != 0 && passed.sender != program_ && passed.sender != getpid()) {
      kill(program_, passed.signal);
    }
    return true;
  }

  const int socket_;
  const pid_t warpglass_;
  pid_t program_;  // 0 once it has ended.
};

}  // namespace

void be_keeper(const Command& command, int socket, const sigset_t& blocked) {
  const pid_t warpglass = getppid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_NAME, "wg-keeper");  // So that killing warpglass by name leaves us to clean up.
  const auto inherited_child_action = std::signal(SIGCHLD, SIG_DFL);

  const MemoryShortage shortage;
  const pid_t keeper = getpid();
  const pid_t program = fork();
  if (program == 0) {
    std::signal(SIGCHLD, inherited_child_action);
    be_program(command, socket, blocked, keeper);
  }
  if (program < 0) {
    send_end(socket, {.exec_error = errno});
    _exit(kOwnFailure);
  }
  setpgid(0, 0);
  Keeper(socket, warpglass, program).watch();

  kill_descendants([](const Descendant&) { return false; });
  shortage.explain_death_of("Warpglass");
  _exit(0);
}

}  // namespace wg::cli
