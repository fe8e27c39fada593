// Ways for the threads of one launch to share memory: `threads NAME` is correct, and
// `threads NAME bug` races at the lines that are marked with NAME.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cstdio>
#include <cstring>
#include <cuda/atomic>
#include <cuda/barrier>

namespace cg = cooperative_groups;
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;

__device__ int flag, counter;

__global__ void bytes(int* data, bool bug) {
  auto* letters = reinterpret_cast<char*>(data);
  letters[blockIdx.x + gridDim.x * threadIdx.x] = 1;  // bytes
  if (bug && threadIdx.x == 0) data[512] = data[3];   // bytes
}

__global__ void vectors(int* data, bool bug) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  reinterpret_cast<int4*>(data)[i] = {i, i, i, i};                     // vectors
  data[2048 + i] = static_cast<volatile int*>(data)[4 * i + 3 + bug];  // vectors
}

__global__ void many_readers(int* data, bool bug) {
  __shared__ int pivot;
  if (threadIdx.x == 0) pivot = 1;
  __syncthreads();
  data[threadIdx.x] = pivot;  // many_readers
  if (!bug) __syncthreads();
  if (threadIdx.x == 0) pivot = data[0] + 1;  // many_readers
}

__global__ void last_block_writes(int* data, bool bug) {
  data[64 + blockIdx.x] = data[0];                  // last_block_writes
  if (blockIdx.x == gridDim.x - 1) data[!bug] = 7;  // last_block_writes
}

__global__ void half_warps(int* data, bool bug) {
  __shared__ int stage[32];
  const int t = threadIdx.x;
  stage[t] = t;  // half_warps
  __syncwarp(0xffffU << (t & 16));
  data[t] = stage[t ^ (bug ? 16 : 15)];  // half_warps
}

__global__ void shuffle_is_no_fence(int* data, bool bug) {
  __shared__ int stage[32];
  const int t = threadIdx.x;
  stage[t] = t;  // shuffle_is_no_fence
  const int other = __shfl_xor_sync(~0U, t, 1);
  if (!bug) __syncwarp();
  data[t] = stage[other];  // shuffle_is_no_fence
}

__global__ void named_barrier(int* data, bool bug) {
  __shared__ int stage[32];
  const int t = threadIdx.x;
  if (t < 32) {
    stage[t] = t;  // named_barrier
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (t < 64 || bug) {
    if (t < 64) asm volatile("bar.sync 1, 64;" ::: "memory");
    data[t] = stage[t % 32];  // named_barrier
  }
}

__global__ void arrive_and_wait(int* data, bool bug) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int stage[64];
  const int t = threadIdx.x;
  if (t == 0) init(&barrier, blockDim.x);
  __syncthreads();
  if (!bug) stage[t] = t;
  auto token = barrier.arrive();
  if (bug) stage[t] = t + 1;  // arrive_and_wait
  barrier.wait(std::move(token));
  data[t] = stage[63 - t];  // arrive_and_wait
}

__global__ void copy_groups(int* data, bool bug) {
  __shared__ int stage[2][64];
  const int t = threadIdx.x;
  __pipeline_memcpy_async(&stage[0][t], &data[t], sizeof(int));
  __pipeline_commit();
  __pipeline_memcpy_async(&stage[1][t], &data[64 + t], sizeof(int));  // copy_groups
  __pipeline_commit();
  __pipeline_wait_prior(1);
  data[128 + t] = stage[bug][t];  // copy_groups
  __pipeline_wait_prior(0);
  __syncthreads();
  data[192 + t] = stage[1][63 - t];
}

__global__ void copy_with_barrier(int* data, bool bug) {
  __shared__ __mbarrier_t barrier;
  __shared__ int stage[64];
  const int t = threadIdx.x;
  if (t == 0) __mbarrier_init(&barrier, blockDim.x);
  __syncthreads();
  __pipeline_memcpy_async(&stage[t], &data[t], sizeof(int));  // copy_with_barrier
  __pipeline_arrive_on(&barrier);
  const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
  if (bug) __syncthreads();
  while (!bug && !__mbarrier_test_wait(&barrier, token)) {
  }
  data[64 + t] = stage[63 - t];  // copy_with_barrier
}

