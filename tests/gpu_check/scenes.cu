// Each scenario is correct, unless BUG is in the environment. Then its marked lines go wrong.
#include <cuda.h>
#include <cuda_pipeline.h>
#include <dlfcn.h>

#include <cassert>

#include "../harness/scenarios.h"

#define DRIVER_V2(name) \
  reinterpret_cast<decltype(&name)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name "_v2"))

static const bool bug = getenv("BUG") != nullptr;

static cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

// ---- Bounds, frees and alignment.

__global__ void gather(const int* from, int* to, int shift) {
  to[threadIdx.x] = from[static_cast<int>(threadIdx.x) + shift];  // gather
}

static void run_gather(const int* from, int shift) {
  gather<<<1, 64>>>(from, unwritten<int>(64), shift);  // launch
}

SCENARIO(past_end) { run_gather(filled(64, 1), bug); }
SCENARIO(before_start) { run_gather(filled(64, 1), -bug); }
SCENARIO(null_pointer) { run_gather(bug ? nullptr : filled(64, 1), 0); }
SCENARIO(pointer_to_end) { run_gather(filled(128, 1) + 128, bug ? -63 : -64); }
SCENARIO(managed_past_end) {
  int* from = managed<int>(64);
  for (int i = 0; i < 64; ++i) from[i] = i;
  run_gather(from, bug);
}
SCENARIO(host_pointer) {
  const std::vector<int> values(64);
  run_gather(bug ? values.data() : upload(values), 0);
  cudaDeviceSynchronize();
}
SCENARIO(misaligned) {
  run_gather(reinterpret_cast<int*>(filled<char>(260, 1) + (bug ? 2 : 4)), 0);
}
SCENARIO(later_launch) {
  const int* from = filled(64, 1);
  for (int launch = 0; launch < 5; ++launch) run_gather(from, bug && launch == 3);
}
SCENARIO(address_reused) {
  int* from = filled(64, 1);
  if (bug) {
    allocations.pop_back();
    cudaFree(from);  // free
  }
  filled(64, 2);
  run_gather(from, 0);
}
// The first call of all is one for which the runtime has yet to make a context.
SCENARIO(freed_in_stream) {
  int* from = nullptr;
  cudaMallocAsync(&from, 256, nullptr);
  cudaMemsetAsync(from, 0, 256);
  if (bug) cudaFreeAsync(from, nullptr);
  run_gather(from, 0);
  if (!bug) cudaFreeAsync(from, nullptr);
}

SCENARIO(in_a_graph) {
  int *from = filled(64, 1), *to = filled(64, 0);
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaDeviceSynchronize();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  gather<<<1, 64, 0, stream>>>(from, to, bug);
  gather<<<1, 32, 0, stream>>>(to, from, 0);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  for (int round = 0; round < 2; ++round) cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  expect(download(to, 1)[0] == 1);
}

__global__ void late(int* to, int shift) {
  for (int round = 0; round < 300; ++round) __nanosleep(1'000'000);
  to[shift] = 1;  // late
}

// The program ends with no wait, and its stream cannot be asked about.
SCENARIO(destroyed_stream) {
  cudaStream_t stream = new_stream();
  late<<<1, 1, 0, stream>>>(unwritten<int>(1), bug);
  cudaStreamDestroy(stream);
  puts("done");
  exit(0);
}

__global__ void scatter(int* to, long shift) { to[threadIdx.x + shift] = 7; }  // neighbour

SCENARIO(neighbour) {
  int* first = filled(64, 1);
  const int* second = filled(64, 2);
  scatter<<<1, 64>>>(first, bug ? second - first : 0);
  expect(download(second, 64) == std::vector<int>(64, 2));
}

__global__ void through_table(int* const* rows, long shift) {
  rows[threadIdx.x % 2][threadIdx.x / 2 + (threadIdx.x == 0 ? shift : 0)] = 7;  // through_table
}

SCENARIO(through_table) {
  const std::vector<int*> rows{filled(32, 1), filled(32, 2)};
  through_table<<<1, 64>>>(upload(rows), bug ? rows[1] - rows[0] : 0);
  expect(download(rows[1], 32) == std::vector<int>(32, 7));
}

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int totals[4];

__global__ void variables(int reads, int writes) {
  const int weight = weights[threadIdx.x + reads];   // constant_array
  atomicAdd(&totals[threadIdx.x + writes], weight);  // device_array
}

