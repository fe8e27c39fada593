#include "device/cluster_rules.h"

#include <driver_types.h>

#include <algorithm>

#include "engine/block.h"

namespace wg::device {
namespace {

using wire::require;

constexpr uint32_t kPortableBlocks = 8;
// A cluster takes a multiprocessor for each of its blocks, all from one group. These are the
// groups that one H100's answers imply; other devices repeat them or stop short.
constexpr int kGroups[] = {18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2};
constexpr int kMostBlocksOnMultiprocessor = 8;

}  // namespace

ClusterRules::ClusterRules(const ir::ClusterBounds& compiled, const Architecture& architecture)
    : compiled_(compiled), architecture_(architecture) {
  reset_attributes();
}

void ClusterRules::reset_attributes() {
  const auto& [x, y, z] = compiled_.required;
  attributes_ = {.must_be_set = compiled_.is_needed ? 1 : 0,
                 .width = static_cast<int32_t>(x),
                 .height = static_cast<int32_t>(y),
                 .depth = static_cast<int32_t>(z)};
}

bool ClusterRules::set_attribute(uint32_t which, int32_t value) {
  const auto set_side = [&](int32_t& side) {
    require(compiled_.required[0] == 0 || side == value,
            "the kernel was compiled with other __cluster_dims__");
    require(value >= 0, "a cluster's size cannot be negative");
    side = value;
  };
  switch (which) {
    case cudaFuncAttributeRequiredClusterWidth:
      return set_side(attributes_.width), true;
    case cudaFuncAttributeRequiredClusterHeight:
      return set_side(attributes_.height), true;
    case cudaFuncAttributeRequiredClusterDepth:
      return set_side(attributes_.depth), true;
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
      attributes_.allows_large = value;
      return true;
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
      require(value >= 0 && value <= cudaClusterSchedulingPolicyLoadBalancing,
              "there is no scheduling policy ", value);
      attributes_.policy = value;
      return true;
    default:
      return false;
  }
}

uint32_t ClusterRules::most_blocks() const {
  const uint32_t most = std::max(largest_cluster(1), 1);
  return compiled_.most_blocks == 0 ? most : std::min(most, compiled_.most_blocks);
}

std::optional<wire::Size3> ClusterRules::cluster_for(const wire::Launch& launch) const {
  constexpr wire::Size3 kNone{0, 0, 0};
  constexpr auto kError = cudaErrorInvalidClusterSize;
  const wire::Size3 required{static_cast<uint32_t>(attributes_.width),
                             static_cast<uint32_t>(attributes_.height),
                             static_cast<uint32_t>(attributes_.depth)};
  const wire::Size3 size = launch.cluster == kNone ? required : launch.cluster;
  if (size == kNone) {
    require(attributes_.must_be_set == 0, kError, "the kernel needs a size of cluster");
    return std::nullopt;
  }
  const auto [x, y, z] = size;
  require(required == kNone || size == required, kError, "the kernel needs clusters of (",
          required.x, ",", required.y, ",", required.z, ") blocks");
  require(x != 0 && y != 0 && z != 0, kError, "a side of the cluster is 0");
  const uint32_t most = most_blocks();
  require(std::max({x, y, z}) <= most && x * y * z <= most, kError, "cluster of (", x, ",", y, ",",
          z, ") blocks; the limit is ", most,
          most == kPortableBlocks && attributes_.allows_large == 0
              ? ", unless cudaFuncAttributeNonPortableClusterSizeAllowed is set"
              : "");
  const wire::Size3 grid = launch.grid;
  require(grid.x % x == 0 && grid.y % y == 0 && grid.z % z == 0, kError, "grid of (", grid.x, ",",
          grid.y, ",", grid.z, ") blocks is no whole number of clusters of (", x, ",", y, ",", z,
          ")");
  return size;
}

int ClusterRules::resident_clusters(uint64_t blocks, int each) const {
  int clusters = 0;
  for (int i = 0, left = architecture_.multiprocessors; left > 0; ++i) {
    const int group = std::min(left, kGroups[i % std::size(kGroups)]);
    left -= group;
    if (group >= static_cast<int>(blocks))
      clusters += group * std::min(each, kMostBlocksOnMultiprocessor) / static_cast<int>(blocks);
  }
  return clusters;
}

int ClusterRules::largest_cluster(int each) const {
  if (each == 0 || !architecture_.has_clusters()) return 0;
  return attributes_.allows_large != 0 ? engine::Membership::kMostBlocks : kPortableBlocks;
}

}  // namespace wg::device
