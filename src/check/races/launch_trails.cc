#include "check/races/launch_trails.h"

namespace wg::check {
namespace {

// Fewer would not repay waking a thread. It is prime, so that a sample meets each site in turn.
constexpr size_t kPagesForAWorker = 31;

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

// In order, one key for each worker's worth of pages.
std::vector<ReadMarks::Key> sample_of(std::span<const MarkedPages> marks) {
  std::vector<ReadMarks::Key> sample;
  size_t next = kPagesForAWorker - 1;
  for (const MarkedPages own : marks) {
    for (; next < own.size(); next += kPagesForAWorker) sample.push_back(own[next].key);
    next -= own.size();
  }
  std::ranges::sort(sample);
  return sample;
}

// In order of key.
std::vector<ReadMarks::Page> marks_between(std::span<const MarkedPages> marks, ReadMarks::Key first,
                                           ReadMarks::Key end) {
  std::vector<ReadMarks::Page> found;
  for (const MarkedPages own : marks) {
    std::ranges::copy_if(own, std::back_inserter(found), [=](const ReadMarks::Page& page) {
      return page.key - first < end - first;
    });
  }
  std::ranges::sort(found, {}, &ReadMarks::Page::key);
  return found;
}

}  // namespace

std::vector<Trail> launch_trails(std::span<const GlobalShadow::Page> pages,
                                 std::span<const MarkedPages> marks, engine::WorkerPool& workers) {
  const std::vector<ReadMarks::Key> sample = sample_of(marks);
  const auto count = static_cast<uint32_t>(
      std::clamp<size_t>(pages.size() / kPagesForAWorker + sample.size(), 1, workers.size()));
  const auto first_key = [&](uint32_t part) -> ReadMarks::Key {
    if (part == 0) return 0;
    return part == count || sample.empty() ? ~ReadMarks::Key{0}
                                           : sample[sample.size() * part / count];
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
      of_marks[part] =
          ReadMarks::trails_of(marks_between(marks, first_key(part), first_key(part + 1)));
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
