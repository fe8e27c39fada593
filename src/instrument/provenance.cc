#include "instrument/provenance.h"

#include <algorithm>

namespace wg::instrument {
namespace {

using Origin = Provenance::Kind;

bool is_number(const Provenance& value) {
  return value.kind == Origin::Constant || value.kind == Origin::Integer;
}

Provenance vaguely(Provenance value) {
  value.offset.reset();
  if (value.kind == Origin::Constant) value.kind = Origin::Integer;
  return value;
}

Provenance moved(Provenance value, int64_t by) {
  if (value.offset) value.offset = static_cast<uint64_t>(*value.offset) + by;
  return value;
}

// A register that may hold either. A constant beside a pointer is a null one.
Provenance either(const Provenance& a, const Provenance& b) {
  if (a.kind == Origin::Unset || a == b) return b;
  if (b.kind == Origin::Unset) return a;
  if (a.kind == Origin::Constant && b.kind == Origin::Constant) return {Origin::Constant};
  if (a.has_root_of(b) || b.kind == Origin::Constant)
    return a.kind == Origin::Loaded ? Provenance{Origin::Loaded} : vaguely(a);
  if (a.kind == Origin::Constant) return either(b, a);
  return {std::max(a.kind, b.kind) <= Origin::Loaded ? Origin::Loaded : Origin::Mixed};
}

Provenance sum(const Provenance& a, const Provenance& b) {
  if (a.kind == Origin::Unset || b.kind == Origin::Unset) return {};
  if (a.kind < b.kind) return sum(b, a);
  if (b.is_rooted() || a.kind == Origin::Mixed) return {Origin::Mixed};
  if (a.kind == Origin::Loaded && b.kind == Origin::Loaded) return {Origin::Loaded};
  return b.kind == Origin::Constant && b.offset ? moved(a, *b.offset) : vaguely(a);
}

// A compiler may reach one array through a pointer to another and the distance between them.
Provenance difference(const Provenance& a, const Provenance& b) {
  if (a.kind == Origin::Unset || b.kind == Origin::Unset) return {};
  if (is_number(b)) return vaguely(a);
  return {a.is_rooted() && a.has_root_of(b) ? Origin::Integer : Origin::Mixed};
}

Provenance masked(const Provenance& a, const Provenance& b) {
  if (a.kind == Origin::Unset || b.kind == Origin::Unset) return {};
  if (a.kind < b.kind) return masked(b, a);
  if (is_number(a)) return {Origin::Integer};
  if (b.kind != Origin::Constant || !b.offset)
    return {a.kind == Origin::Loaded ? Origin::Loaded : Origin::Mixed};
  // Either it rounds an address down, or it keeps a few low bits.
  return static_cast<uint64_t>(*b.offset) >= (1U << 31) ? vaguely(a) : Provenance{Origin::Integer};
}

}  // namespace

Provenances::Provenances(const Code& code, const Function& function, const Plan& plan)
    : code_(code),
      function_(function),
      plan_(plan),
      registers_(function.registers.size()),
      writes_(function.registers.size()) {
  for (size_t i = 0; i < registers_.size(); ++i) {
    if (!function.registers[i].type.empty()) continue;
    registers_[i] = {Origin::Loaded};
    writes_[i] = 1;
  }
  for (const Statement& statement : function.body) {
    for (const Operand& result : statement.results()) {
      if (result.is_register()) writes_[result.index] += statement.is_guarded() ? 2 : 1;
    }
  }
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const Statement& statement : function.body) {
      const std::span<const Operand> results = statement.results();
      for (uint32_t i = 0; i < results.size(); ++i) {
        if (!results[i].is_register()) continue;
        Provenance& known = registers_[results[i].index];
        Provenance value = either(known, result_of(statement, results[i], i));
        // In a loop it may outlive the pointer that it came from.
        if (value.kind == Origin::Loaded && writes_[results[i].index] > 1) value.index = 0;
        has_changed |= std::exchange(known, value) != value;
      }
    }
  }
}

Provenance Provenances::of(const Operand& operand) const {
  switch (operand.kind) {
    case Operand::Kind::Register:
      if (function_.registers[operand.index].bits == 0) return {Origin::Mixed};
      return moved(registers_[operand.index], operand.value);
    case Operand::Kind::Variable:
      return {Provenance::Kind::Variable, operand.index, operand.value};
    case Operand::Kind::Parameter:
      return {Origin::Arguments, 0, operand.value};
    case Operand::Kind::Constant:
      return {Origin::Constant, 0, operand.value};
    case Operand::Kind::Address:
      return moved(of(operand.items[0]), operand.value);
    case Operand::Kind::List:
      return {Origin::Loaded};
    default:
      if (operand.text.starts_with("%reserved_smem_offset")) return {Origin::Trusted};
      return {operand.text.starts_with('%') ? Origin::Integer : Origin::Trusted};
  }
}

