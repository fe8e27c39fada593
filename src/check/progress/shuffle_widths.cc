#include "check/progress/shuffle_widths.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "engine/effects/collectives.h"

namespace wg::check {
namespace {

// The operand is (32 - width) << 8, with the lane at which the shuffle stops in its low byte.
std::optional<int32_t> bad_width(uint32_t operand, ir::Mode mode) {
  const int32_t width = 32 - (static_cast<int32_t>(operand) >> 8);
  const bool is_good =
      width <= 32 && width > 0 && std::has_single_bit(static_cast<uint32_t>(width));
  const uint32_t last_lane = mode == ir::Mode::Up ? 0 : 31;
  return is_good || (operand & 0xff) != last_lane ? std::nullopt : std::optional(width);
}

}  // namespace

void ShuffleWidths::before(const Step& step) {
  const ir::Instruction& instruction = step.instruction();
  if (instruction.opcode != ir::Opcode::Shuffle) return;
  const engine::Slot slot = step.op->slots[engine::CollectiveSlots::kC];
  if (slot.is_uniform() && !bad_width(*step.cursor.row<uint32_t>(slot, 0), instruction.mode))
    return;
  for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
    const uint32_t* operands = step.cursor.row<uint32_t>(slot, warp);
    for (const uint32_t lane : engine::SetBits(step.cursor.active[warp])) {
      if (const std::optional<int32_t> width = bad_width(operands[lane], instruction.mode)) {
        note(step.site(), step.thread(warp, lane), *width);
        break;
      }
    }
  }
}

void ShuffleWidths::note(Site site, engine::ThreadId thread, int32_t width) {
  const auto place = [&] { return launch_.place(report::Role::Barrier, "called", site, thread); };
  const auto is_cudas = [](const report::Frame& frame) {
    return frame.function.starts_with("__shfl");
  };
  const auto [known, is_new] = is_written_ptx_.try_emplace(site);
  if (is_new) {
    const std::vector<report::Frame> frames = place().frames;
    known->second = frames.front().line != 0 && std::ranges::none_of(frames, is_cudas);
  }
  if (known->second) return;
  tally_.note({site, site, 0}, 1, [&] {
    report::Finding finding{
        .kind = report::Kind::Barrier,
        .message = fmt::format(
            "the width of a shuffle is {}, which is no power of two from 1 to 32", width),
        .places = {place()},
        .help =
            "a warp has 32 lanes: round the width up to a power of two, and go through shared "
            "memory for more"};
    if (std::ranges::none_of(finding.places[0].frames, is_cudas)) {
      finding.severity = report::Severity::Warning;
      finding.notes = {"with no lines to go by, this may be inline PTX that means its mask"};
    }
    return finding;
  });
}

}  // namespace wg::check
