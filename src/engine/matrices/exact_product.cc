#include "engine/matrices/exact_product.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/arithmetic/exact_number.h"
#include "engine/matrices/elements.h"

namespace wg::engine {
namespace {

using arithmetic::ExactNumber;
using ir::Element;

constexpr int32_t kNoExponent = -1000;
// No sum is aligned to an exponent below this.
constexpr int32_t kLowestTop = -133;
constexpr size_t kMostTerms = 33;

int32_t exponent_of(double number, Element element) {
  if (number == 0 || !std::isfinite(number)) return kNoExponent;
  return std::max(std::ilogb(number), lowest_exponent(element));
}

uint32_t rounded(double sum, const ir::MatrixProduct& product) {
  const bool is_half = product.sums == Element::F16;
  if (std::isnan(sum)) return is_half ? arithmetic::kHalfNan : arithmetic::kCanonicalNan;
  const ExactNumber exact(ir::Type::F64, std::bit_cast<uint64_t>(sum));
  if (is_half)
    return without_minus_zero<16>(exact.to_float(ir::Type::F16, ir::Rounding::Nearest, false));
  const ir::Rounding rounding =
      std::abs(sum) < 0x1p128 ? ir::Rounding::Zero : ir::Rounding::Nearest;
  return without_minus_zero<32>(exact.to_float(ir::Type::F32, rounding, false) & sum_mask(product));
}

uint32_t float_sum(const Fragments& from, uint32_t row, uint32_t column) {
  const ir::MatrixProduct& product = from.product;
  std::array<double, kMostTerms> terms{from.uses_c ? from.number(from.c(row, column)) : 0};
  int32_t top = std::max(kLowestTop, exponent_of(terms[0], product.sums));
  const uint32_t count = product.kept_depth();
  for (uint32_t i = 0; i < count; ++i) {
    const double a = from.number(from.a(row, i));
    const double b = from.number(from.b(row, i, column));
    terms[i + 1] = a * b;
    top = std::max(top, exponent_of(a, product.a) + exponent_of(b, product.b));
  }
  // Infinities and NaNs pass through this as they should.
  const double unit = std::ldexp(1.0, top - kept_bits(product));
  double sum = 0;
  for (uint32_t i = 0; i <= count; ++i) sum += std::trunc(terms[i] / unit);
  return rounded(sum * unit, product);
}

int64_t count_bits(const Fragments& from, uint32_t row, uint32_t column) {
  int64_t count = 0;
  for (uint32_t i = 0; i < from.product.depth; i += 32) {
    const auto word = [&](Fragments::Cell cell) { return from.row(cell.operand)[cell.lane]; };
    const uint32_t a = word(from.a(row, i));
    const uint32_t b = word(from.b(row, i, column));
    count += std::popcount(from.instruction.combine == ir::Combine::And ? a & b : a ^ b);
  }
  return count;
}

uint32_t integer_sum(const Fragments& from, uint32_t row, uint32_t column) {
  int64_t sum = from.uses_c ? static_cast<int32_t>(from.bits(from.c(row, column))) : 0;
  if (from.product.a == Element::B1) return sum + count_bits(from, row, column);
  for (uint32_t i = 0; i < from.product.kept_depth(); ++i) {
    sum += static_cast<int64_t>(from.number(from.a(row, i)) * from.number(from.b(row, i, column)));
  }
  if (!from.instruction.has(ir::Flag::SaturateFinite)) return sum;
  using Limits = std::numeric_limits<int32_t>;
  return std::clamp<int64_t>(sum, Limits::min(), Limits::max());
}

}  // namespace

void multiply_exactly(const Fragments& fragments, MatrixWords& sums) {
  sums = {};
  const auto sum_of = is_float(fragments.product.a) ? float_sum : integer_sum;
  for (uint32_t row = 0; row < fragments.product.rows; ++row) {
    for (uint32_t column = 0; column < Fragments::kColumns; ++column) {
      const Fragments::Cell cell = fragments.d(row, column);
      sums.rows[cell.operand][cell.lane] |= sum_of(fragments, row, column) << cell.shift;
    }
  }
}

void multiply_doubles(const Fragments& fragments, std::array<std::array<double, kLanes>, 4>& sums) {
  for (uint32_t row = 0; row < fragments.product.rows; ++row) {
    for (uint32_t column = 0; column < Fragments::kColumns; ++column) {
      double sum = fragments.number(fragments.c(row, column));
      for (uint32_t i = 0; i < fragments.product.depth; ++i) {
        const double a = fragments.number(fragments.a(row, i));
        const double b = fragments.number(fragments.b(row, i, column));
        sum = arithmetic::with_nan_rule(std::fma(a, b, sum), a, sum, b);
      }
      const Fragments::Cell cell = fragments.d(row, column);
      sums[cell.operand][cell.lane] = sum;
    }
  }
}

}  // namespace wg::engine
