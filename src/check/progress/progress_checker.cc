// Launches that never end, and those that end too soon: by an assert, a trap or the like.
//
// A launch that is stuck on global memory may yet be released by the host or by another launch. So
// it hangs only if the host is blocked on the device and every other launch is stuck too. Then
// only time can pass, so a launch that reads the time has its clocks put forward before it is
// judged.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <deque>

#include "check/progress/progress_probe.h"
#include "check/progress/whereabouts.h"
#include "device/services/diagnosis.h"
#include "device/services/source_frames.h"

namespace wg::check {
namespace {

using Clock = std::chrono::steady_clock;
using engine::Fault;

// How long a host thread that is not blocked on the device may take to release a kernel.
constexpr std::chrono::seconds kGraceForHostThreads{10};
// Clocks are put forward by these many cycles, twice as many each time: over an hour in all.
constexpr uint64_t kFirstSkip = uint64_t{1} << 20;
constexpr uint64_t kLastSkip = uint64_t{1} << 42;
constexpr uint64_t kFirstWaitPeriods = 16;

void explain_trap(report::Finding& finding) {
  const auto is_grid_sync = [](const report::Frame& frame) {
    return frame.function.starts_with("cooperative_groups::") &&
           frame.function.find("grid_group::") != std::string::npos;
  };
  if (std::ranges::none_of(finding.places.front().frames, is_grid_sync)) return;
  finding.message += ": it synchronises its grid, and its launch was not cooperative";
  finding.help = "launch it with cudaLaunchCooperativeKernel";
}

// The launches of a process that have stayed stuck, under a trace, while its host was blocked.
class StuckLaunches {
 public:
  // The launch is stuck. Returns whether it has been, with all the others, for long enough.
  bool confirm(const SpinWatch& launch, bool reads_time, const device::Process::Standstill& host) {
    std::erase_if(launches_, [](const auto& entry) {
      return !entry.first->is_tracing() || !entry.first->was_stuck() ||
             entry.first->trace_number() != entry.second.trace_number;
    });
    const bool is_new = launches_.try_emplace(&launch, launch.trace_number()).second;
    if (std::exchange(stamp_, host.stamp) != host.stamp || is_new) {
      for (auto& [other, entry] : launches_) entry.confirmations = 0;
      since_ = Clock::now();
    }
    Entry& own = launches_[&launch];
    ++own.confirmations;
    own.waits_for_time = reads_time && own.skip <= kLastSkip;
    const auto is_sure = [](const auto& entry) { return entry.second.confirmations > 2; };
    return std::ranges::count_if(launches_, is_sure) == host.launches &&
           (!host.has_free_threads || Clock::now() - since_ > kGraceForHostThreads);
  }

  // For a confirmed launch: how far to put its clocks forward now, or 0.
  uint64_t take_skip(const SpinWatch& launch) {
    Entry& own = launches_.at(&launch);
    return own.waits_for_time ? std::exchange(own.skip, 2 * own.skip) : 0;
  }

  [[nodiscard]] bool any_waits_for_time() const {
    return std::ranges::any_of(launches_,
                               [](const auto& entry) { return entry.second.waits_for_time; });
  }

  [[nodiscard]] size_t size() const { return launches_.size(); }
  void forget(const SpinWatch& launch) { launches_.erase(&launch); }

 private:
  struct Entry {
    uint64_t trace_number = 0;
    uint64_t confirmations = 0;
    uint64_t skip = kFirstSkip;
    bool waits_for_time = false;
  };

  std::map<const SpinWatch*, Entry> launches_;
  uint64_t stamp_ = 0;
  Clock::time_point since_;
};

class LaunchEnding final : public LaunchChecker {
 public:
  LaunchEnding(const LaunchScene& launch, StuckLaunches& stuck)
      : launch_(launch), stuck_(stuck), shared_(launch.scene.options, launch.launch) {}

  // The probe changes the schedule, which a debugger has to be able to repeat.
  Probe* add_probe() override {
    if (launch_.scene.options.is_debugged) return nullptr;
    return &probes_.emplace_back(shared_, launch_.launch.kernel());
  }

  void on_turn_end(engine::Launch::Status status) override {
    using enum engine::Launch::Status;
    for (ProgressProbe& probe : probes_)
      shared_.spins.finished_blocks += std::exchange(probe.finished_blocks, 0);
    if (status == Finished || status == Failed) return;
    shared_.spins.assess([this](const LoopTrace& trace) { on_stuck(trace); });
  }

