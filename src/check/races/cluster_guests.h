// Whether a block's shared memory exists while the other blocks of its cluster use it.
//
// It does from when the block starts until its last thread exits. The engine keeps it for longer,
// so this goes by what the threads can know of one another, and not by the schedule.
#pragma once

#include <map>
#include <tuple>

#include "check/races/block_clocks.h"
#include "check/tally.h"

namespace wg::check {

// One block's, as a host. Not thread-safe.
class ClusterGuests {
 public:
  // An access by another block.
  struct Guest {
    Site site = Site::None;
    engine::AccessKind kind = engine::AccessKind::Read;
    Epoch epoch;
    uint32_t phase = 0;           // Of the cluster's barrier, in which its thread next arrives.
    engine::Address address = 0;  // As the host has it.
    bool is_signal = false;       // It is to a phase barrier.
  };

  void clear() { *this = {}; }

  // `home` is the guest's own block.
  void admit(const Guest& guest, const ClusterGuests& home, engine::Block& host,
             const LaunchScene& launch, Tally& tally);
  void on_cluster_wait(uint32_t phases) { awaited_phases_ = phases; }
  void on_poll() { has_polled_ = true; }
  // One of the host's threads has passed that phase barrier.
  void on_pass(engine::Address barrier);
  void on_end(engine::Block& host, const BlockClocks& clocks, const LaunchScene& launch,
              Tally& tally) const;

 private:
  // The latest of each warp at each site. Signals come first by their barrier, and others have 0.
  std::map<std::tuple<engine::Address, Site, uint32_t, uint32_t>, Guest> guests_;
  uint32_t awaited_phases_ = 0;
  bool has_polled_ = false;
};

}  // namespace wg::check
