// Bugs in kernels that public projects have reported, each as a small program with its fixed twin.
// docs/real-programs.md links to the reports.
#include <cub/block/block_reduce.cuh>

#include "../harness/scenarios.h"
#include "twins.h"

// A barrier was added to mend a race, inside code that only some warps run.
__global__ void combine_warps(float* out, int parts, bool is_fixed) {
  __shared__ float largest[4];
  const int warp = threadIdx.x / 32;
  if (threadIdx.x % 32 == 0) largest[warp] = warp;
  __syncthreads();
  const float mine = largest[warp - warp % parts] + largest[warp];
  if (is_fixed) __syncthreads();
  if (warp % parts == 0) {
    if (!is_fixed) __syncthreads();  // some_warps
    if (threadIdx.x % 32 == 0) largest[warp] = mine;
  }
  __syncthreads();  // all_warps
  out[threadIdx.x] = largest[warp];
}
TWINS(barrier_in_some_warps) { combine_warps<<<1, 128>>>(unwritten<float>(128), 2, is_fixed); }

// Each warp decides for itself to skip a masked tile, and goes on to load the next.
__global__ void skip_tiles(const float* mask, float* out, int tiles, bool is_fixed) {
  __shared__ float tile[64];
  float sum = 0;
  for (int at = 0; at < tiles; ++at) {
    tile[threadIdx.x] = mask[at * 64 + threadIdx.x];  // mask_write
    __syncthreads();
    const int lane = threadIdx.x % 32;
    const bool is_masked = isinf(tile[lane]) && isinf(tile[lane + 32]);  // mask_read
    if (__all_sync(~0u, is_masked)) {
      if (is_fixed) __syncthreads();
      continue;
    }
    sum += tile[63 - threadIdx.x];
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}
TWINS(continue_skips_barrier) {
  std::vector<float> mask(3 * 64);
  std::fill_n(mask.begin() + 64, 64, -INFINITY);
  skip_tiles<<<1, 64>>>(upload(mask), unwritten<float>(64), 3, is_fixed);
}

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

// The second stage of a sum has one warp's worth of shared memory, and lets one thread too many in.
__global__ void dot(const float* row, float* out, bool is_fixed) {
  extern __shared__ float partial[];
  if (threadIdx.x < 32) partial[threadIdx.x] = 0;
  __syncthreads();
  const float sum = warp_sum(row[threadIdx.x]);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (is_fixed ? threadIdx.x >= 32 : threadIdx.x > 32) return;
  const float total = warp_sum(partial[threadIdx.x]);  // partial_read
  if (threadIdx.x == 0) *out = total;
}
TWINS(one_thread_too_many) {
  float* out = unwritten<float>(1);
  dot<<<1, 128, 32 * sizeof(float)>>>(filled(128, 1.f), out, is_fixed);
  expect(download(out, 1)[0] == 128);
}

// The last block to finish adds up the others' sums.
__global__ void two_stage_sum(float* staged, unsigned* finished, float* out, bool is_fixed) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) staged[blockIdx.x] = blockIdx.x;  // staged_write
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(finished, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  if (is_fixed) __threadfence();
  const float total = warp_sum(threadIdx.x < gridDim.x ? staged[threadIdx.x] : 0);  // staged_read
  if (threadIdx.x == 0) *out = total;
}
TWINS(last_block_with_no_fence) {
  two_stage_sum<<<8, 32>>>(unwritten<float>(8), filled(1, 0u), unwritten<float>(1), is_fixed);
}

// A plane's offset overflows before it is widened.
__global__ void mark_planes(char* planes, int height, int width, bool is_fixed) {
  const int plane = blockIdx.x;
  const ptrdiff_t start = is_fixed ? ptrdiff_t{plane} * height * width : plane * height * width;
  planes[start + threadIdx.x] = 1;  // plane_write
}
TWINS(offset_overflows) {
  mark_planes<<<9, 32>>>(unwritten<char>(size_t{9} << 28), 1 << 14, 1 << 14, is_fixed);
}

using Reduce = cub::BlockReduce<int, 128>;

