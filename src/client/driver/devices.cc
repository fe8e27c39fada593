// The driver's calls about devices.
#include <cstdio>
#include <cstring>

#include "client/driver/driver_call.h"

using namespace wg;
using namespace wg::client;

namespace {

int attribute(CUdevice_attribute which, CUdevice device) {
  int value = 0;
  must(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(which), device));
  return value;
}

cudaDeviceProp properties(CUdevice device) {
  cudaDeviceProp all{};
  must(cudaGetDeviceProperties(&all, device));
  return all;
}

}  // namespace

CUresult cuDeviceGetCount(int* count) { return same(cudaGetDeviceCount, count); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver_call(Needs::Start, device, [&] { return check_device(ordinal), ordinal; });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  return driver_call(Needs::Start, [&] {
    require(name != nullptr && room > 0, "the buffer is null or empty");
    std::snprintf(name, room, "%s", properties(device).name);
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return driver_call(Needs::Start, uuid, [&] { return properties(device).uuid; });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return driver_call(Needs::Start, bytes, [&] { return properties(device).totalGlobalMem; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return driver_call(Needs::Start, value, [&] { return attribute(which, device); });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return driver_call(Needs::Start, major, [&] {
    must(cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device));
    return attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  });
}

CUresult cuDeviceGetProperties(CUdevprop* old, CUdevice device) {
  return driver_call(Needs::Start, old, [&] {
    const cudaDeviceProp p = properties(device);
    return CUdevprop{p.maxThreadsPerBlock,
                     {p.maxThreadsDim[0], p.maxThreadsDim[1], p.maxThreadsDim[2]},
                     {p.maxGridSize[0], p.maxGridSize[1], p.maxGridSize[2]},
                     static_cast<int>(p.sharedMemPerBlock),
                     static_cast<int>(p.totalConstMem),
                     p.warpSize,
                     static_cast<int>(p.memPitch),
                     p.regsPerBlock,
                     attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, device),
                     static_cast<int>(p.textureAlignment)};
  });
}

CUresult cuDeviceGetPCIBusId(char* id, int room, CUdevice device) {
  return same(cudaDeviceGetPCIBusId, id, room, device);
}

CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* id) {
  return same(cudaDeviceGetByPCIBusId, device, id);
}

CUresult cuDeviceGetExecAffinitySupport(int* can, CUexecAffinityType /*type*/, CUdevice device) {
  return driver_call(Needs::Start, can, [&] { return check_device(device), 0; });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return same(cudaDeviceCanAccessPeer, can, device, peer);
}

CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute which, CUdevice from,
                                 CUdevice to) {
  return same(cudaDeviceGetP2PAttribute, value, which, from, to);
}
