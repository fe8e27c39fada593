// Kernels' accesses outside their objects, and their misuse of malloc and free.

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "check/memory/access_probe.h"
#include "check/memory/heap_history.h"
#include "check/tally.h"

namespace wg::check {
namespace {

constexpr const char* kAlso = "also there: ";

// What outlasts a launch.
struct ProcessState {
  explicit ProcessState(Scene& scene) : heap(scene) {}

  FunctionIndex functions;
  Neighbours neighbours;
  HeapHistory heap;
  bool was_cut_short = false;  // A launch did not finish, so its threads could not free.
};

// The workers' groups, joined by cause. Each keeps the stray of its lowest block.
std::vector<StrayGroup> join_groups(std::deque<AccessProbe>& probes) {
  std::vector<StrayGroup> all;
  for (AccessProbe& probe : probes) std::ranges::move(probe.take_groups(), std::back_inserter(all));
  std::ranges::stable_sort(all, {},
                           [](const StrayGroup& one) { return one.first.fault.thread.block; });
  std::vector<StrayGroup> joined;
  std::map<std::tuple<Site, report::Kind, engine::AccessKind>, size_t> places;
  for (StrayGroup& group : all) {
    const Stray& stray = group.first;
    const auto [place, is_new] =
        places.try_emplace({stray.site, stray.kind, stray.fault.access->kind}, joined.size());
    if (is_new) {
      joined.push_back(std::move(group));
      continue;
    }
    StrayGroup& known = joined[place->second];
    known.count += group.count;
    known.end = std::max(known.end, group.end);
    known.ended_launch |= group.ended_launch;
  }
  return joined;
}

// One source line often makes several accesses, as `y[i] += x[i]` and an unrolled loop do. They
// have one finding, which names each object.
class MergedFindings {
 public:
  void add(report::Finding finding);

  std::vector<report::Finding> all;

 private:
  std::unordered_map<std::string, size_t> by_cause_;
};

void MergedFindings::add(report::Finding finding) {
  const auto [place, is_new] = by_cause_.try_emplace(report::cause_of(finding), all.size());
  if (is_new) return all.push_back(std::move(finding));
  report::Finding* known = &all[place->second];
  known->count += finding.count;
  const std::string& object = finding.memory->object;
  const auto names_it = [&](const std::string& note) {
    return note.starts_with(kAlso) && note.find(object) != std::string::npos;
  };
  if (object != known->memory->object && std::ranges::none_of(known->notes, names_it)) {
    known->notes.push_back(kAlso + finding.message);
  }
}

// The engine itself finds where bulk copies stray.
std::vector<engine::Fault> faults_of_copies(const engine::Launch& launch) {
  std::vector<engine::Fault> faults = launch.warnings();
  if (launch.has_failed()) faults.push_back(launch.fault());
  std::erase_if(faults, [](const engine::Fault& fault) {
    return !fault.access || fault.stack.empty() ||
           !engine::is_bulk_copy(fault.stack.front().get().opcode);
  });
  return faults;
}

class LaunchMemory final : public LaunchChecker, device::HeapWatcher {
 public:
  LaunchMemory(const LaunchScene& launch, ProcessState& state) : launch_(launch), state_(state) {
    dynamic_cast<device::LaunchServices&>(launch.launch.context().services).watch_heap(*this);
  }

  // A launch that the filters leave out has one too, which ends a loop that strays for ever.
  Probe* add_probe() override {
    return &probes_.emplace_back(state_.functions, [this](const StrayGroup& group) {
      if (launch_.scene.options.is_debugged) launch_.sight(describe(group));
    });
  }

  void on_end(Ending ending) override {
    state_.was_cut_short |= ending != Ending::Finished;
    MergedFindings findings;
    for (const StrayGroup& group : join_groups(probes_)) findings.add(describe(group));
    for (const engine::Fault& fault : faults_of_copies(launch_.launch)) {
      const report::Kind kind = device::to_finding(device::diagnose(fault)).kind;
      findings.add(
          describe({{.fault = fault, .kind = kind, .site = launch_.site_of(fault.stack)}, 1}));
    }
    for (report::Finding& finding : findings.all) launch_.report(std::move(finding));
    bad_frees_.flush(launch_);
  }

 private:
  [[nodiscard]] report::Finding describe(const StrayGroup& group) const {
    report::Finding finding = describe_strays(launch_, group, state_.neighbours);
    if (const auto& object = group.first.fault.access->nearest) add_history(finding, *object);
    return finding;
  }

  void add_history(report::Finding& finding, const engine::MemoryObject& object) const {
    launch_.scene.add_history(finding, object.base);
    state_.heap.add_history(finding, object);
  }

  void on_allocate(const engine::ThreadView& thread, engine::Address base) override {
    state_.heap.note_allocation(launch_, thread, base);
  }

  void on_free(const engine::ThreadView& thread, engine::Address base) override {
    state_.heap.note_free(launch_, thread, base);
  }

  void on_bad_free(const engine::ThreadView& thread, const device::Stop& why) override {
    const Site site = launch_.site_of(thread.stack());
    const std::lock_guard lock(mutex_);
    bad_frees_.note({site, Site::None, 0}, 1, [&] {
      report::Finding finding = device::to_finding(device::diagnose(why));
      finding.places = {launch_.place(report::Role::Free, "free", site, thread.id())};
      if (why.nearest && why.nearest->contains(why.address)) add_history(finding, *why.nearest);
      return finding;
    });
  }

  const LaunchScene& launch_;
  ProcessState& state_;
  std::deque<AccessProbe> probes_;
  std::mutex mutex_;
  Tally bad_frees_{launch_};
};

class MemoryChecker final : public Checker {
 public:
  explicit MemoryChecker(Scene& scene) : state_(scene) {}

  void on_allocate(const device::Allocation& made) override { state_.neighbours.add(made); }
  void on_free(const device::Allocation& freed) override { state_.neighbours.remove(freed); }

  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override {
    return std::make_unique<LaunchMemory>(launch, state_);
  }

  void on_exit() override {
    if (!state_.was_cut_short) state_.heap.report_leaks();
  }

 private:
  ProcessState state_;
};

}  // namespace

std::unique_ptr<Checker> make_memory_checker(Scene& scene) {
  return std::make_unique<MemoryChecker>(scene);
}

}  // namespace wg::check
