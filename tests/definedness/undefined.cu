// Each scenario has one bug. The line marked with its name loads the unwritten bytes.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include "../harness/scenarios.h"

constexpr unsigned kAll = ~0U;

__global__ void branch(const int* in, int* count) {
  const int value = in[threadIdx.x];   // branch
  if (value > 0) atomicAdd(count, 1);  // branch_use
  if (value > 5) atomicAdd(count, 2);
}
SCENARIO(branch) { branch<<<2, 64>>>(unwritten<int>(64), filled(1, 0)); }

__global__ void address(const unsigned* index, const int* table, int* out) {
  const unsigned at = index[threadIdx.x];  // address
  out[threadIdx.x] = table[at % 4];        // address_use
}
SCENARIO(address) { address<<<1, 32>>>(unwritten<unsigned>(32), filled(4, 1), unwritten<int>(32)); }

__global__ void twice(const int* in, int* out) {
  out[threadIdx.x] = 2 * in[threadIdx.x];  // twice
}
SCENARIO(doubled) {
  int* in = unwritten<int>(64);
  int* out = unwritten<int>(64);
  cudaMemset(in, 0, 63 * sizeof(int));
  twice<<<1, 64>>>(in, out);
  download(out, 63);
  download(out, 64);
}

__global__ void copy(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];  // copy
}
SCENARIO(three_launches) {
  int* a = unwritten<int>(32);
  int* b = unwritten<int>(32);
  int* c = unwritten<int>(32);
  copy<<<1, 32>>>(unwritten<int>(32), a);
  twice<<<1, 32>>>(a, b);
  copy<<<1, 32>>>(b, c);
  cudaMemcpy(a, c, 32 * sizeof(int), cudaMemcpyDeviceToDevice);
  download(a, 32);
}

SCENARIO(device_copy) {
  int* in = filled(32, 1);
  cudaMemcpy(in + 30, unwritten<int>(2), 2 * sizeof(int), cudaMemcpyDeviceToDevice);  // device_copy
  branch<<<1, 32>>>(in, filled(1, 0));
}

SCENARIO(huge) {
  char* in = unwritten<char>(size_t{3} << 30);
  cudaMemset(in + (size_t{2} << 30), 0, 31 * sizeof(int));
  branch<<<1, 32>>>(reinterpret_cast<int*>(in + (size_t{2} << 30)), filled(1, 0));
}

SCENARIO(pitch_gap) {
  int* in = unwritten<int>(64);
  cudaMemset2D(in, 8 * sizeof(int), 0, 7 * sizeof(int), 8);
  branch<<<1, 64>>>(in, filled(1, 0));
}

SCENARIO(pinned_target) {
  int* out = unwritten<int>(32);
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 32 * sizeof(int));
  twice<<<1, 32>>>(unwritten<int>(32), out);
  cudaMemcpyAsync(pinned, out, 32 * sizeof(int), cudaMemcpyDeviceToHost);
  cudaDeviceSynchronize();
  cudaFreeHost(pinned);
}

__global__ void count(unsigned long long* total) {
  atomicAdd(total, 1ULL);  // count
}
SCENARIO(half_cleared_counter) {
  auto* total = unwritten<unsigned long long>(1);
  cudaMemset(total, 0, sizeof(int));
  count<<<4, 64>>>(total);
  download(total, 1);
}
SCENARIO(managed_counter) { count<<<4, 64>>>(managed<unsigned long long>(1)); }

__global__ void gather_bits(const int* in, unsigned* bits) {
  bits[threadIdx.x] |= 1U << in[threadIdx.x];  // gather_bits
}
SCENARIO(gather_bits) {
  auto* bits = unwritten<unsigned>(32);
  gather_bits<<<1, 32>>>(filled(32, 3), bits);
  download(bits, 32);
}

__global__ void largest(const float* in, float* out) {
  const float old = *out;  // largest
  *out = in[0] > old ? in[0] : old;
}
SCENARIO(largest) {
  float* out = unwritten<float>(1);
  largest<<<1, 1>>>(filled(1, 2.0F), out);
  download(out, 1);
}

__global__ void second_block(int* out) {
  __shared__ int cells[32];
  if (blockIdx.x == 0) cells[threadIdx.x] = 1;
  __syncthreads();
  out[blockIdx.x * 32 + threadIdx.x] = cells[31 - threadIdx.x] + 1;  // second_block
}
SCENARIO(second_block) {
  int* out = unwritten<int>(64);
  second_block<<<2, 32>>>(out);
  download(out, 64);
}

__global__ void no_halo(int* out) {
  __shared__ int tile[34];
  tile[threadIdx.x + 1] = 1;
  __syncthreads();
  const int left = tile[threadIdx.x];       // no_halo
  const int right = tile[threadIdx.x + 2];  // no_halo
  out[threadIdx.x] = left + right;
}
SCENARIO(no_halo) {
  int* out = unwritten<int>(32);
  no_halo<<<1, 32>>>(out);
  download(out, 32);
}

__device__ __noinline__ int from_frame(int written, int read) {
  int cells[8];
  cells[written] = 1;
  return cells[read];  // fresh_frame
}
__global__ void fresh_frame(int one, int other, int* out) {
  const int first = from_frame(one, one);
  *out = first + from_frame(other, one);
}
SCENARIO(fresh_frame) {
  int* out = unwritten<int>(1);
  fresh_frame<<<1, 1>>>(1, 2, out);
  download(out, 1);
}

