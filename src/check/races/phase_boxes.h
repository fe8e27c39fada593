// What has been released to one block's phase barriers.
//
// A wait acquires only what came in phases that have ended, so that one which passes on the wrong
// parity, or on too few bytes, orders nothing.
#pragma once

#include <unordered_map>

#include "check/races/knowledge.h"
#include "engine/address_space.h"
#include "engine/phase_barrier.h"

namespace wg::check {

// Each method is given the barrier as it is just now. Not thread-safe.
class PhaseBoxes {
 public:
  void clear() {
    if (!boxes_.empty()) boxes_.clear();
  }

  // Call before the op. One that `may_lap` has lanes enough to end a phase and go on in the next.
  void post(engine::Address address, const engine::PhaseBarrier& barrier,
            const Knowledge& knowledge, bool may_lap) {
    Box& box = settled(address, barrier);
    box.gathering.learn(knowledge);
    box.is_due |= may_lap;
  }

  [[nodiscard]] const Knowledge& read(engine::Address address,
                                      const engine::PhaseBarrier& barrier) {
    return settled(address, barrier).ended;
  }

 private:
  struct Box {
    Knowledge gathering;  // It includes `ended`.
    Knowledge ended;
    uint32_t phase = 0;
    bool is_due = false;
  };

  Box& settled(engine::Address address, const engine::PhaseBarrier& barrier) {
    Box& box = boxes_[address];
    if (box.is_due || box.phase != barrier.phase) box.ended = box.gathering;
    box.phase = barrier.phase;
    box.is_due = false;
    return box;
  }

  std::unordered_map<engine::Address, Box> boxes_;
};

}  // namespace wg::check
