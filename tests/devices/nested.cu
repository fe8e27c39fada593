// Kernels that launch kernels. The expectations are from CUDA's documentation.
#include <cassert>

#include "../runtime/checks.h"

__device__ int numbers[4096];
__device__ cudaError_t errors[8];

static int number(int index) {
  int value = 0;
  OK(cudaMemcpyFromSymbol(&value, numbers, sizeof value, index * sizeof value));
  return value;
}

static cudaError_t error(int index) {
  cudaError_t value{};
  OK(cudaMemcpyFromSymbol(&value, errors, sizeof value, index * sizeof value));
  return value;
}

__global__ void append(int* to, int digit) {
  *to = *to * 10 + digit;  // append
}

__global__ void append_later(int* to, int digit) {
  append<<<1, 1, 0, cudaStreamFireAndForget>>>(to, digit);
}

__global__ void tree(int depth) {
  atomicAdd(&numbers[depth], 1);
  if (depth < 3) tree<<<1, 2>>>(depth + 1);
}

SCENARIO(good_a_grid_ends_with_its_children) {
  tree<<<1, 2>>>(0);
  append<<<1, 1>>>(
      [] {
        int* at;
        return cudaGetSymbolAddress((void**)&at, numbers), at + 3;
      }(),
      1);
  EQUAL(number(3), 161);
}

__global__ void in_order() {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(numbers, 4);
  append_later<<<1, 1, 0, cudaStreamTailLaunch>>>(numbers, 5);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(numbers, 6);
  cudaStream_t first, second;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  append_later<<<1, 1, 0, first>>>(numbers, 1);
  append_later<<<1, 1, 0, first>>>(numbers, 2);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event, 0);
  append<<<1, 1, 0, second>>>(numbers, 3);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
  cudaEventDestroy(event);
  errors[0] = cudaGetLastError();
}

SCENARIO(good_streams_events_and_tails) {
  in_order<<<1, 1>>>();
  EQUAL(number(0), 123456);
  OK(error(0));
}

__global__ void again(int left) {
  ++numbers[0];
  if (left > 1) again<<<1, 1, 0, cudaStreamTailLaunch>>>(left - 1);
}

SCENARIO(good_tails_go_on_past_the_limit) {
  again<<<1, 1>>>(3000);
  EQUAL(number(0), 3000);
}

__global__ void sum(const int* from, int count, int* to) {
  for (int i = 0; i < count; ++i) *to += from[i];  // sum
}

__global__ void gather(bool waits) {
  numbers[1 + threadIdx.x] = 2;  // gather
  if (waits) __syncthreads();
  if (threadIdx.x == 0) sum<<<1, 1>>>(numbers + 1, blockDim.x, numbers);  // starts
}

SCENARIO(good_a_child_sees_what_its_launcher_saw) {
  gather<<<1, 64>>>(true);
  EQUAL(number(0), 128);
}

SCENARIO(no_barrier) { gather<<<1, 64>>>(false); }

__global__ void last_block_launches(bool fences) {
  numbers[2 + blockIdx.x] = 3;  // part
  if (fences) __threadfence();
  if (atomicAdd(&numbers[1], 1) == gridDim.x - 1) sum<<<1, 1>>>(numbers + 2, gridDim.x, numbers);
}

SCENARIO(good_the_last_block_launches) {
  last_block_launches<<<8, 1>>>(true);
  EQUAL(number(0), 24);
}

SCENARIO(no_fence) { last_block_launches<<<8, 1>>>(false); }

__global__ void too_late() {
  append_later<<<1, 1>>>(numbers, 1);
  numbers[0] = 2;  // late
}

SCENARIO(write_after_launch) { too_late<<<1, 1>>>(); }

__global__ void siblings() { append<<<1, 1>>>(numbers, 1); }

SCENARIO(children_of_two_blocks) { siblings<<<2, 1>>>(); }

__global__ void release(int* block) { errors[1] = cudaFree(block); }

__global__ void move_bytes() {
  int* block;
  errors[0] = cudaMalloc(&block, 16 * sizeof(int));
  cudaMemsetAsync(block, 1, 16 * sizeof(int));
  cudaMemcpy2DAsync(numbers, 16, block, 8, 8, 2, cudaMemcpyDeviceToDevice);
  cudaMemcpyAsync(numbers + 8, numbers, 4, cudaMemcpyDeviceToDevice);
  cudaMemset3DAsync({numbers + 16, 8, 4, 2}, 2, {4, 1, 2});
  release<<<1, 1>>>(block);
  errors[2] = cudaGetLastError();
}

