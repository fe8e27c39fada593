#include "device/architecture.h"

#include <cuda.h>
#include <driver_types.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <initializer_list>

#include "engine/address_space.h"
#include "engine/geometry.h"
#include "error/error.h"

namespace wg::device {
namespace {

constexpr Architecture kArchitectures[] = {
    {75, 40, 1024, 16, 64, 4, 16},        // T4
    {80, 108, 2048, 32, 164, 40, 80},     // A100
    {86, 82, 1536, 16, 100, 6, 24},       // RTX 3090
    {87, 16, 1536, 16, 164, 4, 64},       // AGX Orin
    {88, 12, 1536, 16, 100, 1, 12},       // A small sm_86
    {89, 128, 1536, 24, 100, 72, 24},     // RTX 4090
    {90, 132, 2048, 32, 228, 50, 80},     // H100
    {100, 148, 2048, 32, 228, 126, 180},  // B200
    {103, 148, 2048, 32, 228, 126, 270},  // B300
    {110, 20, 1536, 24, 228, 32, 128},    // AGX Thor
    {120, 170, 1536, 24, 100, 96, 32},    // RTX 5090
    {121, 48, 1536, 24, 100, 24, 128},    // GB10
};

using Values = std::initializer_list<std::pair<cudaDeviceAttr, int>>;

// An attribute that is in no list is 0, so what Warpglass lacks (such as access to
// pageable memory) is reported as missing.
constexpr Values kFixedValues = {
    {cudaDevAttrMaxThreadsPerBlock, engine::kMaxBlockThreads},
    {cudaDevAttrMaxBlockDimX, kMaxBlock.x},
    {cudaDevAttrMaxBlockDimY, kMaxBlock.y},
    {cudaDevAttrMaxBlockDimZ, kMaxBlock.z},
    {cudaDevAttrMaxGridDimX, kMaxGrid.x},
    {cudaDevAttrMaxGridDimY, kMaxGrid.y},
    {cudaDevAttrMaxGridDimZ, kMaxGrid.z},
    {cudaDevAttrMaxSharedMemoryPerBlock, kUsualSharedPerBlock},
    {cudaDevAttrTotalConstantMemory, 64 << 10},
    {cudaDevAttrWarpSize, engine::kLanes},
    {cudaDevAttrMaxPitch, 0x7FFF'FFFF},
    {cudaDevAttrMaxRegistersPerBlock, kRegistersPerMultiprocessor},
    {cudaDevAttrMaxRegistersPerMultiprocessor, kRegistersPerMultiprocessor},
    {cudaDevAttrClockRate, 1'000'000},
    {cudaDevAttrMemoryClockRate, 2'619'000},
    {cudaDevAttrGlobalMemoryBusWidth, 5120},
    {cudaDevAttrTextureAlignment, 512},
    {cudaDevAttrTexturePitchAlignment, 32},
    {cudaDevAttrSurfaceAlignment, 512},
    {cudaDevAttrPciBusId, 1},
    {cudaDevAttrAsyncEngineCount, 3},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
    {cudaDevAttrMemSyncDomainCount, 1},
    {cudaDevAttrNumaId, -1},
    {cudaDevAttrMemoryPoolSupportedHandleTypes, cudaMemHandleTypePosixFileDescriptor},
};

constexpr Values kImageLimits = {
    {cudaDevAttrMaxTexture1DWidth, 131072},
    {cudaDevAttrMaxTexture1DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture1DLinearWidth, 1 << 28},
    {cudaDevAttrMaxTexture2DWidth, 131072},
    {cudaDevAttrMaxTexture2DHeight, 65536},
    {cudaDevAttrMaxTexture2DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture2DMipmappedHeight, 32768},
    {cudaDevAttrMaxTexture2DLinearWidth, 131072},
    {cudaDevAttrMaxTexture2DLinearHeight, 65000},
    {cudaDevAttrMaxTexture2DLinearPitch, 2097120},
    {cudaDevAttrMaxTexture2DGatherWidth, 32768},
    {cudaDevAttrMaxTexture2DGatherHeight, 32768},
    {cudaDevAttrMaxTexture3DWidth, 16384},
    {cudaDevAttrMaxTexture3DHeight, 16384},
    {cudaDevAttrMaxTexture3DDepth, 16384},
    {cudaDevAttrMaxTexture3DWidthAlt, 8192},
    {cudaDevAttrMaxTexture3DHeightAlt, 8192},
    {cudaDevAttrMaxTexture3DDepthAlt, 32768},
    {cudaDevAttrMaxTextureCubemapWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
    {cudaDevAttrMaxTexture2DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
    {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
    {cudaDevAttrMaxTextureCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxSurface1DWidth, 32768},
    {cudaDevAttrMaxSurface2DWidth, 131072},
    {cudaDevAttrMaxSurface2DHeight, 65536},
    {cudaDevAttrMaxSurface3DWidth, 16384},
    {cudaDevAttrMaxSurface3DHeight, 16384},
    {cudaDevAttrMaxSurface3DDepth, 16384},
    {cudaDevAttrMaxSurface1DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
    {cudaDevAttrMaxSurface2DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
    {cudaDevAttrMaxSurface2DLayeredLayers, 2048},
    {cudaDevAttrMaxSurfaceCubemapWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046},
};

constexpr cudaDeviceAttr kFeatures[] = {
    cudaDevAttrGpuOverlap,
    cudaDevAttrCanMapHostMemory,
    cudaDevAttrConcurrentKernels,
    cudaDevAttrUnifiedAddressing,
    cudaDevAttrStreamPrioritiesSupported,
    cudaDevAttrGlobalL1CacheSupported,
    cudaDevAttrLocalL1CacheSupported,
    cudaDevAttrManagedMemory,
    cudaDevAttrConcurrentManagedAccess,
    cudaDevAttrComputePreemptionSupported,
    cudaDevAttrCanUseHostPointerForRegisteredMem,
    cudaDevAttrCooperativeLaunch,
    cudaDevAttrHostRegisterSupported,
    cudaDevAttrHostRegisterReadOnlySupported,
    cudaDevAttrMemoryPoolsSupported,
    cudaDevAttrIpcEventSupport,
};

}  // namespace

uint64_t machine_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

uint64_t Architecture::total_memory() const {
  return std::min(static_cast<uint64_t>(memory_gib) << 30, machine_memory());
}

std::span<const Architecture> architectures() { return kArchitectures; }

const Architecture& architecture(uint32_t number) {
  std::string known;
  for (const Architecture& each : kArchitectures) {
    if (each.number == number) return each;
    known += fmt::format(" sm_{}", each.number);
  }
  throw InputError(fmt::format("cannot present an sm_{} device.\n  Choose from:{}", number, known));
}

wire::DeviceDescription describe(const Architecture& architecture) {
  const int number = static_cast<int>(architecture.number);
  const int l2_bytes = architecture.l2_mib << 20;
  const Values own_values = {
      {cudaDevAttrComputeCapabilityMajor, number / 10},
      {cudaDevAttrComputeCapabilityMinor, number % 10},
      {cudaDevAttrMultiProcessorCount, architecture.multiprocessors},
      {cudaDevAttrMaxThreadsPerMultiProcessor, architecture.threads_per_multiprocessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, architecture.blocks_per_multiprocessor},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, architecture.shared_per_multiprocessor()},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, architecture.most_shared_per_block()},
      {cudaDevAttrReservedSharedMemoryPerBlock, architecture.reserved_shared_per_block()},
      {cudaDevAttrClusterLaunch, architecture.has_clusters()},
      {cudaDevAttrL2CacheSize, l2_bytes},
      {cudaDevAttrMaxPersistingL2CacheSize, number >= 80 ? l2_bytes / 8 * 5 : 0},
      {cudaDevAttrMaxAccessPolicyWindowSize, number >= 80 ? 128 << 20 : 0},
  };
  std::vector<int32_t> attributes(cudaDevAttrMax);
  for (const Values& values : {kFixedValues, kImageLimits, own_values}) {
    for (const auto& [attribute, value] : values) attributes[attribute] = value;
  }
  for (const cudaDeviceAttr feature : kFeatures) attributes[feature] = 1;
  // Only the driver has names for these.
  attributes[CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED] = architecture.has_clusters() ? 1 : 0;
  attributes[CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS] = 1;
  attributes[CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR] = 1;
  attributes[CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = 1;
  attributes[CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED] = 1;
  attributes[CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED] = number >= 80 ? 1 : 0;
  return {fmt::format("Warpglass software GPU (sm_{})", number), architecture.total_memory(),
          std::move(attributes), engine::kAddressSpaceBegin, engine::kAddressSpaceEnd};
}

}  // namespace wg::device
