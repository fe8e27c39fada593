// Which bytes of a tensor go with which bytes of a tile in shared memory.
#pragma once

#include <array>
#include <string>

#include "engine/bulk/bulk_copy.h"
#include "ir/tensor_map.h"

namespace wg::engine {

// Bulk copies are aligned, sized and swizzled in units of this many bytes.
inline constexpr uint32_t kChunk = 16;

// What an instruction adds to a tensor map.
struct BoxRequest {
  Address tile = 0;
  uint32_t dimensions = 0;
  bool loads = false;
  bool takes_columns = false;
  std::array<int32_t, ir::TensorMap::kMostDimensions> start{};
  std::array<uint16_t, ir::TensorMap::kMostDimensions - 2> offsets{};
};

// Why hardware would refuse the copy. Empty if it would not.
[[nodiscard]] std::string flaw_in(const ir::TensorMap& map, const BoxRequest& request);

// For a copy with no flaw. Nothing has checked that the runs lie in any object.
[[nodiscard]] BulkCopy cut_box(const ir::TensorMap& map, const BoxRequest& request);

}  // namespace wg::engine
