// Which jobs the executor runs side by side.
#include "device/executor.h"

#include <gtest/gtest.h>

#include <latch>

namespace wg::device {
namespace {

class Task final : public Job {
 public:
  Task(uint64_t width, std::function<void()> work) : width_(width), work_(std::move(work)) {}

  [[nodiscard]] uint64_t width() const override { return width_; }
  Turn take_turn(engine::WorkerPool& /*workers*/) override {
    work_();
    return Turn::Ended;
  }
  void interrupt() override {}

 private:
  uint64_t width_;
  std::function<void()> work_;
};

TEST(Executor, NarrowJobsRunAtTheSameTime) {
  std::latch all_running(3);
  std::atomic<int> ended = 0;
  {
    Executor executor(4);
    for (const uint64_t width : {1, 2, 1}) {
      executor.submit(
          std::make_shared<Task>(width, [&] { all_running.arrive_and_wait(), ++ended; }), 0);
    }
    all_running.wait();
  }
  EXPECT_EQ(ended, 3);
}

TEST(Executor, JobsNeverTakeMoreWorkersThanThereAre) {
  std::atomic<uint64_t> taken = 0;
  constexpr int kJobs = 40;
  std::latch all_ended(kJobs);
  Executor executor(4);
  for (int job = 0; job < kJobs; ++job) {
    const uint64_t width = 1 + job * job % 7;
    const auto work = [&, own = std::min<uint64_t>(width, 4)] {
      EXPECT_LE(taken += own, 4);
      std::this_thread::sleep_for(3 * Executor::kTick);
      taken -= own;
      all_ended.count_down();
    };
    executor.submit(std::make_shared<Task>(width, work), 0);
  }
  all_ended.wait();
}

}  // namespace
}  // namespace wg::device
