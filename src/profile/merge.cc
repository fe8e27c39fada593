#include "profile/merge.h"

#include <algorithm>

#include "error/error.h"

namespace wg::profile {
namespace {

void add_line(Line& sum, const Line& line) {
  sum.counts += line.counts;
  for (const Request& request : line.requests) {
    const auto is_alike = [&](const Request& known) {
      return known.space == request.space && known.kind == request.kind;
    };
    if (std::ranges::none_of(sum.requests, is_alike)) sum.requests.push_back(request);
  }
}

void add_kernel(Kernel& sum, const Kernel& kernel) {
  sum.counted_launches += kernel.counted_launches;
  sum.counts += kernel.counts;
  for (const Line& line : kernel.lines) {
    auto at = std::ranges::lower_bound(sum.lines, line.place, {}, &Line::place);
    if (at == sum.lines.end() || at->place != line.place) at = sum.lines.insert(at, {line.place});
    add_line(*at, line);
  }
  for (const auto& [name, spread] : kernel.metrics) {
    const auto [entry, is_new] = sum.metrics.try_emplace(name, spread);
    Spread& known = entry->second;
    if (is_new) continue;
    known = {std::min(known.least, spread.least), std::max(known.most, spread.most),
             known.sum + spread.sum};
  }
}

// The index of the entry with that key, which is appended to the table if there is none.
template <typename Map, typename Entry>
Index intern(Map& indices, const typename Map::key_type& key, std::vector<Entry>& table,
             const Entry& entry) {
  const auto [known, is_new] = indices.try_emplace(key, table.size());
  if (is_new) table.push_back(entry);
  return known->second;
}

}  // namespace

// One profile on its way in. An entry of its tables is taken over when it is first needed.
class Merger::Part {
 public:
  Part(Merger& merger, const Profile& from, const std::vector<bool>& chosen)
      : merger_(merger),
        all_(merger.all_),
        from_(from),
        devices_(from.devices.size()),
        tracks_(from.tracks.size(), kNone),
        names_(from.names.size(), kNone),
        places_(from.places.size(), kNone),
        kernels_(from.kernels.size(), kNone),
        shapes_(from.shapes.size(), kNone) {
    if (!merger.start_) {
      all_.clock = from.clock;
      all_.command = from.command;
    }
    WG_INVARIANT(all_.clock == from.clock);
    merger.start_ = std::min(merger.start_.value_or(from.start), from.start);
    all_.incomplete.insert(from.incomplete.begin(), from.incomplete.end());
    take_devices();
    take_processes(chosen);
  }

  void take(Activity activity) {
    activity.track = tracks_[activity.track];
    if (activity.track == kNone) return;
    activity.start += from_.start;
    activity.subject =
        activity.kind == Activity::Kind::Kernel ? shape(activity.subject) : name(activity.subject);
    if (activity.place != kNone) activity.place = place(activity.place);
    all_.activities.push_back(activity);
  }

  Index kernel(Index at) {
    if (kernels_[at] != kNone) return kernels_[at];
    const Kernel& kernel = from_.kernels[at];
    kernels_[at] = intern(merger_.kernels_, {kernel.symbol, kernel.place}, all_.kernels,
                          Kernel{kernel.symbol, kernel.name, kernel.place});
    add_kernel(all_.kernels[kernels_[at]], kernel);
    take_source(kernel.place);
    for (const Line& line : kernel.lines) take_source(line.place);
    return kernels_[at];
  }

 private:
  // A machine's second GPU stays apart from its first, though they be of one model.
  void take_devices() {
    for (size_t at = 0; at < from_.devices.size(); ++at) {
      const Device& device = from_.devices[at];
      auto earlier = std::count(from_.devices.begin(), from_.devices.begin() + at, device);
      const auto known = std::ranges::find_if(
          all_.devices, [&](const Device& other) { return other == device && earlier-- == 0; });
      devices_[at] = known - all_.devices.begin();
      if (known == all_.devices.end()) all_.devices.push_back(device);
    }
  }

  void take_processes(const std::vector<bool>& chosen) {
    std::vector<Index> processes(from_.processes.size(), kNone);
    for (size_t at = 0; at < processes.size(); ++at) {
      if (!chosen[at]) continue;
      processes[at] = all_.processes.size();
      all_.processes.push_back(from_.processes[at]);
    }
    for (size_t at = 0; at < tracks_.size(); ++at) {
      Track track = from_.tracks[at];
      track.process = processes[track.process];
      if (track.process == kNone) continue;
      if (track.device != kNone) track.device = devices_[track.device];
      tracks_[at] = all_.tracks.size();
      all_.tracks.push_back(track);
    }
  }

  void take_source(const Place& place) {
    const auto source = from_.sources.find(place.file);
    if (source != from_.sources.end()) all_.sources.try_emplace(source->first, source->second);
  }

  Index name(Index at) {
    if (names_[at] != kNone) return names_[at];
    return names_[at] = intern(merger_.names_, from_.names[at], all_.names, from_.names[at]);
  }

  Index place(Index at) {
    if (places_[at] != kNone) return places_[at];
    take_source(from_.places[at]);
    return places_[at] = intern(merger_.places_, from_.places[at], all_.places, from_.places[at]);
  }

  Index shape(Index at) {
    if (shapes_[at] != kNone) return shapes_[at];
    Shape shape = from_.shapes[at];
    shape.kernel = kernel(shape.kernel);
    shape.device = devices_[shape.device];
    const ShapeKey key = {shape.kernel,    shape.device,        shape.grid,          shape.block,
                          shape.registers, shape.static_shared, shape.dynamic_shared};
    shape.counted_launches = shape.instructions = 0;
    shapes_[at] = intern(merger_.shapes_, key, all_.shapes, shape);
    all_.shapes[shapes_[at]].counted_launches += from_.shapes[at].counted_launches;
    all_.shapes[shapes_[at]].instructions += from_.shapes[at].instructions;
    return shapes_[at];
  }

  Merger& merger_;
  Profile& all_;
  const Profile& from_;
  // The new index for each old one.
  std::vector<Index> devices_, tracks_, names_, places_, kernels_, shapes_;
};

void Merger::add(Profile profile) {
  Part part(*this, profile, std::vector<bool>(profile.processes.size(), true));
  for (Index at = 0; at < profile.kernels.size(); ++at) part.kernel(at);
  for (; !profile.activities.empty(); profile.activities.pop_front()) {
    part.take(profile.activities.front());
  }
}

void Merger::add(const Profile& profile, const std::vector<bool>& chosen) {
  Part part(*this, profile, chosen);
  for (const Activity& activity : profile.activities) part.take(activity);
}

Profile Merger::finish() && {
  all_.start = start_.value_or(0);
  for (Activity& activity : all_.activities) activity.start -= all_.start;
  sort_activities(all_);
  return std::move(all_);
}

void add_up_kernels(Profile& profile) {
  std::set<std::pair<std::string, Place>> distinct;
  for (const Kernel& kernel : profile.kernels) distinct.emplace(kernel.symbol, kernel.place);
  if (distinct.size() == profile.kernels.size()) return;
  Merger merger;
  merger.add(std::move(profile));
  profile = std::move(merger).finish();
}

void sort_activities(Profile& profile) {
  const auto is_earlier = [](const Activity& one, const Activity& other) {
    return one.start < other.start;
  };
  auto& all = profile.activities;
  if (!std::is_sorted(all.begin(), all.end(), is_earlier)) {
    std::stable_sort(all.begin(), all.end(), is_earlier);
  }
}

}  // namespace wg::profile
