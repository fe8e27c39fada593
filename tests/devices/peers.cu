// Scenarios for `--devices 3`. Their expectations are from CUDA's documentation.
#include <cuda_profiler_api.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <thread>

#include "../runtime/checks.h"

__device__ int counter = 5;
__managed__ int total = 1;

__global__ void store(int* to, int value) {
  to[threadIdx.x] = value;  // store
}

__global__ void add(int* to, const int* from) {
  to[threadIdx.x] += from[threadIdx.x];  // add
}

__global__ void count(int more) {
  counter += more;
  total += more;  // count
}

__global__ void await(volatile int* flag, int* to) {
  while (*flag == 0) {
  }
  if (to != nullptr) *to = 7;
}

__global__ void take(int** block, size_t size) {
  *block = static_cast<int*>(malloc(size));
  free(*block);
}

static int* array_on(int device, size_t count = 1) {
  OK(cudaSetDevice(device));
  return device_array<int>(count);
}

static int* new_flag() {
  int* flag = nullptr;
  OK(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped | cudaHostAllocPortable));
  *flag = 0;
  return flag;
}

static int counter_on(int device) {
  int value = 0;
  OK(cudaSetDevice(device));
  OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  return value;
}

static void reset_all() {
  for (int device = 0; device < 3; ++device) OK((cudaSetDevice(device), cudaDeviceReset()));
}

SCENARIO(list) {
  int count = -1;
  const cudaError_t error = cudaGetDeviceCount(&count);
  printf("%s", cudaGetErrorName(error));
  for (int device = 0; device < count; ++device) {
    char id[16] = "";
    int found = -1;
    OK(cudaDeviceGetPCIBusId(id, sizeof id, device));
    OK(cudaDeviceGetByPCIBusId(&found, id));
    EQUAL(found, device);
    printf(" %.2s", id + 5);
  }
  puts("");
}

SCENARIO(good_each_thread_has_a_current_device) {
  int device = -1;
  OK(cudaSetDevice(2));
  std::thread([&] { OK(cudaGetDevice(&device)); }).join();
  EQUAL(device, 0);
  OK(cudaProfilerStart());
  OK(cudaGetDevice(&device));
  EQUAL(device, 2);
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, device_array<int>(1)));
  EQUAL(attributes.device, 2);
  OK(cudaStreamGetDevice(cudaStreamPerThread, &device));
  EQUAL(device, 2);
  reset_all();
}

SCENARIO(good_variables_are_each_devices_own) {
  for (int device = 0; device < 2; ++device) {
    OK(cudaSetDevice(device));
    count<<<1, 1>>>(10 + device);
    OK(cudaDeviceSynchronize());
  }
  EQUAL(counter_on(0), 15);
  EQUAL(counter_on(1), 16);
  EQUAL(counter_on(2), 5);
  EQUAL(total, 22);
}

SCENARIO(good_reset_spares_the_others) {
  int* kept = array_on(0);
  store<<<1, 1>>>(kept, 3);
  count<<<1, 1>>>(1);
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  OK(cudaDeviceEnablePeerAccess(1, 0));
  OK(cudaDeviceSynchronize());
  int* lost = array_on(1);
  count<<<1, 1>>>(2);
  OK(cudaDeviceReset());
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, lost));
  EQUAL(attributes.type, cudaMemoryTypeUnregistered);
  size_t limit = 0;
  OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  EQUAL(limit, 1024);
  EQUAL(counter_on(1), 5);
  EQUAL(counter_on(0), 6);
  OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  EQUAL(limit, 2048);
  EQUAL(fetch(kept), 3);
  OK(cudaDeviceEnablePeerAccess(1, 0));
  reset_all();
}

SCENARIO(good_memory_and_heaps_are_each_devices_own) {
  size_t before = 0, after = 0, all = 0;
  OK(cudaMemGetInfo(&before, &all));
  array_on(1, 1 << 16);
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  for (int device = 0; device < 2; ++device) {
    OK(cudaSetDevice(device));
    if (device == 0) OK(cudaMemGetInfo(&after, &all));
    int** block = device_array<int*>(1);
    take<<<1, 1>>>(block, 16 << 20);
    EQUAL(fetch(block) != nullptr, device == 1);
  }
  EQUAL(after, before);
  reset_all();
}

