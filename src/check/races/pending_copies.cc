#include "check/races/pending_copies.h"

#include <utility>

namespace wg::check {

using engine::SetBits;

void PendingCopies::clear() {
  for (const uint32_t warp : SetBits(std::exchange(warps_with_copies_, 0))) copies_[warp].clear();
}

void PendingCopies::add(const engine::Piece& piece, uint32_t site) {
  // Hardware has room for far fewer. A kernel that never waits is not followed past these.
  constexpr size_t kMostForAWarp = 1 << 16;
  warps_with_copies_ |= 1U << piece.warp;
  if (copies_[piece.warp].size() < kMostForAWarp) copies_[piece.warp].push_back({piece, site});
}

template <typename Visit>
void PendingCopies::for_each_of(Lanes lanes, Visit visit) {
  std::vector<Copy>& copies = copies_[lanes.warp];
  for (size_t index = 0; index < copies.size(); ++index) {
    const engine::LaneMask own = copies[index].piece.mask();
    if ((own & lanes.mask) != 0 && (own & ~lanes.mask) != 0) {
      Copy rest = copies[index];
      rest.piece.address += rest.piece.stride;
      ++rest.piece.lane;
      --rest.piece.lanes;
      copies[index].piece.lanes = 1;
      copies.push_back(rest);
    }
    if ((copies[index].piece.mask() & lanes.mask) != 0) visit(copies[index]);
  }
}

template <typename IsOver>
void PendingCopies::complete(uint32_t warp, const BlockClocks& clocks, SharedShadow& shadow,
                             Arena& arena, IsOver time_if_over) {
  std::erase_if(copies_[warp], [&](const Copy& copy) {
    const Time time = time_if_over(copy);
    if (time == 0) return false;
    const Record write{clocks.block(), time, copy.site, {.kind = kind_}};
    for_each_record(copy.piece, 0, write, [&](engine::Address line, const Record& record) {
      shadow.line_at(line).complete_copy(record, arena);
    });
    return true;
  });
  if (copies_[warp].empty()) warps_with_copies_ &= ~(1U << warp);
}

void PendingCopies::commit(Lanes lanes) {
  for_each_of(lanes, [](Copy& copy) { ++copy.age; });
}

void PendingCopies::hand_to(engine::Address barrier, Lanes lanes, Time now) {
  for_each_of(lanes, [&](Copy& copy) {
    if (copy.barrier != 0) return;
    copy.barrier = barrier;
    copy.handed_at = now;
  });
}

void PendingCopies::wait(Lanes lanes, uint32_t newest_groups_left, const BlockClocks& clocks,
                         SharedShadow& shadow, Arena& arena) {
  for_each_of(lanes, [](const Copy& /*copy*/) {});
  complete(lanes.warp, clocks, shadow, arena, [&](const Copy& copy) {
    const bool is_over = (copy.piece.mask() & lanes.mask) != 0 && copy.age > newest_groups_left;
    return is_over ? clocks.now() : 0;
  });
}

void PendingCopies::pass(engine::Address barrier, const BlockClocks& clocks, SharedShadow& shadow,
                         Arena& arena) {
  for (const uint32_t warp : SetBits(warps_with_copies_)) {
    complete(warp, clocks, shadow, arena,
             [&](const Copy& copy) { return copy.barrier == barrier ? copy.handed_at : 0; });
  }
}

}  // namespace wg::check
