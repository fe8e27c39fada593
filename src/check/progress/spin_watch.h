// Now and then, while no block of a launch ends, tries to prove that none ever will.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "check/progress/loop_trace.h"

namespace wg::check {

// One for each launch.
class SpinWatch {
 public:
  explicit SpinWatch(engine::Launch& launch) : launch_(launch) {}

  // These are for the workers.

  [[nodiscard]] bool is_tracing() const { return is_tracing_.load(std::memory_order_relaxed); }
  // The worker's loops have gone round that often since one of its blocks ended.
  void start(uint64_t rounds, size_t gangs);
  // These do nothing unless it is tracing. It interrupts the launch when `assess` may have news.
  void before(const Step& step);
  void after(const Step& step);
  void stop();
  // The backward jumps of loops in which threads have been seen to spin.
  [[nodiscard]] std::vector<const engine::Op*> spinning_jumps();
  // Whether the last trace to end had found the launch stuck.
  [[nodiscard]] bool was_stuck() const { return times_stuck_ != 0; }

  // These are for the time between runs.

  // Calls `on_stuck` if every thread has now repeated or waited through another period, and no more
  // blocks can start. The trace goes on, unless `on_stuck` stops it.
  template <typename OnStuck>
  void assess(OnStuck on_stuck) {
    if (!is_tracing() || !std::exchange(is_due_, false)) return;
    if (settle()) on_stuck(*trace_);
    if (is_tracing()) trace_->start_period();
  }
  // Tells one trace from the next.
  [[nodiscard]] uint64_t trace_number() const { return trace_number_; }
  // By all workers, up to the end of the last run.
  uint64_t finished_blocks = 0;

 private:
  bool settle();
  [[nodiscard]] bool is_stuck() const;
  void end_trace();

  engine::Launch& launch_;
  std::atomic<bool> is_tracing_ = false;
  std::atomic<uint32_t> times_stuck_ = 0;  // In a row.
  std::mutex mutex_;
  std::optional<LoopTrace> trace_;
  uint64_t trace_number_ = 0;
  uint64_t coverage_wanted_ = 0;
  bool is_due_ = false;
  std::set<const engine::Op*> spinning_jumps_;
};

}  // namespace wg::check
