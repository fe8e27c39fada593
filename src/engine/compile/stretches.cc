#include "engine/compile/stretches.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/arithmetic/float_mode.h"

namespace wg::engine {
namespace {

using compile::Miss;
using compile::Policy;
using compile::Shape;
using compile::Workspace;

// Compiling an op takes about as long as its handler takes for this many warps.
constexpr uint32_t kHot = 2048;
constexpr uint32_t kWatchedFrom = kHot - 512;
// A run that does not give up pays off one unit of debt.
constexpr uint32_t kCostOfBinding = 1;
constexpr uint32_t kCostOfGivingUp = 8;
constexpr uint32_t kMostDebt = 256;

bool belongs_in_stretch(const Op& op) {
  const ir::Opcode opcode = op.instruction->opcode;
  return ir::is_arithmetic(opcode) || compile::Access::of(op);
}

// Whether it has now cost more than it is worth.
bool charge(const compile::Unit& unit, Workspace& workspace, uint32_t cost) {
  const uint32_t before = unit.debt.load(std::memory_order_relaxed);
  const uint32_t debt = before + cost - std::min(before + cost, std::exchange(workspace.calls, 0));
  if (debt != before) unit.debt.store(debt, std::memory_order_relaxed);
  return debt > kMostDebt;
}

// False if that changes nothing.
bool bind_anew(const Cursor& cursor, const compile::Unit& unit, Workspace& workspace, Miss miss,
               uint32_t leader) {
  if (miss.kind != Miss::Kind::Reach) return false;
  const size_t index = *unit.sites.site_of(miss.op);
  const compile::Site& site = unit.sites.all()[index];
  const size_t width = site.access.form.storage() == Storage::Long ? 8 : 4;
  uint64_t value = 0;
  std::memcpy(&value, reinterpret_cast<const std::byte*>(&workspace.values) + leader * width,
              width);
  const compile::Binding fresh = compile::bind(cursor, site, value);
  // Reaching an object ends the holding of its sums, to which another site may be bound.
  if (const uint64_t epoch = cursor.executor->epoch();
      std::exchange(workspace.epoch, epoch) != epoch)
    workspace.bindings = {};
  const compile::Binding stale = std::exchange(workspace.bindings[index], fresh);
  if (fresh == stale || fresh.count == 0) return false;
  if (stale.count != 0) charge(unit, workspace, kCostOfBinding);
  return true;
}

// UBSan looks for a function's type in the bytes before it, and compiled code has none.
__attribute__((no_sanitize("undefined"))) inline Miss jump_into(compile::Entry entry,
                                                                const Cursor& cursor,
                                                                Workspace& workspace,
                                                                uint32_t start) {
  return entry(&cursor, &workspace, start);
}

[[gnu::always_inline]] inline Miss call(compile::Entry entry, const Cursor& cursor,
                                        Workspace& workspace, const compile::Segment& segment) {
  if (!segment.flushes_subnormals) return jump_into(entry, cursor, workspace, workspace.position);
  const arithmetic::FlushingSubnormals flushing;
  return jump_into(entry, cursor, workspace, workspace.position);
}

}  // namespace

Stretches::Stretches(Code& code) : code_(code) {
  const std::vector<bool> starts = compile::block_starts(code);
  std::vector<std::pair<uint32_t, uint32_t>> ranges;
  for (uint32_t first = 0, end = 0; first < code.ops.size(); first = std::max(end, first + 1)) {
    end = first;
    while (belongs_in_stretch(code.ops[end]) && (end == first || !starts[end])) ++end;
    const bool is_access = end > first && compile::Access::of(code.ops[first]);
    if (end > first + 1 || is_access) ranges.emplace_back(first, end);
  }
  stretches_ = std::vector<Stretch>(ranges.size());
  for (uint32_t index = 0; index < ranges.size(); ++index) {
    Stretch& stretch = stretches_[index];
    std::tie(stretch.first, stretch.end) = ranges[index];
    stretch.own = std::exchange(code.ops[stretch.first].run, enter);
    code.ops[stretch.first].stretch = index;
  }
  shapes_.resize(code.ops.size());
  updates_.resize(code.ops.size());
}

const Op* Stretches::enter(Cursor& cursor, const Op* op) {
  Stretches& all = *cursor.executor->frame().code->stretches;
  Stretch& stretch = all.stretches_[op->stretch];
  const compile::Plan* plan = stretch.plan.load(std::memory_order_acquire);
  return plan == nullptr ? all.warm_up(cursor, stretch) : all.run(cursor, stretch, *plan);
}

const Op* Stretches::warm_up(Cursor& cursor, Stretch& stretch) {
  const uint32_t heat = stretch.heat.load(std::memory_order_relaxed) + cursor.end - cursor.first;
  if (heat < kWatchedFrom && policy_ == Policy::Hot) {
    stretch.heat.store(heat, std::memory_order_relaxed);
    return stretch.own(cursor, &code_.ops[stretch.first]);
  }
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || stretch.plan != nullptr) return stretch.own(cursor, &code_.ops[stretch.first]);
  stretch.heat.store(heat, std::memory_order_relaxed);
  if (heat < kHot && policy_ == Policy::Hot) return observe(cursor, stretch);
  // A lane loop does not move the block's clock.
  make_plan(stretch, !cursor.executor->launch.kernel.may_run(ir::Opcode::Clock));
  lock.unlock();
  return run(cursor, stretch, *stretch.plan);
}

