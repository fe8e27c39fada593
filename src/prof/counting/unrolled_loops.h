// The loops that ptxas unrolls, which changes the lanes that make each request together.
//
// It takes a short loop of straight code whose counter moves by a constant, and makes a loop of
// four rounds, then two rounds, then one. Lanes with fewer than four rounds left sit out the first
// part, so a warp whose lanes disagree makes more requests than its longest lane has rounds. Where
// the number of rounds is fixed, it also merges the shared accesses of neighbouring rounds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/code.h"
#include "prof/counting/writers.h"

namespace wg::prof {

struct UnrolledLoop {
  engine::Slot counter;
  engine::Slot bound;
  ir::Type type = ir::Type::None;
  uint32_t step = 0;
  bool counts_down = false;
  bool includes_bound = false;
  bool stops_only_at_bound = false;
  bool has_fixed_rounds = false;
  bool peels_first_round = false;  // All lanes make it, before the rest is divided up.
};

// For the basic block of those ops.
[[nodiscard]] std::optional<UnrolledLoop> unrolled_loop(const engine::Code& code,
                                                        const Writers& writers, uint32_t first_op,
                                                        uint32_t end_op);

// A forecast for the lanes at a loop's head. It only groups them: the loop's own test ends it.
class RoundsLeft {
 public:
  RoundsLeft(const UnrolledLoop& loop, const engine::Cursor& cursor);

  // Those of `lanes` that had more than that many rounds to make, for a number below 2^10.
  [[nodiscard]] engine::GangMask more_than(uint32_t rounds, const engine::GangMask& lanes) const;

 private:
  using Distances = std::array<uint32_t, engine::kLanes>;

  uint32_t step_;
  std::array<Distances, engine::kGangWarps> distances_;  // To the bound, or as near as fits.
};

}  // namespace wg::prof
