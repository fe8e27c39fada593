// The requests that order work and wait for it.
#include <driver_types.h>

#include "device/context.h"

namespace wg::device {
namespace {

// Bounds the memory of a program that queues work faster than it runs. Hardware stops at 1,024.
constexpr size_t kMostQueuedTasks = 8192;

}  // namespace

wire::Handle Context::handle(wire::CreateStream request) {
  const wire::Handle stream = new_handle();
  streams_.create_stream(stream, request);
  if (tracer_) tracer_->on_stream(stream);
  return stream;
}

void Context::handle(wire::SetStreamPriority request) {
  streams_.set_priority(request.stream, request.priority);
}

void Context::handle(wire::DestroyStream request) { streams_.destroy_stream(request.stream); }

wire::Handle Context::handle(wire::CreateEvent request) {
  const wire::Handle event = new_handle();
  streams_.create_event(event, request.timed);
  if (request.is_interprocess) sharing_.events[event] = {std::make_shared<SharedEvent>()};
  return event;
}

void Context::handle(wire::DestroyEvent request) {
  streams_.destroy_event(request.event);
  withdraw_event(request.event);
}

void Context::handle(wire::RecordEvent request) {
  const int device = wire::device_of(request.stream);
  const auto shared = sharing_.events.find(request.event);
  wire::require(wire::device_of(request.event) == device ||
                    (shared != sharing_.events.end() && shared->second.is_imported),
                cudaErrorInvalidResourceHandle, "the event is device ",
                wire::device_of(request.event), "'s, and the stream device ", device, "'s");
  streams_.record(request.event, request.stream);
  publish_record(request.event);
}

void Context::handle(wire::WaitEvent request) {
  catch_up_with(request.event);
  streams_.wait(request.event, request.stream);
}

bool Context::handle(wire::WasRecorded request) { return streams_.was_recorded(request.event); }

void Context::handle(wire::Mark request) {
  streams_.enqueue(request.stream, [](TaskId) { return Progress::Finished; });
}

float Context::handle(wire::GetElapsedTime request) {
  return streams_.milliseconds_between(request.start, request.end);
}

void Context::after(wire::Scope scope, wire::Handle handle, std::function<void()> then) {
  tasks_.add(streams_.pending(scope, handle),
             [learn = streams_.host_wait(scope, handle), then = std::move(then)](TaskId) {
               learn();
               then();
               return Progress::Finished;
             });
}

void Context::handle(wire::Synchronize request, Ticket ticket) {
  if (request.scope == wire::Scope::Device) request.handle = wire::only(device_);
  if (request.scope == wire::Scope::Event) catch_up_with(request.handle);
  after(request.scope, request.handle,
        [this, ticket] { reply(ticket, wire::Nothing{}, take_outcome()); });
}

void Context::handle(wire::Query request, Ticket ticket) {
  if (request.scope == wire::Scope::Device) request.handle = wire::only(device_);
  if (request.scope == wire::Scope::Event) catch_up_with(request.handle);
  const bool idle = streams_.pending(request.scope, request.handle).empty();
  if (idle) streams_.host_wait(request.scope, request.handle)();
  reply(ticket, idle, idle ? take_outcome() : wire::Outcome{});
}

Progress Context::call_host(const wire::HostCallDue& due) {
  with_client_.insert(due.task);
  link_.send_aside(
      wire::make_frame(wire::kNoTicket, [&](wire::Bytes& body) { wire::encode(due, body); }));
  return Progress::UnderWay;
}

void Context::handle(wire::AddHostCall request) {
  streams_.enqueue(request.stream, [=, this](TaskId task) {
    if (journal_) journal_->clocks().meet_host(task);
    return call_host(
        {task, request.token, {sticky_error_, sticky_error_, std::exchange(output_, {})}});
  });
}

void Context::handle(wire::Resume request) {
  if (with_client_.erase(request.task) == 0) throw wire::Malformed("a needless Resume");
  if (const auto relay = sharing_.relays.extract(request.task)) relay.mapped()();
  if (const auto loan = timed_loans_.extract(request.task)) tracer_->on_transfer(loan.mapped());
  streams_.finish(request.task);
}

void Context::handle(wire::Pace /*request*/, Ticket ticket) { pacing_.push_back(ticket); }

void Context::handle(wire::Settle /*request*/, Ticket ticket) {
  reply(ticket, active_launches_ == 0, {.output = std::exchange(output_, {})});
}

void Context::release_paced() {
  if (tasks_.unfinished() > kMostQueuedTasks) return;
  for (const Ticket ticket : std::exchange(pacing_, {})) {
    reply(ticket, wire::Nothing{}, {.output = std::exchange(output_, {})});
  }
}

}  // namespace wg::device