__global__ void no_acquire(int* data, bool bug) {
  if (blockIdx.x == 1) {
    data[0] = 1;  // no_acquire
    Flag(flag).store(1, cuda::memory_order_release);
  } else {
    while (Flag(flag).load(cuda::memory_order_relaxed) == 0) {
    }
    if (!bug) __threadfence();
    data[1] = data[0];  // no_acquire
  }
}

__global__ void past_the_cache(int* data, bool bug) {
  if (blockIdx.x == 1) {
    data[0] = 1;
    Flag(flag).store(1, cuda::memory_order_release);
  } else {
    while (Flag(flag).load(cuda::memory_order_relaxed) == 0) {
    }
    data[1] = __ldcg(data);
  }
}

__global__ void read_only_load(int* data, bool bug) {
  const int old = __ldg(data + threadIdx.x);
  data[threadIdx.x] = old + 1;  // read_only_load
  __syncthreads();
  const int* other = data + 63 - threadIdx.x;
  data[64 + threadIdx.x] = bug ? __ldg(other) : *other;  // read_only_load
}

__global__ void narrow_fence(int* data, bool bug) {
  if (blockIdx.x == 0) {
    data[0] = 1;  // narrow_fence
    bug ? __threadfence_block() : __threadfence();
    *static_cast<volatile int*>(&flag) = 1;
  } else {
    while (*static_cast<volatile int*>(&flag) == 0) {
    }
    __threadfence();
    data[1] = data[0];  // narrow_fence
  }
}

// Every thread fences, and one that does not fence again tells of it.
__global__ void fence_then_barrier(int* data, bool bug) {
  __shared__ bool is_last;
  const int t = threadIdx.x;
  data[blockIdx.x * blockDim.x + t] = t;  // fence_then_barrier
  if (!bug || t != 40) __threadfence();
  __syncthreads();
  if (t == 0) is_last = atomicAdd(&counter, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  int sum = 0;
  for (int block = 0; block < gridDim.x; ++block)
    sum += data[block * blockDim.x + t];  // fence_then_barrier
  data[2048 + t] = sum;
}

// The thread that takes the last ticket is after all the others, as far as the counter goes.
__global__ void reset_counter(int* /*data*/, bool bug) {
  const int ticket = atomicAdd(&counter, 1);                              // reset_counter
  if (ticket == (bug ? 5 : gridDim.x * blockDim.x - 1)) counter = -1000;  // reset_counter
}

__global__ void lock(int* data, bool bug) {
  while (atomicCAS(&flag, 0, 1) != 0) {
  }
  __threadfence();
  data[0] += 1;  // lock
  if (!bug) __threadfence();
  atomicExch(&flag, 0);
}

// Only the block that comes first leaves out its acquire.
__global__ void first_holder(int* data, bool bug) {
  while (atomicCAS(&flag, 0, 1) != 0) {
  }
  if (!bug || blockIdx.x != 0) __threadfence();
  data[0] += 1;  // first_holder
  __threadfence();
  atomicExch(&flag, 0);
}

// A slot that is claimed, filled and then marked as full is no lock.
__global__ void claim_and_fill(int* data, bool bug) {
  if (atomicCAS(&flag, 0, 1) == 0) {
    data[0] = 5;  // claim_and_fill
    if (!bug) __threadfence();
    atomicExch(&flag, 2);
  }
  while (atomicAdd(&flag, 0) != 2) {
  }
  __threadfence();
  data[1 + blockIdx.x] = data[0];  // claim_and_fill
}

__global__ void chain(int* data, bool bug) {
  const int block = blockIdx.x;
  while (block > 0 && Flag(data[512 + block - 1]).load(cuda::memory_order_acquire) == 0) {
  }
  if (block == gridDim.x - 1) data[1024] = data[0];  // chain
  data[block] = 1;                                   // chain
  Flag(data[512 + block])
      .store(1, bug && block == 3 ? cuda::memory_order_relaxed : cuda::memory_order_release);
}

__global__ void atomic_and_read(int* data, bool bug) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, 1);  // atomic_and_read
  if (!bug) __syncthreads();
  if (threadIdx.x == 0) data[0] = total;  // atomic_and_read
}

