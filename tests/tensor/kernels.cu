// Kernels for the tensor cores. Each is correct, and has a twin called planted_NAME with one bug.
#include <mma.h>

#include <cmath>
#include <cstdint>

#include "../harness/scenarios.h"

namespace wmma = nvcuda::wmma;

#define TWINS(name)                               \
  static void twin_##name(bool planted);          \
  SCENARIO(name) { twin_##name(false); }          \
  SCENARIO(planted_##name) { twin_##name(true); } \
  static void twin_##name(bool planted)

using FragmentA = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using FragmentB = wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major>;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

static half* halves(size_t count, float value) { return filled(count, __float2half(value)); }

__global__ void product(const half* a, const half* b, float* d, int stride, int step, int lanes) {
  if (threadIdx.x >= lanes) return;
  FragmentA left;
  FragmentB right;
  Sums sums;
  wmma::fill_fragment(sums, 0);
  wmma::load_matrix_sync(left, a + threadIdx.x * step, stride);  // overrun stride origins skew
  wmma::load_matrix_sync(right, b, 16);
  wmma::mma_sync(sums, left, right, sums);  // infinity multiply
  wmma::store_matrix_sync(d, sums, 16, wmma::mem_row_major);
}

static void multiply(const half* a, int stride = 16, int step = 0, int lanes = 32) {
  float* d = unwritten<float>(256);
  product<<<1, 32>>>(a, halves(256, 2), d, stride, step, lanes);
  printf("%g\n", download(d, 256)[0]);
}

TWINS(overrun) { multiply(halves(planted ? 240 : 256, 1)); }
TWINS(stride) { multiply(halves(512, 1), planted ? 20 : 24); }
TWINS(skew) { multiply(halves(512, 1) + (planted ? 8 : 16)); }
TWINS(origins) { multiply(halves(1024, 1), 16, planted ? 16 : 0); }
TWINS(lanes) { multiply(halves(256, 1), 16, 0, planted ? 20 : 32); }
SCENARIO(small_block) {
  product<<<1, 16>>>(halves(256, 1), halves(256, 1), unwritten<float>(256), 16, 0, 32);
}
TWINS(infinity) {
  std::vector<half> a(256, __float2half(1));
  a[83] = INFINITY;
  a[90] = planted ? -INFINITY : INFINITY;
  multiply(upload(a));
}

// A has 10 rows. The others are padding, which only their own sums depend on.
__global__ void padded(const half* b, int rows, int* positive) {
  __shared__ __align__(32) half a[256];
  __shared__ __align__(32) float d[256];
  for (int i = threadIdx.x; i < 160; i += 32) a[i] = 1;
  __syncwarp();
  FragmentA left;
  FragmentB right;
  Sums sums;
  wmma::fill_fragment(sums, 0);
  wmma::load_matrix_sync(left, a, 16);  // padding
  wmma::load_matrix_sync(right, b, 16);
  wmma::mma_sync(sums, left, right, sums);
  wmma::store_matrix_sync(d, sums, 16, wmma::mem_col_major);
  if (threadIdx.x < rows && d[48 + threadIdx.x] > 0) atomicAdd(positive, 1);  // padding
}

TWINS(padding) { padded<<<1, 32>>>(halves(256, 1), planted ? 11 : 10, filled(1, 0)); }

__device__ uint32_t in_shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

template <int kCount>
__device__ uint32_t sum_of_matrices(uint32_t row) {
  uint32_t r[4] = {};
  if (kCount == 1) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(r[0]) : "r"(row));
  } else if (kCount == 2) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(r[0]), "=r"(r[1])
                 : "r"(row));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(row));
  }
  return r[0] + r[1] + r[2] + r[3];
}

__device__ void store_twice(uint32_t row, uint32_t part) {
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %1};" ::"r"(row), "r"(part));
}

// The second warp reads what the first has written. Half the lanes give a wild address.
__global__ void handed_over(uint32_t* out, bool waits, int skew) {
  __shared__ __align__(16) uint32_t tile[72];
  const uint32_t lane = threadIdx.x % 32;
  const uint32_t row = lane < 16 ? in_shared(tile) + 16 * lane : 0xdead'0001;
  if (threadIdx.x < 32) store_twice(row, lane);  // barrier
  if (waits) __syncthreads();
  if (threadIdx.x >= 32) out[lane] = sum_of_matrices<2>(row + skew);  // barrier row
}

