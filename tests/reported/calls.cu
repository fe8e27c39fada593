// Bugs in host code that public projects have reported, each as a small program with its fixed
// twin. docs/real-programs.md links to the reports.
#include <algorithm>

#include "../harness/scenarios.h"
#include "twins.h"

cudaStream_t new_stream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

__global__ void add_one(int* data) { ++data[threadIdx.x]; }  // add_one

// Filters in two streams keep their weights in the same constant array.
__constant__ float taps[3];
__global__ void filter(const float* own_weights, float* out) {
  const float* weights = own_weights ? own_weights : taps;
  out[threadIdx.x] = weights[threadIdx.x % 3];  // weights_read
}
TWINS(constant_shared_by_streams) {
  for (const float weight : {1.f, 2.f}) {
    const cudaStream_t stream = new_stream();
    float* weights = filled(3, weight);
    cudaStreamSynchronize(nullptr);
    const cudaMemcpyKind kind = cudaMemcpyDeviceToDevice;
    if (!is_fixed) cudaMemcpyToSymbolAsync(taps, weights, 12, 0, kind, stream);  // taps_copy
    filter<<<1, 32, 0, stream>>>(is_fixed ? weights : nullptr, unwritten<float>(32));
  }
}

// A pool hands a pinned buffer out again while a copy from it is still queued.
TWINS(staging_reused) {
  const cudaStream_t stream = new_stream();
  int* staging;
  cudaMallocHost(&staging, 32 * sizeof(int));
  for (int batch = 0; batch < 2; ++batch) {
    std::fill_n(staging, 32, batch);                                               // refill
    cudaMemcpyAsync(unwritten<int>(32), staging, 128, cudaMemcpyDefault, stream);  // staged
    if (is_fixed) cudaStreamSynchronize(stream);
  }
  cudaStreamSynchronize(stream);
  cudaFreeHost(staging);
}

// cudaMemset returns before it is done, and a non-blocking stream does not wait for it.
TWINS(fill_before_other_stream) {
  const cudaStream_t stream = new_stream();
  int* counts = unwritten<int>(32);
  if (is_fixed) cudaMemsetAsync(counts, 0, 128, stream);
  if (!is_fixed) cudaMemset(counts, 0, 128);  // fill
  add_one<<<1, 32, 0, stream>>>(counts);
}

// So may cudaMemcpy from pageable memory, once the bytes are staged.
TWINS(upload_before_other_stream) {
  const cudaStream_t stream = new_stream();
  const std::vector<int> values(1 << 18);
  int* data = unwritten<int>(values.size());
  cudaMemcpy(data, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);  // upload
  if (is_fixed) cudaStreamSynchronize(nullptr);
  add_one<<<1, 32, 0, stream>>>(data + values.size() - 32);
}

// A captured copy keeps its source's address, which is in a frame that has returned by the launch.
__noinline__ void queue_step(int* shape, cudaStream_t stream, bool is_fixed) {
  static const int lasting[32] = {2, 3};
  const int passing[32] = {2, 3};
  cudaMemcpyAsync(shape, is_fixed ? lasting : passing, 128, cudaMemcpyDefault, stream);  // captured
  add_one<<<1, 32, 0, stream>>>(shape);
}
TWINS(graph_copies_from_dead_frame) {
  const cudaStream_t stream = new_stream();
  int* shape = unwritten<int>(32);
  cudaGraph_t graph;
  cudaGraphExec_t step;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  queue_step(shape, stream, is_fixed);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&step, graph);
  cudaGraphLaunch(step, stream);  // replay
  cudaStreamSynchronize(stream);
}

// A row for each block in y, of which there may be only 65,535.
__global__ void touch_rows() {}
TWINS(too_many_rows) { touch_rows<<<is_fixed ? dim3(65536) : dim3(1, 65536), 1>>>(); }  // rows
