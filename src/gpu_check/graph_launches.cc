// Gives the kernel nodes of executable graphs their twins.
//
// A node's arguments are fixed long before it runs, and nodes may run side by side. So its twin
// uses no shadows and no table: it checks bounds and alignment, against the objects that its
// arguments pointed to when they were set.
#include "gpu_check/launches.h"

namespace wg::gpu_check {

void Launches::reset_graph(uint64_t executable, bool is_whole) {
  graphs_.erase(executable);
  if (is_whole) graphs_[executable].is_whole = true;
}

void Launches::fit_node(forward::Call& call, forward::GraphKernel& node) {
  forward::Launch& launch = node.launch;
  const uint32_t number = ++last_number_;
  Twins::Fitted fitted{.why_not = "a graph launches it, and a filter applies"};
  if (stage_.setup.always_chooses(launch.kernel)) fitted = fit(call, launch, number);
  start_twin(call, launch, fitted);
  graphs_[node.executable].nodes[node.node] = {
      launch.kernel,
      fitted.why_not.empty() ? "its node cannot take a twin" : fitted.why_not,
      call.caller().context,
      number,
      {fitted.twin, launch.shape}};
}

void Launches::launch_graph(forward::Call& call, const forward::Order& order,
                            const HostCall& origin) {
  const Operation operation = streams_.add(call, order.stream, origin);
  objects_.stop_tracking();
  stage_.gate.not_checked(
      "the work of graphs, but for the bounds of kernels' arguments and variables");
  const Graph& graph = graphs_[order.handle];
  if (!graph.is_whole) {
    stage_.gate.not_checked(
        "kernels in child and conditional nodes and in updated graphs, which run natively");
  }
  for (const auto& [handle, node] : graph.nodes) {
    const auto context = contexts_.find(node.context);
    if (!node.launch.twin || context == contexts_.end()) {
      stage_.gate.ran_unchecked(node.kernel, node.why_not);
      continue;
    }
    stage_.gate.begin_launch(node.kernel, count_of(node.launch.shape.grid));
    open(context->second, node.number, {node.launch.twin, node.launch.shape, operation},
         order.stream);
  }
}

}  // namespace wg::gpu_check
