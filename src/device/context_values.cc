// The requests by which a stream writes a word of memory, or waits for one.
//
// Anything may write the word: a stream, a kernel, the host or another process. So it is polled,
// between the turns of the launches.
#include <driver_types.h>
#include <fmt/core.h>

#include <atomic>

#include "device/context.h"
#include "device/errand.h"

namespace wg::device {
namespace {

using Use = wire::UseValue::Use;

// After so many polls in which nothing has moved, nothing ever will. They take half a second.
constexpr int kPollsUntilStuck = 100;

wire::Extent word_of(const wire::UseValue& request) { return {request.is_wide ? 8U : 4U}; }

template <class Word>
std::atomic_ref<Word> word_at(std::byte* data) {
  return std::atomic_ref(*reinterpret_cast<Word*>(data));
}

bool satisfies(uint64_t found, const wire::UseValue& wait) {
  // At the top of 64 bits, a narrow word wraps round and has a sign as a wide one does.
  const int shift = wait.is_wide ? 0 : 32;
  if (wait.use == Use::AtLeast) return static_cast<int64_t>((found - wait.value) << shift) >= 0;
  if (wait.use == Use::Equal) return found == wait.value;
  return (wait.use == Use::And ? found & wait.value : ~(found | wait.value)) << shift != 0;
}

}  // namespace

void Context::handle(const wire::UseValue& request) {
  using enum wire::Grounds::Kind;
  const wire::Extent word = word_of(request);
  wire::require(request.address % word.width == 0, "the address is not a multiple of ", word.width);
  (void)allocation_at({request.address}, word, request.use == Use::Write ? Target : Source);
  if (request.use == Use::Write) {
    return enqueue_transfer(request.stream, [=, this](TaskId task) { write_value(task, request); });
  }
  streams_.enqueue(request.stream, [=, this](TaskId task) {
    if (has_value_come(task, request)) return Progress::Finished;
    value_waits_[task] = request;
    if (!std::exchange(polls_values_, true)) poll_values();
    return Progress::UnderWay;
  });
}

void Context::write_value(TaskId task, const wire::UseValue& request) {
  const wire::Place place{request.address};
  const Memory::Found found = box_at(place, word_of(request), wire::Grounds::Kind::Target);
  if (journal_) {
    Clocks& clocks = journal_->clocks();
    const std::shared_ptr<const Operation> operation = clocks.operation(task);
    // The host may be polling it.
    if (found.allocation.kind != wire::MemoryKind::Device) clocks.meet_host(*operation);
    journal_->listener().on_transfer(
        {operation, {}, {Transfer::End::Kind::Known, place}, word_of(request)});
    written_values_[request.address] = {request.value, clocks.clock_of(task)};
  }
  gpu_.options.on_written(*this, {}, place, word_of(request));
  request.is_wide ? word_at<uint64_t>(found.data).store(request.value)
                  : word_at<uint32_t>(found.data).store(static_cast<uint32_t>(request.value));
  end_value_waits();
}

bool Context::has_value_come(TaskId task, const wire::UseValue& wait) {
  if (sticky_error_ != 0) return true;
  try {
    const Memory::Found place = box_at({wait.address}, word_of(wait), wire::Grounds::Kind::Source);
    const uint64_t found =
        wait.is_wide ? word_at<uint64_t>(place.data).load() : word_at<uint32_t>(place.data).load();
    if (!satisfies(found, wait)) return false;
    if (journal_)
      follow_writer(task, wait, found, place.allocation.kind != wire::MemoryKind::Device);
  } catch (const wire::Refusal& refusal) {
    note_stale(task, refusal);
  }
  return true;
}

// Unless a stream has written the word, the wait is taken to follow whatever could have.
void Context::follow_writer(TaskId task, const wire::UseValue& wait, uint64_t found,
                            bool is_host_visible) {
  Clocks& clocks = journal_->clocks();
  const auto last = written_values_.find(wait.address);
  if (last != written_values_.end() && last->second.first == found) {
    return clocks.follow(task, last->second.second);
  }
  if (is_host_visible) clocks.meet_host(task);
  for (int device = 0; device < std::ssize(device_ids_); ++device)
    clocks.follow(task, clocks.of_all(device));
  for (const auto& [launch, running] : running_) clocks.follow(task, clocks.clock_of(launch));
  handle(wire::Unchecked{
      "races across a stream's wait for a value that a kernel, a copy or the host wrote"});
}

// Finishing one may start a write, which comes here again.
void Context::end_value_waits() {
  std::vector<TaskId> ended;
  for (const auto& [task, wait] : value_waits_) {
    if (has_value_come(task, wait)) ended.push_back(task);
  }
  changes_ += ended.size();
  for (const TaskId task : ended) value_waits_.erase(task);
  for (const TaskId task : ended) streams_.finish(task);
}

void Context::poll_values() {
  auto poll = [this, kept = shared_from_this(), stamp = changes_, idle_polls = 0]() mutable {
    const std::optional<Standstill> host = standstill();
    const std::lock_guard lock(mutex_);
    if (gone_) return true;
    end_value_waits();
    const bool is_idle = host && host->launches == 0 && !host->has_free_threads;
    idle_polls = std::exchange(stamp, changes_) == changes_ && is_idle ? idle_polls + 1 : 0;
    if (idle_polls == kPollsUntilStuck) {
      gpu_.reporter.fail(fmt::format(
          "a stream would wait for ever for a value at {:#x}: the host waits too, and nothing "
          "else runs that could write it.",
          value_waits_.begin()->second.address));
      sticky_error_ = cudaErrorLaunchTimeout;
      end_value_waits();
    }
    release_paced();
    polls_values_ = !value_waits_.empty();
    return !polls_values_;
  };
  gpu_.executor.submit(std::make_shared<Errand>(std::move(poll)), wire::kLeastPriority);
}

}  // namespace wg::device
