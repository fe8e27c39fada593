#include "gpu_check/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "check/definedness/findings.h"
#include "check/library_idioms.h"
#include "check/memory/stray_finding.h"
#include "check/progress/divergent_barriers.h"
#include "check/progress/warp_masks.h"
#include "check/races/race_causes.h"
#include "check/races/race_report.h"
#include "device/services/source_frames.h"
#include "engine/shared_name.h"

namespace wg::gpu_check {
namespace {

using engine::AccessKind;
using engine::MemoryObject;
using instrument::Event;
using instrument::kLeastAddress;
using instrument::Record;
using SiteKind = instrument::Site::Kind;

constexpr uint64_t kSiteMask = (1U << instrument::kSiteBits) - 1;

class NoServices final : public engine::Services {
  Outcome call(engine::ServiceCall& /*call*/) override { return Outcome::Unknown; }
};

engine::Dim3 dim_of(const wire::forwarded::Size3& size) { return {size.x, size.y, size.z}; }

AccessKind access_kind(SiteKind kind) {
  if (kind == SiteKind::Atomic) return AccessKind::Atomic;
  return kind == SiteKind::Write ? AccessKind::Write : AccessKind::Read;
}

std::shared_ptr<engine::LoadedModule> placed_nowhere(const LoadedTwin& twin) {
  return std::make_shared<engine::LoadedModule>(
      engine::LoadedModule{twin.code, std::vector<Address>(twin.code->variables().size())});
}

bool claim(uint64_t& first, uint64_t use) { return (first == 0 ? first = use : first) == use; }

}  // namespace

// The checkers' words need a launch of the engine's, but it never runs.
class Findings::OfLaunch {
 public:
  OfLaunch(Findings& owner, forward::Call& call, const OpenLaunch& open)
      : owner_(owner),
        call_(call),
        loaded_(*open.twin),
        twin_(loaded_.twin),
        kernel_(placed_nowhere(loaded_), loaded_.kernel),
        launch_(kernel_,
                {dim_of(open.shape.grid), dim_of(open.shape.block), open.shape.dynamic_shared_bytes,
                 wire::Bytes(kernel_.entry().argument_bytes)},
                owner.stage_.outline.table, services_),
        scene_{owner.stage_.scene, launch_, open.operation} {}

  void add(const Record& record, uint64_t count) {
    switch (record.event()) {
      case Event::Stray:
        return add_stray(record, count);
      case Event::Unwritten:
        return add_origin(record);
      case Event::Branch:
      case Event::Index:
        return add_use(record, count);
      case Event::Spill:
        return add_spill(record);
      case Event::Race:
      case Event::Harmless:
        return add_race(record, count);
      case Event::Misuse:
        return add_misuse(record, count);
    }
  }

  void finish() {
    others_.flush(scene_);
    for (report::Finding& race : check::one_for_each_cause(races_)) scene_.report(std::move(race));
  }

 private:
  // A stray write of the kernel's may have spoilt a record.
  [[nodiscard]] const instrument::Site& site_at(uint64_t number) const {
    return twin_.sites[number != 0 && number < twin_.sites.size() ? number : 1];
  }
  [[nodiscard]] engine::CodePlace place_at(uint64_t number) const {
    return {site_at(number).function, site_at(number).instruction};
  }
  [[nodiscard]] check::Site site_of(uint32_t number, uint64_t callers) const {
    std::vector<engine::CodePlace> stack{place_at(number)};
    for (; callers != 0; callers >>= instrument::kSiteBits)
      stack.push_back(place_at(callers & kSiteMask));
    return scene_.site_of(stack);
  }
  [[nodiscard]] check::Site site_of(const Record& record) const {
    return site_of(record.site(), record.callers);
  }
  static engine::ThreadId thread_of(const Record& record) { return {record.block, record.thread}; }

