// Products as vector code. Compiled once for each target.
//
// The sums stay in the order of their lanes. A lane's row of A lies in its own group of four, and
// its two columns of B are the same in every group, so B alone has to be rearranged.

#if defined(WG_ENGINE_MATRICES_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WG_ENGINE_MATRICES_PRODUCT_INL_H
#undef WG_ENGINE_MATRICES_PRODUCT_INL_H
#else
#define WG_ENGINE_MATRICES_PRODUCT_INL_H
#endif

#include <cmath>
#include <limits>

#include "engine/lanes-inl.h"
#include "engine/matrices/elements.h"
#include "engine/matrices/fragments.h"

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
HWY_BEFORE_NAMESPACE();
namespace wg::engine::HWY_NAMESPACE {

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<int32_t>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

// One element of each lane.
struct alignas(64) Numbers {
  float values[kLanes];
  int32_t exponents[kLanes];
};

// Sums of these exponents lie outside [kLeastTop, kMostTop], in which floats can scale each term.
inline constexpr int32_t kOfZero = -1000;
inline constexpr int32_t kOfNoNumber = 2000;
inline constexpr int32_t kLeastTop = -100;
inline constexpr int32_t kMostTop = 120;

// The processor has an instruction for this.
HWY_INLINE void widen_halves(const uint32_t* words, uint32_t shift, float* to) {
  const IntTag ints;
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(ints)) {
    const Ints pairs = hn::Load(ints, reinterpret_cast<const int32_t*>(words + lane));
    const auto halves =
        hn::DemoteTo(hn::Rebind<uint16_t, IntTag>{},
                     hn::ShiftRightSame(pairs, static_cast<int>(shift)) & hn::Set(ints, 0xffff));
    hn::Store(hn::PromoteTo(FloatTag{}, hn::BitCast(hn::Rebind<hwy::float16_t, IntTag>{}, halves)),
              FloatTag{}, to + lane);
  }
}

template <ir::Element kElement>
HWY_INLINE void unpack_as(const uint32_t* HWY_RESTRICT words, Numbers* HWY_RESTRICT to) {
  for (uint32_t part = 0; part < per_register(kElement); ++part) {
    const uint32_t shift = part * bits_of(kElement);
    if (kElement == ir::Element::F16) widen_halves(words, shift, to[part].values);
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      float& value = to[part].values[lane];
      if (kElement != ir::Element::F16) value = value_of<kElement>(words[lane] >> shift);
      if (!is_float(kElement)) continue;
      const auto size = static_cast<int32_t>(std::bit_cast<uint32_t>(value) & ~0U >> 1);
      const int32_t own = (size >> 23) - 127;
      const int32_t finite = own < lowest_exponent(kElement) ? lowest_exponent(kElement) : own;
      to[part].exponents[lane] = size == 0 ? kOfZero : own == 128 ? kOfNoNumber : finite;
    }
  }
}

HWY_NOINLINE HWY_FLATTEN inline void unpack(ir::Element element, const uint32_t* words,
                                            Numbers* to) {
  with_element(element, [&](auto kind) HWY_ATTR { unpack_as<kind.value>(words, to); });
}

// Each slice is four steps of the depth, one in each lane of a group.
struct Factors {
  static constexpr uint32_t kMostSlices = 32;
  static constexpr uint32_t kMostRegisters = 4;

  explicit Factors(const Fragments& from) {
    const ir::MatrixProduct& product = from.product;
    const uint32_t registers = from.first_c - from.first_b;
    const uint32_t parts = per_register(product.a);
    const uint32_t halves = product.rows / 8;
    slices = registers * parts;
    alignas(64) uint32_t dense[2][kMostRegisters][kLanes];
    if (product.is_sparse) spread(from, dense);
    for (uint32_t i = 0; i < registers; ++i) {
      for (uint32_t half = 0; half < 2; ++half) {
        const uint32_t operand = from.first_a + i * halves + (half & (halves - 1));
        unpack(product.a, product.is_sparse ? dense[half][i] : from.row(operand),
               &a[half][i * parts]);
      }
      alignas(64) uint32_t turned[kLanes];
      const uint32_t* words = from.row(from.first_b + i);
      for (size_t place = 0; place < 8; ++place) {
        for (size_t lane = 0; lane < 4; ++lane) turned[4 * place + lane] = words[8 * lane + place];
      }
      unpack(product.b, turned, &b[i * parts]);
    }
  }

