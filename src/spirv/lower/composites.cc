// Taking values apart and putting them together, which needs no instructions; and linear algebra.
#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

// Matrices are kept by columns. A vector on the left is one row, and on the right one column.
Value product(const Value& left, size_t rows, const Value& right) {
  const size_t inner = left.size() / rows;
  Value result;
  for (size_t column = 0; column < right.size() / inner; ++column) {
    for (size_t row = 0; row < rows; ++row) {
      Value across;
      for (size_t i = 0; i < inner; ++i) across.push_back(left[i * rows + row]);
      result.push_back(dot(across, std::span(right).subspan(column * inner, inner)));
    }
  }
  return result;
}

}  // namespace

bool Lowering::lower_composite(const Statement& statement) {
  const auto joined = [&](std::span<const Id> ids) {
    Value all;
    for (const Id id : ids) {
      for (const Num& one : value(id)) all.push_back(one);
    }
    return all;
  };
  Value result;
  switch (statement.opcode) {
    case spv::OpUndef:
      result.resize(std::min(result_type(statement).scalars, Declarations::kMostScalars));
      break;
    case spv::OpCopyObject:
      if (result_type(statement).kind == Type::Kind::Pointer && !values_.contains(statement[0])) {
        pointers_[statement.result] = pointer(statement[0]);
        return true;
      }
      [[fallthrough]];
    case spv::OpImage:
    case spv::OpSampledImage:
      image_names_[statement.result] = image_names_[statement[0]];
      [[fallthrough]];
    case spv::OpCopyLogical:
    case spv::OpCompositeConstruct:
      result = joined(statement.operands);
      break;
    case spv::OpCompositeExtract:
      result = value(statement[0]);
      result.erase(result.begin(),
                   result.begin() +
                       declared_.type_of(statement[0]).find(statement.operands.subspan(1)).second);
      break;
    case spv::OpCompositeInsert: {
      result = value(statement[1]);
      uint64_t at = result_type(statement).find(statement.operands.subspan(2)).second;
      for (const Num& one : value(statement[0])) result.at(at++) = one;
      break;
    }
    case spv::OpVectorShuffle: {
      const Value both = joined(statement.operands.first(2));
      for (const uint32_t pick : statement.operands.subspan(2)) {
        result.push_back(pick == ~0U ? Num() : both.at(pick));
      }
      break;
    }
    case spv::OpVectorExtractDynamic: {
      const Value vector = value(statement[0]);
      result = {vector.at(0)};
      for (size_t i = 1; i < vector.size(); ++i) {
        result[0] = select(equal(scalar(statement[1]), i), vector[i], result[0]);
      }
      break;
    }
    case spv::OpVectorInsertDynamic:
      result = value(statement[0]);
      for (size_t i = 0; i < result.size(); ++i) {
        result[i] = select(equal(scalar(statement[2]), i), scalar(statement[1]), result[i]);
      }
      break;
    case spv::OpTranspose: {
      const Value matrix = value(statement[0]);
      const Type& type = result_type(statement);
      const uint32_t rows = type.element->count;
      for (size_t i = 0; i < matrix.size(); ++i) {
        result.push_back(matrix[i % rows * type.count + i / rows]);
      }
      break;
    }
    default:
      return false;
  }
  define(statement, std::move(result));
  return true;
}

// A scalar is a vector of four bytes.
void Lowering::lower_integer_dot(const Statement& statement) {
  const ir::Type sum = held_as(result_type(statement));
  const auto factors = [&](Id id, bool is_signed) {
    Value all = is_signed ? signed_value(id) : value(id);
    if (all.size() == 1)
      all = {(all[0] << 24) >> 24, (all[0] << 16) >> 24, (all[0] << 8) >> 24, all[0] >> 24};
    return each(all, [&](const Num& one) { return one.to(sum); });
  };
  const Value left = factors(statement[0], statement.opcode != spv::OpUDot);
  define_fitted(statement, {dot(left, factors(statement[1], statement.opcode == spv::OpSDot))});
}

bool Lowering::lower_product(const Statement& statement) {
  size_t rows = 1;
  switch (statement.opcode) {
    case spv::OpSDot:
    case spv::OpUDot:
    case spv::OpSUDot:
      lower_integer_dot(statement);
      return true;
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
      rows = declared_.type_of(statement[0]).element->count;
      break;
    case spv::OpOuterProduct:
      rows = declared_.type_of(statement[0]).count;
      break;
    case spv::OpVectorTimesMatrix:
    case spv::OpDot:
      break;
    default:
      return false;
  }
  const Value left = value(statement[0]);
  define_fitted(statement, product(left, rows, value(statement[1])));
  return true;
}

}  // namespace wg::spirv
