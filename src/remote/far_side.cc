#include "remote/far_side.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <pty.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <optional>

#include "error/error.h"
#include "remote/endpoint.h"
#include "remote/transfer.h"

namespace wg::remote {
namespace {

namespace fs = std::filesystem;

constexpr int kJobDescriptors = static_cast<int>(Channel::Terminal);
constexpr std::chrono::days kKeptTime{30};
constexpr char kEndOfInput = '\4';

[[noreturn]] void refuse(std::string_view what) {
  throw InputError(fmt::format("cannot {}: {}.", what, std::strerror(errno)));
}

// A folder that is in use is locked, so that no other run takes it or removes it.
wire::Descriptor lock_folder(const fs::path& folder, int kind) {
  wire::Descriptor file(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) refuse("open " + folder.string());
  // A file system without locks gives another error.
  if (flock(file.get(), kind | LOCK_NB) != 0 && errno == EWOULDBLOCK) return {};
  return file;
}

void remove_old_folders(const fs::path& parent) {
  std::error_code error;
  const auto oldest = fs::file_time_type::clock::now() - kKeptTime;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, error)) {
    if (entry.last_write_time(error) >= oldest || error) continue;
    if (const wire::Descriptor lock = lock_folder(entry, LOCK_EX)) fs::remove_all(entry, error);
  }
}

std::string ask_near_side(const std::string& question) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  constexpr int kSocket = static_cast<int>(Channel::Sources);
  write_all(kSocket, question + '\0');
  std::string answer;
  for (char letter = 0; read(kSocket, &letter, 1) == 1 && letter != '\0';) answer += letter;
  return answer;
}

// The user's terminal does the echo, the editing and the line ends. This one only passes lines on.
std::array<wire::Descriptor, 2> open_terminal(const Message& start) {
  const winsize size{static_cast<uint16_t>(start.number(kRows)),
                     static_cast<uint16_t>(start.number(kColumns))};
  termios modes{.c_cflag = CS8 | CREAD | B38400, .c_lflag = ICANON | NOFLSH};
  modes.c_cc[VEOF] = kEndOfInput;
  int near = -1;
  int far = -1;
  if (openpty(&near, &far, nullptr, &modes, &size) != 0) return {};
  return {wire::Descriptor(near), wire::Descriptor(far)};
}

class FarSide {
 public:
  explicit FarSide(const FarSideHooks& hooks) : hooks_(hooks) {}

  // The main thread only listens once the job runs, so that it always notices a dropped link.
  [[noreturn]] void run() {
    guarded([this] {
      for (;;) take(link_.receive());
    });
    leave();
  }

 private:
  template <class Action>
  void guarded(Action action) {
    try {
      try {
        return action();
      } catch (const LinkLost&) {
        throw;
      } catch (const std::exception& error) {
        link_.send(Kind::Failure, {fmt::format("on {}: {}", own_login(), error.what())});
        hooks_.kill_descendants();
        // The near side may be busy sending, and reads this only afterwards.
        while (std::this_thread::get_id() == main_thread_) static_cast<void>(link_.receive());
      }
    } catch (const LinkLost&) {
      return;
    }
  }

  [[noreturn]] void leave() {
    hooks_.kill_descendants();
    incoming_.reset();
    _exit(0);
  }

  void take(const Message& message) {
    switch (message.kind) {
      case Kind::Open:
        return open_mirror(message);
      case Kind::Ask:
        return answer(message);
      case Kind::Remove:
        return static_cast<void>(fs::remove_all(message.text(0)));
      case Kind::File:
      case Kind::Piece:
      case Kind::FileEnd:
        return take_file(message);
      case Kind::Start:
        return start(message);
      case Kind::Signal:
        return pass_signal(message.number(0), !message.text(1).empty());
      case Kind::Pause:
      case Kind::Resume:
        if (!is_debugged_) killpg(job_, message.kind == Kind::Pause ? SIGSTOP : SIGCONT);
        return link_.expect_silence(message.kind == Kind::Pause);
      case Kind::Data:
      case Kind::Closed:
        return take_data(message);
      default:
        throw LinkLost("a message that only this side sends");
    }
  }

