#include "debug/gpu/earlier_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "device/shared_file.h"
#include "wire/pages.h"

namespace wg::debug {
namespace {

using device::kHugePageBytes;
using wire::kPageBytes;

constexpr uint64_t kMostUnseenBytes = 16 << 20;
constexpr uint64_t kMostSeenBytes = 1 << 30;
constexpr uint64_t kPieceBytes = 64 << 10;

// Faulting in small pages would take longer than the copy.
std::byte* allocate(uint64_t size) {
  if (size < kHugePageBytes) return static_cast<std::byte*>(std::malloc(size));
  size += -size % kHugePageBytes;
  void* bytes = std::aligned_alloc(kHugePageBytes, size);
  madvise(bytes, size, MADV_HUGEPAGE);
  return static_cast<std::byte*>(bytes);
}

bool read(const DeviceMemory& memory, const std::optional<EarlierMemory::Block>& block,
          Address address, std::span<std::byte> into) {
  return block ? block->picture.read(address, into) : memory.read(address, into, nullptr);
}

}  // namespace

void EarlierMemory::copy(const DeviceMemory& memory, const std::optional<Block>& block) {
  std::vector<engine::MemoryObject> objects = memory.live_objects();
  if (block) {
    objects.insert(objects.end(), block->shared.begin(), block->shared.end());
    block_ = {block->launch, block->rank};
  }
  std::ranges::sort(objects, {}, &engine::MemoryObject::size);
  uint64_t unseen_room = kMostUnseenBytes;
  uint64_t seen_room = kMostSeenBytes;
  auto old = std::exchange(copies_, {});
  for (const engine::MemoryObject& object : objects) {
    uint64_t& room = looked_at_.contains(object.base) ? seen_room : unseen_room;
    if (object.size > room) continue;
    room -= object.size;
    Copy copy = std::move(old[object.base]);
    if (copy.size != object.size) copy = room_for(object.size);
    const auto take = [&](uint64_t start, uint64_t most = kPieceBytes) {
      const std::span into(copy.bytes.get() + start, std::min(most, copy.size - start));
      return read(memory, block, object.base + start, into);
    };
    // gdb writes what the host can reach through gdbserver, where nobody counts it.
    const bool is_known = std::exchange(copy.compared_at, {}) == memory.written().write_count() &&
                          object.space == ir::Space::Global && !object.host_visible;
    if (copy.bytes &&
        (is_known ? std::ranges::all_of(copy.changed_pieces, take) : take(0, copy.size))) {
      copies_[object.base] = std::move(copy);
    }
  }
  looked_at_.clear();
  prepared_ = {};
  is_due_ = false;
}

EarlierMemory::Copy EarlierMemory::room_for(uint64_t size) {
  if (size > kMostUnseenBytes && prepared_.valid()) {
    if (Copy room = prepared_.get(); room.size == size) return room;
  }
  return {{allocate(size), {}}, size};
}

void EarlierMemory::prepare_for(const engine::MemoryObject& object) {
  const uint64_t size = object.size;
  if (size <= kMostUnseenBytes || size > kMostSeenBytes) return;
  if (prepared_.valid() || copies_.contains(object.base)) return;
  prepared_ = std::async(std::launch::async, [size, source = object.data] {
    // Only a hint, and harmless if the object has gone meanwhile.
    madvise(source - reinterpret_cast<uintptr_t>(source) % kPageBytes, size, MADV_POPULATE_READ);
    Copy room{{allocate(size), {}}, size};
    if (room.bytes) std::memset(room.bytes.get(), 0, size);
    return room;
  });
}

std::span<const std::byte> EarlierMemory::look_at(Address base, const std::optional<Block>& block) {
  looked_at_.insert(base);
  const auto found = copies_.find(base);
  const bool is_anothers = engine::space_of(base) == ir::Space::Shared &&
                           (!block || block_ != std::pair(block->launch, block->rank));
  if (found == copies_.end() || is_anothers) return {};
  return {found->second.bytes.get(), found->second.size};
}

std::optional<std::pair<uint64_t, uint64_t>> EarlierMemory::changes(
    Address base, const DeviceMemory& memory, const std::optional<Block>& block) {
  const std::span<const std::byte> before = look_at(base, block);
  if (before.empty()) return std::nullopt;
  std::vector<std::byte> now;
  const auto differs = [&](uint64_t start) {
    now.resize(std::min(kPieceBytes, before.size() - start));
    return read(memory, block, base + start, now) &&
           std::memcmp(&before[start], now.data(), now.size()) != 0;
  };
  Copy& copy = copies_[base];
  copy.compared_at = memory.written().write_count();
  std::vector<uint64_t>& pieces = copy.changed_pieces = {};
  for (uint64_t start = 0; start < before.size(); start += kPieceBytes) {
    if (differs(start)) pieces.push_back(start);
  }
  if (pieces.empty() || !differs(pieces.front())) return std::nullopt;
  uint64_t first = pieces.front();
  while (before[first] == now[first - pieces.front()]) ++first;
  if (!differs(pieces.back())) return std::nullopt;
  uint64_t last = pieces.back() + now.size() - 1;
  while (before[last] == now[last - pieces.back()]) --last;
  return {{first, last}};
}

}  // namespace wg::debug
