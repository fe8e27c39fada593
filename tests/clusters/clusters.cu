// Prints what clusters, their calls and bulk copies do. Usage: clusters [FAULT].
#include <cooperative_groups.h>

#include <cstdio>
#include <cstring>
#include <random>
#include <string>

#include "hopper.cuh"

namespace cg = cooperative_groups;

constexpr int kWords = 1 << 14;
__managed__ __align__(16) uint32_t out[kWords];
__managed__ __align__(16) uint32_t in[kWords];

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call)), cudaGetLastError()

void show_output(const char* name) {
  const cudaError_t launched = cudaGetLastError();
  const cudaError_t ended = cudaDeviceSynchronize();
  printf("%s: %s %s", name, cudaGetErrorName(launched), cudaGetErrorName(ended));
  uint32_t hash = 0;
  for (int i = 0; ended == cudaSuccess && i < kWords; ++i) {
    hash = hash * 16777619 + out[i];
    if (i < 8) printf(" %x", out[i]);
    out[i] = 0;
  }
  printf(" hash %08x\n", hash);
}

__device__ uint32_t block_number() {
  return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

__device__ void write_places() {
  uint32_t* own = out + block_number() * 8;
  const auto packed = [](dim3 place) { return place.x | place.y << 8 | place.z << 16; };
  own[0] = packed(__clusterDim());
  own[1] = packed(__clusterGridDimInClusters());
  own[2] = __clusterDimIsSpecified();
  own[3] = __clusterSizeInBlocks();
  own[4] = packed(__clusterIdx());
  own[5] = packed(__clusterRelativeBlockIdx());
  own[6] = __clusterRelativeBlockRank();
}

__global__ void places() { write_places(); }
__global__ void changed() { write_places(); }
__global__ void __cluster_dims__(2, 1, 2) fixed() { write_places(); }
__global__ void __cluster_dims__() unsized() { write_places(); }
__global__ void __launch_bounds__(64, 1, 2) bounded() { write_places(); }

__global__ void pointers() {
  __shared__ uint32_t value;
  __shared__ uint32_t* own;
  const cg::cluster_group cluster = cg::this_cluster();
  const uint32_t rank = cluster.block_rank();
  const uint32_t next = (rank + 1) % cluster.num_blocks();
  value = 100 + blockIdx.x;
  own = &value;
  cluster.sync();
  uint32_t* far = cluster.map_shared_rank(&value, next);
  uint32_t* result = out + blockIdx.x * 8;
  result[0] = *far;
  result[1] = **cluster.map_shared_rank(&own, next);
  result[2] = cluster.map_shared_rank(&value, rank) == own;
  result[3] = cluster.query_shared_rank(far) << 4 | cluster.query_shared_rank(own);
  result[4] = __isShared(far) << 4 | __isClusterShared(far);
  result[5] = __isShared(own) << 4 | __isClusterShared(own);
  result[5] |= __isShared(cluster.map_shared_rank(&value, cluster.num_blocks())) << 8;
  result[6] = *cluster.map_shared_rank(far, 0);
  asm("getctarank.shared::cluster.u32 %0, %1;" : "=r"(result[7]) : "r"(in_block(&value, next)));
  cluster.sync();
}

__global__ void histogram() {
  __shared__ uint32_t bins[16];
  const cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x < 16) bins[threadIdx.x] = 0;
  cluster.sync();
  const uint32_t bin = in[block_number() * blockDim.x + threadIdx.x] % (16 * cluster.num_blocks());
  atomicAdd(cluster.map_shared_rank(bins, bin / 16) + bin % 16, 1);
  cluster.barrier_arrive();
  if (threadIdx.x >= 32) return;
  cluster.barrier_wait();
  if (threadIdx.x < 16) out[block_number() * 16 + threadIdx.x] = bins[threadIdx.x];
  cluster.sync();
}

