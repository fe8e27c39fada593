// A cluster's barrier, and the instructions about addresses in its blocks.
#pragma once

#include "engine/block.h"

namespace wg::engine {

[[nodiscard]] Meaning cluster_meaning(const ir::Instruction& instruction);

// Opens the barrier if every live thread of the block's cluster has arrived.
void open_cluster_barrier(Block& block);

// For a block none of whose threads can run: whether another block may yet let some go on.
[[nodiscard]] bool awaits_its_cluster(const Block& block);

}  // namespace wg::engine
