#include "device/streams.h"

#include <driver_types.h>

namespace wg::device {

using wire::Handle;
using wire::require;

void Streams::reset(int device) {
  const auto is_its = [&](const auto& each) { return wire::device_of(each.first) == device; };
  std::erase_if(streams_, is_its);
  std::erase_if(events_, is_its);
  create_stream(wire::legacy_stream(device), {});
}

Streams::Stream& Streams::stream_at(Handle stream) {
  const auto found = streams_.find(stream);
  require(found != streams_.end(), cudaErrorInvalidResourceHandle, wire::kNoSuchStream);
  return found->second;
}

Streams::Event& Streams::event_at(Handle event) {
  const auto found = events_.find(event);
  require(found != events_.end(), cudaErrorInvalidResourceHandle, wire::kNoSuchEvent);
  return found->second;
}

void Streams::create_stream(Handle stream, const wire::CreateStream& request) {
  Stream& made = streams_[stream] = {request.blocking, request.priority};
  if (journal_ == nullptr) return;
  using enum Clocks::Sort;
  const Clocks::Sort sort = request.blocking ? Blocking : NonBlocking;
  made.line =
      journal_->clocks().add_line(wire::is_legacy(stream) ? Legacy : sort, wire::device_of(stream));
}

void Streams::create_inner_stream(Handle stream, TaskId parent, const std::string& name) {
  Stream& made = streams_[stream] = {.blocking = false, .parent = parent};
  if (journal_ == nullptr) return;
  made.line = std::make_shared<Clocks::Line>(
      Clocks::Line{Clocks::Sort::NonBlocking, name, wire::device_of(stream)});
}

void Streams::destroy_stream(Handle stream) {
  require(stream != 0 && !wire::is_legacy(stream), cudaErrorInvalidResourceHandle,
          "the default stream cannot be destroyed");
  require(streams_.erase(stream) == 1, cudaErrorInvalidResourceHandle, wire::kNoSuchStream);
  if (tasks_.finished(tail_of(stream))) tails_.erase(stream);
}

void Streams::create_branch(Handle stream, std::string name) {
  Stream& made = streams_[stream] = {.blocking = false};
  if (journal_ == nullptr) return;
  made.line = std::make_shared<Clocks::Line>(
      Clocks::Line{Clocks::Sort::NonBlocking, std::move(name), wire::device_of(stream)});
  made.line->is_branch = true;
}

void Streams::destroy_branch(Handle stream) {
  streams_.erase(stream);
  tails_.erase(stream);
}

void Streams::destroy_event(Handle event) {
  require(events_.erase(event) == 1, cudaErrorInvalidResourceHandle, wire::kNoSuchEvent);
}

TaskId Streams::tail_of(Handle stream) const {
  const auto found = tails_.find(stream);
  return found == tails_.end() ? 0 : found->second.task;
}

std::vector<TaskId> Streams::unfinished_tails(wire::DeviceSet devices, bool only_blocking) {
  std::erase_if(tails_, [&](const auto& tail) { return tasks_.finished(tail.second.task); });
  std::vector<TaskId> tasks;
  for (const auto& [stream, tail] : tails_) {
    if ((devices & wire::only(wire::device_of(stream))) == 0) continue;
    if (tail.blocking || !only_blocking) tasks.push_back(tail.task);
  }
  return tasks;
}

TaskGraph::Start Streams::clocked(const Stream& stream, TaskGraph::Start start) {
  Clocks& clocks = journal_->clocks();
  if (stream.parent != 0) {
    clocks.issue_within(*stream.line, stream.parent, stream.launcher);
  } else {
    clocks.issue(*stream.line, journal_->call());
  }
  return [&clocks, line = stream.line, start = std::move(start)](TaskId task) {
    clocks.start(task, line);
    const Progress progress = start(task);
    if (progress == Progress::Finished) clocks.finish(task);
    return progress;
  };
}

void Streams::finish(TaskId task) {
  if (journal_ != nullptr) journal_->clocks().finish(task);
  tasks_.finish(task);
}

TaskId Streams::enqueue(Handle stream, TaskGraph::Start start, TaskId also_after) {
  const bool blocking = stream_at(stream).blocking;
  std::vector<TaskId> after = pending(wire::Scope::Stream, stream);
  if (blocking) after.push_back(tail_of(wire::legacy_stream(wire::device_of(stream))));
  after.push_back(also_after);
  if (journal_ != nullptr) start = clocked(stream_at(stream), std::move(start));
  const TaskId task = tasks_.add(after, std::move(start));
  tails_[stream] = {task, blocking};
  return task;
}

void Streams::record(Handle event, Handle stream) {
  Event& recorded = event_at(event);
  const auto stamp = std::make_shared<Stamp>();
  recorded.task = enqueue(stream, [this, stamp](TaskId task) {
    stamp->time = std::chrono::steady_clock::now();
    if (journal_ != nullptr) stamp->clock = journal_->clocks().clock_of(task);
    return Progress::Finished;
  });
  recorded.stamp = stamp;
}

void Streams::wait(Handle event, Handle stream) {
  const Event& awaited = event_at(event);
  follow(stream, {awaited.task, {awaited.stamp, awaited.stamp ? &awaited.stamp->clock : nullptr}});
}

StreamPoint Streams::mark(Handle stream) {
  const auto clock = journal_ != nullptr ? std::make_shared<Clock>() : nullptr;
  const auto stamp = [this, clock](TaskId task) {
    if (clock) *clock = journal_->clocks().clock_of(task);
    return Progress::Finished;
  };
  return {enqueue(stream, stamp), clock};
}

void Streams::follow(Handle stream, const StreamPoint& point) {
  const auto learn = [this, clock = point.clock](TaskId task) {
    if (journal_ != nullptr && clock) journal_->clocks().follow(task, *clock);
    return Progress::Finished;
  };
  enqueue(stream, learn, point.task);
}

float Streams::milliseconds_between(Handle start, Handle end) {
  const Event& first = event_at(start);
  const Event& second = event_at(end);
  require(wire::device_of(start) == wire::device_of(end), cudaErrorInvalidResourceHandle,
          "the start event is device ", wire::device_of(start), "'s and the end event device ",
          wire::device_of(end), "'s");
  for (const auto& [event, name] : {std::pair(&first, "start"), std::pair(&second, "end")}) {
    require(event->timed, cudaErrorInvalidResourceHandle, "the ", name,
            " event was made with cudaEventDisableTiming");
    require(event->stamp != nullptr, cudaErrorInvalidResourceHandle, "the ", name,
            " event has not been recorded");
  }
  require(tasks_.finished(first.task) && tasks_.finished(second.task), cudaErrorNotReady);
  for (const Handle event : {start, end}) host_wait(wire::Scope::Event, event)();
  return std::chrono::duration<float, std::milli>(second.stamp->time - first.stamp->time).count();
}

std::vector<TaskId> Streams::pending(wire::Scope scope, Handle handle) {
  if (scope == wire::Scope::Device)
    return unfinished_tails(handle != 0 ? handle : wire::kAllDevices, false);
  if (scope == wire::Scope::Stream && wire::is_legacy(handle)) {
    return unfinished_tails(wire::only(wire::device_of(handle)), true);
  }
  if (scope == wire::Scope::Stream) check(handle);
  const TaskId task = scope == wire::Scope::Stream ? tail_of(handle) : event_at(handle).task;
  return tasks_.finished(task) ? std::vector<TaskId>() : std::vector{task};
}

std::function<void()> Streams::host_wait(wire::Scope scope, Handle handle) {
  if (journal_ == nullptr) return [] {};
  Clocks& clocks = journal_->clocks();
  if (scope == wire::Scope::Device) {
    return [&clocks, handle] {
      for (int device = 0; device < wire::kMostDevices; ++device) {
        if (handle == 0 || (handle & wire::only(device)) != 0)
          clocks.host_follows(clocks.of_all(device));
      }
    };
  }
  if (scope != wire::Scope::Stream) {
    return [&clocks, stamp = event_at(handle).stamp] {
      if (stamp) clocks.host_follows(stamp->clock);
    };
  }
  if (wire::is_legacy(handle))
    return [&clocks, handle] { clocks.host_follows(clocks.of_blocking(wire::device_of(handle))); };
  return [&clocks, line = stream_at(handle).line] { clocks.host_follows(line->clock); };
}

}  // namespace wg::device
