// The words for undefined values that matter.
#pragma once

#include "check/marks/flow.h"

namespace wg::check {

// Says where in an object of that size the first load was.
[[nodiscard]] std::string offset_note(uint64_t offset, uint64_t size);

// For a shuffle that reads the lane `source`, which is not taking part.
[[nodiscard]] Source absent_lane_source(const LaunchScene& launch, Site site,
                                        engine::ThreadId reader, engine::LaneMask members,
                                        uint32_t source);

[[nodiscard]] report::Finding used_finding(const LaunchScene& launch, const Origins::Trail& trail,
                                           Use use, Site site, engine::ThreadId thread);

// Whether two sources are the same memory, or shuffles or divisions of one kernel, at different
// places.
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
