#include "check/host/stream_order.h"

#include <fmt/core.h>

#include <deque>

#include "check/host/recent_ranges.h"
#include "check/probe.h"
#include "device/graphs/branch_names.h"

namespace wg::check {
namespace {

using report::Role;

// Notes the first access to each object in global memory.
class Touches final : public Probe {
 public:
  struct Touch {
    Site site = Site::None;
    bool is_write = false;
  };

  explicit Touches(const engine::ObjectTable& objects) : objects_(objects) {
    wants_before = kAccesses;
  }

  void before(const Step& step) override {
    for (const engine::GangAccess& access : step.accesses) {
      for (const engine::Piece& piece : access.pieces())
        touch(step, piece.address, access.kind != engine::AccessKind::Read);
    }
    for (const engine::BulkCopy& copy : step.copies) {
      for (const engine::BulkCopy::Run& run : copy.runs) {
        touch(step, run.from, false);
        touch(step, run.to, true);
      }
    }
  }

  std::map<engine::Address, Touch> by_address;

 private:
  void touch(const Step& step, engine::Address address, bool is_write) {
    if (engine::space_of(address) != ir::Space::Global || recent_.hold(address, 1)) return;
    const engine::ObjectTable::Span object = objects_.span_at(address);
    recent_.add(object.base, object.size);
    // One that has just been freed is known only by the address.
    by_address.try_emplace(object.size != 0 ? object.base : address, Touch{step.site(), is_write});
  }

  const engine::ObjectTable& objects_;
  RecentRanges recent_;
};

}  // namespace

class StreamOrderChecker::Launch final : public LaunchChecker {
 public:
  Launch(StreamOrderChecker& checker, const LaunchScene& launch)
      : checker_(checker), launch_(launch) {
    ++checker.open_launches_;
  }

  Probe* add_probe() override { return &probes_.emplace_back(launch_.scene.process.objects()); }

  void on_end(Ending /*ending*/) override {
    std::map<engine::Address, Touches::Touch> touches;
    for (Touches& probe : probes_) touches.merge(probe.by_address);
    for (const auto& [address, touch] : touches) {
      checker_.note(address, {launch_.operation, touch.is_write, touch.site,
                              std::string(launch_.launch.kernel().entry().name)});
    }
    if (--checker_.open_launches_ != 0) return;
    for (const engine::Address base : std::exchange(checker_.ended_, {}))
      checker_.lives_.erase(base);
  }

 private:
  StreamOrderChecker& checker_;
  const LaunchScene& launch_;
  std::deque<Touches> probes_;
};

void StreamOrderChecker::on_allocate(const device::Allocation& allocation) {
  if (!allocation.is_stream_ordered) return;
  // A graph allocates at the same address each time.
  std::erase(ended_, allocation.object.base);
  lives_[allocation.object.base] = {allocation.object};
}

void StreamOrderChecker::on_allocation_due(engine::Address base, const Order& operation) {
  if (const auto found = lives_.find(base); found != lives_.end()) found->second.start = operation;
}

void StreamOrderChecker::on_release(engine::Address base, const Order& operation) {
  const auto found = lives_.find(base);
  if (found == lives_.end()) return;
  Life& life = found->second;
  life.end = operation;
  for (const auto& [timeline, use] : std::exchange(life.last_uses, {})) {
    if (operation && !operation->follows(*use.operation)) report(life, use, false);
  }
  if (open_launches_ != 0) return ended_.push_back(base);
  lives_.erase(found);
}

void StreamOrderChecker::on_transfer(const device::Transfer& transfer) {
  using enum device::Transfer::End::Kind;
  if (transfer.from.kind == Known) note(transfer.from.place.address, {transfer.operation, false});
  if (transfer.to.kind == Known) note(transfer.to.place.address, {transfer.operation, true});
}

std::unique_ptr<LaunchChecker> StreamOrderChecker::on_launch(const LaunchScene& launch) {
  return lives_.empty() || !launch.is_chosen ? nullptr : std::make_unique<Launch>(*this, launch);
}

void StreamOrderChecker::note(engine::Address address, const Use& use) {
  const auto after = lives_.upper_bound(address);
  if (after == lives_.begin()) return;
  Life& life = std::prev(after)->second;
  if (!life.object.contains(address)) return;
  if (!life.start || !use.operation->follows(*life.start)) {
    report(life, use, true);
  } else if (life.end && !life.end->follows(*use.operation)) {
    report(life, use, false);
  } else {
    life.last_uses[use.operation->timeline] = use;
  }
}

void StreamOrderChecker::report(const Life& life, const Use& use, bool is_early) {
  const device::Operation& user = *use.operation;
  const std::string name = scene_.name_of(life.object);
  const bool is_kernel = !use.kernel.empty();
  const std::string who = is_kernel ? "a kernel" : user.call ? user.call->function : "a copy";
  report::Finding finding{.kind = report::Kind::UseAfterFree, .kernel = use.kernel};
  finding.memory = {"global", name, life.object.base, life.object.size};
  finding.message = fmt::format("{} in {} uses {}, which ", who, user.stream, name) +
                    (is_early ? "another stream may not have allocated yet"
                              : life.end->stream + " may have freed already");
  finding.help = is_early
                     ? "record an event after the allocation, and make this stream wait for it"
                     : "record an event after this use, and make the freeing stream wait for it";
  const Order& change = is_early ? life.start : life.end;
  if (change && device::are_of_one_graph(user.stream, change->stream)) {
    finding.message =
        fmt::format("{} in {} uses {}, which {} ", who, user.stream, name, change->stream) +
        (is_early ? "may not have allocated yet" : "may have freed already");
    finding.help = is_early ? "make this node depend on the allocation's"
                            : "make the node that frees it depend on this one";
  }
  const Role role = use.is_write ? Role::Write : Role::Read;
  if (is_kernel) {
    finding.places.push_back(
        device_place(scene_.sites, role, use.is_write ? "write" : "read", use.site));
  } else if (user.call) {
    finding.places.push_back(scene_.host_place(role, who, *user.call));
  }
  scene_.add_history(finding, life.object.base);
  if (is_early)
    std::erase_if(finding.places, [](const auto& place) { return place.role == Role::Free; });
  if (is_kernel && user.call)
    finding.places.push_back(scene_.host_place(Role::Launch, "launched", *user.call));
  scene_.sink.add(std::move(finding));
}

}  // namespace wg::check
