// The conversions that hot loops use, vectorised. general_conversion.cc has all the others.

#include <algorithm>

#include "engine/arithmetic/half.h"
#include "engine/arithmetic/integers.h"
#include "engine/arithmetic/moded.h"

namespace wg::engine::arithmetic {
namespace {

constexpr Types k64Bits{Type::U64, Type::S64};
constexpr Types k32Bits{Type::U32, Type::S32};
constexpr Types k16Bits{Type::U16, Type::S16};
constexpr Types k8Bits{Type::U8, Type::S8};

When conversion(Types to, Types from) { return When(Opcode::Convert, to).from(from); }

template <typename To, typename From>
Meaning cast() {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): the sign is meant to extend.
  return vectorised([](From a) { return static_cast<To>(a); });
}

// Cutting a word down to a narrow type, and extending that type to a word, are the same thing.
template <typename Narrow>
void add_narrow_integer(Forms& forms, Types no_narrower) {
  const Meaning extend = vectorised([](uint32_t a) {
    constexpr uint32_t kSpare = 32 - kBitsIn<Narrow>;
    return static_cast<SignedLike<Narrow, int32_t, uint32_t>>(a << kSpare) >> kSpare;
  });
  forms.add(conversion(type_of<Narrow>(), no_narrower), extend);
  forms.add(conversion(k32Bits, type_of<Narrow>()), extend);
  forms.add(conversion(type_of<Narrow>(), k64Bits), cast<Narrow, uint64_t>());
  forms.add(conversion(k64Bits, type_of<Narrow>()), cast<int64_t, Narrow>());
}

void add_between_integers(Forms& forms) {
  forms.add(conversion(k32Bits, k32Bits), cast<uint32_t, uint32_t>());
  forms.add(conversion(k64Bits, k64Bits), cast<uint64_t, uint64_t>());
  forms.add(conversion(k32Bits, k64Bits), cast<uint32_t, uint64_t>());
  forms.add(conversion(k64Bits, Type::U32), cast<uint64_t, uint32_t>());
  forms.add(conversion(k64Bits, Type::S32), cast<int64_t, int32_t>());
  add_narrow_integer<uint8_t>(forms, {k8Bits, k16Bits, k32Bits});
  add_narrow_integer<int8_t>(forms, {k8Bits, k16Bits, k32Bits});
  add_narrow_integer<uint16_t>(forms, {k16Bits, k32Bits});
  add_narrow_integer<int16_t>(forms, {k16Bits, k32Bits});
  forms.add(conversion(k16Bits, Type::U8), cast<uint16_t, uint8_t>());
  forms.add(conversion(Type::S16, Type::S8), cast<int16_t, int8_t>());
}

// Drops the fraction, and clamps to the integer's range.
template <typename Integer, typename Float>
Integer truncated(Float value) {
  using Limits = std::numeric_limits<Integer>;
  constexpr auto kLowest = static_cast<Float>(Limits::min());
  constexpr Float kPastHighest = static_cast<Float>((Limits::max() >> 1) + 1) * 2;
  constexpr bool kNoLongs = sizeof(Integer) <= 4 && sizeof(Float) == 4;
  constexpr auto kOfNan = static_cast<Integer>(kNoLongs ? 0 : 1ULL << (kBitsIn<Integer> - 1));
  const Float floored = value > kLowest ? value : kLowest;
  const auto inside = static_cast<Integer>(floored < kPastHighest ? floored : 0);
  const Integer clamped = value >= kPastHighest ? Limits::max() : inside;
  return is_nan(value) ? kOfNan : clamped;
}

template <typename Integer, typename Float>
void add_to_integer(Forms& forms) {
  const When to_integer = flushable<Float>(conversion(type_of<Integer>(), type_of<Float>()))
                              .with(Flag::Integral)
                              .maybe(Flag::Saturate);
  forms.add(to_integer.rounding(Rounding::Zero),
            vectorised([](Float a) { return truncated<Integer>(a); }));
  add_moded(forms, to_integer.rounding(kIeeeRoundings),
            [](Float a) { return truncated<Integer>(to_integral(a)); });
}

template <typename Integer, typename Float>
void add_both_ways(Forms& forms) {
  add_to_integer<Integer, Float>(forms);
  // x86 converts unsigned numbers by way of a sum, which can round zero to -0. Clang takes the
  // result for positive, and would drop a plainer remedy.
  add_moded(
      forms,
      flushable<Float>(conversion(type_of<Float>(), type_of<Integer>())).rounding(kIeeeRoundings),
      [](Integer a) {
        if constexpr (std::is_signed_v<Integer>) return static_cast<Float>(a);
        return static_cast<Float>(std::max<Integer>(a, 1)) * static_cast<Float>(a != 0);
      });
}

template <typename Float>
void add_float_and_integers(Forms& forms) {
  const Type type = type_of<Float>();
  add_both_ways<int32_t, Float>(forms);
  add_both_ways<uint32_t, Float>(forms);
  add_both_ways<int64_t, Float>(forms);
  add_both_ways<uint64_t, Float>(forms);
  forms.add(flushable<Float>(conversion(type, Type::U16)).rounding(kIeeeRoundings),
            cast<Float, uint16_t>());
  forms.add(flushable<Float>(conversion(type, Type::S16)).rounding(kIeeeRoundings),
            cast<Float, int16_t>());
  add_moded(forms,
            flushable<Float>(conversion(type, type)).with(Flag::Integral).rounding(kIeeeRoundings),
            [](Float a) { return with_nan_rule(to_integral(a), a); });
}

void add_between_floats(Forms& forms) {
  forms.add(conversion(Type::F32, Type::F32), cast<uint32_t, uint32_t>());
  forms.add(conversion(Type::F64, Type::F64), cast<uint64_t, uint64_t>());
  const When widen = conversion(Type::F64, Type::F32);
  forms.add(widen, cast<double, float>());
  forms.add(widen.with(Flag::FlushSubnormals),
            vectorised([](float a) { return double{canonical(flushed(a))}; }));
  const When narrow = flushable<float>(conversion(Type::F32, Type::F64)).rounding(kIeeeRoundings);
  add_moded(forms, narrow, [](double a) { return static_cast<float>(a); });
  add_moded(forms, narrow.with(Flag::Saturate),
            [](double a) { return saturated(static_cast<float>(a)); });
  const When saturate = conversion(Type::F32, Type::F32).with(Flag::Saturate);
  forms.add(saturate, vectorised([](float a) { return saturated(a); }));
  forms.add(saturate.with(Flag::FlushSubnormals),
            vectorised([](float a) { return saturated(flushed(a)); }));
}

template <typename Half>
void add_halves(Forms& forms, Type single, Type pair) {
  forms.add(conversion(Type::F32, single), vectorised([](uint32_t a) {
              return std::is_same_v<Half, F16> ? canonical(Half::widen(a)) : Half::widen(a);
            }));
  forms.add(conversion(single, Type::F32).rounding(Rounding::Nearest),
            vectorised([](float a) { return Half::narrow(a); }));
  forms.add(conversion(pair, Type::F32).rounding(Rounding::Nearest),
            vectorised([](float a, float b) { return Half::narrow(a) << 16 | Half::narrow(b); }));
}

}  // namespace

void add_common_conversion_forms(Forms& forms) {
  add_between_integers(forms);
  add_float_and_integers<float>(forms);
  add_float_and_integers<double>(forms);
  add_to_integer<uint8_t, float>(forms);
  add_to_integer<uint16_t, float>(forms);
  add_to_integer<int16_t, float>(forms);
  add_between_floats(forms);
  add_halves<F16>(forms, Type::F16, Type::F16x2);
  add_halves<BF16>(forms, Type::BF16, Type::BF16x2);
}

}  // namespace wg::engine::arithmetic
