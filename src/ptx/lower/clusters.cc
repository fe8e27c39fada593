// The instructions by which the blocks of a cluster reach one another, and those between grids.
#include <utility>

#include "ptx/lower/access.h"
#include "ptx/lower/lowerings.h"
#include "ptx/lower/modifier_tables.h"

namespace wg::ptx {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Order;
using ir::Scope;
using ir::Type;

}  // namespace

void lower_cluster_barrier(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  statement.require_operands(0);
  modifiers.take("aligned");
  if (modifiers.take("arrive")) {
    const Order order = modifiers.take(kOrders).value_or(Order::Release);
    return builder.emit({.opcode = Opcode::ClusterArrive, .order = order, .scope = Scope::Cluster});
  }
  require(modifiers.take("wait"));
  modifiers.take("acquire");
  builder.emit({.opcode = Opcode::ClusterWait});
  builder.emit({.opcode = Opcode::ClusterAcquire});
}

void lower_cluster_address(Statement& statement, Builder& builder) {
  const bool maps = statement.opcode == "mapa";
  statement.require_operands(maps ? 3 : 2);
  const Type type = statement.modifiers.take_type();
  Instruction instruction{
      .opcode = maps ? Opcode::MapShared : Opcode::SharedRank,
      .type = type,
      .space = statement.modifiers.take("shared::cluster") ? ir::Space::Shared : ir::Space::Generic,
      .results = {builder.result(statement.operands[0])},
      .sources = {builder.source(statement.operands[1], type)}};
  require(type == Type::U64 || (type == Type::U32 && instruction.space == ir::Space::Shared));
  if (maps) instruction.sources.push_back(builder.source(statement.operands[2], Type::U32));
  builder.emit(std::move(instruction));
}

// The plain instruction, and then its bytes counted at the barrier.
void lower_signalling(Lowering plain, Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  statement.require_operands(3);
  modifiers.take("mbarrier::complete_tx::bytes");
  const Term barrier = statement.operands.back();
  statement.operands.pop_back();
  Modifiers copy = modifiers;
  const uint32_t bytes = ir::bytes_of(copy.take_type()) * copy.take(kVectorLengths).value_or(1);
  plain(statement, builder);
  Instruction complete{.opcode = Opcode::PhaseComplete,
                       .type = Type::B64,
                       .order = Order::Release,
                       .scope = Scope::Cluster};
  take_address(complete, copy, barrier, builder);
  complete.sources.push_back(ir::Operand::immediate(bytes));
  builder.emit(std::move(complete));
}

// A kernel starts only when those before it have ended, so both of these are for checkers alone.
void lower_grid_dependency(Statement& statement, Builder& builder) {
  if (statement.modifiers.take("launch_dependents")) return;
  require(statement.modifiers.take("wait"));
  builder.emit({.opcode = Opcode::GridWait});
}

}  // namespace wg::ptx
