// The runtime's calls that give a node its work: as it is added, later, or in an executable graph.
#include <algorithm>

#include "client/graphs/executable.h"
#include "client/graphs/update.h"
#include "client/handles.h"
#include "client/launcher.h"
#include "client/refusals.h"
#include "client/registry.h"
#include "client/runtime/copies.h"

using namespace wg;
using namespace wg::client;
using namespace wg::client::graphs;

namespace {

using MakeWork = std::function<Work()>;

template <class Parameters>
Parameters& given(Parameters* parameters) {
  require(parameters != nullptr, "the parameters are null");
  return *parameters;
}

cudaError_t add(cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* dependencies,
                size_t count, const MakeWork& make) {
  return graph_call(node, [&] {
    Graph& graph = graph_at(handle);
    const std::vector<Link> links = graph.links(dependencies, nullptr, count);
    return graph.add(make(), links).handle();
  });
}

cudaError_t set(cudaGraphNode_t handle, const MakeWork& make) {
  return graph_call([&] {
    Node& node = node_at(handle);
    Work work = make();
    require(type_of(work) == node.type(), "the node is of another type: ", name_of(node.type()));
    keep_attributes(node, work);
    for (const auto& old : graphs_in(node.work)) old->parent = nullptr;
    for (const auto& inner : graphs_in(work)) inner->parent = node.graph;
    node.work = std::move(work);
    node.call = witness::call();
  });
}

cudaError_t set(cudaGraphExec_t executable, cudaGraphNode_t node, const MakeWork& make) {
  return graph_call([&] { executable_at(executable).set_work(node, make()); });
}

Work copy_of(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return copy_work({.srcPtr = {const_cast<void*>(from), size, size, 1},
                    .dstPtr = {to, size, size, 1},
                    .extent = {size, 1, 1},
                    .kind = kind});
}

Work changed_work(const cudaGraphNodeParams* parameters) {
  const cudaGraphNodeType type = given(parameters).type;
  require(type != cudaGraphNodeTypeMemAlloc && type != cudaGraphNodeTypeMemFree &&
              type != cudaGraphNodeTypeConditional,
          cudaErrorNotSupported, "allocation, free and conditional nodes cannot be changed");
  return any_work(*parameters);
}

Node& move_into(Graph& graph, cudaGraph_t child, std::span<const Link> dependencies) {
  Graph& moved = graph_at(child);
  for (const Graph* outer = &graph; outer != nullptr; outer = outer->parent) {
    require(outer != &moved, "a graph cannot be its own child");
  }
  const std::shared_ptr<Graph> taken = take_back(child);
  try {
    return graph.add(ChildWork{taken}, dependencies);
  } catch (const wire::Refusal&) {
    hand_over(taken);
    throw;
  }
}

void check_attribute(cudaLaunchAttributeID id) {
  constexpr cudaLaunchAttributeID kKnown[] = {cudaLaunchAttributeAccessPolicyWindow,
                                              cudaLaunchAttributeCooperative,
                                              cudaLaunchAttributeClusterDimension,
                                              cudaLaunchAttributeClusterSchedulingPolicyPreference,
                                              cudaLaunchAttributePriority,
                                              cudaLaunchAttributeMemSyncDomainMap,
                                              cudaLaunchAttributeMemSyncDomain,
                                              cudaLaunchAttributeDeviceUpdatableKernelNode,
                                              cudaLaunchAttributePreferredSharedMemoryCarveout};
  require(std::ranges::count(kKnown, id) == 1, "kernel nodes have no attribute ",
          static_cast<int>(id));
}

// The attributes that are part of the launch itself.
void set_manner(KernelWork& work, bool is_cooperative, wire::Size3 cluster) {
  wire::Launch launch = work.launch;
  launch.cooperative = is_cooperative;
  launch.cluster = cluster;
  launcher().check(launch);
  work.launch.cooperative = is_cooperative;
  work.launch.cluster = cluster;
}

}  // namespace

