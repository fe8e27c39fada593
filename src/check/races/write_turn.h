// Lets workers take turns at strong writes to one part of global memory, while other parts go on.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>
#include <tuple>

#include "engine/gang_access.h"

namespace wg::check {

// While it lives, no other worker has a turn at any of the piece's bytes.
class WriteTurn {
 public:
  explicit WriteTurn(const engine::Piece& piece) {
    if (piece.space() != ir::Space::Global) return;
    std::tie(first_, last_) =
        std::minmax({part_of(piece.address), part_of(piece.address + piece.bytes() - 1)});
    take(*first_);
    if (last_ != first_) take(*last_);
  }
  ~WriteTurn() {
    if (first_ == nullptr) return;
    if (last_ != first_) last_->is_taken.store(false, std::memory_order_release);
    first_->is_taken.store(false, std::memory_order_release);
  }
  WriteTurn(const WriteTurn&) = delete;
  WriteTurn& operator=(const WriteTurn&) = delete;

 private:
  // No piece is longer, so none lies in more than two.
  static constexpr uint32_t kPartBytes = 32 * engine::kLanes;
  static constexpr uint32_t kPartBits = 12;

  struct alignas(64) Part {
    std::atomic<bool> is_taken;
  };

  static Part* part_of(engine::Address address) {
    static std::array<Part, 1U << kPartBits> parts;
    return &parts[address / kPartBytes * 0x9e37'79b9'7f4a'7c15 >> (64 - kPartBits)];
  }
  static void take(Part& part) {
    while (part.is_taken.exchange(true, std::memory_order_acquire)) {
      while (part.is_taken.load(std::memory_order_relaxed)) std::this_thread::yield();
    }
  }

  Part* first_ = nullptr;
  Part* last_ = nullptr;
};

}  // namespace wg::check
