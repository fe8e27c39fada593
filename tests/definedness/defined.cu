// Correct programs that move undefined bytes about, or compute on them and drop the results.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cub/block/block_scan.cuh>

#include "../harness/scenarios.h"

constexpr unsigned kAll = ~0U;

struct alignas(8) Padded {
  char tag;
  short level;
  char last;
};
__device__ __noinline__ Padded raised(Padded one) {
  one.level += 3;
  return one;
}
__global__ void fill_padded(Padded* all) {
  Padded& own = all[threadIdx.x];
  own.tag = threadIdx.x % 2;
  own.level = threadIdx.x;
  own.last = 7;
}
__global__ void move_padded(const Padded* in, Padded* out) {
  __shared__ Padded tile[64];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const Padded one = tile[63 - threadIdx.x];
  Padded chosen = one.tag != 0 ? one : tile[threadIdx.x];
  unsigned long long bits;
  memcpy(&bits, &chosen, sizeof bits);
  bits = __shfl_xor_sync(kAll, bits, 2);
  memcpy(&chosen, &bits, sizeof bits);
  if (chosen.last == 7) out[threadIdx.x] = raised(chosen);
}
SCENARIO(padding) {
  Padded* in = unwritten<Padded>(64);
  Padded* out = unwritten<Padded>(64);
  fill_padded<<<1, 64>>>(in);
  move_padded<<<1, 64>>>(in, out);
  expect(download(out, 64)[0].level == 61 + 3);
}

struct Fields {
  unsigned kind : 3;
  unsigned spare : 6;
  int delta : 7;
  unsigned count : 5;
};
__global__ void set_fields(Fields* all, int delta) {
  all[threadIdx.x].kind = threadIdx.x % 8;
  all[threadIdx.x].delta = delta;
  all[threadIdx.x].count = 31;
}
__global__ void use_fields(Fields* all, int* out) {
  Fields& own = all[threadIdx.x];
  own.count++;
  own.kind ^= 1;
  if (own.delta < 0 && own.count == 0) atomicAdd(&out[own.kind], own.delta);
}
SCENARIO(bit_fields) {
  Fields* all = unwritten<Fields>(32);
  int* out = filled(8, 0);
  set_fields<<<1, 32>>>(all, -2);
  use_fields<<<1, 32>>>(all, out);
  download(all, 32);
  expect(download(out, 8)[0] == -8);
}

__global__ void settled(const unsigned* garbage, unsigned zero, int* count, unsigned* out) {
  const unsigned junk = *garbage;
  if (junk * zero == 0) atomicAdd(count, 1);
  if ((junk & zero) == 0) atomicAdd(count, 1);
  if ((junk | (zero + 1)) != zero) atomicAdd(count, 1);
  if (junk >> 24 < zero + 300) atomicAdd(count, 1);
  if (((junk << 8) + zero + 5) % 256 == 5) atomicAdd(count, 1);
  if (__byte_perm(junk, zero, zero + 0x4567) == 0) atomicAdd(count, 1);
  if (min(junk | 64, zero + 3) == 3) atomicAdd(count, 1);
  if (__dp4a(junk << 24 | 1, zero + 0x010101, zero) == 1) atomicAdd(count, 1);
  if (__ffs(junk << 8 | 4) == 3) atomicAdd(count, 1);
  *out = __byte_perm(junk, zero, 0x4123);
}
SCENARIO(settled) {
  int* count = filled(1, 0);
  unsigned* out = unwritten<unsigned>(1);
  settled<<<1, 1>>>(unwritten<unsigned>(1), 0, count, out);
  download(out, 1);
  expect(download(count, 1)[0] == 9);
}

