// One typed instruction. Registers are mutable (this is not SSA), and control flow is by label.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/opcode.h"
#include "ir/types.h"

namespace wg::ir {

// Values that the machine gives a thread. They stay the same for the thread's whole life.
enum class Builtin : uint8_t {
  // clang-format off
  ThreadX, ThreadY, ThreadZ,           // In the block.
  BlockSizeX, BlockSizeY, BlockSizeZ,
  BlockX, BlockY, BlockZ,              // In the grid.
  GridSizeX, GridSizeY, GridSizeZ,
  Lane, Warp, WarpLimit,
  LanesEqual, LanesBelow, LanesBelowOrEqual, LanesAbove, LanesAboveOrEqual,  // Masks.
  Multiprocessor, MultiprocessorCount,
  LaunchId,
  DynamicSharedBytes, TotalSharedBytes,
  ClusterSizeX, ClusterSizeY, ClusterSizeZ, RankInCluster, HasClusters,
  ClusterWindow,  // Added to a shared variable's address, it names this block's copy to all others.
  Environment,  // Set by whoever launches; Operand::value says which word.
  // clang-format on
};

struct Operand {
  enum class Kind : uint8_t {
    None,              // An absent source, or a result that is thrown away.
    Register,          // Function::registers[index].
    Immediate,         // The bits in `value`, already of the type that the instruction reads.
    Builtin,           // `index` is a Builtin.
    ModuleVariable,    // The address of Module::variables()[index] in its own space, plus `value`.
    FunctionVariable,  // The same for Function::variables[index].
    Function,          // The function with that id, or its address.
    Label,             // Function::body[index].
  };

  Kind kind = Kind::None;
  bool negated = false;  // Only for a predicate register that is read.
  uint32_t index = 0;
  uint64_t value = 0;

  static Operand reg(uint32_t index) { return {Kind::Register, false, index}; }
  static Operand immediate(uint64_t bits) { return {Kind::Immediate, false, 0, bits}; }
  static Operand label(uint32_t instruction) { return {Kind::Label, false, instruction}; }
  static Operand builtin(Builtin which, uint64_t word = 0) {
    return {Kind::Builtin, false, static_cast<uint32_t>(which), word};
  }

  [[nodiscard]] bool is_register() const { return kind == Kind::Register; }
  [[nodiscard]] bool is_none() const { return kind == Kind::None; }
  bool operator==(const Operand&) const = default;
};

// `Unspecified` rounds to nearest, and tells that the source gave no mode.
enum class Rounding : uint8_t { Unspecified, Nearest, Zero, Down, Up, NearestAway };

// Whether integers compare as signed is a matter of their type. The `OrNan` forms are true when
// either side is a NaN; the plain ones, NotEqual too, are then false.
enum class Comparison : uint8_t {
  // clang-format off
  None, Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  EqualOrNan, NotEqualOrNan, LessOrNan, LessEqualOrNan, GreaterOrNan, GreaterEqualOrNan,
  BothNumbers, EitherNan,
  // clang-format on
};

// How atomics and reductions combine two values.
enum class Combine : uint8_t {
  // clang-format off
  None, Add, Minimum, Maximum, And, Or, Xor, Increment, Decrement, Exchange, CompareSwap,
  // clang-format on
};

// Which one of its variants an instruction is.
enum class Mode : uint8_t {
  // clang-format off
  None,
  Low, High, Wide,                                           // Multiplies, Dot2.
  Left, Right,                                               // FunnelShift.
  Finite, Infinite, Number, NotANumber, Normal, Subnormal,   // Classify.
  Forward4, Backward4, Replicate8, ClampLeft, ClampRight, Replicate16,  // Permute.
  Up, Down, Butterfly, Index,                                // Shuffle.
  Columns,                                                   // TensorCopy: im2col.
  All, Any, Uniform, Ballot,                                 // Vote, Match.
  Sum, Difference, Average, Distance, Smaller, Larger,       // Elementwise; None compares.
  // clang-format on
};

enum class Flag : uint32_t {
  FlushSubnormals = 1U << 0,
  Saturate = 1U << 1,
  SaturateFinite = 1U << 2,
  Relu = 1U << 3,
  Approximate = 1U << 4,
  FullRange = 1U << 5,  // An approximate Divide that holds over the whole range.
  PropagateNan = 1U << 6,
  XorSign = 1U << 7,
  AbsoluteInputs = 1U << 8,
  Integral = 1U << 9,  // Convert rounds to a whole number.
  Clamp = 1U << 10,    // A bit count is clamped; without it, it wraps.
  ShiftAmount = 1U << 11,
  Aligned = 1U << 12,  // All threads promise to reach this same barrier instruction.
  NoIncrement = 1U << 13,
  Drop = 1U << 14,
  Parity = 1U << 15,
  Nanoseconds = 1U << 16,
  Accumulate = 1U << 17,
  SignedResult = 1U << 18,
  Asynchronous = 1U << 30,  // A Load or MatrixMultiply that lasts until a MatrixWait.
  Warpgroup = 1U << 31,     // A Barrier for the thread's own four warps, whatever its id.
};

enum class Order : uint8_t {
  // clang-format off
  Plain, Volatile, Relaxed, Acquire, Release, AcquireRelease, Sequential,
  // clang-format on
};

enum class Scope : uint8_t { None, Block, Cluster, Device, System };

// An index into Function::locations.
using LocationId = uint32_t;
inline constexpr LocationId kNoLocation = ~0U;

// A register may be wider than the type that an instruction reads from it or writes to it. Reads
// then take the low bits, and writes extend by the type's sign.
struct Instruction {
  Opcode opcode = Opcode::Nothing;
  Type type = Type::None;
  Type source_type = Type::None;
  Rounding rounding = Rounding::Unspecified;
  Comparison comparison = Comparison::None;
  Combine combine = Combine::None;
  Mode mode = Mode::None;
  Space space = Space::Generic;
  Order order = Order::Plain;
  Scope scope = Scope::None;
  uint32_t flags = 0;
  LocationId location = kNoLocation;
  int64_t offset = 0;
  Operand guard;  // Lanes where this predicate is false skip the instruction.
  std::vector<Operand> results;
  std::vector<Operand> sources;
  // The statement as the front end read it, owned by the module. Instructions that were made from
  // one statement have the same text.
  std::string_view text;

  [[nodiscard]] bool has(Flag flag) const { return (flags & static_cast<uint32_t>(flag)) != 0; }
  void set(Flag flag) { flags |= static_cast<uint32_t>(flag); }
};

}  // namespace wg::ir
