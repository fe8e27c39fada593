// Finds the rows of a matrix in shared memory, from the descriptor that a warpgroup's product has.
#include "engine/executor.h"
#include "engine/kernel.h"
#include "engine/matrices/matrices.h"

namespace wg::engine {
namespace {

constexpr uint32_t kRowBytes = 16;
constexpr uint32_t kRows = 8;
constexpr uint32_t kOffsetMask = (1U << 18) - 1;
constexpr uint32_t kWarpgroupWarps = 4;

struct Descriptor {
  explicit Descriptor(uint64_t bits)
      : start(field(bits, 0)),
        leading(field(bits, 16)),
        stride(field(bits, 32)),
        base_offset(bits >> 49 & 7),
        swizzle_bits((4 - (bits >> 62)) % 4) {}

  static uint32_t field(uint64_t bits, uint32_t lowest) {
    return (bits >> lowest) * 16 & kOffsetMask;
  }

  // Of the first row of one 8x8 matrix, before it is swizzled.
  [[nodiscard]] uint32_t offset_of(uint32_t tile, uint32_t chunk, bool is_transposed) const {
    if (is_transposed && swizzle_bits != 0) std::swap(tile, chunk);
    return start + tile * stride + (chunk >> swizzle_bits) * leading + (chunk & mask()) * kRowBytes;
  }
  [[nodiscard]] uint32_t swizzled(uint32_t offset) const {
    return (offset ^ (((offset >> 7) - base_offset) & mask()) * kRowBytes) & kOffsetMask;
  }
  [[nodiscard]] uint32_t mask() const { return (1U << swizzle_bits) - 1; }

  uint32_t start;
  uint32_t leading;
  uint32_t stride;
  uint32_t base_offset;
  uint32_t swizzle_bits;  // That many matrices' rows lie side by side, as a power of two.
};

// A descriptor has room only for an offset in the block's memory. The whole matrix is taken to
// belong to the variable in which it starts, so that an overrun is seen as one.
uint32_t area_of(const Kernel& kernel, uint32_t offset) {
  uint32_t area = 1U << SharedVariable::kSpacingBits;
  for (const SharedVariable& variable : kernel.shared_variables()) {
    if (variable.offset() <= offset) area = variable.address - variable.offset();
  }
  return area;
}

}  // namespace

const Op* find_rows(Cursor& cursor, const Op* op) {
  const auto tiles = ir::matrix_details<ir::MatrixTiles>(*op->instruction);
  const Executor& executor = *cursor.executor;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    if (cursor.active[warp] == 0) continue;
    const Descriptor descriptor(
        cursor.row<uint64_t>(op->slots[1], warp)[std::countr_zero(cursor.active[warp])]);
    const uint32_t area = area_of(executor.launch.kernel, descriptor.start);
    const uint32_t rank = (executor.gang().first_warp + warp) % kWarpgroupWarps;
    const uint32_t first_tile = tiles.first_tile + (tiles.is_per_warp ? 2 * rank : 0);
    std::array<uint32_t, kLanes> addresses;
    for (uint32_t i = 0; i < tiles.chunks.size(); ++i) {
      const uint32_t offset = descriptor.offset_of(first_tile + (tiles.in_next_tile >> i & 1),
                                                   tiles.chunks[i], tiles.is_transposed);
      for (uint32_t row = 0; row < kRows; ++row) {
        addresses[i * kRows + row] =
            area + descriptor.swizzled(offset + (row * kRowBytes << descriptor.swizzle_bits));
      }
    }
    give_fragment(cursor, op, 0, warp, addresses.data());
  }
  return op + 1;
}

}  // namespace wg::engine
