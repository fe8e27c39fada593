#include "remote/subprocess.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "error/error.h"

namespace wg::remote {
namespace {

constexpr int kNotStarted = 127;
constexpr int kChildLookMilliseconds = 5;

std::string contents_of(const wire::Descriptor& file) {
  std::string text(std::max<off_t>(0, lseek(file.get(), 0, SEEK_END)), '\0');
  text.resize(std::max<ssize_t>(0, pread(file.get(), text.data(), text.size(), 0)));
  return text;
}

std::vector<std::string_view> split(std::string_view text, const char* separators) {
  std::vector<std::string_view> parts;
  for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != text.npos;) {
    parts.push_back(text.substr(at, text.find_first_of(separators, at) - at));
    at += parts.back().size();
  }
  return parts;
}

}  // namespace

std::array<wire::Descriptor, 2> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw InputError(fmt::format("cannot make a socket: {}.", std::strerror(errno)));
  }
  return {wire::Descriptor(ends[0]), wire::Descriptor(ends[1])};
}

void become(Words words) {
  std::vector<char*> arguments(words.size() + 1);
  for (size_t at = 0; at < words.size(); ++at) arguments[at] = words[at].data();
  execvp(arguments[0], arguments.data());
  dprintf(STDERR_FILENO, "warpglass: cannot run %s: %s.\n", arguments[0], std::strerror(errno));
  _exit(kNotStarted);
}

Captured capture(const Words& words, std::string_view input, int seconds) {
  std::array<wire::Descriptor, 3> files;
  for (wire::Descriptor& file : files) file = wire::Descriptor(memfd_create("text", MFD_CLOEXEC));
  if (pwrite(files[0].get(), input.data(), input.size(), 0) < 0) return {};
  std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, no status could be had.
  const pid_t child = fork();
  if (child < 0) return {};
  if (child == 0) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 0; number < 3; ++number) dup2(files[number].get(), number);
    become(words);
  }
  int status = 0;
  for (int waited = 0; waitpid(child, &status, WNOHANG) == 0; waited += kChildLookMilliseconds) {
    if (waited >= seconds * 1000) killpg(child, SIGKILL);
    poll(nullptr, 0, kChildLookMilliseconds);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(files[1]),
          contents_of(files[2])};
}

std::vector<std::string_view> lines_of(std::string_view text) { return split(text, "\r\n"); }
std::vector<std::string_view> fields_of(std::string_view line) { return split(line, " \t"); }

}  // namespace wg::remote
