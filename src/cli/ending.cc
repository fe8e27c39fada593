#include "cli/ending.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <system_error>

#include "cli/terminal.h"

namespace wg::cli {
namespace {

std::terminate_handler abort_with_details = nullptr;

// Null if the exception in hand is about something else. It needs no memory itself.
const char* shortage_in_hand() {
  constexpr const char* kNoThread =
      "warpglass: out of memory, or of threads.\n"
      "  `ulimit -a` shows the limits, and a smaller -j needs less of both.\n";
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    return "warpglass: out of memory.\n";
  } catch (const std::system_error& error) {
    return error.code() == std::errc::resource_unavailable_try_again ? kNoThread : nullptr;
  } catch (...) {
    return nullptr;
  }
  // A thread was destroyed while it ran, because the next one could not start.
  return std::uncaught_exceptions() != 0 && (errno == ENOMEM || errno == EAGAIN) ? kNoThread
                                                                                 : nullptr;
}

}  // namespace

void explain_sudden_ends() {
  // Unlike SIG_IGN, a handler does not outlast exec.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
  abort_with_details = std::set_terminate([] {
    const char* shortage = shortage_in_hand();
    if (shortage == nullptr) return abort_with_details();
    std::fputs(shortage, stderr);
    _exit(kOwnFailure);
  });
}

void tell_user(std::string_view message) {
  const bool is_report = message.starts_with("error[") || message.starts_with("warning[");
  std::string text = (is_report ? "" : "warpglass: ") + std::string(message) + '\n';
  if (is_report && takes_colour(STDERR_FILENO)) {
    text.insert(text.find(']') + 1, "\033[0m");
    text.insert(0, message.starts_with("error") ? "\033[1;31m" : "\033[1;33m");
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
}

int status_of_main(const std::function<int()>& work) {
  try {
    return work();
  } catch (const Killed& killed) {
    die_by(killed.signal);
  } catch (const std::exception& error) {
    const char* shortage = shortage_in_hand();
    if (shortage != nullptr) std::fputs(shortage, stderr);
    if (shortage == nullptr) tell_user(error.what());
  }
  return kOwnFailure;
}

void die_by(int signal) {
  prctl(PR_SET_DUMPABLE, 0);  // A core file of ours would replace the program's.
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);  // The first process of a container cannot be killed from inside.
}

}  // namespace wg::cli