  // Puts a sparse A's zeros back.
  static void spread(const Fragments& from, uint32_t (&dense)[2][kMostRegisters][kLanes]) {
    std::memset(dense, 0, sizeof dense);
    const uint32_t bits = bits_of(from.product.a);
    for (uint32_t row = 0; row < from.product.rows; ++row) {
      for (uint32_t i = 0; i < from.product.kept_depth(); ++i) {
        const uint32_t bit = from.place_of(row, i) * bits;
        dense[row / 8][bit / 128][row % 8 * 4 + bit / 32 % 4] |= from.bits(from.a(row, i))
                                                                 << bit % 32;
      }
    }
  }

  // Calls visit(which of a lane's four sums, a, b) for each step of those slices.
  template <typename Tag, typename Lane, typename Visit>
  HWY_INLINE void for_each_term(Tag tag, Lane (Numbers::*field)[kLanes], uint32_t first,
                                uint32_t end, size_t lane, Visit visit) const {
    for (uint32_t slice = first; slice < end; ++slice) {
      const auto upper = hn::Load(tag, a[0][slice].*field + lane);
      const auto lower = hn::Load(tag, a[1][slice].*field + lane);
      const auto step = [&]<int kStep>(std::integral_constant<int, kStep>) HWY_ATTR {
        const auto even = hn::LoadDup128(tag, b[slice].*field + 4 * kStep);
        const auto odd = hn::LoadDup128(tag, b[slice].*field + 4 * kStep + 16);
        visit(0, hn::Broadcast<kStep>(upper), even);
        visit(1, hn::Broadcast<kStep>(upper), odd);
        visit(2, hn::Broadcast<kStep>(lower), even);
        visit(3, hn::Broadcast<kStep>(lower), odd);
      };
      step(std::integral_constant<int, 0>{});
      step(std::integral_constant<int, 1>{});
      step(std::integral_constant<int, 2>{});
      step(std::integral_constant<int, 3>{});
    }
  }

  uint32_t slices;
  Numbers a[2][kMostSlices];
  Numbers b[kMostSlices];
};

// Highway's conversion also clamps, which takes three more instructions.
HWY_INLINE Ints truncated(Floats values) {
  using Raw = int32_t __attribute__((vector_size(sizeof(Floats))));
  return Ints{reinterpret_cast<decltype(Ints::raw)>(__builtin_convertvector(values.raw, Raw))};
}

HWY_INLINE Floats power_of_two(Ints exponents) {
  return hn::BitCast(FloatTag{}, hn::ShiftLeft<23>(exponents + hn::Set(IntTag{}, 127)));
}

// Rounds towards zero. If the number is to be rounded again, its last bit tells what was lost.
HWY_INLINE Floats cut_short(Ints sum, const ir::MatrixProduct& product) {
  const IntTag ints;
  const FloatTag floats;
  const Ints size = hn::Abs(sum);
  const Floats nearest = hn::ConvertTo(floats, size);
  const Ints back = truncated(nearest);
  Ints bits = hn::BitCast(ints, nearest) + hn::VecFromMask(ints, back > size);
  if (product.sums == ir::Element::F16) bits |= hn::IfThenZeroElse(back == size, hn::Set(ints, 1));
  bits &= hn::Set(ints, static_cast<int32_t>(sum_mask(product)));
  return hn::BitCast(floats, bits | (sum & hn::SignBit(ints)));
}

// One vector of lanes. False if any sum needs more care.
HWY_INLINE bool add_floats(const ir::MatrixProduct& product, const Factors& factors,
                           Numbers (&sums)[4], size_t lane) {
  const IntTag ints;
  const FloatTag floats;
  Ints tops[4];
  for (int i = 0; i < 4; ++i) tops[i] = hn::Load(ints, sums[i].exponents + lane);
  factors.for_each_term(ints, &Numbers::exponents, 0, factors.slices, lane,
                        [&](int i, Ints a, Ints b) HWY_ATTR { tops[i] = hn::Max(tops[i], a + b); });

  const Ints kept = hn::Set(ints, kept_bits(product));
  Ints trouble = hn::Zero(ints);  // In the sign.
  Floats scales[4];
  Ints first[4];
  Ints second[4];
  for (int i = 0; i < 4; ++i) {
    tops[i] = hn::IfThenZeroElse(tops[i] < hn::Set(ints, kOfZero / 2), tops[i]);
    trouble |= (tops[i] - hn::Set(ints, kLeastTop)) | (hn::Set(ints, kMostTop) - tops[i]);
    scales[i] = power_of_two(kept - tops[i]);
    first[i] = truncated(hn::Load(floats, sums[i].values + lane) * scales[i]);
    second[i] = hn::Zero(ints);
  }
  // Half of the terms cannot overflow.
  const uint32_t middle = factors.slices / 2;
  factors.for_each_term(floats, &Numbers::values, 0, middle, lane,
                        [&](int i, Floats a, Floats b)
                            HWY_ATTR { first[i] += truncated(a * b * scales[i]); });
  factors.for_each_term(floats, &Numbers::values, middle, factors.slices, lane,
                        [&](int i, Floats a, Floats b)
                            HWY_ATTR { second[i] += truncated(a * b * scales[i]); });

  constexpr int32_t kLargestSum = 0x7fff'ff00;
  for (int i = 0; i < 4; ++i) {
    const Ints sum = first[i] + second[i];
    const Ints size = hn::Abs(sum);
    trouble |= ((first[i] ^ sum) & (second[i] ^ sum)) | size | (hn::Set(ints, kLargestSum) - size);
    hn::Store(cut_short(sum, product) * power_of_two(tops[i] - kept), floats,
              sums[i].values + lane);
  }
  return hn::AllFalse(ints, trouble < hn::Zero(ints));
}

