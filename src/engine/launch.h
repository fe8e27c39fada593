// One run of a kernel over a grid.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/fault.h"
#include "engine/kernel.h"
#include "engine/services.h"
#include "engine/watcher.h"

namespace wg::engine {

class Monitor;
class WorkerPool;

// The caller has checked these against the device's limits.
struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> arguments;  // Laid out as the kernel's parameters say.
  uint64_t id = 1;
  std::array<uint32_t, 32> environment{};
  uint32_t multiprocessors = 1;
  // How many blocks may have started and not finished. The engine keeps as few as it can, and
  // starts more only while all of those wait for something.
  uint32_t resident_blocks = 1024;
  // Other than 0, it picks another legal schedule.
  uint64_t seed = 0;
  Dim3 cluster;               // In blocks. It divides the grid.
  bool has_clusters = false;  // Somebody asked for them, if only of one block.
  bool starts_early = false;  // CUDA would let it start before the kernel ahead of it has ended.

  [[nodiscard]] uint64_t clusters() const { return grid.count() / cluster.count(); }
};

// A launch's whole state is plain data, with no host stack, so it can stop anywhere and go on
// later. Not thread-safe, but for interrupt().
class Launch {
 public:
  enum class Status : uint8_t {
    Finished,
    Failed,   // See fault(). The threads stay as they were, to be looked at.
    Stalled,  // Every started block spins on memory. Let other work run, then call run() again.
    Paused,   // A watcher asked for it, or interrupt() did.
  };

  // The kernel, the objects and the services must outlive the launch.
  Launch(const Kernel& kernel, LaunchConfig config, const ObjectTable& objects, Services& services);
  ~Launch();

  // Call these before the first run(). The launch then uses that many workers. A watched launch may
  // be given monitors too, and other ones between runs.
  void watch(std::span<Watcher* const> one_for_each_worker);
  void monitor(std::span<Monitor* const> one_for_each_worker);
  // Give the same pool each time. With one worker, the same input gives the same bits.
  // Throws InputError if a function that it reaches is damaged, or the kernel is past a limit.
  Status run(WorkerPool& workers);
  // Makes the run() that is under way, or else the next, return Paused soon. For any thread.
  void interrupt();

  [[nodiscard]] const Kernel& kernel() const;
  [[nodiscard]] const LaunchConfig& config() const;
  // After Failed: the fault of the lowest block that had one.
  [[nodiscard]] const Fault& fault() const;
  // Tolerated faults so far: the first at each instruction.
  [[nodiscard]] std::vector<Fault> warnings() const;

  // For a monitor's owner.
  [[nodiscard]] const LaunchContext& context() const;
  // Between runs: the blocks that have started and not finished, in order of rank.
  [[nodiscard]] std::vector<Block*> resident_blocks() const;
  // Between runs: makes the launch one that has Failed.
  void fail(Fault fault);
  [[nodiscard]] bool has_failed() const;

  // For a debugger, between runs of a launch that has one watcher.
  enum class BlockState : uint8_t { Waiting, Resident, Finished };
  [[nodiscard]] BlockState block_state(uint64_t block) const;
  // Starts the thread's block if it has not started. Nothing if that block has finished.
  [[nodiscard]] std::optional<ThreadView> thread(ThreadId id);
  // From now on this thread's warp runs whenever it can, and others only while it waits or spins.
  void prefer(std::optional<ThreadId> id);
  // Runs that thread's warp alone. Stalled means that the warp waits, spins or has exited.
  Status run_warp(ThreadId id);

  // From now on interrupt() only makes take_interrupt() true, once. The schedule then depends on
  // nothing but these calls and where the watcher pauses.
  void leave_interrupts_to_watcher();
  [[nodiscard]] bool take_interrupt();
  [[nodiscard]] Monitor* only_monitor() const;
  // Everything but global memory and the services' state.
  struct Snapshot;
  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot() const;
  [[nodiscard]] uint64_t snapshot_bytes() const;
  void restore(const Snapshot& snapshot);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wg::engine
