#include "client/forwarding/link.h"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "client/forwarding/commands.h"
#include "client/forwarding/holdings.h"
#include "client/stack.h"
#include "wire/frame.h"
#include "wire/socket.h"
#include "wire/spinner.h"

// `warpglass gdb -p` writes the name of its socket here.
extern "C" {
// NOLINTNEXTLINE(bugprone-reserved-identifier): exports.map shows only CUDA's own kinds of name.
[[gnu::visibility("default")]] volatile char __cudaDebuggerSocket[108];
}

namespace wg::client::forwarding {
namespace {

// One connection of the process's. Warpglass takes the end of its lifeline for the process's end.
struct Session {
  std::string name;
  fwd::Interests interests = 0;
  wire::Descriptor lifeline;
  std::atomic<bool> is_lost = false;
  std::mutex mutex;
  std::map<std::pair<Stack, std::string>, uint64_t> stacks;
};

// One thread's.
struct Line {
  const Session* session = nullptr;
  wire::Descriptor socket;
  wire::FrameReader reader;
  wire::Spinner spinner;
  std::set<uint64_t> described;
};

// Sessions are never freed, since other threads may be in the middle of a call.
std::atomic<Session*> session = nullptr;
std::atomic<bool> has_begun = false;

// Programs call CUDA from their destructors, after those of thread_local objects.
Line& own_line() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void* line) { delete static_cast<Line*>(line); });
    return made;
  }();
  if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new Line);
  return *static_cast<Line*>(pthread_getspecific(key));
}

template <class Write>
bool send(int socket, Write write) {
  return wire::send_all(socket, wire::make_frame(wire::kNoTicket, write));
}

std::optional<wire::Frame> receive(wire::FrameReader& reader, int socket, wire::Spinner& spinner) {
  while (true) {
    if (std::optional<wire::Frame> frame = reader.next()) return frame;
    pollfd input{socket, POLLIN};
    spinner.spin_until([&] { return poll(&input, 1, 0) > 0; });
    if (!reader.fill(socket)) return std::nullopt;
  }
}

// Its first message says what it is for, and gets an empty reply.
wire::Descriptor open_socket(const std::string& name, bool is_lifeline) {
  wire::Descriptor socket = wire::connect_to(name);
  wire::FrameReader reader;
  wire::Spinner spinner;
  const bool is_open =
      socket && wire::trusted_peer(socket.get()) &&
      send(socket.get(), [&](wire::Bytes& body) { wire::encode(is_lifeline, body); }) &&
      receive(reader, socket.get(), spinner);
  return is_open ? std::move(socket) : wire::Descriptor();
}

bool begin_session(std::string name, fwd::Interests interests) {
  wire::Descriptor lifeline = open_socket(name, true);
  if (!lifeline) return false;
  session = new Session{std::move(name), interests, std::move(lifeline)};
  return true;
}

// A child must not keep its parent's lifeline open. It may go on to start CUDA itself.
void leave_session_to_parent() {
  if (Session* parents = session.exchange(nullptr)) parents->lifeline = {};
  own_line().socket = {};
  has_begun = false;
}

void tell_of_exit(int status, void* /*unused*/) {
  if (session == nullptr || !is_wanted(fwd::kCodeAndMemory)) return;
  tell(caller_of("exit"), fwd::Exit{status, holdings().held_by_variables()});
}

void accept_debugger() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::string name;
  for (volatile char& letter : __cudaDebuggerSocket) {
    if (letter == '\0') break;
    name += letter;
  }
  if (name.empty()) return;
  if (first_interests() != 0) {
    dprintf(STDERR_FILENO,
            "warpglass: gdb cannot stop in the kernels of %s, which is already being watched.\n  "
            "Start it with `warpglass run --gpu`, and no other option.\n",
            program_invocation_name);
  } else if (begin_session(name, fwd::kForDebugger)) {
    holdings().tell_of_all();
  }
  __cudaDebuggerSocket[0] = '\0';
}

