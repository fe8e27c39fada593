#include "device/server.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <cerrno>
#include <list>
#include <random>
#include <thread>

#include "device/context.h"
#include "error/error.h"

namespace wg::device {
namespace {

std::string random_name() {
  std::random_device random;
  return fmt::format("warpglass-{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

// One process, and the thread that reads its requests.
struct Client {
  std::weak_ptr<Context> context;
  std::atomic<bool> served = false;
  std::thread thread;
};

}  // namespace

struct Server::State {
  explicit State(ServerOptions options) : gpu(std::move(options)) {}

  void accept_clients();
  std::shared_ptr<Context> add_client(wire::Descriptor socket, int pid);

  Gpu gpu;
  const std::string name = random_name();
  const wire::Descriptor listener = wire::listen_at(name);
  std::atomic<size_t> connected = 0;
  std::mutex clients_mutex;  // Held to add one.
  std::list<Client> clients;
  bool any_client = false;
  std::thread acceptor;
};

void Server::State::accept_clients() {
  try {
    while (true) {
      wire::Descriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!socket && errno == EINVAL) return;  // finish() has shut the listener.
      if (!socket && (errno == EINTR || errno == ECONNABORTED)) continue;
      check_system(static_cast<bool>(socket), "serve another process");
      if (const std::optional<int> pid = wire::trusted_peer(socket.get())) {
        add_client(std::move(socket), *pid);
      }
    }
  } catch (const InputError& error) {
    gpu.reporter.fail(error.what());
    // Those who come later are turned away, not left waiting.
    shutdown(listener.get(), SHUT_RDWR);
    while (wire::Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC))) {
    }
  }
}

std::shared_ptr<Context> Server::State::add_client(wire::Descriptor socket, int pid) {
  const std::lock_guard lock(clients_mutex);
  clients.remove_if([](Client& client) {
    const bool served = client.served;
    if (served) client.thread.join();
    return served;
  });
  any_client = true;
  auto context = std::make_shared<Context>(gpu, std::move(socket), pid);
  Client& client = clients.emplace_back();
  client.context = context;
  ++connected;
  client.thread = std::thread([this, &client, context] {
    context->serve();
    --connected;
    client.served = true;
  });
  return context;
}

Server::Server(ServerOptions options) {
  if (options.architecture) (void)architecture(*options.architecture);
  state_ = std::make_unique<State>(std::move(options));
  check_system(static_cast<bool>(state_->listener), "open the device's socket");
  state_->acceptor = std::thread([this] { state_->accept_clients(); });
}

Server::~Server() { finish(); }

std::vector<std::pair<std::string, std::string>> Server::environment() const {
  return {{wire::kSocketVariable, state_->name}};
}

std::pair<wire::Descriptor, std::shared_ptr<Process>> Server::connect_for(int pid) {
  std::array<int, 2> ends{};
  check_system(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
               "serve another process");
  wire::Descriptor own(ends[0]);
  return {std::move(own), state_->add_client(wire::Descriptor(ends[1]), pid)};
}

bool Server::is_checking() const { return state_->gpu.options.checking; }

bool Server::is_profiling() const { return state_->gpu.options.trace != nullptr; }

bool Server::has_clients() const { return state_->connected != 0; }

Server::Outcome Server::finish() {
  if (state_->acceptor.joinable()) {
    shutdown(state_->listener.get(), SHUT_RDWR);
    state_->acceptor.join();
  }
  for (Client& client : state_->clients) {
    if (const std::shared_ptr<Context> context = client.context.lock()) context->stop();
  }
  for (Client& client : state_->clients) client.thread.join();
  state_->clients.clear();
  return {state_->gpu.reporter.failed(), state_->any_client};
}

}  // namespace wg::device
