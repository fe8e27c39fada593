// The state of a running block. All of it is plain data that can be copied.
#pragma once

#include <array>
#include <vector>

#include "engine/code.h"

namespace wg::engine {

// One call of a function, shared by the lanes that made it together.
struct Frame {
  static constexpr uint32_t kNone = ~0U;

  const Code* code = nullptr;
  uint32_t caller = kNone;
  uint32_t call = 0;  // The caller's op.
  uint32_t depth = 0;
  uint32_t stack_base = 0;  // Offsets in each thread's stack.
  uint32_t stack_top = 0;
  uint32_t tag = 0;  // The monitor's own.
  GangMask inside;   // The lanes that have not yet returned or exited.
  std::vector<CacheLine> rows;
};

// Lanes of one gang that are at the same op of the same frame.
struct Path {
  enum class State : uint8_t {
    Ready,
    Yielded,  // It spins, and runs again once others have had their turn.
    AtBarrier,
    AtWarpSync,
  };

  GangMask lanes;
  uint32_t frame = 0;
  uint32_t op = 0;
  State state = State::Ready;
  uint8_t barrier = 0;
};

// The stacks of a gang's threads, interleaved by word as on hardware: the same word of a warp's
// 32 stacks is one row.
class Stacks {
 public:
  static constexpr uint32_t kMaxBytes = 512 << 10;

  explicit Stacks(uint32_t warps = 1) : warps_(warps) {}

  void reserve(uint32_t bytes) {
    const size_t lines = size_t{(bytes + 3) / 4} * warps_ * (kWordRowBytes / sizeof(CacheLine));
    if (lines > lines_.size()) lines_.resize(lines);
  }
  [[nodiscard]] size_t bytes() const { return lines_.size() * sizeof(CacheLine); }
  // The row of the word that holds that byte.
  uint32_t* row(uint32_t offset, uint32_t warp) {
    return reinterpret_cast<uint32_t*>(lines_.data()) +
           (size_t{offset / 4} * warps_ + warp) * kLanes;
  }
  std::byte& byte(uint32_t offset, uint32_t warp, uint32_t lane) {
    return reinterpret_cast<std::byte*>(row(offset, warp) + lane)[offset % 4];
  }

 private:
  uint32_t warps_;
  std::vector<CacheLine> lines_;
};

// Tells a loop that waits from one that works: it keeps reading the same values from the same
// places, with instructions that are meant for talking to other threads.
struct SpinDetector {
  uint64_t seen = 0;  // A digest of such reads since the last backward jump; 0 for none.
  uint64_t seen_before = 0;
  uint32_t repeats = 0;
  uint32_t polling_rounds = 0;

  void note(uint64_t place, uint64_t value) {
    constexpr uint64_t kOdd = 0x9e37'79b9'7f4a'7c15;
    const uint64_t mixed = (place * kOdd + value + 1) * kOdd;
    seen += mixed ^ mixed >> 32;
  }
};

struct Gang {
  uint32_t first_warp = 0;    // In the block.
  GangMask live;              // The lanes that exist and have not exited.
  std::vector<Path> paths;    // All but the one that is running.
  std::vector<Frame> frames;  // The kernel's own is the first.
  std::vector<uint32_t> free_frames;
  Stacks stacks;
  SpinDetector spin;
};

struct Barrier {
  uint32_t warps = 0;           // Those whose live lanes have all arrived, a bit each.
  uint32_t expected_warps = 0;  // 0 for all that are live.
  uint32_t votes = 0;           // For reductions: how many threads took part, and said true.
  uint32_t ayes = 0;
  std::array<LaneMask, kMaxBlockThreads / kLanes> lanes{};  // Of warps that are still arriving.
};

struct Block;

// A block's part in its cluster, whose blocks start together on one worker. One that has finished
// keeps its memory until they all have.
struct Membership {
  static constexpr uint32_t kMostBlocks = 16;

  uint32_t rank = 0;
  uint32_t size = 1;
  uint32_t phase = 0;     // How many times the cluster's barrier has opened.
  uint32_t advances = 0;  // The same for all the barriers that others may be polling.
  bool is_held = false;   // It has finished, and its cluster has not.
  bool has_met = false;   // One of its threads has arrived at the cluster's barrier.
  std::array<Block*, kMostBlocks> blocks{};  // By rank. A copy has to find them again by `slots`.
  std::array<uint32_t, kMostBlocks> slots{};
  // By warp: the lanes that have arrived in this phase, and those that a wait would let through.
  std::array<LaneMask, kMaxBlockThreads / kLanes> arrived{};
  std::array<LaneMask, kMaxBlockThreads / kLanes> passed{};
};

struct Block {
  static constexpr uint32_t kNamedBarriers = 16;
  static constexpr uint32_t kBarriers = kNamedBarriers + 8;  // Then one for each warpgroup.
  static constexpr uint8_t kClusterBarrier = kBarriers;      // As a Path's barrier.

  uint32_t slot = 0;  // Tells apart the blocks that one worker has at once, from 0 up.
  uint64_t rank = 0;
  Dim3 place{0, 0, 0};
  uint32_t live_warps = 0;     // A bit each.
  uint32_t used_barriers = 0;  // Those at which somebody has arrived, a bit each.
  uint32_t next_gang = 0;
  uint64_t clock = 0;
  uint64_t waiting_on = 0;  // A digest of what its spinning lanes saw when they last gave way.
  std::vector<Gang> gangs;
  std::vector<CacheLine> shared;
  std::vector<CacheLine> uniforms;
  std::array<Barrier, kBarriers> barriers;
  Membership cluster;
};

}  // namespace wg::engine