  // As the software GPU would have placed it.
  [[nodiscard]] MemoryObject object_of(const ir::Variable& variable,
                                       const ir::Function& owner) const {
    if (variable.space == ir::Space::Local) {
      return {.base = engine::kLocalWindow + engine::kWindowOrigin + variable.offset,
              .size = variable.size,
              .space = ir::Space::Local,
              .name = fmt::format("the local variables of {}()",
                                  device::short_function_name(owner.name))};
    }
    const std::optional<uint32_t> address = kernel_.shared_address(variable);
    return {.base = engine::kSharedWindow + address.value_or(engine::kWindowOrigin),
            .size = variable.is_dynamic ? launch_.config().dynamic_shared_bytes : variable.size,
            .space = address ? ir::Space::Shared : ir::Space::Generic,
            .name = engine::shared_name(variable)};
  }

  struct Spot {
    Address address = 0;
    std::optional<MemoryObject> object;
  };

  // Of an access that was in bounds.
  [[nodiscard]] Spot spot_of(const Record& record) const {
    const instrument::Site& site = site_at(record.site());
    if (site.space == ir::Space::Local) {
      MemoryObject object = object_of(*site.variable, *site.function);
      return {object.base + record.address, std::move(object)};
    }
    if (record.address >= kLeastAddress || twin_.shared.empty()) {
      return {record.address, owner_.stage_.outline.table.nearest(record.address)};
    }
    const auto& shared = *std::prev(std::ranges::upper_bound(twin_.shared, record.address, {},
                                                             &instrument::Twin::Shared::position));
    MemoryObject object = object_of(*shared.variable, *site.function);
    return {object.base + record.address - shared.position, std::move(object)};
  }

  // Nothing if the address turns out to be good.
  [[nodiscard]] std::optional<check::Stray> stray_of(const Record& record) {
    const instrument::Site& site = site_at(record.site());
    engine::Fault::Access access{access_kind(site.kind), record.address, site.size};
    check::Stray stray{.pointee = device::Pointee::Nearest, .site = site_of(record)};
    const engine::ObjectTable& table = owner_.stage_.outline.table;
    const bool is_shared = site.variable == nullptr && record.detail - 1 < twin_.shared.size();
    if (site.variable != nullptr || is_shared) {
      access.nearest = object_of(
          is_shared ? *twin_.shared[record.detail - 1].variable : *site.variable, *site.function);
      access.address += access.nearest->base;
    } else {
      if (record.detail == 0 && owner_.objects_.learn(call_, record.address)) return std::nullopt;
      access.nearest = table.nearest(record.detail != 0 ? record.detail : record.address);
      const bool is_near = access.nearest && access.nearest->distance_to(access.address) <=
                                                 engine::kToleratedDistance;
      if (record.detail == 0 || (record.address < kLeastAddress && !is_near)) {
        stray.pointee = device::guess_pointee(access.address, access.nearest);
        if (stray.pointee == device::Pointee::Host && !is_hosts(access.address)) {
          stray.pointee = device::Pointee::Unknown;
        }
        if (stray.pointee != device::Pointee::Nearest) access.nearest.reset();
      }
      // It may have been freed since the launch.
      const Object* object = access.nearest ? owner_.objects_.at(access.nearest->base) : nullptr;
      if (object != nullptr && !object->is_freed) access.nearest->retired = false;
    }
    const bool is_inside = access.nearest && access.nearest->contains(access.address);
    const bool is_freed = is_inside && access.nearest->retired;
    const bool is_misaligned = is_inside && !is_freed && record.address % site.alignment != 0;
    stray.kind = is_freed                                 ? report::Kind::UseAfterFree
                 : is_misaligned                          ? report::Kind::Misaligned
                 : stray.pointee == device::Pointee::Host ? report::Kind::HostPointer
                                                          : report::Kind::OutOfBounds;
    if (site.variable != nullptr || is_shared) {
      // Only the variable's distance is known, and the variable itself may be what is misaligned.
      const bool fits = is_inside && access.nearest->contains(access.address + site.size - 1);
      if (fits) stray.kind = report::Kind::Misaligned;
    }
    stray.fault = {.kind = stray.kind == report::Kind::Misaligned
                               ? engine::Fault::Kind::Misaligned
                               : engine::Fault::Kind::OutOfBounds,
                   .thread = thread_of(record),
                   .access = access};
    return stray;
  }

