#include "spirv/lower/elementary.h"

#include <numbers>

namespace wg::spirv {
namespace {

using ir::Opcode;

struct Format {
  explicit Format(const Num& a) : shift(a.is_wide() ? 52 : 23), bias(a.is_wide() ? 1023 : 127) {}

  int shift;
  int bias;
};

// For a ratio from 0 to 1. Above tan(pi/8) it is measured from pi/4, so the series is short.
Num arctangent(const Num& ratio) {
  const Num is_large = ratio > std::numbers::sqrt2 - 1;
  const Num x = select(is_large, (ratio - 1) / (ratio + 1), ratio);
  const Num square = x * x;
  Num sum = square * (1.0 / 17);
  for (int power = 15; power > 1; power -= 2) {
    sum = (sum + (power % 4 == 1 ? 1.0 : -1.0) / power) * square;
  }
  const Num angle = x + x * sum;
  return select(is_large, angle + std::numbers::pi / 4, angle);
}

}  // namespace

Num exp2(const Num& a) { return approximate(Opcode::Exp2, a); }
Num log2(const Num& a) { return approximate(Opcode::Log2, a); }
Num exp(const Num& a) { return exp2(a * std::numbers::log2e); }
Num log(const Num& a) { return log2(a) * std::numbers::ln2; }
Num with_sign(const Num& size, const Num& sign) { return apply(Opcode::CopySign, {sign, size}); }

Num atan2(const Num& y, const Num& x) {
  const Num across = abs(x.code != nullptr ? x : y.code->number(x.literal, y.type));
  const Num up = abs(y);
  const Num is_steep = up > across;
  const Num longer = select(is_steep, up, across);
  Num angle = arctangent(select(is_steep, across, up) / select(equal(longer, 0), 1, longer));
  angle = select(is_steep, std::numbers::pi / 2 - angle, angle);
  if (x.code != nullptr) angle = select(x < 0, std::numbers::pi - angle, angle);
  return with_sign(angle, y);
}

// A subnormal counts as zero, which Vulkan allows.
std::pair<Num, Num> frexp(const Num& a) {
  const auto [shift, bias] = Format(a);
  const Num field = (abs(a).as_unsigned() >> shift);
  const Num is_zero = equal(field, 0);
  const Num significand = a.as_unsigned() - ((field - (bias - 1)) << shift);
  return {select(is_zero, a * 0, significand.as(a.type)),
          select(is_zero, 0, field.to(ir::Type::U32) - (bias - 1))};
}

// In two steps, since the power itself may be out of range.
Num ldexp(const Num& a, const Num& exponent) {
  const Format format(a);
  const auto power = [&](const Num& of) {
    return ((of + format.bias).to(a.as_signed().type) << format.shift).as(a.type);
  };
  const Num whole = clamp(exponent, 2 - 2 * format.bias, 2 * format.bias);
  const Num half = whole >> 1;
  return a * power(half) * power(whole - half);
}

}  // namespace wg::spirv
