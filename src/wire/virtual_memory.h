// The requests that keep addresses and memory apart: the program reserves the one, creates the
// other, maps them together and then grants access.
#pragma once

#include <cstdint>

#include "wire/box.h"
#include "wire/devices.h"

namespace wg::wire {

// Every size and address is a multiple of it, as on hardware.
inline constexpr uint64_t kGranularity = 2 << 20;

struct ReserveAddresses {
  uint64_t size = 0;
  uint64_t alignment = 0;
  using Reply = Address;
};

struct FreeAddresses {
  Address address = 0;
  uint64_t size = 0;
  using Reply = Nothing;
};

struct PhysicalKind {
  int32_t device = 0;
  bool is_exportable = false;
  bool is_compressible = false;  // Only speed would tell, so it is remembered and no more.
};

struct CreatePhysical {
  uint64_t size = 0;
  PhysicalKind kind;
  using Reply = Handle;
};

// The memory stays for as long as it is mapped.
struct ReleasePhysical {
  Handle physical = 0;
  using Reply = Nothing;
};

struct RetainPhysical {
  Address mapped_at = 0;
  using Reply = Handle;
};

struct DescribePhysical {
  Handle physical = 0;
  using Reply = PhysicalKind;
};

struct ExportPhysical {
  Handle physical = 0;
  using Reply = ShareKey;
};

struct OpenPhysical {
  ShareKey key = 0;
  using Reply = Handle;
};

struct MapPhysical {
  Address address = 0;
  uint64_t size = 0;
  Handle physical = 0;
  using Reply = Nothing;
};

// These two take one or more whole mappings that follow each other. Taking access away waits for
// all work first.
struct UnmapRange {
  Address address = 0;
  uint64_t size = 0;
  using Reply = Nothing;
};

struct SetRangeAccess {
  Address address = 0;
  uint64_t size = 0;
  int32_t device = 0;
  uint32_t access = 0;  // A CUmemAccess_flags.
  using Reply = Nothing;
};

struct GetRangeAccess {
  Address address = 0;
  int32_t device = 0;
  using Reply = uint32_t;
};

}  // namespace wg::wire
