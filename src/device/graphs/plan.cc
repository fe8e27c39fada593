#include "device/graphs/plan.h"

#include <driver_types.h>

#include <algorithm>
#include <utility>

namespace wg::device {
namespace {

constexpr uint32_t kMostDepth = 1024;

void expect(bool holds) {
  if (!holds) throw wire::Malformed("a graph that refers to what it lacks");
}

GraphPlan::Body cut_into_branches(const wire::GraphBody& sent) {
  GraphPlan::Body body;
  std::vector<bool> is_continued(sent.steps.size());
  for (const wire::GraphStep& each : sent.steps) {
    GraphPlan::Step step{.call = each.call, .device = each.device, .is_root = each.after.empty()};
    wire::Decoder(each.work).visit_alternative<wire::GraphWork>(
        [&](auto work) { step.work = std::move(work); });
    bool has_branch = body.steps.empty();
    for (const uint32_t earlier : each.after) {
      expect(earlier < body.steps.size());
      if (has_branch || is_continued[earlier]) {
        step.awaits.push_back(earlier);
        body.steps[earlier].is_awaited = true;
      } else {
        step.branch = body.steps[earlier].branch;
        is_continued[earlier] = has_branch = true;
      }
    }
    if (!has_branch) step.branch = body.branches++;
    body.steps.push_back(std::move(step));
  }
  return body;
}

void survey(GraphPlan& plan, uint32_t index, uint32_t depth, std::vector<bool>& is_held) {
  wire::require(depth <= kMostDepth, cudaErrorNotSupported, "graphs nest more than ", kMostDepth,
                " deep");
  const auto descend = [&](uint32_t inner) {
    expect(inner > index && inner < plan.bodies.size() && !is_held[inner]);
    is_held[inner] = true;
    survey(plan, inner, depth + 1, is_held);
  };
  for (const GraphPlan::Step& step : plan.bodies[index].steps) {
    std::visit(
        [&]<class Work>(const Work& work) {
          if constexpr (requires { work.token; }) {
            plan.tokens = std::max(plan.tokens, size_t{work.token} + 1);
          } else if constexpr (requires { work.address; }) {
            plan.memory_steps.push_back(&step.work);
          } else if constexpr (std::is_same_v<Work, wire::ChildStep>) {
            descend(work.body);
          } else if constexpr (std::is_same_v<Work, wire::ConditionalStep>) {
            std::ranges::for_each(work.bodies, descend);
          }
        },
        step.work);
  }
}

}  // namespace

GraphPlan::GraphPlan(const wire::SetGraph& request)
    : graph(request.graph), defaults(request.defaults), frees_on_launch(request.frees_on_launch) {
  expect(!request.bodies.empty());
  uint32_t next_number = 2;
  for (const wire::GraphBody& sent : request.bodies) {
    Body& body = bodies.emplace_back(cut_into_branches(sent));
    body.first_number = std::exchange(next_number, next_number + body.branches - 1);
  }
  std::vector<bool> is_held(bodies.size());
  survey(*this, 0, 1, is_held);
}

}  // namespace wg::device
