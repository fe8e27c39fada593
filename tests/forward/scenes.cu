// Programs for `--gpu`, chosen by the first argument. Each prints what its kernels came to.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <thread>

__constant__ int offset;
__device__ int launches;

struct Job {
  int* values;
  int* total;  // Managed.
  int* last;   // Pinned.
};

__global__ void number(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }

__device__ __noinline__ int tripled(int value) {
  return 3 * value + offset;  // @tripled
}

__global__ void scale(const Job* job, int round) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  job->values[i] = tripled(job->values[i]);  // @scale
  atomicAdd(job->total, 1);
  if (i == 0) {
    *job->last = round;
    printf("round %d follows %d\n", round, launches++);
  }
}

__global__ void add_up(const int* values, int count, int* total) {
  for (int i = 0; i < count; ++i) *total += values[i];  // @add_up
}

__global__ void stride(char* bytes, size_t step) {
  bytes[threadIdx.x * step] += threadIdx.x;  // @stride
}

__global__ void stray(int* values, size_t far) {
  values[threadIdx.x] = 1;
  values[threadIdx.x == 7 ? far : threadIdx.x] = 2;  // @stray
}

__global__ void borrow(int* result) {
  int* own = static_cast<int*>(malloc(sizeof(int)));  // @borrow
  *own = 11;
  *result = *own;
  free(own);
}

__global__ void name(const char** text) {
  *text = "literal";  // @name
}

__global__ void say(const char* const* text) { printf("%s\n", *text); }

__global__ void count(int* total) { atomicAdd(total, 1); }

template <class T>
T* on_device(size_t count) {
  T* made = nullptr;
  cudaMalloc(&made, count * sizeof(T));
  cudaMemset(made, 0, count * sizeof(T));
  return made;
}

template <class T>
T fetched(const T* from) {
  T value{};
  cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

void chain() {
  Job job{on_device<int>(128)};
  cudaMallocManaged(&job.total, sizeof(int));
  cudaMallocHost(&job.last, sizeof(int));
  *job.total = 0;
  const int five = 5;
  cudaMemcpyToSymbol(offset, &five, sizeof five);
  Job* copy = on_device<Job>(1);
  cudaMemcpy(copy, &job, sizeof job, cudaMemcpyHostToDevice);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  number<<<1, 8, 0, stream>>>(job.values);  // A warm-up.
  number<<<2, 64, 0, stream>>>(job.values);
  for (int round = 0; round < 3; ++round) scale<<<2, 64, 0, stream>>>(copy, round);
  cudaStreamSynchronize(stream);
  int* values = job.values;
  add_up<<<1, 1, 0, stream>>>(values, 128, job.total);  // @before_sum
  cudaStreamSynchronize(stream);
  int count = 0;
  cudaMemcpyFromSymbol(&count, launches, sizeof count);
  printf("total %d, last %d, launches %d\n", *job.total, *job.last, count);
}

// More than is fetched before a debugged launch starts.
void large() {
  constexpr size_t kStep = 24 << 20;
  char* bytes = on_device<char>(4 * kStep);
  cudaMemset(bytes + 3 * kStep, 40, 1);
  stride<<<1, 4>>>(bytes, kStep);
  printf("bytes %d %d\n", fetched(bytes + kStep), fetched(bytes + 3 * kStep));
}

int fault() {
  int* values = on_device<int>(32);
  number<<<1, 32>>>(values);
  stray<<<1, 32>>>(values, size_t{1} << 38);
  printf("error %d\n", cudaDeviceSynchronize());
  return 3;
}

// What the software GPU cannot do in the real one's place.
void natives() {
  int* result = on_device<int>(32);
  borrow<<<1, 1>>>(result);
  printf("borrowed %d\n", fetched(result));
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  number<<<1, 32, 0, stream>>>(result);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  cudaGraphLaunch(ready, stream);
  cudaStreamSynchronize(stream);
  printf("numbered %d\n", fetched(result + 9));
  const char** text = on_device<const char*>(1);
  name<<<1, 1>>>(text);
  say<<<1, 1>>>(text);
  cudaDeviceSynchronize();
}

// Two threads, whose kernels add to one counter.
void threads() {
  int* total = on_device<int>(1);
  const auto work = [total] {
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    for (int round = 0; round < 20; ++round) count<<<1, 32, 0, stream>>>(total);
    cudaStreamSynchronize(stream);
  };
  std::thread other(work);
  work();
  other.join();
  printf("counted %d\n", fetched(total));
}

// A launch for each line of its input.
void serve() {
  char* bytes = on_device<char>(4);
  do {
    stride<<<1, 4>>>(bytes, 1);
    printf("now %d\n", fetched(bytes + 3));
    fflush(stdout);
  } while (getchar() != EOF);
}

// The fifteenth argument says how to fill, and there is no way 9.
void last_argument() {
  const auto encode = reinterpret_cast<decltype(&cuTensorMapEncodeIm2col)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuTensorMapEncodeIm2col"));
  float* tensor = on_device<float>(512);
  const cuuint64_t sizes[] = {8, 8, 8}, strides[] = {32, 256};
  const cuuint32_t steps[] = {1, 1, 1};
  const int corner = 0;
  for (const int fill : {0, 9}) {
    alignas(64) CUtensorMap map;
    printf("fill %d: %d\n", fill,
           encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 3, tensor, sizes, strides, &corner,
                  &corner, 8, 8, steps, {}, {}, {}, static_cast<CUtensorMapFloatOOBfill>(fill)));
  }
}

int main(int /*count*/, char** words) {
  const auto is = [&](const char* scene) { return std::strcmp(words[1], scene) == 0; };
  if (is("chain")) chain();
  if (is("large")) large();
  if (is("natives")) natives();
  if (is("threads")) threads();
  if (is("serve")) serve();
  if (is("last_argument")) last_argument();
  return is("fault") ? fault() : 0;
}
