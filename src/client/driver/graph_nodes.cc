// The driver's graph nodes whose parameters differ from the runtime's.
#include <cstring>

#include "client/allocations.h"
#include "client/driver/contexts.h"
#include "client/driver/copies.h"
#include "client/driver/driver_call.h"
#include "client/refusals.h"
#include "client/textures/array_copies.h"

using namespace wg;
using namespace wg::client;

namespace {

using Nodes = const CUgraphNode*;

// Makes the context's device current for the runtime's call. Null is the current context.
template <class Body>
CUresult call_in(CUcontext context, Body body) {
  return driver_call(Needs::Start, [&] {
    const OnDevice scope(contexts().live(context).device);
    return body();
  });
}

// For each version of CUDA_KERNEL_NODE_PARAMS.
template <class Runtime, class Driver>
Runtime runtime_kernel(const Driver& p) {
  void* function = p.func;
  if (function == nullptr) function = p.kern;
  return {function,
          {p.gridDimX, p.gridDimY, p.gridDimZ},
          {p.blockDimX, p.blockDimY, p.blockDimZ},
          p.sharedMemBytes,
          p.kernelParams,
          p.extra};
}

// A node's context counts only if it names a CUkernel.
template <class Body>
CUresult with_kernel(const CUDA_KERNEL_NODE_PARAMS* p, Body body) {
  return call_in(p != nullptr && p->func == nullptr ? p->ctx : nullptr, [&] {
    require(p != nullptr, "the parameters are null");
    const auto same = runtime_kernel<cudaKernelNodeParams>(*p);
    return body(&same);
  });
}

template <class Body>
CUresult with_copy(const CUDA_MEMCPY3D* p, CUcontext context, Body body) {
  return call_in(context, [&] {
    const cudaMemcpy3DParms same = runtime_copy(p);
    return body(&same);
  });
}

CUcontext context_of(const CUgraphNodeParams* p) {
  if (p == nullptr) return nullptr;
  if (p->type == CU_GRAPH_NODE_TYPE_KERNEL && p->kernel.func == nullptr) return p->kernel.ctx;
  if (p->type == CU_GRAPH_NODE_TYPE_MEMCPY) return p->memcpy.copyCtx;
  if (p->type == CU_GRAPH_NODE_TYPE_MEMSET) return p->memset.ctx;
  return p->type == CU_GRAPH_NODE_TYPE_CONDITIONAL ? p->conditional.ctx : nullptr;
}

// But for a kernel's and a copy's, the runtime's parameters are the start of the driver's.
template <class Body>
CUresult with_any(CUgraphNodeParams* p, Body body) {
  return call_in(context_of(p), [&] {
    require(p != nullptr, "the parameters are null");
    if (p->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) refuse("a graph's node of memory operations");
    cudaGraphNodeParams same{};
    static_assert(sizeof same == sizeof *p);
    std::memcpy(static_cast<void*>(&same), p, sizeof same);
    if (p->type == CU_GRAPH_NODE_TYPE_KERNEL) {
      same.kernel = runtime_kernel<cudaKernelNodeParamsV2>(p->kernel);
    } else if (p->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      same.memcpy.copyParams = runtime_copy(&p->memcpy.copyParams);
    }
    must(body(&same));
    if (p->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) p->alloc.dptr = number_of(same.alloc.dptr);
    if (p->type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
      p->conditional.phGraph_out = same.conditional.phGraph_out;
    }
  });
}

CUmemorytype type_at(const void* pointer) {
  const std::optional<wire::Allocation> found = allocations().find(number_of(pointer));
  const bool is_devices = found && (found->kind == wire::MemoryKind::Device ||
                                    found->kind == wire::MemoryKind::Managed);
  return is_devices ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
}

}  // namespace

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* p) {
  return with_kernel(
      p, [&](auto* same) { return cudaGraphAddKernelNode(node, graph, after, count, same); });
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* p) {
  return with_kernel(p, [&](auto* same) { return cudaGraphKernelNodeSetParams(node, same); });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* p) {
  return with_kernel(
      p, [&](auto* same) { return cudaGraphExecKernelNodeSetParams(executable, node, same); });
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return driver_call(Needs::Start, parameters, [&] {
    cudaKernelNodeParams p{};
    must(cudaGraphKernelNodeGetParams(node, &p));
    return CUDA_KERNEL_NODE_PARAMS{static_cast<CUfunction>(p.func),
                                   p.gridDim.x,
                                   p.gridDim.y,
                                   p.gridDim.z,
                                   p.blockDim.x,
                                   p.blockDim.y,
                                   p.blockDim.z,
                                   p.sharedMemBytes,
                                   p.kernelParams,
                                   p.extra};
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                              const CUDA_MEMCPY3D* p, CUcontext context) {
  return with_copy(p, context, [&](auto* same) {
    return cudaGraphAddMemcpyNode(node, graph, after, count, same);
  });
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* p) {
  return with_copy(p, nullptr,
                   [&](auto* same) { return cudaGraphMemcpyNodeSetParams(node, same); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* p, CUcontext context) {
  return with_copy(p, context, [&](auto* same) {
    return cudaGraphExecMemcpyNodeSetParams(executable, node, same);
  });
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* parameters) {
  return driver_call(Needs::Start, parameters, [&] {
    cudaMemcpy3DParms p{};
    must(cudaGraphMemcpyNodeGetParams(node, &p));
    p = counted_in_bytes(p);
    return CUDA_MEMCPY3D{
        .srcXInBytes = p.srcPos.x,
        .srcY = p.srcPos.y,
        .srcZ = p.srcPos.z,
        .srcMemoryType = p.srcArray != nullptr ? CU_MEMORYTYPE_ARRAY : type_at(p.srcPtr.ptr),
        .srcHost = p.srcPtr.ptr,
        .srcDevice = number_of(p.srcPtr.ptr),
        .srcArray = reinterpret_cast<CUarray>(p.srcArray),
        .srcPitch = p.srcPtr.pitch,
        .srcHeight = p.srcPtr.ysize,
        .dstXInBytes = p.dstPos.x,
        .dstY = p.dstPos.y,
        .dstZ = p.dstPos.z,
        .dstMemoryType = p.dstArray != nullptr ? CU_MEMORYTYPE_ARRAY : type_at(p.dstPtr.ptr),
        .dstHost = p.dstPtr.ptr,
        .dstDevice = number_of(p.dstPtr.ptr),
        .dstArray = reinterpret_cast<CUarray>(p.dstArray),
        .dstPitch = p.dstPtr.pitch,
        .dstHeight = p.dstPtr.ysize,
        .WidthInBytes = p.extent.width,
        .Height = p.extent.height,
        .Depth = p.extent.depth};
  });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* p, CUcontext context) {
  return call_in(context, [&] {
    return cudaGraphAddMemsetNode(node, graph, after, count, as<const cudaMemsetParams>(p));
  });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* p, CUcontext context) {
  return call_in(context, [&] {
    return cudaGraphExecMemsetNodeSetParams(executable, node, as<const cudaMemsetParams>(p));
  });
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                               CUdeviceptr address) {
  return same(cudaGraphAddMemFreeNode, node, graph, after, count, address);
}

CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, Nodes after, const CUgraphEdgeData* edges,
                        size_t count, CUgraphNodeParams* p) {
  return with_any(p, [&](auto* same) {
    return cudaGraphAddNode(node, graph, after, as<const cudaGraphEdgeData>(edges), count, same);
  });
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* p) {
  return with_any(p, [&](auto* same) { return cudaGraphNodeSetParams(node, same); });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* p) {
  return with_any(p,
                  [&](auto* same) { return cudaGraphExecNodeSetParams(executable, node, same); });
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph,
                                        CUcontext context, unsigned value, unsigned flags) {
  return call_in(context, [&] {
    return cudaGraphConditionalHandleCreate(as<cudaGraphConditionalHandle>(handle), graph, value,
                                            flags);
  });
}
