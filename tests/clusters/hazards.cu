// Mistakes with clusters and bulk copies, each beside the correct kernel that it departs from.
#include <cooperative_groups.h>

#include "../harness/scenarios.h"
#include "hopper.cuh"

namespace cg = cooperative_groups;

enum Slip {
  kNone,
  kNoStart,
  kNoMiddle,
  kNoEnd,
  kPastEnd,
  kNoSuchRank,
  kRelaxed,
  kUnwritten,
  kLeavesEarly,
  kNoWait,
  kTwoHalves,
  kTooMany,
  kTooFew,
  kNoRelease,
  kMisaligned,
  kOddSize,
  kNoFence,
  kOneTooLate,
  kWrongParity
};

// Each block writes to the next one's memory, and reads what it was given.
__global__ void ring(int* out, Slip slip) {
  __shared__ int inbox[64];
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned next = slip == kNoSuchRank ? 4 : (cluster.block_rank() + 1) % 4;
  if (slip != kNoStart) cluster.sync();
  int* far = cluster.map_shared_rank(inbox, next);
  if (slip != kUnwritten) far[threadIdx.x + (slip == kPastEnd)] = blockIdx.x;  // ring_write
  if (slip == kRelaxed) {
    __cluster_barrier_arrive_relaxed();
    __cluster_barrier_wait();
  } else if (slip == kNoMiddle) {
    __syncthreads();
  } else {
    cluster.sync();
  }
  const int own = inbox[slip == kPastEnd ? 1 : threadIdx.x];  // ring_read
  if (own < 0) return;                                        // ring_use
  out[blockIdx.x * 64 + threadIdx.x] =
      slip == kNoMiddle || slip == kRelaxed || slip == kUnwritten ? 0 : far[1];  // ring_peek
  if (slip != kNoEnd) cluster.sync();
}

__global__ void tally(bool is_narrow) {
  __shared__ int own, total;
  const cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x == 0) own = total = 0;
  cluster.sync();
  atomicAdd_block(&own, 1);
  int* first = cluster.map_shared_rank(&total, 0);
  if (is_narrow) atomicAdd_block(first, 1);  // tally_add
  if (!is_narrow) atomicAdd(first, 1);
  cluster.sync();
}

__global__ void split_barriers() {
  if (blockIdx.x == 1 && threadIdx.x < 32) {
    asm volatile("barrier.sync 1, 64;");  // named_barrier
  } else {
    cg::this_cluster().sync();  // cluster_barrier
  }
}

// One thread feeds two stages, and a warp takes from them.
__global__ void pipeline(const int* in, int* out, Slip slip) {
  __shared__ alignas(16) int stages[2][32];
  __shared__ uint64_t full[2], empty[2];
  if (threadIdx.x < 2) init(full + threadIdx.x, 1), init(empty + threadIdx.x, 32);
  __syncthreads();
  int sum = 0;
  for (int round = 0; round < (slip == kTwoHalves ? 1 : 6); ++round) {
    const int stage = round % 2;
    if (threadIdx.x == 32) {
      wait(empty + stage, round / 2 % 2 ^ (slip != kWrongParity));  // stage_free
      arrive_expecting(full + stage, slip == kTooMany                        ? 256
                                     : slip == kTooFew || slip == kTwoHalves ? 64
                                                                             : 128);
      const int* from = in + round * 32 + (slip == kMisaligned ? 1 : slip == kPastEnd ? 4 : 0);
      const int bytes = slip == kOddSize ? 120 : slip == kTwoHalves ? 64 : 128;
      load_bulk(stages[stage], from, bytes, full + stage);                        // stage_load
      if (bytes == 64) load_bulk(stages[stage] + 16, from, bytes, full + stage);  // second_half
    } else if (threadIdx.x < 32) {
      wait(full + stage, round / 2 % 2);  // stage_wait
      if (slip == kNoRelease) arrive_in(empty + stage, 0);
      sum += stages[stage][threadIdx.x];  // stage_read
      if (slip != kNoRelease) arrive_in(empty + stage, 0);
    }
  }
  if (sum < 0) out[0] = 1;  // stage_use
  if (threadIdx.x < 32) out[1 + threadIdx.x] = sum;
}