  [[nodiscard]] bool is_hosts(Address address) const {
    std::byte first{};
    return call_.driver().peek(address, {&first, 1});
  }

  void add_stray(const Record& record, uint64_t count) {
    const std::optional<check::Stray> stray = stray_of(record);
    if (!stray) {
      owner_.stage_.tell_user(fmt::format(
          "{}() reached memory whose mapping was not seen, and its accesses there were left out.\n"
          "  Its results are wrong. Leave it unchecked with --kernel-name-exclude.",
          device::short_function_name(kernel_.entry().name)));
      return owner_.objects_.allow_strangers("memory whose mapping was not seen");
    }
    owner_.has_strays_ = true;
    const engine::Fault::Access& access = *stray->fault.access;
    others_.note({stray->site, check::Site::None, static_cast<uint64_t>(stray->kind)}, count, [&] {
      report::Finding finding =
          check::describe_strays(scene_, {*stray, count, access.address + access.size}, {});
      if (!access.nearest || engine::space_of(access.nearest->base) != ir::Space::Global)
        return finding;
      const auto hit = owner_.stage_.outline.table.find(access.address);
      if (hit && hit->base != access.nearest->base) {
        finding.notes.push_back("unchecked, it would land in " + scene_.scene.name_of(*hit));
      }
      scene_.scene.add_history(finding, access.nearest->base);
      return finding;
    });
  }

  [[nodiscard]] check::Source source_of(const Record& record) const {
    using Kind = check::Source::Kind;
    const instrument::Site& site = site_at(record.site());
    if (site.kind == SiteKind::WarpCall) {
      return check::absent_lane_source(scene_, site_of(record), thread_of(record), record.address,
                                       record.detail % engine::kLanes);
    }
    const auto [address, object] = spot_of(record);
    const ir::Space space = engine::space_of(address);
    check::Source source{.kind = space == ir::Space::Shared  ? Kind::Shared
                                 : space == ir::Space::Local ? Kind::Local
                                                             : Kind::Global,
                         .place = scene_.place(report::Role::Load, "first load of unwritten bytes",
                                               site_of(record), thread_of(record))};
    source.memory = {std::string(ir::name_of(space)), object ? object->name : "", address,
                     site.size};
    if (object) source.notes = {check::offset_note(address - object->base, object->size)};
    if (source.kind == Kind::Global) source.object = object;
    if (source.kind == Kind::Local) {
      source.local = {loaded_.code, site.function, site.variable->offset + record.address};
    }
    return source;
  }

  void add_origin(const Record& record) {
    check::Source source = source_of(record);
    source.site = site_of(record);
    source.kernel = kernel_.entry().name;
    source.launch = scene_.operation->call;
    const std::pair key(source.site, source.object ? source.object->base : 0);
    const bool is_scratch = check::is_library_scratch(scene_.scene.sites, source);
    Origin& origin =
        owner_.origins_.try_emplace(key, Origin{std::move(source), is_scratch}).first->second;
    // A library's own loads must not hide the program's.
    Origin*& known = owner_.by_mark_[instrument::mark_of(loaded_.plan.first_mark, record.site())];
    if (known == nullptr || !is_scratch || known->is_scratch || known->use != 0) known = &origin;
  }

  void add_use(const Record& record, uint64_t count) {
    Origin* origin = owner_.origin_of(record.detail);
    const check::Site site = site_of(record);
    if (origin == nullptr ||
        (origin->source.kind != check::Source::Kind::Global &&
         (origin->is_scratch || check::is_under_library(scene_.scene.sites, site))) ||
        !claim(origin->use, static_cast<uint64_t>(site))) {
      return;
    }
    const check::Use use =
        record.event() == Event::Branch ? check::Use::Branch : check::Use::Address;
    others_.note({site, origin->source.site, 0}, count, [&] {
      return check::used_finding(scene_, {&origin->source}, use, site, thread_of(record));
    });
  }

