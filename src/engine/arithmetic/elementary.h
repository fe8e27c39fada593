// Elementary functions in single precision, within the bounds that PTX sets for `.approx`.
//
// They use only IEEE operations, never the processor's estimates or the C library, so they give the
// same bits on every machine. They are free of branches, and their NaNs are not yet canonical.
// Those named `ordinary_` give a NaN unless both the argument and the result are normal numbers.
#pragma once

#include <array>
#include <cmath>
#include <tuple>

#include "engine/arithmetic/float_bits.h"

namespace wg::engine::arithmetic {

// The polynomial with these coefficients, the constant one first.
template <typename... Higher>
float polynomial(float x, float lowest, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return lowest;
  } else {
    return std::fma(polynomial(x, higher...), x, lowest);
  }
}

template <size_t kCount>
float polynomial(float x, const std::array<float, kCount>& coefficients) {
  return std::apply([x](auto... each) { return polynomial(x, each...); }, coefficients);
}

// engine/compile/ takes the same steps with these.
inline constexpr uint32_t kRootGuess = 0x5f37'59df;
inline constexpr float kRootStep = 1.5008789F;
inline constexpr float kRootOfHalf = 0.70710678F;
inline constexpr std::array kPowerSeries{1.0F,           0.693147182F,   0.240226477F,
                                         0.0555032715F,  0.00961805694F, 0.00134004280F,
                                         0.000154614449F};
inline constexpr std::array kLogSeries{2.88539008F, 0.961796694F, 0.577078016F, 0.412198583F,
                                       0.320598898F};

inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Adding this rounds a number below 2^22 to a whole one, and leaves that in the low bits.
inline constexpr float kRounder = 0x1.8p23F;

inline bool is_positive_normal(float x) {
  return to_bits(x) - to_bits(kSmallestNormal<float>) <
         to_bits(kInfinity<float>) - to_bits(kSmallestNormal<float>);
}

// A guess from the bits, then one step of Newton's method and one of third order. That is faster
// than dividing by a square root.
inline float ordinary_reciprocal_root(float x) {
  const float guess = from_bits(kRootGuess - (to_bits(x) >> 1));
  const float close = guess * std::fma(x * guess * -0.5F, guess, kRootStep);
  const float error = std::fma(-(x * close), close, 1.0F);
  const float result = std::fma(close * error, std::fma(error, 0.375F, 0.5F), close);
  return is_positive_normal(x) ? result : kNan;
}

inline float reciprocal_root(float x) {
  const bool tiny = x < kSmallestNormal<float>;
  const float result = ordinary_reciprocal_root(x * (tiny ? 0x1p24F : 1)) * (tiny ? 0x1p12F : 1);
  const float nonzero = x == kInfinity<float> ? 0 : result;
  return x == 0 ? with_sign_of(x, kInfinity<float>) : nonzero;
}

// 2^(x + extra), where that is a normal number.
inline float scaled_exp_2(float x, int32_t extra) {
  const float shifted = x + kRounder;
  const float power = polynomial(x - (shifted - kRounder), kPowerSeries);
  return from_bits(to_bits(power) + ((to_bits(shifted) + extra) << 23));
}

// Arguments far below zero are common, and their result of zero counts as ordinary.
inline float ordinary_exp_2(float x) {
  const float outside = x <= -150 ? 0 : kNan;
  return magnitude(x) <= 126 ? scaled_exp_2(x, 0) : outside;
}

inline float exp_2(float x) {
  const bool tiny = x < -126;
  const float result = scaled_exp_2(x, tiny ? 32 : 0) * (tiny ? 0x1p-32F : 1);
  const float finite = x <= -150 ? 0 : result;
  return x < 128 ? finite : x + kInfinity<float>;
}

// log2(x) + extra, for a positive normal number.
inline float scaled_log_2(float x, int32_t extra) {
  // Leaves a factor between the square roots of 1/2 and 2.
  const int32_t exponent = static_cast<int32_t>(to_bits(x) - to_bits(kRootOfHalf)) >> 23;
  const float factor = from_bits(to_bits(x) - (static_cast<uint32_t>(exponent) << 23));
  const float t = (factor - 1) / (factor + 1);
  const float series = polynomial(t * t, kLogSeries);
  return std::fma(t, series, static_cast<float>(exponent + extra));
}

inline float ordinary_log_2(float x) { return is_positive_normal(x) ? scaled_log_2(x, 0) : kNan; }

inline float log_2(float x) {
  const bool tiny = x < kSmallestNormal<float>;
  const float result = scaled_log_2(x * (tiny ? 0x1p24F : 1), tiny ? -24 : 0);
  const float outside = x == 0 ? -kInfinity<float> : kNan;
  const float positive = x < kInfinity<float> ? result : x;
  return x > 0 ? positive : outside;
}

// The sine, or with kCosine the cosine. PTX promises nothing for huge angles; they count as zero.
template <bool kCosine>
float sine(float radians) {
  constexpr float kHigh = 0.318309873F;  // 1 / pi, in two parts.
  constexpr float kLow = 1.28412767e-8F;
  const float x = radians * (magnitude(radians) < 0x1p22F ? 1.0F : 0.0F);
  // The nearest zero of the function, and how many half turns x is past it.
  const float shifted = (kCosine ? std::fma(x, kHigh, 0.5F) : x * kHigh) + kRounder;
  const float zero = shifted - kRounder - (kCosine ? 0.5F : 0.0F);
  const float past = std::fma(x, kLow, std::fma(x, kHigh, -zero));
  // The first coefficient, pi, is in two parts as well, so that the peak is exactly 1.
  const float value =
      std::fma(past, 3.14159250F,
               past * polynomial(past * past, 1.50995799e-7F, -5.16771278F, 2.55016404F,
                                 -0.599264529F, 0.0821458866F, -0.00737043095F, 0.000466302806F));
  const float bounded = magnitude(value) > 1 ? with_sign_of(value, 1.0F) : value;
  return from_bits(to_bits(bounded) ^ to_bits(shifted) << 31);
}

inline float hyperbolic_tangent(float x) {
  const float size = magnitude(x);
  const float small = size * polynomial(x * x, 1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315);
  const float large = 1 - 2 / (exp_2(size * 2.88539008F) + 1);
  return with_sign_of(x, size < 0.25F ? small : large);
}

}  // namespace wg::engine::arithmetic
