// The runtime's two views of the device's table of attributes.
#include <cstring>

#include "client/api_call.h"
#include "wire/device_identity.h"

using namespace wg::client;

namespace {

// A field that is not set here stands for something that Warpglass lacks, and is 0.
void add_image_limits(cudaDeviceProp& p, const std::vector<int32_t>& attribute) {
  const auto set = [&](int* limits, std::initializer_list<cudaDeviceAttr> names) {
    for (const cudaDeviceAttr name : names) *limits++ = attribute[name];
  };
  set(&p.maxTexture1D, {cudaDevAttrMaxTexture1DWidth});
  set(&p.maxTexture1DMipmap, {cudaDevAttrMaxTexture1DMipmappedWidth});
  set(p.maxTexture2D, {cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight});
  set(p.maxTexture2DMipmap,
      {cudaDevAttrMaxTexture2DMipmappedWidth, cudaDevAttrMaxTexture2DMipmappedHeight});
  set(p.maxTexture2DLinear,
      {cudaDevAttrMaxTexture2DLinearWidth, cudaDevAttrMaxTexture2DLinearHeight,
       cudaDevAttrMaxTexture2DLinearPitch});
  set(p.maxTexture2DGather,
      {cudaDevAttrMaxTexture2DGatherWidth, cudaDevAttrMaxTexture2DGatherHeight});
  set(p.maxTexture3D,
      {cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight, cudaDevAttrMaxTexture3DDepth});
  set(p.maxTexture3DAlt, {cudaDevAttrMaxTexture3DWidthAlt, cudaDevAttrMaxTexture3DHeightAlt,
                          cudaDevAttrMaxTexture3DDepthAlt});
  set(&p.maxTextureCubemap, {cudaDevAttrMaxTextureCubemapWidth});
  set(p.maxTexture1DLayered,
      {cudaDevAttrMaxTexture1DLayeredWidth, cudaDevAttrMaxTexture1DLayeredLayers});
  set(p.maxTexture2DLayered,
      {cudaDevAttrMaxTexture2DLayeredWidth, cudaDevAttrMaxTexture2DLayeredHeight,
       cudaDevAttrMaxTexture2DLayeredLayers});
  set(p.maxTextureCubemapLayered,
      {cudaDevAttrMaxTextureCubemapLayeredWidth, cudaDevAttrMaxTextureCubemapLayeredLayers});
  set(&p.maxSurface1D, {cudaDevAttrMaxSurface1DWidth});
  set(p.maxSurface2D, {cudaDevAttrMaxSurface2DWidth, cudaDevAttrMaxSurface2DHeight});
  set(p.maxSurface3D,
      {cudaDevAttrMaxSurface3DWidth, cudaDevAttrMaxSurface3DHeight, cudaDevAttrMaxSurface3DDepth});
  set(p.maxSurface1DLayered,
      {cudaDevAttrMaxSurface1DLayeredWidth, cudaDevAttrMaxSurface1DLayeredLayers});
  set(p.maxSurface2DLayered,
      {cudaDevAttrMaxSurface2DLayeredWidth, cudaDevAttrMaxSurface2DLayeredHeight,
       cudaDevAttrMaxSurface2DLayeredLayers});
  set(&p.maxSurfaceCubemap, {cudaDevAttrMaxSurfaceCubemapWidth});
  set(p.maxSurfaceCubemapLayered,
      {cudaDevAttrMaxSurfaceCubemapLayeredWidth, cudaDevAttrMaxSurfaceCubemapLayeredLayers});
}

cudaDeviceProp properties_of(const wg::wire::DeviceDescription& device, int id) {
  const std::vector<int32_t>& attribute = device.attributes;
  cudaDeviceProp p{};
  device.name.copy(p.name, sizeof p.name - 1);
  std::memcpy(p.uuid.bytes, wg::wire::uuid_of(id).data(), sizeof p.uuid.bytes);
  p.totalGlobalMem = device.total_memory;
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = attribute[cudaDevAttrMaxBlockDimX + axis];
    p.maxGridSize[axis] = attribute[cudaDevAttrMaxGridDimX + axis];
  }
  p.major = attribute[cudaDevAttrComputeCapabilityMajor];
  p.minor = attribute[cudaDevAttrComputeCapabilityMinor];
  p.multiProcessorCount = attribute[cudaDevAttrMultiProcessorCount];
  p.warpSize = attribute[cudaDevAttrWarpSize];
  p.maxThreadsPerBlock = attribute[cudaDevAttrMaxThreadsPerBlock];
  p.maxThreadsPerMultiProcessor = attribute[cudaDevAttrMaxThreadsPerMultiProcessor];
  p.maxBlocksPerMultiProcessor = attribute[cudaDevAttrMaxBlocksPerMultiprocessor];
  p.regsPerBlock = attribute[cudaDevAttrMaxRegistersPerBlock];
  p.regsPerMultiprocessor = attribute[cudaDevAttrMaxRegistersPerMultiprocessor];

