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
  add_gap(0, size);
}

std::optional<Store::Piece> Store::take(uint64_t size, uint64_t alignment) {
  const std::lock_guard lock(mutex_);
  size = ir::round_up(size, alignment);
  if (size >= kHugePageBytes) alignment = std::max(alignment, kHugePageBytes);
  auto gap = gaps_by_size_.lower_bound({size, 0});
  if (gap != gaps_by_size_.end() &&
      ir::round_up(gap->second, alignment) + size > gap->second + gap->first) {
    gap = gaps_by_size_.lower_bound({size + alignment, 0});
  }
  if (gap == gaps_by_size_.end()) return std::nullopt;

  const uint64_t begin = gap->second;
  const uint64_t end = begin + gap->first;
  const uint64_t offset = ir::round_up(begin, alignment);
  remove_gap(begin, end);
  add_gap(begin, offset);
  add_gap(offset + size, end);
  return Piece{offset, size};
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
  const uint64_t piece_end = piece.offset + piece.size;
  uint64_t begin = piece.offset;
  uint64_t end = piece_end;
  if (const auto after = gaps_.find(end); after != gaps_.end()) {
    end = after->second;
    remove_gap(piece_end, end);
  }
  if (const auto after = gaps_.lower_bound(begin);
      after != gaps_.begin() && std::prev(after)->second == begin) {
    begin = std::prev(after)->first;
    remove_gap(begin, piece.offset);
  }
  add_gap(begin, end);

  // A page goes back to the system with the last piece in it.
  const uint64_t first = std::max(begin, piece.offset / kPageBytes * kPageBytes);
  file_.discard(first, std::min(end, ir::round_up(piece_end, kPageBytes)) - first);
}

void Store::add_gap(uint64_t begin, uint64_t end) {
  if (begin == end) return;
  gaps_.emplace(begin, end);
  gaps_by_size_.emplace(end - begin, begin);
}

void Store::remove_gap(uint64_t begin, uint64_t end) {
  gaps_.erase(begin);
  gaps_by_size_.erase({end - begin, begin});
}

}  // namespace wg::device
