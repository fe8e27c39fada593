// Times one matrix product on the tensor cores, against the same with float arithmetic.
//
//   warpglass run -j1 --arch sm_90 bench/tensor_cores.cu
#include <cuda_bf16.h>
#include <mma.h>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace wmma = nvcuda::wmma;

constexpr int kSize = 512;
constexpr int kTile = 16;
constexpr int kRuns = 5;

__global__ void with_floats(const float* a, const float* b, float* c) {
  __shared__ float left[kTile][kTile];
  __shared__ float right[kTile][kTile];
  const int x = threadIdx.x % kTile;
  const int y = threadIdx.x / kTile;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int k = 0; k < kSize; k += kTile) {
    left[y][x] = a[row * kSize + k + x];
    right[x][y] = b[(blockIdx.x * kTile + y) * kSize + k + x];
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  c[row * kSize + column] = sum;
}

// Each warp has a square of four tiles, and a block four warps side by side.
template <typename Element, typename Sum>
__global__ void with_tensor_cores(const Element* a, const Element* b, Sum* c) {
  const int row = blockIdx.y * 2 * kTile;
  const int column = (blockIdx.x * 4 + threadIdx.x / 32) * 2 * kTile;
  wmma::fragment<wmma::matrix_a, kTile, kTile, kTile, Element, wmma::row_major> left[2];
  wmma::fragment<wmma::matrix_b, kTile, kTile, kTile, Element, wmma::col_major> right[2];
  wmma::fragment<wmma::accumulator, kTile, kTile, kTile, Sum> sums[4];
  for (auto& sum : sums) wmma::fill_fragment(sum, 0);
  for (int k = 0; k < kSize; k += kTile) {
    for (int i = 0; i < 2; ++i) {
      wmma::load_matrix_sync(left[i], a + (row + i * kTile) * kSize + k, kSize);
      wmma::load_matrix_sync(right[i], b + (column + i * kTile) * kSize + k, kSize);
    }
    for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i], left[i / 2], right[i % 2], sums[i]);
  }
  for (int i = 0; i < 4; ++i) {
    Sum* corner = c + (row + i / 2 * kTile) * kSize + column + i % 2 * kTile;
    wmma::store_matrix_sync(corner, sums[i], kSize, wmma::mem_row_major);
  }
}

struct Result {
  float milliseconds = 1e30;
  std::vector<double> product;
};

template <typename Element, typename Sum>
Result measure(void (*kernel)(const Element*, const Element*, Sum*), dim3 grid, int threads) {
  constexpr int kCount = kSize * kSize;
  Element* factors = nullptr;
  Sum* product = nullptr;
  cudaMallocManaged(&factors, 2 * kCount * sizeof(Element));
  cudaMallocManaged(&product, kCount * sizeof(Sum));
  for (int i = 0; i < 2 * kCount; ++i) factors[i] = Element(static_cast<float>(i * 7 % 23 - 11));
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  Result result;
  for (int run = 0; run < kRuns; ++run) {
    cudaEventRecord(start);
    kernel<<<grid, threads>>>(factors, factors + kCount, product);
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);
    result.milliseconds = std::min(result.milliseconds, milliseconds);
  }
  result.product.assign(product, product + kCount);
  return result;
}

int main() {
  const Result peer = measure(with_floats, dim3(kSize / kTile, kSize / kTile), kTile * kTile);
  bool agree = true;
  const auto show = [&](const char* name, const Result& result) {
    agree &= result.product == peer.product;
    printf("%-6s %6.1f Gop/s, %5.2f times the speed of floats\n", name,
           2e-6 * kSize * kSize * kSize / result.milliseconds,
           peer.milliseconds / result.milliseconds);
  };
  const dim3 grid(kSize / (8 * kTile), kSize / (2 * kTile));
  show("float", peer);
  show("f16", measure(with_tensor_cores<half, float>, grid, 128));
  show("bf16", measure(with_tensor_cores<nv_bfloat16, float>, grid, 128));
  show("s8", measure(with_tensor_cores<signed char, int>, grid, 128));
  if (!agree) puts("the products differ");
  return agree && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
