// Atomics, fences and barriers.
#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

using ir::Combine;
using ir::Opcode;
using ir::Order;

Combine combine_of(spv::Op opcode) {
  switch (opcode) {
    // clang-format off
    case spv::OpAtomicExchange: return Combine::Exchange;
    case spv::OpAtomicCompareExchange: return Combine::CompareSwap;
    case spv::OpAtomicIIncrement: case spv::OpAtomicIDecrement: case spv::OpAtomicIAdd:
    case spv::OpAtomicISub: case spv::OpAtomicFAddEXT: return Combine::Add;
    case spv::OpAtomicSMin: case spv::OpAtomicUMin: return Combine::Minimum;
    case spv::OpAtomicSMax: case spv::OpAtomicUMax: return Combine::Maximum;
    case spv::OpAtomicAnd: return Combine::And;
    case spv::OpAtomicOr: return Combine::Or;
    case spv::OpAtomicXor: return Combine::Xor;
    default: return Combine::None;
      // clang-format on
  }
}

Order order_of(uint64_t semantics) {
  if ((semantics & spv::MemorySemanticsAcquireMask) != 0) return Order::Acquire;
  if ((semantics & spv::MemorySemanticsReleaseMask) != 0) return Order::Release;
  const uint32_t kBoth =
      spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsSequentiallyConsistentMask;
  return (semantics & kBoth) != 0 ? Order::AcquireRelease : Order::Relaxed;
}

ir::Scope scope_of(uint64_t scope) {
  const bool is_near = scope == spv::ScopeWorkgroup || scope == spv::ScopeSubgroup;
  return is_near ? ir::Scope::Block : ir::Scope::Device;
}

}  // namespace

void Lowering::emit_barrier() {
  has_barrier_ = true;
  code_.emit({.opcode = Opcode::Barrier, .sources = {ir::Operand::immediate(0), {}}})
      .set(ir::Flag::Aligned);
}

bool Lowering::lower_atomic(const Statement& statement) {
  const spv::Op opcode = statement.opcode;
  if (opcode == spv::OpMemoryBarrier) {
    code_.emit({.opcode = Opcode::Fence,
                .order = Order::AcquireRelease,
                .scope = scope_of(declared_.number(statement[0]))});
    return true;
  }
  if (opcode == spv::OpControlBarrier) {
    if (declared_.number(statement[0]) == spv::ScopeWorkgroup) {
      emit_barrier();
    } else {
      const Num active = code_.compute({Opcode::ActiveMask, ir::Type::B32}, ir::Type::U32);
      code_.emit({.opcode = Opcode::WarpSync, .sources = {active.operand}});
    }
    return true;
  }
  const Combine combine = combine_of(opcode);
  if (combine == Combine::None && opcode != spv::OpAtomicLoad && opcode != spv::OpAtomicStore) {
    return false;
  }

  const Pointer at = pointer(statement[0]);
  if (at.layout.type->bits < 32) refuse(statement);
  const Num zero = code_.bits(0, held_as(*at.layout.type));
  const bool is_signed = opcode == spv::OpAtomicSMin || opcode == spv::OpAtomicSMax;
  const bool is_number = opcode == spv::OpAtomicFAddEXT || combine == Combine::None;
  ir::Instruction atomic{.opcode = Opcode::Atomic,
                         .type = (is_number   ? zero
                                  : is_signed ? zero.as_signed()
                                              : zero.as_unsigned())
                                     .type,
                         .combine = combine,
                         .space = at.space,
                         .order = order_of(declared_.number(statement[2])),
                         .scope = scope_of(declared_.number(statement[1])),
                         .offset = static_cast<int64_t>(at.offset),
                         .sources = {at.base}};
  Value given;
  if (opcode == spv::OpAtomicCompareExchange) {
    given = {scalar(statement[5]), scalar(statement[4])};
  } else if (opcode == spv::OpAtomicIIncrement || opcode == spv::OpAtomicIDecrement) {
    given = {code_.number(opcode == spv::OpAtomicIIncrement ? 1 : -1, zero.type)};
  } else if (opcode != spv::OpAtomicLoad) {
    given = {opcode == spv::OpAtomicISub ? -scalar(statement[3]) : scalar(statement[3])};
  }
  for (const Num& one : given) atomic.sources.push_back(one.operand);
  if (combine == Combine::None) atomic.opcode = given.empty() ? Opcode::Load : Opcode::Store;
  const Value old = guarded(at, opcode != spv::OpAtomicLoad, [&] {
    if (opcode != spv::OpAtomicStore) return Value{code_.compute(atomic, zero.type)};
    code_.emit(atomic);
    return Value();
  });
  if (!old.empty()) define(statement, old);
  return true;
}

}  // namespace wg::spirv
