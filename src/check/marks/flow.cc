// Blocks, frames and control.
#include "check/marks/flow.h"

#include "check/marks/operands.h"
#include "check/zero_divisors.h"
#include "device/services/printf_format.h"
#include "engine/effects/collectives.h"
#include "engine/matrices/matrices.h"

namespace wg::check {
namespace {

using engine::Frame;
using engine::SetBits;
using ir::Opcode;

struct StackRange {
  uint32_t offset = 0;
  uint32_t size = 0;
};

StackRange range_of(const Frame& frame, uint32_t variable) {
  const ir::Variable& found = frame.code->function->variables[variable];
  return {frame.stack_base + found.offset, static_cast<uint32_t>(found.size)};
}

const ir::Instruction& written(const Frame& frame, const engine::Op* op) {
  return frame.code->function->body[op->origin];
}

void copy_variable(std::span<StackMarks> stacks, const engine::Cursor& cursor, StackRange from,
                   StackRange to) {
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    if (cursor.active[warp] == 0) continue;
    stacks[warp].copy(from.offset, to.offset, std::min(from.size, to.size), cursor.active[warp]);
  }
}

// Empty unless the op calls, by name, a function that the device serves.
std::string_view service_name(const Step& step) {
  const ir::Operand& target = written(step.executor().frame(), step.op).sources[0];
  if (target.kind != ir::Operand::Kind::Function) return {};
  const ir::FunctionEntry& entry =
      step.executor().launch.kernel.module().ir->functions()[target.index];
  return entry.is_external ? entry.name : std::string_view();
}

// The memory that printf is about to turn into text.
std::vector<std::pair<engine::Address, uint64_t>> printed_ranges(const Step& step, uint32_t warp,
                                                                 uint32_t lane, uint64_t format,
                                                                 uint64_t arguments) {
  constexpr uint64_t kMostBytes = 1 << 16;
  engine::Executor& executor = step.executor();
  return executor.while_visible(step.op, [&] {
    try {
      return device::format_printf(executor.thread(warp, lane), format, arguments, kMostBytes)
          .reads;
    } catch (const device::Unreadable&) {
      return decltype(device::Printed::reads)();  // The call itself will fail, and say why.
    }
  });
}

}  // namespace

Flow::Flow(const LaunchScene& launch, Origins& origins, bool starts_unwritten, uint8_t families)
    : launch_(launch),
      origins_(origins),
      starts_unwritten_(starts_unwritten),
      families_(families | kAccesses) {
  wants_meetings = true;
}

void Flow::update_wants() {
  wants_before = rows_.any() ? uint8_t{kEverything} : families_;
  wants_after = families_;
}

Origin Flow::computed(Origin copied, Site site, const ir::Instruction& /*instruction*/) {
  return computed_.get(site, static_cast<uint32_t>(copied),
                       [&] { return origins_.computed(copied, site); });
}

Mark Flow::computed_mark(Mark mark, Site site, const ir::Instruction& instruction) {
  if (!mark || is_computed(mark.origin)) return mark;
  const Origin origin = computed(mark.origin, site, instruction);
  return origin == Origin::None ? Mark{} : Mark{mark.bits, origin};
}

void Flow::on_block_start(engine::Block& block) {
  if (block.slot >= blocks_.size()) blocks_.resize(block.slot + 1);
  BlockMarks& marks = blocks_[block.slot];
  marks.gangs.resize(block.gangs.size());
  if (!marks.shared) {
    const uint64_t bytes = block.shared.size() * sizeof(engine::CacheLine);
    marks.shared = std::make_unique<ByteMarks>(bytes, false);
  }
  if (const uint64_t bytes = marks.shared->size(); bytes != 0 && starts_unwritten_) {
    marks.shared->unwrite(0, bytes);
  } else if (bytes != 0) {
    marks.shared->clear_many(0, bytes);
  }
  for (const engine::Gang& gang : block.gangs) open_frame(gang_marks(block, gang), gang, 0, 0);
  if (block.gangs[0].frames[0].code->grows_stack) families_ |= kControl | kOthers;
  update_wants();
}

void Flow::on_block_end(engine::Block& block) {
  if (!rows_.any()) return;
  GangMask everyone;
  everyone.warps.fill(engine::kAllLanes);
  for (GangMarks& gang : blocks_[block.slot].gangs) {
    for (RegisterMarks& frame : gang.frames) frame.clear(everyone);
  }
}

