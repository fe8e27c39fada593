#include "device/graphs/graph_launch.h"

#include <driver_types.h>
#include <fmt/core.h>

#include "device/context.h"
#include "device/errand.h"
#include "device/graphs/branch_names.h"

namespace wg::device {

GraphLaunch::GraphLaunch(Context& context, std::shared_ptr<const GraphPlan> plan,
                         wire::LaunchGraph request)
    : context_(context),
      graphs_(context.graphs_),
      streams_(context.streams_),
      plan_(std::move(plan)),
      request_(std::move(request)),
      call_(context.call_),
      priority_(context.streams_.priority(request_.stream)) {}

GraphLaunch::Branch GraphLaunch::add_branch(uint32_t number, int device, Made& made) {
  const wire::Handle stream = made.emplace_back(context_.new_handle(device));
  streams_.create_branch(stream, context_.journal_ ? branch_name(plan_->graph, number) : "");
  if (context_.tracer_) context_.tracer_->on_branch(stream, request_.stream);
  return {stream, number};
}

void GraphLaunch::destroy(const Made& made) {
  for (const wire::Handle stream : made) streams_.destroy_branch(stream);
}

StreamPoint GraphLaunch::enqueue(const StreamPoint& previous_launch) {
  const auto self = shared_from_this();

  // No step starts before all are queued, or the later would seem to follow what the host learned.
  const TaskId gate = context_.tasks_.add({}, [](TaskId) { return Progress::UnderWay; });
  streams_.follow(request_.stream, previous_launch);
  const auto begin = [self](TaskId task) {
    self->start_time_ = steady_time();
    for (const auto& [condition, value] : self->plan_->defaults) {
      self->graphs_.set_condition(task, condition, value);
    }
    return Progress::Finished;
  };
  streams_.enqueue(request_.stream, begin, gate);

  Made made;
  const Branch first = add_branch(1, wire::device_of(request_.stream), made);
  streams_.follow(first.stream, streams_.mark(request_.stream));
  enqueue_body(0, first, made);
  streams_.follow(request_.stream, streams_.mark(first.stream));

  Tracer* tracer = context_.tracer_ && context_.tracer_->is_on() ? context_.tracer_.get() : nullptr;
  streams_.enqueue(request_.stream, [self, tracer, made = std::move(made)](TaskId) {
    self->destroy(made);
    const wire::LaunchGraph& request = self->request_;
    if (tracer != nullptr) {
      tracer->on_graph({request.graph, request.stream, self->call_, self->start_time_});
    }
    return Progress::Finished;
  });
  StreamPoint end = streams_.mark(request_.stream);
  context_.tasks_.finish(gate);
  return end;
}

void GraphLaunch::enqueue_body(uint32_t index, Branch entry, Made& made) {
  const GraphPlan::Body& body = plan_->bodies[index];
  std::vector<Branch> branches{entry};
  const StreamPoint start = body.branches > 1 ? streams_.mark(entry.stream) : StreamPoint{};
  std::vector<StreamPoint> ends(body.steps.size());
  for (size_t i = 0; i < body.steps.size(); ++i) {
    const GraphPlan::Step& step = body.steps[i];
    if (step.branch == branches.size()) {
      branches.push_back(add_branch(body.first_number + step.branch - 1, step.device, made));
      if (step.is_root) streams_.follow(branches.back().stream, start);
    }
    const Branch branch = branches[step.branch];
    for (const uint32_t earlier : step.awaits) streams_.follow(branch.stream, ends[earlier]);
    enqueue_step(step, branch, made);
    if (step.is_awaited) ends[i] = streams_.mark(branch.stream);
  }
  for (const Branch& branch : std::span(branches).subspan(1)) {
    streams_.follow(entry.stream, streams_.mark(branch.stream));
  }
}

void GraphLaunch::enqueue_step(const GraphPlan::Step& step, Branch branch, Made& made) {
  if (step.device != wire::device_of(branch.stream)) {
    const Branch abroad = add_branch(branch.number, step.device, made);
    streams_.follow(abroad.stream, streams_.mark(branch.stream));
    enqueue_step(step, abroad, made);
    return streams_.follow(branch.stream, streams_.mark(abroad.stream));
  }
  // A checker shows the call that made the node, and a profiler the one that launched the graph.
  const Context::InCall in_call(context_, context_.journal_ ? step.call : call_);
  try {
    std::visit(
        [&]<class Work>(const Work& work) {
          if constexpr (std::is_same_v<Work, wire::ChildStep>) {
            enqueue_body(work.body, branch, made);
          } else {
            enqueue_work(work, branch);
          }
        },
        step.work);
  } catch (const wire::Refusal& refusal) {
    context_.gpu_.explain("a graph's node was passed over: what it uses is gone, or has changed.");
    context_.refuse(wire::kNoTicket, refusal);
  }
}

template <class Request>
void GraphLaunch::enqueue_work(Request work, Branch branch) {
  work.stream = branch.stream;
  context_.handle(std::move(work));
}

void GraphLaunch::enqueue_work(const wire::KernelStep& work, Branch branch) {
  streams_.set_priority(branch.stream, work.has_priority ? work.priority : priority_);
  enqueue_work(work.launch, branch);
  ++kernels_;
}

void GraphLaunch::enqueue_work(wire::HostStep work, Branch branch) {
  context_.handle(wire::AddHostCall{branch.stream, request_.tokens[work.token]});
}

void GraphLaunch::enqueue_work(const wire::PageableStep& work, Branch branch) {
  wire::Borrow borrow = work.borrow;
  borrow.stream = branch.stream;
  context_.lend_to_host_call(borrow, request_.tokens[work.token]);
}

void GraphLaunch::enqueue_work(wire::AllocateStep work, Branch branch) {
  graphs_.memory().allocate_in(branch.stream, work.address);
}

void GraphLaunch::enqueue_work(wire::FreeStep work, Branch branch) {
  graphs_.memory().free_in(branch.stream, work.address);
}

// The test takes its turn as a kernel would, and so does not overtake those that are ready before
// it.
void GraphLaunch::enqueue_work(const wire::ConditionalStep& work, Branch branch) {
  streams_.enqueue(branch.stream, [self = shared_from_this(), &work, branch](TaskId task) {
    Context& context = self->context_;
    if (context.running_.empty()) return self->start_round(task, work, branch);
    const auto test = [=, &work, &context, kept = context.shared_from_this()] {
      const std::lock_guard lock(context.mutex_);
      if (context.gone_) return true;
      // Inside a task, so that nothing starts until the whole body is queued.
      context.tasks_.add({}, [&](TaskId) {
        if (self->start_round(task, work, branch) == Progress::Finished)
          context.streams_.finish(task);
        return Progress::Finished;
      });
      ++context.changes_;
      context.release_paced();
      return true;
    };
    context.gpu_.executor.submit(std::make_shared<Errand>(test), self->priority_);
    return Progress::UnderWay;
  });
}

std::optional<uint32_t> GraphLaunch::choose_body(TaskId task, const wire::ConditionalStep& work) {
  if (context_.sticky_error_ != 0) return std::nullopt;
  try {
    const uint32_t value = graphs_.read_condition(task, work.condition);
    const uint32_t is_false = value == 0 ? 1 : 0;
    const uint32_t choice = work.type == cudaGraphCondTypeSwitch ? value : is_false;
    if (choice < work.bodies.size()) return work.bodies[choice];
  } catch (const wire::Refusal& refusal) {
    context_.refuse(wire::kNoTicket, refusal);
  }
  return std::nullopt;
}

Progress GraphLaunch::start_round(TaskId task, const wire::ConditionalStep& work, Branch branch) {
  const std::optional<uint32_t> body = choose_body(task, work);
  if (!body) return Progress::Finished;

  Clocks* clocks = context_.journal_ ? &context_.journal_->clocks() : nullptr;
  if (clocks != nullptr) clocks->issue_for(task);
  Made made;
  const Branch entry = add_branch(branch.number, wire::device_of(branch.stream), made);
  if (clocks != nullptr) {
    streams_.follow(entry.stream, {.clock = std::make_shared<Clock>(clocks->clock_of(task))});
  }
  const uint64_t kernels_before = kernels_;
  enqueue_body(*body, entry, made);
  const StreamPoint end = streams_.mark(entry.stream);
  if (clocks != nullptr) clocks->issue_for(0);

  context_.tasks_.add(std::span(&end.task, 1), [=, self = shared_from_this(), &work](TaskId) {
    if (clocks != nullptr) clocks->follow(task, *end.clock);
    self->destroy(made);
    self->end_round(task, work, branch, self->kernels_ != kernels_before);
    return Progress::Finished;
  });
  return Progress::UnderWay;
}

void GraphLaunch::end_round(TaskId task, const wire::ConditionalStep& work, Branch branch,
                            bool had_kernels) {
  const bool is_loop = work.type == cudaGraphCondTypeWhile;
  if (is_loop && had_kernels && start_round(task, work, branch) == Progress::UnderWay) return;
  // Only a kernel can change a condition.
  if (is_loop && !had_kernels && choose_body(task, work)) {
    context_.gpu_.reporter.fail(fmt::format(
        "a while node of graph {} would never end: its condition holds, and its body runs no "
        "kernel that could call cudaGraphSetConditional.",
        plan_->graph));
    context_.refuse(wire::kNoTicket, {cudaErrorLaunchFailure, {wire::Grounds::Kind::Told}});
  }
  streams_.finish(task);
}

}  // namespace wg::device