// Writes two tiles in turn, and copies each out.
__global__ void drain(int* out, Slip slip) {
  __shared__ alignas(16) int tiles[2][64];
  for (int round = 0; round < 4; ++round) {
    if (slip != kUnwritten) tiles[round % 2][threadIdx.x] = round;  // tile_write
    if (slip != kNoFence) proxy_fence();
    __syncthreads();
    if (threadIdx.x < 32) {  // As in CUTLASS, a whole warp issues the same store.
      store_bulk(out + round * 64, tiles[round % 2], sizeof tiles[0]);  // tile_store
      slip == kOneTooLate ? await_reads<2>() : await_reads<1>();
    }
    __syncthreads();
  }
  if (threadIdx.x != 0 || slip == kLeavesEarly) return;
  slip == kNoWait ? await_reads() : await_groups();
  if (out[255] != 3) out[256] = 1;  // drained_read
}

__global__ void share(const int* in, int* out, Slip slip) {
  __shared__ alignas(16) int tile[32];
  __shared__ uint64_t barrier;
  const cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x == 0) init(&barrier, 1);  // share_init
  cluster.sync();
  if (threadIdx.x == 0) arrive_expecting(&barrier, sizeof tile);
  if (threadIdx.x == 0 && blockIdx.x % 2 == 0)
    multicast(tile, in, sizeof tile, &barrier, 0b11);  // share_load
  if (slip == kLeavesEarly && blockIdx.x % 2 == 1) return;
  if (slip != kNoWait || blockIdx.x % 2 == 0) wait(&barrier, 0);
  out[blockIdx.x * 32 + threadIdx.x] = tile[threadIdx.x];  // share_read
  if (slip == kNoWait) wait(&barrier, 0);
}

__global__ void corner(const __grid_constant__ CUtensorMap map, int* out, int shift) {
  __shared__ alignas(128) int tile[96];
  __shared__ uint64_t barrier;
  init(&barrier, 1);
  arrive_expecting(&barrier, 256);
  load_tile(tile + shift, &map, 12, 12, &barrier);  // corner_load
  wait(&barrier, 0);
  if (tile[shift] + tile[shift + 63] == 1) *out = 1;  // corner_use
}

__global__ void produce(int* data) {
  cudaTriggerProgrammaticLaunchCompletion();
  data[threadIdx.x] = 1;  // produce
}

__global__ void consume(const int* data, int* out, Slip slip) {
  out[threadIdx.x] = 0;
  if (slip != kNoWait) cudaGridDependencySynchronize();
  out[threadIdx.x] = data[threadIdx.x];  // consume
}

// A value goes round each cluster many times, and each block adds one to it.
__global__ void relay(int* out, int rounds) {
  __shared__ int inbox[32];
  __shared__ uint64_t full;
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned rank = cluster.block_rank();
  const unsigned next = (rank + 1) % cluster.num_blocks();
  if (threadIdx.x == 0) init(&full, 32);
  inbox[threadIdx.x] = blockIdx.x;
  cluster.sync();
  for (int round = 0; round < rounds; ++round) {
    if (rank != 0 || round != 0) wait(&full, (round - (rank == 0)) % 2);
    cluster.map_shared_rank(inbox, next)[threadIdx.x] = inbox[threadIdx.x] + 1;
    arrive_in(&full, next);
  }
  if (rank != 0) return;
  wait(&full, (rounds - 1) % 2);
  out[blockIdx.x / cluster.num_blocks() * 32 + threadIdx.x] = inbox[threadIdx.x];
}

__global__ void hand_over(int* out, int parity) {
  __shared__ int value;
  __shared__ uint64_t ready;
  if (threadIdx.x == 0) init(&ready, 1);
  __syncthreads();
  if (threadIdx.x == 0) wait(&ready, parity), *out = value;  // handed_read
  if (threadIdx.x == 32) value = parity;                     // handed_write
  if (parity == 1) __syncthreads();                          // Or the wait could come too late.
  if (threadIdx.x == 32) arrive_in(&ready, 0);
}

