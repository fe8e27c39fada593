// What the tensor cores' instructions say besides their operands.
//
// Front ends make every matrix instruction of a few small ones and of plain loads and stores, so
// that checkers and profilers need to know little of them. Lanes first meet at a WarpSync with
// Mode::Uniform. A warp's lanes form 8 groups of 4: a group holds a row of A and of the sums, and a
// column of B, as in PTX's `mma`.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "ir/instruction.h"

namespace wg::ir {

enum class Element : uint8_t { F16, BF16, TF32, E4M3, E5M2, F32, F64, S8, U8, S4, U4, B1, S32 };

[[nodiscard]] constexpr uint32_t bits_of(Element element) {
  constexpr std::array<uint8_t, 13> kBits{16, 16, 32, 8, 8, 32, 64, 8, 8, 4, 4, 1, 32};
  return kBits[static_cast<size_t>(element)];
}
[[nodiscard]] constexpr bool is_float(Element element) { return element <= Element::F64; }
[[nodiscard]] constexpr uint32_t per_register(Element element) {
  return element == Element::F64 ? 1 : 32 / bits_of(element);
}

// Of a MatrixMultiply, d = a * b + c, where d has 8 columns. The instruction's `type` is that of
// d's registers, Flag::SaturateFinite clamps integers, and `combine` (And or Xor) multiplies bits.
struct MatrixProduct {
  Element a = Element::F16;
  Element b = Element::F16;
  Element sums = Element::F32;
  uint8_t rows = 16;  // Or 8.
  uint16_t depth = 0;
  // A sparse A has half of its elements. The selector picks the lanes that say which.
  bool is_sparse = false;
  uint8_t selector = 0;

  [[nodiscard]] uint32_t kept_depth() const { return is_sparse ? depth / 2 : depth; }
  [[nodiscard]] uint32_t a_registers() const { return rows * kept_depth() / 32 / per_register(a); }
  [[nodiscard]] uint32_t b_registers() const { return depth / 4 / per_register(b); }
  [[nodiscard]] uint32_t sum_registers() const { return rows / 4 / per_register(sums); }
};

// Of a MatrixMove, which works on 8x8 matrices of 16 bits. A fragment is one register that holds a
// matrix. As rows, lane 8 * i + r has row r of matrix i, in four registers.
enum class MatrixMovement : uint64_t {
  ToFragments,  // 1 to 4 = 4
  ToTransposedFragments,
  ToRows,  // 4 = 1 to 4
  TransposedToRows,
  Transpose,  // 1 = 1
};

// Of a MatrixRows, which gives each lane the address of its row of four 8x8 matrices in a larger
// one. Tiles count 8 rows of A or 8 columns of B, and chunks count 16 bytes of depth.
struct MatrixTiles {
  uint8_t first_tile = 0;
  uint8_t in_next_tile = 0;  // A bit for each of the four.
  std::array<uint8_t, 4> chunks{};
  bool is_transposed = false;
  bool is_per_warp = false;  // Each warp of a warpgroup starts two tiles further on.
};

// Those lie in Instruction::offset.
template <typename Details>
[[nodiscard]] Details matrix_details(const Instruction& instruction) {
  return std::bit_cast<Details>(instruction.offset);
}
template <typename Details>
[[nodiscard]] int64_t as_offset(Details details) {
  return std::bit_cast<int64_t>(details);
}

// The offset of a MatrixOrigin is what its stride must be a multiple of, and this is the address's.
inline constexpr uint32_t kMatrixAlignment = 16;

}  // namespace wg::ir