// Each block gets a multicast, and from the block before it a copy, a reduction and small writes.
__global__ void exchange() {
  __shared__ alignas(16) uint32_t tile[5][64];
  __shared__ uint64_t barriers[2];
  const cg::cluster_group cluster = cg::this_cluster();
  const uint32_t next = (cluster.block_rank() + 1) % cluster.num_blocks();
  for (int row = 0; row < 5; ++row) tile[row][threadIdx.x] = blockIdx.x * row + threadIdx.x;
  if (threadIdx.x < 2) init(barriers + threadIdx.x, 1);
  proxy_fence();
  cluster.sync();
  const uint32_t barrier = in_block(barriers + 1, next);
  if (threadIdx.x == 0) {
    arrive_expecting(barriers, cluster.block_rank() == 1 ? 0 : 256);
    arrive_expecting(barriers + 1, 3 * 256);
    if (cluster.block_rank() == 1) multicast(tile[0], in + blockIdx.x * 64, 256, barriers, 0b1101);
    asm volatile(
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, "
        "[%2];" ::"r"(in_block(tile[2], next)),
        "r"(shared_address(tile[1])), "r"(barrier)
        : "memory");
    asm volatile(
        "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32 "
        "[%0], [%1], 256, [%2];" ::"r"(in_block(tile[3], next)),
        "r"(shared_address(tile[1])), "r"(barrier)
        : "memory");
  }
  if (threadIdx.x < 8) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, 1, 2, %1}, "
        "[%2];" ::"r"(in_block(tile[4] + 4 * threadIdx.x, next)),
        "r"(in[threadIdx.x]), "r"(barrier)
        : "memory");
  } else if (threadIdx.x >= 32) {
    asm volatile(
        "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.xor.b32 [%0], %1, "
        "[%2];" ::"r"(in_block(tile[4] + threadIdx.x, next)),
        "r"(in[threadIdx.x]), "r"(barrier)
        : "memory");
  }
  wait(barriers, 0);
  wait(barriers + 1, 0);
  for (int row = 0; row < 5; ++row)
    out[(blockIdx.x * 5 + row) * 64 + threadIdx.x] = tile[row][threadIdx.x];
  cluster.sync();
}

#define REDUCTIONS(X) \
  X("add.u32")        \
  X("add.s32")        \
  X("add.u64")        \
  X("add.f32")        \
  X("add.f64")        \
  X("add.noftz.f16")  \
  X("add.noftz.bf16") \
  X("min.u32")        \
  X("min.s32")        \
  X("min.u64")        \
  X("max.s64")        \
  X("min.f16") X("max.bf16") X("inc.u32") X("dec.u32") X("and.b32") X("or.b64") X("xor.b32")

__global__ void reduce(int which) {
  __shared__ alignas(16) uint32_t tile[1024];
  tile[threadIdx.x] = in[threadIdx.x];
  in[8192 + threadIdx.x] = in[1024 + threadIdx.x];
  proxy_fence();
  __syncthreads();
#define X(how)                                                             \
  if (which-- == 0 && threadIdx.x == 0)                                    \
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." how \
                 " [%0], [%1], 4096;" ::"l"(in + 8192),                    \
                 "r"(shared_address(tile))                                 \
                 : "memory");
  REDUCTIONS(X)
#undef X
  commit();
  await_groups();
  __syncthreads();
  out[threadIdx.x] = __ldcg(in + 8192 + threadIdx.x);
}

// Every lane of a warp issues the same copies.
__global__ void in_chorus(const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(128) uint32_t tile[32];
  tile[threadIdx.x] = 1;
  proxy_fence();
  __syncwarp();
  asm volatile(
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 16;" ::"l"(out),
      "r"(shared_address(tile))
      : "memory");
  asm volatile(
      "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {4, 0}], [%1];" ::"l"(
          &map),
      "r"(shared_address(tile))
      : "memory");
  commit();
  await_groups();
}

// Builds a map from zeros, as Triton's kernels do.
__global__ void build_map(CUtensorMap* map) {
  __shared__ alignas(128) uint32_t draft[32];
  __shared__ alignas(128) uint32_t tile[64];
  __shared__ uint64_t barrier;
  draft[threadIdx.x] = 0;
  __syncwarp();
#define SET(field, type, value)                                                           \
  asm volatile("tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " value \
               ";" ::"r"(shared_address(draft)),                                          \
               "l"(in)                                                                    \
               : "memory")
  if (threadIdx.x == 0) {
    SET("global_address", "b64", "%1");
    SET("rank", "b32", "1");
    SET("box_dim", "b32", "0, 8");
    SET("box_dim", "b32", "1, 8");
    SET("global_dim", "b32", "0, 30");
    SET("global_dim", "b32", "1, 9");
    SET("global_stride", "b64", "0, 256");
    SET("element_stride", "b32", "0, 1");
    SET("element_stride", "b32", "1, 1");
    SET("elemtype", "b32", "7");
    SET("interleave_layout", "b32", "0");
    SET("swizzle_mode", "b32", "1");
    SET("fill_mode", "b32", "1");
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
      "[%0], [%1], 128;" ::"l"(map),
      "r"(shared_address(draft))
      : "memory");
  asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
  __syncwarp();
  if (threadIdx.x != 0) return;
  init(&barrier, 1);
  arrive_expecting(&barrier, sizeof tile);
  load_tile(tile, map, 24, 3, &barrier);
  wait(&barrier, 0);
  for (const uint32_t value : tile) out[0] += value;
}

