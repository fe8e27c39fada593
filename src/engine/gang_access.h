// The memory that an op is about to touch, cut into pieces that are each one range of bytes.
#pragma once

#include <span>

#include "engine/fault.h"
#include "engine/op.h"

namespace wg::engine {

// Neighbouring lanes of one warp, inside one live object that allows the access.
struct Piece {
  Address address = 0;        // Generic, of the first lane.
  std::byte* data = nullptr;  // Its bytes. Null in local memory, where each lane has its own.
  uint8_t warp = 0;           // In the gang.
  uint8_t lane = 0;
  uint8_t lanes = 1;
  uint8_t size = 0;    // Of each lane's access.
  uint8_t stride = 0;  // From one lane's address to the next: `size`, or 0 if there is only one.

  [[nodiscard]] uint32_t bytes() const { return size + stride * (lanes - 1U); }
  [[nodiscard]] LaneMask mask() const { return kAllLanes >> (kLanes - lanes) << lane; }
  [[nodiscard]] ir::Space space() const { return space_of(address); }
};

struct GangAccess {
  AccessKind kind = AccessKind::Read;
  uint32_t size = 0;  // Of each lane's access. A short asynchronous copy reads less.
  // The address is fixed in the running function's frame, and the op has no operand for it.
  bool is_in_frame = false;
  uint8_t which = 0;  // Otherwise Addresses(cursor, op, which) gives each lane's.
  // Lanes that are misaligned, outside every live object, or not allowed there. No piece has them.
  GangMask strays;
  bool is_in_one_object = false;  // It has pieces, and they are all known to be.

  [[nodiscard]] std::span<const Piece> pieces() const { return {storage.data(), count}; }

  size_t count = 0;
  std::array<Piece, size_t{kGangWarps} * kLanes> storage;  // In order of thread.
};

// Loads, stores, atomics, asynchronous copies, and the ops on phase barriers.
[[nodiscard]] constexpr bool touches_memory(ir::Opcode opcode) {
  using enum ir::Opcode;
  return opcode == Load || opcode == Store || opcode == Atomic || opcode == CopyAsync ||
         (opcode >= CopyArrive && opcode <= PhaseTest);
}

// For such an op, which is about to run. Returns how many accesses it makes: a copy reads, then
// writes.
size_t describe_accesses(Cursor& cursor, const Op* op, std::span<GangAccess, 2> accesses);

}  // namespace wg::engine
