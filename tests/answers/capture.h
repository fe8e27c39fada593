// What may be called while a stream is captured, and what that does to the capture.
#pragma once

#include <functional>

#include "notes.h"

__global__ void nothing() {}

struct Beside {
  cudaStream_t captured, other, blocking;
  cudaEvent_t outside, inside;
  int *device, *pinned, *spare, *spare_pinned, plain[4];
  cudaGraphExec_t ready;
};

inline void beside_capture(const char* text, const std::function<cudaError_t(Beside&)>& call) {
  printf("%s ->", text);
  for (auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed}) {
    Beside b{};
    cudaGraph_t graph = nullptr;
    cudaStreamCreateWithFlags(&b.captured, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&b.other, cudaStreamNonBlocking);
    cudaStreamCreate(&b.blocking);
    cudaEventCreate(&b.outside), cudaEventCreate(&b.inside);
    cudaMalloc(&b.device, 64), cudaMalloc(&b.spare, 64);
    cudaMallocHost(&b.pinned, 64), cudaMallocHost(&b.spare_pinned, 64);
    cudaStreamBeginCapture(b.other, mode);
    nothing<<<1, 1, 0, b.other>>>();
    cudaStreamEndCapture(b.other, &graph);
    cudaGraphInstantiate(&b.ready, graph);
    cudaEventRecord(b.outside, b.other);
    OK(cudaDeviceSynchronize());

    cudaStreamBeginCapture(b.captured, mode);
    nothing<<<1, 1, 0, b.captured>>>();
    cudaEventRecord(b.inside, b.captured);
    const cudaError_t answer = call(b);
    printf(" %d then %d;", answer == cudaErrorNotReady ? 0 : answer,
           cudaStreamEndCapture(b.captured, &graph));
    cudaGetLastError();
  }
  puts("");
  fflush(stdout);
}

#define BESIDE(...) beside_capture(#__VA_ARGS__, [](Beside& b) { return __VA_ARGS__; })

SCENARIO(memory_beside_a_capture) {
  BESIDE(cudaMalloc(&b.device, 64));
  BESIDE(cudaMallocManaged(&b.device, 64));
  BESIDE(cudaMallocHost(&b.pinned, 64));
  BESIDE(cudaHostRegister(malloc(1 << 20), 4096, 0));
  BESIDE(cudaFree(b.spare));
  BESIDE(cudaFree(nullptr));
  BESIDE(cudaFreeHost(b.spare_pinned));
  BESIDE(cudaMallocAsync(&b.device, 64, b.other));
  BESIDE(cudaFreeAsync(b.spare, b.other));
  BESIDE(cudaFreeAsync(b.spare, b.captured));
  BESIDE(cudaMemcpy(b.device, b.pinned, 4, cudaMemcpyDefault));
  BESIDE(cudaMemcpy(b.plain, b.device, 4, cudaMemcpyDefault));
  BESIDE(cudaMemset(b.device, 0, 4));
  BESIDE(cudaMemcpyAsync(b.plain, b.device, 4, cudaMemcpyDefault, b.captured));
  BESIDE(cudaMemcpyAsync(b.device, b.plain, 4, cudaMemcpyDefault, b.captured));
  BESIDE(cudaMemcpyAsync(b.plain, b.device, 4, cudaMemcpyDefault, b.other));
  BESIDE(cudaMemcpyAsync(b.device, b.spare, 1 << 30, cudaMemcpyDefault, b.captured));
}

