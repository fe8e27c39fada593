// What the lowering of every statement works with: it turns terms into operands, and appends
// instructions to a function.
//
// The instructions of one statement get its guard, text and location afterwards, and the guard
// stays right even if one of them overwrites it. A lowering that makes several has to read all its
// sources before it writes a result. Whatever has no form in the IR throws UnsupportedStatement.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ptx/linker.h"
#include "ptx/lower/scopes.h"
#include "ptx/lower/statement.h"

namespace wg::ptx {

using Operands = std::vector<ir::Operand>;

// An operand that memory is reached through.
struct Location {
  ir::Operand base;
  int64_t offset = 0;
};

class Builder {
 public:
  Builder(const Program& program, ir::Function& function, const Lexer& lexer);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] bool in_kernel() const { return program_.functions[function_.id].is_kernel; }
  [[nodiscard]] uint32_t next_instruction() const { return function_.body.size(); }
  [[nodiscard]] Scopes& scopes() { return scopes_; }

  // Throws InputError if nothing declares the name.
  Symbol symbol(std::string_view name);
  // Null unless the operand is a variable's address.
  [[nodiscard]] const ir::Variable* variable_of(const ir::Operand& operand) const;
  [[nodiscard]] ir::Type type_of(const ir::Operand& reg) const {
    return function_.registers[reg.index].type;
  }

  // A constant becomes bits of `type`.
  ir::Operand source(const Term& term, ir::Type type);
  ir::Operand result(const Term& term);
  // None for `_`.
  ir::Operand optional_result(const Term& term);
  // `d|p`, where either is None if it is absent or `_`.
  std::pair<ir::Operand, ir::Operand> result_pair(const Term& term);
  // How many parts a `{ }` list, a vector register or a .b128 register has; otherwise 1.
  uint32_t parts_of(const Term& term);
  Operands sources(const Term& term, ir::Type type);
  Operands results(const Term& term);  // Each is optional.
  Location location(const Term& term);
  // The same with the offset added in.
  ir::Operand address(const Term& term);

  ir::Operand temporary(ir::Type type) { return scopes_.add_register("", type); }
  // The condition code of add.cc and its kin.
  ir::Operand carry();

  void emit(ir::Instruction instruction);
  void emit(ir::Opcode opcode, ir::Type type, Operands results, Operands sources);
  // Into a new temporary of `type`.
  ir::Operand compute(ir::Opcode opcode, ir::Type type, Operands sources);

  // Gives the instructions from `first` on what they have from their statement.
  void finish_statement(uint32_t first, ir::Operand guard, std::string_view text,
                        ir::LocationId location);

  // Results that the function declared as registers, each with the variable that passes it back.
  std::vector<std::pair<Operands, ir::Operand>> register_results;

 private:
  std::optional<Symbol> find(std::string_view name);
  Operands registers_of(const Term& term);

  const Program& program_;
  ir::Function& function_;
  const Lexer& lexer_;
  const SymbolTable& unit_symbols_;
  Scopes scopes_;
  ir::Operand carry_;
  uint64_t operands_ = 0;  // Of all instructions so far.
};

}  // namespace wg::ptx