SCENARIO(good_default_streams_are_independent) {
  int* flag = new_flag();
  await<<<1, 1>>>(flag, nullptr);
  int* number = array_on(1);
  store<<<1, 1>>>(number, 4);
  OK(cudaDeviceSynchronize());
  EQUAL(fetch(number), 4);
  OK(cudaFree(number));
  OK(cudaSetDevice(0));
  EQUAL(cudaStreamQuery(nullptr), cudaErrorNotReady);
  *flag = 1;
  reset_all();
}

SCENARIO(good_events_order_peers) {
  int* from = array_on(0, 32);
  cudaEvent_t stored;
  OK(cudaEventCreate(&stored));
  int* to = array_on(1, 32);
  OK(cudaDeviceEnablePeerAccess(0, 0));
  EQUAL(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
  OK(cudaSetDevice(0));
  store<<<1, 32>>>(from, 9);
  OK(cudaEventRecord(stored));
  OK(cudaSetDevice(1));
  OK(cudaStreamWaitEvent(nullptr, stored));
  add<<<1, 32>>>(to, from);
  EQUAL(fetch(to + 31), 9);
  reset_all();
}

SCENARIO(good_peer_copies_wait_for_both_devices) {
  int* to = array_on(1, 32);
  int* sum = array_on(1, 32);
  int* from = array_on(0, 32);
  store<<<1, 32>>>(from, 6);
  OK(cudaSetDevice(2));
  OK(cudaMemcpyPeer(to, 1, from, 0, 128));
  OK(cudaSetDevice(1));
  add<<<1, 32>>>(sum, to);
  EQUAL(fetch(sum + 31), 6);
  reset_all();
}

SCENARIO(good_pools_have_their_own_access) {
  int* to = array_on(1);
  OK(cudaSetDevice(0));
  int* from = nullptr;
  OK(cudaMallocAsync(&from, sizeof(int), nullptr));
  store<<<1, 1>>>(from, 8);
  OK(cudaDeviceSynchronize());
  cudaMemPool_t pool, other;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  OK(cudaDeviceGetDefaultMemPool(&other, 1));
  HOLDS(pool != other);
  cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 1}};
  OK(cudaMemPoolGetAccess(&access.flags, pool, &access.location));
  EQUAL(access.flags, cudaMemAccessFlagsProtNone);
  access.flags = cudaMemAccessFlagsProtReadWrite;
  OK(cudaMemPoolSetAccess(pool, &access, 1));
  OK(cudaSetDevice(1));
  add<<<1, 1>>>(to, from);
  EQUAL(fetch(to), 8);
  reset_all();
}

SCENARIO(mixing) {
  cudaStream_t stream;
  cudaEvent_t first, second;
  OK(cudaStreamCreate(&stream));
  OK(cudaEventCreate(&first));
  OK(cudaEventRecord(first, stream));
  int* number = array_on(1);
  OK(cudaEventCreate(&second));
  OK(cudaEventRecord(second));
  store<<<1, 1>>>(number, 1);
  store<<<1, 1, 0, stream>>>(number, 2);
  EQUAL(cudaGetLastError(), cudaErrorInvalidResourceHandle);
  FAILS(cudaEventRecord(second, stream), cudaErrorInvalidResourceHandle);
  OK(cudaEventSynchronize(first));
  OK(cudaEventSynchronize(second));
  float time = 0;
  FAILS(cudaEventElapsedTime(&time, first, second), cudaErrorInvalidResourceHandle);
  FAILS(cudaSetDevice(3), cudaErrorInvalidDevice);
  FAILS(cudaDeviceDisablePeerAccess(0), cudaErrorPeerAccessNotEnabled);
  EQUAL(fetch(number), 1);
  OK(cudaMemsetAsync(number, 0, sizeof(int), stream));
  OK(cudaStreamSynchronize(stream));
  EQUAL(fetch(number), 0);
}

