// Follows undefined values through registers and memory, and reports those that matter.
//
// A register is undefined as a whole or not at all, and one that is partly so counts as defined.
// That keeps the padding of structures quiet, at the price of some misses.
#pragma once

#include "instrument/bounds.h"

namespace wg::instrument {

class Marks {
 public:
  explicit Marks(Writer& writer);

  void begin_function();
  // Before the statement: its guard and its addresses have to be defined.
  void check_uses(const Statement& statement);
  // Before a statement that is no access and no shuffle.
  void pass_on(const Statement& statement);
  void before_access(const Statement& statement, const Access& access, const Target& target);
  void after_access(const Statement& statement, const Access& access, const Target& target,
                    const Value& guard);
  // Before an unguarded shuffle among the lanes of `mask`.
  void shuffle(const Statement& statement, const Value& mask, uint32_t site);

 private:
  // In order: a register has the greatest that any of its values may have.
  enum class Doubt : uint8_t { None, Copied, Computed };

  [[nodiscard]] Doubt doubt_of(const Operand& operand) const;
  [[nodiscard]] Doubt doubt_from(const Statement& statement) const;
  // Empty if it is always defined.
  [[nodiscard]] Value mark(const Operand& operand) const;
  [[nodiscard]] Value combined(std::span<const Operand> operands, bool needs_all);
  [[nodiscard]] Value unless_absorbed(const Statement& statement, const Value& mark);
  [[nodiscard]] Value result_mark(const Statement& statement);
  [[nodiscard]] Value as_stored(const Value& mark, bool is_computed);
  void set(const Operand& result, const Value& mark, const Value& guard);
  void check_use(const Statement& statement, const Operand& operand, Event event);
  [[nodiscard]] std::vector<Value> load(const Access& access, const Target& target);
  void store(const Access& access, const Target& target, const std::vector<Value>& marks,
             const Value& condition);

  Writer& w_;
  std::vector<Doubt> doubts_;
};

}  // namespace wg::instrument
