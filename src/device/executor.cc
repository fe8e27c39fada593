#include "device/executor.h"

#include <algorithm>

#include "wire/spinner.h"

namespace wg::device {
namespace {

// While every job waits for the host, the executor looks again after longer and longer naps.
constexpr std::chrono::microseconds kFirstNap{50};
constexpr std::chrono::microseconds kLongestNap{5000};

}  // namespace

Executor::Executor(uint32_t workers)
    : workers_(workers), runner_([this] { give_turns(); }), timekeeper_([this] { keep_time(); }) {}

Executor::~Executor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  submitted_.notify_one();
  contended_.notify_one();
  help_wanted_.notify_all();
  runner_.join();
  timekeeper_.join();
  for (std::thread& helper : helpers_) helper.join();
}

void Executor::submit(std::shared_ptr<Job> job, int priority) {
  const auto width = static_cast<uint32_t>(std::min<uint64_t>(job->width(), workers_));
  {
    const std::lock_guard lock(mutex_);
    auto place = queue_.end();
    while (place != queue_.begin() && !place[-1].had_turn && place[-1].priority > priority) --place;
    queue_.insert(place, {std::move(job), priority, width});
    if (!running_.empty() && !timing_) contended_.notify_one();
  }
  ++submissions_;
  submitted_.notify_one();
}

bool Executor::has_room_for_next() const {
  return !queue_.empty() && busy_workers_ + queue_.front().width <= workers_;
}

Job::Turn Executor::run_next(std::unique_lock<std::mutex>& lock, engine::WorkerPool& workers) {
  const Entry entry = std::move(queue_.front());
  queue_.pop_front();
  running_.push_back(entry.job);
  busy_workers_ += entry.width;
  ++turns_;
  if (!queue_.empty() && !timing_) contended_.notify_one();

  lock.unlock();
  const Job::Turn turn = entry.job->take_turn(workers);
  lock.lock();

  std::erase(running_, entry.job);
  busy_workers_ -= entry.width;
  if (turn != Job::Turn::Ended)
    queue_.push_back({.job = entry.job, .width = entry.width, .had_turn = true});
  return turn;
}

void Executor::give_turns() {
  engine::WorkerPool workers(workers_);
  // Its threads start now, and not in the first large launch.
  workers.run(workers_, [](uint32_t /*worker*/) {});
  size_t stalls_in_a_row = 0;
  std::chrono::microseconds nap = kFirstNap;
  std::unique_lock lock(mutex_);
  wire::Spinner spinner;
  while (true) {
    if (queue_.empty()) {
      const uint64_t seen = submissions_;
      lock.unlock();
      spinner.spin_until([&] { return submissions_ != seen; });
      lock.lock();
    }
    submitted_.wait(lock, [&] { return has_room_for_next() || (stopping_ && running_.empty()); });
    if (queue_.empty()) return;
    if (run_next(lock, workers) != Job::Turn::Stalled) {
      stalls_in_a_row = 0;
      nap = kFirstNap;
    } else if (++stalls_in_a_row >= queue_.size()) {
      submitted_.wait_for(lock, nap);
      stalls_in_a_row = 0;
      nap = std::min(2 * nap, kLongestNap);
    }
  }
}

void Executor::call_helper() {
  if (idle_helpers_ > 0) return help_wanted_.notify_one();
  if (!stopping_ && helpers_.size() + 1 < workers_) helpers_.emplace_back([this] { help(); });
}

void Executor::help() {
  engine::WorkerPool workers(workers_);
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    for (bool goes_on = true; goes_on && !running_.empty() && has_room_for_next();) {
      if (queue_.size() > 1) call_helper();
      goes_on = run_next(lock, workers) != Job::Turn::Stalled;
      submitted_.notify_one();
    }
    ++idle_helpers_;
    if (!stopping_) help_wanted_.wait(lock);
    --idle_helpers_;
  }
}

void Executor::keep_time() {
  using Clock = std::chrono::steady_clock;
  std::unique_lock lock(mutex_);
  const auto is_contended = [&] { return !running_.empty() && !queue_.empty(); };
  Clock::time_point slice_start = Clock::now();
  while (true) {
    // Any wake starts a tick, so that a stream of short launches seldom wakes this thread.
    if (!stopping_ && !is_contended()) {
      contended_.wait(lock);
      slice_start = Clock::now();
    }
    const uint64_t turn = turns_;
    timing_ = true;
    if (contended_.wait_for(lock, kTick, [&] { return stopping_; })) return;
    timing_ = false;
    if (!running_.empty() && has_room_for_next()) call_helper();
    if (turns_ == turn && Clock::now() - slice_start < kTimeSlice) continue;
    slice_start = Clock::now();
    if (turns_ != turn || !is_contended()) continue;
    for (const std::shared_ptr<Job>& job : running_) job->interrupt();
  }
}

}  // namespace wg::device