// `from` is where the stack ended before.
void Flow::open_frame(GangMarks& marks, const engine::Gang& gang, uint32_t index, uint32_t from) {
  if (index >= marks.frames.size()) marks.frames.resize(index + 1, RegisterMarks(rows_));
  const Frame& frame = gang.frames[index];
  for (uint32_t warp = 0; frame.stack_top != from && warp < engine::kGangWarps; ++warp) {
    if (frame.inside[warp] == 0) continue;
    marks.stacks[warp].open(from, frame.stack_top - from, frame.inside[warp], starts_unwritten_);
  }
  RegisterMarks& own = marks.frames[index];
  own.clear(frame.inside);
  for (const engine::Code::UnsetRow& row : frame.code->unset_rows) {
    const uint32_t bits = bits_in(frame.code->storage_of(row.slot));
    own.fill(row.slot, frame.inside, {low_bits(bits), unset(frame, row)});
  }
}

void Flow::before(const Step& step) {
  const Opcode opcode = step.instruction().opcode;
  if (ir::is_arithmetic(opcode)) {
    if (rows_.any()) before_arithmetic(step);
    if (may_divide_by_zero(step.cursor, step.op)) mark_divisions_by_zero(step);
  } else if (!step.accesses.empty()) {
    before_access(step);
  } else if (engine::is_bulk_copy(opcode)) {
    before_copies(step);
  } else if (opcode >= Opcode::Branch && opcode <= Opcode::Exit) {
    before_control(step);
  } else if (opcode >= Opcode::WarpSync && opcode <= Opcode::Elect) {
    if (rows_.any()) use_row(step, step.op->slots[engine::CollectiveSlots::kMembers], Use::Mask);
  } else if (engine::is_matrix(opcode)) {
    if (rows_.any()) before_matrix(step);
  } else if (opcode != Opcode::BarrierReduce) {
    before_other(step);
  }
  update_wants();
}

void Flow::after(const Step& step) {
  const Opcode opcode = step.instruction().opcode;
  if (!step.accesses.empty()) {
    after_access(step);
  } else if (opcode == Opcode::Call) {
    after_call(step);
  } else if (opcode == Opcode::StackAllocate) {
    GangMarks& marks = gang_marks(step.block(), step.gang());
    const Frame& frame = step.executor().frame();
    for (uint32_t warp = 0; warp < engine::kGangWarps; ++warp) {
      const uint32_t size = frame.stack_top - stack_top_;
      marks.stacks[warp].open(stack_top_, size, step.cursor.active[warp], starts_unwritten_);
    }
  }
  update_wants();
}

void Flow::use_row(const Step& step, Slot slot, Use use) {
  RegisterMarks& own = registers(step);
  if (own.row(slot) == nullptr) return;
  const GangMask lanes = own.lanes(slot) & step.cursor.active;
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(lanes[warp])) {
      on_use(use, step.site(), step.thread(warp, lane), own.get(slot, warp, lane).origin);
    }
  }
  own.clear(slot, lanes);
}

void Flow::before_control(const Step& step) {
  const ir::Instruction& instruction = step.instruction();
  const Opcode opcode = instruction.opcode;
  const bool has_one_way = opcode == Opcode::Branch && step.op->details[0] == step.op->details[1];
  if (rows_.any() && !instruction.sources.empty() && !has_one_way) {
    use_row(step, step.op->slots[0], opcode == Opcode::Call ? Use::CallTarget : Use::Branch);
  }
  if (opcode == Opcode::Call) before_call(step);
  if (opcode == Opcode::Return) before_return(step);
}

uint64_t Flow::variable_value(const Step& step, const ir::Operand& variable, Lane lane) {
  const StackRange range = range_of(step.executor().frame(), variable.index);
  uint64_t value = 0;
  for (uint32_t i = 0; i < std::min<uint32_t>(range.size, sizeof value); ++i) {
    const std::byte byte = step.gang().stacks.byte(range.offset + i, lane.warp, lane.lane);
    value |= std::to_integer<uint64_t>(byte) << 8 * i;
  }
  return value;
}

