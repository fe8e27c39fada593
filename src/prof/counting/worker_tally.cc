#include "prof/counting/worker_tally.h"

#include <utility>

#include "engine/executor.h"

namespace wg::prof {

using engine::Cursor;
using engine::GangMask;
using engine::Op;

WorkerTally::WorkerTally(Plans& plans, const Plan& entry) : plans_(plans) {
  functions_.emplace_back(entry);
}

void WorkerTally::count_site(Function& function, uint32_t site, const Cursor& cursor, const Op* op,
                             const GangMask& lanes) {
  std::unique_ptr<SiteTally>& tally = function.sites[site];
  if (!tally) tally = std::make_unique<SiteTally>(function.plan.sites[site]);
  if (!std::exchange(tally->has_counts, true)) used_sites_.push_back(tally.get());
  tally->count(cursor, op, lanes, cursor.executor->block().rank, atomics_);
}

const Op* WorkerTally::run_call(Function& function, Cursor& cursor, const Op* op) {
  engine::Executor& executor = *cursor.executor;
  const uint32_t caller = executor.frame_index();
  const uint32_t index = executor.index_of(op);
  const Op* next = op->run(cursor, op);
  if (executor.frame_index() == caller) return next;

  engine::Frame& frame = executor.frame();
  const auto [callee, is_new] = function.callees.try_emplace({index, frame.code});
  if (is_new) {
    const Plan& plan = plans_.get(*frame.code, function.plan.line_of(index));
    const auto [entry, is_first] = indices_.try_emplace(&plan, functions_.size());
    if (is_first) functions_.emplace_back(plan);
    callee->second = entry->second;
  }
  frame.tag = callee->second;
  return next;
}

void WorkerTally::empty_into(Ledger& ledger, uint32_t warps_in_block) {
  ledger.add(functions_[0].plan.lines[0], &profile::Counts::warps,
             std::exchange(blocks_, 0) * warps_in_block);
  for (const auto& [function, index] : visited_) {
    const Stretch& stretch = function->plan.stretches[index];
    const Visits visits = std::exchange(function->visits[index], {});
    ledger.add(stretch.weights, visits.warps, visits.lanes);
    ledger.add(function->plan.line_of(stretch.end_op - 1), &profile::Counts::divergent_branches,
               visits.partings);
  }
  visited_.clear();
  ledger.add(undone_.weights, -undone_.visits.warps, -undone_.visits.lanes);
  undone_ = {};
  for (SiteTally* site : used_sites_) site->empty_into(ledger);
  used_sites_.clear();
  texels_.empty_into(ledger);
  bulk_.empty_into(ledger);
  atomics_.flush();
}

}  // namespace wg::prof