__global__ void misuse(int which, const __grid_constant__ CUtensorMap map,
                       const CUtensorMap* zeros) {
  __shared__ alignas(128) uint32_t tile[256];
  __shared__ uint64_t barrier;
  const cg::cluster_group cluster = cg::this_cluster();
  init(&barrier, 1);
  cluster.sync();
  if (which == 0) out[0] = *cluster.map_shared_rank(tile, 2);
  if (which == 1) load_bulk(tile + 1, in, 16, &barrier);
  if (which == 2) load_bulk(tile, in + 1, 16, &barrier);
  if (which == 3) load_bulk(tile, in, 24 + in[0] / ~0U, &barrier);
  if (which == 4) load_bulk(tile, nullptr, 16, &barrier);
  if (which == 5) multicast(tile, in, 16, &barrier, 0b101);
  if (which == 6) load_tile(tile, zeros, 0, 0, &barrier);
  if (which == 7) load_tile(tile + 64, &map, 0, 0, &barrier);
  if (which == 8) load_bulk(tile + 40000, in, 16, &barrier);
  if (which == 9) arrive_in(&barrier, 2);
  for (int i = 0; i < 100; ++i) __nanosleep(10000);
  cluster.sync();
}

void show_attributes(const char* name, void (*kernel)()) {
  cudaFuncAttributes all{};
  cudaFuncGetAttributes(&all, kernel);
  printf("%s: %d (%d,%d,%d) %d %d\n", name, all.clusterDimMustBeSet, all.requiredClusterWidth,
         all.requiredClusterHeight, all.requiredClusterDepth, all.clusterSchedulingPolicyPreference,
         all.nonPortableClusterSizeAllowed);
}

void show_occupancy(const char* name, void (*kernel)(), unsigned grid, unsigned block,
                    unsigned cluster, size_t shared = 0) {
  cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
  size.val.clusterDim = {cluster, 1, 1};
  const cudaLaunchConfig_t config{{grid, 1, 2}, block, shared, nullptr, &size, cluster != 0};
  int largest = -1, active = -1;
  const cudaError_t first = cudaOccupancyMaxPotentialClusterSize(&largest, kernel, &config);
  const cudaError_t second = cudaOccupancyMaxActiveClusters(&active, kernel, &config);
  printf("occupancy of %s %u %u %u %zu: %s %d %s active %d\n", name, grid, block, cluster, shared,
         cudaGetErrorName(first), largest, cudaGetErrorName(second), active);
  cudaGetLastError();
}

#define RUN(...) (__VA_ARGS__), show_output(#__VA_ARGS__)

void try_launches() {
  RUN(places<<<dim3(2, 3), 1>>>());
  RUN(launch(places, dim3(4, 6, 2), 1, dim3(2, 2, 2)));
  RUN(launch(places, 2, 1, 1));
  RUN(launch(places, 2, 1, dim3(0, 0, 0)));
  RUN(launch(places, 2, 1, dim3(2, 0, 0)));
  RUN(launch(places, 6, 1, 3));
  RUN(launch(places, 5, 1, 3));
  RUN(launch(places, 9, 1, 9));
  RUN(launch(places, 0, 1, 2));
  RUN(fixed<<<dim3(4, 3, 2), 1>>>());
  RUN(fixed<<<dim3(4, 3, 1), 1>>>());
  RUN(launch(fixed, dim3(4, 2, 2), 1, dim3(2, 1, 2)));
  RUN(launch(fixed, dim3(4, 2, 2), 1, dim3(2, 2, 1)));
  RUN(launch(fixed, dim3(4, 2, 2), 1, 1));
  RUN(unsized<<<2, 1>>>());
  RUN(launch(unsized, 2, 1, 2));
  RUN(launch(bounded, 4, 1, 2));
  RUN(launch(bounded, 4, 1, 4));
}

void try_attributes() {
  show_attributes("places", places);
  show_attributes("fixed", fixed);
  show_attributes("unsized", unsized);
  show_attributes("bounded", bounded);
  SHOW(cudaFuncSetAttribute(fixed, cudaFuncAttributeRequiredClusterWidth, 4));
  SHOW(cudaFuncSetAttribute(fixed, cudaFuncAttributeRequiredClusterWidth, 2));
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeClusterDimMustBeSet, 1));
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeClusterSchedulingPolicyPreference, 3));
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeClusterSchedulingPolicyPreference, 1));
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeNonPortableClusterSizeAllowed, 2));
  show_attributes("changed", changed);
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  RUN(launch(changed, 32, 1, 16));
  RUN(launch(changed, 34, 1, 17));
  show_occupancy("changed", changed, 32, 128, 16);
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeRequiredClusterWidth, -1));
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeRequiredClusterWidth, 2));
  show_attributes("changed", changed);
  RUN(changed<<<4, 1>>>());
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeRequiredClusterHeight, 1));
  SHOW(cudaFuncSetAttribute(changed, cudaFuncAttributeRequiredClusterDepth, 1));
  RUN(changed<<<4, 1>>>());
  RUN(launch(changed, 4, 1, 4));
}