// Access goes one way, and can be taken away again.
SCENARIO(no_access) {
  int* from = array_on(0);
  OK(cudaDeviceEnablePeerAccess(1, 0));
  int* to = array_on(1);
  OK(cudaDeviceEnablePeerAccess(0, 0));
  OK(cudaDeviceDisablePeerAccess(0));
  add<<<1, 1>>>(to, from);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  cudaFree(from);
  cudaFree(to);
}

SCENARIO(waits_for_the_wrong_device) {
  int* to = array_on(1, 32);
  OK(cudaDeviceEnablePeerAccess(0, 0));
  int* from = array_on(0, 32);
  store<<<1, 32>>>(from, 9);
  OK(cudaSetDevice(1));
  OK(cudaDeviceSynchronize());
  add<<<1, 32>>>(to, from);
  OK(cudaDeviceSynchronize());
  reset_all();
}

// ---- Two processes, which fork before they use CUDA

static int to_other = -1;
static int from_other = -1;

template <class T>
static void send(const T& value) {
  EQUAL(write(to_other, &value, sizeof value), sizeof value);
}

template <class T>
static T receive() {
  T value{};
  EQUAL(read(from_other, &value, sizeof value), sizeof value);
  return value;
}

static void side_by_side(const std::function<void()>& parent, const std::function<void()>& child) {
  int down[2], up[2];
  OK(pipe(down) + pipe(up));
  const pid_t pid = fork();
  to_other = (pid == 0 ? up : down)[1];
  from_other = (pid == 0 ? down : up)[0];
  close((pid == 0 ? down : up)[1]);
  if (pid == 0) child(), exit(failures);
  parent();
  int status = -1;
  waitpid(pid, &status, 0);
  EQUAL(status, 0);
}

SCENARIO(good_processes_share_memory_and_events) {
  const auto parent = [] {
    int* numbers = nullptr;
    OK(cudaMalloc(&numbers, 64 * sizeof(int)));
    cudaIpcMemHandle_t memory;
    OK(cudaIpcGetMemHandle(&memory, numbers));
    cudaEvent_t event;
    OK(cudaEventCreate(&event, cudaEventInterprocess | cudaEventDisableTiming));
    cudaIpcEventHandle_t handle;
    OK(cudaIpcGetEventHandle(&handle, event));
    int* flag = new_flag();
    await<<<1, 1>>>(flag, numbers);
    OK(cudaEventRecord(event));
    send(memory);
    send(handle);
    receive<char>();
    *flag = 1;
    receive<char>();
    EQUAL(fetch(numbers + 1), 7);
    EQUAL(fetch(numbers + 2), 11);
    OK(cudaFree(numbers));
    OK(cudaFreeHost(flag));
  };
  const auto child = [] {
    OK(cudaSetDevice(1));
    const auto memory = receive<cudaIpcMemHandle_t>();
    int *numbers = nullptr, *again = nullptr;
    OK(cudaIpcOpenMemHandle((void**)&numbers, memory, cudaIpcMemLazyEnablePeerAccess));
    OK(cudaIpcOpenMemHandle((void**)&again, memory, cudaIpcMemLazyEnablePeerAccess));
    HOLDS(again == numbers);
    OK(cudaIpcCloseMemHandle(again));
    cudaEvent_t event;
    OK(cudaIpcOpenEventHandle(&event, receive<cudaIpcEventHandle_t>()));
    EQUAL(cudaEventQuery(event), cudaErrorNotReady);
    OK(cudaStreamWaitEvent(nullptr, event));
    add<<<1, 1>>>(numbers + 1, numbers);
    send('w');
    EQUAL(fetch(numbers + 1), 7);
    const int eleven = 11;
    OK(cudaMemcpy(numbers + 2, &eleven, sizeof eleven, cudaMemcpyHostToDevice));
    OK(cudaIpcCloseMemHandle(numbers));
    send('d');
  };
  side_by_side(parent, child);
}

