#include "check/memory/stray_finding.h"

#include <fmt/core.h>

#include "device/reach.h"

namespace wg::check {
namespace {

using device::bytes_text;
using engine::Fault;
using engine::MemoryObject;

// Nobody misses the start of an array by this many items through a slip of one row.
constexpr int64_t kSuspiciouslyNegative = -(1 << 14);
constexpr int64_t kWordValues = int64_t{1} << 32;

std::string space_name(const Fault::Access& access, report::Kind kind) {
  if (kind == report::Kind::HostPointer) return "host";
  switch (access.nearest ? access.nearest->space : engine::space_of(access.address)) {
    case ir::Space::Shared:
      return "shared";
    case ir::Space::Local:
      return "local";
    case ir::Space::Constant:
    case ir::Space::Arguments:
      return "constant";
    default:
      return "global";
  }
}

std::string name_in(const LaunchScene& launch, const MemoryObject& object) {
  const bool is_global = engine::space_of(object.base) == ir::Space::Global;
  return is_global ? launch.scene.name_of(object) : object.name;
}

// Returns whether the index looks like one that wrapped round.
bool explain_overflow(const Fault::Access& access, report::Finding& finding) {
  const int64_t index = static_cast<int64_t>(access.address - access.nearest->base) / access.size;
  if (index <= kSuspiciouslyNegative && index >= -kWordValues) {
    finding.notes.emplace_back(
        "the index is far below zero, as when a 32-bit product or sum overflows");
    // The true index is 2^32 higher, and only a vast array has that.
    finding.help =
        access.nearest->size / access.size > static_cast<uint64_t>(index + kWordValues)
            ? "compute the index in 64 bits: cast one factor to size_t before multiplying"
            : "check the values that the index is computed from; if only a step on the way "
              "overflows, cast one factor to size_t";
  } else if (index >= kWordValues / 2 && index < kWordValues) {
    finding.notes.push_back(fmt::format(
        "the index is {} as a signed number: it went below zero or overflowed, in 32 bits",
        index - kWordValues));
    finding.help = "check the subtractions from unsigned values, such as threadIdx.x - 1";
  } else {
    return false;
  }
  return true;
}

void explain_dynamic_size(const LaunchScene& launch, const StrayGroup& group,
                          report::Finding& finding) {
  const Fault::Access& access = *group.first.fault.access;
  const auto variables = launch.launch.kernel().shared_variables();
  const MemoryObject& object = *access.nearest;
  if (object.space != ir::Space::Shared || !variables.back().variable->is_dynamic ||
      object.base != engine::kSharedWindow + variables.back().address ||
      access.address < object.base) {
    return;
  }
  const uint64_t needed = group.end - object.base;
  finding.notes.push_back(
      fmt::format("the launch gave {} of dynamic shared memory, and this line needs at least {}",
                  bytes_text(object.size), needed));
  if (needed == object.size * access.size) {
    finding.help = fmt::format(
        "the third value in <<<...>>> counts bytes, not elements: multiply it by {}", access.size);
  } else if (object.size != 0) {
    finding.help = "check the index, and the size in bytes that is the third value in <<<...>>>";
  }
}

void explain_landing(const LaunchScene& launch, const Stray& stray, const Neighbours& neighbours,
                     report::Finding& finding) {
  const Fault::Access& access = *stray.fault.access;
  const MemoryObject& object = *access.nearest;
  const bool is_far = object.distance_to(access.address) > std::max<uint64_t>(object.size, 4096);
  if (!explain_overflow(access, finding) && is_far) {
    finding.notes.emplace_back(
        "that is far away: look for a wrong stride, an offset added twice, or an unset index");
  }
  if (object.space == ir::Space::Local && stray.is_guess) {
    finding.notes.emplace_back(
        "the pointer may also be to a local of a function that has returned");
  } else if (!stray.lands_in.empty() && stray.lands_in != object.name) {
    finding.notes.push_back("it lands in " + stray.lands_in);
  } else if (const auto hit = stray.shared_neighbour ? stray.shared_neighbour
                                                     : neighbours.hit_by(object, access.address)) {
    finding.notes.push_back(
        fmt::format("on a GPU it would probably land in a neighbour, {}, with no error",
                    name_in(launch, *hit)));
  }
}

bool takes_reference(const engine::Kernel& kernel) {
  const std::string signature = ir::demangle(kernel.entry().name);
  return signature.find("&,") != std::string::npos || signature.ends_with("&)");
}

// In items of the access's size, if the object is a whole number of those.
std::optional<report::Element> element_of(const Fault::Access& access) {
  const MemoryObject& object = *access.nearest;
  const auto offset = static_cast<int64_t>(access.address - object.base);
  const auto size = static_cast<int64_t>(access.size);
  if (object.retired || size == 0 || offset % size != 0 || object.size % size != 0) return {};
  return report::Element{offset / size, object.size / size};
}

report::Finding describe_dangling_local(const Fault::Access& access) {
  return {.kind = report::Kind::UseAfterFree,
          .message = fmt::format("{} of {} in {}, which has returned", device::verb_of(access.kind),
                                 bytes_text(access.size), access.nearest->name),
          .help = "a function's locals end when it returns; let the caller own the variable"};
}

}  // namespace

report::Finding describe_strays(const LaunchScene& launch, const StrayGroup& group,
                                const Neighbours& neighbours) {
  const Stray& stray = group.first;
  Fault fault = stray.fault;
  Fault::Access& access = *fault.access;
  const bool is_dangling =
      access.nearest && access.nearest->retired && access.nearest->space == ir::Space::Local;
  if (access.nearest && !is_dangling) access.nearest->name = name_in(launch, *access.nearest);

  report::Finding finding = is_dangling
                                ? describe_dangling_local(access)
                                : device::to_finding(device::diagnose(fault, stray.pointee));
  finding.kind = stray.kind;
  finding.count = group.count;
  finding.places = {
      launch.place(role_of(access.kind), device::verb_of(access.kind), stray.site, fault.thread)};
  finding.memory = {space_name(access, finding.kind), access.nearest ? access.nearest->name : "",
                    access.address, access.size};
  if (access.nearest && !device::is_out_of_reach(*access.nearest) &&
      finding.kind == report::Kind::OutOfBounds && fault.kind == Fault::Kind::OutOfBounds) {
    finding.element = element_of(access);
    explain_landing(launch, stray, neighbours, finding);
    explain_dynamic_size(launch, group, finding);
  }
  if (finding.kind == report::Kind::HostPointer && takes_reference(launch.launch.kernel())) {
    finding.notes.emplace_back(
        "the kernel has a reference parameter, which passes an address on the host; take it by "
        "value");
  }
  if (group.ended_launch) {
    finding.notes.emplace_back("its block kept making bad accesses, so the launch was ended");
  }
  return finding;
}

}  // namespace wg::check
