// The driver's graphs and captures, where its arguments are the runtime's under other names.
#include "client/driver/driver_call.h"

using namespace wg::client;

namespace {

using Nodes = const CUgraphNode*;
using Edges = const CUgraphEdgeData*;

}  // namespace

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return same(cudaStreamBeginCapture, stream, mode);
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, Nodes after, Edges edges,
                                     size_t count, CUstreamCaptureMode mode) {
  return same(cudaStreamBeginCaptureToGraph, stream, graph, after, edges, count, mode);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return same(cudaStreamEndCapture, stream, graph);
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                CUgraph* graph, Nodes* after, Edges* edges, size_t* count) {
  return same(cudaStreamGetCaptureInfo, stream, status, id, graph, after, edges, count);
}

CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* after, Edges edges,
                                           size_t count, unsigned flags) {
  return same(cudaStreamUpdateCaptureDependencies, stream, after, edges, count, flags);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return same(cudaThreadExchangeStreamCaptureMode, mode);
}

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return same(cudaGraphCreate, graph, flags);
}

CUresult cuGraphDestroy(CUgraph graph) { return same(cudaGraphDestroy, graph); }

CUresult cuGraphClone(CUgraph* clone, CUgraph graph) { return same(cudaGraphClone, clone, graph); }

CUresult cuGraphNodeFindInClone(CUgraphNode* node, CUgraphNode original, CUgraph clone) {
  return same(cudaGraphNodeFindInClone, node, original, clone);
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return same(cudaGraphNodeGetType, node, type);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return same(cudaGraphGetNodes, graph, nodes, count);
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return same(cudaGraphGetRootNodes, graph, nodes, count);
}

CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edges,
                         size_t* count) {
  return same(cudaGraphGetEdges, graph, from, to, edges, count);
}

CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                    size_t* count) {
  return same(cudaGraphNodeGetDependencies, node, nodes, edges, count);
}

CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                      size_t* count) {
  return same(cudaGraphNodeGetDependentNodes, node, nodes, edges, count);
}

CUresult cuGraphAddDependencies(CUgraph graph, Nodes from, Nodes to, Edges edges, size_t count) {
  return same(cudaGraphAddDependencies, graph, from, to, edges, count);
}

CUresult cuGraphRemoveDependencies(CUgraph graph, Nodes from, Nodes to, Edges edges, size_t count) {
  return same(cudaGraphRemoveDependencies, graph, from, to, edges, count);
}

CUresult cuGraphDestroyNode(CUgraphNode node) { return same(cudaGraphDestroyNode, node); }

CUresult cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned flags) {
  return same(cudaGraphDebugDotPrint, graph, path, flags);
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count) {
  return same(cudaGraphAddEmptyNode, node, graph, after, count);
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                            const CUDA_HOST_NODE_PARAMS* p) {
  return same(cudaGraphAddHostNode, node, graph, after, count, p);
}

CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* p) {
  return same(cudaGraphHostNodeGetParams, node, p);
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* p) {
  return same(cudaGraphHostNodeSetParams, node, p);
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS* p) {
  return same(cudaGraphExecHostNodeSetParams, executable, node, p);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                                  CUgraph child) {
  return same(cudaGraphAddChildGraphNode, node, graph, after, count, child);
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return same(cudaGraphChildGraphNodeGetGraph, node, child);
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            CUgraph child) {
  return same(cudaGraphExecChildGraphNodeSetParams, executable, node, child);
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                                   CUevent event) {
  return same(cudaGraphAddEventRecordNode, node, graph, after, count, event);
}

CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  return same(cudaGraphEventRecordNodeGetEvent, node, event);
}

CUresult cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event) {
  return same(cudaGraphEventRecordNodeSetEvent, node, event);
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node,
                                            CUevent event) {
  return same(cudaGraphExecEventRecordNodeSetEvent, executable, node, event);
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                                 CUevent event) {
  return same(cudaGraphAddEventWaitNode, node, graph, after, count, event);
}

CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  return same(cudaGraphEventWaitNodeGetEvent, node, event);
}

CUresult cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event) {
  return same(cudaGraphEventWaitNodeSetEvent, node, event);
}

CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event) {
  return same(cudaGraphExecEventWaitNodeSetEvent, executable, node, event);
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, Nodes after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* p) {
  return same(cudaGraphAddMemAllocNode, node, graph, after, count, p);
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* p) {
  return same(cudaGraphMemAllocNodeGetParams, node, p);
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return same(cudaGraphMemFreeNodeGetParams, node, address);
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* p) {
  return same(cudaGraphMemsetNodeGetParams, node, p);
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* p) {
  return same(cudaGraphMemsetNodeSetParams, node, p);
}

CUresult cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
  return same(cudaGraphKernelNodeCopyAttributes, to, from);
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       CUkernelNodeAttrValue* value) {
  return same(cudaGraphKernelNodeGetAttribute, node, id, value);
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       const CUkernelNodeAttrValue* value) {
  return same(cudaGraphKernelNodeSetAttribute, node, id, value);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  return same(cudaGraphInstantiateWithFlags, executable, graph, flags);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* p) {
  return same(cudaGraphInstantiateWithParams, executable, graph, p);
}

CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t* flags) {
  return same(cudaGraphExecGetFlags, executable, flags);
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph,
                           CUgraphExecUpdateResultInfo* outcome) {
  return same(cudaGraphExecUpdate, executable, graph, outcome);
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned is_enabled) {
  return same(cudaGraphNodeSetEnabled, executable, node, is_enabled);
}

CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node, unsigned* is_enabled) {
  return same(cudaGraphNodeGetEnabled, executable, node, is_enabled);
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return same(cudaGraphUpload, executable, stream);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return same(cudaGraphLaunch, executable, stream);
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return same(cudaGraphExecDestroy, executable);
}

CUresult cuDeviceGraphMemTrim(CUdevice device) { return same(cudaDeviceGraphMemTrim, device); }

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute,
                                      void* value) {
  return same(cudaDeviceGetGraphMemAttribute, device, attribute, value);
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute,
                                      void* value) {
  return same(cudaDeviceSetGraphMemAttribute, device, attribute, value);
}

CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned count,
                            unsigned flags) {
  return same(cudaUserObjectCreate, object, data, destroy, count, flags);
}

CUresult cuUserObjectRetain(CUuserObject object, unsigned count) {
  return same(cudaUserObjectRetain, object, count);
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  return same(cudaUserObjectRelease, object, count);
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count,
                                 unsigned flags) {
  return same(cudaGraphRetainUserObject, graph, object, count, flags);
}

CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  return same(cudaGraphReleaseUserObject, graph, object, count);
}
