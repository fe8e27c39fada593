// Barriers and warp-wide calls. Scenarios whose names begin with "fine" are correct.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/barrier>

#include "../harness/scenarios.h"

namespace cg = cooperative_groups;

constexpr unsigned kAll = 0xffffffff;

template <typename... Arguments>
void run(void (*kernel)(int*, Arguments...), int blocks, int threads, Arguments... arguments) {
  kernel<<<blocks, threads>>>(filled(blocks * threads, 1), arguments...);
}
__device__ int& own(int* cells) { return cells[blockIdx.x * blockDim.x + threadIdx.x]; }

__global__ void two_calls(int* cells, int split) {
  if (threadIdx.x < split) {
    atomicAdd(&own(cells), 1);
    __syncthreads();  // two_calls
    atomicMax(&own(cells), 2);
  } else {
    atomicXor(&own(cells), 3);
    __syncthreads();  // two_calls
    atomicMin(&own(cells), 4);
  }
}
SCENARIO(warps_part) { run(two_calls, 3, 128, 32); }
SCENARIO(lanes_part) { run(two_calls, 3, 32, 5); }
SCENARIO(fine_one_side) { run(two_calls, 3, 128, 128); }

__device__ __forceinline__ void step(int* cells) {
  atomicAdd(&own(cells), 1);
  __syncthreads();
}
__global__ void two_callers(int* cells) {
  if (threadIdx.x < 32) {
    step(cells);  // two_callers
    atomicMax(&own(cells), 2);
  } else {
    atomicXor(&own(cells), 3);
    step(cells);  // two_callers
  }
}
SCENARIO(two_callers) { run(two_callers, 1, 64); }

// The threads that skip the first call stay out of step at all that follow.
__global__ void one_more(int* cells, int count) {
  if (threadIdx.x < count) {
    own(cells) += 1;
    __syncthreads();  // one_more
  }
  own(cells) += 2;
  __syncthreads();  // one_more
  own(cells) += 3;
  __syncthreads();
  own(cells) += 4;
  __syncthreads();
}
SCENARIO(one_more) { run(one_more, 2, 64, 32); }

__global__ void uneven_loop(int* cells, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    own(cells) += i;
    __syncthreads();  // uneven_loop
  }
  own(cells) += 2;
  __syncthreads();  // uneven_loop
}
SCENARIO(uneven_loop) { run(uneven_loop, 1, 64, 64 * 9 + 10); }
SCENARIO(fine_even_loop) { run(uneven_loop, 1, 64, 64 * 9); }

__global__ void early_exit(int* cells, int count) {
  if (threadIdx.x >= count) return;
  for (int round = 0; round <= threadIdx.x / 16; ++round) {
    own(cells) += 1;
    __syncthreads();
  }
}
SCENARIO(fine_exited_threads) { run(early_exit, 2, 128, 70); }

__global__ void by_block(int* cells) {
  if (blockIdx.x % 2 == 0) {
    own(cells) = __syncthreads_count(threadIdx.x < 5);
  } else {
    while (__syncthreads_or(++own(cells) < threadIdx.x)) {
    }
  }
}
SCENARIO(fine_choice_by_block) { run(by_block, 2, 48); }

