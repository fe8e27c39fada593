#include "check/races/cluster_guests.h"

#include <fmt/core.h>

#include "check/races/race_report.h"
#include "engine/launch_context.h"
#include "engine/memory_map.h"

namespace wg::check {
namespace {

using Guest = ClusterGuests::Guest;

enum class Lapse : uint8_t { Early, Late };

void note(Lapse lapse, const Guest& guest, engine::Block& host, const LaunchScene& launch,
          Tally& tally) {
  tally.note({guest.site, Site::None, static_cast<uint64_t>(lapse)}, 1, [&] {
    const bool is_late = lapse == Lapse::Late;
    const Manner manner{.kind = guest.kind};
    const auto object = nearest_object(launch.launch.context(), host, guest.address, 0);
    const std::string name = object ? object->name : "shared memory";
    report::Finding finding{
        .kind = is_late ? report::Kind::UseAfterFree : report::Kind::Race,
        .message = fmt::format("{} of {} in block ({},{},{}), which may {}", name_of(manner), name,
                               host.place.x, host.place.y, host.place.z,
                               is_late ? "have exited" : "not have started"),
        .places = {launch.place(role_of(manner), name_of(manner), guest.site,
                                {guest.epoch.block, guest.epoch.thread})},
        .help = is_late
                    ? "a block's shared memory ends with it; call cluster.sync() after the last "
                      "access to another block's, before any block exits"
                    : "call cluster.sync() before the first access to another block's memory"};
    finding.memory = {"shared", name, guest.address, 1};
    return finding;
  });
}

}  // namespace

void ClusterGuests::admit(const Guest& guest, const ClusterGuests& home, engine::Block& host,
                          const LaunchScene& launch, Tally& tally) {
  if (home.awaited_phases_ == 0 && !home.has_polled_)
    note(Lapse::Early, guest, host, launch, tally);
  if (host.live_warps == 0) return note(Lapse::Late, guest, host, launch, tally);
  guests_[{guest.is_signal ? guest.address : 0, guest.site, guest.epoch.block,
           guest.epoch.thread / engine::kLanes}] = guest;
}

void ClusterGuests::on_pass(engine::Address barrier) {
  guests_.erase(guests_.lower_bound({barrier, Site::None, 0, 0}),
                guests_.lower_bound({barrier + 1, Site::None, 0, 0}));
}

void ClusterGuests::on_end(engine::Block& host, const BlockClocks& clocks,
                           const LaunchScene& launch, Tally& tally) const {
  const uint32_t threads = launch.launch.config().block.count();
  for (const auto& [key, guest] : guests_) {
    if (guest.phase < awaited_phases_ || clocks.is_known_to_any(guest.epoch, threads)) continue;
    note(Lapse::Late, guest, host, launch, tally);
  }
}

}  // namespace wg::check
