// Runs one worker's ops, and shows each to the probes that want it.
#pragma once

#include <vector>

#include "check/probe.h"
#include "report/sink.h"

namespace wg::check {

class alignas(Probe) Stepper final : public engine::Monitor {
 public:
  Stepper(std::vector<Probe*> probes, Sites& sites, report::Sink& sink);

  const engine::Op* step(engine::Cursor& cursor, const engine::Op* op) override;
  void on_block_start(engine::Block& block) override;
  void on_block_end(engine::Block& block) override;
  void on_barrier(engine::Block& block, uint32_t id) override;
  void on_meeting(engine::Block& block, const engine::WarpMeeting& meeting) override;
  // Tells the sink of the blocks that have ended. It does so by itself every few milliseconds.
  void tell_progress();

 private:
  [[nodiscard]] std::span<Probe* const> probes() const {
    return {probes_.data(), is_replaying ? 0 : probes_.size()};
  }
  const engine::Op* show(engine::Cursor& cursor, const engine::Op* op, uint8_t families);
  std::span<const engine::GangAccess> describe(engine::Cursor& cursor, const engine::Op* op);

  std::vector<Probe*> probes_;
  std::vector<Probe*> at_meetings_;
  uint8_t wanted_ = Probe::kEverything;  // At least the families that any probe wants.
  SiteCache sites_;
  report::Sink& sink_;
  std::array<engine::GangAccess, 2> accesses_;
  std::vector<engine::GangAccess> texels_;
  std::vector<engine::BulkCopy> copies_;
  std::optional<engine::Fault> stop_;
  uint64_t untold_blocks_ = 0;
  uint64_t untold_ops_ = 0;
};

}  // namespace wg::check
