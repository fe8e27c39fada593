// A field of a reply is a row: numbers in hexadecimal, and perhaps a text, with spaces between.
#include "debug/view_requests.h"

#include <fmt/core.h>

#include <algorithm>

#include "debug/gpu/device_control.h"
#include "debug/remote/hex.h"
#include "debug/symbols/source_name.h"
#include "device/architecture.h"
#include "error/error.h"
#include "wire/device_identity.h"

namespace wg::debug {
namespace {

using Rows = std::vector<std::string>;
using BlockState = engine::Launch::BlockState;

// A table may run lagging warps for this many instructions, and bring up this many threads.
constexpr uint64_t kSurveyInstructions = 2'000'000;
constexpr uint64_t kSurveyThreads = 1 << 14;
constexpr uint64_t kMostGridCells = 1 << 16;

std::string row(std::initializer_list<uint64_t> numbers, std::string_view text = {}) {
  std::string line;
  for (const uint64_t number : numbers) line += fmt::format("{:x} ", number);
  return line.append(text);
}

// As cuda-gdb names it, where hardware has such an exception.
std::string_view exception_name(engine::Fault::Kind kind) {
  using Kind = engine::Fault::Kind;
  switch (kind) {
    case Kind::Misaligned:
      return "Warp Misaligned Address";
    case Kind::WrongSpace:
      return "Warp Invalid Address Space";
    case Kind::StackOverflow:
      return "Warp User Stack Overflow";
    case Kind::BadJump:
      return "Warp Invalid PC";
    case Kind::Trap:
    case Kind::Unsupported:
      return "Warp Illegal Instruction";
    case Kind::Stopped:
      return "Warp Assert";
    case Kind::Deadlock:
    case Kind::AbsentLanes:
      return "Deadlock";
    default:
      return "Warp Illegal Address";
  }
}

// A block in one word and one place.
struct BlockStanding {
  enum class State : uint8_t { Waiting, Running, Diverged, AtBarrier, Done };

  State state = State::Waiting;
  Address pc = 0;

  bool operator==(const BlockStanding&) const = default;
};

// Its place is the shown thread's, or else that of the lanes which have got furthest.
BlockStanding standing_of(LaunchDriver& driver, uint64_t block) {
  using State = BlockStanding::State;
  LaunchDriver::SurveyBudget nothing;
  const std::vector<LaunchDriver::LaneGroup> groups = driver.survey(block, nothing);
  if (groups.empty()) return {State::Done};
  const auto waits = [](const auto& each) {
    return each.state != engine::ThreadView::State::Ready;
  };
  const bool has_parted =
      std::ranges::adjacent_find(groups, {}, &LaunchDriver::LaneGroup::warp) != groups.end();
  const std::optional<ThreadPicture> shown = driver.picture();
  return {has_parted                           ? State::Diverged
          : std::ranges::any_of(groups, waits) ? State::AtBarrier
                                               : State::Running,
          shown && driver.shown()->block == block
              ? shown->pc()
              : std::ranges::max(groups, {}, &LaunchDriver::LaneGroup::pc).pc};
}

class Views {
 public:
  Views(std::span<const std::string> fields, const ImageCatalog& catalog, DeviceControl& device)
      : fields_(fields), catalog_(catalog), access_(device) {}

  // -> architecture, multiprocessors, warps in each, whether the process has a context, name.
  [[nodiscard]] Rows device() const {
    const auto all = device::architectures();
    const device::Architecture& found = *std::find_if(
        all.begin(), all.end() - 1,
        [&](const device::Architecture& each) { return each.number >= catalog_.architecture(); });
    return {row({found.number, static_cast<uint64_t>(found.multiprocessors),
                 static_cast<uint64_t>(found.threads_per_multiprocessor) / engine::kLanes,
                 access_.memory().is_attached()},
                device::describe(found).name)};
  }

