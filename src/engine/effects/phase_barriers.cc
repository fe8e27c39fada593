// Barriers that live in shared memory and count arrivals and bytes, phase after phase.

#include "engine/effects/addressing.h"
#include "engine/effects/effects.h"
#include "engine/effects/lane_memory.h"
#include "engine/per_lane.h"
#include "engine/phase_barrier.h"

namespace wg::engine {
namespace {

using ir::Opcode;

enum Operand : uint8_t { kResult, kAddress, kBase, kFirst, kSecond };

// Returns the instruction's result.
uint64_t apply(const ir::Instruction& instruction, PhaseBarrier& barrier, uint64_t first,
               uint32_t second) {
  const PhaseBarrier before = barrier;
  const auto count = static_cast<uint32_t>(first);
  switch (instruction.opcode) {
    case Opcode::PhaseInit:
      barrier = {count, count, 0, 0};
      return 0;
    case Opcode::PhaseTest:
      return barrier.phase != (instruction.has(ir::Flag::Parity)
                                   ? first & 1
                                   : std::bit_cast<PhaseBarrier>(first).phase);
    case Opcode::PhaseArrive:
      barrier.bytes += second;
      if (instruction.has(ir::Flag::Drop)) barrier.expected -= count;
      barrier.pending -= count;
      break;
    case Opcode::PhaseExpect:
      barrier.bytes += count;
      break;
    case Opcode::PhaseComplete:
      barrier.bytes -= count;
      break;
    case Opcode::CopyArrive:
      // The copies are done, so the arrival comes at once, and undoes the increment if there is
      // one.
      if (!instruction.has(ir::Flag::NoIncrement)) return 0;
      barrier.pending -= 1;
      break;
    default:
      return 0;
  }
  barrier.settle();
  return std::bit_cast<uint64_t>(before);
}

const Op* use_barrier(Cursor& cursor, const Op* op) {
  const Addresses addresses(cursor, op);
  LaneMemory memory(cursor, op, AccessKind::Atomic, addresses.space(), sizeof(PhaseBarrier));
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      const Address address = addresses.at(warp, lane);
      uint64_t result = 0;
      const auto use = [&](std::byte* bytes) {
        auto& barrier = *reinterpret_cast<PhaseBarrier*>(bytes);
        const uint32_t phase = barrier.phase;
        result = apply(*op->instruction, barrier,
                       read_lane<uint64_t>(cursor, op->slots[kFirst], warp, lane),
                       read_lane<uint32_t>(cursor, op->slots[kSecond], warp, lane));
        if (barrier.phase != phase) ++cursor.executor->block().cluster.advances;
      };
      if (!memory.access(warp, lane, address, use)) return nullptr;
      if (op->instruction->opcode != Opcode::PhaseTest) {
        write_lane(cursor, op->slots[kResult], warp, lane, result);
        continue;
      }
      write_lane(cursor, op->slots[kResult], warp, lane, result != 0);
      if (result == 0) cursor.executor->gang().spin.note(address, 0);
    }
  }
  return op + 1;
}

}  // namespace

Meaning phase_barrier_meaning(const ir::Instruction& instruction, Storage address) {
  if (instruction.opcode == Opcode::PhasePending) {
    return per_lane(
        [](uint64_t state) -> uint32_t { return std::bit_cast<PhaseBarrier>(state).pending; });
  }
  using enum Storage;
  const Storage result = instruction.opcode == Opcode::PhaseTest ? Predicate : Long;
  return with_operands(use_barrier, {result, address, Long, Long, Word});
}

}  // namespace wg::engine
