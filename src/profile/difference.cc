#include "profile/difference.h"

#include <algorithm>
#include <functional>

#include "profile/text/wording.h"
#include "profile/totals.h"
#include "report/wording.h"

namespace wg::profile {
namespace {

// Of a kernel, of a source line, or of the whole program.
struct Sums {
  Counts counts;
  uint64_t launches = 0;
  uint64_t copies = 0;
  uint64_t copied_bytes = 0;
  uint64_t time = 0;
  uint64_t registers = 0;  // These two are the most of any launch.
  uint64_t shared_bytes = 0;
  std::vector<const Kernel*> kernels;  // Programs that run together may share a name.
};

bool is_any(const Profile& /*profile*/) { return true; }
bool is_timed(const Profile& profile) { return profile.clock == Profile::Clock::Gpu; }
bool is_counted(const Profile& profile) { return profile.clock == Profile::Clock::Software; }
bool has_registers(const Profile& profile) {
  return std::ranges::any_of(profile.shapes,
                             [](const Shape& shape) { return shape.registers.has_value(); });
}

struct Measure {
  std::string_view name;
  bool (*is_told_by)(const Profile&);
  std::function<uint64_t(const Sums&)> of;
  bool is_work = true;  // Otherwise only a threshold that names it judges it.
};

const std::vector<Measure>& measures() {
  static const std::vector<Measure> all = [] {
    std::vector<Measure> list = {
        {kTimeMeasure, is_timed, &Sums::time, false},
        {kRegistersMeasure, has_registers, &Sums::registers, false},
        {"shared_bytes", is_any, &Sums::shared_bytes, false},
        {"launches", is_any, &Sums::launches},
        {"copies", is_any, &Sums::copies},
        {"copied_bytes", is_any, &Sums::copied_bytes},
        {"flops", is_counted, [](const Sums& sums) { return sums.counts.flops(); }},
        {"bytes_moved", is_counted,
         [](const Sums& sums) { return sums.counts.global_bytes_moved(); }}};
    for (const Counter& counter : kCounters) {
      list.push_back({counter.name, is_counted,
                      [value = counter.value](const Sums& sums) { return sums.counts.*value; }});
    }
    return list;
  }();
  return all;
}

struct Side {
  Side(const Profile& profile, const KernelChoice& chooses) : sources(profile) {
    std::vector<bool> is_chosen(profile.kernels.size());
    for (const Total& total : totals_by_kernel(profile)) {
      const Kernel& kernel = profile.kernels[total.subject];
      if (chooses && !chooses(kernel)) continue;
      is_chosen[total.subject] = true;
      kernels[kernel.name].kernels.push_back(&kernel);
      for (Sums* sums : {&whole, &kernels[kernel.name]}) {
        sums->counts += kernel.counts;
        sums->launches += total.count;
        sums->time += total.time;
      }
    }
    for (const Shape& shape : profile.shapes) {
      if (!is_chosen[shape.kernel]) continue;
      Sums& sums = kernels[profile.kernels[shape.kernel].name];
      sums.registers = std::max<uint64_t>(sums.registers, shape.registers.value_or(0));
      sums.shared_bytes =
          std::max(sums.shared_bytes, uint64_t{shape.static_shared} + shape.dynamic_shared);
    }
    for (const Activity& activity : profile.activities) {
      if (activity.kind == Activity::Kind::Fill) whole.time += activity.duration;
      if (activity.kind != Activity::Kind::Copy) continue;
      whole.time += activity.duration;
      ++whole.copies;
      whole.copied_bytes += activity.bytes;
    }
  }

  // Lines move from one version to the next, so they are known by their text where there is any.
  std::string key_of(const Line& line) {
    const std::string text = report::without_spaces(sources.line(line.place));
    return text.empty() ? place_text(line.place) : text;
  }