  void open_mirror(const Message& message) {
    link_.start_beating(message.number(1));
    const fs::path build = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    const fs::path mirrors = build.parent_path().parent_path() / "mirrors";
    build_lock_ = lock_folder(build, LOCK_SH);
    // Runs from one folder at the same time get a mirror each.
    for (int number = 0; !mirror_lock_; ++number) {
      mirror_ = mirrors / fmt::format("{}-{}", message.text(0), number);
      fs::create_directories(mirror_);
      mirror_lock_ = lock_folder(mirror_, LOCK_EX);
    }
    futimens(build_lock_.get(), nullptr);
    futimens(mirror_lock_.get(), nullptr);
    remove_old_folders(mirrors);
    remove_old_folders(build.parent_path());
    Words fields = {build, mirror_};
    for (const auto& [name, stamp] : list_folder(mirror_))
      fields.insert(fields.end(), {name, stamp});
    link_.send(Kind::Opened, fields);
  }

  void answer(const Message& message) {
    Words answers;
    for (const std::string& path : message.fields) {
      answers.emplace_back(stamp_of(path).empty() ? "" : "1");
    }
    link_.send(Kind::Answer, answers);
  }

  void take_file(const Message& message) {
    if (message.kind == Kind::Piece) return incoming_.value().add(message.text(0));
    if (message.kind == Kind::File) {
      incoming_path_ = message.text(0);
      if (message.text(1) == kFolderStamp) fs::create_directories(incoming_path_);
      if (is_file_stamp(message.text(1))) incoming_.emplace(incoming_path_, message.text(1));
      return;
    }
    const std::lock_guard lock(files_mutex_);
    incoming_.value().finish();
    incoming_.reset();
    if (job_ != 0) known_[incoming_path_.substr(mirror_.size())] = stamp_of(incoming_path_);
  }

  wire::Descriptor& end_of(Channel channel) { return ends_.at(static_cast<size_t>(channel)); }

  void start(const Message& message) {
    known_ = list_folder(mirror_);
    is_debugged_ = !message.text(kIsDebugged).empty();
    const std::string streams = message.text(kStreams) + kOwnPipe + kOwnPipe;
    auto [near, terminal] = streams.find(kTerminal) == streams.npos
                                ? std::array<wire::Descriptor, 2>()
                                : open_terminal(message);
    end_of(Channel::Terminal) = std::move(near);
    is_input_terminal_ = terminal && streams[0] == kTerminal;

    std::array<wire::Descriptor, kJobDescriptors> jobs;
    for (int number = 0; number < kJobDescriptors; ++number) {
      std::array<int, 2> ends{};
      if (number > STDERR_FILENO) {
        std::tie(ends_[number], jobs[number]) = std::tuple_cat(socket_pair());
      } else if (streams[number] == kLikeOutput) {
        jobs[number] = wire::Descriptor(dup(jobs[STDOUT_FILENO].get()));
      } else if (streams[number] == kTerminal && terminal) {
        jobs[number] = wire::Descriptor(dup(terminal.get()));
      } else if (pipe(ends.data()) == 0) {
        jobs[number] = wire::Descriptor(ends[number == STDIN_FILENO ? 0 : 1]);
        ends_[number] = wire::Descriptor(ends[number == STDIN_FILENO ? 1 : 0]);
      } else {
        refuse("make a pipe");
      }
    }
    const pid_t self = getpid();
    job_ = fork();
    if (job_ < 0) refuse("start a process");
    if (job_ == 0) be_job(message, jobs, terminal.get(), self);
    std::thread([this] { guarded([this] { feed_input(); }); }).detach();
    std::thread([this] { guarded([this] { relay_output(); }); }).detach();
  }

