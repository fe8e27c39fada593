// Reports the instructions that make a NaN from numbers.
//
// Compilers compute both sides of a choice, and math functions make NaNs that they then replace. So
// a fresh NaN is only marked, and is reported when it leaves for global memory or is printed, or
// when something that the program derives from it does, or decides a branch or an address.
#include <cmath>
#include <cstring>

#include "check/marks/flow.h"
#include "check/marks/operands.h"
#include "check/nan/domain_errors.h"
#include "check/nan/matrix_nans.h"
#include "check/nan/numbers.h"
#include "check/tally.h"
#include "device/services/source_frames.h"

namespace wg::check {
namespace {

using engine::LaneMask;
using engine::SetBits;
using ir::Opcode;
using report::Role;

bool looks_at_values(Opcode opcode) {
  return ir::is_arithmetic(opcode) && opcode != Opcode::Move && opcode != Opcode::Select &&
         opcode != Opcode::Pack && opcode != Opcode::Unpack;
}

ir::Type source_type(const ir::Instruction& instruction) {
  return instruction.opcode == Opcode::Convert ? instruction.source_type : instruction.type;
}

bool reads_floats(const ir::Instruction& instruction) {
  return looks_at_values(instruction.opcode) && ir::is_float(source_type(instruction));
}

bool computes_float(const ir::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  return looks_at_values(opcode) && ir::is_float(instruction.type) && opcode != Opcode::Compare &&
         opcode != Opcode::Classify;
}

// In every format, a NaN's highest 16 bits have these five set. One that became fp8 is all ones.
bool holds_nan(Mark mark, uint64_t value) {
  constexpr uint64_t kExponent = 0x7c00;
  for (uint64_t bits = mark.bits & value; bits != 0; bits >>= 16) {
    if ((bits & kExponent) == kExponent || (bits & 0x7f) == 0x7f) return true;
  }
  return false;
}

// The program's own line, of those that lead to the site.
device::SourceFrame own_line(const Sites& sites, Site site) {
  const std::vector<device::SourceFrame> frames = device::source_frames(sites.stack(site));
  return frames[device::blamed_frame(frames)];
}

class NanFlow final : public Flow {
 public:
  NanFlow(const LaunchScene& launch, Origins& origins)
      : Flow(launch, origins, false, kArithmetic | kOthers) {}

  void before(const Step& step) override {
    const ir::Instruction& instruction = step.instruction();
    if (computes_float(instruction)) keep_overwritten(step);
    if (reads_floats(instruction) && registers(step).any()) drop_stale_marks(step);
    if (is_float_sum(instruction)) watch_infinite_addends(step);
    Flow::before(step);
    if (instruction.opcode == Opcode::MatrixMultiply) check_product(step);
  }

  void after(const Step& step) override {
    const ir::Instruction& instruction = step.instruction();
    if (computes_float(instruction)) check_results(step);
    if (is_float_sum(instruction)) check_sums(step);
    if (takes_library_nan(step)) check_constant(step);
    Flow::after(step);
  }

  Tally tally{launch_};

 private:
  // One element that an atomic adds an infinity to.
  struct Sum {
    Lane lane;
    const std::byte* cell = nullptr;
    uint32_t element = 0;
    double addend = 0;
  };

  static bool is_float_sum(const ir::Instruction& instruction) {
    return instruction.opcode == Opcode::Atomic && instruction.combine == ir::Combine::Add &&
           ir::is_float(instruction.type);
  }

  void keep_overwritten(const Step& step) {
    const engine::Slot* slots = step.op->slots;
    const std::span sources(slots + 1, step.instruction().sources.size());
    if (std::ranges::find(sources, slots[0]) == sources.end()) return;
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      const std::byte* row = step.cursor.row<std::byte>(slots[0], warp);
      if (step.instruction().type == ir::Type::F64) {
        std::memcpy(overwritten_[warp].data(), row, engine::kLongRowBytes);
      } else {
        std::memcpy(overwritten_[warp].data(), row, engine::kWordRowBytes);
      }
    }
  }

