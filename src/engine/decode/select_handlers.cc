#include "engine/arithmetic/arithmetic.h"
#include "engine/decode/passes.h"
#include "engine/decode/step_writer.h"
#include "engine/effects/effects.h"
#include "engine/fault.h"
#include "engine/images/image_ops.h"
#include "engine/matrices/matrices.h"

namespace wg::engine {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Type;
using Kind = Operand::Kind;

// The first element always counts, so that a load whose value is dropped is still an access.
uint32_t unused_tail_bytes(const ir::Instruction& load) {
  size_t used = load.results.size();
  while (used > 1 && load.results[used - 1].is_none()) --used;
  return (load.results.size() - used) * ir::bytes_of(load.type);
}

// Gives each step of a basic block its meaning, and the operands that effects.h lists for it.
class HandlerSelector {
 public:
  explicit HandlerSelector(Draft& draft) : draft_(draft), out_(draft) {}

  void select(std::vector<Step>& steps) {
    for (Step& step : steps) {
      if (step.meaning) {
        emit(std::move(step));
      } else {
        select(std::move(step));
      }
    }
    out_.replace(steps);
  }

 private:
  void select(Step step) {
    ir::Instruction& instruction = step.instruction;
    switch (instruction.opcode) {
      case Opcode::Load:
      case Opcode::Store:
        return select_transfer(std::move(step));
      case Opcode::Atomic:
        return select_atomic(std::move(step));
      case Opcode::CopyAsync:
        return select_copy(std::move(step));
      case Opcode::CopyArrive:
      case Opcode::PhaseInit:
      case Opcode::PhaseInvalidate:
      case Opcode::PhaseArrive:
      case Opcode::PhaseExpect:
      case Opcode::PhaseComplete:
      case Opcode::PhaseTest:
        return select_phase_barrier(std::move(step));
      case Opcode::Sample:
      case Opcode::TexelAddress:
      case Opcode::TexelEncode:
      case Opcode::ImageQuery:
        step.meaning = image_meaning(instruction);
        break;
      case Opcode::PhasePending:
        step.meaning = phase_barrier_meaning(instruction, Storage::Word);
        break;
      case Opcode::Barrier:
      case Opcode::BarrierArrive:
      case Opcode::BarrierReduce:
        shape_barrier(step);
        break;
      case Opcode::WarpSync:
      case Opcode::Shuffle:
      case Opcode::Vote:
      case Opcode::Match:
      case Opcode::WarpReduce:
      case Opcode::Elect:
        shape_collective(step);
        break;
      case Opcode::MatrixOrigin:
      case Opcode::MatrixCommit:
      case Opcode::MatrixWait:
        if (draft_.decoding == Decoding::Fast) return;
        [[fallthrough]];
      case Opcode::MatrixMultiply:
      case Opcode::MatrixMove:
      case Opcode::MatrixRows:
        step.meaning = matrix_meaning(instruction);
        break;
      case Opcode::StackAllocate:
      case Opcode::StackSave:
      case Opcode::StackRestore:
        step.meaning = stack_meaning(instruction);
        break;
      case Opcode::Call:
      case Opcode::Return:
        instruction.results.clear();
        std::erase_if(instruction.sources, [](const Operand& one) { return !one.is_register(); });
        step.meaning = call_meaning(instruction);
        break;
      case Opcode::Branch:
      case Opcode::Switch:
      case Opcode::Exit:
      case Opcode::Trap:
      case Opcode::Unsupported:
        step.meaning = control_meaning(instruction);
        break;
      case Opcode::Nothing:
        step = make_step(step.origin, Opcode::Nothing, Type::None, {}, {});
        [[fallthrough]];
      case Opcode::CopyCommit:
      case Opcode::CopyWait:  // Copies are done at once.
        if (draft_.decoding == Decoding::Fast) return;
        step.meaning = machine_meaning(instruction);
        break;
      default:
        step.meaning = ir::is_arithmetic(instruction.opcode) ? arithmetic_meaning(instruction)
                                                             : machine_meaning(instruction);
    }
    emit(std::move(step));
  }

  // Makes the address at sources[source] a row and a base, and returns the row's storage.
  static Storage split_address(Step& step, size_t source, ir::Space space, size_t which = 0) {
    std::vector<Operand>& sources = step.instruction.sources;
    Addressing form = step.indexing.value_or(Addressing{});
    if (!step.indexing) {
      if (window_of(space) != 0) form.lanes = Addressing::Lanes::Window;
      sources.insert(sources.begin() + source + 1, Operand::immediate(window_of(space)));
    }
    form.space = space;
    form.first_slot = step.instruction.results.size() + source;
    step.details[which] = form.pack();
    return form.storage();
  }

  // Tells a watcher of the access whose address split_address has made ready.
  void announce(const Step& step, AccessKind kind, uint32_t size, size_t which = 0) {
    if (draft_.decoding != Decoding::Watched) return;
    Addressing form = Addressing::unpack(step.details[which]);
    const auto address =
        step.instruction.sources.begin() + (form.first_slot - step.instruction.results.size());
    Step event = make_step(step.origin, Opcode::Nothing, Type::None, {}, {address[0], address[1]});
    event.instruction.offset = step.instruction.offset;
    form.first_slot = 0;
    event.details = {form.pack(), static_cast<uint32_t>(kind) << 16 | size};
    event.meaning = access_event(form.storage());
    emit(std::move(event));
  }

