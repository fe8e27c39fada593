#include "check/nan/matrix_nans.h"

#include <cmath>
#include <optional>

namespace wg::check {
namespace {

using engine::Fragments;
using ir::Element;

// Whether any element of those operands has the highest exponent. It may be wrong to say so.
bool may_be_infinite(const Fragments& from, uint32_t first, uint32_t end, Element element) {
  if (element == Element::E4M3) return false;
  const uint32_t bits = bits_of(element);
  const uint32_t words = bits == 64 ? 2 * engine::kLanes : engine::kLanes;
  bool found = false;
  for (uint32_t operand = first; operand < end; ++operand) {
    for (uint32_t shift = 0; shift < 32; shift += bits) {
      const uint32_t exponent = 0x7c00'0000 >> shift;  // The five that every format has.
      for (uint32_t i = 0; i < words; ++i) found |= (from.row(operand)[i] & exponent) == exponent;
    }
  }
  return found;
}

std::optional<MatrixNan> examine(const Fragments& from, uint32_t row, uint32_t column) {
  std::optional<MatrixNan> made;
  double sum = from.uses_c ? from.number(from.c(row, column)) : 0;
  if (std::isnan(sum)) return std::nullopt;
  for (uint32_t i = 0; i < from.product.kept_depth(); ++i) {
    const double a = from.number(from.a(row, i));
    const double b = from.number(from.b(row, i, column));
    if (std::isnan(a) || std::isnan(b)) return std::nullopt;
    const double next = std::fma(a, b, sum);
    if (!made && std::isnan(a * b)) made = {from.d(row, column), ir::Opcode::Multiply, {a, b}};
    if (!made && std::isnan(next)) made = {from.d(row, column), ir::Opcode::Add, {sum, a * b}};
    sum = next;
  }
  return made;
}

}  // namespace

std::vector<MatrixNan> find_matrix_nans(const Fragments& from) {
  const ir::MatrixProduct& product = from.product;
  std::vector<MatrixNan> nans;
  if (!is_float(product.a) || (!may_be_infinite(from, from.first_a, from.first_b, product.a) &&
                               !may_be_infinite(from, from.first_b, from.first_c, product.b))) {
    return nans;
  }
  for (uint32_t row = 0; row < product.rows; ++row) {
    for (uint32_t column = 0; column < Fragments::kColumns; ++column) {
      if (auto made = examine(from, row, column)) nans.push_back(std::move(*made));
    }
  }
  return nans;
}

}  // namespace wg::check
