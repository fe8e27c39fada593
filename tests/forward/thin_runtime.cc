// A little of CUDA's runtime, written over the driver API in the way that NVIDIA's is.
//
// NVIDIA's needs the driver's undocumented tables, so it cannot run where the software GPU stands
// in for the driver. A program that is linked with this one can: see the `nvcc` beside this file.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

namespace {

void* entry_point(const char* name) {
  static const auto get = [] {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == nullptr) std::abort();
    return reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(driver, "cuGetProcAddress_v2"));
  }();
  void* function = nullptr;
  get(name, &function, 12080, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  return function;
}

#define DRIVER(name) reinterpret_cast<decltype(&name)>(entry_point(#name))

thread_local cudaError_t last_error = cudaSuccess;
thread_local bool has_context = false;
thread_local cudaLaunchConfig_t pushed;

void enter() {
  if (std::exchange(has_context, true)) return;
  CUcontext context = nullptr;
  DRIVER(cuInit)(0);
  DRIVER(cuDevicePrimaryCtxRetain)(&context, 0);
  DRIVER(cuCtxSetCurrent)(context);
}

cudaError_t leave(int result) {
  const auto error = static_cast<cudaError_t>(result);
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
  return error;
}

#define CALL(name, ...) \
  (enter(), leave(reinterpret_cast<decltype(&name)>(entry_point(#name))(__VA_ARGS__)))

struct Code {
  void* wrapper = nullptr;
  CUlibrary library = nullptr;
};

struct Symbol {
  Code* code = nullptr;
  const char* name = nullptr;
};

std::map<const void*, Symbol>& symbols() {
  static auto* const all = new std::map<const void*, Symbol>;
  return *all;
}

CUlibrary library_of(const Symbol& symbol) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Code& code = *symbol.code;
  if (code.library == nullptr) {
    CALL(cuLibraryLoadData, &code.library, code.wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0);
  }
  return code.library;
}

CUfunction function_of(const void* host_function) {
  const Symbol& symbol = symbols().at(host_function);
  CUkernel kernel = nullptr;
  CALL(cuLibraryGetKernel, &kernel, library_of(symbol), symbol.name);
  return reinterpret_cast<CUfunction>(kernel);
}

CUdeviceptr at(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
CUdeviceptr* result(void** pointer) { return reinterpret_cast<CUdeviceptr*>(pointer); }

CUdeviceptr variable_of(const void* host_variable) {
  const Symbol& symbol = symbols().at(host_variable);
  CUdeviceptr address = 0;
  CALL(cuLibraryGetGlobal, &address, nullptr, library_of(symbol), symbol.name);
  return address;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(new Code{wrapper});
}
void __cudaRegisterFatBinaryEnd(void** /*code*/) {}
void __cudaUnregisterFatBinary(void** /*code*/) {}
char __cudaInitModule(void** /*code*/) { return 1; }

void __cudaRegisterFunction(void** code, const char* host, char* /*unused*/, const char* name) {
  symbols()[host] = {reinterpret_cast<Code*>(code), name};
}

void __cudaRegisterVar(void** code, const char* host, char* /*unused*/, const char* name) {
  symbols()[host] = {reinterpret_cast<Code*>(code), name};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pushed = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void* stream) {
  *grid = pushed.gridDim;
  *block = pushed.blockDim;
  *shared = pushed.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = pushed.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* host) {
  *kernel = host;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* host, dim3 grid, dim3 block, void** arguments,
                             size_t shared, cudaStream_t stream) {
  return CALL(cuLaunchKernel, function_of(host), grid.x, grid.y, grid.z, block.x, block.y, block.z,
              shared, stream, arguments, nullptr);
}

cudaError_t __cudaLaunchKernel(const void* host, dim3 grid, dim3 block, void** arguments,
                               size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(host, grid, block, arguments, shared, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* host, dim3 grid, dim3 block, void** arguments,
                                        size_t shared, cudaStream_t stream) {
  return CALL(cuLaunchCooperativeKernel, function_of(host), grid.x, grid.y, grid.z, block.x,
              block.y, block.z, shared, stream, arguments);
}

cudaError_t cudaFuncSetAttribute(const void* host, cudaFuncAttribute which, int value) {
  return CALL(cuKernelSetAttribute, static_cast<CUfunction_attribute>(which), value,
              reinterpret_cast<CUkernel>(function_of(host)), 0);
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

const char* cudaGetErrorString(cudaError_t error) {
  const char* text = "unknown error";
  DRIVER(cuGetErrorString)(static_cast<CUresult>(error), &text);
  return text;
}

cudaError_t cudaDeviceSynchronize() { return CALL(cuCtxSynchronize); }
cudaError_t cudaMalloc(void** to, size_t size) { return CALL(cuMemAlloc, result(to), size); }
cudaError_t cudaMallocHost(void** to, size_t size) { return CALL(cuMemHostAlloc, to, size, 0); }
cudaError_t cudaFree(void* pointer) { return CALL(cuMemFree, at(pointer)); }
cudaError_t cudaFreeHost(void* pointer) { return CALL(cuMemFreeHost, pointer); }

cudaError_t cudaMallocManaged(void** to, size_t size, unsigned flags) {
  return CALL(cuMemAllocManaged, result(to), size, flags);
}

cudaError_t cudaHostAlloc(void** to, size_t size, unsigned flags) {
  return CALL(cuMemHostAlloc, to, size, flags);
}

cudaError_t cudaHostGetDevicePointer(void** to, void* host, unsigned flags) {
  return CALL(cuMemHostGetDevicePointer, result(to), host, flags);
}

cudaError_t cudaMallocAsync(void** to, size_t size, cudaStream_t stream) {
  return CALL(cuMemAllocAsync, result(to), size, stream);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return CALL(cuMemFreeAsync, at(pointer), stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToDevice) return CALL(cuMemcpyHtoD, at(to), from, size);
  if (kind == cudaMemcpyDeviceToHost) return CALL(cuMemcpyDtoH, to, at(from), size);
  if (kind == cudaMemcpyDeviceToDevice) return CALL(cuMemcpyDtoD, at(to), at(from), size);
  return CALL(cuMemcpy, at(to), at(from), size);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (kind == cudaMemcpyHostToDevice) return CALL(cuMemcpyHtoDAsync, at(to), from, size, stream);
  if (kind == cudaMemcpyDeviceToHost) return CALL(cuMemcpyDtoHAsync, to, at(from), size, stream);
  return CALL(cuMemcpyAsync, at(to), at(from), size, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                               cudaMemcpyKind /*kind*/) {
  return CALL(cuMemcpy, variable_of(symbol) + offset, at(from), size);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                 cudaMemcpyKind /*kind*/) {
  return CALL(cuMemcpy, at(to), variable_of(symbol) + offset, size);
}

cudaError_t cudaMemset(void* to, int value, size_t size) {
  return CALL(cuMemsetD8, at(to), value, size);
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return CALL(cuMemsetD8Async, at(to), value, size, stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return CALL(cuStreamCreate, stream, flags);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return CALL(cuStreamCreate, stream, 0); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return CALL(cuStreamDestroy, stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return CALL(cuStreamSynchronize, stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return CALL(cuStreamWaitEvent, stream, event, flags);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return CALL(cuStreamBeginCapture, stream, static_cast<CUstreamCaptureMode>(mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return CALL(cuStreamEndCapture, stream, graph);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t graph,
                                 unsigned long long flags) {
  return CALL(cuGraphInstantiateWithFlags, made, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return CALL(cuGraphLaunch, graph, stream);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return CALL(cuEventCreate, event, flags);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return CALL(cuEventRecord, event, stream);
}

cudaError_t cudaEventElapsedTime(float* time, cudaEvent_t start, cudaEvent_t end) {
  return CALL(cuEventElapsedTime, time, start, end);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return CALL(cuEventCreate, event, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return CALL(cuEventDestroy, event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return CALL(cuEventSynchronize, event); }

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