const Op* Stretches::observe(Cursor& cursor, Stretch& stretch) {
  const uint32_t width = compile::slice_lanes();
  for (uint32_t first = 0; first < kGangWarps * kLanes; first += width) {
    const LaneMask lanes = cursor.active[first / kLanes] >> first % kLanes & ((1U << width) - 1);
    stretch.lanes += std::popcount(lanes);
    stretch.slices += lanes != 0;
  }
  stretch.tallies.resize(stretch.end - stretch.first);
  for (uint32_t index = stretch.first; index < stretch.end; ++index) {
    if (const std::optional<compile::Access> access = compile::Access::of(code_.ops[index])) {
      compile::ShapeTally& tally = stretch.tallies[index - stretch.first];
      tally.observe(cursor, code_.ops[index], *access);
      shapes_[index] = tally.likeliest();
    }
    if (interpret(cursor, stretch, index, index + 1) == nullptr) return nullptr;
  }
  return &code_.ops[stretch.end];
}

const Op* Stretches::interpret(Cursor& cursor, const Stretch& stretch, uint32_t first,
                               uint32_t end) const {
  const Op* op = &code_.ops[first];
  if (first == stretch.first) op = stretch.own(cursor, op);
  while (op != nullptr && op != &code_.ops[end]) op = op->run(cursor, op);
  return op;
}

[[gnu::always_inline]] inline bool Stretches::run_segment(Cursor& cursor, Stretch& stretch,
                                                          const compile::Segment& segment) {
  Workspace& workspace = compile::workspace_of(segment.owner, *cursor.executor);
  ++workspace.calls;
  workspace.position = cursor.first * slices_in_warp_;
  const compile::Entry entry = segment.entries[cursor.dense].load(std::memory_order_acquire);
  if (entry == nullptr) return recover(cursor, stretch, segment, {});
  const Miss miss = call(entry, cursor, workspace, segment);
  return miss.kind == Miss::Kind::None || recover(cursor, stretch, segment, miss);
}

const Op* Stretches::run(Cursor& cursor, Stretch& stretch, const compile::Plan& plan) {
  if (plan.loop != nullptr) {
    if (const std::optional<const Op*> next = run_loop(cursor, stretch, *plan.loop)) return *next;
  }
  for (const compile::Segment& segment : plan.segments) {
    const bool went_well = segment.is_compiled
                               ? run_segment(cursor, stretch, segment)
                               : interpret(cursor, stretch, segment.first, segment.end) != nullptr;
    if (!went_well) return nullptr;
  }
  return &code_.ops[stretch.end];
}

