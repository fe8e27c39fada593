// The global memory that bulk copies move, by line.
#pragma once

#include <map>

#include "engine/op.h"
#include "prof/counting/ledger.h"

namespace wg::prof {

// No warp makes a copy's requests, so it counts as one for each 128-byte line that it touches.
class BulkTraffic {
 public:
  // For an op that is about to run.
  void count(LineId line, engine::Cursor& cursor, const engine::Op* op);
  void empty_into(Ledger& ledger);

 private:
  struct Moved {
    uint64_t requests = 0;
    uint64_t sectors = 0;
    uint64_t bytes = 0;
  };

  std::map<std::pair<LineId, bool>, Moved> moved_;  // The second: it is stored.
};

}  // namespace wg::prof
