// What has been released through each place that strong writes have touched.
//
// A later write adds to what a place holds and takes nothing away. That can hide a race behind a
// flag that was reset, but cannot make one up, however workers interleave.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "check/races/knowledge.h"
#include "engine/address_space.h"

namespace wg::check {

// Not thread-safe.
class Mailboxes {
 public:
  [[nodiscard]] bool empty() const { return boxes_.empty(); }
  void clear() {
    if (!empty()) boxes_.clear();
  }

  void post(engine::Address address, Knowledge knowledge) {
    Knowledge& box = boxes_[address];
    knowledge.learn(box);
    box = std::move(knowledge);
  }
  [[nodiscard]] Knowledge read(engine::Address address) const {
    const auto found = boxes_.find(address);
    return found == boxes_.end() ? Knowledge{} : found->second;
  }

 private:
  std::unordered_map<engine::Address, Knowledge> boxes_;
};

// Those of a whole launch. Thread-safe.
class DeviceMailboxes {
 public:
  [[nodiscard]] bool empty() const { return is_empty_; }

  void post(engine::Address address, Knowledge knowledge) {
    if (is_empty_) is_empty_ = false;
    Shard& shard = shard_of(address);
    const std::lock_guard lock(shard.mutex);
    shard.boxes.post(address, std::move(knowledge));
  }
  [[nodiscard]] Knowledge read(engine::Address address) {
    Shard& shard = shard_of(address);
    const std::lock_guard lock(shard.mutex);
    return shard.boxes.read(address);
  }

 private:
  struct Shard {
    std::mutex mutex;
    Mailboxes boxes;
  };

  Shard& shard_of(engine::Address address) { return shards_[address / 128 % shards_.size()]; }

  std::atomic<bool> is_empty_ = true;
  std::array<Shard, 16> shards_;
};

// For each block, the time of the last event of some kind. Thread-safe.
class Milestones {
 public:
  void announce(uint32_t block, Time time) {
    const std::lock_guard lock(mutex_);
    before_[block] = time;
  }
  // Whether that block has had one since.
  [[nodiscard]] bool has(uint32_t block, Time time) {
    const std::lock_guard lock(mutex_);
    const auto found = before_.find(block);
    return found != before_.end() && time < found->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<uint32_t, Time> before_;
};

}  // namespace wg::check
