// Releases, acquires, fences, barriers and waits for copies.
#include "check/races/orders.h"
#include "check/races/race_probe.h"
#include "engine/cluster.h"
#include "engine/per_lane.h"

namespace wg::check {
namespace {

using engine::Address;
using engine::Piece;
using ir::Opcode;
using ir::Order;

// Volatile accesses to shared memory carry no ordering.
bool synchronises(const Step& step, const Piece& piece) {
  return piece.space() == ir::Space::Global ||
         (piece.space() == ir::Space::Shared && step.instruction().order != Order::Volatile);
}

// Calls visit(lanes, first word, end) for each group of the piece's lanes that are at one place.
template <typename Visit>
void for_each_place(const Step& step, const Piece& piece, Visit visit) {
  const uint32_t warp = step.gang().first_warp + piece.warp;
  if (piece.stride == 0) {
    return visit(Lanes{warp, piece.mask()}, piece.address & ~Address{3},
                 piece.address + piece.size);
  }
  for (uint32_t index = 0; index < piece.lanes; ++index) {
    const Address address = piece.address + Address{index} * piece.stride;
    visit(Lanes{warp, 1U << (piece.lane + index)}, address & ~Address{3}, address + piece.size);
  }
}

}  // namespace

bool RaceProbe::release(const Step& step, BlockState& block) {
  const ir::Instruction& instruction = step.instruction();
  const bool is_release = releases(instruction.order);
  if (instruction.opcode == Opcode::Store && instruction.order == Order::Relaxed &&
      extent_of(step) == Extent::Device && block.clocks.last_barrier() != 0) {
    shared_.finished_reads.announce(block.clocks.block(), block.clocks.last_barrier());
  }
  if (!is_release && !block.clocks.has_any_fenced()) return false;
  for (const Piece& piece : step.accesses[0].pieces()) {
    if (!synchronises(step, piece)) continue;
    if (!is_release &&
        !block.clocks.has_fenced({step.gang().first_warp + piece.warp, piece.mask()})) {
      continue;
    }
    const bool is_shared = piece.space() == ir::Space::Shared;
    const Extent extent =
        is_shared && step.block().cluster.size == 1 ? Extent::Block : extent_of(step);
    for_each_place(step, piece, [&](Lanes lanes, Address word, Address end) {
      Message message = block.clocks.send(lanes, extent, is_release);
      if (!block.locks.empty()) block.locks.on_write(step, lanes, word, message);
      if (is_shared) message.to_block.learn(std::exchange(message.to_device, {}));
      has_released |= !message.to_device.empty();
      for (; word < end; word += 4) {
        const engine::Owned owned = engine::owner_of(step.block(), word);
        if (!message.to_block.empty())
          blocks_[owned.block->slot]->mailboxes.post(owned.address, message.to_block);
        if (!message.to_device.empty()) shared_.mailboxes.post(word, message.to_device);
      }
    });
  }
  return is_release;
}

void RaceProbe::acquire(const Step& step, BlockState& block) {
  const ir::Instruction& instruction = step.instruction();
  for (const Piece& piece : step.accesses[0].pieces()) {
    if (!synchronises(step, piece)) continue;
    const bool is_wide = piece.space() == ir::Space::Global && extent_of(step) == Extent::Device;
    if (&piece == step.accesses[0].pieces().data()) {
      block.guests.on_poll();
      block.near_poll = step.site();
      if (piece.space() == ir::Space::Global) block.far_poll = block.near_poll;
    }
    has_polled |= is_wide;
    const bool reads_far = is_wide && !shared_.mailboxes.empty();
    const Mailboxes& near =
        blocks_[engine::owner_of(step.block(), piece.address).block->slot]->mailboxes;
    if (!reads_far && near.empty()) continue;
    for_each_place(step, piece, [&](Lanes lanes, Address word, Address end) {
      Message message;
      for (; word < end; word += 4) {
        message.to_block.learn(near.read(engine::owner_of(step.block(), word).address));
        if (reads_far) message.to_device.learn(shared_.mailboxes.read(word));
      }
      if (acquires(instruction.order)) block.locks.on_acquire(lanes, extent_of(step));
      if (message.to_block.empty() && message.to_device.empty()) return;
      block.clocks.receive(lanes, message, acquires(instruction.order));
    });
  }
}

void RaceProbe::note_ordering(const Step& step, BlockState& block) {
  const ir::Instruction& instruction = step.instruction();
  BlockClocks& clocks = block.clocks;
  if (instruction.opcode == Opcode::Fence) {
    has_widened_fence |= has_clusters_ && instruction.scope == ir::Scope::Cluster;
    for_each_warp(step, [&](Lanes lanes, uint32_t /*warp*/) {
      if (acquires(instruction.order)) block.locks.on_acquire(lanes, extent_of(step));
      clocks.on_fence(lanes, extent_of(step), acquires(instruction.order),
                      releases(instruction.order));
    });
    clocks.tick();
  } else if (instruction.opcode == Opcode::ClusterArrive ||
             instruction.opcode == Opcode::ClusterAcquire) {
    note_cluster_barrier(step, block);
  } else if (instruction.opcode >= Opcode::BulkCommit && instruction.opcode <= Opcode::ProxyFence) {
    note_copy_ordering(step, block);
  } else if (instruction.opcode == Opcode::GridWait) {
    block.is_early = false;
  } else if (instruction.opcode == Opcode::BarrierArrive) {
    for_each_warp(step, [&](Lanes lanes, uint32_t warp) {
      const auto id = engine::read_lane<uint32_t>(step.cursor, step.op->slots[2], warp,
                                                  std::countr_zero(lanes.mask));
      clocks.on_arrival(id % engine::Block::kNamedBarriers, lanes);
    });
    clocks.tick();
  } else if (instruction.opcode == Opcode::CopyCommit) {
    for_each_warp(step, [&](Lanes lanes, uint32_t /*warp*/) { block.copies.commit(lanes); });
  } else if (instruction.opcode == Opcode::MatrixCommit) {
    for_each_warp(step, [&](Lanes lanes, uint32_t /*warp*/) { block.operands.commit(lanes); });
  } else if (instruction.opcode == Opcode::CopyWait || instruction.opcode == Opcode::MatrixWait) {
    PendingCopies& pending = instruction.opcode == Opcode::CopyWait ? block.copies : block.operands;
    const uint32_t left = *step.cursor.row<uint32_t>(step.op->slots[0], 0);
    for_each_warp(step, [&](Lanes lanes, uint32_t /*warp*/) {
      pending.wait(lanes, left, clocks, block.shared, arena_);
    });
  }
}

void RaceProbe::on_barrier(engine::Block& block, uint32_t id, SiteCache& /*sites*/) {
  uint32_t waiting = 0;
  for (const engine::Gang& gang : block.gangs) {
    for (const engine::Path& path : gang.paths) {
      if (path.state != engine::Path::State::AtBarrier || path.barrier != id) continue;
      for (uint32_t warp = 0; warp < engine::kGangWarps; ++warp) {
        if (path.lanes[warp] != 0) waiting |= 1U << (gang.first_warp + warp);
      }
    }
  }
  waiting &= block.barriers[id].warps;
  BlockState& state = *blocks_[block.slot];
  if ((block.live_warps & ~waiting) != 0) return state.clocks.on_partial_barrier(id, waiting);
  state.clocks.on_full_barrier();
  if (!keeps_shared_past_) state.shared.forget_past();
  state.locks.clear();  // Another thread may have fenced for the holder.
  new_span(state);
}

// Of the warp-wide instructions, only this one orders memory.
void RaceProbe::on_meeting(engine::Block& block, const engine::WarpMeeting& meeting,
                           SiteCache& /*sites*/) {
  if (meeting.parties[0].op->instruction->opcode != Opcode::WarpSync) return;
  const bool is_whole = (meeting.gang.live[meeting.warp] & ~meeting.lanes) == 0;
  blocks_[block.slot]->clocks.on_warp_sync(
      {meeting.gang.first_warp + meeting.warp, is_whole ? engine::kAllLanes : meeting.lanes},
      is_whole);
}

}  // namespace wg::check
