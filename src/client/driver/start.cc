// The driver's calls that need no context or device: its start, its entry points and its errors.
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>

#include "client/compilers/hooks.h"
#include "client/driver/contexts.h"
#include "client/driver/driver_call.h"
#include "client/entry_points.h"
#include "client/object_file.h"
#include "client/refusals.h"
#include "wire/vendor_libraries.h"

using namespace wg;
using namespace wg::client;

namespace {

const char* name_of(CUresult error) {
  switch (error) {
#define WG_ERROR(name) \
  case name:           \
    return #name;
#include "driver_errors.inc"
  }
  return nullptr;
}

CUresult give_text(const char** result, const char* text) {
  if (result != nullptr) *result = text;
  return result != nullptr && text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// The runtime's flags and results have the same numbers. A name that is not there is no error.
void look_up(const char* name, void** function, uint64_t release, uint64_t flags,
             CUdriverProcAddressQueryResult* status) {
  require(name != nullptr && function != nullptr, "the name or the pointer for the result is null");
  require(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, kUnknownFlags, flags);
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ||
                          (flags == CU_GET_PROC_ADDRESS_DEFAULT && wg_per_thread_call);
  const DriverEntryPoint found =
      find_driver_entry_point(name, static_cast<int>(release), per_thread);
  *function = found.function;
  if (status == nullptr) return;
  *status = found.function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
            : found.is_known          ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                      : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
}

}  // namespace

CUresult cuInit(unsigned flags) {
  const void* caller = __builtin_return_address(0);
  if (const std::optional<Residence> home = residence_of(caller)) {
    const std::string_view object = name_of(home->object);
    if (is_compiler(object)) return CUDA_ERROR_NO_DEVICE;
    if (wire::is_vendor_library(object)) {
      return static_cast<CUresult>(refuse_driver_call("cuInit", caller));
    }
  }
  return driver_call(Needs::Nothing, [&] {
    require(flags == 0, kUnknownFlags, flags);
    session();
    contexts().start();
  });
}

CUresult cuDriverGetVersion(int* version) {
  return same(Needs::Nothing, cudaDriverGetVersion, version);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return give_text(name, name_of(error));
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  const auto same = static_cast<cudaError_t>(error);
  const bool is_shared =
      name_of(error) != nullptr && std::string_view(cudaGetErrorName(same)).starts_with("cuda");
  return give_text(text, is_shared ? cudaGetErrorString(same) : name_of(error));
}

CUresult cuGetProcAddress(const char* name, void** function, int release, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return driver_call(Needs::Nothing, [&] { look_up(name, function, release, flags, status); });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned release,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  return api_call(
      [&] { look_up(name, function, release, flags, as<CUdriverProcAddressQueryResult>(status)); });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}

CUresult cuProfilerStart() { return driver_call(cudaProfilerStart); }
CUresult cuProfilerStop() { return driver_call(cudaProfilerStop); }
