// Stands a thread of its own in for bulk copies, which go on while the one that issued them does.
//
// An agent counts as a block in records and in Knowledge. Its accesses follow all that the issuer
// has done, and only a wait tells anybody of them. Copies that end together share an agent: those
// that signal one barrier, and the reads or else the writes of one thread's groups.
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "check/races/block_clocks.h"
#include "check/sites.h"
#include "engine/address_space.h"

namespace wg::check {

inline constexpr uint32_t kFirstAgent = 1U << 31;

// The agents of a launch. Thread-safe.
class AgentRoll {
 public:
  [[nodiscard]] uint32_t enlist(uint32_t block) {
    const std::lock_guard lock(mutex_);
    blocks_.push_back(block);
    return kFirstAgent + blocks_.size() - 1;
  }

  // The block for which an agent works. Any other block is itself.
  [[nodiscard]] uint32_t block_of(uint32_t agent) {
    if (agent < kFirstAgent) return agent;
    const std::lock_guard lock(mutex_);
    return blocks_[agent - kFirstAgent];
  }

 private:
  std::mutex mutex_;
  std::vector<uint32_t> blocks_;
};

// Those of one block.
struct CopyAgents {
  // The latest copy that used the block's own shared memory.
  struct Latest {
    Site site = Site::None;
    Epoch epoch;
  };

  struct ForBarrier {
    uint32_t agent = 0;
    Time time = 0;  // Of its latest copy.
    Latest latest;
  };

  struct ForGroups {
    uint32_t reader = 0;
    uint32_t writer = 0;
    Time time = 1;  // Each group is one later than the last, and this is the open one.
    Latest latest;
  };

  std::unordered_map<engine::Address, ForBarrier> by_barrier;
  std::unordered_map<uint32_t, ForGroups> by_thread;
};

}  // namespace wg::check
