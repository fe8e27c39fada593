// One warp's operands of a MatrixMultiply, seen as matrices.
#pragma once

#include "engine/matrices/matrices.h"

namespace wg::engine {

class Fragments {
 public:
  static constexpr uint32_t kColumns = 8;

  // Where an element is.
  struct Cell {
    uint32_t operand = 0;  // Among the op's slots.
    uint32_t lane = 0;
    uint32_t shift = 0;
    ir::Element element = ir::Element::F32;

    [[nodiscard]] uint64_t mask() const { return ~uint64_t{0} >> (64 - bits_of(element)) << shift; }
  };

  // The warp must have a running lane.
  Fragments(const Cursor& cursor, const Op* op, uint32_t warp);

  // `index` counts the elements that the row keeps.
  [[nodiscard]] Cell a(uint32_t row, uint32_t index) const;
  // The element of B that that one multiplies.
  [[nodiscard]] Cell b(uint32_t row, uint32_t index, uint32_t column) const;
  [[nodiscard]] Cell c(uint32_t row, uint32_t column) const;
  [[nodiscard]] Cell d(uint32_t row, uint32_t column) const;
  // The column of A in which a kept element stands, and the word that says so for a sparse one.
  [[nodiscard]] uint32_t place_of(uint32_t row, uint32_t index) const;
  [[nodiscard]] Cell selection(uint32_t row, uint32_t index) const;

  [[nodiscard]] uint64_t bits(Cell cell) const;
  // Exact, for every kind of element.
  [[nodiscard]] double number(Cell cell) const;
  template <typename Lane = uint32_t>
  [[nodiscard]] const Lane* row(uint32_t operand) const {
    return cursor_.row<Lane>(slots_[operand], warp_);
  }

  const ir::Instruction& instruction;
  const ir::MatrixProduct product;
  // Operands.
  const uint32_t first_a;
  const uint32_t first_b;
  const uint32_t first_c;
  const uint32_t selections;
  const bool uses_c;  // Otherwise it counts as zero.

 private:
  const Cursor& cursor_;
  const Slot* slots_;
  uint32_t warp_;
};

}  // namespace wg::engine
