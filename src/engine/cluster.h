// Clusters of blocks, and the addresses by which their blocks reach one another's shared memory.
//
// The areas of the shared space (see SharedVariable) are dealt out in equal windows. The first is
// the running block's own, whichever that is. Then comes one for each rank, which means the same to
// the whole cluster. Launches with no clusters have only the first, and it is the whole space.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/address_space.h"
#include "engine/block.h"
#include "engine/kernel.h"
#include "engine/launch.h"

namespace wg::engine {

// The last area is for addresses in blocks that do not exist.
inline constexpr uint32_t kAbsentArea = ~0U >> SharedVariable::kSpacingBits;

[[nodiscard]] constexpr uint32_t areas_in_window(uint32_t blocks) {
  return kAbsentArea / (blocks + 1);
}

// What to add to an address in the block's own window.
[[nodiscard]] constexpr uint32_t window_of_rank(uint32_t blocks, uint32_t rank) {
  return blocks == 1 ? 0 : (rank + 1) * areas_in_window(blocks) << SharedVariable::kSpacingBits;
}

// An address before a variable counts as in its area.
[[nodiscard]] constexpr uint32_t area_near(Address shared) {
  constexpr uint64_t kHalfArea = 1U << (SharedVariable::kSpacingBits - 1);
  return (shared - kSharedWindow + kHalfArea) >> SharedVariable::kSpacingBits;
}

[[nodiscard]] constexpr bool is_in_absent_block(Address address) {
  return space_of(address) == ir::Space::Shared && area_near(address) == kAbsentArea;
}

// Whose memory a generic address means, and what that block itself calls it.
struct Owned {
  Block* block;
  Address address;
};

// Anything but the shared memory of another window is the block's own, as it is.
[[nodiscard]] inline Owned owner_of(Block& block, Address address) {
  const uint32_t blocks = block.cluster.size;
  if (blocks == 1 || space_of(address) != ir::Space::Shared) return {&block, address};
  const uint32_t rank = area_near(address) / areas_in_window(blocks) - 1;
  if (rank >= blocks) return {&block, address};
  return {block.cluster.blocks[rank], address - window_of_rank(blocks, rank)};
}

// The same place in the block of that rank. Only an access finds out that there is none.
[[nodiscard]] inline Address in_rank(Block& block, Address shared, uint32_t rank) {
  const Address own = owner_of(block, shared).address;
  if (rank < block.cluster.size) return own + window_of_rank(block.cluster.size, rank);
  return kSharedWindow + (kAbsentArea << SharedVariable::kSpacingBits) +
         SharedVariable{.address = static_cast<uint32_t>(own)}.offset();
}

// Makes a cluster of blocks that are about to start, in order of rank.
void join_cluster(std::span<const std::unique_ptr<Block>> blocks);

// Clusters have ranks in the grid as blocks do.
[[nodiscard]] inline Dim3 grid_of_clusters(const LaunchConfig& config) {
  const auto& [x, y, z] = config.cluster;
  return {config.grid.x / x, config.grid.y / y, config.grid.z / z};
}

[[nodiscard]] inline uint64_t cluster_of(const LaunchConfig& config, uint64_t block) {
  const Dim3 place = config.grid.place_of(block);
  const auto& [x, y, z] = config.cluster;
  return grid_of_clusters(config).rank_of({place.x / x, place.y / y, place.z / z});
}

[[nodiscard]] inline uint64_t block_of(const LaunchConfig& config, uint64_t cluster,
                                       uint32_t rank) {
  const Dim3 outer = grid_of_clusters(config).place_of(cluster);
  const Dim3 inner = config.cluster.place_of(rank);
  const auto& [x, y, z] = config.cluster;
  return config.grid.rank_of({outer.x * x + inner.x, outer.y * y + inner.y, outer.z * z + inner.z});
}

// Like Owned, for whoever knows blocks by their ranks in the grid. Outside shared memory `block`
// is 0, whoever asks.
struct Located {
  uint64_t block = 0;
  Address address = 0;
};

[[nodiscard]] inline Located locate(const LaunchConfig& config, uint64_t block, Address address) {
  if (space_of(address) != ir::Space::Shared) return {0, address};
  const auto blocks = static_cast<uint32_t>(config.cluster.count());
  const uint32_t rank = area_near(address) / areas_in_window(blocks) - 1;
  if (blocks == 1 || rank >= blocks) return {block, address};
  return {block_of(config, cluster_of(config, block), rank),
          address - window_of_rank(blocks, rank)};
}

}  // namespace wg::engine
