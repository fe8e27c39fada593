// Applies the rules to the lanes of an arithmetic op that have a marked source.
#include "check/marks/flow.h"
#include "check/marks/operands.h"
#include "check/marks/rules.h"
#include "check/zero_divisors.h"
#include "engine/arithmetic/arithmetic.h"

namespace wg::check {
namespace {

using engine::kLanes;
using engine::Meaning;
using engine::SetBits;
using engine::Storage;

constexpr size_t kMostSources = 4;
using Inputs = std::array<Input, kMostSources>;

// Runs an op's own handler on one warp's marks, in place of the values that they belong to.
class Rearranger {
 public:
  Rearranger(const engine::Op& op, const Meaning& meaning) : op_(op), meaning_(meaning) {
    for (uint32_t i = 0; i < slots_.size(); ++i) slots_[i] = {i * engine::kLongRowBytes};
    op_.slots = slots_.data();
    cursor_.end = 1;
    cursor_.bases[0] = rows_.front().bytes.data();
  }

  void run(engine::LaneMask lanes, std::span<const Inputs, kLanes> inputs) {
    const ir::Instruction& instruction = *op_.instruction;
    const size_t rearranged = rearranged_sources(instruction);
    for (size_t i = 0; i < instruction.sources.size(); ++i) {
      const size_t operand = instruction.results.size() + i;
      for (const uint32_t lane : SetBits(lanes)) {
        const uint64_t bits = i < rearranged ? inputs[lane][i].mark.bits : inputs[lane][i].value;
        if (meaning_.storage[operand] == Storage::Long) {
          write_lane(cursor_, slots_[operand], 0, lane, bits);
        } else {
          write_lane(cursor_, slots_[operand], 0, lane, static_cast<uint32_t>(bits));
        }
      }
    }
    cursor_.active[0] = lanes;
    op_.run(cursor_, &op_);
  }

  [[nodiscard]] uint64_t result(size_t index, uint32_t lane) const {
    return lane_bits(cursor_, slots_[index], meaning_.storage[index], 0, lane);
  }

 private:
  static constexpr size_t kMostOperands = kMostSources + 1;

  engine::Op op_;
  const Meaning& meaning_;
  engine::Cursor cursor_;
  std::array<engine::Slot, kMostOperands> slots_;
  std::array<engine::CacheLine, kMostOperands * engine::kLongRowBytes / sizeof(engine::CacheLine)>
      rows_{};
};

// Cuts a mark to its result's width, and extends it as a wider register would be.
class ResultShape {
 public:
  ResultShape(const ir::Instruction& instruction, Storage storage)
      : row_(bits_in(storage)), own_(row_) {
    if (instruction.mode != ir::Mode::Wide && instruction.opcode != ir::Opcode::Elementwise) {
      own_ = std::min(own_, ir::bits_of(instruction.type));
    }
    extends_ = instruction.opcode == ir::Opcode::Convert && ir::is_signed(instruction.type);
  }
  [[nodiscard]] uint64_t fit(uint64_t bits) const {
    return extends_ ? sign_extended(bits, own_) & low_bits(row_) : bits & low_bits(own_);
  }

 private:
  uint32_t row_;
  uint32_t own_;
  bool extends_ = false;
};

void gather(const Step& step, const Meaning& meaning, const RegisterMarks& marks, uint32_t warp,
            engine::LaneMask lanes, std::span<Inputs, kLanes> inputs) {
  const size_t results = step.instruction().results.size();
  for (size_t i = results; i < meaning.operands; ++i) {
    const engine::Slot slot = step.op->slots[i];
    for (const uint32_t lane : SetBits(lanes)) {
      inputs[lane][i - results] = {lane_bits(step.cursor, slot, meaning.storage[i], warp, lane),
                                   marks.get(slot, warp, lane),
                                   slot.bank == engine::Bank::Literals};
    }
  }
}

}  // namespace

void Flow::before_arithmetic(const Step& step) {
  RegisterMarks& own = registers(step);
  if (!own.any()) return;
  const ir::Instruction& instruction = step.instruction();
  const std::span results(step.op->slots, instruction.results.size());
  const std::span sources(step.op->slots + results.size(), instruction.sources.size());
  const GangMask lanes = marked_lanes(step, sources);
  for (const Slot result : results) own.clear(result, step.cursor.active.without(lanes));
  if (lanes.any()) follow_arithmetic(step, lanes);
}

void Flow::follow_arithmetic(const Step& step, const GangMask& lanes) {
  RegisterMarks& own = registers(step);
  const ir::Instruction& instruction = step.instruction();
  const Meaning meaning = engine::arithmetic_meaning(instruction);
  const Site site = step.site();
  std::optional<Rearranger> rearranger;
  if (rearranged_sources(instruction) != 0) rearranger.emplace(*step.op, meaning);
  const bool may_cancel = instruction.opcode == ir::Opcode::Subtract &&
                          ir::is_integer(instruction.type) && cancels(site);
  std::array<Inputs, kLanes> inputs;
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    if (lanes[warp] == 0) continue;
    gather(step, meaning, own, warp, lanes[warp], inputs);
    if (rearranger) rearranger->run(lanes[warp], inputs);
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      const ResultShape shape(instruction, meaning.storage[i]);
      own.clear(step.op->slots[i], GangMask::of_warp(warp, lanes[warp]));
      for (const uint32_t lane : SetBits(lanes[warp])) {
        const auto given = std::span(inputs[lane]).first(instruction.sources.size());
        if (may_cancel && given[0].mark && given[1].mark) continue;
        auto [mark, computes] =
            rearranger ? follow_rearrangement(instruction, given, rearranger->result(i, lane))
                       : follow(instruction, given);
        mark.bits = shape.fit(mark.bits);
        own.add(step.op->slots[i], warp, lane,
                computes ? computed_mark(mark, site, instruction) : mark);
      }
    }
  }
}

// A result that has taken a mark from an operand keeps that one.
void Flow::mark_divisions_by_zero(const Step& step) {
  const ir::Instruction& instruction = step.instruction();
  const Slot result = step.op->slots[0];
  const Slot divisor = step.op->slots[kDivisorSlot];
  const Storage storage = engine::storage_of(instruction.type);
  const uint64_t bits = low_bits(ir::bits_of(instruction.type));
  RegisterMarks& own = registers(step);
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(step.cursor.active[warp] & ~own.lanes(result)[warp])) {
      if ((lane_bits(step.cursor, divisor, storage, warp, lane) & bits) != 0) continue;
      const Origin origin = divided_by_zero(step, {warp, lane});
      if (origin == Origin::None) return;
      own.add(result, warp, lane, computed_mark({bits, origin}, step.site(), instruction));
    }
  }
}

}  // namespace wg::check
