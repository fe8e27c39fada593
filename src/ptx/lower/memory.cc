// Loads, stores, atomics, fences, and the instructions about addresses.
#include <bit>
#include <utility>

#include "ir/cache_hints.h"
#include "ptx/lower/access.h"
#include "ptx/lower/lowerings.h"
#include "ptx/lower/modifier_tables.h"

namespace wg::ptx {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Operand;
using ir::Order;
using ir::Scope;
using ir::Type;

constexpr uint32_t kMaxElements = 8;
constexpr uint64_t kDefaultStackAlignment = 8;

// Gives the number of elements. A .b128 is two of B64.
uint32_t take_elements(Instruction& instruction, Modifiers& modifiers) {
  const bool is_b128 = instruction.opcode != Opcode::Atomic && modifiers.take("b128");
  instruction.type = is_b128 ? Type::B64 : modifiers.take_type();
  const uint32_t count = modifiers.take(kVectorLengths).value_or(1) * (is_b128 ? 2 : 1);
  require(ir::bits_of(instruction.type) >= 8 && count <= kMaxElements);
  return count;
}

void append_elements(Instruction& instruction, const Term& term, uint32_t count, Builder& builder) {
  const Operands elements = builder.sources(term, instruction.type);
  require(elements.size() == count);
  instruction.sources.insert(instruction.sources.end(), elements.begin(), elements.end());
}

void take_plain_ordering(Instruction& instruction, Modifiers& modifiers) {
  // A load that fetches again every time is one that the program polls with.
  const bool refetches = instruction.opcode == Opcode::Load && modifiers.take("cv");
  modifiers.take("mmio");
  take_ordering(instruction, modifiers, refetches ? Order::Volatile : Order::Plain, Scope::None);
}

ir::Space take_window(Modifiers& modifiers) {
  return modifiers.take("param") ? ir::Space::Arguments : required(modifiers.take(kMemorySpaces));
}

Type take_pointer_type(Modifiers& modifiers) {
  const Type type = modifiers.take_type();
  require(type == Type::U32 || type == Type::U64);
  return type;
}

}  // namespace

void lower_load(Statement& statement, Builder& builder) {
  const Scope hint = statement.modifiers.has("nc")   ? ir::kReadOnlyCache
                     : statement.modifiers.has("cg") ? ir::kPastNearCache
                                                     : Scope::None;
  take_cache_hints(statement);
  statement.require_operands(2);
  Instruction load{.opcode = Opcode::Load};
  const uint32_t count = take_elements(load, statement.modifiers);
  take_plain_ordering(load, statement.modifiers);
  if (load.order == Order::Plain) load.scope = hint;
  take_address(load, statement.modifiers, statement.operands[1], builder);
  load.results = builder.results(statement.operands[0]);
  require(load.results.size() == count);
  for (Operand& result : load.results) {
    if (result.is_none()) result = builder.temporary(load.type);
  }
  builder.emit(std::move(load));
}

void lower_store(Statement& statement, Builder& builder) {
  if (statement.modifiers.take("async")) return lower_signalling(lower_store, statement, builder);
  take_cache_hints(statement);
  statement.require_operands(2);
  Instruction store{.opcode = Opcode::Store};
  const uint32_t count = take_elements(store, statement.modifiers);
  take_plain_ordering(store, statement.modifiers);
  take_address(store, statement.modifiers, statement.operands[0], builder);
  append_elements(store, statement.operands[1], count, builder);
  builder.emit(std::move(store));
}

void lower_atomic(Statement& statement, Builder& builder) {
  if (statement.modifiers.take("async")) return lower_signalling(lower_atomic, statement, builder);
  take_cache_hints(statement);
  Modifiers& modifiers = statement.modifiers;
  Instruction atomic{.opcode = Opcode::Atomic, .combine = required(modifiers.take(kCombines))};
  const uint32_t count = take_elements(atomic, modifiers);
  // Half-precision atomics always say this, and no others can.
  if (ir::is_float(atomic.type) && atomic.type != Type::F32 && atomic.type != Type::F64) {
    modifiers.take("noftz");
  }
  take_ordering(atomic, modifiers, Order::Relaxed, Scope::Device);
  const size_t address = statement.opcode == "atom" ? 1 : 0;
  statement.require_operands(address + (atomic.combine == ir::Combine::CompareSwap ? 3 : 2));
  take_address(atomic, modifiers, statement.operands[address], builder);
  for (size_t i = address + 1; i < statement.operands.size(); ++i) {
    append_elements(atomic, statement.operands[i], count, builder);
  }
  const bool has_results = address == 1 && statement.operands[0].kind != Term::Kind::Sink;
  atomic.results = has_results ? builder.results(statement.operands[0]) : Operands(count);
  require(atomic.results.size() == count);
  builder.emit(std::move(atomic));
}