__global__ void grid_sync(int* data, bool bug) {
  const cg::grid_group grid = cg::this_grid();
  const int i = grid.thread_rank();
  for (int round = 0; round < 3; ++round) {
    const int first = data[0];  // grid_sync
    if (!bug || round < 2) grid.sync();
    data[i] = first + 1;  // grid_sync
    grid.sync();
  }
}

// As CUB does in place: a block that has read its part lets the next overwrite it.
__global__ void overwrite_after_flag(int* data, bool bug) {
  __shared__ int first;
  if (blockIdx.x == 0 && threadIdx.x == 32) first = data[0];  // overwrite_after_flag
  if (!bug) __syncthreads();
  if (blockIdx.x == 0 && threadIdx.x == 32) data[1] = first;
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) return Flag(flag).store(1, cuda::memory_order_relaxed);
  while (Flag(flag).load(cuda::memory_order_relaxed) == 0) {
  }
  data[0] = 5;  // overwrite_after_flag
}

// nvcc loads four elements to get three.
__global__ void three_of_four(int* data, bool bug) {
  __shared__ int4 quad;
  if (threadIdx.x == 0) quad = {data[0], data[1], data[2], data[3]};
  __syncthreads();
  if (threadIdx.x == 32) (bug ? quad.z : quad.w) = 1;        // three_of_four
  if (threadIdx.x == 0) data[4] = quad.x + quad.y * quad.z;  // three_of_four
}

__global__ void same_value(int* data, bool bug) {
  data[0] = bug ? threadIdx.x / 48 : 1;  // same_value
}

__global__ void first_guess(int* data, bool /*bug*/) {
  int seen = data[0];
  for (int guess = seen - 1; guess != seen;) seen = atomicCAS(data, guess = seen, seen + 2);
}

__global__ void volatile_data(int* data, bool /*bug*/) {
  *static_cast<volatile int*>(data) = blockIdx.x;  // volatile_data
}

int main(int argc, char** argv) {
  struct Scenario {
    const char* name;
    void (*kernel)(int*, bool);
    int blocks, threads;
  };
#define SCENARIO(kernel, blocks, threads) \
  Scenario { #kernel, kernel, blocks, threads }
  const Scenario scenarios[] = {SCENARIO(bytes, 7, 64),
                                SCENARIO(vectors, 2, 96),
                                SCENARIO(many_readers, 1, 512),
                                SCENARIO(last_block_writes, 40, 1),
                                SCENARIO(half_warps, 1, 32),
                                SCENARIO(shuffle_is_no_fence, 1, 32),
                                SCENARIO(named_barrier, 1, 96),
                                SCENARIO(arrive_and_wait, 1, 64),
                                SCENARIO(copy_groups, 1, 64),
                                SCENARIO(copy_with_barrier, 1, 64),
                                SCENARIO(no_acquire, 2, 1),
                                SCENARIO(past_the_cache, 2, 1),
                                SCENARIO(read_only_load, 1, 64),
                                SCENARIO(narrow_fence, 2, 1),
                                SCENARIO(fence_then_barrier, 6, 96),
                                SCENARIO(reset_counter, 50, 40),
                                SCENARIO(lock, 6, 40),
                                SCENARIO(chain, 9, 1),
                                SCENARIO(atomic_and_read, 1, 96),
                                SCENARIO(grid_sync, 5, 64),
                                SCENARIO(overwrite_after_flag, 2, 64),
                                SCENARIO(three_of_four, 1, 64),
                                SCENARIO(first_holder, 2, 1),
                                SCENARIO(claim_and_fill, 3, 1),
                                SCENARIO(same_value, 3, 64),
                                SCENARIO(first_guess, 3, 64),
                                SCENARIO(volatile_data, 2, 1)};
  constexpr size_t kBytes = 4096 * sizeof(int);
  int* data = nullptr;
  bool bug = argc > 2;
  void* arguments[] = {&data, &bug};
  for (const Scenario& scenario : scenarios) {
    if (strcmp(scenario.name, argv[1]) != 0) continue;
    cudaMalloc(&data, kBytes);
    cudaMemset(data, 0, kBytes);
    cudaLaunchCooperativeKernel(scenario.kernel, scenario.blocks, scenario.threads, arguments);
    return cudaFree(data);
  }
  return 2;
}
