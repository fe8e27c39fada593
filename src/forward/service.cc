#include "forward/service.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <list>
#include <random>
#include <thread>

#include "device/client_environment.h"
#include "device/shared_file.h"
#include "forward/watched_process.h"

namespace wg::forward {
namespace {

namespace fwd = wire::forwarded;

std::string random_name() {
  std::random_device random;
  return fmt::format("warpglass-gpu-{:08x}{:08x}{:08x}", random(), random(), random());
}

std::string before_inherited(const std::string& first, const char* variable) {
  const char* rest = std::getenv(variable);
  return rest != nullptr && *rest != '\0' ? first + ":" + rest : first;
}

// One socket, and the thread that serves it.
struct Line {
  wire::Descriptor socket;
  std::atomic<bool> is_served = false;
  std::thread thread;
};

}  // namespace

struct Service::State {
  explicit State(ServiceOptions given) : options(std::move(given)), reporter(options.tell_user) {}

  void accept_lines();
  void serve(int socket, int pid);

  const ServiceOptions options;
  device::Reporter reporter;
  const std::string name = random_name();
  const wire::Descriptor listener = wire::listen_at(name);
  std::mutex mutex;
  std::map<int, std::shared_ptr<WatchedProcess>> processes;
  std::atomic<bool> any_client = false;
  std::list<Line> lines;  // The acceptor's alone, until it has been joined.
  std::thread acceptor;
};

void Service::State::accept_lines() {
  while (true) {
    wire::Descriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket && (errno == EINTR || errno == ECONNABORTED)) continue;
    if (!socket) {
      if (errno != EINVAL) reporter.fail("cannot serve another thread: too many files are open.");
      shutdown(listener.get(), SHUT_RDWR);
      return;
    }
    const std::optional<int> pid = wire::trusted_peer(socket.get());
    if (!pid) continue;
    lines.remove_if([](Line& line) { return line.is_served && (line.thread.join(), true); });
    Line& line = lines.emplace_back();
    line.socket = std::move(socket);
    line.thread = std::thread([this, &line, pid = *pid] {
      serve(line.socket.get(), pid);
      shutdown(line.socket.get(), SHUT_RDWR);
      line.is_served = true;
    });
  }
}

// A process's first socket is its lifeline, on which nothing more is said.
void Service::State::serve(int socket, int pid) {
  Conversation conversation(socket);
  std::shared_ptr<WatchedProcess> process;
  bool is_lifeline = false;
  try {
    is_lifeline = wire::Decoder(conversation.receive()).read<bool>();
    std::unique_lock lock(mutex);
    if (is_lifeline) {
      any_client = true;
      processes[pid] = std::make_shared<WatchedProcess>(pid, options, reporter);
    }
    if (!processes.contains(pid)) return;
    process = processes.at(pid);
    lock.unlock();
    conversation.tell(fwd::Finish{});
    while (true) process->serve(conversation, conversation.receive());
  } catch (const ProcessGone&) {
    if (!is_lifeline || !process) return;
  } catch (const wire::Malformed& error) {
    return reporter.fail(fmt::format("dropped process {}, which sent {}.", pid, error.what()));
  } catch (const std::bad_alloc&) {
    return reporter.fail(fmt::format("ran out of memory while serving process {}.", pid));
  }
  process->end();
  const std::lock_guard lock(mutex);
  if (const auto own = processes.find(pid); own != processes.end() && own->second == process) {
    processes.erase(own);
  }
}

Service::Service(ServiceOptions options) : state_(std::make_unique<State>(std::move(options))) {
  device::check_system(static_cast<bool>(state_->listener), "open a socket for the real GPU");
  state_->acceptor = std::thread([this] { state_->accept_lines(); });
}

Service::~Service() { finish(); }

std::vector<std::pair<std::string, std::string>> Service::environment(
    const std::string& folder, std::optional<device::Purpose> purpose) const {
  const std::string library =
      device::preloadable_path(folder + "/libwarpglass-forwarding-client.so");
  std::vector<std::pair<std::string, std::string>> variables{
      {fwd::kSocketVariable, state_->name},
      {fwd::kInterestsVariable, std::to_string(state_->options.interests)},
      {"LD_PRELOAD", before_inherited(library, "LD_PRELOAD")},
      // AddressSanitizer otherwise refuses to start when any library is loaded before its own.
      {"ASAN_OPTIONS", before_inherited("verify_asan_link_order=0", "ASAN_OPTIONS")}};
  if (!purpose) return variables;
  for (auto& variable : device::python_environment(folder + "/", "", *purpose)) {
    const std::string& name = variable.first;
    const bool chooses_driver = name == "NUMBA_CUDA_DRIVER" || name == "TRITON_LIBCUDA_PATH";
    // A debugger gains nothing by it, and a model may not fit or capture graphs without its pool.
    const bool is_needless =
        name == "PYTORCH_NO_CUDA_MEMORY_CACHING" && *purpose != device::Purpose::Check;
    if (!chooses_driver && !is_needless) variables.push_back(std::move(variable));
  }
  return variables;
}

const std::string& Service::socket_name() const { return state_->name; }

bool Service::has_clients() const {
  const std::lock_guard lock(state_->mutex);
  return !state_->processes.empty();
}

Service::Outcome Service::finish() {
  if (state_->acceptor.joinable()) {
    shutdown(state_->listener.get(), SHUT_RDWR);
    state_->acceptor.join();
  }
  for (Line& line : state_->lines) shutdown(line.socket.get(), SHUT_RDWR);
  for (Line& line : state_->lines) line.thread.join();
  state_->lines.clear();
  return {state_->reporter.failed(), state_->any_client};
}

}  // namespace wg::forward
