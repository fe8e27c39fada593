// A cluster's barrier, its blocks' accesses to one another, and phase barriers.
#include "check/races/orders.h"
#include "check/races/race_probe.h"
#include "engine/cluster.h"
#include "engine/per_lane.h"

namespace wg::check {
namespace {

using engine::Address;
using engine::Piece;
using ir::Opcode;

uint32_t count_lanes(const engine::GangMask& lanes) {
  uint32_t count = 0;
  for (const engine::LaneMask mask : lanes.warps) count += std::popcount(mask);
  return count;
}

std::array<uint32_t, 3> cluster_of(const engine::LaunchConfig& config, uint32_t block) {
  const engine::Dim3 place = config.grid.place_of(block);
  return {place.x / config.cluster.x, place.y / config.cluster.y, place.z / config.cluster.z};
}

// Calls visit(lanes, address, barrier) for each group of the op's lanes that are at one barrier.
template <typename Visit>
void for_each_barrier(const Step& step, Visit visit) {
  for (const Piece& piece : step.accesses[0].pieces()) {
    if (piece.space() != ir::Space::Shared) continue;
    const uint32_t warp = step.gang().first_warp + piece.warp;
    for (uint32_t i = 0; i < (piece.stride == 0 ? 1 : piece.lanes); ++i) {
      const uint32_t depth = i * piece.stride;
      visit(Lanes{warp, piece.stride == 0 ? piece.mask() : 1U << (piece.lane + i)},
            piece.address + depth, *reinterpret_cast<engine::PhaseBarrier*>(piece.data + depth));
    }
  }
}

}  // namespace

void RaceProbe::on_block_end(engine::Block& block) {
  if (!keeps_shared_past_) return;
  BlockState& state = *blocks_[block.slot];
  state.tiles.on_block_end(unread_bytes);
  look_for_unawaited_copies(state);
  state.guests.on_end(block, state.clocks, shared_.launch, misuses);
}

SharedShadow& RaceProbe::shadow_of(const Visit& visit, const Piece& piece) {
  const Step& step = visit.step;
  const auto [host, address] = engine::owner_of(step.block(), piece.address);
  BlockState& state = *blocks_[host->slot];
  const bool is_signal = on_phase_barrier(step.instruction().opcode) || visit.is_signal;
  // A copy's bytes are there when its signal is.
  if (host == &step.block() || (!step.copies.empty() && !is_signal)) return state.shared;
  const uint32_t warp = step.gang().first_warp + piece.warp;
  const engine::Membership& own = step.block().cluster;
  const Epoch epoch{visit.block.clocks.block(), warp * engine::kLanes + piece.lane,
                    visit.block.clocks.now()};
  state.guests.admit({step.site(), visit.pattern.manner.kind, epoch,
                      own.phase + (own.arrived[warp] >> piece.lane & 1), address, is_signal},
                     visit.block.guests, *host, shared_.launch, misuses);
  return state.shared;
}

// Records take a cluster's scope for the device's. This adds the races which that hides.
void RaceProbe::look_across_clusters(const Visit& visit, const Line& line, const Record& access) {
  const auto is_narrow = [&](const Record& record) {
    const auto [known, is_new] = has_cluster_scope_.try_emplace(static_cast<Site>(record.site));
    if (is_new) {
      const engine::CodePlace place = shared_.launch.scene.sites.stack(known->first).front();
      known->second = place.get().scope == ir::Scope::Cluster;
    }
    return known->second;
  };
  const engine::LaunchConfig& config = shared_.launch.launch.config();
  const BlockClocks& clocks = visit.block.clocks;
  for (const Record& earlier : line.records()) {
    const uint32_t offset = std::max(earlier.begin, access.begin);
    if (offset >= std::min(earlier.end, access.end) ||
        earlier.manner.strength != Strength::Device ||
        !(earlier.manner.writes() || access.manner.writes()) ||
        !(is_narrow(earlier) || is_narrow(access)) ||
        cluster_of(config, shared_.agents.block_of(earlier.block)) ==
            cluster_of(config, clocks.block())) {
      continue;
    }
    const Epoch epoch{earlier.block, earlier.thread_at(offset), earlier.time};
    const uint32_t thread = access.thread_at(offset);
    if (!clocks.ordered(epoch, thread) && !clocks.is_seen(epoch, thread))
      races_.push_back({earlier, offset, epoch.thread, thread, 1});
  }
}

// No thread can arrive in a phase before it has waited for the last, so two of them are enough.
void RaceProbe::note_cluster_barrier(const Step& step, BlockState& block) {
  const engine::Membership& own = step.block().cluster;
  std::array<Knowledge, 2>& phases = blocks_[own.slots[0]]->cluster_phases;
  if (step.instruction().opcode == Opcode::ClusterArrive) {
    for_each_warp(step, [&](Lanes lanes, uint32_t /*warp*/) {
      phases[own.phase % 2].learn(
          block.clocks.send(lanes, Extent::Device, releases(step.instruction().order)).to_device);
    });
    return block.clocks.tick();
  }
  block.guests.on_cluster_wait(own.phase);
  for_each_warp(step, [&](Lanes lanes, uint32_t /*warp*/) {
    block.locks.on_acquire(lanes, Extent::Device);
    block.clocks.receive(lanes, {.to_block = phases[(own.phase - 1) % 2]}, true);
  });
}

// Programs leave these at the scope of a block even between blocks, and hardware does not mind.
void RaceProbe::signal_phase(const Step& step, BlockState& block) {
  const ir::Instruction& instruction = step.instruction();
  const bool is_release = releases(instruction.order);
  const uint32_t arrivals = count_lanes(step.cursor.active);
  // All are posted before any phase is known to have ended.
  for (const bool posts : {true, false}) {
    for_each_barrier(step, [&](Lanes lanes, Address address, const engine::PhaseBarrier& barrier) {
      const engine::Owned owned = engine::owner_of(step.block(), address);
      PhaseBoxes& boxes = blocks_[owned.block->slot]->phases;
      if (!posts) {
        if (arrivals > 1 && arrivals >= barrier.pending)
          boxes.post(owned.address, barrier, {}, true);
        return;
      }
      if (instruction.opcode == Opcode::CopyArrive) {
        block.copies.hand_to(owned.address, lanes, block.clocks.now());
      }
      Message message = block.clocks.send(lanes, Extent::Device, is_release);
      if (!is_release) message.to_block.learn(message.to_device);
      boxes.post(owned.address, barrier, message.to_block, false);
    });
  }
  if (is_release) block.clocks.tick();
}

void RaceProbe::pass_phase(const Step& step, BlockState& block) {
  const bool is_acquire = acquires(step.instruction().order);
  const engine::GangMask& passed = step.cursor.predicate(step.op->slots[0]);
  for_each_barrier(step, [&](Lanes lanes, Address given, const engine::PhaseBarrier& barrier) {
    lanes.mask &= passed[lanes.warp - step.gang().first_warp];
    if (lanes.mask == 0) return;
    const Address address = engine::owner_of(step.block(), given).address;
    block.copies.pass(address, block.clocks, block.shared, arena_);
    block.guests.on_pass(address);
    if (is_acquire) block.locks.on_acquire(lanes, extent_of(step));
    const Knowledge& known = block.phases.read(address, barrier);
    if (!known.empty()) block.clocks.receive(lanes, {.to_block = known}, is_acquire);
  });
}

}  // namespace wg::check
