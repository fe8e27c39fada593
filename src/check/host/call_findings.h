// Findings for calls that fail, and for host code that faults on the device's addresses.
#pragma once

#include "check/host/process_scene.h"

namespace wg::check {

// `call` may be null. A failure with no error is a call that succeeds against CUDA's rules: by an
// argument, or as the launch of a graph whose copy has an end in a dead frame of the stack.
[[nodiscard]] report::Finding failure_finding(ProcessScene& scene, const wire::CallFailed& failure,
                                              const device::HostCall* call);

[[nodiscard]] report::Finding fault_finding(ProcessScene& scene, const wire::HostAccess& fault,
                                            const device::HostCall* call);

}  // namespace wg::check
