#include "check/races/footprint.h"

#include <map>

namespace wg::check {

void Trail::add(Range range) {
  if (!ranges.empty() && range.begin <= ranges.back().end) {
    ranges.back().end = std::max(ranges.back().end, range.end);
  } else {
    ranges.push_back(range);
  }
}

std::optional<Range> Trail::shared_with(const Trail& other) const {
  std::span<const Range> one = ranges;
  std::span<const Range> two = other.ranges;
  while (!one.empty() && !two.empty()) {
    if (one.front().begin > two.front().begin) std::swap(one, two);
    if (one.back().end <= two.front().begin) break;
    if (one.front().end > two.front().begin) {
      return Range{two.front().begin, std::min(one.front().end, two.front().end)};
    }
    one = {std::ranges::upper_bound(one, two.front().begin, {}, &Range::end), one.end()};
  }
  return std::nullopt;
}

size_t Footprint::bytes() const {
  size_t total = sizeof(*this);
  for (const Trail& trail : trails) total += sizeof(trail) + trail.ranges.size() * sizeof(Range);
  return total;
}

std::vector<Trail> trails_of(std::span<const GlobalShadow::Page> pages) {
  std::vector<Trail> trails;
  std::map<uint32_t, size_t> indices;
  size_t last = 0;
  const auto trail_of = [&](const Record& record) -> Trail& {
    const auto site = static_cast<Site>(record.site);
    const auto is_its = [&](size_t index) {
      return index < trails.size() && trails[index].site == site &&
             trails[index].manner == record.manner;
    };
    if (is_its(last)) return trails[last];
    // A line's records mostly come in the same order as the last line's.
    last = last + 1 < trails.size() ? last + 1 : 0;
    if (!is_its(last)) {
      const Manner manner = record.manner;
      const uint32_t key = uint32_t{record.site} << 8 | static_cast<uint32_t>(manner.kind) << 4 |
                           static_cast<uint32_t>(manner.strength) << 1 | manner.is_volatile;
      last = indices.try_emplace(key, trails.size()).first->second;
      if (last == trails.size()) trails.push_back({site, manner});
    }
    return trails[last];
  };
  std::vector<Record> sorted;
  const auto add = [&](engine::Address address, const Line& line) {
    std::span<const Record> records = line.records();
    if (!std::ranges::is_sorted(records, {}, &Record::begin)) {
      sorted.assign(records.begin(), records.end());
      std::ranges::sort(sorted, {}, &Record::begin);
      records = sorted;
    }
    for (const Record& record : records) {
      trail_of(record).add({address + record.begin, address + record.end});
    }
  };
  for (const GlobalShadow::Page& page : pages) page.for_each_line(add);
  return trails;
}

Footprint footprint_of(const device::Transfer& transfer) {
  Footprint footprint{transfer.is_host_access ? Footprint::Actor::Host : Footprint::Actor::Transfer,
                      transfer.operation};
  for (const device::Transfer::End* end : {&transfer.to, &transfer.from}) {
    if (end->kind != device::Transfer::End::Kind::Known || transfer.extent.empty()) continue;
    const auto kind = end == &transfer.to ? engine::AccessKind::Write : engine::AccessKind::Read;
    Trail& trail = footprint.trails.emplace_back(Trail{.manner = {.kind = kind}});
    wire::for_each_run(
        end->place, end->place, transfer.extent,
        [&](uint64_t offset, uint64_t /*same*/, uint64_t size) {
          trail.add({end->place.address + offset, end->place.address + offset + size});
        });
  }
  return footprint;
}

}  // namespace wg::check
