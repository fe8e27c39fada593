#include <algorithm>

#include "engine/decode/passes.h"
#include "engine/effects/effects.h"
#include "engine/written_range.h"

namespace wg::engine {
namespace {

using ir::Opcode;

class FlowGraphBuilder {
 public:
  explicit FlowGraphBuilder(Draft& draft)
      : draft_(draft), body_(draft.code.function->body), block_at_(body_.size() + 1, kNone) {}

  void build() {
    find_leaders();
    uint32_t current = kNone;
    for (uint32_t index = 0; index <= body_.size(); ++index) {
      if (block_at_[index] != kNone) {
        if (current != kNone) end_with_jump(current, place(index), block_at_[index]);
        current = block_at_[index];
      }
      if (index < body_.size()) current = add(current, index);
    }
    if (current != kNone) {
      append(current, make_step(place(body_.size()), Opcode::Return, ir::Type::None, {}, {}));
    }
    note_written_ranges();
  }

 private:
  static constexpr uint32_t kNone = ~0U;

  [[nodiscard]] uint32_t place(size_t index) const { return std::min(index, body_.size() - 1); }

  uint32_t new_block() {
    draft_.blocks.emplace_back();
    return draft_.blocks.size() - 1;
  }

  void append(uint32_t block, Step step) { draft_.blocks[block].steps.push_back(std::move(step)); }

  // Blocks are numbered in the order of the text, which order_blocks keeps where it can.
  void find_leaders() {
    std::vector<bool> leads(body_.size() + 1);
    leads[0] = true;
    for (size_t index = 0; index < body_.size(); ++index) {
      const ir::Instruction& instruction = body_[index];
      if (ends_block(instruction.opcode) || !instruction.guard.is_none()) leads[index + 1] = true;
      for (const ir::Operand& source : instruction.sources) {
        if (source.kind == ir::Operand::Kind::Label) leads[source.index] = true;
      }
    }
    for (size_t index = 0; index < leads.size(); ++index) {
      if (!leads[index]) continue;
      block_at_[index] = new_block();
      const auto first = leads.begin() + static_cast<ptrdiff_t>(index);
      draft_.blocks.back().steps.reserve(std::find(first + 1, leads.end(), true) - first + 1);
    }
  }

  void note_written_ranges() {
    auto end = static_cast<uint32_t>(body_.size());
    for (uint32_t first = end; first-- > 0;) {
      if (block_at_[first] == kNone) continue;
      WrittenRange{first, end}.store_in(draft_.blocks[block_at_[first]].steps.back().instruction);
      end = first;
    }
  }

  void end_with_jump(uint32_t block, uint32_t origin, uint32_t target) {
    append(block, make_step(origin, Opcode::Branch, ir::Type::None, {}, {}));
    draft_.blocks[block].successors = {target};
  }

  void end_with_fork(uint32_t block, uint32_t origin, ir::Operand guard, uint32_t if_true,
                     uint32_t if_false) {
    if (std::exchange(guard.negated, false)) std::swap(if_true, if_false);
    append(block, make_step(origin, Opcode::Branch, ir::Type::None, {}, {guard}));
    draft_.blocks[block].successors = {if_true, if_false};
  }

  // Returns the block that the next instruction goes on, if control can fall through to it.
  uint32_t add(uint32_t block, uint32_t index) {
    Step step{body_[index], index};
    const ir::Operand guard = std::exchange(step.instruction.guard, {});
    if (draft_.decoding == Decoding::Watched) {
      Step event = make_step(index, Opcode::Nothing, ir::Type::None, {},
                             {guard.is_none() ? ir::Operand::immediate(1) : guard});
      event.meaning = instruction_event();
      append(block, std::move(event));
    }

    const Opcode opcode = step.instruction.opcode;
    std::vector<ir::Operand>& sources = step.instruction.sources;
    if (opcode == Opcode::Branch) {
      const uint32_t target = block_at_[sources[0].index];
      if (guard.is_none()) {
        end_with_jump(block, index, target);
      } else {
        end_with_fork(block, index, guard, target, block_at_[index + 1]);
      }
      return kNone;
    }
    if (!guard.is_none()) {
      const uint32_t guarded = new_block();
      end_with_fork(block, index, guard, guarded, block_at_[index + 1]);
      block = guarded;
    }
    if (opcode == Opcode::Switch) {
      for (size_t i = 1; i < sources.size(); ++i) {
        draft_.blocks[block].successors.push_back(block_at_[sources[i].index]);
      }
      sources.resize(1);
    }
    append(block, std::move(step));
    return ends_block(opcode) ? kNone : block;
  }

  Draft& draft_;
  const std::vector<ir::Instruction>& body_;
  std::vector<uint32_t> block_at_;  // By instruction, for those that start a block.
};

}  // namespace

void build_flow_graph(Draft& draft) { FlowGraphBuilder(draft).build(); }

}  // namespace wg::engine