  void on_end(Ending ending) override {
    stuck_.forget(shared_.spins);
    if (ending == Ending::Abandoned)
      note_unchecked("was still running when its program ended or failed");
    if (ending != Ending::Failed) return;
    const Fault& fault = launch_.launch.fault();
    if (fault.kind == Fault::Kind::Unsupported) {
      return note_unchecked("needs something that the software GPU does not have");
    }
    // The memory checker reports the access that ends a launch, with the others.
    if (fault.access) return;
    report::Finding finding = hang_ ? std::move(*hang_) : describe(fault);
    if (finding.kind == report::Kind::Hang) note_unstarted_blocks(finding);
    launch_.report(std::move(finding));
    if (!launch_.is_chosen) note_unchecked("failed or hung, and which the filters leave out");
  }

 private:
  void on_stuck(const LoopTrace& trace) {
    if (!trace.reads_global_memory && !trace.reads_time) return end_with_hang(trace, false);
    const auto host = launch_.scene.process.standstill();
    if (!host) return shared_.spins.stop();
    if (!stuck_.confirm(shared_.spins, trace.reads_time, *host)) {
      if (stuck_.size() < host->launches) wait_for_others();
      return;
    }
    const uint64_t skip = stuck_.take_skip(shared_.spins);
    for (engine::Block* block : launch_.launch.resident_blocks()) block->clock += skip;
    if (!stuck_.any_waits_for_time()) end_with_hang(trace, host->has_free_threads);
  }

  // What it writes may matter to a launch that is not stuck, so it cannot crawl under a trace for
  // ever. It stays for longer each time, so that launches which are all stuck are seen together.
  void wait_for_others() {
    ++periods_waited_;
    if (periods_waited_ >= kFirstWaitPeriods && std::has_single_bit(periods_waited_)) {
      shared_.spins.stop();
    }
  }

  void end_with_hang(const LoopTrace& trace, bool had_free_threads) {
    hang_ = describe_spin(launch_, trace, shared_.locks);
    if (had_free_threads) {
      hang_->notes.push_back(fmt::format("the program's other threads did not release it in {} s",
                                         kGraceForHostThreads.count()));
    }
    engine::Block& block = *launch_.launch.resident_blocks().front();
    launch_.launch.fail({.kind = Fault::Kind::Deadlock, .thread = {block.rank, 0}});
  }

  [[nodiscard]] report::Finding describe(const Fault& fault) const {
    if (fault.kind == Fault::Kind::Deadlock) {
      return is_past_limit(fault) ? describe_runaway(launch_) : describe_deadlock(launch_);
    }
    const auto& services = dynamic_cast<device::LaunchServices&>(launch_.launch.context().services);
    report::Finding finding =
        device::to_finding(fault.kind == Fault::Kind::Stopped
                               ? device::diagnose(services.stop_of(fault.thread).value())
                               : device::diagnose(fault));
    finding.places = {launch_.place(report::Role::Instruction, "reached",
                                    launch_.site_of(fault.stack), fault.thread)};
    if (fault.kind == Fault::Kind::Stopped) finding.count = services.stops_like(fault.thread);
    if (fault.kind == Fault::Kind::Trap) explain_trap(finding);
    return finding;
  }

  // A thread that a limit stopped could have gone on.
  [[nodiscard]] bool is_past_limit(const Fault& fault) const {
    const std::vector<engine::Block*> blocks = launch_.launch.resident_blocks();
    engine::Block& block = **std::ranges::find(blocks, fault.thread.block, &engine::Block::rank);
    return engine::ThreadView(launch_.launch.context(), block, fault.thread.thread).state() ==
           engine::ThreadView::State::Ready;
  }

  void note_unstarted_blocks(report::Finding& finding) const {
    const engine::LaunchConfig& config = launch_.launch.config();
    const uint64_t resident = launch_.launch.resident_blocks().size();
    const uint64_t unstarted = config.grid.count() - shared_.spins.finished_blocks - resident;
    const bool polls = finding.places.front().what == kPolled;
    if (unstarted == 0 || resident < config.resident_blocks || !polls) return;
    finding.notes.push_back(fmt::format(
        "the device holds {} of these blocks at once, so the rest of the grid's {} cannot start",
        config.resident_blocks, config.grid.count()));
    finding.help +=
        "; blocks may wait for the whole grid only if it all fits, as "
        "cudaLaunchCooperativeKernel makes sure";
  }

  void note_unchecked(std::string_view why) const {
    launch_.scene.sink.not_checked(
        fmt::format("the rest of {}(), which {}",
                    device::short_function_name(launch_.launch.kernel().entry().name), why));
  }

  const LaunchScene& launch_;
  StuckLaunches& stuck_;
  LaunchProgress shared_;
  std::deque<ProgressProbe> probes_;
  std::optional<report::Finding> hang_;
  uint64_t periods_waited_ = 0;
};

class ProgressChecker final : public Checker {
 public:
  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override {
    return std::make_unique<LaunchEnding>(launch, stuck_);
  }

 private:
  StuckLaunches stuck_;
};

}  // namespace

std::unique_ptr<Checker> make_progress_checker(Scene& /*scene*/) {
  return std::make_unique<ProgressChecker>();
}

}  // namespace wg::check
