// WorkerTally::step, which every op of a counted launch goes through.

#include <bit>
#include <utility>

#include "engine/effects/effects.h"
#include "engine/executor.h"
#include "prof/counting/worker_tally.h"

namespace wg::prof {
namespace {

using engine::Cursor;
using engine::GangMask;
using engine::kGangWarps;
using engine::LaneMask;
using engine::Op;
using engine::SetBits;

[[gnu::always_inline]] inline void add_active(const Cursor& cursor, uint64_t& warps,
                                              uint64_t& lanes) {
  if (cursor.dense) {
    warps += cursor.end - cursor.first;
    lanes += uint64_t{cursor.end - cursor.first} * engine::kLanes;
    return;
  }
  uint32_t some = 0;
  for (const LaneMask active : cursor.active.warps) some += active != 0 ? 1 : 0;
  uint32_t all = 0;
  for (const uint64_t pair : std::bit_cast<std::array<uint64_t, kGangWarps / 2>>(cursor.active)) {
    all += std::popcount(pair);
  }
  warps += some;
  lanes += all;
}

// Makes those the running lanes, for ops that neither jump nor wait.
[[gnu::always_inline]] inline void aim(Cursor& cursor, const GangMask& lanes) {
  uint32_t some = 0;
  uint32_t full = 0;
  for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
    some |= lanes[warp] != 0 ? 1U << warp : 0;
    full |= lanes[warp] == engine::kAllLanes ? 1U << warp : 0;
  }
  cursor.active = lanes;
  cursor.first = std::countr_zero(some);
  cursor.end = std::bit_width(some);
  cursor.dense = full == (1U << cursor.end) - (1U << cursor.first);
}

// The warps that have some of `lanes` in `chosen`, and some not.
[[gnu::always_inline]] inline uint32_t warps_split_by(const GangMask& lanes,
                                                      const GangMask& chosen) {
  uint32_t warps = 0;
  for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
    const LaneMask inside = lanes[warp] & chosen[warp];
    warps += static_cast<uint32_t>(inside != 0) & static_cast<uint32_t>(inside != lanes[warp]);
  }
  return warps;
}

uint32_t warps_parting_at_switch(const Cursor& cursor, const Op* op, const engine::Code& code) {
  const auto [table, count] = op->details;
  uint32_t warps = 0;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    std::optional<uint32_t> first;
    bool parts = false;
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      const uint32_t index = cursor.row<uint32_t>(op->slots[0], warp)[lane];
      if (index >= count) continue;  // It is about to fault.
      if (!first) first = code.switch_targets[table + index];
      parts |= code.switch_targets[table + index] != *first;
    }
    warps += parts ? 1 : 0;
  }
  return warps;
}

// The others only write zeros.
GangMask lanes_that_read(const Cursor& cursor, const Op* copy) {
  GangMask reading;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    const auto* bytes = cursor.row<uint32_t>(copy->slots[engine::CopySlots::kBytesToRead], warp);
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      if (bytes[lane] != 0) reading[warp] |= 1U << lane;
    }
  }
  return reading;
}

}  // namespace

// The running lanes' way through one function.
struct CountedRun {
  WorkerTally& tally;
  Cursor& cursor;
  const engine::Executor& executor = *cursor.executor;
  WorkerTally::Function& function =
      tally.functions_[executor.frame_index() == 0 ? 0 : executor.frame().tag];
  const Plan& plan = function.plan;
  const Op* const ops = plan.code.ops.data();
  const Duty* const duties = plan.duties.data();

  [[gnu::always_inline]] const Op* run(const Op* op) const {
    for (;;) {
      const Duty& duty = duties[op - ops];
      if (duty.starts_loop) {
        op = run_unrolled(duty.stretch);
        if (op == nullptr) return nullptr;
        continue;
      }
      if (duty.starts_stretch) enter(duty.stretch);
      if (duty.kind == Duty::Kind::Call) return tally.run_call(function, cursor, op);
      if (duty.kind != Duty::Kind::None) look(duty, op);
      const Op* const next = op->run(cursor, op);
      if (next == nullptr) return stop_at(op);
      op = next;
    }
  }

  [[gnu::always_inline]] void enter(uint32_t stretch) const {
    WorkerTally::Visits& visits = function.visits[stretch];
    if (visits.warps == 0) tally.visited_.emplace_back(&function, stretch);
    add_active(cursor, visits.warps, visits.lanes);
  }

