// IEEE 754 arithmetic in single and double precision.

#include <cmath>

#include "engine/arithmetic/extreme.h"
#include "engine/arithmetic/moded.h"

namespace wg::engine::arithmetic {
namespace {

template <typename Float>
When rounded(Opcode opcode) {
  return flushable<Float>(When(opcode, type_of<Float>()).rounding(kAnyRounding));
}

template <typename Float, typename Operation>
void add_binary(Forms& forms, Opcode opcode, Operation /*operation*/) {
  add_moded(forms, rounded<Float>(opcode), shortcut(Operation{}, [](Float a, Float b) {
              return with_nan_rule(Operation{}(a, b), a, b);
            }));
  if constexpr (std::is_same_v<Float, float>) {
    add_moded(forms, rounded<Float>(opcode).with(Flag::Saturate),
              [](Float a, Float b) { return saturated(Operation{}(a, b)); });
  }
}

template <typename Float>
void add_fused(Forms& forms) {
  const When when = rounded<Float>(Opcode::FusedMultiplyAdd);
  const auto plain = [](Float a, Float b, Float c) { return std::fma(a, b, c); };
  add_moded(forms, when, shortcut(plain, [](Float a, Float b, Float c) {
              return with_nan_rule(std::fma(a, b, c), a, c, b);
            }));
  if constexpr (std::is_same_v<Float, float>) {
    add_moded(forms, when.with(Flag::Saturate),
              [](Float a, Float b, Float c) { return saturated(std::fma(a, b, c)); });
  }
}

// The minimum, or a NaN if either side is one. It takes three of x86's instructions.
template <typename Float>
Float minimum_or_nan(Float a, Float b) {
  return from_bits(to_bits(a < b ? a : b) | to_bits(b < a ? b : a));
}

template <typename Float>
void add_rounded(Forms& forms) {
  add_binary<Float>(forms, Opcode::Add, [](Float a, Float b) { return a + b; });
  add_binary<Float>(forms, Opcode::Subtract, [](Float a, Float b) { return a - b; });
  add_binary<Float>(forms, Opcode::Multiply, [](Float a, Float b) { return a * b; });
  add_fused<Float>(forms);
  add_moded(forms, rounded<Float>(Opcode::Divide),
            [](Float a, Float b) { return with_nan_rule(a / b, b, a); });
  add_moded(forms, rounded<Float>(Opcode::Reciprocal),
            [](Float a) { return with_nan_rule(1 / a, a); });
  add_moded(forms, rounded<Float>(Opcode::SquareRoot),
            // The root has that sign already. Given a bare root, clang keeps x86's NaN.
            [](Float a) { return with_nan_rule(std::copysign(std::sqrt(a), a), a); });
}

template <typename Float, bool kFlush>
void add_exact(Forms& forms) {
  const auto when = [](Opcode opcode) {
    const When plain(opcode, type_of<Float>());
    return kFlush ? plain.with(Flag::FlushSubnormals) : plain;
  };
  static constexpr auto kRead = [](Float value) { return kFlush ? flushed(value) : value; };
  forms.add(when(Opcode::Absolute),
            vectorised([](Float a) { return with_nan_rule(magnitude(kRead(a)), a); }));
  forms.add(when(Opcode::Negate), vectorised([](Float a) { return with_nan_rule(-kRead(a), a); }));
  forms.add(when(Opcode::Minimum),
            vectorised(shortcut([](Float a, Float b) { return kRead(minimum_or_nan(a, b)); },
                                [](Float a, Float b) { return kRead(extreme<false>(a, b)); })));
  forms.add(when(Opcode::Maximum),
            vectorised(shortcut([](Float a, Float b) { return kRead(-minimum_or_nan(-a, -b)); },
                                [](Float a, Float b) { return kRead(extreme<true>(a, b)); })));
  if constexpr (!kFlush) {
    forms.add(when(Opcode::CopySign),
              vectorised([](Float a, Float b) { return with_sign_of(a, b); }));
  }
}

}  // namespace

void add_float_forms(Forms& forms) {
  add_rounded<float>(forms);
  add_rounded<double>(forms);
  add_exact<float, false>(forms);
  add_exact<float, true>(forms);
  add_exact<double, false>(forms);
  for (Opcode opcode : {Opcode::Minimum, Opcode::Maximum}) {
    forms.add(with_extreme_modifiers(When(opcode, Type::F32).maybe(Flag::FlushSubnormals)),
              per_lane([](const ir::Instruction& instruction, float a, float b) {
                return instruction.has(Flag::FlushSubnormals)
                           ? modified_extreme(instruction, flushed(a), flushed(b))
                           : modified_extreme(instruction, a, b);
              }));
  }
}

}  // namespace wg::engine::arithmetic
