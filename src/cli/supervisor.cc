#include "cli/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <system_error>

#include "cli/out_of_memory.h"
#include "cli/process_tree.h"
#include "error/error.h"

namespace wg::cli {
namespace {

constexpr std::array kInterruptions = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
constexpr std::array kOtherPassedSignals = {SIGUSR1, SIGUSR2, SIGALRM, SIGCONT};

// Long enough for a `tee` to empty its pipe, or for a child to make its first CUDA call.
constexpr std::chrono::seconds kLeftoverTime{2};
constexpr int kLookMilliseconds = 20;
constexpr std::chrono::seconds kTimeToSave{5};

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

// A shell can leave us children of its own, such as the `tee` of `> >(tee log)`.
Spared earlier_children() {
  siginfo_t any{};
  if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) < 0) return [](auto&) { return false; };
  return [earlier = descendants([](auto&) { return false; })](const Descendant& process) {
    return std::ranges::count(earlier, process.pid, &Descendant::pid) != 0;
  };
}

[[noreturn]] void refuse_start(const std::string& path, int error) {
  const char* advice =
      error == ENOENT ? "\n  The file is there, but the interpreter or loader that it names is not."
                      : "";
  throw InputError(fmt::format("cannot start {}: {}.{}", path, std::strerror(error), advice));
}

// One thread that does not block a signal is enough for it to end the process.
void let_interruptions_in_later(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  const auto is_stopped = [&] { return stop.stop_requested(); };
  if (stopped.wait_for(lock, stop, kTimeToSave, is_stopped)) return;
  sigset_t interruptions;
  sigemptyset(&interruptions);
  for (const int signal : kInterruptions) sigaddset(&interruptions, signal);
  pthread_sigmask(SIG_UNBLOCK, &interruptions, nullptr);
  stopped.wait(lock, stop, is_stopped);
}

}  // namespace

Supervisor::Supervisor() {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : kInterruptions) sigaddset(&taken, signal);
  for (const int signal : kOtherPassedSignals) sigaddset(&taken, signal);
  signals_ = checked(signalfd(-1, &taken, SFD_CLOEXEC), "signalfd");
  sigaddset(&taken, SIGPIPE);  // A message of ours that nobody reads must not end the program.
  pthread_sigmask(SIG_BLOCK, &taken, &inherited_mask_);
}

Supervisor::~Supervisor() {
  close(signals_);
  pthread_sigmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

Exit Supervisor::run(const Command& command, const std::function<bool()>& in_use) {
  impatience_ = {};
  const Spared not_ours = earlier_children();
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // If the keeper is killed, its processes become ours.
  end_.reset();
  const MemoryShortage shortage;
  sigpending(&too_early_);
  start_keeper(command);

  while (wait_for_event(-1) == Event::None) {
  }
  // With no word from the keeper, it was killed, and the program with it.
  const ProgramEnd end = end_.value_or(ProgramEnd{.wait_status = SIGKILL});
  Exit exit;
  if (WIFSIGNALED(end.wait_status)) {
    exit.signal = WTERMSIG(end.wait_status);
  } else {
    exit.status = WEXITSTATUS(end.wait_status);
    exit.cut_short = let_leftovers_finish(in_use, not_ours);
  }
  exit.interruption = interruption_;
  if (exit.signal == SIGKILL) shortage.explain_death_of(command.arguments[0]);

  // The keeper goes last, and before it can see its socket close and take us for dead.
  if (exit.signal != 0 || exit.interruption != 0) kill_descendants(not_ours, keeper_);
  kill(keeper_, SIGKILL);
  waitpid(keeper_, nullptr, 0);
  close(socket_);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  if (end.exec_error != 0) refuse_start(command.path, end.exec_error);
  impatience_ = std::jthread(let_interruptions_in_later);
  return exit;
}

void Supervisor::start_keeper(const Command& command) {
  std::array<int, 2> sockets{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()), "socketpair");
  keeper_ = checked(fork(), "fork");
  if (keeper_ == 0) {
    close(sockets[0]);
    be_keeper(command, sockets[1], inherited_mask_);
  }
  close(sockets[1]);
  socket_ = sockets[0];
}

Supervisor::Event Supervisor::wait_for_event(int milliseconds) {
  std::array<pollfd, 2> sources = {{{signals_, POLLIN}, {socket_, POLLIN}}};
  if (poll(sources.data(), sources.size(), milliseconds) <= 0) return Event::None;
  if (sources[0].revents != 0) {
    take_signal();
    return Event::None;
  }
  ProgramEnd end;
  if (recv(socket_, &end, sizeof end, 0) <= 0) return Event::AllEnded;
  if (!end_) end_ = end;
  return Event::ProgramEnded;
}

void Supervisor::take_signal() {
  signalfd_siginfo taken{};
  if (read(signals_, &taken, sizeof taken) <= 0) return;
  const auto signal = static_cast<int>(taken.ssi_signo);
  struct sigaction inherited {};
  sigaction(signal, nullptr, &inherited);
  if (std::ranges::count(kInterruptions, signal) != 0 && inherited.sa_handler != SIG_IGN) {
    interruption_ = signal;
  }
  // The terminal sends the signals of its keys to the whole group, the program too.
  const bool is_from_key = taken.ssi_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  if (is_from_key && sigismember(&too_early_, signal) == 0) return;
  sigdelset(&too_early_, signal);
  const PassedSignal passed{signal, static_cast<pid_t>(taken.ssi_pid)};
  send(socket_, &passed, sizeof passed, MSG_NOSIGNAL);
}

size_t Supervisor::let_leftovers_finish(const std::function<bool()>& in_use,
                                        const Spared& not_ours) {
  const Spared daemons = [&, session = getsid(0)](const Descendant& process) {
    return process.session != session || not_ours(process);
  };
  auto last_use = std::chrono::steady_clock::now();
  while (interruption_ == 0 && wait_for_event(kLookMilliseconds) != Event::AllEnded) {
    const auto now = std::chrono::steady_clock::now();
    if (in_use()) {
      last_use = now;
      continue;
    }
    const size_t left = std::ranges::count_if(descendants(daemons), [&](const Descendant& process) {
      return process.pid != keeper_ && !process.is_zombie;
    });
    if (left == 0) break;
    if (now - last_use > kLeftoverTime) {
      kill_descendants(daemons, keeper_);
      return left;
    }
  }
  return 0;
}

}  // namespace wg::cli