#define WG_LIST(...) __VA_ARGS__

// The three calls that take the same last parameters.
#define WG_NODE_CALLS(adding, setting, updating, parameters, ...)                              \
  cudaError_t adding(cudaGraphNode_t* node, cudaGraph_t graph,                                 \
                     const cudaGraphNode_t* dependencies, size_t count, WG_LIST parameters) {  \
    return add(node, graph, dependencies, count, [&] { return __VA_ARGS__; });                 \
  }                                                                                            \
  cudaError_t setting(cudaGraphNode_t node, WG_LIST parameters) {                              \
    return set(node, [&] { return __VA_ARGS__; });                                             \
  }                                                                                            \
  cudaError_t updating(cudaGraphExec_t executable, cudaGraphNode_t node, WG_LIST parameters) { \
    return set(executable, node, [&] { return __VA_ARGS__; });                                 \
  }

WG_NODE_CALLS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams,
              cudaGraphExecKernelNodeSetParams, (const cudaKernelNodeParams* p),
              kernel_work(given(p)))
WG_NODE_CALLS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams,
              cudaGraphExecMemcpyNodeSetParams, (const cudaMemcpy3DParms* p), copy_work(given(p)))
WG_NODE_CALLS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D,
              cudaGraphExecMemcpyNodeSetParams1D,
              (void* to, const void* from, size_t size, cudaMemcpyKind kind),
              copy_of(to, from, size, kind))
WG_NODE_CALLS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
              cudaGraphExecMemcpyNodeSetParamsToSymbol,
              (const void* symbol, const void* from, size_t size, size_t offset,
               cudaMemcpyKind kind),
              copy_of(within_symbol(symbol, offset, size, kind, cudaMemcpyHostToDevice), from, size,
                      kind))
WG_NODE_CALLS(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
              cudaGraphExecMemcpyNodeSetParamsFromSymbol,
              (void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind),
              copy_of(to, within_symbol(symbol, offset, size, kind, cudaMemcpyDeviceToHost), size,
                      kind))
WG_NODE_CALLS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams,
              cudaGraphExecMemsetNodeSetParams, (const cudaMemsetParams* p), fill_work(given(p)))
WG_NODE_CALLS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
              (const cudaHostNodeParams* p), host_work(given(p)))
WG_NODE_CALLS(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent,
              cudaGraphExecEventRecordNodeSetEvent, (cudaEvent_t event),
              RecordWork{handles().event(event)})
