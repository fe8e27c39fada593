#include "check/races/race_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "device/services/source_frames.h"
#include "ir/cache_hints.h"
#include "report/frames.h"
#include "report/source_lines.h"
#include "report/wording.h"

namespace wg::check {
namespace {

using engine::AccessKind;
using Side = ThreadRace::Side;

bool is_atomic(const Side& side) { return side.manner.kind == AccessKind::Atomic; }

std::string deed_of(const Side& side) {
  return (side.is_bulk ? "bulk " : "") + name_of(side.manner);
}

// The line that the programmer would look at. 0 if it is not known.
uint32_t line_of(const Sites& sites, Site site) {
  const std::vector<device::SourceFrame> frames = device::source_frames(sites.stack(site));
  return frames.empty() ? 0 : frames[device::blamed_frame(frames)].line;
}

// Such as "shared `tile[33]`", or "element 5 of the cudaMalloc allocation".
std::string element_text(const ThreadRace& race, const std::string& name) {
  const uint64_t index = (race.address - race.object->base) / race.size;
  if (race.object->size == race.size) return name;
  if (race.later.is_bulk)
    return fmt::format("byte {} of {}", race.address - race.object->base, name);
  if (race.object->name.ends_with('`'))
    return fmt::format("{}[{}]`", name.substr(0, name.size() - 1), index);
  return fmt::format("element {} of {}", index, name);
}

class Describer {
 public:
  Describer(const ThreadRace& race, const LaunchScene& launch)
      : race_(race),
        launch_(launch),
        earlier_(race.earlier),
        later_(race.later),
        is_shared_(engine::space_of(race.address) == ir::Space::Shared) {}

  report::Finding describe() {
    const std::string name = race_.object ? launch_.scene.name_of(*race_.object) : "freed memory";
    element_ = race_.object ? element_text(race_, name) : name;
    finding_.memory = {is_shared_ ? "shared" : "global", name, race_.address, race_.size};
    if (race_.object && race_.object->size != race_.size && !later_.is_bulk) {
      finding_.element = {static_cast<int64_t>((race_.address - race_.object->base) / race_.size),
                          race_.object->size / race_.size};
    }
    // The order does not depend on the schedule, so that one cause is one finding.
    const bool swaps = std::pair(!earlier_.manner.writes(), line(earlier_)) >
                       std::pair(!later_.manner.writes(), line(later_));
    const Side& first = swaps ? later_ : earlier_;
    const Side& second = swaps ? earlier_ : later_;
    pair_ = pair_text(deed_of(first), deed_of(second));
    for (const Side* side : {&first, &second}) {
      finding_.places.push_back(
          launch_.place(role_of(side->manner), deed_of(*side), side->site, side->thread));
    }
    explain();
    name_missing_coordinate();
    soften();
    explain_index();
    if (race_.object && !is_shared_) launch_.scene.add_history(finding_, race_.object->base);
    return std::move(finding_);
  }

 private:
  [[nodiscard]] uint32_t line(const Side& side) const {
    return line_of(launch_.scene.sites, side.site);
  }

  // PTX has no types for arrays, so the index is the source's own only in a flat array of scalars.
  void explain_index() {
    const auto is_flat = [](report::Place place) {
      if (place.frames.empty()) return false;
      report::SourceLines().quote(place);
      const std::string& text = place.frames[report::blamed_frame(place.frames)].source;
      const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
      return has("[") && !has("].") && !has("][") && !has("_cast<") && !has("*)");
    };
    const bool is_scalar = ir::bytes_of(instruction_of(later_).type) == race_.size;
    if (!finding_.element || finding_.element->index == 0 ||
        (is_scalar && is_flat(finding_.places[0]) && is_flat(finding_.places[1]))) {
      return;
    }
    finding_.notes.push_back(fmt::format("the index counts items of {}, so that is byte {} of {}",
                                         report::counted(race_.size, "byte"),
                                         race_.address - race_.object->base, race_.object->size));
  }

  [[nodiscard]] std::string between() const {
    const uint32_t one = line(earlier_);
    const uint32_t other = line(later_);
    if (one == 0 || other == 0) return "between the two";
    if (one == other) return fmt::format("between the two accesses of line {}", one);
    return fmt::format("between lines {} and {}", std::min(one, other), std::max(one, other));
  }

  // In the text of the function that has both accesses.
  [[nodiscard]] bool has_barrier_between(uint32_t first, uint32_t last) const {
    const Sites& sites = launch_.scene.sites;
    const ir::Function* function = sites.stack(later_.site).front().function;
    if (function != sites.stack(earlier_.site).front().function) return false;
    for (engine::CodePlace place{function, 0}; place.instruction < function->body.size();
         ++place.instruction) {
      if (place.get().opcode != ir::Opcode::Barrier) continue;
      const std::vector<device::SourceFrame> frames = device::source_frames({&place, 1});
      const uint32_t at = frames.empty() ? 0 : frames[device::blamed_frame(frames)].line;
      if (first != 0 && at > first && at < last) return true;
    }
    return false;
  }

