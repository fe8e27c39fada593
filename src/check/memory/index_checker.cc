#include "check/memory/index_checker.h"

#include <fmt/core.h>

#include <bit>

#include "check/probe.h"
#include "check/tallied_launch.h"
#include "engine/per_lane.h"

namespace wg::check {
namespace {

class IndexProbe final : public Probe {
 public:
  explicit IndexProbe(const LaunchScene& launch) : tally(launch), launch_(launch) {
    wants_before = kOthers;
  }

  void before(const Step& step) override {
    if (step.instruction().opcode != ir::Opcode::StrayIndex) return;
    const ir::Instruction& written = step.executor().frame().code->function->body[step.op->origin];
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      const engine::LaneMask lanes = step.cursor.active[warp];
      if (lanes == 0) continue;
      // One statement may have several indices, and each of them several instructions.
      const uint64_t cause =
          std::hash<std::string_view>()(written.text) + written.has(ir::Flag::Drop);
      tally.note({step.site(), Site::None, cause}, std::popcount(lanes),
                 [&] { return describe(step, written, warp, std::countr_zero(lanes)); });
    }
  }

  Tally tally;

 private:
  report::Finding describe(const Step& step, const ir::Instruction& written, uint32_t warp,
                           uint32_t lane) const {
    const auto bits = engine::read_lane<uint32_t>(step.cursor, step.op->slots[0], warp, lane);
    const auto length = engine::read_lane<uint32_t>(step.cursor, step.op->slots[1], warp, lane);
    const int64_t index = ir::is_signed(written.type) ? int64_t{static_cast<int32_t>(bits)} : bits;
    const bool writes = written.has(ir::Flag::Drop);
    const char* verb = writes ? "write" : "read";
    return {.kind = report::Kind::OutOfBounds,
            .message = fmt::format("{} at index {} of {}, of length {}", verb, index, written.text,
                                   length),
            .places = {launch_.place(writes ? report::Role::Write : report::Role::Read, verb,
                                     step.site(), step.thread(warp, lane))},
            .help = "compare the index with the length first",
            .element = report::Element{index, length}};
  }

  const LaunchScene& launch_;
};

class IndexChecker final : public Checker {
 public:
  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override {
    const bool has_any = launch.is_chosen && launch.launch.kernel().may_run(ir::Opcode::StrayIndex);
    return has_any ? std::make_unique<TalliedLaunch<IndexProbe>>(launch) : nullptr;
  }
};

}  // namespace

std::unique_ptr<Checker> make_index_checker() { return std::make_unique<IndexChecker>(); }

}  // namespace wg::check