HWY_FLATTEN inline bool multiply_floats(const Fragments& from, MatrixWords& to) {
  const ir::MatrixProduct product = from.product;
  const Factors factors(from);
  const uint32_t parts = per_register(product.sums);
  alignas(64) static constexpr uint32_t kZeros[kLanes] = {};
  Numbers sums[4];
  for (uint32_t i = 0; i < from.first_a; ++i) {
    unpack(product.sums, from.uses_c ? from.row(from.first_c + i) : kZeros, &sums[i * parts]);
  }
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(FloatTag{})) {
    if (!add_floats(product, factors, sums, lane)) return false;
  }
  if (product.sums == ir::Element::F32) {
    for (size_t i = 0; i < 4; ++i) std::memcpy(&to.rows[i], sums[i].values, kWordRowBytes);
    return true;
  }
  for (size_t i = 0; i < 2; ++i) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      to.rows[i][lane] =
          without_minus_zero<16>(arithmetic::F16::narrow(sums[2 * i].values[lane])) |
          without_minus_zero<16>(arithmetic::F16::narrow(sums[2 * i + 1].values[lane])) << 16;
    }
  }
  return true;
}

// The products add up to less than 2^24, so floats hold them exactly.
HWY_FLATTEN inline bool multiply_integers(const Fragments& from, MatrixWords& to) {
  const IntTag ints;
  const FloatTag floats;
  const Factors factors(from);
  Ints overflows = hn::Zero(ints);
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(floats)) {
    Floats sums[4] = {hn::Zero(floats), hn::Zero(floats), hn::Zero(floats), hn::Zero(floats)};
    factors.for_each_term(floats, &Numbers::values, 0, factors.slices, lane,
                          [&](int i, Floats a, Floats b)
                              HWY_ATTR { sums[i] = hn::MulAdd(a, b, sums[i]); });
    for (uint32_t i = 0; i < 4; ++i) {
      const bool has_c = from.uses_c && i < from.first_a;
      const Ints c =
          has_c ? hn::Load(ints, from.row<int32_t>(from.first_c + i) + lane) : hn::Zero(ints);
      const Ints products = truncated(sums[i]);
      const Ints sum = c + products;
      overflows |= (c ^ sum) & (products ^ sum);
      hn::Store(sum, ints, reinterpret_cast<int32_t*>(&to.rows[i][lane]));
    }
  }
  return !from.instruction.has(ir::Flag::SaturateFinite) ||
         hn::AllFalse(ints, overflows < hn::Zero(ints));
}

// False if there is a NaN, whose bits need more care.
HWY_FLATTEN inline bool multiply_numbers(const Fragments& from,
                                         std::array<std::array<double, kLanes>, 4>& to) {
  const uint32_t halves = from.product.rows / 8;
  uint32_t nans = 0;
  for (uint32_t i = 0; i < from.first_a; ++i) {
    alignas(64) double sums[kLanes];
    std::memcpy(sums, from.row<double>(from.first_c + i), sizeof sums);
    for (uint32_t step = 0; step < from.product.depth; ++step) {
      const double* a = from.row<double>(from.first_a + step / 4 * halves + i / 2) + step % 4;
      const double* b = from.row<double>(from.first_b + step / 4) + i % 2 * 4 + step % 4;
      const hn::FixedTag<double, 4> group;
      alignas(32) const double columns[] = {b[0], b[8], b[16], b[24]};
      for (size_t lane = 0; lane < kLanes; lane += 4) {
        const auto sum = hn::Load(group, sums + lane);
        hn::Store(hn::MulAdd(hn::Set(group, a[lane]), hn::Load(group, columns), sum), group,
                  sums + lane);
      }
    }
    for (const double sum : sums) nans += std::isnan(sum) ? 1 : 0;
    std::memcpy(&to[i], sums, sizeof sums);
  }
  return nans == 0;
}

}  // namespace wg::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
