// The sanitizers' settings are built in, so that they hold whatever a test does to the environment.

#include <csignal>
#include <fstream>
#include <string>

#include "error/error.h"

#define WG_COMMON \
  "log_path='" WARPGLASS_REPORTS "/report':log_exe_name=1:allocator_may_return_null=1"

extern "C" const char* __asan_default_options() { return WG_COMMON; }
extern "C" const char* __ubsan_default_options() { return WG_COMMON ":print_stacktrace=1"; }
extern "C" const char* __tsan_default_options() { return WG_COMMON ":atexit_sleep_ms=0"; }

// The search for leaks waits for a child that traces this process, which it cannot do under gdb.
extern "C" int __lsan_is_turned_off() {
  std::signal(SIGCHLD, SIG_DFL);
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "TracerPid:";) {
  }
  int tracer = 0;
  status >> tracer;
  return tracer;
}

// Under a sanitizer Highway's headers check their arguments, and its library is not linked.
namespace hwy {
[[noreturn]] void Abort(const char* file, int line, const char* format, ...) {
  wg::broken_invariant(format, file, line);
}
}  // namespace hwy