  // -> for each device that the process sees: its PCI bus.
  [[nodiscard]] Rows buses() const {
    Rows rows;
    for (const int32_t id : access_.memory().device_ids())
      rows.push_back(row({static_cast<uint64_t>(wire::pci_bus_of(id))}, ""));
    return rows;
  }

  // -> for each launch: its number, its kernel's address, the multiprocessors, how many blocks they
  // hold, the sizes of grid and block, the shown thread, its device, one more than the number of
  // its parent or else 0, whether it has clusters, their size, and the name of its fault, if it has
  // one.
  [[nodiscard]] Rows launches() const {
    Rows rows;
    for (const DeviceControl::DrivenLaunch& each : access_.launches()) {
      if (each.abandoned) continue;
      const engine::Launch& launch = each.driver.launch();
      const engine::LaunchConfig& config = launch.config();
      const engine::ThreadId thread = launch.has_failed()
                                          ? launch.fault().thread
                                          : each.driver.shown().value_or(engine::ThreadId{});
      rows.push_back(
          row({each.number, each.driver.image().begin_of(launch.kernel().entry()),
               config.multiprocessors, config.resident_blocks, config.grid.x, config.grid.y,
               config.grid.z, config.block.x, config.block.y, config.block.z, thread.block,
               thread.thread, static_cast<uint64_t>(device::standing_of(launch).device),
               each.parent ? *each.parent + 1 : 0, config.has_clusters, config.cluster.x,
               config.cluster.y, config.cluster.z},
              launch.has_failed() ? exception_name(launch.fault().kind) : ""));
    }
    return rows;
  }

  // launch -> the blocks that hardware would hold: what is left of the shown thread's wave, and
  // then any other that is under way.
  [[nodiscard]] Rows blocks() const {
    const LaunchDriver& driver = launch_at(0).driver;
    const engine::Launch& launch = driver.launch();
    const uint64_t wave = launch.config().resident_blocks;
    const uint64_t first = driver.shown().value_or(engine::ThreadId{}).block / wave * wave;
    const uint64_t end = std::min(first + wave, launch.config().grid.count());
    Rows rows;
    for (uint64_t block = first; block < end; ++block) {
      if (launch.block_state(block) != BlockState::Finished) rows.push_back(row({block}));
    }
    for (const uint64_t block : driver.started_blocks()) {
      if (block < first || block >= end) rows.push_back(row({block}));
    }
    return rows;
  }

  // launch, blocks -> for the lanes of a warp that are together: block, warp, lanes, pc, state.
  [[nodiscard]] Rows lanes() const {
    LaunchDriver& driver = launch_at(0).driver;
    const engine::LaunchConfig& config = driver.launch().config();
    LaunchDriver::SurveyBudget budget{kSurveyInstructions, kSurveyThreads};
    Rows rows;
    for (size_t at = 1; at < fields_.size(); ++at) {
      const uint64_t block = number(at);
      if (block >= config.grid.count()) throw MalformedPacket();
      for (const LaunchDriver::LaneGroup& group : driver.survey(block, budget)) {
        rows.push_back(
            row({block, group.warp, group.lanes, group.pc, static_cast<uint64_t>(group.state)}));
      }
    }
    return rows;
  }

  // launch, first block, count, step -> for each run of those blocks that stand alike: its length,
  // their state and their pc. This runs nothing.
  [[nodiscard]] Rows grid() const {
    LaunchDriver& driver = launch_at(0).driver;
    const engine::LaunchConfig& config = driver.launch().config();
    const uint64_t wave =
        driver.shown().value_or(engine::ThreadId{}).block / config.resident_blocks;
    const uint64_t step = number(3);
    std::optional<BlockStanding> presumed;
    std::vector<std::pair<uint64_t, BlockStanding>> runs;
    uint64_t left = std::min(number(2), kMostGridCells);
    for (uint64_t block = number(1); left-- > 0 && block < config.grid.count(); block += step) {
      const BlockState state = driver.launch().block_state(block);
      BlockStanding standing;
      if (state == BlockState::Finished) {
        standing.state = BlockStanding::State::Done;
      } else if (state == BlockState::Resident) {
        standing = standing_of(driver, block);
      } else if (block / config.resident_blocks <= wave) {
        standing = presumed ? *presumed : presumed.emplace(standing_of(driver, block));
      }
      if (runs.empty() || runs.back().second != standing) runs.emplace_back(0, standing);
      ++runs.back().first;
    }
    Rows rows;
    for (const auto& [length, standing] : runs) {
      rows.push_back(row({length, static_cast<uint64_t>(standing.state), standing.pc}));
    }
    return rows;
  }

