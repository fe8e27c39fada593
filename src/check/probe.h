// One checker's view of the ops that one worker runs.
#pragma once

#include <optional>
#include <span>

#include "check/sites.h"
#include "engine/bulk/bulk_copy.h"
#include "engine/executor.h"
#include "engine/gang_access.h"
#include "engine/monitor.h"

namespace wg::check {

// Gives the sites of ops, quickly. It belongs to one worker.
class SiteCache {
 public:
  explicit SiteCache(Sites& sites) : sites_(sites) {}

  [[nodiscard]] Site of(const engine::Frame& frame, const engine::Op* op) {
    const auto caller = static_cast<Site>(frame.tag);
    Entry& entry = entries_[(reinterpret_cast<uintptr_t>(op) / sizeof(*op) + frame.tag * 31) %
                            entries_.size()];
    if (entry.op != op || entry.caller != caller) {
      entry = {op, caller, sites_.intern(caller, {frame.code->function, op->origin})};
    }
    return entry.site;
  }

 private:
  struct Entry {
    const engine::Op* op = nullptr;
    Site caller = Site::None;
    Site site = Site::None;
  };

  Sites& sites_;
  std::array<Entry, 1024> entries_;
};

class Probe;

// The running lanes of a gang, at one op. Valid only during the event.
struct Step {
  engine::Cursor& cursor;
  const engine::Op* op;
  SiteCache& sites;
  std::span<const engine::GangAccess> accesses;  // Empty unless the op touches memory.
  // A probe that sets this in `before` ends the launch with it, and the op does not run.
  std::optional<engine::Fault>& stop;
  // A probe that puts itself here in `before` an access is asked to run it.
  Probe*& runner;
  std::span<const engine::BulkCopy> copies;  // Those that the op starts, if it is of that kind.

  // As the handler has it: see engine/effects/effects.h. The written one is at op->origin.
  [[nodiscard]] const ir::Instruction& instruction() const { return *op->instruction; }
  [[nodiscard]] engine::Executor& executor() const { return *cursor.executor; }
  [[nodiscard]] engine::Block& block() const { return executor().block(); }
  [[nodiscard]] engine::Gang& gang() const { return executor().gang(); }
  [[nodiscard]] Site site() const { return sites.of(executor().frame(), op); }
  // `warp` counts within the gang.
  [[nodiscard]] engine::ThreadId thread(uint32_t warp, uint32_t lane) const {
    return {block().rank, (gang().first_warp + warp) * engine::kLanes + lane};
  }
};

// Keep a block's state by Block::slot, which is small and is used again by later blocks.
//
// Lanes that an access lists as strays are left out when the op runs, and their results are zero.
//
// Those of several workers are made side by side, and must not share a pair of cache lines.
class alignas(128) Probe {
 public:
  // The families of ops, a bit each.
  enum Family : uint8_t {
    kArithmetic = 1,
    kAccesses = 2,     // See engine::touches_memory.
    kControl = 4,      // Branch, Switch, Call, Return, Exit, Trap, Unsupported.
    kCollectives = 8,  // Barriers, and warp-wide instructions.
    kOthers = 16,      // Fences, commits and waits, clocks, the stack, frame addresses.
    kDivisions = 32,   // Those of kArithmetic for which may_divide_by_zero holds.
    kEverything = 63,
  };

  virtual ~Probe() = default;

  // The families for which those methods are called. A probe may change them in any of its own.
  uint8_t wants_before = 0;
  uint8_t wants_after = 0;
  bool wants_meetings = false;  // Settled once it is made.

  virtual void before(const Step& /*step*/) {}
  // Runs an access for the lanes of its pieces, and returns what its handler does.
  virtual const engine::Op* run(const Step& /*step*/) { return nullptr; }
  // Not called after a fault. After kControl and kCollectives the cursor may have moved on, to a
  // callee's frame or to other lanes, and Step::site is no longer right.
  virtual void after(const Step& /*step*/) {}

  virtual void on_block_start(engine::Block& /*block*/) {}
  virtual void on_block_end(engine::Block& /*block*/) {}
  // See engine::Monitor.
  virtual void on_barrier(engine::Block& /*block*/, uint32_t /*id*/, SiteCache& /*sites*/) {}
  virtual void on_meeting(engine::Block& /*block*/, const engine::WarpMeeting& /*meeting*/,
                          SiteCache& /*sites*/) {}
};

}  // namespace wg::check
