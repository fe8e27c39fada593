// What instructions there are, and the operands of each, written `results = sources`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wg::ir {

// Instructions whose results in a lane depend on that lane's sources and on nothing else.
// X(enumerator, name). Unless a comment says otherwise, the operands and the meaning are those of
// the PTX instruction of that name, with the first of its types in `type` and the second in
// `source_type`.
#define WG_IR_ARITHMETIC(X)                                                                  \
  X(Move, "mov")                                                                             \
  X(Pack, "pack")     /* d = 2 or 4 parts, the lowest first; `type` is d's */                \
  X(Unpack, "unpack") /* 2 or 4 parts = a; `type` is a's */                                  \
  X(Convert, "cvt")                                                                          \
  X(Add, "add")                                                                              \
  X(Subtract, "sub")                                                                         \
  X(Multiply, "mul")                                                                         \
  X(MultiplyAdd, "mad")                                                                      \
  X(FusedMultiplyAdd, "fma")                                                                 \
  X(Multiply24, "mul24")                                                                     \
  X(MultiplyAdd24, "mad24")                                                                  \
  X(AddCarry, "addc")         /* d, carry = a, b, carry; the carries are predicates */       \
  X(SubtractBorrow, "subc")   /* The same for a + ~b: a set carry is no borrow */            \
  X(MultiplyAddCarry, "madc") /* d, carry = a, b, c, carry */                                \
  X(AbsoluteDifference, "sad")                                                               \
  X(Divide, "div")                                                                           \
  X(Remainder, "rem")                                                                        \
  X(Absolute, "abs")                                                                         \
  X(Negate, "neg")                                                                           \
  X(Minimum, "min")                                                                          \
  X(Maximum, "max")                                                                          \
  X(Dot4, "dp4a")                                                                            \
  X(Dot2, "dp2a")                                                                            \
  /* d = a, b, c, mask: `mode` on each of the 2 or 4 elements of a (of `type`) and b (of     \
     `source_type`). Those whose bit is in `mask` replace c's, or with Flag::Accumulate      \
     are added to c. Flag::Saturate clamps them, as signed with Flag::SignedResult. */       \
  X(Elementwise, "elementwise")                                                              \
  /* d = a, b, c, width: b, a and c from the lowest bit up, with a and b clamped to `width`  \
     bits, as signed if `type` is S32. */                                                    \
  X(PackClamped, "pack_clamped")                                                             \
  X(And, "and")                                                                              \
  X(Or, "or")                                                                                \
  X(Xor, "xor")                                                                              \
  X(Not, "not")                                                                              \
  X(LogicalNot, "cnot")                                                                      \
  X(Logic3, "lop3")                                                                          \
  X(ShiftLeft, "shl")                                                                        \
  X(ShiftRight, "shr")                                                                       \
  X(FunnelShift, "shf")                                                                      \
  X(Permute, "prmt")                                                                         \
  X(CountOnes, "popc")                                                                       \
  X(CountLeadingZeros, "clz")                                                                \
  X(FindTopBit, "bfind")                                                                     \
  X(FindNthBit, "fns")                                                                       \
  X(ReverseBits, "brev")                                                                     \
  X(ExtractBits, "bfe")                                                                      \
  X(InsertBits, "bfi")                                                                       \
  X(BitMask, "bmsk")                                                                         \
  X(Extend, "szext")                                                                         \
  X(Compare, "setp") /* p = a, b. Forms with a third source or a second result are split. */ \
  X(Select, "selp")                                                                          \
  X(Classify, "testp")                                                                       \
  X(CopySign, "copysign")                                                                    \
  X(Reciprocal, "rcp")                                                                       \
  X(SquareRoot, "sqrt")                                                                      \
  X(ReciprocalSquareRoot, "rsqrt")                                                           \
  X(Sine, "sin")                                                                             \
  X(Cosine, "cos")                                                                           \
  X(Log2, "lg2")                                                                             \
  X(Exp2, "ex2")                                                                             \
  X(Tanh, "tanh")

