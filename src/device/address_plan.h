// Chooses the addresses of a process's objects.
#pragma once

#include <cstdint>

#include "engine/address_space.h"

namespace wg::device {

// Each object lies after the one before it, past a gap, so a stray or stale pointer points at
// nothing and still names its object. The gap starts at 64 GiB and shrinks as 1/n: it is 2 MiB
// after a million objects. Only when all 43 TiB have been given out does the plan start again, and
// the caller must then pass over the places that are still in use.
class AddressPlan {
 public:
  static constexpr uint64_t kAlignment = 4096;

  // The rest of the address space is for the kernels' own heap.
  static constexpr engine::Address kEnd = engine::kAddressSpaceEnd - (uint64_t{1} << 42);

  [[nodiscard]] engine::Address next(uint64_t size);
  // Goes on from there.
  void pass(engine::Address end) { end_of_last_ = end; }

 private:
  engine::Address end_of_last_ = engine::kObjectsBegin;
  uint64_t count_ = 0;
};

}  // namespace wg::device
