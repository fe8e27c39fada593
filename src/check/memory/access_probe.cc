#include "check/memory/access_probe.h"

#include <algorithm>

#include "engine/effects/addressing.h"
#include "engine/effects/effects.h"
#include "ir/image.h"

namespace wg::check {
namespace {

using engine::Address;
using engine::GangAccess;
using engine::GangMask;

// A stray read gives zero, so a loop that looks for something else would never end. A block may
// waste this much, where each bad op costs kWastePerOp and one more for each of its lanes.
constexpr uint64_t kMostWaste = 1 << 24;
constexpr uint64_t kWastePerOp = 16;

// The lanes of the access that lie wholly inside the span.
GangMask lanes_inside(const Step& step, const GangAccess& access, engine::Span span) {
  const uint32_t used = access.size - engine::unused_tail(step.op);
  GangMask inside;
  for (const engine::Piece& piece : access.pieces()) {
    if (engine::holds(span, piece.address, piece.bytes())) {
      inside[piece.warp] |= piece.mask();
      continue;
    }
    for (uint32_t i = 0; i < piece.lanes; ++i) {
      const bool fits = engine::holds(span, piece.address + i * piece.stride, used);
      inside[piece.warp] |= engine::LaneMask{fits} << (piece.lane + i);
    }
  }
  return inside;
}

}  // namespace

void AccessProbe::before(const Step& step) {
  if (ir::is_on_image(step.instruction().opcode)) return;  // Those have their own checker.
  for (const GangAccess& access : step.accesses) {
    if (access.is_in_frame) continue;
    GangMask bad = access.strays;
    if (step.executor().frame().stack_top != 0) bad |= lanes_outside_locals(step, access);
    if (access.count != 0 && access.storage[0].space() == ir::Space::Arguments) {
      bad |= lanes_outside_argument(step, access);
    }
    if (bad.any()) note(step, access, bad);
  }
}

void AccessProbe::on_block_start(engine::Block& block) {
  if (block.slot < wasted_.size()) wasted_[block.slot] = 0;
}

GangMask AccessProbe::lanes_outside_locals(const Step& step, const GangAccess& access) {
  const ir::Space space = step.instruction().space;
  const auto is_local = [](const engine::Piece& piece) { return piece.data == nullptr; };
  if ((space != ir::Space::Local && space != ir::Space::Generic) ||
      std::ranges::none_of(access.pieces(), is_local)) {
    return {};
  }
  const std::span<const PointerOrigin> origins =
      origins_.of(step.executor(), step.op, access.which);
  const auto returned =
      std::ranges::count(origins, PointerOrigin::Kind::Returned, &PointerOrigin::kind);
  const auto running =
      std::ranges::count(origins, PointerOrigin::Kind::Local, &PointerOrigin::kind);
  if ((returned == 0) == (running == 0)) return {};

  GangMask outside;
  for (const engine::Piece& piece : access.pieces()) {
    if (is_local(piece)) outside[piece.warp] |= piece.mask();
  }
  for (const PointerOrigin& origin : origins) {
    if (origin.kind != PointerOrigin::Kind::Local) continue;
    outside = outside.without(
        lanes_inside(step, access, {base_of(step.executor(), origin), origin.size}));
  }
  return outside;
}

GangMask AccessProbe::lanes_outside_argument(const Step& step, const GangAccess& access) {
  const std::span<const PointerOrigin> origins =
      origins_.of(step.executor(), step.op, access.which);
  if (origins.size() != 1 || origins[0].kind != PointerOrigin::Kind::Argument) return {};
  return step.cursor.active.without(
      lanes_inside(step, access, {origins[0].address, origins[0].size}));
}

void AccessProbe::note(const Step& step, const GangAccess& access, const GangMask& lanes) {
  const uint32_t slot = step.block().slot;
  if (slot >= wasted_.size()) wasted_.resize(slot + 1);
  wasted_[slot] += kWastePerOp;
  std::vector<Entry>& entries = entries_[{step.site(), access.which}];
  const engine::Addresses addresses(step.cursor, step.op, access.which);
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    for (const uint32_t lane : engine::SetBits(lanes[warp])) {
      const Address address = addresses.at(warp, lane);
      Entry& entry = entry_for(step, access, address, step.thread(warp, lane), entries);
      entry.latest = address;
      ++entry.group.count;
      entry.group.end = std::max(entry.group.end, address + access.size);
      if (entry.group.count == 1) on_new_(entry.group);
      if (++wasted_[slot] < kMostWaste) continue;
      entry.group.ended_launch = true;
      step.stop = entry.group.first.fault;
      return;
    }
  }
}

AccessProbe::Entry& AccessProbe::entry_for(const Step& step, const GangAccess& access,
                                           Address address, engine::ThreadId thread,
                                           std::vector<Entry>& entries) {
  // Objects lie far apart, so a stray that is like the one before it has the same cause.
  for (Entry& entry : entries) {
    const uint64_t distance = std::min(address - entry.latest, entry.latest - address);
    if (distance <= engine::kToleratedDistance && distance % access.size == 0) return entry;
  }
  Stray stray = examine_stray(step, access, address,
                              origins_.of(step.executor(), step.op, access.which), index_);
  stray.fault.thread = thread;
  for (Entry& entry : entries) {
    if (entry.group.first.kind == stray.kind) return entry;
  }
  return entries.emplace_back(Entry{{std::move(stray)}});
}

std::vector<StrayGroup> AccessProbe::take_groups() {
  std::vector<StrayGroup> groups;
  for (auto& [where, entries] : entries_) {
    for (Entry& entry : entries) groups.push_back(std::move(entry.group));
  }
  entries_.clear();
  return groups;
}

}  // namespace wg::check
