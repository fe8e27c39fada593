// The driver API, by scenarios. Their expectations come from CUDA's documentation, and have not
// been checked on a real GPU. $KERNELS is a file made from kernels.cu.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <numeric>
#include <sstream>
#include <thread>
#include <vector>

#include "../runtime/checks.h"

#define PTX ".version 8.0\n.target sm_75\n.address_size 64\n"

constexpr size_t kPage = 2 << 20;

CUcontext start() {
  CUcontext context = nullptr;
  OK(cuInit(0));
  OK(cuCtxCreate(&context, nullptr, 0, 0));
  return context;
}

CUcontext current() {
  CUcontext context = nullptr;
  OK(cuCtxGetCurrent(&context));
  return context;
}

std::string kernels_file() {
  std::stringstream text;
  text << std::ifstream(getenv("KERNELS")).rdbuf();
  return text.str();
}

CUfunction load(const char* name) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  OK(cuModuleLoad(&module, getenv("KERNELS")));
  OK(cuModuleGetFunction(&function, module, name));
  return function;
}

CUdeviceptr filled(size_t count, int value) {
  CUdeviceptr values = 0;
  OK(cuMemAlloc(&values, count * sizeof(int)));  // allocation
  OK(cuMemsetD32(values, value, count));
  return values;
}

int at(CUdeviceptr address) {
  int value = 0;
  OK(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

void add(CUfunction function, char step, CUdeviceptr values, long count, CUstream in = nullptr) {
  void* arguments[] = {&step, &values, &count};
  OK(cuLaunchKernel(function, count / 256 + 1, 1, 1, 256, 1, 1, 0, in, arguments, 0));  // launch
}

__global__ void twice(int* value) { *value *= 2; }

SCENARIO(modules) {
  CUcontext context = start();
  CUmodule module = nullptr;
  CUfunction tally = nullptr;
  CUdeviceptr total = 0, managed = 0;
  size_t size = 0;
  unsigned count = 0;
  OK(cuModuleLoadData(&module, kernels_file().c_str()));
  OK(cuModuleGetFunctionCount(&count, module));
  EQUAL(count, 2);
  EQUAL(cuModuleGetFunction(&tally, module, "total"), CUDA_ERROR_NOT_FOUND);
  OK(cuModuleGetFunction(&tally, module, "tally"));
  OK(cuModuleGetGlobal(&total, &size, module, "total"));
  OK(cuModuleGetGlobal(&managed, nullptr, module, "shared_total"));
  EQUAL(size, 4);
  // A second copy has its own variables.
  for (CUfunction each : {tally, load("tally"), tally}) {
    OK(cuLaunchKernel(each, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  }
  OK(cuCtxSynchronize());
  EQUAL(at(total), 9);
  EQUAL(*(int*)managed, 9);
  OK(cuModuleUnload(module));
  EQUAL(cuMemGetAddressRange(nullptr, &size, total), CUDA_ERROR_NOT_FOUND);
  OK(cuCtxDestroy(context));
}

SCENARIO(libraries) {
  OK(cuInit(0));
  CUlibrary library = nullptr, owner = nullptr;
  CUkernel kernel = nullptr;
  OK(cuLibraryLoadFromFile(&library, getenv("KERNELS"), nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "tally"));
  OK(cuKernelGetLibrary(&owner, kernel));
  EQUAL(owner, library);
  OK(cuCtxDestroy(start()));
  // It outlives contexts, and is the runtime's too.
  int* managed = nullptr;
  OK(cudaLaunchKernel(kernel, 1, 1, nullptr, 0, nullptr));
  OK(cudaDeviceSynchronize());
  OK(cudaLibraryGetManaged((void**)&managed, nullptr, library, "shared_total"));
  EQUAL(*managed, 8);
  OK(cudaLibraryUnload(library));
}

SCENARIO(launches) {
  CUcontext context = start();
  CUfunction function = load("add");
  struct {
    char step;
    CUdeviceptr values;
    long count;
  } packed{3, filled(300, 1), 299};
  size_t size = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  void* pointers[] = {&packed.step, &packed.values, &packed.count};
  const CUlaunchConfig config{2, 1, 1, 256, 1, 1};
  add(function, 2, packed.values, 299);
  OK(cuLaunchKernelEx(&config, function, nullptr, extra));
  OK(cuLaunchCooperativeKernel(function, 2, 1, 1, 256, 1, 1, 0, nullptr, pointers));
  EQUAL(at(packed.values + 298 * 4), 9);
  EQUAL(at(packed.values + 299 * 4), 1);

  int blocks = 0, threads = 0, bytes = 0;
  OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, nullptr, 0, 0));
  EQUAL(threads, 1024);
  EQUAL(blocks, 2 * 132);
  OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, nullptr, 0, 300));
  EQUAL(threads, 256);
  OK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 70000));
  OK(cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function));
  EQUAL(bytes, 70000);
  OK(cuCtxDestroy(context));
}

