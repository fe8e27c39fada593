// wgmma. Each warp of the four loads its operands as ldmatrix would, and multiplies its 16 rows by
// 8 columns at a time. That is done at once, but checkers see it as lasting until its wait.
#include <utility>

#include "ptx/lower/lowerings.h"
#include "ptx/lower/matrix_parts.h"

namespace wg::ptx {
namespace {

using ir::Element;
using ir::Instruction;
using ir::MatrixTiles;
using ir::Opcode;
using ir::Operand;
using ir::Type;

constexpr uint32_t kFragments = 4;
constexpr uint32_t kDenseBits = 256;  // Of a row of A.
constexpr uint32_t kMostColumns = 256;
constexpr uint32_t kWarpgroupThreads = 128;

Operands load_tiles(Operand descriptor, MatrixTiles tiles, Builder& builder) {
  const Operand address = builder.temporary(Type::U32);
  builder.emit({.opcode = Opcode::MatrixRows,
                .type = Type::U32,
                .offset = ir::as_offset(tiles),
                .results = {address},
                .sources = {descriptor}});
  const Operands rows = temporaries(kFragments, Type::B32, builder);
  Instruction load{.opcode = Opcode::Load,
                   .type = Type::B32,
                   .space = ir::Space::Shared,
                   .results = rows,
                   .sources = {address}};
  load.set(ir::Flag::Asynchronous);
  builder.emit(std::move(load));
  Operands fragments = temporaries(kFragments, Type::B32, builder);
  emit_move(tiles.is_transposed ? ir::MatrixMovement::ToTransposedFragments
                                : ir::MatrixMovement::ToFragments,
            fragments, rows, builder);
  return fragments;
}

// Two tiles of a dense B, or one of a sparse one. The last of an odd number is loaded twice.
MatrixTiles tiles_of_b(uint32_t tile, uint32_t count, bool is_sparse, bool is_transposed) {
  MatrixTiles tiles{static_cast<uint8_t>(tile), 0, {0, 1, 2, 3}, is_transposed};
  if (is_sparse) return tiles;
  tiles.chunks = {0, 1, 0, 1};
  if (tile + 1 < count) tiles.in_next_tile = 0b1100;
  return tiles;
}

void negate(Operands& fragments, Element element, Builder& builder) {
  const uint32_t bits = bits_of(element);
  const uint32_t signs = bits == 8 ? 0x8080'8080 : bits == 16 ? 0x8000'8000 : 0x8000'0000;
  for (Operand& fragment : fragments) {
    fragment = builder.compute(Opcode::Xor, Type::B32, {fragment, Operand::immediate(signs)});
  }
}

// The operands after the matrices, in order.
class Options {
 public:
  Options(const Statement& statement, Builder& builder)
      : left_(std::span(statement.operands).subspan(3)), builder_(builder) {}

  const Term& next() {
    require(!left_.empty());
    return std::exchange(left_, left_.subspan(1)).front();
  }
  // Whether a constant that must be one of the two is the second.
  bool next_is(int32_t usual, int32_t other) {
    const int32_t value = constant_of(next(), builder_);
    require(value == usual || value == other);
    return value == other;
  }
  [[nodiscard]] bool empty() const { return left_.empty(); }

 private:
  std::span<const Term> left_;
  Builder& builder_;
};

void lower_group_product(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  require(statement.operands.size() > 3);
  const MatrixShape shape = take_shape(modifiers);
  ir::MatrixProduct product{.sums = required(take_element(modifiers)),
                            .depth = static_cast<uint16_t>(shape.k),
                            .is_sparse = modifiers.take("sp")};
  product.a = required(take_element(modifiers));
  product.b = required(take_element(modifiers));
  const uint32_t bits = bits_of(product.a);
  require(shape.m == 64 && shape.n % 8 == 0 && shape.n <= kMostColumns && bits != 4 && bits != 64 &&
          shape.k * bits == kDenseBits * (product.is_sparse ? 2 : 1));
  Multiplier multiplier(product, modifiers, builder);
  multiplier.pattern.set(ir::Flag::Asynchronous);

  const bool a_is_shared = builder.parts_of(statement.operands[1]) == 1;
  Options options(statement, builder);
  if (product.is_sparse) {
    const Term& selections = options.next();
    take_selections(multiplier, selections, options.next(), builder);
  }
  multiplier.uses_c = builder.source(options.next(), Type::Pred);
  const bool negates_a = is_float(product.a) && options.next_is(1, -1);
  const bool negates_b = is_float(product.a) && options.next_is(1, -1);
  const bool transposes_a = bits == 16 && a_is_shared && options.next_is(0, 1);
  const bool transposes_b = bits == 16 && options.next_is(0, 1);
  require(options.empty());

  Operands a = a_is_shared
                   ? load_tiles(builder.source(statement.operands[1], Type::B64),
                                {0, 0b1010, {0, 0, 1, 1}, transposes_a, true}, builder)
                   : fragment_sources(statement.operands[1], product.a, kFragments, builder);
  if (negates_a != negates_b) negate(a, product.a, builder);
  const Operand descriptor = builder.source(statement.operands[2], Type::B64);
  const size_t tiles = shape.n / 8;
  const size_t sums = product.sum_registers();
  const size_t depth = product.b_registers();
  const Operands d = fragment_results(statement.operands[0], tiles * sums, builder);
  Operands b;
  for (size_t tile = 0; tile < tiles; ++tile) {
    const size_t first = tile * depth % kFragments;
    if (first == 0) {
      b = load_tiles(descriptor, tiles_of_b(tile, tiles, product.is_sparse, transposes_b), builder);
    }
    const OperandSpan own = OperandSpan(d).subspan(tile * sums, sums);
    multiplier.emit(own, a, OperandSpan(b).subspan(first, depth), own);
  }
}

}  // namespace

void lower_wgmma(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  begin_matrix_statement(modifiers, builder);
  if (modifiers.take("mma_async")) return lower_group_product(statement, builder);
  if (!modifiers.take("wait_group")) {
    statement.require_operands(0);
    if (modifiers.take("commit_group")) return builder.emit({.opcode = Opcode::MatrixCommit});
    require(modifiers.take("fence"));
    // It waits for nothing, and is there for checkers to see.
    return builder.emit(Opcode::MatrixWait, Type::U32, {}, {Operand::immediate(~0U)});
  }
  statement.require_operands(1);
  const auto groups = static_cast<uint32_t>(constant_of(statement.operands[0], builder));
  builder.emit(Opcode::MatrixWait, Type::U32, {}, {Operand::immediate(groups)});
  // Programs let one thread that has waited give the operands up for the whole warpgroup.
  Instruction barrier{.opcode = Opcode::Barrier,
                      .sources = {Operand::immediate(0), Operand::immediate(kWarpgroupThreads)}};
  barrier.set(ir::Flag::Warpgroup);
  builder.emit(std::move(barrier));
}

}  // namespace wg::ptx
