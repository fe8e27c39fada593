// How a checker sees a process, a launch and each worker's part in it. Checkers are blind to each
// other.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "check/scene.h"

namespace wg::check {

class Probe;

// One launch, as it begins.
struct LaunchScene {
  Scene& scene;
  engine::Launch& launch;
  std::shared_ptr<const device::Operation> operation;
  uint32_t workers = 1;
  // False if the user's filters leave it out. Its findings are then dropped, so a checker need only
  // keep up what later launches depend on.
  bool is_chosen = true;

  [[nodiscard]] report::Place place(report::Role role, std::string what, Site site) const;
  [[nodiscard]] report::Place place(report::Role role, std::string what, Site site,
                                    engine::ThreadId thread) const;
  [[nodiscard]] report::Thread thread_of(engine::ThreadId thread) const;
  // For a stack that is innermost first.
  [[nodiscard]] Site site_of(std::span<const engine::CodePlace> stack) const;
  // Adds the kernel's name and the place of the launch, and hands it to the sink. Thread-safe.
  void report(report::Finding finding) const;
  // The same for Sink::sight, if there is a debugger.
  void sight(const report::Finding& finding) const;

 private:
  [[nodiscard]] report::Finding completed(report::Finding finding) const;
};

[[nodiscard]] report::Role role_of(engine::AccessKind kind);

// A place in any kernel of the process.
[[nodiscard]] report::Place device_place(const Sites& sites, report::Role role, std::string what,
                                         Site site);

// All of its methods are called on the one thread that runs launches, while no worker runs.
class LaunchChecker {
 public:
  enum class Ending : uint8_t { Finished, Failed, Abandoned };

  virtual ~LaunchChecker() = default;

  // Called once for each worker. The checker owns the probe. Null if it has no use for one.
  [[nodiscard]] virtual Probe* add_probe() { return nullptr; }
  // Launch::run has returned. Other launches may run before this one goes on, unless this
  // calls Launch::fail.
  virtual void on_turn_end(engine::Launch::Status /*status*/) {}
  // It has finished, and the workers are free for what would take one thread too long.
  virtual void sum_up(engine::WorkerPool& /*workers*/) {}
  // The time to report. After Failed, Launch::fault says why.
  virtual void on_end(Ending /*ending*/) {}
};

// One for each process. These methods are called one at a time, but a launch's workers may be
// running meanwhile.
class Checker {
 public:
  virtual ~Checker() = default;

  virtual void on_allocate(const device::Allocation& /*allocation*/) {}
  // A running kernel may still be using the bytes.
  virtual void on_free(const device::Allocation& /*allocation*/) {}
  // Other processes may write to it from now on, unseen.
  virtual void on_export(engine::Address /*base*/) {}
  // A pool has given out that part of a live allocation, which only the device can reach.
  virtual void on_suballocate(const device::Allocation& /*part*/) {}
  // Before the bytes move.
  virtual void on_transfer(const device::Transfer& /*transfer*/) {}
  // The scene outlives the result, which may be null.
  [[nodiscard]] virtual std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& /*launch*/) {
    return nullptr;
  }
  // The process has ended, and so has each of its launches.
  virtual void on_exit() {}
};

[[nodiscard]] std::unique_ptr<Checker> make_memory_checker(Scene& scene);
[[nodiscard]] std::unique_ptr<Checker> make_definedness_checker(Scene& scene);
[[nodiscard]] std::unique_ptr<Checker> make_race_checker(Scene& scene);
[[nodiscard]] std::unique_ptr<Checker> make_barrier_checker(Scene& scene);
[[nodiscard]] std::unique_ptr<Checker> make_matrix_checker(Scene& scene);
// Hangs, and whatever else ends a launch: asserts, traps, stack overflows.
[[nodiscard]] std::unique_ptr<Checker> make_progress_checker(Scene& scene);
[[nodiscard]] std::unique_ptr<Checker> make_nan_checker(Scene& scene);

}  // namespace wg::check