  [[gnu::always_inline]] void look(const Duty& duty, const Op* op) const {
    if (duty.kind == Duty::Kind::Access) {
      tally.count_site(function, duty.site, cursor, op, cursor.active);
    } else if (duty.kind == Duty::Kind::Texels) {
      tally.texels_.count(cursor, op, plan.line_of(op - ops));
    } else if (duty.kind == Duty::Kind::Fork) {
      function.visits[duty.stretch].partings +=
          warps_split_by(cursor.active, cursor.predicate(op->slots[0]));
    } else if (duty.kind == Duty::Kind::Bulk) {
      tally.bulk_.count(plan.line_of(op - ops), cursor, op);
    } else if (duty.kind == Duty::Kind::Switch) {
      function.visits[duty.stretch].partings += warps_parting_at_switch(cursor, op, plan.code);
    } else {
      tally.count_site(function, duty.site, cursor, op, lanes_that_read(cursor, op));
      tally.count_site(function, duty.site + 1, cursor, op, cursor.active);
    }
  }

  const Op* stop_at(const Op* op) const {
    if (!executor.fault) return nullptr;
    tally.undone_.weights = plan.weights_after(op - ops);
    add_active(cursor, tally.undone_.visits.warps, tally.undone_.visits.lanes);
    return nullptr;
  }

  // Runs a loop's rounds for the lanes that hardware would run together, then its fork for all. It
  // goes through the fork now and then anyway, which is where the engine may pause.
  [[gnu::always_inline]] const Op* run_unrolled(uint32_t stretch) const {
    constexpr uint32_t kMostRounds = 256;
    const UnrolledLoop& loop = *plan.stretches[stretch].loop;
    const RoundsLeft forecast(loop, cursor);
    const Cursor whole = cursor;
    GangMask looping = whole.active;
    GangMask group = looping;
    uint32_t done = loop.peels_first_round ? 1 : 0;
    bool is_well = run_rounds(stretch, group, done, looping);
    GangMask finishing_with_pair;
    for (; is_well && done < kMostRounds && group.any(); done += kUnrolledRounds) {
      const GangMask next = forecast.more_than(done + kUnrolledRounds - 1, group & looping);
      finishing_with_pair |= forecast.more_than(done + 1, group.without(next));
      is_well = run_rounds(stretch, next, kUnrolledRounds, looping, std::exchange(group, next));
    }
    if (!group.any()) {
      const GangMask before = looping;
      is_well = is_well && run_rounds(stretch, finishing_with_pair, 2, looping, before) &&
                run_rounds(stretch, looping, 1, looping, before);
    }
    if (!is_well) return nullptr;
    cursor = whole;
    const Op* const fork = ops + plan.stretches[stretch].end_op - 1;
    GangMask& condition = cursor.predicate(fork->slots[0]);
    condition = condition.without(whole.active);
    condition |= looping;
    return fork->run(cursor, fork);
  }

  // For `lanes`, which have been picked from `among`. It takes those that leave out of `looping`,
  // and is false if one faults.
  [[gnu::always_inline]] bool run_rounds(uint32_t stretch, GangMask lanes, uint32_t rounds,
                                         GangMask& looping, const GangMask& among = {}) const {
    const Stretch& body = plan.stretches[stretch];
    const Op* const fork = ops + body.end_op - 1;
    function.visits[stretch].partings += warps_split_by(among, lanes & looping);
    const bool is_merged = rounds == kUnrolledRounds && !body.unrolled_duties.empty();
    for (uint32_t round = 0; round < rounds && (lanes = lanes & looping).any(); ++round) {
      const Duty* duty = is_merged
                             ? &body.unrolled_duties[size_t{round} * (body.end_op - body.first_op)]
                             : duties + body.first_op;
      aim(cursor, lanes);
      enter(stretch);
      for (const Op* op = ops + body.first_op; op != fork; ++op, ++duty) {
        if (duty->kind != Duty::Kind::None) look(*duty, op);
        if (op->run(cursor, op) != nullptr) continue;
        stop_at(op);
        return false;
      }
      looping = looping.without(lanes.without(cursor.predicate(fork->slots[0])));
    }
    return true;
  }
};

namespace {

[[gnu::target_clones("avx2", "default")]] const Op* run_counted(WorkerTally& tally, Cursor& cursor,
                                                                const Op* op) {
  return CountedRun{tally, cursor}.run(op);
}

}  // namespace

const Op* WorkerTally::step(Cursor& cursor, const Op* op) { return run_counted(*this, cursor, op); }

}  // namespace wg::prof
