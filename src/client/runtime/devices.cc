// The runtime's calls that choose, configure and reset the device.
#include <cuda_profiler_api.h>

#include <cstdio>

#include "client/allocations.h"
#include "client/api_call.h"
#include "client/handles.h"
#include "client/launcher.h"
#include "wire/device_identity.h"

using namespace wg;
using namespace wg::client;

namespace {

thread_local bool has_chosen = false;  // By cudaSetDevice.

template <class T>
cudaError_t get_setting(T* value, wire::Setting setting) {
  return api_call(value, [&] { return static_cast<T>(session().call(wire::GetSetting{setting})); });
}

cudaError_t set_setting(wire::Setting setting, uint64_t value) {
  return api_call([&] { session().call(wire::SetSetting{setting, value}); });
}

wire::Setting setting_of(cudaLimit limit) {
  const auto setting = static_cast<wire::Setting>(limit);
  return setting < wire::Setting::DeviceFlags ? setting : wire::Setting{UINT32_MAX};
}

int pci_bus(int device) { return wire::pci_bus_of(id_of_device(device)); }

cudaError_t switch_profiler(bool is_on) {
  return api_call([&] {
    stopwatch::on_switch(is_on);
    session();
  });
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return api_call(count, [&] { return *count = 0, device_count(); });
}

cudaError_t cudaGetDevice(int* device) {
  return api_call(device, [] { return session(), current_device; });
}

// The devices are all alike.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) {
  return api_call(device, [] { return session(), 0; });
}

cudaError_t cudaSetDevice(int device) {
  return api_call([&] {
    check_device(device);
    current_device = device;
    has_chosen = true;
  });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return api_call([&] {
    require(count == 0 || (count > 0 && devices != nullptr),
            "the count is negative, or the list is null");
    for (int i = 0; i < count; ++i) check_device(devices[i]);
    if (count != 0 && !has_chosen) current_device = devices[0];
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return api_call([&] {
    const OnDevice named(device);
    return flags == cudaInitDeviceFlagsAreValid ? cudaSetDeviceFlags(device_flags) : cudaSuccess;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return set_setting(wire::Setting::DeviceFlags, flags);
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api_call(flags, [] {
    return session().call(wire::GetSetting{wire::Setting::DeviceFlags}) | cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return get_setting(value, setting_of(limit));
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api_call([&] {
    if (capture::has_ever_begun) capture::check_unsafe_call();
    session().call(wire::SetSetting{setting_of(limit), value});
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return get_setting(config, wire::Setting::CacheConfig);
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) {
  return set_setting(wire::Setting::CacheConfig, config);
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return get_setting(config, wire::Setting::SharedBankSize);
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  return set_setting(wire::Setting::SharedBankSize, config);
}

cudaError_t cudaDeviceSynchronize() {
  return api_call([] { session().call(wire::Synchronize{wire::Scope::Device}); });
}

cudaError_t cudaDeviceReset() {
  return api_call([] {
    session().call(wire::Reset{});
    allocations().remove_all_but_variables();
    handles().clear();
    launcher().forget_accepted();
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int room, int device) {
  return api_call([&] {
    check_device(device);
    require(id != nullptr && room > 0, "the buffer is null or empty");
    require(std::snprintf(id, room, "0000:%02X:00.0", pci_bus(device)) < room, "the buffer has ",
            room, " bytes; it needs 13");
  });
}

// "[domain:]bus:device[.function]"
cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* id) {
  return api_call(device, [&] {
    unsigned parts[3] = {};
    require(id != nullptr, "the id is null");
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): eight digits always fit.
    const int count = std::sscanf(id, "%8x:%8x:%8x", parts, parts + 1, parts + 2);
    require(count >= 2, "the id is not of the form [domain:]bus:device[.function]");
    for (int each = 0; each < device_count(); ++each) {
      if ((count == 2 || parts[0] == 0) && static_cast<int>(parts[count - 2]) == pci_bus(each) &&
          parts[count - 1] == 0) {
        return each;
      }
    }
    wire::reject(cudaErrorInvalidDevice, "no device has that id");
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return api_call(version, [] { return CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaProfilerStart() { return switch_profiler(true); }
cudaError_t cudaProfilerStop() { return switch_profiler(false); }

// There is no cache to reset.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return api_call([] { session(); });
}