void lower_fence(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  for (const char* word :
       {"mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"}) {
    modifiers.take(word);
  }
  // All ways to memory see the same bytes here. What is left of these is for checkers.
  const bool is_proxy = modifiers.take("proxy");
  if (is_proxy && !modifiers.take("tensormap::generic")) {
    if (modifiers.take("alias")) return;
    require(modifiers.take("async") || modifiers.take("async::generic"));
    Instruction fence{.opcode = Opcode::ProxyFence,
                      .space = modifiers.take(kMemorySpaces).value_or(ir::Space::Generic)};
    take_ordering(fence, modifiers, Order::Plain, Scope::None);
    return builder.emit(std::move(fence));
  }
  statement.require_operands(0, is_proxy ? 2 : 0);
  Instruction fence{.opcode = Opcode::Fence};
  const bool is_membar = statement.opcode == "membar";
  take_ordering(fence, modifiers, is_membar ? Order::Sequential : Order::AcquireRelease,
                is_membar && modifiers.take("gl") ? Scope::Device : Scope::None);
  require(fence.scope != Scope::None);
  builder.emit(std::move(fence));
}

void lower_cvta(Statement& statement, Builder& builder) {
  statement.require_operands(2);
  Modifiers& modifiers = statement.modifiers;
  const Type type = take_pointer_type(modifiers);
  builder.emit({.opcode = modifiers.take("to") ? Opcode::FromGeneric : Opcode::ToGeneric,
                .type = type,
                .space = take_window(modifiers),
                .results = {builder.result(statement.operands[0])},
                .sources = {builder.source(statement.operands[1], type)}});
}

void lower_isspacep(Statement& statement, Builder& builder) {
  statement.require_operands(2);
  const Scope scope = statement.modifiers.has("shared::cluster") ? Scope::Cluster : Scope::None;
  builder.emit({.opcode = Opcode::IsInSpace,
                .type = Type::U64,
                .space = take_window(statement.modifiers),
                .scope = scope,
                .results = {builder.result(statement.operands[0])},
                .sources = {builder.source(statement.operands[1], Type::U64)}});
}

void lower_stack(Statement& statement, Builder& builder) {
  const Type type = take_pointer_type(statement.modifiers);
  const std::vector<Term>& operands = statement.operands;
  if (statement.opcode == "stackrestore") {
    statement.require_operands(1);
    return builder.emit(Opcode::StackRestore, type, {}, {builder.source(operands[0], type)});
  }
  if (statement.opcode == "stacksave") {
    statement.require_operands(1);
    return builder.emit(Opcode::StackSave, type, {builder.result(operands[0])}, {});
  }
  statement.require_operands(2, 3);
  const Operand alignment = operands.size() == 3 ? builder.source(operands[2], Type::U32)
                                                 : Operand::immediate(kDefaultStackAlignment);
  require(alignment.kind == Operand::Kind::Immediate && std::has_single_bit(alignment.value));
  builder.emit(Opcode::StackAllocate, type, {builder.result(operands[0])},
               {builder.source(operands[1], type), alignment});
}

void lower_cache_hint(Statement& statement, Builder& /*builder*/) {
  Modifiers& modifiers = statement.modifiers;
  modifiers.take_cache_hints();
  modifiers.take(kMemorySpaces);
  for (const char* word : {"L1", "L2", "tensormap", "param"}) modifiers.take(word);
}

void lower_createpolicy(Statement& statement, Builder& builder) {
  statement.require_operands(1, 4);
  statement.modifiers.take_cache_hints();
  for (const char* word : {"range", "fractional", "cvt", "global", "L2", "b64"}) {
    statement.modifiers.take(word);
  }
  builder.emit(Opcode::Move, Type::B64, {builder.result(statement.operands[0])},
               {Operand::immediate(0)});
}

}  // namespace wg::ptx
