// The instructions of GLSL.std.450.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <numbers>

#include "spirv/lower/elementary.h"
#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

using ir::Opcode;
using ir::Rounding;
using A = const Num&;

constexpr double kDegree = std::numbers::pi / 180;

Num sine(A a) { return approximate(Opcode::Sine, a); }
Num cosine(A a) { return approximate(Opcode::Cosine, a); }
Num other_side(A a) { return sqrt((1 - a) * (1 + a)); }
Num sign(A a) {
  return select(a > 0, a.code->number(1, a.type), select(a < 0, -1, a.code->number(0, a.type)));
}
Num top_bit(A a) { return apply(Opcode::FindTopBit, {a}); }
Num smooth_step(A low, A high, A a) {
  const Num t = clamp((a - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

// Those that work on each component by itself. One of fewer operands gets its last again.
struct GlslRule {
  GLSLstd450 instruction;
  Num (*meaning)(A, A, A);
  bool is_signed = false;
};

constexpr auto kMin = [](A a, A b, A) { return min(a, b); };
constexpr auto kMax = [](A a, A b, A) { return max(a, b); };
constexpr auto kAbs = [](A a, A, A) { return abs(a); };
constexpr auto kSign = [](A a, A, A) { return sign(a); };
constexpr auto kRound = [](A a, A, A) { return round(a, Rounding::Nearest); };
constexpr auto kTopBit = [](A a, A, A) { return top_bit(a); };

constexpr GlslRule kGlslRules[] = {
    {GLSLstd450Round, kRound},
    {GLSLstd450RoundEven, kRound},
    {GLSLstd450Trunc, [](A a, A, A) { return round(a, Rounding::Zero); }},
    {GLSLstd450FAbs, kAbs},
    {GLSLstd450SAbs, kAbs, true},
    {GLSLstd450FSign, kSign},
    {GLSLstd450SSign, kSign, true},
    {GLSLstd450Floor, [](A a, A, A) { return floor(a); }},
    {GLSLstd450Ceil, [](A a, A, A) { return round(a, Rounding::Up); }},
    {GLSLstd450Fract, [](A a, A, A) { return a - floor(a); }},
    {GLSLstd450Radians, [](A a, A, A) { return a * kDegree; }},
    {GLSLstd450Degrees, [](A a, A, A) { return a * (1 / kDegree); }},
    {GLSLstd450Sin, [](A a, A, A) { return sine(a); }},
    {GLSLstd450Cos, [](A a, A, A) { return cosine(a); }},
    {GLSLstd450Tan, [](A a, A, A) { return sine(a) / cosine(a); }},
    {GLSLstd450Asin, [](A a, A, A) { return atan2(a, other_side(a)); }},
    {GLSLstd450Acos, [](A a, A, A) { return atan2(other_side(a), a); }},
    {GLSLstd450Atan, [](A a, A, A) { return atan2(a, 1); }},
    {GLSLstd450Atan2, [](A a, A b, A) { return atan2(a, b); }},
    {GLSLstd450Sinh, [](A a, A, A) { return (exp(a) - exp(-a)) * 0.5; }},
    {GLSLstd450Cosh, [](A a, A, A) { return (exp(a) + exp(-a)) * 0.5; }},
    {GLSLstd450Tanh, [](A a, A, A) { return approximate(Opcode::Tanh, a); }},
    {GLSLstd450Asinh, [](A a, A, A) { return with_sign(log(abs(a) + sqrt(a * a + 1)), a); }},
    {GLSLstd450Acosh, [](A a, A, A) { return log(a + sqrt(a * a - 1)); }},
    {GLSLstd450Atanh, [](A a, A, A) { return log((1 + a) / (1 - a)) * 0.5; }},
    {GLSLstd450Pow, [](A a, A b, A) { return exp2(b * log2(a)); }},
    {GLSLstd450Exp, [](A a, A, A) { return exp(a); }},
    {GLSLstd450Log, [](A a, A, A) { return log(a); }},
    {GLSLstd450Exp2, [](A a, A, A) { return exp2(a); }},
    {GLSLstd450Log2, [](A a, A, A) { return log2(a); }},
    {GLSLstd450Sqrt, [](A a, A, A) { return sqrt(a); }},
    {GLSLstd450InverseSqrt, [](A a, A, A) { return 1 / sqrt(a); }},
    {GLSLstd450FMin, kMin},
    {GLSLstd450NMin, kMin},
    {GLSLstd450UMin, kMin},
    {GLSLstd450SMin, kMin, true},
    {GLSLstd450FMax, kMax},
    {GLSLstd450NMax, kMax},
    {GLSLstd450UMax, kMax},
    {GLSLstd450SMax, kMax, true},
    {GLSLstd450FClamp, clamp},
    {GLSLstd450NClamp, clamp},
    {GLSLstd450UClamp, clamp},
    {GLSLstd450SClamp, clamp, true},
    {GLSLstd450FMix, [](A a, A b, A t) { return a * (1 - t) + b * t; }},
    {GLSLstd450Step, [](A edge, A a, A) { return select(a < edge, 0, a.code->number(1, a.type)); }},
    {GLSLstd450SmoothStep, smooth_step},
    {GLSLstd450Fma,
     [](A a, A b, A c) {
       return apply(Opcode::FusedMultiplyAdd, {a, b, c});
     }},
    {GLSLstd450Ldexp, [](A a, A b, A) { return ldexp(a, b.to(ir::Type::S32)); }},
    {GLSLstd450FindILsb, [](A a, A, A) { return top_bit(a & -a); }},
    {GLSLstd450FindUMsb, kTopBit},
    {GLSLstd450FindSMsb, kTopBit, true},
};

Num length(const Value& a) { return a.size() == 1 ? abs(a[0]) : sqrt(dot(a, a)); }
Value times(const Value& a, A factor) {
  return zip(a, {factor}, [](A x, A y) { return x * y; });
}
Value minus(const Value& a, const Value& b) {
  return zip(a, b, [](A x, A y) { return x - y; });
}

Value without(const Value& matrix, size_t size, size_t column, size_t row) {
  Value minor;
  for (size_t i = 0; i < matrix.size(); ++i) {
    if (i / size != column && i % size != row) minor.push_back(matrix[i]);
  }
  return minor;
}

Num determinant(const Value& matrix, size_t size) {
  if (size == 1) return matrix[0];
  Num sum;
  for (size_t row = 0; row < size; ++row) {
    const Num term = matrix[row] * determinant(without(matrix, size, 0, row), size - 1);
    sum = row == 0 ? term : row % 2 == 0 ? sum + term : sum - term;
  }
  return sum;
}

Value inverse(const Value& matrix, size_t size) {
  const Num scale = 1 / determinant(matrix, size);
  Value result;
  for (size_t i = 0; i < matrix.size(); ++i) {
    const Num minor = determinant(without(matrix, size, i % size, i / size), size - 1) * scale;
    result.push_back((i % size + i / size) % 2 == 0 ? minor : -minor);
  }
  return result;
}

Value refract(const Value& incident, const Value& normal, A ratio) {
  const Num along = dot(normal, incident);
  const Num k = 1 - ratio * ratio * (1 - along * along);
  return each(minus(times(incident, ratio), times(normal, ratio * along + sqrt(max(k, 0)))),
              [&](A one) { return select(k < 0, 0, one); });
}

Value pack(const Value& parts, bool is_signed) {
  const uint32_t bits = 32 / parts.size();
  const double most = low_bits(~0U, is_signed ? bits - 1 : bits);
  Num word;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Num whole = round(clamp(parts[i], is_signed ? -1 : 0, 1) * most, Rounding::Nearest);
    word = (whole.to(ir::Type::S32) & low_bits(~0U, bits)) << i * bits | word;
  }
  return {word};
}

Value unpack(A word, uint32_t count, bool is_signed) {
  const uint32_t bits = 32 / count;
  Value parts;
  for (uint32_t i = 0; i < count; ++i) {
    const Num whole =
        apply(Opcode::ExtractBits, {is_signed ? word.as_signed() : word, Num(i * bits), Num(bits)});
    parts.push_back(max(whole.to(ir::Type::F32) / low_bits(~0U, is_signed ? bits - 1 : bits), -1));
  }
  return parts;
}

// The two members of a structure, one after the other.
Value split(const Value& of, bool by_exponent) {
  Value both(of.size() * 2);
  for (size_t i = 0; i < of.size(); ++i) {
    if (by_exponent) {
      std::tie(both[i], both[of.size() + i]) = frexp(of[i]);
    } else {
      both[of.size() + i] = round(of[i], Rounding::Zero);
      both[i] = of[i] - both[of.size() + i];
    }
  }
  return both;
}

// Empty for an instruction that is not here. `columns` is the first operand's count.
Value on_whole_values(uint32_t instruction, const Value& a, const Value& b, const Value& c,
                      uint32_t columns) {
  switch (instruction) {
    case GLSLstd450Determinant:
      return {determinant(a, columns)};
    case GLSLstd450MatrixInverse:
      return inverse(a, columns);
    case GLSLstd450ModfStruct:
    case GLSLstd450FrexpStruct:
      return split(a, instruction == GLSLstd450FrexpStruct);
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackSnorm2x16:
      return pack(a, true);
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450PackUnorm2x16:
      return pack(a, false);
    case GLSLstd450PackHalf2x16:
      return {to_half(a[0]) | to_half(a[1]) << 16};
    case GLSLstd450PackDouble2x32:
      return {a[0].to(ir::Type::U64) | a[1].to(ir::Type::U64) << 32};
    case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16:
      return unpack(a[0], 2, instruction == GLSLstd450UnpackSnorm2x16);
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackUnorm4x8:
      return unpack(a[0], 4, instruction == GLSLstd450UnpackSnorm4x8);
    case GLSLstd450UnpackHalf2x16:
      return {from_half(a[0] & 0xFFFF), from_half(a[0] >> 16)};
    case GLSLstd450UnpackDouble2x32:
      return {a[0].as_unsigned().to(ir::Type::U32), (a[0].as_unsigned() >> 32).to(ir::Type::U32)};
    case GLSLstd450Length:
      return {length(a)};
    case GLSLstd450Distance:
      return {length(minus(a, b))};
    case GLSLstd450Cross:
      return {a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]};
    case GLSLstd450Normalize:
      return times(a, 1 / length(a));
    case GLSLstd450FaceForward: {
      const Num faces = dot(c, b) < 0;
      return each(a, [&](A one) { return select(faces, one, -one); });
    }
    case GLSLstd450Reflect:
      return minus(a, times(b, 2 * dot(b, a)));
    case GLSLstd450Refract:
      return refract(a, b, c[0].to(a[0].type));
    default:
      return {};
  }
}

}  // namespace

