// Runs chosen launches of a process that is on the real GPU on the software GPU.
//
// To the software GPU the mirror is one more client, with that process's pid, whose allocations and
// variables have the real GPU's addresses. So its observer and its tracer see an ordinary launch.
// A piece of memory is fetched when it is first touched.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/server.h"
#include "engine/kernel.h"
#include "forward/hooks.h"

namespace wg::forward {

// Make one for each process, and use it only within that process's on_launch.
class Mirror {
 public:
  // The server must outlive it.
  Mirror(device::Server& server, Process& process);
  ~Mirror();

  struct Outcome {
    enum class End : uint8_t {
      Finished,
      Faulted,  // The kernel's own fault, of which the server has told.
      NotRun,   // Or not to its end: see `why`.
    };

    End end = End::NotRun;
    std::string why;  // "it has no PTX"
  };

  struct Plan {
    // Whether a launch that finishes has its stores written to the GPU and its output printed, so
    // that it stands for the real one. Otherwise it leaves no trace.
    bool keeps_results = false;
    std::optional<std::chrono::milliseconds> time_limit;
  };

  // Call it before call.proceed(). It first waits for the work that the GPU has been given.
  Outcome run(Call& call, const Launch& launch, const Plan& plan);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wg::forward
