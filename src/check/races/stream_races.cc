#include "check/races/stream_races.h"

#include <fmt/core.h>

#include "check/checker.h"
#include "check/races/race_report.h"
#include "device/graphs/branch_names.h"

namespace wg::check {
namespace {

using Actor = Footprint::Actor;

// Iterating programs repeat a few footprints, of which only the latest need be kept.
constexpr size_t kLookBack = 8;
constexpr uint64_t kMostFlagBytes = 8;

// A small copy is how the host reaches a flag in device memory.
bool is_strong(const Footprint& own, const Trail& trail) {
  if (own.actor == Actor::Kernel) return trail.manner.strength >= Strength::Device;
  return own.actor == Actor::Transfer &&
         trail.ranges.back().end - trail.ranges.front().begin <= kMostFlagBytes;
}

bool can_send(const Footprint& one) { return one.actor != Actor::Kernel || one.has_released; }
bool can_receive(const Footprint& one) { return one.actor != Actor::Kernel || one.has_polled; }

void add_places(report::Finding& finding, const Footprint& footprint, const Trail& trail,
                Scene& scene) {
  const device::Operation& operation = *footprint.operation;
  const report::Role role = role_of(trail.manner);
  const std::string name = name_of(trail.manner);
  if (footprint.actor == Actor::Kernel) {
    finding.kernel = footprint.kernel;
    finding.places.push_back(device_place(
        scene.sites, role, fmt::format("{} in {}", name, operation.stream), trail.site));
  } else if (operation.launcher) {
    finding.places.push_back(device_place(
        scene.sites, role, fmt::format("{} by a copy or fill in {}", name, operation.stream),
        scene.sites.intern(Site::None, operation.launcher->stack.front())));
  } else if (operation.call) {
    const std::string what =
        footprint.actor == Actor::Host
            ? fmt::format("{} by the host", name)
            : fmt::format("{} by {} in {}", name, operation.call->function, operation.stream);
    finding.places.push_back(scene.host_place(role, what, *operation.call));
  }
}

void explain(report::Finding& finding, const std::string& name, const Footprint& first,
             const Trail& first_trail, const Footprint& second, const Trail& second_trail) {
  if (first.actor == Actor::Host) {
    return explain(finding, name, second, second_trail, first, first_trail);
  }
  const std::string& stream = first.operation->stream;
  if (second.actor == Actor::Host) {
    finding.message = fmt::format("the host {} {} while {} in {} may still be {} it",
                                  second_trail.manner.writes() ? "writes" : "reads", name,
                                  first.actor == Actor::Kernel ? "a kernel" : "a copy or fill",
                                  stream, first_trail.manner.writes() ? "writing" : "reading");
    finding.help = "first wait for that work, with cudaStreamSynchronize or cudaEventSynchronize";
    return;
  }
  finding.message =
      fmt::format("{} of {} in {} and {}, with nothing to order them",
                  pair_text(name_of(first_trail.manner), name_of(second_trail.manner)), name,
                  stream, second.operation->stream);
  finding.help =
      "record an event after the one that must come first, and make the other stream wait for it "
      "with cudaStreamWaitEvent";
  if (device::are_of_one_graph(stream, second.operation->stream)) {
    finding.help =
        "make one node depend on the other; in a capture, record an event after the first, and "
        "make the other stream wait for it";
  }
  for (const Footprint* side : {&first, &second}) {
    const auto& call = side->operation->call;
    if (side->actor != Actor::Transfer || !call || side->operation->launcher ||
        side->operation->stream != "the default stream" || call->function.ends_with("Async")) {
      continue;
    }
    finding.notes.push_back(fmt::format(
        "{} does not wait for a non-blocking stream, and may return before it has written device "
        "memory",
        call->function));
    finding.help =
        "use its Async form in the other stream, or wait for the first of the two with "
        "cudaStreamSynchronize";
    break;
  }
}

}  // namespace

void StreamRaces::add(Footprint footprint) {
  if (footprint.trails.empty()) return;
  const std::lock_guard lock(mutex_);
  const device::Operation& operation = *footprint.operation;
  if (!footprint.early_trails.empty()) compare_early(footprint);
  std::vector<Conflict> conflicts;
  for (auto& [number, timeline] : timelines_) {
    if (timeline.forgotten && !operation.follows(*timeline.forgotten)) {
      scene_.sink.not_checked(fmt::format(
          "races with work that was queued more than {} operations, or {} MB of records, earlier",
          kMostFootprints, kMostBytes >> 20));
    }
    if (number == operation.timeline) continue;
    for (auto earlier = timeline.footprints.rbegin();
         earlier != timeline.footprints.rend() && !operation.follows(*earlier->operation);
         ++earlier) {
      if (!earlier->operation->follows(operation)) compare(*earlier, footprint, conflicts);
    }
  }

  // One finding for each pair of places.
  using Place = std::pair<Site, const device::HostCall*>;
  std::map<std::pair<Place, Site>, std::pair<const Conflict*, uint64_t>> causes;
  for (const Conflict& conflict : conflicts) {
    const Footprint& earlier = *conflict.earlier;
    if (earlier.uses_flags || footprint.uses_flags) {
      scene_.sink.not_checked(
          "races between streams whose work takes turns through flags in memory");
      continue;
    }
    const Place place{conflict.earlier_trail->site, earlier.operation->call.get()};
    ++causes.try_emplace({place, conflict.later_trail->site}, &conflict, 0).first->second.second;
  }
  for (const auto& [cause, first] : causes) report(*first.first, footprint, first.second);
  keep(std::move(footprint));
}

void StreamRaces::compare(Footprint& earlier, Footprint& later, std::vector<Conflict>& conflicts) {
  if (earlier.actor == Actor::Host && later.actor == Actor::Host) return;
  const bool has_kernel = earlier.actor == Actor::Kernel || later.actor == Actor::Kernel;
  for (const Trail& one : earlier.trails) {
    for (const Trail& other : later.trails) {
      if (!one.manner.writes() && !other.manner.writes()) continue;
      const std::optional<Range> range = one.shared_with(other);
      if (!range) continue;
      if (!has_kernel || !is_strong(earlier, one) || !is_strong(later, other)) {
        conflicts.push_back({&earlier, &one, &other, *range});
      } else if ((one.manner.writes() && can_send(earlier) && can_receive(later)) ||
                 (other.manner.writes() && can_send(later) && can_receive(earlier))) {
        earlier.uses_flags |= earlier.actor == Actor::Kernel;
        later.uses_flags |= later.actor == Actor::Kernel;
      }
    }
  }
}

// With the kernel just ahead in its stream, unless the host has waited for that one.
void StreamRaces::compare_early(Footprint& later) {
  const device::Operation& operation = *later.operation;
  Footprint early{.operation = later.operation,
                  .trails = std::exchange(later.early_trails, {}),
                  .kernel = later.kernel};
  const auto own = timelines_.find(operation.timeline);
  if (own == timelines_.end() || own->second.footprints.empty()) return;
  Footprint& ahead = own->second.footprints.back();
  if (ahead.actor != Actor::Kernel || ahead.operation->position + 1 != operation.position ||
      ahead.operation->stream != operation.stream || scene_.is_settled(*ahead.operation)) {
    return;
  }
  early.has_polled = later.has_polled;
  std::vector<Conflict> conflicts;
  compare(ahead, early, conflicts);
  for (Conflict& conflict : conflicts) {
    conflict.is_early = true;
    if (!early.uses_flags) report(conflict, early, 1);
  }
}

void StreamRaces::report(const Conflict& conflict, const Footprint& later, uint64_t count) const {
  // The order does not depend on the timing, so that one cause is one finding.
  std::array sides{std::pair(conflict.earlier, conflict.earlier_trail),
                   std::pair(&later, conflict.later_trail)};
  const auto rank = [](const auto& side) {
    return std::tuple(side.first->actor != Actor::Host, !side.second->manner.writes(),
                      side.first->actor, side.second->site);
  };
  if (rank(sides[1]) < rank(sides[0])) std::swap(sides[0], sides[1]);

  const Range range = conflict.range;
  const std::optional<engine::MemoryObject> object = scene_.process.objects().nearest(range.begin);
  const std::string name = object ? scene_.name_of(*object) : "freed memory";
  report::Finding finding{.kind = report::Kind::Race, .count = count};
  finding.memory = {"global", name, range.begin, range.end - range.begin};
  explain(finding, name, *sides[0].first, *sides[0].second, *sides[1].first, *sides[1].second);
  if (conflict.is_early) {
    finding.message = fmt::format(
        "{} of {} by a kernel that may start early, and {} by the one ahead of it",
        name_of(conflict.later_trail->manner), name, name_of(conflict.earlier_trail->manner));
    finding.help = "call cudaGridDependencySynchronize() before the access";
  }
  for (const auto& [footprint, trail] : sides) add_places(finding, *footprint, *trail, scene_);
  for (const auto& [footprint, trail] : sides) {
    if (footprint->actor != Actor::Kernel || !footprint->operation->call) continue;
    finding.places.push_back(
        scene_.host_place(report::Role::Launch, "launched", *footprint->operation->call));
  }
  if (object) {
    const uint64_t first = range.begin - object->base;
    const uint64_t last = range.end - 1 - object->base;
    finding.notes.push_back(first == last
                                ? fmt::format("both touch byte {} of it", first)
                                : fmt::format("both touch bytes {} to {} of it", first, last));
    scene_.add_history(finding, object->base);
  }
  scene_.sink.add(std::move(finding));
}

void StreamRaces::keep(Footprint footprint) {
  std::deque<Footprint>& own = timelines_[footprint.operation->timeline].footprints;
  const auto repeated =
      std::find_if(own.end() - std::min(own.size(), kLookBack), own.end(),
                   [&](const Footprint& earlier) { return earlier.trails == footprint.trails; });
  if (repeated != own.end()) {
    own.erase(repeated);
  } else {
    ++count_;
    bytes_ += footprint.bytes();
  }
  own.push_back(std::move(footprint));

  for (auto each = timelines_.begin(); each != timelines_.end();) {
    Timeline& timeline = each->second;
    if (timeline.forgotten && scene_.is_settled(*timeline.forgotten)) timeline.forgotten = nullptr;
    while (!timeline.footprints.empty() && scene_.is_settled(*timeline.footprints[0].operation)) {
      drop_oldest(timeline);
    }
    each = timeline.footprints.empty() && !timeline.forgotten ? timelines_.erase(each) : ++each;
  }
  while (count_ > kMostFootprints || (bytes_ > kMostBytes && count_ > 1)) {
    Timeline& longest = std::ranges::max_element(timelines_, {}, [](const auto& each) {
                          return each.second.footprints.size();
                        })->second;
    longest.forgotten = longest.footprints.front().operation;
    drop_oldest(longest);
  }
}

void StreamRaces::drop_oldest(Timeline& timeline) {
  --count_;
  bytes_ -= timeline.footprints.front().bytes();
  timeline.footprints.pop_front();
}

}  // namespace wg::check