SCENARIO(links) {
  CUcontext context = start();
  char caller[] = PTX
      ".extern .func (.param .b32 r) answer();\n.visible .global .u32 result;\n"
      ".visible .entry ask() { .reg .b32 %r; .param .b32 got; call (got), answer;\n"
      "ld.param.b32 %r, [got]; st.global.u32 [result], %r; ret; }";
  char callee[] = PTX ".visible .func (.param .b32 r) answer() { st.param.b32 [r], 42; ret; }";
  CUlinkState link = nullptr;
  void* cubin = nullptr;
  size_t size = 0;
  OK(cuLinkCreate(0, nullptr, nullptr, &link));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "a", 0, nullptr, nullptr));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee, sizeof callee - 1, "b", 0, nullptr, nullptr));
  OK(cuLinkAddFile(link, CU_JIT_INPUT_LIBRARY, getenv("KERNELS"), 0, nullptr, nullptr));
  OK(cuLinkComplete(link, &cubin, &size));
  const std::string kept((char*)cubin, size);
  OK(cuLinkDestroy(link));

  CUmodule module = nullptr;
  CUfunction ask = nullptr;
  CUdeviceptr result = 0;
  OK(cuModuleLoadData(&module, kept.data()));
  OK(cuModuleGetFunction(&ask, module, "ask"));
  OK(cuLaunchKernel(ask, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  OK(cuModuleGetGlobal(&result, nullptr, module, "result"));
  EQUAL(at(result), 42);
  OK(cuModuleGetGlobal(&result, nullptr, module, "total"));
  EQUAL(at(result), 7);
  OK(cuCtxDestroy(context));
}

SCENARIO(both_apis) {
  int* value = device_array<int>(1);
  CUcontext primary = nullptr, owner = nullptr;
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  EQUAL(current(), primary);
  OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)value));
  EQUAL(owner, primary);
  CUstream stream = nullptr;
  CUfunction function = nullptr;
  void* arguments[] = {&value};
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  add(load("add"), 5, (CUdeviceptr)value, 1, stream);
  twice<<<1, 1, 0, stream>>>(value);
  OK(cudaGetFuncBySymbol(&function, (void*)twice));
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  OK(cudaStreamSynchronize(stream));
  // The runtime still holds it.
  OK(cuDevicePrimaryCtxRelease(0));
  EQUAL(fetch(value), 20);
  OK(cuMemFree((CUdeviceptr)value));
}

SCENARIO(copies) {
  CUcontext context = start();
  CUdeviceptr rows = 0;
  size_t pitch = 0;
  uint16_t seen[3][4] = {};
  OK(cuMemAllocPitch(&rows, &pitch, 16, 4, 4));
  OK(cuMemsetD2D32(rows, pitch, 0x00020001, 4, 4));
  OK(cuMemsetD2D16Async(rows + pitch + 2, pitch, 0x1234, 3, 2, nullptr));
  const CUDA_MEMCPY2D copy{.srcXInBytes = 2,
                           .srcY = 1,
                           .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = rows,
                           .srcPitch = pitch,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .dstHost = seen,
                           .dstPitch = 8,
                           .WidthInBytes = 8,
                           .Height = 3};
  OK(cuMemcpy2D(&copy));
  const uint16_t expected[3][4] = {
      {0x1234, 0x1234, 0x1234, 1}, {0x1234, 0x1234, 0x1234, 1}, {2, 1, 2, 1}};
  EQUAL(memcmp(seen, expected, sizeof seen), 0);

  CUdeviceptr pooled = 0;
  CUmemoryPool pool = nullptr, usual = nullptr;
  OK(cuMemAllocAsync(&pooled, 8, nullptr));
  OK(cuStreamWriteValue64(nullptr, pooled, 0x500000006, 0));
  EQUAL(at(pooled + 4), 5);
  OK(cuDeviceGetDefaultMemPool(&usual, 0));
  OK(cuPointerGetAttribute(&pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pooled));
  EQUAL(pool, usual);
  OK(cuMemFreeAsync(pooled, nullptr));

  unsigned type = 9;
  void* result = &type;
  auto which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  OK(cuPointerGetAttribute(&type, which, rows + 5));
  EQUAL(type, CU_MEMORYTYPE_DEVICE);
  EQUAL(cuPointerGetAttribute(&type, which, (CUdeviceptr)seen), CUDA_ERROR_INVALID_VALUE);
  OK(cuPointerGetAttributes(1, &which, &result, (CUdeviceptr)seen));
  EQUAL(type, 0);
  OK(cuCtxDestroy(context));
}

