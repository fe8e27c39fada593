#include "check/zero_divisors.h"

namespace wg::check {
namespace {

template <typename Word>
bool has_zero(const engine::Cursor& cursor, engine::Slot slot, Word bits) {
  if (slot.is_uniform()) return (*cursor.row<Word>(slot, 0) & bits) == 0;
  // Only for zero is the top bit set in the number before it, and not in itself.
  Word borrows = 0;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    const Word* row = cursor.row<Word>(slot, warp);
    for (uint32_t lane = 0; lane < engine::kLanes; ++lane) {
      const Word divisor = row[lane] & bits;
      borrows |= (divisor - 1) & ~divisor;
    }
  }
  return borrows >> (8 * sizeof(Word) - 1) != 0;
}

}  // namespace

bool has_zero_divisor(const engine::Cursor& cursor, const engine::Op* op) {
  const engine::Slot slot = op->slots[kDivisorSlot];
  const uint32_t width = ir::bits_of(op->instruction->type);
  return width == 64 ? has_zero(cursor, slot, ~uint64_t{0})
                     : has_zero(cursor, slot, ~0U >> (32 - width));
}

}  // namespace wg::check
