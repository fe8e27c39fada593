// The `.approx` instructions. PTX gives their special values and a bound on their error, and leaves
// their last bits open.

#include "engine/arithmetic/elementary.h"
#include "engine/arithmetic/moded.h"

namespace wg::engine::arithmetic {
namespace {

When approximate(Opcode opcode, Type type) { return When(opcode, type).with(Flag::Approximate); }

void add_quotients_and_roots(Forms& forms) {
  const auto when = [](Opcode opcode) { return flushable<float>(approximate(opcode, Type::F32)); };
  add_moded(forms, when(Opcode::Reciprocal), [](float a) { return canonical(1 / a); });
  // See float.cc for the sign.
  add_moded(forms, when(Opcode::SquareRoot),
            [](float a) { return canonical(std::copysign(std::sqrt(a), a)); });
  // Hardware multiplies by the reciprocal, which is zero for the largest divisors.
  add_moded(forms, when(Opcode::Divide), [](float a, float b) {
    return canonical(a / (magnitude(b) > 0x1p126F ? with_sign_of(b, kInfinity<float>) : b));
  });
  add_moded(forms,
            flushable<float>(When(Opcode::Divide, Type::F32))
                .with(Flag::FullRange)
                .maybe(Flag::Approximate),
            [](float a, float b) { return canonical(a / b); });
}

template <float (*kOrdinary)(float), float (*kFull)(float)>
void add_with_shortcut(Forms& forms, Opcode opcode) {
  const When when = approximate(opcode, Type::F32);
  const auto ordinary = [](float a) { return kOrdinary(a); };
  forms.add(when, vectorised(shortcut(ordinary, [](float a) { return canonical(kFull(a)); })));
  forms.add(when.with(Flag::FlushSubnormals), vectorised(shortcut(ordinary, [](float a) {
              return canonical(flushed(kFull(flushed(a))));
            })));
}

void add_elementary(Forms& forms) {
  add_with_shortcut<ordinary_reciprocal_root, reciprocal_root>(forms, Opcode::ReciprocalSquareRoot);
  add_with_shortcut<ordinary_exp_2, exp_2>(forms, Opcode::Exp2);
  add_with_shortcut<ordinary_log_2, log_2>(forms, Opcode::Log2);
  add_moded(forms, flushable<float>(approximate(Opcode::Sine, Type::F32)),
            [](float a) { return canonical(sine<false>(a)); });
  add_moded(forms, flushable<float>(approximate(Opcode::Cosine, Type::F32)),
            [](float a) { return canonical(sine<true>(a)); });
  forms.add(approximate(Opcode::Tanh, Type::F32),
            vectorised([](float a) { return canonical(hyperbolic_tangent(a)); }));
}

// The coarse forms for doubles read and write only the upper word.
double upper_word(double value) { return from_bits(to_bits(value) >> 32 << 32); }

double coarse(double result) {
  return is_nan(result) ? from_bits(uint64_t{kCanonicalNan} << 32) : upper_word(flushed(result));
}

void add_doubles(Forms& forms) {
  const When root = approximate(Opcode::ReciprocalSquareRoot, Type::F64);
  forms.add(root, vectorised([](double a) { return with_nan_rule(1 / std::sqrt(a), a); }));
  forms.add(root.with(Flag::FlushSubnormals),
            vectorised([](double a) { return coarse(1 / std::sqrt(flushed(upper_word(a)))); }));
  forms.add(approximate(Opcode::Reciprocal, Type::F64).with(Flag::FlushSubnormals),
            vectorised([](double a) { return coarse(1 / flushed(upper_word(a))); }));
}

}  // namespace

void add_approximate_forms(Forms& forms) {
  add_quotients_and_roots(forms);
  add_elementary(forms);
  add_doubles(forms);
}

}  // namespace wg::engine::arithmetic
