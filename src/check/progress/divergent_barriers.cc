#include "check/progress/divergent_barriers.h"

#include <fmt/core.h>

#include <algorithm>

#include "device/services/source_frames.h"
#include "report/wording.h"

namespace wg::check {
namespace {

using engine::Gang;
using engine::Path;

bool waits_at(const Path& path, uint32_t id) {
  return path.state == Path::State::AtBarrier && path.barrier == id;
}

bool all_at_one_op(const engine::Block& block, uint32_t id) {
  std::optional<std::pair<const engine::Op*, uint32_t>> only;
  for (const Gang& gang : block.gangs) {
    for (const Path& path : gang.paths) {
      if (!waits_at(path, id)) continue;
      const engine::Frame& frame = gang.frames[path.frame];
      const std::pair place(&frame.code->ops[path.op], frame.tag);
      if (only && *only != place) return false;
      only = place;
    }
  }
  return true;
}

}  // namespace

bool may_be_copy(const engine::CodePlace& place) {
  const ir::Function& function = *place.function;
  if (!function.locations.empty()) return false;
  for (size_t at = 0; at < function.body.size(); ++at) {
    const ir::Instruction& jump = function.body[at];
    if (jump.opcode == ir::Opcode::Branch && jump.sources[0].index <= at) return true;
  }
  return false;
}

report::Finding divergence_finding(uint32_t id) {
  return {
      .kind = report::Kind::Barrier,
      .message = id == 0
                     ? "threads of one block meet at different __syncthreads()"
                     : fmt::format("lanes of one warp meet at different uses of barrier {}", id),
      .help =
          "every thread that has not exited must reach the same call: move it out of the branch "
          "or loop whose condition differs between threads"};
}

void DivergentBarriers::on_block_start(const engine::Block& block) { chains_.erase(block.slot); }

void DivergentBarriers::on_barrier(const engine::Block& block, uint32_t id, SiteCache& sites) {
  if (all_at_one_op(block, id)) return;
  const engine::Barrier& barrier = block.barriers[id];
  parties_.clear();
  for (const Gang& gang : block.gangs) {
    for (const Path& path : gang.paths) {
      if (!waits_at(path, id)) continue;
      const engine::Frame& frame = gang.frames[path.frame];
      const engine::Op* op = &frame.code->ops[path.op];
      for (uint32_t warp = 0; warp < engine::kGangWarps; ++warp) {
        const engine::LaneMask lanes = path.lanes[warp];
        const uint32_t number = gang.first_warp + warp;
        if (lanes == 0 || (barrier.warps >> number & 1) == 0) continue;
        join({source_place(sites.of(frame, op)), number * engine::kLanes + std::countr_zero(lanes),
              static_cast<uint32_t>(std::popcount(lanes)), 1U << number,
              op->instruction->has(ir::Flag::Aligned)});
      }
    }
  }

  const bool binds_block = id == 0 && barrier.expected_warps == 0;
  const auto breaks_promise = [&](const Party& party) {
    return party.is_aligned && std::ranges::any_of(parties_, [&](const Party& other) {
             return &other != &party && (binds_block || (other.warps & party.warps) != 0);
           });
  };
  if (std::ranges::none_of(parties_, breaks_promise) || follows_from_last(block.slot)) return;
  const std::vector<Site>& places = chains_[block.slot].first;
  tally_.note({places[0], places[1], 0}, 1, [&] { return describe(block, id); });
}

Site DivergentBarriers::source_place(Site site) {
  const auto [known, is_new] = source_places_.try_emplace(site);
  if (!is_new) return known->second;
  std::string text;
  for (const engine::CodePlace& place : launch_.scene.sites.stack(site)) {
    for (const device::SourceFrame& frame : device::source_frames({&place, 1})) {
      text += frame.line != 0 ? fmt::format("{}:{}\n", frame.file, frame.line)
                              : fmt::format("{}+{}\n", frame.function, place.instruction);
    }
  }
  return known->second = by_text_.try_emplace(text, site).first->second;
}

void DivergentBarriers::join(Party party) {
  const auto known = std::ranges::find(parties_, party.site, &Party::site);
  if (known == parties_.end()) return parties_.push_back(party);
  known->first_thread = std::min(known->first_thread, party.first_thread);
  known->threads += party.threads;
  known->warps |= party.warps;
  known->is_aligned |= party.is_aligned;
}

// Threads that have passed one barrier more than the others stay out of step at those that follow.
bool DivergentBarriers::follows_from_last(uint32_t slot) {
  std::vector<Site> places(parties_.size());
  std::ranges::transform(parties_, places.begin(), &Party::site);
  std::ranges::sort(places);
  auto& [first, latest] = chains_[slot];
  const bool follows =
      places != first && std::ranges::find_first_of(places, latest) != places.end();
  if (!follows) first = places;
  latest = std::move(places);
  return follows;
}

report::Finding DivergentBarriers::describe(const engine::Block& block, uint32_t id) const {
  std::vector<std::pair<report::Place, uint32_t>> places;
  places.reserve(parties_.size());
  for (const Party& party : parties_) {
    places.emplace_back(launch_.place(report::Role::Barrier, "reached", party.site,
                                      {block.rank, party.first_thread}),
                        party.threads);
  }
  // In an order that does not depend on which threads went where, so that equal findings merge.
  std::ranges::sort(places, [](const auto& one, const auto& other) {
    return std::ranges::lexicographical_compare(one.first.frames, other.first.frames, {},
                                                &report::Frame::line, &report::Frame::line);
  });
  report::Finding finding = divergence_finding(id);
  std::string counts;
  for (auto& [place, threads] : places) {
    counts += counts.empty() ? report::counted(threads, "thread") + " came to the first"
                             : fmt::format(", {} to the next", threads);
    finding.places.push_back(std::move(place));
  }
  finding.notes = {counts};
  if (std::ranges::any_of(launch_.scene.sites.stack(parties_.front().site), may_be_copy)) {
    finding.severity = report::Severity::Warning;
    finding.notes.emplace_back("with no lines to go by, they may be copies of one call in a loop");
  }
  return finding;
}

}  // namespace wg::check
