// Advice on a kernel's lines. A rule works out what the line's counts would be after the usual fix,
// and speaks if that takes enough off the kernel's cost.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>

#include "profile/advice/rules.h"
#include "profile/cost.h"
#include "profile/text/wording.h"

namespace wg::profile::advice {
namespace {

constexpr double kLeastSaving = 0.05;  // Of the kernel's cost.
// A shorter queue of atomics takes about as long as a few launches.
constexpr uint64_t kLongQueue = 16 << 10;
constexpr double kMostBins = 4096;  // These fit in a block's shared memory with ease.

struct Fault {
  std::string_view kind;
  std::string message;
  std::string fix;
  Counts waste;
};

// What all of a kernel's launches come to.
struct Whole {
  Counts counts;
  double time = 0;
  uint64_t counted_launches = 0;
  uint64_t blocks = 0;
  uint64_t threads = 0;
  uint64_t warps = 0;
};

// A saved profile's counts need not agree with one another.
uint64_t count_of(double amount) {
  return amount > 0 ? static_cast<uint64_t>(std::min(amount, 0x1p63)) : 0;
}

std::string_view accesses(bool loads, bool stores) {
  if (loads && stores) return "loads and stores";
  return loads ? "loads" : "stores";
}

// A run that is not aligned spills into one more sector, and two rows of a tile into one more
// again. Caches make up for those.
bool scattered(uint64_t requests, uint64_t sectors, uint64_t ideal) {
  return requests > 0 && ratio(sectors, ideal) >= 1.6 && sectors >= ideal + 2 * requests;
}

std::optional<Fault> uncoalesced(const Counts& c, const Whole& /*kernel*/) {
  const bool loads =
      scattered(c.global_load_requests, c.global_load_sectors, c.global_load_ideal_sectors);
  const bool stores =
      scattered(c.global_store_requests, c.global_store_sectors, c.global_store_ideal_sectors);
  if (!loads && !stores) return {};
  const auto sum = [&](uint64_t of_loads, uint64_t of_stores) {
    return (loads ? of_loads : 0) + (stores ? of_stores : 0);
  };
  const uint64_t requests = sum(c.global_load_requests, c.global_store_requests);
  const uint64_t sectors = sum(c.global_load_sectors, c.global_store_sectors);
  const uint64_t ideal = sum(c.global_load_ideal_sectors, c.global_store_ideal_sectors);
  return Fault{
      "uncoalesced",
      fmt::format(
          "global {} touch {:.1f} sectors a request, where {:.1f} would hold the same bytes",
          accesses(loads, stores), ratio(sectors, requests), ratio(ideal, requests)),
      "let neighbouring threads use neighbouring elements: make threadIdx.x the last index, keep a "
      "struct of arrays, or pass through a tile of shared memory",
      {.global_load_sectors = sectors - ideal}};
}

std::optional<Fault> bank_conflicts(const Counts& c, const Whole& /*kernel*/) {
  const uint64_t conflicts = c.shared_load_conflicts + c.shared_store_conflicts;
  const uint64_t passes = c.shared_load_wavefronts + c.shared_store_wavefronts;
  const uint64_t requests = c.shared_load_requests + c.shared_store_requests;
  if (ratio(conflicts, passes) < 0.2) return {};
  return Fault{
      "bank-conflicts",
      fmt::format("shared {} take {:.1f} passes through the banks a request, where {:.1f} would do",
                  accesses(c.shared_load_conflicts > 0, c.shared_store_conflicts > 0),
                  ratio(passes, requests), ratio(passes - conflicts, requests)),
      "let a warp's threads use different banks: pad each row by one element, as in tile[32][33], "
      "or index by threadIdx.x with no stride",
      {.shared_load_wavefronts = conflicts}};
}

// Lanes idle in the lines after a branch, so the kernel's idle lanes are shared out among the
// branches that part them. Those that a block's last warp never had are not counted.
std::optional<Fault> divergence(const Counts& c, const Whole& kernel) {
  const double lanes = ratio(kernel.counts.thread_instructions, kernel.counts.instructions);
  const double launched = ratio(kernel.threads, kernel.warps);
  const double blame = ratio(c.divergent_branches, kernel.counts.divergent_branches);
  // One that parts each warp again and again is at fault even if much of its loop is outside it.
  const bool recurs =
      3 * c.divergent_branches >= c.branches && c.divergent_branches >= 3 * kernel.counts.warps;
  if (blame < 0.2 || lanes > (recurs ? 0.85 : 0.75) * launched) return {};
  const double idle = static_cast<double>(kernel.counts.instructions) * (1 - lanes / launched);
  return Fault{
      "divergence",
      fmt::format("a warp's lanes part at {} of {} branches here, and the kernel runs with {:.1f} "
                  "of {:.0f} lanes active",
                  grouped(c.divergent_branches), grouped(c.branches), lanes, launched),
      "give all threads of a warp the same path: group the items by the condition, or let it "
      "depend on threadIdx.x / 32",
      {.instructions = count_of(idle * blame)}};
}

// The fix leaves a queue of one atomic for each block.
std::optional<Fault> contended_word(const Counts& c, const Whole& kernel) {
  const uint64_t blocks =
      count_of(ratio(kernel.blocks, kernel.warps) * static_cast<double>(kernel.counts.warps));
  if (c.global_atomic_collisions < 4 * blocks) return {};
  const bool is_one_a_warp = c.global_atomic_operations == c.global_atomic_requests;
  if (is_one_a_warp && c.global_atomic_collisions < kLongQueue * kernel.counted_launches) return {};
  return Fault{
      "contended-atomics",
      fmt::format("{} of {} global atomics wait in one queue, for the same address",
                  grouped(c.global_atomic_collisions), grouped(c.global_atomic_operations)),
      "combine the values in each block first, with shuffles or shared memory, and make "
      "one global atomic for the block",
      {.global_atomic_collisions = c.global_atomic_collisions - blocks}};
}

// Each item adds to one of a few bins, as in a histogram. No one queue is long, but all of them are
// in a few sectors. A kernel with barriers may be adding up its blocks' own copies, as the fix
// does.
std::optional<Fault> contended_table(const Counts& c, const Whole& kernel) {
  const uint64_t queue = c.global_atomic_collisions / kernel.counted_launches;
  const double bins = ratio(c.global_atomic_operations, c.global_atomic_collisions);
  if (queue < 64 || bins < 2 || bins > kMostBins || kernel.counts.barriers > 0) return {};
  if (c.global_atomic_operations < 8 * c.global_atomic_requests) return {};
  if (4 * c.global_atomic_requests < kernel.counts.global_load_requests) return {};
  return Fault{
      "contended-atomics",
      fmt::format("{} global atomics crowd on few addresses, and {} wait for the busiest",
                  grouped(c.global_atomic_operations), grouped(c.global_atomic_collisions)),
      "give each block its own copy of the table in shared memory, let each thread take "
      "many items, and add the copy to the global table at the end",
      {.global_atomic_sectors = c.global_atomic_sectors,
       .global_atomic_collisions = c.global_atomic_collisions}};
}

std::optional<Fault> contended_global(const Counts& c, const Whole& kernel) {
  std::optional<Fault> fault = contended_table(c, kernel);
  return fault ? fault : contended_word(c, kernel);
}

std::optional<Fault> contended_shared(const Counts& c, const Whole& /*kernel*/) {
  if (ratio(c.shared_atomic_collisions, c.shared_atomic_operations) < 0.5) return {};
  const uint64_t passes = std::max(c.shared_atomic_wavefronts, c.shared_atomic_requests);
  return Fault{
      "contended-atomics",
      fmt::format("{} of {} shared atomics queue behind another at the same address",
                  grouped(c.shared_atomic_collisions), grouped(c.shared_atomic_operations)),
      "combine the values in each warp first, with shuffles, and make one atomic for the "
      "warp",
      {.shared_atomic_wavefronts = passes - c.shared_atomic_requests}};
}

// A sum that is kept in a double on purpose widens its terms too, but is narrowed once, at its end.
std::optional<Fault> accidental_doubles(const Counts& c, const Whole& /*kernel*/) {
  const uint64_t operations =
      c.double_adds + c.double_multiplies + c.double_fmas + c.double_specials;
  if (operations == 0 || ratio(c.narrowings, c.widenings) < 0.125) return {};
  return Fault{
      "accidental-doubles",
      fmt::format("floats are widened {} times for {} operations in double precision, and the "
                  "results are narrowed again",
                  grouped(c.widenings), grouped(operations)),
      "write constants as floats (0.5f, not 0.5), and call the functions for floats (sqrtf, expf)",
      {.double_fmas = operations, .widenings = c.widenings, .narrowings = c.narrowings}};
}

std::vector<Whole> wholes(const Profile& profile, const Estimate& estimate) {
  std::vector<Whole> kernels;
  kernels.reserve(profile.kernels.size());
  for (const Kernel& kernel : profile.kernels) {
    kernels.push_back({.counts = kernel.counts,
                       .counted_launches = std::max<uint64_t>(kernel.counted_launches, 1)});
  }
  for (Index index = 0; index < profile.shapes.size(); ++index) {
    const Shape& shape = profile.shapes[index];
    const Estimate::Launches& launches = estimate.of_shape(index);
    Whole& whole = kernels[shape.kernel];
    whole.time += launches.time;
    whole.blocks += launches.count * blocks_of(shape);
    whole.threads += launches.count * blocks_of(shape) * threads_of(shape);
    whole.warps += launches.count * blocks_of(shape) * warps_of(shape);
  }
  return kernels;
}

struct Verdict {
  Fault fault;
  Place place;
  double saving = 0;
};

using Rule = std::optional<Fault> (*)(const Counts&, const Whole&);

// The lines that are worth naming. Where only their sum is, the costliest stands for them all.
std::vector<Verdict> judge_lines(Rule rule, const Kernel& kernel, const Whole& whole) {
  std::vector<Verdict> all;
  double sum = 0;
  const auto judge = [&](const Place& place, const Counts& counts) {
    std::optional<Fault> fault = rule(counts, whole);
    if (!fault) return;
    const double saving = cost_of(fault->waste) / cost_of(kernel.counts);
    all.push_back({std::move(*fault), place, saving});
    sum += saving;
  };
  for (const Line& line : kernel.lines) judge(line.place, line.counts);
  if (kernel.lines.empty()) judge(kernel.place, kernel.counts);
  if (all.empty()) return all;

  Verdict costliest = *std::ranges::max_element(all, {}, &Verdict::saving);
  if (costliest.saving < kLeastSaving && sum >= 2 * kLeastSaving) {
    costliest.fault.message += fmt::format("; {} more lines have the same fault", all.size() - 1);
    costliest.saving = sum;
    return {costliest};
  }
  std::erase_if(all, [](const Verdict& verdict) { return verdict.saving < kLeastSaving; });
  return all;
}

}  // namespace

void advise_on_lines(const Profile& profile, const Estimate& estimate, std::vector<Advice>& found) {
  const std::vector<Whole> kernels = wholes(profile, estimate);
  for (Index index = 0; index < kernels.size(); ++index) {
    if (cost_of(kernels[index].counts) == 0) continue;
    for (const Rule rule : {uncoalesced, bank_conflicts, divergence, contended_global,
                            contended_shared, accidental_doubles}) {
      for (auto& [fault, place, saving] :
           judge_lines(rule, profile.kernels[index], kernels[index])) {
        found.push_back({fault.kind, std::move(fault.message), std::move(fault.fix), place, index,
                         estimate.share(saving * kernels[index].time)});
      }
    }
  }
}

}  // namespace wg::profile::advice
