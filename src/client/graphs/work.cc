#include "client/graphs/work.h"

#include <array>
#include <cstring>

#include "client/driver/kernels.h"
#include "client/graphs/graph.h"
#include "client/handles.h"
#include "client/launcher.h"
#include "client/refusals.h"
#include "client/registry.h"
#include "client/textures/array_copies.h"

namespace wg::client::graphs {
namespace {

// A switch with more cases than this is a mistake, and would take all the memory there is.
constexpr unsigned kMostBodies = 1 << 20;

template <class T>
std::map<wire::Address, std::weak_ptr<T>>& by_address() {
  static auto* const instance = new std::map<wire::Address, std::weak_ptr<T>>;
  return *instance;
}

template <class T>
std::shared_ptr<T> find_by_address(wire::Address address) {
  const auto found = by_address<T>().find(address);
  return found == by_address<T>().end() ? nullptr : found->second.lock();
}

cudaPitchedPtr pitched(const wire::Place& place, const wire::Extent& extent) {
  const uint64_t rows = place.pitch != 0 ? place.slice_pitch / place.pitch : 0;
  return {pointer_from(place.address), place.pitch, extent.width, rows != 0 ? rows : extent.height};
}

template <class To, class From>
To same_as(const From& parameters) {
  static_assert(sizeof(To) == sizeof(From));
  To same;
  std::memcpy(static_cast<void*>(&same), &parameters, sizeof same);
  return same;
}

}  // namespace

Reservation::Reservation(uint64_t bytes, wire::DeviceSet guests)
    : address(session().call(wire::ReserveGraphMemory{bytes, guests})), size(bytes) {}

Reservation::~Reservation() {
  by_address<Reservation>().erase(address);
  session().note(wire::ReleaseGraphMemory{address});
}

std::shared_ptr<Reservation> Reservation::at(wire::Address address) {
  return find_by_address<Reservation>(address);
}

Condition::Condition(std::optional<uint32_t> at_launch)
    : address(session().call(wire::CreateCondition{})), value_at_launch(at_launch) {}

Condition::~Condition() {
  by_address<Condition>().erase(address);
  session().note(wire::DestroyCondition{address});
}

std::shared_ptr<Condition> make_condition(std::optional<uint32_t> at_launch) {
  auto condition = std::make_shared<Condition>(at_launch);
  by_address<Condition>()[condition->address] = condition;
  return condition;
}

int KernelWork::priority() const {
  const auto found = attributes.find(cudaLaunchAttributePriority);
  return found == attributes.end() ? wire::kLeastPriority : found->second.priority;
}

cudaGraphNodeType type_of(const Work& work) {
  constexpr std::array<cudaGraphNodeType, std::variant_size_v<Work>> kTypes{
      cudaGraphNodeTypeEmpty,       cudaGraphNodeTypeKernel,     cudaGraphNodeTypeMemcpy,
      cudaGraphNodeTypeMemset,      cudaGraphNodeTypeHost,       cudaGraphNodeTypeGraph,
      cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeWaitEvent,  cudaGraphNodeTypeMemAlloc,
      cudaGraphNodeTypeMemFree,     cudaGraphNodeTypeConditional};
  return kTypes.at(work.index());
}

const char* name_of(cudaGraphNodeType type) {
  constexpr std::array kNames{
      "kernel",       "memcpy", "memset", "host",       "child graph", "empty", "event wait",
      "event record", "",       "",       "allocation", "free",        "",      "conditional"};
  return kNames.at(type);
}

std::span<std::shared_ptr<Graph>> graphs_in(Work& work) {
  if (auto* child = std::get_if<ChildWork>(&work)) return {&child->graph, 1};
  if (auto* conditional = std::get_if<ConditionalWork>(&work)) return conditional->bodies;
  return {};
}

KernelWork kernel_work(const cudaKernelNodeParams& parameters) {
  std::vector<void*> arguments = arguments_for(static_cast<CUfunction>(parameters.func),
                                               parameters.kernelParams, parameters.extra);
  const LaunchShape shape{parameters.gridDim, parameters.blockDim, parameters.sharedMemBytes};
  KernelWork work{parameters.func, describe_launch(parameters.func, shape, arguments.data())};
  launcher().check(work.launch);
  return work;
}

CopyWork copy_work(const cudaMemcpy3DParms& parameters) {
  const wire::Copy copy = describe_copy(parameters);
  require(!copy.extent.empty(), "the copy has no bytes");
  return {copy, check_copy(copy.to, copy.from, copy.extent, parameters.kind), parameters};
}

CopyWork copy_work(const wire::Copy& copy, CopyEnds ends, cudaMemcpyKind kind) {
  const wire::Extent& extent = copy.extent;
  return {copy,
          ends,
          {.srcPtr = pitched(copy.from, extent),
           .dstPtr = pitched(copy.to, extent),
           .extent = {extent.width, extent.height, extent.depth},
           .kind = kind}};
}

FillWork fill_work(const cudaMemsetParams& parameters) {
  const unsigned size = parameters.elementSize;
  require(size == 1 || size == 2 || size == 4, "the element's size is ", size,
          "; it must be 1, 2 or 4");
  const wire::Place to{number_of(parameters.dst), parameters.height > 1 ? parameters.pitch : 0};
  wire::Extent extent{.height = parameters.height};
  require(!__builtin_mul_overflow(parameters.width, size, &extent.width) && !extent.empty(),
          "the memset has no bytes, or too many");
  require(to.address % size == 0 && to.pitch % size == 0,
          "the address or the pitch is no multiple of the element's size");
  return {{0, to, extent, parameters.value, static_cast<uint8_t>(size)}, check_fill(to, extent)};
}

HostWork host_work(const cudaHostNodeParams& parameters) {
  require(parameters.fn != nullptr, "the function is null");
  return {parameters.fn, parameters.userData};
}

ChildWork child_work(cudaGraph_t child) {
  Graph& graph = graph_at(child);
  require(!graph.is_unique(), cudaErrorNotSupported,
          "a graph with allocation, free or conditional nodes cannot be cloned");
  Graph::Copies copies;
  ChildWork work{graph.copy(copies)};
  work.graph->clones = std::move(copies);
  return work;
}

AllocationWork allocation_work(const cudaMemAllocNodeParams& parameters) {
  const cudaMemPoolProps& properties = parameters.poolProps;
  require(properties.allocType == cudaMemAllocationTypePinned &&
              properties.location.type != cudaMemLocationTypeInvalid,
          "the location or the type of allocation is not set");
  if (properties.location.type != cudaMemLocationTypeDevice) {
    refuse("a graph's allocation of host memory");
  }
  require(properties.handleTypes == cudaMemHandleTypeNone,
          "other processes cannot share a graph's allocation");
  const OnDevice scope(properties.location.id);
  require(parameters.accessDescs != nullptr || parameters.accessDescCount == 0,
          "accessDescs is null");
  require(parameters.bytesize != 0, "the size is 0");
  const std::span access(parameters.accessDescs, parameters.accessDescCount);
  wire::DeviceSet guests = 0;
  for (const cudaMemAccessDesc& each : access) {
    require(each.location.type == cudaMemLocationTypeDevice, "a location is no device");
    check_device(each.location.id);
    if (each.flags != cudaMemAccessFlagsProtNone) guests |= wire::only(each.location.id);
  }
  AllocationWork work{std::make_shared<Reservation>(parameters.bytesize, guests),
                      properties,
                      {access.begin(), access.end()}};
  by_address<Reservation>()[work.memory->address] = work.memory;
  return work;
}

FreeWork free_work(const void* pointer) {
  session().call(wire::CheckGraphMemory{number_of(pointer)});
  return {number_of(pointer)};
}

ConditionalWork conditional_work(const cudaConditionalNodeParams& parameters) {
  ConditionalWork work{find_by_address<Condition>(parameters.handle), parameters.type};
  require(work.condition != nullptr, "the handle is not from cudaGraphConditionalHandleCreate");
  require(find_node(work.condition->node) == nullptr, "another node has the handle already");
  require(static_cast<unsigned>(parameters.type) <= cudaGraphCondTypeSwitch,
          "the type of conditional node is unknown");
  const unsigned most = std::array{2U, 1U, kMostBodies}.at(parameters.type);
  require(parameters.size != 0 && parameters.size <= most, "the size is ", parameters.size,
          "; it must be from 1 to ", most);
  for (unsigned i = 0; i < parameters.size; ++i) {
    work.shown_bodies.push_back(work.bodies.emplace_back(std::make_shared<Graph>())->handle());
  }
  return work;
}

Work any_work(const cudaGraphNodeParams& parameters) {
  switch (parameters.type) {
    case cudaGraphNodeTypeKernel:
      return kernel_work(same_as<cudaKernelNodeParams>(parameters.kernel));
    case cudaGraphNodeTypeMemcpy:
      return copy_work(parameters.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return fill_work(same_as<cudaMemsetParams>(parameters.memset));
    case cudaGraphNodeTypeHost:
      return host_work({parameters.host.fn, parameters.host.userData});
    case cudaGraphNodeTypeGraph:
      return child_work(parameters.graph.graph);
    case cudaGraphNodeTypeEmpty:
      return EmptyWork{};
    case cudaGraphNodeTypeWaitEvent:
      return WaitWork{handles().event(parameters.eventWait.event)};
    case cudaGraphNodeTypeEventRecord:
      return RecordWork{handles().event(parameters.eventRecord.event)};
    case cudaGraphNodeTypeMemAlloc:
      return allocation_work(same_as<cudaMemAllocNodeParams>(parameters.alloc));
    case cudaGraphNodeTypeMemFree:
      return free_work(parameters.free.dptr);
    case cudaGraphNodeTypeConditional:
      return conditional_work(parameters.conditional);
    case cudaGraphNodeTypeExtSemaphoreSignal:
    case cudaGraphNodeTypeExtSemaphoreWait:
      refuse("a graph's node for an external semaphore");
    default:
      wire::reject(cudaErrorInvalidValue, "there is no node of type ",
                   static_cast<int>(parameters.type));
  }
}

}  // namespace wg::client::graphs
