// Finds shuffles whose width is no power of two from 1 to 32, for which CUDA promises nothing.
//
// PTX has no width, but a mask of lanes, and any mask is legal there. So this reads the width back
// from the operand that CUDA's __shfl functions make of it, and leaves written PTX alone.
#pragma once

#include "check/probe.h"
#include "check/tally.h"

namespace wg::check {

// It belongs to one worker.
class ShuffleWidths {
 public:
  ShuffleWidths(const LaunchScene& launch, Tally& tally) : launch_(launch), tally_(tally) {}

  // For an op of Probe::kCollectives.
  void before(const Step& step);

 private:
  void note(Site site, engine::ThreadId thread, int32_t width);

  const LaunchScene& launch_;
  Tally& tally_;
  std::map<Site, bool> is_written_ptx_;
};

}  // namespace wg::check