SCENARIO(entry_points) {
  const auto find = [](const char* name, int release, int flags, int expected_status) {
    void* function = &failures;
    CUdriverProcAddressQueryResult status{};
    OK(cuGetProcAddress(name, &function, release, flags, &status));
    EQUAL(status, expected_status);
    return function;
  };
  void* driver = dlopen("libcuda.so", RTLD_NOW);
  HOLDS(driver != nullptr);
  EQUAL(find("cuCtxCreate", 11030, 0, 0), dlsym(driver, "cuCtxCreate_v2"));
  EQUAL(find("cuCtxCreate", 11040, 0, 0), dlsym(driver, "cuCtxCreate_v3"));
  EQUAL(find("cuCtxCreate", 13000, 0, 0), dlsym(driver, "cuCtxCreate_v4"));
  EQUAL(find("cuMemcpyHtoD", 12000, 1, 0), dlsym(driver, "cuMemcpyHtoD_v2"));
  EQUAL(find("cuMemcpyHtoD", 12000, 2, 0), dlsym(driver, "cuMemcpyHtoD_v2_ptds"));
  EQUAL(find("cuLibraryUnload", 11080, 0, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT), nullptr);
  EQUAL(find("cuNothing", 13000, 0, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND), nullptr);

  PFN_cuStreamGetId_v12000 get_id = nullptr;
  unsigned long long of_null = 0, of_thread = 0, of_legacy = 0;
  OK(cudaGetDriverEntryPointByVersion("cuStreamGetId", (void**)&get_id, 12000,
                                      cudaEnablePerThreadDefaultStream));
  OK(cudaFree(nullptr));
  OK(get_id(nullptr, &of_null));
  OK(cuStreamGetId(CU_STREAM_PER_THREAD, &of_thread));
  OK(cuStreamGetId(nullptr, &of_legacy));
  HOLDS(of_null == of_thread && of_null != of_legacy);

  const char* text = nullptr;
  OK(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &text));
  EQUAL(strcmp(text, "CUDA_ERROR_INVALID_CONTEXT"), 0);
  OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  EQUAL(strcmp(text, "out of memory"), 0);
  EQUAL(cuGetErrorName(CUresult(9), &text), CUDA_ERROR_INVALID_VALUE);
}

// ---- Words that streams write and wait for

