// What went wrong in a kernel, as data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/geometry.h"
#include "engine/object_table.h"
#include "ir/module.h"

namespace wg::engine {

struct CodePlace {
  const ir::Function* function = nullptr;
  uint32_t instruction = 0;  // In function->body.

  [[nodiscard]] const ir::Instruction& get() const { return function->body[instruction]; }
  auto operator<=>(const CodePlace&) const = default;
};

enum class AccessKind : uint8_t { Read, Write, Atomic };

struct Fault {
  enum class Kind : uint8_t {
    OutOfBounds,    // No live object holds the bytes. Tolerated when they are close to one.
    Misaligned,     // The address is no multiple of the size.
    ReadOnly,       // A write to constant memory or to the arguments. Tolerated.
    WrongSpace,     // An instruction that the address's space does not allow.
    StackOverflow,  // Calls too deep, or too much local memory.
    BadJump,        // A call through a pointer to no function, or a switch past its table.
    Trap,           // A trap instruction.
    Stopped,        // Services::call said so, as a failed assert does.
    Deadlock,       // No thread of a block can go on; `detail` says who waits for what.
    AbsentLanes,    // A warp-wide instruction named lanes that can never come. Tolerated.
    BadCopy,        // A bulk copy that hardware refuses; `detail` says why.
    AbsentBlock,    // An address in a block that the cluster does not have.
    BadImage,       // A handle that is no live image of the right kind; the access is of it.
    OutsideImage,   // `detail` has the place and the size, and the access the first texel.
    Unsupported,    // `detail` names the instruction or function.
  };

  struct Access {
    AccessKind kind = AccessKind::Read;
    Address address = 0;  // Generic.
    uint32_t size = 0;
    std::optional<MemoryObject> nearest;
    uint32_t alignment = 0;  // What the address has to be a multiple of, if not of the size.
  };

  Kind kind = Kind::Trap;
  ThreadId thread;
  std::vector<CodePlace> stack;  // Innermost first.
  std::optional<Access> access;
  std::string detail;
};

// Hardware maps memory in large pieces, so real programs get away with accesses that miss a live
// object by a little. There a read gives zero, a write is dropped, and the launch goes on with a
// warning. In shared memory that holds anywhere within the block's own bytes, and just before them.
inline constexpr uint64_t kToleratedDistance = 1 << 20;
inline constexpr int64_t kToleratedBeforeShared = 1 << 10;

}  // namespace wg::engine
