#include "engine/bulk/bulk_copy.h"

#include <cstring>

#include "engine/bulk/planner.h"
#include "engine/bulk/reduction.h"
#include "engine/effects/effects.h"
#include "engine/executor.h"
#include "engine/phase_barrier.h"

namespace wg::engine {
namespace {

// `span` is the likeliest object, and becomes the right one.
std::byte* bytes_at(Executor& executor, Address address, Span& span) {
  if (!holds(span, address, 1)) span = executor.span_at(address);
  return span.data + (address - span.base);
}

// To nearest, and to even.
void round_to_tf32(std::byte* bytes, uint32_t size) {
  constexpr uint32_t kDropped = (1U << 13) - 1;
  auto* words = reinterpret_cast<uint32_t*>(bytes);
  for (uint32_t* word = words; word < words + size / 4; ++word) {
    const bool is_nan = (*word & 0x7fff'ffff) > 0x7f80'0000;
    *word = (is_nan ? 0x7fff'ffff : *word + kDropped / 2 + (*word >> 13 & 1)) & ~kDropped;
  }
}

void move_bytes(Executor& executor, const BulkCopy& copy, Reduction reduction) {
  Span source;
  Span target;
  for (const BulkCopy::Run& run : copy.runs) {
    std::byte* to = bytes_at(executor, run.to, target);
    if (run.from == 0) {
      for (uint32_t i = 0; i < run.size && reduction == nullptr; ++i) {
        to[i] = static_cast<std::byte>(copy.filler >> (run.to + i) % 8 * 8);
      }
    } else if (reduction != nullptr) {
      reduction(to, bytes_at(executor, run.from, source), run.size);
    } else {
      std::memmove(to, bytes_at(executor, run.from, source), run.size);
      if (copy.type == ir::Type::TF32 && !copy.barriers.empty()) round_to_tf32(to, run.size);
    }
  }
  for (const Address address : copy.barriers) {
    auto& barrier = *reinterpret_cast<PhaseBarrier*>(bytes_at(executor, address, target));
    barrier.bytes -= copy.bytes;
    if (barrier.settle()) ++executor.block().cluster.advances;
  }
}

// A watcher hears of each run as an access of the thread that issues it.
void announce(Executor& executor, const Op* op, const BulkCopy& copy, AccessKind on_target) {
  WarpView view(executor.launch, executor.block(), executor.gang().first_warp,
                executor.frame_index());
  view.place = {executor.frame().code->function, op->origin};
  view.lanes = view.executing = 1U << copy.lane;
  const auto tell = [&](AccessKind kind, Address address, uint32_t size) {
    WarpAccess access{kind, size};
    access.addresses[copy.lane] = address;
    executor.watcher->on_access(view, access);
  };
  executor.while_visible(op, [&] {
    for (const BulkCopy::Run& run : copy.runs) {
      if (run.from != 0) tell(AccessKind::Read, run.from, run.size);
      tell(on_target, run.to, run.size);
    }
    for (const Address barrier : copy.barriers)
      tell(AccessKind::Atomic, barrier, sizeof(PhaseBarrier));
    return op;
  });
}

const Op* copy_in_bulk(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  const ir::Combine combine = op->instruction->combine;
  const bool reduces = combine != ir::Combine::None;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(lanes_that_copy(cursor, op, warp))) {
      CopyPlanner plan(cursor, op, warp, lane);
      const Reduction reduction =
          reduces ? reduction_for(combine, plan.copy.type, plan.flushes) : nullptr;
      if (!plan.fault && reduces && reduction == nullptr) {
        plan.fault = {.kind = Fault::Kind::BadCopy,
                      .detail = "elements of type " + std::string(name_of(plan.copy.type)) +
                                " have no such reduction"};
      }
      if (plan.fault) return executor.fail(op, warp, lane, *std::move(plan.fault));
      if (plan.warning) executor.warn(op, warp, lane, *std::move(plan.warning));
      if (executor.watcher != nullptr) {
        announce(executor, op, plan.copy, reduces ? AccessKind::Atomic : AccessKind::Write);
      }
      move_bytes(executor, plan.copy, reduction);
    }
  }
  return op + 1;
}

}  // namespace

Meaning bulk_copy_meaning(const ir::Instruction& instruction) {
  using enum Storage;
  if (instruction.opcode == ir::Opcode::BulkCopy) {
    return with_operands(copy_in_bulk, {Long, Long, Long, Word, Word});
  }
  return with_operands(copy_in_bulk,
                       {Long, Long, Long, Word, Word, Word, Word, Word, Word, Word, Word, Word});
}

}  // namespace wg::engine