WG_NODE_CALLS(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent,
              cudaGraphExecEventWaitNodeSetEvent, (cudaEvent_t event),
              WaitWork{handles().event(event)})

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* dependencies, size_t count) {
  return add(node, graph, dependencies, count, [] { return EmptyWork{}; });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* dependencies, size_t count,
                                       cudaGraph_t child) {
  return add(node, graph, dependencies, count, [&] { return child_work(child); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return set(executable, node, [&] { return ChildWork{graph_at(child).shared_from_this()}; });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* dependencies, size_t count,
                                     cudaMemAllocNodeParams* parameters) {
  return add(node, graph, dependencies, count, [&] {
    AllocationWork work = allocation_work(given(parameters));
    parameters->dptr = pointer_from(work.memory->address);
    return work;
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* dependencies, size_t count,
                                    void* pointer) {
  return add(node, graph, dependencies, count, [&] { return free_work(pointer); });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* added, cudaGraph_t handle,
                             const cudaGraphNode_t* dependencies, const cudaGraphEdgeData* edges,
                             size_t count, cudaGraphNodeParams* parameters) {
  return graph_call(added, [&] {
    Graph& graph = graph_at(handle);
    const std::vector<Link> links = graph.links(dependencies, edges, count);
    if (given(parameters).type == cudaGraphNodeTypeGraph &&
        parameters->graph.ownership == cudaGraphChildGraphOwnershipMove) {
      return move_into(graph, parameters->graph.graph, links).handle();
    }
    Node& node = graph.add(any_work(*parameters), links);
    if (const auto* allocation = std::get_if<AllocationWork>(&node.work)) {
      parameters->alloc.dptr = pointer_from(allocation->memory->address);
    } else if (auto* conditional = std::get_if<ConditionalWork>(&node.work)) {
      parameters->conditional.phGraph_out = conditional->shown_bodies.data();
    }
    return node.handle();
  });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  return set(node, [&] { return changed_work(parameters); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  return set(executable, node, [&] { return changed_work(parameters); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return graph_call(parameters, [&] {
    auto& work = node_at(node).as<KernelWork>();
    wire::Launch& launch = work.launch;
    work.shown_arguments.clear();
    for (const wire::Parameter& each : registry().kernel(work.function).signature.parameters) {
      work.shown_arguments.push_back(launch.arguments.data() + each.offset);
    }
    return cudaKernelNodeParams{const_cast<void*>(work.function),
                                {launch.grid.x, launch.grid.y, launch.grid.z},
                                {launch.block.x, launch.block.y, launch.block.z},
                                static_cast<unsigned>(launch.dynamic_shared_bytes),
                                work.shown_arguments.data()};
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return graph_call(parameters, [&] { return node_at(node).as<CopyWork>().shown; });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return graph_call(parameters, [&] {
    const wire::Fill& fill = node_at(node).as<FillWork>().fill;
    return cudaMemsetParams{pointer_from(fill.to.address),
                            fill.to.pitch,
                            fill.value,
                            fill.value_bytes,
                            fill.extent.width / fill.value_bytes,
                            fill.extent.height * fill.extent.depth};
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return graph_call(parameters, [&] {
    const HostWork& work = node_at(node).as<HostWork>();
    return cudaHostNodeParams{work.function, work.data};
  });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* graph) {
  return graph_call(graph, [&] { return node_at(node).as<ChildWork>().graph->handle(); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return graph_call(
      event, [&] { return pointer_from<cudaEvent_t>(node_at(node).as<RecordWork>().event); });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return graph_call(event,
                    [&] { return pointer_from<cudaEvent_t>(node_at(node).as<WaitWork>().event); });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node,
                                           cudaMemAllocNodeParams* parameters) {
  return graph_call(parameters, [&] {
    const auto& [memory, properties, access] = node_at(node).as<AllocationWork>();
    return cudaMemAllocNodeParams{properties, access.data(), access.size(), memory->size,
                                  pointer_from(memory->address)};
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return graph_call(static_cast<void**>(pointer),
                    [&] { return pointer_from(node_at(node).as<FreeWork>().address); });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            cudaLaunchAttributeValue* value) {
  return graph_call(value, [&] {
    auto& work = node_at(node).as<KernelWork>();
    check_attribute(id);
    work.attributes[cudaLaunchAttributeCooperative].cooperative = work.launch.cooperative ? 1 : 0;
    const auto [x, y, z] = work.launch.cluster;
    work.attributes[cudaLaunchAttributeClusterDimension].clusterDim = {x, y, z};
    return work.attributes[id];
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            const cudaLaunchAttributeValue* value) {
  return graph_call([&] {
    auto& work = node_at(node).as<KernelWork>();
    check_attribute(id);
    require(value != nullptr, "the value is null");
    refuse_if_lacking(id, *value);
    if (id == cudaLaunchAttributeCooperative) {
      set_manner(work, value->cooperative != 0, work.launch.cluster);
    } else if (id == cudaLaunchAttributeClusterDimension) {
      set_manner(work, work.launch.cooperative, cluster_in(*value));
    }
    work.attributes[id] = *value;
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return graph_call([&] {
    auto& target = node_at(to).as<KernelWork>();
    const auto& source = node_at(from).as<KernelWork>();
    set_manner(target, source.launch.cooperative, source.launch.cluster);
    target.attributes = source.attributes;
  });
}
