// One block's asynchronous copies to shared memory that nobody has waited for.
//
// Until then a copy is ordered with nothing, not even with its own thread or across a barrier.
#pragma once

#include <vector>

#include "check/races/shadow.h"

namespace wg::check {

class PendingCopies {
 public:
  // Asynchronous reads are followed in the same way.
  explicit PendingCopies(engine::AccessKind kind = engine::AccessKind::Write) : kind_(kind) {}

  [[nodiscard]] bool empty() const { return warps_with_copies_ == 0; }
  void clear();

  // The piece's warp counts within the block.
  void add(const engine::Piece& piece, uint32_t site);
  void commit(Lanes lanes);
  // They will be over when that phase barrier has been passed.
  void hand_to(engine::Address barrier, Lanes lanes, Time now);

  // These make writes of the copies that are over.
  void wait(Lanes lanes, uint32_t newest_groups_left, const BlockClocks& clocks,
            SharedShadow& shadow, Arena& arena);
  void pass(engine::Address barrier, const BlockClocks& clocks, SharedShadow& shadow, Arena& arena);

 private:
  struct Copy {
    engine::Piece piece;
    uint32_t site = 0;
    uint32_t age = 0;  // How many commits its lanes have made since.
    engine::Address barrier = 0;
    Time handed_at = 0;
  };

  // Splits the copies that only some of the lanes are in, and calls `visit` on the lanes' own.
  template <typename Visit>
  void for_each_of(Lanes lanes, Visit visit);
  template <typename IsOver>
  void complete(uint32_t warp, const BlockClocks& clocks, SharedShadow& shadow, Arena& arena,
                IsOver time_if_over);

  engine::AccessKind kind_;
  uint32_t warps_with_copies_ = 0;
  std::array<std::vector<Copy>, engine::kMaxBlockThreads / engine::kLanes> copies_;
};

}  // namespace wg::check