void Flow::clear_bytes(const Step& step, Lane lane, engine::Address address, uint32_t size) {
  const ir::Space space = engine::space_of(address);
  if (space == ir::Space::Local) {
    gang_marks(step.block(), step.gang())
        .stacks[lane.warp]
        .clear(engine::stack_offset(address), size, 1U << lane.lane);
  } else if (space == ir::Space::Shared) {
    const auto& shared = blocks_[step.block().slot].shared;
    if (shared)
      shared->clear(engine::SharedVariable{.address = static_cast<uint32_t>(address)}.offset(),
                    size);
  } else if (const Object object = object_at(step, address); object.marks != nullptr) {
    object.marks->clear(address - object.base, size);
  }
}

void Flow::before_call(const Step& step) {
  const Frame& frame = step.executor().frame();
  caller_ = step.executor().frame_index();
  const std::string_view name = service_name(step);
  if (name.empty()) return;
  const auto arguments = std::span(written(frame, step.op).sources).subspan(1);
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(step.cursor.active[warp])) {
      for (const ir::Operand& argument : arguments) {
        const auto [offset, size] = range_of(frame, argument.index);
        const engine::Address address = engine::kLocalWindow + engine::kWindowOrigin + offset;
        use_bytes(step, {warp, lane}, address, size, Use::Argument);
      }
      if (name != "vprintf" || arguments.size() != 2) continue;
      const uint64_t format = variable_value(step, arguments[0], {warp, lane});
      const uint64_t values = variable_value(step, arguments[1], {warp, lane});
      for (const auto& [address, size] : printed_ranges(step, warp, lane, format, values)) {
        use_bytes(step, {warp, lane}, address, size, Use::Printed);
      }
    }
  }
  on_service(step, name, false);
}

void Flow::after_call(const Step& step) {
  const engine::Gang& gang = step.gang();
  GangMarks& marks = gang_marks(step.block(), gang);
  const Frame& caller = gang.frames[caller_];
  const ir::Instruction& call = written(caller, step.op);
  if (step.executor().frame_index() != caller_) {
    open_frame(marks, gang, step.executor().frame_index(), caller.stack_top);
    const Frame& callee = step.executor().frame();
    const std::vector<uint32_t>& parameters = callee.code->function->parameters;
    for (size_t i = 0; i < std::min(parameters.size(), call.sources.size() - 1); ++i) {
      copy_variable(marks.stacks, step.cursor, range_of(caller, call.sources[i + 1].index),
                    range_of(callee, parameters[i]));
    }
    return;
  }
  for (uint32_t warp = step.cursor.first; !call.results.empty() && warp < step.cursor.end; ++warp) {
    const auto [offset, size] = range_of(caller, call.results[0].index);
    if (step.cursor.active[warp] != 0) {
      marks.stacks[warp].clear(offset, size, step.cursor.active[warp]);
    }
  }
  on_service(step, service_name(step), true);
}

void Flow::before_return(const Step& step) {
  registers(step).clear(step.cursor.active);
  if (step.executor().frame_index() == 0) return;
  const Frame& callee = step.executor().frame();
  const Frame& caller = step.gang().frames[callee.caller];
  const std::vector<ir::Operand>& results = written(caller, &caller.code->ops[callee.call]).results;
  const std::vector<uint32_t>& own = callee.code->function->results;
  for (size_t i = 0; i < std::min(own.size(), results.size()); ++i) {
    if (results[i].is_none()) continue;
    copy_variable(gang_marks(step.block(), step.gang()).stacks, step.cursor,
                  range_of(callee, own[i]), range_of(caller, results[i].index));
  }
}

// The results of these come from the machine. Only the test of an address's space reads a value.
void Flow::before_other(const Step& step) {
  stack_top_ = step.executor().frame().stack_top;
  if (!rows_.any()) return;
  const ir::Instruction& instruction = step.instruction();
  const Slot* slots = step.op->slots;
  if (instruction.opcode == Opcode::StackAllocate) use_row(step, slots[1], Use::Address);
  RegisterMarks& own = registers(step);
  for (size_t i = 0; i < instruction.results.size(); ++i) own.clear(slots[i], step.cursor.active);
  if (instruction.opcode != Opcode::IsInSpace) return;
  const GangMask lanes = own.lanes(slots[1]) & step.cursor.active;
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(lanes[warp])) {
      const Mark mark{1, own.get(slots[1], warp, lane).origin};
      own.add(slots[0], warp, lane, computed_mark(mark, step.site(), instruction));
    }
  }
}

}  // namespace wg::check
