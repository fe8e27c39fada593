// The witness of a program that nobody checks. It only explains the crash of a host thread that
// touches device memory.
#include <csignal>

#include "client/debugger_hooks.h"
#include "client/session.h"
#include "client/witness.h"

namespace wg::client::witness {
namespace {

const Session* faulting_session = nullptr;

// The thread may hold any lock, so this uses the socket that no other sender does.
void on_fault(int number, siginfo_t* fault, void* /*context*/) {
  const auto address = reinterpret_cast<wire::Address>(fault->si_addr);
  if (fault->si_code > 0 && faulting_session->is_device_address(address)) {
    (void)wire::send_all(faulting_session->descriptors().side_socket.get(),
                         std::as_bytes(std::span(&address, 1)));
  }
  // A real fault happens again when this returns.
  signal(number, SIG_DFL);
  if (fault->si_code <= 0) raise(number);
}

}  // namespace

// Does nothing if the program handles SIGSEGV itself. The crash itself stays as it would be.
void on_connect(Session& device) {
  struct sigaction action {};
  sigaction(SIGSEGV, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  faulting_session = &device;
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
}

int seconds_at_exit() { return 5; }
void on_exit(int /*status*/) {}
void on_unload() {}
wire::CallId call() { return wire::kNoCall; }
void on_failure(const wire::Refusal& refusal, const void* /*result*/) {
  tell_debugger(refusal.error);
}
void on_allocated(const void* /*result*/) {}
void on_error_cleared() {}
void on_second_context() {}
void on_early_start() {}
void on_map(const wire::Allocation& /*allocation*/) {}
void on_variable(const wire::Allocation& /*allocation*/) {}
void on_unmap(const wire::Allocation& /*allocation*/) {}
void on_device_pointer(const wire::Allocation& /*allocation*/) {}
void on_work(const wire::Launch& /*launch*/, wire::CallId /*call*/) {}
void on_work(const wire::Copy& /*copy*/, wire::CallId /*call*/) {}
void on_work(const wire::Fill& /*fill*/, wire::CallId /*call*/) {}
void on_all_waited_for() {}
void begin_own_access(wire::Address /*address*/, uint64_t /*size*/) {}
void end_own_access(wire::Address /*address*/, uint64_t /*size*/) {}

}  // namespace wg::client::witness
