// Races, by happens-before: within each launch by thread, and between operations by footprint.

#include "check/checker.h"
#include "check/races/launch_trails.h"
#include "check/races/parent_races.h"
#include "check/races/race_causes.h"
#include "check/races/race_probe.h"
#include "check/races/stream_races.h"
#include "device/services/launch_services.h"

namespace wg::check {
namespace {

class LaunchRaceChecker final : public LaunchChecker {
 public:
  LaunchRaceChecker(const LaunchScene& launch, StoreTargets& targets, ChunkPool& pool,
                    StreamRaces& streams, ParentRaces& parents)
      : races_{launch, WrittenObjects(targets, launch.launch, launch.scene.process.objects())},
        targets_(targets),
        pool_(pool),
        streams_(streams),
        parents_(parents),
        points_(launch) {
    if (const auto& runtime = device::standing_of(launch.launch).runtime) {
      runtime->watch(points_);
      races_.launch_points = &points_;
    }
  }

  Probe* add_probe() override {
    return probes_.emplace_back(std::make_unique<RaceProbe>(races_, pool_, probes_.size())).get();
  }

  void sum_up(engine::WorkerPool& workers) override {
    const auto pages_of = [&](auto marks_of) {
      std::vector<MarkedPages> all;
      all.reserve(probes_.size());
      for (const std::unique_ptr<RaceProbe>& probe : probes_)
        all.push_back((*probe.*marks_of)().pages());
      return all;
    };
    trails_ = launch_trails(races_.shadow.pages(), pages_of(&RaceProbe::read_marks), workers);
    early_trails_ = launch_trails({}, pages_of(&RaceProbe::early_marks), workers);
  }

  void on_end(Ending /*ending*/) override {
    if (!trails_) {
      engine::WorkerPool this_thread(1);
      sum_up(this_thread);
    }
    const LaunchScene& launch = races_.launch;
    Footprint footprint{.operation = launch.operation,
                        .trails = std::move(*trails_),
                        .kernel = std::string(launch.launch.kernel().entry().name),
                        .early_trails = std::move(early_trails_)};
    Tally all;
    Tally misuses;
    bool has_widened_fence = false;
    for (const std::unique_ptr<RaceProbe>& probe : probes_) {
      all.take(probe->tally);
      misuses.take(probe->misuses);
      if (probe->has_written_elsewhere) {
        targets_.is_known = false;
        launch.scene.sink.not_checked(
            "races of reads, in the first launch of a kernel that reaches one allocation through a "
            "pointer to another");
      }
      footprint.has_released |= probe->has_released;
      footprint.has_polled |= probe->has_polled;
      has_widened_fence |= probe->has_widened_fence;
      if (probe->has_global_maps) {
        launch.scene.sink.not_checked(
            "races and proxy fences of the tensor maps that a kernel may write");
      }
      if (probe->is_past_limits) {
        launch.scene.sink.not_checked(
            "races past 2^31 blocks, 2^32 synchronisations of one block, or 2^24 places in "
            "kernels");
      }
    }
    if (has_widened_fence && footprint.has_released && footprint.has_polled) {
      launch.scene.sink.not_checked(
          "races between clusters that only fences of one cluster's scope order");
    }
    judge_load_races(all);
    for (report::Finding& race : one_for_each_cause(all)) launch.report(std::move(race));
    misuses.flush(launch);
    parents_.compare(footprint);
    parents_.keep(launch, footprint, races_.shadow, points_.take());
    streams_.add(std::move(footprint));
  }

 private:
  void judge_load_races(Tally& tally) {
    const LaunchScene& launch = races_.launch;
    UnreadBytes unread;
    for (const std::unique_ptr<RaceProbe>& probe : probes_) unread.merge(probe->unread_bytes);
    for (const std::unique_ptr<RaceProbe>& probe : probes_) {
      for (RaceProbe::LoadRace& load : probe->load_races) {
        ThreadRace& race = load.race;
        race.is_unread = is_unread(unread, load.copy, load.bytes);
        const auto [one, other] = std::minmax(race.earlier.site, race.later.site);
        tally.note({one, other, race.is_unread ? kUnread : load.sort}, load.count, [&] {
          race.object = launch.scene.process.objects().find(race.address);
          return describe(race, launch);
        });
      }
    }
  }

  LaunchRaces races_;
  StoreTargets& targets_;
  ChunkPool& pool_;
  StreamRaces& streams_;
  ParentRaces& parents_;
  LaunchPoints points_;
  std::vector<std::unique_ptr<RaceProbe>> probes_;
  std::optional<std::vector<Trail>> trails_;
  std::vector<Trail> early_trails_;
};

class RaceChecker final : public Checker {
 public:
  explicit RaceChecker(Scene& scene) : streams_(scene), parents_(scene) {}

  void on_transfer(const device::Transfer& transfer) override {
    Footprint footprint = footprint_of(transfer);
    parents_.compare(footprint);
    streams_.add(std::move(footprint));
  }

  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override {
    if (!launch.is_chosen) return nullptr;
    const ir::Function& entry = launch.launch.kernel().entry();
    const auto [targets, is_new] = targets_.try_emplace(&entry);
    if (is_new) targets->second = find_store_targets(entry, *launch.launch.kernel().module().ir);
    return std::make_unique<LaunchRaceChecker>(launch, targets->second, pool_, streams_, parents_);
  }

 private:
  std::map<const ir::Function*, StoreTargets> targets_;
  ChunkPool pool_;
  StreamRaces streams_;
  ParentRaces parents_;
};

}  // namespace

std::unique_ptr<Checker> make_race_checker(Scene& scene) {
  return std::make_unique<RaceChecker>(scene);
}

}  // namespace wg::check