void Lowering::lower_glsl(const Statement& statement) {
  const uint32_t instruction = statement[1];
  const std::span<const Id> ids = statement.operands.subspan(2);
  if (instruction == GLSLstd450Modf || instruction == GLSLstd450Frexp) {
    const Value both = split(value(ids[0]), instruction == GLSLstd450Frexp);
    store(pointer(ids[1]), {both.begin() + both.size() / 2, both.end()});
    return define_fitted(statement, both);
  }
  // A pixel has one sample, at its centre.
  if (instruction == GLSLstd450InterpolateAtCentroid ||
      instruction == GLSLstd450InterpolateAtSample) {
    return define(statement, load(pointer(ids[0])));
  }
  if (instruction == GLSLstd450InterpolateAtOffset) refuse(statement);

  const GlslRule* rule = std::ranges::find(kGlslRules, instruction, &GlslRule::instruction);
  const bool has_rule = rule != std::end(kGlslRules);
  Value operands[3];
  for (size_t i = 0; i < std::size(operands); ++i) {
    operands[i] = i >= ids.size()               ? operands[i - 1]
                  : has_rule && rule->is_signed ? signed_value(ids[i])
                                                : value(ids[i]);
  }
  const auto& [a, b, c] = operands;
  Value result;
  if (!has_rule) result = on_whole_values(instruction, a, b, c, declared_.type_of(ids[0]).count);
  for (size_t i = 0; has_rule && i < a.size(); ++i) {
    result.push_back(rule->meaning(a[i], b.at(i), c.at(i)));
  }
  if (result.empty()) refuse(statement);
  define_fitted(statement, std::move(result));
}

}  // namespace wg::spirv
