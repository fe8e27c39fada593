#include "device/services/device_heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "engine/fault.h"
#include "ir/alignment.h"

namespace wg::device {
namespace {

constexpr uint64_t kGranule = 16;  // What malloc aligns to.
// An access that is tolerated beside one allocation must not be near the next.
constexpr uint64_t kSpacing = 4 * engine::kToleratedDistance;

}  // namespace

DeviceHeap::DeviceHeap(engine::ObjectTable& objects, engine::Address begin, engine::Address end,
                       engine::ObjectTable* twin, const char* name)
    : objects_(objects), twin_(twin), name_(name), begin_(begin), end_(end), next_(begin) {}

DeviceHeap::~DeviceHeap() {
  for (const auto& [address, extent] : live_) retire(address);
  if (bytes_ != nullptr) munmap(bytes_, limit_);
}

uint64_t DeviceHeap::limit() const {
  const std::lock_guard lock(mutex_);
  return limit_;
}

bool DeviceHeap::set_limit(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes_ != nullptr) return false;
  limit_ = bytes;
  return true;
}

engine::Address DeviceHeap::allocate(uint64_t size, uint64_t alignment) {
  const std::lock_guard lock(mutex_);
  if (!std::has_single_bit(alignment) || alignment > limit_ || size > limit_) return 0;
  if (bytes_ == nullptr && !map_bytes()) return 0;

  const uint64_t needed = ir::round_up(std::max<uint64_t>(size, 1), kGranule);
  const std::optional<uint64_t> offset = free_.take(needed, kGranule);
  if (!offset) return 0;
  const engine::Address address = find_addresses(needed, std::max(alignment, kGranule));
  if (address == 0) return free_.give(*offset, needed), 0;
  live_[address] = {*offset, needed};
  const engine::MemoryObject object{
      .base = address, .size = size, .data = bytes_ + *offset, .name = name_};
  objects_.insert(object);
  if (twin_ != nullptr) twin_->insert(object);
  return address;
}

bool DeviceHeap::free(engine::Address address) {
  const std::lock_guard lock(mutex_);
  const auto found = live_.find(address);
  if (found == live_.end()) return false;
  free_.give(found->second.offset, found->second.size);
  live_.erase(found);
  retire(address);
  return true;
}

void DeviceHeap::retire(engine::Address address) {
  objects_.retire(address);
  if (twin_ != nullptr) twin_->retire(address);
}

bool DeviceHeap::map_bytes() {
  void* const mapped = mmap(nullptr, limit_, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return false;
  bytes_ = static_cast<std::byte*>(mapped);
  free_.give(0, limit_);
  return true;
}

// Goes on from the last allocation, steps over live ones, and starts again at the range's end.
engine::Address DeviceHeap::find_addresses(uint64_t size, uint64_t alignment) {
  for (bool restarted = false;;) {
    const engine::Address address = ir::round_up(next_ + kSpacing, alignment);
    if (address + size + kSpacing > end_) {
      if (std::exchange(restarted, true)) return 0;
      next_ = begin_;
    } else if (const auto in_the_way = live_.lower_bound(next_);
               in_the_way != live_.end() && in_the_way->first < address + size + kSpacing) {
      next_ = in_the_way->first + in_the_way->second.size;
    } else {
      next_ = address + size;
      return address;
    }
  }
}

}  // namespace wg::device
