// A kernel and all that it calls, as PTX statements that can be written out again.
//
// Registers and variables have new names, which are unique in the whole, and their declarations are
// taken out of their scopes. Everything else is kept as it was written, known or not.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "instrument/twin.h"

namespace wg::instrument {

struct Operand {
  enum class Kind : uint8_t {
    Other,
    Register,   // Function::registers[index].
    Variable,   // Code::variables[index], plus `value`.
    Parameter,  // A kernel's, at the offset `value` among its arguments.
    Constant,   // `value` holds an integer's bits.
    Function,   // Code::functions[index], or an external one.
    Address,    // items[0] plus `value`. Those of textures and tensors have more items.
    List,       // In braces or parentheses, or a pair with a bar.
  };

  Kind kind = Kind::Other;
  std::string text;
  uint32_t index = 0;
  int64_t value = 0;
  bool is_negated = false;
  std::vector<Operand> items;

  [[nodiscard]] bool is_register() const { return kind == Kind::Register; }
  // The items of a list, or else itself.
  [[nodiscard]] std::span<const Operand> elements() const {
    return kind == Kind::List ? std::span(items) : std::span(this, 1);
  }
};

struct Statement {
  enum class Kind : uint8_t { Instruction, Label, Open, Close, Verbatim };

  Kind kind = Kind::Instruction;
  std::string_view opcode;                  // Or the whole text of any other kind.
  std::vector<std::string_view> modifiers;  // With their dots.
  std::vector<Operand> operands;
  Operand guard;
  uint32_t instruction = 0;  // Its first in the ir::Function.
  // For Open and Close: the scope only passes a call's parameters. This is that call's index.
  uint32_t call = 0;

  [[nodiscard]] bool has(std::string_view modifier) const;
  [[nodiscard]] bool has_prefix(std::string_view start) const;
  [[nodiscard]] bool is_any_of(std::initializer_list<std::string_view> opcodes) const;
  [[nodiscard]] bool is_guarded() const { return guard.is_register(); }
  // What it writes, among which there may be sinks.
  [[nodiscard]] std::span<const Operand> results() const;
  [[nodiscard]] std::span<const Operand> sources() const;
  // For a call.
  [[nodiscard]] const Operand& callee() const;
};

struct Register {
  std::string name;
  std::string_view type;  // As its declaration has it; empty for a parameter.
  uint32_t bits = 0;      // 1 for a predicate, and 0 for a vector.
};

struct Variable {
  const ir::Variable* declared = nullptr;
  std::string name;
  Address address = 0;  // Of a global or constant one.

  [[nodiscard]] ir::Space space() const { return declared->space; }
};

struct Function {
  const ir::Function* ir = nullptr;
  std::string name;
  // The parts of its header, as written. The parameters lack their parentheses.
  std::string_view results;
  std::string_view parameters;
  std::string directives;
  std::vector<Register> registers;
  std::vector<uint32_t> variables;  // Those that it names.
  std::vector<Statement> body;
};

struct Code {
  static constexpr uint32_t kExternal = ~0U;

  std::string version;
  std::string target;
  std::vector<Function> functions;                         // The kernel first.
  std::vector<Variable> variables;                         // All dynamic shared variables are one.
  std::map<std::string_view, std::string_view> externals;  // By name, their declarations.
};

// Throws NoTwin and InputError.
[[nodiscard]] Code read_code(const ptx::LinkedModule& module, ir::FunctionId kernel,
                             const Plan& plan, std::map<ptx::UnitId, ptx::UnitIndex>& units);

}  // namespace wg::instrument