__global__ void sum_each_row(const int* rows, int* sums, int count, bool is_fixed) {
  __shared__ Reduce::TempStorage scratch;
  for (int row = 0; row < count; ++row) {
    const int sum = Reduce(scratch).Sum(rows[row * 128 + threadIdx.x]);  // reduce_again
    if (threadIdx.x == 0) sums[row] = sum;
    if (is_fixed) __syncthreads();
  }
}
TWINS(scratch_reused_in_loop) {
  sum_each_row<<<1, 128>>>(filled(3 * 128, 1), unwritten<int>(3), 3, is_fixed);
}

// `auto` without `&` gives each thread its own copy of the scratch.
template <typename Scratch>
__global__ void sum_row(const int* row, int* out) {
  extern __shared__ int raw[];
  Scratch scratch = *reinterpret_cast<Reduce::TempStorage*>(raw);  // scratch_copy
  const int sum = Reduce(scratch).Sum(row[threadIdx.x]);
  if (threadIdx.x == 0) *out = sum;
}
TWINS(scratch_copied) {
  int* out = unwritten<int>(1);
  const auto kernel = is_fixed ? sum_row<Reduce::TempStorage&> : sum_row<Reduce::TempStorage>;
  kernel<<<1, 128, sizeof(Reduce::TempStorage)>>>(filled(128, 1), out);
  download(out, 1);
}

// Tokens past the context have a weight of zero, and values that nobody wrote.
__global__ void weigh_values(const float* values, int length, float* out, bool is_fixed) {
  const bool is_used = threadIdx.x < length;
  float value = values[threadIdx.x];  // padding_read
  if (is_fixed && !is_used) value = 0;
  const float total = warp_sum((is_used ? 1.f / length : 0.f) * value);
  if (threadIdx.x == 0) *out = total;
}
TWINS(zero_times_padding) {
  float* values = unwritten<float>(32);
  float* out = unwritten<float>(1);
  cudaMemset(values, 0, 20 * sizeof(float));
  weigh_values<<<1, 32>>>(values, 20, out, is_fixed);
  download(out, 1);
}

// One buffer carries an odd number of ints, and doubles.
__global__ void gather(const int* indices, const double* weights, double* out) {
  out[threadIdx.x] = weights[indices[threadIdx.x]];  // weight_read
}
TWINS(doubles_after_odd_ints) {
  const int count = 7;
  char* packed = filled<char>(count * (sizeof(int) + sizeof(double)), 0);
  char* indices = packed + (is_fixed ? count * sizeof(double) : 0);
  char* weights = packed + (is_fixed ? 0 : count * sizeof(int));
  gather<<<1, count>>>(reinterpret_cast<int*>(indices), reinterpret_cast<double*>(weights),
                       unwritten<double>(count));
  cudaDeviceSynchronize();
}

// The loop of a compare-and-swap compares floats, and a NaN equals nothing.
__global__ void scale_atomically(float* value, bool is_fixed) {
  float seen = *value;
  float assumed;
  do {
    assumed = seen;
    seen = __int_as_float(atomicCAS(reinterpret_cast<int*>(value), __float_as_int(assumed),  // swap
                                    __float_as_int(3 * assumed + 84)));
  } while (is_fixed ? __float_as_int(seen) != __float_as_int(assumed) : seen != assumed);
}
TWINS(swap_loop_meets_nan) { scale_atomically<<<1, 1>>>(filled(1, NAN), is_fixed); }

// Threads outside the image skip a shuffle whose mask names them, and wait at the barrier.
__global__ void best_in_cell(const float* scores, int width, float* out, bool is_fixed) {
  __shared__ float best[2];
  const bool is_inside = threadIdx.x < width;
  float score = is_inside ? scores[threadIdx.x] : 0;
  if (is_inside || is_fixed) {
    for (int step = 16; step > 0; step /= 2) {
      score = fmaxf(score, __shfl_down_sync(~0u, score, step));  // edge_shuffle
    }
    if (threadIdx.x % 32 == 0) best[threadIdx.x / 32] = score;
  }
  __syncthreads();
  if (threadIdx.x == 0) *out = fmaxf(best[0], best[1]);
}
TWINS(shuffle_at_edge) {
  best_in_cell<<<1, 64>>>(filled(50, 1.f), 50, unwritten<float>(1), is_fixed);
}
