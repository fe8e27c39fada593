#include "engine/compile/plan.h"

#include <algorithm>

namespace wg::engine::compile {
namespace {

// Longer ones take too long to compile, and keep few of their values in registers.
constexpr uint32_t kLongestUnit = 256;

std::optional<Subnormals> needs_of(const Op& op, Shape shape) {
  if (shape == Shape::Uncompiled) return std::nullopt;
  if (ir::is_arithmetic(op.instruction->opcode)) return vector_needs(*op.instruction);
  return Access::of(op) ? std::optional(Subnormals::Either) : std::nullopt;
}

// Takes as many ops as it can, from the segment's first on.
void fill(Segment& segment, const Code& code, uint32_t limit, std::span<const Shape> shapes,
          const std::vector<bool>& updates) {
  Subnormals subnormals = Subnormals::Either;
  for (; segment.end < limit && segment.end - segment.first < kLongestUnit; ++segment.end) {
    const Op& op = code.ops[segment.end];
    const std::optional<Subnormals> needs = needs_of(op, shapes[segment.end]);
    if (!needs) break;
    const bool is_fussy = *needs != Subnormals::Either;
    if (is_fussy && subnormals != Subnormals::Either && subnormals != *needs) break;
    const std::optional<Access> access = Access::of(op);
    const auto overlaps = [&](const Site& site) {
      return site.access.may_overlap(*access) &&
             (site.access.kind != AccessKind::Read || updates[segment.end]);
    };
    if ((access && std::ranges::any_of(segment.sites.all(), overlaps)) || !segment.sites.add(op))
      break;
    if (is_fussy) subnormals = *needs;
  }
  segment.flushes_subnormals = subnormals == Subnormals::Flushed;
  segment.is_compiled = segment.end - segment.first > 1 || !segment.sites.all().empty();
  segment.end = std::max(segment.end, segment.first + 1);
}

}  // namespace

std::deque<Segment> cut_into_segments(const Code& code, uint32_t first, uint32_t end,
                                      std::span<const Shape> shapes,
                                      const std::vector<bool>& updates) {
  std::deque<Segment> segments;
  while (first < end) {
    Segment& segment = segments.emplace_back();
    segment.first = segment.end = first;
    fill(segment, code, end, shapes, updates);
    first = segment.end;
  }
  return segments;
}

std::unique_ptr<LaneLoop> find_lane_loop(const Code& code, uint32_t head,
                                         std::span<const Shape> shapes) {
  auto loop = std::make_unique<LaneLoop>();
  loop->first = head;
  std::vector<uint32_t> targets;
  for (uint32_t index = head; loop->end == 0; ++index) {
    const Op& op = code.ops[index];
    const bool is_load = op.instruction->opcode == ir::Opcode::Load;
    if (index - head == kLongestUnit || !has_scalar_code(op) || !loop->sites.add(op) ||
        (is_load && shapes[index] == Shape::Uncompiled)) {
      return nullptr;
    }
    if (op.instruction->opcode != ir::Opcode::Branch) continue;
    loop->sites.end_block();
    for (const uint32_t target : op.details) {
      if (target > head && target <= index) return nullptr;
      if (target == head) loop->end = index + 1;
      targets.push_back(target);
    }
    if (loop->end == 0 && index + 1 == code.ops.size()) return nullptr;
  }
  std::erase_if(targets, [&](uint32_t target) { return target >= head && target < loop->end; });
  std::ranges::sort(targets);
  loop->exits.assign(targets.begin(), std::unique(targets.begin(), targets.end()));
  if (loop->exits.empty() || loop->exits.size() > Workspace::kMostExits) return nullptr;
  return loop;
}

bool is_faster_by_lane(const LaneLoop& loop, const Code& code, std::span<const Shape> shapes,
                       uint64_t lanes, uint64_t slices) {
  // Rough costs of one round, in quarters of a cycle.
  const uint64_t gather = 5 * slice_lanes();
  uint64_t by_slice = 40;
  uint64_t by_lane = 4 * loop.sites.all().size();
  bool gathers = false;
  for (uint32_t index = loop.first; index < loop.end; ++index) {
    const ir::Instruction& instruction = *code.ops[index].instruction;
    const bool is_load = instruction.opcode == ir::Opcode::Load;
    const bool is_gather = is_load && shapes[index] == Shape::Scattered;
    gathers |= is_gather;
    by_slice += is_gather ? gather * instruction.results.size() : 4;
    by_lane += is_load ? 2 * instruction.results.size() : ir::is_float(instruction.type) ? 6 : 1;
  }
  return gathers && by_lane * lanes < by_slice * slices;
}

}  // namespace wg::engine::compile
