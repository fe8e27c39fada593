#include <algorithm>

#include "engine/builtin_rows.h"
#include "engine/decode/index_folding.h"
#include "engine/decode/liveness.h"
#include "engine/decode/passes.h"

namespace wg::engine {
namespace {

using ir::Opcode;
using Kind = ir::Operand::Kind;

template <typename Operands>
std::vector<uint32_t> count_in(const Draft& draft, Operands ir::Instruction::*operands) {
  std::vector<uint32_t> counts(draft.registers.size());
  for (const BasicBlock& block : draft.blocks) {
    for (const Step& step : block.steps) {
      for (const ir::Operand& operand : step.instruction.*operands) {
        if (operand.is_register()) ++counts[operand.index];
      }
    }
  }
  return counts;
}

// The row that already holds what the instruction would put in that result, if there is one.
std::optional<Slot> existing_row(Draft& draft, const ir::Instruction& instruction, size_t result) {
  const Storage storage = draft.registers[instruction.results[result].index].storage;
  if (instruction.sources.empty() || storage_of(instruction.type) != storage) return std::nullopt;
  const ir::Operand& source = instruction.sources[0];

  if (instruction.opcode == Opcode::Load && instruction.space == ir::Space::Arguments) {
    const std::optional<uint64_t> address = draft.constant(source);
    if (!address) return std::nullopt;
    const uint32_t size = ir::bytes_of(instruction.type);
    const uint64_t offset = *address + instruction.offset - kWindowOrigin + result * size;
    const uint64_t bytes = draft.code.function->argument_bytes;
    if (offset >= bytes || offset + size > bytes) return std::nullopt;
    return draft.argument_row(offset, instruction.type);
  }
  if (instruction.opcode != Opcode::Move || source.negated) return std::nullopt;
  if (source.kind == Kind::Immediate) return draft.literal_row(storage, source.value);
  if (source.kind == Kind::Builtin && storage == Storage::Word) {
    return builtin_slot(static_cast<ir::Builtin>(source.index), source.value);
  }
  if (source.is_register() && draft.registers[source.index].storage == storage) {
    return draft.registers[source.index].home;
  }
  return std::nullopt;
}

// A register that is only ever given an immediate, a builtin or an argument becomes a name for the
// row that holds it. For a monitor, having no value yet counts as another write.
void name_existing_rows(Draft& draft) {
  std::vector<uint32_t> writes = count_in(draft, &ir::Instruction::results);
  if (draft.decoding == Decoding::Monitored) {
    const std::vector<Lifetime> lifetimes = find_lifetimes(draft);
    for (size_t reg = 0; reg < writes.size(); ++reg)
      writes[reg] += lifetimes[reg].unset_read ? 1 : 0;
  }
  for (BasicBlock& block : draft.blocks) {
    std::erase_if(block.steps, [&](Step& step) {
      std::vector<ir::Operand>& results = step.instruction.results;
      size_t named = 0;
      for (size_t i = 0; i < results.size(); ++i) {
        if (!results[i].is_register() || writes[results[i].index] != 1) continue;
        if (const std::optional<Slot> row = existing_row(draft, step.instruction, i)) {
          draft.registers[results[i].index].home = row;
          results[i] = {};
          ++named;
        }
      }
      return named > 0 && named == results.size();
    });
  }
}

// Drops arithmetic whose results nobody reads. Unread results of other steps are thrown away, which
// tells an atomic that it is not being waited on.
void drop_dead_work(Draft& draft) {
  std::vector<uint32_t> reads = count_in(draft, &ir::Instruction::sources);
  for (auto block = draft.blocks.rbegin(); block != draft.blocks.rend(); ++block) {
    auto kept = block->steps.rbegin();
    for (auto step = kept; step != block->steps.rend(); ++step) {
      ir::Instruction& instruction = step->instruction;
      bool is_read = false;
      for (ir::Operand& result : instruction.results) {
        if (result.is_register() && reads[result.index] == 0) result = {};
        is_read |= !result.is_none();
      }
      const bool is_pure =
          ir::is_arithmetic(instruction.opcode) || instruction.opcode == Opcode::Nothing;
      if (is_read || !is_pure) {
        if (kept != step) *kept = std::move(*step);
        ++kept;
        continue;
      }
      for (const ir::Operand& source : instruction.sources) {
        if (source.is_register()) --reads[source.index];
      }
    }
    block->steps.erase(block->steps.begin(), kept.base());
  }
}

// Unoptimised code jumps from each statement to the next. A monitor may count on its blocks.
void join_blocks(Draft& draft) {
  std::vector<BasicBlock>& blocks = draft.blocks;
  const Predecessors from(blocks);
  std::vector<BasicBlock> joined;
  joined.reserve(blocks.size());
  std::vector<uint32_t> places;
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    BasicBlock& block = blocks[index];
    const bool goes_on = index > 0 && from[index].size() == 1 &&
                         std::ranges::equal(joined.back().successors, std::array{index}) &&
                         joined.back().steps.back().instruction.opcode == Opcode::Branch;
    if (goes_on) {
      BasicBlock& before = joined.back();
      before.steps.pop_back();
      std::ranges::move(block.steps, std::back_inserter(before.steps));
      before.successors = std::move(block.successors);
    } else {
      joined.push_back(std::move(block));
    }
    places.push_back(joined.size() - 1);
  }
  for (BasicBlock& block : joined) {
    for (uint32_t& successor : block.successors) successor = places[successor];
  }
  blocks = std::move(joined);
}

}  // namespace

void simplify(Draft& draft) {
  if (draft.decoding == Decoding::Fast) join_blocks(draft);
  name_existing_rows(draft);
  fold_indices(draft);
  drop_dead_work(draft);
}

}  // namespace wg::engine
