#include "gpu_check/stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "check/host/host_signals.h"
#include "report/function_name.h"
#include "report/summary_text.h"

namespace wg::gpu_check {
namespace {

using report::Kind;

bool is_stray(Kind kind) {
  return kind == Kind::OutOfBounds || kind == Kind::Misaligned || kind == Kind::UseAfterFree ||
         kind == Kind::HostPointer;
}

// A kind of bug at a line. The two GPUs may tell of one bug through different threads and callers.
std::vector<std::string> lines_of(const report::Finding& finding) {
  std::vector<std::string> lines;
  for (const report::Place& place : finding.places) {
    if (place.on_host || place.frames.empty()) continue;
    const report::Frame& frame = place.frames[0];
    lines.push_back(fmt::format("{} {} {}:{}", is_stray(finding.kind) ? "" : name_of(finding.kind),
                                frame.function, frame.file, frame.line));
  }
  return lines;
}

}  // namespace

void Gate::add(report::Finding finding) {
  const std::lock_guard lock(mutex_);
  // The GPU may never come back from a hang, or from a wrong mask.
  if (is_holding_ && finding.kind != Kind::Hang && finding.kind != Kind::Barrier)
    return held_.push_back(std::move(finding));
  if (finding.severity == report::Severity::Error || finding.kind == Kind::Race) {
    for (std::string& line : lines_of(finding)) {
      reported_.insert(std::string(name_of(finding.severity)) + line);
    }
  }
  user_.add(std::move(finding));
}

std::vector<report::Finding> Gate::end_second_look() {
  is_holding_ = false;
  return std::exchange(held_, {});
}

void Gate::release(std::vector<report::Finding> held, bool had_twin) {
  for (report::Finding& finding : held) {
    // The twin knows all of global memory, and the second look only the program's allocations.
    const bool is_twins = had_twin && is_stray(finding.kind) && finding.memory &&
                          finding.memory->space != "shared" && finding.memory->space != "local";
    const bool is_known = std::ranges::any_of(lines_of(finding), [&](const std::string& line) {
      return reported_.contains("error" + line) ||
             reported_.contains(std::string(name_of(finding.severity)) + line);
    });
    const bool is_gpus_kind =
        finding.kind != Kind::Race || !finding.memory || finding.memory->space == "shared";
    if (!is_twins && !(is_known && is_gpus_kind)) user_.add(std::move(finding));
  }
}

void Gate::ran_unchecked(const std::string& kernel, const std::string& why) {
  ++unchecked_[why].launches;
  unchecked_[why].kernels.insert(kernel);
}

void Gate::take_back_launch(const std::string& kernel, const std::string& why) {
  take_back_();
  if (!why.empty()) ran_unchecked(kernel, why);
}

void Gate::list_unchecked() {
  for (const auto& [why, each] : unchecked_) {
    std::set<std::string> names;
    for (const std::string& kernel : each.kernels) {
      const std::string name = report::short_function_name(kernel);
      names.insert(name.substr(0, name.find('<', 1)));
    }
    not_checked(report::native_launches_text(each.launches, names, why));
  }
}

// The checkers of definedness and memory hear of no allocations: the twins follow global memory,
// through every launch.
Stage::Stage(const Setup& setup, int pid, Listener listener)
    : setup(setup),
      gate(std::move(listener)),
      outline(pid),
      scene(setup.checks, {outline, clocks, setup.software.workers}, gate) {
  for (const auto make :
       {check::make_memory_checker, check::make_definedness_checker, check::make_barrier_checker,
        check::make_race_checker, check::make_progress_checker}) {
    checkers.push_back(make(scene));
  }
  if (setup.checks.nan) checkers.push_back(check::make_nan_checker(scene));
  checkers.push_back(check::make_host_signal_checker(clocks));
  auto order = std::make_unique<check::StreamOrderChecker>(scene);
  stream_order = order.get();
  checkers.push_back(std::move(order));
}

void Stage::add(const device::Allocation& allocation) {
  scene.ledger.add(allocation);
  outline.table.insert(allocation.object);
  stream_order->on_allocate(allocation);
}

void Stage::free(Address base, const HostCall& call, const Operation& operation) {
  scene.ledger.note_free_call(base, call);
  stream_order->on_release(base, operation);
  scene.ledger.retire(base);
  outline.table.retire(base);
}

void Stage::transfer(const device::Transfer& transfer) {
  for (const std::unique_ptr<check::Checker>& checker : checkers) checker->on_transfer(transfer);
}

void Stage::tell_user(const std::string& message) {
  if (told_.insert(message).second) setup.software.tell_user(message);
}

}  // namespace wg::gpu_check