// Everything else. An `address` is an operand to which Instruction::offset is added, in
// Instruction::space. `members` is the mask of lanes that take part.
#define WG_IR_EFFECTS(X)                                                                           \
  X(Load, "load")     /* 1 to 8 elements of `type` = address */                                    \
  X(Store, "store")   /* = address, 1 to 8 elements */                                             \
  X(Atomic, "atomic") /* old elements (may be None) = address, elements; CompareSwap: b, c */      \
  X(Fence, "fence")                                                                                \
  X(ToGeneric, "to_generic")         /* d = a, an address in `space` */                            \
  X(FromGeneric, "from_generic")     /* d = a */                                                   \
  X(IsInSpace, "is_in_space")        /* p = a */                                                   \
  X(StackAllocate, "stack_allocate") /* local address = size, alignment (an immediate) */          \
  X(StackSave, "stack_save")         /* d = */                                                     \
  X(StackRestore, "stack_restore")   /* = a */                                                     \
  X(CopyAsync, "copy_async") /* = shared address, global address, size (an immediate), bytes to    \
                                read; the rest is zeroed. `offset` is not used. */                 \
  X(CopyCommit, "copy_commit")                                                                     \
  X(CopyWait, "copy_wait")     /* = how many of the newest groups may stay pending */              \
  X(CopyArrive, "copy_arrive") /* = address of a phase barrier; Flag::NoIncrement */               \
  /* Phase barriers are 64-bit objects in shared memory (PTX's mbarrier). */                       \
  X(PhaseInit, "phase_init")             /* = address, count */                                    \
  X(PhaseInvalidate, "phase_invalidate") /* = address */                                           \
  X(PhaseArrive, "phase_arrive")         /* state (may be None) = address, count, bytes to expect; \
                                            Flag::Drop */                                          \
  X(PhaseExpect, "phase_expect")         /* = address, bytes */                                    \
  X(PhaseComplete, "phase_complete")     /* = address, bytes */                                    \
  X(PhaseTest, "phase_test")             /* p = address, state or (Flag::Parity) parity */         \
  X(PhasePending, "phase_pending")       /* count = state */                                       \
  X(Barrier, "barrier")                  /* = id, threads or None for all */                       \
  X(BarrierArrive, "barrier_arrive")     /* = id, threads */                                       \
  X(BarrierReduce, "barrier_reduce")     /* d = id, threads or None, p; Combine::And, Or or Add */ \
  X(WarpSync, "warp_sync")               /* = members */                                           \
  X(Shuffle, "shuffle")        /* d, p (may be None) = members, a, b, c; Mode::Up ... Index */     \
  X(Vote, "vote")              /* d = members, p; Mode::All, Any, Uniform or Ballot */             \
  X(Match, "match")            /* d, p (either may be None) = members, a; Mode::Any or All */      \
  X(WarpReduce, "warp_reduce") /* d = members, a; `combine` */                                     \
  X(Elect, "elect")            /* lane (may be None), p = members */                               \
  X(ClusterArrive, "cluster_arrive") /* `order` is Release or Relaxed */                           \
  X(ClusterWait, "cluster_wait")                                                                   \
  X(ClusterAcquire, "cluster_acquire") /* Follows each wait. */                                    \
  X(MapShared, "map_shared")           /* d = a, rank; addresses in `space`, Shared or Generic */  \
  X(SharedRank, "shared_rank")         /* rank = a */                                              \
  /* These two take generic addresses, and `space` is the destination's. `barrier` is 0 for a      \
     copy that joins a group, `blocks` 0 unless it is a multicast. `combine` makes it reduce. */   \
  X(BulkCopy, "bulk_copy")     /* = to, from, barrier, blocks, size */                             \
  X(TensorCopy, "tensor_copy") /* = shared address, map, barrier, blocks, 5 coordinates,           \
                                  3 im2col offsets; `offset` is the number of dimensions */        \
  X(BulkCommit, "bulk_commit")                                                                     \
  X(BulkWait, "bulk_wait")     /* = groups that may stay pending, whether it awaits only reads */  \
  X(ProxyFence, "proxy_fence") /* Orders accesses with those that bulk copies make. */             \
  X(GridWait, "grid_wait")     /* Waits for the kernels that this one may have overtaken. */       \
  X(ActiveMask, "active_mask") /* d = */                                                           \
  /* Tensor cores; see ir/matrix.h. All 32 lanes run these together. */                            \
  X(MatrixMultiply, "matrix_multiply") /* d... = a..., b..., c..., selections, uses c */           \
  X(MatrixMove, "matrix_move")         /* d... = a...; the same halves, in other lanes */          \
  X(MatrixRows, "matrix_rows")         /* shared address = descriptor */                           \
  X(MatrixOrigin, "matrix_origin")     /* = address, stride in bytes; only for checkers */         \
  X(MatrixCommit, "matrix_commit")                                                                 \
  X(MatrixWait, "matrix_wait") /* = how many of the newest groups may stay pending */              \
  X(Clock, "clock")            /* d = ; cycles, or nanoseconds with Flag::Nanoseconds */           \
  X(Sleep, "sleep")            /* = nanoseconds */                                                 \
  /* = index, length. It does nothing, but shows a checker that the index is outside the thing     \
     that Instruction::text names. `type` says whether the index is signed. */                     \
  X(StrayIndex, "stray_index")                                                                     \
  /* Images; see ir/image.h. `type` is F32, or B32 for integers, and `space` is Global. */         \
  X(Sample, "sample")              /* 4 channels = SampleSources */                                \
  X(TexelAddress, "texel_address") /* address, is inside = image, x, y, z or layer */              \
  X(TexelEncode, "texel_encode")   /* 4 words of a texel, its size = image, 4 channels */          \
  X(ImageQuery, "image_query")     /* d = image, level */                                          \
  X(Branch, "branch")              /* = label */                                                   \
  X(Switch, "switch")              /* = index, labels */                                           \
  X(Call, "call") /* variables = function or its address, variables; all Local, copied by value */ \
  X(Return, "return")                                                                              \
  X(Exit, "exit")                                                                                  \
  X(Trap, "trap")                                                                                  \
  X(Nothing, "nothing")         /* A hint, such as a prefetch. */                                  \
  X(Unsupported, "unsupported") /* Fails the launch that reaches it; see Instruction::text. */

enum class Opcode : uint8_t {
#define WG_ENUMERATOR(id, name) id,
  WG_IR_ARITHMETIC(WG_ENUMERATOR) WG_IR_EFFECTS(WG_ENUMERATOR)
#undef WG_ENUMERATOR
};

[[nodiscard]] constexpr bool is_arithmetic(Opcode opcode) { return opcode < Opcode::Load; }
[[nodiscard]] std::string_view name_of(Opcode opcode);
[[nodiscard]] std::optional<Opcode> arithmetic_named(std::string_view name);

}  // namespace wg::ir
