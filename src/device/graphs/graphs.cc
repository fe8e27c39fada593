#include "device/graphs/graphs.h"

#include <driver_types.h>

#include "device/context.h"
#include "device/graphs/graph_launch.h"

namespace wg::device {
namespace {

using wire::require;

constexpr wire::Extent kWord{sizeof(uint32_t)};

Transfer::End word_at(wire::Address address) { return {Transfer::End::Kind::Known, {address}}; }

}  // namespace

void Graphs::handle(const wire::SetGraph& request) {
  auto plan = std::make_shared<const GraphPlan>(request);
  // A task may not find out that a call was never described, since it may not throw.
  for (const wire::GraphBody& body : request.bodies) {
    for (const wire::GraphStep& step : body.steps) {
      if (context_.journal_) (void)context_.journal_->call_at(step.call);
      context_.check_device(step.device);
    }
  }
  executables_[request.graph].plan = std::move(plan);
}

void Graphs::handle(const wire::LaunchGraph& request) {
  const auto found = executables_.find(request.graph);
  require(found != executables_.end(), "the executable graph has been destroyed");
  auto& [plan, last_launch] = found->second;
  if (request.tokens.size() != plan->tokens) throw wire::Malformed("a graph's launch cut short");
  context_.streams_.check(request.stream);
  memory_.check(*plan);
  last_launch = std::make_shared<GraphLaunch>(context_, plan, request)->enqueue(last_launch);
}

void Graphs::handle(wire::AfterGraph request) {
  const wire::Handle stream = context_.new_handle();
  context_.streams_.create_branch(stream, {});
  const auto found = executables_.find(request.graph);
  if (found != executables_.end()) context_.streams_.follow(stream, found->second.last_launch);
  context_.handle(wire::AddHostCall{stream, request.token});
  context_.tasks_.add(context_.streams_.pending(wire::Scope::Stream, stream), [=, this](TaskId) {
    context_.streams_.destroy_branch(stream);
    return Progress::Finished;
  });
}

void Graphs::handle(wire::CheckGraphMemory request) {
  require(memory_.starts_at(request.address),
          "the address is not that of a graph's allocation, and a graph can free no other");
}

wire::Address Graphs::handle(wire::CreateCondition /*request*/) {
  const wire::Address condition = context_.memory_
                                      .allocate({.size = kWord.width,
                                                 .name = "a graph's conditional handle",
                                                 .device = context_.device_})
                                      .address;
  if (context_.journal_) context_.journal_->add(Allocation::Kind::Own, condition);
  conditions_[condition] = 0;
  return condition;
}

void Graphs::handle(wire::DestroyCondition request) {
  context_.tasks_.add(context_.streams_.pending(wire::Scope::Device), [=, this](TaskId) {
    if (conditions_.erase(request.condition) != 0) context_.free(request.condition);
    return Progress::Finished;
  });
}

// To a checker these are accesses like any other, so a missing edge between them is a race.
bool Graphs::set_condition(TaskId task, wire::Address condition, uint32_t value) {
  const auto found = conditions_.find(condition);
  if (found == conditions_.end() ||
      !context_.memory_.write(condition, std::as_bytes(std::span(&value, 1)))) {
    return false;
  }
  if (std::exchange(found->second, task) != task && context_.journal_) {
    context_.journal_->transfer(task, {}, word_at(condition), kWord);
  }
  return true;
}

uint32_t Graphs::read_condition(TaskId task, wire::Address condition) {
  uint32_t value = 0;
  require(context_.memory_.read(condition, std::as_writable_bytes(std::span(&value, 1))),
          "the device has been reset since the conditional handle was made");
  if (context_.journal_) context_.journal_->transfer(task, word_at(condition), {}, kWord);
  return value;
}

}  // namespace wg::device
