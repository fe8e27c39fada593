#include "check/stepper.h"

#include <algorithm>
#include <utility>

#include "check/zero_divisors.h"
#include "engine/images/image_access.h"
#include "engine/per_lane.h"
#include "ir/image.h"

namespace wg::check {
namespace {

using engine::Op;
using ir::Opcode;

constexpr uint64_t kOpsBetweenNews = 1 << 14;

uint8_t families_of(const engine::Cursor& cursor, const Op* op) {
  const Opcode opcode = op->instruction->opcode;
  if (ir::is_arithmetic(opcode))
    return Probe::kArithmetic | (may_divide_by_zero(cursor, op) ? Probe::kDivisions : 0);
  if (engine::touches_memory(opcode) || engine::is_bulk_copy(opcode) || ir::is_on_image(opcode))
    return Probe::kAccesses;
  if (opcode >= Opcode::Barrier && opcode <= Opcode::Elect) return Probe::kCollectives;
  return opcode >= Opcode::Branch && opcode != Opcode::Nothing ? Probe::kControl : Probe::kOthers;
}

void zero_results(const Step& step, const engine::GangMask& lanes) {
  const engine::Code& code = *step.executor().frame().code;
  for (size_t result = 0; result < step.instruction().results.size(); ++result) {
    const engine::Slot slot = step.op->slots[result];
    const engine::Storage storage = code.storage_of(slot);
    for (uint32_t warp = 0; warp < engine::kGangWarps; ++warp) {
      for (const uint32_t lane : engine::SetBits(lanes[warp])) {
        if (storage == engine::Storage::Predicate) write_lane(step.cursor, slot, warp, lane, false);
        if (storage == engine::Storage::Word) write_lane(step.cursor, slot, warp, lane, 0U);
        if (storage == engine::Storage::Long) write_lane(step.cursor, slot, warp, lane, 0UL);
      }
    }
  }
}

const Op* run_access(const Step& step) {
  engine::GangMask strays;
  for (const engine::GangAccess& access : step.accesses) strays |= access.strays;
  if (strays.any()) zero_results(step, strays);
  if (step.runner != nullptr) return step.runner->run(step);
  return strays.any() ? step.executor().run_without(strays, step.op)
                      : step.op->run(step.cursor, step.op);
}

// A frame's tag is the site of the call that made it.
const Op* run_call(const Step& step) {
  engine::Executor& executor = step.executor();
  const uint32_t caller = executor.frame_index();
  const Site site = executor.frame().depth < Sites::kMostCallers
                        ? step.site()
                        : static_cast<Site>(executor.frame().tag);
  const Op* next = step.op->run(step.cursor, step.op);
  if (executor.frame_index() != caller) executor.frame().tag = static_cast<uint32_t>(site);
  return next;
}

}  // namespace

Stepper::Stepper(std::vector<Probe*> probes, Sites& sites, report::Sink& sink)
    : probes_(std::move(probes)), sites_(sites), sink_(sink) {
  std::ranges::copy_if(probes_, std::back_inserter(at_meetings_), &Probe::wants_meetings);
}

std::span<const engine::GangAccess> Stepper::describe(engine::Cursor& cursor, const Op* op) {
  if (ir::is_on_image(op->instruction->opcode)) return describe_texels(cursor, op, texels_);
  return {accesses_.data(), describe_accesses(cursor, op, accesses_)};
}

const Op* Stepper::step(engine::Cursor& cursor, const Op* op) {
  while ((wanted_ & Probe::kArithmetic) == 0 && ir::is_arithmetic(op->instruction->opcode) &&
         !may_divide_by_zero(cursor, op)) {
    op = op->run(cursor, op);
    if (op == nullptr) return nullptr;
  }
  const Opcode opcode = op->instruction->opcode;
  return opcode == Opcode::Nothing ? op->run(cursor, op)
                                   : show(cursor, op, families_of(cursor, op));
}

const Op* Stepper::show(engine::Cursor& cursor, const Op* op, uint8_t families) {
  const Opcode opcode = op->instruction->opcode;
  ++untold_ops_;
  wanted_ = Probe::kEverything;
  const bool is_bulk = engine::is_bulk_copy(opcode);
  if (is_bulk) copies_ = engine::describe_bulk_copies(cursor, op);
  const auto accesses = families == Probe::kAccesses && !is_bulk ? describe(cursor, op)
                                                                 : std::span<engine::GangAccess>();
  Probe* runner = nullptr;
  const Step step{
      cursor, op, sites_, accesses, stop_, runner, {copies_.data(), is_bulk ? copies_.size() : 0}};
  for (Probe* probe : probes()) {
    if ((probe->wants_before & families) != 0) probe->before(step);
  }
  if (stop_) return cursor.executor->fail(op, *std::exchange(stop_, std::nullopt));

  const Op* next = !accesses.empty()        ? run_access(step)
                   : opcode == Opcode::Call ? run_call(step)
                                            : op->run(cursor, op);
  if (next == nullptr && cursor.executor->fault) return nullptr;
  if (is_replaying) return next;
  uint8_t wanted = 0;
  for (Probe* probe : probes_) {
    if ((probe->wants_after & families) != 0) probe->after(step);
    wanted |= probe->wants_before | probe->wants_after;
  }
  wanted_ = wanted;
  return next;
}

void Stepper::on_block_start(engine::Block& block) {
  wanted_ = Probe::kEverything;
  for (Probe* probe : probes()) probe->on_block_start(block);
}

void Stepper::on_block_end(engine::Block& block) {
  wanted_ = Probe::kEverything;
  for (Probe* probe : probes()) probe->on_block_end(block);
  ++untold_blocks_;
  if (untold_ops_ >= kOpsBetweenNews) tell_progress();
}

void Stepper::tell_progress() {
  untold_ops_ = 0;
  if (untold_blocks_ != 0) sink_.note_blocks(std::exchange(untold_blocks_, 0));
}

void Stepper::on_barrier(engine::Block& block, uint32_t id) {
  for (Probe* probe : probes()) probe->on_barrier(block, id, sites_);
}

void Stepper::on_meeting(engine::Block& block, const engine::WarpMeeting& meeting) {
  if (is_replaying) return;
  wanted_ = Probe::kEverything;
  for (Probe* probe : at_meetings_) probe->on_meeting(block, meeting, sites_);
}

}  // namespace wg::check
