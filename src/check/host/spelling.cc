#include "check/host/spelling.h"

#include "wire/driver_result.h"

namespace wg::check {
namespace {

// A part of the name of a function that makes something, and the two APIs' functions that end it.
constexpr std::array<const char*, 3> kImageFunctions[] = {
    {"Mipmapped", "cudaFreeMipmappedArray", "cuMipmappedArrayDestroy"},
    {"Array", "cudaFreeArray", "cuArrayDestroy"},
    {"Tex", "cudaDestroyTextureObject", "cuTexObjectDestroy"},
    {"Surf", "cudaDestroySurfaceObject", "cuSurfObjectDestroy"},
};

}  // namespace

bool is_drivers(std::string_view function) {
  return function.starts_with("cu") && !function.starts_with("cuda") &&
         !function.starts_with("cublas") && !function.starts_with("curand");
}

bool is_reset(std::string_view function) {
  return function == "cudaDeviceReset" || function == "cuCtxDestroy" || function == "cuCtxDetach" ||
         function.starts_with("cuDevicePrimaryCtx");
}

std::string driver_error_name(wire::Error error) {
  switch (wire::driver_result(error)) {
#define WG_NAME(name)     \
  case CUDA_ERROR_##name: \
    return "CUDA_ERROR_" #name;
    WG_NAME(INVALID_VALUE)
    WG_NAME(OUT_OF_MEMORY)
    WG_NAME(NOT_INITIALIZED)
    WG_NAME(INVALID_DEVICE)
    WG_NAME(INVALID_IMAGE)
    WG_NAME(INVALID_CONTEXT)
    WG_NAME(UNSUPPORTED_LIMIT)
    WG_NAME(INVALID_PTX)
    WG_NAME(FILE_NOT_FOUND)
    WG_NAME(INVALID_HANDLE)
    WG_NAME(ILLEGAL_STATE)
    WG_NAME(NOT_FOUND)
    WG_NAME(LAUNCH_OUT_OF_RESOURCES)
    WG_NAME(CONTEXT_IS_DESTROYED)
    WG_NAME(HOST_MEMORY_ALREADY_REGISTERED)
    WG_NAME(HOST_MEMORY_NOT_REGISTERED)
    WG_NAME(COOPERATIVE_LAUNCH_TOO_LARGE)
    WG_NAME(NOT_PERMITTED)
    WG_NAME(NOT_SUPPORTED)
#undef WG_NAME
  }
  return "error " + std::to_string(error);
}

std::string freeing_function(const device::Allocation& allocation) {
  using enum device::Allocation::Kind;
  const std::string function = allocation.call ? allocation.call->function : "";
  if (function == "cuMemSetAccess") return "cuMemUnmap";
  for (const auto& [made, runtimes, drivers] : kImageFunctions) {
    if (function.find(made) != std::string::npos) return is_drivers(function) ? drivers : runtimes;
  }
  const std::string prefix = is_drivers(function) ? "cuMem" : "cuda";
  if (allocation.kind == Registered) return prefix + "HostUnregister";
  if (allocation.kind == Pinned) return prefix + "FreeHost";
  return prefix + (allocation.is_stream_ordered ? "FreeAsync" : "Free");
}

}  // namespace wg::check
