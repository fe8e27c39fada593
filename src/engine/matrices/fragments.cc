#include "engine/matrices/fragments.h"

#include "engine/matrices/elements.h"

namespace wg::engine {
namespace {

using ir::Element;

// Four lanes share a line, a register at a time. `registers_apart` is from one such to the next.
Fragments::Cell along_line(Element element, uint32_t first, uint32_t registers_apart,
                           uint32_t group, uint32_t index) {
  const uint32_t count = per_register(element);
  const uint32_t word = index >> std::countr_zero(count);
  return {first + word / 4 * registers_apart, 4 * group + word % 4,
          (index & (count - 1)) * bits_of(element), element};
}

// Two bits of a selection place this many bits of a row, among four times as many.
uint32_t selected_bits(Element element) { return bits_of(element) >= 16 ? 16 : 8; }

}  // namespace

Fragments::Fragments(const Cursor& cursor, const Op* op, uint32_t warp)
    : instruction(*op->instruction),
      product(ir::matrix_details<ir::MatrixProduct>(instruction)),
      first_a(instruction.results.size()),
      first_b(first_a + product.a_registers()),
      first_c(first_b + product.b_registers()),
      selections(first_c + first_a),
      uses_c((cursor.predicate(op->slots[selections + 1])[warp] & cursor.active[warp]) != 0),
      cursor_(cursor),
      slots_(op->slots),
      warp_(warp) {}

Fragments::Cell Fragments::a(uint32_t row, uint32_t index) const {
  return along_line(product.a, first_a + row / 8, product.rows / 8, row % 8, index);
}

Fragments::Cell Fragments::b(uint32_t row, uint32_t index, uint32_t column) const {
  return along_line(product.b, first_b, 1, column, place_of(row, index));
}

Fragments::Cell Fragments::d(uint32_t row, uint32_t column) const {
  const uint32_t lane = row % 8 * 4 + column / 2;
  if (product.sums == Element::F16) return {row / 8, lane, column % 2 * 16, product.sums};
  return {row / 8 * 2 + column % 2, lane, 0, product.sums};
}

Fragments::Cell Fragments::c(uint32_t row, uint32_t column) const {
  Cell cell = d(row, column);
  cell.operand += first_c;
  return cell;
}

Fragments::Cell Fragments::selection(uint32_t row, uint32_t index) const {
  const uint32_t unit = index * bits_of(product.a) / selected_bits(product.a);
  const uint32_t steps = (first_b - first_a) / 2;
  const uint32_t group = row % 8 * 4;
  if (bits_of(product.a) >= 16) {
    return {selections, group + product.selector * steps + unit / 8, row / 8 * 16 + unit % 8 * 2};
  }
  return {selections, group + (product.selector + unit / 16) * 2 + row / 8, unit % 16 * 2};
}

uint32_t Fragments::place_of(uint32_t row, uint32_t index) const {
  if (!product.is_sparse) return index;
  const uint32_t size = selected_bits(product.a);
  const uint32_t bit = index * bits_of(product.a);
  const uint32_t unit = bit / size / 2 * 4 + (bits(selection(row, index)) & 3);
  return (unit * size + bit % size) / bits_of(product.a);
}

uint64_t Fragments::bits(Cell cell) const {
  if (cell.element == Element::F64) return row<uint64_t>(cell.operand)[cell.lane];
  return (row(cell.operand)[cell.lane] & cell.mask()) >> cell.shift;
}

double Fragments::number(Cell cell) const {
  const uint64_t own = bits(cell);
  if (cell.element == Element::F64) return std::bit_cast<double>(own);
  if (cell.element == Element::S32) return static_cast<int32_t>(own);
  return with_element(cell.element, [&](auto kind) { return value_of<kind.value>(own); });
}

}  // namespace wg::engine
