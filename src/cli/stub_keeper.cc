#include "cli/stub_keeper.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "cli/ending.h"
#include "cli/out_of_memory.h"
#include "cli/process_tree.h"
#include "error/error.h"

namespace wg::cli {
namespace {

// Of the signals that are waiting, the lowest is taken first, and this is below the other two.
constexpr int kSpareSignal = SIGUSR1;
constexpr int kParentHasGone = SIGTERM;

// Reaps orphans too. Returns whether the stub was among them.
bool reap_below(pid_t stub, const MemoryShortage& shortage) {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) != stub;) {
    if (child <= 0) return false;
  }
  if (!WIFSIGNALED(status)) return true;
  tell_user(fmt::format("Warpglass was killed by signal {} ({}), and the program with it.",
                        WTERMSIG(status), strsignal(WTERMSIG(status))));
  if (WTERMSIG(status) == SIGKILL) shortage.explain_death_of("It");
  return true;
}

[[noreturn]] void watch_stub(pid_t stub, const sigset_t& all) {
  const MemoryShortage shortage;
  prctl(PR_SET_NAME, "wg-keeper");
  bool spares = false;
  for (int signal = 0; sigwait(&all, &signal) == 0 && signal != kParentHasGone;) {
    spares |= signal == kSpareSignal;
    if (signal == SIGCHLD && reap_below(stub, shortage)) break;
  }
  const Spared daemons = [session = getsid(0)](const Descendant& process) {
    return process.session != session;
  };
  if (!spares) kill_descendants(daemons);
  _exit(0);
}

}  // namespace

void keep_stub() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  prctl(PR_SET_PDEATHSIG, kParentHasGone);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t keeper = getpid();
  const pid_t stub = fork();
  if (stub < 0) throw InputError(fmt::format("cannot start a process: {}.", std::strerror(errno)));
  if (stub > 0) watch_stub(stub, all);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(0);
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

void spare_kept_processes() { kill(getppid(), kSpareSignal); }

}  // namespace wg::cli
