// One launch of a graph.
//
// Each branch gets a stream of its own, and each step becomes the request that would do the same in
// a stream. So checkers, profilers and debuggers see ordinary work, in the graph's order and no
// other. It is all queued at once, but for the bodies of conditional nodes, which are queued as
// they are chosen.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "device/graphs/graphs.h"

namespace wg::device {

// Works under its Context's lock. Its tasks keep it alive.
class GraphLaunch : public std::enable_shared_from_this<GraphLaunch> {
 public:
  GraphLaunch(Context& context, std::shared_ptr<const GraphPlan> plan, wire::LaunchGraph request);

  // Gives its end.
  StreamPoint enqueue(const StreamPoint& previous_launch);

 private:
  struct Branch {
    wire::Handle stream = 0;
    uint32_t number = 1;  // For people.
  };

  // The streams that were made for the graph, or for one round of a conditional node.
  using Made = std::vector<wire::Handle>;

  Branch add_branch(uint32_t number, int device, Made& made);
  void destroy(const Made& made);
  // What comes next on `entry` follows the whole body.
  void enqueue_body(uint32_t index, Branch entry, Made& made);
  void enqueue_step(const GraphPlan::Step& step, Branch branch, Made& made);

  void enqueue_work(wire::Nothing /*work*/, Branch /*branch*/) {}
  void enqueue_work(const wire::KernelStep& work, Branch branch);
  void enqueue_work(wire::HostStep work, Branch branch);
  void enqueue_work(const wire::PageableStep& work, Branch branch);
  void enqueue_work(wire::AllocateStep work, Branch branch);
  void enqueue_work(wire::FreeStep work, Branch branch);
  void enqueue_work(const wire::ConditionalStep& work, Branch branch);
  template <class Request>
  void enqueue_work(Request work, Branch branch);

  // `task` is the conditional node's. It stays under way if a body has been queued.
  Progress start_round(TaskId task, const wire::ConditionalStep& work, Branch branch);
  void end_round(TaskId task, const wire::ConditionalStep& work, Branch branch, bool had_kernels);
  [[nodiscard]] std::optional<uint32_t> choose_body(TaskId task, const wire::ConditionalStep& work);

  Context& context_;
  Graphs& graphs_;
  Streams& streams_;
  const std::shared_ptr<const GraphPlan> plan_;
  const wire::LaunchGraph request_;
  const wire::CallId call_;
  const int priority_;
  uint64_t kernels_ = 0;  // Queued so far.
  uint64_t start_time_ = 0;
};

}  // namespace wg::device
