// One launch, from the time its stream lets it start until it has ended and been explained.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "device/gpu.h"
#include "device/memory.h"
#include "wire/frame.h"

namespace wg::device {

struct LaunchResult {
  wire::Output output;
  wire::Error error = 0;
  bool sticky = false;
};

class KernelRun final : public Job {
 public:
  struct Order {
    std::shared_ptr<const engine::Kernel> kernel;
    engine::LaunchConfig config;
    uint64_t printf_limit = 0;
    int device = 0;
    // What a profile lists it under. Its children have the same.
    wire::Handle stream = wire::kLegacyStream;
    wire::CallId call = wire::kNoCall;
    // These are for a launch from the device. See Standing and DeviceRuntime::Circumstances.
    uint64_t parent = 0;
    uint64_t pending_ancestors = 0;
    std::shared_ptr<DeviceRuntime> runtime;
    SetCondition set_condition;
    // These are called on the executor's thread. The last is called once, and last.
    std::function<void(engine::Launch&)> on_start;  // May be empty.
    std::function<void()> on_stall;
    std::function<void(const LaunchResult&)> on_end;
  };

  // The memory is the process's.
  KernelRun(Gpu& gpu, std::shared_ptr<Process> process, Memory& memory, Order order)
      : gpu_(gpu), process_(std::move(process)), memory_(memory), order_(std::move(order)) {}

  Turn take_turn(engine::WorkerPool& workers) override;
  void interrupt() override;
  [[nodiscard]] uint64_t width() const override;
  // Makes it end soon, wherever it has got to. For any thread.
  void abandon();
  // Its LaunchConfig::id, once it has begun. For the executor's thread.
  [[nodiscard]] uint64_t id() const { return id_; }

 private:
  void begin();
  engine::Launch::Status run(engine::WorkerPool& workers);
  LaunchResult explain(bool failed);
  void end(const LaunchResult& result);

  Gpu& gpu_;
  const std::shared_ptr<Process> process_;
  Memory& memory_;
  Order order_;
  uint64_t id_ = 0;
  std::atomic<bool> abandoned_ = false;
  std::shared_ptr<LaunchServices> services_;
  std::mutex launch_mutex_;  // Held to make, destroy or interrupt the launch.
  std::shared_ptr<engine::Launch> launch_;
};

}  // namespace wg::device
