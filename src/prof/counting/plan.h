// What to count as a function's ops run, worked out once.
//
// Most counts follow from how many warps and lanes enter each stretch: a run of ops that lanes
// neither join nor leave. Only accesses, forks and calls have to be looked at as they happen.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/code.h"
#include "engine/written_range.h"
#include "prof/counting/merged_accesses.h"
#include "prof/counting/request_cost.h"
#include "prof/counting/source_lines.h"
#include "prof/counting/unrolled_loops.h"

namespace wg::prof {

using Counter = uint64_t profile::Counts::*;

// What a warp adds to a line's counter by running some ops.
struct Weight {
  LineId line = 0;
  Counter counter = nullptr;
  uint32_t per_warp = 0;
  uint32_t per_lane = 0;
};

// A request whose cost depends on its addresses.
struct Site {
  LineId line = 0;
  profile::Request::Kind kind = profile::Request::Kind::Load;
  ir::Space space = ir::Space::Generic;  // Or Global, or Shared.
  uint8_t which = 0;                     // Of the op's addresses.
  BankUse use = BankUse::Load;
  uint32_t size = 0;
  int32_t shift = 0;  // Added to the op's addresses.
};

struct Duty {
  enum class Kind : uint8_t {
    None,
    Access,  // Its site is `site`.
    Copy,    // It reads at `site`, and writes at the next.
    Texels,
    Bulk,
    Fork,
    Switch,
    Call,
  };

  Kind kind = Kind::None;
  bool starts_stretch = false;
  bool starts_loop = false;
  uint32_t stretch = 0;
  uint32_t site = 0;
};

struct Stretch {
  uint32_t first_op = 0;
  uint32_t end_op = 0;
  engine::WrittenRange written;
  std::vector<Weight> weights;
  std::optional<UnrolledLoop> loop;  // If it is the whole of one, and makes requests.
  // If that has a fixed number of rounds: each op's duty in each of those that go together.
  std::vector<Duty> unrolled_duties;
};

class Plan {
 public:
  // `lines` has one for each instruction of the code's function.
  Plan(const engine::Kernel& kernel, const engine::Code& code, std::vector<LineId> lines,
       uint32_t architecture);

  [[nodiscard]] LineId line_of(uint32_t op) const { return lines[code.ops[op].origin]; }
  // What the op's stretch counts for the ops after it.
  [[nodiscard]] std::vector<Weight> weights_after(uint32_t op) const;

  const engine::Code& code;
  const std::vector<LineId> lines;
  std::vector<Duty> duties;  // By op.
  std::vector<Stretch> stretches;
  std::vector<Site> sites;

 private:
  void assign(Duty& duty, uint32_t index, const MergedAccesses& merged, uint32_t round);
  void add_block(uint32_t first_op, uint32_t end_op, const Writers& writers);
  void add_stretch(Stretch stretch);
  [[nodiscard]] std::vector<Weight> weigh(const Stretch& stretch) const;

  uint32_t architecture_;
};

}  // namespace wg::prof
