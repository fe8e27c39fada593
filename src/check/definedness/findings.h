// The words for undefined values that matter, and the rule for those that libraries mean to have.
#pragma once

#include "check/marks/flow.h"

namespace wg::check {

// Whether CUB, Thrust or cooperative groups is running there, or is calling what is.
[[nodiscard]] bool is_under_library(const Sites& sites, Site site);
// Those libraries compute on the unwritten parts of their own registers and shared memory, branch
// on the results, and throw them away.
[[nodiscard]] bool is_library_scratch(const Sites& sites, const Source& source);

// Says where in an object of that size the first load was.
[[nodiscard]] std::string offset_note(uint64_t offset, uint64_t size);

// For a shuffle that reads the lane `source`, which is not taking part.
[[nodiscard]] Source absent_lane_source(const LaunchScene& launch, Site site,
                                        engine::ThreadId reader, engine::LaneMask members,
                                        uint32_t source);

[[nodiscard]] report::Finding used_finding(const LaunchScene& launch, const Origins::Trail& trail,
                                           Use use, Site site, engine::ThreadId thread);

// Whether two sources are the same memory, or shuffles of the same kernel, at different places.
[[nodiscard]] bool have_one_cause(const Source& one, const Source& other);

// Computed bytes of an object that the host gets to see.
struct Arrival {
  std::vector<Origins::Trail> trails;  // They have one cause.
  ByteMarks::Found found;
};
// `copy` is null if the host can reach the object itself.
[[nodiscard]] report::Finding arrival_finding(Scene& scene, const Arrival& arrival,
                                              const engine::MemoryObject& object,
                                              const device::Operation* copy);

}  // namespace wg::check
