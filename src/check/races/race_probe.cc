// The accesses. race_probe_ordering.cc has what orders them.
#include "check/races/race_probe.h"

#include <algorithm>
#include <utility>

#include "check/library_idioms.h"
#include "check/races/orders.h"
#include "check/races/parent_races.h"
#include "check/races/stale_texels.h"
#include "check/races/stored_values.h"
#include "check/races/write_turn.h"
#include "engine/effects/effects.h"
#include "ir/cache_hints.h"

namespace wg::check {
namespace {

using engine::AccessKind;
using engine::Address;
using engine::kLanes;
using engine::Piece;
using ir::Opcode;
using ir::Order;

constexpr uint32_t kSpansAtOnce = 1 << 10;
constexpr size_t kMostPiecesOfTiles = 2 * engine::kGangWarps;
constexpr ptrdiff_t kPiecesAhead = 3;

Manner manner_of(const Step& step, AccessKind kind, bool is_shared, bool has_strict_volatile) {
  const ir::Instruction& instruction = step.instruction();
  Manner manner{.kind = instruction.opcode == Opcode::PhaseInit ? AccessKind::Write : kind,
                .is_volatile = instruction.order == Order::Volatile,
                .is_pending = is_shared && (instruction.opcode == Opcode::CopyAsync ||
                                            instruction.has(ir::Flag::Asynchronous))};
  if (manner.is_volatile) {
    manner.strength = is_shared || has_strict_volatile ? Strength::Plain : Strength::Device;
  } else if (manner.kind == AccessKind::Atomic || instruction.order != Order::Plain) {
    // In shared memory the scope matters only in a cluster, and never for its signals and copies.
    const bool is_own = instruction.opcode == Opcode::Atomic ||
                        instruction.opcode == Opcode::Load || instruction.opcode == Opcode::Store;
    const bool has_scope = !is_shared || (is_own && step.block().cluster.size > 1);
    const bool is_narrow = has_scope && extent_of(step) == Extent::Block;
    manner.strength = is_narrow ? Strength::Block : Strength::Device;
  }
  return manner;
}

// Whether shared memory may have accesses that a block's own barrier does not order.
bool has_outsiders(const engine::Launch& launch) {
  return launch.config().cluster.count() > 1 || launch.kernel().may_run(Opcode::BulkCopy) ||
         launch.kernel().may_run(Opcode::TensorCopy);
}

bool is_observing_atomic(const engine::Op& op) {
  return op.instruction->opcode == Opcode::Atomic && op.details[1] != 0;
}

bool is_observing_atomic(const Step& step) { return is_observing_atomic(*step.op); }

bool may_observe_global_memory(const engine::Kernel& kernel) {
  if (!kernel.may_run(Opcode::Atomic)) return false;
  const auto observes = [](const engine::Op& op) {
    return is_observing_atomic(op) && op.instruction->space != ir::Space::Shared;
  };
  return kernel.may_run(Opcode::Call) ||
         std::ranges::any_of(kernel.code().get(kernel.entry().id, engine::Decoding::Monitored).ops,
                             observes);
}

bool is_strong_global_write(const Step& step) {
  const ir::Instruction& instruction = step.instruction();
  const auto is_global = [](const Piece& piece) { return piece.space() == ir::Space::Global; };
  return instruction.order != Order::Plain &&
         (instruction.opcode == Opcode::Atomic || instruction.opcode == Opcode::Store) &&
         std::ranges::any_of(step.accesses[0].pieces(), is_global);
}

template <typename Shadow>
[[gnu::always_inline]] inline bool is_redundant(Shadow& shadow, const Piece& piece,
                                                Line::Shortcut shortcut) {
  const uint32_t begin = piece.address % kLineBytes;
  const uint32_t end = begin + piece.bytes();
  const auto is_so = [&](uint32_t line, uint32_t from, uint32_t to) {
    return shadow.line_at(piece.address + line * kLineBytes)
        .is_redundant(words_between(from, to), shortcut);
  };
  if (end <= kLineBytes) return is_so(0, begin, end);
  return end <= 2 * kLineBytes && is_so(0, begin, kLineBytes) && is_so(1, 0, end - kLineBytes);
}

// The first `size` bytes of each lane's access.
std::span<const Piece> shorten(std::span<const Piece> pieces, uint32_t size,
                               std::vector<Piece>& shortened) {
  shortened.clear();
  for (Piece piece : pieces) {
    piece.size = size;
    const uint32_t stride = std::exchange(piece.stride, 0);
    const uint32_t count = stride == 0 ? 1 : std::exchange(piece.lanes, 1);
    for (uint32_t done = 0; size != 0 && done < count;
         ++done, ++piece.lane, piece.address += stride) {
      shortened.push_back(piece);
    }
  }
  return shortened;
}

}  // namespace

RaceProbe::RaceProbe(LaunchRaces& shared, ChunkPool& pool, uint32_t worker)
    : tally(shared.launch),
      misuses(shared.launch),
      shared_(shared),
      is_alone_(shared.launch.workers == 1),
      takes_turns_(!is_alone_ && may_observe_global_memory(shared.launch.launch.kernel())),
      has_strict_volatile_(shared.launch.scene.options.strict_volatile),
      keeps_shared_past_(has_outsiders(shared.launch.launch)),
      has_clusters_(shared.launch.launch.config().cluster.count() > 1 &&
                    shared.launch.launch.config().clusters() > 1),
      follows_loads_(shared.launch.launch.config().cluster.count() == 1 &&
                     shared.launch.launch.kernel().may_run(Opcode::BulkCopy)),
      written_(shared.written),
      arena_(pool, worker),
      global_(shared.shadow, arena_) {
  wants_before = kAccesses | kCollectives | kOthers;
  wants_meetings = true;
}

void RaceProbe::new_span(BlockState& block) {
  if (next_span_ % kSpansAtOnce == 0) next_span_ = shared_.next_span.fetch_add(kSpansAtOnce);
  block.span = std::max(++next_span_, 1U);
}

void RaceProbe::on_block_start(engine::Block& block) {
  if (block.slot == blocks_.size()) {
    blocks_.push_back(
        std::make_unique<BlockState>(block.shared.size() * sizeof(engine::CacheLine)));
  }
  BlockState& state = *blocks_[block.slot];
  is_past_limits |= block.rank >= kFirstAgent;
  const uint32_t earlier = state.clocks.block();
  state.clocks.start(block.rank);
  if (shared_.launch_points != nullptr)
    shared_.launch_points->on_block_start(state.clocks, earlier);
  state.shared.clear();
  state.mailboxes.clear();
  state.copies.clear();
  state.operands.clear();
  state.locks.clear();
  state.phases.clear();
  if (keeps_shared_past_) {
    state.agents = {};
    state.guests.clear();
    state.proxy_fenced_at = state.global_proxy_fenced_at = 0;
  }
  state.cluster_phases = {};
  state.is_early = shared_.launch.launch.config().starts_early;
  state.near_poll = state.far_poll = Site::None;
  new_span(state);
}

void RaceProbe::before(const Step& step) {
  BlockState& block = *blocks_[step.block().slot];
  wants_after = 0;
  for (const engine::BulkCopy& copy : step.copies) note_copy(step, copy, block);
  if (step.accesses.empty()) return note_ordering(step, block);
  const Order order = step.instruction().order;
  if (takes_turns_ && is_strong_global_write(step)) {
    step.runner = this;
    if (is_observing_atomic(step)) wants_after = kAccesses;
    return;
  }
  for (const engine::GangAccess& access : step.accesses) {
    if (!access.is_in_frame) note_access(step, access, access.pieces(), block);
  }
  if (order == Order::Plain) return;
  // Posted before the write and read after the read, a message is never missed on another worker.
  const Opcode opcode = step.instruction().opcode;
  if (on_phase_barrier(opcode)) {
    if (opcode != Opcode::PhaseTest) signal_phase(step, block);
  } else if (opcode != Opcode::Load && release(step, block)) {
    block.clocks.tick();
  }
  if (opcode == Opcode::Load || opcode == Opcode::PhaseTest || is_observing_atomic(step)) {
    wants_after = kAccesses;
  }
}

void RaceProbe::after(const Step& step) {
  BlockState& block = *blocks_[step.block().slot];
  if (step.instruction().opcode == Opcode::PhaseTest) return pass_phase(step, block);
  acquire(step, block);
  if (is_observing_atomic(step) && step.instruction().combine == ir::Combine::CompareSwap &&
      !acquires(step.instruction().order)) {
    block.locks.on_swap(step);
  }
}

// An observing atomic forgets the other blocks' strong writes that have been noted, as having come
// before it. So among workers, each piece of such a write is noted and made in one turn.
const engine::Op* RaceProbe::run(const Step& step) {
  BlockState& block = *blocks_[step.block().slot];
  const engine::GangAccess& access = step.accesses[0];
  const engine::GangMask all = step.cursor.active;
  const bool ticks = release(step, block);
  for (const Piece& piece : access.pieces()) {
    step.executor().set_active(engine::GangMask::of_warp(piece.warp, piece.mask()));
    const WriteTurn turn(piece);
    note_access(step, access, {&piece, 1}, block);
    if (step.op->run(step.cursor, step.op) == nullptr) return nullptr;
  }
  step.executor().set_active(all);
  if (ticks) block.clocks.tick();
  return step.op + 1;
}

void RaceProbe::note_access(const Step& step, const engine::GangAccess& access,
                            std::span<const Piece> pieces, BlockState& block) {
  Visit visit{step,
              block,
              {block.clocks, block.span, arena_, races_, is_observing_atomic(step)},
              {block.clocks.block(), block.clocks.now()},
              access.is_in_one_object};
  const uint32_t unused = engine::unused_tail(step.op);
  while (!pieces.empty()) {
    // Only a generic access can have pieces in several spaces.
    const ir::Space space = pieces.front().space();
    size_t count = pieces.size();
    if (step.instruction().space == ir::Space::Generic &&
        step.instruction().opcode != Opcode::CopyAsync) {
      count =
          std::ranges::find_if(pieces, [&](const Piece& piece) { return piece.space() != space; }) -
          pieces.begin();
    }
    std::span<const Piece> run = pieces.first(count);
    pieces = pieces.subspan(count);
    if (space != ir::Space::Global && space != ir::Space::Shared) continue;
    const auto site = static_cast<uint32_t>(step.site());
    is_past_limits |= site >= Record::kMostSites || block.clocks.now() == BlockClocks::kEndOfTime;
    if (is_past_limits) return;
    visit.pattern.site = site;
    visit.pattern.manner =
        manner_of(step, access.kind, space == ir::Space::Shared, has_strict_volatile_);
    if (!block.locks.empty() && visit.pattern.manner.strength == Strength::Plain) {
      for_each_warp(step, [&](Lanes lanes, uint32_t /*warp*/) {
        visit.by.owes_acquire |= block.locks.on_plain_access(lanes);
      });
    }
    visit.by.observes_other_blocks = space == ir::Space::Global;
    if (unused != 0) run = shorten(run, access.size - unused, shortened_);
    space == ir::Space::Shared ? note_shared(visit, run) : note_global(visit, run);
  }
}

void RaceProbe::note_shared(Visit& visit, std::span<const Piece> pieces) {
  if (!visit.block.tiles.empty() && visit.pattern.manner.kind != AccessKind::Write)
    visit.block.tiles.on_read(pieces);
  const Line::Shortcut shortcut(visit.pattern.manner, visit.by);
  const auto note = [&](SharedShadow & shadow, const Piece& piece) __attribute__((always_inline)) {
    if (!is_redundant(shadow, piece, shortcut)) note_shared_piece(visit, shadow, piece);
  };
  if (visit.step.block().cluster.size > 1) {
    for (const Piece& piece : pieces) note(shadow_of(visit, piece), piece);
  } else {
    SharedShadow& own = visit.block.shared;
    for (const Piece& piece : pieces) note(own, piece);
  }
}

[[gnu::noinline]] void RaceProbe::note_shared_piece(Visit& visit, SharedShadow& shadow,
                                                    const Piece& piece) {
  const uint32_t first_warp = visit.step.gang().first_warp;
  for_each_record(piece, first_warp, visit.pattern, [&](Address address, const Record& record) {
    Line& line = shadow.line_at(address);
    shadow.touch(line);
    note_record(visit, piece, line, address, record);
  });
  if (!visit.pattern.manner.is_pending) return;
  Piece in_block = piece;
  in_block.warp += first_warp;
  (visit.pattern.manner.writes() ? visit.block.copies : visit.block.operands)
      .add(in_block, visit.pattern.site);
}

void RaceProbe::note_global(Visit& visit, std::span<const Piece> pieces) {
  const Manner manner = visit.pattern.manner;
  const bool is_sample = visit.step.instruction().opcode == Opcode::Sample;
  const bool is_read_only = ir::has_cache_hint(visit.step.instruction(), ir::kReadOnlyCache);
  if (has_clusters_ && visit.step.instruction().scope == ir::Scope::Cluster)
    shared_.has_cluster_scope = true;
  const bool minds_clusters =
      has_clusters_ && manner.strength == Strength::Device && shared_.has_cluster_scope;
  if (visit.block.is_early) early_marks_.mark(visit.pattern, pieces);
  if (visit.is_in_one_object && !manner.writes() && !pieces.empty() &&
      !written_.may_hold(pieces[0].address)) {
    return read_marks_.mark(visit.pattern, pieces);
  }
  // Scattered lanes would each wait for their line, and then for its records.
  const bool is_scattered = visit.is_in_one_object && pieces.size() > kMostPiecesOfTiles;
  for (const Piece& piece : is_scattered ? pieces : pieces.first(0))
    __builtin_prefetch(&global_.line_at(piece.address));
  const Line::Shortcut shortcut(manner, visit.by);
  const uint32_t first_warp = visit.step.gang().first_warp;
  const bool looks_ahead = is_scattered && is_alone_ && shortcut.halves == 0;
  for (const Piece& piece : pieces) {
    if (looks_ahead && &pieces.back() - &piece >= kPiecesAhead)
      global_.line_at((&piece)[kPiecesAhead].address).prefetch_records();
    if (!written_.may_hold(piece.address)) {
      if (!manner.writes()) {
        read_marks_.mark(visit.pattern, {&piece, 1});
        continue;
      }
      has_written_elsewhere = true;
    }
    if (!is_sample && !minds_clusters && is_redundant(global_, piece, shortcut)) continue;
    for_each_record(piece, first_warp, visit.pattern, [&](Address address, const Record& record) {
      Line& line = global_.line_at(address);
      if (!is_alone_) line.lock();
      const Record* write = is_sample || is_read_only ? find_write(line, record) : nullptr;
      if (write != nullptr && (is_sample || is_before(*write, record, visit.block.clocks))) {
        const auto [one, other] = std::minmax<uint32_t>({write->site, record.site});
        tally.note({Site{one}, Site{other}, kStaleTexel}, 1, [&] {
          return describe_stale_texel(shared_.launch, address, *write, record, is_sample);
        });
      } else {
        if (minds_clusters) look_across_clusters(visit, line, record);
        note_record(visit, piece, line, address, record);
      }
      line.unlock();
    });
  }
}

// A plain store's values go to memory here already, under the line's lock. A store that races with
// it can then compare its own with them, even if it is of the same op or on another worker.
void RaceProbe::note_record(Visit& visit, const Piece& piece, Line& line, Address address,
                            const Record& record) {
  const bool is_store = visit.step.instruction().opcode == Opcode::Store;
  // Another worker may act on a flag or a lock at once, so that must not be written twice.
  const bool may_be_flag = is_store && !is_alone_ && piece.space() == ir::Space::Global &&
                           (record.manner.is_volatile || line.may_be_flag(record));
  line.note(record, visit.by);
  if (!is_store && races_.empty()) return;
  const auto first = static_cast<uint32_t>(address + record.begin - piece.address);
  for (const Race& race : races_) {
    if (!race.earlier.manner.writes() && race.earlier.block != record.block &&
        visit.block.far_poll != Site::None &&
        shared_.finished_reads.has(race.earlier.block, race.earlier.time)) {
      continue;
    }
    const uint32_t count = std::min(race.earlier.end, record.end) - race.offset;
    const bool is_same =
        is_store && race.earlier.manner.kind == AccessKind::Write &&
        !race.earlier.manner.is_pending &&
        StoredValues(visit.step, piece).are_in_memory(first + race.offset - record.begin, count);
    report(visit, piece, address, record, race, is_same);
  }
  races_.clear();
  if (!is_store || record.manner.strength != Strength::Plain) return;
  const StoredValues values(visit.step, piece);
  if (!may_be_flag) values.store(first, record.end - record.begin);
  if (record.threads_on_a_byte() == 1) return;
  const uint32_t odd_lane = values.first_odd_lane();
  report(visit, piece, address, record,
         {record, record.begin, record.thread, record.thread + std::max(odd_lane, 1U),
          piece.lanes - 1U},
         odd_lane == 0);
}

RaceSort RaceProbe::sort_of(const Visit& visit, const Piece& piece, const Record& record,
                            const Race& race, bool has_same_value) {
  if (piece.space() == ir::Space::Shared) {
    const auto earlier = static_cast<Site>(race.earlier.site);
    const auto later = static_cast<Site>(record.site);
    const auto [known, is_new] = is_librarys_own_.try_emplace({earlier, later, has_same_value});
    if (is_new) {
      const auto object =
          nearest_object(visit.step.executor().launch, visit.step.block(), piece.address, 0);
      known->second = is_librarys_race(shared_.launch.scene.sites, earlier, later, has_same_value,
                                       object ? object->name : "");
    }
    if (known->second) return kLibrarysOwn;
  }
  if (has_same_value) return kSameValue;
  if (race.earlier.block != record.block) return kBetweenBlocks;
  const bool are_volatile = race.earlier.manner.is_volatile && record.manner.is_volatile;
  return are_volatile && race.earlier.warp() == record.warp() ? kInStep : kInOneBlock;
}

void RaceProbe::report(const Visit& visit, const Piece& piece, Address line, const Record& record,
                       const Race& race, bool has_same_value) {
  const auto earlier = static_cast<Site>(race.earlier.site);
  const auto later = static_cast<Site>(record.site);
  const RaceSort sort = sort_of(visit, piece, record, race, has_same_value);
  if (sort == kLibrarysOwn) return;
  const auto make_race = [&] {
    const bool is_bulk = record.block >= kFirstAgent;
    const Epoch epoch{race.earlier.block, race.earlier_thread, race.earlier.time};
    return ThreadRace{
        .earlier = {earlier,
                    race.earlier.manner,
                    {shared_.agents.block_of(epoch.block), epoch.thread},
                    epoch.block >= kFirstAgent},
        .later = {later, record.manner, {visit.block.clocks.block(), race.later_thread}, is_bulk},
        .address = (line + race.offset) & ~Address{is_bulk ? 0 : std::bit_ceil(piece.size) - 1U},
        .size = piece.size,
        .has_same_value = has_same_value,
        .lacks_acquire = visit.block.clocks.is_seen(epoch, race.later_thread),
        .has_fenced =
            visit.block.clocks.has_fenced({record.warp(), 1U << race.later_thread % kLanes}),
        .poll = epoch.block == record.block ? visit.block.near_poll : visit.block.far_poll};
  };
  const Record& read = record.manner.writes() ? race.earlier : record;
  if (follows_loads_ && piece.space() == ir::Space::Global && read.block >= kFirstAgent &&
      !read.manner.writes()) {
    const Range bytes{line + race.offset, line + std::min(race.earlier.end, record.end)};
    return load_races.push_back({make_race(), sort, race.count, {read.block, read.time}, bytes});
  }
  tally.note({std::min(earlier, later), std::max(earlier, later), sort}, race.count, [&] {
    ThreadRace made = make_race();
    made.object = nearest_object(visit.step.executor().launch, visit.step.block(), made.address, 0);
    return describe(made, shared_.launch);
  });
}

}  // namespace wg::check
