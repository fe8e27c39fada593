// Counts the sectors that textures and surfaces touch, with arrays laid out row by row.
#pragma once

#include <map>
#include <vector>

#include "engine/gang_access.h"
#include "prof/counting/ledger.h"

namespace wg::prof {

class TexelTally {
 public:
  // For a Sample or a TexelAddress that is about to run.
  void count(engine::Cursor& cursor, const engine::Op* op, LineId line);
  void empty_into(Ledger& ledger);

 private:
  struct Sectors {
    uint64_t of_textures = 0;
    uint64_t of_surfaces = 0;
  };

  void add(uint32_t warp, engine::Address address, uint32_t bytes);
  [[nodiscard]] uint64_t take_distinct();

  std::map<LineId, Sectors> lines_;
  std::array<std::vector<uint64_t>, engine::kGangWarps> touched_;
  std::vector<engine::GangAccess> room_;
};

}  // namespace wg::prof
