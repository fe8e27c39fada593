// Arithmetic, logic, comparisons and conversions, a component at a time.
#include <algorithm>

#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

using ir::Comparison;
using ir::Opcode;
using A = const Num&;

struct Rule {
  spv::Op opcode;
  bool is_signed;
  Num (*meaning)(A, A);
};

Num signed_modulus(A a, A b) {
  const Num rest = a % b;
  return select(~equal(rest, 0) & ((rest ^ b) < 0), rest + b, rest);
}

Num classify(ir::Mode mode, A a) {
  return a.code->compute(
      {.opcode = Opcode::Classify, .type = a.type, .mode = mode, .sources = {a.operand}},
      ir::Type::Pred);
}

Num on_bits(Opcode opcode, A a, ir::Type result) {
  return a.code->compute({.opcode = opcode,
                          .type = a.is_wide() ? ir::Type::B64 : ir::Type::B32,
                          .sources = {a.operand}},
                         result);
}

// Hardware takes a count modulo the width.
Num count_for(A a, A count) { return count & (a.is_wide() ? 63 : 31); }

// One of a single operand gets it twice.
constexpr Rule kRules[] = {
    {spv::OpSNegate, true, [](A a, A) { return -a; }},
    {spv::OpFNegate, false, [](A a, A) { return -a; }},
    {spv::OpIAdd, false, operator+ },
     {spv::OpFAdd, false, operator+ },
      {spv::OpISub, false, operator- },
       {spv::OpFSub, false, operator- },
        {spv::OpIMul, false, operator* },
         {spv::OpFMul, false, operator* },
          {spv::OpVectorTimesScalar, false, operator* },
           {spv::OpMatrixTimesScalar, false, operator* },
            {spv::OpUDiv, false, operator/ },
             {spv::OpSDiv, true, operator/ },
              {spv::OpFDiv, false, operator/ },
               {spv::OpUMod, false, operator% },
                {spv::OpSRem, true, operator% }, {spv::OpSMod, true, signed_modulus},
                 {spv::OpFRem, false,
                  [](A a, A b) { return a - b * round(a / b, ir::Rounding::Zero); }},
                 {spv::OpFMod, false, [](A a, A b) { return a - b * floor(a / b); }},
                 {spv::OpShiftLeftLogical, false, [](A a, A b) { return a << count_for(a, b); }},
                 {spv::OpShiftRightLogical, false, [](A a, A b) { return a >> count_for(a, b); }},
                 {spv::OpShiftRightArithmetic, true, [](A a, A b) { return a >> count_for(a, b); }},
                 {spv::OpBitwiseOr, false, operator| },
                  {spv::OpLogicalOr, false, operator| },
                   {spv::OpBitwiseAnd, false, operator& },
                    {spv::OpLogicalAnd, false, operator& },
                     {spv::OpBitwiseXor, false, operator^ },
                      {
                          spv::OpLogicalNotEqual,
                          false,
                          operator^ },
                          {spv::OpLogicalEqual, false, equal},
                          {spv::OpNot, false, [](A a, A) { return ~a; }},
                          {spv::OpLogicalNot, false, [](A a, A) { return ~a; }},
                          {spv::OpBitReverse, false,
                           [](A a, A) { return on_bits(Opcode::ReverseBits, a, a.type); }},
                          {spv::OpBitCount, false,
                           [](A a, A) { return on_bits(Opcode::CountOnes, a, ir::Type::U32); }},
                          {spv::OpIsNan, false,
                           [](A a, A) { return classify(ir::Mode::NotANumber, a); }},
                          {spv::OpIsInf, false,
                           [](A a, A) { return classify(ir::Mode::Infinite, a); }},
                          {spv::OpQuantizeToF16, false,
                           [](A a, A) {
                             return select(abs(a) < 0x1p-14, a * 0, from_half(to_half(a)));
                           }},
                     };

struct Ordering {
  spv::Op opcode;
  Comparison comparison;
  bool is_signed = false;
};

constexpr Ordering kOrderings[] = {
    {spv::OpIEqual, Comparison::Equal},
    {spv::OpINotEqual, Comparison::NotEqual},
    {spv::OpULessThan, Comparison::Less},
    {spv::OpULessThanEqual, Comparison::LessEqual},
    {spv::OpUGreaterThan, Comparison::Greater},
    {spv::OpUGreaterThanEqual, Comparison::GreaterEqual},
    {spv::OpSLessThan, Comparison::Less, true},
    {spv::OpSLessThanEqual, Comparison::LessEqual, true},
    {spv::OpSGreaterThan, Comparison::Greater, true},
    {spv::OpSGreaterThanEqual, Comparison::GreaterEqual, true},
    {spv::OpFOrdEqual, Comparison::Equal},
    {spv::OpFOrdNotEqual, Comparison::NotEqual},
    {spv::OpFOrdLessThan, Comparison::Less},
    {spv::OpFOrdLessThanEqual, Comparison::LessEqual},
    {spv::OpFOrdGreaterThan, Comparison::Greater},
    {spv::OpFOrdGreaterThanEqual, Comparison::GreaterEqual},
    {spv::OpFUnordEqual, Comparison::EqualOrNan},
    {spv::OpFUnordNotEqual, Comparison::NotEqualOrNan},
    {spv::OpFUnordLessThan, Comparison::LessOrNan},
    {spv::OpFUnordLessThanEqual, Comparison::LessEqualOrNan},
    {spv::OpFUnordGreaterThan, Comparison::GreaterOrNan},
    {spv::OpFUnordGreaterThanEqual, Comparison::GreaterEqualOrNan},
};

