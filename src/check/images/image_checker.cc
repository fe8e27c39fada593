#include "check/images/image_checker.h"

#include <fmt/core.h>

#include "check/probe.h"
#include "check/tallied_launch.h"
#include "device/services/diagnosis.h"
#include "engine/images/image_access.h"
#include "engine/images/image_operands.h"
#include "ir/image.h"

namespace wg::check {
namespace {

using engine::Fault;

report::Finding describe(const LaunchScene& launch, Fault fault, Site site,
                         engine::ThreadId thread) {
  Fault::Access& access = *fault.access;
  if (access.nearest) access.nearest->name = launch.scene.name_of(*access.nearest);
  report::Finding finding = device::to_finding(device::diagnose(fault));
  const bool reads = access.kind == engine::AccessKind::Read;
  finding.places = {launch.place(
      reads ? report::Role::Read : report::Role::Write,
      fault.kind == Fault::Kind::BadImage ? "use" : device::verb_of(access.kind), site, thread)};
  finding.memory = {"global", access.nearest ? access.nearest->name : "", access.address,
                    access.size};
  if (!access.nearest) return finding;
  if (fault.kind == Fault::Kind::OutsideImage)
    finding.notes.push_back("its texels are in " + access.nearest->name);
  if (fault.kind == Fault::Kind::OutOfBounds && !access.nearest->retired) {
    finding.help = "the texture's description gives it more memory than there is";
  }
  launch.scene.add_history(finding, access.nearest->base);
  return finding;
}

class ImageProbe final : public Probe {
 public:
  explicit ImageProbe(const LaunchScene& launch) : tally(launch), launch_(launch) {
    wants_before = kAccesses;
  }

  void before(const Step& step) override {
    if (!ir::is_on_image(step.instruction().opcode)) return;
    if (step.accesses[0].strays.any()) note_strays(step);
    if (step.instruction().opcode == ir::Opcode::Sample) check_type(step);
  }

  Tally tally;

 private:
  // One op's strays are counted with the first of them.
  void note_strays(const Step& step) {
    const engine::GangMask& strays = step.accesses[0].strays;
    uint32_t count = 0;
    for (const engine::LaneMask lanes : strays.warps) count += std::popcount(lanes);
    uint32_t warp = 0;
    while (strays[warp] == 0) ++warp;
    const uint32_t lane = std::countr_zero(strays[warp]);
    const Fault fault = engine::fault_of_texel(step.cursor, step.op, warp, lane);
    const Site site = step.site();
    tally.note({site, Site::None, static_cast<uint64_t>(fault.kind)}, count,
               [&] { return describe(launch_, fault, site, step.thread(warp, lane)); });
  }

  // A texture gives its own kind of number, whatever the instruction asks for.
  void check_type(const Step& step) {
    const bool wants_integers = step.instruction().type != ir::Type::F32;
    const size_t handle = step.instruction().results.size() + ir::SampleSources::kImage;
    engine::ImageOperands operands(step.cursor, step.op);
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      for (const uint32_t lane : engine::SetBits(step.cursor.active[warp])) {
        if (operands.choose(warp, lane) && operands.image().format.is_integer() != wants_integers)
          return note_wrong_type(step, step.thread(warp, lane), operands.image());
        if (step.op->slots[handle].is_uniform()) return;
      }
    }
  }

  void note_wrong_type(const Step& step, engine::ThreadId thread, const ir::Image& image) {
    tally.note({step.site(), step.site(), 0}, 1, [&] {
      const bool has_integers = image.format.is_integer();
      report::Finding finding{
          .kind = report::Kind::Api,
          .message = fmt::format("a texture that gives {} is fetched as {}",
                                 has_integers ? "integers" : "floats",
                                 has_integers ? "floats" : "integers"),
          .places = {launch_.place(report::Role::Read, "fetch", step.site(), thread)},
          .notes = {"the bits are not converted"},
          .help = "fetch the type that its format has; normalised integers are fetched as floats"};
      if (const auto texels = launch_.scene.process.objects().find(image.levels[0].address)) {
        finding.notes.push_back("its texels are in " + launch_.scene.name_of(*texels));
        launch_.scene.add_history(finding, texels->base);
      }
      return finding;
    });
  }

  const LaunchScene& launch_;
};

class ImageChecker final : public Checker {
 public:
  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override {
    using enum ir::Opcode;
    const engine::Kernel& kernel = launch.launch.kernel();
    const bool has_images =
        kernel.may_run(Sample) || kernel.may_run(TexelAddress) || kernel.may_run(ImageQuery);
    return has_images ? std::make_unique<TalliedLaunch<ImageProbe>>(launch) : nullptr;
  }
};

}  // namespace

std::unique_ptr<Checker> make_image_checker(Scene& /*scene*/) {
  return std::make_unique<ImageChecker>();
}

}  // namespace wg::check
