// Warpglass's end of the forwarders in all the processes of one run.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "device/python_environment.h"
#include "forward/hooks.h"

namespace wg::forward {

struct ServiceOptions {
  wire::forwarded::Interests interests = 0;
  // A process's hooks, the outermost first, when it starts CUDA. The process outlives them.
  std::function<std::vector<std::unique_ptr<Hooks>>(Process&)> hooks_for;
  // As device::ServerOptions::tell_user.
  std::function<void(std::string_view)> tell_user;
};

// Serves any number of processes at once, from its own threads.
class Service {
 public:
  // Throws InputError.
  explicit Service(ServiceOptions options);
  ~Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  // The variables for the program. `folder` is lib/warpglass. With a purpose, Python's packages are
  // set up for it, as on the software GPU.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> environment(
      const std::string& folder, std::optional<device::Purpose> purpose) const;
  // For a process that is already running.
  [[nodiscard]] const std::string& socket_name() const;

  // Whether any process is connected now. For any thread.
  [[nodiscard]] bool has_clients() const;

  struct Outcome {
    bool failed = false;      // Warpglass could not do what a program needed, and has said why.
    bool any_client = false;  // Some process started CUDA.
  };
  // Call once the program has ended. Every on_end has returned by then.
  Outcome finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wg::forward
