// What one thread's bulk or tensor copy moves, as runs of bytes.
//
// The engine makes each copy when it is issued, which is one of the times at which hardware may.
// It is for checkers to know that it could be made at any time until it has been waited for.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/address_space.h"
#include "engine/op.h"

namespace wg::engine {

struct BulkCopy {
  // Addresses are generic. Both sides lie inside one object each.
  struct Run {
    Address to = 0;
    Address from = 0;  // 0 for elements outside a tensor, which are filled in.
    uint32_t size = 0;
  };

  uint32_t warp = 0;  // In the gang.
  uint32_t lane = 0;
  std::vector<Run> runs;
  std::vector<Address> barriers;  // Each is told of `bytes`. Empty for a copy that joins a group.
  uint32_t bytes = 0;
  ir::Type type = ir::Type::None;  // Of the elements, where it matters.
  uint64_t filler = 0;             // Repeated over the runs that have no source.
};

[[nodiscard]] constexpr bool is_bulk_copy(ir::Opcode opcode) {
  return opcode == ir::Opcode::BulkCopy || opcode == ir::Opcode::TensorCopy;
}

[[nodiscard]] Meaning bulk_copy_meaning(const ir::Instruction& instruction);

// For such an op, which is about to run. What the op will fault on, or leave out with a warning,
// is not listed.
[[nodiscard]] std::vector<BulkCopy> describe_bulk_copies(Cursor& cursor, const Op* op);

}  // namespace wg::engine
