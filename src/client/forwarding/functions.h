// The driver's kernels, by their handles, and the two forms of their arguments.
#pragma once

#include <optional>
#include <vector>

#include "client/forwarding/holdings.h"

namespace wg::client::forwarding {

// For a CUfunction or a CUkernel. The result has its parameters.
[[nodiscard]] Function describe(uint64_t handle);

// Lays out arguments that are given in either of the driver's ways. Nothing if they are not all
// there, which is for the driver to refuse.
[[nodiscard]] std::optional<wire::Bytes> gather(const std::vector<Parameter>& parameters,
                                                void** pointers, void** extra);
// A pointer to each of the arguments, which are first made long enough.
[[nodiscard]] std::vector<std::byte*> scatter(uint64_t function, wire::Bytes& arguments);

[[nodiscard]] wire::Error start_kernel(const fwd::Start& start);

}  // namespace wg::client::forwarding
