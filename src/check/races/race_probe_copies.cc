// Bulk copies, as the accesses of their agents.
#include <fmt/core.h>

#include <algorithm>

#include "check/races/orders.h"
#include "check/races/race_probe.h"
#include "engine/cluster.h"
#include "engine/per_lane.h"

namespace wg::check {
namespace {

using engine::AccessKind;
using engine::Address;
using engine::BulkCopy;
using engine::Piece;
using ir::Opcode;

// One side of the runs, in order of address, joined and then cut where lines end.
std::vector<Piece> pieces_of(const BulkCopy& copy, Address BulkCopy::Run::*side) {
  std::vector<std::pair<Address, Address>> ranges;
  for (const BulkCopy::Run& run : copy.runs) {
    if (run.*side != 0) ranges.emplace_back(run.*side, run.*side + run.size);
  }
  std::ranges::sort(ranges);
  std::vector<Piece> pieces;
  for (auto [begin, end] : ranges) {
    while (begin < end) {
      const auto size =
          static_cast<uint8_t>(std::min(end - begin, kLineBytes - begin % kLineBytes));
      if (begin % kLineBytes == 0 || pieces.empty() ||
          pieces.back().address + pieces.back().size != begin) {
        pieces.push_back(
            {begin, nullptr, static_cast<uint8_t>(copy.warp), static_cast<uint8_t>(copy.lane)});
      }
      pieces.back().size += size;
      begin += size;
    }
  }
  return pieces;
}

}  // namespace

void RaceProbe::note_copy(const Step& step, const BulkCopy& copy, BlockState& block) {
  const auto site = static_cast<uint32_t>(step.site());
  is_past_limits |= site >= Record::kMostSites || block.clocks.now() == BlockClocks::kEndOfTime;
  if (is_past_limits) return;
  const Lanes issuer{step.gang().first_warp + copy.warp, 1U << copy.lane};
  const uint32_t thread = step.thread(copy.warp, copy.lane).thread;
  const auto hire = [&](uint32_t& agent) {
    if (agent == 0) agent = shared_.agents.enlist(block.clocks.block());
    return agent;
  };
  Record read{.site = site};
  Record write{.site = site, .manner = {.kind = AccessKind::Write}};
  const Manner atomic{.kind = AccessKind::Atomic, .strength = Strength::Device};
  if (step.instruction().combine != ir::Combine::None) write.manner = atomic;
  if (copy.barriers.empty()) {
    CopyAgents::ForGroups& own = block.agents.by_thread[thread];
    read.block = hire(own.reader);
    write.block = hire(own.writer);
    read.time = write.time = own.time;
    own.latest = {step.site(), {read.block, thread, read.time}};
  } else {
    CopyAgents::ForBarrier& own = block.agents.by_barrier[copy.barriers.front()];
    read.block = write.block = hire(own.agent);
    read.time = write.time = ++own.time;
    const auto is_own = [&](Address barrier) {
      return engine::owner_of(step.block(), barrier).block == &step.block();
    };
    if (std::ranges::any_of(copy.barriers, is_own))
      own.latest = {step.site(), {read.block, thread, read.time}};
  }

  if (step.instruction().opcode == Opcode::TensorCopy) {
    const auto map =
        engine::read_lane<uint64_t>(step.cursor, step.op->slots[1], copy.warp, copy.lane);
    has_global_maps |= engine::space_of(map) == ir::Space::Global && written_.may_hold(map);
  } else if (follows_loads_ && !copy.barriers.empty()) {
    for (const BulkCopy::Run& run : copy.runs) {
      if (engine::space_of(run.from) == ir::Space::Global && written_.may_hold(run.from))
        block.tiles.add({read.block, read.time}, run, unread_bytes);
    }
  }

  Visit visit{step, block, {block.clocks, block.span, arena_, races_}};
  const auto note = [&](const Record& pattern, std::span<const Piece> pieces) {
    if (pieces.empty()) return;
    visit.pattern = pattern;
    if (pieces.front().space() == ir::Space::Global) note_global(visit, pieces);
    if (pieces.front().space() == ir::Space::Shared) note_shared(visit, pieces);
  };
  const std::vector<Piece> sources = pieces_of(copy, &BulkCopy::Run::from);
  look_for_proxy_fence(step, sources, block);
  note(read, sources);
  note(write, pieces_of(copy, &BulkCopy::Run::to));
  if (copy.barriers.empty()) return;

  Knowledge done = block.clocks.send(issuer, Extent::Block, true).to_block;
  done.add(Threads::all(write.block), write.time + 1);
  write.manner = atomic;
  visit.is_signal = true;
  for (const Address address : copy.barriers) {
    const Piece signal{address,
                       nullptr,
                       static_cast<uint8_t>(copy.warp),
                       static_cast<uint8_t>(copy.lane),
                       1,
                       sizeof(engine::PhaseBarrier)};
    note(write, {&signal, 1});
    const engine::Owned owned = engine::owner_of(step.block(), address);
    const engine::Span span = step.executor().span_at(address);
    const auto* barrier =
        reinterpret_cast<engine::PhaseBarrier*>(span.data + (address - span.base));
    blocks_[owned.block->slot]->phases.post(owned.address, *barrier, done,
                                            step.copies.size() > 1 && &copy == &step.copies.back());
  }
  block.clocks.tick();
}

// Any such fence in either block since the write will do, whichever thread ran it.
bool RaceProbe::lacks_proxy_fence(const Record& write, const Piece& source, uint32_t issuer,
                                  const BlockState& block) {
  const uint32_t begin = source.address % kLineBytes;
  if (!write.manner.writes() || write.block >= kFirstAgent || write.end <= begin ||
      write.begin >= begin + source.size) {
    return false;
  }
  const bool is_own = write.block == block.clocks.block();
  if (source.space() == ir::Space::Shared) return is_own && write.time >= block.proxy_fenced_at;
  // A write that nothing puts first is a race in any case.
  const uint32_t writer = write.thread_at(std::max<uint32_t>(begin, write.begin));
  if (!block.clocks.ordered({write.block, writer, write.time}, issuer)) return false;
  if (is_own) return write.time >= block.global_proxy_fenced_at;
  return block.global_proxy_fenced_at == 0 && !shared_.proxy_fences.has(write.block, write.time);
}

void RaceProbe::look_for_proxy_fence(const Step& step, std::span<const Piece> sources,
                                     BlockState& block) {
  for (const Piece& piece : sources) {
    const bool is_shared = piece.space() == ir::Space::Shared;
    if (!is_shared && (piece.space() != ir::Space::Global || !written_.may_hold(piece.address)))
      return;
    Line& line = is_shared ? block.shared.line_at(piece.address) : global_.line_at(piece.address);
    const std::lock_guard lock(line);
    const engine::ThreadId issuer = step.thread(piece.warp, piece.lane);
    const auto write = std::ranges::find_if(line.records(), [&](const Record& record) {
      return lacks_proxy_fence(record, piece, issuer.thread, block);
    });
    if (write == line.records().end()) continue;
    const LaunchScene& launch = shared_.launch;
    const auto written = static_cast<Site>(write->site);
    return misuses.note({written, step.site(), 0}, 1, [&] {
      const std::string name = launch.scene.name_of(
          nearest_object(launch.launch.context(), step.block(), piece.address, 0).value());
      return report::Finding{
          .kind = report::Kind::Race,
          .severity = report::Severity::Warning,
          .message =
              fmt::format("a bulk copy reads {}, with no proxy fence since it was written", name),
          .places = {launch.place(report::Role::Write, "write", written,
                                  {write->block, write->thread}),
                     launch.place(report::Role::Read, "bulk read", step.site(), issuer)},
          .help =
              "let the writers call cuda::ptx::fence_proxy_async(), or fence.proxy.async, before "
              "the barrier; a copy may otherwise see older bytes",
          .memory =
              report::Memory{is_shared ? "shared" : "global", name, piece.address, piece.size}};
    });
  }
}

void RaceProbe::look_for_unawaited_copies(const BlockState& block) {
  const LaunchScene& launch = shared_.launch;
  const auto look = [&](const CopyAgents::Latest& copy, const char* help) {
    if (copy.site == Site::None ||
        block.clocks.is_known_to_any(copy.epoch, launch.launch.config().block.count()))
      return;
    misuses.note({copy.site, copy.site, 0}, 1, [&] {
      return report::Finding{
          .kind = report::Kind::Race,
          .severity = report::Severity::Warning,
          .message = "a block exits while a bulk copy may still be using its shared memory",
          .places = {launch.place(report::Role::Instruction, "issued", copy.site,
                                  {block.clocks.block(), copy.epoch.thread})},
          .help = help};
    });
  };
  for (const auto& [barrier, own] : block.agents.by_barrier)
    look(own.latest, "let a thread wait at the copy's barrier before it exits");
  for (const auto& [thread, own] : block.agents.by_thread)
    look(own.latest, "commit the group, and call cp.async.bulk.wait_group.read 0 before the exit");
}

void RaceProbe::note_copy_ordering(const Step& step, BlockState& block) {
  const Opcode opcode = step.instruction().opcode;
  if (opcode == Opcode::ProxyFence) {
    block.clocks.tick();
    if (step.instruction().space != ir::Space::Global) block.proxy_fenced_at = block.clocks.now();
    if (step.instruction().space == ir::Space::Shared) return;
    block.global_proxy_fenced_at = block.clocks.now();
    shared_.proxy_fences.announce(block.clocks.block(), block.clocks.now());
    return;
  }
  for (auto& [thread, own] : block.agents.by_thread) {
    const Lanes lanes{thread / engine::kLanes, 1U << thread % engine::kLanes};
    const uint32_t warp = lanes.warp - step.gang().first_warp;
    if (warp >= engine::kGangWarps || (step.cursor.active[warp] & lanes.mask) == 0) continue;
    if (opcode == Opcode::BulkCommit) {
      ++own.time;
      continue;
    }
    const uint32_t left = *step.cursor.row<uint32_t>(step.op->slots[0], 0);
    const bool only_reads = *step.cursor.row<uint32_t>(step.op->slots[1], 0) != 0;
    if (own.time <= left) continue;
    Message over;
    over.to_block.add(Threads::all(own.reader), own.time - left);
    if (!only_reads) over.to_block.add(Threads::all(own.writer), own.time - left);
    block.clocks.receive(lanes, over, true);
  }
}

}  // namespace wg::check
