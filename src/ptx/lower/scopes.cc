#include "ptx/lower/scopes.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "ir/alignment.h"

namespace wg::ptx {
namespace {

// Calls pass small values as whole words.
constexpr uint32_t kParameterUnit = 4;
constexpr size_t kMaxIndexDigits = 8;
// The engine counts the bytes of their rows in 32 bits.
constexpr size_t kMaxRegisters = size_t{1} << 22;

}  // namespace

Scopes::Scopes(ir::Function& function, const Lexer& lexer)
    : function_(function), lexer_(lexer), scopes_(1) {}

void Scopes::open() {
  if (depth() > kMaxNesting) lexer_.fail(fmt::format("scopes nest more than {} deep", kMaxNesting));
  const uint64_t top = scopes_.back().frame_top;
  scopes_.push_back({.frame_top = top, .frame_used = top});
}

void Scopes::close() {
  Scope inner = std::move(scopes_.back());
  scopes_.pop_back();
  for (LabelUse& use : inner.label_uses) {
    if (const auto label = inner.labels.find(use.name); label != inner.labels.end()) {
      label_targets_[use.number] = label->second;
    } else if (scopes_.empty()) {
      lexer_.fail_at(use.position, fmt::format("the label `{}` is not defined", use.name));
    } else {
      scopes_.back().label_uses.push_back(std::move(use));
    }
  }
  if (scopes_.empty()) return;
  scopes_.back().frame_used = std::max(scopes_.back().frame_used, inner.frame_used);
}

void Scopes::declare(std::string_view name, Symbol symbol) {
  scopes_.back().symbols[name] = symbol;
}

void Scopes::declare_registers(const Declaration& declaration) {
  Scope& scope = scopes_.back();
  (declaration.range ? scope.ranges : scope.registers)[declaration.name] = {
      declaration.type, declaration.parts, declaration.range.value_or(0)};
}

std::pair<Scopes::Registers*, uint32_t> Scopes::declared_registers(Scope& scope,
                                                                   std::string_view name) {
  if (const auto single = scope.registers.find(name); single != scope.registers.end()) {
    return {&single->second, 0};
  }
  // A prefix may itself end in digits.
  for (size_t digits = 1; digits < name.size() && digits <= kMaxIndexDigits; ++digits) {
    const size_t split = name.size() - digits;
    uint32_t index = 0;
    if (std::from_chars(name.begin() + split, name.end(), index).ptr != name.end()) break;
    if (digits > 1 && name[split] == '0') continue;
    const auto range = scope.ranges.find(name.substr(0, split));
    if (range != scope.ranges.end() && index < range->second.count) return {&range->second, index};
  }
  return {};
}

std::optional<Symbol> Scopes::find(std::string_view name) {
  for (size_t level = scopes_.size(); level-- > 0;) {
    Scope& scope = scopes_[level];
    if (const auto known = scope.symbols.find(name); known != scope.symbols.end()) {
      return known->second;
    }
    if (const auto [registers, number] = declared_registers(scope, name); registers != nullptr) {
      ir::Operand& place = registers->places[number];
      if (place.is_none()) place = add_registers(name, *registers, level > 0);
      return Symbol{place, registers->parts};
    }
  }
  return std::nullopt;
}

ir::Operand Scopes::add_registers(std::string_view name, const Registers& registers,
                                  bool is_nested) {
  const ir::Operand first = ir::Operand::reg(function_.registers.size());
  const std::string shown = is_nested ? fmt::format("{{{}}}", name) : std::string(name);
  for (uint32_t part = 0; part < registers.parts; ++part) {
    add_register(registers.parts == 1 ? shown : fmt::format("{}.{}", shown, part), registers.type);
  }
  return first;
}

ir::Operand Scopes::add_register(std::string name, ir::Type type) {
  if (function_.registers.size() == kMaxRegisters) {
    lexer_.fail(fmt::format("a function uses more than {} registers", kMaxRegisters));
  }
  function_.registers.push_back({std::move(name), type});
  return ir::Operand::reg(function_.registers.size() - 1);
}

uint32_t Scopes::place(uint64_t& end, uint64_t size, uint32_t alignment) const {
  const uint64_t offset = ir::round_up(end, alignment);
  end = offset + size;
  if (end > kMaxFrameBytes) {
    lexer_.fail(fmt::format("a function's variables pass the limit of {} bytes", kMaxFrameBytes));
  }
  return offset;
}

ir::Operand Scopes::add_variable(const Declaration& declaration, ir::Space space) {
  ir::Variable variable{.name = std::string(declaration.name),
                        .space = space,
                        .size = declaration.size,
                        .alignment = declaration.alignment};
  if (space == ir::Space::Arguments) {
    uint64_t end = function_.argument_bytes;
    variable.offset = place(end, variable.size, variable.alignment);
    function_.argument_bytes = end;
  } else if (space == ir::Space::Local) {
    const bool is_parameter = declaration.space != StateSpace::Local;
    const uint32_t unit = is_parameter ? kParameterUnit : 1;
    variable.alignment = std::max(variable.alignment, unit);
    // It goes above the inner scopes that have closed too, since a loop may enter them again.
    Scope& scope = scopes_.back();
    variable.offset =
        place(scope.frame_used, ir::round_up(variable.size, unit), variable.alignment);
    scope.frame_top = scope.frame_used;
    function_.frame_bytes = std::max<uint64_t>(function_.frame_bytes, scope.frame_used);
  } else {
    variable.is_dynamic = declaration.is_unsized;
  }
  function_.variables.push_back(std::move(variable));
  return {.kind = ir::Operand::Kind::FunctionVariable,
          .index = static_cast<uint32_t>(function_.variables.size() - 1)};
}

void Scopes::define_label(std::string_view name) {
  const auto instruction = static_cast<uint32_t>(function_.body.size());
  if (!scopes_.back().labels.emplace(name, instruction).second) {
    lexer_.fail(fmt::format("the label `{}` is defined twice", name));
  }
  function_.labels.push_back({name, instruction});
}

ir::Operand Scopes::use_label(std::string name) {
  const ir::Operand use = unnamed_label();
  scopes_.back().label_uses.push_back({std::move(name), lexer_.position(), use.index});
  return use;
}

ir::Operand Scopes::unnamed_label() {
  label_targets_.push_back(0);
  return ir::Operand::label(label_targets_.size() - 1);
}

void Scopes::place_label(ir::Operand unnamed) {
  label_targets_[unnamed.index] = function_.body.size();
}

void Scopes::resolve_labels() {
  for (ir::Instruction& instruction : function_.body) {
    for (ir::Operand& source : instruction.sources) {
      if (source.kind == ir::Operand::Kind::Label) source.index = label_targets_[source.index];
    }
  }
}

}  // namespace wg::ptx
