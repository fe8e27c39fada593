#include "check/races/launch_trails.h"

namespace wg::check {
namespace {

// Fewer would not repay waking a thread.
constexpr size_t kPagesForAWorker = 32;

// Each part's ranges lie after those of the parts before it.
void append_joined(std::vector<Trail>& all, std::vector<std::vector<Trail>>& parts) {
  std::map<std::pair<Site, std::tuple<engine::AccessKind, Strength, bool>>, size_t> places;
  for (std::vector<Trail>& part : parts) {
    for (Trail& trail : part) {
      const Manner manner = trail.manner;
      const auto [place, is_new] = places.try_emplace(
          {trail.site,
           {engine::AccessKind{manner.kind}, Strength{manner.strength}, bool{manner.is_volatile}}},
          all.size());
      if (is_new) {
        all.push_back(std::move(trail));
        continue;
      }
      Trail& whole = all[place->second];
      whole.add(trail.ranges.front());
      whole.ranges.insert(whole.ranges.end(), trail.ranges.begin() + 1, trail.ranges.end());
    }
  }
}

}  // namespace

std::vector<Trail> launch_trails(std::span<const GlobalShadow::Page> pages,
                                 std::vector<ReadMarks::Page> marks, engine::WorkerPool& workers) {
  std::ranges::sort(marks, {}, &ReadMarks::Page::key);
  const auto count = static_cast<uint32_t>(
      std::clamp<size_t>((pages.size() + marks.size()) / kPagesForAWorker, 1, workers.size()));
  // Pages with one key stay together.
  const auto first_mark = [&](uint32_t part) {
    if (part == count || marks.empty()) return marks.end();
    const ReadMarks::Key key = marks[marks.size() * part / count].key;
    return std::ranges::lower_bound(marks, key, {}, &ReadMarks::Page::key);
  };
  const auto first_page = [&](uint32_t part) {
    return pages.begin() + pages.size() * part / count;
  };

  std::vector<std::vector<Trail>> of_records(count);
  std::vector<std::vector<Trail>> of_marks(count);
  // An exception may not leave a thread of the pool.
  std::atomic<bool> lacks_memory = false;
  workers.run(count, [&](uint32_t part) {
    try {
      of_records[part] = trails_of({first_page(part), first_page(part + 1)});
      of_marks[part] = ReadMarks::trails_of({first_mark(part), first_mark(part + 1)});
    } catch (const std::bad_alloc&) {
      lacks_memory = true;
    }
  });
  if (lacks_memory) throw std::bad_alloc();
  std::vector<Trail> trails;
  append_joined(trails, of_records);
  append_joined(trails, of_marks);
  return trails;
}

}  // namespace wg::check