  // A math function may build its result from parts of a NaN, such as the sign.
  void drop_stale_marks(const Step& step) {
    RegisterMarks& own = registers(step);
    const ir::Instruction& instruction = step.instruction();
    for (const engine::Slot slot : std::span(step.op->slots + 1, instruction.sources.size())) {
      engine::GangMask stale = own.lanes(slot) & step.cursor.active;
      for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
        if (stale[warp] == 0) continue;
        stale[warp] &= ~nan_lanes(step.cursor.row<std::byte>(slot, warp), source_type(instruction));
        for (const uint32_t lane : SetBits(stale[warp])) {
          if (is_computed(own.get(slot, warp, lane).origin)) stale[warp] &= ~(1U << lane);
        }
      }
      own.clear(slot, stale);
    }
  }

  // As they were before the op ran.
  std::vector<double> operands(const Step& step, Lane at, uint32_t element) const {
    const ir::Instruction& instruction = step.instruction();
    const size_t size = instruction.type == ir::Type::F64 ? 8 : 4;
    std::vector<double> numbers;
    for (const engine::Slot slot : std::span(step.op->slots + 1, instruction.sources.size())) {
      const std::byte* row = slot == step.op->slots[0] ? overwritten_[at.warp].data()
                                                       : step.cursor.row<std::byte>(slot, at.warp);
      uint64_t bits = 0;
      std::memcpy(&bits, row + at.lane * size, size);
      numbers.push_back(number_in(bits, instruction.type, element));
    }
    return numbers;
  }