  p.sharedMemPerBlock = attribute[cudaDevAttrMaxSharedMemoryPerBlock];
  p.sharedMemPerBlockOptin = attribute[cudaDevAttrMaxSharedMemoryPerBlockOptin];
  p.sharedMemPerMultiprocessor = attribute[cudaDevAttrMaxSharedMemoryPerMultiprocessor];
  p.reservedSharedMemPerBlock = attribute[cudaDevAttrReservedSharedMemoryPerBlock];
  p.totalConstMem = attribute[cudaDevAttrTotalConstantMemory];
  p.memPitch = attribute[cudaDevAttrMaxPitch];
  p.memoryBusWidth = attribute[cudaDevAttrGlobalMemoryBusWidth];
  p.textureAlignment = attribute[cudaDevAttrTextureAlignment];
  p.texturePitchAlignment = attribute[cudaDevAttrTexturePitchAlignment];
  p.surfaceAlignment = attribute[cudaDevAttrSurfaceAlignment];
  add_image_limits(p, attribute);
  p.l2CacheSize = attribute[cudaDevAttrL2CacheSize];
  p.persistingL2CacheMaxSize = attribute[cudaDevAttrMaxPersistingL2CacheSize];
  p.accessPolicyMaxWindowSize = attribute[cudaDevAttrMaxAccessPolicyWindowSize];

  p.pciBusID = wg::wire::pci_bus_of(id);
  p.deviceNumaId = attribute[cudaDevAttrNumaId];
  p.asyncEngineCount = attribute[cudaDevAttrAsyncEngineCount];
  p.canMapHostMemory = attribute[cudaDevAttrCanMapHostMemory];
  p.concurrentKernels = attribute[cudaDevAttrConcurrentKernels];
  p.unifiedAddressing = attribute[cudaDevAttrUnifiedAddressing];
  p.streamPrioritiesSupported = attribute[cudaDevAttrStreamPrioritiesSupported];
  p.globalL1CacheSupported = attribute[cudaDevAttrGlobalL1CacheSupported];
  p.localL1CacheSupported = attribute[cudaDevAttrLocalL1CacheSupported];
  p.managedMemory = attribute[cudaDevAttrManagedMemory];
  p.concurrentManagedAccess = attribute[cudaDevAttrConcurrentManagedAccess];
  p.computePreemptionSupported = attribute[cudaDevAttrComputePreemptionSupported];
  p.canUseHostPointerForRegisteredMem = attribute[cudaDevAttrCanUseHostPointerForRegisteredMem];
  p.cooperativeLaunch = attribute[cudaDevAttrCooperativeLaunch];
  p.clusterLaunch = attribute[cudaDevAttrClusterLaunch];
  p.hostRegisterSupported = attribute[cudaDevAttrHostRegisterSupported];
  p.hostRegisterReadOnlySupported = attribute[cudaDevAttrHostRegisterReadOnlySupported];
  p.memoryPoolsSupported = attribute[cudaDevAttrMemoryPoolsSupported];
  p.memoryPoolSupportedHandleTypes = attribute[cudaDevAttrMemoryPoolSupportedHandleTypes];
  p.ipcEventSupported = attribute[cudaDevAttrIpcEventSupport];
  return p;
}

}  // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return api_call(properties,
                  [&] { return properties_of(session().device(), id_of_device(device)); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_call(value, [&] {
    check_device(device);
    const std::vector<int32_t>& attributes = session().device().attributes;
    require(attribute > 0 && static_cast<size_t>(attribute) < attributes.size(),
            "there is no attribute ", static_cast<int>(attribute));
    if (attribute == cudaDevAttrPciBusId) return wg::wire::pci_bus_of(id_of_device(device));
    return attributes[attribute];
  });
}