SCENARIO(bad_handles) {
  const auto parent = [] {
    int* numbers = device_array<int>(1);
    cudaIpcMemHandle_t memory;
    FAILS(cudaIpcGetMemHandle(&memory, &memory), cudaErrorInvalidValue);
    OK(cudaIpcGetMemHandle(&memory, numbers));
    void* own = nullptr;
    HOLDS(cudaIpcOpenMemHandle(&own, memory, cudaIpcMemLazyEnablePeerAccess) != cudaSuccess);
    FAILS(cudaIpcCloseMemHandle(numbers), cudaErrorInvalidValue);
    cudaEvent_t event;
    cudaIpcEventHandle_t handle;
    OK(cudaEventCreate(&event));
    FAILS(cudaIpcGetEventHandle(&handle, event), cudaErrorInvalidResourceHandle);
    send(memory);
    receive<char>();
    OK(cudaFree(numbers));
    send('f');
  };
  const auto child = [] {
    const auto memory = receive<cudaIpcMemHandle_t>();
    void* numbers = nullptr;
    OK(cudaIpcOpenMemHandle(&numbers, memory, cudaIpcMemLazyEnablePeerAccess));
    FAILS(cudaFree(numbers), cudaErrorInvalidValue);
    OK(cudaIpcCloseMemHandle(numbers));
    send('c');
    receive<char>();
    for (const cudaIpcMemHandle_t& stale : {memory, cudaIpcMemHandle_t{}}) {
      FAILS(cudaIpcOpenMemHandle(&numbers, stale, cudaIpcMemLazyEnablePeerAccess),
            cudaErrorInvalidValue);
    }
  };
  side_by_side(parent, child);
}

SCENARIO(recorder_dies) {
  const auto parent = [] {
    cudaEvent_t event;
    OK(cudaIpcOpenEventHandle(&event, receive<cudaIpcEventHandle_t>()));
    EQUAL(cudaEventQuery(event), cudaErrorNotReady);
    send('o');
    OK(cudaEventSynchronize(event));
  };
  const auto child = [] {
    cudaEvent_t event;
    cudaIpcEventHandle_t handle;
    OK(cudaEventCreate(&event, cudaEventInterprocess | cudaEventDisableTiming));
    OK(cudaIpcGetEventHandle(&handle, event));
    await<<<1, 1>>>(new_flag(), nullptr);
    OK(cudaEventRecord(event));
    send(handle);
    receive<char>();
    _exit(failures);
  };
  side_by_side(parent, child);
}

SCENARIO(good_processes_share_a_pool) {
  constexpr cudaMemAllocationHandleType kFile = cudaMemHandleTypePosixFileDescriptor;
  const auto parent = [] {
    const cudaMemPoolProps properties{
        cudaMemAllocationTypePinned, kFile, {cudaMemLocationTypeDevice, 0}};
    cudaMemPool_t pool;
    OK(cudaMemPoolCreate(&pool, &properties));
    int* number = nullptr;
    OK(cudaMallocFromPoolAsync(&number, sizeof(int), pool, nullptr));
    int file = -1;
    OK(cudaMemPoolExportToShareableHandle(&file, pool, kFile, 0));
    cudaMemPoolPtrExportData data;
    OK(cudaMemPoolExportPointer(&data, number));
    OK(cudaDeviceSynchronize());
    send(file);
    send(data);
    receive<char>();
    EQUAL(fetch(number), 12);
    OK(cudaFree(number));
  };
  const auto child = [] {
    const std::string path =
        "/proc/" + std::to_string(getppid()) + "/fd/" + std::to_string(receive<int>());
    const intptr_t file = open(path.c_str(), O_RDONLY);
    cudaMemPool_t pool;
    OK(cudaMemPoolImportFromShareableHandle(&pool, (void*)file, kFile, 0));
    auto data = receive<cudaMemPoolPtrExportData>();
    int* number = nullptr;
    OK(cudaMemPoolImportPointer((void**)&number, pool, &data));
    store<<<1, 1>>>(number, 12);
    OK(cudaFreeAsync(number, nullptr));
    OK(cudaDeviceSynchronize());
    send('d');
  };
  side_by_side(parent, child);
}
