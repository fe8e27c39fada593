#include "check/races/race_causes.h"

#include <algorithm>
#include <set>

namespace wg::check {
namespace {

// Rather than behind a flag or a lock that is used wrongly.
bool is_unsynchronised(const report::Finding& race) {
  return std::ranges::count(race.places, report::Role::Wait, &report::Place::role) == 0;
}

// Each step of a warp-synchronous reduction races with the others, and one change mends them all.
void add_step(report::Finding& first, const report::Finding& step) {
  constexpr size_t kMostPlaces = 12;
  first.count += step.count;
  first.help = "put __syncwarp() between each read and write, or use __shfl_down_sync";
  for (const report::Place& place : std::span(step.places).first(2)) {
    const auto is_same = [&](const report::Place& known) { return known.frames == place.frames; };
    if (first.places.size() < kMostPlaces && std::ranges::none_of(first.places, is_same))
      first.places.push_back(place);
  }
}

}  // namespace

std::vector<report::Finding> one_for_each_cause(Tally& races) {
  auto all = races.take_all();
  std::set<Site> in_errors;
  std::set<Site> contended;  // Writes that race with themselves.
  for (const auto& [cause, race] : all) {
    const auto [one, other, sort] = cause;
    if (sort < kSameValue) in_errors.insert({one, other});
    if (sort <= kInOneBlock && one == other && race.places[1].role == report::Role::Write)
      contended.insert(one);
  }
  std::vector<report::Finding> findings;
  std::map<std::pair<Site, Site>, size_t> by_sites;
  std::map<std::string, size_t> in_step;  // By object.
  for (auto& [cause, race] : all) {
    const auto [one, other, sort] = cause;
    if (const auto graver = by_sites.find({one, other}); graver != by_sites.end()) {
      findings[graver->second].count += race.count;
    } else if (sort == kInStep &&
               !in_step.try_emplace(race.memory->object, findings.size()).second) {
      add_step(findings[in_step[race.memory->object]], race);
    } else if (sort != kSameValue || !(in_errors.contains(one) || in_errors.contains(other))) {
      // No barrier between the read and the write would mend those.
      if (sort <= kInOneBlock && race.places[1].role == report::Role::Read &&
          race.severity == report::Severity::Error && one != other &&
          contended.contains(one) != contended.contains(other) && is_unsynchronised(race)) {
        race.help =
            "several threads read and then write this element: do both in one atomic, such as "
            "atomicAdd or atomicCAS, or give each thread a place of its own";
      }
      by_sites[{one, other}] = findings.size();
      findings.push_back(std::move(race));
    }
  }
  return findings;
}

}  // namespace wg::check
