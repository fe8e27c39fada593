// Rounding modes and flushing to zero, done by the processor.
//
// An instruction with such a modifier runs the plain instruction's handler with the control
// register changed. So its meaning is written once, and is as fast in every mode.
#pragma once

#include "engine/op.h"

namespace wg::engine::arithmetic {

[[nodiscard]] bool needs_float_mode(const ir::Instruction& instruction);

// Runs `plain` in the mode that the op's instruction asks for.
const Op* run_in_float_mode(Cursor& cursor, const Op* op, Handler plain);

// While it lives, this thread's arithmetic is that of `.ftz`.
struct FlushingSubnormals {
  FlushingSubnormals();
  ~FlushingSubnormals();
};

}  // namespace wg::engine::arithmetic
