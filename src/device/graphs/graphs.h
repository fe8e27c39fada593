// A process's executable graphs, and what their launches share: memory and conditions.
#pragma once

#include <map>
#include <memory>

#include "device/clocks.h"
#include "device/graphs/graph_memory.h"
#include "device/graphs/plan.h"
#include "device/streams.h"

namespace wg::device {

// A part of its Context, under the same lock. Methods throw wire::Refusal.
class Graphs {
 public:
  explicit Graphs(Context& context) : context_(context), memory_(context) {}

  [[nodiscard]] GraphMemory& memory() { return memory_; }
  [[nodiscard]] const GraphMemory& memory() const { return memory_; }

  void handle(const wire::SetGraph& request);
  void handle(const wire::LaunchGraph& request);
  void handle(wire::DropGraph request) { executables_.erase(request.graph); }
  void handle(wire::AfterGraph request);
  wire::Address handle(wire::ReserveGraphMemory request) { return memory_.reserve(request); }
  void handle(wire::ReleaseGraphMemory request) { memory_.release(request.address); }
  void handle(wire::CheckGraphMemory request);
  uint64_t handle(wire::GraphFootprint request) { return memory_.footprint(request); }
  wire::Address handle(wire::CreateCondition request);
  void handle(wire::DestroyCondition request);

  // These are for a task that is under way. The first gives false if there is no such condition.
  bool set_condition(TaskId task, wire::Address condition, uint32_t value);
  [[nodiscard]] uint32_t read_condition(TaskId task, wire::Address condition);

 private:
  struct Executable {
    std::shared_ptr<const GraphPlan> plan;
    StreamPoint last_launch;
  };

  Context& context_;
  GraphMemory memory_;
  std::map<wire::GraphId, Executable> executables_;
  std::map<wire::Address, TaskId> conditions_;  // With the task that set each last.
};

}  // namespace wg::device
