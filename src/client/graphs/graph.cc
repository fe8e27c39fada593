#include "client/graphs/graph.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "client/witness.h"

namespace wg::client::graphs {
namespace {

constexpr const char* kCannotDelete =
    "a graph with allocation or free nodes cannot lose nodes or edges";

struct Known {
  std::recursive_mutex mutex;
  Id last_id = wire::kFirstFreeHandle;
  std::unordered_map<Id, Graph*> graphs;
  std::unordered_map<Id, Node*> nodes;
  std::unordered_map<Id, std::shared_ptr<Graph>> programs;
};

Known& known() {
  static auto* const instance = new Known;
  return *instance;
}

void check_edge(const Link& from, cudaGraphNodeType to) {
  const cudaGraphEdgeData& data = from.data;
  const bool is_from_kernel = from.node->type() == cudaGraphNodeTypeKernel;
  require(data.to_port == 0 && std::ranges::count(data.reserved, 0) == std::ssize(data.reserved) &&
              data.from_port <= (is_from_kernel ? cudaGraphKernelNodePortLaunchCompletion : 0),
          "an edge names a port that its node lacks");
  require(data.type == cudaGraphDependencyTypeDefault ||
              (data.type == cudaGraphDependencyTypeProgrammatic && is_from_kernel &&
               to == cudaGraphNodeTypeKernel),
          "an edge's type must be the default, or programmatic between two kernels");
}

void join(const Link& from, Node& to) {
  if (!is_plain(from.data)) witness::on_early_start();
  to.dependencies.push_back(from);
  from.node->dependents.push_back({&to, from.data});
}

void erase_link(std::vector<Link>& links, const Node* node) {
  std::erase_if(links, [&](const Link& link) { return link.node == node; });
}

const Link* find_edge(const Node& from, const Node& to) {
  const bool is_outward = from.dependents.size() < to.dependencies.size();
  const std::vector<Link>& links = is_outward ? from.dependents : to.dependencies;
  const auto found = std::ranges::find(links, is_outward ? &to : &from, &Link::node);
  return found == links.end() ? nullptr : &*found;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock() {
  session();
  return std::unique_lock(known().mutex);
}

Id new_id() { return known().last_id += 16; }

bool is_plain(const cudaGraphEdgeData& data) {
  return data.from_port == 0 && data.to_port == 0 && data.type == 0;
}

Graph& graph_at(cudaGraph_t handle) {
  const auto found = known().graphs.find(number_of(handle));
  require(found != known().graphs.end(), "the graph has been destroyed, or was never created");
  return *found->second;
}

Node* find_node(Id id) {
  const auto found = known().nodes.find(id);
  return found == known().nodes.end() ? nullptr : found->second;
}

Node& node_at(cudaGraphNode_t handle) {
  Node* node = find_node(number_of(handle));
  require(node != nullptr, "the node has been destroyed, or was never created");
  return *node;
}

cudaGraph_t hand_over(std::shared_ptr<Graph> graph) {
  cudaGraph_t handle = graph->handle();
  known().programs[number_of(handle)] = std::move(graph);
  return handle;
}

std::shared_ptr<Graph> take_back(cudaGraph_t handle) {
  require(!graph_at(handle).is_capturing, cudaErrorIllegalState,
          "a stream is capturing to the graph");
  auto owned = known().programs.extract(number_of(handle));
  require(!owned.empty(), "the graph belongs to a node");
  return std::move(owned.mapped());
}

Graph::Graph() : id_(new_id()) { known().graphs[id_] = this; }

Graph::~Graph() {
  for (auto& [id, node] : nodes_) {
    known().nodes.erase(id);
    for (const auto& inner : graphs_in(node.work)) inner->parent = nullptr;
  }
  known().graphs.erase(id_);
}

Node& Graph::node(cudaGraphNode_t handle) {
  Node& found = node_at(handle);
  require(found.graph == this, "a node belongs to another graph");
  return found;
}

std::vector<Link> Graph::links(const cudaGraphNode_t* handles, const cudaGraphEdgeData* data,
                               size_t count) {
  require(handles != nullptr || count == 0, "the list of ", count, " nodes is null");
  std::vector<Link> found;
  for (size_t i = 0; i < count; ++i) {
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): a wild count ends at a bad handle.
    found.push_back({&node(handles[i]), data != nullptr ? data[i] : cudaGraphEdgeData{}});
  }
  return found;
}

Node& Graph::insert(Work work, wire::CallId call, int device) {
  const Id id = new_id();
  Node& node = nodes_[id] = {id, this, std::move(work), call, device};
  known().nodes[id] = &node;
  for (const auto& inner : graphs_in(node.work)) inner->parent = this;
  return node;
}

// An allocation is freed in its own graph or in others, but not in both.
void Graph::admit(const Work& work) {
  bool is_memory = false;
  if (const auto* allocation = std::get_if<AllocationWork>(&work)) {
    allocation->memory->graph = id_;
    is_memory = true;
  } else if (const auto* free = std::get_if<FreeWork>(&work)) {
    require(!freed_.contains(free->address), "the graph frees that allocation already");
    if (const std::shared_ptr<Reservation> memory = Reservation::at(free->address)) {
      const bool is_own = memory->graph == id_;
      require(memory->is_freed_at_home.value_or(is_own) == is_own,
              "an allocation cannot be freed both in its own graph and in another");
      memory->is_freed_at_home = is_own;
    }
    freed_.insert(free->address);
    is_memory = true;
  } else if (const auto* child = std::get_if<ChildWork>(&work)) {
    is_memory = child->graph->has_memory_nodes_;
  }
  for (Graph* each = this; is_memory && each != nullptr; each = each->parent) {
    each->has_memory_nodes_ = true;
  }
}

Node& Graph::add(Work work, std::span<const Link> dependencies) {
  std::set<const Node*> seen;
  for (const Link& link : dependencies) {
    require(seen.insert(link.node).second, "a node is among the dependencies twice");
    check_edge(link, type_of(work));
  }
  admit(work);
  Node& node = insert(std::move(work), witness::call(), current_device);
  for (const Link& link : dependencies) join(link, node);
  if (auto* conditional = std::get_if<ConditionalWork>(&node.work)) {
    conditional->condition->node = node.id;
  }
  return node;
}

void Graph::remove(Node& node) {
  require(!has_memory_nodes_, cudaErrorNotSupported, kCannotDelete);
  require(!is_capturing, cudaErrorIllegalState, "a stream is capturing to the graph");
  for (const Link& link : node.dependencies) erase_link(link.node->dependents, &node);
  for (const Link& link : node.dependents) erase_link(link.node->dependencies, &node);
  for (const auto& inner : graphs_in(node.work)) inner->parent = nullptr;
  const Id id = node.id;
  known().nodes.erase(id);
  nodes_.erase(id);
}

void Graph::connect(std::span<const Link> from, std::span<const Link> to) {
  std::set<std::pair<const Node*, const Node*>> seen;
  for (size_t i = 0; i < from.size(); ++i) {
    require(from[i].node != to[i].node, "a node cannot depend on itself");
    require(find_edge(*from[i].node, *to[i].node) == nullptr &&
                seen.emplace(from[i].node, to[i].node).second,
            "the graph has edge ", i, " already");
    check_edge(from[i], to[i].node->type());
  }
  for (size_t i = 0; i < from.size(); ++i) join(from[i], *to[i].node);
}

void Graph::disconnect(std::span<const Link> from, std::span<const Link> to) {
  require(!has_memory_nodes_ || from.empty(), kCannotDelete);
  for (size_t i = 0; i < from.size(); ++i) {
    const Link* edge = find_edge(*from[i].node, *to[i].node);
    require(edge != nullptr && std::memcmp(&edge->data, &from[i].data, sizeof edge->data) == 0,
            "the graph does not have edge ", i);
  }
  for (size_t i = 0; i < from.size(); ++i) {
    erase_link(from[i].node->dependents, to[i].node);
    erase_link(to[i].node->dependencies, from[i].node);
  }
}

std::shared_ptr<Graph> Graph::copy(Copies& copies) {
  auto made = std::make_shared<Graph>();
  made->conditions = conditions;
  made->user_objects = user_objects;
  made->has_memory_nodes_ = has_memory_nodes_;
  for (const auto& [id, node] : nodes_) {
    Work work = node.work;
    for (std::shared_ptr<Graph>& inner : graphs_in(work)) inner = inner->copy(copies);
    copies[id] = made->insert(std::move(work), node.call, node.device).id;
  }
  const auto copy_of = [&](const Node& node) { return &made->nodes_.at(copies.at(node.id)); };
  for (const auto& [id, node] : nodes_) {
    for (const Link& link : node.dependencies)
      join({copy_of(*link.node), link.data}, *copy_of(node));
  }
  return made;
}

std::vector<Node*> Graph::in_order() {
  std::unordered_map<const Node*, size_t> done;
  std::map<Id, Node*> ready;
  for (auto& [id, node] : nodes_) {
    if (node.dependencies.empty()) ready[id] = &node;
  }
  std::vector<Node*> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).mapped());
    for (const Link& link : order.back()->dependents) {
      if (++done[link.node] == link.node->dependencies.size()) ready[link.node->id] = link.node;
    }
  }
  return order;
}

bool Graph::is_unique() {
  if (has_memory_nodes_) return true;
  for (auto& [id, node] : nodes_) {
    if (node.type() == cudaGraphNodeTypeConditional) return true;
    for (const auto& inner : graphs_in(node.work)) {
      if (inner->is_unique()) return true;
    }
  }
  return false;
}

}  // namespace wg::client::graphs