__global__ void roles(int* cells, int expected) {
  __shared__ int box[32];
  for (int round = 0; round < 3; ++round) {
    if (threadIdx.x < 32) {
      box[threadIdx.x] = round;
      asm volatile("bar.arrive 1, %0;" ::"r"(expected) : "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");  // roles
    } else {
      asm volatile("bar.sync 1, %0;" ::"r"(expected) : "memory");  // roles
      own(cells) += box[threadIdx.x - 32];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}
SCENARIO(fine_named_barriers) { run(roles, 2, 64, 64); }
SCENARIO(named_barrier_count) { run(roles, 1, 64, 96); }

__global__ void masked(int* cells, unsigned mask, int callers) {
  if (threadIdx.x % 32 < callers) own(cells) = __shfl_sync(mask, own(cells), 0);  // masked
  __syncthreads();
}
SCENARIO(mask_too_narrow) { run(masked, 1, 64, 0xffffU, 20); }
SCENARIO(mask_too_wide) { run(masked, 1, 64, kAll, 20); }
SCENARIO(fine_exact_mask) { run(masked, 1, 64, 0xfffffU, 20); }
SCENARIO(fine_mask_names_missing_lanes) { run(masked, 1, 20, kAll, 32); }

__global__ void disagreeing(int* cells) {
  own(cells) = __ballot_sync(threadIdx.x < 16 ? kAll : 0xffff0000, own(cells));  // disagreeing
}
SCENARIO(masks_disagree) { run(disagreeing, 1, 32); }

__global__ void halves(int* cells) {
  const unsigned mask = threadIdx.x % 32 < 16 ? 0xffff : 0xffff0000;
  own(cells) = __shfl_xor_sync(mask, own(cells), 8) + __any_sync(mask, own(cells));
  __syncwarp(mask);
  const unsigned peers = __match_any_sync(kAll, threadIdx.x % 3);
  own(cells) += __reduce_add_sync(peers, 1);
}
SCENARIO(fine_masks_by_group) { run(halves, 1, 64); }

__global__ void both_sides(int* cells) {
  if (threadIdx.x % 2 == 0) {
    own(cells) += __shfl_xor_sync(kAll, own(cells), 1);
    __syncwarp();
  } else {
    own(cells) *= __shfl_xor_sync(kAll, own(cells) + 1, 1);
    __syncwarp();
  }
}
SCENARIO(fine_meeting_from_two_places) { run(both_sides, 1, 64); }

__global__ void aggregated(int* cells, int* counter) {
  if (threadIdx.x % 3 == 0) return;
  for (int round = 0; round < threadIdx.x % 5; ++round) {
    const unsigned active = __activemask();
    const int leader = __ffs(active) - 1;
    int first = 0;
    if (threadIdx.x % 32 == leader) first = atomicAdd(counter, __popc(active));
    own(cells) = __shfl_sync(active, first, leader);
  }
}
SCENARIO(fine_active_mask) { run(aggregated, 2, 80, filled(1, 0)); }

__global__ void groups(int* cells) {
  const cg::thread_block block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<8>(block);
  if (tile.meta_group_rank() % 2 == 0) {
    own(cells) = cg::reduce(tile, own(cells), cg::plus<int>());
    tile.sync();
  }
  if (threadIdx.x % 3 == 0) {
    const cg::coalesced_group some = cg::coalesced_threads();
    own(cells) += cg::reduce(some, own(cells), cg::greater<int>()) + some.shfl(own(cells), 0);
    own(cells) += some.shfl_down(own(cells), 1) + some.shfl_up(own(cells), 1);
    some.sync();
  }
  const auto pair = cg::tiled_partition<64>(block);
  if (pair.meta_group_rank() == 1) pair.sync();
  const auto alike = cg::labeled_partition(cg::tiled_partition<32>(block), threadIdx.x % 5);
  own(cells) += cg::reduce(alike, 1, cg::plus<int>());
  block.sync();
}
SCENARIO(fine_groups) { run(groups, 2, 128); }

__global__ void half_a_tile(int* cells) {
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  if (tile.thread_rank() < 8) own(cells) = tile.any(own(cells));  // half_a_tile
  __syncthreads();
}
SCENARIO(half_a_tile) { run(half_a_tile, 1, 64); }

__global__ void shuffle_down(int* cells, int width) {
  own(cells) = __shfl_down_sync(kAll, own(cells), 1, width);  // shuffle_down
}
SCENARIO(width_of_twelve) { run(shuffle_down, 1, 64, 12); }
SCENARIO(width_of_zero) { run(shuffle_down, 1, 64, 0); }
SCENARIO(fine_widths) {
  for (int width = 1; width <= 32; width *= 2) run(shuffle_down, 1, 64, width);
}

__global__ void shuffle_up(int* cells) {
  own(cells) = __shfl_up_sync(kAll, own(cells), 1, 64);  // shuffle_up
}
SCENARIO(width_of_two_warps) { run(shuffle_up, 1, 64); }

// Even lanes read lane 0, and odd ones lane 1.
__global__ void by_parity(int* cells) {
  asm volatile("shfl.sync.idx.b32 %0, %0, 0, 0x11f, -1;" : "+r"(own(cells)));
}
SCENARIO(fine_mask_in_ptx) { run(by_parity, 1, 32); }

__global__ void whole_grid(int* cells) {
  if (blockIdx.x != *cells) cg::this_grid().sync();  // whole_grid
}
void cooperate(int absent_block) {
  int* cells = filled(1, absent_block);
  void* arguments[] = {&cells};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(whole_grid), 4, 64, arguments);
}
SCENARIO(fine_grid_sync) { cooperate(-1); }
SCENARIO(grid_sync_without_a_block) { cooperate(2); }
SCENARIO(grid_sync_in_a_plain_launch) { run(whole_grid, 4, 64); }

__global__ void phases(int* cells, int expected) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0 && expected != 0) init(&barrier, expected);
  __syncthreads();
  for (int round = 0; round < 3; ++round) {
    if (threadIdx.x % 2 == 0) {
      barrier.arrive_and_wait();  // phases
    } else {
      auto token = barrier.arrive();  // phases
      own(cells) += 1;
      barrier.wait(std::move(token));  // phases
    }
  }
}
SCENARIO(fine_phases) { run(phases, 2, 64, 64); }
SCENARIO(phase_count_too_high) { run(phases, 1, 64, 65); }
SCENARIO(phase_not_initialised) { run(phases, 1, 64, 0); }
