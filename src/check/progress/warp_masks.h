// Finds warp-wide instructions whose masks do not name the lanes that take part.
//
// A mask may name lanes that have exited or do not exist, and lanes may meet from different
// instructions, as Volta allows.
#pragma once

#include <map>

#include "check/probe.h"
#include "check/tally.h"

namespace wg::check {

struct BadMask {
  ir::Opcode opcode = ir::Opcode::WarpSync;
  engine::LaneMask mask = 0;
  engine::LaneMask unnamed = 0;     // Lanes that make the call, and that it leaves out.
  engine::LaneMask dissenting = 0;  // Lanes that it names, and that gave another.
  engine::LaneMask dissenting_mask = 0;
  engine::LaneMask absent = 0;
};
[[nodiscard]] report::Finding mask_finding(const LaunchScene& launch, Site site,
                                           engine::ThreadId thread, const BadMask& bad);

// It belongs to one worker.
class WarpMasks {
 public:
  WarpMasks(const LaunchScene& launch, Tally& tally) : launch_(launch), tally_(tally) {}

  // For an op of Probe::kCollectives.
  void before(const Step& step);
  void on_meeting(const engine::Block& block, const engine::WarpMeeting& meeting, SiteCache& sites);

 private:
  // Lanes that a waiting lane's mask names, and that passed its instruction with another mask. They
  // may yet come back with the right one.
  struct Dissent {
    engine::LaneMask lanes = 0;
    engine::LaneMask mask = 0;  // Of the first of them.
  };

  void on_matrix_meeting(const engine::Block& block, const engine::WarpMeeting& meeting,
                         SiteCache& sites);
  void note_dissent(const Step& step, uint32_t warp, const uint32_t* masks);

  const LaunchScene& launch_;
  Tally& tally_;
  // By block, warp and the mask of the lanes that wait.
  std::map<std::tuple<uint64_t, uint32_t, engine::LaneMask>, Dissent> dissents_;
};

}  // namespace wg::check
