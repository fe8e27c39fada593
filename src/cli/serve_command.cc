// `warpglass serve`: listens for gdb, and gives each connection a process of its own.
//
// This process never waits for one peer, and reads only the first packet of each. So whatever a
// peer sends, and however it goes away, it can spoil no more than its own session.
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <list>

#include "cli/commands.h"
#include "cli/ending.h"
#include "cli/process_tree.h"
#include "cli/program_file.h"
#include "cli/program_run.h"
#include "cli/setup.h"
#include "cli/stub_keeper.h"
#include "debug/remote/greeting.h"
#include "debug/stub.h"
#include "error/error.h"
#include "remote/survey.h"

namespace wg::cli {
namespace {

constexpr size_t kMostPeers = 64;
constexpr size_t kMostSessions = 16;
constexpr size_t kMostGreetingBytes = 4096;
constexpr int kEndRequest = SIGUSR1;

std::string holder_of(const remote::Endpoint& wanted) {
  for (const remote::Listener& each : remote::Survey::of_this_machine().listeners) {
    const bool overlaps = each.at.host == wanted.host || remote::is_wildcard(each.at.host) ||
                          remote::is_wildcard(wanted.host);
    if (each.at.port == wanted.port && overlaps) return each.holder();
  }
  return "a connection that is open or still closing";
}

wire::Descriptor open_listener(const std::string& text) {
  const bool is_port_alone = text.find_first_not_of("0123456789") == text.npos;
  remote::Endpoint wanted = remote::Endpoint::parse(is_port_alone ? ":" + text : text);
  if (!wanted.port) {
    throw InputError(
        fmt::format("`{0}` has no port.\n  Say `warpglass serve {0}:2345 PROGRAM`.", wanted.host));
  }
  const remote::Resolution found = remote::resolve(wanted.host.empty() ? "127.0.0.1" : wanted.host);
  if (found.addresses.empty()) {
    throw InputError(fmt::format("the name {} was not found: {}.", wanted.host, found.error));
  }
  remote::Attempt attempt;
  for (const std::string& address : found.addresses) {
    wanted.host = address;
    attempt = remote::listen_on(address, *wanted.port);
    if (attempt.socket) return std::move(attempt.socket);
    if (attempt.error != EADDRNOTAVAIL && attempt.error != EAFNOSUPPORT) break;
  }
  std::string why = fmt::format("{}.", std::strerror(attempt.error));
  if (attempt.error == EADDRINUSE) {
    why = fmt::format("the port is in use by {}.\n  End that, or name another port.",
                      holder_of(wanted));
  } else if (attempt.error == EADDRNOTAVAIL) {
    why =
        "that is not an address of this machine.\n  HOST is where the server listens, not where "
        "gdb is. Leave it out, and use an ssh tunnel.";
  } else if (attempt.error == EACCES) {
    why += "\n  Ports below 1024 are root's. Name a higher one.";
  }
  throw InputError(fmt::format("cannot listen on {}: {}", wanted.text(), why));
}

// A build that was copied to a bare machine has brought one.
std::string find_gdbserver() {
  const std::string own = std::filesystem::path(client_library()).parent_path() / "gdbserver";
  return !find_on_path("gdbserver") && access(own.c_str(), X_OK) == 0 ? own
                                                                      : find_tool("gdbserver");
}

void announce(const remote::Endpoint& at) {
  const std::string login = remote::own_login();
  if (remote::is_loopback(at.host)) {
    tell_user(
        fmt::format("listening on {0}, which only this machine can reach.\n"
                    "  From another, open a tunnel:  ssh -N -L {1}:{0} {2}\n"
                    "  Then, in warpglass gdb:       target remote localhost:{1}",
                    at.text(), *at.port, login));
    return;
  }
  const std::string name =
      remote::is_wildcard(at.host) ? login.substr(login.find('@') + 1) : at.host;
  tell_user(fmt::format(
      "warning: gdb's protocol has no login and no encryption. Whoever can reach this port can run "
      "any command as you.\n  `warpglass serve :{}` with an ssh tunnel is safer.",
      *at.port));
  tell_user(fmt::format("listening on {}.\n  In warpglass gdb:  target remote {}", at.text(),
                        remote::Endpoint{name, at.port}.text()));
}

class Server {
 public:
  Server(wire::Descriptor listener, debug::StubOptions options)
      : listener_(std::move(listener)), options_(std::move(options)) {
    sigset_t taken;
    sigemptyset(&taken);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
      struct sigaction inherited {};
      sigaction(signal, nullptr, &inherited);
      if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) sigaddset(&taken, signal);
    }
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, kEndRequest);
    signals_ = wire::Descriptor(signalfd(-1, &taken, SFD_CLOEXEC));
    sigaddset(&taken, SIGPIPE);
    sigprocmask(SIG_BLOCK, &taken, &inherited_mask_);
    std::signal(SIGCHLD, SIG_DFL);
    // A shell can leave us children of its own, such as the `tee` of `> >(tee log)`.
    earlier_ = descendants([](const Descendant&) { return false; });
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  ~Server() {
    peers_.clear();
    end_strays();
  }

  // Returns after gdb's `monitor exit`. Throws Killed.
  void run() {
    while (last_session_ == 0 || is_session(last_session_)) {
      std::vector<pollfd> sources = {{signals_.get(), POLLIN}, {listener_.get(), POLLIN}};
      for (const Peer& peer : peers_) {
        sources.push_back(
            {peer.socket.get(), peer.session == 0 ? short{POLLIN} : short{POLLRDHUP}});
      }
      if (poll(sources.data(), sources.size(), -1) <= 0) continue;
      auto source = sources.begin() + 2;
      for (Peer& peer : peers_) {
        if ((source++)->revents != 0) peer.is_over = peer.session != 0 || !hear(peer);
      }
      if (sources[0].revents != 0) take_signal();
      drop_peers();
      if (sources[1].revents != 0) accept_peer();
    }
  }

