// Marks that pass through the tensor cores.
#include "check/marks/flow.h"
#include "engine/matrices/fragments.h"

namespace wg::check {
namespace {

using engine::Fragments;
using engine::kLanes;
using engine::SetBits;
using Cell = Fragments::Cell;

// The marks of one warp's results, kept apart until all its sources have been read.
using Results = std::array<std::array<Mark, kLanes>, 4>;

void add(Mark& mark, uint64_t bits, Origin origin) {
  if (bits != 0 && origin != Origin::None) mark = {mark.bits | bits, either(mark.origin, origin)};
}

// Runs the move on the numbers of the halves, in place of their values.
void follow_move(const Step& step, const RegisterMarks& own, uint32_t warp, Results& results) {
  const ir::Instruction& move = step.instruction();
  engine::MatrixWords numbers;
  for (uint32_t word = 0; word < numbers.rows.size() * kLanes; ++word) {
    numbers.rows[word / kLanes][word % kLanes] = (2 * word + 1) | (2 * word + 2) << 16;
  }
  engine::MatrixWords moved;
  engine::move_matrices(ir::matrix_details<ir::MatrixMovement>(move),
                        std::min(move.results.size(), move.sources.size()), numbers, moved);
  const engine::Slot* sources = step.op->slots + move.results.size();
  for (uint32_t word = 0; word < move.results.size() * kLanes; ++word) {
    for (const uint32_t shift : {0, 16}) {
      const uint32_t number = moved.rows[word / kLanes][word % kLanes] >> shift & 0xffff;
      if (number == 0) continue;
      const uint32_t half = number - 1;
      const Mark mark = own.get(sources[half / 2 / kLanes], warp, half / 2 % kLanes);
      add(results[word / kLanes][word % kLanes], (mark.bits >> half % 2 * 16 & 0xffff) << shift,
          mark.origin);
    }
  }
}

// A sum is marked by its own row of A, column of B and element of C.
class ProductMarks {
 public:
  ProductMarks(const Step& step, const RegisterMarks& own, uint32_t warp)
      : from_(step.cursor, step.op, warp), slots_(step.op->slots), own_(own), warp_(warp) {
    for (uint32_t i = from_.first_a; i < from_.first_c; ++i) {
      (i < from_.first_b ? a_lanes_ : b_lanes_) |= own.lanes(slots_[i])[warp];
    }
    a_lanes_ |= own.lanes(slots_[from_.selections])[warp];
  }

  void follow(Results& results) const {
    for (uint32_t row = 0; row < from_.product.rows; ++row) {
      for (uint32_t column = 0; column < Fragments::kColumns; ++column) {
        Origin origin = from_.uses_c ? origin_of(from_.c(row, column)) : Origin::None;
        if (origin == Origin::None) origin = of_products(row, column);
        const Cell cell = from_.d(row, column);
        add(results[cell.operand][cell.lane], cell.mask(), origin);
      }
    }
  }

 private:
  [[nodiscard]] Origin origin_of(Cell cell, uint64_t bits) const {
    const Mark mark = own_.get(slots_[cell.operand], warp_, cell.lane);
    return (mark.bits & bits) != 0 ? mark.origin : Origin::None;
  }
  [[nodiscard]] Origin origin_of(Cell cell) const { return origin_of(cell, cell.mask()); }

  // Zero times any integer is zero. Times a float, it may be a NaN.
  [[nodiscard]] bool hides_the_other(Cell cell) const {
    return !is_float(cell.element) && from_.instruction.combine != ir::Combine::Xor &&
           from_.bits(cell) == 0 && origin_of(cell) == Origin::None;
  }

  [[nodiscard]] Origin of_products(uint32_t row, uint32_t column) const {
    if (((a_lanes_ >> row % 8 * 4 | b_lanes_ >> column * 4) & 0xf) == 0) return Origin::None;
    for (uint32_t i = 0; i < from_.product.kept_depth(); ++i) {
      const Cell a = from_.a(row, i);
      const Cell b = from_.b(row, i, column);
      Origin origin = either(origin_of(a), origin_of(b));
      if (hides_the_other(a) || hides_the_other(b)) origin = Origin::None;
      if (from_.product.is_sparse) {
        const Cell selection = from_.selection(row, i);
        origin = either(origin, origin_of(selection, uint64_t{3} << selection.shift));
      }
      if (origin != Origin::None) return origin;
    }
    return Origin::None;
  }

  const Fragments from_;
  const engine::Slot* slots_;
  const RegisterMarks& own_;
  uint32_t warp_;
  engine::LaneMask a_lanes_ = 0;
  engine::LaneMask b_lanes_ = 0;
};

}  // namespace

void Flow::before_matrix(const Step& step) {
  const ir::Instruction& instruction = step.instruction();
  const std::span results(step.op->slots, instruction.results.size());
  const std::span sources(step.op->slots + results.size(), instruction.sources.size());
  const bool multiplies = instruction.opcode == ir::Opcode::MatrixMultiply;
  if (instruction.opcode == ir::Opcode::MatrixRows) use_row(step, sources[0], Use::Address);
  if (multiplies) use_row(step, sources.back(), Use::Branch);
  if (results.empty()) return;
  RegisterMarks& own = registers(step);
  const GangMask marked = marked_lanes(step, sources);
  for (const Slot result : results) {
    GangMask clean = step.cursor.active;
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      if (marked[warp] != 0) clean[warp] = 0;
    }
    own.clear(result, clean);
  }
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    if (marked[warp] == 0) continue;
    Results made;
    multiplies ? ProductMarks(step, own, warp).follow(made) : follow_move(step, own, warp, made);
    for (size_t i = 0; i < results.size(); ++i) {
      own.clear(results[i], GangMask::of_warp(warp, step.cursor.active[warp]));
      for (const uint32_t lane : SetBits(step.cursor.active[warp])) {
        const Mark mark = made[i][lane];
        own.add(results[i], warp, lane,
                multiplies ? computed_mark(mark, step.site(), instruction) : mark);
      }
    }
  }
}

}  // namespace wg::check