// A structure of two members, the second of which is worked out from the operands and the first.
Value with_second(const Value& a, const Value& b, Num (*first)(A, A), Num (*second)(A, A, A)) {
  Value both = zip(a, b, first);
  for (size_t i = 0; i < a.size(); ++i) both.push_back(second(a[i], b[i], both[i]));
  return both;
}

}  // namespace

bool Lowering::lower_arithmetic(const Statement& statement) {
  const spv::Op opcode = statement.opcode;
  const auto operand = [&](size_t index, bool is_signed = false) {
    const Id id = statement[std::min(index, statement.operands.size() - 1)];
    return is_signed ? signed_value(id) : value(id);
  };
  if (const Rule* rule = std::ranges::find(kRules, opcode, &Rule::opcode);
      rule != std::end(kRules)) {
    const Value a = operand(0, rule->is_signed);
    define_fitted(statement, zip(a, operand(1, rule->is_signed), rule->meaning));
    return true;
  }
  if (const Ordering* rule = std::ranges::find(kOrderings, opcode, &Ordering::opcode);
      rule != std::end(kOrderings)) {
    const Value a = operand(0, rule->is_signed);
    define(statement, zip(a, operand(1, rule->is_signed),
                          [&](A x, A y) { return compare(rule->comparison, x, y); }));
    return true;
  }
  const auto wide = [&](bool is_signed, Num (*first)(A, A), Num (*second)(A, A, A)) {
    if (declared_.type_of(statement[0]).component().bits < 32) refuse(statement);
    define(statement, with_second(operand(0, is_signed), operand(1, is_signed), first, second));
    return true;
  };
  switch (opcode) {
    case spv::OpIAddCarry:
      return wide(false, operator+, [](A a, A, A sum) { return select(sum < a, 1, 0).to(a.type); });
    case spv::OpISubBorrow:
      return wide(false, operator-, [](A a, A b, A) { return select(a < b, 1, 0).to(a.type); });
    case spv::OpUMulExtended:
    case spv::OpSMulExtended:
      return wide(opcode == spv::OpSMulExtended, operator*, [](A a, A b, A) {
        return apply(Opcode::Multiply, {a, b}, ir::Mode::High);
      });
    case spv::OpAny:
    case spv::OpAll: {
      const Value all = operand(0);
      Num result = all.at(0);
      for (A one : std::span(all).subspan(1)) {
        result = opcode == spv::OpAny ? result | one : result & one;
      }
      define(statement, {result});
      return true;
    }
    case spv::OpSelect: {
      const Value conditions = operand(0);
      size_t at = 0;
      define(statement, zip(operand(1), operand(2), [&](A a, A b) {
               return select(conditions.at(conditions.size() == 1 ? 0 : at++), a, b);
             }));
      return true;
    }
    case spv::OpBitFieldSExtract:
    case spv::OpBitFieldUExtract:
      define_fitted(
          statement, each(operand(0, opcode == spv::OpBitFieldSExtract), [&](A base) {
            return apply(Opcode::ExtractBits, {base, scalar(statement[1]), scalar(statement[2])});
          }));
      return true;
    case spv::OpBitFieldInsert:
      define_fitted(statement, zip(operand(0), operand(1), [&](A base, A inserted) {
                      return apply(Opcode::InsertBits,
                                   {inserted.as(base.is_wide() ? ir::Type::B64 : ir::Type::B32),
                                    base, scalar(statement[2]), scalar(statement[3])});
                    }));
      return true;
    default:
      return false;
  }
}

bool Lowering::lower_conversion(const Statement& statement) {
  const auto convert = [&](const Value& from, bool gives_signed) {
    const Num model = code_.bits(0, held_as(result_type(statement).component()));
    const ir::Type to = gives_signed ? model.as_signed().type : model.type;
    define_fitted(statement, each(from, [&](A one) { return one.to(to); }));
    return true;
  };
  switch (statement.opcode) {
    case spv::OpConvertFToU:
    case spv::OpConvertUToF:
    case spv::OpUConvert:
    case spv::OpFConvert:
    case spv::OpConvertUToPtr:
    case spv::OpConvertPtrToU:
      return convert(value(statement[0]), false);
    case spv::OpConvertFToS:
      return convert(value(statement[0]), true);
    case spv::OpConvertSToF:
      return convert(signed_value(statement[0]), false);
    case spv::OpSConvert:
      return convert(signed_value(statement[0]), true);
    case spv::OpBitcast:
      define(statement,
             reinterpret(value(statement[0]), declared_.type_of(statement[0]).component(),
                         result_type(statement).component()));
      return true;
    default:
      return false;
  }
}

// The types are those of the components.
Value Lowering::reinterpret(const Value& value, const Type& from, const Type& to) {
  const auto is_half = [](const Type& type) {
    return type.kind == Type::Kind::Float && type.bits == 16;
  };
  const ir::Type word = to.bits == 64 ? ir::Type::U64 : ir::Type::U32;
  Value result;
  for (size_t i = 0; i < value.size(); ++i) {
    const Num bits = is_half(from) ? to_half(value[i]) : value[i].as_unsigned();
    const uint32_t place = i * from.bits % to.bits;
    if (from.bits > to.bits) {
      for (uint32_t at = 0; at < from.bits; at += to.bits) {
        result.push_back((bits >> at).to(word) & low_bits(~0U, to.bits));
      }
    } else if (place == 0) {
      result.push_back(bits.to(word));
    } else {
      result.back() = result.back() | bits.to(word) << place;
    }
  }
  return is_half(to) ? each(result, from_half) : result;
}

}  // namespace wg::spirv
