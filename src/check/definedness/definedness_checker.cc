// Follows undefined values from allocation to allocation and from launch to launch, and reports
// those that reach the host.
#include "check/definedness/findings.h"
#include "check/definedness/undefined_flow.h"
#include "check/library_idioms.h"

namespace wg::check {
namespace {

using End = device::Transfer::End;
using Computed = std::map<Origin, ByteMarks::Found>;

class DefinednessChecker final : public Checker {
 public:
  explicit DefinednessChecker(Scene& scene) : scene_(scene) {}

  void on_allocate(const device::Allocation& allocation) override {
    objects_.add(std::make_shared<TrackedObject>(allocation));
  }
  void on_free(const device::Allocation& allocation) override {
    objects_.remove(allocation.object.base);
  }
  void on_export(engine::Address base) override {
    if (const auto shared = objects_.find(base)) shared->marks.clear_many(0, shared->marks.size());
  }
  void on_suballocate(const device::Allocation& part) override {
    if (const auto pool = objects_.find(part.object.base)) pool->hand_out(part);
  }
  void on_transfer(const device::Transfer& transfer) override;
  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override;

 private:
  class Launch;

  [[nodiscard]] std::shared_ptr<TrackedObject> object_at(const End& end) const {
    return end.kind == End::Kind::Known ? objects_.find(end.place.address) : nullptr;
  }
  void check_copy_to_host(const device::Transfer& transfer, const TrackedObject& from);
  // `copy` is null for memory that the host can reach itself.
  void report_arrivals(const Computed& computed, const TrackedObject& tracked,
                       const device::Operation* copy);

  Scene& scene_;
  Origins origins_;
  TrackedObjects objects_;
  std::set<std::shared_ptr<const device::HostCall>> copies_of_unwritten_;
};

class DefinednessChecker::Launch final : public LaunchChecker {
 public:
  Launch(DefinednessChecker& checker, const LaunchScene& launch)
      : checker_(checker), launch_(launch) {}

  Probe* add_probe() override {
    return &flows_.emplace_back(launch_, checker_.origins_, checker_.objects_, hears_host_);
  }

  void on_end(Ending ending) override {
    std::set<std::shared_ptr<TrackedObject>> host_visible;
    bool has_read = false;
    for (UndefinedFlow& flow : flows_) {
      flow.tally.flush(launch_);
      host_visible.merge(flow.host_visible);
      has_read |= flow.has_read_host_visible;
    }
    if (has_read && launch_.is_chosen) {
      launch_.scene.sink.not_checked(
          "unwritten bytes of pinned or managed memory, in pages that have been touched");
    }
    for (const std::shared_ptr<TrackedObject>& tracked : host_visible) {
      if (ending != Ending::Finished || !launch_.is_chosen) break;
      Computed computed;
      tracked->marks.find_computed(0, tracked->marks.size(), computed);
      checker_.report_arrivals(computed, *tracked, nullptr);
    }
  }

 private:
  DefinednessChecker& checker_;
  const LaunchScene& launch_;
  std::atomic<bool> hears_host_ = false;
  std::deque<UndefinedFlow> flows_;
};

std::unique_ptr<LaunchChecker> DefinednessChecker::on_launch(const LaunchScene& launch) {
  return std::make_unique<Launch>(*this, launch);
}

void DefinednessChecker::report_arrivals(const Computed& computed, const TrackedObject& tracked,
                                         const device::Operation* copy) {
  // Uses in kernels are numbered by their sites, which are smaller than these.
  const uint64_t use =
      uint64_t{1} << 63 | reinterpret_cast<uintptr_t>(copy != nullptr ? copy->call.get() : nullptr);
  std::vector<Arrival> arrivals;
  for (const auto& [origin, found] : computed) {
    const Origins::Trail trail = origins_.trail(origin);
    const bool is_meant = copy == nullptr && is_library_scratch(scene_.sites, *trail.source);
    if (is_meant) own_up_to_scratch(scene_, *trail.source);
    if (!trail.source->is_chosen || is_meant || !origins_.claim(origin, use)) continue;
    const auto same = std::ranges::find_if(arrivals, [&](const Arrival& arrival) {
      return have_one_cause(*arrival.trails.front().source, *trail.source);
    });
    if (same == arrivals.end()) {
      arrivals.push_back({{trail}, found});
    } else {
      same->trails.push_back(trail);
      same->found = {std::min(same->found.offset, found.offset), same->found.bytes + found.bytes};
    }
  }
  for (const Arrival& arrival : arrivals) {
    scene_.sink.add(arrival_finding(scene_, arrival, tracked.object(), copy));
  }
}

void DefinednessChecker::check_copy_to_host(const device::Transfer& transfer,
                                            const TrackedObject& from) {
  const wire::Place& place = transfer.from.place;
  const uint64_t start = place.address - from.object().base;
  Computed computed;
  bool is_clean = true;
  wire::for_each_run(place, place, transfer.extent, [&](uint64_t offset, uint64_t, uint64_t size) {
    from.marks.find_computed(start + offset, size, computed);
    is_clean = is_clean && from.marks.is_clean(start + offset, size);
  });
  report_arrivals(computed, from, transfer.operation.get());
  // They may be padding or a spare tail, or else output that a kernel should have written.
  if (!is_clean && computed.empty() &&
      copies_of_unwritten_.insert(transfer.operation->call).second) {
    scene_.sink.not_checked("the host's use of the unwritten bytes that it copied from " +
                            scene_.name_of(from.object()));
  }
}

void DefinednessChecker::on_transfer(const device::Transfer& transfer) {
  std::shared_ptr<TrackedObject> from = object_at(transfer.from);
  const std::shared_ptr<TrackedObject> to = object_at(transfer.to);
  // The host may have written to it since, and what a kernel left there has been reported.
  if (from && from->object().host_visible) from = nullptr;
  const bool reaches_host = !to || to->object().host_visible;
  if (from && reaches_host) check_copy_to_host(transfer, *from);
  if (!to) return;

  const wire::Place& target = transfer.to.place;
  const wire::Place& source = from ? transfer.from.place : target;
  const uint64_t start = target.address - to->object().base;
  bool has_unwritten = false;
  wire::for_each_run(target, source, transfer.extent, [&](uint64_t a, uint64_t b, uint64_t size) {
    if (!from || reaches_host) return to->marks.clear_many(start + a, size);
    const uint64_t offset = source.address - from->object().base + b;
    has_unwritten |= to->marks.copy_from(from->marks, offset, start + a, size);
  });
  if (has_unwritten) {
    to->note_copy(
        {start, wire::reach(target, transfer.extent), from->object(), transfer.operation->call});
  }
}

}  // namespace

std::unique_ptr<Checker> make_definedness_checker(Scene& scene) {
  return std::make_unique<DefinednessChecker>(scene);
}

}  // namespace wg::check
