// cp.async.bulk and cp.reduce.async.bulk, of ranges and of tensors.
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
using ir::Space;
using ir::Type;

constexpr Spelling<uint32_t> kDimensions[] = {
    {"1d", 1}, {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}};
constexpr size_t kMostDimensions = ir::TensorMap::kMostDimensions;

Operand generic_address(const Term& term, Space space, Builder& builder) {
  const Operand address = builder.address(term);
  const ir::Variable* variable = builder.variable_of(address);
  const Operand generic = builder.temporary(Type::U64);
  if (variable != nullptr) space = variable->space;
  builder.emit({.opcode = space == Space::Generic ? Opcode::Move : Opcode::ToGeneric,
                .type = Type::U64,
                .space = space,
                .results = {generic},
                .sources = {address}});
  return generic;
}

// Appends the list, and then zeros up to `most`.
void append_list(Instruction& copy, const Term& list, Type type, size_t count, size_t most,
                 Builder& builder) {
  Operands values = count == 0 ? Operands() : builder.sources(list, type);
  require(values.size() == count);
  values.resize(most, Operand::immediate(0));
  copy.sources.insert(copy.sources.end(), values.begin(), values.end());
}

// `[tile], [map, {coordinates}], [barrier], {offsets}`, or `[map, {coordinates}], [tile]`.
void take_tensor(Instruction& copy, Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  const bool loads = copy.space == Space::Shared;
  const uint32_t dimensions = required(modifiers.take(kDimensions));
  const bool takes_columns = modifiers.take(loads ? "im2col" : "im2col_no_offs");
  const bool has_offsets = takes_columns && loads;
  modifiers.take("tile");
  statement.require_operands(!loads ? 2 : has_offsets ? 4 : 3);
  Term map = statement.operands[loads ? 1 : 0];
  const std::vector<Term> coordinates = std::exchange(map.items, {});
  require(coordinates.size() == 1 && (!takes_columns || dimensions >= 3));
  copy.opcode = Opcode::TensorCopy;
  copy.mode = takes_columns ? ir::Mode::Columns : ir::Mode::None;
  copy.offset = dimensions;
  copy.sources[0] = generic_address(statement.operands[loads ? 0 : 1], Space::Shared, builder);
  copy.sources[1] = generic_address(map, Space::Generic, builder);
  append_list(copy, coordinates[0], Type::S32, dimensions, kMostDimensions, builder);
  append_list(copy, statement.operands.back(), Type::U16, has_offsets ? dimensions - 2 : 0,
              kMostDimensions - 2, builder);
  if (loads) copy.sources[2] = generic_address(statement.operands[2], Space::Shared, builder);
}

// `[to], [from], size, [barrier]`
void take_range(Instruction& copy, Space source, Statement& statement, Builder& builder) {
  const bool signals = copy.space == Space::Shared;
  statement.require_operands(signals ? 4 : 3);
  const std::vector<Term>& operands = statement.operands;
  if (copy.combine != ir::Combine::None) copy.type = statement.modifiers.take_type();
  if (copy.type == Type::F16 || copy.type == Type::BF16) statement.modifiers.take("noftz");
  copy.sources[0] = generic_address(operands[0], copy.space, builder);
  copy.sources[1] = generic_address(operands[1], source, builder);
  if (signals) copy.sources[2] = generic_address(operands[3], Space::Shared, builder);
  copy.sources.push_back(builder.source(operands[2], Type::U32));
}

void lower_transfer(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  Instruction copy{
      .opcode = Opcode::BulkCopy,
      .combine = modifiers.take("reduce") ? required(modifiers.take(kCombines)) : ir::Combine::None,
      .space = required(modifiers.take(kMemorySpaces)),
      .sources = Operands(4, Operand::immediate(0))};
  const Space source = required(modifiers.take(kMemorySpaces));
  require(
      modifiers.take(copy.space == Space::Shared ? "mbarrier::complete_tx::bytes" : "bulk_group"));
  modifiers.take("cta_group::1");
  if (modifiers.take("multicast::cluster")) {
    require(!statement.operands.empty());
    copy.sources[3] = builder.source(statement.operands.back(), Type::B16);
    statement.operands.pop_back();
  }
  modifiers.take("tensor") ? take_tensor(copy, statement, builder)
                           : take_range(copy, source, statement, builder);
  builder.emit(std::move(copy));
}

}  // namespace

void lower_bulk_copy(Statement& statement, Builder& builder) {
  take_cache_hints(statement);
  Modifiers& modifiers = statement.modifiers;
  if (modifiers.take("wait_group")) {
    statement.require_operands(1);
    require(statement.operands[0].kind == Term::Kind::Constant);
    builder.emit(Opcode::BulkWait, Type::None, {},
                 {builder.source(statement.operands[0], Type::U32),
                  Operand::immediate(modifiers.take("read") ? 1 : 0)});
  } else if (modifiers.take("commit_group")) {
    builder.emit({.opcode = Opcode::BulkCommit});
  } else if (modifiers.take("prefetch")) {
    modifiers.take(kDimensions);
    for (const char* word : {"tensor", "L2", "global", "tile", "im2col"}) modifiers.take(word);
  } else {
    lower_transfer(statement, builder);
  }
}

}  // namespace wg::ptx
