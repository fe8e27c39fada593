#include "check/host/pool_probe.h"

#include "check/host/pool_findings.h"
#include "device/services/diagnosis.h"
#include "engine/effects/effects.h"

namespace wg::check {
namespace {

using engine::Address;
using Kind = PoolMap::Stretch::Kind;

}  // namespace

PoolProbe::PoolProbe(const LaunchScene& launch, const PoolMap& pools, FunctionIndex& functions)
    : launch_(launch), pools_(pools), time_(launch.operation->issued_at), origins_(functions) {
  wants_before = kAccesses;
}

uint64_t PoolProbe::key_of(const Step& step, const engine::GangAccess& access) {
  return reinterpret_cast<uintptr_t>(step.op) + access.which;
}

void PoolProbe::before(const Step& step) {
  for (const engine::GangAccess& access : step.accesses) {
    Habit* habit = nullptr;
    for (const engine::Piece& piece : access.pieces()) {
      if (piece.space() != ir::Space::Global) continue;
      if (habit == nullptr) habit = &habit_of(step, access);
      const PoolMap::Stretch& allowed = habit->allowed;
      if (piece.address >= allowed.begin && piece.address + piece.bytes() <= allowed.end) continue;
      examine(step, access, piece, *habit);
    }
  }
}

PoolProbe::Habit& PoolProbe::habit_of(const Step& step, const engine::GangAccess& access) {
  const auto origins = origins_.of(step.executor(), step.op, access.which);
  const bool is_known = origins.size() == 1 && origins[0].kind == PointerOrigin::Kind::Fixed;
  const Address pointer = is_known ? origins[0].address : 0;
  Habit& habit = habits_[key_of(step, access)];
  if (habit.pointer != pointer) {
    const PoolMap::Stretch& home = stretch_at(pointer);
    habit = {pointer, home.kind == Kind::Region ? home.part : nullptr};
  }
  return habit;
}

const PoolMap::Stretch& PoolProbe::stretch_at(Address address) {
  if (!recent_.contains(address)) recent_ = pools_.stretch_at(address, time_);
  return recent_;
}

void PoolProbe::examine(const Step& step, const engine::GangAccess& access,
                        const engine::Piece& piece, Habit& habit) {
  const uint32_t used = piece.size - engine::unused_tail(step.op);
  for (uint32_t lane = 0; lane < piece.lanes; ++lane) {
    const Address first = piece.address + uint64_t{lane} * piece.stride;
    for (Address address = first; address < first + used; address = recent_.end) {
      if (habit.allowed.contains(address) && first + used <= habit.allowed.end) break;
      const PoolMap::Stretch& stretch = stretch_at(address);
      const bool is_region = stretch.kind == Kind::Region;
      if (is_region) stretch.part->is_fresh = false;
      if (is_region && stretch.part == habit.own) were_at_home_.insert(key_of(step, access));
      if (stretch.kind == Kind::NoPool ||
          (is_region && (!habit.own || stretch.part == habit.own))) {
        habit.allowed = stretch;
        continue;
      }
      const Site site = step.site();
      const bool is_stale = !habit.own && stretch.kind == Kind::Dropped;
      Tally& tally = is_region ? trespasses_[key_of(step, access)] : strays_;
      tally.note({site, Site::None, is_stale ? 1 : 0}, 1, [&] {
        const std::string verb = device::verb_of(access.kind);
        return stray_finding(launch_.scene, pools_, time_,
                             {verb + " of " + device::bytes_text(piece.size),
                              launch_.place(role_of(access.kind), verb, site,
                                            step.thread(piece.warp, piece.lane + lane)),
                              address, piece.size,
                              habit.own ? pools_.claim_at(habit.pointer, time_) : std::nullopt});
      });
      break;
    }
  }
}

void PoolProbe::take(PoolProbe& other) {
  were_at_home_.merge(other.were_at_home_);
  strays_.take(other.strays_);
  for (auto& [key, tally] : other.trespasses_) trespasses_[key].take(tally);
}

void PoolProbe::report() {
  // An op that never touches its pointer's region was meant for another: the pointer may be the
  // heap's own start, to which the kernel adds offsets, or the end of the region before.
  for (auto& [key, tally] : trespasses_) {
    if (were_at_home_.contains(key)) strays_.take(tally);
  }
  strays_.flush(launch_);
}

}  // namespace wg::check
