#include "debug/symbols/location_rewriter.h"

#include <dwarf.h>

#include <algorithm>

namespace wg::debug {
namespace {

void push_slot(uint64_t offset, ByteWriter& out) {
  out.u8(DW_OP_fbreg).signed_leb(static_cast<int64_t>(offset));
}

void push_cell_value(const Cell& cell, ByteWriter& out) {
  out.u8(DW_OP_const8u).u64(cell.address()).u8(DW_OP_deref);
}

// The kernel's argument whose address is all that the register ever gets, or null. clang places a
// structure there, and does not say that the address is one in the space of arguments.
const ir::Variable* argument_addressed_by(const ir::Function& function, ir::Operand operand) {
  constexpr int kMostMoves = 8;
  for (int moves = 0; moves < kMostMoves && operand.is_register(); ++moves) {
    const auto writes = [&](const ir::Instruction& each) {
      return std::ranges::count(each.results, operand) != 0;
    };
    const auto only = std::ranges::find_if(function.body, writes);
    if (std::ranges::count_if(function.body, writes) != 1 || only->opcode != ir::Opcode::Move) {
      return nullptr;
    }
    operand = only->sources[0];
  }
  if (operand.kind != ir::Operand::Kind::FunctionVariable || operand.value != 0) return nullptr;
  const ir::Variable& variable = function.variables[operand.index];
  return variable.space == ir::Space::Arguments ? &variable : nullptr;
}

}  // namespace

LocationRewriter::LocationRewriter(const CodeImage& image, ptx::UnitId unit,
                                   const ir::Function* function)
    : image_(&image), unit_(unit), function_(function) {
  if (function == nullptr) return;
  for (uint32_t index = 0; index < function->registers.size(); ++index) {
    registers_.try_emplace(function->registers[index].name, index);
  }
  for (uint32_t index = 0; index < function->variables.size(); ++index) {
    variables_.try_emplace(function->variables[index].name, index);
  }
}

std::optional<ByteWriter> LocationRewriter::rewrite(
    const ptx::dwarf::Expression& expression) const {
  if (expression.empty()) return std::nullopt;
  ByteWriter out;
  for (auto at = expression.begin(); at != expression.end(); ++at) {
    const bool is_last = at + 1 == expression.end() || at[1].code == DW_OP_piece;
    switch (at->code) {
      case DW_OP_addr:
        if (!push_variable(at->name, is_last && at->operand == 0, out)) return std::nullopt;
        if (at->operand != 0) out.u8(DW_OP_plus_uconst).unsigned_leb(at->operand);
        break;
      case DW_OP_regx:
      case DW_OP_bregx: {
        const auto found = registers_.find(at->name);
        if (found == registers_.end()) return std::nullopt;
        const ir::Variable* argument =
            at->code == DW_OP_bregx
                ? argument_addressed_by(*function_, ir::Operand::reg(found->second))
                : nullptr;
        if (argument != nullptr && push_variable(argument->name, false, out)) {
          out.u8(DW_OP_plus_uconst).unsigned_leb(at->operand);
          break;
        }
        push_slot(register_offset(found->second), out);
        if (at->code == DW_OP_regx && is_last) break;
        out.u8(DW_OP_deref).u8(DW_OP_plus_uconst).unsigned_leb(at->operand);
        break;
      }
      case DW_OP_plus_uconst:
      case DW_OP_constu:
      case DW_OP_piece:
        out.u8(at->code).unsigned_leb(at->operand);
        break;
      case DW_OP_consts:
        out.u8(at->code).signed_leb(static_cast<int64_t>(at->operand));
        break;
      default:
        out.u8(at->code);
    }
  }
  return out;
}

bool LocationRewriter::push_variable(std::string_view name, bool whole, ByteWriter& out) const {
  const auto own = variables_.find(name);
  if (own == variables_.end()) {
    const std::optional<ir::Operand> symbol = image_->linked()->find_symbol(unit_, name);
    if (!symbol || symbol->kind != ir::Operand::Kind::ModuleVariable) return false;
    push_cell_value({image_->id(), std::nullopt, symbol->index}, out);
    return true;
  }
  const ir::Variable& variable = function_->variables[own->second];
  if (variable.space == ir::Space::Local) {
    push_slot(0, out);
    out.u8(DW_OP_deref).u8(DW_OP_plus_uconst).unsigned_leb(variable.offset);
  } else if (variable.space != ir::Space::Arguments) {
    push_cell_value({image_->id(), function_->id, own->second}, out);
  } else if (whole && image_->register_holding(*function_, own->second)) {
    // gdb ties a watchpoint to one thread's frame if its expression needs a frame.
    out.u8(DW_OP_const8u).u64(Cell{image_->id(), function_->id, own->second}.address());
  } else {
    out.u8(DW_OP_const8u).u64(engine::kArgumentWindow + engine::kWindowOrigin + variable.offset);
  }
  return true;
}

}  // namespace wg::debug
