#include "engine/decode/draft.h"

#include <cstring>
#include <numeric>

#include "engine/builtin_rows.h"

namespace wg::engine {

Predecessors::Predecessors(const std::vector<BasicBlock>& blocks) : starts_(blocks.size() + 1) {
  for (const BasicBlock& block : blocks) {
    for (const uint32_t successor : block.successors) ++starts_[successor];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  all_.resize(starts_.back());
  // Each list is filled from its end.
  for (auto block = static_cast<uint32_t>(blocks.size()); block-- > 0;) {
    for (const uint32_t successor : blocks[block].successors) all_[--starts_[successor]] = block;
  }
}

Draft::Draft(Code& code, Decoding decoding) : code(code), decoding(decoding) {
  for (const ir::Register& own : code.function->registers) new_register(storage_of(own.type));
}

ir::Operand Draft::new_register(Storage storage, std::optional<Slot> home) {
  registers.push_back({storage, home});
  return ir::Operand::reg(registers.size() - 1);
}

Slot Draft::literal_row(Storage storage, uint64_t bits) {
  if (storage == Storage::Predicate) bits = bits != 0 ? kAllLanes : 0;
  // A row of words that are all ones or all zeros is such a GangMask too.
  if (storage != Storage::Long) {
    storage = Storage::Word;
    bits = static_cast<uint32_t>(bits);
  }
  const size_t end = code.literals.size();
  const Slot next{static_cast<uint32_t>(end * sizeof(CacheLine)), Bank::Literals};
  const auto [entry, is_new] = literals_.try_emplace({storage, bits}, next);
  if (is_new && storage == Storage::Long) {
    code.literals.resize(end + kLongRowBytes / sizeof(CacheLine));
    fill_row(&code.literals[end], bits);
  } else if (is_new) {
    code.literals.resize(end + kWordRowBytes / sizeof(CacheLine));
    fill_row(&code.literals[end], static_cast<uint32_t>(bits));
  }
  return entry->second;
}

std::optional<Slot> Draft::argument_row(uint32_t offset, ir::Type type) {
  constexpr size_t kMostRows = 128;
  for (const Code::ArgumentRow& row : code.argument_rows) {
    if (row.offset == offset && row.type == type) return row.slot;
  }
  const auto count = static_cast<uint32_t>(code.argument_rows.size());
  if (count == kMostRows) return std::nullopt;
  const Slot slot{kUniformBuiltinBytes + count * kLongRowBytes, Bank::Uniforms};
  code.argument_rows.push_back({offset, type, slot});
  return slot;
}

std::optional<uint64_t> Draft::constant(const ir::Operand& operand) const {
  if (operand.kind == ir::Operand::Kind::Immediate) return operand.value;
  if (!operand.is_register() || operand.negated) return std::nullopt;
  const auto& [storage, home] = registers[operand.index];
  if (!home || home->bank != Bank::Literals) return std::nullopt;
  uint64_t bits = 0;
  std::memcpy(&bits, &code.literals[home->offset / sizeof(CacheLine)],
              storage == Storage::Long ? 8 : 4);
  return bits;
}

Step make_step(uint32_t origin, ir::Opcode opcode, ir::Type type, std::vector<ir::Operand> results,
               std::vector<ir::Operand> sources) {
  Step step;
  step.origin = origin;
  step.instruction.opcode = opcode;
  step.instruction.type = type;
  step.instruction.results = std::move(results);
  step.instruction.sources = std::move(sources);
  return step;
}

void refuse(Step& step) {
  step = make_step(step.origin, ir::Opcode::Unsupported, ir::Type::None, {}, {});
}

}  // namespace wg::engine
