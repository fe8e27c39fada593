// Runs one worker's ops, and counts as their plans say.
//
// It serves one launch of its kernel after another. Emptying it costs no more than the launch ran,
// however large the kernel is.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "engine/monitor.h"
#include "prof/counting/bulk_traffic.h"
#include "prof/counting/plans.h"
#include "prof/counting/site_tally.h"
#include "prof/counting/texel_tally.h"

namespace wg::prof {

class WorkerTally final : public engine::Monitor {
 public:
  WorkerTally(Plans& plans, const Plan& entry);

  void begin(AtomicQueues& queues) { atomics_.queues = &queues; }
  void empty_into(Ledger& ledger, uint32_t warps_in_block);

  // Goes on until the running lanes stop, or make a call.
  const engine::Op* step(engine::Cursor& cursor, const engine::Op* op) override;
  void on_block_start(engine::Block& /*block*/) override { ++blocks_; }
  void on_block_end(engine::Block& /*block*/) override {}
  void on_barrier(engine::Block& /*block*/, uint32_t /*id*/) override {}
  void on_meeting(engine::Block& /*block*/, const engine::WarpMeeting& /*meeting*/) override {}

 private:
  struct Visits {
    uint64_t warps = 0;
    uint64_t lanes = 0;
    uint64_t partings = 0;  // Of warps, at the branch that ends the stretch.
  };
  struct Function {
    explicit Function(const Plan& plan)
        : plan(plan), visits(plan.stretches.size()), sites(plan.sites.size()) {}

    const Plan& plan;
    std::vector<Visits> visits;                     // By stretch.
    std::vector<std::unique_ptr<SiteTally>> sites;  // Null until they are reached.
    // Indices in functions_, by the op that calls and what it called.
    std::map<std::pair<uint32_t, const engine::Code*>, uint32_t> callees;
  };
  // What a fault kept lanes from, though they had entered its stretch.
  struct Undone {
    std::vector<Weight> weights;
    Visits visits;
  };

  friend struct CountedRun;
  void count_site(Function& function, uint32_t site, const engine::Cursor& cursor,
                  const engine::Op* op, const engine::GangMask& lanes);
  const engine::Op* run_call(Function& function, engine::Cursor& cursor, const engine::Op* op);

  Plans& plans_;
  std::deque<Function> functions_;  // The kernel's own is the first. A frame's tag is an index.
  std::map<const Plan*, uint32_t> indices_;

  // The rest is the running launch's.
  uint64_t blocks_ = 0;
  std::vector<std::pair<Function*, uint32_t>> visited_;  // Stretches.
  std::vector<SiteTally*> used_sites_;
  TexelTally texels_;
  Undone undone_;
  BulkTraffic bulk_;
  AtomicQueues::Batch atomics_;
};

}  // namespace wg::prof