SCENARIO(good_copies_and_fills) {
  move_bytes<<<1, 1>>>();
  for (int index : {0, 1, 4, 5, 8}) EQUAL(number(index), 0x01010101);
  for (int index : {16, 20}) EQUAL(number(index), 0x02020202);
  for (int index : {2, 6, 9, 17, 18}) EQUAL(number(index), 0);
  for (int index : {0, 1, 2}) OK(error(index));
}

__global__ void ask() {
  int count;
  size_t limit;
  cudaFuncAttributes attributes;
  cudaGetDeviceCount(&count);
  cudaGetDevice(&numbers[1]);
  cudaDeviceGetAttribute(&numbers[2], cudaDevAttrWarpSize, 0);
  cudaDeviceGetLimit(&limit, cudaLimitDevRuntimePendingLaunchCount);
  cudaFuncGetAttributes(&attributes, (const void*)append);
  if (count > 0 && limit > 0) numbers[3] = limit + attributes.maxThreadsPerBlock;
  printf("%s\n", cudaGetErrorString(cudaErrorInvalidValue));
}

SCENARIO(questions) {
  OK(cudaSetDevice(1));
  OK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 5000));
  ask<<<1, 1>>>();
  EQUAL(number(1), 1);
  EQUAL(number(2), 32);
  EQUAL(number(3), 6024);
}

__global__ void misuse() {
  if (threadIdx.x == 0) append<<<1, 2048>>>(numbers, 1);  // misuse
  __syncthreads();
  errors[threadIdx.x] = cudaPeekAtLastError();
  cudaGetLastError();
  errors[2 + threadIdx.x] = cudaGetLastError();
}

SCENARIO(bad_shape) {
  misuse<<<1, 2>>>();
  OK(cudaDeviceSynchronize());
  EQUAL(error(0), cudaErrorInvalidConfiguration);
  for (int index : {1, 2, 3}) OK(error(index));
  EQUAL(number(0), 0);
}

__global__ void bad_calls(cudaStream_t hosts) {
  cudaStream_t stream;
  cudaEvent_t event;
  errors[0] = cudaStreamCreateWithFlags(&stream, 0);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  errors[1] = cudaEventRecord(event, cudaStreamTailLaunch);
  errors[2] = cudaMemsetAsync(numbers, 0, sizeof numbers + 1);
  append<<<1, 1, 0, hosts>>>(numbers, 1);
  errors[3] = cudaGetLastError();
}

SCENARIO(bad_arguments) {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  bad_calls<<<1, 1>>>(stream);
  OK(error(0));
  for (int index : {1, 2, 3}) EQUAL(error(index), cudaErrorInvalidValue);
}

__global__ void descend() {
  ++numbers[0];
  descend<<<1, 1>>>();
  if (const cudaError_t last = cudaGetLastError()) errors[0] = last;
}

SCENARIO(endless_recursion) {
  OK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 100));
  descend<<<1, 1>>>();
  EQUAL(error(0), cudaErrorLaunchPendingCountExceeded);
  EQUAL(number(0), 101);
}

__global__ void scatter() {
  append<<<1, 1, 0, cudaStreamFireAndForget>>>(numbers + blockIdx.x * 256 + threadIdx.x, 1);
}

SCENARIO(many_children) {
  scatter<<<16, 256>>>();
  for (int index : {0, 2047, 4095}) EQUAL(number(index), 1);
}

__global__ void raise_flag() { atomicExch(numbers, 1); }

__global__ void await_flag() {
  raise_flag<<<1, 1, 0, cudaStreamFireAndForget>>>();
  while (atomicAdd(numbers, 0) == 0) {
  }
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(numbers, 2);
}

SCENARIO(good_a_spinning_parent_lets_its_child_run) {
  await_flag<<<1, 1>>>();
  EQUAL(number(0), 12);
}

__device__ __noinline__ int* hide(int* pointer) { return numbers[9] == 0 ? pointer : nullptr; }

__global__ void lend() {
  __shared__ int own;
  own = 1;
  append<<<1, 1>>>(hide(&own), 1);  // lend
}

SCENARIO(shared_pointer) {
  lend<<<1, 1>>>();
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

__global__ void fail() { assert(numbers[0] == 1); }
__global__ void launch_failure() { fail<<<1, 1>>>(), again<<<1, 1, 0, cudaStreamTailLaunch>>>(9); }

SCENARIO(child_fails) {
  launch_failure<<<1, 1>>>();
  EQUAL(cudaDeviceSynchronize(), cudaErrorAssert);
}