SCENARIO(fine_hand_over) { hand_over<<<1, 64>>>(unwritten<int>(1), 0); }
SCENARIO(hand_over_with_wrong_parity) { hand_over<<<1, 64>>>(unwritten<int>(1), 1); }

// Doubles tiles of 32 in place. They start at element 1, so each load is rounded out to 16 bytes.
__global__ void double_tiles(int* data, int shift, int rounds) {
  __shared__ alignas(16) int tile[36];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) init(&full, 1);
  for (int round = 0; round < rounds; ++round) {
    int* start = data + 32 * (blockIdx.x + round * gridDim.x);
    __syncthreads();
    if (threadIdx.x == 0) {
      arrive_expecting(&full, sizeof tile);
      load_bulk(tile, start, sizeof tile, &full);  // rounded_load
    }
    wait(&full, round % 2);
    start[1 + threadIdx.x + shift] = 2 * tile[1 + threadIdx.x];  // rounded_store
  }
}

SCENARIO(in_place) { double_tiles<<<4, 32>>>(filled(260, 1), 0, 2); }
SCENARIO(shifted_up) { double_tiles<<<4, 32>>>(filled(260, 1), 1, 2); }
SCENARIO(shifted_down) { double_tiles<<<4, 32>>>(filled(260, 1), -1, 1); }

// A block writes a row, and loads it with a bulk copy.
__global__ void reload(int* row, Slip slip) {
  __shared__ alignas(16) int tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) init(&full, 1);
  row[threadIdx.x] = 1;  // row_write
  if (slip == kNoFence) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  if (slip != kNoFence) asm volatile("fence.proxy.async.global;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  arrive_expecting(&full, sizeof tile);
  load_bulk(tile, row, sizeof tile, &full);  // row_load
  wait(&full, 0);
}

SCENARIO(fine_reload) { reload<<<1, 32>>>(unwritten<int>(32), kNone); }
SCENARIO(reload_with_no_fence) { reload<<<1, 32>>>(unwritten<int>(32), kNoFence); }

// Clusters of two count in global memory. The first `narrow` blocks use the scope of a cluster.
__global__ void count(int* counters, int step, int narrow) {
  int* own = counters + blockIdx.x / 2 * step;
  if (blockIdx.x < narrow) asm volatile("red.cluster.add.s32 [%0], 1;" ::"l"(own));  // count_add
  if (blockIdx.x >= narrow) atomicAdd(own, 1);                                       // count_wide
}

SCENARIO(fine_count) { launch(count, 6, 32, 2, filled(3, 0), 1, 6); }
SCENARIO(count_in_one_place) { launch(count, 6, 32, 2, filled(3, 0), 0, 6); }
SCENARIO(count_with_two_scopes) { launch(count, 6, 32, 2, filled(3, 0), 0, 2); }

__global__ void pass_on(volatile int* flag, int* value) {
  if (blockIdx.x == 0) *value = 1;
  while (blockIdx.x == 2 && *flag == 0) {
  }
  asm volatile("fence.acq_rel.cluster;" ::: "memory");
  if (blockIdx.x == 0) *flag = 1;
  if (blockIdx.x == 2) ++*value;
}

SCENARIO(narrow_fences) { launch(pass_on, 4, 1, 2, filled(1, 0), filled(1, 0)); }

SCENARIO(fine_relay) {
  int* out = unwritten<int>(12 * 32);
  launch(relay, 36, 32, 3, out, 20);
  const std::vector<int> sums = download(out, 12 * 32);
  for (int i = 0; i < 12 * 32; ++i) expect(sums[i] == i / 32 * 3 + 60);
}

void run_ring(Slip slip) {
  int* out = filled(512, -1);
  launch(ring, 8, 64, 4, out, slip);
  if (slip == kNone) expect(download(out, 512)[5 * 64] == 5);
}

void run_pipeline(Slip slip) {
  int* out = filled(33, 0);
  pipeline<<<1, 64>>>(slip == kUnwritten ? unwritten<int>(192) : filled(192, 7), out, slip);
  if (slip == kNone) expect(download(out, 33)[32] == 42);
}

