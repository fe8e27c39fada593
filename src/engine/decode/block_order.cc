// Any order of blocks runs correctly. This one decides where diverged lanes meet again.

#include <algorithm>

#include "engine/decode/passes.h"

namespace wg::engine {
namespace {

constexpr uint32_t kNone = ~0U;

// Keeps the blocks in `order`, which starts with the entry, and renumbers the jumps.
void rearrange(std::vector<BasicBlock>& blocks, const std::vector<uint32_t>& order) {
  if (order.size() == blocks.size() && std::ranges::is_sorted(order)) return;
  std::vector<uint32_t> position(blocks.size(), kNone);
  for (uint32_t i = 0; i < order.size(); ++i) position[order[i]] = i;
  std::vector<BasicBlock> arranged;
  arranged.reserve(order.size());
  for (const uint32_t block : order) {
    arranged.push_back(std::move(blocks[block]));
    for (uint32_t& successor : arranged.back().successors) successor = position[successor];
  }
  blocks = std::move(arranged);
}

// Of two successors, the one with the lower number comes first.
std::vector<uint32_t> reverse_postorder(const std::vector<BasicBlock>& blocks) {
  struct Visit {
    uint32_t block;
    size_t first;  // Where its successors start in `unvisited`.
  };
  std::vector<bool> seen(blocks.size());
  std::vector<Visit> stack;
  std::vector<uint32_t> unvisited;
  const auto enter = [&](uint32_t block) {
    seen[block] = true;
    stack.push_back({block, unvisited.size()});
    const std::vector<uint32_t>& successors = blocks[block].successors;
    const auto added = unvisited.insert(unvisited.end(), successors.begin(), successors.end());
    std::sort(added, unvisited.end());
  };
  std::vector<uint32_t> order;
  for (enter(0); !stack.empty();) {
    if (unvisited.size() == stack.back().first) {
      order.push_back(stack.back().block);
      stack.pop_back();
      continue;
    }
    const uint32_t next = unvisited.back();
    unvisited.pop_back();
    if (!seen[next]) enter(next);
  }
  std::reverse(order.begin(), order.end());
  return order;
}

// Lanes that took an early way back to a loop's head would run the next round ahead of the others.
// With one way back, at the end, they wait there. Needs reverse postorder.
void give_loops_one_latch(std::vector<BasicBlock>& blocks) {
  const Predecessors from(blocks);
  for (uint32_t head = 0, count = blocks.size(); head < count; ++head) {
    const auto backward = std::lower_bound(from[head].begin(), from[head].end(), head);
    if (from[head].end() - backward < 2) continue;
    const auto latch = static_cast<uint32_t>(blocks.size());
    for (auto source = backward; source != from[head].end(); ++source) {
      std::vector<uint32_t>& successors = blocks[*source].successors;
      std::replace(successors.begin(), successors.end(), head, latch);
    }
    const uint32_t origin = blocks[head].steps.front().origin;
    blocks.push_back({{make_step(origin, ir::Opcode::Branch, ir::Type::None, {}, {})}, {head}});
  }
}

// For each block, the head of the innermost loop around it; a head belongs to the next loop out.
// Needs reverse postorder.
std::vector<uint32_t> enclosing_loops(const std::vector<BasicBlock>& blocks) {
  const Predecessors from(blocks);
  std::vector<uint32_t> head_of(blocks.size(), kNone);
  std::vector<uint32_t> pending;
  for (auto head = static_cast<uint32_t>(blocks.size()); head-- > 0;) {
    pending.assign(from[head].begin(), from[head].end());
    while (!pending.empty()) {
      uint32_t block = pending.back();
      pending.pop_back();
      while (head_of[block] != kNone) block = head_of[block];
      if (block <= head) continue;
      head_of[block] = head;
      pending.insert(pending.end(), from[block].begin(), from[block].end());
    }
  }
  return head_of;
}

// The same order, but with each loop's blocks moved up to follow its head.
std::vector<uint32_t> with_loops_together(const std::vector<BasicBlock>& blocks) {
  const std::vector<uint32_t> head_of = enclosing_loops(blocks);
  std::vector<std::vector<uint32_t>> members(blocks.size());
  std::vector<uint32_t> stack;
  for (auto block = static_cast<uint32_t>(blocks.size()); block-- > 0;) {
    (head_of[block] == kNone ? stack : members[head_of[block]]).push_back(block);
  }
  std::vector<uint32_t> order;
  while (!stack.empty()) {
    order.push_back(stack.back());
    stack.pop_back();
    stack.insert(stack.end(), members[order.back()].begin(), members[order.back()].end());
  }
  return order;
}

}  // namespace

void order_blocks(Draft& draft) {
  rearrange(draft.blocks, reverse_postorder(draft.blocks));
  give_loops_one_latch(draft.blocks);
  rearrange(draft.blocks, reverse_postorder(draft.blocks));
  rearrange(draft.blocks, with_loops_together(draft.blocks));
}

}  // namespace wg::engine
