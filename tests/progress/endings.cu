// Kernels that hang, end early, or only look as if they might. Scenarios whose names begin with
// "fine" are correct.
#include <cassert>
#include <chrono>
#include <thread>

#include "../harness/scenarios.h"

__device__ void lock(int* mutex) {
  while (atomicCAS(mutex, 0, 1) != 0) {  // lock
  }
  __threadfence();
}
__device__ void unlock(int* mutex) {
  __threadfence();
  atomicExch(mutex, 0);
}

__global__ void count(int* mutex, int* total, int forgetful) {
  lock(mutex);
  if (++*total == forgetful) return;
  unlock(mutex);
}
SCENARIO(fine_lock) { count<<<4, 64>>>(filled(1, 0), filled(1, 0), -1); }
SCENARIO(lock_never_released) { count<<<4, 64>>>(filled(1, 0), filled(1, 0), 5); }

__global__ void across_barrier() {
  __shared__ int mutex;
  if (threadIdx.x == 0) mutex = 0;
  __syncthreads();
  lock(&mutex);
  __syncthreads();  // across_barrier
  unlock(&mutex);
}
SCENARIO(lock_across_barrier) { across_barrier<<<1, 64>>>(); }

__global__ void two_locks(int* mutexes, int* holders) {
  lock(&mutexes[blockIdx.x]);
  atomicAdd(holders, 1);
  while (atomicAdd(holders, 0) < 2) {
  }
  lock(&mutexes[1 - blockIdx.x]);  // two_locks
}
SCENARIO(locks_in_two_orders) { two_locks<<<2, 1>>>(filled(2, 0), filled(1, 0)); }

__global__ void await(volatile int* flag) {
  while (*flag == 0) {  // await
  }
}
__global__ void raise(volatile int* flag) { *flag = 1; }
SCENARIO(flag_never_set) { await<<<2, 64>>>(filled(1, 0)); }
SCENARIO(flag_set_later_in_the_stream) {
  int* flag = filled(1, 0);
  await<<<1, 1>>>(flag);
  raise<<<1, 1>>>(flag);
}

__global__ void await_unrolled(volatile int* flag) {
  for (int seen = 0; seen == 0;) {
#pragma unroll
    for (int i = 0; i < 130; ++i) seen |= *flag;  // await_unrolled
  }
}
SCENARIO(flag_read_by_many_instructions) { await_unrolled<<<1, 1>>>(filled(1, 0)); }

SCENARIO(several_streams_wait) {
  int* flag = filled(1, 0);
  for (int blocks = 1; blocks <= 4; ++blocks) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    await<<<blocks, 32, 0, stream>>>(flag);
  }
}

int* host_flag() {
  int* flag = nullptr;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  return flag;
}
SCENARIO(host_flag_never_set) { await<<<1, 1>>>(host_flag()); }
void raise_slowly(volatile int* flag) {
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  *flag = 1;
}
SCENARIO(fine_host_sets_flag) {
  int* flag = host_flag();
  await<<<1, 1>>>(flag);
  raise_slowly(flag);
  cudaDeviceSynchronize();
  cudaFreeHost(flag);
}
SCENARIO(fine_other_thread_sets_flag) {
  int* flag = host_flag();
  await<<<1, 1>>>(flag);
  std::jthread other(raise_slowly, flag);
  cudaDeviceSynchronize();
  cudaFreeHost(flag);
}

__global__ void work_then_raise(volatile int* flag, unsigned rounds) {
  unsigned state = 1;
  for (unsigned i = 0; i < rounds; ++i) state = state * 1664525 + 1013904223;
  *flag = state | 1;
}
SCENARIO(fine_other_stream_sets_flag) {
  int* flag = filled(1, 0);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  await<<<1, 32, 0, streams[0]>>>(flag);
  work_then_raise<<<1, 1, 0, streams[1]>>>(flag, 300'000);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}

__global__ void backoff(int* flag, unsigned* tries) {
  unsigned pause = 8;
  unsigned count = 0;
  while (atomicAdd(flag, 0) == 0) {  // backoff
    __nanosleep(pause);
    if (pause < 256) pause *= 2;
    ++count;
  }
  *tries = count;
}
SCENARIO(backoff) { backoff<<<1, 1>>>(filled(1, 0), filled(1, 0U)); }

__global__ void own_grid_barrier(int* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) {  // own_grid_barrier
    }
  }
  __syncthreads();
}
SCENARIO(fine_grid_that_fits) { own_grid_barrier<<<20, 1024>>>(filled(1, 0)); }
SCENARIO(grid_too_large) { own_grid_barrier<<<1000, 1024>>>(filled(1, 0)); }