  // launch, block, thread. The focus goes there.
  [[nodiscard]] Rows focus_on() const {
    DeviceControl::DrivenLaunch& launch = launch_at(0);
    launch.driver.switch_focus(thread_at(1, launch.driver));
    access_.show(launch);
    return {};
  }

  // launch, block, thread -> whether it has its arguments yet. gdb sees it, but the focus stays.
  [[nodiscard]] Rows peek() const {
    DeviceControl::DrivenLaunch& launch = launch_at(0);
    if (!launch.driver.show(thread_at(1, launch.driver))) throw InputError("The thread has ended.");
    access_.show(launch);
    const CodeImage& image = launch.driver.image();
    const ir::Function& kernel = launch.driver.launch().kernel().entry();
    const Address pc = launch.driver.picture()->pc();
    const Address body = image.address_of({&kernel, image.prologue_end(kernel)});
    return {row({pc < image.begin_of(kernel) || pc >= body})};
  }

  // an expression's code, then warps and their lanes -> the thread and the value, for those of the
  // shown block that have their arguments, and are as deep in calls as the shown thread.
  [[nodiscard]] Rows values() const {
    if (access_.launch() == nullptr || fields_.empty()) throw MalformedPacket();
    LaunchDriver& driver = access_.launch()->driver;
    const std::string code = from_hex(fields_[0]);
    Rows rows;
    for (size_t at = 1; at < fields_.size(); at += 2) {
      for (const uint32_t lane : engine::SetBits(static_cast<engine::LaneMask>(number(at + 1)))) {
        const uint64_t thread = number(at) * engine::kLanes + lane;
        const std::optional<ThreadPicture> picture = driver.picture_of_peer(thread);
        if (const auto value = picture ? evaluate_number(code, *picture) : std::nullopt) {
          rows.push_back(row({thread, *value}));
        }
      }
    }
    return rows;
  }

  // whether to stop at each kernel's entry, whether to announce launches.
  [[nodiscard]] Rows launch_events() const {
    access_.events().stop_at_entry = number(0) != 0;
    access_.events().announce = number(1) != 0;
    return {};
  }

  // -> each live object's address, size and name.
  [[nodiscard]] Rows allocations() const {
    Rows rows;
    for (const engine::MemoryObject& object : access_.memory().live_objects()) {
      rows.push_back(row({object.base, object.size}, object.name));
    }
    return rows;
  }

  // -> the address, size and name of each of the shown kernel's shared variables, after the offset
  // that it would have on hardware.
  [[nodiscard]] Rows shared() const {
    Rows rows;
    if (access_.launch() == nullptr) return rows;
    const engine::Launch& launch = access_.launch()->driver.launch();
    for (const engine::SharedVariable& each : launch.kernel().shared_variables()) {
      const ir::Variable& variable = *each.variable;
      const std::string name = "::" + ir::demangle(variable.name);  // After its function's.
      rows.push_back(
          row({each.offset(), engine::kSharedWindow + each.address,
               variable.is_dynamic ? launch.config().dynamic_shared_bytes : variable.size},
              name.substr(name.rfind("::") + 2)));
    }
    return rows;
  }

  // -> the names of the __managed__ variables.
  [[nodiscard]] Rows managed() const {
    Rows rows;
    for (uint32_t id = 0; const CodeImage* image = catalog_.find(id); ++id) {
      for (const ir::Variable& variable : image->module().variables()) {
        if (variable.is_managed) rows.push_back(SourceName::of(variable.name).qualified());
      }
    }
    return rows;
  }

