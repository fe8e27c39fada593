#include "check/progress/loop_trace.h"

#include <algorithm>
#include <cstring>

#include "engine/cluster.h"
#include "engine/per_lane.h"

namespace wg::check {
namespace {

using engine::AccessKind;
using engine::Address;
using engine::kLanes;
using engine::Piece;
using engine::Slot;
using ir::Opcode;

constexpr uint32_t kWordBytes = 4;
// A longer chain is carried from round to round, so its value may change while time stands still.
constexpr uint16_t kMostStepsFromTime = 512;

// Calls each(index) for the running lanes, by their places in the gang.
void for_running(const engine::Cursor& cursor, auto each) {
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : engine::SetBits(cursor.active[warp])) each(warp * kLanes + lane);
  }
}

uint64_t row_cell(const Step& step, Slot slot) {
  return uint64_t{step.executor().frame_index() + 1} << 32 | slot.offset;
}

uint64_t stack_cell(uint64_t offset) { return offset / kWordBytes; }

uint64_t mix(uint64_t digest, uint64_t value) {
  const uint64_t mixed = (digest ^ value) * 0x9e37'79b9'7f4a'7c15 + 1;
  return mixed ^ mixed >> 29;
}

uint64_t value_in(const Step& step, Slot slot, uint32_t index) {
  const uint32_t warp = index / kLanes;
  const uint32_t lane = index % kLanes;
  switch (step.executor().frame().code->storage_of(slot)) {
    case engine::Storage::Predicate:
      return engine::read_lane<bool>(step.cursor, slot, warp, lane);
    case engine::Storage::Word:
      return engine::read_lane<uint32_t>(step.cursor, slot, warp, lane);
    default:
      return engine::read_lane<uint64_t>(step.cursor, slot, warp, lane);
  }
}

// How many of the op's sources, from the first, decide whatever becomes of its results.
size_t deciding_sources(const Step& step) {
  const Opcode opcode = step.instruction().opcode;
  const bool is_collective = opcode >= Opcode::Barrier && opcode <= Opcode::Elect;
  if (is_collective || opcode >= Opcode::Branch || opcode == Opcode::CopyAsync) return ~size_t{0};
  const bool has_address = !step.accesses.empty() && !step.accesses[0].is_in_frame;
  return has_address && opcode != Opcode::Load ? 2 : 0;
}

// Whether the values are one cycle, at least twice over.
bool is_periodic(std::span<const uint32_t> values) {
  // For each prefix, the length of its longest proper prefix that is also its suffix.
  std::vector<uint32_t> borders(values.size());
  for (size_t i = 1; i < values.size(); ++i) {
    uint32_t length = borders[i - 1];
    while (length != 0 && values[i] != values[length]) length = borders[length - 1];
    borders[i] = length + (values[i] == values[length] ? 1 : 0);
  }
  return 2 * borders.back() >= values.size();
}

int64_t signed_value(const std::byte* bytes, uint32_t size) {
  uint64_t bits = 0;
  size = std::min<uint32_t>(size, sizeof bits);
  std::memcpy(&bits, bytes, size);
  const uint32_t spare = 64 - 8 * size;
  return static_cast<int64_t>(bits << spare) >> spare;
}

}  // namespace

void LoopTrace::before(const Step& step) {
  const ir::Instruction& instruction = step.instruction();
  const bool is_return = instruction.opcode == Opcode::Return;
  // The end of a thread may open a barrier.
  if (instruction.opcode == Opcode::Exit || (is_return && step.executor().frame_index() == 0)) {
    return start_period();
  }
  saw_progress |= !step.copies.empty();  // Their bytes are not followed.
  GangTrace& gang = gang_of(step);
  const NodeId node = node_of(step.op);
  const size_t results = instruction.results.size();
  const size_t deciding = deciding_sources(step);
  const bool is_time =
      instruction.opcode == Opcode::Clock && instruction.has(ir::Flag::Nanoseconds);
  input_steps_.fill(is_time ? 1 : 0);
  for (size_t source = 0; source < instruction.sources.size(); ++source) {
    read_row(step, gang, step.op->slots[results + source], source < deciding ? kRoot : node);
  }
  for (const engine::GangAccess& access : step.accesses) {
    for (const Piece& piece : access.pieces()) {
      if (piece.data == nullptr) {
        touch_stack(gang, piece, access.kind, node);
      } else if (piece.space() != ir::Space::Arguments) {
        touch_memory(step, piece, access.kind, node);
        if (nodes_[node].decides && access.kind != AccessKind::Write) note_poll(step, gang, piece);
      }
    }
  }
  for (size_t result = 0; result < results; ++result) {
    std::vector<Value>& values = values_of(gang, row_cell(step, step.op->slots[result]));
    for_running(step.cursor, [&](uint32_t index) { values[index] = result_of(node, index); });
  }
  for_running(step.cursor, [&](uint32_t index) {
    gang.threads[index].has_run = true;
    gang.threads[index].digest = mix(gang.threads[index].digest, node);
  });
  if (is_return) pass_values(step, true);
  if (closes_loop(step)) end_round(step, gang);
}