__global__ void unset(int* out) {
  int step;
  if (threadIdx.x < 7) step = 1;
  if (step == 1) out[threadIdx.x] = 1;  // unset
}
SCENARIO(unset) { unset<<<1, 32>>>(filled(32, 0)); }

__global__ void heap(int* out) {
  auto* block = static_cast<volatile int*>(malloc(2 * sizeof(int)));  // malloc
  block[0] = 1;
  out[threadIdx.x] = block[0] + block[1];  // heap
  free(const_cast<int*>(block));
}
SCENARIO(heap) {
  int* out = unwritten<int>(4);
  heap<<<1, 4>>>(out);
  download(out, 4);
}

__global__ void printed(const float* in) {
  printf("%d %f\n", 1, in[0]);  // printed
}
SCENARIO(printed) { printed<<<1, 1>>>(unwritten<float>(1)); }

__device__ __noinline__ int one() { return 1; }
__device__ __noinline__ int two() { return 2; }
__device__ int (*choices[2])() = {one, two};
__global__ void call_target(const int* in, int* out) {
  const int which = *in;  // call_target
  *out = (which != 0 ? choices[0] : choices[1])();
}
SCENARIO(call_target) { call_target<<<1, 1>>>(unwritten<int>(1), unwritten<int>(1)); }

__global__ void collective(const int* in, int how, int* out) {
  const int value = in[threadIdx.x];  // collective
  int result = 0;
  if (how == 0) result = __shfl_sync(kAll, value, 31) + 1;
  if (how == 1) result = __popc(__ballot_sync(kAll, value != 0));
  if (how == 2) result = __reduce_add_sync(kAll, value);
  if (how == 3) result = __syncthreads_count(value);
  if (how == 4) result = __match_any_sync(kAll, value);
  if (threadIdx.x == 0) *out = result;
}
void last_lane_unwritten(int how) {
  int* in = unwritten<int>(32);
  int* out = unwritten<int>(1);
  cudaMemset(in, 0, 31 * sizeof(int));
  collective<<<1, 32>>>(in, how, out);
  download(out, 1);
}
SCENARIO(shuffle) { last_lane_unwritten(0); }
SCENARIO(ballot) { last_lane_unwritten(1); }
SCENARIO(reduce) { last_lane_unwritten(2); }
SCENARIO(barrier_count) { last_lane_unwritten(3); }
SCENARIO(match) { last_lane_unwritten(4); }

__global__ void async_copy(const int* in, int* out) {
  __shared__ int tile[32];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int));  // async_copy
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tile[threadIdx.x] + 1;
}
SCENARIO(async_copy) {
  int* out = unwritten<int>(32);
  async_copy<<<1, 32>>>(unwritten<int>(32), out);
  download(out, 32);
}

struct Flags {
  unsigned ready : 1;
  unsigned level : 4;
};
__global__ void set_ready(Flags* flags) { flags->ready = 1; }  // set_ready
__global__ void test_level(const Flags* flags, int* count) {
  if (flags->level > 2) atomicAdd(count, 1);
}
SCENARIO(bit_field) {
  Flags* flags = unwritten<Flags>(1);
  set_ready<<<1, 1>>>(flags);
  test_level<<<1, 1>>>(flags, filled(1, 0));
}

__global__ void idle_lane(int* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_sync(0xffff, threadIdx.x, 20);  // idle_lane
}
SCENARIO(idle_lane) {
  int* out = unwritten<int>(16);
  idle_lane<<<1, 32>>>(out);
  download(out, 16);
}

__global__ void short_warp(int* out) {
  int sum = 1;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(kAll, sum, step);  // short_warp
  if (threadIdx.x == 0 && sum > 3) atomicAdd(out, 1);
}
SCENARIO(short_warp) { short_warp<<<1, 24>>>(filled(1, 0)); }

struct CountPositive {
  int* count;
  __device__ void operator()(int set) const {
    int cells[8];
    for (int i = 0; i < set; ++i) cells[i] = i;
    if (cells[set] > 0) atomicAdd(count, 1);  // functor
  }
};
__global__ void calls_functor(int* count, int set) {
  cooperative_groups::invoke_one(cooperative_groups::this_thread_block(), CountPositive{count},
                                 set);
}
SCENARIO(functor) { calls_functor<<<1, 32>>>(filled(1, 0), 3); }

template <typename T>
__global__ void share_out(const T* people, T* out) {
  out[threadIdx.x] = T(100) / people[threadIdx.x];  // quotient
}
template <typename T>
void share_with_nobody() {
  std::vector<T> people(64, 5);
  people[37] = 0;
  T* out = unwritten<T>(64);
  share_out<<<1, 64>>>(upload(people), out);
  download(out, 64);
}
SCENARIO(quotient) { share_with_nobody<int>(); }
SCENARIO(long_quotient) { share_with_nobody<unsigned long long>(); }
SCENARIO(short_quotient) { share_with_nobody<unsigned short>(); }

__global__ void every_nth(int period, int* count) {
  if (threadIdx.x % period == 0) atomicAdd(count, 1);  // remainder
}
SCENARIO(remainder) { every_nth<<<2, 64>>>(0, filled(1, 0)); }
