// The seam through which debuggers, checkers and profilers see the device.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "device/events.h"
#include "engine/kernel.h"
#include "engine/launch.h"
#include "engine/object_table.h"

namespace wg::device {

class Clocks;
class ShaderDebugger;

// One client process. Every method is for any thread, and is safe after the process has ended.
class Process {
 public:
  virtual ~Process() = default;

  [[nodiscard]] virtual int pid() const = 0;
  // Of each device that it sees, the number in the run.
  [[nodiscard]] virtual std::vector<int32_t> device_ids() = 0;
  // To ask which object an address belongs to. Reach the bytes through read() and write().
  [[nodiscard]] virtual const engine::ObjectTable& objects() const = 0;
  // Global and constant memory. False if no one live object holds all the bytes.
  [[nodiscard]] virtual bool read(engine::Address address, std::span<std::byte> into) = 0;
  [[nodiscard]] virtual bool write(engine::Address address, std::span<const std::byte> from) = 0;
  // Whether anything would happen even if the process stood still: a request that it has sent is
  // not yet handled, or one of its launches is waiting for a turn or running, and has not stalled.
  [[nodiscard]] virtual bool busy() = 0;

  struct Standstill {
    uint32_t launches = 0;          // Those that have started and not ended, stalled or not.
    uint64_t stamp = 0;             // Changes whenever a request is handled or a launch ends.
    bool has_free_threads = false;  // Some thread of the program's is not waiting for the device.
  };
  // Nothing unless a thread waits for the device, and nothing but kernels is under way. Not for a
  // Listener's methods, since it takes the process's lock.
  [[nodiscard]] virtual std::optional<Standstill> standstill() = 0;
};

// What a Listener has to work with. It all outlives the listener.
struct Subject {
  Process& process;
  Clocks& clocks;
  uint32_t workers = 1;
};

// Events come from several threads at once.
class Observer {
 public:
  virtual ~Observer() = default;

  // At the process's first CUDA call, which waits for this to return.
  virtual void on_connect(const std::shared_ptr<Process>& /*process*/) {}
  // Only with ServerOptions::checking, and it may then not give null. It comes before on_connect.
  [[nodiscard]] virtual std::unique_ptr<Listener> listen(const Subject& /*subject*/) {
    return nullptr;
  }
  // The process has ended, or called exec. A launch of its that is inside run() has been
  // interrupted; the observer should now let that run() return.
  virtual void on_disconnect(Process& /*process*/) {}
  // The module's variables have their places and first values, and none of its kernels has run.
  // The CUDA call that first needed the module waits for this to return.
  virtual void on_module(Process& /*process*/,
                         const std::shared_ptr<const engine::LoadedModule>& /*module*/) {}

  // Whoever chooses which of the process's shaders run here. With nobody, all do.
  [[nodiscard]] virtual ShaderDebugger* shader_debugger(Process& /*process*/) { return nullptr; }

  // Runs a launch, on the one thread that runs all launches. It may block for any time: requests
  // are still served, but no stream's work goes on. After Stalled or Paused the device lets other
  // work run and calls this again with the same launch, unless its process has ended or another of
  // its kernels has faulted. The device itself interrupts a launch to stop it or to let other work
  // have a turn.
  virtual engine::Launch::Status run(Process& /*process*/, engine::Launch& launch,
                                     engine::WorkerPool& workers) {
    return launch.run(workers);
  }
  // Before the first run() of a launch: the time to call Launch::watch.
  virtual void on_launch_start(Process& /*process*/, engine::Launch& /*launch*/) {}
  // After run() gave Failed: the user has been told why, and the process has not yet seen the
  // error. It may block, as run() may.
  virtual void on_failure(Process& /*process*/, engine::Launch& /*launch*/) {}
  // The launch has finished, failed or been abandoned, and is about to be destroyed.
  virtual void on_launch_end(Process& /*process*/, engine::Launch& /*launch*/) {}
  // Just before that, if it has finished. It lives on for as long as the observer holds it and its
  // process.
  virtual void on_finished(const std::shared_ptr<engine::Launch>& /*launch*/) {}
};

}  // namespace wg::device
