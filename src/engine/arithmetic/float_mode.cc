#include "engine/arithmetic/float_mode.h"

#include <pmmintrin.h>

namespace wg::engine::arithmetic {
namespace {

uint32_t control_bits(const ir::Instruction& instruction) {
  const uint32_t flush =
      instruction.has(ir::Flag::FlushSubnormals) ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0;
  switch (instruction.rounding) {
    case ir::Rounding::Zero:
      return flush | _MM_ROUND_TOWARD_ZERO;
    case ir::Rounding::Down:
      return flush | _MM_ROUND_DOWN;
    case ir::Rounding::Up:
      return flush | _MM_ROUND_UP;
    default:
      return flush;
  }
}

// Exceptions are masked. They are also marked as raised, since raising one anew is slow.
constexpr uint32_t kPlainControl = _MM_MASK_MASK | _MM_EXCEPT_MASK;

}  // namespace

bool needs_float_mode(const ir::Instruction& instruction) { return control_bits(instruction) != 0; }

const Op* run_in_float_mode(Cursor& cursor, const Op* op, Handler plain) {
  _mm_setcsr(kPlainControl | control_bits(*op->instruction));
  const Op* next = plain(cursor, op);
  _mm_setcsr(kPlainControl);
  return next;
}

FlushingSubnormals::FlushingSubnormals() {
  _mm_setcsr(kPlainControl | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}

FlushingSubnormals::~FlushingSubnormals() { _mm_setcsr(kPlainControl); }

}  // namespace wg::engine::arithmetic
