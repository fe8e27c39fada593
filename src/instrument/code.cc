#include "instrument/code.h"

#include <algorithm>

namespace wg::instrument {
namespace {

bool writes_first_operand(const Statement& statement) {
  if (statement.operands.empty()) return false;
  const Operand::Kind kind = statement.operands[0].kind;
  if (kind != Operand::Kind::Register && kind != Operand::Kind::List &&
      statement.operands[0].text != "_") {
    return false;
  }
  if (statement.is_any_of({"bar", "barrier"})) return statement.has(".red");
  return !statement.is_any_of({"brx", "nanosleep", "stackrestore"}) && !statement.has(".dealloc");
}

}  // namespace

bool Statement::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

bool Statement::has_prefix(std::string_view start) const {
  return std::ranges::any_of(modifiers, [&](auto each) { return each.starts_with(start); });
}

bool Statement::is_any_of(std::initializer_list<std::string_view> opcodes) const {
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

std::span<const Operand> Statement::results() const {
  return writes_first_operand(*this) ? operands[0].elements() : std::span<const Operand>();
}

std::span<const Operand> Statement::sources() const {
  return std::span(operands).subspan(writes_first_operand(*this) ? 1 : 0);
}

const Operand& Statement::callee() const {
  return *std::ranges::find(operands, Operand::Kind::Function, &Operand::kind);
}

}  // namespace wg::instrument