SCENARIO(order_beside_a_capture) {
  BESIDE(cudaDeviceSynchronize());
  BESIDE(cudaStreamSynchronize(b.captured));
  BESIDE(cudaStreamSynchronize(b.other));
  BESIDE(cudaStreamSynchronize(nullptr));
  BESIDE(cudaStreamQuery(b.captured));
  BESIDE(cudaStreamQuery(b.other));
  BESIDE(cudaEventSynchronize(b.outside));
  BESIDE(cudaEventSynchronize(b.inside));
  BESIDE(cudaEventQuery(b.outside));
  BESIDE(cudaEventQuery(b.inside));
  BESIDE(cudaEventElapsedTime((float*)b.plain, b.outside, b.outside));
  BESIDE(cudaEventElapsedTime((float*)b.plain, b.outside, b.inside));
  BESIDE(cudaStreamWaitEvent(b.captured, b.outside));
  BESIDE(cudaStreamWaitEvent(b.captured, b.outside, cudaEventWaitExternal));
  BESIDE(cudaStreamWaitEvent(b.other, b.outside, cudaEventWaitExternal));
  BESIDE(cudaStreamWaitEvent(b.other, b.inside));
  BESIDE(cudaStreamWaitEvent(nullptr, b.inside));
  BESIDE(cudaEventRecordWithFlags(b.outside, b.other, cudaEventRecordExternal));
  BESIDE(cudaEventRecord(b.inside, b.other));
  BESIDE(cudaEventDestroy(b.inside));
  BESIDE(cudaStreamAddCallback(
      b.captured, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  BESIDE(cudaStreamBeginCapture(b.captured, cudaStreamCaptureModeGlobal));
  BESIDE(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  BESIDE(cudaGraphLaunch(b.ready, b.captured));
  BESIDE(cudaGraphLaunch(b.ready, b.other));
  BESIDE(cudaGraphUpload(b.ready, b.captured));
  BESIDE(cudaGraphExecDestroy(b.ready));
  BESIDE(cudaStreamDestroy(b.other));
  BESIDE(cudaStreamGetFlags(b.captured, (unsigned*)b.plain));
  BESIDE(cudaStreamGetFlags(b.other, (unsigned*)b.plain));
  BESIDE(cudaStreamGetDevice(b.captured, b.plain));
  BESIDE(cudaStreamGetId(b.captured, (unsigned long long*)b.plain));
  BESIDE(cudaStreamGetPriority(b.captured, b.plain));
  BESIDE(nothing<<<1, 2048, 0, b.captured>>>(), cudaGetLastError());
  BESIDE(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
}

SCENARIO(after_a_capture) {
  cudaStream_t stream, other;
  cudaEvent_t inside, outside;
  cudaGraph_t graph;
  float time;
  cudaStreamCreate(&stream), cudaStreamCreate(&other);
  cudaEventCreate(&inside), cudaEventCreate(&outside), cudaEventRecord(outside);
  NOTE(cudaStreamEndCapture(stream, &graph));
  NOTE(cudaStreamBeginCapture(stream, (cudaStreamCaptureMode)9));
  NOTE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  NOTE(cudaEventRecord(inside, stream));
  NOTE(cudaStreamEndCapture(stream, &graph));
  NOTE(cudaEventQuery(inside));
  NOTE(cudaEventSynchronize(inside));
  NOTE(cudaEventElapsedTime(&time, outside, inside));
  NOTE(cudaStreamWaitEvent(other, inside));
  NOTE(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
  NOTE(cudaStreamWaitEvent(other, inside));
  NOTE(cudaStreamEndCapture(other, &graph));
}

SCENARIO(misused_graphs) {
  cudaGraph_t graph, clone, other;
  cudaGraphNode_t first, second, node, foreign;
  cudaGraphExec_t exec, again;
  cudaGraphCreate(&graph, 0), cudaGraphCreate(&other, 0);
  cudaGraphAddEmptyNode(&first, graph, nullptr, 0);
  cudaGraphAddEmptyNode(&second, graph, &first, 1);
  cudaGraphAddEmptyNode(&foreign, other, nullptr, 0);
  const cudaGraphNode_t twice[] = {first, first};
  NOTE(cudaGraphCreate(&clone, 1));
  NOTE(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
  NOTE(cudaGraphAddEmptyNode(&node, graph, twice, 2));
  NOTE(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  NOTE(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  NOTE(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
  NOTE(cudaGraphRemoveDependencies(graph, &second, &first, nullptr, 1));
  NOTE(cudaGraphInstantiateWithFlags(&exec, graph, 1 << 20));
  NOTE(cudaGraphInstantiate(&exec, graph));
  NOTE(cudaGraphNodeSetEnabled(exec, first, 0));
  NOTE(cudaGraphNodeFindInClone(&node, first, other));
  NOTE(cudaGraphAddDependencies(graph, &second, &first, nullptr, 1));
  NOTE(cudaGraphInstantiate(&exec, graph));

  cudaMemAllocNodeParams allocation{};
  allocation.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.poolProps.location.type = cudaMemLocationTypeDevice;
  allocation.bytesize = 64;
  NOTE(cudaGraphAddMemAllocNode(&first, other, nullptr, 0, &allocation));
  NOTE(cudaGraphClone(&clone, other));
  NOTE(cudaGraphDestroyNode(foreign));
  NOTE(cudaGraphAddMemFreeNode(&node, other, &first, 1, device_array<int>(4)));
  NOTE(cudaGraphInstantiate(&exec, other));
  NOTE(cudaGraphInstantiate(&again, other));
  NOTE(cudaGraphLaunch(exec, nullptr));
  NOTE(cudaGraphLaunch(exec, nullptr));
  NOTE(cudaFree(allocation.dptr));
  NOTE(cudaFree(allocation.dptr));
}
