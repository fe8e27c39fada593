#include "ptx/lower/wmma_layout.h"

#include <algorithm>

namespace wg::ptx {
namespace {

using ir::Element;

bool has_shape(Element element, MatrixRole role, MatrixShape shape) {
  const bool is_usual = shape == MatrixShape{16, 16, 16} || shape == MatrixShape{32, 8, 16} ||
                        shape == MatrixShape{8, 32, 16};
  const bool is_factor = role != MatrixRole::Sums;
  const auto is_small = [&](uint32_t depth) { return shape == MatrixShape{8, 8, depth}; };
  switch (element) {
    case Element::F16:
      return is_usual;
    case Element::BF16:
    case Element::S8:
    case Element::U8:
      return is_factor && is_usual;
    case Element::TF32:
      return is_factor && shape == MatrixShape{16, 16, 8};
    case Element::F32:
      return !is_factor && (is_usual || shape == MatrixShape{16, 16, 8});
    case Element::F64:
      return is_small(4);
    case Element::S4:
    case Element::U4:
    case Element::B1:
      return is_factor && is_small(128 / bits_of(element));
    case Element::S32:
      return !is_factor && (is_usual || is_small(32) || is_small(128));
    default:
      return false;
  }
}

}  // namespace

WmmaLayout::WmmaLayout(MatrixShape shape, MatrixRole role, Element element) : element(element) {
  require(has_shape(element, role, shape));
  const bool is_sum = role == MatrixRole::Sums;
  lines_are_rows = is_sum ? !is_transposed(shape) : role == MatrixRole::A;
  lines = lines_are_rows ? shape.m : shape.n;
  length = is_sum ? shape.m * shape.n / lines : shape.k;
  run = is_sum ? 2 : per_register(element);
  patch_registers = run / per_register(element);
  // What mma takes as its A or its sums has two patches, one below the other, at each place.
  const bool is_tall = is_sum || (role == MatrixRole::A) != is_transposed(shape);
  const uint32_t height = std::min(is_tall ? 16U : 8U, lines);
  for (uint32_t top = 0; top < lines; top += height) {
    for (uint32_t place = 0; place < length; place += 4 * run) {
      for (uint32_t line = top; line < top + height; line += 8) patches.push_back({line, place});
    }
  }
  registers = element == Element::F16 && !is_sum ? 8 : patches.size() * patch_registers;
}

}  // namespace wg::ptx
