// Works out OpSpecConstantOp, on which the sizes of arrays and workgroups may depend.
#include <algorithm>
#include <bit>

#include "spirv/declarations.h"

namespace wg::spirv {
namespace {

struct Scalar {
  uint64_t bits = 0;
  int64_t extended = 0;
};

double real_of(uint64_t bits, uint32_t width) {
  if (width == 16) return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  return width == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                     : std::bit_cast<double>(bits);
}

uint64_t bits_of(double real, uint32_t width) {
  if (width == 16) return std::bit_cast<uint16_t>(static_cast<_Float16>(real));
  return width == 32 ? std::bit_cast<uint32_t>(static_cast<float>(real))
                     : std::bit_cast<uint64_t>(real);
}

std::optional<uint64_t> apply(uint32_t opcode, Scalar a, Scalar b, Scalar c) {
  const bool divides = b.extended != 0 && b.extended != -1;
  const int64_t rest = divides ? a.extended % b.extended : 0;
  switch (opcode) {
    // clang-format off
    case spv::OpUConvert: return a.bits;
    case spv::OpSConvert: return a.extended;
    case spv::OpSNegate: return 0 - a.bits;
    case spv::OpNot: return ~a.bits;
    case spv::OpIAdd: return a.bits + b.bits;
    case spv::OpISub: return a.bits - b.bits;
    case spv::OpIMul: return a.bits * b.bits;
    case spv::OpUDiv: return b.bits == 0 ? 0 : a.bits / b.bits;
    case spv::OpUMod: return b.bits == 0 ? 0 : a.bits % b.bits;
    case spv::OpSDiv: return divides ? a.extended / b.extended : a.bits * b.extended;
    case spv::OpSRem: return rest;
    case spv::OpSMod: return rest != 0 && (rest ^ b.extended) < 0 ? rest + b.extended : rest;
    case spv::OpShiftLeftLogical: return a.bits << b.bits % 64;
    case spv::OpShiftRightLogical: return a.bits >> b.bits % 64;
    case spv::OpShiftRightArithmetic: return a.extended >> b.bits % 64;
    case spv::OpBitwiseOr: case spv::OpLogicalOr: return a.bits | b.bits;
    case spv::OpBitwiseAnd: case spv::OpLogicalAnd: return a.bits & b.bits;
    case spv::OpBitwiseXor: return a.bits ^ b.bits;
    case spv::OpLogicalNot: return a.bits == 0;
    case spv::OpIEqual: case spv::OpLogicalEqual: return a.bits == b.bits;
    case spv::OpINotEqual: case spv::OpLogicalNotEqual: return a.bits != b.bits;
    case spv::OpULessThan: return a.bits < b.bits;
    case spv::OpUGreaterThan: return a.bits > b.bits;
    case spv::OpULessThanEqual: return a.bits <= b.bits;
    case spv::OpUGreaterThanEqual: return a.bits >= b.bits;
    case spv::OpSLessThan: return a.extended < b.extended;
    case spv::OpSGreaterThan: return a.extended > b.extended;
    case spv::OpSLessThanEqual: return a.extended <= b.extended;
    case spv::OpSGreaterThanEqual: return a.extended >= b.extended;
    case spv::OpSelect: return a.bits != 0 ? b.bits : c.bits;
    default: return std::nullopt;
      // clang-format on
  }
}

}  // namespace

Declarations::Constant Declarations::fold(const Statement& statement) const {
  const auto operand = [&](size_t index) -> const Constant& {
    const Constant* found = constant(statement[index]);
    if (found == nullptr || found->empty()) refuse(statement);
    return *found;
  };
  // The validator does not look at these operations' operands.
  const auto at = [&](const Constant& value, uint64_t index) {
    if (index >= value.size()) refuse(statement);
    return value[index];
  };
  const Type& own = type(statement.type);
  const uint32_t opcode = statement[0];
  Constant result;
  if (opcode == spv::OpCompositeInsert) {
    result = operand(2);
    uint64_t first = own.find(statement.operands.subspan(3)).second;
    for (const uint64_t bits : operand(1)) result.at(first++) = bits;
    return result;
  }
  for (uint32_t i = 0; i < own.scalars; ++i) {
    const auto scalar = [&](size_t index) {
      if (index >= statement.operands.size()) return Scalar{};
      const uint64_t bits = at(operand(index), operand(index).size() == 1 ? 0 : i);
      const uint32_t spare = 64 - std::max(type_of(statement[index]).component().bits, 1U);
      return Scalar{bits, static_cast<int64_t>(bits << spare) >> spare};
    };
    if (opcode == spv::OpCompositeExtract) {
      const Constant& whole = operand(1);
      result.push_back(
          at(whole, type_of(statement[1]).find(statement.operands.subspan(2)).second + i));
    } else if (opcode == spv::OpVectorShuffle) {
      const uint32_t pick = statement[3 + i] == ~0U ? 0 : statement[3 + i];
      const size_t first = operand(1).size();
      result.push_back(pick < first ? operand(1)[pick] : at(operand(2), pick - first));
    } else if (opcode == spv::OpFConvert) {
      const uint64_t bits = scalar(1).bits;
      result.push_back(
          bits_of(real_of(bits, type_of(statement[1]).component().bits), own.component().bits));
    } else if (const auto bits = apply(opcode, scalar(1), scalar(2), scalar(3))) {
      result.push_back(low_bits(*bits, own.component().bits));
    } else {
      refuse(statement);
    }
  }
  return result;
}

}  // namespace wg::spirv
