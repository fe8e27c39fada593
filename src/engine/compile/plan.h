// How a hot stretch runs: which of its ops are compiled together.
#pragma once

#include <atomic>
#include <deque>

#include "engine/compile/machine_code.h"

namespace wg::engine::compile {

// Ops that have machine code. Workers share it, and only its atomic members change.
struct Unit {
  uint32_t first = 0;
  uint32_t end = 0;
  Sites sites;
  const uint64_t owner = new_owner();
  // How much giving up has cost lately, against what running has saved.
  mutable std::atomic<uint32_t> debt = 0;
  // Null until it is first needed. A segment's second is for dense cursors.
  mutable std::array<std::atomic<Entry>, 2> entries{};
};

// Ops in a row. Running them all for one slice after another gives what running each in turn for
// the whole gang gives, even to a kernel with races, because no access in them overlaps a write.
// Where a write follows reads of the same space, that holds only while they are in other objects.
struct Segment : Unit {
  bool is_compiled = false;  // If not, it is left to the handlers.
  bool flushes_subnormals = false;
};

// An innermost loop that only reads memory, so that its lanes may go round it one at a time. That
// wins where they leave it at very different times, and read from scattered places.
struct LaneLoop : Unit {
  std::vector<uint32_t> exits;  // The ops outside it that it jumps to, in order.
};

struct Plan {
  std::deque<Segment> segments;
  std::unique_ptr<LaneLoop> loop;  // If the stretch starts one.
};

// For the ops [first, end) of one basic block. These two are by op of the function: its shape, and
// whether it has been seen to write to an object that its segment reads.
[[nodiscard]] std::deque<Segment> cut_into_segments(const Code& code, uint32_t first, uint32_t end,
                                                    std::span<const Shape> shapes,
                                                    const std::vector<bool>& updates);

// Null unless such a loop starts at that op.
[[nodiscard]] std::unique_ptr<LaneLoop> find_lane_loop(const Code& code, uint32_t head,
                                                       std::span<const Shape> shapes);

// For a loop whose rounds had that many lanes, in that many slices.
[[nodiscard]] bool is_faster_by_lane(const LaneLoop& loop, const Code& code,
                                     std::span<const Shape> shapes, uint64_t lanes,
                                     uint64_t slices);

}  // namespace wg::engine::compile
