// A kernel's attributes as the runtime gives them, to the host and to kernels alike.
#pragma once

#include <driver_types.h>

#include <span>

#include "wire/messages.h"

namespace wg::wire {

[[nodiscard]] inline cudaFuncAttributes function_attributes(const KernelAttributes& own,
                                                            std::span<const int32_t> device) {
  return {.sharedSizeBytes = own.shared_bytes,
          .constSizeBytes = own.constant_bytes,
          .localSizeBytes = own.local_bytes,
          .maxThreadsPerBlock = own.max_threads,
          .numRegs = own.registers,
          .ptxVersion = own.ptx_architecture,
          .binaryVersion = device[cudaDevAttrComputeCapabilityMajor] * 10 +
                           device[cudaDevAttrComputeCapabilityMinor],
          .maxDynamicSharedSizeBytes = own.max_dynamic_shared_bytes,
          .preferredShmemCarveout = own.shared_carveout,
          .clusterDimMustBeSet = own.cluster.must_be_set,
          .requiredClusterWidth = own.cluster.width,
          .requiredClusterHeight = own.cluster.height,
          .requiredClusterDepth = own.cluster.depth,
          .clusterSchedulingPolicyPreference = own.cluster.policy,
          .nonPortableClusterSizeAllowed = own.cluster.allows_large};
}

}  // namespace wg::wire
