// Gives the workers to launches, whichever process they are from.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/worker_pool.h"

namespace wg::device {

class Job {
 public:
  enum class Turn : uint8_t { Ended, Paused, Stalled };

  static constexpr uint64_t kAllWorkers = ~uint64_t{0};

  virtual ~Job() = default;
  // How many workers it can use. Asked once, when it is submitted.
  [[nodiscard]] virtual uint64_t width() const { return kAllWorkers; }
  virtual Turn take_turn(engine::WorkerPool& workers) = 0;
  // Makes the turn that is under way, or else the next, end soon. For any thread.
  virtual void interrupt() = 0;
};

// A job keeps its turn until it ends or stalls, or has kept another waiting for a time slice. It
// then goes to the back of the queue. One thread gives the turns, since short jobs run fastest one
// after another. When a job has waited for a tick, and enough workers are idle, a helper takes it.
class Executor {
 public:
  static constexpr std::chrono::milliseconds kTimeSlice{250};
  static constexpr std::chrono::milliseconds kTick{1};

  explicit Executor(uint32_t workers);
  // Waits for the jobs to end.
  ~Executor();

  // The job passes those of a higher `priority` number that have not had a turn.
  void submit(std::shared_ptr<Job> job, int priority);

 private:
  struct Entry {
    std::shared_ptr<Job> job;
    int priority = 0;
    uint32_t width = 0;
    bool had_turn = false;
  };

  void give_turns();
  void help();
  void keep_time();
  // These need the mutex.
  [[nodiscard]] bool has_room_for_next() const;
  Job::Turn run_next(std::unique_lock<std::mutex>& lock, engine::WorkerPool& workers);
  void call_helper();

  const uint32_t workers_;
  std::mutex mutex_;
  std::condition_variable submitted_;
  std::condition_variable contended_;
  std::condition_variable help_wanted_;
  std::deque<Entry> queue_;
  std::vector<std::shared_ptr<Job>> running_;
  uint32_t busy_workers_ = 0;
  uint32_t idle_helpers_ = 0;
  uint64_t turns_ = 0;
  std::atomic<uint64_t> submissions_ = 0;
  bool timing_ = false;  // The timekeeper is counting a tick.
  bool stopping_ = false;
  std::vector<std::thread> helpers_;
  std::thread runner_;
  std::thread timekeeper_;
};

}  // namespace wg::device
