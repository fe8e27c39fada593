// Writes a function's instructions, and lets lowering spell arithmetic as arithmetic.
#pragma once

#include <vector>

#include "ir/module.h"

namespace wg::spirv {

class Emitter;

// A scalar that the code being written has. Its type says how operators treat it, and is one of
// Pred, U32, S32, U64, S64, F32 and F64. Each operator writes an instruction.
struct Num {
  // A literal, which takes the type of whatever it meets.
  Num(double number = 0) : literal(number) {}
  Num(Emitter* code, ir::Operand operand, ir::Type type)
      : code(code), operand(operand), type(type) {}

  // The same bits.
  [[nodiscard]] Num as(ir::Type other) const { return {code, operand, other}; }
  [[nodiscard]] Num as_signed() const { return as(is_wide() ? ir::Type::S64 : ir::Type::S32); }
  [[nodiscard]] Num as_unsigned() const { return as(is_wide() ? ir::Type::U64 : ir::Type::U32); }
  // The same number. A float is cut towards zero.
  [[nodiscard]] Num to(ir::Type other) const;
  [[nodiscard]] bool is_wide() const { return ir::bits_of(type) == 64; }
  [[nodiscard]] bool is_constant() const { return operand.kind == ir::Operand::Kind::Immediate; }

  Emitter* code = nullptr;
  ir::Operand operand;
  ir::Type type = ir::Type::None;
  double literal = 0;
};

using Value = std::vector<Num>;

class Emitter {
 public:
  using Label = uint32_t;

  explicit Emitter(ir::Function& function) : function_(function) {}

  // For the instructions to come.
  ir::LocationId location = ir::kNoLocation;
  std::string_view text;

  [[nodiscard]] uint32_t position() const { return function_.body.size(); }
  // The result is valid until the next instruction.
  ir::Instruction& emit(ir::Instruction instruction);
  // The same, with a new register of that type as the result.
  Num compute(ir::Instruction instruction, ir::Type result);
  Num new_register(ir::Type type);
  [[nodiscard]] Num bits(uint64_t bits, ir::Type type);
  [[nodiscard]] Num number(double number, ir::Type type);
  Num builtin(ir::Builtin which);
  void assign(const Num& target, const Num& source);
  // A new register, which may be assigned to again.
  Num copy(const Num& source);

  Label new_label();
  void place(Label label) { labels_[label] = position(); }
  void jump(Label label);
  void jump_if(const Num& condition, Label label);
  // Gives the branches their targets.
  void finish();

 private:
  ir::Function& function_;
  std::vector<uint32_t> labels_;
};

// For instructions whose result and sources all have one type.
Num apply(ir::Opcode opcode, std::vector<Num> sources, ir::Mode mode = ir::Mode::None);
Num approximate(ir::Opcode opcode, const Num& a);
Num compare(ir::Comparison comparison, const Num& a, const Num& b);
Num select(const Num& condition, const Num& if_true, const Num& if_false);
Num round(const Num& a, ir::Rounding rounding);
Num floor(const Num& a);
Num min(const Num& a, const Num& b);
Num max(const Num& a, const Num& b);
Num clamp(const Num& a, const Num& low, const Num& high);
Num abs(const Num& a);
Num sqrt(const Num& a);
// Between a float and the bits of the nearest half.
Num to_half(const Num& a);
Num from_half(const Num& bits);
// index * stride, in 64 bits.
Num scaled(const Num& index, uint32_t stride);

Num operator+(const Num& a, const Num& b);
Num operator-(const Num& a, const Num& b);
Num operator*(const Num& a, const Num& b);
Num operator/(const Num& a, const Num& b);
Num operator%(const Num& a, const Num& b);
Num operator&(const Num& a, const Num& b);
Num operator|(const Num& a, const Num& b);
Num operator^(const Num& a, const Num& b);
Num operator<<(const Num& a, const Num& count);
Num operator>>(const Num& a, const Num& count);
Num operator-(const Num& a);
Num operator~(const Num& a);
Num operator<(const Num& a, const Num& b);
Num operator>(const Num& a, const Num& b);
Num equal(const Num& a, const Num& b);

}  // namespace wg::spirv
