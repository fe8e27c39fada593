// Finds races in shared memory, by comparing each access with the last write and the last read of
// its bytes.
//
// Two accesses race if they have passed the same number of the block's barriers, unless, in one
// warp, __syncwarp has given the second a later time. Each writes its own cell before it reads the
// other kind, so of two that run at the same moment at least one sees the other.
#pragma once

#include "instrument/bounds.h"

namespace wg::instrument {

void race_check_before(Writer& writer, const Access& access, const Target& target);
// `unused` has a bit for each element of a load that nothing reads: compilers widen loads.
void race_check_after(Writer& writer, const Access& access, const Target& target, uint32_t unused);
// After a statement that commits asynchronous copies or waits for them. Others are passed over.
void count_copies(Writer& writer, const Statement& statement);

}  // namespace wg::instrument
