#include "engine/matrices/matrices.h"

#include <cstring>

#include "engine/effects/effects.h"
#include "engine/executor.h"

namespace wg::engine {
namespace {

// A product is done when it is issued, which is one of the times at which hardware may do it.
const Op* nothing(Cursor& /*cursor*/, const Op* op) { return op + 1; }

}  // namespace

template <typename Lane>
void give_fragment(Cursor& cursor, const Op* op, size_t result, uint32_t warp, const Lane* values) {
  Lane* row = cursor.row<Lane>(op->slots[result], warp);
  const LaneMask lanes = cursor.active[warp];
  if (lanes == kAllLanes) {
    std::memcpy(row, values, kLanes * sizeof(Lane));
    return;
  }
  for (const uint32_t lane : SetBits(lanes)) row[lane] = values[lane];
  cursor.executor->warn(op, warp, std::countr_zero(lanes),
                        {.kind = Fault::Kind::AbsentLanes,
                         .detail = "a matrix instruction needs all 32 lanes, and has " +
                                   std::to_string(std::popcount(lanes))});
}

template void give_fragment(Cursor&, const Op*, size_t, uint32_t, const uint32_t*);
template void give_fragment(Cursor&, const Op*, size_t, uint32_t, const double*);

Meaning matrix_meaning(const ir::Instruction& instruction) {
  using enum Storage;
  switch (instruction.opcode) {
    case ir::Opcode::MatrixMultiply:
      return product_meaning(instruction);
    case ir::Opcode::MatrixMove: {
      Meaning meaning{run_move};
      meaning.operands = instruction.results.size() + instruction.sources.size();
      meaning.storage.fill(Word);
      return meaning;
    }
    case ir::Opcode::MatrixRows:
      return with_operands(find_rows, {Word, Long});
    case ir::Opcode::MatrixOrigin:
      return with_operands(nothing, {Long, Long});
    case ir::Opcode::MatrixWait:
      return with_operands(nothing, {Word});
    default:
      return {nothing};
  }
}

}  // namespace wg::engine
