// Chooses which blocks one thread of the pool starts and runs.
//
// A worker runs one block to its end before it starts the next, which keeps it in the cache. Only
// when all that it has are spinning does it start more, for they may be waiting for those. It
// takes and starts whole clusters, and without those each block is one.
#pragma once

#include <atomic>
#include <memory>
#include <set>
#include <vector>

#include "engine/executor.h"

namespace wg::engine {

// Neighbouring blocks that one worker takes first, and the others only when nothing else is left.
struct alignas(64) BlockRange {
  std::atomic<uint64_t> next = 0;
  uint64_t end = 0;
};

// What the workers of a launch share. Each has a cache line of its own.
struct Coordination {
  [[nodiscard]] bool has_handed_out(uint64_t clusters) const;

  alignas(64) std::atomic<uint64_t> next_block = 0;
  alignas(64) std::atomic<bool> stop = false;
  alignas(64) std::atomic<uint32_t> extra_blocks = 0;  // Resident ones past each worker's first.
  std::atomic<uint32_t> idle_workers = 0;              // Those that are stalled or have finished.
  uint32_t workers = 1;
  std::vector<BlockRange>
      own_ranges;  // One for each worker, or none. next_block starts after them.
};

// Call before the workers are made.
void share_out_blocks(const LaunchContext& launch, Coordination& coordination);

class alignas(64) Worker {
 public:
  Worker(const LaunchContext& launch, Coordination& coordination, uint32_t index);

  // Runs until it has no work left, or the launch stops.
  void run();
  // Whether it has finished every block that it took.
  [[nodiscard]] bool is_drained() const { return resident_.empty() && next_ == end_; }
  [[nodiscard]] std::span<const std::unique_ptr<Block>> resident() const { return resident_; }

  // These serve Launch's methods for debuggers, and assume that there is no other worker.
  [[nodiscard]] Launch::BlockState state_of(uint64_t rank) const;
  [[nodiscard]] Block* find_or_start(uint64_t rank);
  Executor::Outcome run_warp(ThreadId id);
  void prefer(std::optional<ThreadId> id);

  struct Snapshot {
    Executor::Snapshot executor;
    std::vector<Block> blocks;  // The resident ones, then the spare ones.
    size_t resident = 0;
    uint64_t next = 0;
    uint64_t end = 0;
    uint64_t claimed = 0;
    std::set<uint64_t> started_early;
    std::optional<ThreadId> preferred;
    size_t turn = 0;
    uint32_t rounds_since_start = 0;
    bool is_in_round = false;
  };
  [[nodiscard]] Snapshot snapshot() const;
  [[nodiscard]] uint64_t snapshot_bytes() const;
  void restore(const Snapshot& snapshot);

  Executor executor;
  bool paused = false;

 private:
  enum class Round : uint8_t { NoProgress, Progress, Busy, Halted };

  void choose_first();
  Round run_round();
  Executor::Outcome run_block(size_t index);
  void finish(size_t index);
  bool start_next();
  void start(uint64_t cluster);
  void seat(uint64_t rank);
  bool claim();
  bool claim_from(std::atomic<uint64_t>& next, uint64_t end, uint64_t parts);
  void start_more();
  void note_idle_round();
  void set_idle(bool idle);
  [[nodiscard]] std::optional<size_t> index_of(uint64_t rank) const;

  const LaunchContext& launch_;
  Coordination& coordination_;
  uint32_t index_;
  uint64_t next_ = 0;  // The clusters that it has taken and not started.
  uint64_t end_ = 0;
  std::vector<std::unique_ptr<Block>> resident_;
  std::vector<std::unique_ptr<Block>> spare_;
  std::set<uint64_t> started_early_;
  std::optional<ThreadId> preferred_;
  size_t turn_ = 0;           // In resident_.
  bool is_in_round_ = false;  // A watcher paused it, and it goes on from there.
  uint32_t rounds_since_start_ = 0;
  bool is_idle_ = false;
};

}  // namespace wg::engine
