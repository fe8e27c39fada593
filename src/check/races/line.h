// The accesses to one line of memory that a later one could still race with.
//
// A record goes when a later access that is ordered after it covers it. An access is not recorded
// when two others, from threads at least as far apart as it is from them, already stand for it:
// with barriers alone, whatever races with it races with one of those. So a line holds few records,
// and every report is a true race, though not every pair of racing places is named.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "check/races/record.h"

namespace wg::check {

// Memory for shadows, kept from one launch to the next. Thread-safe.
class ChunkPool {
 public:
  static constexpr size_t kRecords = 1 << 16;
  using Chunk = std::unique_ptr<std::byte[]>;

  // A worker gets its own back if it can, since they may still be in its cache.
  [[nodiscard]] Chunk take(uint32_t worker);
  void give_back(uint32_t worker, std::vector<Chunk>& chunks);

 private:
  std::mutex mutex_;
  std::vector<std::vector<Chunk>> chunks_;  // By the worker that last had them.
};

// Gives one worker arrays of 2^n records, until it is destroyed.
class Arena {
 public:
  explicit Arena(ChunkPool& pool, uint32_t worker = 0) : pool_(pool), worker_(worker) {}
  ~Arena() { pool_.give_back(worker_, chunks_); }

  [[nodiscard]] Record* take(uint32_t size_bits);
  // It may be from another arena of the same launch.
  void give_back(Record* records, uint32_t size_bits) { spare_[size_bits].push_back(records); }

 private:
  ChunkPool& pool_;
  uint32_t worker_;
  std::vector<ChunkPool::Chunk> chunks_;
  size_t used_ = ChunkPool::kRecords;
  std::array<std::vector<Record*>, std::bit_width(ChunkPool::kRecords)> spare_;
};

struct Race {
  Record earlier;
  uint32_t offset = 0;  // In the line, of the first racing byte.
  uint32_t earlier_thread = 0;
  uint32_t later_thread = 0;
  uint32_t count = 0;  // Of the later access's lanes.
};

// Who is accessing.
struct Accessor {
  const BlockClocks& clocks;
  // Not 0, and different for each of the launch's blocks and each span between their barriers.
  uint32_t span = 0;
  Arena& arena;
  std::vector<Race>& races;  // Those found are added.
  // It is an atomic whose old value is used. Its thread is then after each strong write that came
  // to those bytes before it, as far as those bytes go, so its record stands for theirs.
  bool observes = false;
  // Its thread has taken a lock with no acquire.
  bool owes_acquire = false;
  // What it observes may be of any block, since no other strong write can come between this record
  // and the access itself.
  bool observes_other_blocks = false;
};

// All zero is an empty one. Lock it for all but is_redundant, if workers share it.
class Line {
 public:
  // Which of a line's shortcuts an access may take.
  struct Shortcut {
    Shortcut(Manner manner, const Accessor& by) : span(by.span) {
      if (!by.clocks.is_simple() || by.observes || manner.is_pending) return;
      if (!manner.writes()) halves |= ~0U;
      if (manner.strength == Strength::Device) halves |= uint64_t{~0U} << 32;
    }

    uint64_t halves = 0;
    uint32_t span;
  };

  // A quick test, which may give false for an access that need not be recorded.
  [[nodiscard]] bool is_redundant(uint32_t words, Shortcut shortcut) const {
    const uint64_t sated = sated_.load(std::memory_order_relaxed) & shortcut.halves;
    const uint32_t span = sated_span_.load(std::memory_order_relaxed);
    return (words & ~(sated | sated >> 32)) == 0 && (span == 0 || span == shortcut.span);
  }
  // Looks for races, and records the access.
  void note(const Record& access, const Accessor& by) {
    if ((touched_ & access.words()) != 0) return note_among_others(access, by);
    by.observes ? append(access.last_thread(), by.arena) : append(access, by.arena);
  }
  // The pending copy to those bytes is over, and becomes this write.
  void complete_copy(const Record& write, Arena& arena);
  // Keeps only pending copies. Returns whether there are any.
  bool forget_past();
  void clear();

  // Whether an atomic or a volatile access has been to any of those bytes.
  [[nodiscard]] bool may_be_flag(const Record& access) const {
    return (touched_ & access.words()) != 0 &&
           std::ranges::any_of(records(), [&](const Record& each) {
             return (each.manner.strength != Strength::Plain || each.manner.is_volatile) &&
                    each.begin < access.end && each.end > access.begin;
           });
  }
  [[nodiscard]] std::span<const Record> records() const { return {records_, count_}; }
  void prefetch_records() const {
    constexpr uint32_t kInCacheLine = sizeof(engine::CacheLine) / sizeof(Record);
    for (uint32_t index = 0; index < count_; index += kInCacheLine)
      __builtin_prefetch(records_ + index);
  }

  void lock() {
    while (is_locked_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { is_locked_.store(false, std::memory_order_release); }

 private:
  void note_among_others(const Record& access, const Accessor& by);
  [[nodiscard]] bool was_read_strongly(const Race& race, const BlockClocks& clocks) const;
  void append(const Record& access, Arena& arena);
  void push(const Record& record, Arena& arena);
  void cut(uint32_t index, const Record& access, Arena& arena);
  void sate(uint32_t words, Manner manner, uint32_t span);

  Record* records_;
  // Words on which more reads (the low half) or more atomics (the high half) can neither race nor
  // add anything. That holds for all blocks, or during one Accessor::span.
  std::atomic<uint64_t> sated_;
  std::atomic<uint32_t> sated_span_;
  uint32_t touched_;  // The words that have had a record.
  uint32_t count_;
  uint8_t size_bits_;
  std::atomic<bool> is_locked_;
};
static_assert(sizeof(Line) == 2 * sizeof(Record));

}  // namespace wg::check
