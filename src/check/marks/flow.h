// Carries marks through everything that one worker's threads do.
//
// While no register of the worker has a mark it looks only at accesses, calls, meetings of lanes
// and what its checker asks for. Memory's marks change before a store and are read after a load, so
// a value that one worker has seen another store is never taken for older than it is.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "check/marks/byte_marks.h"
#include "check/marks/origins.h"
#include "check/marks/register_marks.h"
#include "check/marks/stack_marks.h"
#include "check/probe.h"

namespace wg::check {

// How a marked value came to matter.
enum class Use : uint8_t {
  Branch,
  CallTarget,
  Address,
  Mask,  // Of a warp-wide instruction.
  Printed,
  Argument,  // Of a function that the device serves, such as malloc.
  PhaseBarrier,
};

class Flow : public Probe {
 public:
  void before(const Step& step) override;
  void after(const Step& step) override;
  void on_block_start(engine::Block& block) override;
  void on_block_end(engine::Block& block) override;
  void on_barrier(engine::Block& block, uint32_t id, SiteCache& sites) override;
  void on_meeting(engine::Block& block, const engine::WarpMeeting& meeting,
                  SiteCache& sites) override;

 protected:
  // `families` are those that the checker wants to see, before and after, whatever is marked.
  Flow(const LaunchScene& launch, Origins& origins, bool starts_unwritten, uint8_t families);

  struct Lane {
    uint32_t warp = 0;  // In the gang.
    uint32_t lane = 0;
  };
  // A global object. `marks` is null if its bytes have none and can take none.
  struct Object {
    engine::Address base = 0;
    uint64_t size = 0;
    ByteMarks* marks = nullptr;
  };

  virtual void on_use(Use use, Site site, engine::ThreadId thread, Origin origin) = 0;
  // For the result of an instruction that does more than copy. None drops the mark.
  virtual Origin computed(Origin copied, Site site, const ir::Instruction& instruction);
  // Valid until the next call.
  virtual Object object_at(const Step& /*step*/, engine::Address /*address*/) {
    return {engine::kObjectsBegin, engine::kAddressSpaceEnd - engine::kObjectsBegin};
  }
  // A marked value is about to go to an object that can take no marks.
  virtual void on_escape(const Step& /*step*/, Lane /*lane*/, Mark /*mark*/, uint64_t /*value*/) {}
  // These give the origins of new marks. None means that there is no mark.
  virtual Origin unwritten(const Step& /*step*/, Lane /*lane*/, engine::Address /*address*/) {
    return Origin::None;
  }
  virtual Origin unset(const engine::Frame& /*frame*/, const engine::Code::UnsetRow& /*row*/) {
    return Origin::None;
  }
  virtual Origin absent(Site /*site*/, engine::ThreadId /*reader*/, engine::LaneMask /*members*/,
                        uint32_t /*source*/) {
    return Origin::None;
  }
  virtual Origin divided_by_zero(const Step& /*step*/, Lane /*lane*/) { return Origin::None; }
  // Whether an integer subtraction of one marked value from another is meant to cancel the marks.
  virtual bool cancels(Site /*site*/) { return false; }
  // The running lanes are about to call, or have called, a function that the device serves.
  virtual void on_service(const Step& /*step*/, std::string_view /*name*/, bool /*is_done*/) {}

  [[nodiscard]] RegisterMarks& registers(const Step& step) {
    return gang_marks(step.block(), step.gang()).frames[step.executor().frame_index()];
  }
  // Takes the marks off bytes that a served function has written.
  void clear_bytes(const Step& step, Lane lane, engine::Address address, uint32_t size);
  // Call after adding marks to registers.
  void update_wants();
  // The bytes of a variable of the running frame, as a number.
  [[nodiscard]] static uint64_t variable_value(const Step& step, const ir::Operand& variable,
                                               Lane lane);

  const LaunchScene& launch_;
  Origins& origins_;
  // Whether object_at has to be called before a load as well as after it.
  bool announces_objects_ = false;

 private:
  using GangMask = engine::GangMask;
  using Piece = engine::Piece;
  using Slot = engine::Slot;

  struct GangMarks {
    std::vector<RegisterMarks> frames;
    std::array<StackMarks, engine::kGangWarps> stacks;
  };
  struct BlockMarks {
    std::vector<GangMarks> gangs;
    std::unique_ptr<ByteMarks> shared;
  };
  class Memory;
  class Exchange;

  [[nodiscard]] GangMarks& gang_marks(const engine::Block& block, const engine::Gang& gang) {
    return blocks_[block.slot].gangs[&gang - block.gangs.data()];
  }
  [[nodiscard]] Mark computed_mark(Mark mark, Site site, const ir::Instruction& instruction);
  // The running lanes that have a mark in any of those rows.
  [[nodiscard]] GangMask marked_lanes(const Step& step, std::span<const Slot> slots) {
    GangMask lanes;
    if (!rows_.any()) return lanes;
    const RegisterMarks& own = registers(step);
    for (const Slot slot : slots) lanes |= own.lanes(slot);
    return lanes & step.cursor.active;
  }
  // Reports the running lanes that have a mark in that row, and takes it away.
  void use_row(const Step& step, Slot slot, Use use);

  // flow.cc
  void open_frame(GangMarks& marks, const engine::Gang& gang, uint32_t index, uint32_t from);
  void before_control(const Step& step);
  void before_call(const Step& step);
  void after_call(const Step& step);
  void before_return(const Step& step);
  void before_other(const Step& step);
  // flow_arithmetic.cc
  void before_arithmetic(const Step& step);
  void follow_arithmetic(const Step& step, const GangMask& lanes);
  void mark_divisions_by_zero(const Step& step);
  // flow_matrices.cc
  void before_matrix(const Step& step);
  // flow_memory.cc
  void before_image(const Step& step);
  void before_access(const Step& step);
  void after_access(const Step& step);
  void use_bytes(const Step& step, Lane lane, engine::Address address, uint64_t size, Use use);

  // flow_copies.cc
  // Null for bytes that are not followed, or else with the address's offset in them.
  [[nodiscard]] std::pair<ByteMarks*, uint64_t> marks_at(const Step& step, engine::Address address);
  void before_copies(const Step& step);
  void copy_marked(const Step& step, Lane lane, const engine::BulkCopy::Run& run);

  const bool starts_unwritten_;
  uint8_t families_;
  MarkedRows rows_;
  std::vector<BlockMarks> blocks_;
  Memo<Origin> computed_;
  std::array<ByteMark, 64> buffer_;  // For what one lane moves at once.
  // Before the call or the taking of stack space that is under way.
  uint32_t caller_ = 0;
  uint32_t stack_top_ = 0;
};

}  // namespace wg::check
