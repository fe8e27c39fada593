// The registers of one block that an asynchronous matrix product has yet to fill.
//
// Compilers copy such registers about before the wait, so a copy only passes the state on.
#pragma once

#include <vector>

#include "check/probe.h"

namespace wg::check {

class PendingSums {
 public:
  void clear();

  // Follows the op in one warp of the gang. If it uses a sum too early, gives that sum's product.
  [[nodiscard]] Site before(const Step& step, uint32_t warp);

 private:
  struct Sum {
    uint64_t group = 0;  // Counted from 1.
    uint32_t frame = 0;
    Site product = Site::None;
  };
  struct Warp {
    uint64_t newest = 0;  // Of the groups that have a product.
    uint64_t committed = 0;
    uint64_t finished = 0;
    std::vector<Sum> rows;
  };

  std::array<Warp, engine::kMaxBlockThreads / engine::kLanes> warps_;
};

}  // namespace wg::check
