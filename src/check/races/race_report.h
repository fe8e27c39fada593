// Puts a race between two threads of one launch into words.
#pragma once

#include "check/checker.h"
#include "check/races/record.h"

namespace wg::check {

struct ThreadRace {
  struct Side {
    Site site = Site::None;
    Manner manner;
    engine::ThreadId thread;
    bool is_bulk = false;  // The access is a bulk copy's, which that thread issued.
  };

  Side earlier;
  Side later;
  engine::Address address = 0;  // Of the later access.
  uint32_t size = 0;
  std::optional<engine::MemoryObject> object;
  bool has_same_value = false;  // Both are stores, and of the same bytes.
  bool lacks_acquire = false;   // The earlier was released to the later's thread.
  bool has_fenced = false;  // The later's thread has used fences or flags since its last barrier.
  bool is_unread = false;   // One is a bulk load, whose block never reads those bytes.
  Site poll = Site::None;   // The last strong read in the later's block, if it made one.
};

[[nodiscard]] report::Finding describe(const ThreadRace& race, const LaunchScene& launch);

// "write", "volatile read", "atomic update".
[[nodiscard]] std::string name_of(Manner manner);
// "write and read", "two writes".
[[nodiscard]] std::string pair_text(const std::string& first, const std::string& second);
[[nodiscard]] report::Role role_of(Manner manner);

}  // namespace wg::check