__global__ void scale(const float* in, float* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
SCENARIO(unused_tail) {
  float* in = unwritten<float>(64);
  float* out = unwritten<float>(100);
  cudaMemset(in, 0, 50 * sizeof(float));
  scale<<<1, 64>>>(in, out);
  download(out, 50);
  cudaMemset(out + 50, 0, 14 * sizeof(float));
  download(out, 100);
}

__global__ void halves(const __half2* in, float* out) { *out = __low2float(__hmul2(*in, *in)); }
SCENARIO(halves) {
  auto* in = unwritten<__half2>(1);
  float* out = unwritten<float>(1);
  cudaMemset(in, 0, sizeof(__half));
  halves<<<1, 1>>>(in, out);
  download(out, 1);
}

__global__ void guarded_shuffle(int n, int* out) {
  const unsigned mask = __ballot_sync(kAll, threadIdx.x < n);
  if (threadIdx.x >= n) return;
  int sum = 1;
  for (int step = 16; step > 0; step /= 2) {
    const int other = __shfl_down_sync(mask, sum, step);
    if (threadIdx.x + step < n) sum += other;
  }
  out[threadIdx.x] = sum;
}
SCENARIO(guarded_shuffle) {
  int* out = unwritten<int>(21);
  guarded_shuffle<<<1, 32>>>(21, out);
  expect(download(out, 21)[0] == 21);
}

__global__ void votes(const int* in, int* count) {
  const bool is_set = in[threadIdx.x] != 0;
  if (__any_sync(kAll, is_set)) atomicAdd(count, 1);
  if ((__ballot_sync(kAll, is_set) & 1) != 0) atomicAdd(count, 1);
  if (__syncthreads_or(is_set)) atomicAdd(count, 1);
}
SCENARIO(settled_votes) {
  int* in = unwritten<int>(32);
  cudaMemset(in, 1, sizeof(int));
  votes<<<1, 32>>>(in, filled(1, 0));
}

__global__ void add_to_byte(unsigned* word) {
  unsigned seen = *static_cast<volatile unsigned*>(word);
  while (true) {
    const unsigned expected = seen;
    seen = atomicCAS(word, expected, (expected & ~0xffU) | ((expected + 1) & 0xff));
    if (seen == expected) break;
  }
}
SCENARIO(part_of_a_word) {
  auto* word = unwritten<unsigned>(1);
  cudaMemset(word, 0, 1);
  add_to_byte<<<4, 32>>>(word);
  expect((download(word, 1)[0] & 0xff) == 128);
}

__global__ void zero_fill(const int* in, int* out) {
  __shared__ alignas(16) int tile[4];
  __pipeline_memcpy_async(tile, in, 16, 12);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  *out = tile[0] + tile[3];
}
SCENARIO(zero_fill) {
  int* in = unwritten<int>(4);
  int* out = unwritten<int>(1);
  cudaMemset(in, 0, sizeof(int));
  zero_fill<<<1, 1>>>(in, out);
  download(out, 1);
}

// Each block writes one byte beside those of others, and then tells the next.
__global__ void relay(char* bytes, int* turn, int* count) {
  bytes[blockIdx.x] = 1;
  __threadfence();
  while (atomicAdd(turn, 0) != blockIdx.x) {
  }
  __threadfence();
  if (blockIdx.x > 0 && bytes[blockIdx.x - 1] == 1) atomicAdd(count, 1);
  __threadfence();
  atomicAdd(turn, 1);
}
SCENARIO(relay) { relay<<<2000, 1>>>(unwritten<char>(2000), filled(1, 0), filled(1, 0)); }

__global__ void accumulate(const int* in, int* total) { atomicAdd(total, in[threadIdx.x] + 1); }
SCENARIO(host_writes) {
  int* in = managed<int>(1 << 20);
  int* total = managed<int>(1);
  for (int round = 0; round < 2; ++round) {
    int* part = in + (round << 19);
    for (int i = 0; i < 32; ++i) part[i] = 0;
    *total = 0;
    accumulate<<<1, 32>>>(part, total);
    cudaDeviceSynchronize();
    expect(*total == 32);
  }
}

__device__ int zeroed[32];
__global__ void from_variable(int* total) { atomicAdd(total, zeroed[threadIdx.x] + 1); }
SCENARIO(variables) {
  int* total = filled(1, 0);
  from_variable<<<1, 32>>>(total);
  expect(download(total, 1)[0] == 32);
}

__global__ void print_padded(char* text) {
  text[0] = 'a';
  text[1] = 0;
  printf("%d %f %s\n", 1, 2.0, text);
}
SCENARIO(printed_padding) { print_padded<<<1, 1>>>(unwritten<char>(64)); }

struct Larger {
  __device__ int operator()(int one, int other) const {
    if (one > other) return one;
    return other;
  }
};
__global__ void partial_scan(int n, int* out) {
  using Scan = cub::BlockScan<int, 64>;
  __shared__ Scan::TempStorage storage;
  __shared__ int values[64];
  if (threadIdx.x < n) values[threadIdx.x] = threadIdx.x;
  int result = 0;
  Scan(storage).ExclusiveScan(threadIdx.x < n ? values[threadIdx.x] : 0, result, Larger());
  if (threadIdx.x > 0 && threadIdx.x < n) out[threadIdx.x] = result;
  if (threadIdx.x % 3 == 0) {
    const auto group = cooperative_groups::coalesced_threads();
    const int largest = cooperative_groups::reduce(group, int(threadIdx.x), Larger());
    if (threadIdx.x == 0) out[0] = largest;
  }
}
SCENARIO(libraries) {
  int* out = unwritten<int>(50);
  partial_scan<<<1, 64>>>(50, out);
  expect(download(out, 50)[49] == 48);
}

// The division is made before its guard, as a compiler may have it.
__global__ void guarded_division(int* out) {
  const int divisor = threadIdx.x % 4;
  int quotient;
  asm volatile("div.s32 %0, 12, %1;" : "=r"(quotient) : "r"(divisor));
  out[threadIdx.x] = divisor != 0 ? quotient : 0;
}
SCENARIO(guarded_division) {
  int* out = unwritten<int>(32);
  guarded_division<<<1, 32>>>(out);
  expect(download(out, 32)[3] == 4);
}
