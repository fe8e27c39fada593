// The elements that a float can hold exactly, and how a tensor core adds their products.
//
// It adds all the products of one instruction and C at once. Each is cut short, towards zero, at a
// fixed number of bits below the largest exponent among them, where a product's exponent is the sum
// of its factors' and zeros do not count. The exact sum of those is then rounded.
#pragma once

#include <type_traits>

#include "engine/arithmetic/fp8.h"
#include "ir/matrix.h"

namespace wg::engine {

// From the low bits of the word. Free of branches.
template <ir::Element kElement>
[[gnu::always_inline]] inline float value_of(uint32_t bits) {
  using enum ir::Element;
  constexpr uint32_t kSpare = 32 - bits_of(kElement);
  if (kElement == F16) return arithmetic::F16::widen(bits);
  if (kElement == BF16) return arithmetic::BF16::widen(bits);
  if (kElement == E4M3) return arithmetic::E4M3::widen(bits);
  if (kElement == E5M2) return arithmetic::E5M2::widen(bits);
  if (kElement == TF32) return std::bit_cast<float>(bits >> 13 << 13);
  if (kElement == F32) return std::bit_cast<float>(bits);
  const bool is_signed = kElement == S8 || kElement == S4;
  return static_cast<float>(is_signed ? static_cast<int32_t>(bits << kSpare) >> kSpare
                                      : static_cast<int32_t>(bits << kSpare >> kSpare));
}

// Calls use(element as a constant).
template <typename Use>
[[gnu::always_inline]] inline auto with_element(ir::Element element, Use use) {
  using enum ir::Element;
  switch (element) {
#define WG_CASE(name) \
  case name:          \
    return use(std::integral_constant<ir::Element, name>{})
    WG_CASE(F16);
    WG_CASE(BF16);
    WG_CASE(TF32);
    WG_CASE(E4M3);
    WG_CASE(E5M2);
    WG_CASE(S8);
    WG_CASE(U8);
    WG_CASE(S4);
    WG_CASE(U4);
#undef WG_CASE
    default:
      return use(std::integral_constant<ir::Element, F32>{});
  }
}

// Which subnormals have too.
[[nodiscard]] constexpr int32_t lowest_exponent(ir::Element element) {
  if (element == ir::Element::E4M3) return -6;
  return element == ir::Element::F16 || element == ir::Element::E5M2 ? -14 : -126;
}

// How many bits are kept below the largest exponent. A sum in f32 has no more fraction than that.
[[nodiscard]] constexpr int32_t kept_bits(const ir::MatrixProduct& product) {
  return bits_of(product.a) == 8 ? 13 : 25;
}

[[nodiscard]] constexpr uint32_t sum_mask(const ir::MatrixProduct& product) {
  return product.sums == ir::Element::F32 ? ~0U << std::max(23 - kept_bits(product), 0) : ~0U;
}

template <uint32_t kBits>
[[nodiscard]] constexpr uint32_t without_minus_zero(uint32_t sum) {
  return sum == 1U << (kBits - 1) ? 0 : sum;
}

}  // namespace wg::engine
