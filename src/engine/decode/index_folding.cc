#include "engine/decode/index_folding.h"

#include <bit>
#include <unordered_map>

namespace wg::engine {
namespace {

using ir::Opcode;
using ir::Type;
using Kind = ir::Operand::Kind;

// Looks at the steps of one basic block, in order.
class IndexFolder {
 public:
  explicit IndexFolder(const Draft& draft) : draft_(draft) {}

  void visit(Step& step) {
    ir::Instruction& instruction = step.instruction;
    const bool is_access = instruction.opcode == Opcode::Load ||
                           instruction.opcode == Opcode::Store ||
                           instruction.opcode == Opcode::Atomic;
    if (is_access && window_of(instruction.space) == 0) fold(step);
    const std::optional<Element> made = element_made_by(instruction);
    for (const ir::Operand& result : instruction.results) {
      if (!result.is_register()) continue;
      ++versions_[result.index];
      known_.erase(result.index);
    }
    if (made) known_[instruction.results[0].index] = *made;
  }

 private:
  // base + (index << shift)
  struct Element {
    ir::Operand base;  // None for 0.
    ir::Operand index;
    uint32_t version = 0;  // Of the index, which may since have been overwritten.
    bool is_signed = false;
    uint8_t shift = 0;
  };
  static constexpr uint64_t kLargestShift = 12;

  std::optional<Element> known(const ir::Operand& operand) {
    const auto found = operand.is_register() ? known_.find(operand.index) : known_.end();
    if (found == known_.end() || versions_[found->second.index.index] != found->second.version) {
      return std::nullopt;
    }
    return found->second;
  }

  std::optional<Element> widened(const ir::Operand& index, Type type, uint64_t shift) {
    if ((type != Type::S32 && type != Type::U32) || shift > kLargestShift || !index.is_register() ||
        draft_.registers[index.index].storage != Storage::Word) {
      return std::nullopt;
    }
    return Element{
        {}, index, versions_[index.index], type == Type::S32, static_cast<uint8_t>(shift)};
  }

  [[nodiscard]] bool is_uniform(const ir::Operand& operand) const {
    if (!operand.is_register()) return operand.kind == Kind::Immediate;
    const VirtualRegister& named = draft_.registers[operand.index];
    return named.storage == Storage::Long && named.home && named.home->is_uniform();
  }

  std::optional<Element> element_made_by(const ir::Instruction& instruction) {
    if (instruction.results.size() != 1 || !instruction.results[0].is_register() ||
        !ir::is_integer(instruction.type) || instruction.flags != 0) {
      return std::nullopt;
    }
    const std::vector<ir::Operand>& sources = instruction.sources;
    const bool is_unary =
        instruction.opcode == Opcode::Convert || instruction.opcode == Opcode::Move;
    if (sources.size() != (is_unary ? 1 : 2)) return std::nullopt;
    if (instruction.opcode == Opcode::Multiply && instruction.mode == ir::Mode::Wide) {
      const uint64_t factor = draft_.constant(sources[1]).value_or(0);
      if (!std::has_single_bit(factor)) return std::nullopt;
      return widened(sources[0], instruction.type, std::countr_zero(factor));
    }
    if (ir::bits_of(instruction.type) != 64) return std::nullopt;
    if (instruction.opcode == Opcode::Convert)
      return widened(sources[0], instruction.source_type, 0);
    if (instruction.opcode == Opcode::Move) return known(sources[0]);
    if (instruction.opcode == Opcode::ShiftLeft) {
      std::optional<Element> element = known(sources[0]);
      const uint64_t count = draft_.constant(sources[1]).value_or(~0U);
      if (!element || !element->base.is_none() || count > kLargestShift - element->shift) return {};
      element->shift += count;
      return element;
    }
    if (instruction.opcode != Opcode::Add) return std::nullopt;
    for (const size_t side : {0, 1}) {
      std::optional<Element> element = known(sources[side]);
      if (element && element->base.is_none() && is_uniform(sources[1 - side])) {
        element->base = sources[1 - side];
        return element;
      }
    }
    return std::nullopt;
  }

  void fold(Step& access) {
    std::vector<ir::Operand>& sources = access.instruction.sources;
    const std::optional<Element> element = known(sources[0]);
    if (!element || element->base.is_none()) return;
    sources[0] = element->index;
    sources.insert(sources.begin() + 1, element->base);
    access.indexing =
        Addressing{element->is_signed ? Addressing::Lanes::Signed : Addressing::Lanes::Unsigned,
                   element->shift};
  }

  const Draft& draft_;
  std::unordered_map<uint32_t, Element> known_;
  std::unordered_map<uint32_t, uint32_t> versions_;
};

}  // namespace

void fold_indices(Draft& draft) {
  for (BasicBlock& block : draft.blocks) {
    IndexFolder folder(draft);
    for (Step& step : block.steps) folder.visit(step);
  }
}

}  // namespace wg::engine
