#include "engine/memory_map.h"

#include <algorithm>
#include "engine/cluster.h"

#include "engine/shared_name.h"

namespace wg::engine {
namespace {

// The variable whose area of the shared space is closest. Null if the kernel has none.
const SharedVariable* shared_variable_near(const Kernel& kernel, Address address) {
  const std::span<const SharedVariable> variables = kernel.shared_variables();
  if (variables.empty() || is_in_absent_block(address)) return nullptr;
  return &variables[std::clamp<uint64_t>(area_near(address), 1, variables.size()) - 1];
}

// As it is seen from the window that `address` is in.
Span span_of(const LaunchContext& launch, Owned owned, const SharedVariable& shared,
             Address address) {
  const ir::Variable& variable = *shared.variable;
  return {kSharedWindow + shared.address + (address - owned.address),
          variable.is_dynamic ? launch.config.dynamic_shared_bytes : variable.size,
          bytes_of(owned.block->shared) + shared.offset(), true};
}

Span argument_span(const LaunchContext& launch) {
  return {kArgumentWindow + kWindowOrigin, launch.kernel.entry().argument_bytes,
          bytes_of(launch.arguments)};
}

MemoryObject object_of(const Span& span, ir::Space space, std::string name) {
  return {.base = span.base,
          .size = span.size,
          .data = span.data,
          .space = space,
          .name = std::move(name)};
}

}  // namespace

// "f(int*)::tile" is known to its author as `tile`.
std::string shared_name(const ir::Variable& variable) {
  const std::string name = ir::demangle(variable.name);
  const size_t scope = name.rfind("::");
  return (variable.is_dynamic ? "dynamic shared `" : "shared `") +
         name.substr(scope == std::string::npos ? 0 : scope + 2) + "`";
}

Span span_at(const LaunchContext& launch, Block& block, Address address) {
  Span span;
  const ir::Space space = space_of(address);
  if (space == ir::Space::Global) return launch.objects.span_at(address);
  if (space == ir::Space::Arguments) span = argument_span(launch);
  if (space == ir::Space::Shared) {
    const Owned owned = owner_of(block, address);
    const SharedVariable* shared = shared_variable_near(launch.kernel, owned.address);
    if (shared != nullptr) span = span_of(launch, owned, *shared, address);
  }
  return holds(span, address, 1) ? span : Span{};
}

std::optional<MemoryObject> nearest_object(const LaunchContext& launch, Block& block,
                                           Address address, uint32_t stack_top) {
  const ir::Space space = space_of(address);
  if (space == ir::Space::Global) return launch.objects.nearest(address);
  if (space == ir::Space::Arguments) {
    return object_of(argument_span(launch), space, "the kernel's arguments");
  }
  if (space == ir::Space::Local) {
    return object_of({kLocalWindow + kWindowOrigin, stack_top}, space, "the thread's local memory");
  }
  const Owned owned = owner_of(block, address);
  const SharedVariable* shared = shared_variable_near(launch.kernel, owned.address);
  if (shared == nullptr) return std::nullopt;
  const std::string whose = owned.block == &block ? "" : "another block's ";
  return object_of(span_of(launch, owned, *shared, address), space,
                   whose + shared_name(*shared->variable));
}

bool is_tolerated(const LaunchContext& launch, Address address, const MemoryObject& nearest) {
  if (nearest.retired) return false;
  if (nearest.space != ir::Space::Shared) return nearest.distance_to(address) <= kToleratedDistance;
  const Address area = nearest.base >> SharedVariable::kSpacingBits << SharedVariable::kSpacingBits;
  const auto offset = static_cast<int64_t>(address - area);
  constexpr int64_t kGranule = 128;  // Hardware gives a block whole multiples of this.
  return offset >= -kToleratedBeforeShared &&
         offset < (launch.shared_bytes() + kGranule - 1) / kGranule * kGranule;
}

}  // namespace wg::engine
