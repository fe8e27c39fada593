#include "engine/decode/liveness.h"

#include <algorithm>
#include <memory_resource>

namespace wg::engine {
namespace {

class Liveness {
 public:
  explicit Liveness(const Draft& draft)
      : lifetimes(draft.registers.size()),
        written_in_(draft.registers.size(), &memory_),
        live_into_(draft.registers.size(), &memory_) {
    uint32_t position = 0;
    for (uint32_t block = 0; block < draft.blocks.size(); ++block) {
      starts_.push_back(position);
      for (const Step& step : draft.blocks[block].steps) {
        visit_sources(step, block, position);
        visit_results(step.instruction, block, position);
        position += 2;
      }
    }
    starts_.push_back(position);
    spread(draft);
  }

  std::vector<Lifetime> lifetimes;

 private:
  // A register is live into the block, for the sake of the step with that origin.
  struct Need {
    uint32_t block = 0;
    uint32_t read = 0;
  };

  void include(uint32_t reg, uint32_t position) {
    lifetimes[reg].begin = std::min(lifetimes[reg].begin, position);
    lifetimes[reg].end = std::max(lifetimes[reg].end, position);
  }

  [[nodiscard]] bool is_written(uint32_t reg, uint32_t block) const {
    return !written_in_[reg].empty() && written_in_[reg].back() == block;
  }

  void visit_sources(const Step& step, uint32_t block, uint32_t position) {
    for (const ir::Operand& source : step.instruction.sources) {
      if (!source.is_register()) continue;
      include(source.index, position);
      std::pmr::vector<Need>& into = live_into_[source.index];
      if (!is_written(source.index, block) && (into.empty() || into.back().block != block)) {
        into.push_back({block, step.origin});
      }
    }
  }

  void visit_results(const ir::Instruction& instruction, uint32_t block, uint32_t position) {
    // Only plain arithmetic is sure to have read a lane's sources before it writes its result.
    const bool may_overwrite =
        ir::is_arithmetic(instruction.opcode) && instruction.results.size() == 1;
    for (const ir::Operand& result : instruction.results) {
      if (!result.is_register()) continue;
      include(result.index, position + 1);
      if (!may_overwrite) include(result.index, position);
      if (!is_written(result.index, block)) written_in_[result.index].push_back(block);
    }
  }

  // Follows each register back from the blocks that read it to those that write it.
  void spread(const Draft& draft) {
    const Predecessors from(draft.blocks);
    // Each holds the register that stops there.
    std::vector<uint32_t> stops(draft.blocks.size(), Lifetime::kNever);
    std::vector<Need> pending;
    for (uint32_t reg = 0; reg < lifetimes.size(); ++reg) {
      if (draft.registers[reg].home) continue;
      pending.assign(live_into_[reg].begin(), live_into_[reg].end());
      for (const uint32_t block : written_in_[reg]) stops[block] = reg;
      for (const Need& need : pending) stops[need.block] = reg;
      while (!pending.empty()) {
        const auto [block, read] = pending.back();
        pending.pop_back();
        include(reg, starts_[block]);
        if (block == 0) lifetimes[reg].unset_read = read;
        for (const uint32_t before : from[block]) {
          include(reg, starts_[before + 1] - 1);
          if (std::exchange(stops[before], reg) != reg) pending.push_back({before, read});
        }
      }
    }
  }

  std::vector<uint32_t> starts_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::vector<std::pmr::vector<uint32_t>> written_in_;
  std::pmr::vector<std::pmr::vector<Need>> live_into_;
};

}  // namespace

std::vector<Lifetime> find_lifetimes(const Draft& draft) { return Liveness(draft).lifetimes; }

}  // namespace wg::engine
