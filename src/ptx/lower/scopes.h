// The names inside one function, in nested `{ }` scopes, and the frame that they lay out.
//
// A register gets its index when it is first named, so `%r<9000>` costs nothing. A label may be
// used before it is defined: until `resolve_labels`, a Label operand holds the number of its use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ptx/declaration.h"

namespace wg::ptx {

inline constexpr uint64_t kMaxFrameBytes = uint64_t{1} << 30;

struct Symbol {
  // A register (the first of `parts` in a row), a variable or a function.
  ir::Operand place;
  uint32_t parts = 1;
  // What the label of a .branchtargets, .callprototype or .calltargets stands for.
  const std::vector<ir::Operand>* branch_targets = nullptr;
  const Signature* signature = nullptr;
};

class Scopes {
 public:
  // Errors are reported through `lexer`. The function's own scope is open at first.
  Scopes(ir::Function& function, const Lexer& lexer);

  void open();
  void close();
  [[nodiscard]] size_t depth() const { return scopes_.size(); }

  void declare(std::string_view name, Symbol symbol);
  void declare_registers(const Declaration& declaration);
  [[nodiscard]] std::optional<Symbol> find(std::string_view name);

  // These add to the function without making a name known.
  ir::Operand add_register(std::string name, ir::Type type);
  // A Local variable lasts until the innermost scope closes.
  ir::Operand add_variable(const Declaration& declaration, ir::Space space);

  // At the next instruction.
  void define_label(std::string_view name);
  ir::Operand use_label(std::string name);
  ir::Operand unnamed_label();
  void place_label(ir::Operand unnamed);
  // Once every scope is closed.
  void resolve_labels();

 private:
  struct Registers {
    ir::Type type = ir::Type::None;
    uint32_t parts = 1;
    uint32_t count = 0;
    // Those in use, by number: unlike names, numbers that are close are hashed close together.
    std::unordered_map<uint32_t, ir::Operand> places;
  };
  struct LabelUse {
    std::string name;
    size_t position = 0;
    uint32_t number = 0;
  };
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, Registers> registers;
    std::unordered_map<std::string_view, Registers> ranges;  // By prefix.
    std::unordered_map<std::string_view, uint32_t> labels;
    std::vector<LabelUse> label_uses;
    uint64_t frame_top = 0;   // Where an inner scope's variables start.
    uint64_t frame_used = 0;  // The end of all that was in use here, inner scopes included.
  };

  // The declaration, or null, and the register's number in it.
  static std::pair<Registers*, uint32_t> declared_registers(Scope& scope, std::string_view name);
  ir::Operand add_registers(std::string_view name, const Registers& registers, bool is_nested);
  uint32_t place(uint64_t& end, uint64_t size, uint32_t alignment) const;

  ir::Function& function_;
  const Lexer& lexer_;
  std::vector<Scope> scopes_;
  std::vector<uint32_t> label_targets_;  // By the number of the use.
};

}  // namespace wg::ptx
