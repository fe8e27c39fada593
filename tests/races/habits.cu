// Mistakes that are often made, and library code that only looks like one.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cub/block/block_scan.cuh>
#include <string>

namespace cg = cooperative_groups;

__global__ void wide_tiles(int* out) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const int rank = threadIdx.x;
  out[rank] = cg::reduce(tile, rank, cg::plus<int>()) + cg::reduce(tile, rank, cg::less<int>());
}

__global__ void partial_scan(int* out, int count) {
  using Scan = cub::BlockScan<int, 32>;
  __shared__ Scan::TempStorage scratch;
  int items[2] = {out[2 * threadIdx.x], out[2 * threadIdx.x + 1]};
  Scan(scratch).ExclusiveSum(items, items);
  if (2 * threadIdx.x < count) out[2 * threadIdx.x] = items[0];
}

__global__ void refill(int* out, int rounds) {
  __shared__ int tile[64];
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x] = round;
    __syncthreads();
    out[threadIdx.x] += tile[63 - threadIdx.x];  // refill
  }
}

__global__ void passed_by(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x < 32) {
    tile[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x + 64] = tile[31 - threadIdx.x];
  }
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void tally(int* out) {
  __shared__ int bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  __syncthreads();
  ++bins[threadIdx.x % 4];
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x % 4];
}

__global__ void in_step(int* out) {
  __shared__ volatile int sums[64];
  sums[threadIdx.x] = sums[threadIdx.x + 32] = threadIdx.x;
  __syncthreads();
  sums[threadIdx.x] += sums[threadIdx.x + 4];  // in_step
  sums[threadIdx.x] += sums[threadIdx.x + 2];  // in_step
  sums[threadIdx.x] += sums[threadIdx.x + 1];  // in_step
  out[threadIdx.x] = sums[threadIdx.x];
}

__global__ void push(int* out) {
  out[1 + threadIdx.x] = out[0];  // push
  out[0] = threadIdx.x;
}

__global__ void rows(int* out) { out[threadIdx.x] += 1; }

__global__ void by_reference(const int& count, int* out) { *out = count; }

int main(int /*count*/, char** words) {
  const std::string name = words[1];
  int* out = nullptr;
  int results[128];
  const int used = name == "partial_scan" ? 21 : 128;
  cudaMalloc(&out, sizeof results);
  cudaMemset(out, 0, used * sizeof(int));
  if (name == "wide_tiles") wide_tiles<<<1, 128>>>(out);
  if (name == "partial_scan") partial_scan<<<1, 32>>>(out, used);
  if (name == "refill") refill<<<1, 64>>>(out, 2);
  if (name == "passed_by") passed_by<<<1, 64>>>(out);
  if (name == "tally") tally<<<1, 64>>>(out);
  if (name == "in_step") in_step<<<1, 32>>>(out);
  if (name == "push") push<<<1, 64>>>(out);
  if (name == "rows") rows<<<1, dim3(32, 2)>>>(out);
  if (name == "by_reference") by_reference<<<1, 1>>>(used, out);
  cudaMemcpy(results, out, used * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(out);
}
