// What an instruction orders, and for which lanes.
#pragma once

#include "check/probe.h"
#include "check/races/block_clocks.h"

namespace wg::check {

[[nodiscard]] inline bool acquires(ir::Order order) {
  return order == ir::Order::Acquire || order >= ir::Order::AcquireRelease;
}
[[nodiscard]] inline bool releases(ir::Order order) { return order >= ir::Order::Release; }

[[nodiscard]] inline bool on_phase_barrier(ir::Opcode opcode) {
  return opcode >= ir::Opcode::CopyArrive && opcode <= ir::Opcode::PhaseTest;
}

// A cluster of several blocks is taken for the whole device, which can only hide a race. See
// RaceProbe::look_across_clusters.
[[nodiscard]] inline Extent extent_of(const Step& step) {
  const ir::Scope scope = step.instruction().scope;
  const bool is_narrow =
      scope == ir::Scope::Block || (scope == ir::Scope::Cluster && step.block().cluster.size == 1);
  return is_narrow ? Extent::Block : Extent::Device;
}

// Calls visit(running lanes, the warp's number in its gang).
template <typename Visit>
void for_each_warp(const Step& step, Visit visit) {
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    const Lanes lanes{step.gang().first_warp + warp, step.cursor.active[warp]};
    if (lanes.mask != 0) visit(lanes, warp);
  }
}

}  // namespace wg::check
