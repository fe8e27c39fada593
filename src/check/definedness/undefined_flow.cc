#include "check/definedness/undefined_flow.h"

#include <fmt/core.h>

#include <algorithm>

#include "check/definedness/findings.h"
#include "check/library_idioms.h"
#include "device/services/device_runtime.h"

namespace wg::check {
namespace {

using engine::Address;
using report::Role;
using Kind = Source::Kind;

bool may_wait_for_host(const ir::Instruction& access) {
  if (access.opcode == ir::Opcode::Atomic) return access.scope == ir::Scope::System;
  return access.opcode == ir::Opcode::Load && access.order != ir::Order::Plain;
}

// Blocks from one call of a kernel's malloc, or of a pool's, count as one object.
uint64_t key_of(const TrackedObject& tracked, Address address) {
  constexpr uint64_t kByCall = uint64_t{1} << 60;
  if (tracked.malloc_site != Site::None)
    return kByCall | static_cast<uint32_t>(tracked.malloc_site);
  const std::shared_ptr<const device::Allocation> part = tracked.part_at(address);
  return part ? kByCall | reinterpret_cast<uintptr_t>(part->call.get()) : tracked.object().base;
}

Source shared_source(const Step& step, Address address) {
  const engine::MemoryObject variable =
      *nearest_object(step.executor().launch, step.block(), address, 0);
  return {.kind = Kind::Shared,
          .memory = report::Memory{"shared", variable.name},
          .notes = {offset_note(address - variable.base, variable.size)}};
}

// The running frame, or the caller's, in which the byte lies.
const engine::Frame& owner_of(const Step& step, Address address) {
  const engine::Frame* frame = &step.executor().frame();
  while (engine::stack_offset(address) < frame->stack_base)
    frame = &step.gang().frames[frame->caller];
  return *frame;
}

Source local_source(const Step& step, Address address) {
  const engine::Frame& frame = owner_of(step, address);
  return {.kind = Kind::Local,
          .local = {step.executor().launch.kernel.module().ir, frame.code->function,
                    engine::stack_offset(address) - frame.stack_base},
          .memory = report::Memory{"local"}};
}

}  // namespace

UndefinedFlow::UndefinedFlow(const LaunchScene& launch, Origins& origins, TrackedObjects& objects,
                             std::atomic<bool>& hears_host)
    : Flow(launch, origins, true, kDivisions), objects_(objects), hears_host_(hears_host) {
  announces_objects_ = objects.has_host_visible();
}

void UndefinedFlow::on_use(Use use, Site site, engine::ThreadId thread, Origin origin) {
  const Origin root = reported_.get(site, static_cast<uint32_t>(origin), [&] {
    const Origins::Trail trail = origins_.trail(origin);
    const Sites& sites = launch_.scene.sites;
    const bool is_meant = is_library_scratch(sites, *trail.source) && is_under_library(sites, site);
    if (is_meant) own_up_to_scratch(launch_.scene, *trail.source);
    const bool is_reported =
        launch_.is_chosen && !is_meant && origins_.claim(origin, static_cast<uint32_t>(site));
    return is_reported ? first_with_cause(site, trail) : Origin::None;
  });
  if (root == Origin::None) return;
  tally.note({site, Site::None, static_cast<uint32_t>(root)}, 1,
             [&] { return used_finding(launch_, origins_.trail(origin), use, site, thread); });
}

Origin UndefinedFlow::first_with_cause(Site use, const Origins::Trail& trail) {
  std::vector<Origin>& roots = roots_by_use_[use];
  const auto known = std::ranges::find_if(roots, [&](Origin root) {
    return have_one_cause(*origins_.trail(root).source, *trail.source);
  });
  return known == roots.end() ? roots.emplace_back(trail.root) : *known;
}

TrackedObject* UndefinedFlow::find(Address address) {
  for (const std::shared_ptr<TrackedObject>& known : known_) {
    if (!known) break;
    if (known->object().contains(address) && !known->is_freed) return known.get();
  }
  std::shared_ptr<TrackedObject> found = objects_.find(address);
  if (!found) return nullptr;
  if (found->object().host_visible && host_visible.insert(found).second) {
    found->admit_host_writes(launch_.launch.config().id);
  }
  found->marks.settle();
  return (known_[next_forgotten_++ % known_.size()] = std::move(found)).get();
}

Flow::Object UndefinedFlow::object_at(const Step& step, Address address) {
  TrackedObject* tracked = find(address);
  if (tracked == nullptr) return {address, 1};
  const engine::MemoryObject& object = tracked->object();
  if (object.host_visible) {
    has_read_host_visible |= step.instruction().opcode != ir::Opcode::Store;
    if (!hears_host_ && may_wait_for_host(step.instruction())) hears_host_ = true;
  }
  return {object.base, object.size, &tracked->marks};
}

Source UndefinedFlow::global_source(const TrackedObject& tracked, Address address) const {
  const std::shared_ptr<const device::Allocation> part = tracked.part_at(address);
  const engine::MemoryObject& object = part ? part->object : tracked.object();
  Source source{.memory = report::Memory{"global", object.name},
                .notes = {offset_note(address - object.base, object.size)}};
  const std::optional<TrackedObject::Copy> copy = tracked.copy_at(address - tracked.object().base);
  if (copy && copy->call) {
    source.object = copy->from;
    source.history = {
        launch_.scene.host_place(Role::Origin, "copied, still unwritten,", *copy->call)};
  } else if (tracked.malloc_site != Site::None) {
    source.history = {launch_.place(Role::Allocation, "allocated", tracked.malloc_site)};
    source.help = "a kernel's malloc does not clear memory: write these bytes first";
  } else if (part && part->call) {
    source.history = {
        launch_.scene.host_place(Role::Allocation, "taken from its pool", *part->call)};
  } else {
    source.object = object;
  }
  return source;
}

Origin UndefinedFlow::unwritten(const Step& step, Lane lane, Address address) {
  const ir::Space space = engine::space_of(address);
  const TrackedObject* tracked = space == ir::Space::Global ? find(address) : nullptr;
  uint64_t key = 0;
  if (space == ir::Space::Shared) {
    key = address >> engine::SharedVariable::kSpacingBits;
  } else if (space == ir::Space::Local) {
    key = reinterpret_cast<uintptr_t>(owner_of(step, address).code->function);
  } else if (tracked == nullptr || (tracked->object().host_visible && hears_host_)) {
    return Origin::None;
  } else {
    key = key_of(*tracked, address);
  }
  const Site site = step.site();
  const auto make = [&] {
    Source source = tracked != nullptr           ? global_source(*tracked, address)
                    : space == ir::Space::Shared ? shared_source(step, address)
                                                 : local_source(step, address);
    source.place = launch_.place(Role::Load, "first load of unwritten bytes", site,
                                 step.thread(lane.warp, lane.lane));
    source.memory->address = address;
    source.memory->size = step.accesses.empty() ? 1 : step.accesses[0].size;
    return source;
  };
  return sources_.get(site, key, [&] { return origins_.source(launch_, site, key, make); });
}

Origin UndefinedFlow::unset(const engine::Frame& frame, const engine::Code::UnsetRow& row) {
  const auto caller = static_cast<Site>(frame.tag);
  return unset_.get(caller, reinterpret_cast<uintptr_t>(&row), [&] {
    const ir::Function* function = frame.code->function;
    const Site site = launch_.scene.sites.intern(caller, {function, row.read});
    return origins_.source(launch_, site, 0, [&] {
      report::Place place = launch_.place(Role::Load, "read before it is set", site);
      const std::string owner = place.frames.front().function;
      return Source{.kind = Kind::Register,
                    .place = std::move(place),
                    .subject = fmt::format("a variable of {}() that was never set", owner)};
    });
  });
}

Origin UndefinedFlow::absent(Site site, engine::ThreadId reader, engine::LaneMask members,
                             uint32_t source) {
  const auto make = [&] { return absent_lane_source(launch_, site, reader, members, source); };
  return sources_.get(site, 1, [&] { return origins_.source(launch_, site, 1, make); });
}

Origin UndefinedFlow::divided_by_zero(const Step& step, Lane lane) {
  const Site site = step.site();
  const auto make = [&] {
    return Source{
        .kind = Kind::Division,
        .place = launch_.place(Role::Origin, "division by zero", site,
                               step.thread(lane.warp, lane.lane)),
        .subject = "an integer division by zero",
        .notes = {"a GPU does not trap: the quotient and the remainder are unspecified"},
        .help =
            "test the divisor first; if the line is a loop with no division, its step is "
            "zero, and the optimiser divides by that to count the rounds, which -G does not"};
  };
  return sources_.get(site, 1, [&] { return origins_.source(launch_, site, 1, make); });
}

bool UndefinedFlow::cancels(Site site) {
  return cancels_.get(site, 0, [&] { return is_in_warp_scan(launch_.scene.sites, site); });
}

// The device runtime has written a result through its first argument, unless the call failed.
void UndefinedFlow::on_result(const Step& step, const ir::Instruction& call, uint32_t size,
                              bool is_block) {
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    for (const uint32_t lane : engine::SetBits(step.cursor.active[warp])) {
      const uint64_t error =
          call.results.empty() ? 0 : variable_value(step, call.results[0], {warp, lane});
      if (error != cudaSuccess && error != cudaErrorMemoryAllocation) continue;
      const Address result = variable_value(step, call.sources[1], {warp, lane});
      clear_bytes(step, {warp, lane}, result, size);
      if (!is_block) continue;
      Address base = 0;
      const bool is_read = step.executor().while_visible(step.op, [&] {
        return step.executor()
            .thread(warp, lane)
            .read(result, std::as_writable_bytes(std::span(&base, 1)));
      });
      if (auto block = is_read ? step.executor().launch.objects.find(base) : std::nullopt) {
        objects_.add(std::make_shared<TrackedObject>(std::move(*block), step.site()));
      }
    }
  }
}

void UndefinedFlow::on_service(const Step& step, std::string_view name, bool is_done) {
  const ir::Instruction& call = step.executor().frame().code->function->body[step.op->origin];
  if (const uint32_t size = device::DeviceRuntime::result_bytes(name); size != 0 && is_done) {
    return on_result(step, call, size, name.ends_with("Malloc"));
  }
  const bool frees =
      !is_done && (name == "free" || name == "__cudaCDP2Free") && call.sources.size() == 2;
  const bool allocates = is_done && name.ends_with("malloc") && !call.results.empty();
  for (uint32_t warp = step.cursor.first; (frees || allocates) && warp < step.cursor.end; ++warp) {
    for (const uint32_t lane : engine::SetBits(step.cursor.active[warp])) {
      const Address address =
          variable_value(step, frees ? call.sources[1] : call.results[0], {warp, lane});
      if (frees) {
        const std::shared_ptr<TrackedObject> block = objects_.find(address);
        if (block && block->malloc_site != Site::None) objects_.remove(address);
      } else if (auto block = step.executor().launch.objects.find(address)) {
        objects_.add(std::make_shared<TrackedObject>(std::move(*block), step.site()));
      }
    }
  }
}

}  // namespace wg::check
