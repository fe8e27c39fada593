// Which elements the registers of a wmma fragment hold. PTX leaves that open; this is an H100's.
//
// Each product is a few of mma's. A shape of 8 rows and 32 columns is done as its transpose.
#pragma once

#include <vector>

#include "ptx/lower/matrix_parts.h"

namespace wg::ptx {

enum class MatrixRole : uint8_t { A, B, Sums };

// A fragment is a list of patches. In a patch each group of four lanes has one line of the matrix,
// and each of its lanes `run` neighbouring elements of that.
struct WmmaLayout {
  // Refuses a shape that such elements do not have.
  WmmaLayout(MatrixShape shape, MatrixRole role, ir::Element element);

  struct Patch {
    uint32_t line = 0;  // The first.
    uint32_t place = 0;
  };

  ir::Element element;
  bool lines_are_rows = true;
  uint32_t lines = 0;
  uint32_t length = 0;  // Of a line.
  uint32_t run = 0;
  std::vector<Patch> patches;
  uint32_t patch_registers = 1;
  // A and B of f16 always have 8, and repeat themselves to fill them.
  uint32_t registers = 0;
};

[[nodiscard]] inline bool is_transposed(MatrixShape shape) { return shape.m == 8 && shape.n == 32; }

}  // namespace wg::ptx
