// Looks for races between the threads of one launch, on one worker.
#pragma once

#include <memory>

#include "check/probe.h"
#include "check/races/cluster_guests.h"
#include "check/races/copy_agents.h"
#include "check/races/held_locks.h"
#include "check/races/mailboxes.h"
#include "check/races/pending_copies.h"
#include "check/races/phase_boxes.h"
#include "check/races/race_causes.h"
#include "check/races/race_report.h"
#include "check/races/read_marks.h"
#include "check/races/unread_bytes.h"
#include "check/races/written_objects.h"
#include "check/tally.h"

namespace wg::check {

class LaunchPoints;

// What the workers of a launch share.
struct LaunchRaces {
  const LaunchScene& launch;
  WrittenObjects written;
  GlobalShadow shadow;
  DeviceMailboxes mailboxes;
  // Loads that came before a block's barrier are over, and no store is made early. So a block that
  // then stores a relaxed flag lets another that polls overwrite what it read, with no fence. PTX's
  // model does not promise that, but CUB's in-place algorithms count on it.
  Milestones finished_reads;
  Milestones proxy_fences;  // Those that cover global memory.
  // It has several clusters, and a global access has had the scope of one.
  std::atomic<bool> has_cluster_scope = false;
  AgentRoll agents;
  std::atomic<uint32_t> next_span = 0;
  LaunchPoints* launch_points = nullptr;  // Null unless it may launch work.
};

class RaceProbe final : public Probe {
 public:
  RaceProbe(LaunchRaces& shared, ChunkPool& pool, uint32_t worker);

  void before(const Step& step) override;
  const engine::Op* run(const Step& step) override;
  void after(const Step& step) override;
  void on_block_start(engine::Block& block) override;
  void on_block_end(engine::Block& block) override;
  void on_barrier(engine::Block& block, uint32_t id, SiteCache& sites) override;
  void on_meeting(engine::Block& block, const engine::WarpMeeting& meeting,
                  SiteCache& sites) override;

  Tally tally;    // See RaceSort.
  Tally misuses;  // Of clusters and bulk copies, other than by two accesses that race.
  // Whether a thread has released, or made a strong read, for more than its own block.
  bool has_released = false;
  bool has_polled = false;
  bool is_past_limits = false;
  bool has_widened_fence = false;  // It took a cluster's fence for the device's.
  bool has_global_maps = false;    // A tensor copy's map lay in global memory.
  // Races with bulk loads, which are judged once the launch has ended.
  struct LoadRace {
    ThreadRace race;  // With no object.
    RaceSort sort;
    uint32_t count;
    CopyId copy;
    Range bytes;
  };
  std::vector<LoadRace> load_races;
  UnreadBytes unread_bytes;
  // Reads of objects that the launch was not expected to write, and whether it did after all.
  [[nodiscard]] const ReadMarks& read_marks() const { return read_marks_; }
  bool has_written_elsewhere = false;
  // Of every kind; see Footprint::early_trails.
  [[nodiscard]] const ReadMarks& early_marks() const { return early_marks_; }

 private:
  struct BlockState {
    explicit BlockState(uint32_t shared_bytes) : shared(shared_bytes) {}

    BlockClocks clocks;
    SharedShadow shared;
    Mailboxes mailboxes;
    PendingCopies copies;
    PendingCopies operands{engine::AccessKind::Read};  // Of asynchronous matrix products.
    HeldLocks locks;
    PhaseBoxes phases;
    CopyAgents agents;
    ClusterGuests guests;
    std::array<Knowledge, 2> cluster_phases;  // The first block has them for its cluster.
    LoadedTiles tiles;
    Time proxy_fenced_at = 0;
    Time global_proxy_fenced_at = 0;
    bool is_early = false;  // None of its threads has waited for a kernel that it may overtake.
    uint32_t span = 0;
    // The last strong reads that could see a write of the same block, and of another.
    Site near_poll = Site::None;
    Site far_poll = Site::None;
  };

  // One access of the running op.
  struct Visit {
    const Step& step;
    BlockState& block;
    Accessor by;
    Record pattern;
    bool is_in_one_object = false;
    bool is_signal = false;  // A bulk copy tells its barrier.
  };

  void new_span(BlockState& block);
  void note_access(const Step& step, const engine::GangAccess& access,
                   std::span<const engine::Piece> pieces, BlockState& block);
  void note_shared(Visit& visit, std::span<const engine::Piece> pieces);
  void note_shared_piece(Visit& visit, SharedShadow& shadow, const engine::Piece& piece);
  void note_global(Visit& visit, std::span<const engine::Piece> pieces);
  void note_record(Visit& visit, const engine::Piece& piece, Line& line, engine::Address address,
                   const Record& record);
  [[nodiscard]] RaceSort sort_of(const Visit& visit, const engine::Piece& piece,
                                 const Record& record, const Race& race, bool has_same_value);
  void report(const Visit& visit, const engine::Piece& piece, engine::Address line,
              const Record& record, const Race& race, bool has_same_value);
  // True if the block's clock has to tick once the access has been noted.
  [[nodiscard]] bool release(const Step& step, BlockState& block);
  void acquire(const Step& step, BlockState& block);
  void note_ordering(const Step& step, BlockState& block);

  // race_probe_clusters.cc
  SharedShadow& shadow_of(const Visit& visit, const engine::Piece& piece);
  void look_across_clusters(const Visit& visit, const Line& line, const Record& access);
  void note_cluster_barrier(const Step& step, BlockState& block);
  void signal_phase(const Step& step, BlockState& block);
  void pass_phase(const Step& step, BlockState& block);

  // race_probe_copies.cc
  void note_copy(const Step& step, const engine::BulkCopy& copy, BlockState& block);
  [[nodiscard]] bool lacks_proxy_fence(const Record& write, const engine::Piece& source,
                                       uint32_t issuer, const BlockState& block);
  void look_for_proxy_fence(const Step& step, std::span<const engine::Piece> sources,
                            BlockState& block);
  void look_for_unawaited_copies(const BlockState& block);
  void note_copy_ordering(const Step& step, BlockState& block);

  LaunchRaces& shared_;
  const bool is_alone_;
  const bool takes_turns_;
  const bool has_strict_volatile_;
  const bool keeps_shared_past_;
  const bool has_clusters_;   // Several, each of several blocks.
  const bool follows_loads_;  // See unread_bytes.h.
  WrittenObjects written_;
  Arena arena_;
  GlobalShadow::Port global_;
  ReadMarks read_marks_{arena_};
  ReadMarks early_marks_{arena_};
  std::vector<std::unique_ptr<BlockState>> blocks_;
  std::vector<Race> races_;
  std::map<std::tuple<Site, Site, bool>, bool> is_librarys_own_;  // The third: the values agree.
  std::map<Site, bool> has_cluster_scope_;
  std::vector<engine::Piece> shortened_;
  uint32_t next_span_ = 0;
};

}  // namespace wg::check
