// Compiled code, as its callers see it.
#pragma once

#include <memory>

#include "engine/compile/row_liveness.h"
#include "engine/compile/sites.h"

namespace wg::engine::compile {

// Why compiled code gave up. It has then changed nothing for the slice or lane that it was at.
struct Miss {
  enum class Kind : uint8_t {
    None,
    Reach,  // A lane is outside its site's binding.
    Shape,
    Value,   // One that only the handler gets right, such as a NaN in double precision.
    Rounds,  // A lane loop goes on for so long that it may be waiting.
  };

  Kind kind = Kind::None;
  uint8_t unused = 0;
  uint16_t op = 0;  // It counts from the first op of the code.
};

// `start` is a slice of the gang; for a lane loop, it is a warp.
using Entry = Miss (*)(const Cursor* cursor, Workspace* workspace, uint32_t start);

struct ReleaseCode {
  void operator()(void* code) const;
};
// Null if asmjit fails, as it does where the system gives no memory that can be executed.
using MachineCode = std::unique_ptr<void, ReleaseCode>;

// The ops [first, end) of a function, and what is known of them.
struct Source {
  const Code& code;
  uint32_t first = 0;
  uint32_t end = 0;
  const Sites& sites;
  std::span<const Shape> shapes;  // By op of the function.
  const RowLiveness& liveness;

  [[nodiscard]] const Op& op(uint32_t offset) const { return code.ops[first + offset]; }
  // What a slot holds, if it is a literal.
  [[nodiscard]] std::optional<uint64_t> constant(Slot slot, Storage storage) const;
};

// How the processor has to treat subnormal numbers while an op's code runs.
enum class Subnormals : uint8_t { Either, Kept, Flushed };

// Nothing if there is no vector code for this arithmetic.
[[nodiscard]] std::optional<Subnormals> vector_needs(const ir::Instruction& instruction);
// Vector code for ops in a row, which runs them all for one slice after another. Writes come
// after all reads. If `is_dense`, every lane of the cursor's warps is active.
[[nodiscard]] MachineCode compile_segment(const Source& source, bool is_dense);

[[nodiscard]] bool has_scalar_code(const Op& op);
// Scalar code for a loop that only reads memory, which takes one lane after another to an exit.
[[nodiscard]] MachineCode compile_lane_loop(const Source& source, std::span<const uint32_t> exits);

}  // namespace wg::engine::compile
