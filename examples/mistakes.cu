// Three kernels with a mistake each. docs/first-steps.md finds them.
#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int kSide = 256;

__global__ void scale(float* data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) data[i] *= 2;
}

__global__ void reverse(float* data) {
  __shared__ float tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void add_one(float* data) {
  int row = threadIdx.x, column = blockIdx.x;
  data[row * kSide + column] += 1;
}

int main(int argc, char** argv) {
  const char* which = argc > 1 ? argv[1] : "";
  const int n = strcmp(which, "slow") == 0 ? kSide * kSide : 1000;
  float* host = static_cast<float*>(calloc(n, sizeof(float)));
  float* data;
  cudaMalloc(&data, n * sizeof(float));
  cudaMemcpy(data, host, n * sizeof(float), cudaMemcpyHostToDevice);

  if (strcmp(which, "overrun") == 0) {
    scale<<<4, 256>>>(data, n);
  } else if (strcmp(which, "race") == 0) {
    reverse<<<1, 64>>>(data);
  } else if (strcmp(which, "slow") == 0) {
    add_one<<<kSide, kSide>>>(data);
  } else {
    puts("Say which kernel to run: overrun, race or slow.");
  }

  cudaMemcpy(host, data, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("data[0] is %g\n", host[0]);
  cudaFree(data);
  free(host);
}