SCENARIO(constant_array) { variables<<<1, 4>>>(bug, 0); }
SCENARIO(device_array) {
  const int doubled[4] = {2, 4, 6, 8};
  cudaMemcpyToSymbol(weights, doubled, sizeof doubled);
  variables<<<1, 4>>>(0, bug);
  int sums[4];
  cudaMemcpyFromSymbol(sums, totals, sizeof sums);
  expect(sums[3] == (bug ? 6 : 8));
}

__global__ void shared_array(int* out, int shift) {
  __shared__ int first[32], second[32];
  first[threadIdx.x] = 1, second[threadIdx.x] = 2;
  __syncthreads();
  out[threadIdx.x] = first[threadIdx.x + shift] + second[31 - threadIdx.x];  // shared_array
}

SCENARIO(shared_array) { shared_array<<<1, 32>>>(unwritten<int>(32), bug); }

__global__ void dynamic_shared() {
  extern __shared__ int row[];
  static_cast<volatile int*>(row)[threadIdx.x] = 1;  // dynamic_shared
}

SCENARIO(dynamic_shared) { dynamic_shared<<<2, 64, bug ? 64 : 256>>>(); }

__global__ void local_array(int* out, int count, int index) {
  int cells[8];
  for (int i = 0; i < count; ++i) cells[i] = i;
  if (cells[index] > 2) atomicAdd(out, 1);  // local_array
}

SCENARIO(local_array) { local_array<<<1, 1>>>(filled(1, 0), 8, bug ? 100 : 7); }

__device__ __noinline__ int element(const int* values, int index) {
  return values[index];  // callee
}

__global__ void callers(const int* global, int* out, int in_global, int in_shared) {
  __shared__ int tile[32];
  tile[threadIdx.x] = element(global, threadIdx.x + in_global);  // global_in_callee
  __syncthreads();
  out[threadIdx.x] = element(tile, 31 - threadIdx.x + in_shared);  // shared_in_callee
}

static void run_callers(int in_global, int in_shared) {
  int* out = unwritten<int>(32);
  callers<<<1, 32>>>(filled(32, 5), out, in_global, in_shared);
  expect(download(out, 32)[16] == 5);
}

SCENARIO(global_in_callee) { run_callers(bug, 0); }
SCENARIO(shared_in_callee) { run_callers(0, bug); }

// ---- Unwritten memory.

__global__ void count_positive(const int* values, int* count) {
  if (values[threadIdx.x] > 0) atomicAdd(count, 1);  // short_copy
}

SCENARIO(short_copy) {
  int* values = unwritten<int>(64);
  cudaMemset(values, 1, bug ? 64 : 256);
  int* copy = unwritten<int>(64);
  cudaMemcpy(copy, values, 256, cudaMemcpyDeviceToDevice);
  count_positive<<<1, 64>>>(copy, filled(1, 0));
}

__global__ void accumulate(float* sums) { sums[threadIdx.x] += threadIdx.x; }  // accumulator

SCENARIO(accumulator) {
  float* sums = bug ? unwritten<float>(64) : filled(64, 0.f);
  accumulate<<<1, 64>>>(sums);
  download(sums, 64);
}

// What is computed from the unwritten half stays on the device.
SCENARIO(unused_tail) {
  float* sums = unwritten<float>(64);
  cudaMemset(sums, 0, 128);
  accumulate<<<1, 64>>>(sums);
  download(sums, bug ? 33 : 32);
}

__global__ void count_threads(unsigned long long* total) { atomicAdd(total, 1); }  // half_cleared

SCENARIO(half_cleared) {
  auto* total = unwritten<unsigned long long>(1);
  cudaMemset(total, 0, bug ? 4 : 8);
  count_threads<<<2, 32>>>(total);
  download(total, 1);
}

__global__ void doubled(int* values) { values[threadIdx.x] *= 2; }  // doubled

SCENARIO(doubled) {
  int* values = bug ? unwritten<int>(32) : filled(32, 1);
  doubled<<<1, 32>>>(values);
  download(values, 32);
}

struct alignas(16) Padded {
  char small;
  int large;
};

