#include "engine/decode/decoder.h"

#include <algorithm>

#include "engine/compile/stretches.h"
#include "engine/decode/passes.h"

namespace wg::engine {
namespace {

bool moves_nothing(const Draft& draft, const Step& step) {
  const ir::Instruction& move = step.instruction;
  return move.opcode == ir::Opcode::Move && draft.decoding != Decoding::Watched &&
         draft.registers[move.results[0].index].home == draft.registers[move.sources[0].index].home;
}

void aim_jumps(Draft& draft) {
  std::vector<uint32_t> starts{0};
  for (const BasicBlock& block : draft.blocks) starts.push_back(starts.back() + block.steps.size());
  std::vector<uint32_t>& table = draft.code.switch_targets;
  for (BasicBlock& block : draft.blocks) {
    Step& last = block.steps.back();
    const std::vector<uint32_t>& successors = block.successors;
    if (last.instruction.opcode == ir::Opcode::Branch) {
      last.details = {starts[successors.front()], starts[successors.back()]};
    } else if (last.instruction.opcode == ir::Opcode::Switch) {
      last.details = {static_cast<uint32_t>(table.size()),
                      static_cast<uint32_t>(successors.size())};
      for (const uint32_t successor : successors) table.push_back(starts[successor]);
    }
  }
}

void emit_ops(Draft& draft) {
  Code& code = draft.code;
  std::vector<size_t> first_slots;
  for (BasicBlock& block : draft.blocks) {
    for (Step& step : block.steps) {
      first_slots.push_back(code.slots.size());
      for (const auto* operands : {&step.instruction.results, &step.instruction.sources}) {
        for (const ir::Operand& one : *operands) {
          code.slots.push_back(*draft.registers[one.index].home);
        }
      }
      const ir::Opcode opcode = step.instruction.opcode;
      code.grows_stack |= opcode == ir::Opcode::Call || opcode == ir::Opcode::StackAllocate;
      code.instructions.push_back(std::move(step.instruction));
      code.ops.push_back(
          {step.meaning.handler, nullptr, &code.instructions.back(), step.details, step.origin});
    }
  }
  for (size_t i = 0; i < code.ops.size(); ++i)
    code.ops[i].slots = code.slots.data() + first_slots[i];
}

}  // namespace

std::unique_ptr<Code> decode(const Kernel& kernel, const ir::Function& function,
                             Decoding decoding) {
  auto code = std::make_unique<Code>();
  code->function = &function;
  for (const ir::Variable& variable : function.variables) {
    if (variable.space != ir::Space::Local) continue;
    code->stack_alignment = std::max(code->stack_alignment, variable.alignment);
  }

  Draft draft(*code, decoding);
  build_flow_graph(draft);
  order_blocks(draft);
  resolve_addresses(draft, kernel);
  if (decoding != Decoding::Watched) simplify(draft);
  select_handlers(draft);
  allocate_rows(draft);
  for (BasicBlock& block : draft.blocks) {
    std::erase_if(block.steps, [&](const Step& step) { return moves_nothing(draft, step); });
  }
  aim_jumps(draft);
  emit_ops(draft);
  if (decoding == Decoding::Fast && compile::policy() != compile::Policy::Off)
    code->stretches = std::make_shared<Stretches>(*code);

  for (size_t reg = 0; decoding == Decoding::Watched && reg < function.registers.size(); ++reg) {
    code->registers.push_back({*draft.registers[reg].home, draft.registers[reg].storage});
  }
  return code;
}

}  // namespace wg::engine