// Goes on from the workspace's position, after a miss or with no code yet.
bool Stretches::recover(Cursor& cursor, Stretch& stretch, const compile::Segment& segment,
                        Miss miss) {
  Workspace& workspace = compile::workspace_of(segment.owner, *cursor.executor);
  const auto is_mended = [&] {
    const uint32_t lane = workspace.position * compile::slice_lanes();
    const uint32_t leader = std::countr_zero(cursor.active[lane / kLanes] >> lane % kLanes);
    const bool is_bound = bind_anew(cursor, segment, workspace, miss, leader);
    if (const compile::Site* update = compile::find_update(segment.sites, workspace)) {
      workspace.bindings = {};
      cut_before(stretch, update->op);
      return false;
    }
    const bool is_impatient = policy_ != Policy::Hot && miss.kind == Miss::Kind::Shape;
    return is_bound || ((charge(segment, workspace, kCostOfGivingUp) || is_impatient) &&
                        expect_less(stretch, segment, miss));
  };
  while (miss.kind == Miss::Kind::None || is_mended()) {
    compile::Entry entry = segment.entries[cursor.dense].load(std::memory_order_acquire);
    if (entry == nullptr) entry = entry_of(segment, cursor.dense);
    if (entry == nullptr) break;
    miss = call(entry, cursor, workspace, segment);
    if (miss.kind == Miss::Kind::None) return true;
  }
  return interpret_rest(cursor, stretch, segment, workspace.position);
}

bool Stretches::interpret_rest(Cursor& cursor, const Stretch& stretch,
                               const compile::Segment& segment, uint32_t slice) const {
  const uint32_t done = slice * compile::slice_lanes();
  const GangMask all = cursor.active;
  GangMask rest = all;
  std::fill_n(rest.warps.begin(), done / kLanes, 0);
  rest[done / kLanes] &= kAllLanes << done % kLanes;
  cursor.executor->set_active(rest);
  if (interpret(cursor, stretch, segment.first, segment.end) == nullptr) return false;
  cursor.executor->set_active(all);
  return true;
}

std::optional<const Op*> Stretches::run_loop(Cursor& cursor, Stretch& stretch,
                                             const compile::LaneLoop& loop) {
  compile::Entry entry = loop.entries[0].load(std::memory_order_acquire);
  if (entry == nullptr) entry = entry_of(loop);
  if (entry == nullptr) return std::nullopt;
  Executor& executor = *cursor.executor;
  Workspace& workspace = compile::workspace_of(loop.owner, executor);
  ++workspace.calls;
  std::array<GangMask, Workspace::kMostExits> leaving;
  Miss miss;
  for (uint32_t warp = cursor.first; warp < cursor.end && miss.kind == Miss::Kind::None; ++warp) {
    if (cursor.active[warp] == 0) continue;
    workspace.position = cursor.active[warp];
    workspace.exits = {};
    // A lane starts afresh each time, so one that reaches two objects at one site never gets
    // through.
    size_t tries = kLanes * loop.sites.all().size();
    do {
      miss = jump_into(entry, cursor, workspace, warp);
    } while (bind_anew(cursor, loop, workspace, miss, 0) && tries-- > 0);
    for (size_t exit = 0; exit < loop.exits.size(); ++exit)
      leaving[exit][warp] = workspace.exits[exit];
  }
  const bool is_over = miss.kind == Miss::Kind::None;
  if (!is_over && (charge(loop, workspace, kCostOfGivingUp) || miss.kind == Miss::Kind::Rounds))
    give_up_loop(stretch);
  size_t earliest = 0;
  while (is_over && !leaving[earliest].any()) ++earliest;
  for (size_t exit = is_over ? earliest + 1 : 0; exit < loop.exits.size(); ++exit) {
    if (leaving[exit].any()) executor.split_off(leaving[exit], loop.exits[exit]);
  }
  if (!is_over) return std::nullopt;
  return executor.jump(&code_.ops[loop.end - 1], loop.exits[earliest]);
}