  // Where in the frame an access is, if it names a Local variable and stays inside it.
  [[nodiscard]] std::optional<uint32_t> place_in_frame(const ir::Instruction& access,
                                                       uint32_t size) const {
    const Operand& address = access.sources[0];
    if (address.kind != Kind::FunctionVariable || access.space != ir::Space::Local) return {};
    const ir::Variable& variable = draft_.code.function->variables[address.index];
    const uint64_t inside = address.value + access.offset;
    if (inside >= variable.size || inside + size > variable.size) return {};
    return variable.offset + inside;
  }

  void select_transfer(Step step) {
    ir::Instruction& instruction = step.instruction;
    const bool is_load = instruction.opcode == Opcode::Load;
    const size_t elements =
        is_load ? instruction.results.size() : instruction.sources.size() - (step.indexing ? 2 : 1);
    const uint32_t size = ir::bytes_of(instruction.type) * elements;
    const std::optional<uint32_t> place = place_in_frame(instruction, size);
    const Storage address = split_address(step, 0, instruction.space);
    announce(step, is_load ? AccessKind::Read : AccessKind::Write, size);
    if (place) {
      instruction.sources.erase(instruction.sources.begin(), instruction.sources.begin() + 2);
      step.details = {*place, kInFrame};
      step.meaning = frame_transfer_meaning(instruction, *place);
    } else {
      if (draft_.decoding != Decoding::Fast) {
        step.details[1] = unused_tail_bytes(instruction) << kUnusedTailShift;
      }
      step.meaning = transfer_meaning(instruction, address);
    }
    emit(std::move(step));
  }

  // Only each element of a vector atomic is atomic, so it becomes one step for each.
  void select_atomic(Step whole) {
    const size_t elements = std::max<size_t>(whole.instruction.results.size(), 1);
    whole.instruction.results.resize(elements);
    const Storage address = split_address(whole, 0, whole.instruction.space);
    const uint32_t size = ir::bytes_of(whole.instruction.type);
    announce(whole, AccessKind::Atomic, size * elements);
    std::vector<Operand>& sources = whole.instruction.sources;
    if (whole.instruction.combine == ir::Combine::CompareSwap && elements > 1) {
      return emit(std::move(whole));  // With no meaning: 128 bits cannot be split.
    }
    // The steps of a vector may overwrite its sources, so they read copies.
    for (size_t i = 0; elements > 1 && i < sources.size(); ++i) {
      if (sources[i].is_register() && i != 1) sources[i] = out_.copy_of(whole.origin, sources[i]);
    }
    for (size_t i = 0; i < elements; ++i) {
      Step step = whole;
      ir::Instruction& one = step.instruction;
      one.results = {whole.instruction.results[i]};
      if (elements > 1) one.sources = {sources[0], sources[1], sources[2 + i]};
      one.sources.resize(4);
      one.offset += static_cast<int64_t>(i * size);
      Addressing form = Addressing::unpack(step.details[0]);
      form.first_slot = 1;
      step.details = {form.pack(), !one.results[0].is_none()};
      step.meaning = atomic_meaning(one, address);
      emit(std::move(step));
    }
  }

  void select_copy(Step step) {
    const uint32_t size = step.instruction.sources[2].value;
    const Storage address = split_address(step, 0, ir::Space::Shared);
    split_address(step, 2, ir::Space::Global, 1);
    announce(step, AccessKind::Read, size, 1);
    announce(step, AccessKind::Write, size, 0);
    step.meaning = copy_meaning(step.instruction, address);
    emit(std::move(step));
  }

  void select_phase_barrier(Step step) {
    ir::Instruction& instruction = step.instruction;
    instruction.results.resize(1);
    const Storage address = split_address(step, 0, instruction.space);
    instruction.sources.resize(4);
    announce(step, AccessKind::Atomic, sizeof(uint64_t));
    step.meaning = phase_barrier_meaning(instruction, address);
    emit(std::move(step));
  }

  // Makes the results a number, then a predicate.
  void shape_results(ir::Instruction& instruction) const {
    instruction.results.resize(2);
    const Operand& first = instruction.results[0];
    if (first.is_register() && draft_.registers[first.index].storage == Storage::Predicate) {
      std::swap(instruction.results[0], instruction.results[1]);
    }
  }

  void shape_barrier(Step& step) const {
    ir::Instruction& instruction = step.instruction;
    shape_results(instruction);
    instruction.sources.resize(3);
    step.details[0] = !draft_.constant(instruction.sources[0]) || !instruction.sources[1].is_none();
    step.meaning = barrier_meaning();
  }

  void shape_collective(Step& step) const {
    ir::Instruction& instruction = step.instruction;
    shape_results(instruction);
    instruction.sources.resize(4);
    Storage value = ir::bits_of(instruction.type) > 32 ? Storage::Long : Storage::Word;
    if (instruction.opcode == Opcode::Vote) value = Storage::Predicate;
    step.details[0] = static_cast<uint32_t>(value);
    step.meaning = collective_meaning(instruction, value);
  }

  void emit(Step step) { out_.append(std::move(step)); }

  Draft& draft_;
  StepWriter out_;
};

}  // namespace

void select_handlers(Draft& draft) {
  HandlerSelector selector(draft);
  for (BasicBlock& block : draft.blocks) selector.select(block.steps);
}

}  // namespace wg::engine
