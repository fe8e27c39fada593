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
#include "forward/hooks.h"
#include "forward/kernel_reach.h"
#include "wire/mirroring.h"

namespace wg::forward {

class MirroredMemory;

// Make one for each process. Methods that take a Call are for that process's hooks, before they
// proceed.
class Mirror {
 public:
  // The server must outlive it. `is_debugged`: the program may be held still while a launch runs.
  Mirror(device::Server& server, Process& process, bool is_debugged = false);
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
    // Called once the launch has ended, in any way, while memory() still knows what it touched.
    std::function<void(const Outcome&)> on_end;
    bool only_looks = false;  // The launch does not start, and on_end is called at once.
  };

  // A kernel, with its module loaded on the software GPU.
  struct Kernel {
    std::shared_ptr<const ptx::LinkedModule> code;  // Null if there is no PTX.
    KernelReach reach;
    std::vector<wire::PlacedVariable> placed;  // Its module's.
    std::vector<Address> variables;            // Of those, the ones that it can reach.
    std::string why_not;                       // Why it cannot be run, if so.
    bool is_in_new_module = false;             // No kernel of that module was asked for before.
    uint64_t module = 0;
    wire::Handle handle = 0;
  };
  // Valid until the next call that takes a Call.
  const Kernel& kernel_of(Call& call, const Launch& launch);

  // Brings the allocations up to date, as the other methods do.
  void follow(Call& call);
  // Null before the first of those. It is another after a fault. For any thread.
  [[nodiscard]] std::shared_ptr<MirroredMemory> memory() const;

  // It first waits for the work that the GPU has been given.
  Outcome run(Call& call, const Launch& launch, const Plan& plan);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wg::forward
