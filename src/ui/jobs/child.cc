#include "ui/jobs/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "ui/files/text_form.h"
#include "ui/refusal.h"

namespace wg::ui {
namespace {

constexpr std::chrono::seconds kTimeToDie{10};
constexpr int kLookMilliseconds = 200;
constexpr int kTypingMilliseconds = 1000;
constexpr size_t kLongestLine = 4095;  // Linux's terminals drop the rest.
constexpr char kEndOfInput = '\x04';

int checked(int result) {
  if (result >= 0) return result;
  throw InputError(fmt::format("Cannot start a process: {}.", std::strerror(errno)));
}

std::array<wire::Descriptor, 2> make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC));
  return {wire::Descriptor(ends[0]), wire::Descriptor(ends[1])};
}

wire::Descriptor open_far_end(int terminal) {
  checked(unlockpt(terminal));
  wire::Descriptor end(checked(ioctl(terminal, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)));
  termios settings{};
  tcgetattr(end.get(), &settings);
  settings.c_oflag &= ~OPOST;
  settings.c_iflag &= ~IXON;
  settings.c_lflag |= NOFLSH;
  settings.c_cc[VSUSP] = _POSIX_VDISABLE;
  tcsetattr(end.get(), TCSANOW, &settings);
  return end;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Words environment_with(Words own) {
  own.emplace_back("TERM=dumb");  // The page draws no colours and moves no cursor.
  Words all = own;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view name(*each, std::strcspn(*each, "=") + 1);
    const auto is_it = [&](const std::string& variable) { return variable.starts_with(name); };
    if (std::ranges::none_of(own, is_it)) all.emplace_back(*each);
  }
  return all;
}

}  // namespace

Child::Child(const Path& warpglass, Plan plan)
    : plan_(std::move(plan)),
      terminal_(checked(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC))) {
  const wire::Descriptor far_end = open_far_end(terminal_.get());
  std::array<char, 64> name{};
  ptsname_r(terminal_.get(), name.data(), name.size());
  terminal_name_ = name.data();
  std::array<wire::Descriptor, 2> input;
  std::array<wire::Descriptor, 2> output;
  if (plan_.hear_pipe) {
    input = make_pipe();
    output = make_pipe();
  }
  const wire::Descriptor folder(open(plan_.folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) throw InputError(fmt::format("The folder {} has gone.", plan_.folder.string()));
  Words words = {warpglass, std::string(kKeptOption)};
  words.insert(words.end(), plan_.words.begin(), plan_.words.end());
  Words variables = environment_with(plan_.variables);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);

  const pid_t server = getpid();
  pid_ = checked(fork());
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != server || setsid() < 0 || fchdir(folder.get()) < 0) _exit(1);
    ioctl(far_end.get(), TIOCSCTTY, 0);
    dup2((input[0] ? input[0] : far_end).get(), STDIN_FILENO);
    dup2((output[1] ? output[1] : far_end).get(), STDOUT_FILENO);
    dup2(far_end.get(), STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM})
      std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execve("/proc/self/exe", arguments.data(), environment.data());
    _exit(1);
  }
  input_ = std::move(input[1]);
  output_ = std::move(output[0]);
  listener_ = std::thread([this] { listen(); });
}

Child::~Child() {
  end();
  wait();
}

// The terminal closes when the last of the processes has gone, unless one has handed it on.
void Child::listen() {
  std::array<pollfd, 2> sources = {{{terminal_.get(), POLLIN}, {output_.get(), POLLIN}}};
  std::array<std::string, 2> unfinished;
  std::vector<char> buffer(64 << 10);
  while (sources[0].fd >= 0 || sources[1].fd >= 0) {
    poll(sources.data(), sources.size(), kLookMilliseconds);
    if (Clock::now() > deadline_.load()) signal(SIGKILL);
    if (Clock::now() - kTimeToDie > deadline_.load()) break;
    for (size_t at = 0; at < sources.size(); ++at) {
      if (sources[at].revents == 0) continue;
      const ssize_t count = read(sources[at].fd, buffer.data(), buffer.size());
      if (count < 0 && errno == EAGAIN) continue;
      std::string& text = unfinished[at].append(buffer.data(), std::max<ssize_t>(count, 0));
      const size_t whole = text.size() - (count > 0 ? unfinished_bytes(text) : 0);
      (at == 0 ? plan_.hear_terminal : plan_.hear_pipe)(std::string_view(text).substr(0, whole));
      text.erase(0, whole);
      if (count <= 0) sources[at].fd = -1;
    }
  }
  if (plan_.on_end) plan_.on_end();
}

void Child::type(std::string_view text, bool is_end) {
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    if (end - start > kLongestLine) {
      throw Refusal(Refusal::TooLarge,
                    fmt::format("A line of input may have {} bytes at most.", kLongestLine));
    }
    start = end + 1;
  }
  std::string left(text);
  // Within a line, the first only sends that line on.
  if (is_end) left.append(text.empty() || text.ends_with('\n') ? 1 : 2, kEndOfInput);
  while (!left.empty()) {
    pollfd room{terminal_.get(), POLLOUT};
    poll(&room, 1, kTypingMilliseconds);
    const ssize_t count = write(terminal_.get(), left.data(), left.size());
    if (count <= 0) {
      throw Refusal(Refusal::Conflict,
                    fmt::format("The program is not reading, so the last {} bytes were not sent.",
                                left.size()));
    }
    left.erase(0, count);
  }
}

void Child::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(input_.get(), bytes.data(), bytes.size());
    if (count < 0) return;
    bytes.remove_prefix(count);
  }
}

void Child::close_pipe() { input_ = {}; }

void Child::interrupt() { ioctl(terminal_.get(), TIOCSIG, SIGINT); }

void Child::signal(int number) {
  const std::lock_guard lock(mutex_);
  if (pid_ != 0) kill(pid_, number);
}

void Child::end() {
  kill_after();
  signal(SIGTERM);
}

void Child::kill_after(std::chrono::seconds time) {
  const std::lock_guard lock(mutex_);
  deadline_ = std::min(deadline_.load(), Clock::now() + time);
}

int Child::wait() {
  if (listener_.joinable()) listener_.join();
  const std::lock_guard lock(mutex_);
  if (pid_ != 0) waitpid(std::exchange(pid_, 0), &status_, 0);
  return WIFSIGNALED(status_) ? kSignalled + WTERMSIG(status_) : WEXITSTATUS(status_);
}

}  // namespace wg::ui
