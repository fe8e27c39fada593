#include "debug/remote/host_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "debug/remote/hex.h"
#include "debug/remote/start_command.h"
#include "error/error.h"

namespace wg::debug {
namespace {

[[noreturn]] void become_gdbserver(const std::string& gdbserver, int socket, int log, int parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  socket = fcntl(socket, F_DUPFD_CLOEXEC, kFirstSpareDescriptor + 3);
  log = fcntl(log, F_DUPFD_CLOEXEC, kFirstSpareDescriptor + 3);
  for (int standard = 0; standard < 3; ++standard) {
    dup2(standard, kFirstSpareDescriptor + standard);
    dup2(standard == STDERR_FILENO ? log : socket, standard);
  }
  setenv("SHELL", "/bin/sh", 1);
  // gdbserver pastes the wrapper into a shell command. Without --once it spins when we have gone.
  const std::string wrapper = fmt::format("/bin/sh -c \"${}\"", kStartVariable);
  execl(gdbserver.c_str(), "gdbserver", "--once", "--wrapper", wrapper.c_str(), "--", "--multi",
        "-", nullptr);
  _exit(1);
}

}  // namespace

std::optional<ThreadName> thread_in(std::string_view stop, std::string_view field) {
  if (!stop.starts_with('T') || stop.size() < 3) return std::nullopt;
  for (stop.remove_prefix(3); !stop.empty();) {
    std::string_view value = take_field(stop, ';');
    if (take_field(value, ':') == field) return ThreadName::parse(value);
  }
  return std::nullopt;
}

template <class Action>
auto HostServer::guarded(Action action) {
  try {
    return action();
  } catch (const ConnectionClosed&) {
    throw InputError("gdbserver has ended, and the program with it. Start warpglass gdb again.\n" +
                     take_log());
  }
}

HostServer::HostServer(const std::string& gdbserver)
    : log_(memfd_create("gdbserver-log", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  if (!log_ || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start gdbserver");
  }
  stream_.emplace(wire::Descriptor(ends[0]));
  const int parent = getpid();
  pid_ = fork();
  if (pid_ == 0) become_gdbserver(gdbserver, ends[1], log_.get(), parent);
  close(ends[1]);
  static_cast<void>(ask("QStartNoAckMode"));
  stream_->stop_acknowledging();
}

HostServer::~HostServer() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void HostServer::send(std::string_view packet) {
  guarded([&] { stream_->send(packet); });
}

std::string HostServer::receive() {
  return guarded([&] { return stream_->receive(); });
}

std::string HostServer::ask(std::string_view packet) {
  send(packet);
  return receive();
}

std::string HostServer::take_log() {
  std::string text(1 << 16, '\0');
  text.resize(std::max<ssize_t>(0, pread(log_.get(), text.data(), text.size(), log_read_)));
  log_read_ += static_cast<int64_t>(text.size());
  return text;
}

void HostServer::resume(const std::string& packet) {
  last_resume_ = packet;
  send(packet);
}

std::optional<std::string> HostServer::try_stop() {
  std::optional<std::string> stop = guarded([&] { return stream_->try_receive(); });
  if (!stop || !is_our_halt(*stop)) return stop;
  // The signal of an earlier halt(), which another stop had overtaken.
  send(last_resume_);
  return try_stop();
}

void HostServer::interrupt() {
  guarded([&] { stream_->send_interrupt(); });
}

// Unlike the SIGINT that gdbserver would send, SIGSTOP cannot be blocked. The program never gets
// it, since gdb does not hear of it and so does not pass it on.
std::optional<std::string> HostServer::halt(int pid) {
  if (std::exchange(halted_pid_, pid) != pid) kill(pid, SIGSTOP);
  std::string stop = receive();
  if (is_our_halt(stop)) return std::nullopt;
  return stop;
}

bool HostServer::is_our_halt(std::string_view stop) {
  const bool is_ours = stop.starts_with("T11") &&
                       thread_in(stop, "thread").value_or(ThreadName{}).process == halted_pid_;
  if (is_ours || !stop.starts_with('T')) halted_pid_ = 0;
  return is_ours;
}

}  // namespace wg::debug
