#include "device/store.h"

#include <sys/mman.h>

#include <algorithm>

#include "device/address_plan.h"
#include "ir/alignment.h"

namespace wg::device {
namespace {

constexpr uint64_t kLargestHugePiece = uint64_t{256} << 20;
constexpr uint64_t kPartOnHugePages = 64;
// MADV_COLLAPSE, from Linux 6.1. It is the only way to them that shared memory has by default.
constexpr int kCollapse = 25;

}  // namespace

Store::Store(uint64_t size)
    : file_("warpglass-store", size),
      bytes_(file_.map(0, size)),
      huge_bytes_left_(size / kPartOnHugePages) {
  free_.give(0, size);
}

std::optional<Store::Piece> Store::take(uint64_t size, uint64_t alignment) {
  const std::lock_guard lock(mutex_);
  size = ir::round_up(size, alignment);
  if (size >= kHugePageBytes) alignment = std::max(alignment, kHugePageBytes);
  const std::optional<uint64_t> offset = free_.take(size, alignment);
  return offset ? std::optional(Piece{*offset, size}) : std::nullopt;
}

void Store::use_huge_pages(Piece piece) {
  const uint64_t size = piece.size / kHugePageBytes * kHugePageBytes;
  const std::lock_guard lock(mutex_);
  if (size == 0 || size > std::min(kLargestHugePiece, huge_bytes_left_)) return;
  huge_bytes_left_ -= huge_[piece.offset] = size;
  for (uint64_t offset = piece.offset; offset < piece.offset + size; offset += kHugePageBytes) {
    *bytes_at(offset) = {};  // The system collapses only what has a page already.
    if (madvise(bytes_at(offset), kHugePageBytes, kCollapse) != 0) return;
  }
}

void Store::give_back(Piece piece) {
  const std::lock_guard lock(mutex_);
  if (const auto huge = huge_.extract(piece.offset)) huge_bytes_left_ += huge.mapped();
  const auto [begin, end] = free_.give(piece.offset, piece.size);
  // A page goes back to the system with the last piece in it.
  const uint64_t first = std::max(begin, wire::page_below(piece.offset));
  file_.discard(first, std::min(end, wire::page_above(piece.offset + piece.size)) - first);
}

}  // namespace wg::device