  void add_spill(const Record& record) {
    Origin* origin = owner_.origin_of(record.detail);
    if (origin == nullptr || record.address < kLeastAddress) return;
    owner_.has_spills_ = true;
    const std::optional<MemoryObject> object = spot_of(record).object;
    if (!object || !object->host_visible || origin->is_scratch ||
        !claim(origin->use, ~uint64_t{0})) {
      return;
    }
    const check::Arrival arrival{{{&origin->source}},
                                 {record.address - object->base, site_at(record.site()).size}};
    scene_.scene.sink.add(check::arrival_finding(scene_.scene, arrival, *object, nullptr));
  }

  [[nodiscard]] check::Manner manner_of(uint32_t number) const {
    const instrument::Site& site = site_at(number);
    check::Manner manner;
    manner.kind = access_kind(site.kind);
    manner.strength = site.is_strong ? check::Strength::Block : check::Strength::Plain;
    manner.is_volatile = site.is_volatile;
    return manner;
  }

  void add_race(const Record& record, uint64_t count) {
    const auto cell = std::bit_cast<instrument::Cell>(record.detail);
    const auto [address, object] = spot_of(record);
    // A cell has no room for callers, but those of one function are likely to be the same.
    const bool is_alike = site_at(cell.site()).function == site_at(record.site()).function;
    check::ThreadRace race{.earlier = {site_of(cell.site(), is_alike ? record.callers : 0),
                                       manner_of(cell.site()),
                                       {record.block, cell.thread()}},
                           .later = {site_of(record), manner_of(record.site()), thread_of(record)},
                           .address = address,
                           .size = site_at(record.site()).size,
                           .object = object,
                           .has_same_value = record.event() == Event::Harmless &&
                                             !cell.is_pending() &&
                                             site_at(cell.site()).kind == SiteKind::Write};
    race.earlier.manner.is_pending = cell.is_pending();
    const auto& [earlier, later] = std::tie(race.earlier, race.later);
    if (check::is_librarys_race(scene_.scene.sites, earlier.site, later.site, race.has_same_value,
                                object ? object->name : "")) {
      return;
    }
    const bool is_in_step = earlier.manner.is_volatile && later.manner.is_volatile &&
                            earlier.thread.warp() == later.thread.warp();
    const check::RaceSort sort = race.has_same_value ? check::kSameValue
                                 : is_in_step        ? check::kInStep
                                                     : check::kInOneBlock;
    races_.note({std::min(earlier.site, later.site), std::max(earlier.site, later.site), sort},
                count, [&] { return check::describe(race, scene_); });
  }

  [[nodiscard]] report::Finding barrier_finding(const Record& record) const {
    report::Finding finding = check::divergence_finding(0);
    const check::Site other =
        site_of(record.detail & kSiteMask, record.detail >> instrument::kSiteBits);
    finding.places = {
        scene_.place(report::Role::Barrier, "reached", site_of(record), thread_of(record)),
        scene_.place(report::Role::Barrier, "reached by another thread", other)};
    std::ranges::sort(finding.places, [](const report::Place& one, const report::Place& another) {
      return std::ranges::lexicographical_compare(one.frames, another.frames, {},
                                                  &report::Frame::line, &report::Frame::line);
    });
    if (std::ranges::any_of(scene_.scene.sites.stack(other), check::may_be_copy)) {
      finding.severity = report::Severity::Warning;
      finding.notes = {"with no lines to go by, they may be copies of one call in a loop"};
    }
    return finding;
  }

