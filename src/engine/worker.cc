#include "engine/worker.h"

#include <algorithm>
#include <thread>
#include <utility>
#include "engine/cluster.h"

namespace wg::engine {
namespace {

using Outcome = Executor::Outcome;

// Patience doubles with each round in which nothing changed, so a loop that only looks like a wait
// loses little time to the scheduler. At this much, the worker counts as stalled.
constexpr uint32_t kMostPatience = 1 << 12;
constexpr uint32_t kRoundsBeforeMoreBlocks = 64;
constexpr size_t kSeededResidentBlocks = 4;
// Blocks are taken several at a time, so that workers seldom touch the counter and each walks
// through neighbouring memory.
constexpr uint64_t kMostBlocksAtOnce = 256;
constexpr uint64_t kClaimsPerWorker = 16;
constexpr uint64_t kClaimsPerOwner = 3;
constexpr uint64_t kClaimsPerRange = 4;
constexpr uint64_t kFewestOwnBlocks = 8;

bool may_wait_for_other_blocks(const Op& op) {
  const ir::Instruction& instruction = *op.instruction;
  return instruction.opcode == ir::Opcode::Call ||
         (instruction.opcode == ir::Opcode::Load && instruction.order != ir::Order::Plain) ||
         (instruction.opcode == ir::Opcode::Atomic && op.details[1] != 0);
}

uint64_t bytes_in(const Block& block) {
  uint64_t bytes =
      sizeof(block) + (block.shared.size() + block.uniforms.size()) * sizeof(CacheLine);
  for (const Gang& gang : block.gangs) {
    bytes += sizeof(gang) + gang.stacks.bytes();
    for (const Frame& frame : gang.frames)
      bytes += sizeof(frame) + frame.rows.size() * sizeof(CacheLine);
  }
  return bytes;
}

}  // namespace

// A worker with one long range of blocks shares few lines of memory with the others, and meets
// the same ones in the next launch. Blocks that wait for their neighbours have to start in order.
void share_out_blocks(const LaunchContext& launch, Coordination& coordination) {
  const uint64_t half = launch.config.clusters() / coordination.workers / 2;
  if (coordination.workers == 1 || half < kFewestOwnBlocks ||
      std::ranges::any_of(launch.entry->ops, may_wait_for_other_blocks)) {
    return;
  }
  coordination.own_ranges = std::vector<BlockRange>(coordination.workers);
  for (uint64_t first = 0; BlockRange & range : coordination.own_ranges) {
    range.next = first;
    range.end = first += half;
  }
  coordination.next_block = half * coordination.workers;
}

bool Coordination::has_handed_out(uint64_t clusters) const {
  const auto is_taken = [](const BlockRange& range) { return range.next >= range.end; };
  return next_block >= clusters && std::ranges::all_of(own_ranges, is_taken);
}

Worker::Worker(const LaunchContext& launch, Coordination& coordination, uint32_t index)
    : executor(launch, coordination.stop,
               launch.config.seed * 65537 + launch.config.id * 257 + index),
      launch_(launch),
      coordination_(coordination),
      index_(index) {}

void Worker::run() {
  executor.forget_objects();
  is_idle_ = paused = false;
  while (!coordination_.stop.load(std::memory_order_relaxed)) {
    if (resident_.empty() && !start_next()) {
      executor.held_sums.clear();
      return set_idle(true);
    }
    while (launch_.config.seed != 0 && resident_.size() < kSeededResidentBlocks && start_next()) {
    }
    const Round round = run_round();
    if (round == Round::Halted) {
      coordination_.stop = true;
    } else if (round == Round::NoProgress) {
      note_idle_round();
    } else {
      executor.patience = 1;
      set_idle(false);
      if (round == Round::Busy || ++rounds_since_start_ >= kRoundsBeforeMoreBlocks) start_more();
    }
  }
  executor.held_sums.clear();
}

void Worker::choose_first() {
  if (const std::optional<size_t> index = preferred_ ? index_of(preferred_->block) : std::nullopt) {
    std::swap(resident_[0], resident_[*index]);
    turn_ = 0;
  } else if (launch_.config.seed != 0) {
    std::swap(resident_[0], resident_[executor.random(resident_.size())]);
  }
}

Worker::Round Worker::run_round() {
  if (!std::exchange(is_in_round_, false)) choose_first();
  Round round = Round::NoProgress;
  while (turn_ < resident_.size()) {
    const uint64_t waited_on = resident_[turn_]->waiting_on;
    const Outcome outcome = run_block(turn_);
    is_in_round_ = outcome == Outcome::Paused && executor.watcher != nullptr;
    if (outcome == Outcome::Paused || outcome == Outcome::Failed) return Round::Halted;
    if (outcome == Outcome::Finished) {
      round = std::max(round, Round::Progress);
      continue;
    }
    if (outcome == Outcome::Preempted) rounds_since_start_ = 0;
    if (outcome == Outcome::Preempted || resident_[turn_]->waiting_on != waited_on) {
      round = std::max(round, Round::Progress);
    }
    if (outcome == Outcome::Busy) round = Round::Busy;
    ++turn_;
  }
  turn_ = 0;
  return round;
}

Outcome Worker::run_block(size_t index) {
  Block& block = *resident_[index];
  const bool is_preferred = preferred_ && preferred_->block == block.rank;
  const Outcome outcome =
      executor.run(block, is_preferred ? std::optional(preferred_->warp()) : std::nullopt);
  if (outcome == Outcome::Finished) finish(index);
  if (outcome == Outcome::Busy) executor.held_sums.pass_on();
  paused = outcome == Outcome::Paused;
  return outcome;
}

void Worker::finish(size_t index) {
  if (executor.watcher != nullptr) executor.watcher->on_block_end(resident_[index]->rank);
  if (executor.monitor != nullptr) executor.monitor->on_block_end(*resident_[index]);
  Membership& own = resident_[index]->cluster;
  if (own.size > 1) {
    const auto members = std::span(own.blocks).first(own.size);
    own.is_held = true;
    if (std::ranges::all_of(members, [](const Block* each) { return each->cluster.is_held; })) {
      for (Block* each : members) each->cluster.is_held = false;
    }
  }
  spare_.push_back(std::move(resident_[index]));
  resident_.erase(resident_.begin() + index);
  if (!resident_.empty()) --coordination_.extra_blocks;
  rounds_since_start_ = 0;
}

void Worker::note_idle_round() {
  const size_t before = resident_.size();
  start_more();
  if (resident_.size() > before) return;
  if (executor.patience * resident_.size() < kMostPatience) {
    executor.patience *= 2;
    return;
  }
  set_idle(true);
  if (coordination_.idle_workers == coordination_.workers) coordination_.stop = true;
  std::this_thread::yield();
}

void Worker::set_idle(bool idle) {
  if (std::exchange(is_idle_, idle) != idle) coordination_.idle_workers += idle ? 1 : -1;
}

void Worker::start_more() {
  rounds_since_start_ = 0;
  for (const size_t wanted = 2 * resident_.size(); resident_.size() < wanted && start_next();) {
  }
}

bool Worker::start_next() {
  if (!resident_.empty() && coordination_.extra_blocks + 1 >= launch_.config.resident_blocks) {
    return false;
  }
  do {
    if (next_ == end_ && !claim()) return false;
  } while (++next_, !started_early_.empty() && started_early_.erase(next_ - 1) != 0);
  start(next_ - 1);
  return true;
}

bool Worker::claim() {
  const uint64_t blocks = launch_.config.clusters();
  const uint64_t workers = coordination_.workers;
  std::vector<BlockRange>& own_ranges = coordination_.own_ranges;
  if (own_ranges.empty()) {
    return claim_from(coordination_.next_block, blocks, workers * kClaimsPerWorker);
  }
  const auto from_range = [&](BlockRange& range) {
    return claim_from(range.next, range.end, kClaimsPerRange);
  };
  return from_range(own_ranges[index_]) ||
         claim_from(coordination_.next_block, blocks, workers * kClaimsPerOwner) ||
         std::ranges::any_of(own_ranges, from_range);
}

// Takes one of that many parts of what is left.
bool Worker::claim_from(std::atomic<uint64_t>& next, uint64_t end, uint64_t parts) {
  const uint64_t taken = next.load(std::memory_order_relaxed);
  if (taken >= end) return false;
  const uint64_t count = std::clamp<uint64_t>((end - taken) / parts, 1, kMostBlocksAtOnce);
  const uint64_t first = next.fetch_add(count);
  if (first >= end) return false;
  next_ = first;
  end_ = std::min(first + count, end);
  return true;
}

void Worker::start(uint64_t cluster) {
  const LaunchConfig& config = launch_.config;
  const size_t size = config.cluster.count();
  for (uint32_t rank = 0; rank < size; ++rank)
    seat(size == 1 ? cluster : block_of(config, cluster, rank));
  const auto blocks = std::span(resident_).last(size);
  if (size > 1) join_cluster(blocks);
  for (const std::unique_ptr<Block>& block : blocks) {
    if (executor.watcher != nullptr) executor.watcher->on_block_start(block->rank);
    if (executor.monitor != nullptr) executor.monitor->on_block_start(*block);
  }
}

void Worker::seat(uint64_t rank) {
  const auto spare = std::find_if(spare_.rbegin(), spare_.rend(),
                                  [](const auto& block) { return !block->cluster.is_held; });
  if (!resident_.empty()) ++coordination_.extra_blocks;
  if (spare == spare_.rend()) {
    const size_t slot = resident_.size() + spare_.size();
    resident_.emplace_back(std::make_unique<Block>())->slot = slot;
  } else {
    resident_.push_back(std::move(*spare));
    spare_.erase(std::next(spare).base());
  }
  launch_.start(*resident_.back(), rank);
}

std::optional<size_t> Worker::index_of(uint64_t rank) const {
  for (size_t index = 0; index < resident_.size(); ++index) {
    if (resident_[index]->rank == rank) return index;
  }
  return std::nullopt;
}

Launch::BlockState Worker::state_of(uint64_t rank) const {
  if (index_of(rank)) return Launch::BlockState::Resident;
  const uint64_t cluster = cluster_of(launch_.config, rank);
  const bool has_started = cluster < next_ || started_early_.contains(cluster);
  return has_started ? Launch::BlockState::Finished : Launch::BlockState::Waiting;
}

Block* Worker::find_or_start(uint64_t rank) {
  if (state_of(rank) == Launch::BlockState::Waiting) {
    const uint64_t cluster = cluster_of(launch_.config, rank);
    started_early_.insert(cluster);
    start(cluster);
  }
  const std::optional<size_t> index = index_of(rank);
  return index ? resident_[*index].get() : nullptr;
}

Outcome Worker::run_warp(ThreadId id) {
  Block* block = find_or_start(id.block);
  if (block == nullptr) return Outcome::Finished;
  is_in_round_ = false;
  executor.forget_objects();
  const Outcome outcome = executor.run_warp(*block, id.warp());
  if (outcome == Outcome::Finished) {
    finish(*index_of(id.block));
    turn_ = 0;
  }
  return outcome;
}

void Worker::prefer(std::optional<ThreadId> id) {
  if (std::exchange(preferred_, id) != id) is_in_round_ = false;
}

Worker::Snapshot Worker::snapshot() const {
  Snapshot made{executor.snapshot(),
                {},
                resident_.size(),
                next_,
                end_,
                coordination_.next_block,
                started_early_,
                preferred_,
                turn_,
                rounds_since_start_,
                is_in_round_};
  made.blocks.reserve(resident_.size() + spare_.size());
  // The next block starts with what a spare one left in its registers and memory.
  for (const auto* blocks : {&resident_, &spare_}) {
    for (const std::unique_ptr<Block>& block : *blocks) made.blocks.push_back(*block);
  }
  return made;
}

uint64_t Worker::snapshot_bytes() const {
  uint64_t bytes = sizeof(Snapshot);
  for (const auto* blocks : {&resident_, &spare_}) {
    for (const std::unique_ptr<Block>& block : *blocks) bytes += bytes_in(*block);
  }
  return bytes;
}

void Worker::restore(const Snapshot& snapshot) {
  // Each slot keeps its place in memory, for a monitor's sake.
  std::vector<std::unique_ptr<Block>> by_slot(
      std::max(resident_.size() + spare_.size(), snapshot.blocks.size()));
  for (auto* blocks : {&resident_, &spare_}) {
    for (std::unique_ptr<Block>& block : std::exchange(*blocks, {}))
      by_slot[block->slot].swap(block);
  }
  std::vector<Block*> places;
  for (std::unique_ptr<Block>& block : by_slot) {
    if (!block) block = std::make_unique<Block>();
    places.push_back(block.get());
  }
  for (const Block& saved : snapshot.blocks) {
    std::unique_ptr<Block>& block = by_slot[saved.slot];
    *block = saved;
    for (uint32_t rank = 0; rank < saved.cluster.size; ++rank) {
      block->cluster.blocks[rank] = places[saved.cluster.slots[rank]];
    }
    (resident_.size() < snapshot.resident ? resident_ : spare_).push_back(std::move(block));
  }
  executor.restore(snapshot.executor);
  coordination_.next_block = snapshot.claimed;
  coordination_.extra_blocks = std::max<size_t>(snapshot.resident, 1) - 1;
  next_ = snapshot.next;
  end_ = snapshot.end;
  started_early_ = snapshot.started_early;
  preferred_ = snapshot.preferred;
  turn_ = snapshot.turn;
  rounds_since_start_ = snapshot.rounds_since_start;
  is_in_round_ = snapshot.is_in_round;
}

}  // namespace wg::engine
