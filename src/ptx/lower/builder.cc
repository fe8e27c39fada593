#include "ptx/lower/builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "ptx/lower/special_registers.h"

namespace wg::ptx {
namespace {

using ir::Operand;

// A `brx.idx` or a `ret` may stand for many more than its text has.
constexpr uint64_t kMaxOperands = uint64_t{1} << 24;

constexpr Spelling<uint32_t> kComponents[] = {{".x", 0}, {".y", 1}, {".z", 2}, {".w", 3},
                                              {".r", 0}, {".g", 1}, {".b", 2}, {".a", 3}};

bool writes(const ir::Instruction& instruction, const Operand& reg) {
  return std::ranges::find(instruction.results, Operand::reg(reg.index)) !=
         instruction.results.end();
}

}  // namespace

Builder::Builder(const Program& program, ir::Function& function, const Lexer& lexer)
    : program_(program),
      function_(function),
      lexer_(lexer),
      unit_symbols_(program.units[program.function_origins[function.id].unit].symbols),
      scopes_(function, lexer) {}

std::optional<Symbol> Builder::find(std::string_view name) {
  if (const auto inner = scopes_.find(name)) return inner;
  const auto outer = unit_symbols_.find(name);
  if (outer == unit_symbols_.end()) return std::nullopt;
  return Symbol{outer->second};
}

Symbol Builder::symbol(std::string_view name) {
  if (const auto found = find(name)) return *found;
  require(!is_special_register(name));
  lexer_.fail(fmt::format("`{}` is not declared", name.substr(0, 200)));
}

const ir::Variable* Builder::variable_of(const Operand& operand) const {
  if (operand.kind == Operand::Kind::ModuleVariable) return &program_.variables[operand.index];
  if (operand.kind == Operand::Kind::FunctionVariable) return &function_.variables[operand.index];
  return nullptr;
}

// All the registers that a name stands for, or the one that its component picks.
Operands Builder::registers_of(const Term& term) {
  const Symbol named = symbol(term.name);
  require(named.place.is_register());
  if (!term.component.empty()) {
    const uint32_t part = required(meaning_of(term.component, kComponents));
    require(named.parts > 1 && part < named.parts);
    return {Operand::reg(named.place.index + part)};
  }
  Operands parts(named.parts);
  for (uint32_t i = 0; i < named.parts; ++i) parts[i] = Operand::reg(named.place.index + i);
  return parts;
}

Operand Builder::source(const Term& term, ir::Type type) {
  if (term.kind == Term::Kind::Constant) {
    return Operand::immediate(required(term.constant.as(type)));
  }
  require(term.kind == Term::Kind::Name);
  const auto found = find(term.name);
  if (!found && is_special_register(term.name)) {
    require(!term.negated && term.constant.bits == 0);
    return read_special_register(*this, term.name, term.component);
  }
  const Symbol named = found ? *found : symbol(term.name);
  Operand operand = named.place;
  if (!operand.is_register()) {
    require(!operand.is_none() && !term.negated && term.component.empty());
    operand.value = term.constant.bits;
    return operand;
  }
  if (named.parts > 1 || !term.component.empty()) {
    require(!term.component.empty());
    operand = registers_of(term).front();
  }
  require(term.constant.bits == 0 && (!term.negated || type_of(operand) == ir::Type::Pred));
  operand.negated = term.negated;
  return operand;
}

Operand Builder::result(const Term& term) {
  require(term.kind == Term::Kind::Name && !term.negated);
  const Operand operand = source(term, ir::Type::None);
  require(operand.is_register() && find(term.name));
  return operand;
}

Operand Builder::optional_result(const Term& term) {
  return term.kind == Term::Kind::Sink ? Operand{} : result(term);
}

std::pair<Operand, Operand> Builder::result_pair(const Term& term) {
  if (term.kind != Term::Kind::Pair) return {optional_result(term), {}};
  return {optional_result(term.items[0]), optional_result(term.items[1])};
}

uint32_t Builder::parts_of(const Term& term) {
  if (term.kind == Term::Kind::Vector) return term.items.size();
  if (term.kind != Term::Kind::Name || !term.component.empty()) return 1;
  const auto named = find(term.name);
  return named ? named->parts : 1;
}

Operands Builder::sources(const Term& term, ir::Type type) {
  if (term.kind != Term::Kind::Vector) {
    return parts_of(term) == 1 ? Operands{source(term, type)} : registers_of(term);
  }
  Operands parts;
  for (const Term& item : term.items) {
    for (const Operand& part : sources(item, type)) parts.push_back(part);
  }
  return parts;
}

Operands Builder::results(const Term& term) {
  if (term.kind != Term::Kind::Vector) {
    return parts_of(term) == 1 ? Operands{optional_result(term)} : registers_of(term);
  }
  Operands parts;
  for (const Term& item : term.items) {
    for (const Operand& part : results(item)) parts.push_back(part);
  }
  return parts;
}

Location Builder::location(const Term& term) {
  require(term.kind == Term::Kind::Address && term.items.empty());
  const auto offset = static_cast<int64_t>(term.constant.bits);
  if (term.name.empty()) return {Operand::immediate(offset)};
  require(offset > INT64_MIN / 2 && offset < INT64_MAX / 2);  // More may be added to it.
  return {source({.name = term.name, .component = term.component}, ir::Type::None), offset};
}

Operand Builder::address(const Term& term) {
  auto [base, offset] = location(term);
  if (offset == 0) return base;
  if (!base.is_register()) {
    require(base.kind != Operand::Kind::Builtin);
    base.value += offset;
    return base;
  }
  const ir::Type type = ir::bits_of(type_of(base)) == 64 ? ir::Type::U64 : ir::Type::U32;
  return compute(ir::Opcode::Add, type, {base, Operand::immediate(*term.constant.as(type))});
}

Operand Builder::carry() {
  if (carry_.is_none()) carry_ = scopes_.add_register("CC.CF", ir::Type::Pred);
  return carry_;
}

void Builder::emit(ir::Instruction instruction) {
  operands_ += instruction.results.size() + instruction.sources.size();
  if (operands_ > kMaxOperands) {
    lexer_.fail(fmt::format("a function has more than {} operands", kMaxOperands));
  }
  function_.body.push_back(std::move(instruction));
}

void Builder::emit(ir::Opcode opcode, ir::Type type, Operands results, Operands sources) {
  emit({.opcode = opcode,
        .type = type,
        .results = std::move(results),
        .sources = std::move(sources)});
}

Operand Builder::compute(ir::Opcode opcode, ir::Type type, Operands sources) {
  const Operand result = temporary(type);
  emit(opcode, type, {result}, std::move(sources));
  return result;
}

void Builder::finish_statement(uint32_t first, Operand guard, std::string_view text,
                               ir::LocationId location) {
  std::vector<ir::Instruction>& body = function_.body;
  if (first == body.size()) emit({.opcode = ir::Opcode::Nothing});
  uint32_t first_guarded = first;
  const auto overwrites_guard = [&](const auto& instruction) { return writes(instruction, guard); };
  if (guard.is_register() && std::any_of(body.begin() + first, body.end() - 1, overwrites_guard)) {
    guard.index = compute(ir::Opcode::Move, ir::Type::Pred, {Operand::reg(guard.index)}).index;
    std::rotate(body.begin() + first, body.end() - 1, body.end());
    ++first_guarded;
  }
  for (uint32_t i = first; i < body.size(); ++i) {
    if (i >= first_guarded && guard.is_register()) body[i].guard = guard;
    body[i].text = text;
    body[i].location = location;
  }
}

}  // namespace wg::ptx
