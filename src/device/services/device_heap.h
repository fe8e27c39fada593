// The heap behind a kernel's malloc and free. Each device of a process has one.
//
// The bytes come from one mapping as large as the limit, which lasts as long as the heap, so a
// worker that still has a freed object cached touches nothing of ours. The addresses are unrelated
// to the bytes: each allocation is an object of its own, far from the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

#include "device/free_ranges.h"
#include "engine/object_table.h"

namespace wg::device {

// Thread-safe.
class DeviceHeap {
 public:
  static constexpr uint64_t kDefaultLimit = uint64_t{8} << 20;

  // Nobody else may give out addresses in [begin, end). Each allocation takes about 4 MiB of them,
  // and they are used again only after all have been used once.
  // The objects go into `twin` too, if there is one.
  DeviceHeap(engine::ObjectTable& objects, engine::Address begin, engine::Address end,
             engine::ObjectTable* twin = nullptr,
             const char* name = "the allocation by a kernel's malloc");
  // Retires what is still allocated. No launch may be under way.
  ~DeviceHeap();

  // cudaLimitMallocHeapSize. Setting it fails once a kernel has allocated.
  [[nodiscard]] uint64_t limit() const;
  [[nodiscard]] bool set_limit(uint64_t bytes);

  // 0 when the heap is spent, or `alignment` is no power of two.
  [[nodiscard]] engine::Address allocate(uint64_t size, uint64_t alignment);
  // False if `address` is not the start of a live allocation.
  [[nodiscard]] bool free(engine::Address address);

  [[nodiscard]] const engine::ObjectTable& objects() const { return objects_; }

 private:
  // A run of the mapping's bytes.
  struct Extent {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  void retire(engine::Address address);
  bool map_bytes();
  engine::Address find_addresses(uint64_t size, uint64_t alignment);

  engine::ObjectTable& objects_;
  engine::ObjectTable* const twin_;
  const char* const name_;
  const engine::Address begin_;
  const engine::Address end_;

  mutable std::mutex mutex_;
  uint64_t limit_ = kDefaultLimit;
  std::byte* bytes_ = nullptr;
  engine::Address next_;
  std::map<engine::Address, Extent> live_;
  FreeRanges free_;
};

}  // namespace wg::device
