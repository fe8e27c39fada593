#include "check/progress/progress_probe.h"

#include <fmt/core.h>

#include <algorithm>

namespace wg::check {
namespace {

constexpr uint64_t kRoundsBeforeTrace = 1 << 16;
constexpr uint64_t kRestPerTracedRound = 64;
constexpr uint32_t kRoundsPerLook = 16;
constexpr uint32_t kOpsPerClockReading = 64;

}  // namespace

ProgressProbe::ProgressProbe(LaunchProgress& shared, const engine::Kernel& kernel)
    : shared_(shared),
      has_atomics_(kernel.may_run(ir::Opcode::Atomic)),
      next_trace_(kRoundsBeforeTrace) {
  choose_families();
}

void ProgressProbe::choose_families() {
  wants_before = is_tracing_ || shared_.options.max_instructions != 0 ? kEverything : kControl;
  wants_after = is_tracing_ ? kAccesses | kControl : has_atomics_ ? kAccesses : 0;
}

void ProgressProbe::before(const Step& step) {
  if (shared_.options.max_instructions != 0) count_instruction(step);
  if (shared_.options.timeout_seconds > 0 && ++ops_ % kOpsPerClockReading == 0) look_at_clock(step);
  if (is_tracing_) shared_.spins.before(step);
  if (closes_loop(step)) end_round(step);
}

void ProgressProbe::after(const Step& step) {
  if (step.instruction().opcode == ir::Opcode::Atomic) shared_.locks.after(step);
  if (is_tracing_) shared_.spins.after(step);
}

void ProgressProbe::on_block_start(engine::Block& block) { gangs_ += block.gangs.size(); }

void ProgressProbe::on_block_end(engine::Block& block) {
  gangs_ -= block.gangs.size();
  rounds_ = 0;
  ++finished_blocks;
  if (shared_.spins.is_tracing()) shared_.spins.stop();
}

void ProgressProbe::count_instruction(const Step& step) {
  const uint64_t warps = std::ranges::count_if(step.cursor.active.warps,
                                               [](engine::LaneMask lanes) { return lanes != 0; });
  const uint64_t limit = shared_.options.max_instructions;
  if (shared_.instructions.fetch_add(warps, std::memory_order_relaxed) + warps <= limit) return;
  step.stop = {.kind = kPastLimit,
               .detail = fmt::format("the kernel is still running after {} instructions, the limit "
                                     "that --max-instructions sets",
                                     limit)};
}

void ProgressProbe::look_at_clock(const Step& step) {
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - shared_.start;
  const double limit = shared_.options.timeout_seconds;
  if (taken.count() < limit) return;
  step.stop = {.kind = kPastLimit,
               .detail = fmt::format(
                   "the kernel is still running after {} s, the limit that --timeout sets", limit)};
}

void ProgressProbe::end_round(const Step& step) {
  // The engine knows a spin only by its volatile reads, and lets any other loop run for long.
  if (std::ranges::find(spinning_jumps_, step.op) != spinning_jumps_.end())
    step.gang().spin.seen = 1;
  if (is_tracing_) {
    step.executor().patience = 1;
    ++traced_rounds_;
  }
  if (++rounds_ % kRoundsPerLook == 0) look_around();
}

void ProgressProbe::look_around() {
  SpinWatch& spins = shared_.spins;
  if (is_tracing_) spinning_jumps_ = spins.spinning_jumps();
  if (!is_tracing_ && rounds_ >= next_trace_) spins.start(rounds_, gangs_);
  const bool is_tracing = spins.is_tracing();
  if (std::exchange(is_tracing_, is_tracing) == is_tracing) return;
  choose_families();
  if (is_tracing) return;
  // A launch that waits for the host is traced at a steady pace, and one that works ever less
  // often.
  const uint64_t rest = std::max(std::exchange(traced_rounds_, 0) * kRestPerTracedRound,
                                 spins.was_stuck() ? kRoundsBeforeTrace : rounds_);
  next_trace_ = std::max(next_trace_, rounds_ + rest);
}

}  // namespace wg::check
