// A launch whose module calls the device runtime, and the work that it asks for.
//
// That work goes into streams like the host's own. The launch's task stays under way until all of
// it has finished, and a child's task is such a task in its turn.
#pragma once

#include <map>
#include <memory>

#include "device/context.h"
#include "device/services/device_runtime.h"

namespace wg::device {

// The Host's methods take the process's lock. The others need it.
class Family final : public DeviceRuntime::Host {
 public:
  // Gives the order its runtime. `operation` is null unless the process is checked.
  Family(Context& context, TaskId task, KernelRun::Order& order, int priority,
         std::shared_ptr<const Operation> operation);

  // Queues what the launch of that id has asked for so far, but for the tail stream's work.
  void release(uint64_t launch);
  // The launch has ended. This finishes its task, now or later.
  void end(uint64_t launch);
  // Starts children that have waited for room.
  static void admit_waiting(Context& context);

  wire::KernelSignature kernel_at(engine::Address function) override;
  void admit(const wire::Launch& launch) override;
  wire::KernelAttributes attributes(wire::Handle kernel) override;
  int occupancy(const wire::GetOccupancy& question) override;
  uint64_t setting(wire::Setting which) override;
  wire::DeviceDescription description() override;
  engine::Address place_text(const std::string& text) override;
  void warn(const std::string& text, bool is_fault) override;

 private:
  [[nodiscard]] wire::Handle stream_for(InnerWork::Stream stream);
  void enqueue(InnerWork& work, uint64_t launch);
  void enqueue(wire::Handle stream, wire::Launch request, uint64_t launch, bool is_tail);
  void enqueue(wire::Handle stream, const InnerWork::Transfer& transfer);

  Context& context_;
  const TaskId task_;
  const std::shared_ptr<const engine::Kernel> kernel_;
  const int device_;
  const int priority_;
  const wire::Handle first_stream_;  // These three are those of the host's launch.
  const wire::CallId call_;
  const bool is_traced_;
  const uint64_t pending_ancestors_;
  const std::shared_ptr<const Operation> operation_;
  const std::shared_ptr<DeviceRuntime> runtime_;

  std::map<engine::Address, wire::KernelSignature> kernels_;
  std::map<InnerWork::Stream, wire::Handle> streams_;
  std::map<uint64_t, wire::Handle> events_;
  std::vector<InnerWork> tail_;
};

}  // namespace wg::device
