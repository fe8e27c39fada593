// The runtime's calls that instantiate, launch and update executable graphs.
#include "client/graphs/executable.h"
#include "client/graphs/update.h"
#include "client/handles.h"

using namespace wg;
using namespace wg::client;
using namespace wg::client::graphs;

namespace {

Node& switchable(cudaGraphExec_t executable, cudaGraphNode_t original) {
  Node& node = executable_at(executable).node(original);
  const cudaGraphNodeType type = node.type();
  require(type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy ||
              type == cudaGraphNodeTypeMemset,
          "only kernel, memcpy and memset nodes can be disabled");
  return node;
}

}  // namespace

// There is nothing to upload, so only the stream matters.
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return graph_call([&] {
    (void)executable_at(executable);
    capture::forbid(handles().stream(stream));
  });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  if (parameters != nullptr) {
    parameters->result_out = cudaGraphInstantiateError;
    parameters->errNode_out = nullptr;
  }
  return graph_call(executable, [&] {
    require(parameters != nullptr, "the parameters are null");
    if ((parameters->flags & cudaGraphInstantiateFlagUpload) != 0) {
      capture::forbid(handles().stream(parameters->uploadStream));
    }
    return instantiate(graph_at(graph), *parameters);
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return graph_call(executable, [&] {
    require((flags & cudaGraphInstantiateFlagUpload) == 0,
            "only cudaGraphInstantiateWithParams can upload");
    cudaGraphInstantiateParams parameters{flags};
    return instantiate(graph_at(graph), parameters);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return graph_call(flags, [&] { return executable_at(executable).flags(); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return graph_call([&] {
    capture::check_unsafe_call();
    destroy(executable);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api_call([&] { launch(executable, stream); });
}

// Trying an update, and instantiating again if it fails, is the documented use. So its failure is
// nothing for a checker.
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return graph_call([&] {
    require(outcome != nullptr, "the pointer for the result is null");
    *outcome = {cudaGraphExecUpdateError};
    *outcome = executable_at(executable).update(graph_at(graph));
    return outcome->result == cudaGraphExecUpdateSuccess ? cudaSuccess
                                                         : cudaErrorGraphExecUpdateFailure;
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned is_enabled) {
  return graph_call([&] {
    switchable(executable, node);
    executable_at(executable).set_enabled(node, is_enabled != 0);
  });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned* is_enabled) {
  return graph_call(is_enabled, [&] { return switchable(executable, node).is_enabled ? 1U : 0U; });
}
