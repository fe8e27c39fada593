// The order that CUDA promises between one process's operations, as vector clocks.
//
// A task's clock is worked out when it starts. All that it had to wait for has then finished, and
// nothing that has to wait for it has begun, so a few running totals stand for all the edges.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "device/events.h"
#include "device/task_graph.h"
#include "wire/devices.h"

namespace wg::device {

using Clock = std::vector<uint64_t>;  // As Operation::after.

// Thread-safe. It takes no other lock.
class Clocks {
 public:
  // Past this many, streams share timelines, and so seem ordered when they are not.
  static constexpr size_t kMostTimelines = 256;

  enum class Sort : uint8_t { Legacy, Blocking, NonBlocking };

  // One stream. It runs one task at a time.
  struct Line {
    struct Issue {
      std::shared_ptr<const Clock> host;
      std::shared_ptr<const HostCall> call;
      std::shared_ptr<const Launcher> launcher;
    };

    Sort sort = Sort::Legacy;
    std::string name;
    int device = 0;
    Clock clock;
    uint32_t timeline = Operation::kHostTimeline;  // Of its last operation.
    uint64_t position = 0;
    std::deque<Issue> unfinished;
    bool is_branch = false;   // Of one launch of a graph.
    bool hears_host = false;  // The task under way may wait for what the host does meanwhile.
  };

  [[nodiscard]] std::shared_ptr<Line> add_line(Sort sort, int device);

  // Each task passes through these three, in its line's order.
  void issue(Line& line, std::shared_ptr<const HostCall> call);
  // For work that a task under way asks for. It follows that task, and no more of the host's work.
  void issue_within(Line& line, TaskId parent, std::shared_ptr<const Launcher> launcher);
  void start(TaskId task, const std::shared_ptr<Line>& line);
  void finish(TaskId task);

  // These are for a task that is under way.
  // What is issued from now on counts as issued when the task was, until this is called with 0.
  void issue_for(TaskId task);
  [[nodiscard]] std::shared_ptr<const Operation> operation(TaskId task);
  [[nodiscard]] Clock clock_of(TaskId task) const;
  void follow(TaskId task, const Clock& earlier);
  // The task runs host code, which may tell any thread that the stream has come this far, and may
  // wait for any thread.
  void meet_host(TaskId task);
  // The same for a kernel that signals to the host, or listens to it.
  void meet_host(const Operation& kernel);

  // Totals of finished work, which are kept up to date.
  [[nodiscard]] const Clock& of_all(int device) const { return totals_[device].all; }
  [[nodiscard]] const Clock& of_blocking(int device) const { return totals_[device].blocking; }
  void host_follows(const Clock& earlier);
  // For work that is all but over: the host follows it from its next wait on, whatever that is for.
  void host_follows_soon(const Clock& earlier);
  [[nodiscard]] std::shared_ptr<const Operation> host_access(std::shared_ptr<const HostCall> call);

  // Whether the host has waited for all that it has issued.
  [[nodiscard]] bool is_all_waited_for() const;
  // Whether everything that has yet to run or to end is sure to follow the operation.
  [[nodiscard]] bool is_settled(const Operation& operation) const;
  // The least Operation::issued_at of all that has yet to run or to end.
  [[nodiscard]] uint64_t oldest_issue() const;
  [[nodiscard]] bool has_shared_timelines() const;

 private:
  struct Totals {
    Clock all;
    Clock blocking;  // With the legacy stream.
    Clock legacy;
  };

  [[nodiscard]] uint32_t timeline_for(const Line& line);
  void join_host(const Clock& earlier);

  mutable std::mutex mutex_;
  std::shared_ptr<const Clock> host_ = std::make_shared<Clock>(1);
  std::shared_ptr<const Clock> earlier_host_;  // See issue_for.
  Clock all_but_over_;
  std::set<uint32_t> branches_timelines_;
  Clock issued_{0};  // The last position on each timeline. The host's is left at 0.
  std::array<Totals, wire::kMostDevices> totals_;
  std::unordered_map<TaskId, std::shared_ptr<Line>> under_way_;
  std::set<const Line*> busy_;
  uint64_t streams_ = 0;
  uint64_t shares_ = 0;
};

}  // namespace wg::device
