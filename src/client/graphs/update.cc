#include "client/graphs/update.h"

#include <cstring>
#include <unordered_map>

#include "client/launcher.h"

namespace wg::client::graphs {
namespace {

bool is_row(const wire::Extent& extent) { return extent.height == 1 && extent.depth == 1; }

bool is_on_host(std::optional<wire::MemoryKind> kind) {
  return !kind || kind == wire::MemoryKind::Pinned || kind == wire::MemoryKind::Registered;
}

bool may_become(const CopyWork& old, const CopyWork& wanted) {
  const auto is_alike = [](auto one, auto other) {
    return one.has_value() == other.has_value() && is_on_host(one) == is_on_host(other);
  };
  return is_alike(old.ends.to, wanted.ends.to) && is_alike(old.ends.from, wanted.ends.from);
}

bool may_become(const FillWork& old, const FillWork& wanted) {
  const wire::Fill& one = old.fill;
  const wire::Fill& other = wanted.fill;
  if (is_on_host(old.target) != is_on_host(wanted.target)) return false;
  if (is_row(one.extent) && is_row(other.extent)) return true;
  return std::memcmp(&one.extent, &other.extent, sizeof one.extent) == 0 &&
         one.to.pitch == other.to.pitch && one.value_bytes == other.value_bytes;
}

cudaGraphExecUpdateResult judge(const Work& old, const Work& wanted, unsigned long long flags) {
  if (old.index() != wanted.index()) return cudaGraphExecUpdateErrorNodeTypeChanged;
  bool is_allowed = true;
  if (const auto* kernel = std::get_if<KernelWork>(&old)) {
    const auto& other = std::get<KernelWork>(wanted);
    if (wire::device_of(kernel->launch.kernel) != wire::device_of(other.launch.kernel)) {
      return cudaGraphExecUpdateErrorUnsupportedFunctionChange;
    }
    const bool uses_priority = (flags & cudaGraphInstantiateFlagUseNodePriority) != 0;
    if (kernel->launch.cooperative != other.launch.cooperative ||
        (uses_priority && kernel->priority() != other.priority())) {
      return cudaGraphExecUpdateErrorAttributesChanged;
    }
  } else if (const auto* copy = std::get_if<CopyWork>(&old)) {
    is_allowed = may_become(*copy, std::get<CopyWork>(wanted));
  } else if (const auto* fill = std::get_if<FillWork>(&old)) {
    is_allowed = may_become(*fill, std::get<FillWork>(wanted));
  } else if (const auto* conditional = std::get_if<ConditionalWork>(&old)) {
    const auto& other = std::get<ConditionalWork>(wanted);
    is_allowed =
        conditional->type == other.type && conditional->bodies.size() == other.bodies.size();
  }
  return is_allowed ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorParametersChanged;
}

std::vector<Node*> last_nodes(Graph& graph) {
  std::vector<Node*> found;
  for (auto& [id, node] : graph.nodes()) {
    if (node.dependents.empty()) found.push_back(&node);
  }
  return found;
}

}  // namespace

bool Update::fail(cudaGraphExecUpdateResult result, const Node* node, const Node* from) {
  result_ = {result, node != nullptr ? node->handle() : nullptr,
             from != nullptr ? from->handle() : nullptr};
  return false;
}

bool Update::match_shape(Graph& old, Graph& wanted, std::vector<std::pair<Node*, Node*>>& pairs) {
  constexpr auto kChanged = cudaGraphExecUpdateErrorTopologyChanged;
  if (old.nodes().size() != wanted.nodes().size()) return fail(kChanged, nullptr);
  const std::vector<Node*> old_last = last_nodes(old);
  const std::vector<Node*> wanted_last = last_nodes(wanted);
  if (wanted_last.size() > old_last.size()) return fail(kChanged, wanted_last.back());

  std::unordered_map<const Node*, const Node*> partners;  // Both ways.
  const auto pair = [&](Node* one, Node* other) {
    if (partners.contains(one) || partners.contains(other)) return partners[one] == other;
    partners[one] = other;
    partners[other] = one;
    pairs.emplace_back(one, other);
    return true;
  };
  for (size_t i = 0; i < wanted_last.size(); ++i) pair(old_last[i], wanted_last[i]);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t next = 0; next < pairs.size(); ++next) {
    const auto [one, other] = pairs[next];
    if (one->dependencies.size() != other->dependencies.size()) return fail(kChanged, other);
    for (size_t i = 0; i < one->dependencies.size(); ++i) {
      Node* from = other->dependencies[i].node;
      if (!pair(one->dependencies[i].node, from)) return fail(kChanged, other, from);
    }
  }
  return pairs.size() == old.nodes().size() || fail(kChanged, nullptr);
}

bool Update::match(Graph& old, Graph& wanted) {
  std::vector<std::pair<Node*, Node*>> pairs;
  if (!match_shape(old, wanted, pairs)) return false;
  graphs_.emplace_back(&old, &wanted);
  for (const auto& [one, other] : pairs) {
    const cudaGraphExecUpdateResult result = judge(one->work, other->work, flags_);
    if (result != cudaGraphExecUpdateSuccess) return fail(result, other);
    nodes_.emplace_back(one, other);
    const auto inner = graphs_in(one->work);
    for (size_t i = 0; i < inner.size(); ++i) {
      if (!match(*inner[i], *graphs_in(other->work)[i])) return false;
    }
  }
  return true;
}

void Update::apply() {
  for (const auto& [old, wanted] : graphs_) {
    old->conditions = wanted->conditions;
    old->user_objects = wanted->user_objects;
  }
  for (const auto& [old, wanted] : nodes_) {
    Work work = wanted->work;
    std::ranges::copy(graphs_in(old->work), graphs_in(work).begin());
    old->work = std::move(work);
    old->call = wanted->call;
  }
}

void keep_attributes(const Node& node, Work& work) {
  auto* kernel = std::get_if<KernelWork>(&work);
  if (kernel == nullptr) return;
  const auto& old = std::get<KernelWork>(node.work);
  kernel->attributes = old.attributes;
  kernel->launch.cooperative = old.launch.cooperative;
  kernel->launch.cluster = old.launch.cluster;
  if (kernel->launch.cooperative || kernel->launch.cluster.x != 0) launcher().check(kernel->launch);
}

void check_node_update(const Node& node, Work& work) {
  keep_attributes(node, work);
  if (const auto* copy = std::get_if<CopyWork>(&work)) {
    require(is_row(copy->copy.extent) && is_row(std::get<CopyWork>(node.work).copy.extent),
            "only a copy of one row can be changed, and only into another");
  }
  require(judge(node.work, work, 0) == cudaGraphExecUpdateSuccess,
          "a kernel's device cannot change, nor the kind of memory, nor the shape of a memset of "
          "several rows");
}

}  // namespace wg::client::graphs
