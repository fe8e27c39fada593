// The software GPU, as the processes of one run see it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wire/box.h"
#include "wire/devices.h"
#include "wire/socket.h"

namespace wg::device {

class Observer;
class Process;
class Tracer;

struct ServerOptions {
  uint32_t workers = 1;
  uint64_t seed = 0;
  // 90 for sm_90. With none, each process gets sm_90, or the newer one that its PTX needs.
  std::optional<uint32_t> architecture;
  // Gets each message for the user, one call at a time, from any thread. A message may have several
  // lines; it has no "warpglass: " in front and no newline at its end.
  std::function<void(std::string_view)> tell_user;
  Observer* observer = nullptr;  // Must outlive the server.
  // Launches that leave workers idle may run side by side, and the observer is ready for that.
  bool overlaps_launches = false;
  // The observer listens to each process and reports its faults, so the device tells only of its
  // own failures. Clients then send their stacks and watch the host's accesses.
  bool checking = false;
  // Gives the tracer of each process, when it makes its first CUDA call. Clients then time their
  // calls. Not together with `checking`.
  std::function<std::unique_ptr<Tracer>(int pid)> trace;
  // Caps device and managed memory together, and pinned memory by itself.
  std::optional<uint64_t> device_memory;
  static constexpr uint32_t kMostDevices = wire::kMostDevices;
  uint32_t devices = 1;  // They are all alike.
  // Hears of each copy or fill of the device's memory as its turn comes, under the process's lock.
  // `from` is empty unless the source is the device's too.
  std::function<void(Process&, const std::optional<wire::Place>& from, const wire::Place& to,
                     const wire::Extent&)>
      on_written = [](auto&&...) {};
};

// Serves any number of client processes at once, from its own threads. Its descriptors are closed
// on exec, and it leaves nothing on disk.
class Server {
 public:
  // Throws InputError if the architecture is not one that it can present.
  explicit Server(ServerOptions options);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // The variables that a client needs, besides those that load its library.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> environment() const;

  // For a client within this process, which stands for that other one. For any thread. Throws
  // InputError.
  [[nodiscard]] std::pair<wire::Descriptor, std::shared_ptr<Process>> connect_for(int pid);

  [[nodiscard]] bool is_checking() const;
  [[nodiscard]] bool is_profiling() const;
  // Whether any process is connected now. For any thread.
  [[nodiscard]] bool has_clients() const;

  struct Outcome {
    bool failed = false;      // Warpglass could not do what a program needed, and has said why.
    bool any_client = false;  // Some process made a CUDA call.
  };
  // Call once the program has ended. Reads what clients have already sent, then drops them.
  Outcome finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wg::device
