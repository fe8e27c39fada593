// Runs a function's hot ops as machine code.
//
// A stretch is a row of arithmetic and accesses in one basic block. Its first op gets a handler
// that counts how often it runs, then watches the shapes of its accesses, and then has it compiled.
// The ops' own handlers stay the reference: compiled code gives the same bits, or gives up and
// leaves the lanes to them. What gives up too often is compiled again, with less expected of it.
#pragma once

#include <mutex>

#include "engine/compile/plan.h"
#include "engine/compile/policy.h"

namespace wg::engine {

// Thread-safe.
class Stretches {
 public:
  // Takes over the first op of each stretch.
  explicit Stretches(Code& code);

 private:
  struct Stretch {
    uint32_t first = 0;
    uint32_t end = 0;
    Handler own = nullptr;           // The first op's.
    std::atomic<uint32_t> heat = 0;  // How many warps have run it.
    std::atomic<const compile::Plan*> plan = nullptr;
    // These are from its last runs before it had a plan, and under the mutex.
    std::vector<compile::ShapeTally> tallies;
    uint64_t lanes = 0;
    uint64_t slices = 0;
    bool may_go_by_lane = true;
  };

  static const Op* enter(Cursor& cursor, const Op* op);
  const Op* warm_up(Cursor& cursor, Stretch& stretch);
  const Op* observe(Cursor& cursor, Stretch& stretch);
  const Op* run(Cursor& cursor, Stretch& stretch, const compile::Plan& plan);
  const Op* interpret(Cursor& cursor, const Stretch& stretch, uint32_t first, uint32_t end) const;
  // False after a fault.
  bool run_segment(Cursor& cursor, Stretch& stretch, const compile::Segment& segment);
  bool recover(Cursor& cursor, Stretch& stretch, const compile::Segment& segment,
               compile::Miss miss);
  bool interpret_rest(Cursor& cursor, const Stretch& stretch, const compile::Segment& segment,
                      uint32_t slice) const;
  // Nothing if some lanes are still running, and have yet to go round it.
  std::optional<const Op*> run_loop(Cursor& cursor, Stretch& stretch,
                                    const compile::LaneLoop& loop);

  // These take the mutex.
  compile::Entry entry_of(const compile::Segment& segment, bool is_dense);
  compile::Entry entry_of(const compile::LaneLoop& loop);
  // True if the segment is worth another try, and false if the stretch has a new plan.
  bool expect_less(Stretch& stretch, const compile::Segment& segment, compile::Miss miss);
  void cut_before(Stretch& stretch, const Op* update);
  void give_up_loop(Stretch& stretch);

  // These need it held.
  void make_plan(Stretch& stretch, bool may_go_by_lane);
  [[nodiscard]] compile::Source source_of(const compile::Unit& unit);
  compile::Entry keep(compile::MachineCode code);

  const Code& code_;
  const compile::Policy policy_ = compile::policy();
  const uint32_t slices_in_warp_ = kLanes / compile::slice_lanes();
  std::vector<Stretch> stretches_;

  std::mutex mutex_;
  std::vector<compile::Shape> shapes_;  // By op.
  std::vector<bool> updates_;           // Likewise; see cut_into_segments.
  std::optional<compile::RowLiveness> liveness_;
  bool is_refused_ = false;  // No more machine code can be made.
  // Old ones stay, since a worker may still be in them.
  std::deque<compile::Plan> plans_;
  std::vector<compile::MachineCode> machine_code_;
};

}  // namespace wg::engine
