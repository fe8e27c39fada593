#include "check/progress/whereabouts.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "check/progress/lock_holders.h"
#include "check/progress/loop_trace.h"
#include "device/services/diagnosis.h"
#include "engine/phase_barrier.h"
#include "report/wording.h"

namespace wg::check {
namespace {

using engine::Block;
using engine::CodePlace;
using engine::Path;
using report::Role;

constexpr size_t kMostCrowds = 6;

// Threads that do the same thing at the same place.
struct Crowd {
  enum class Deed : uint8_t { Polls, Loops, WaitsForWarp, WaitsAtBarrier, Runs };

  Deed deed = Deed::Runs;
  Site site = Site::None;
  Block* block = nullptr;  // These three are of its first thread.
  engine::ThreadId first;
  const ThreadTrace* trace = nullptr;
  uint64_t threads = 0;
};
using Deed = Crowd::Deed;

void add_path(const LaunchScene& launch, Block& block, const engine::Gang& gang, const Path& path,
              const LoopTrace* trace, std::vector<Crowd>& crowds) {
  Site parked = Site::None;
  for (uint32_t warp = 0; warp < engine::kGangWarps; ++warp) {
    for (const uint32_t lane : engine::SetBits(path.lanes[warp])) {
      const engine::ThreadId id{block.rank, (gang.first_warp + warp) * engine::kLanes + lane};
      if (parked == Site::None) {
        parked =
            launch.site_of(engine::ThreadView(launch.launch.context(), block, id.thread).stack());
      }
      Crowd one{Deed::Runs, parked, &block, id, trace != nullptr ? trace->thread(id) : nullptr};
      if (path.state == Path::State::AtBarrier) one.deed = Deed::WaitsAtBarrier;
      if (path.state == Path::State::AtWarpSync) one.deed = Deed::WaitsForWarp;
      if (one.trace != nullptr && one.trace->repeats) {
        const bool polls = one.trace->poll.is_wait();
        one.deed = polls ? Deed::Polls : Deed::Loops;
        one.site = polls ? one.trace->poll.site : one.trace->loop;
      }
      auto crowd = std::ranges::find_if(crowds, [&](const Crowd& known) {
        return known.deed == one.deed && known.site == one.site;
      });
      if (crowd == crowds.end()) crowd = crowds.insert(crowd, one);
      one.threads = ++crowd->threads;
      if (crowd->block == &block && id.thread < crowd->first.thread) *crowd = one;
    }
  }
}

std::vector<Crowd> find_crowds(const LaunchScene& launch, std::span<Block* const> blocks,
                               const LoopTrace* trace) {
  std::vector<Crowd> crowds;
  for (Block* block : blocks) {
    for (const engine::Gang& gang : block->gangs) {
      for (const Path& path : gang.paths) add_path(launch, *block, gang, path, trace, crowds);
    }
  }
  std::ranges::sort(crowds, {}, [](const Crowd& crowd) {
    return std::tuple(crowd.deed, crowd.first.block, crowd.first.thread);
  });
  crowds.resize(std::min(crowds.size(), kMostCrowds));
  return crowds;
}

Block* block_of_fault(const LaunchScene& launch) {
  const std::vector<Block*> blocks = launch.launch.resident_blocks();
  return *std::ranges::find(blocks, launch.launch.fault().thread.block, &Block::rank);
}

// Unless the finding has that place. A mere instruction adds nothing to a call on the same line.
void add_place(const LaunchScene& launch, report::Finding& finding, Role role, std::string what,
               Site site, engine::ThreadId thread) {
  report::Place place = launch.place(role, std::move(what), site, thread);
  const auto covers = [&](const report::Place& known) {
    if (role != Role::Instruction) return known.frames == place.frames && known.what == place.what;
    return known.frames.size() >= place.frames.size() &&
           std::equal(place.frames.rbegin(), place.frames.rend(), known.frames.rbegin());
  };
  if (std::ranges::none_of(finding.places, covers)) finding.places.push_back(std::move(place));
}

void add_waiters(const LaunchScene& launch, const Crowd& crowd, report::Finding& finding) {
  const char* where = crowd.deed == Deed::WaitsAtBarrier ? "at a barrier" : "for their warp";
  const char* whose = crowd.threads == 1 ? "" : ", led";
  add_place(launch, finding, Role::Wait,
            fmt::format("wait of {} {}{}", report::counted(crowd.threads, "thread"), where, whose),
            crowd.site, crowd.first);
}

void add_holder(const LaunchScene& launch, const LockHolders::Holder& holder,
                report::Finding& finding) {
  add_place(launch, finding, Role::Origin, "lock taken", holder.site, holder.thread);
  const std::vector<Block*> blocks = launch.launch.resident_blocks();
  const auto block = std::ranges::find(blocks, holder.thread.block, &Block::rank);
  using State = engine::ThreadView::State;
  const State state =
      block == blocks.end()
          ? State::Exited
          : engine::ThreadView(launch.launch.context(), **block, holder.thread.thread).state();
  finding.notes.push_back(fmt::format("the thread that holds the lock {}",
                                      state == State::Exited  ? "has exited"
                                      : state == State::Ready ? "spins too"
                                                              : "waits for other threads"));
  finding.help =
      "release the lock on every path, take locks in one order, and hold none across a barrier";
}

const char* help_for_wait(const Poll& poll, const engine::MemoryObject& object) {
  if (poll.is_phase_barrier) {
    return "the count that the barrier was initialised with must be the number of arrivals in each "
           "phase; a thread that leaves early must call arrive_and_drop()";
  }
  if (object.host_visible) {
    return "if the host is to write the awaited value, it must do so before it waits for the "
           "device";
  }
  return "check that some thread writes the awaited value, and is not itself waiting for these";
}

void explain_phase(const engine::MemoryObject& object, engine::Address address, const Crowd& crowd,
                   report::Finding& finding) {
  const auto& barrier =
      *reinterpret_cast<engine::PhaseBarrier*>(object.data + (address - object.base));
  const int64_t bytes = barrier.bytes;
  const uint32_t pending = barrier.pending;
  const uint32_t expected = barrier.expected;
  std::string lacks = fmt::format("has had {} of its {} arrivals", expected - pending, expected);
  if (bytes > 0) lacks += fmt::format(", and awaits {} more bytes", bytes);
  if (bytes < 0) lacks += fmt::format(", and {} more bytes than it was told to expect", -bytes);
  const engine::Dim3 place = crowd.block->place;
  finding.notes.push_back(
      fmt::format("in block ({},{},{}) the phase of parity {} at offset {} of {} {}", place.x,
                  place.y, place.z, barrier.phase & 1, address - object.base, object.name, lacks));
  if (bytes == 0 && pending == expected) {
    finding.help = fmt::format(
        "nobody has arrived in this phase, so check the wait's parity: {} would let it pass. It is "
        "0 for the first phase and flips with each, and a wait for a buffer that starts out free "
        "begins with 1. If it is right, see why the threads that are to arrive do not",
        barrier.phase ^ 1);
  } else if (bytes != 0 && pending == 0) {
    finding.help =
        "the bytes given to expect_tx must be all that the phase's copies bring; a tensor copy "
        "brings its whole box, even past the tensor's edge";
  }
}

// A lock may hold -1, whose bits are those of a NaN too.
bool swaps_a_nan(const LaunchScene& launch, const Poll& poll) {
  const ir::Instruction& access = launch.scene.sites.stack(poll.site).front().get();
  if (access.combine != ir::Combine::CompareSwap || poll.value == -1) return false;
  return ir::bytes_of(access.type) == sizeof(double)
             ? std::isnan(std::bit_cast<double>(poll.value))
             : std::isnan(std::bit_cast<float>(static_cast<int32_t>(poll.value)));
}

void add_pollers(const LaunchScene& launch, const Crowd& crowd, const LockHolders& locks,
                 report::Finding& finding) {
  const Poll& poll = crowd.trace->poll;
  const engine::MemoryObject object =
      engine::nearest_object(launch.launch.context(), *crowd.block, poll.address, 0).value();
  const bool is_shared = object.space == ir::Space::Shared;
  const std::string name = is_shared ? object.name : launch.scene.name_of(object);
  const std::string text = fmt::format(
      "{} spin{} on offset {} of {}, {}", report::counted(crowd.threads, "thread"),
      crowd.threads == 1 ? "s" : "", poll.address - object.base, name,
      poll.is_phase_barrier ? "whose phase never ends" : fmt::format("which stays {}", poll.value));
  add_place(launch, finding, Role::Wait, kPolled, poll.site, crowd.first);
  add_place(launch, finding, Role::Instruction, "repeated", crowd.trace->loop, crowd.first);
  if (finding.message.empty()) {
    finding.message = "endless wait: " + text;
    finding.help = help_for_wait(poll, object);
  } else {
    finding.notes.push_back(text);
  }
  if (poll.is_phase_barrier && is_shared) explain_phase(object, poll.address, crowd, finding);
  if (swaps_a_nan(launch, poll)) {
    finding.notes.emplace_back("those are the bits of a NaN, which does not equal itself");
    finding.help = "let the loop around atomicCAS compare the bits, as integers";
    return;
  }
  if (!poll.takes_lock || poll.value == 0) return;
  if (const auto holder = locks.find(poll.address, crowd.first.block)) {
    add_holder(launch, *holder, finding);
  }
}

// The jump that closes the innermost loop around the stack's first place that is in one.
std::optional<Site> enclosing_loop(const LaunchScene& launch, std::vector<CodePlace> stack) {
  for (; !stack.empty(); stack.erase(stack.begin())) {
    const std::vector<engine::Op>& ops = launch.launch.context().code_of(stack[0].function->id).ops;
    const auto here = std::ranges::find(ops, stack[0].instruction, &engine::Op::origin);
    const auto jump = std::find_if(here, ops.end(), [&](const engine::Op& op) {
      return op.instruction->opcode == ir::Opcode::Branch &&
             std::min(op.details[0], op.details[1]) <= here - ops.begin();
    });
    if (jump == ops.end()) continue;
    stack[0].instruction = jump->origin;
    return launch.site_of(stack);
  }
  return std::nullopt;
}

}  // namespace

report::Finding describe_spin(const LaunchScene& launch, const LoopTrace& trace,
                              const LockHolders& locks) {
  report::Finding finding{.kind = report::Kind::Hang};
  for (const Crowd& crowd : find_crowds(launch, launch.launch.resident_blocks(), &trace)) {
    if (crowd.deed == Deed::Polls) {
      add_pollers(launch, crowd, locks, finding);
    } else if (crowd.deed == Deed::Loops) {
      add_place(launch, finding, Role::Wait, "repeated", crowd.site, crowd.first);
      if (!finding.message.empty()) continue;
      finding.message = fmt::format("endless loop in {}: nothing that decides its end ever changes",
                                    report::counted(crowd.threads, "thread"));
      finding.help =
          "check that the loop changes its condition; if it waits for a flag, make that volatile "
          "or atomic, or the compiler reads it only once";
    } else {
      add_waiters(launch, crowd, finding);
    }
  }
  return finding;
}

report::Finding describe_deadlock(const LaunchScene& launch) {
  report::Finding finding = device::to_finding(device::diagnose(launch.launch.fault()));
  const engine::Membership& cluster = block_of_fault(launch)->cluster;
  for (const Crowd& crowd :
       find_crowds(launch, std::span(cluster.blocks).first(cluster.size), nullptr)) {
    add_waiters(launch, crowd, finding);
  }
  return finding;
}

report::Finding describe_runaway(const LaunchScene& launch) {
  const engine::Fault& fault = launch.launch.fault();
  report::Finding finding{
      .kind = report::Kind::Hang,
      .message = fault.detail,
      .help = "check the loop's condition, or raise the limit if the kernel is merely slow"};
  add_place(launch, finding, Role::Instruction, "reached", launch.site_of(fault.stack),
            fault.thread);
  if (const std::optional<Site> loop = enclosing_loop(launch, fault.stack)) {
    add_place(launch, finding, Role::Instruction, "repeated", *loop, fault.thread);
  }
  for (const Crowd& crowd : find_crowds(launch, std::array{block_of_fault(launch)}, nullptr)) {
    if (crowd.deed != Deed::Runs) add_waiters(launch, crowd, finding);
  }
  return finding;
}

}  // namespace wg::check
