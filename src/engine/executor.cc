#include "engine/executor.h"

#include <algorithm>
#include <utility>

#include "engine/builtin_rows.h"
#include "engine/deadlock.h"
#include "engine/effects/clusters.h"
#include "engine/effects/collectives.h"
#include "engine/path_order.h"

namespace wg::engine {
namespace {

constexpr uint32_t kBudget = 1 << 10;
constexpr uint32_t kSeededBudget = 16;
// A loop that shows no sign of waiting may still wait, on plain loads. It gives way after this many
// rounds, or this many in which it polled changing values.
constexpr uint32_t kMostRounds = 1 << 20;
constexpr uint32_t kMostPollingRounds = 1 << 12;
constexpr uint32_t kCyclesPerRound = 32;

bool can_run(const Gang& gang) {
  return std::any_of(gang.paths.begin(), gang.paths.end(),
                     [](const Path& path) { return path.state == Path::State::Ready; });
}

bool wake(Gang& gang) {
  bool woke = false;
  for (Path& path : gang.paths) {
    if (path.state != Path::State::Yielded) continue;
    path.state = Path::State::Ready;
    woke = true;
  }
  return woke;
}

constexpr size_t index(Bank bank) { return static_cast<size_t>(bank); }

void aim_at_frame(Cursor& cursor, Frame& frame) {
  cursor.bases[index(Bank::Registers)] = bytes_of(frame.rows);
  cursor.strides[index(Bank::Registers)] = frame.code->warp_bytes;
  // Handlers never write to literals.
  cursor.bases[index(Bank::Literals)] = bytes_of(const_cast<Code*>(frame.code)->literals);
}

void aim_at_gang(Cursor& cursor, const LaunchContext& launch, Block& block, const Gang& gang) {
  cursor.bases[index(Bank::Uniforms)] = bytes_of(block.uniforms);
  cursor.bases[index(Bank::Threads)] =
      bytes_of(launch.thread_rows) + gang.first_warp * kThreadBankStride;
}

}  // namespace

Executor::Executor(const LaunchContext& launch, const std::atomic<bool>& stop, uint64_t seed)
    : launch(launch), stop_(stop), random_state_(seed) {
  constexpr uint64_t kEpochsEach = uint64_t{1} << 32;
  static std::atomic<uint64_t> next_epoch = kEpochsEach;
  epoch_ = next_epoch.fetch_add(kEpochsEach, std::memory_order_relaxed);
  cursor_.executor = this;
  cursor_.strides[index(Bank::Threads)] = kThreadBankStride;
}

void Executor::switch_to(Block& block) {
  // A block that takes over a finished one's state has its shared memory in the same place, but
  // not its neighbours'.
  if (std::exchange(block_, &block) != &block || block.cluster.size > 1) ++epoch_;
  if (std::exchange(paused_block_, std::nullopt) == block.rank) return;
  budgets_spent_ = 0;
  refill_budget();
  waiting_on_ = 0;
  is_busy_ = false;
}

Executor::Snapshot Executor::snapshot() const {
  return {patience,       fault,       warnings, paused_block_, budget_,
          budgets_spent_, waiting_on_, is_busy_, random_state_};
}

void Executor::restore(const Snapshot& snapshot) {
  patience = snapshot.patience;
  fault = snapshot.fault;
  warnings.clear();
  warned_.clear();
  for (const Fault& warning : snapshot.warnings) add_warning(warning);
  paused_block_ = snapshot.paused_block;
  budget_ = snapshot.budget;
  budgets_spent_ = snapshot.budgets_spent;
  waiting_on_ = snapshot.waiting_on;
  is_busy_ = snapshot.is_busy;
  random_state_ = snapshot.random_state;
  forget_objects();
}

Executor::Outcome Executor::run(Block& block, std::optional<uint32_t> preferred_warp) {
  switch_to(block);
  while (block.live_warps != 0) {
    if (Gang* gang = next_gang(preferred_warp)) {
      run_gang(*gang);
      if (const std::optional<Outcome> outcome = halted()) return *outcome;
      // The worker has to see that a block still spins, or it would never start the awaited ones.
      const bool may_switch = launch.config.seed != 0 && !preferred_warp && block.waiting_on == 0;
      const bool switches_block = may_switch && random(4) == 0;
      if (switches_block && block.live_warps != 0) return Outcome::Preempted;
    } else if (wake_yielded()) {
      block.waiting_on = waiting_on_ + block.cluster.advances;
      return is_busy_ ? Outcome::Busy : Outcome::Spinning;
    } else if (awaits_its_cluster(block)) {
      block.waiting_on = ~uint64_t{block.cluster.advances};
      return Outcome::Spinning;
    } else if (!give_up_on_absent_lanes(*this)) {
      fault = describe_deadlock(launch, block);
      return Outcome::Failed;
    }
  }
  return Outcome::Finished;
}

Executor::Outcome Executor::run_warp(Block& block, uint32_t warp) {
  switch_to(block);
  Gang& gang = block.gangs[warp / launch.gang_warps];
  while (can_run(gang)) {
    run_gang(gang);
    if (const std::optional<Outcome> outcome = halted()) return *outcome;
  }
  wake(gang);
  return block.live_warps == 0 ? Outcome::Finished : Outcome::Spinning;
}

std::optional<Executor::Outcome> Executor::halted() {
  if (fault) return Outcome::Failed;
  if (!std::exchange(paused_, false)) return std::nullopt;
  if (watcher != nullptr) paused_block_ = block_->rank;
  return Outcome::Paused;
}

Gang* Executor::next_gang(std::optional<uint32_t> preferred_warp) {
  std::vector<Gang>& gangs = block_->gangs;
  if (preferred_warp && can_run(gangs[*preferred_warp / launch.gang_warps])) {
    return &gangs[*preferred_warp / launch.gang_warps];
  }
  uint32_t& next = block_->next_gang;
  if (launch.config.seed != 0) next = random(gangs.size());
  for (size_t tried = 0; tried < gangs.size(); ++tried, ++next) {
    if (next >= gangs.size()) next = 0;
    if (can_run(gangs[next])) return &gangs[next];
  }
  return nullptr;
}

bool Executor::wake_yielded() {
  bool woke = false;
  for (Gang& gang : block_->gangs) woke |= wake(gang);
  return woke;
}

void Executor::run_gang(Gang& gang) {
  gang_ = &gang;
  aim_at_gang(cursor_, launch, *block_, gang);
  turn_is_over_ = false;
  std::vector<Path>& paths = gang.paths;
  while (!turn_is_over_) {
    Path* earliest = nullptr;
    for (Path& path : paths) {
      if (path.state != Path::State::Ready) continue;
      if (earliest == nullptr || is_earlier(gang, path, *earliest)) earliest = &path;
    }
    if (earliest == nullptr) return;
    const Path path = *earliest;
    *earliest = paths.back();
    paths.pop_back();
    const Op* op = enter(path);
    if (monitor == nullptr) {
      while (op != nullptr) op = op->run(cursor_, op);
    } else {
      while (op != nullptr) op = monitor->step(cursor_, op);
    }
  }
}

const Op* Executor::enter(const Path& path) {
  GangMask lanes = path.lanes;
  next_path_ = kNoOp;
  std::erase_if(gang_->paths, [&](const Path& other) {
    const bool is_runnable =
        other.state == Path::State::Ready || other.state == Path::State::Yielded;
    if (is_runnable && other.frame == path.frame && other.op == path.op) {
      lanes |= other.lanes;
      return true;
    }
    if (other.state == Path::State::Ready) {
      next_path_ = std::min(next_path_, place_in(*gang_, path.frame, other));
    }
    return false;
  });
  frame_ = path.frame;
  ops_ = frame().code->ops.data();
  aim_at_frame(cursor_, frame());
  set_active(lanes);
  return ops_ + path.op;
}

void Executor::set_active(const GangMask& lanes) {
  uint32_t some = 0;
  uint32_t full = 0;
  for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
    some |= lanes[warp] != 0 ? 1U << warp : 0;
    full |= lanes[warp] == kAllLanes ? 1U << warp : 0;
  }
  cursor_.active = lanes;
  cursor_.first = std::countr_zero(some);
  cursor_.end = std::bit_width(some);
  cursor_.dense = full == (1U << cursor_.end) - (1U << cursor_.first);
}