void try_occupancy() {
  for (const unsigned cluster : {0, 1, 2, 3, 4, 8, 9}) {
    for (const unsigned block : {32, 256, 1024})
      show_occupancy("places", places, 72, block, cluster);
  }
  show_occupancy("places", places, 5, 128, 2);
  show_occupancy("places", places, 0, 128, 2);
  show_occupancy("places", places, 8, 0, 2);
  show_occupancy("places", places, 8, 2048, 2);
  show_occupancy("places", places, 8, 128, 2, 200 << 10);
  cudaFuncSetAttribute(places, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);
  for (unsigned cluster = 1; cluster <= 8; ++cluster)
    show_occupancy("places", places, 840, 128, cluster, 200 << 10);
  show_occupancy("fixed", fixed, 8, 128, 0);
  show_occupancy("fixed", fixed, 8, 128, 2);
  show_occupancy("bounded", bounded, 8, 32, 0);
}

void try_graph() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t node;
  size_t one = 1;
  cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
  size.val.clusterDim = {2, 1, 1};
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  const cudaLaunchConfig_t config{8, 1, 0, stream, &size, 1};
  cudaLaunchKernelEx(&config, places);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  RUN(cudaGraphLaunch(executable, stream));
  cudaGraphGetNodes(graph, &node, &one);
  size.val = {};
  SHOW(cudaGraphKernelNodeGetAttribute(node, size.id, &size.val));
  printf("the node's cluster: %u\n", size.val.clusterDim.x);
  size.val.clusterDim = {3, 1, 1};
  SHOW(cudaGraphKernelNodeSetAttribute(node, size.id, &size.val));
  size.val.clusterDim = {4, 1, 1};
  SHOW(cudaGraphKernelNodeSetAttribute(node, size.id, &size.val));
  cudaGraphExecUpdateResultInfo update;
  SHOW(cudaGraphExecUpdate(executable, graph, &update));
  cudaKernelNodeParams parameters;
  cudaGraphKernelNodeGetParams(node, &parameters);
  parameters.gridDim = 12;
  SHOW(cudaGraphKernelNodeSetParams(node, &parameters));
  cudaGraphExecDestroy(executable);
  cudaGraphInstantiate(&executable, graph);
  RUN(cudaGraphLaunch(executable, stream));
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

int main(int count, char** words) {
  std::mt19937 bits;
  for (uint32_t& word : in) word = bits() & (bits() % 8 == 0 ? 0x807f807f : ~0U);
  CUtensorMap* map = nullptr;
  cudaMalloc(&map, sizeof *map);
  cudaMemset(map, 0, sizeof *map);
  if (count > 1) {
    CUtensorMap flat{};
    const uint64_t size = 64;
    const uint32_t box = 4, step = 1;
    cuTensorMapEncodeTiled(&flat, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, in, &size, &size, &box, &step,
                           {}, {}, {}, {});
    launch(misuse, 2, 1, 2, atoi(words[1]), flat, map);
    printf("misuse %s: %s\n", words[1], cudaGetErrorName(cudaDeviceSynchronize()));
    return 0;
  }
  int has[2] = {};
  cudaDeviceGetAttribute(has, cudaDevAttrClusterLaunch, 0);
  cuDeviceGetAttribute(has + 1, CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 0);
  printf("the device has clusters %d, tensor maps %d\n", has[0], has[1]);
  try_launches();
  try_attributes();
  try_occupancy();
  try_graph();
  RUN(launch(pointers, 6, 1, 3));
  RUN(pointers<<<2, 1>>>());
  RUN(launch(histogram, dim3(4, 4), 320, dim3(2, 4)));
  RUN(launch(exchange, 8, 64, 4));
  RUN(build_map<<<1, 32>>>(map));
  int which = 0;
#define X(how) reduce<<<1, 1024>>>(which++), show_output(how);
  REDUCTIONS(X)
  CUtensorMap moved = matrix_map(reinterpret_cast<int*>(in), 8, 1, 4);
  printf("moving a map: %d %d\n", cuTensorMapReplaceAddress(&moved, out + 1),
         cuTensorMapReplaceAddress(&moved, out));
  RUN(in_chorus<<<1, 32>>>(moved));
  cudaFree(map);
}
