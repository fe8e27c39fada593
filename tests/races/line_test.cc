// Compares the compact clocks and records with a model that forgets nothing.

#include "check/races/line.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace wg::check {
namespace {

using engine::AccessKind;
using engine::kLanes;
using engine::SetBits;

constexpr uint32_t kBlocks = 3;
constexpr uint32_t kWarps = 3;
constexpr uint32_t kThreads = kWarps * kLanes;

class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) {}
  uint32_t below(uint32_t bound) { return engine_() % bound; }

 private:
  std::mt19937 engine_;
};

TEST(Knowledge, IsTheLatestTimeOfEachKey) {
  Dice dice(1);
  std::array<Knowledge, 4> clocks;
  std::array<std::map<uint32_t, Time>, 4> models;
  const auto threads_of = [](uint32_t key) { return Threads::one(key * key * 977, key % 5); };
  for (int step = 0; step < 3000; ++step) {
    const uint32_t one = dice.below(4);
    const uint32_t other = dice.below(4);
    if (const uint32_t what = dice.below(20); what < 14) {
      const uint32_t key = dice.below(60);
      const Time time = dice.below(step + 1);
      clocks[one].add(threads_of(key), time);
      models[one][key] = std::max(models[one][key], time);
    } else if (what < 19) {
      clocks[one].learn(clocks[other]);
      for (const auto& [key, time] : models[other])
        models[one][key] = std::max(models[one][key], time);
    } else {
      clocks[one] = {};
      models[one].clear();
    }
    for (uint32_t key = 0; key < 60; ++key)
      ASSERT_EQ(clocks[one].of(threads_of(key)), models[one][key]);
  }
}

// Runs random accesses and synchronisation on one line. In the model each thread has the set of
// accesses that are before it.
class Trial {
 public:
  Trial(uint32_t seed, bool has_messages) : dice_(seed), has_messages_(has_messages) {
    for (uint32_t block = 0; block < kBlocks; ++block) {
      clocks_[block].start(block);
      spans_[block] = ++last_span_;
    }
    // Narrow trials stay free of races for longer.
    blocks_ = 1 + dice_.below(kBlocks);
    warps_ = 1 + dice_.below(kWarps);
    writes_one_in_ = 2 + dice_.below(8);
  }

  // Stops at the model's first race. Returns whether there was one.
  bool run() {
    while (accesses_.size() < kMostAccesses) {
      const uint32_t block = dice_.below(blocks_);
      const uint32_t what = dice_.below(has_messages_ ? 16 : 8);
      if (what < 5 && access(block)) return true;
      if (what == 5) barrier(block);
      if (what == 6 || what == 7) warp_sync(block);
      if (what > 7) pass_message(block);
    }
    return false;
  }

 private:
  static constexpr size_t kMostAccesses = 24;
  // For each access, its lanes.
  using Past = std::array<engine::LaneMask, kMostAccesses>;

  static void learn(Past& past, const Past& other) {
    for (size_t i = 0; i < past.size(); ++i) past[i] |= other[i];
  }

  void join(uint32_t block, uint32_t warps, engine::LaneMask lanes) {
    Past all{};
    for (int pass = 0; pass < 2; ++pass) {
      for (const uint32_t warp : SetBits(warps)) {
        for (const uint32_t lane : SetBits(lanes)) {
          learn(all, past_[block][warp * kLanes + lane]);
          past_[block][warp * kLanes + lane] = all;
        }
      }
    }
  }

  void barrier(uint32_t block) {
    clocks_[block].on_full_barrier();
    spans_[block] = ++last_span_;
    join(block, (1U << kWarps) - 1, engine::kAllLanes);
  }

  Lanes some_lanes() {
    constexpr std::array kMasks{engine::kAllLanes, 0xffffU, 0xfU, 0x3U, 0xff00U, 0x1U};
    return {dice_.below(warps_), kMasks[dice_.below(has_messages_ ? kMasks.size() : 1)]};
  }

  void warp_sync(uint32_t block) {
    const Lanes lanes = some_lanes();
    clocks_[block].on_warp_sync(lanes, lanes.mask == engine::kAllLanes);
    join(block, 1U << lanes.warp, lanes.mask);
  }

  // A release and an acquire, each either one instruction or one with a fence.
  void pass_message(uint32_t from) {
    const uint32_t to = dice_.below(blocks_);
    const Lanes senders = some_lanes();
    const Lanes receivers = some_lanes();
    const Extent extent = from == to && dice_.below(2) == 0 ? Extent::Block : Extent::Device;
    const bool fences = dice_.below(2) == 0;
    if (fences) {
      clocks_[from].on_fence(senders, extent, true, true);
      clocks_[from].tick();
    }
    Message message = clocks_[from].send(senders, extent, !fences);
    clocks_[from].tick();
    if (from != to) message.to_block = {};
    clocks_[to].receive(receivers, message, !fences);
    if (fences) clocks_[to].on_fence(receivers, extent, true, false);

    Past sent{};
    for (const uint32_t lane : SetBits(senders.mask)) {
      learn(sent, past_[from][senders.warp * kLanes + lane]);
    }
    for (const uint32_t lane : SetBits(receivers.mask)) {
      learn(past_[to][receivers.warp * kLanes + lane], sent);
    }
  }