Cursor Executor::cursor_for(Gang& gang, uint32_t frame) {
  Cursor cursor = cursor_;
  aim_at_gang(cursor, launch, *block_, gang);
  aim_at_frame(cursor, gang.frames[frame]);
  return cursor;
}

void Executor::park(const Path& path) {
  for (Path& other : gang_->paths) {
    if (other.op == path.op && other.frame == path.frame && other.state == path.state &&
        other.barrier == path.barrier) {
      other.lanes |= path.lanes;
      return;
    }
  }
  gang_->paths.push_back(path);
}

const Op* Executor::leave(uint32_t op) {
  park({cursor_.active, frame_, op});
  return nullptr;
}

void Executor::split_off(const GangMask& lanes, uint32_t op) {
  park({lanes, frame_, op});
  next_path_ = std::min(next_path_, op);
  set_active(cursor_.active.without(lanes));
}

void Executor::refill_budget() {
  budget_ = launch.config.seed == 0 ? kBudget : 1 + random(kSeededBudget);
}

bool Executor::gives_way(uint32_t target) {
  SpinDetector& spin = gang_->spin;
  bool yields = false;
  if (const uint64_t seen = std::exchange(spin.seen, 0); seen != 0) {
    spin.repeats = seen == std::exchange(spin.seen_before, seen) ? spin.repeats + 1 : 0;
    if (spin.repeats >= patience) waiting_on_ += seen;
    yields = spin.repeats >= patience || ++spin.polling_rounds == kMostPollingRounds;
  }
  if (budget_ == 0) {
    refill_budget();
    block_->clock += uint64_t{budget_} * kCyclesPerRound;
    paused_ = stop_.load(std::memory_order_relaxed);
    // A seed ends turns early, so there one turn in many stands for a long one.
    const bool seeded = launch.config.seed != 0;
    yields |= seeded ? random(kMostRounds / kSeededBudget) == 0
                     : ++budgets_spent_ % (kMostRounds / kBudget) == 0;
    turn_is_over_ = paused_ || seeded;
  }
  is_busy_ |= yields && spin.repeats < patience;
  if (yields) spin.repeats = spin.polling_rounds = 0;
  if (!yields && !turn_is_over_) return false;
  park({cursor_.active, frame_, target, yields ? Path::State::Yielded : Path::State::Ready});
  return true;
}

