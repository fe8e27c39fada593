// One instruction as the text has it, before any name is looked up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/instruction.h"
#include "ptx/constant.h"
#include "ptx/lexer.h"
#include "ptx/spelling.h"

namespace wg::ptx {

// Thrown while a statement is read or lowered, if the IR has no form for it. The statement then
// becomes Opcode::Unsupported. It never leaves the front end.
class UnsupportedStatement : public std::exception {};

inline void require(bool is_supported) {
  if (!is_supported) throw UnsupportedStatement();
}

template <typename T>
T required(std::optional<T> value) {
  require(value.has_value());
  return *value;
}

// An operand.
struct Term {
  enum class Kind : uint8_t {
    Name,      // !name.component+constant
    Constant,  //
    Sink,      // _
    Address,   // [name+constant], where the name may be absent.
    Vector,    // {items}
    Group,     // (items), in a call.
    Pair,      // d|p
  };

  Kind kind = Kind::Name;
  bool negated = false;
  std::string_view name;
  std::string_view component;
  Constant constant;
  std::vector<Term> items;
};

// The dotted words after an opcode. Lowering takes each one that it understands, in any order; if
// one is left, the statement is unsupported.
class Modifiers {
 public:
  void add(std::string_view word) { words_.push_back(word); }
  [[nodiscard]] bool empty() const { return words_.empty(); }
  [[nodiscard]] std::string_view first() const { return empty() ? "" : words_.front(); }
  [[nodiscard]] bool has(std::string_view word) const;

  bool take(std::string_view word);
  // The first word that the table has.
  template <typename T, size_t N>
  std::optional<T> take(const Spelling<T> (&table)[N]) {
    for (auto word = words_.begin(); word != words_.end(); ++word) {
      if (const auto meaning = meaning_of(*word, table)) {
        words_.erase(word);
        return meaning;
      }
    }
    return std::nullopt;
  }
  // The first word for which the test holds; empty if there is none.
  std::string_view take_if(bool (*test)(std::string_view));
  // The first type; None if there is none.
  ir::Type take_type();
  // Those that only steer caches.
  void take_cache_hints();

 private:
  std::vector<std::string_view> words_;  // Without their dots.
};

struct Statement {
  std::string_view opcode;
  Modifiers modifiers;
  std::vector<Term> operands;
  // A lowering that makes branches of its own applies the guard itself, and clears it here.
  ir::Operand guard;

  void require_operands(size_t least, size_t most) const {
    require(operands.size() >= least && operands.size() <= most);
  }
  void require_operands(size_t count) const { require_operands(count, count); }
};

// Reads from after the opcode up to the `;`, which is left.
Statement read_statement(Lexer& lexer, std::string_view opcode);

}  // namespace wg::ptx