  void check_results(const Step& step) {
    const ir::Instruction& instruction = step.instruction();
    const engine::Slot result = step.op->slots[0];
    RegisterMarks& own = registers(step);
    const engine::GangMask marked = own.lanes(result) & step.cursor.active;
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      const LaneMask nans = step.cursor.active[warp] &
                            nan_lanes(step.cursor.row<std::byte>(result, warp), instruction.type);
      for (const uint32_t lane : SetBits(marked[warp] & ~nans)) {
        const Mark mark = own.get(result, warp, lane);
        if (is_computed(mark.origin)) continue;
        own.clear(result, engine::GangMask::of_warp(warp, 1U << lane));
        own.add(result, warp, lane, {mark.bits, swallowed(mark.origin, step.site(), instruction)});
      }
      if (instruction.opcode == Opcode::Convert) continue;
      for (const uint32_t lane : SetBits(nans & ~marked[warp])) check_maker(step, {warp, lane});
    }
  }

  void check_maker(const Step& step, Lane at) {
    const ir::Instruction& instruction = step.instruction();
    const engine::Slot result = step.op->slots[0];
    const uint64_t bits =
        lane_bits(step.cursor, result, engine::storage_of(instruction.type), at.warp, at.lane);
    const uint32_t width = ir::bits_of(instruction.type) / elements_of(instruction.type);
    Mark mark;
    for (uint32_t element = 0; element < elements_of(instruction.type); ++element) {
      if (!std::isnan(number_in(bits, instruction.type, element))) continue;
      const std::vector<double> numbers = operands(step, at, element);
      if (std::ranges::any_of(numbers, [](double one) { return std::isnan(one); })) continue;
      mark = {mark.bits | low_bits(width) << width * element,
              made(step, at, instruction.opcode, numbers)};
    }
    registers(step).add(result, at.warp, at.lane, mark);
  }

  void check_product(const Step& step) {
    RegisterMarks& own = registers(step);
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      if (step.cursor.active[warp] == 0) continue;
      for (const auto& [sum, opcode, numbers] : find_matrix_nans({step.cursor, step.op, warp})) {
        const engine::Slot result = step.op->slots[sum.operand];
        const uint64_t bits = own.get(result, warp, sum.lane).bits | sum.mask();
        own.add(result, warp, sum.lane, {bits, made(step, {warp, sum.lane}, opcode, numbers)});
      }
    }
    update_wants();
  }

  Origin made(const Step& step, Lane at, Opcode opcode, const std::vector<double>& numbers) {
    const Site site = step.site();
    const auto make = [&] {
      const std::string_view type = name_of(step.instruction().type);
      const bool is_atomic = step.instruction().opcode == Opcode::Atomic;
      return Source{
          .kind = Source::Kind::Nan,
          .place = launch_.place(Role::Origin, "NaN made", site, step.thread(at.warp, at.lane)),
          .subject = expression(opcode, numbers) + " makes a NaN (" + (is_atomic ? "atomic " : "") +
                     std::string(type) + ")",
          .help = nan_help(opcode, numbers)};
    };
    return made_.get(site, 0, [&] { return origins_.source(launch_, site, 0, make); });
  }

  void check_constant(const Step& step) {
    const ir::Type type = step.instruction().type;
    const engine::Slot result = step.op->slots[0];
    RegisterMarks& own = registers(step);
    const engine::GangMask unmarked = step.cursor.active.without(own.lanes(result));
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      const LaneMask nans = nan_lanes(step.cursor.row<std::byte>(result, warp), type);
      for (const uint32_t lane : SetBits(unmarked[warp] & nans)) {
        const Origin origin = domain_error(step, {warp, lane});
        if (origin == Origin::None) return;
        own.add(result, warp, lane, {low_bits(ir::bits_of(type)), origin});
      }
    }
  }

  Origin domain_error(const Step& step, Lane at) {
    const engine::CodePlace place{step.executor().frame().code->function, step.op->origin};
    const Site site = step.site();
    const auto make = [&] {
      return Source{
          .kind = Source::Kind::Nan,
          .place = launch_.place(Role::Origin, "NaN made", site, step.thread(at.warp, at.lane)),
          .subject = "a math function makes a NaN (" + std::string(name_of(place.get().type)) +
                     ") from an argument outside its domain",
          .help = "check the arguments; pow needs a whole exponent if its base is negative"};
    };
    return made_.get(site, place.instruction + 1, [&] {
      const bool is_error = follows_math_function(*launch_.launch.kernel().module().ir, place);
      return is_error ? origins_.source(launch_, site, 0, make) : Origin::None;
    });
  }

  static double cell_value(const Step& step, const Sum& sum) {
    uint64_t bits = 0;
    std::memcpy(&bits, sum.cell, step.accesses[0].size);
    return number_in(bits, step.instruction().type, sum.element);
  }

  // Only opposite infinities add up to a NaN.
  void watch_infinite_addends(const Step& step) {
    constexpr size_t kAddend = 3;
    const ir::Type type = step.instruction().type;
    sums_.clear();
    bool adds_nan = false;
    for (const engine::Piece& piece : step.accesses[0].pieces()) {
      for (const uint32_t lane : SetBits(piece.data == nullptr ? 0 : piece.mask())) {
        const uint64_t bits = lane_bits(step.cursor, step.op->slots[kAddend],
                                        engine::storage_of(type), piece.warp, lane);
        for (uint32_t element = 0; element < elements_of(type); ++element) {
          const Sum sum{{piece.warp, lane},
                        piece.data + (lane - piece.lane) * piece.stride,
                        element,
                        number_in(bits, type, element)};
          adds_nan |= std::isnan(sum.addend);
          if (std::isinf(sum.addend) && !std::isnan(cell_value(step, sum))) sums_.push_back(sum);
        }
      }
    }
    if (adds_nan) sums_.clear();
  }

  void check_sums(const Step& step) {
    for (const Sum& sum : sums_) {
      if (!std::isnan(cell_value(step, sum))) continue;
      report(made(step, sum.lane, Opcode::Add, {-sum.addend, sum.addend}), "stored", step.site(),
             step.thread(sum.lane.warp, sum.lane.lane));
    }
  }

  // For an instruction that takes a NaN and gives none. On the line that made it, that may be the
  // inside of a math function, which is attributed to its call. Those do not divide or take roots
  // exactly, unless they know that they may.
  Origin swallowed(Origin nan, Site site, const ir::Instruction& instruction) {
    return swallowed_.get(site, static_cast<uint32_t>(nan), [&] {
      const Sites& sites = launch_.scene.sites;
      const Site made_at = origins_.trail(nan).source->site;
      const ir::Instruction& maker = sites.stack(made_at).front().get();
      const bool is_exact =
          (maker.opcode == Opcode::Divide || maker.opcode == Opcode::SquareRoot) &&
          !maker.has(ir::Flag::Approximate);
      const device::SourceFrame here = own_line(sites, site);
      const bool is_programs = is_exact || (here.line != 0 && here != own_line(sites, made_at));
      return is_programs ? Flow::computed(nan, site, instruction) : Origin::None;
    });
  }

  // Whether a floating-point result is still a NaN is seen once it is there.
  Origin computed(Origin copied, Site site, const ir::Instruction& instruction) override {
    const bool keeps =
        computes_float(instruction) || is_float_sum(instruction) ||
        (instruction.opcode == Opcode::MatrixMultiply && ir::is_float(instruction.type));
    return keeps ? copied : swallowed(copied, site, instruction);
  }

  void on_use(Use use, Site site, engine::ThreadId thread, Origin origin) override {
    report(origin, use == Use::Printed ? "printed" : "used", site, thread);
  }

  void on_escape(const Step& step, Lane lane, Mark mark, uint64_t value) override {
    if (!is_computed(mark.origin) && !holds_nan(mark, value)) return;
    report(mark.origin, "stored", step.site(), step.thread(lane.warp, lane.lane));
  }

  void report(Origin origin, std::string_view how, Site site, engine::ThreadId thread) {
    const Origin root = reported_.get(site, static_cast<uint32_t>(origin), [&] {
      const bool is_first = origins_.claim(origin, static_cast<uint32_t>(site));
      return is_first ? origins_.trail(origin).root : Origin::None;
    });
    if (root == Origin::None) return;
    tally.note({site, Site::None, static_cast<uint32_t>(root)}, 1, [&] {
      const Origins::Trail trail = origins_.trail(origin);
      report::Finding finding{.kind = report::Kind::Nan,
                              .message = trail.source->subject,
                              .places = {trail.source->place},
                              .help = trail.source->help};
      if (is_computed(origin)) {
        finding.places.push_back(
            launch_.place(Role::Instruction, "the NaN is consumed", trail.computed));
      }
      const std::string what =
          is_computed(origin) ? "a value that depends on it is " : "the NaN is ";
      finding.places.push_back(launch_.place(Role::Use, what + std::string(how), site, thread));
      return finding;
    });
  }

  std::array<std::array<std::byte, engine::kLongRowBytes>, engine::kGangWarps> overwritten_;
  std::vector<Sum> sums_;
  Memo<Origin> made_;
  Memo<Origin> swallowed_;
  Memo<Origin> reported_;
};

class NanLaunch final : public LaunchChecker {
 public:
  NanLaunch(const LaunchScene& launch, Origins& origins) : launch_(launch), origins_(origins) {}

  Probe* add_probe() override { return &flows_.emplace_back(launch_, origins_); }
  void on_end(Ending /*ending*/) override {
    for (NanFlow& flow : flows_) flow.tally.flush(launch_);
  }

 private:
  const LaunchScene& launch_;
  Origins& origins_;
  std::deque<NanFlow> flows_;
};

class NanChecker final : public Checker {
 public:
  std::unique_ptr<LaunchChecker> on_launch(const LaunchScene& launch) override {
    if (!launch.is_chosen) return nullptr;
    return std::make_unique<NanLaunch>(launch, origins_);
  }

 private:
  Origins origins_;
};

}  // namespace

std::unique_ptr<Checker> make_nan_checker(Scene& /*scene*/) {
  return std::make_unique<NanChecker>();
}

}  // namespace wg::check
