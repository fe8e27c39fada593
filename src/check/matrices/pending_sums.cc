#include "check/matrices/pending_sums.h"

namespace wg::check {
namespace {

using ir::Opcode;

size_t index_of(engine::Slot slot) { return slot.offset / sizeof(engine::GangMask); }

bool only_copies(const Step& step) {
  const Opcode opcode = step.instruction().opcode;
  if (opcode == Opcode::Move || opcode == Opcode::Pack || opcode == Opcode::Unpack) return true;
  // Unoptimised code keeps every variable on its stack.
  return opcode == Opcode::Store && step.accesses[0].count != 0 &&
         step.accesses[0].storage[0].space() == ir::Space::Local;
}

}  // namespace

void PendingSums::clear() {
  for (Warp& warp : warps_) warp.committed = warp.finished = warp.newest = warp.committed + 1;
}

Site PendingSums::before(const Step& step, uint32_t warp) {
  Warp& own = warps_[step.gang().first_warp + warp];
  const ir::Instruction& instruction = step.instruction();
  const bool starts =
      instruction.opcode == Opcode::MatrixMultiply && instruction.has(ir::Flag::Asynchronous);
  if (instruction.opcode == Opcode::MatrixCommit) ++own.committed;
  if (instruction.opcode == Opcode::MatrixWait) {
    const uint64_t left = *step.cursor.row<uint32_t>(step.op->slots[0], 0);
    own.finished = std::max(own.finished, own.committed - std::min(left, own.committed));
  }
  if (!starts && own.newest <= own.finished) return Site::None;

  const std::span results(step.op->slots, instruction.results.size());
  std::span sources(step.op->slots + results.size(), instruction.sources.size());
  // One product may add to the sums of another. They come before its last two operands.
  if (starts) sources = sources.first(sources.size() - results.size() - 2);
  const uint32_t frame = step.executor().frame_index();
  Sum read;
  for (const engine::Slot slot : sources) {
    if (slot.bank != engine::Bank::Registers || index_of(slot) >= own.rows.size()) continue;
    const Sum& sum = own.rows[index_of(slot)];
    if (sum.group > own.finished && sum.frame == frame) read = sum;
  }
  const bool copies = read.group != 0 && only_copies(step);
  Sum written = copies ? read : Sum{};
  if (starts) written = {own.newest = own.committed + 1, frame, step.site()};
  for (const engine::Slot slot : results) {
    if (index_of(slot) >= own.rows.size()) own.rows.resize(index_of(slot) + 1);
    Sum& sum = own.rows[index_of(slot)];
    if (written.group != 0 || sum.frame == frame) sum = written;
  }
  return copies ? Site::None : read.product;
}

}  // namespace wg::check
