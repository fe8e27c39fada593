// The findings for a launch that does not end: where its threads are, and what they wait for.
// Call these between runs, or after the last.
#pragma once

#include <string>

#include "check/checker.h"

namespace wg::check {

class LockHolders;
class LoopTrace;

// For a launch whose every thread repeats in the trace, or waits.
[[nodiscard]] report::Finding describe_spin(const LaunchScene& launch, const LoopTrace& trace,
                                            const LockHolders& locks);
// For the launch's fault, in a block whose threads all wait at barriers.
[[nodiscard]] report::Finding describe_deadlock(const LaunchScene& launch);
// For the launch's fault, whose `detail` says which limit the kernel has passed.
[[nodiscard]] report::Finding describe_runaway(const LaunchScene& launch);

// Place::what, where threads read the memory that they wait on.
inline constexpr const char* kPolled = "polled";

}  // namespace wg::check
