// Keeps Warpglass busy in the way that its argument says. Each way ends by printing "done".
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

__global__ void add(int* values, int more) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += more;  // ADD
}

__global__ void overrun(int* values) {
  values[threadIdx.x + 1] = 7;  // OVERRUN déjà
}

static void require(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  _exit(3);
}

// In a stream and a buffer of its own.
static void count_to(int total, int blocks) {
  cudaStream_t stream;
  int* values;
  std::vector<int> results(blocks * 64);
  const size_t bytes = results.size() * sizeof(int);
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  require(cudaMalloc(&values, bytes));
  require(cudaMemsetAsync(values, 0, bytes, stream));
  for (int step = 0; step < total; ++step) add<<<blocks, 64, 0, stream>>>(values, 1);
  require(cudaMemcpyAsync(results.data(), values, bytes, cudaMemcpyDeviceToHost, stream));
  require(cudaStreamSynchronize(stream));
  for (const int result : results) {
    if (result != total) _exit(4);
  }
  require(cudaFree(values));
  require(cudaStreamDestroy(stream));
}

static void make_one_error() {
  int* values;
  require(cudaMalloc(&values, 4 * sizeof(int)));
  overrun<<<1, 4>>>(values);
  require(cudaDeviceSynchronize());
  require(cudaFree(values));
}

// The child stays for ten minutes, unless somebody ends it.
static void work_beside_a_child() {
  const char* words[] = {"sleep", "600", nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char**>(words), environ) != 0) {
    _exit(5);
  }
  make_one_error();
  for (int round = 0; round < 20; ++round) count_to(20, 64);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

// Forks, and at last becomes another program, while 64 threads are in the middle of CUDA calls.
static void crowd(const char* self) {
  static std::atomic<int> finished = 0;
  for (int thread = 0; thread < 64; ++thread) {
    std::thread([thread] {
      count_to(1 + thread % 5, 2);
      for (++finished;; usleep(20000)) count_to(2, 1);
    }).detach();
  }
  for (int number = 0; number < 4; ++number) {
    while (finished <= number * 21) usleep(1000);
    const pid_t child = fork();
    if (child == 0 && number % 2 == 0) execl(self, self, "once", nullptr);
    if (child == 0) _exit(cudaFree(nullptr) == cudaErrorInitializationError ? 0 : 6);
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0) _exit(7);
  }
  execl(self, self, "once", nullptr);
}

int main(int argc, char** argv) {
  const std::string way = argc > 1 ? argv[1] : "error";
  if (way == "error") make_one_error();
  if (way == "once") count_to(3, 2);
  if (way == "large") count_to(1, 1 << 15);
  if (way == "work") work_beside_a_child();
  if (way == "crowd") crowd(argv[0]);
  puts("done");
}
