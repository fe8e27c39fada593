#include "debug/gpu/finding_stops.h"

#include <algorithm>

#include "device/services/source_frames.h"
#include "engine/cluster.h"

namespace wg::debug {
namespace {

uint32_t line_of(const engine::CodePlace& place) {
  const std::vector<device::SourceFrame> frames = device::source_frames({&place, 1});
  return frames.empty() ? 0 : frames.front().line;
}

uint64_t rank_of(const std::array<uint32_t, 3>& place, engine::Dim3 size) {
  return (uint64_t{place[2]} * size.y + place[1]) * size.x + place[0];
}

}  // namespace

bool FindingStops::Stop::Other::is(const engine::WarpView& warp,
                                   const engine::WarpAccess& access) const {
  if (warp.block() != thread.block || warp.warp() != thread.warp() ||
      (warp.executing >> thread.lane() & 1) == 0)
    return false;
  // The blocks of a cluster have several addresses for the same shared bytes, with one offset.
  const auto plain = [](engine::Address given) {
    if (engine::space_of(given) != ir::Space::Shared) return given;
    return engine::kSharedWindow +
           engine::SharedVariable{.address = static_cast<uint32_t>(given)}.offset();
  };
  const engine::Address address = plain(access.addresses[thread.lane()]);
  const engine::Address found = plain(memory.address);
  return address < found + memory.size && found < address + access.size &&
         line_of(warp.place) == line;
}

bool FindingStops::on_instruction(const engine::WarpView& warp) {
  const bool has_news = findings_.has_sighting();
  if (has_news) {
    for (const report::Finding& finding : findings_.take_sightings())
      stops_.push_back(stop_for(finding));
  }
  std::vector<Run>& threads = last_run_[warp.block()];
  threads.resize(launch_.config().block.count());
  ++instructions_;
  for (const uint32_t lane : engine::SetBits(warp.lanes)) {
    threads[warp.warp() * engine::kLanes + lane] = {warp.place, instructions_};
  }
  return has_news;
}

// The guilty thread is the last to have run, of those that stand at their places in the finding.
FindingStops::Stop FindingStops::stop_for(const report::Finding& finding) const {
  Stop stop{findings_.text_of(finding) + "\n"};
  if (finding.kernel != launch_.kernel().entry().name) return stop;
  std::vector<Stop::Other> parties;
  std::pair<bool, uint64_t> best;
  size_t guilty = 0;
  for (const report::Place& place : finding.places) {
    if (!place.thread || place.frames.empty()) continue;
    const engine::ThreadId id{
        rank_of(place.thread->block, launch_.config().grid),
        static_cast<uint32_t>(rank_of(place.thread->thread, launch_.config().block))};
    parties.push_back({id, place.frames[0].line, finding.memory.value_or(report::Memory{})});
    const auto block = last_run_.find(id.block);
    if (block == last_run_.end() || id.thread >= block->second.size()) continue;
    const Run& run = block->second[id.thread];
    if (run.order == 0 || launch_.thread(id)->state() == engine::ThreadView::State::Exited)
      continue;
    const std::pair merit{line_of(run.place) == place.frames[0].line, run.order};
    if (merit <= best) continue;
    best = merit;
    guilty = parties.size() - 1;
    stop.thread = id;
    stop.place = run.place;
  }
  if (finding.kind == report::Kind::Race && stop.thread && parties.size() == 2) {
    stop.other = parties[1 - guilty];
    stop.text += "  `other-access` goes back to the other of the two\n";
  }
  return stop;
}

bool FindingStops::has_stop_in(uint64_t block, uint32_t warp) const {
  return std::ranges::any_of(stops_, [&](const Stop& stop) {
    return stop.thread && stop.thread->block == block && stop.thread->warp() == warp;
  });
}

std::optional<FindingStops::Stop> FindingStops::take() {
  if (stops_.empty()) return std::nullopt;
  Stop first = std::move(stops_.front());
  stops_.pop_front();
  return first;
}

}  // namespace wg::debug
