// Branches, calls, and the other instructions that decide what runs next.
#include <span>
#include <string>
#include <utility>

#include "ptx/lower/lowerings.h"
#include "ptx/lower/passing.h"

namespace wg::ptx {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Operand;
using ir::Type;

std::string_view plain_name(const Term& term) {
  require(term.kind == Term::Kind::Name && !term.negated && term.component.empty() &&
          term.constant.bits == 0);
  return term.name;
}

// The items of the parenthesised list that comes next, if one does.
std::span<const Term> take_group(std::span<const Term>& operands) {
  if (operands.empty() || operands.front().kind != Term::Kind::Group) return {};
  const Term& group = operands.front();
  operands = operands.subspan(1);
  return group.items;
}

// The `.param` variable that a call's operand names; None if it is a register or a constant.
Operand named_variable(const Term& term, Builder& builder) {
  if (term.kind != Term::Kind::Name) return {};
  const auto symbol = builder.scopes().find(term.name);
  const ir::Variable* variable = symbol ? builder.variable_of(symbol->place) : nullptr;
  if (variable == nullptr) return {};
  require(variable->space == ir::Space::Local && plain_name(term) == variable->name);
  return symbol->place;
}

Operand unnamed_variable(Type type, size_t parts, Builder& builder) {
  const uint32_t size = ir::bytes_of(type) * parts;
  return builder.scopes().add_variable(
      {.space = StateSpace::Parameter, .alignment = size, .size = size}, ir::Space::Local);
}

// `declared` is the callee's parameter, if that is known.
Operand pass_argument(const Term& term, const Declaration* declared, Builder& builder) {
  if (const Operand variable = named_variable(term, builder); !variable.is_none()) return variable;
  Type type = declared != nullptr ? declared->type : Type::None;
  const Operands values = builder.sources(term, type);
  const bool is_array = declared != nullptr && declared->size > ir::bytes_of(type) * values.size();
  if (values[0].is_register() && (type == Type::None || is_array))
    type = builder.type_of(values[0]);
  require(type != Type::None && (values[0].is_register() || !is_array));
  const Operand variable = unnamed_variable(type, values.size(), builder);
  store_passed(builder, variable, values, type);
  return variable;
}

// Null if the call does not say, as when it names a table of functions.
const Signature* signature_of(const Operand& callee, std::span<const Term> rest, Builder& builder) {
  if (callee.kind == Operand::Kind::Function) {
    require(rest.empty() && !builder.program().functions[callee.index].is_kernel);
    return &builder.program().function_origins[callee.index].header->signature;
  }
  require(callee.is_register() && rest.size() == 1);
  return builder.symbol(plain_name(rest[0])).signature;
}

}  // namespace

void lower_branch(Statement& statement, Builder& builder) {
  statement.require_operands(1);
  statement.modifiers.take("uni");
  const std::string_view label = plain_name(statement.operands[0]);
  builder.emit(Opcode::Branch, Type::None, {}, {builder.scopes().use_label(std::string(label))});
}

void lower_switch(Statement& statement, Builder& builder) {
  statement.require_operands(2);
  statement.modifiers.take("uni");
  const Operands* targets = builder.symbol(plain_name(statement.operands[1])).branch_targets;
  require(statement.modifiers.take("idx") && targets != nullptr);
  Operands sources{builder.source(statement.operands[0], Type::U32)};
  sources.insert(sources.end(), targets->begin(), targets->end());
  builder.emit(Opcode::Switch, Type::U32, {}, std::move(sources));
}

void lower_call(Statement& statement, Builder& builder) {
  statement.modifiers.take("uni");
  std::span<const Term> rest = statement.operands;
  const std::span<const Term> results = take_group(rest);
  require(!rest.empty());
  Instruction call{.opcode = Opcode::Call, .sources = {builder.source(rest.front(), Type::None)}};
  rest = rest.subspan(1);
  const std::span<const Term> arguments = take_group(rest);
  const Signature* signature = signature_of(call.sources[0], rest, builder);
  require(signature == nullptr || (signature->parameters.size() == arguments.size() &&
                                   signature->results.size() == results.size()));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Declaration* declared = signature != nullptr ? &signature->parameters[i] : nullptr;
    call.sources.push_back(pass_argument(arguments[i], declared, builder));
  }
  std::vector<std::pair<Operand, Operands>> returned;
  for (const Term& result : results) {
    Operand variable = named_variable(result, builder);
    if (variable.is_none()) {
      Operands registers = builder.results(result);
      require(registers[0].is_register());
      variable = unnamed_variable(builder.type_of(registers[0]), registers.size(), builder);
      returned.emplace_back(variable, std::move(registers));
    }
    call.results.push_back(variable);
  }
  builder.emit(std::move(call));
  for (const auto& [variable, registers] : returned) load_passed(builder, variable, registers);
}

void lower_return(Statement& statement, Builder& builder) {
  statement.require_operands(0);
  statement.modifiers.take("uni");
  for (const auto& [registers, variable] : builder.register_results) {
    store_passed(builder, variable, registers, builder.type_of(registers[0]));
  }
  builder.emit({.opcode = Opcode::Return});
}

void lower_stop(Statement& statement, Builder& builder) {
  statement.require_operands(0);
  builder.emit({.opcode = statement.opcode == "exit" ? Opcode::Exit : Opcode::Trap});
}

void lower_sleep(Statement& statement, Builder& builder) {
  statement.require_operands(1);
  require(statement.modifiers.take("u32"));
  builder.emit(Opcode::Sleep, Type::U32, {}, {builder.source(statement.operands[0], Type::U32)});
}

// None of these has anything to do here: a launch starts only after the one that it depends on has
// ended, registers are not shared out, and there are no counters.
void lower_scheduling_hint(Statement& statement, Builder& /*builder*/) {
  for (const char* word : {"inc", "dec", "sync", "aligned", "u32", "mask"}) {
    statement.modifiers.take(word);
  }
}

}  // namespace wg::ptx