__global__ void chain(volatile int* turn) {
  while (*turn != gridDim.x - 1 - blockIdx.x) {
  }
  *turn = *turn + 1;
}
SCENARIO(fine_blocks_in_reverse) { chain<<<100, 1>>>(filled(1, 0)); }

__global__ void stride(int* out, int count, int step) {
  for (int i = threadIdx.x; i < count; i += step) out[i] = i;  // stride
}
SCENARIO(step_of_zero) { stride<<<1, 32>>>(filled(64, 0), 64, 0); }

__global__ void walk(const int* next, int* length) {
  int steps = 0;
  for (int at = 0; at >= 0; at = next[at]) ++steps;  // walk
  *length = steps;
}
SCENARIO(cyclic_list) { walk<<<1, 1>>>(upload<int>({1, 2, 3, 1}), filled(1, 0)); }

__global__ void insert(int* table, int size) {
  int at = 0;
  while (atomicCAS(&table[at], 0, 1) != 0) at = (at + 1) % size;  // full_table
}
SCENARIO(full_table) { insert<<<1, 5>>>(filled(4, 0), 4); }

__global__ void bounded_wait(volatile int* flag, int tries) {
  while (*flag == 0 && --tries > 0) {
  }
}
SCENARIO(fine_bounded_wait) { bounded_wait<<<1, 32>>>(filled(1, 0), 300'000); }

__global__ void delay(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}
SCENARIO(fine_delay) { delay<<<1, 1>>>(10'000'000); }

__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
__global__ void raise_after(volatile int* flag, unsigned long long delay) {
  const unsigned long long start = nanoseconds();
  while (nanoseconds() - start < delay) {
  }
  *flag = 1;
}
SCENARIO(fine_flag_set_after_a_minute) {
  int* flag = filled(1, 0);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  await<<<1, 32, 0, streams[0]>>>(flag);
  raise_after<<<1, 1, 0, streams[1]>>>(flag, 60'000'000'000);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}

__global__ void count_readings(int count) {
  for (int readings = 0; readings < count;) readings += nanoseconds() != 0;
}
SCENARIO(fine_count_of_readings) { count_readings<<<1, 1>>>(300'000); }

__global__ void counter_in_memory(volatile int* counter, int count) {
  if (threadIdx.x == 0) {
    while (*counter < count) *counter = *counter + 1;
  } else {
    while (*counter < count) {
    }
  }
}
SCENARIO(fine_counter_in_memory) { counter_in_memory<<<1, 64>>>(filled(1, 0), 100'000); }

// Block 0 counts, and what it tells block 1 stays the same for long. Block 1 then releases it.
__global__ void __cluster_dims__(2, 1, 1) count_for_neighbour(int count) {
  __shared__ int flag;
  flag = 0;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  auto* other = static_cast<int*>(__cluster_map_shared_rank(&flag, 1 - blockIdx.x));
  for (int round = 0; atomicAdd(&flag, 0) == 0; ++round) {
    if (blockIdx.x == 0) atomicExch(other, round >= count);
  }
  atomicExch(other, 1);
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}
SCENARIO(fine_counter_for_another_block) { count_for_neighbour<<<2, 1>>>(100'000); }

__global__ void runaway(unsigned long long* out, unsigned long long end) {
  unsigned long long sum = 0;
  for (unsigned long long i = 0; i != end; i += 2) sum += i * i ^ sum;  // runaway
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
SCENARIO(fine_long_loop) { runaway<<<1, 1>>>(filled(1, 0ULL), 1'000'000); }
SCENARIO(runaway) {
  runaway<<<4, 64>>>(filled(256, 0ULL), 7);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

__device__ int checked(const int* values, int at, int count) {
  assert(at < count);  // assertion
  return values[at];
}
__global__ void sum(int* values, int count) {
  values[threadIdx.x] = checked(values, threadIdx.x, count);  // assertion_caller
}
SCENARIO(fine_assertion) { sum<<<1, 64>>>(filled(64, 0), 64); }
SCENARIO(assertion) {
  sum<<<1, 64>>>(filled(64, 0), 40);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

__global__ void trap(int thread) {
  if (threadIdx.x == thread) __trap();  // trap
}
SCENARIO(trap) { trap<<<1, 64>>>(33); }
