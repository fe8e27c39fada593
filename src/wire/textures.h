// The memory of arrays, and the descriptions that kernels reach textures and surfaces through.
#pragma once

#include "wire/box.h"
#include "wire/codec.h"

namespace wg::wire {

// In the flags of an Allocate of Device memory.
inline constexpr uint32_t kArrayMemory = 1U << 31;
// An array's handle is its address plus this, so that no call or kernel takes it for a pointer.
inline constexpr Address kArrayHandleShift = Address{1} << 56;

// Gives the address of a read-only copy of the bytes, which is the object's handle.
struct CreateTexture {
  bool is_surface = false;
  Bytes description;
  using Reply = Address;
};

// It does not wait, and work that is already queued may still use the object.
struct DestroyTexture {
  Address handle = 0;
  using Reply = Nothing;
};

}  // namespace wg::wire
