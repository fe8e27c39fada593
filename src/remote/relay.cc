#include "remote/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "error/error.h"

namespace wg::remote {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kPassedSignals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP};
constexpr int kLookMilliseconds = 100;
// What is typed during a shorter run, such as a step, is meant for gdb.
constexpr std::chrono::milliseconds kStepTime{300};

bool is_same_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

// A process beside us that tells a SIGINT for our whole group from one for us alone. gdb needs just
// one: at a second, it gives the program up.
class Witness {
 public:
  Witness() {
    auto [ours, its] = socket_pair();
    pid_ = fork();
    if (pid_ != 0) {
      socket_ = std::move(ours);
      return;
    }
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    dup2(its.get(), STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (char question = 0; read(STDIN_FILENO, &question, 1) == 1;) {
      const timespec no_time{};
      write_all(STDIN_FILENO, sigtimedwait(&signals, nullptr, &no_time) == SIGINT ? "y" : "n");
    }
    _exit(0);
  }

  ~Witness() {
    shutdown(socket_.get(), SHUT_RDWR);
    if (pid_ > 0) waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] bool has_had_interrupt() const {
    char answer = 'n';
    return write_all(socket_.get(), "?") && read(socket_.get(), &answer, 1) == 1 && answer == 'y';
  }

 private:
  wire::Descriptor socket_;
  pid_t pid_ = 0;
};

// The main thread receives, and may be held up by a slow reader of our output. A second one sends,
// so that Ctrl-C always gets through.
class Relay {
 public:
  Relay(Link& link, int socket, Mirror& mirror, const NearJob& job)
      : link_(link), socket_(socket), mirror_(mirror), job_(job) {
    sigset_t taken;
    sigemptyset(&taken);
    for (const int signal : kPassedSignals) {
      struct sigaction inherited {};
      sigaction(signal, nullptr, &inherited);
      if (inherited.sa_handler != SIG_IGN) sigaddset(&taken, signal);
    }
    sigaddset(&taken, SIGCHLD);
    signals_ = wire::Descriptor(signalfd(-1, &taken, SFD_CLOEXEC));
    pthread_sigmask(SIG_BLOCK, &taken, nullptr);
    for (const int number : {STDIN_FILENO, STDERR_FILENO, STDOUT_FILENO}) {
      if (isatty(number) != 0) terminal_ = number;
    }
    // gdb may take a line between our look and our read, so a terminal is opened anew.
    if (is_typed_) input_ = wire::Descriptor(open("/dev/stdin", O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!input_) input_ = wire::Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  }

  ~Relay() {
    is_over_ = true;
    wake();
    if (sender_.joinable()) sender_.join();
  }

  std::optional<int> run(const TellUser& tell_lost) {
    link_.send(Kind::Start, start_fields());
    if (job_.gdb) start_gdb();
    sender_ = std::thread([this] { send_all(); });
    std::optional<int> status;
    try {
      status = receive_all();
    } catch (const LinkLost& lost) {
      if (interruption_ != 0) return interruption_.load();
      tell_lost(lost.what());
    }
    has_ended_ = true;
    shutdown(socket_, SHUT_RDWR);
    if (!job_.gdb) return status;
    shutdown(gdb_socket_number_, SHUT_RDWR);
    wake();
    int of_gdb = 0;
    waitpid(gdb_, &of_gdb, 0);
    return status ? std::optional(of_gdb) : std::nullopt;
  }

 private:
  [[nodiscard]] Words start_fields() const {
    Words fields(kFirstWord);
    fields[kHomeFolder] = mirror_.home();
    fields[kLibraryPath] = mirror_.library_path();
    for (int number = 0; number <= STDERR_FILENO; ++number) {
      // The C library shows a prompt with no line end only when it reads from a terminal.
      const bool is_terminal = (job_.gdb && job_.gdb->is_for_ide) ||
                               (number == STDIN_FILENO ? is_typed_ : isatty(number) != 0);
      fields[kStreams] += is_terminal ? kTerminal : kOwnPipe;
    }
    // One pipe keeps the order of the two.
    if (is_same_file(STDOUT_FILENO, STDERR_FILENO)) fields[kStreams].back() = kLikeOutput;
    winsize size{};
    ioctl(terminal_, TIOCGWINSZ, &size);
    const char* type = std::getenv("TERM");
    fields[kTerminalType] = type == nullptr ? "dumb" : type;
    fields[kRows] = std::to_string(size.ws_row);
    fields[kColumns] = std::to_string(size.ws_col);
    fields[kIsDebugged] = job_.gdb ? "1" : "";
    fields.insert(fields.end(), job_.words.begin(), job_.words.end());
    return fields;
  }

  void start_gdb() {
    if (!job_.gdb->shares_input) input_ = {};
    witness_.emplace();
    const pid_t self = getpid();
    gdb_ = fork();
    if (gdb_ < 0) throw InputError("cannot start a process for gdb.");
    if (gdb_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != self) _exit(1);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    become(job_.gdb->command);
  }

  int receive_all() {
    int status = 0;
    for (;;) {
      const Message message = link_.receive();
      if (message.kind == Kind::Done) return status;
      if (message.kind == Kind::Failure) throw InputError(message.text(0));
      if (message.kind == Kind::Data) {
        deliver(message.channel(), message.text(1));
      } else if (message.kind == Kind::Taken) {
        is_input_on_way_ = false;
        wake();
      } else if (message.kind == Kind::Ended) {
        status = message.number(0);
        has_ended_ = true;
      } else {
        mirror_.receive(message);
      }
    }
  }

  void deliver(Channel channel, const std::string& bytes) {
    if (channel == Channel::Gdb) {
      if (!bytes.starts_with("$O")) resumed_at_ = Clock::time_point::max();
      write_all(gdb_socket_number_, bytes);
    } else if (channel == Channel::Sources) {
      question_ += bytes;
      if (!question_.ends_with('\0')) return;
      question_.pop_back();
      link_.send(Kind::Data, {field(channel), job_.answer(std::exchange(question_, "")) + '\0'});
    } else {
      const int to = channel == Channel::Terminal ? terminal_
                     : channel == Channel::Output ? STDOUT_FILENO
                                                  : STDERR_FILENO;
      if (const std::lock_guard lock(named_terminal_mutex_); named_terminal_) {
        write_all(named_terminal_.get(), bytes);
        return;
      }
      if (!write_all(to, bytes)) link_.send(Kind::Closed, {field(channel)});
    }
  }

  void wake() const { eventfd_write(wakeup_.get(), 1); }

  [[nodiscard]] bool wants_input() const {
    if (is_input_on_way_ || has_ended_) return false;
    // A job in the background would be stopped for reading.
    const pid_t foreground = is_typed_ ? tcgetpgrp(STDIN_FILENO) : -1;
    if (foreground > 0 && foreground != getpgrp()) return false;
    return !job_.gdb ||
           resumed_at_.load() <= Clock::now() - (is_typed_ ? kStepTime : 0 * kStepTime);
  }

  void send_all() {
    while (!is_over_) {
      const int gdb = !job_.gdb || has_gdb_left_ ? -1
                      : gdb_socket_              ? gdb_socket_.get()
                                                 : job_.gdb->listener;
      std::array<pollfd, 4> sources = {{{wakeup_.get(), POLLIN},
                                        {signals_.get(), POLLIN},
                                        {gdb, POLLIN},
                                        {wants_input() ? input_.get() : -1, POLLIN}}};
      poll(sources.data(), sources.size(), is_typed_ ? kLookMilliseconds : -1);
      try {
        eventfd_t count = 0;
        if (sources[0].revents != 0) eventfd_read(wakeup_.get(), &count);
        if (sources[1].revents != 0) take_signal();
        if (sources[2].revents != 0) hear_gdb();
        if (sources[3].revents != 0 && wants_input()) read_input();
      } catch (const LinkLost&) {
        shutdown(socket_, SHUT_RDWR);  // The main thread tells the user.
      }
    }
  }

  void read_input() {
    std::string bytes(kPieceBytes, '\0');
    const ssize_t count = read(input_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EAGAIN) return;
    is_input_on_way_ = true;
    if (count <= 0) return link_.send(Kind::Closed, {field(Channel::Input)});
    bytes.resize(count);
    link_.send(Kind::Data, {field(Channel::Input), bytes});
  }

  void hear_gdb() {
    if (!gdb_socket_) {
      gdb_socket_ = wire::Descriptor(accept4(job_.gdb->listener, nullptr, nullptr, SOCK_CLOEXEC));
      gdb_socket_number_ = gdb_socket_.get();
      return;
    }
    std::string bytes(kPieceBytes, '\0');
    bytes.resize(std::max<ssize_t>(0, read(gdb_socket_.get(), bytes.data(), bytes.size())));
    if (bytes.empty() || has_ended_) return note_gdb_left();
    const GdbNews news = job_.gdb->news_in(bytes);
    if (news.names) {
      try {
        for (const std::string& name : *news.names) mirror_.take_later(name);
        mirror_.update();
      } catch (const InputError& error) {
        write_all(STDERR_FILENO, std::string("warpglass: ") + error.what() + '\n');
      }
    }
    if (news.terminal) {
      const std::lock_guard lock(named_terminal_mutex_);
      named_terminal_ =
          wire::Descriptor(open(news.terminal->c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
    }
    if (bytes.starts_with("$vRun") && !input_) choose_input();
    if (bytes.starts_with("$vCont;")) resumed_at_ = Clock::now();
    link_.send(Kind::Data, {field(Channel::Gdb), bytes});
  }

  // Our own input is gdb's. The program has its `inferior-tty`, if lines can be typed there.
  void choose_input() {
    const std::lock_guard lock(named_terminal_mutex_);
    termios modes{};
    if (tcgetattr(named_terminal_.get(), &modes) == 0 && (modes.c_lflag & ICANON) != 0) {
      const std::string name = "/proc/self/fd/" + std::to_string(named_terminal_.get());
      input_ = wire::Descriptor(open(name.c_str(), O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    }
    if (!input_) link_.send(Kind::Closed, {field(Channel::Input)});
  }

  void note_gdb_left() {
    if (std::exchange(has_gdb_left_, true)) return;
    resumed_at_ = Clock::time_point::max();
    shutdown(gdb_socket_.get(), SHUT_RDWR);
    link_.send(Kind::Closed, {field(Channel::Gdb)});
  }

  void take_signal() {
    signalfd_siginfo taken{};
    if (read(signals_.get(), &taken, sizeof taken) <= 0) return;
    const auto signal = static_cast<int>(taken.ssi_signo);
    const bool is_from_key = taken.ssi_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (signal == SIGCHLD) {
      const bool has_died = taken.ssi_code != CLD_STOPPED && taken.ssi_code != CLD_CONTINUED;
      if (has_died && static_cast<pid_t>(taken.ssi_pid) == gdb_) note_gdb_left();
    } else if (signal == SIGTSTP) {
      pause();
    } else if (job_.gdb) {
      if (signal == SIGINT ? !witness_->has_had_interrupt() : !is_from_key) kill(gdb_, signal);
    } else if (has_ended_ && (signal == SIGINT || signal == SIGTERM)) {
      interruption_ = signal;  // The user will not wait for the results.
      shutdown(socket_, SHUT_RDWR);
    } else {
      link_.send(Kind::Signal, {std::to_string(signal), is_from_key ? "key" : ""});
    }
  }

  void pause() {
    if (!has_ended_) link_.send(Kind::Pause);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
    pthread_sigmask(SIG_BLOCK, &stop, nullptr);
    if (!has_ended_) link_.send(Kind::Resume);
  }

  Link& link_;
  const int socket_;
  Mirror& mirror_;
  const NearJob& job_;
  const bool is_typed_ = isatty(STDIN_FILENO) != 0 && (!job_.gdb || job_.gdb->shares_input);
  int terminal_ = STDERR_FILENO;
  wire::Descriptor signals_;
  wire::Descriptor wakeup_{eventfd(0, EFD_CLOEXEC)};
  wire::Descriptor input_;
  std::string question_;

  pid_t gdb_ = 0;
  std::optional<Witness> witness_;
  wire::Descriptor gdb_socket_;
  std::atomic<int> gdb_socket_number_ = -1;
  bool has_gdb_left_ = false;
  std::mutex named_terminal_mutex_;
  wire::Descriptor named_terminal_;  // gdb's `inferior-tty`.
  std::atomic<Clock::time_point> resumed_at_ = Clock::time_point::max();

  std::atomic<bool> is_input_on_way_ = false;
  std::atomic<bool> has_ended_ = false;
  std::atomic<bool> is_over_ = false;
  std::atomic<int> interruption_ = 0;
  std::thread sender_;
};

}  // namespace

std::optional<int> relay_job(Link& link, int socket, Mirror& mirror, const NearJob& job,
                             const TellUser& tell_lost) {
  return Relay(link, socket, mirror, job).run(tell_lost);
}

}  // namespace wg::remote
