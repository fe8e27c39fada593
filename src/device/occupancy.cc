#include "device/occupancy.h"

#include <cuda_occupancy.h>

#include <algorithm>

#include "engine/geometry.h"
#include "error/error.h"

namespace wg::device {
namespace {

// Of threads or registers. NVIDIA's arithmetic overflows on far more.
constexpr int kTooMany = 2 * engine::kMaxBlockThreads;

cudaOccDeviceProp occupancy_properties(const Architecture& architecture) {
  cudaOccDeviceProp properties;
  properties.computeMajor = static_cast<int>(architecture.number / 10);
  properties.computeMinor = static_cast<int>(architecture.number % 10);
  properties.maxThreadsPerBlock = engine::kMaxBlockThreads;
  properties.maxThreadsPerMultiprocessor = architecture.threads_per_multiprocessor;
  properties.regsPerBlock = kRegistersPerMultiprocessor;
  properties.regsPerMultiprocessor = kRegistersPerMultiprocessor;
  properties.warpSize = engine::kLanes;
  properties.sharedMemPerBlock = kUsualSharedPerBlock;
  properties.sharedMemPerMultiprocessor = architecture.shared_per_multiprocessor();
  properties.numSms = architecture.multiprocessors;
  properties.sharedMemPerBlockOptin = architecture.most_shared_per_block();
  properties.reservedSharedMemPerBlock = architecture.reserved_shared_per_block();
  return properties;
}

Occupancy::Limiter limiter_of(unsigned factors) {
  using enum Occupancy::Limiter;
  if ((factors & OCC_LIMIT_WARPS) != 0) return Warps;
  if ((factors & OCC_LIMIT_BLOCKS) != 0) return Blocks;
  if ((factors & OCC_LIMIT_REGISTERS) != 0) return Registers;
  return (factors & OCC_LIMIT_SHARED_MEMORY) != 0 ? SharedMemory : Blocks;
}

}  // namespace

std::optional<Occupancy> occupancy(const Architecture& architecture, const BlockNeeds& needs) {
  const cudaOccDeviceProp properties = occupancy_properties(architecture);
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = engine::kMaxBlockThreads;
  function.numRegs =
      std::min(static_cast<int>(needs.registers.value_or(kAssumedRegisters)), kTooMany);
  function.sharedSizeBytes = needs.static_shared;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = needs.dynamic_shared;
  function.numBlockBarriers = 1;
  cudaOccDeviceState state;
  state.carveoutConfig = needs.shared_carveout;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function, &state,
                                              std::min(static_cast<int>(needs.threads), kTooMany),
                                              needs.dynamic_shared) != CUDA_OCC_SUCCESS) {
    return std::nullopt;
  }
  return Occupancy{static_cast<uint32_t>(result.activeBlocksPerMultiprocessor),
                   limiter_of(result.limitingFactors)};
}

int shared_granularity(const Architecture& architecture) {
  const cudaOccDeviceProp properties = occupancy_properties(architecture);
  int step = 0;
  const cudaOccError status = cudaOccSMemAllocationGranularity(&step, &properties);
  WG_INVARIANT(status == CUDA_OCC_SUCCESS);
  return step;
}

}  // namespace wg::device
