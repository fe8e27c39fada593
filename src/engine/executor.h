// Runs blocks on one worker.
//
// Within a gang, the path that is earliest in the program runs until it reaches or passes another,
// and paths that meet become one. A path that waits or spins lets the later ones run, which gives
// each lane independent progress. Gangs take turns in order, each until none of its lanes can run.
//
// A handler that returns null has first parked or ended every lane that was running.
#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <vector>

#include "engine/effects/reach.h"
#include "engine/held_sums.h"
#include "engine/memory_map.h"
#include "engine/monitor.h"

namespace wg::engine {

class Executor {
 public:
  enum class Outcome : uint8_t {
    Finished,
    Preempted,  // Only under a seed. It could go on.
    Busy,       // A loop has run for so long that it gave way. It may be working, or waiting.
    Spinning,   // Nothing in it can go on until memory changes.
    Paused,
    Failed,
  };

  // The executor pauses soon after `stop` becomes true.
  Executor(const LaunchContext& launch, const std::atomic<bool>& stop, uint64_t seed);

  // `preferred_warp` runs whenever it can.
  Outcome run(Block& block, std::optional<uint32_t> preferred_warp = std::nullopt);
  // Runs that warp's gang alone. Spinning means that it can do no more for any reason.
  Outcome run_warp(Block& block, uint32_t warp);

  void forget_objects() {
    known_count_ = 0;
    ++epoch_;
  }
  // A number below `bound` from the seed's sequence.
  uint32_t random(uint32_t bound);

  // What its next choices depend on, between runs.
  struct Snapshot {
    uint32_t patience = 1;
    std::optional<Fault> fault;
    std::vector<Fault> warnings;
    std::optional<uint64_t> paused_block;
    uint32_t budget = 0;
    uint32_t budgets_spent = 0;
    uint64_t waiting_on = 0;
    bool is_busy = false;
    uint64_t random_state = 0;
  };
  [[nodiscard]] Snapshot snapshot() const;
  void restore(const Snapshot& snapshot);

  Watcher* watcher = nullptr;
  Monitor* monitor = nullptr;
  // How many times a loop may see the same values before it gives way.
  uint32_t patience = 1;
  std::optional<Fault> fault;
  std::vector<Fault> warnings;  // One for each place.
  [[nodiscard]] bool has_warned_at(CodePlace place) const { return warned_.contains(place); }
  void add_warning(Fault warning);

  // The rest is for handlers.

  const LaunchContext& launch;
  HeldSums held_sums{launch};
  [[nodiscard]] Block& block() const { return *block_; }
  [[nodiscard]] Gang& gang() const { return *gang_; }
  [[nodiscard]] uint32_t frame_index() const { return frame_; }
  [[nodiscard]] Frame& frame() const { return gang_->frames[frame_]; }
  [[nodiscard]] uint32_t index_of(const Op* op) const { return op - ops_; }
  // Reaches the rows of a path that is not running.
  [[nodiscard]] Cursor cursor_for(Gang& gang, uint32_t frame);

  // Moves the running lanes, and returns what the handler should.
  const Op* jump(const Op* from, uint32_t target) {
    if (target <= index_of(from) && must_give_way(target)) return nullptr;
    if (target < next_path_) return ops_ + target;
    return leave(target);
  }
  // Parks the running lanes, ready to go on at that op.
  const Op* leave(uint32_t op);
  // Adds a path to the gang, or joins one that is at the same place.
  void park(const Path& path);
  // Parks some of the running lanes at `op`, and goes on with the others.
  void split_off(const GangMask& lanes, uint32_t op);
  // Switches to the lanes of a path that is not parked.
  const Op* enter(const Path& path);
  // Makes this gang's turn end when the running path stops.
  void end_turn() { turn_is_over_ = true; }

  // Narrows the running lanes. The handler has to put them back, or account for the others.
  void set_active(const GangMask& lanes);
  // Runs an op that does not jump, for all the running lanes but those.
  const Op* run_without(const GangMask& lanes, const Op* op);
  const Op* pause_after(const Op* op);
  // These complete the fault with its thread and stack. `warp` counts within the gang.
  const Op* fail(const Op* op, uint32_t warp, uint32_t lane, Fault what);
  const Op* fail(const Op* op, Fault what);  // In the first running lane.
  void warn(const Op* op, uint32_t warp, uint32_t lane, Fault what);

  // Calls `look` while the running lanes can be seen, at `op`, through a ThreadView.
  template <typename Look>
  auto while_visible(const Op* op, Look look) {
    gang_->paths.push_back({cursor_.active, frame_, index_of(op)});
    auto result = look();
    gang_->paths.pop_back();
    return result;
  }
  [[nodiscard]] ThreadView thread(uint32_t warp, uint32_t lane) const {
    return {launch, *block_, (gang_->first_warp + warp) * kLanes + lane};
  }

  // Like engine::span_at, but it remembers global objects.
  [[nodiscard]] Span span_at(Address address) {
    if (space_of(address) != ir::Space::Global) return engine::span_at(launch, *block_, address);
    for (uint32_t i = 0; i < known_count_; ++i) {
      if (holds(known_[i], address, 1)) return known_[i];
    }
    return find_span(address);
  }

  // Spans that were found stay good while this stays the same. No two executors share a value.
  [[nodiscard]] uint64_t epoch() const { return epoch_; }

  // Where the op's lanes pointed last time, which is where they will most likely point again.
  [[nodiscard]] Reach& last_reach(const Op* op) {
    LastReach& entry =
        last_reaches_[reinterpret_cast<uintptr_t>(op) / alignof(Op) % last_reaches_.size()];
    if (entry.op != op || entry.epoch != epoch_) entry = {op, epoch_};
    return entry.reach;
  }

 private:
  struct LastReach {
    const Op* op = nullptr;
    uint64_t epoch = 0;
    Reach reach;
  };

  void switch_to(Block& block);
  [[nodiscard]] Span find_span(Address address);
  void run_gang(Gang& gang);
  [[nodiscard]] Gang* next_gang(std::optional<uint32_t> preferred_warp);
  [[nodiscard]] std::optional<Outcome> halted();
  bool wake_yielded();
  bool must_give_way(uint32_t target) {
    return (--budget_ == 0 || gang_->spin.seen != 0) && gives_way(target);
  }
  bool gives_way(uint32_t target);
  void refill_budget();
  void locate(Fault& what, const Op* op, uint32_t warp, uint32_t lane);

  Cursor cursor_;
  Block* block_ = nullptr;
  Gang* gang_ = nullptr;
  uint32_t frame_ = 0;
  const Op* ops_ = nullptr;
  uint32_t next_path_ = 0;  // Where the running path has to look for others.

  const std::atomic<bool>& stop_;
  bool paused_ = false;
  bool turn_is_over_ = false;
  uint32_t budget_ = 0;         // Backward jumps until the next look around.
  uint32_t budgets_spent_ = 0;  // Since the block began to run.
  uint64_t waiting_on_ = 0;
  bool is_busy_ = false;
  std::set<CodePlace> warned_;
  uint64_t random_state_;

  std::array<Span, 16> known_;
  uint32_t known_count_ = 0;
  uint32_t next_forgotten_ = 0;
  std::array<LastReach, 256> last_reaches_;
  uint64_t epoch_ = 0;  // Moves on when those may no longer hold.
  // Its turn goes on after a watcher's pause, or a loop that is often paused would never give way.
  std::optional<uint64_t> paused_block_;
};

}  // namespace wg::engine
