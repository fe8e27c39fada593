#include "cli/prof/sampled_counts.h"

#include <fmt/core.h>

#include <algorithm>

#include "forward/conversation.h"
#include "forward/mirror.h"
#include "report/function_name.h"

namespace wg::cli {
namespace {

using profile::Activity;

constexpr std::chrono::seconds kLongestLaunch{10};
constexpr std::chrono::seconds kLongestInAll{60};
constexpr size_t kMostKernelsNamed = 3;

uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

device::ServerOptions counting(const Request& request, prof::Profiler& profiler) {
  device::ServerOptions options{.workers = request.workers};
  profiler.attach(options);
  return options;
}

void join(profile::Profile& timed, profile::Index kernel, const profile::Profile& counted,
          profile::Index sample) {
  profile::Kernel joined = counted.kernels[sample];
  joined.name = timed.kernels[kernel].name;
  timed.kernels[kernel] = std::move(joined);
  const auto own = std::ranges::find(counted.shapes, sample, &profile::Shape::kernel);
  const auto same = std::ranges::find_if(timed.shapes, [&](const profile::Shape& each) {
    return own != counted.shapes.end() && each.kernel == kernel && each.grid == own->grid &&
           each.block == own->block && each.dynamic_shared == own->dynamic_shared;
  });
  if (same == timed.shapes.end()) return;
  same->counted_launches = own->counted_launches;
  same->instructions = own->instructions;
}

std::string listed(const std::set<std::string>& names) {
  std::string list;
  size_t count = 0;
  for (const std::string& name : names) {
    if (count == kMostKernelsNamed)
      return fmt::format("{} and {} more", list, names.size() - count);
    list += (count++ == 0 ? "" : ", ") + name;
  }
  return list;
}

}  // namespace

class SampledCounts::ProcessHooks final : public forward::Hooks {
 public:
  ProcessHooks(SampledCounts& owner, forward::Process& process)
      : owner_(owner), mirror_(owner.server_, process) {}

  void on_launch(forward::Call& call, forward::Launch& launch) override {
    std::unique_lock lock(owner_.mutex_);
    if (!owner_.tried_.insert(launch.kernel).second) return;
    const bool has_time = owner_.time_spent_ < kLongestInAll;
    lock.unlock();

    Pause pause{call.process().pid, call.caller().thread, now()};
    std::string why_not = fmt::format("counting stops after {} s", kLongestInAll.count());
    if (has_time) why_not = mirror_.kernel_of(call, launch).why_not;
    if (why_not.empty() && !launch.is_in_graph) {
      call.driver().conversation().ask(wire::forwarded::Drain{launch.stream});
      pause.idle = now();
    }
    if (why_not.empty()) {
      const forward::Mirror::Outcome outcome =
          mirror_.run(call, launch, {.time_limit = kLongestLaunch});
      const bool has_faulted = outcome.end == forward::Mirror::Outcome::End::Faulted;
      why_not = has_faulted ? "it faults; `warpglass check --gpu` says why" : outcome.why;
    }
    pause.end = now();
    if (pause.idle == 0) pause.idle = pause.end;

    lock.lock();
    owner_.pauses_.push_back(pause);
    owner_.time_spent_ += std::chrono::nanoseconds(pause.end - pause.idle);
    if (!why_not.empty()) owner_.uncounted_[launch.kernel] = why_not;
  }

 private:
  SampledCounts& owner_;
  forward::Mirror mirror_;
};

SampledCounts::SampledCounts(const Request& request) : server_(counting(request, profiler_)) {}

forward::ServiceOptions SampledCounts::service_options() {
  return {.interests = wire::forwarded::kCodeAndMemory | wire::forwarded::kOnlyFirstLaunches,
          .hooks_for = [this](forward::Process& process) {
            std::vector<std::unique_ptr<forward::Hooks>> hooks;
            hooks.push_back(std::make_unique<ProcessHooks>(*this, process));
            return hooks;
          }};
}

// Processes keep their places beside each other, so only one that is alone has its gaps closed.
void SampledCounts::cut_pauses(profile::Profile& profile) const {
  const bool closes_gaps = profile.processes.size() == 1;
  std::map<int, std::vector<Pause>> by_process;
  for (const Pause& pause : pauses_) by_process[pause.pid].push_back(pause);
  std::erase_if(profile.activities, [&](Activity& activity) {
    const profile::Track& track = profile.tracks[activity.track];
    const uint64_t start = profile.start + activity.start;
    const uint64_t end = start + activity.duration;
    const bool is_on_host = track.kind == profile::Track::Kind::Thread;
    for (const Pause& pause : by_process[profile.processes[track.process].pid]) {
      if (pause.start > end) break;
      const bool is_ours =
          is_on_host
              ? activity.kind == Activity::Kind::Call && track.id == pause.thread &&
                    start >= pause.start && end <= pause.end
              : activity.kind == Activity::Kind::Copy && start >= pause.idle && start < pause.end;
      if (is_ours) return true;
      const auto within = [&](uint64_t time) { return std::clamp(time, pause.idle, pause.end); };
      if (is_on_host) activity.duration -= within(end) - within(start);
      if (closes_gaps) activity.start -= std::min(activity.start, within(start) - pause.idle);
    }
    return false;
  });
}

void SampledCounts::add_to(profile::Profile& profile) {
  server_.finish();
  const profile::Profile counted = profiler_.finish();
  cut_pauses(profile);
  std::map<std::string, std::set<std::string>> by_reason;
  for (profile::Index kernel = 0; kernel < profile.kernels.size(); ++kernel) {
    const std::string& symbol = profile.kernels[kernel].symbol;
    const auto sample = std::ranges::find(counted.kernels, symbol, &profile::Kernel::symbol);
    if (const auto why = uncounted_.find(symbol); why != uncounted_.end()) {
      by_reason[why->second].insert(
          report::without_template_arguments(report::short_function_name(symbol)));
    } else if (sample != counted.kernels.end()) {
      join(profile, kernel, counted, sample - counted.kernels.begin());
    }
  }
  for (const auto& [reason, names] : by_reason) {
    profile.incomplete.insert(fmt::format("no counts for {}: {}", listed(names), reason));
  }
}

}  // namespace wg::cli
