#include "engine/compile/sites.h"

#include <atomic>
#include <deque>

#include "engine/compile/row_liveness.h"
#include "engine/effects/effects.h"
#include "engine/effects/lane_memory.h"
#include "engine/vector_target.h"

namespace wg::engine::compile {
namespace {

using ir::Opcode;
using ir::Space;

constexpr int64_t kWidestSite = 1 << 16;
constexpr uint32_t kLargestAccess = 16;

bool is_simple_atomic(const Op& op) {
  using enum ir::Combine;
  const ir::Instruction& atomic = *op.instruction;
  return op.details[1] == 0 && ir::is_integer(atomic.type) && ir::bits_of(atomic.type) == 32 &&
         (atomic.combine == Add || atomic.combine == And || atomic.combine == Or ||
          atomic.combine == Xor);
}

bool is_plain_transfer(const Op& op) {
  return op.instruction->order == ir::Order::Plain && op.details[1] == 0;
}

bool can_share_site(const Site& site, const Access& access) {
  const Access& own = site.access;
  const int64_t distance = access.offset - own.offset;
  return own.kind == AccessKind::Read && access.kind == AccessKind::Read &&
         own.address == access.address && own.base == access.base && own.size == access.size &&
         own.form.lanes == access.form.lanes && own.form.shift == access.form.shift &&
         own.form.space == access.form.space && distance % own.size == 0 &&
         distance < kWidestSite && site.extent - distance < kWidestSite;
}

Address address_of(const Addresses& addresses, const Access& access, uint64_t value) {
  using enum Addressing::Lanes;
  if (access.form.lanes == Window) {
    return addresses.origin() - access.offset + static_cast<uint32_t>(value + access.offset);
  }
  if (access.form.lanes == Signed) value = int64_t{static_cast<int32_t>(value)};
  return addresses.origin() + (value << access.form.shift);
}

// Compiled atomics are plain arithmetic, so nobody else may be at their bytes.
Span span_to_bind(Executor& executor, const Op* op, const Access& access, Address address) {
  if (access.kind != AccessKind::Atomic)
    return usable_span(executor, address, access.kind, access.form.space);
  const AtomicTarget target(executor, op, address, access.form.space);
  return target.is_contended ? Span{} : target.span;
}

}  // namespace

uint32_t slice_lanes() { return vector_target() == VectorTarget::Avx512 ? 16 : 8; }

std::optional<Access> Access::of(const Op& op) {
  const ir::Instruction& instruction = *op.instruction;
  Access access;
  if (instruction.opcode == Opcode::Load && is_plain_transfer(op)) {
    access.elements = results_of(op);
  } else if (instruction.opcode == Opcode::Store && is_plain_transfer(op)) {
    access.kind = AccessKind::Write;
    access.elements = sources_of(op).subspan(2);
  } else if (instruction.opcode == Opcode::Atomic && is_simple_atomic(op)) {
    access.kind = AccessKind::Atomic;
    access.elements = sources_of(op).subspan(2, 1);
  } else {
    return std::nullopt;
  }
  access.form = Addressing::unpack(op.details[0]);
  access.size = ir::bytes_of(instruction.type) * access.elements.size();
  access.address = op.slots[access.form.first_slot];
  access.base = op.slots[access.form.first_slot + 1];
  access.offset = instruction.offset;
  if (access.size > kLargestAccess || access.form.space == Space::Local) return std::nullopt;
  return access;
}

bool Access::may_overlap(const Access& other) const {
  const auto is_read_only = [](Space space) {
    return space == Space::Constant || space == Space::Arguments;
  };
  const Space one = form.space;
  const Space two = other.form.space;
  const bool are_apart = is_read_only(one) || is_read_only(two) ||
                         (one == Space::Global && two == Space::Shared) ||
                         (one == Space::Shared && two == Space::Global);
  return !are_apart && (kind != AccessKind::Read || other.kind != AccessKind::Read);
}

bool Sites::add(const Op& op) {
  std::optional<uint8_t> index;
  if (const std::optional<Access> access = Access::of(op)) {
    for (const size_t open : open_) {
      if (!index && can_share_site(sites_[open], *access)) index = open;
    }
    if (!index && sites_.size() == kMost) return false;
    if (!index) {
      index = open_.emplace_back(sites_.size());
      sites_.push_back({&op, *access});
    }
    Site& site = sites_[*index];
    const int64_t highest = std::max(site.access.offset + site.extent, access->offset);
    if (access->offset < site.access.offset) site = {&op, *access};
    site.extent = highest - site.access.offset;
  }
  site_of_.push_back(index);
  for (const Slot result : results_of(op)) {
    std::erase_if(open_, [&](size_t open) { return sites_[open].access.address == result; });
  }
  return true;
}

Binding bind(const Cursor& cursor, const Site& site, uint64_t value) {
  const Access& access = site.access;
  const Addresses addresses(cursor, site.op);
  const Address address = address_of(addresses, access, value);
  Span span = span_to_bind(*cursor.executor, site.op, access, address);
  if (span.size <= site.extent) return {};
  span.size -= site.extent;
  const Reach reach = addresses.reach(span, address, access.size);
  if (reach.data == nullptr) return {};
  return {reach.data, reach.lowest, uint64_t{reach.range} + 1};
}

const Site* find_update(const Sites& sites, const Workspace& workspace) {
  const std::span<const Site> all = sites.all();
  const auto starts_in = [&](size_t site, size_t other) {
    const Binding& binding = workspace.bindings[other];
    const Access& access = all[other].access;
    const auto depth = static_cast<uint64_t>(workspace.bindings[site].data - binding.data);
    return workspace.bindings[site].count != 0 && binding.count != 0 &&
           depth < ((binding.count - 1) << access.form.shift) + all[other].extent + access.size;
  };
  for (size_t write = 0; write < all.size(); ++write) {
    for (size_t read = 0; all[write].access.kind != AccessKind::Read && read < write; ++read) {
      if (starts_in(write, read) || starts_in(read, write)) return &all[write];
    }
  }
  return nullptr;
}

uint64_t new_owner() {
  static std::atomic<uint64_t> owners = 0;
  return ++owners;
}

Workspace& renewed_workspace(uint64_t owner, uint64_t epoch) {
  thread_local std::deque<Workspace> made;
  Workspace*& workspace = recent_workspaces[owner % recent_workspaces.size()];
  if (workspace == nullptr) workspace = &made.emplace_back();
  workspace->owner = owner;
  workspace->epoch = epoch;
  for (Binding& binding : workspace->bindings) binding.count = 0;
  return *workspace;
}

void ShapeTally::observe(const Cursor& cursor, const Op& op, const Access& access) {
  const Addresses addresses(cursor, &op);
  const uint32_t width = slice_lanes();
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (uint32_t first = 0; first < kLanes; first += width) {
      const LaneMask lanes = cursor.active[warp] & ((1U << width) - 1) << first;
      if (lanes == 0) continue;
      const uint32_t leader = std::countr_zero(lanes);
      const Address start = addresses.at(warp, leader);
      bool is_run = access.step() != 0;
      bool is_one_place = true;
      for (const uint32_t lane : SetBits(lanes)) {
        const Address address = addresses.at(warp, lane);
        is_run &= address == start + (lane - leader) * access.size;
        is_one_place &= address == start;
      }
      ++slices_;
      not_runs_ += !is_run;
      not_one_place_ += !is_one_place;
      unbound_ += span_to_bind(*cursor.executor, &op, access, start).size == 0;
    }
  }
}

Shape ShapeTally::likeliest() const {
  constexpr uint32_t kOneIn = 64;
  const auto is_rare = [&](uint32_t count) { return count <= slices_ / kOneIn; };
  if (!is_rare(unbound_)) return Shape::Uncompiled;
  if (is_rare(not_runs_)) return Shape::Run;
  return is_rare(not_one_place_) ? Shape::OnePlace : Shape::Scattered;
}

}  // namespace wg::engine::compile
