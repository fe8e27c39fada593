// cuBLAS's handles, their settings, and what the library says of itself.
#include <set>

#include "client/blas/blas_call.h"

using namespace wg::client;
using namespace wg::client::blas;

namespace {

struct Handles {
  std::mutex mutex;
  std::set<const Handle*> live;
};

Handles& known() {
  static auto* const instance = new Handles;
  return *instance;
}

Status create(Handle** handle) {
  return call([&] {
    require(handle != nullptr, "the pointer for the handle is null");
    session();
    const std::lock_guard lock(known().mutex);
    known().live.insert(*handle = new Handle);
  });
}

Status destroy(Handle* handle) {
  return call([&] {
    const std::unique_ptr<Handle> ended(&live(handle));
    // As documented. The error of earlier work is not this call's.
    cudaDeviceSynchronize();
    const std::lock_guard lock(known().mutex);
    known().live.erase(handle);
  });
}

template <class T>
Status get(Handle* handle, T Handle::*setting, T* value) {
  return call([&] {
    const Handle& own = live(handle);
    require(value != nullptr, "the pointer for the result is null");
    *value = own.*setting;
  });
}

Status set(Handle* handle, int Handle::*setting, int value, bool is_valid) {
  return call([&] {
    Handle& own = live(handle);
    require(is_valid, "the setting cannot be ", value);
    own.*setting = value;
  });
}

struct StatusText {
  int status;
  const char* name;
  const char* meaning;
};

StatusText text_of(int status) {
  constexpr StatusText kTexts[] = {
      {kSuccess, "CUBLAS_STATUS_SUCCESS", "success"},
      {kNotInitialized, "CUBLAS_STATUS_NOT_INITIALIZED", "the handle is not a live one"},
      {kAllocFailed, "CUBLAS_STATUS_ALLOC_FAILED", "there was no room"},
      {kInvalidValue, "CUBLAS_STATUS_INVALID_VALUE", "an argument is not valid"},
      {8, "CUBLAS_STATUS_ARCH_MISMATCH", "the device lacks a feature"},
      {kMappingError, "CUBLAS_STATUS_MAPPING_ERROR", "a copy to or from the device failed"},
      {kExecutionFailed, "CUBLAS_STATUS_EXECUTION_FAILED", "a kernel could not run"},
      {14, "CUBLAS_STATUS_INTERNAL_ERROR", "the library failed"},
      {kNotSupported, "CUBLAS_STATUS_NOT_SUPPORTED", "that is not supported"},
      {16, "CUBLAS_STATUS_LICENSE_ERROR", "a licence is missing"}};
  for (const StatusText& text : kTexts) {
    if (text.status == status) return text;
  }
  return {status, "unrecognized status", "unrecognized status"};
}

constexpr int kMajorVersion = 13;
constexpr int kVersion = kMajorVersion * 10'000;

Status give(int* result, int value) {
  if (result == nullptr) return kInvalidValue;
  *result = value;
  return kSuccess;
}

}  // namespace

Handle& wg::client::blas::live(Handle* handle) {
  const std::lock_guard lock(known().mutex);
  require(known().live.contains(handle), cudaErrorInitializationError,
          "the handle is not from cublasCreate, or has been destroyed");
  return *handle;
}

extern "C" {

Status cublasCreate_v2(Handle** handle) { return create(handle); }
Status cublasDestroy_v2(Handle* handle) { return destroy(handle); }

// A handle of cuBLAS's may stand for one of these.
Status cublasLtCreate(Handle** handle) { return create(handle); }
Status cublasLtDestroy(Handle* handle) { return destroy(handle); }

Status cublasSetStream_v2(Handle* handle, cudaStream_t stream) {
  return call([&] { live(handle).stream = stream; });
}
Status cublasGetStream_v2(Handle* handle, cudaStream_t* stream) {
  return get(handle, &Handle::stream, stream);
}

Status cublasSetPointerMode_v2(Handle* handle, int mode) {
  return set(handle, &Handle::pointer_mode, mode, mode == 0 || mode == 1);
}
Status cublasGetPointerMode_v2(Handle* handle, int* mode) {
  return get(handle, &Handle::pointer_mode, mode);
}

// The remaining settings permit short cuts, which we never take.

Status cublasSetMathMode(Handle* handle, int mode) {
  constexpr int kFlags = 8 | 16;
  return set(handle, &Handle::math_mode, mode, mode >= 0 && (mode & ~kFlags) <= 4);
}
Status cublasGetMathMode(Handle* handle, int* mode) {
  return get(handle, &Handle::math_mode, mode);
}

Status cublasSetAtomicsMode(Handle* handle, int mode) {
  return set(handle, &Handle::atomics_mode, mode, mode == 0 || mode == 1);
}
Status cublasGetAtomicsMode(Handle* handle, int* mode) {
  return get(handle, &Handle::atomics_mode, mode);
}

Status cublasSetSmCountTarget(Handle* handle, int count) {
  return set(handle, &Handle::sm_count_target, count, count >= 0);
}
Status cublasGetSmCountTarget(Handle* handle, int* count) {
  return get(handle, &Handle::sm_count_target, count);
}

Status cublasSetWorkspace_v2(Handle* handle, void* workspace, size_t /*bytes*/) {
  return call([&] {
    std::ignore = live(handle);
    require(number_of(workspace) % 256 == 0, "the workspace is not aligned to 256 bytes");
  });
}

const char* cublasGetStatusName(int status) { return text_of(status).name; }
const char* cublasGetStatusString(int status) { return text_of(status).meaning; }
const char* cublasLtGetStatusName(int status) { return text_of(status).name; }
const char* cublasLtGetStatusString(int status) { return text_of(status).meaning; }

Status cublasGetVersion_v2(Handle* /*handle*/, int* version) { return give(version, kVersion); }
Status cublasGetVersion(int* version) { return give(version, kVersion); }
size_t cublasLtGetVersion() { return kVersion; }
size_t cublasGetCudartVersion() { return CUDART_VERSION; }
size_t cublasLtGetCudartVersion() { return CUDART_VERSION; }

// The major version, the minor one, or the patch level.
Status cublasGetProperty(unsigned part, int* value) {
  return part > 2 ? kInvalidValue : give(value, part == 0 ? kMajorVersion : 0);
}
Status cublasLtGetProperty(unsigned part, int* value) { return cublasGetProperty(part, value); }

}  // extern "C"
