// Checks the places where threads meet, and counts them for the search for races.
#pragma once

#include "instrument/marks.h"

namespace wg::instrument {

// These write the statement too.
void put_barrier(Writer& writer, Marks& marks, const Statement& statement);
void put_warp_call(Writer& writer, Marks& marks, const Statement& statement);

// Whether all of a block's threads promise to reach this very instruction.
[[nodiscard]] bool binds_block(const Provenances& provenances, const Statement& statement);

}  // namespace wg::instrument
