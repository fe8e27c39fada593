// What a statement does to memory.
#pragma once

#include <string_view>
#include <vector>

#include "instrument/code.h"

namespace wg::instrument {

struct Access {
  Site::Kind kind = Site::Kind::Read;
  ir::Space space = ir::Space::Generic;  // As the instruction names it. Constant is Global.
  uint32_t operand = 0;                  // The address.
  uint32_t element = 0;                  // In bytes.
  uint32_t count = 1;
  uint32_t alignment = 1;
  const Operand* values = nullptr;  // What it stores, or combines with memory.
  const Operand* length = nullptr;  // A copy reads nothing where this is 0, or a true predicate.
  bool is_strong = false;           // Atomic with other strong accesses.
  bool is_volatile = false;
  bool is_asynchronous = false;

  [[nodiscard]] uint32_t size() const { return element * count; }
};

// Those that can be checked: none, one, or the two ends of an asynchronous copy.
[[nodiscard]] std::vector<Access> accesses_of(const Statement& statement);

// The statement reaches memory in a way that is not checked.
struct OpaqueAccess {
  std::string name;  // "ldmatrix"; empty if there is no such access.
  bool writes_shared = false;
  bool writes_global = false;
};
[[nodiscard]] OpaqueAccess opaque_access_of(const Statement& statement);

[[nodiscard]] bool is_block_barrier(const Statement& statement);
// An instruction whose last operand is a mask of lanes.
[[nodiscard]] bool is_warp_call(const Statement& statement);
// It orders accesses to shared memory, in a way that the search for races cannot follow.
[[nodiscard]] bool orders_opaquely(const Statement& statement);
// Checks that have been put off must be made before it.
[[nodiscard]] bool ends_run(const Statement& statement);

}  // namespace wg::instrument
