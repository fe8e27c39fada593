#include "engine/decode/step_writer.h"

#include <algorithm>

#include "engine/arithmetic/arithmetic.h"
#include "engine/builtin_rows.h"
#include "engine/effects/effects.h"

namespace wg::engine {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Type;
using Kind = Operand::Kind;

Step with_meaning(Step arithmetic) {
  arithmetic.meaning = arithmetic_meaning(arithmetic.instruction);
  return arithmetic;
}

// Only arithmetic and products of matrices are sure to read their sources first.
bool overwrites_source(const ir::Instruction& instruction, const Operand& result) {
  const std::vector<Operand>& sources = instruction.sources;
  return !ir::is_arithmetic(instruction.opcode) && instruction.opcode != Opcode::MatrixMultiply &&
         std::find(sources.begin(), sources.end(), result) != sources.end();
}

}  // namespace

Step StepWriter::transfer(uint32_t origin, Operand result, Operand source, bool is_signed) const {
  if (storage(result) == storage(source)) {
    constexpr std::array kTypes{Type::Pred, Type::B32, Type::B64};
    const Type type = kTypes[static_cast<size_t>(storage(result))];
    return with_meaning(make_step(origin, Opcode::Move, type, {result}, {source}));
  }
  const Type word = is_signed ? Type::S32 : Type::U32;
  const Type wide = is_signed ? Type::S64 : Type::U64;
  const bool widens = storage(result) == Storage::Long;
  Step step = make_step(origin, Opcode::Convert, widens ? wide : word, {result}, {source});
  step.instruction.source_type = widens ? word : wide;
  return with_meaning(std::move(step));
}

Operand StepWriter::copy_of(uint32_t origin, const Operand& source) {
  const Operand copy = draft_.new_register(storage(source));
  append(transfer(origin, copy, source));
  return copy;
}

Operand StepWriter::source_in(Storage wanted, Operand source, uint32_t origin) {
  if (source.is_none() || source.kind == Kind::Immediate) {
    return draft_.new_register(wanted, draft_.literal_row(wanted, source.value));
  }
  if (source.kind == Kind::Builtin) {
    const Slot row = builtin_slot(static_cast<ir::Builtin>(source.index), source.value);
    source = draft_.new_register(Storage::Word, row);
  } else if (source.kind == Kind::FunctionVariable) {
    const Operand address = draft_.new_register(Storage::Long);
    Step step = make_step(origin, Opcode::Nothing, Type::None, {address}, {});
    step.details[0] = draft_.code.function->variables[source.index].offset + source.value;
    step.meaning = frame_address_meaning();
    append(std::move(step));
    source = address;
  } else if (std::exchange(source.negated, false)) {
    const Operand opposite = draft_.new_register(Storage::Predicate);
    append(with_meaning(make_step(origin, Opcode::Not, Type::Pred, {opposite}, {source})));
    source = opposite;
  }
  if (storage(source) == wanted) return source;
  const Operand converted = draft_.new_register(wanted);
  append(transfer(origin, converted, source));
  return converted;
}

bool StepWriter::operands_fit(const Step& step) const {
  const ir::Instruction& instruction = step.instruction;
  if (instruction.results.size() + instruction.sources.size() != step.meaning.operands)
    return false;
  const Storage* wanted = step.meaning.storage.data();
  for (const auto* operands : {&instruction.results, &instruction.sources}) {
    for (const Operand& operand : *operands) {
      const bool wants_predicate = *wanted++ == Storage::Predicate;
      if (operand.is_none() || operand.kind == Kind::Immediate) continue;
      const bool is_predicate = operand.is_register() && storage(operand) == Storage::Predicate;
      if (is_predicate != wants_predicate || operand.kind == Kind::Label) return false;
    }
  }
  return true;
}

void StepWriter::append(Step step) {
  if (!step.meaning || !operands_fit(step)) {
    refuse(step);
    step.meaning = control_meaning(step.instruction);
  }
  ir::Instruction& instruction = step.instruction;
  const Storage* wanted = step.meaning.storage.data();
  std::vector<Step> afterwards;
  for (Operand& result : instruction.results) {
    const Storage own = *wanted++;
    if (result.is_register() && storage(result) == own && !overwrites_source(instruction, result))
      continue;
    const Operand given = std::exchange(result, draft_.new_register(own));
    if (given.is_none()) continue;
    afterwards.push_back(transfer(step.origin, given, result, ir::is_signed(instruction.type)));
  }
  for (Operand& source : instruction.sources) source = source_in(*wanted++, source, step.origin);
  steps_.push_back(std::move(step));
  for (Step& later : afterwards) append(std::move(later));
}

}  // namespace wg::engine