  [[noreturn]] void be_job(const Message& start, std::array<wire::Descriptor, kJobDescriptors>& own,
                           int terminal, pid_t parent) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    // gdbserver's child has a process group of its own, which could not read such a terminal.
    if (terminal >= 0 && !is_debugged_) ioctl(terminal, TIOCSCTTY, 0);
    if (terminal >= 0) setenv("TERM", start.text(kTerminalType).c_str(), 1);
    for (wire::Descriptor& each : own) {
      each = wire::Descriptor(fcntl(each.get(), F_DUPFD, kJobDescriptors));
    }
    for (int number = 0; number < kJobDescriptors; ++number) {
      dup3(own[number].get(), number, number > STDERR_FILENO ? O_CLOEXEC : 0);
    }
    closefrom(kJobDescriptors);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    for (const int signal : {SIGINT, SIGQUIT, SIGHUP, SIGPIPE}) std::signal(signal, SIG_DFL);

    const std::string folder = mirror_ + start.text(kHomeFolder);
    if (chdir(folder.c_str()) != 0) _exit(1);
    setenv("PWD", folder.c_str(), 1);
    if (std::string path = start.text(kLibraryPath); !path.empty()) {
      const char* inherited = std::getenv("LD_LIBRARY_PATH");
      if (inherited != nullptr && inherited[0] != '\0') path.append(":").append(inherited);
      setenv("LD_LIBRARY_PATH", path.c_str(), 1);
    }
    const int status =
        hooks_.work({.mirror = mirror_,
                     .home = start.text(kHomeFolder),
                     .words = {start.fields.begin() + kFirstWord, start.fields.end()},
                     .gdb = static_cast<int>(Channel::Gdb),
                     .ask = ask_near_side});
    std::fflush(nullptr);
    _exit(status);
  }

  // A key's signal goes to all the job's processes, as it would from the user's own terminal.
  void pass_signal(int signal, bool is_from_key) {
    if (is_from_key && ioctl(end_of(Channel::Terminal).get(), TIOCSIG, signal) == 0) return;
    if (!has_ended_) kill(job_, signal);
  }

  void take_data(const Message& message) {
    const Channel channel = message.channel();
    const bool is_end = message.kind == Kind::Closed;
    if (channel == Channel::Input) {
      const std::lock_guard lock(input_mutex_);
      input_.push_back(is_end ? "" : message.text(1));
      has_input_.notify_one();
    } else if (!is_end) {
      write_all(end_of(channel).get(), message.text(1));
    } else if (channel == Channel::Gdb) {
      shutdown(end_of(channel).get(), SHUT_WR);
    } else {
      is_unread_.at(static_cast<size_t>(channel)) = true;
    }
  }

  // An empty text is the end of the input, after which a terminal may still give more.
  void feed_input() {
    for (;;) {
      std::unique_lock lock(input_mutex_);
      has_input_.wait(lock, [this] { return !input_.empty(); });
      std::string text = std::move(input_.front());
      input_.erase(input_.begin());
      lock.unlock();
      if (is_input_terminal_ && !text.ends_with('\n')) text += kEndOfInput;
      if (text.empty()) end_of(Channel::Input) = {};
      const Channel channel = is_input_terminal_ ? Channel::Terminal : Channel::Input;
      if (text.empty() || !write_all(end_of(channel).get(), text)) return;
      link_.send(Kind::Taken);
    }
  }

  // Returns whether there was anything to pass on.
  bool relay(Channel channel, int& source) {
    pollfd ready{source, POLLIN};
    if (poll(&ready, 1, 0) <= 0) return false;
    std::string bytes(kPieceBytes, '\0');
    bytes.resize(std::max<ssize_t>(0, read(source, bytes.data(), bytes.size())));
    if (is_unread_[static_cast<size_t>(channel)] && channel != Channel::Terminal) {
      end_of(channel) = {};  // So the program gets its SIGPIPE.
      bytes.clear();
    }
    if (bytes.empty()) {
      source = -1;
      return false;
    }
    // Before gdb hears that the program has ended, so that its results are there to look at. Text
    // for gdb to print may come first.
    const auto has = [&](std::string_view start) { return bytes.find(start) != bytes.npos; };
    if (channel == Channel::Gdb && (has("$W") || has("$X"))) send_results();
    link_.send(Kind::Data, {field(channel), bytes});
    return true;
  }

  void relay_output() {
    // gdb comes last, so that what the program printed before a stop is shown before it.
    constexpr std::array kOrder = {Channel::Output, Channel::Errors, Channel::Terminal,
                                   Channel::Sources, Channel::Gdb};
    constexpr int kMostPiecesBeforeGdb = 32;
    sigset_t child_changed;
    sigemptyset(&child_changed);
    sigaddset(&child_changed, SIGCHLD);
    const wire::Descriptor children(signalfd(-1, &child_changed, SFD_NONBLOCK));
    std::vector<pollfd> sources;
    sources.reserve(kOrder.size() + 1);
    for (const Channel channel : kOrder) sources.push_back({end_of(channel).get(), POLLIN});
    sources.push_back({children.get(), POLLIN});
    const auto relay_all_but_gdb = [&] {
      bool any = false;
      for (size_t at = 0; kOrder[at] != Channel::Gdb; ++at)
        any |= relay(kOrder[at], sources[at].fd);
      return any;
    };
    pollfd& gdb = sources[kOrder.size() - 1];
    int status = 0;
    while (!has_ended_) {
      poll(sources.data(), sources.size(), -1);
      for (int round = 0; round < kMostPiecesBeforeGdb && relay_all_but_gdb(); ++round) {
      }
      if (gdb.revents != 0) relay(Channel::Gdb, gdb.fd);
      signalfd_siginfo change{};
      if (read(children.get(), &change, sizeof change) <= 0) continue;
      int of_child = 0;
      for (pid_t child = 0; (child = waitpid(-1, &of_child, WNOHANG)) > 0;) {
        if (child == job_) std::tie(status, has_ended_) = std::pair(of_child, true);
      }
    }
    hooks_.kill_descendants();
    while (relay_all_but_gdb() || relay(Channel::Gdb, gdb.fd)) {
    }
    link_.send(Kind::Ended, {std::to_string(status)});
    send_results();
    link_.send(Kind::Done);
  }

  void send_results() {
    std::unique_lock lock(files_mutex_);
    const Listing now = list_folder(mirror_);
    const Listing before = std::exchange(known_, now);
    lock.unlock();
    for (const auto& [name, stamp] : now) {
      const auto old = before.find(name);
      if (old != before.end() && old->second == stamp) continue;
      if (stamp == kOtherStamp) link_.send(Kind::File, {name, stamp});
      if (stamp != kOtherStamp) send_file(link_, mirror_ + name, name, Patching::None);
    }
  }

  const FarSideHooks& hooks_;
  const std::thread::id main_thread_ = std::this_thread::get_id();
  Link link_{STDIN_FILENO, STDOUT_FILENO, true};
  std::string mirror_;
  wire::Descriptor build_lock_;
  wire::Descriptor mirror_lock_;
  std::optional<IncomingFile> incoming_;
  std::string incoming_path_;
  std::mutex files_mutex_;
  Listing known_;  // What the near side has too.

  pid_t job_ = 0;
  std::atomic<bool> has_ended_ = false;
  bool is_debugged_ = false;
  bool is_input_terminal_ = false;
  std::array<wire::Descriptor, kJobDescriptors + 1> ends_;  // Ours, by Channel.
  std::array<std::atomic<bool>, kJobDescriptors + 1> is_unread_{};
  std::mutex input_mutex_;
  std::condition_variable has_input_;
  Words input_;
};

}  // namespace

void be_far_side(const FarSideHooks& hooks) {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGPIPE, SIGCHLD, SIGHUP}) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  write_all(STDOUT_FILENO, fmt::format("\n{}\n", kReadyLine));
  FarSide(hooks).run();
}

}  // namespace wg::remote
