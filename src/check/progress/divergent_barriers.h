// Finds threads that meet at different barrier instructions, having promised not to.
//
// Barrier 0 with no count is __syncthreads, which the whole block must reach at one place. Other
// aligned barriers ask that only of each warp, so that warps can have roles. Places are compared
// as source lines with their callers, because compilers copy code.
#pragma once

#include <map>
#include <vector>

#include "check/probe.h"
#include "check/tally.h"

namespace wg::check {

// For that barrier. It has no places yet.
[[nodiscard]] report::Finding divergence_finding(uint32_t id);
// Whether it has no line, and may be one of the copies that unrolling a loop makes.
[[nodiscard]] bool may_be_copy(const engine::CodePlace& place);

// It belongs to one worker.
class DivergentBarriers {
 public:
  DivergentBarriers(const LaunchScene& launch, Tally& tally) : launch_(launch), tally_(tally) {}

  void on_block_start(const engine::Block& block);
  void on_barrier(const engine::Block& block, uint32_t id, SiteCache& sites);

 private:
  // Threads that wait at one source place.
  struct Party {
    Site site = Site::None;
    uint32_t first_thread = 0;
    uint32_t threads = 0;
    uint32_t warps = 0;  // A bit each.
    bool is_aligned = false;
  };

  [[nodiscard]] Site source_place(Site site);
  void join(Party party);
  [[nodiscard]] bool follows_from_last(uint32_t slot);
  [[nodiscard]] report::Finding describe(const engine::Block& block, uint32_t id) const;

  const LaunchScene& launch_;
  Tally& tally_;
  std::vector<Party> parties_;
  std::map<Site, Site> source_places_;  // The first site that was seen at the same source place.
  std::map<std::string, Site> by_text_;
  // By Block::slot, the places of the first and of the latest divergence in a chain of them.
  std::map<uint32_t, std::pair<std::vector<Site>, std::vector<Site>>> chains_;
};

}  // namespace wg::check
