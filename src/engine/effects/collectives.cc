#include "engine/effects/collectives.h"

#include <algorithm>
#include <cstdio>

#include "engine/effects/exchange.h"
#include "engine/executor.h"
#include "engine/per_lane.h"

namespace wg::engine {
namespace {

using Slots = CollectiveSlots;

void gather(const Cursor& cursor, const Op& op, uint32_t warp, LaneMask lanes, Meeting& meeting) {
  const auto storage = static_cast<Storage>(op.details[0]);
  const Slot a = op.slots[Slots::kA];
  for (const uint32_t lane : SetBits(lanes)) {
    meeting.members[lane] = read_lane<uint32_t>(cursor, op.slots[Slots::kMembers], warp, lane);
    meeting.a[lane] = storage == Storage::Word   ? read_lane<uint32_t>(cursor, a, warp, lane)
                      : storage == Storage::Long ? read_lane<uint64_t>(cursor, a, warp, lane)
                                                 : uint64_t{read_lane<bool>(cursor, a, warp, lane)};
    meeting.b[lane] = read_lane<uint32_t>(cursor, op.slots[Slots::kB], warp, lane);
    meeting.c[lane] = read_lane<uint32_t>(cursor, op.slots[Slots::kC], warp, lane);
  }
}

void scatter(const Cursor& cursor, const Op& op, uint32_t warp, LaneMask lanes,
             const Meeting& meeting) {
  auto* values = cursor.row<uint32_t>(op.slots[Slots::kValue], warp);
  for (const uint32_t lane : SetBits(lanes)) values[lane] = meeting.value[lane];
  LaneMask& predicate = cursor.predicate(op.slots[Slots::kPredicate])[warp];
  predicate = (predicate & ~lanes) | (meeting.predicate & lanes);
}

using Party = WarpMeeting::Party;

void tell_monitor(Executor& executor, WarpMeeting meeting) {
  std::array<Party, kLanes> parties;
  size_t count = 0;
  for (Party party : meeting.parties) {
    party.lanes &= meeting.lanes;
    if (party.lanes != 0) parties[count++] = party;
  }
  meeting.parties = {parties.data(), count};
  executor.monitor->on_meeting(executor.block(), meeting);
}

// Those of the parties' lanes whose partners are all there. Tells of each group that meets.
LaneMask lanes_that_meet(Executor& executor, Gang& gang, uint32_t warp,
                         std::span<const Party> parties, const Meeting& meeting,
                         bool regardless = false) {
  LaneMask present = 0;
  for (const Party& party : parties) present |= party.lanes;
  LaneMask met = 0;
  for (LaneMask left = present; left != 0;) {
    const LaneMask members = meeting.members[std::countr_zero(left)];
    LaneMask group = 0;
    for (const uint32_t lane : SetBits(left))
      group |= LaneMask{meeting.members[lane] == members} << lane;
    left &= ~group;
    if (!regardless && (members & gang.live[warp] & ~group) != 0) continue;
    met |= group;
    if (executor.watcher != nullptr) {
      executor.watcher->on_warp_sync(executor.block().rank, gang.first_warp + warp, group);
    }
    if (executor.monitor != nullptr) tell_monitor(executor, {gang, warp, group, members, parties});
  }
  return met;
}

const Op& op_of(const Gang& gang, const Path& path) {
  return gang.frames[path.frame].code->ops[path.op];
}

bool waits_for_same_kind(const Gang& gang, const Path& path, const ir::Instruction& kind) {
  if (path.state != Path::State::AtWarpSync) return false;
  const ir::Instruction& own = *op_of(gang, path).instruction;
  return own.opcode == kind.opcode && own.mode == kind.mode && own.combine == kind.combine &&
         own.type == kind.type;
}

// Completes what it can of one kind of collective in one warp. It may leave empty paths behind.
void complete(Executor& executor, Gang& gang, uint32_t warp, const ir::Instruction& kind,
              bool regardless) {
  Meeting meeting;
  std::vector<Cursor> cursors;
  cursors.reserve(gang.paths.size());
  std::vector<Party> parties;
  for (const Path& path : gang.paths) {
    if (path.lanes[warp] == 0 || !waits_for_same_kind(gang, path, kind)) continue;
    const Cursor& cursor = cursors.emplace_back(executor.cursor_for(gang, path.frame));
    gather(cursor, op_of(gang, path), warp, path.lanes[warp], meeting);
    parties.push_back({&cursor, &op_of(gang, path), path.frame, path.lanes[warp]});
  }
  const LaneMask met = lanes_that_meet(executor, gang, warp, parties, meeting, regardless);
  exchange(kind, met, meeting);
  for (size_t i = 0, count = gang.paths.size(); i < count; ++i) {
    Path& path = gang.paths[i];
    const LaneMask lanes = path.lanes[warp] & met;
    if (lanes == 0) continue;
    scatter(executor.cursor_for(gang, path.frame), op_of(gang, path), warp, lanes, meeting);
    path.lanes[warp] &= ~lanes;
    gang.paths.push_back({GangMask::of_warp(warp, lanes), path.frame, path.op + 1});
  }
}

void drop_empty_paths(Gang& gang) {
  std::erase_if(gang.paths, [](const Path& path) { return !path.lanes.any(); });
}

void warn_of_absent_lanes(Executor& executor, Gang& gang, const Path& path, uint32_t warp) {
  const uint32_t lane = std::countr_zero(path.lanes[warp]);
  const ThreadView thread(executor.launch, executor.block(),
                          (gang.first_warp + warp) * kLanes + lane);
  Fault warning{Fault::Kind::AbsentLanes, thread.id(), thread.stack()};
  if (executor.has_warned_at(warning.stack.front())) return;
  const auto members = read_lane<uint32_t>(executor.cursor_for(gang, path.frame),
                                           op_of(gang, path).slots[Slots::kMembers], warp, lane);
  std::array<char, 80> text{};
  std::snprintf(text.data(), text.size(), "its mask is 0x%08x, and only lanes 0x%08x came", members,
                path.lanes[warp]);
  warning.detail = text.data();
  executor.add_warning(std::move(warning));
}

}  // namespace

const Op* meet(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  GangMask waiting;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    const LaneMask present = cursor.active[warp];
    if (present == 0) continue;
    Meeting meeting;
    gather(cursor, *op, warp, present, meeting);
    const Party party{&cursor, op, executor.frame_index(), present};
    const LaneMask met = lanes_that_meet(executor, executor.gang(), warp, {&party, 1}, meeting);
    exchange(*op->instruction, met, meeting);
    scatter(cursor, *op, warp, met, meeting);
    waiting[warp] = present & ~met;
  }
  if (!waiting.any()) return op + 1;

