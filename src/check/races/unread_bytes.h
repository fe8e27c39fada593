// The bytes that bulk copies load, and that their blocks never read.
//
// Such a copy moves whole aligned pieces, so programs round a tile out and ignore what lies beside
// it. A write that races with only those bytes changes no result. Which they are is known once the
// copy's place in shared memory is used again, or its block ends.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "check/races/footprint.h"
#include "engine/bulk/bulk_copy.h"

namespace wg::check {

// A copy's agent, and that one's time.
using CopyId = std::pair<uint32_t, Time>;

// By copy, in global memory. No two ranges of a copy touch.
using UnreadBytes = std::multimap<CopyId, Range>;

[[nodiscard]] bool is_unread(const UnreadBytes& unread, CopyId copy, Range range);

// The loads that lie in the shared memory of one block, which no other block can reach.
class LoadedTiles {
 public:
  [[nodiscard]] bool empty() const { return loads_.empty(); }

  void add(CopyId copy, const engine::BulkCopy::Run& run, UnreadBytes& unread);
  void on_read(std::span<const engine::Piece> pieces);
  void on_block_end(UnreadBytes& unread);

 private:
  struct Load {
    CopyId copy;
    engine::Address from = 0;
    uint32_t begin = 0;  // In shared memory.
    uint32_t end = 0;
  };

  void retire(const Load& load, UnreadBytes& unread) const;

  std::vector<Load> loads_;
  std::vector<uint8_t> is_read_;  // For each byte of shared memory, as far as loads have reached.
};

}  // namespace wg::check