CUstream new_stream() {
  CUstream stream = nullptr;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

// The work that waits is queued first. Kernels are loaded before that, since loading waits.
void hand_over(bool waits) {
  CUcontext context = start();
  CUfunction function = load("add");
  const CUdeviceptr value = filled(1, 1), flag = filled(1, 0);
  add(function, 0, value, 1);
  CUstream consumer = new_stream(), producer = new_stream();
  OK(cuCtxSynchronize());
  if (waits) OK(cuStreamWaitValue32(consumer, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  add(function, 2, value, 1, consumer);
  OK(cuMemsetD32Async(value, 10, 1, producer));
  OK(cuStreamWriteValue32(producer, flag, 1, 0));
  OK(cuStreamSynchronize(consumer));
  if (waits) EQUAL(at(value), 12);
  OK(cuCtxDestroy(context));
}

SCENARIO(stream_signals_stream) { hand_over(true); }
SCENARIO(signal_without_a_wait) { hand_over(false); }

SCENARIO(host_signals_stream) {
  CUcontext context = start();
  CUstream stream = new_stream();
  volatile uint64_t* words = nullptr;
  OK(cuMemHostAlloc((void**)&words, 16, CU_MEMHOSTALLOC_DEVICEMAP));
  const struct {
    unsigned how;
    uint64_t wanted, before, after;
  } waits[] = {{CU_STREAM_WAIT_VALUE_GEQ, ~0UL - 1, ~0UL - 2, 3},
               {CU_STREAM_WAIT_VALUE_EQ, 5, 6, 5},
               {CU_STREAM_WAIT_VALUE_AND, 6, 9, 2},
               {CU_STREAM_WAIT_VALUE_NOR, ~6UL, 6, 2}};
  for (const bool is_wide : {false, true}) {
    for (const auto& [how, wanted, before, after] : waits) {
      const auto word = (CUdeviceptr)words;
      words[0] = before, words[1] = 0;
      OK(is_wide ? cuStreamWaitValue64(stream, word, wanted, how)
                 : cuStreamWaitValue32(stream, word, wanted, how));
      OK(cuStreamWriteValue64(stream, word + 8, 1, 0));
      usleep(10'000);
      EQUAL(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
      words[0] = after;
      while (words[1] == 0) usleep(100);
      OK(cuStreamSynchronize(stream));
    }
  }
  OK(cuCtxDestroy(context));
}

SCENARIO(kernel_signals_batch) {
  CUcontext context = start();
  CUfunction function = load("add");
  const CUdeviceptr words = filled(4, 0);
  add(function, 0, words, 1);
  CUstream waiting = new_stream(), other = new_stream();
  OK(cuCtxSynchronize());
  CUstreamBatchMemOpParams batch[3] = {};
  batch[0].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, words, {7}, CU_STREAM_WAIT_VALUE_GEQ};
  batch[1].operation = CU_STREAM_MEM_OP_BARRIER;
  batch[2].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, words + 8, {9}};
  OK(cuStreamBatchMemOp(waiting, 3, batch, 0));
  add(function, 8, words, 1, other);
  OK(cuStreamSynchronize(waiting));
  EQUAL(at(words + 8), 9);
  OK(cuCtxDestroy(context));
}

SCENARIO(wrong_values) {
  start();
  const CUdeviceptr words = filled(4, 0);
  EQUAL(cuStreamWaitValue64(nullptr, words + 4, 0, 0), CUDA_ERROR_INVALID_VALUE);
  CUdeviceptr managed = 0;
  OK(cuMemAllocManaged(&managed, 4, CU_MEM_ATTACH_GLOBAL));
  EQUAL(cuStreamWriteValue32(nullptr, managed, 1, 0), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuStreamWaitValue32(nullptr, 64, 0, 0), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuStreamWaitValue32(nullptr, words, 0, 4), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuStreamWaitValue32(nullptr, words, 0, CU_STREAM_WAIT_VALUE_FLUSH),
        CUDA_ERROR_NOT_SUPPORTED);
  std::vector<CUstreamBatchMemOpParams> batch(256);
  for (auto& each : batch) each.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, words, {1}};
  EQUAL(cuStreamBatchMemOp(nullptr, 256, batch.data(), 0), CUDA_ERROR_INVALID_VALUE);
  OK(cuStreamBatchMemOp(nullptr, 255, batch.data(), 0));
  EQUAL(at(words), 1);
}

SCENARIO(endless_wait) {
  start();
  OK(cuStreamWaitValue32(nullptr, filled(1, 0), 1, 0));
  EQUAL(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_TIMEOUT);
}

// ---- Copies that end in their calls

SCENARIO(source_read_in_the_call) {
  CUcontext context = start();
  CUstream stream = new_stream();
  int* source = nullptr;
  OK(cuMemAllocHost((void**)&source, 4));
  *source = 5;
  CUdeviceptr to = 0, from = (CUdeviceptr)source;
  OK(cuMemAlloc(&to, 4));
  size_t size = 4, first = 0;
  CUmemcpyAttributes attributes{CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL};
  OK(cuLaunchHostFunc(
      stream, [](void*) { usleep(50'000); }, nullptr));
  OK(cuMemcpyBatchAsync(&to, &from, &size, 1, &attributes, &first, 1, stream));
  *source = 6;
  OK(cuStreamSynchronize(stream));
  EQUAL(at(to), 5);
  OK(cuCtxDestroy(context));
}

SCENARIO(synchronous_memory) {
  CUcontext context = start();
  const CUdeviceptr values = filled(1, 0);
  unsigned is_set = 1;
  OK(cuPointerSetAttribute(&is_set, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, values));
  is_set = 0;
  OK(cuPointerGetAttribute(&is_set, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, values));
  EQUAL(is_set, 1);
  OK(cuLaunchHostFunc(
      nullptr, [](void*) { usleep(50'000); }, nullptr));
  OK(cuMemsetD32(values, 3, 1));
  OK(cuStreamQuery(nullptr));
  OK(cuCtxDestroy(context));
}

// ---- Virtual memory

const CUmemAccessDesc kAccess{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

CUmemGenericAllocationHandle create_page(CUmemAllocationHandleType type = {}) {
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, type, kAccess.location};
  CUmemGenericAllocationHandle page = 0;
  OK(cuMemCreate(&page, kPage, &properties, 0));
  return page;
}

CUdeviceptr map_pages(const std::vector<CUmemGenericAllocationHandle>& pages) {
  CUdeviceptr base = 0;
  OK(cuMemAddressReserve(&base, 4 * kPage, 0, 0, 0));
  for (size_t i = 0; i < pages.size(); ++i) OK(cuMemMap(base + i * kPage, kPage, 0, pages[i], 0));
  OK(cuMemSetAccess(base, pages.size() * kPage, &kAccess, 1));
  return base;
}

SCENARIO(compressible_memory) {
  start();
  int can = 0;
  OK(cuDeviceGetAttribute(&can, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, 0));
  EQUAL(can, 1);
  for (const int wish : {CU_MEM_ALLOCATION_COMP_NONE, CU_MEM_ALLOCATION_COMP_GENERIC}) {
    CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, kAccess.location}, granted;
    properties.allocFlags.compressionType = wish;
    CUmemGenericAllocationHandle page = 0;
    OK(cuMemCreate(&page, kPage, &properties, 0));
    OK(cuMemGetAllocationPropertiesFromHandle(&granted, page));
    EQUAL(int{granted.allocFlags.compressionType}, wish);
    OK(cuMemRelease(page));
  }
}

SCENARIO(mappings) {
  CUcontext context = start();
  size_t before = 0, after = 0, total = 0;
  OK(cuMemGetInfo(&before, &total));
  const auto first = create_page(), second = create_page();
  const CUdeviceptr base = map_pages({first, second}), seam = base + kPage;
  std::vector<int> values(600);
  std::iota(values.begin(), values.end(), 0);
  OK(cuMemcpyHtoD(seam - 1196, values.data(), 2400));
  add(load("add"), 1, seam - 1196, 600);
  OK(cuMemsetD32(seam - 4, 77, 2));
  OK(cuMemcpyDtoH(values.data(), seam - 1196, 2400));
  for (int i = 0; i < 600; ++i) EQUAL(values[i], i == 298 || i == 299 ? 77 : i + 1);

  // The bytes move with the memory, outlive the context, and stay while they are mapped.
  const CUdeviceptr other = map_pages({second});
  OK(cuMemRelease(first));
  OK(cuMemRelease(second));
  OK(cuMemUnmap(base, 2 * kPage));
  OK(cuMemAddressFree(base, 4 * kPage));
  OK(cuCtxDestroy(context));
  start();
  EQUAL(at(other + 4), 301);
  OK(cuMemGetInfo(&after, &total));
  EQUAL(before - after, kPage);
  OK(cuMemUnmap(other, kPage));
}

SCENARIO(reservations_stay_apart) {
  start();
  constexpr size_t kSize = size_t{1} << 42;
  CUdeviceptr held = 0, other = 0;
  OK(cuMemAddressReserve(&held, kSize, 0, 0, 0));
  for (int round = 0; round < 40; ++round) {
    OK(cuMemAddressReserve(&other, kSize, 0, 0, 0));
    HOLDS(other >= held + kSize || other + kSize <= held);
    OK(cuMemAddressFree(other, kSize));
  }
}

SCENARIO(exported_mapping) {
  start();
  const auto page = create_page(CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  const CUdeviceptr base = map_pages({page});
  int descriptor = -1, status = -1;
  OK(cuMemExportToShareableHandle(&descriptor, page, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
  if (fork() == 0) {
    dup2(descriptor, 99);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    execl("/proc/self/exe", "calls", "importer", nullptr);
  }
  wait(&status);
  EQUAL(status, 0);
  EQUAL(at(base), 31);
  OK(cuMemUnmap(base, kPage));
}

SCENARIO(importer) {
  start();
  CUmemGenericAllocationHandle page = 0;
  OK(cuMemImportFromShareableHandle(&page, (void*)99, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
  const CUdeviceptr base = map_pages({page});
  OK(cuMemsetD32(base, 31, 1));
  OK(cuCtxSynchronize());
  OK(cuMemUnmap(base, kPage));
}

// ---- Calls that fail on purpose

SCENARIO(wrong_contexts) {
  CUdeviceptr address = 0;
  CUcontext popped = nullptr, primary = nullptr;
  EQUAL(cuMemAlloc(&address, 4), CUDA_ERROR_NOT_INITIALIZED);
  OK(cuInit(0));
  EQUAL(cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
  EQUAL(cudaPeekAtLastError(), cudaSuccess);

  CUcontext outer = start();
  const CUdeviceptr kept = filled(1, 1);
  CUcontext inner = start();
  const CUdeviceptr lost = filled(1, 2);
  std::thread([] { EQUAL(current(), nullptr); }).join();
  OK(cuCtxPopCurrent(&popped));
  HOLDS(popped == inner && current() == outer);
  OK(cuCtxPushCurrent(inner));
  OK(cuCtxDestroy(inner));
  EQUAL(current(), outer);
  EQUAL(at(kept), 1);
  EQUAL(cuMemFree(lost), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuCtxPushCurrent(inner), CUDA_ERROR_INVALID_CONTEXT);
  std::thread([&] { OK(cuCtxDestroy(outer)); }).join();
  EQUAL(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);

  unsigned flags = 0;
  int is_active = 0;
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuCtxSetCurrent(primary));
  OK(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
  EQUAL(is_active, 0);
  EQUAL(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
}

SCENARIO(wrong_arguments) {
  start();
  CUmodule module = nullptr;
  char log[200] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, (void*)sizeof log};
  EQUAL(cuModuleLoadDataEx(&module, PTX ".entry {", 2, options, values), CUDA_ERROR_INVALID_PTX);
  HOLDS(strlen(log) > 0 && values[1] == (void*)strlen(log));
  EQUAL(cuModuleLoadData(&module, "hello"), CUDA_ERROR_INVALID_IMAGE);
  EQUAL(cuModuleLoad(&module, "/no/such/file"), CUDA_ERROR_FILE_NOT_FOUND);
  EQUAL(cuModuleUnload((CUmodule)log), CUDA_ERROR_INVALID_HANDLE);

  size_t size = 64;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, log, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, 0};
  EQUAL(cuLaunchKernel(load("add"), 1, 1, 1, 1, 1, 1, 0, 0, 0, extra),
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  EQUAL(cuMemsetD32(filled(2, 0) + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);

  const auto page = create_page();
  const CUdeviceptr base = map_pages({page});
  EQUAL(cuMemMap(base, kPage, 0, page, 0), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemMap(base + 4 * kPage, kPage, 0, page, 0), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemMap(base + kPage, kPage, 0, page, 0));
  EQUAL(cuMemsetD8(base + kPage - 1, 0, 2), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemFree(base), CUDA_ERROR_INVALID_VALUE);
  EQUAL(cuMemUnmap(base, 3 * kPage), CUDA_ERROR_INVALID_VALUE);
}

SCENARIO(bugs) {
  start();
  CUfunction function = load("add");
  const CUdeviceptr values = filled(10, 0);
  add(function, 1, values, 11);
  OK(cuMemFree(values));
  cuMemFree(values);
  const CUdeviceptr base = map_pages({create_page()});
  OK(cuMemUnmap(base, kPage));
  add(load("add"), 1, base, 1);
  cuMemsetD32(filled(1, 0) + 1, 0, 1);
  OK(cuCtxSynchronize());
}

SCENARIO(refused) {
  start();
  const void* table = nullptr;
  EQUAL(cuDestroyExternalMemory(nullptr), CUDA_ERROR_NOT_SUPPORTED);
  const auto get = (PFN_cuGetExportTable_v3000)dlsym(RTLD_DEFAULT, "cuGetExportTable");
  EQUAL(get(&table, nullptr), CUDA_ERROR_NOT_SUPPORTED);
}