void LoopTrace::after(const Step& step) {
  for (const engine::GangAccess& access : step.accesses) {
    for (const Piece& piece : access.pieces()) {
      if (piece.data == nullptr || access.kind == AccessKind::Read) continue;
      touch_memory(step, piece, access.kind, node_of(step.op));
    }
  }
  if (step.instruction().opcode != Opcode::Call) return;
  const engine::Frame& frame = step.executor().frame();
  if (frame.depth != 0 && &step.gang().frames[frame.caller].code->ops[frame.call] == step.op) {
    return pass_values(step, false);
  }
  // Of the device's own functions, only printf answers the same whatever has happened before.
  const ir::Operand& callee = frame.code->function->body[step.op->origin].sources[0];
  saw_progress |=
      callee.is_register() ||
      step.executor().launch.kernel.module().ir->functions()[callee.index].name != "vprintf";
}

void LoopTrace::start_period() {
  ++period_;
  period_rounds_ = 0;
}

const ThreadTrace* LoopTrace::thread(engine::ThreadId id) const {
  const auto after = gangs_.upper_bound({id.block, id.thread});
  if (after == gangs_.begin()) return nullptr;
  const auto& [key, gang] = *std::prev(after);
  const uint32_t index = id.thread - key.second;
  const bool is_its = key.first == id.block && index < gang.threads.size();
  return is_its && gang.period == period_ ? &gang.threads[index] : nullptr;
}

LoopTrace::GangTrace& LoopTrace::gang_of(const Step& step) {
  GangTrace& gang = gangs_[{step.block().rank, step.gang().first_warp * kLanes}];
  if (std::exchange(gang.period, period_) != period_) {
    gang.threads.assign(size_t{step.executor().launch.gang_warps} * kLanes, {});
    gang.jumps.clear();
  }
  return gang;
}

LoopTrace::NodeId LoopTrace::node_of(const engine::Op* op) {
  const auto [known, is_new] = ids_.try_emplace(op, nodes_.size());
  if (is_new) nodes_.emplace_back();
  return known->second;
}

std::vector<LoopTrace::Value>& LoopTrace::values_of(GangTrace& gang, uint64_t cell) {
  return gang.values.try_emplace(cell, gang.threads.size()).first->second;
}

LoopTrace::Value LoopTrace::result_of(NodeId node, uint32_t thread) const {
  const uint16_t steps = input_steps_[thread];
  return {node, steps == 0 ? steps : std::min<uint16_t>(steps + 1, kMostStepsFromTime)};
}

void LoopTrace::depend(NodeId node, NodeId input) {
  if (nodes_[input].decides) return;
  if (!nodes_[node].decides) {
    nodes_[node].inputs.insert(input);
    return;
  }
  bool has_found_ops = false;
  for (std::vector<NodeId> pending{input}; !pending.empty();) {
    Node& next = nodes_[pending.back()];
    pending.pop_back();
    if (std::exchange(next.decides, true)) continue;
    has_found_ops |= !next.is_word;
    pending.insert(pending.end(), next.inputs.begin(), next.inputs.end());
  }
  // The digests so far left those ops' values out.
  if (has_found_ops) start_period();
}

void LoopTrace::read_row(const Step& step, GangTrace& gang, Slot slot, NodeId node) {
  if (slot.bank != engine::Bank::Registers) return;
  const std::vector<Value>& values = values_of(gang, row_cell(step, slot));
  const bool decides = nodes_[node].decides;
  NodeId last = kRoot;
  for_running(step.cursor, [&](uint32_t index) {
    const auto [writer, steps] = values[index];
    if (std::exchange(last, writer) != writer) depend(node, writer);
    input_steps_[index] = std::max(input_steps_[index], steps);
    if (!decides) return;
    const bool follows_time = steps != 0 && steps < kMostStepsFromTime;
    reads_time |= follows_time;
    uint64_t& digest = gang.threads[index].digest;
    if (!follows_time) digest = mix(digest, value_in(step, slot, index));
  });
}

void LoopTrace::touch_stack(GangTrace& gang, const Piece& piece, AccessKind kind, NodeId node) {
  for (uint32_t i = 0; i < piece.lanes; ++i) {
    const uint32_t index = piece.warp * kLanes + piece.lane + i;
    const uint64_t begin = engine::stack_offset(piece.address) + i * piece.stride;
    const bool fills_words = (begin | piece.size) % kWordBytes == 0;
    for (uint64_t cell = stack_cell(begin); cell <= stack_cell(begin + piece.size - 1); ++cell) {
      Value& value = values_of(gang, cell)[index];
      if (kind != AccessKind::Write || !fills_words) {
        depend(node, value.writer);
        input_steps_[index] = std::max(input_steps_[index], value.steps_from_time);
      }
      if (kind != AccessKind::Read) value = result_of(node, index);
    }
  }
}