 private:
  struct Peer {
    wire::Descriptor socket;
    std::string name;
    std::string greeting;
    pid_t session = 0;
    bool is_over = false;
  };

  [[nodiscard]] bool is_session(pid_t pid) const {
    return std::ranges::count(peers_, pid, &Peer::session) != 0;
  }

  void accept_peer() {
    wire::Descriptor socket = remote::accept_from(listener_.get());
    if (!socket) return;
    if (peers_.size() == kMostPeers) peers_.erase(std::ranges::find(peers_, 0, &Peer::session));
    std::string name = remote::other_end(socket.get()).host;
    peers_.push_back({std::move(socket), std::move(name)});
  }

  // Returns whether the connection goes on.
  bool hear(Peer& peer) {
    std::array<char, kMostGreetingBytes> bytes;
    const ssize_t count = recv(peer.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count <= 0) return count < 0 && errno == EAGAIN;
    peer.greeting.append(bytes.data(), count);
    const debug::Greeting greeting = peer.greeting.size() > kMostGreetingBytes
                                         ? debug::Greeting::Other
                                         : debug::classify_greeting(peer.greeting);
    if (greeting == debug::Greeting::Unfinished) return true;
    if (greeting == debug::Greeting::Gdb) return start_session(peer);
    if (greeting == debug::Greeting::Doctor) {
      send(peer.socket.get(), debug::kDoctorsAnswer.data(), debug::kDoctorsAnswer.size(),
           MSG_DONTWAIT | MSG_NOSIGNAL);
    } else if (strangers_++ == 0) {  // Once, since a full stderr would stop us.
      tell_user(fmt::format("dropped a connection from {}, which did not speak gdb's protocol.",
                            peer.name));
    }
    return false;
  }

  bool start_session(Peer& peer) {
    if (peers_.size() - std::ranges::count(peers_, 0, &Peer::session) >= kMostSessions) {
      tell_user(fmt::format("turned {} away: {} sessions are open.", peer.name, kMostSessions));
      return false;
    }
    tell_user(fmt::format("gdb has connected from {}.", peer.name));
    const pid_t server = getpid();
    const pid_t session = fork();
    if (session == 0) be_session(std::move(peer), server);
    if (session < 0) tell_user(fmt::format("cannot start a process: {}.", std::strerror(errno)));
    peer.session = std::max(session, 0);
    return session > 0;
  }

  [[noreturn]] void be_session(Peer peer, pid_t server) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != server) _exit(0);
    peers_.clear();
    listener_ = {};
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    // A shell has its background jobs ignore this, and gdb stops the program with it.
    std::signal(SIGINT, SIG_DFL);
    options_.greeting = peer.greeting;
    options_.end_server = [server, session = getpid()] {
      sigqueue(server, kEndRequest, {.sival_int = session});
    };
    try {
      keep_stub();
      debug::serve_gdb(std::move(peer.socket), options_);
    } catch (const std::exception& error) {
      tell_user(error.what());
    }
    _exit(0);
  }

  void take_signal() {
    signalfd_siginfo taken{};
    if (read(signals_.get(), &taken, sizeof taken) <= 0) return;
    if (taken.ssi_signo == kEndRequest) {
      last_session_ = taken.ssi_code == SI_QUEUE ? taken.ssi_int : getpid();
      return;
    }
    if (taken.ssi_signo != SIGCHLD) throw Killed{static_cast<int>(taken.ssi_signo)};
    for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) > 0;) {
      for (Peer& peer : peers_) peer.is_over |= peer.session == ended;
    }
  }

  void drop_peers() {
    for (auto peer = peers_.begin(); peer != peers_.end();) {
      if (!peer->is_over) {
        ++peer;
        continue;
      }
      const Peer gone = std::move(*peer);
      peer = peers_.erase(peer);
      if (gone.session == 0) continue;
      end_strays();
      tell_user(fmt::format("the session with {} has ended, and its program with it.", gone.name));
    }
  }

  void end_strays() const {
    kill_descendants([this](const Descendant& process) {
      return is_session(process.pid) ||
             std::ranges::count(earlier_, process.pid, &Descendant::pid) != 0;
    });
  }

  wire::Descriptor listener_;
  debug::StubOptions options_;
  wire::Descriptor signals_;
  sigset_t inherited_mask_{};
  std::vector<Descendant> earlier_;
  std::list<Peer> peers_;
  pid_t last_session_ = 0;  // The one that asked us to end.
  uint64_t strangers_ = 0;
};

}  // namespace

int serve_command(const Request& request) {
  if (request.words.size() < 2) {
    throw InputError(
        "`serve` needs a port and a program.\n  Name them, as in `warpglass serve :2345 ./app`.");
  }
  wire::Descriptor listener = open_listener(request.words[0]);
  const remote::Endpoint at = remote::own_end(listener.get());
  const std::string program = program_of(request, request.words[1]);
  check_program_for(request, program);
  Server server(std::move(listener),
                {.gdbserver = find_gdbserver(),
                 .client_library = client_library(),
                 .device = server_options(request),
                 .checks = debugger_checks(request),
                 .program = std::filesystem::absolute(program).lexically_normal(),
                 .arguments = {request.words.begin() + 2, request.words.end()},
                 .real_gpu = debugger_launches(request)});
  announce(at);
  server.run();
  return 0;
}

}  // namespace wg::cli
