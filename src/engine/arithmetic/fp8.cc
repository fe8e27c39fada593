// Conversions to and from pairs of 8-bit floats.
#include "engine/arithmetic/fp8.h"

#include "engine/arithmetic/forms.h"
#include "engine/vectorised.h"

namespace wg::engine::arithmetic {
namespace {

template <bool kRelu>
float rectified(float value) {
  return kRelu && value <= 0 ? 0 : value;
}

template <typename Fp8, bool kRelu>
uint32_t pair_of(float high, float low) {
  return Fp8::narrow(rectified<kRelu>(high)) << 8 | Fp8::narrow(rectified<kRelu>(low));
}

template <typename Fp8, bool kRelu>
void add_conversions(Forms& forms, Type pair) {
  const auto when = [](Type to, Type from) {
    const When plain = When(Opcode::Convert, to).from(from).rounding(Rounding::Nearest);
    return kRelu ? plain.with(Flag::Relu) : plain;
  };
  forms.add(when(pair, Type::F32).with(Flag::SaturateFinite),
            vectorised_if<!kRelu>([](float a, float b) { return pair_of<Fp8, kRelu>(a, b); }));
  forms.add(when(pair, Type::F16x2).with(Flag::SaturateFinite), per_lane([](uint32_t a) {
              return pair_of<Fp8, kRelu>(F16::widen(a >> 16), F16::widen(a));
            }));
  forms.add(when(Type::F16x2, pair), vectorised_if<!kRelu>([](uint32_t a) {
              return F16::narrow(rectified<kRelu>(Fp8::widen(a >> 8))) << 16 |
                     F16::narrow(rectified<kRelu>(Fp8::widen(a)));
            }));
}

}  // namespace

void add_fp8_forms(Forms& forms) {
  add_conversions<E4M3, false>(forms, Type::E4M3x2);
  add_conversions<E4M3, true>(forms, Type::E4M3x2);
  add_conversions<E5M2, false>(forms, Type::E5M2x2);
  add_conversions<E5M2, true>(forms, Type::E5M2x2);
}

}  // namespace wg::engine::arithmetic
