#include "client/checked/signals.h"

#include <ucontext.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "client/api_call.h"
#include "client/calls.h"
#include "client/checked/instruction.h"
#include "client/checked/next_function.h"
#include "client/checked/page_guard.h"
#include "client/checked/spare_stack.h"
#include "client/object_file.h"

namespace wg::client {
namespace {

using wire::Address;
using Verdict = PageGuard::Verdict;
using Wish = PageGuard::Wish;

constexpr greg_t kTrapFlag = 0x100;
// Bits of a page fault's error code.
constexpr greg_t kFaultOnWrite = 2;
constexpr greg_t kFaultOnFetch = 16;
// An instruction that touches one address this many times in a row is polling it.
constexpr int kPolls = 4;
constexpr int kMostDepth = 4;
// This near a page's end, the C library's string functions start at an aligned address before the
// string.
constexpr Address kOverreadBytes = 256;
constexpr Address kOverreadAlignment = 16;

struct ThreadState {
  std::array<Address, 4> stepping{};  // In the pages that the instruction in hand has needed.
  size_t steps = 0;
  Address last_instruction = 0;
  Address last_address = 0;
  int repeats = 0;
  bool is_unwinding = false;
  int depth = 0;  // Of this handler's calls.
};

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState thread;

std::atomic<bool> are_taken = false;
std::array<struct sigaction, 2> programs_actions;
Address libc_begin = 0;
Address libc_end = 0;

bool is_taken(int number) { return are_taken && (number == SIGSEGV || number == SIGTRAP); }
struct sigaction& programs_action(int number) {
  return programs_actions[number == SIGSEGV ? 0 : 1];
}

sigset_t without_ours(sigset_t signals) {
  sigdelset(&signals, SIGSEGV);
  sigdelset(&signals, SIGTRAP);
  return signals;
}

void restore_default(int number) {
  const struct sigaction by_default {};
  WG_NEXT(sigaction)(number, &by_default, nullptr);
}

// Does what the kernel would have done with the program's own action.
void pass_on(int number, siginfo_t* signal, ucontext_t* context) {
  const struct sigaction action = programs_action(number);
  const bool was_sent = signal->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    restore_default(number);
    // A real fault happens again when the handler returns.
    if (was_sent || number != SIGSEGV) raise(number);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) programs_action(number) = {};
  sigset_t blocked;
  sigorset(&blocked, &context->uc_sigmask, &action.sa_mask);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) return action.sa_sigaction(number, signal, context);
  action.sa_handler(number);
}

bool is_in_libc(Address instruction) { return instruction >= libc_begin && instruction < libc_end; }

// A registered range may have been freed with no cudaHostUnregister. Of the C library, only
// functions like memcpy are then safe to interrupt: they have no frame, and the program called
// them.
wire::CallId call_in_registered_range(const greg_t* registers) {
  if (!is_in_libc(registers[REG_RIP])) return faulting_call_in_heap(std::nullopt);
  const Address top = *pointer_from<const Address*>(registers[REG_RSP]);
  return is_in_libc(top) ? wire::kNoCall : faulting_call_in_heap(top);
}

void report(const wire::HostAccess& access, const greg_t* registers) {
  Session* device = open_session();
  if (device == nullptr || thread.is_unwinding) return;
  thread.is_unwinding = true;
  const wire::CallId call = device->is_device_address(access.address)
                                ? faulting_call()
                                : call_in_registered_range(registers);
  if (call != wire::kNoCall) device->note(access, call);
  thread.is_unwinding = false;
}

bool may_be_overread(Address instruction, Address address) {
  return is_in_libc(instruction) && address % kOverreadAlignment == 0 &&
         address % wire::kPageBytes >= wire::kPageBytes - kOverreadBytes;
}

// The C library may go on to hand the same bytes to a system call, and so may a loop that waits.
Wish wish_for(const MemoryUse& use, Address instruction, Address address) {
  const bool is_same = instruction == thread.last_instruction && address == thread.last_address;
  thread.repeats = is_same ? thread.repeats + 1 : 1;
  thread.last_instruction = instruction;
  thread.last_address = address;
  if (use.is_atomic) return Wish::OpenForGood;
  const bool can_step =
      !is_in_libc(instruction) && !use.is_repeated && thread.steps < thread.stepping.size();
  return can_step && thread.repeats < kPolls ? Wish::Step : Wish::Open;
}

