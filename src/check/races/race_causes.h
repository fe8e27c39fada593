// Boils the races of a launch down to the mistakes behind them.
#pragma once

#include <vector>

#include "check/tally.h"

namespace wg::check {

// The third of a race's Tally::Cause, the gravest first.
enum RaceSort : uint8_t {
  kBetweenBlocks,
  kInOneBlock,
  kStaleTexel,
  kInStep,  // Volatile accesses by lanes of one warp.
  kSameValue,
  kUnread,       // With bytes that a bulk copy loads in vain.
  kLibrarysOwn,  // Not reported.
};

// Empties the tally.
[[nodiscard]] std::vector<report::Finding> one_for_each_cause(Tally& races);

}  // namespace wg::check
