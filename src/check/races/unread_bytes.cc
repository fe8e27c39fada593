#include "check/races/unread_bytes.h"

#include <algorithm>

#include "engine/kernel.h"

namespace wg::check {
namespace {

uint32_t offset_in_shared(engine::Address address) {
  return engine::SharedVariable{.address = static_cast<uint32_t>(address)}.offset();
}

}  // namespace

bool is_unread(const UnreadBytes& unread, CopyId copy, Range range) {
  const auto [first, last] = unread.equal_range(copy);
  return std::any_of(first, last, [&](const auto& each) {
    return each.second.begin <= range.begin && range.end <= each.second.end;
  });
}

void LoadedTiles::add(CopyId copy, const engine::BulkCopy::Run& run, UnreadBytes& unread) {
  const uint32_t begin = offset_in_shared(run.to);
  const uint32_t end = begin + run.size;
  std::erase_if(loads_, [&](const Load& earlier) {
    if (earlier.end <= begin || earlier.begin >= end) return false;
    // What is not overwritten is followed no further, and counts as read.
    const uint32_t first = std::max(begin, earlier.begin);
    retire(
        {earlier.copy, earlier.from + (first - earlier.begin), first, std::min(end, earlier.end)},
        unread);
    return true;
  });
  loads_.push_back({copy, run.from, begin, end});
  if (is_read_.size() < end) is_read_.resize(end);
  std::fill_n(is_read_.begin() + begin, run.size, 0);
}

void LoadedTiles::on_read(std::span<const engine::Piece> pieces) {
  for (const engine::Piece& piece : pieces) {
    const size_t begin = offset_in_shared(piece.address);
    const size_t end = std::min(begin + piece.bytes(), is_read_.size());
    if (begin < end) std::fill_n(is_read_.data() + begin, end - begin, 1);
  }
}

void LoadedTiles::on_block_end(UnreadBytes& unread) {
  for (const Load& load : loads_) retire(load, unread);
  loads_.clear();
}

void LoadedTiles::retire(const Load& load, UnreadBytes& unread) const {
  const uint8_t* begin = is_read_.data() + load.begin;
  const uint8_t* end = is_read_.data() + load.end;
  for (const uint8_t* at = std::find(begin, end, 0); at != end; at = std::find(at, end, 0)) {
    const engine::Address first = load.from + (at - begin);
    at = std::find(at, end, 1);
    unread.emplace(load.copy, Range{first, load.from + (at - begin)});
  }
}

}  // namespace wg::check
