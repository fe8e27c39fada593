// Works out one thread's bulk copy from its operands, and finds what is wrong with it.
#pragma once

#include <optional>
#include <string>

#include "engine/bulk/bulk_copy.h"
#include "engine/fault.h"
#include "engine/memory_map.h"

namespace wg::engine {

struct BulkSlots {
  enum : uint8_t { kTo, kFrom, kBarrier, kBlocks, kSize };
  // A TensorCopy's others.
  enum : uint8_t { kTile = kTo, kMap = kFrom, kCoordinates = kSize, kOffsets = kCoordinates + 5 };
};

// The running lanes of a warp, less those whose plain store is the same as the lane's before them.
// CUTLASS has a whole warp issue each store.
[[nodiscard]] LaneMask lanes_that_copy(const Cursor& cursor, const Op* op, uint32_t warp);

class CopyPlanner {
 public:
  CopyPlanner(Cursor& cursor, const Op* op, uint32_t warp, uint32_t lane);

  BulkCopy copy;
  bool flushes = false;          // A sum of floats takes subnormals for zero.
  std::optional<Fault> fault;    // It ends the launch, and `copy` means nothing.
  std::optional<Fault> warning;  // The first bytes that are left out.

 private:
  template <typename T>
  [[nodiscard]] T operand(size_t slot) const;
  void plan_range();
  void plan_tensor();
  void add(BulkCopy::Run run);
  void address_blocks();
  bool is_aligned(AccessKind kind, Address address, uint32_t size, uint32_t alignment);
  // How many of the bytes, from the first on, can be reached. Notes what is wrong if none can.
  uint32_t reachable(AccessKind kind, Address address, uint32_t size);
  [[nodiscard]] Fault fault_at(Fault::Kind kind, Fault::Access access) const;
  void refuse(std::string why);

  Cursor& cursor_;
  const Op* op_;
  Executor& executor_;
  Span source_;  // The objects that the last run was in.
  Span target_;
};

}  // namespace wg::engine
