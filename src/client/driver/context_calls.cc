// The driver's calls about contexts.
#include "client/driver/contexts.h"
#include "client/driver/driver_call.h"
#include "client/refusals.h"

using namespace wg;
using namespace wg::client;

namespace {

// They only choose how the host waits, and the like.
unsigned checked_flags(unsigned flags) {
  const unsigned schedule = flags & CU_CTX_SCHED_MASK;
  require(flags <= CU_CTX_FLAGS_MASK && (schedule & (schedule - 1)) == 0, kUnknownFlags, flags);
  return flags;
}

cudaError_t synchronize(CUcontext context) {
  const OnDevice scope(contexts().live(context).device);
  return cudaDeviceSynchronize();
}

}  // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return driver_call(Needs::Start, context, [&] {
    CUcontext primary = contexts().primary(device).handle;
    contexts().retain(primary);
    return primary;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return driver_call(Needs::Start, [&] { contexts().release(contexts().primary(device).handle); });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return driver_call(Needs::Start, [&] { contexts().reset_primary(device); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return driver_call(Needs::Start, [&] {
    contexts().set_flags(contexts().primary(device).handle, checked_flags(flags));
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return driver_call(Needs::Start, [&] {
    require(flags != nullptr && is_active != nullptr, "a pointer for a result is null");
    const ContextState primary = contexts().primary(device);
    *flags = primary.flags;
    *is_active = primary.is_active() ? 1 : 0;
  });
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* more, unsigned flags, CUdevice device) {
  return driver_call(Needs::Start, context, [&] {
    if (more != nullptr && more->cigParams != nullptr) refuse("a context within a graphics API");
    require(more == nullptr || more->numExecAffinityParams == 0,
            CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY, "the device has no execution affinity");
    CUcontext made = contexts().create(device, checked_flags(flags));
    contexts().push(made);
    return made;
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return driver_call(Needs::Start, [&] {
    require(context != nullptr, "the context is null");
    contexts().destroy(context);
  });
}

CUresult cuCtxAttach(CUcontext* context, unsigned flags) {
  return driver_call(context, [&] {
    require(flags == 0, kUnknownFlags, flags);
    contexts().retain(nullptr);
    return Contexts::current();
  });
}

CUresult cuCtxDetach(CUcontext context) {
  return driver_call([&] {
    require(context == Contexts::current(), CUDA_ERROR_INVALID_CONTEXT, "it is not current");
    contexts().release(context);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return driver_call(Needs::Start, [&] { contexts().push(context); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return driver_call(Needs::Start, [&] {
    CUcontext popped = contexts().pop();
    if (context != nullptr) *context = popped;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return driver_call(Needs::Start, [&] { contexts().replace(context); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return driver_call(Needs::Start, context, Contexts::current);
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return driver_call(Needs::Start, device, [&] { return contexts().live(context).device; });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetFlags(unsigned* flags) {
  return driver_call(flags, [] { return contexts().live(nullptr).flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return driver_call([&] { contexts().set_flags(nullptr, checked_flags(flags)); });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return driver_call(Needs::Start, id, [&] { return number_of(contexts().live(context).handle); });
}

// That of the last change to the layout of contexts.
CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  return driver_call(Needs::Start, version, [&] { return (void)contexts().live(context), 3020; });
}

CUresult cuCtxSynchronize() {
  return driver_call([] { return synchronize(nullptr); });
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
  return driver_call(Needs::Start, [&] { return synchronize(context); });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return same(Needs::Context, cudaDeviceSetLimit, limit, value);
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return same(Needs::Context, cudaDeviceGetLimit, value, limit);
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* config) {
  return same(Needs::Context, cudaDeviceGetCacheConfig, config);
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config) {
  return same(Needs::Context, cudaDeviceSetCacheConfig, config);
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig* config) {
  return driver_call(config, [] {
    return static_cast<CUsharedconfig>(
        session().call(wire::GetSetting{wire::Setting::SharedBankSize}));
  });
}

CUresult cuCtxSetSharedMemConfig(CUsharedconfig config) {
  return driver_call([&] {
    session().call(wire::SetSetting{wire::Setting::SharedBankSize, config});
  });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return same(Needs::Context, cudaDeviceGetStreamPriorityRange, least, greatest);
}

CUresult cuCtxResetPersistingL2Cache() { return driver_call(cudaCtxResetPersistingL2Cache); }

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return driver_call(
      [&] { return cudaDeviceEnablePeerAccess(contexts().live(peer).device, flags); });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return driver_call([&] { return cudaDeviceDisablePeerAccess(contexts().live(peer).device); });
}
