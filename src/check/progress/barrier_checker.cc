// Barriers and warp-wide instructions that threads do not reach together.

#include "check/progress/divergent_barriers.h"
#include "check/progress/shuffle_widths.h"
#include "check/progress/warp_masks.h"
#include "check/tallied_launch.h"

namespace wg::check {
namespace {

class BarrierProbe final : public Probe {
 public:
  explicit BarrierProbe(const LaunchScene& launch)
      : tally(launch), barriers_(launch, tally), masks_(launch, tally), widths_(launch, tally) {
    wants_before = kCollectives;
    wants_meetings = true;
  }

  void before(const Step& step) override {
    masks_.before(step);
    widths_.before(step);
  }
  void on_block_start(engine::Block& block) override { barriers_.on_block_start(block); }

  void on_barrier(engine::Block& block, uint32_t id, SiteCache& sites) override {
    barriers_.on_barrier(block, id, sites);
  }

  void on_meeting(engine::Block& block, const engine::WarpMeeting& meeting,
                  SiteCache& sites) override {
    masks_.on_meeting(block, meeting, sites);
  }

  Tally tally;

 private:
  DivergentBarriers barriers_;
  WarpMasks masks_;
  ShuffleWidths widths_;
};

class BarrierChecker final : public Checker {
 public:
  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override {
    return launch.is_chosen ? std::make_unique<TalliedLaunch<BarrierProbe>>(launch) : nullptr;
  }
};

}  // namespace

std::unique_ptr<Checker> make_barrier_checker(Scene& /*scene*/) {
  return std::make_unique<BarrierChecker>();
}

}  // namespace wg::check
