#include "remote/ssh.h"

#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "error/error.h"
#include "remote/link.h"

namespace wg::remote {
namespace {

constexpr std::string_view kSendLine = "warpglass: send";
constexpr int kSshFailed = 255;
constexpr int kOtherSystem = 71;
constexpr int kNotStored = 73;
constexpr int kEndMilliseconds = 3000;
constexpr int kEndLookMilliseconds = 2;

// The user's login shell may be csh or fish, so this is one line with no ! or \ in single quotes.
std::string bootstrap(const std::string& build, size_t bytes, std::string_view option) {
  return fmt::format(
      R"sh(exec sh -c '[ "$(uname -sm)" = "Linux x86_64" ] || exit {4}; )sh"
      R"sh(d="${{XDG_CACHE_HOME:-$HOME/.cache}}/warpglass-remote/builds/{0}/bin"; t="$d/part$$"; )sh"
      R"sh([ -x "$d/warpglass" ] || (umask 077; mkdir -p "$d" && echo && echo "{3}" && )sh"
      R"sh(head -c {1} >"$t" && [ $(wc -c <"$t") -eq {1} ] && chmod 700 "$t" && )sh"
      R"sh(mv "$t" "$d/warpglass") || {{ rm -f "$t"; exit {5}; }}; exec "$d/warpglass" {2}')sh",
      build, bytes, option, kSendLine, kOtherSystem, kNotStored);
}

[[noreturn]] void become_ssh(const std::string& login, const std::string& command, int socket,
                             pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(0);
  // It stays in the terminal's foreground, to ask for passwords. The keys are for the program.
  for (const int signal : {SIGINT, SIGQUIT, SIGTSTP, SIGHUP}) std::signal(signal, SIG_IGN);
  dup2(socket, STDIN_FILENO);
  dup2(socket, STDOUT_FILENO);
  become({"ssh", "-T", "-o", "RemoteCommand=none", "-o", "ServerAliveInterval=30", "--", login,
          command});
}

std::string explain(const std::string& login, int status) {
  if (status == kOtherSystem) return fmt::format("{} does not run Linux on x86-64.", login);
  if (status == kNotStored) {
    return fmt::format(
        "Warpglass could not be stored on {}.\n  It needs 10 MB in ~/.cache there, or in the "
        "folder that XDG_CACHE_HOME names.",
        login);
  }
  if (status < 0) return fmt::format("ssh was killed before Warpglass had started on {}.", login);
  if (status == kSshFailed) {
    return fmt::format("ssh could not reach {0}, or log in.\n  `warpglass doctor {0}` says why.",
                       login);
  }
  return fmt::format(
      "Warpglass did not start on {0} (status {1}).\n  It needs a shell, a glibc about as new as "
      "this machine's {2}, and a "
      "cache folder that is not mounted noexec. See `warpglass doctor {0}`.",
      login, status, gnu_get_libc_version());
}

}  // namespace

std::string bytes_of(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("cannot read {}: {}.", path, std::strerror(errno)));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

Ssh::Ssh(const std::string& login, const std::string& build, std::string_view option) {
  const std::string program = bytes_of("/proc/self/exe");
  const std::string command = bootstrap(build, program.size(), option);
  auto [near, far] = socket_pair();
  const pid_t self = getpid();
  std::signal(SIGCHLD, SIG_DFL);
  pid_ = fork();
  if (pid_ < 0) throw InputError(fmt::format("cannot start a process: {}.", std::strerror(errno)));
  if (pid_ == 0) become_ssh(login, command, far.get(), self);
  socket_ = std::move(near);
  far = {};
  wait_until_ready(login, program);
}

Ssh::~Ssh() { end(); }

void Ssh::wait_until_ready(const std::string& login, const std::string& program) {
  std::string line;
  for (char letter = 0; read(socket_.get(), &letter, 1) == 1;) {
    if (letter != '\n') {
      line += letter;
      continue;
    }
    if (line == kReadyLine) return;
    if (line == kSendLine && !write_all(socket_.get(), program)) break;
    line.clear();
  }
  throw InputError(explain(login, end()));
}

// The far side ends when its input does, and ssh with it, unless the link is dead.
int Ssh::end() {
  if (pid_ <= 0) return -1;
  shutdown(socket_.get(), SHUT_RDWR);
  int status = 0;
  for (int waited = 0; waitpid(pid_, &status, WNOHANG) == 0; waited += kEndLookMilliseconds) {
    if (waited >= kEndMilliseconds) kill(pid_, SIGKILL);
    poll(nullptr, 0, kEndLookMilliseconds);
  }
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace wg::remote