// False if the program has really faulted.
bool handle_fault(Address address, greg_t* registers) {
  const bool is_write = (registers[REG_ERR] & kFaultOnWrite) != 0;
  const Address instruction = registers[REG_RIP];
  const MemoryUse use = memory_use(pointer_from<const uint8_t*>(instruction));
  const Wish wish = wish_for(use, instruction, address);
  const Verdict verdict = page_guard().on_fault(address, is_write, wish);
  if (verdict == Verdict::Foreign) {
    const Session* device = open_session();
    if (device != nullptr && device->is_device_address(address)) {
      report({address, use.size, is_write, true}, registers);
    }
    return false;
  }
  if (verdict == Verdict::Outdated) return true;
  // String functions read more than they need, and an access that faults at a page's start may
  // have begun before it.
  const bool is_exact = wish == Wish::Step && address % wire::kPageBytes != 0;
  if (!use.is_atomic && (is_write || !may_be_overread(instruction, address))) {
    report({address, is_exact ? use.size : 1, is_write}, registers);
  }
  if (verdict == Verdict::Stepping) {
    thread.stepping[thread.steps++] = address;
    registers[REG_EFL] |= kTrapFlag;
  }
  return true;
}

struct Event {
  int number = 0;
  siginfo_t* signal = nullptr;
  ucontext_t* context = nullptr;
  bool is_ours = false;
};

void examine(void* data) {
  auto& [number, signal, context, is_ours] = *static_cast<Event*>(data);
  greg_t* registers = context->uc_mcontext.gregs;
  if (number == SIGTRAP && signal->si_code == TRAP_TRACE) {
    while (thread.steps != 0) page_guard().end_step(thread.stepping[--thread.steps]);
    registers[REG_EFL] &= ~kTrapFlag;
    is_ours = true;
  } else if (number == SIGSEGV &&
             (signal->si_code == SEGV_ACCERR || signal->si_code == SEGV_MAPERR) &&
             (registers[REG_ERR] & kFaultOnFetch) == 0) {
    is_ours = handle_fault(number_of(signal->si_addr), registers);
  }
}

void on_signal(int number, siginfo_t* signal, void* context) {
  // A fault in this handler could come back for ever, with every other signal blocked.
  if (thread.depth == kMostDepth) {
    restore_default(number);
    return;
  }
  Event event{number, signal, static_cast<ucontext_t*>(context)};
  const stack_t& alternate = event.context->uc_stack;
  const int saved_errno = errno;
  ++thread.depth;
  if (number_of(&event) - number_of(alternate.ss_sp) < alternate.ss_size) {
    call_on_spare_stack(examine, &event);
  } else {
    examine(&event);
  }
  --thread.depth;
  errno = saved_errno;
  if (!event.is_ours) pass_on(number, signal, event.context);
}

void install(int number) {
  struct sigaction ours {};
  ours.sa_sigaction = on_signal;
  ours.sa_flags =
      SA_SIGINFO | SA_NODEFER | (programs_action(number).sa_flags & (SA_ONSTACK | SA_RESTART));
  sigfillset(&ours.sa_mask);
  ours.sa_mask = without_ours(ours.sa_mask);
  WG_NEXT(sigaction)(number, &ours, nullptr);
}

sighandler_t set_handler(int number, sighandler_t handler, int flags) {
  struct sigaction action {};
  struct sigaction old {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(number, &action, &old);
  return old.sa_handler;
}

template <class Function>
int set_mask(Function next, int how, const sigset_t* signals, sigset_t* old) {
  if (signals == nullptr || how == SIG_UNBLOCK) return next(how, signals, old);
  const sigset_t allowed = without_ours(*signals);
  return next(how, &allowed, old);
}

}  // namespace

void take_fault_signals() {
  const void* in_libc = reinterpret_cast<const void*>(&dladdr);
  const Residence libc = residence_of(in_libc).value();
  libc_begin = libc.object.dlpi_addr;
  libc_end = number_of(in_libc) + libc.bytes_left;
  (void)page_guard();

  sigset_t ours;
  sigemptyset(&ours);
  for (const int number : {SIGSEGV, SIGTRAP}) {
    WG_NEXT(sigaction)(number, nullptr, &programs_action(number));
    install(number);
    sigaddset(&ours, number);
  }
  are_taken = true;
  pthread_sigmask(SIG_UNBLOCK, &ours, nullptr);
}

}  // namespace wg::client

using namespace wg::client;

int sigaction(int number, const struct sigaction* action, struct sigaction* old) noexcept {
  struct sigaction allowed {};
  if (action != nullptr) {
    allowed = *action;
    allowed.sa_mask = without_ours(allowed.sa_mask);
  }
  if (!is_taken(number))
    return WG_NEXT(sigaction)(number, action != nullptr ? &allowed : nullptr, old);
  if (old != nullptr) *old = programs_action(number);
  if (action != nullptr) {
    programs_action(number) = allowed;
    install(number);
  }
  return 0;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  return is_taken(number) ? set_handler(number, handler, SA_RESTART)
                          : WG_NEXT(signal)(number, handler);
}

// What `signal` means in strict ISO C.
sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return is_taken(number) ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                          : WG_NEXT(__sysv_signal)(number, handler);
}

int sigprocmask(int how, const sigset_t* signals, sigset_t* old) noexcept {
  return set_mask(WG_NEXT(sigprocmask), how, signals, old);
}

int pthread_sigmask(int how, const sigset_t* signals, sigset_t* old) noexcept {
  return set_mask(WG_NEXT(pthread_sigmask), how, signals, old);
}
