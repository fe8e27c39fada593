#include "instrument/provenance.h"

#include <algorithm>

namespace wg::instrument {
namespace {

using enum Provenance::Kind;

bool is_number(const Provenance& value) { return value.kind == Constant || value.kind == Integer; }

Provenance vaguely(Provenance value) {
  value.offset.reset();
  if (value.kind == Constant) value.kind = Integer;
  return value;
}

Provenance moved(Provenance value, int64_t by) {
  if (value.offset) value.offset = static_cast<uint64_t>(*value.offset) + by;
  return value;
}

// A register that may hold either. A constant beside a pointer is a null one.
Provenance either(const Provenance& a, const Provenance& b) {
  if (a.kind == Unset || a == b) return b;
  if (b.kind == Unset) return a;
  if (a.kind == Constant && b.kind == Constant) return {Constant};
  if (a.has_root_of(b) || b.kind == Constant)
    return a.kind == Loaded ? Provenance{Loaded} : vaguely(a);
  if (a.kind == Constant) return either(b, a);
  return {std::max(a.kind, b.kind) <= Loaded ? Loaded : Mixed};
}

Provenance sum(const Provenance& a, const Provenance& b) {
  if (a.kind == Unset || b.kind == Unset) return {};
  if (a.kind < b.kind) return sum(b, a);
  if (b.is_rooted() || a.kind == Mixed) return {Mixed};
  if (a.kind == Loaded && b.kind == Loaded) return {Loaded};
  return b.kind == Constant && b.offset ? moved(a, *b.offset) : vaguely(a);
}

// A compiler may reach one array through a pointer to another and the distance between them.
Provenance difference(const Provenance& a, const Provenance& b) {
  if (a.kind == Unset || b.kind == Unset) return {};
  if (is_number(b)) return vaguely(a);
  return {a.is_rooted() && a.has_root_of(b) ? Integer : Mixed};
}

Provenance masked(const Provenance& a, const Provenance& b) {
  if (a.kind == Unset || b.kind == Unset) return {};
  if (a.kind < b.kind) return masked(b, a);
  if (is_number(a)) return {Integer};
  if (b.kind != Constant || !b.offset) return {a.kind == Loaded ? Loaded : Mixed};
  // Either it rounds an address down, or it keeps a few low bits.
  return static_cast<uint64_t>(*b.offset) >= (1U << 31) ? vaguely(a) : Provenance{Integer};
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
    registers_[i] = {Loaded};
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
        if (value.kind == Loaded && writes_[results[i].index] > 1) value.index = 0;
        has_changed |= std::exchange(known, value) != value;
      }
    }
  }
}

Provenance Provenances::of(const Operand& operand) const {
  switch (operand.kind) {
    case Operand::Kind::Register:
      if (function_.registers[operand.index].bits == 0) return {Mixed};
      return moved(registers_[operand.index], operand.value);
    case Operand::Kind::Variable:
      return {Provenance::Kind::Variable, operand.index, operand.value};
    case Operand::Kind::Parameter:
      return {Arguments, 0, operand.value};
    case Operand::Kind::Constant:
      return {Constant, 0, operand.value};
    case Operand::Kind::Address:
      return moved(of(operand.items[0]), operand.value);
    case Operand::Kind::List:
      return {Loaded};
    default:
      if (operand.text.starts_with("%reserved_smem_offset")) return {Trusted};
      return {operand.text.starts_with('%') ? Integer : Trusted};
  }
}

std::optional<int64_t> Provenances::constant(const Operand& operand) const {
  const Provenance value = of(operand);
  return value.kind == Constant ? value.offset : std::nullopt;
}

Provenance Provenances::loaded(const Statement& statement, const Operand& result,
                               uint32_t element) const {
  if (function_.registers[result.index].bits != 64) return {Integer};
  if (statement.opcode == "ld" && statement.has_prefix(".param") &&
      (statement.has(".u64") || statement.has(".b64") || statement.has(".s64"))) {
    const Provenance from = of(statement.operands[1]);
    if (from.kind == Unset) return {};
    if (from.kind == Arguments && from.offset) {
      const uint32_t offset = *from.offset + element * 8;
      if (plan_.pointers.contains(offset)) return {Argument, offset};
    }
  }
  return {Loaded, result.index + 1};
}

// Only addresses of shared and local memory survive being narrowed.
Provenance Provenances::converted(const Statement& statement, const Operand& result) const {
  const Provenance value = of(statement.operands[1]);
  if (value.kind == Unset || value.kind == Trusted) return value;
  if (statement.has_prefix(".f") || function_.registers[result.index].bits < 32) return {Integer};
  if (value.kind == Provenance::Kind::Variable && code_.variables[value.index].address == 0)
    return value;
  return {value.kind == Mixed ? Mixed : Integer};
}

Provenance Provenances::result_of(const Statement& statement, const Operand& result,
                                  uint32_t element) const {
  const uint32_t bits = function_.registers[result.index].bits;
  const std::span<const Operand> sources = statement.sources();
  const auto source = [&](size_t i) { return i < sources.size() ? of(sources[i]) : Provenance{}; };
  const std::string_view opcode = statement.opcode;
  if (bits < 32 || statement.has(".f32") || statement.has(".f64")) return {Integer};
  if (opcode == "mov" && statement.results().size() > 1) return {bits == 64 ? Loaded : Integer};
  if (opcode == "mov" && sources[0].kind == Operand::Kind::List && bits < 64) return {Integer};
  if (opcode == "mov" || opcode == "cvta") return source(0);
  if (opcode == "cvt") return converted(statement, result);
  if (opcode == "ld" || opcode == "ldu") return loaded(statement, result, element);
  if (opcode == "add" && !statement.has(".cc")) return sum(source(0), source(1));
  if (opcode == "sub" && !statement.has(".cc")) return difference(source(0), source(1));
  if (opcode == "mad") return sum({Integer}, source(2));
  if (opcode == "and") return masked(source(0), source(1));
  if (opcode == "or" && source(1).kind == Constant) return vaguely(source(0));
  if (statement.is_any_of({"selp", "slct", "min", "max"})) {
    if (source(0).kind == Unset || source(1).kind == Unset) return {};
    const Provenance value = either(source(0), source(1));
    return opcode.starts_with('m') ? vaguely(value) : value;
  }
  if (statement.is_any_of({"mul", "shl", "shr", "div", "rem", "popc", "clz", "bfe", "shfl"})) {
    return {Integer};
  }
  if (statement.is_any_of({"alloca", "stacksave", "mapa"})) return {Trusted};
  if (statement.is_any_of({"atom", "call"})) return loaded(statement, result, element);
  Provenance::Kind most = Integer;
  for (const Operand& each : sources) {
    if (each.kind != Operand::Kind::List) most = std::max(most, of(each).kind);
  }
  return {most == Integer ? Integer : Mixed};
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
