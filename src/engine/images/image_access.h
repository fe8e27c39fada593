// What an op on images is about to do, for those who watch.
#pragma once

#include <optional>
#include <vector>

#include "engine/gang_access.h"

namespace wg::engine {

// As describe_accesses. The nth access has each lane's nth tap; only a Sample has any, and none has
// an address operand. The first also has all the strays, and is always there.
[[nodiscard]] std::span<const GangAccess> describe_texels(Cursor& cursor, const Op* op,
                                                          std::vector<GangAccess>& room);

// Why the lane is such a stray. Slow.
[[nodiscard]] Fault fault_of_texel(Cursor& cursor, const Op* op, uint32_t warp, uint32_t lane);

// Tells the executor's watcher of the texels that a Sample reads.
void announce_texels(Cursor& cursor, const Op* op);

}  // namespace wg::engine
