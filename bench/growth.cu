// `growth WHAT SIZE` makes that many of one thing. For "module", SIZE is a file of PTX instead.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

static void require(cudaError_t error) {
  if (error == cudaSuccess) return;
  printf("%s\n", cudaGetErrorString(error));
  exit(2);
}

static int* zeros(size_t count) {
  int* values = nullptr;
  require(cudaMalloc(&values, count * sizeof(int)));
  require(cudaMemset(values, 0, count * sizeof(int)));
  return values;
}

__global__ void mix(const int* in, int* out, int* total) {
  __shared__ int tile[256];
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = in[index];
  __syncthreads();
  out[index] = tile[255 - threadIdx.x] + 1;
  if (threadIdx.x == 0) atomicAdd(total, 1);
}

__global__ void increment(int* values) { ++values[threadIdx.x]; }

__global__ void overrun(int* values) { values[32 + threadIdx.x] = 1; }

static void threads(int count) {
  int* buffers[] = {zeros(count), zeros(count), zeros(1)};
  for (int pass = 0; pass < 8; ++pass) {
    mix<<<count / 256, 256>>>(buffers[pass % 2], buffers[1 - pass % 2], buffers[2]);
  }
  for (int* buffer : buffers) require(cudaFree(buffer));
}

// Nothing orders the two streams until the end.
static void launches(int count) {
  int* buffers[] = {zeros(32), zeros(32)};
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) require(cudaStreamCreate(&stream));
  for (int at = 0; at < count; ++at) increment<<<1, 32, 0, streams[at % 2]>>>(buffers[at % 2]);
  for (int* buffer : buffers) require(cudaFree(buffer));
}

// All are live while a kernel uses each.
static void allocations(int count) {
  std::vector<int*> buffers(count);
  for (int*& buffer : buffers) buffer = zeros(32);
  for (int* buffer : buffers) increment<<<1, 32>>>(buffer);
  for (int* buffer : buffers) require(cudaFree(buffer));
}

// One stray write, and one leak, many times over.
static void repeats(int count) {
  for (int at = 0; at < count; ++at) overrun<<<4, 32>>>(zeros(32));
}

static void module(const char* path) {
  cudaLibrary_t library;
  unsigned count = 0;
  require(cudaLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
  require(cudaLibraryGetKernelCount(&count, library));
  std::vector<cudaKernel_t> kernels(count);
  require(cudaLibraryEnumerateKernels(kernels.data(), count, library));
  int* values = zeros(64);
  void* arguments[] = {&values};
  for (cudaKernel_t kernel : kernels) require(cudaLaunchKernel(kernel, 1, 64, arguments, 0, 0));
  require(cudaFree(values));
}

int main(int, char** argv) {
  const std::string what = argv[1];
  if (what == "threads") threads(atoi(argv[2]));
  if (what == "launches") launches(atoi(argv[2]));
  if (what == "allocations") allocations(atoi(argv[2]));
  if (what == "repeats") repeats(atoi(argv[2]));
  if (what == "module") module(argv[2]);
  require(cudaDeviceSynchronize());
  puts("done");
}