// SplitMix64.
uint32_t Executor::random(uint32_t bound) {
  uint64_t bits = random_state_ += 0x9e37'79b9'7f4a'7c15;
  bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9;
  bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11eb;
  return (bits >> 32) * bound >> 32;
}

const Op* Executor::run_without(const GangMask& lanes, const Op* op) {
  const GangMask all = cursor_.active;
  if (!all.without(lanes).any()) return op + 1;
  set_active(all.without(lanes));
  const Op* next = op->run(cursor_, op);
  set_active(all);
  return next;
}

const Op* Executor::pause_after(const Op* op) {
  paused_ = turn_is_over_ = true;
  return leave(index_of(op) + 1);
}

void Executor::locate(Fault& what, const Op* op, uint32_t warp, uint32_t lane) {
  what.thread = thread(warp, lane).id();
  what.stack = while_visible(op, [&] { return thread(warp, lane).stack(); });
}

const Op* Executor::fail(const Op* op, uint32_t warp, uint32_t lane, Fault what) {
  locate(what, op, warp, lane);
  fault = std::move(what);
  turn_is_over_ = true;
  return leave(index_of(op));
}

const Op* Executor::fail(const Op* op, Fault what) {
  return fail(op, cursor_.first, std::countr_zero(cursor_.active[cursor_.first]), std::move(what));
}

void Executor::warn(const Op* op, uint32_t warp, uint32_t lane, Fault what) {
  if (has_warned_at({frame().code->function, op->origin})) return;
  locate(what, op, warp, lane);
  add_warning(std::move(what));
}

void Executor::add_warning(Fault warning) {
  warned_.insert(warning.stack.front());
  warnings.push_back(std::move(warning));
}

Span Executor::find_span(Address address) {
  const Span span = launch.objects.span_at(address);
  if (span.size != 0) {
    if (held_sums.on_reached(span)) ++epoch_;
    known_[known_count_ < known_.size() ? known_count_++ : next_forgotten_++ % known_.size()] =
        span;
  }
  return span;
}

}  // namespace wg::engine