  Record random_access(uint32_t block) {
    const uint32_t size = 1U << dice_.below(4);
    const uint32_t lanes = 1 + dice_.below(4);
    engine::Piece piece{
        .address = uint64_t{dice_.below(4)} * size,
        .warp = static_cast<uint8_t>(dice_.below(warps_)),
        .lane = static_cast<uint8_t>(dice_.below(3)),
        .lanes = static_cast<uint8_t>(lanes),
        .size = static_cast<uint8_t>(size),
        .stride = static_cast<uint8_t>(lanes > 1 && dice_.below(3) != 0 ? size : 0)};
    Manner manner;
    if (dice_.below(writes_one_in_) == 0) manner.kind = AccessKind::Write;
    if (dice_.below(writes_one_in_) == 0) {
      manner = Manner{AccessKind::Atomic, dice_.below(3) == 0 ? Strength::Block : Strength::Device};
    }
    // Lanes that store to one place race with one another, which the probe sees to.
    if (manner.kind == AccessKind::Write && piece.stride == 0) piece.lanes = 1;
    Record made;
    const Record pattern{block, clocks_[block].now(), static_cast<uint32_t>(accesses_.size()),
                         manner};
    for_each_record(piece, 0, pattern, [&](uint64_t /*line*/, const Record& one) { made = one; });
    return made;
  }

  static bool touches(const Record& record, uint32_t offset, uint32_t thread) {
    return offset >= record.begin && offset < record.end &&
           thread - record.thread_at(offset) < record.threads_on_a_byte();
  }

  [[nodiscard]] bool races(const Record& earlier, uint32_t earlier_thread, const Record& later,
                           uint32_t later_thread, uint32_t offset) const {
    return touches(earlier, offset, earlier_thread) && touches(later, offset, later_thread) &&
           earlier.manner.conflicts_with(later.manner, earlier.block == later.block) &&
           (past_[later.block][later_thread][earlier.site] >> earlier_thread % kLanes & 1) == 0;
  }

  [[nodiscard]] bool has_race(const Record& later) const {
    for (const Record& earlier : accesses_) {
      for (uint32_t offset = later.begin; offset < later.end; ++offset) {
        for (uint32_t pair = 0; pair < earlier.threads_on_a_byte() * later.threads_on_a_byte();
             ++pair) {
          if (races(earlier, earlier.thread_at(offset) + pair / later.threads_on_a_byte(), later,
                    later.thread_at(offset) + pair % later.threads_on_a_byte(), offset)) {
            return true;
          }
        }
      }
    }
    return false;
  }

  bool access(uint32_t block) {
    const Record record = random_access(block);
    std::vector<Race> found;
    const Accessor by{clocks_[block], spans_[block], arena_, found};
    if (!line_.is_redundant(record.words(), {record.manner, by})) line_.note(record, by);
    for (const Race& race : found) {
      EXPECT_TRUE(races(accesses_[race.earlier.site], race.earlier_thread, record,
                        race.later_thread, race.offset));
    }
    const bool is_racy = has_race(record);
    // With messages, two records may not stand for a third.
    if (!has_messages_) {
      EXPECT_EQ(!found.empty(), is_racy);
    }
    for (uint32_t thread = record.thread;
         thread < record.thread_at(record.end - 1) + record.threads_on_a_byte(); ++thread) {
      past_[block][thread][record.site] |= 1U << thread % kLanes;
    }
    accesses_.push_back(record);
    return is_racy;
  }

  Dice dice_;
  bool has_messages_;
  uint32_t blocks_ = 1;
  uint32_t warps_ = 1;
  uint32_t writes_one_in_ = 2;
  std::array<BlockClocks, kBlocks> clocks_;
  std::array<uint32_t, kBlocks> spans_{};
  uint32_t last_span_ = 0;
  static inline ChunkPool pool_;
  Arena arena_{pool_};
  Line line_{};
  std::vector<Record> accesses_;
  std::array<std::array<Past, kThreads>, kBlocks> past_{};
};

void run_trials(bool has_messages, uint32_t trials) {
  uint32_t racy = 0;
  for (uint32_t seed = 0; seed < trials && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    racy += Trial(seed, has_messages).run() ? 1 : 0;
  }
  EXPECT_GT(racy, trials / 2);
  EXPECT_LT(racy, trials);
}

TEST(Line, WithBarriersFindsExactlyTheRacyRuns) { run_trials(false, 5000); }

TEST(Line, ReadsOfWhatTheBlockWroteBeforeItsBarrierBecomeRedundant) {
  ChunkPool pool;
  Arena arena(pool);
  Line line{};
  BlockClocks clocks;
  std::vector<Race> found;
  const auto note = [&](AccessKind kind, uint16_t thread, uint32_t span) {
    Record record{clocks.block(), clocks.now()};
    record.manner.kind = kind;
    record.end = 4;
    record.thread = thread;
    line.note(record, {clocks, span, arena, found});
  };
  const auto may_skip_read = [&](uint32_t span) {
    return line.is_redundant(1, {Manner{}, {clocks, span, arena, found}});
  };
  clocks.start(0);
  note(AccessKind::Write, 0, 1);
  clocks.on_full_barrier();
  for (uint16_t warp = 0; warp < 3; ++warp) note(AccessKind::Read, warp * kLanes, 2);
  EXPECT_TRUE(found.empty() && may_skip_read(2));

  clocks.start(1);
  EXPECT_FALSE(may_skip_read(3));
  note(AccessKind::Read, 0, 3);
  EXPECT_EQ(found.size(), 1U);
}

TEST(Line, WithMessagesReportsOnlyTrueRaces) { run_trials(true, 2000); }

}  // namespace
}  // namespace wg::check