  [[nodiscard]] report::Finding ending_finding(const Record& record) const {
    const instrument::Site& site = site_at(record.site());
    std::string text = "?";
    if (site.variable != nullptr) {
      text.assign(reinterpret_cast<const char*>(site.variable->initial.data()),
                  site.variable->initial.size());
      text.resize(std::min(text.size(), text.find('\0')));
    }
    report::Finding finding = device::to_finding(
        site.kind == SiteKind::Trap ? device::diagnose(engine::Fault{engine::Fault::Kind::Trap})
                                    : device::diagnose(device::Stop{.text = text}));
    finding.places = {
        scene_.place(report::Role::Instruction, "reached", site_of(record), thread_of(record))};
    owner_.explains_failure_ = true;
    return finding;
  }

  void add_misuse(const Record& record, uint64_t count) {
    const SiteKind kind = site_at(record.site()).kind;
    // Threads that have passed one barrier more than the others stay out of step.
    if (kind == SiteKind::Barrier && std::exchange(has_diverged_, true)) return;
    others_.note({site_of(record), check::Site::None, ~uint64_t{0}}, count, [&] {
      if (kind == SiteKind::Barrier) return barrier_finding(record);
      if (kind != SiteKind::WarpCall) return ending_finding(record);
      const auto mask = static_cast<engine::LaneMask>(record.address);
      return check::mask_finding(
          scene_, site_of(record), thread_of(record),
          {place_at(record.site()).get().opcode, mask, ~mask & 1U << thread_of(record).lane(),
           static_cast<engine::LaneMask>(record.detail),
           static_cast<engine::LaneMask>(record.detail >> 32)});
    });
  }

  Findings& owner_;
  forward::Call& call_;
  const LoadedTwin& loaded_;
  const instrument::Twin& twin_;
  NoServices services_;
  engine::Kernel kernel_;
  engine::Launch launch_;
  check::LaunchScene scene_;
  check::Tally races_;
  check::Tally others_;
  bool has_diverged_ = false;
};

Findings::Origin* Findings::origin_of(uint64_t mark) {
  const auto found = by_mark_.find(mark % instrument::kComputed);
  return found != by_mark_.end() ? found->second : nullptr;
}

// Records of one launch come from many threads, so a use may come before its cause.
void Findings::add(forward::Call& call, const OpenLaunch& launch, std::vector<Counted> records) {
  std::ranges::stable_partition(
      records, [](const Counted& each) { return each.record.event() == Event::Unwritten; });
  OfLaunch of_launch(*this, call, launch);
  for (const auto& [record, count] : records) of_launch.add(record, count);
  of_launch.finish();
}

void Findings::check_arrival(std::span<const std::byte> marks, Address address,
                             const device::Operation& copy) {
  const std::optional<MemoryObject> object = stage_.outline.table.nearest(address);
  std::map<uint8_t, check::ByteMarks::Found> computed;
  for (size_t at = 0; object && at < marks.size(); ++at) {
    const auto mark = static_cast<uint8_t>(marks[at]);
    if (mark < instrument::kComputed) continue;
    ++computed.try_emplace(mark, check::ByteMarks::Found{address - object->base + at, 0})
          .first->second.bytes;
  }
  std::vector<check::Arrival> arrivals;
  for (const auto& [mark, found] : computed) {
    Origin* origin = origin_of(mark);
    // A library's exclusive scans cancel their undefined inputs, which a twin does not follow.
    if (origin == nullptr || origin->is_scratch ||
        !claim(origin->use, uint64_t{1} << 63 | reinterpret_cast<uintptr_t>(copy.call.get()))) {
      continue;
    }
    const auto same = std::ranges::find_if(arrivals, [&](const check::Arrival& arrival) {
      return check::have_one_cause(*arrival.trails.front().source, origin->source);
    });
    if (same == arrivals.end()) {
      arrivals.push_back({{{&origin->source}}, found});
    } else {
      same->trails.push_back({&origin->source});
      same->found = {std::min(same->found.offset, found.offset), same->found.bytes + found.bytes};
    }
  }
  for (const check::Arrival& arrival : arrivals) {
    stage_.gate.add(check::arrival_finding(stage_.scene, arrival, *object, &copy));
  }
}

}  // namespace wg::gpu_check
