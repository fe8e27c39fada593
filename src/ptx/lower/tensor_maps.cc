// tensormap.replace and tensormap.cp_fenceproxy, which become plain loads and stores.
#include <cstddef>
#include <utility>

#include "ir/tensor_map.h"
#include "ptx/lower/access.h"
#include "ptx/lower/lowerings.h"
#include "ptx/lower/modifier_tables.h"

namespace wg::ptx {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Operand;
using ir::TensorMap;
using ir::Type;

struct Field {
  size_t offset;
  Type type;
  uint32_t count = 1;
};

constexpr uint32_t kEach = TensorMap::kMostDimensions;
constexpr Spelling<Field> kFields[] = {
    {"global_address", {offsetof(TensorMap, address), Type::B64}},
    {"rank", {offsetof(TensorMap, last_dimension), Type::B8}},
    {"box_dim", {offsetof(TensorMap, box), Type::B16, kEach}},
    {"global_dim", {offsetof(TensorMap, sizes), Type::B32, kEach}},
    {"global_stride", {offsetof(TensorMap, strides), Type::B64, kEach - 1}},
    {"element_stride", {offsetof(TensorMap, steps), Type::B8, kEach}},
    {"elemtype", {offsetof(TensorMap, element), Type::B8}},
    {"interleave_layout", {offsetof(TensorMap, interleave), Type::B8}},
    {"swizzle_mode", {offsetof(TensorMap, swizzle), Type::B8}},
    {"swizzle_atomicity", {offsetof(TensorMap, swizzle_atomicity), Type::B8}},
    {"fill_mode", {offsetof(TensorMap, fills_with_nan), Type::B8}}};

void lower_replace(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  require(modifiers.take("tile") && modifiers.take("b1024"));
  const Field field = required(modifiers.take(kFields));
  statement.require_operands(field.count == 1 ? 2 : 3);
  const Operand which =
      field.count == 1 ? Operand::immediate(0) : builder.source(statement.operands[1], Type::U32);
  require(which.kind == Operand::Kind::Immediate && which.value < field.count);
  Instruction store{.opcode = Opcode::Store, .type = field.type};
  take_address(store, modifiers, statement.operands[0], builder);
  store.offset += static_cast<int64_t>(field.offset + which.value * ir::bytes_of(field.type));
  store.sources.push_back(builder.source(statement.operands.back(), modifiers.take_type()));
  builder.emit(std::move(store));
}

// The warp meets, one lane copies the map, and the warp meets again.
void lower_publish(Statement& statement, Builder& builder) {
  constexpr int64_t kStep = 16;
  Modifiers& modifiers = statement.modifiers;
  for (const char* word : {"cp_fenceproxy", "global", "shared::cta", "tensormap::generic",
                           "release", "sync", "aligned"}) {
    require(modifiers.take(word));
  }
  statement.require_operands(3);
  const ir::Scope scope = required(modifiers.take(kScopes));
  const Operand skip = builder.scopes().unnamed_label();
  const Operand copied = builder.scopes().unnamed_label();
  const auto branch_unless = [&](Operand condition, Operand label) {
    condition.negated = !condition.negated;
    builder.emit({.opcode = Opcode::Branch, .guard = condition, .sources = {label}});
  };
  if (statement.guard.is_register()) branch_unless(std::exchange(statement.guard, {}), skip);

  const Operand members = builder.compute(Opcode::ActiveMask, Type::B32, {});
  const Operand is_elected = builder.temporary(Type::Pred);
  builder.emit(Opcode::WarpSync, Type::None, {}, {members});
  builder.emit(Opcode::Elect, Type::None, {{}, is_elected}, {members});
  branch_unless(is_elected, copied);
  const Location to = builder.location(statement.operands[0]);
  const Location from = builder.location(statement.operands[1]);
  for (int64_t at = 0; at < int64_t{sizeof(TensorMap)}; at += kStep) {
    const Operand low = builder.temporary(Type::B64);
    const Operand high = builder.temporary(Type::B64);
    builder.emit({.opcode = Opcode::Load,
                  .type = Type::B64,
                  .space = ir::Space::Shared,
                  .offset = from.offset + at,
                  .results = {low, high},
                  .sources = {from.base}});
    builder.emit({.opcode = Opcode::Store,
                  .type = Type::B64,
                  .space = ir::Space::Global,
                  .offset = to.offset + at,
                  .sources = {to.base, low, high}});
  }
  builder.scopes().place_label(copied);
  builder.emit(Opcode::WarpSync, Type::None, {}, {members});
  builder.emit({.opcode = Opcode::Fence, .order = ir::Order::Release, .scope = scope});
  builder.scopes().place_label(skip);
}

}  // namespace

void lower_tensormap(Statement& statement, Builder& builder) {
  statement.modifiers.take("replace") ? lower_replace(statement, builder)
                                      : lower_publish(statement, builder);
}

}  // namespace wg::ptx
