#include "check/nan/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/arithmetic/fp8.h"

namespace wg::check {
namespace {

using engine::kLanes;
using engine::LaneMask;
using engine::arithmetic::BF16;
using engine::arithmetic::F16;
using ir::Opcode;
using ir::Type;

// A NaN's magnitude is above infinity's.
template <typename Lane>
[[gnu::always_inline]] inline LaneMask above(const Lane* lanes, Lane magnitude, Lane infinity) {
  Lane found = 0;
  for (Lane lane = 0; lane < kLanes; ++lane) {
    found |= Lane{(lanes[lane] & magnitude) > infinity} << lane;
  }
  return found;
}

[[gnu::target_clones("avx512f", "avx2", "default")]] LaneMask words_above(const uint32_t* lanes,
                                                                          uint32_t magnitude,
                                                                          uint32_t infinity) {
  return above(lanes, magnitude, infinity);
}

[[gnu::target_clones("avx512f", "avx2", "default")]] LaneMask nan_doubles(const uint64_t* lanes) {
  return above(lanes, ~uint64_t{0} >> 1, uint64_t{0x7ff} << 52);
}

bool is_fp8_pair(Type type) { return type == Type::E4M3x2 || type == Type::E5M2x2; }
bool is_brain_float(Type type) { return type == Type::BF16 || type == Type::BF16x2; }

}  // namespace

uint32_t elements_of(Type type) {
  return type == Type::F16x2 || type == Type::BF16x2 || is_fp8_pair(type) ? 2 : 1;
}

double number_in(uint64_t bits, Type type, uint32_t element) {
  if (type == Type::F64) return std::bit_cast<double>(bits);
  const auto word = static_cast<uint32_t>(bits);
  if (type == Type::F32 || type == Type::TF32) return std::bit_cast<float>(word);
  if (type == Type::E4M3x2) return engine::arithmetic::E4M3::widen(word >> 8 * element);
  if (type == Type::E5M2x2) return engine::arithmetic::E5M2::widen(word >> 8 * element);
  return is_brain_float(type) ? BF16::widen(word >> 16 * element)
                              : F16::widen(word >> 16 * element);
}

LaneMask nan_lanes(const std::byte* row, Type type) {
  if (type == Type::F64) return nan_doubles(reinterpret_cast<const uint64_t*>(row));
  const auto* words = reinterpret_cast<const uint32_t*>(row);
  if (type == Type::F32 || type == Type::TF32) return words_above(words, ~0U >> 1, 0xffU << 23);
  if (is_fp8_pair(type)) {
    const uint32_t largest = type == Type::E4M3x2 ? 0x7e : 0x7c;
    return words_above(words, 0x7f, largest) | words_above(words, 0x7f00, largest << 8);
  }
  const uint32_t infinity = is_brain_float(type) ? BF16::kExponentMask : F16::kExponentMask;
  const LaneMask low = words_above(words, 0x7fff, infinity);
  return elements_of(type) == 1 ? low : low | words_above(words, 0x7fffU << 16, infinity << 16);
}

std::string expression(Opcode opcode, const std::vector<double>& operands) {
  const auto text = [&](size_t i) { return fmt::format("{:g}", operands[i]); };
  switch (opcode) {
    case Opcode::Add:
      return text(0) + " + " + text(1);
    case Opcode::Subtract:
      return text(0) + " - " + text(1);
    case Opcode::Multiply:
      return text(0) + " * " + text(1);
    case Opcode::Divide:
      return text(0) + " / " + text(1);
    case Opcode::MultiplyAdd:
    case Opcode::FusedMultiplyAdd:
      return text(0) + " * " + text(1) + " + " + text(2);
    default:
      return fmt::format("{}({})", opcode == Opcode::Log2 ? "log2" : name_of(opcode), text(0));
  }
}

std::string nan_help(Opcode opcode, const std::vector<double>& operands) {
  if (std::ranges::any_of(operands, [](double one) { return std::isinf(one); })) {
    return "an earlier step overflowed or divided by zero, or a math function's argument is "
           "outside its domain: rescale the values (as by subtracting the largest before exp), or "
           "test "
           "for that case";
  }
  return opcode == Opcode::Divide
             ? "test for a zero divisor, or add a small constant to it"
             : "keep the argument in the function's domain, by clamping it if need be";
}

}  // namespace wg::check