  const uint32_t here = executor.index_of(op);
  executor.park({waiting, executor.frame_index(), here, Path::State::AtWarpSync});
  const GangMask done = cursor.active.without(waiting);
  if (done.any()) executor.park({done, executor.frame_index(), here + 1});
  complete_collectives(executor);
  return nullptr;
}

void announce_whole_warps(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  const Party party{&cursor, op, executor.frame_index(), kAllLanes};
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    executor.monitor->on_meeting(executor.block(),
                                 {executor.gang(), warp, kAllLanes, kAllLanes, {&party, 1}});
  }
}

void complete_collectives(Executor& executor) {
  Gang& gang = executor.gang();
  bool any_waited = false;
  for (size_t i = 0; i < gang.paths.size(); ++i) {
    if (gang.paths[i].state != Path::State::AtWarpSync) continue;
    any_waited = true;
    for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
      if (gang.paths[i].lanes[warp] == 0) continue;
      complete(executor, gang, warp, *op_of(gang, gang.paths[i]).instruction, false);
    }
  }
  if (any_waited) drop_empty_paths(gang);
}

bool give_up_on_absent_lanes(Executor& executor) {
  for (Gang& gang : executor.block().gangs) {
    for (const Path& path : gang.paths) {
      if (path.state != Path::State::AtWarpSync) continue;
      uint32_t warp = 0;
      while (path.lanes[warp] == 0) ++warp;
      warn_of_absent_lanes(executor, gang, path, warp);
      complete(executor, gang, warp, *op_of(gang, path).instruction, true);
      drop_empty_paths(gang);
      return true;
    }
  }
  return false;
}

}  // namespace wg::engine
