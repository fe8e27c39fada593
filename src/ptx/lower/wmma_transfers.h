// wmma.load and wmma.store, as the loads and stores that each lane makes of its own elements.
#pragma once

#include "ptx/lower/builder.h"
#include "ptx/lower/statement.h"

namespace wg::ptx {

void lower_wmma_transfer(ir::Opcode load_or_store, Statement& statement, Builder& builder);

}  // namespace wg::ptx
