// The calls that give an executable graph its kernels.
//
// A checker changes only the executable graph, which the program cannot read back.
#include <cuda.h>

#include <vector>

#include "client/forwarding/functions.h"
#include "client/forwarding/link.h"

namespace wg::client::forwarding {
namespace {

// The versions of a node's parameters start alike. Only those with no `func` are sure to go on.
template <class Parameters>
uint64_t handle_in(const Parameters& p) {
  return p.func != nullptr ? word_of(p.func) : word_of(p.kern);
}

template <class Parameters>
void offer_kernel(const Invocation& call, uint64_t executable, uint64_t node, uint64_t handle,
                  const Parameters& p) {
  Function function = describe(handle);
  const std::optional<wire::Bytes> arguments =
      gather(*function.parameters, p.kernelParams, p.extra);
  const fwd::Shape shape{{p.gridDimX, p.gridDimY, p.gridDimZ},
                         {p.blockDimX, p.blockDimY, p.blockDimZ},
                         {},
                         p.sharedMemBytes};
  fwd::GraphKernel event{executable,
                         node,
                         {arguments ? function.image : 0, std::move(function.name), handle, shape,
                          0, arguments.value_or(wire::Bytes()), true}};
  (void)offer(call, event, [&](fwd::GraphKernel& asked) -> wire::Error {
    if (asked.launch.function == handle) return 0;
    std::vector<std::byte*> pointers = scatter(asked.launch.function, asked.launch.arguments);
    const CUDA_KERNEL_NODE_PARAMS changed{reinterpret_cast<CUfunction>(asked.launch.function),
                                          p.gridDimX,
                                          p.gridDimY,
                                          p.gridDimZ,
                                          p.blockDimX,
                                          p.blockDimY,
                                          p.blockDimZ,
                                          p.sharedMemBytes,
                                          reinterpret_cast<void**>(pointers.data())};
    return call_driver("cuGraphExecKernelNodeSetParams_v2", executable, node, &changed);
  });
}

wire::Error instantiate(Invocation& call) {
  const wire::Error error = call.pass();
  size_t count = 0;
  if (error != 0 || !is_wanted(fwd::kOrder) ||
      call_driver("cuGraphGetNodes", call.words[1], 0, &count) != 0)
    return error;
  std::vector<uint64_t> nodes(count);
  bool is_whole =
      count == 0 || call_driver("cuGraphGetNodes", call.words[1], nodes.data(), &count) == 0;
  std::vector<std::pair<uint64_t, CUDA_KERNEL_NODE_PARAMS>> kernels;
  for (const uint64_t node : nodes) {
    auto type = CU_GRAPH_NODE_TYPE_GRAPH;
    (void)call_driver("cuGraphNodeGetType", node, &type);
    CUDA_KERNEL_NODE_PARAMS p{};
    if (type == CU_GRAPH_NODE_TYPE_KERNEL &&
        call_driver("cuGraphKernelNodeGetParams_v2", node, &p) == 0) {
      kernels.emplace_back(node, p);
    } else {
      is_whole &= type != CU_GRAPH_NODE_TYPE_KERNEL && type != CU_GRAPH_NODE_TYPE_GRAPH &&
                  type != CU_GRAPH_NODE_TYPE_CONDITIONAL;
    }
  }
  const uint64_t executable = *call.get<uint64_t*>(0);
  tell(caller_of(call.entry.symbol), fwd::Order{fwd::Order::Kind::ResetGraph, 0, executable,
                                                is_whole ? fwd::Order::kIsWhole : 0});
  for (const auto& [node, p] : kernels) {
    // The runtime knows a kernel by its CUkernel, and has never asked for the CUfunction.
    offer_kernel(call, executable, node,
                 holdings().function(word_of(p.kern)) ? word_of(p.kern) : handle_in(p), p);
  }
  return error;
}

wire::Error set_kernel(Invocation& call) {
  const wire::Error error = call.pass();
  if (error != 0) return error;
  const auto& p = *call.get<const CUDA_KERNEL_NODE_PARAMS*>(2);
  offer_kernel(call, call.words[0], call.words[1], handle_in(p), p);
  return error;
}

wire::Error set_node(Invocation& call) {
  const wire::Error error = call.pass();
  const auto* p = call.get<const CUgraphNodeParams*>(2);
  if (error != 0 || p->type != CU_GRAPH_NODE_TYPE_KERNEL) return error;
  offer_kernel(call, call.words[0], call.words[1], handle_in(p->kernel), p->kernel);
  return error;
}

constexpr Treatment kTreatments[] = {
    {"cuGraphInstantiate", instantiate, fwd::kOrder},
    {"cuGraphInstantiate_v2", instantiate, fwd::kOrder},
    {"cuGraphInstantiateWithFlags", instantiate, fwd::kOrder},
    {"cuGraphInstantiateWithParams", instantiate, fwd::kOrder},
    {"cuGraphExecKernelNodeSetParams", set_kernel, fwd::kOrder},
    {"cuGraphExecKernelNodeSetParams_v2", set_kernel, fwd::kOrder},
    {"cuGraphExecNodeSetParams", set_node, fwd::kOrder},
};

}  // namespace

const Treatment* graph_treatment(std::string_view symbol) { return find_in(kTreatments, symbol); }

}  // namespace wg::client::forwarding
