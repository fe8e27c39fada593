// A function on its way from ir to ops: what the decoder's passes hand to one another.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/code.h"
#include "engine/effects/addressing.h"

namespace wg::engine {

struct Step {
  ir::Instruction instruction;
  uint32_t origin = 0;
  Meaning meaning;  // Set from the start for steps that the decoder adds.
  std::array<uint32_t, 2> details{};
  // Set when an access's address has already been split into an index and a base.
  std::optional<Addressing> indexing;
};

// Its last step is an unguarded Branch (with a predicate as its source if it has two successors),
// Switch, Return or Exit.
struct BasicBlock {
  std::vector<Step> steps;
  std::vector<uint32_t> successors;
};

// For each block, those that jump to it, in rising order.
class Predecessors {
 public:
  explicit Predecessors(const std::vector<BasicBlock>& blocks);

  [[nodiscard]] std::span<const uint32_t> operator[](uint32_t block) const {
    return {all_.begin() + starts_[block], all_.begin() + starts_[block + 1]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> all_;
};

struct VirtualRegister {
  Storage storage = Storage::Word;
  // Set early for a register that is a name for a row outside the frame; in the end, for all.
  std::optional<Slot> home;
};

class Draft {
 public:
  Draft(Code& code, Decoding decoding);

  Code& code;
  Decoding decoding;
  std::vector<BasicBlock> blocks;  // The first is the entry.
  // The function's own come first, under their own indices.
  std::vector<VirtualRegister> registers;

  ir::Operand new_register(Storage storage, std::optional<Slot> home = std::nullopt);
  Slot literal_row(Storage storage, uint64_t bits);
  // Nothing once the kernel has many, so that a block's rows stay small.
  std::optional<Slot> argument_row(uint32_t offset, ir::Type type);
  // What an immediate, or a register that names a literal row, holds.
  [[nodiscard]] std::optional<uint64_t> constant(const ir::Operand& operand) const;

 private:
  std::map<std::pair<Storage, uint64_t>, Slot> literals_;
};

[[nodiscard]] Step make_step(uint32_t origin, ir::Opcode opcode, ir::Type type,
                             std::vector<ir::Operand> results, std::vector<ir::Operand> sources);

// Makes the step one that fails the launch when it is reached.
void refuse(Step& step);

}  // namespace wg::engine
