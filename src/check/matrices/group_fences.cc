#include "check/matrices/group_fences.h"

#include <fmt/core.h>

#include "engine/cluster.h"

namespace wg::check {
namespace {

using engine::Address;
using engine::Piece;
using ir::Opcode;

uint32_t offset_in_block(Address address) {
  return engine::SharedVariable{.address = static_cast<uint32_t>(address)}.offset();
}

// It is lowered to a wait that lets any number of groups go on.
bool is_group_fence(const Step& step) {
  return step.instruction().opcode == Opcode::MatrixWait &&
         *step.cursor.row<uint32_t>(step.op->slots[0], 0) == ~0U;
}

}  // namespace

void GroupFences::clear() {
  fenced_warps_ = 0;
  ++span_;
  has_writes_ = false;
}

void GroupFences::before(const Step& step, const LaunchScene& launch, Tally& tally) {
  const ir::Instruction& instruction = step.instruction();
  if (instruction.has(ir::Flag::Asynchronous)) {
    if (instruction.opcode == Opcode::MatrixMultiply) check_product(step, launch, tally);
    if (instruction.opcode == Opcode::Load && has_writes_) check_operands(step, launch, tally);
  } else if (is_group_fence(step)) {
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      if (step.cursor.active[warp] != 0) fenced_warps_ |= 1U << (step.gang().first_warp + warp);
    }
  } else if (instruction.opcode == Opcode::ProxyFence && instruction.space != ir::Space::Global) {
    ++span_;
    has_writes_ = false;
  } else if (instruction.opcode == Opcode::Store) {
    for (const Piece& piece : step.accesses[0].pieces()) {
      if (piece.space() != ir::Space::Shared) continue;
      has_writes_ = true;
      note_writes(step, piece.address, piece.bytes(),
                  {step.site(), step.thread(piece.warp, piece.lane).thread, span_});
    }
  } else if (has_writes_) {
    // What a copy overwrites is no longer a store's.
    for (const engine::BulkCopy& copy : step.copies) {
      for (const engine::BulkCopy::Run& run : copy.runs) note_writes(step, run.to, run.size, {});
    }
    if (instruction.opcode != Opcode::CopyAsync) return;
    for (const Piece& piece : step.accesses.back().pieces())
      note_writes(step, piece.address, piece.bytes(), {});
  }
}

void GroupFences::note_writes(const Step& step, Address address, uint32_t bytes, Write write) {
  if (engine::space_of(address) != ir::Space::Shared ||
      engine::owner_of(step.block(), address).block != &step.block()) {
    return;
  }
  const uint32_t offset = offset_in_block(address);
  const uint32_t end = (offset + bytes + kChunkBytes - 1) / kChunkBytes;
  if (writes_.size() < end) writes_.resize(end);
  std::fill(writes_.begin() + offset / kChunkBytes, writes_.begin() + end, write);
}

void GroupFences::check_operands(const Step& step, const LaunchScene& launch, Tally& tally) const {
  for (const Piece& piece : step.accesses[0].pieces()) {
    const size_t first = offset_in_block(piece.address) / kChunkBytes;
    const size_t end = std::min(first + piece.bytes() / kChunkBytes, writes_.size());
    for (size_t chunk = first; chunk < end; ++chunk) {
      const Write& write = writes_[chunk];
      if (write.span != span_) continue;
      return tally.note({write.site, Site::None, 0}, 1, [&] {
        const std::string name =
            nearest_object(launch.launch.context(), step.block(), piece.address, 0).value().name;
        return report::Finding{
            .kind = report::Kind::Race,
            .severity = report::Severity::Warning,
            .message =
                fmt::format("a wgmma reads {}, with no proxy fence since it was written", name),
            .places = {launch.place(report::Role::Write, "write", write.site,
                                    {step.block().rank, write.thread}),
                       launch.place(report::Role::Read, "asynchronous read", step.site(),
                                    step.thread(piece.warp, piece.lane))},
            .help =
                "let the writers call cuda::ptx::fence_proxy_async(), or fence.proxy.async, before "
                "the barrier; a wgmma may otherwise see older bytes",
            .memory = report::Memory{"shared", name, piece.address, piece.size}};
      });
    }
  }
}

void GroupFences::check_product(const Step& step, const LaunchScene& launch, Tally& tally) const {
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    if (step.cursor.active[warp] == 0 ||
        (fenced_warps_ >> (step.gang().first_warp + warp) & 1) != 0)
      continue;
    return tally.note({}, 1, [&] {
      return report::Finding{
          .kind = report::Kind::Race,
          .severity = report::Severity::Warning,
          .message = "a wgmma starts with no wgmma.fence before it",
          .places = {launch.place(report::Role::Instruction, "started", step.site(),
                                  step.thread(warp, 0))},
          .notes = {"PTX leaves this undefined; ptxas may add the fence itself"},
          .help =
              "put wgmma.fence before the first wgmma, and again after other instructions "
              "have touched its registers"};
    });
  }
}

}  // namespace wg::check
