// Moves 8x8 matrices between the rows that memory holds and the fragments that products take.
#include <cstring>

#include "engine/matrices/matrices.h"

namespace wg::engine {
namespace {

using ir::MatrixMovement;

constexpr uint32_t kSide = 8;

[[gnu::always_inline]] inline void transpose(std::array<uint32_t, kLanes>& fragment) {
  const auto halves = std::bit_cast<std::array<uint16_t, 2 * kLanes>>(fragment);
  auto* to = reinterpret_cast<uint16_t*>(fragment.data());
  for (size_t column = 0; column < kSide; ++column) {
#pragma GCC unroll 8
    for (size_t row = 0; row < kSide; ++row)
      to[column * kSide + row] = halves[row * kSide + column];
  }
}

// Fragments, one after another, are the rows in order.
[[gnu::target_clones("avx2", "default")]] void rearrange(MatrixMovement movement,
                                                         uint32_t fragments,
                                                         const MatrixWords& __restrict from,
                                                         MatrixWords& __restrict to) {
  const auto transpose_all = [&](MatrixWords & words) __attribute__((always_inline)) {
    for (uint32_t i = 0; i < fragments; ++i) transpose(words.rows[i]);
  };
  if (movement == MatrixMovement::Transpose) {
    to.rows[0] = from.rows[0];
    return transpose_all(to);
  }
  if (movement <= MatrixMovement::ToTransposedFragments) {
    auto* in_order = reinterpret_cast<uint32_t*>(&to);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      for (size_t word = 0; word < 4; ++word) in_order[4 * lane + word] = from.rows[word][lane];
    }
    if (movement == MatrixMovement::ToTransposedFragments) transpose_all(to);
    return;
  }
  MatrixWords straight{};
  for (uint32_t i = 0; i < fragments; ++i) straight.rows[i] = from.rows[i];
  if (movement == MatrixMovement::TransposedToRows) transpose_all(straight);
  const auto* in_order = reinterpret_cast<const uint32_t*>(&straight);
  for (size_t lane = 0; lane < kLanes; ++lane) {
    for (size_t word = 0; word < 4; ++word) to.rows[word][lane] = in_order[4 * lane + word];
  }
}

}  // namespace

void move_matrices(MatrixMovement movement, uint32_t fragments, const MatrixWords& from,
                   MatrixWords& to) {
  rearrange(movement, fragments, from, to);
}

const Op* run_move(Cursor& cursor, const Op* op) {
  const auto movement = ir::matrix_details<MatrixMovement>(*op->instruction);
  const size_t results = op->instruction->results.size();
  const size_t sources = op->instruction->sources.size();
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    if (cursor.active[warp] == 0) continue;
    MatrixWords from;
    MatrixWords to;
    for (size_t i = 0; i < sources; ++i) {
      std::memcpy(&from.rows[i], cursor.row<uint32_t>(op->slots[results + i], warp), kWordRowBytes);
    }
    rearrange(movement, std::min(results, sources), from, to);
    for (size_t i = 0; i < results; ++i) give_fragment(cursor, op, i, warp, to.rows[i].data());
  }
  return op + 1;
}

}  // namespace wg::engine