compile::Source Stretches::source_of(const compile::Unit& unit) {
  if (!liveness_) liveness_.emplace(code_);
  return {code_, unit.first, unit.end, unit.sites, shapes_, *liveness_};
}

compile::Entry Stretches::keep(compile::MachineCode code) {
  if (code == nullptr) {
    is_refused_ = true;
    return nullptr;
  }
  return reinterpret_cast<compile::Entry>(machine_code_.emplace_back(std::move(code)).get());
}

compile::Entry Stretches::entry_of(const compile::Segment& segment, bool is_dense) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  std::atomic<compile::Entry>& entry = segment.entries[is_dense];
  if (lock && entry == nullptr && !is_refused_)
    entry = keep(compile::compile_segment(source_of(segment), is_dense));
  return entry;
}

compile::Entry Stretches::entry_of(const compile::LaneLoop& loop) {
  const std::lock_guard lock(mutex_);
  if (loop.entries[0] == nullptr && !is_refused_)
    loop.entries[0] = keep(compile::compile_lane_loop(source_of(loop), loop.exits));
  return loop.entries[0];
}

bool Stretches::expect_less(Stretch& stretch, const compile::Segment& segment, Miss miss) {
  const std::lock_guard lock(mutex_);
  segment.debt = 0;
  const std::optional<size_t> site = segment.sites.site_of(miss.op);
  Shape shape = Shape::Uncompiled;
  if (miss.kind != Miss::Kind::Value) {
    const Shape before = shapes_[segment.first + miss.op];
    if (before < Shape::Scattered) shape = Shape::Scattered;
    if (before == Shape::Run && miss.kind == Miss::Kind::Shape) shape = Shape::OnePlace;
    if (miss.kind == Miss::Kind::Shape) shape = std::min(shape, Shape::Scattered);
  }
  for (uint32_t op = 0; op < segment.end - segment.first; ++op) {
    if (op == miss.op || (site && segment.sites.site_of(op) == site))
      shapes_[segment.first + op] = std::max(shapes_[segment.first + op], shape);
  }
  if (shape == Shape::Uncompiled) {
    make_plan(stretch, stretch.may_go_by_lane);
    return false;
  }
  for (std::atomic<compile::Entry>& entry : segment.entries) entry = nullptr;
  return true;
}

void Stretches::cut_before(Stretch& stretch, const Op* update) {
  const std::lock_guard lock(mutex_);
  const size_t index = update - code_.ops.data();
  if (updates_[index]) return;
  updates_[index] = true;
  make_plan(stretch, stretch.may_go_by_lane);
}

void Stretches::give_up_loop(Stretch& stretch) {
  const std::lock_guard lock(mutex_);
  make_plan(stretch, false);
}

void Stretches::make_plan(Stretch& stretch, bool may_go_by_lane) {
  compile::Plan& plan = plans_.emplace_back();
  plan.segments = compile::cut_into_segments(code_, stretch.first, stretch.end, shapes_, updates_);
  stretch.may_go_by_lane &= may_go_by_lane && policy_ != Policy::Vectors;
  if (stretch.may_go_by_lane) plan.loop = compile::find_lane_loop(code_, stretch.first, shapes_);
  if (plan.loop != nullptr && policy_ == Policy::Hot &&
      !compile::is_faster_by_lane(*plan.loop, code_, shapes_, stretch.lanes, stretch.slices)) {
    plan.loop.reset();
  }
  stretch.tallies = {};
  stretch.plan.store(&plan, std::memory_order_release);
}

}  // namespace wg::engine
