#include "engine/decode/passes.h"
#include "engine/kernel.h"

namespace wg::engine {
namespace {

using ir::Opcode;
using Kind = ir::Operand::Kind;

// False if the operand names a shared variable for which the kernel has no room: one of a function
// that it reaches only through a pointer made elsewhere.
bool resolve(ir::Operand& operand, const ir::Function& function, const Kernel& kernel) {
  if (operand.kind == Kind::Function) {
    operand = ir::Operand::immediate(function_address(operand.index));
    return true;
  }
  const bool in_module = operand.kind == Kind::ModuleVariable;
  if (!in_module && operand.kind != Kind::FunctionVariable) return true;
  const ir::Variable& variable = in_module ? kernel.module().ir->variables()[operand.index]
                                           : function.variables[operand.index];
  std::optional<Address> address;
  if (variable.space == ir::Space::Local) return !in_module;
  if (variable.space == ir::Space::Shared) {
    address = kernel.shared_address(variable);
  } else if (variable.space == ir::Space::Arguments) {
    address = kWindowOrigin + variable.offset;
  } else if (in_module) {
    address = kernel.module().variable_addresses[operand.index];
  }
  if (address) operand = ir::Operand::immediate(*address + operand.value);
  return address.has_value();
}

// Where blocks can reach one another's memory, a pointer says whose it is, as on hardware.
bool takes_shared_address(const ir::Instruction& instruction, const ir::Function& function,
                          const Kernel& kernel) {
  const bool takes = instruction.opcode == Opcode::Move || instruction.opcode == Opcode::ToGeneric;
  if (!takes || !kernel.may_run(Opcode::MapShared)) return false;
  const ir::Operand& source = instruction.sources[0];
  if (source.kind == Kind::FunctionVariable)
    return function.variables[source.index].space == ir::Space::Shared;
  return source.kind == Kind::ModuleVariable &&
         kernel.module().ir->variables()[source.index].space == ir::Space::Shared;
}

void add_cluster_window(ir::Instruction& move) {
  move.opcode = Opcode::Add;
  move.type = ir::bits_of(move.type) == 64 ? ir::Type::U64 : ir::Type::U32;
  move.sources.push_back(ir::Operand::builtin(ir::Builtin::ClusterWindow));
}

void lower_conversion(ir::Instruction& conversion) {
  const Address window = window_of(conversion.space);
  const bool to_generic = conversion.opcode == Opcode::ToGeneric;
  ir::Operand& source = conversion.sources[0];
  conversion.type = ir::Type::U64;
  conversion.space = ir::Space::Generic;
  if (source.kind == Kind::Immediate) {
    source.value += to_generic ? window : -window;
    conversion.opcode = Opcode::Move;
  } else if (window == 0) {
    conversion.opcode = Opcode::Move;
  } else {
    conversion.opcode = Opcode::Add;
    conversion.sources.push_back(ir::Operand::immediate(to_generic ? window : -window));
  }
}

}  // namespace

void resolve_addresses(Draft& draft, const Kernel& kernel) {
  for (BasicBlock& block : draft.blocks) {
    for (Step& step : block.steps) {
      ir::Instruction& instruction = step.instruction;
      if (instruction.opcode == Opcode::Call) continue;
      const bool needs_window = takes_shared_address(instruction, *draft.code.function, kernel);
      bool resolved = true;
      for (ir::Operand& source : instruction.sources) {
        resolved &= resolve(source, *draft.code.function, kernel);
      }
      if (!resolved) {
        refuse(step);
      } else if (instruction.opcode == Opcode::ToGeneric ||
                 instruction.opcode == Opcode::FromGeneric) {
        lower_conversion(instruction);
      }
      if (resolved && needs_window) add_cluster_window(instruction);
    }
  }
}

}  // namespace wg::engine