  Sums whole;
  std::map<std::string, Sums> kernels;
  SourceText sources;
};

class Comparer {
 public:
  Comparer(const Profile& before, const Profile& after, const std::vector<Threshold>& thresholds,
           const KernelChoice& chooses)
      : before_(before, chooses), after_(after, chooses), thresholds_(thresholds) {
    for (const Measure& measure : measures()) {
      if (measure.is_told_by(before) && measure.is_told_by(after)) measures_.push_back(measure);
    }
  }

  std::vector<Comparison> compare() {
    using Presence = Comparison::Presence;
    std::vector<Comparison> all = {{.changes = changes(before_.whole, after_.whole, true)}};
    for (const auto& [name, sums] : after_.kernels) {
      const auto old = before_.kernels.find(name);
      const bool is_new = old == before_.kernels.end();
      std::vector<Change> found = changes(is_new ? Sums() : old->second, sums, !is_new);
      if (found.empty()) continue;
      all.push_back({sums.kernels[0], is_new ? Presence::New : Presence::Both, std::move(found)});
    }
    for (const auto& [name, sums] : before_.kernels) {
      if (after_.kernels.contains(name)) continue;
      all.push_back({sums.kernels[0], Presence::Gone, changes(sums, Sums(), false)});
    }
    return all;
  }

 private:
  // The last that names it, or else the last that names none.
  [[nodiscard]] std::optional<double> threshold_of(const Measure& measure) const {
    std::optional<double> own;
    std::optional<double> general;
    for (const Threshold& threshold : thresholds_) {
      if (threshold.measure == measure.name) own = threshold.percent;
      if (threshold.measure.empty() && measure.is_work) general = threshold.percent;
    }
    return own ? own : general;
  }

  std::vector<Change> changes(const Sums& before, const Sums& after, bool is_judged) {
    std::vector<Change> found;
    for (const Measure& measure : measures_) {
      Change change{measure.name, measure.of(before), measure.of(after)};
      if (change.before == change.after) continue;
      const std::optional<double> threshold = threshold_of(measure);
      if (is_judged && threshold && change.after > change.before &&
          100 * static_cast<double>(change.after - change.before) >
              *threshold * static_cast<double>(change.before)) {
        change.exceeded = threshold;
        change.grew_most = line_that_grew(measure, before, after);
      }
      found.push_back(std::move(change));
    }
    return found;
  }

  Place line_that_grew(const Measure& measure, const Sums& before, const Sums& after) {
    std::map<std::string, std::pair<double, Place>> growth;
    const auto add = [&](Side& side, const Sums& sums, double sign) {
      for (const Kernel* kernel : sums.kernels) {
        for (const Line& line : kernel->lines) {
          auto& [amount, place] = growth[side.key_of(line)];
          amount += sign * static_cast<double>(measure.of({line.counts}));
          place = line.place;
        }
      }
    };
    add(before_, before, -1);
    add(after_, after, 1);
    std::pair<double, Place> most;
    for (const auto& [key, line] : growth) {
      if (line.first > most.first) most = line;
    }
    return most.second;
  }

  std::vector<Measure> measures_;  // Those that both can tell.
  Side before_;
  Side after_;
  const std::vector<Threshold>& thresholds_;
};

}  // namespace

const std::vector<std::string_view>& measure_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> list;
    for (const Measure& measure : measures()) list.push_back(measure.name);
    return list;
  }();
  return names;
}

std::vector<Comparison> compare(const Profile& before, const Profile& after,
                                const std::vector<Threshold>& thresholds,
                                const KernelChoice& chooses) {
  return Comparer(before, after, thresholds, chooses).compare();
}

bool can_tell(const Profile& profile, std::string_view measure) {
  const auto found = std::ranges::find(measures(), measure, &Measure::name);
  return found != measures().end() && found->is_told_by(profile);
}

size_t count_exceeded(const std::vector<Comparison>& comparisons) {
  size_t count = 0;
  for (const Comparison& comparison : comparisons) {
    for (const Change& change : comparison.changes) count += change.exceeded ? 1 : 0;
  }
  return count;
}

}  // namespace wg::profile