  [[nodiscard]] const ir::Instruction& instruction_of(const Side& side) const {
    return launch_.scene.sites.stack(side.site).front().get();
  }

  [[nodiscard]] bool is_swap(const Side& side) const {
    return instruction_of(side).combine == ir::Combine::CompareSwap;
  }

  // Both are inside one call of the programmer's, as of a block-wide collective.
  [[nodiscard]] bool is_within_library_call() const {
    return line(earlier_) == line(later_) &&
           std::ranges::all_of(finding_.places, [](const report::Place& place) {
             return place.role != report::Role::Atomic && report::blamed_frame(place.frames) != 0;
           });
  }

  void say(std::string_view why, std::string help) {
    finding_.message = fmt::format("{} of {} {}", pair_, element_, why);
    finding_.help = std::move(help);
  }

  void explain() {
    const bool in_one_block = earlier_.thread.block == later_.thread.block;
    const bool are_strong =
        earlier_.manner.strength != Strength::Plain && later_.manner.strength != Strength::Plain;
    if (earlier_.manner.is_pending && !earlier_.manner.writes()) {
      say("before the wgmma has been waited for",
          "a wgmma reads its operands until wgmma.wait_group says that its group is done; wait "
          "before the buffer is handed back or written again");
    } else if (earlier_.manner.is_pending) {
      say("before the copy has been waited for",
          "wait for the copy (__pipeline_wait_prior, or the barrier that it arrives at), and only "
          "then __syncthreads(); a barrier alone does not finish it");
    } else if (!is_shared_ && !in_one_block &&
               (earlier_.is_bulk ? race_.poll == Site::None : later_.is_bulk)) {
      explain_between_blocks();
    } else if (earlier_.is_bulk) {
      explain_unfinished_copy();
    } else if (is_shared_ && !in_one_block && (!are_strong || later_.is_bulk)) {
      say("by blocks of one cluster, with nothing to order them",
          fmt::format("put cluster.sync() {}; __syncthreads() does not order blocks", between()));
    } else if (later_.is_bulk) {
      say("with nothing to order the first before the copy",
          "the thread that issues a copy must first wait, at a barrier, until the others are done "
          "with its bytes");
    } else if (std::min(earlier_.manner.strength, later_.manner.strength) == Strength::Device) {
      say("by different clusters, with a scope of one cluster",
          "give both the scope of the device: .gpu in PTX, or cuda::thread_scope_device");
    } else if (are_strong) {
      say("by different blocks, with a scope of one block",
          "use the atomic with no _block in its name, or cuda::thread_scope_device");
    } else if (race_.lacks_acquire) {
      say("with no acquire before the second",
          fmt::format("put {} after the read that waits, or make that read an acquire",
                      in_one_block ? "__threadfence_block()" : "__threadfence()"));
      add_poll();
    } else if (race_.poll != Site::None && (!in_one_block || race_.has_fenced)) {
      say(in_one_block ? "with no fence to order them"
                       : "by different blocks, with no fence to order them",
          fmt::format("if a flag or a lock is to order them, put {} between the first access and "
                      "the write that releases it, and again after the read that waits for that{}",
                      in_one_block ? "__threadfence_block()" : "__threadfence()",
                      in_one_block ? "" : "; __threadfence_block() does not reach other blocks"));
      add_poll();
    } else {
      in_one_block ? explain_within_block() : explain_between_blocks();
      if (is_atomic(earlier_) || is_atomic(later_)) {
        finding_.help += "; if they are meant to overlap, make both atomic, with cuda::atomic_ref";
      }
    }
  }

  void explain_unfinished_copy() {
    const bool signals = instruction_of(earlier_).space == ir::Space::Shared;
    say("before the copy has been waited for",
        signals ? "wait at the copy's barrier first, for the phase that it signals; see that the "
                  "parity is that phase's, and that the bytes expected are all that are copied"
        : earlier_.manner.writes()
            ? "the issuing thread must commit its group and call cp.async.bulk.wait_group, without "
              ".read; only then does a barrier order others after the copy"
            : "the issuing thread must commit its group and call cp.async.bulk.wait_group.read; "
              "only then does a barrier order others after the copy");
  }