  // pc -> the address of its function, and then the text of each instruction.
  [[nodiscard]] Rows listing() const {
    const auto [begin, function] = function_at(number(0));
    if (function == nullptr) return {};
    Rows rows = {row({begin})};
    std::string_view last;
    for (const ir::Instruction& instruction : function->body) {
      // A statement may have become several instructions.
      rows.emplace_back(instruction.text.data() == last.data() ? "" : instruction.text);
      last = instruction.text;
      for (const ir::Operand& source : instruction.sources) {
        if (source.kind != ir::Operand::Kind::Label) continue;
        rows.back() += fmt::format(" <+{}>", source.index * kInstructionBytes);
      }
    }
    return rows;
  }

  // pc -> for each of its function's registers: its place in the frame, its type and its name.
  [[nodiscard]] Rows registers() const {
    const ir::Function* function = function_at(number(0)).second;
    Rows rows;
    for (uint32_t index = 0; function != nullptr && index < function->registers.size(); ++index) {
      const ir::Register& each = function->registers[index];
      if (each.name.empty()) continue;
      rows.push_back(
          row({register_offset(index)}, fmt::format("{} {}", ir::name_of(each.type), each.name)));
    }
    return rows;
  }

 private:
  [[nodiscard]] uint64_t number(size_t index) const {
    if (index >= fields_.size()) throw MalformedPacket();
    return parse_hex(fields_[index]);
  }

  [[nodiscard]] DeviceControl::DrivenLaunch& launch_at(size_t index) const {
    for (DeviceControl::DrivenLaunch& each : access_.launches()) {
      if (!each.abandoned && each.number == number(index)) return each;
    }
    throw InputError(fmt::format("Kernel {} is not running.", number(index)));
  }

  [[nodiscard]] engine::ThreadId thread_at(size_t index, const LaunchDriver& driver) const {
    const engine::LaunchConfig& config = driver.launch().config();
    if (number(index) >= config.grid.count() || number(index + 1) >= config.block.count()) {
      throw MalformedPacket();
    }
    return {number(index), static_cast<uint32_t>(number(index + 1))};
  }

  // With the address at which it begins.
  [[nodiscard]] std::pair<Address, const ir::Function*> function_at(Address pc) const {
    for (uint32_t id = 0; const CodeImage* image = catalog_.find(id); ++id) {
      if (pc < image->begin() || pc >= image->end()) continue;
      for (ptx::UnitId unit = 0; unit < image->unit_count(); ++unit) {
        for (const ir::Function* function : image->functions(unit)) {
          const Address begin = image->begin_of(*function);
          if (pc >= begin && pc < image->end_of(*function)) return {begin, function};
        }
      }
    }
    return {0, nullptr};
  }

  std::span<const std::string> fields_;
  const ImageCatalog& catalog_;
  DeviceControl::Access access_;
};

constexpr std::pair<std::string_view, Rows (Views::*)() const> kVerbs[] = {
    {"device", &Views::device},
    {"buses", &Views::buses},
    {"launches", &Views::launches},
    {"blocks", &Views::blocks},
    {"lanes", &Views::lanes},
    {"grid", &Views::grid},
    {"focus-on", &Views::focus_on},
    {"peek", &Views::peek},
    {"values", &Views::values},
    {"launch-events", &Views::launch_events},
    {"allocations", &Views::allocations},
    {"shared", &Views::shared},
    {"managed", &Views::managed},
    {"listing", &Views::listing},
    {"registers", &Views::registers},
};

}  // namespace

std::optional<Rows> answer_view_request(std::string_view verb, std::span<const std::string> fields,
                                        const ImageCatalog& catalog, DeviceControl& device) {
  for (const auto& [name, answer] : kVerbs) {
    if (name == verb) return (Views(fields, catalog, device).*answer)();
  }
  return std::nullopt;
}

}  // namespace wg::debug