void run_drain(Slip slip) { drain<<<1, 64>>>(unwritten<int>(257), slip); }
void run_share(Slip slip) { launch(share, 4, 32, 2, filled(32, 1), unwritten<int>(128), slip); }

void run_corner(Slip slip) {
  int* matrix = slip == kUnwritten ? unwritten<int>(256) : filled(slip == kPastEnd ? 240 : 256, 1);
  corner<<<1, 1>>>(matrix_map(matrix, 16, 16, 8), filled(1, 0), slip == kMisaligned ? 4 : 0);
}

void run_dependent(Slip slip, bool host_waits = false) {
  int* data = unwritten<int>(32);
  int* out = unwritten<int>(32);
  produce<<<1, 32>>>(data);
  if (host_waits) cudaDeviceSynchronize();
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 32, 0, nullptr, &early, 1};
  cudaLaunchKernelEx(&config, consume, data, out, slip);
}

SCENARIO(fine_ring) { run_ring(kNone); }
SCENARIO(ring_with_no_start) { run_ring(kNoStart); }
SCENARIO(ring_with_block_barrier) { run_ring(kNoMiddle); }
SCENARIO(ring_with_relaxed_barrier) { run_ring(kRelaxed); }
SCENARIO(ring_with_no_end) { run_ring(kNoEnd); }
SCENARIO(ring_past_end) { run_ring(kPastEnd); }
SCENARIO(ring_to_no_block) { run_ring(kNoSuchRank); }
SCENARIO(ring_unwritten) { run_ring(kUnwritten); }
SCENARIO(fine_tally) { launch(tally, 2, 64, 2, false); }
SCENARIO(tally_with_block_scope) { launch(tally, 2, 64, 2, true); }
SCENARIO(split_barriers) { launch(split_barriers, 2, 64, 2); }
SCENARIO(fine_pipeline) { run_pipeline(kNone); }
SCENARIO(pipeline_expects_one_of_two) { run_pipeline(kTwoHalves); }
SCENARIO(pipeline_released_early) { run_pipeline(kNoRelease); }
SCENARIO(pipeline_expects_too_many) { run_pipeline(kTooMany); }
SCENARIO(pipeline_expects_too_few) { run_pipeline(kTooFew); }
SCENARIO(pipeline_with_wrong_parity) { run_pipeline(kWrongParity); }
SCENARIO(pipeline_before_allocation) {
  int* in;
  cudaMallocAsync(&in, 192 * sizeof(int), cudaStreamPerThread);
  cudaStream_t other;
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  pipeline<<<1, 64, 0, other>>>(in, unwritten<int>(33), kNone);
  allocations.push_back(in);
}
SCENARIO(pipeline_misaligned) { run_pipeline(kMisaligned); }
SCENARIO(pipeline_odd_size) { run_pipeline(kOddSize); }
SCENARIO(pipeline_past_end) { run_pipeline(kPastEnd); }
SCENARIO(pipeline_unwritten) { run_pipeline(kUnwritten); }
SCENARIO(fine_drain) { run_drain(kNone); }
SCENARIO(drain_waits_too_little) { run_drain(kOneTooLate); }
SCENARIO(drain_awaits_only_reads) { run_drain(kNoWait); }
SCENARIO(drain_with_no_fence) { run_drain(kNoFence); }
SCENARIO(drain_leaves_early) { run_drain(kLeavesEarly); }
SCENARIO(drain_unwritten) { run_drain(kUnwritten); }
SCENARIO(fine_multicast) { run_share(kNone); }
SCENARIO(multicast_with_no_wait) { run_share(kNoWait); }
SCENARIO(multicast_to_exited_block) { run_share(kLeavesEarly); }
SCENARIO(fine_corner) { run_corner(kNone); }
SCENARIO(corner_misaligned) { run_corner(kMisaligned); }
SCENARIO(corner_past_end) { run_corner(kPastEnd); }
SCENARIO(corner_unwritten) { run_corner(kUnwritten); }
SCENARIO(fine_dependent) { run_dependent(kNone); }
SCENARIO(fine_dependent_after_host_wait) { run_dependent(kNoWait, true); }
SCENARIO(dependent_with_no_wait) { run_dependent(kNoWait); }
