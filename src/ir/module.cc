#include "ir/module.h"

#define HAVE_DECL_BASENAME 1  // Or libiberty would declare it anew, and not as C++ has it.
#include <libiberty/demangle.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <ctime>
#include <utility>

namespace wg::ir {

namespace {

// The demangler's own limit of 1,024 letters is too low for template libraries.
constexpr int kDemanglingOptions = DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT;
constexpr size_t kMostMangledLetters = 8192;
constexpr size_t kMostScopeCopies = 16384;
constexpr size_t kMostPlainLetters = 1 << 20;
constexpr itimerspec kMostDemanglingTime{.it_value = {.tv_nsec = 200'000'000}};

// The demangler keeps everything on the stack: a node for each letter, and for each reference (R
// or O) room for a copy of each template (I).
bool fits_stack(std::string_view mangled) {
  const auto count = [&](char letter) -> size_t { return std::ranges::count(mangled, letter); };
  return mangled.size() <= kMostMangledLetters &&
         count('I') * (count('R') + count('O')) <= kMostScopeCopies;
}

thread_local sigjmp_buf* volatile way_out_of_trial = nullptr;

void leave_trial(int /*signal*/ = 0) {
  if (way_out_of_trial != nullptr) siglongjmp(*way_out_of_trial, 1);
}

// A name refers to its own parts, so every few letters can double the work, and not all of that
// work prints anything. This trial allocates nothing, so it can be left at any moment.
bool demangles_within_limits(const char* mangled) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGVTALRM);
  sigset_t mask;
  pthread_sigmask(SIG_UNBLOCK, &alarm, &mask);
  std::signal(SIGVTALRM, leave_trial);
  sigevent event{.sigev_signo = SIGVTALRM, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  timer_t timer{};
  const bool has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;

  const auto measure = [](const char* /*text*/, size_t size, void* letters) {
    size_t& sum = *static_cast<size_t*>(letters);
    sum += size;
    if (sum > kMostPlainLetters) leave_trial();
  };
  volatile bool is_done = false;
  sigjmp_buf way_out;
  if (sigsetjmp(way_out, 0) == 0) {
    way_out_of_trial = &way_out;
    if (has_timer) timer_settime(timer, 0, &kMostDemanglingTime, nullptr);
    size_t letters = 0;
    is_done = cplus_demangle_v3_callback(mangled, kDemanglingOptions, measure, &letters) != 0;
  }
  way_out_of_trial = nullptr;
  if (has_timer) timer_delete(timer);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  return is_done;
}

// Numba follows a name with a serial number and its compiler's flags: `add[abi:v1][abi:cw51...]`.
std::string without_numba_tags(std::string name) {
  const size_t begin = name.find("[abi:v");
  if (begin == std::string::npos) return name;
  const size_t flags = name.find_first_not_of("0123456789", begin + sizeof "[abi:v" - 1);
  if (flags == std::string::npos || name.compare(flags, sizeof "][abi:" - 1, "][abi:") != 0) {
    return name;
  }
  return name.erase(begin, name.find(']', flags + 1) + 1 - begin);
}

std::string plain_name(const std::string& mangled) {
  if (!fits_stack(mangled) || !demangles_within_limits(mangled.c_str())) return mangled;
  const auto append = [](const char* text, size_t size, void* plain) {
    static_cast<std::string*>(plain)->append(text, size);
  };
  std::string plain;
  cplus_demangle_v3_callback(mangled.c_str(), kDemanglingOptions, append, &plain);
  return without_numba_tags(std::move(plain));
}

}  // namespace

std::string demangle(std::string_view name) {
  if (!name.starts_with("_Z")) return std::string(name);
  // Each lane that strays from a shared variable asks for its name.
  thread_local std::pair<std::string, std::string> last;
  if (name != last.first) last = {std::string(name), plain_name(std::string(name))};
  return last.second;
}

}  // namespace wg::ir
