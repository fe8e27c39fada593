// CUDA's rules of order: streams, the legacy stream and events, as edges of a TaskGraph.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "device/journal.h"
#include "device/task_graph.h"
#include "wire/messages.h"

namespace wg::device {

// A place in a stream, which others can wait for. It is an event that the program cannot name.
struct StreamPoint {
  TaskId task = 0;
  std::shared_ptr<const Clock> clock;  // Under a checker, once the task has run.
};

// Not thread-safe. Methods throw wire::Refusal for a handle that names nothing.
class Streams {
 public:
  // With a journal, which may be null, the same edges are drawn in its clocks.
  Streams(TaskGraph& tasks, Journal* journal) : tasks_(tasks), journal_(journal) {}
  // Leaves the device a legacy stream, and no other stream or event. Queued work goes on.
  void reset(int device);

  void create_stream(wire::Handle stream, const wire::CreateStream& request);
  // One that a kernel's own work goes into, while its task is under way.
  void create_inner_stream(wire::Handle stream, TaskId parent, const std::string& name);
  // Of the work that is put into it from now on.
  void set_launcher(wire::Handle stream, std::shared_ptr<const Launcher> launcher) {
    stream_at(stream).launcher = std::move(launcher);
  }
  void destroy_stream(wire::Handle stream);
  // For a branch of a graph. It keeps no order with the legacy stream.
  void create_branch(wire::Handle stream, std::string name);
  // Once its work has finished. A reset may have come first.
  void destroy_branch(wire::Handle stream);
  void check(wire::Handle stream) { stream_at(stream); }
  [[nodiscard]] int priority(wire::Handle stream) { return stream_at(stream).priority; }
  void set_priority(wire::Handle stream, int priority) { stream_at(stream).priority = priority; }
  TaskId enqueue(wire::Handle stream, TaskGraph::Start start, TaskId also_after = 0);
  // For a task of enqueue's that was left under way.
  void finish(TaskId task);

  void create_event(wire::Handle event, bool timed) { events_[event].timed = timed; }
  void destroy_event(wire::Handle event);
  [[nodiscard]] bool was_recorded(wire::Handle event) { return event_at(event).stamp != nullptr; }
  void record(wire::Handle event, wire::Handle stream);
  void wait(wire::Handle event, wire::Handle stream);
  [[nodiscard]] StreamPoint mark(wire::Handle stream);
  // The stream's later work waits for the point, or for the other's earlier work.
  void follow(wire::Handle stream, const StreamPoint& point);
  void join(wire::Handle stream, wire::Handle other) { follow(stream, mark(other)); }
  // The event stands for that task from now on, which is another process's record of it.
  void stand_for(wire::Handle event, TaskId task) { event_at(event).task = task; }
  [[nodiscard]] float milliseconds_between(wire::Handle start, wire::Handle end);

  // The unfinished tasks that a synchronisation with the device, stream or event waits for. For
  // Scope::Device the handle is a wire::DeviceSet, or 0 for all.
  [[nodiscard]] std::vector<TaskId> pending(wire::Scope scope, wire::Handle handle = 0);
  // Call the result once they have finished, if the host is to learn of it.
  [[nodiscard]] std::function<void()> host_wait(wire::Scope scope, wire::Handle handle = 0);

 private:
  struct Stream {
    bool blocking = true;
    int priority = wire::kLeastPriority;
    std::shared_ptr<Clocks::Line> line;
    TaskId parent = 0;
    std::shared_ptr<const Launcher> launcher;
  };

  // What an event's record leaves when its turn comes.
  struct Stamp {
    std::chrono::steady_clock::time_point time;
    Clock clock;
  };

  struct Tail {
    TaskId task = 0;
    bool blocking = true;
  };

  struct Event {
    bool timed = true;
    TaskId task = 0;  // Its latest record.
    std::shared_ptr<Stamp> stamp;
  };

  Stream& stream_at(wire::Handle stream);
  Event& event_at(wire::Handle event);
  [[nodiscard]] TaskId tail_of(wire::Handle stream) const;
  [[nodiscard]] TaskGraph::Start clocked(const Stream& stream, TaskGraph::Start start);
  std::vector<TaskId> unfinished_tails(wire::DeviceSet devices, bool only_blocking);

  TaskGraph& tasks_;
  Journal* journal_;
  std::unordered_map<wire::Handle, Stream> streams_;
  std::unordered_map<wire::Handle, Event> events_;
  // The last task of each stream that may still have work, destroyed ones too.
  std::map<wire::Handle, Tail> tails_;
};

}  // namespace wg::device