__global__ void fill_fields(Padded* all) { all[threadIdx.x].small = 1, all[threadIdx.x].large = 2; }
__global__ void copy_whole(const Padded* from, Padded* to, int* count) {
  const Padded one = to[threadIdx.x] = from[threadIdx.x];
  if (one.small + one.large == 3) atomicAdd(count, 1);  // padding
}

SCENARIO(padding) {
  Padded* from = unwritten<Padded>(32);
  Padded* to = unwritten<Padded>(32);
  fill_fields<<<1, 32 - bug>>>(from);
  copy_whole<<<1, 32>>>(from, to, filled(1, 0));
  download(to, 32);
}

__global__ void shared_tail(int* out, int count) {
  __shared__ short tile[64];
  if (threadIdx.x < count) tile[threadIdx.x] = 1;
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x] * 3;  // shared_tail
}

// There are more blocks than slots for their shadows.
SCENARIO(shared_tail) {
  int* out = unwritten<int>(64 * 9000);
  shared_tail<<<bug ? 2 : 9000, 64>>>(out, 64 - bug);
  download(out, 64);
}
SCENARIO(unwritten_local) { local_array<<<1, 1>>>(filled(1, 0), bug ? 4 : 8, 5); }

// ---- Barriers and masks.

__global__ void two_barriers(int* out, int split) {
  if (threadIdx.x < split) {
    out[threadIdx.x] = 1;
    __syncthreads();  // two_barriers
    atomicAdd(out + 64, 1);
  } else {
    __syncthreads();  // two_barriers
    out[threadIdx.x] = 2;
  }
}

SCENARIO(two_barriers) { two_barriers<<<1, 64>>>(filled(65, 0), bug ? 32 : 64); }

__global__ void halves(unsigned low, unsigned high) {
  __syncwarp(threadIdx.x < 16 ? low : high);  // masks
}

SCENARIO(lane_left_out) { halves<<<1, 32>>>(0xffff, bug ? 0x7fff0000 : 0xffff0000); }
SCENARIO(masks_disagree) { halves<<<1, 32>>>(bug ? ~0u : 0xffff, 0xffff0000); }

__global__ void neighbours_sum(int* out, int lanes, int users) {
  if (threadIdx.x >= lanes) return;
  const int next = __shfl_down_sync(~0u, static_cast<int>(threadIdx.x), 1);  // absent_lane
  out[threadIdx.x] = threadIdx.x < users ? next : 0;
}

SCENARIO(absent_lane) {
  int* out = filled(32, 0);
  neighbours_sum<<<1, 32>>>(out, 20, bug ? 20 : 19);
  expect(download(out, 32)[3] == 4);
}

__global__ void checked(int limit) { assert(threadIdx.x < limit); }  // failed_assert

SCENARIO(failed_assert) { checked<<<1, 32>>>(32 - bug); }

// ---- Races.

__global__ void reverse_bytes(char* out, bool waits) {
  __shared__ char tile[96];
  tile[threadIdx.x] = threadIdx.x;  // missing_barrier
  if (waits) __syncthreads();
  out[threadIdx.x] = tile[95 - threadIdx.x];  // missing_barrier
}

SCENARIO(missing_barrier) { reverse_bytes<<<1, 96>>>(unwritten<char>(96), !bug); }

__global__ void swap_in_halves(int* out, bool waits) {
  __shared__ volatile int tile[32];
  const unsigned half = threadIdx.x < 16 ? 0xffff : 0xffff0000;
  if (threadIdx.x < 16) __syncwarp(half);
  tile[threadIdx.x] = threadIdx.x;  // missing_syncwarp
  if (waits) __syncwarp();
  out[threadIdx.x] = tile[31 - threadIdx.x];  // missing_syncwarp
}

SCENARIO(missing_syncwarp) { swap_in_halves<<<1, 32>>>(unwritten<int>(32), !bug); }

__global__ void one_winner(int* out, int writers, int step) {
  __shared__ int winner;
  if (threadIdx.x < writers) winner = threadIdx.x * step;  // one_winner
  __syncthreads();
  out[threadIdx.x] = winner;
}

SCENARIO(two_writers) { one_winner<<<1, 32>>>(unwritten<int>(32), 1 + bug, 1); }
SCENARIO(same_value) { one_winner<<<1, 64>>>(unwritten<int>(64), bug ? 64 : 1, 0); }

