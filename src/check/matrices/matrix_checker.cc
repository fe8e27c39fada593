// The rules that only matrix instructions have. Their accesses and meetings are checked as any are.
#include <fmt/core.h>

#include "check/matrices/group_fences.h"
#include "check/matrices/pending_sums.h"
#include "check/tallied_launch.h"
#include "engine/kernel.h"
#include "ir/matrix.h"

namespace wg::check {
namespace {

using ir::Opcode;
using report::Role;

// CUDA asks for this of a wmma matrix's address, if its lines are as long (Mode::Wide). Hopper
// needs only ir::kMatrixAlignment.
constexpr uint64_t kPromisedAlignment = 32;

// Where the lanes of a warp say that a wmma matrix lies.
struct MatrixPlace {
  bool lanes_agree = true;
  uint64_t address = 0;
  uint64_t stride = 0;
  // What those two should be multiples of.
  uint64_t alignment = 0;
  uint64_t unit = 0;

  enum class Flaw : uint8_t { None, Misaligned, Disputed, Tolerated };

  [[nodiscard]] Flaw flaw() const {
    if (!lanes_agree) return Flaw::Disputed;
    if (stride % unit != 0 || address % ir::kMatrixAlignment != 0) return Flaw::Misaligned;
    return address % alignment == 0 ? Flaw::None : Flaw::Tolerated;
  }
};

// It has no places yet.
report::Finding flaw_finding(const MatrixPlace& matrix) {
  if (!matrix.lanes_agree) {
    return {.kind = report::Kind::Barrier,
            .message = "the lanes of a warp give a matrix different addresses or strides",
            .help = "a warp loads or stores one matrix: compute its place from the warp's number"};
  }
  report::Finding finding{
      .kind = report::Kind::Misaligned,
      .message = fmt::format("a wmma matrix starts {} bytes past a multiple of {}",
                             matrix.address % matrix.alignment, matrix.alignment),
      .help =
          "CUDA asks for an address that is a multiple of 32 bytes, and a leading dimension "
          "that is one of 16; pad the matrix"};
  if (matrix.stride % matrix.unit != 0) {
    finding.message =
        fmt::format("the lines of a wmma matrix are {} bytes apart, which is no multiple of {}",
                    matrix.stride, matrix.unit);
  }
  if (matrix.flaw() == MatrixPlace::Flaw::Tolerated) {
    finding.severity = report::Severity::Warning;
    finding.notes = {"Hopper gives the right result all the same; another GPU need not"};
  }
  return finding;
}

class MatrixProbe final : public Probe {
 public:
  explicit MatrixProbe(const LaunchScene& launch)
      : tally(launch), launch_(launch), has_groups_(has_groups(launch.launch.kernel())) {
    wants_before = has_groups_ ? kEverything : kOthers;
  }

  static bool has_groups(const engine::Kernel& kernel) {
    return kernel.may_run(Opcode::MatrixRows);
  }

  void on_block_start(engine::Block& block) override {
    if (block.slot >= blocks_.size()) blocks_.resize(block.slot + 1);
    blocks_[block.slot].sums.clear();
    blocks_[block.slot].fences.clear();
  }

  void before(const Step& step) override {
    if (has_groups_) blocks_[step.block().slot].fences.before(step, launch_, tally);
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      if (step.cursor.active[warp] == 0) continue;
      if (step.instruction().opcode == Opcode::MatrixOrigin) check_origin(step, warp);
      if (has_groups_) check_sums(step, warp);
    }
  }

  Tally tally;

 private:
  struct BlockGroups {
    PendingSums sums;
    GroupFences fences;
  };

  report::Place place(const Step& step, uint32_t warp, Role role, std::string what) const {
    return launch_.place(role, std::move(what), step.site(),
                         step.thread(warp, std::countr_zero(step.cursor.active[warp])));
  }

  void check_sums(const Step& step, uint32_t warp) {
    const Site product = blocks_[step.block().slot].sums.before(step, warp);
    if (product == Site::None) return;
    tally.note({product, Site::None, 0}, 1, [&] {
      return report::Finding{
          .kind = report::Kind::Race,
          .message = "the result of a wgmma is used before it has been waited for",
          .places = {place(step, warp, Role::Use, "used"),
                     launch_.place(Role::Origin, "the product starts", product)},
          .notes = {"PTX leaves this undefined; ptxas may add the wait itself, which costs speed"},
          .help =
              "put wgmma.commit_group and then wgmma.wait_group before the use; the wait's number "
              "is how many of the newest groups may still be running"};
    });
  }

  void check_origin(const Step& step, uint32_t warp) {
    const uint64_t* addresses = step.cursor.row<uint64_t>(step.op->slots[0], warp);
    const uint64_t* strides = step.cursor.row<uint64_t>(step.op->slots[1], warp);
    const uint32_t leader = std::countr_zero(step.cursor.active[warp]);
    const bool is_wide = step.instruction().mode == ir::Mode::Wide;
    MatrixPlace matrix{.address = addresses[leader],
                       .stride = strides[leader],
                       .alignment = is_wide ? kPromisedAlignment : ir::kMatrixAlignment,
                       .unit = static_cast<uint64_t>(step.instruction().offset)};
    for (const uint32_t lane : engine::SetBits(step.cursor.active[warp])) {
      matrix.lanes_agree &= addresses[lane] == matrix.address && strides[lane] == matrix.stride;
    }
    if (matrix.flaw() == MatrixPlace::Flaw::None) return;
    tally.note({step.site(), Site::None, static_cast<uint64_t>(matrix.flaw())}, 1, [&] {
      report::Finding finding = flaw_finding(matrix);
      finding.places = {place(step, warp, Role::Instruction, "called")};
      return finding;
    });
  }

  const LaunchScene& launch_;
  const bool has_groups_;
  std::vector<BlockGroups> blocks_;
};

class MatrixChecker final : public Checker {
 public:
  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override {
    const engine::Kernel& kernel = launch.launch.kernel();
    const bool has_rules = kernel.may_run(Opcode::MatrixOrigin) || MatrixProbe::has_groups(kernel);
    if (launch.is_chosen && MatrixProbe::has_groups(kernel)) {
      launch.scene.sink.not_checked("writes to a wgmma's registers after its wgmma.fence");
    }
    return launch.is_chosen && has_rules ? std::make_unique<TalliedLaunch<MatrixProbe>>(launch)
                                         : nullptr;
  }
};

}  // namespace

std::unique_ptr<Checker> make_matrix_checker(Scene& /*scene*/) {
  return std::make_unique<MatrixChecker>();
}

}  // namespace wg::check
