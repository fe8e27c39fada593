// Looks for races between operations: kernels, copies and fills in different streams, and the host.
//
// Each one, when it is over, is compared with the earlier ones that CUDA does not order it with. A
// footprint is kept until everything that is still to come is sure to follow it.
#pragma once

#include <deque>
#include <map>

#include "check/races/footprint.h"
#include "check/scene.h"

namespace wg::check {

// Thread-safe.
class StreamRaces {
 public:
  // Past either, the oldest footprint is forgotten, and the summary says so if that mattered.
  static constexpr size_t kMostFootprints = 1 << 13;
  static constexpr size_t kMostBytes = 64 << 20;

  explicit StreamRaces(Scene& scene) : scene_(scene) {}

  void add(Footprint footprint);

 private:
  struct Timeline {
    std::deque<Footprint> footprints;  // Oldest first.
    std::shared_ptr<const device::Operation> forgotten;
  };

  struct Conflict {
    const Footprint* earlier = nullptr;
    const Trail* earlier_trail = nullptr;
    const Trail* later_trail = nullptr;
    Range range;
    bool is_early = false;
  };

  static void compare(Footprint& earlier, Footprint& later, std::vector<Conflict>& conflicts);
  void compare_early(Footprint& later);
  void report(const Conflict& conflict, const Footprint& later, uint64_t count) const;
  void keep(Footprint footprint);
  void drop_oldest(Timeline& timeline);

  Scene& scene_;
  std::mutex mutex_;
  std::map<uint32_t, Timeline> timelines_;
  size_t count_ = 0;
  size_t bytes_ = 0;
};

}  // namespace wg::check
