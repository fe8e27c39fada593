// Watches one worker for loops that go on and on: it starts traces, and applies the user's limits.
// Until then it only counts backward jumps.
#pragma once

#include <chrono>

#include "check/options.h"
#include "check/progress/lock_holders.h"
#include "check/progress/spin_watch.h"

namespace wg::check {

// What the probes of a launch share.
struct LaunchProgress {
  LaunchProgress(const Options& options, engine::Launch& launch)
      : options(options), spins(launch) {}

  const Options& options;
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  SpinWatch spins;
  LockHolders locks;
  std::atomic<uint64_t> instructions = 0;  // Counted only under a limit.
};

// The kind of the fault that a limit gives. Its `detail` is the finding's message.
inline constexpr engine::Fault::Kind kPastLimit = engine::Fault::Kind::Deadlock;

class ProgressProbe final : public Probe {
 public:
  ProgressProbe(LaunchProgress& shared, const engine::Kernel& kernel);

  void before(const Step& step) override;
  void after(const Step& step) override;
  void on_block_start(engine::Block& block) override;
  void on_block_end(engine::Block& block) override;

  uint64_t finished_blocks = 0;

 private:
  void choose_families();
  void count_instruction(const Step& step);
  void look_at_clock(const Step& step);
  void end_round(const Step& step);
  void look_around();

  LaunchProgress& shared_;
  bool has_atomics_;
  bool is_tracing_ = false;
  uint32_t ops_ = 0;
  size_t gangs_ = 0;     // Of its resident blocks.
  uint64_t rounds_ = 0;  // Since one of its blocks ended.
  uint64_t traced_rounds_ = 0;
  uint64_t next_trace_;  // In rounds_.
  std::vector<const engine::Op*> spinning_jumps_;
};

}  // namespace wg::check
