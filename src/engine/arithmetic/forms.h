// The table of supported instructions. A form is a set of spellings that share one meaning.
//
// A form matches only the types and modifiers that it lists, so a combination that nobody thought
// of is refused, and never run as something close to it.
#pragma once

#include <array>
#include <initializer_list>
#include <vector>

#include "engine/op.h"

namespace wg::engine::arithmetic {

using ir::Comparison;
using ir::Flag;
using ir::Mode;
using ir::Opcode;
using ir::Rounding;
using ir::Type;

template <typename Enum>
class SetOf {
 public:
  constexpr SetOf(Enum member) : bits_(uint64_t{1} << static_cast<uint32_t>(member)) {}
  constexpr SetOf(std::initializer_list<SetOf> parts) {
    for (SetOf part : parts) bits_ |= part.bits_;
  }
  [[nodiscard]] constexpr bool has(Enum member) const { return (bits_ & SetOf(member).bits_) != 0; }

 private:
  uint64_t bits_ = 0;
};

using Types = SetOf<Type>;

inline constexpr SetOf<Rounding> kNearest{Rounding::Unspecified, Rounding::Nearest};
inline constexpr SetOf<Rounding> kIeeeRoundings{Rounding::Nearest, Rounding::Zero, Rounding::Down,
                                                Rounding::Up};
inline constexpr SetOf<Rounding> kAnyRounding{Rounding::Unspecified, kIeeeRoundings};

// The type that a C++ number stands for.
template <typename T>
constexpr Type type_of() {
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::F32 : Type::F64;
  const Type narrowest = std::is_signed_v<T> ? Type::S8 : Type::U8;
  return static_cast<Type>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
}

// The instructions that a form stands for: `When(Opcode::Add, Type::S32).with(Flag::Saturate)`.
class When {
 public:
  constexpr When(Opcode opcode, Types types) : opcode_(opcode), types_(types) {}

  [[nodiscard]] When with(Flag flag) const;  // The flag must be there.
  [[nodiscard]] When maybe(Flag flag) const;
  [[nodiscard]] When from(Types source_types) const;
  [[nodiscard]] When mode(SetOf<Mode> modes) const;
  [[nodiscard]] When rounding(SetOf<Rounding> roundings) const;
  [[nodiscard]] When comparison(SetOf<Comparison> comparisons) const;

  [[nodiscard]] Opcode opcode() const { return opcode_; }
  [[nodiscard]] bool matches(const ir::Instruction& instruction) const;

 private:
  Opcode opcode_;
  Types types_;
  Types source_types_ = Type::None;
  SetOf<Mode> modes_ = Mode::None;
  SetOf<Rounding> roundings_ = Rounding::Unspecified;
  SetOf<Comparison> comparisons_ = Comparison::None;
  uint32_t required_flags_ = 0;
  uint32_t optional_flags_ = 0;
};

class Forms {
 public:
  void add(const When& when, const Meaning& meaning);
  // `moded` takes the place of the meaning's handler where needs_float_mode() holds.
  void add(const When& when, const Meaning& meaning, Handler moded);

  // The first form that matches and has the instruction's number of operands. So a fast special
  // case goes before the general one.
  [[nodiscard]] Meaning find(const ir::Instruction& instruction) const;

 private:
  struct Form {
    When when;
    Meaning meaning;
    Handler moded;
  };

  std::array<std::vector<Form>, static_cast<size_t>(Opcode::Load)> by_opcode_;
};

// One for each file of this folder that holds meanings.
void add_integer_forms(Forms& forms);
void add_multiword_forms(Forms& forms);
void add_logic_forms(Forms& forms);
void add_bit_field_forms(Forms& forms);
void add_elementwise_forms(Forms& forms);
void add_move_forms(Forms& forms);
void add_comparison_forms(Forms& forms);
void add_float_forms(Forms& forms);
void add_approximate_forms(Forms& forms);
void add_half_forms(Forms& forms);
void add_fp8_forms(Forms& forms);
void add_common_conversion_forms(Forms& forms);
void add_general_conversion_forms(Forms& forms);

}  // namespace wg::engine::arithmetic
