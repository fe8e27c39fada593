#include "cli/prof/sampled_counts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "forward/conversation.h"
#include "forward/mirror.h"
#include "prof/profiler.h"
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

// Each launch has a software GPU to itself, so that no other's counts are added to its own.
profile::Profile count(forward::Call& call, const forward::Launch& launch, uint32_t workers,
                       std::string& why_not) {
  prof::Profiler profiler({});
  device::ServerOptions options{.workers = workers};
  profiler.attach(options);
  device::Server server(options);
  const forward::Mirror::Outcome outcome =
      forward::Mirror(server, call.process()).run(call, launch, {.time_limit = kLongestLaunch});
  server.finish();
  const bool has_faulted = outcome.end == forward::Mirror::Outcome::End::Faulted;
  why_not = has_faulted ? "it faults; `warpglass check --gpu` says why" : outcome.why;
  return profiler.finish();
}

void join(profile::Profile& timed, profile::Index kernel, const profile::Profile& counted) {
  profile::Kernel joined = counted.kernels.at(0);
  joined.name = timed.kernels[kernel].name;
  timed.kernels[kernel] = std::move(joined);
  const profile::Shape& own = counted.shapes.at(0);
  const auto same = std::ranges::find_if(timed.shapes, [&](const profile::Shape& each) {
    return each.kernel == kernel && each.grid == own.grid && each.block == own.block &&
           each.dynamic_shared == own.dynamic_shared;
  });
  if (same == timed.shapes.end()) return;
  same->counted_launches = own.counted_launches;
  same->instructions = own.instructions;
}

std::string listed(const std::set<std::string>& names) {
  std::string list;
  size_t named = 0;
  for (const std::string& name : names) {
    if (named == kMostKernelsNamed)
      return fmt::format("{} and {} more", list, names.size() - named);
    list += (named++ == 0 ? "" : ", ") + name;
  }
  return list;
}

}  // namespace

class SampledCounts::ProcessHooks final : public forward::Hooks {
 public:
  explicit ProcessHooks(SampledCounts& owner) : owner_(owner) {}

  void on_launch(forward::Call& call, forward::Launch& launch) override {
    const double threads = wire::forwarded::threads_of(launch.shape);
    std::unique_lock lock(owner_.mutex_);
    Sample& sample = owner_.samples_[launch.kernel];
    if (threads < wire::forwarded::kMuchLarger * sample.threads) return;
    sample.threads = threads;
    const bool has_time = owner_.time_spent_ < kLongestInAll;
    lock.unlock();

    Pause pause{call.process().pid, call.caller().thread, now()};
    forward::Module* module = call.process().module_at(launch.image);
    const bool has_code = module != nullptr && module->code(call.driver(), call.architecture());
    std::string why_not = fmt::format("counting stops after {} s", kLongestInAll.count());
    profile::Profile counted;
    if (has_code && has_time) {
      if (!launch.is_in_graph) {
        call.driver().conversation().ask(wire::forwarded::Drain{launch.stream});
        pause.idle = now();
      }
      counted = count(call, launch, owner_.workers_, why_not);
    }
    pause.end = now();
    if (pause.idle == 0) pause.idle = pause.end;

    lock.lock();
    owner_.pauses_.push_back(pause);
    owner_.time_spent_ += std::chrono::nanoseconds(pause.end - pause.idle);
    if (why_not.empty()) sample.counted = std::move(counted);
    if (has_code) sample.why_not = why_not;
  }

 private:
  SampledCounts& owner_;
};

forward::ServiceOptions SampledCounts::service_options() {
  return {.interests = wire::forwarded::kCodeAndMemory | wire::forwarded::kOnlyFirstLaunches,
          .hooks_for = [this](forward::Process& /*process*/) {
            std::vector<std::unique_ptr<forward::Hooks>> hooks;
            hooks.push_back(std::make_unique<ProcessHooks>(*this));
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
  cut_pauses(profile);
  std::map<std::string, std::set<std::string>> by_reason;
  for (profile::Index kernel = 0; kernel < profile.kernels.size(); ++kernel) {
    const std::string& symbol = profile.kernels[kernel].symbol;
    const Sample& sample = samples_[symbol];
    if (!sample.counted.kernels.empty()) {
      join(profile, kernel, sample.counted);
    } else if (!sample.why_not.empty()) {
      by_reason[sample.why_not].insert(
          report::without_template_arguments(report::short_function_name(symbol)));
    }
  }
  for (const auto& [reason, names] : by_reason) {
    profile.incomplete.insert(fmt::format("no counts for {}: {}", listed(names), reason));
  }
}

}  // namespace wg::cli
