// Two blocks of each cluster swap values, and copy them out in bulk.
#include <cooperative_groups.h>

#include <cstdio>

__global__ void __cluster_dims__(2) swap(int* out) {
  __shared__ alignas(16) int inbox[32];
  auto cluster = cooperative_groups::this_cluster();
  int* far = cluster.map_shared_rank(inbox, cluster.block_rank() ^ 1);
  cluster.sync(); // @cluster_meets
  far[threadIdx.x] = 100 * blockIdx.x + threadIdx.x; // @cluster_sends
  asm volatile("fence.proxy.async;");
  cluster.sync();
  if (threadIdx.x != 0) return; // @cluster_received
  unsigned from = __cvta_generic_to_shared(inbox);
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;" ::"l"(out + 32 * blockIdx.x), "r"(from)); // @cluster_stores
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}

int main() {
  int* out = nullptr;
  cudaMallocManaged(&out, 4 * 32 * sizeof(int));
  swap<<<4, 32>>>(out);
  cudaDeviceSynchronize();
  printf("%d %d\n", out[5], out[101]); // @cluster_done
  cudaFree(out);
}
