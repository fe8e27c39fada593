#include "device/clocks.h"

#include <algorithm>

namespace wg::device {
namespace {

void join(Clock& clock, const Clock& other) {
  if (clock.size() < other.size()) clock.resize(other.size());
  for (size_t i = 0; i < other.size(); ++i) clock[i] = std::max(clock[i], other[i]);
}

bool covers(const Clock& clock, size_t timeline, uint64_t position) {
  return position <= (timeline < clock.size() ? clock[timeline] : 0);
}

bool covers(const Clock& clock, const Clock& other) {
  for (size_t i = 0; i < other.size(); ++i) {
    if (!covers(clock, i, other[i])) return false;
  }
  return true;
}

}  // namespace

std::shared_ptr<Clocks::Line> Clocks::add_line(Sort sort, int device) {
  const std::lock_guard lock(mutex_);
  std::string name =
      sort == Sort::Legacy ? "the default stream" : "stream " + std::to_string(++streams_);
  if (device != 0) name += " of device " + std::to_string(device);
  return std::make_shared<Line>(Line{sort, std::move(name), device});
}

void Clocks::issue_within(Line& line, TaskId parent, std::shared_ptr<const Launcher> launcher) {
  const std::lock_guard lock(mutex_);
  const Line& outer = *under_way_.at(parent);
  line.unfinished.push_back(
      {outer.unfinished.front().host, outer.unfinished.front().call, std::move(launcher)});
  join(line.clock, outer.clock);
  busy_.insert(&line);
}

void Clocks::issue(Line& line, std::shared_ptr<const HostCall> call) {
  const std::lock_guard lock(mutex_);
  line.unfinished.push_back({earlier_host_ ? earlier_host_ : host_, std::move(call)});
  busy_.insert(&line);
}

void Clocks::issue_for(TaskId task) {
  const std::lock_guard lock(mutex_);
  earlier_host_ = task == 0 ? nullptr : under_way_.at(task)->unfinished.front().host;
}

void Clocks::start(TaskId task, const std::shared_ptr<Line>& line) {
  const std::lock_guard lock(mutex_);
  join(line->clock, *line->unfinished.front().host);
  const Totals& totals = totals_[line->device];
  if (line->sort == Sort::Legacy) join(line->clock, totals.blocking);
  if (line->sort == Sort::Blocking) join(line->clock, totals.legacy);
  under_way_.emplace(task, line);
}

void Clocks::finish(TaskId task) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Line> line = std::move(under_way_.extract(task).mapped());
  if (std::exchange(line->hears_host, false)) join(line->clock, *host_);
  Totals& totals = totals_[line->device];
  join(totals.all, line->clock);
  if (line->sort != Sort::NonBlocking) join(totals.blocking, line->clock);
  if (line->sort == Sort::Legacy) join(totals.legacy, line->clock);
  line->unfinished.pop_front();
  if (line->unfinished.empty()) busy_.erase(line.get());
}

// Its own if nobody has taken it, or else one whose work the host had already waited for.
uint32_t Clocks::timeline_for(const Line& line) {
  if (line.position != 0 && issued_[line.timeline] == line.position) return line.timeline;
  // Branches are new at each launch, and would soon take all the timelines.
  for (const uint32_t timeline : branches_timelines_) {
    if (line.is_branch && covers(line.clock, timeline, issued_[timeline])) return timeline;
  }
  const Clock& host = *line.unfinished.front().host;
  for (uint32_t timeline = 1; timeline < issued_.size(); ++timeline) {
    if (covers(host, timeline, issued_[timeline])) return timeline;
  }
  if (issued_.size() < kMostTimelines) {
    issued_.push_back(0);
    return issued_.size() - 1;
  }
  for (uint32_t timeline = 1; timeline < issued_.size(); ++timeline) {
    if (covers(line.clock, timeline, issued_[timeline])) return timeline;
  }
  return 1 + shares_++ % (kMostTimelines - 1);
}

std::shared_ptr<const Operation> Clocks::operation(TaskId task) {
  const std::lock_guard lock(mutex_);
  Line& line = *under_way_.at(task);
  line.timeline = timeline_for(line);
  if (line.is_branch) {
    branches_timelines_.insert(line.timeline);
  } else {
    branches_timelines_.erase(line.timeline);
  }
  line.position = ++issued_[line.timeline];
  const auto& [host, call, launcher] = line.unfinished.front();
  std::shared_ptr<const Operation> made(new Operation{line.timeline, line.position, line.clock,
                                                      line.name, call, host->front(), launcher});
  line.clock.resize(std::max<size_t>(line.clock.size(), line.timeline + 1));
  line.clock[line.timeline] = line.position;
  return made;
}

Clock Clocks::clock_of(TaskId task) const {
  const std::lock_guard lock(mutex_);
  return under_way_.at(task)->clock;
}

void Clocks::follow(TaskId task, const Clock& earlier) {
  const std::lock_guard lock(mutex_);
  join(under_way_.at(task)->clock, earlier);
}

void Clocks::meet_host(TaskId task) {
  const std::lock_guard lock(mutex_);
  Line& line = *under_way_.at(task);
  line.hears_host = true;
  join_host(line.clock);
}

void Clocks::meet_host(const Operation& kernel) {
  if (kernel.talks_to_host.exchange(true)) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [task, line] : under_way_) {
    if (line->timeline != kernel.timeline || line->position != kernel.position) continue;
    line->hears_host = true;
    join_host(line->clock);
  }
}

void Clocks::join_host(const Clock& earlier) {
  if (covers(*host_, earlier)) return;
  Clock later = *host_;
  join(later, earlier);
  host_ = std::make_shared<Clock>(std::move(later));
}

void Clocks::host_follows(const Clock& earlier) {
  const std::lock_guard lock(mutex_);
  join_host(earlier);
  join_host(all_but_over_);
}

void Clocks::host_follows_soon(const Clock& earlier) {
  const std::lock_guard lock(mutex_);
  join(all_but_over_, earlier);
}

std::shared_ptr<const Operation> Clocks::host_access(std::shared_ptr<const HostCall> call) {
  const std::lock_guard lock(mutex_);
  const uint64_t position = host_->front() + 1;
  std::shared_ptr<const Operation> made(new Operation{Operation::kHostTimeline, position, *host_,
                                                      "the host", std::move(call), position});
  join_host({position});
  return made;
}

bool Clocks::is_all_waited_for() const {
  const std::lock_guard lock(mutex_);
  return busy_.empty() && covers(*host_, issued_);
}

bool Clocks::is_settled(const Operation& operation) const {
  const std::lock_guard lock(mutex_);
  const auto knows = [&](const Clock& clock) {
    return covers(clock, operation.timeline, operation.position);
  };
  return knows(*host_) && std::all_of(busy_.begin(), busy_.end(), [&](const Line* line) {
           return knows(line->clock) || knows(*line->unfinished.front().host);
         });
}

uint64_t Clocks::oldest_issue() const {
  const std::lock_guard lock(mutex_);
  uint64_t oldest = host_->front();
  for (const Line* line : busy_) oldest = std::min(oldest, line->unfinished.front().host->front());
  return oldest;
}

bool Clocks::has_shared_timelines() const {
  const std::lock_guard lock(mutex_);
  return shares_ != 0;
}

}  // namespace wg::device