  void explain_within_block() {
    const bool in_one_warp = earlier_.thread.warp() == later_.thread.warp();
    if (earlier_.site == later_.site) {
      return say("by threads of one block, with nothing to order them",
                 "give each thread a place of its own, let one thread write, or use an atomic");
    }
    if (is_shared_ && is_within_library_call()) {
      return say("with no barrier between them",
                 fmt::format("the call uses this memory until all of its threads have returned: "
                             "put __syncthreads() after line {}, before it is used again",
                             line(later_)));
    }
    if (is_shared_ && !in_one_warp && launch_.launch.kernel().may_run(ir::Opcode::PhaseTest)) {
      finding_.notes.emplace_back(
          "if an mbarrier is to order them, check the parity of its wait: one that names the phase "
          "before the present one returns at once");
    }
    if (const auto [first, last] = std::minmax({line(earlier_), line(later_)});
        has_barrier_between(first, last)) {
      return say("with no barrier between them",
                 fmt::format("the barrier between lines {0} and {1} does not order these: see "
                             "that both threads reach the same call, and in a loop put "
                             "__syncthreads() after line {1} too, before line {0} runs again",
                             first, last));
    }
    say("with no barrier between them", fmt::format("put __syncthreads() {}", between()));
    if (in_one_warp) {
      finding_.help += " (__syncwarp() is enough if only lanes of one warp share it)";
      finding_.notes.emplace_back("lanes of a warp need not run in step, from Volta on");
    }
    if (line(earlier_) == line(later_) && line(later_) != 0) {
      finding_.help =
          "if several threads update one element, use an atomic such as atomicAdd; otherwise " +
          finding_.help + "; if different rounds of a loop make them, at the end of its body";
    }
    if (earlier_.manner.is_volatile && later_.manner.is_volatile) {
      finding_.notes.emplace_back("volatile does not order accesses");
    }
  }

  void explain_between_blocks() {
    const bool is_update = line(earlier_) == line(later_) && earlier_.is_bulk == later_.is_bulk;
    say("by different blocks, with nothing to order them",
        is_update ? "use an atomic, or give each block a place of its own"
                  : "write to another buffer, or split the kernel in two; __syncthreads() does not "
                    "order blocks");
  }

  // An index that leaves out one of a thread's coordinates is the usual cause of such a pair.
  void name_missing_coordinate() {
    const report::Thread& one = *finding_.places[0].thread;
    const report::Thread& other = *finding_.places[1].thread;
    if (line(earlier_) != line(later_) || earlier_.is_bulk || later_.is_bulk || !race_.object ||
        race_.object->size == race_.size || race_.poll != Site::None || !one.invocation.empty()) {
      return;
    }
    std::vector<std::string> differing;
    for (size_t axis = 0; axis < 3; ++axis) {
      if (one.thread[axis] != other.thread[axis])
        differing.push_back(fmt::format("threadIdx.{}", "xyz"[axis]));
      if (one.block[axis] != other.block[axis])
        differing.push_back(fmt::format("blockIdx.{}", "xyz"[axis]));
    }
    if (differing.size() != 1 || differing[0] == "threadIdx.x") return;
    finding_.notes.push_back(
        fmt::format("the two differ only in {}, which the index or a loop's step may have left out",
                    differing[0]));
  }

  void add_poll() {
    if (race_.poll == Site::None) return;
    finding_.places.push_back(
        launch_.place(report::Role::Wait, "the last atomic or volatile read", race_.poll));
  }

  // Races that the memory model forbids, and that cannot change a result on any GPU so far.
  void soften() {
    if (race_.has_same_value) {
      finding_.severity = report::Severity::Warning;
      finding_.message =
          fmt::format("two writes of the same value to {}, with nothing to order them", element_);
      finding_.help = "let one thread write, or use a relaxed atomic store";
      finding_.notes.clear();
    } else if ((!earlier_.manner.writes() && is_swap(later_)) ||
               (!later_.manner.writes() && is_swap(earlier_))) {
      finding_.severity = report::Severity::Warning;
      finding_.notes = {"this is harmless if the value is only a first guess for atomicCAS"};
      finding_.help = "make the read a relaxed atomic load";
    } else if (race_.lacks_acquire &&
               ir::has_cache_hint(instruction_of(later_), ir::kPastNearCache)) {
      finding_.severity = report::Severity::Warning;
      finding_.notes = {
          "this load goes past the cache that the acquire would clear, so it works on GPUs so far"};
    } else if (race_.is_unread) {
      finding_.severity = report::Severity::Warning;
      finding_.notes = {"this is harmless, since the block never reads those bytes of its copy"};
      finding_.help = "align the range, so that the copy need not be rounded out";
    }
  }

  const ThreadRace& race_;
  const LaunchScene& launch_;
  const Side& earlier_;
  const Side& later_;
  const bool is_shared_;
  std::string element_;
  std::string pair_;
  report::Finding finding_{report::Kind::Race};
};

}  // namespace

report::Finding describe(const ThreadRace& race, const LaunchScene& launch) {
  return Describer(race, launch).describe();
}

std::string name_of(Manner manner) {
  if (manner.is_pending) return manner.writes() ? "asynchronous write" : "asynchronous read";
  if (manner.kind == AccessKind::Atomic) return "atomic update";
  const char* how = manner.is_volatile                   ? "volatile "
                    : manner.strength != Strength::Plain ? "atomic "
                                                         : "";
  return fmt::format("{}{}", how, manner.writes() ? "write" : "read");
}

std::string pair_text(const std::string& first, const std::string& second) {
  return first == second ? fmt::format("two {}s", first) : fmt::format("{} and {}", first, second);
}

report::Role role_of(Manner manner) { return role_of(manner.kind); }

}  // namespace wg::check
