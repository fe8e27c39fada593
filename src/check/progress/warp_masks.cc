#include "check/progress/warp_masks.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/effects/collectives.h"

namespace wg::check {
namespace {

using engine::LaneMask;
using engine::SetBits;
using ir::Opcode;

// Such as "lane 3" or "lanes 0-7, 16-23".
std::string lanes_text(LaneMask lanes) {
  std::string text = std::has_single_bit(lanes) ? "lane " : "lanes ";
  for (const char* comma = ""; lanes != 0; comma = ", ") {
    const int first = std::countr_zero(lanes);
    const int count = std::countr_one(lanes >> first);
    text += count == 1 ? fmt::format("{}{}", comma, first)
                       : fmt::format("{}{}-{}", comma, first, first + count - 1);
    lanes &= lanes + (1U << first);
  }
  return text;
}

const char* call_name(Opcode opcode) {
  switch (opcode) {
    case Opcode::WarpSync:
      return "__syncwarp";
    case Opcode::Shuffle:
      return "a shuffle";
    case Opcode::Vote:
      return "a vote";
    case Opcode::Match:
      return "a match";
    case Opcode::WarpReduce:
      return "a warp reduction";
    default:
      return "an election";
  }
}

}  // namespace

report::Finding mask_finding(const LaunchScene& launch, Site site, engine::ThreadId thread,
                             const BadMask& bad) {
  const char* name = call_name(bad.opcode);
  report::Finding finding{
      .kind = report::Kind::Barrier,
      .places = {launch.place(report::Role::Barrier, "called", site, thread)},
      .help =
          "the mask must name just the lanes that make the call, and be the same in all of "
          "them; compute it before the branch, with __ballot_sync"};
  if (bad.unnamed != 0) {
    finding.message = fmt::format("the mask of {}, {:#010x}, leaves out a lane that calls it: {}",
                                  name, bad.mask, lanes_text(bad.unnamed));
  } else if (bad.dissenting != 0) {
    finding.message =
        fmt::format("the masks of {} disagree: {:#010x} names {}, which gave {:#010x}", name,
                    bad.mask, lanes_text(bad.dissenting), bad.dissenting_mask);
  } else {
    finding.message = fmt::format("the mask of {}, {:#010x}, names {}, which never came", name,
                                  bad.mask, lanes_text(bad.absent));
    finding.notes = {"they wait at a barrier or at another warp-wide call; a GPU may hang here"};
  }
  return finding;
}

void WarpMasks::before(const Step& step) {
  if (step.instruction().opcode < Opcode::WarpSync) return;
  const engine::Slot slot = step.op->slots[engine::CollectiveSlots::kMembers];
  if (slot.is_uniform()) return;
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    const uint32_t* masks = step.cursor.row<uint32_t>(slot, warp);
    uint32_t differences = 0;
    for (uint32_t lane = 0; lane < engine::kLanes; ++lane) differences |= masks[lane] ^ masks[0];
    if (differences != 0) note_dissent(step, warp, masks);
  }
}

void WarpMasks::note_dissent(const Step& step, uint32_t warp, const uint32_t* masks) {
  const LaneMask active = step.cursor.active[warp];
  for (LaneMask left = active; left != 0;) {
    const LaneMask mask = masks[std::countr_zero(left)];
    LaneMask agreeing = 0;
    for (const uint32_t lane : SetBits(left)) agreeing |= LaneMask{masks[lane] == mask} << lane;
    left &= ~agreeing;
    if (const LaneMask others = mask & active & ~agreeing; others != 0) {
      dissents_[{step.block().rank, step.gang().first_warp + warp, mask}] = {
          others, masks[std::countr_zero(others)]};
    }
  }
}

// All 32 lanes have to be at one instruction.
void WarpMasks::on_matrix_meeting(const engine::Block& block, const engine::WarpMeeting& meeting,
                                  SiteCache& sites) {
  const engine::WarpMeeting::Party& first = meeting.parties[0];
  LaneMask lanes = 0;
  for (const auto& party : meeting.parties) lanes |= party.op == first.op ? party.lanes : 0;
  if (lanes == engine::kAllLanes) return;
  const Site site = sites.of(meeting.gang.frames[first.frame], first.op);
  // The same lanes are missing from the matrix instructions that follow, for the same reason.
  tally_.note({Site::None, Site::None, lanes}, 1, [&] {
    const uint32_t warp = meeting.gang.first_warp + meeting.warp;
    const uint64_t threads = launch_.launch.config().block.count();
    report::Finding finding{
        .kind = report::Kind::Barrier,
        .message = "a matrix instruction needs its whole warp, and lacks " + lanes_text(~lanes),
        .places = {launch_.place(report::Role::Barrier, "called", site,
                                 {block.rank, warp * engine::kLanes + std::countr_zero(lanes)})},
        .notes = {(meeting.gang.live[meeting.warp] & ~lanes) == 0
                      ? "they have exited"
                      : "they took another way; a GPU may hang here"},
        .help =
            "all 32 lanes work on one tile together: choose it, and test its bounds, by the "
            "warp's number (threadIdx.x / 32) and not by the thread's"};
    if (threads < (warp + 1) * engine::kLanes) {
      finding.notes = {fmt::format("the block has {} threads, so this warp is not whole", threads)};
      finding.help =
          "all 32 lanes work on one tile together: give each block a multiple of 32 threads";
    }
    return finding;
  });
}

void WarpMasks::on_meeting(const engine::Block& block, const engine::WarpMeeting& meeting,
                           SiteCache& sites) {
  const uint32_t warp = meeting.gang.first_warp + meeting.warp;
  if (meeting.parties[0].op->instruction->opcode == Opcode::WarpSync &&
      meeting.parties[0].op->instruction->mode == ir::Mode::Uniform) {
    return on_matrix_meeting(block, meeting, sites);
  }
  const LaneMask mask = meeting.members;
  Dissent dissent;
  if (const auto node = dissents_.extract({block.rank, warp, mask})) dissent = node.mapped();
  const LaneMask unnamed = meeting.lanes & ~mask;
  const LaneMask dissenting = dissent.lanes & ~meeting.lanes;
  const LaneMask absent = mask & meeting.gang.live[meeting.warp] & ~meeting.lanes;
  if ((unnamed | dissenting | absent) == 0) return;

  const uint32_t lane = std::countr_zero(unnamed != 0 ? unnamed : meeting.lanes);
  const auto& party = *std::ranges::find_if(
      meeting.parties, [&](const auto& one) { return (one.lanes >> lane & 1) != 0; });
  const Site site = sites.of(meeting.gang.frames[party.frame], party.op);
  tally_.note({site, Site::None, 0}, 1, [&] {
    return mask_finding(
        launch_, site, {block.rank, warp * engine::kLanes + lane},
        {party.op->instruction->opcode, mask, unnamed, dissenting, dissent.mask, absent});
  });
}

}  // namespace wg::check