TWINS(barrier) { handed_over<<<1, 64>>>(unwritten<uint32_t>(32), !planted, 0); }
TWINS(row) { handed_over<<<1, 64>>>(unwritten<uint32_t>(32), true, planted ? 8 : 0); }

template <int kCount>
__global__ void banks(uint32_t* out, int pitch, int sharers) {
  extern __shared__ __align__(128) uint32_t rows[];
  out[threadIdx.x] = sum_of_matrices<kCount>(in_shared(rows) + threadIdx.x / sharers * pitch);
}

SCENARIO(banks) {
  uint32_t* out = unwritten<uint32_t>(32);
  for (const auto kernel : {banks<1>, banks<2>, banks<4>}) {
    for (const int pitch : {16, 32, 64, 128, 144}) kernel<<<1, 32, 8192>>>(out, pitch, 1);
    for (const int sharers : {2, 32}) kernel<<<1, 32, 8192>>>(out, 16, sharers);
  }
}

__device__ void start_product(float (&d)[4], const half* a, const half* b, int adds) {
  const auto describe = [](const half* matrix) {
    return (in_shared(matrix) & 0x3ffff) >> 4 | 8ULL << 16 | 16ULL << 32;
  };
  asm volatile(
      "{ .reg .pred p; setp.ne.s32 p, %6, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, p, 1, 1, 0, 0;\n"
      "wgmma.commit_group.sync.aligned; }"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "l"(describe(a)), "l"(describe(b)), "r"(adds)
      : "memory");
}

template <int kLeft>
__device__ void wait_for(float (&d)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned %4;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "n"(kLeft)
               : "memory");
}

__device__ void publish() {
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
}

enum Bug { kNone, kRefill, kEarlySum, kDescriptor, kProxy, kFence };

// Two buffers of B take turns, and one product is always under way.
template <Bug kBug>
__global__ void pipeline(float* out) {
  __shared__ __align__(128) half a[1024];
  __shared__ __align__(128) half b[2][128];
  for (int i = threadIdx.x; i < 1024; i += 128) a[i] = 1;
  const half* left = a + (kBug == kDescriptor ? 64 : 0);
  float d[4];
#pragma unroll
  for (int round = 0; round < 4; ++round) {
    half* stage = b[kBug == kRefill ? 0 : round % 2];
    stage[threadIdx.x] = round;  // refill proxy
    kBug == kProxy&& round == 2 ? __syncthreads() : publish();
    if (kBug != kFence) asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    start_product(d, left, stage, round);  // refill early_sum descriptor proxy fence
    wait_for<1>(d);
  }
  if (kBug != kEarlySum) wait_for<0>(d);
  out[threadIdx.x] = d[0] + d[3];  // early_sum
}

template <Bug kBug>
static void run_pipeline(bool planted, int threads = 128) {
  float* out = unwritten<float>(128);
  (planted ? pipeline<kBug> : pipeline<kNone>)<<<1, threads>>>(out);
  expect(planted || download(out, 128) == std::vector<float>(128, 192));
}

TWINS(refill) { run_pipeline<kRefill>(planted); }
TWINS(early_sum) { run_pipeline<kEarlySum>(planted); }
TWINS(descriptor) { run_pipeline<kDescriptor>(planted); }
TWINS(proxy) { run_pipeline<kProxy>(planted); }
TWINS(fence) { run_pipeline<kFence>(planted); }
SCENARIO(half_a_warpgroup) { run_pipeline<kNone>(true, 64); }

// As in CUTLASS's epilogues, every lane of the warp issues the store.
__global__ void store_tile(float* out, int step) {
  __shared__ __align__(16) float tile[160];
  for (int i = threadIdx.x; i < 160; i += 32) tile[i] = i;
  publish();
  const uint32_t from = in_shared(tile) + threadIdx.x * step;
  asm("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;" ::"l"(out), "r"(from));
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

TWINS(epilogue) { store_tile<<<1, 32>>>(unwritten<float>(32), planted ? 16 : 0); }