// The compiler loads all four.
__global__ void three_of_four(int* data, bool clashes) {
  __shared__ int4 quad;
  if (threadIdx.x == 0) quad = {data[0], data[1], data[2], data[3]};
  __syncthreads();
  if (threadIdx.x == 32) (clashes ? quad.z : quad.w) = 2;    // three_of_four
  if (threadIdx.x == 0) data[4] = quad.x + quad.y * quad.z;  // three_of_four
}

SCENARIO(three_of_four) { three_of_four<<<1, 64>>>(filled(5, 1), bug); }

__global__ void fetch_tile(const int* in, int* out, bool waits) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], 4);  // pending_copy
  __pipeline_commit();
  if (waits) __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // pending_copy
}

SCENARIO(pending_copy) { fetch_tile<<<1, 64>>>(filled(64, 1), unwritten<int>(64), !bug); }

// ---- What only the second look, or the calls, can show.

__global__ void claim(int* out, int step) { out[blockIdx.x * step] = blockIdx.x; }  // claim

SCENARIO(between_blocks) { claim<<<4, 1>>>(unwritten<int>(4), !bug); }

SCENARIO(between_streams) {
  int* values = filled(64, 0);
  cudaStream_t other = new_stream();
  claim<<<4, 1, 0, other>>>(values, 1);
  if (!bug) cudaStreamSynchronize(other);
  run_gather(values, 0);
}

SCENARIO(host_reads_early) {
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 256);
  cudaMemcpyAsync(pinned, filled(64, 1), 256, cudaMemcpyDeviceToHost);  // host_reads_early
  if (!bug) cudaStreamSynchronize(nullptr);
  expect(*static_cast<volatile int*>(pinned) == 1 || bug);  // host_reads_early
  cudaFreeHost(pinned);
}

// Nothing but the word orders the two streams.
SCENARIO(signal) {
  int* values = filled(64, 0);
  const auto flag = reinterpret_cast<CUdeviceptr>(filled(1, 0));
  cudaStream_t producer = new_stream(), consumer = new_stream();
  cudaDeviceSynchronize();
  claim<<<4, 1, 0, producer>>>(values, 1);
  expect(DRIVER_V2(cuStreamWriteValue32)(producer, flag, 1, 0) == 0);
  expect(DRIVER_V2(cuStreamWaitValue32)(consumer, flag, 1, 0) == 0);
  gather<<<1, 64, 0, consumer>>>(values, unwritten<int>(64), bug);
}

SCENARIO(copy_too_large) {
  std::vector<int> host(65);
  const int* from = filled(64, 1);
  cudaMemcpy(host.data(), from, bug ? 260 : 256, cudaMemcpyDeviceToHost);  // copy_too_large
}

SCENARIO(too_many_threads) { halves<<<1, bug ? 2048 : 16>>>(0xffff, 0); }  // too_many_threads

SCENARIO(freed_twice) {
  void* memory = nullptr;
  cudaMalloc(&memory, 64);
  cudaFree(memory);
  if (bug) cudaFree(memory);  // freed_twice
}

SCENARIO(leak) {
  void* memory = nullptr;
  cudaMalloc(&memory, 64);  // leak
  if (!bug) cudaFree(memory);
}

// ---- Limits.

__device__ int twice(int value) { return 2 * value; }
__device__ int thrice(int value) { return 3 * value; }
__device__ int (*functions[2])(int) = {twice, thrice};

__global__ void through_pointer(int* out) { out[threadIdx.x] = functions[threadIdx.x % 2](5); }

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__global__ void recursive(int* value) { *value = fibonacci(*value); }

SCENARIO(unchecked_kernel) {
  int* out = unwritten<int>(64);
  through_pointer<<<1, 64>>>(out);
  count_positive<<<1, 64>>>(out, filled(1, 0));
  expect(download(out, 2) == std::vector<int>{10, 15});
}

__global__ void search(const volatile int* values, long* found) {
  long at = 0;
  while (values[at] != 2) ++at;  // endless
  *found = at;
}

SCENARIO(endless) { search<<<8, 256>>>(filled(64, bug ? 1 : 2), unwritten<long>(1)); }

// For a device of 64 MiB.
SCENARIO(no_room) { run_gather(filled<int>(10 << 20, 1), bug ? 10 << 20 : 0); }
SCENARIO(shadows_make_way) {
  run_gather(filled<int>(6 << 20, 1), 0);
  unwritten<char>(24 << 20);
}
