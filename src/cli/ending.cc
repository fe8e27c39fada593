#include "cli/ending.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include "cli/terminal.h"

namespace wg::cli {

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
  } catch (const std::bad_alloc&) {
    tell_user("out of memory.");
  } catch (const std::exception& error) {
    tell_user(error.what());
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
