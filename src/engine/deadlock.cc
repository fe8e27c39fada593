#include "engine/deadlock.h"

#include <algorithm>

namespace wg::engine {
namespace {

// Threads that wait at the same instruction.
struct Waiters {
  CodePlace place;
  uint32_t barrier = 0;
  uint32_t first_thread = 0;
  uint32_t count = 0;
};

std::vector<Waiters> find_waiters(const Block& block) {
  std::vector<Waiters> groups;
  for (const Gang& gang : block.gangs) {
    for (const Path& path : gang.paths) {
      const Code& code = *gang.frames[path.frame].code;
      const CodePlace place{code.function, code.ops[path.op].origin};
      auto group = std::find_if(groups.begin(), groups.end(), [&](const Waiters& known) {
        return known.place == place && known.barrier == path.barrier;
      });
      if (group == groups.end()) group = groups.insert(group, {place, path.barrier, ~0U});
      for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
        for (const uint32_t lane : SetBits(path.lanes[warp])) {
          group->first_thread =
              std::min(group->first_thread, (gang.first_warp + warp) * kLanes + lane);
          ++group->count;
        }
      }
    }
  }
  std::sort(groups.begin(), groups.end(), [](const Waiters& one, const Waiters& other) {
    return one.first_thread < other.first_thread;
  });
  return groups;
}

std::string describe(const Waiters& waiters, const Block& block) {
  if (waiters.barrier == Block::kClusterBarrier) {
    return std::to_string(waiters.count) +
           (waiters.count == 1 ? " thread waits" : " threads wait") +
           " at the cluster's barrier for every thread of the cluster";
  }
  const bool is_named = waiters.barrier < Block::kNamedBarriers;
  std::string text = std::to_string(waiters.count) +
                     (waiters.count == 1 ? " thread waits at " : " threads wait at ") +
                     (is_named ? "barrier " + std::to_string(waiters.barrier) : "wgmma.wait_group");
  if (const ir::LocationId id = waiters.place.get().location; id != ir::kNoLocation) {
    const ir::SourceLocation& at = waiters.place.function->locations[id];
    text += " (" + std::string(at.file.substr(at.file.rfind('/') + 1)) + ":" +
            std::to_string(at.line) + ")";
  }
  const uint32_t expected = block.barriers[waiters.barrier].expected_warps;
  return text + " for " +
         (expected == 0 ? "the whole block" : std::to_string(expected * kLanes) + " threads");
}

}  // namespace

Fault describe_deadlock(const LaunchContext& launch, Block& block) {
  const std::vector<Waiters> groups = find_waiters(block);
  const ThreadView first(launch, block, groups.front().first_thread);
  Fault fault{Fault::Kind::Deadlock, first.id(), first.stack()};
  for (const Waiters& waiters : groups) {
    fault.detail += (fault.detail.empty() ? "" : "; ") + describe(waiters, block);
  }
  return fault;
}

}  // namespace wg::engine
