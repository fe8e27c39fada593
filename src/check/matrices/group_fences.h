// The two fences that have to come before a wgmma, in one block.
#pragma once

#include <vector>

#include "check/probe.h"
#include "check/tally.h"

namespace wg::check {

class GroupFences {
 public:
  void clear();
  // Call for every op.
  void before(const Step& step, const LaunchScene& launch, Tally& tally);

 private:
  // A wgmma reads shared memory in chunks of this size.
  static constexpr uint32_t kChunkBytes = 16;

  struct Write {
    Site site = Site::None;
    uint32_t thread = 0;
    uint32_t span = 0;
  };

  void note_writes(const Step& step, engine::Address address, uint32_t bytes, Write write);
  void check_operands(const Step& step, const LaunchScene& launch, Tally& tally) const;
  void check_product(const Step& step, const LaunchScene& launch, Tally& tally) const;

  uint32_t fenced_warps_ = 0;  // Those that have run wgmma.fence, a bit each.
  // The last store to each chunk. Any thread's proxy fence starts a new span, and covers the old.
  std::vector<Write> writes_;
  uint32_t span_ = 1;
  bool has_writes_ = false;  // In this span.
};

}  // namespace wg::check
