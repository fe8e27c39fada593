#include "client/forwarding/guard.h"

#include <cuda.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <set>
#include <utility>

#include "client/forwarding/link.h"
#include "wire/pages.h"

namespace wg::client::forwarding {
namespace {

using Level = fwd::Guard::Level;

constexpr greg_t kFaultOnWrite = 2;  // In a page fault's error code.

// No thread touches a guarded page while it holds the mutex, so the handler may take it.
struct Guarded {
  std::mutex mutex;
  std::set<std::pair<wire::Address, uint64_t>> ranges;
  struct sigaction programs_action {};
};

Guarded& guarded() {
  static auto* const instance = new Guarded;
  return *instance;
}

[[gnu::tls_model("initial-exec")]] constinit thread_local wire::Address retried = 0;

bool protect(wire::Address address, uint64_t size, Level level) {
  const int protection = level == Level::Closed     ? PROT_NONE
                         : level == Level::ReadOnly ? PROT_READ
                                                    : PROT_READ | PROT_WRITE;
  return mprotect(reinterpret_cast<void*>(address), size, protection) == 0;
}

bool open_page(wire::Address address, bool is_write) {
  const std::lock_guard lock(guarded().mutex);
  const auto holds = [&](const auto& range) { return address - range.first < range.second; };
  return std::ranges::any_of(guarded().ranges, holds) &&
         protect(wire::page_below(address), wire::kPageBytes,
                 is_write ? Level::Open : Level::ReadOnly);
}

// The fault comes again, and then goes where it would have gone.
void step_aside() { sigaction(SIGSEGV, &guarded().programs_action, nullptr); }

void on_fault(int number, siginfo_t* signal, void* context) {
  const int saved_errno = errno;
  const wire::Address address = word_of(signal->si_addr);
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const bool is_write = (registers[REG_ERR] & kFaultOnWrite) != 0;
  if (signal->si_code == SEGV_ACCERR && open_page(address, is_write)) {
    retried = 0;
    // The driver's own accesses are part of the work that it was given.
    if (!is_in_driver() && is_wanted(fwd::kTransfers)) {
      tell(fwd::Caller{}, fwd::HostAccess{address, is_write});
    }
  } else if (signal->si_code != SEGV_ACCERR || std::exchange(retried, address) == address) {
    // The first time, another thread may have opened the page meanwhile.
    const struct sigaction action = guarded().programs_action;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
      step_aside();
      if (signal->si_code <= 0) raise(number);
    } else if ((action.sa_flags & SA_SIGINFO) != 0) {
      action.sa_sigaction(number, signal, context);
    } else {
      action.sa_handler(number);
    }
  }
  errno = saved_errno;
}

// The program may have set a handler of its own since the last time.
void take_faults() {
  struct sigaction current {};
  sigaction(SIGSEGV, nullptr, &current);
  if (current.sa_sigaction == on_fault) return;
  guarded().programs_action = current;
  struct sigaction ours {};
  ours.sa_sigaction = on_fault;
  ours.sa_flags = SA_SIGINFO | SA_RESTART | (current.sa_flags & SA_ONSTACK);
  sigaction(SIGSEGV, &ours, nullptr);
}

}  // namespace

wire::Error guard_pages(const fwd::Guard& pages) {
  const std::lock_guard lock(guarded().mutex);
  if (pages.level == Level::Open) {
    guarded().ranges.erase({pages.address, pages.size});
  } else {
    take_faults();
    guarded().ranges.emplace(pages.address, pages.size);
  }
  return protect(pages.address, pages.size, pages.level) ? 0 : CUDA_ERROR_OPERATING_SYSTEM;
}

}  // namespace wg::client::forwarding