std::optional<int64_t> Provenances::constant(const Operand& operand) const {
  const Provenance value = of(operand);
  return value.kind == Origin::Constant ? value.offset : std::nullopt;
}

Provenance Provenances::loaded(const Statement& statement, const Operand& result,
                               uint32_t element) const {
  if (function_.registers[result.index].bits != 64) return {Origin::Integer};
  if (statement.opcode == "ld" && statement.has_prefix(".param") &&
      (statement.has(".u64") || statement.has(".b64") || statement.has(".s64"))) {
    const Provenance from = of(statement.operands[1]);
    if (from.kind == Origin::Unset) return {};
    if (from.kind == Origin::Arguments && from.offset) {
      const uint32_t offset = *from.offset + element * 8;
      if (plan_.pointers.contains(offset)) return {Origin::Argument, offset};
    }
  }
  return {Origin::Loaded, result.index + 1};
}

// Only addresses of shared and local memory survive being narrowed.
Provenance Provenances::converted(const Statement& statement, const Operand& result) const {
  const Provenance value = of(statement.operands[1]);
  if (value.kind == Origin::Unset || value.kind == Origin::Trusted) return value;
  if (statement.has_prefix(".f") || function_.registers[result.index].bits < 32)
    return {Origin::Integer};
  if (value.kind == Provenance::Kind::Variable && code_.variables[value.index].address == 0)
    return value;
  return {value.kind == Origin::Mixed ? Origin::Mixed : Origin::Integer};
}

Provenance Provenances::result_of(const Statement& statement, const Operand& result,
                                  uint32_t element) const {
  const uint32_t bits = function_.registers[result.index].bits;
  const std::span<const Operand> sources = statement.sources();
  const auto source = [&](size_t i) { return i < sources.size() ? of(sources[i]) : Provenance{}; };
  const std::string_view opcode = statement.opcode;
  if (bits < 32 || statement.has(".f32") || statement.has(".f64")) return {Origin::Integer};
  if (opcode == "mov" && statement.results().size() > 1)
    return {bits == 64 ? Origin::Loaded : Origin::Integer};
  if (opcode == "mov" && sources[0].kind == Operand::Kind::List && bits < 64)
    return {Origin::Integer};
  if (opcode == "mov" || opcode == "cvta") return source(0);
  if (opcode == "cvt") return converted(statement, result);
  if (opcode == "ld" || opcode == "ldu") return loaded(statement, result, element);
  if (opcode == "add" && !statement.has(".cc")) return sum(source(0), source(1));
  if (opcode == "sub" && !statement.has(".cc")) return difference(source(0), source(1));
  if (opcode == "mad") return sum({Origin::Integer}, source(2));
  if (opcode == "and") return masked(source(0), source(1));
  if (opcode == "or" && source(1).kind == Origin::Constant) return vaguely(source(0));
  if (statement.is_any_of({"selp", "slct", "min", "max"})) {
    if (source(0).kind == Origin::Unset || source(1).kind == Origin::Unset) return {};
    const Provenance value = either(source(0), source(1));
    return opcode.starts_with('m') ? vaguely(value) : value;
  }
  if (statement.is_any_of({"mul", "shl", "shr", "div", "rem", "popc", "clz", "bfe", "shfl"})) {
    return {Origin::Integer};
  }
  if (statement.is_any_of({"alloca", "stacksave", "mapa"})) return {Origin::Trusted};
  if (statement.is_any_of({"atom", "call"})) return loaded(statement, result, element);
  Provenance::Kind most = Origin::Integer;
  for (const Operand& each : sources) {
    if (each.kind != Operand::Kind::List) most = std::max(most, of(each).kind);
  }
  return {most == Origin::Integer ? Origin::Integer : Origin::Mixed};
}

bool Provenances::escapes(uint32_t variable) const {
  const Provenance root{Provenance::Kind::Variable, variable};
  const auto is_rooted = [&](const Operand& each) { return of(each).has_root_of(root); };
  return std::ranges::any_of(function_.body, [&](const Statement& statement) {
    if (statement.is_any_of({"setp", "isspacep"})) return false;
    const std::span<const Operand> results = statement.results();
    if (results.size() == 1 && is_rooted(results[0])) return false;
    return std::ranges::any_of(statement.sources(), [&](const Operand& source) {
      if (source.kind != Operand::Kind::Address) {
        return std::ranges::any_of(source.elements(), is_rooted);
      }
      return is_rooted(source) && !statement.is_any_of({"ld", "st"});
    });
  });
}

}  // namespace wg::instrument
