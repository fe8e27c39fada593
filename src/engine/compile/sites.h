// How compiled code reaches memory.
//
// Accesses that differ only in a constant offset form a site, and share one bounds check. A site is
// bound to the object that it last reached. Compiled code gives up when a lane leaves that object,
// and then the site is bound anew, or the ops' own handlers take over and find the fault.
#pragma once

#include <optional>
#include <vector>

#include "engine/effects/addressing.h"
#include "engine/executor.h"

namespace wg::engine::compile {

// What is expected of an op in a slice, which is as many lanes as a vector has words. When a guess
// is wrong too often, the op moves down this list.
enum class Shape : uint8_t {
  Run,       // Each lane's access follows its neighbour's.
  OnePlace,  // All are at one address.
  Scattered,
  Uncompiled,  // It is left to its handler. Arithmetic has only this and the first.
};

// How many lanes a slice has.
[[nodiscard]] uint32_t slice_lanes();

// A plain load or store, or an integer atomic whose result is not used.
struct Access {
  // Nothing for any other op.
  [[nodiscard]] static std::optional<Access> of(const Op& op);

  // Whether a write of one may change what the other reads or writes.
  [[nodiscard]] bool may_overlap(const Access& other) const;
  // Between the address values of neighbours in a run; 0 if there can be none.
  [[nodiscard]] uint32_t step() const { return size >> form.shift; }
  // The bits of an address value's depth that would make the access misaligned.
  [[nodiscard]] uint32_t misaligned() const { return (size - 1) >> form.shift; }

  AccessKind kind = AccessKind::Read;
  Addressing form;
  uint32_t size = 0;  // Of each lane's.
  Slot address;
  Slot base;
  int64_t offset = 0;
  std::span<const Slot> elements;
};

struct Site {
  const Op* op = nullptr;  // The one with the lowest offset.
  Access access;           // That op's.
  uint32_t extent = 0;     // From there to the highest offset.
};

// The sites of a range of ops.
class Sites {
 public:
  static constexpr size_t kMost = 12;

  // Call for each op in turn. False if it would take one site too many.
  bool add(const Op& op);
  // The ops that follow may run without those so far.
  void end_block() { open_.clear(); }

  [[nodiscard]] std::span<const Site> all() const { return sites_; }
  // The op counts from the first that was added.
  [[nodiscard]] std::optional<size_t> site_of(size_t op) const { return site_of_[op]; }

 private:
  std::vector<Site> sites_;
  std::vector<size_t> open_;  // Those whose address row still holds the same values.
  std::vector<std::optional<uint8_t>> site_of_;
};

// A lane is in reach if its depth, `value - lowest` in the lanes' own width, is below `count` and
// has no misaligned bit. Its access is then at `data + (depth << shift)`.
struct Binding {
  std::byte* data = nullptr;
  uint64_t lowest = 0;
  uint64_t count = 0;

  bool operator==(const Binding&) const = default;
};

// Its count is 0 unless compiled code may use what lies at that address value.
[[nodiscard]] Binding bind(const Cursor& cursor, const Site& site, uint64_t value);

// What one piece of compiled code and its caller share, on one worker.
struct alignas(64) Workspace {
  static constexpr size_t kMostExits = 4;

  std::array<uint64_t, 16> values;  // The address values at the latest site, in their own width.
  uint64_t owner;
  uint64_t epoch;
  uint32_t calls;     // Since it last gave up.
  uint32_t position;  // The slice at which it gave up; in a lane loop, the lanes that are left.
  std::array<LaneMask, kMostExits> exits;  // The lanes that left a lane loop by each way.
  std::array<Binding, Sites::kMost> bindings;
};

// A site that writes where another is bound to read.
[[nodiscard]] const Site* find_update(const Sites& sites, const Workspace& workspace);

// A number that no other owner of workspaces has.
[[nodiscard]] uint64_t new_owner();

inline constinit thread_local std::array<Workspace*, 512> recent_workspaces{};
[[nodiscard]] Workspace& renewed_workspace(uint64_t owner, uint64_t epoch);

// This thread's. It keeps its bindings for as long as they hold.
[[nodiscard]] inline Workspace& workspace_of(uint64_t owner, const Executor& executor) {
  Workspace* recent = recent_workspaces[owner % recent_workspaces.size()];
  const bool holds =
      recent != nullptr && recent->owner == owner && recent->epoch == executor.epoch();
  return holds ? *recent : renewed_workspace(owner, executor.epoch());
}

// Counts how often an op's slices break each shape.
class ShapeTally {
 public:
  // Call before the op runs.
  void observe(const Cursor& cursor, const Op& op, const Access& access);
  [[nodiscard]] Shape likeliest() const;

 private:
  uint32_t slices_ = 0;
  uint32_t not_runs_ = 0;
  uint32_t not_one_place_ = 0;
  uint32_t unbound_ = 0;
};

}  // namespace wg::engine::compile
