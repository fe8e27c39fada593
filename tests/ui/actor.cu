// Does what its first argument says. The tests find lines by the words in capitals.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

__device__ short table[2][3] = {{1, 2, 3}, {4, 5, 6}};

__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[64];
  int t = threadIdx.x;                        // FIRST
  tile[t] = in[t] + table[0][0];              // FILL
  __syncthreads();                            // BARRIER
  if (t % 2 == 0) {                           // BRANCH
    out[blockIdx.x * 64 + t] = tile[63 - t];  // EVEN
  } else if (t < 60) {
    out[blockIdx.x * 64 + t] = 0;  // ODD
  }
}  // END

__global__ void spin(volatile int* flag) {
  while (flag[0] != 42) {
    flag[1] += 1;  // SPIN
  }
}

__global__ void stray(int* out) {
  out[64 + threadIdx.x] = 1;  // STRAY
  out[0] = threadIdx.x;       // RACE
}

__global__ void tally(int* out) {
  atomicAdd(out, 1);                      // TALLY
  if (threadIdx.x == 0) out[1] = out[0];  // TOTAL
}

void run_reverse(int blocks) {
  int numbers[64];
  for (int at = 0; at < 64; ++at) numbers[at] = 10 * at;
  int *source, *results;
  float* spare;
  cudaMalloc(&source, sizeof numbers);
  cudaMalloc(&results, blocks * sizeof numbers);
  cudaMalloc(&spare, 16);
  cudaMemcpy(source, numbers, sizeof numbers, cudaMemcpyHostToDevice);
  reverse<<<blocks, 64>>>(source, results);
  cudaMemcpy(spare, results + 60, 16, cudaMemcpyDeviceToDevice);         // COPY
  cudaMemcpy(numbers, results, sizeof numbers, cudaMemcpyDeviceToHost);  // BACK
  printf("first %d\n", numbers[0]);
  for (void* each : {(void*)source, (void*)results, (void*)spare}) cudaFree(each);
}

int main(int argc, char** argv) {
  const std::string part = argc > 1 ? argv[1] : "reverse";
  if (part == "reverse") {
    run_reverse(argc > 2 ? atoi(argv[2]) : 3);
    return 0;
  }
  int* data;
  cudaMalloc(&data, 256);  // LEAK
  cudaMemset(data, 0, 256);
  if (part == "echo") {
    for (int at = 2; at < argc; ++at) printf("[%s]\n", argv[at]);
    for (char line[100]; fgets(line, sizeof line, stdin);) printf("got %s", line);  // READ
    return 9;
  }
  if (part == "ask") {
    printf("A letter? ");
    return getchar();
  }
  if (part == "stubborn") {
    signal(SIGTERM, SIG_IGN);
    if (fork() == 0 && setsid() > 0) pause();
  }
  if (part == "flood") {
    for (long line = 0; line != atol(argv[2]); ++line) printf("é line %ld\n", line);
  } else if (part == "stray") {
    stray<<<1, 64>>>(data);
  } else if (part == "tally") {
    tally<<<1, 64>>>(data);
  } else {
    puts("spinning");
    spin<<<1, 32>>>(data);
  }
  cudaDeviceSynchronize();
}
