#include "check/memory/stray.h"

#include <fmt/core.h>

#include <algorithm>

#include "device/reach.h"
#include "device/services/device_runtime.h"
#include "device/services/source_frames.h"
#include "engine/cluster.h"
#include "engine/effects/addressing.h"
#include "engine/effects/lane_memory.h"
#include "ir/alignment.h"

namespace wg::check {
namespace {

using device::Pointee;
using engine::Address;
using engine::Fault;
using engine::MemoryObject;

// A pointer argument may lie this far outside pinned memory and still be meant for it.
constexpr uint64_t kPinnedSlack = 256;

std::string local_name(const ir::Function& function, std::string_view variable) {
  const std::string owner = device::short_function_name(function.name);
  if (variable.empty()) return fmt::format("the local variables of {}()", owner);
  return fmt::format("local `{}` of {}()", variable, owner);
}

MemoryObject argument_object(const PointerOrigin& argument) {
  const ir::Function& kernel = *argument.function;
  const uint64_t offset = argument.address - engine::kArgumentWindow - engine::kWindowOrigin;
  const auto number = std::ranges::count_if(
      kernel.parameters, [&](uint32_t each) { return kernel.variables[each].offset <= offset; });
  return {
      .base = argument.address,
      .size = argument.size,
      .space = ir::Space::Arguments,
      .name = fmt::format("argument {} of {}()", number, device::short_function_name(kernel.name))};
}

MemoryObject local_object(const engine::Executor& executor, const PointerOrigin& local) {
  return {.base = base_of(executor, local),
          .size = local.size,
          .space = ir::Space::Local,
          .name = local_name(*local.function, local.name)};
}

std::optional<MemoryObject> nearest_to(const Step& step, Address address) {
  return engine::nearest_object(step.executor().launch, step.block(), address,
                                step.executor().frame().stack_top);
}

// What one origin says of the pointer. The object is set for Pointee::Nearest.
std::pair<Pointee, std::optional<MemoryObject>> pointee_of(const Step& step,
                                                           const PointerOrigin& origin) {
  if (origin.kind == PointerOrigin::Kind::Returned) return {};
  if (origin.kind == PointerOrigin::Kind::Local) {
    return {Pointee::Nearest, local_object(step.executor(), origin)};
  }
  if (origin.kind == PointerOrigin::Kind::Argument) {
    return {Pointee::Nearest, argument_object(origin)};
  }
  const Address start = origin.address;
  if (start == 0) return {Pointee::Null, {}};
  std::optional<MemoryObject> object = nearest_to(step, start);
  const bool is_devices = start >= engine::kAddressSpaceBegin && start < engine::kAddressSpaceEnd;
  if (object && (is_devices || object->distance_to(start) <= kPinnedSlack)) {
    return {Pointee::Nearest, std::move(object)};
  }
  return {is_devices ? Pointee::Unknown : Pointee::Host, {}};
}

// Whether the engine knows all the variables of that space as one object.
bool holds_several(ir::Space space) {
  return space == ir::Space::Local || space == ir::Space::Arguments;
}

bool names_rank(const Step& step, Address address) {
  return engine::owner_of(step.block(), address).address != address;
}

// Of the objects that the pointer may come from, it takes the closest.
void attribute(const Step& step, std::span<const PointerOrigin> origins, Stray& stray) {
  Fault::Access& access = *stray.fault.access;
  access.nearest = nearest_to(step, access.address);
  const bool is_inside = access.nearest && access.nearest->contains(access.address);
  if ((is_inside && !holds_several(access.nearest->space)) || names_rank(step, access.address)) {
    stray.pointee = Pointee::Nearest;
    return;
  }
  std::optional<MemoryObject> best;
  for (const PointerOrigin& origin : origins) {
    auto [pointee, object] = pointee_of(step, origin);
    if (!object && origins.size() > 1) return;
    stray.pointee = pointee;
    if (object &&
        (!best || object->distance_to(access.address) < best->distance_to(access.address))) {
      best = std::move(object);
    }
  }
  if (best || stray.pointee != Pointee::Unknown) access.nearest = std::move(best);
}

Fault::Kind kind_of(const Fault::Access& access, ir::Space space) {
  if (!engine::can_reach(space, access.address)) return Fault::Kind::WrongSpace;
  const std::optional<MemoryObject>& object = access.nearest;
  if (!object || object->retired ||
      object->distance_to(access.address) > engine::kToleratedDistance) {
    return Fault::Kind::OutOfBounds;
  }
  if (access.address % access.size != 0) return Fault::Kind::Misaligned;
  return engine::holds({object->base, object->size}, access.address, access.size)
             ? Fault::Kind::ReadOnly
             : Fault::Kind::OutOfBounds;
}

std::string local_at(const engine::Executor& executor, Address address, FunctionIndex& index) {
  const engine::Frame* frame = &executor.frame();
  const uint64_t offset = engine::stack_offset(address);
  if (offset >= frame->stack_top) return {};
  while (offset < frame->stack_base) frame = &executor.gang().frames[frame->caller];
  const ir::Function& function = *frame->code->function;
  for (const ptx::FrameVariable& variable : index.of(executor.launch.kernel, function).variables) {
    if (offset - frame->stack_base - variable.offset < variable.size) {
      return local_name(function, variable.name);
    }
  }
  return {};
}

// A GPU has the kernel's own variables in the order of their declarations, and dynamic memory last.
std::vector<engine::SharedVariable> in_gpu_order(const engine::Kernel& kernel) {
  const std::vector<ir::Variable>& own = kernel.entry().variables;
  const std::span<const engine::SharedVariable> shared = kernel.shared_variables();
  std::vector<engine::SharedVariable> ordered(shared.begin(), shared.end());
  std::ranges::stable_sort(ordered, {}, [&](const engine::SharedVariable& one) {
    const auto is_it = [&](const ir::Variable& variable) { return &variable == one.variable; };
    return std::pair(one.variable->is_dynamic, std::ranges::find_if(own, is_it));
  });
  return ordered;
}

std::optional<MemoryObject> shared_neighbour(const Step& step, const Fault::Access& access) {
  std::vector<std::pair<uint64_t, MemoryObject>> layout;
  uint64_t end = 0;
  uint64_t offset = 0;
  for (const engine::SharedVariable& shared : in_gpu_order(step.executor().launch.kernel)) {
    std::optional<MemoryObject> object = nearest_to(step, engine::kSharedWindow + shared.address);
    if (!object) continue;
    const uint64_t start = ir::round_up(end, shared.variable->alignment);
    end = start + object->size;
    if (object->base == access.nearest->base) {
      offset = start + (access.address - object->base);
    } else {
      layout.emplace_back(start, std::move(*object));
    }
  }
  for (const auto& [start, object] : layout) {
    if (offset - start < object.size) return object;
  }
  return std::nullopt;
}

}  // namespace

Address base_of(const engine::Executor& executor, const PointerOrigin& local) {
  return engine::kLocalWindow + engine::kWindowOrigin +
         outer_frame(executor, local.outwards).stack_base + local.address;
}

Stray examine_stray(const Step& step, const engine::GangAccess& access, Address address,
                    std::span<const PointerOrigin> origins, FunctionIndex& index) {
  Stray stray{.fault = {.kind = Fault::Kind::OutOfBounds,
                        .access = Fault::Access{access.kind, address, access.size}},
              .site = step.site()};
  Fault::Access& bad = *stray.fault.access;
  if (engine::is_in_absent_block(address)) stray.fault.kind = Fault::Kind::AbsentBlock;
  if (device::is_lost_pointer(address) || engine::is_in_absent_block(address)) return stray;
  const bool is_local = engine::space_of(address) == ir::Space::Local;
  const auto has_returned = [](const PointerOrigin& origin) {
    return origin.kind == PointerOrigin::Kind::Returned;
  };
  if (is_local && !origins.empty() && std::ranges::all_of(origins, has_returned)) {
    bad.nearest = {.space = ir::Space::Local,
                   .retired = true,
                   .name = local_name(*origins[0].function, origins[0].name)};
    stray.kind = report::Kind::UseAfterFree;
    return stray;
  }

  attribute(step, origins, stray);
  if (stray.pointee == Pointee::Unknown) {
    stray.is_guess = true;
    stray.pointee = device::guess_pointee(address, bad.nearest);
  }
  if (stray.pointee != Pointee::Nearest) bad.nearest.reset();
  const ir::Space space = engine::space_of(address);
  if (bad.nearest && space != ir::Space::Global && space == engine::space_of(bad.nearest->base)) {
    // Addresses in a window have 32 bits, so one before its start wraps round.
    bad.address = bad.nearest->base + static_cast<int32_t>(address - bad.nearest->base);
  }
  stray.fault.kind = kind_of(bad, engine::Addresses(step.cursor, step.op, access.which).space());
  stray.kind = device::to_finding(device::diagnose(stray.fault, stray.pointee)).kind;
  if (!stray.is_guess && bad.nearest && bad.nearest->retired &&
      !device::is_out_of_reach(*bad.nearest)) {
    stray.kind = report::Kind::UseAfterFree;
  }
  if (is_local) stray.lands_in = local_at(step.executor(), address, index);
  if (bad.nearest && bad.nearest->space == ir::Space::Shared && !names_rank(step, address)) {
    stray.shared_neighbour = shared_neighbour(step, bad);
  }
  return stray;
}

}  // namespace wg::check