void add_stack(Session& current, Line& line, fwd::Caller& caller) {
  // A HostAccess is no call, and is told from a signal's handler.
  std::pair key(caller.function.empty() ? interrupted_stack().value_or(Stack()) : current_stack(),
                caller.function);
  std::unique_lock lock(current.mutex);
  caller.stack = current.stacks.try_emplace(key, current.stacks.size() + 1).first->second;
  lock.unlock();
  if (line.described.insert(caller.stack).second) {
    caller.new_stack.push_back(describe(key.first, caller.function.c_str()));
  }
}

// Nothing if Warpglass goes first. `result` is then what the call has come to, if anything.
std::optional<wire::Error> serve(Line& line, Exchange& talk, std::optional<wire::Error>& result) {
  Commands commands;
  while (const std::optional<wire::Frame> frame =
             receive(line.reader, line.socket.get(), line.spinner)) {
    std::optional<wire::Error> finished;
    fwd::Answer answer;
    // NOLINTNEXTLINE(performance-unnecessary-value-param): some commands are moved from.
    wire::Decoder(frame->body).visit_alternative<fwd::Command>([&]<class Command>(Command command) {
      if constexpr (std::is_same_v<Command, fwd::Finish>) {
        if (!command.event.empty()) talk.event = std::move(command.event);
        finished = command.proceeds ? talk.make(talk.event) : command.error;
      } else if constexpr (std::is_same_v<Command, fwd::Proceed>) {
        talk.event = std::move(command.event);
        result = talk.make(talk.event);
        answer = {*result, {talk.event}};
      } else {
        answer = commands.carry_out(std::move(command));
        if constexpr (std::is_same_v<Command, fwd::Commit>) result = answer.error;
      }
    });
    if (finished) return finished;
    if (!send(line.socket.get(), [&](wire::Bytes& body) { wire::encode(answer, body); })) break;
  }
  return std::nullopt;
}

}  // namespace

fwd::Interests first_interests() {
  static const fwd::Interests interests = [] {
    const char* text = std::getenv(fwd::kInterestsVariable);
    return text != nullptr ? std::strtoul(text, nullptr, 10) : 0;
  }();
  return interests;
}

void introduce_process() {
  if (has_begun) return;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (has_begun) return;
  [[maybe_unused]] static const bool is_registered =
      pthread_atfork(nullptr, nullptr, leave_session_to_parent) == 0 &&
      on_exit(tell_of_exit, nullptr) == 0;
  const char* name = std::getenv(fwd::kSocketVariable);
  if ((name == nullptr || !begin_session(name, first_interests())) && first_interests() != 0) {
    dprintf(STDERR_FILENO,
            "warpglass: %s cannot reach warpglass, so it runs unwatched.\n  It must run while "
            "warpglass does, as the same user, in the same network namespace, and with %s kept in "
            "its environment.\n",
            program_invocation_name, fwd::kSocketVariable);
  }
  has_begun = true;
}

bool is_wanted(fwd::Interests interest) {
  introduce_process();
  if (__cudaDebuggerSocket[0] != '\0') accept_debugger();
  const Session* current = session;
  return current != nullptr && (current->interests & interest) != 0 && !current->is_lost;
}

fwd::Caller caller_of(std::string_view symbol) {
  fwd::Caller caller{.function = std::string(plain_name(symbol)),
                     .thread = static_cast<uint64_t>(gettid())};
  if (call_driver("cuCtxGetCurrent", &caller.context) == 0 && caller.context != 0) {
    (void)call_driver("cuCtxGetDevice", &caller.device);
  }
  return caller;
}

wire::Error exchange(fwd::Caller caller, Exchange& talk) {
  Session& current = *session;
  Line& line = own_line();
  const int saved_errno = errno;
  if (line.session != &current) line = {&current, open_socket(current.name, false)};
  if ((current.interests & fwd::kStacks) != 0) add_stack(current, line, caller);

  std::optional<wire::Error> result;
  const bool is_sent = line.socket && send(line.socket.get(), [&](wire::Bytes& body) {
                         wire::encode(caller, body);
                         wire::encode(talk.kind, body);
                         body.insert(body.end(), talk.event.begin(), talk.event.end());
                       });
  const std::optional<wire::Error> finished = is_sent ? serve(line, talk, result) : std::nullopt;
  errno = saved_errno;
  if (finished) return *finished;
  current.is_lost = true;
  return result ? *result : talk.make(talk.event);
}

}  // namespace wg::client::forwarding
