// For a client whose memory is a real GPU's, now or in a capture, and keeps that GPU's addresses.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wire/notes.h"

namespace wg::wire {

// The device's own objects go out of the way. The reply says whether it wants DescribeCall.
struct BeginMirroring {
  using Reply = bool;
};

struct ByteRange {
  Address address = 0;
  uint64_t size = 0;
};

// Makes an object that counts as written, on pages of its own. It is freed as Device memory is,
// or as Pinned if the host can reach it. The reply is the offset of its first byte in the store.
struct Adopt {
  Address address = 0;
  uint64_t size = 0;
  std::string name;  // As engine::MemoryObject's.
  bool is_host_visible = false;
  bool is_variable = false;
  bool is_constant = false;
  // Whole pages whose bytes are not known. The run fails if they are touched.
  std::vector<ByteRange> withheld;
  using Reply = uint64_t;
};

struct PlacedVariable {
  std::string name;
  Address address = 0;  // Of an adopted object.
  // It holds pointers to functions, which are not the real GPU's.
  bool gets_first_value = false;
};

// Before the module is first used. Its other variables are placed as ever.
struct PlaceVariables {
  uint64_t module = 0;
  std::vector<PlacedVariable> variables;
  using Reply = Nothing;
};

// Ends the launches that are under way, wherever they have got to.
struct Abandon {
  using Reply = Nothing;
};

}  // namespace wg::wire