void LoopTrace::touch_memory(const Step& step, const Piece& piece, AccessKind kind, NodeId node) {
  const bool is_shared = piece.space() == ir::Space::Shared;
  const auto [owner, begin] = engine::owner_of(step.block(), piece.address);
  for (Address at = begin / kWordBytes * kWordBytes; at < begin + piece.bytes(); at += kWordBytes) {
    const auto [known, is_new] = words_.try_emplace({is_shared ? owner->rank : 0, at});
    Word& word = known->second;
    if (is_new) {
      word.node = nodes_.size();
      nodes_.push_back({.is_word = true});
    }
    if (kind != AccessKind::Write) depend(node, word.node);
    if (kind != AccessKind::Read) depend(word.node, node);
    if (!nodes_[node].decides) continue;
    uint32_t value = 0;
    std::memcpy(&value, piece.data + static_cast<int64_t>(at - begin), sizeof value);
    saw_progress |= std::exchange(word.value, value).value_or(value) != value;
    reads_global_memory |= !is_shared;
  }
}

void LoopTrace::note_poll(const Step& step, GangTrace& gang, const Piece& piece) {
  const ir::Instruction& instruction = step.instruction();
  const bool is_plain = instruction.opcode == Opcode::Load && instruction.order == ir::Order::Plain;
  const bool swaps = instruction.combine == ir::Combine::CompareSwap ||
                     instruction.combine == ir::Combine::Exchange;
  for (uint32_t i = 0; i < piece.lanes; ++i) {
    Poll& poll = gang.threads[piece.warp * kLanes + piece.lane + i].poll;
    const uint32_t skipped = i * piece.stride;
    Poll made{.site = step.site(),
              .address = piece.address + skipped,
              .value = signed_value(piece.data + skipped, piece.size),
              .is_plain = is_plain,
              .takes_lock = swaps,
              .is_phase_barrier = instruction.opcode == Opcode::PhaseTest};
    made.wanders = poll.site == made.site && (poll.wanders || poll.address != made.address);
    // A thread that has waited for another takes its word from shared memory.
    const auto rank = [](const Poll& one) {
      return std::tuple(one.site != Site::None, !one.is_plain,
                        engine::space_of(one.address) == ir::Space::Global);
    };
    if (rank(made) >= rank(poll)) poll = made;
  }
}

// Calls and returns copy values between the two frames. The callee's is the running one.
void LoopTrace::pass_values(const Step& step, bool is_return) {
  GangTrace& gang = gang_of(step);
  const engine::Frame& callee = step.executor().frame();
  const engine::Frame& caller = step.gang().frames[callee.caller];
  const ir::Function& inner = *callee.code->function;
  const ir::Function& outer = *caller.code->function;
  const ir::Instruction& call = outer.body[caller.code->ops[callee.call].origin];
  const std::vector<uint32_t>& own = is_return ? inner.results : inner.parameters;
  const auto given = is_return ? std::span(call.results) : std::span(call.sources).subspan(1);
  for (size_t i = 0; i < std::min(own.size(), given.size()); ++i) {
    if (given[i].is_none()) continue;
    const ir::Variable& inside = inner.variables[own[i]];
    const ir::Variable& outside = outer.variables[given[i].index];
    for (uint32_t done = 0; done < std::min(inside.size, outside.size); done += kWordBytes) {
      auto* from = &values_of(gang, stack_cell(caller.stack_base + outside.offset + done));
      auto* to = &values_of(gang, stack_cell(callee.stack_base + inside.offset + done));
      if (is_return) std::swap(from, to);
      for_running(step.cursor, [&](uint32_t index) { (*to)[index] = (*from)[index]; });
    }
  }
}

void LoopTrace::end_round(const Step& step, GangTrace& gang) {
  // This op has found more ops that decide, so the round belongs to no period.
  if (gang.period != period_) return;
  ++period_rounds_;
  gang.jumps.insert(step.op);
  const Site site = step.site();
  bool any_repeats = false;
  bool any_works = false;
  for_running(step.cursor, [&](uint32_t index) {
    ThreadTrace& thread = gang.threads[index];
    thread.loop = site;
    thread.rounds.push_back(std::exchange(thread.digest, 0) >> 32);
    if (thread.rounds.size() < rounds_) return;
    thread.repeats = is_periodic(std::span(thread.rounds).last(rounds_ / 2));
    thread.rounds.clear();
    (thread.repeats ? any_repeats : any_works) = true;
  });
  if (any_repeats || any_works) {
    (any_works ? working_jumps : spinning_jumps).insert(gang.jumps.begin(), gang.jumps.end());
  }
  saw_progress |= any_works;
}

}  // namespace wg::check
