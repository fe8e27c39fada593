// Orders one block's threads, after one another and after those of other blocks.
//
// Barriers for the whole block and for whole warps are one number each. Only threads that have
// used fences, atomics or partial barriers carry Knowledge, and the next full barrier pools it.
//
// Under PTX's model a fence and a later strong write release, and a strong read and a later fence
// acquire. A barrier may stand between the two halves of either. Not thread-safe.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "check/races/knowledge.h"

namespace wg::check {

// How far an ordering carries. The launch is all that is checked here, so System is Device.
enum class Extent : uint8_t { Block, Device };

// What a release carries: to any reader in the same block, and to those in other blocks.
struct Message {
  Knowledge to_block;
  Knowledge to_device;
};

// One thread at one time.
struct Epoch {
  uint32_t block = 0;
  uint32_t thread = 0;
  Time time = 0;
};

// Lanes of one warp, which counts within the block.
struct Lanes {
  uint32_t warp = 0;
  engine::LaneMask mask = 0;
};

class BlockClocks {
 public:
  static constexpr uint32_t kBarriers = 24;
  // Time stands still here, and nothing can be judged any more.
  static constexpr Time kEndOfTime = ~0U;

  void start(uint32_t block);

  [[nodiscard]] uint32_t block() const { return block_; }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time last_barrier() const { return last_barrier_; }
  // Whether full barriers and __syncwarp are all that has ordered its threads.
  [[nodiscard]] bool is_simple() const { return is_simple_; }
  [[nodiscard]] bool has_split(uint32_t warp) const { return warps_[warp].has_split; }

  // Whether all of `warp` is after all of the earlier thread's warp at that time.
  [[nodiscard]] bool warps_ordered(Epoch earlier, uint32_t warp) const {
    if (earlier.block == block_) {
      const bool is_own = earlier.thread / engine::kLanes == warp;
      if (earlier.time < (is_own ? std::max(last_barrier_, warps_[warp].last_sync) : last_barrier_))
        return true;
    }
    return !is_simple_ && covers_warp(common_.known, earlier);
  }
  [[nodiscard]] bool ordered(Epoch earlier, uint32_t thread) const;
  // Whether a fence would now make it so.
  [[nodiscard]] bool is_seen(Epoch earlier, uint32_t thread) const;

  // Whether either holds for one of the block's threads.
  [[nodiscard]] bool is_known_to_any(Epoch earlier, uint32_t threads) const;

  void on_full_barrier();
  // For a barrier that leaves warps out, or at which some do not wait. `warps` has a bit for each.
  void on_arrival(uint32_t barrier, Lanes lanes);
  void on_partial_barrier(uint32_t barrier, uint32_t waiting_warps);
  void on_warp_sync(Lanes lanes, bool is_whole_warp);
  void on_fence(Lanes lanes, Extent extent, bool acquires, bool releases);

  // Whether a strong write of one of these lanes could carry anything from an earlier fence.
  [[nodiscard]] bool has_fenced(Lanes lanes) const {
    return (warps_[lanes.warp].with_views & lanes.mask) != 0 || !common_.sent.to_device.empty();
  }
  [[nodiscard]] bool has_any_fenced() const {
    return used_warps_ != 0 || !common_.sent.to_device.empty();
  }
  // What the strong writes of these lanes to one place carry.
  [[nodiscard]] Message send(Lanes lanes, Extent extent, bool releases);
  // They have read from a place that holds the message.
  void receive(Lanes lanes, const Message& message, bool acquires);

  // All that comes before what the thread does next, for work that it launches.
  [[nodiscard]] Knowledge hand_over(uint32_t thread);
  [[nodiscard]] static bool covers(const Knowledge& knowledge, Epoch epoch);

  // Call after the synchronisation of an op's lanes has been noted.
  void tick() { now_ += now_ == kEndOfTime ? 0 : 1; }

 private:
  struct View {
    Knowledge known;
    Message seen;  // Read, and waiting for a fence.
    Message sent;  // Fenced, and waiting for a write.
    // By Extent. The thread's own accesses before these times belong to `sent` too.
    std::array<Time, 2> fenced_at{};

    void learn(const View& other);
    [[nodiscard]] bool knows_the_same(const View& other) const;
  };

  using Row = std::array<Time, engine::kLanes>;

  struct Warp {
    Time last_sync = 0;
    engine::LaneMask with_views = 0;
    bool has_split = false;  // Part of it has synchronised since; see `pairs`.
    std::vector<Row> pairs;  // [later lane][earlier lane]
    std::vector<View> views;
  };

  [[nodiscard]] static bool covers_warp(const Knowledge& knowledge, Epoch epoch);
  [[nodiscard]] const View* find_view(uint32_t thread) const;
  View& view_of(uint32_t warp, uint32_t lane);
  void add_lanes(Knowledge& knowledge, Lanes lanes, Time before) const;
  // What the lanes have between them. Its `sent` is complete.
  [[nodiscard]] View pool(Lanes lanes) const;
  void share(const View& view, Lanes lanes);
  // All that comes before one of these lanes, but for what they themselves did.
  [[nodiscard]] Knowledge past_of(Lanes lanes, const Knowledge& known) const;
  void forget_views();

  uint32_t block_ = 0;
  Time now_ = 1;
  Time last_barrier_ = 0;
  bool is_simple_ = true;
  uint32_t used_warps_ = 0;  // Those whose entries may hold something, a bit each.
  View common_;
  std::array<Warp, engine::kMaxBlockThreads / engine::kLanes> warps_;
  uint32_t used_barriers_ = 0;
  std::array<View, kBarriers> arrivals_;
};

}  // namespace wg::check
