#include "engine/launch_context.h"

#include <algorithm>
#include <cstring>

#include "engine/builtin_rows.h"
#include "engine/cluster.h"
#include "error/error.h"

namespace wg::engine {
namespace {

using ir::Builtin;

constexpr uint32_t kMostWarpsOnMultiprocessor = 64;

void set_uniform(Block& block, Builtin builtin, uint32_t value, uint32_t word = 0) {
  fill_row(bytes_of(block.uniforms) + builtin_slot(builtin, word).offset, value);
}

constexpr uint32_t lane_value(Builtin builtin, uint32_t lane) {
  const uint32_t own = 1U << lane;
  switch (builtin) {
    case Builtin::Lane:
      return lane;
    case Builtin::LanesEqual:
      return own;
    case Builtin::LanesBelow:
      return own - 1;
    case Builtin::LanesBelowOrEqual:
      return (own - 1) | own;
    case Builtin::LanesAbove:
      return ~((own - 1) | own);
    default:
      return ~(own - 1);
  }
}

// A warp's rows of Bank::Threads. Those that are not the same in every warp mean nothing.
constexpr auto kLaneRows = [] {
  std::array<uint32_t, kThreadBuiltins.size() * kLanes> rows{};
  for (uint32_t index = 0; index < rows.size(); ++index)
    rows[index] = lane_value(kThreadBuiltins[index / kLanes], index % kLanes);
  return rows;
}();

// The next place, with x varying fastest.
void advance(Dim3& place, Dim3 size) {
  if (++place.x < size.x) return;
  place.x = 0;
  if (++place.y < size.y) return;
  place.y = 0;
  ++place.z;
}

}  // namespace

void open_frame(Frame& frame, const Code& code, uint32_t stack_end, uint32_t warps) {
  frame.code = &code;
  frame.stack_base = (stack_end + code.stack_alignment - 1) & ~(code.stack_alignment - 1);
  frame.stack_top = frame.stack_base + code.function->frame_bytes;
  const size_t lines = lines_for(code.predicate_bytes + size_t{code.warp_bytes} * warps);
  if (lines > frame.rows.size()) frame.rows.resize(lines);
}

LaunchContext::LaunchContext(const Kernel& kernel, LaunchConfig config, const ObjectTable& objects,
                             Services& services)
    : kernel(kernel), config(std::move(config)), objects(objects), services(services) {
  const uint64_t threads = this->config.block.count();
  WG_INVARIANT(threads > 0 && threads <= kMaxBlockThreads);
  warps = (threads + kLanes - 1) / kLanes;
}

void LaunchContext::prepare(Decoding chosen) {
  decoding = chosen;
  if (kernel.entry().frame_bytes > Stacks::kMaxBytes) {
    throw InputError("kernel " + ir::demangle(kernel.entry().name) + " needs more than " +
                     std::to_string(Stacks::kMaxBytes) + " bytes of local memory for each thread.");
  }
  const auto blocks = static_cast<uint32_t>(config.cluster.count());
  if (blocks > 1 && kernel.shared_variables().size() >= areas_in_window(blocks)) {
    throw InputError("kernel " + ir::demangle(kernel.entry().name) + " has more than " +
                     std::to_string(areas_in_window(blocks) - 1) +
                     " shared variables, which is the limit in clusters of " +
                     std::to_string(blocks) + " blocks.");
  }
  entry = &code_of(kernel.entry().id);
  const bool warp_by_warp = decoding == Decoding::Watched || config.seed != 0;
  gang_warps = warp_by_warp ? 1 : std::min(warps, kGangWarps);

  const size_t bytes = kernel.entry().argument_bytes;
  arguments.resize(lines_for(bytes));
  std::copy_n(config.arguments.begin(), std::min(bytes, config.arguments.size()),
              bytes_of(arguments));
  fill_thread_rows();
}

uint32_t LaunchContext::shared_bytes() const {
  const auto variables = kernel.shared_variables();
  const bool has_dynamic = !variables.empty() && variables.back().variable->is_dynamic;
  return (has_dynamic ? variables.back().offset() : kernel.static_shared_bytes()) +
         config.dynamic_shared_bytes;
}

void LaunchContext::fill_thread_rows() {
  thread_rows.resize(lines_for(size_t{warps} * kThreadBankStride));
  Dim3 place{0, 0, 0};
  for (uint32_t warp = 0; warp < warps; ++warp) {
    const auto row = [&](Builtin builtin) {
      return reinterpret_cast<uint32_t*>(bytes_of(thread_rows) + warp * kThreadBankStride +
                                         builtin_slot(builtin).offset);
    };
    std::memcpy(bytes_of(thread_rows) + warp * kThreadBankStride, &kLaneRows, sizeof kLaneRows);
    fill_row(row(Builtin::Warp), warp);
    uint32_t* x = row(Builtin::ThreadX);
    uint32_t* y = row(Builtin::ThreadY);
    uint32_t* z = row(Builtin::ThreadZ);
    for (uint32_t lane = 0; lane < kLanes; ++lane, advance(place, config.block)) {
      x[lane] = place.x;
      y[lane] = place.y;
      z[lane] = place.z;
    }
  }
}

void LaunchContext::fill_uniform_rows(Block& block) const {
  block.uniforms.resize(
      lines_for(kUniformBuiltinBytes + entry->argument_rows.size() * kLongRowBytes));
  set_uniform(block, Builtin::BlockSizeX, config.block.x);
  set_uniform(block, Builtin::BlockSizeY, config.block.y);
  set_uniform(block, Builtin::BlockSizeZ, config.block.z);
  set_uniform(block, Builtin::GridSizeX, config.grid.x);
  set_uniform(block, Builtin::GridSizeY, config.grid.y);
  set_uniform(block, Builtin::GridSizeZ, config.grid.z);
  set_uniform(block, Builtin::ClusterSizeX, config.cluster.x);
  set_uniform(block, Builtin::ClusterSizeY, config.cluster.y);
  set_uniform(block, Builtin::ClusterSizeZ, config.cluster.z);
  set_uniform(block, Builtin::HasClusters, config.has_clusters ? 1 : 0);
  set_uniform(block, Builtin::WarpLimit, kMostWarpsOnMultiprocessor);
  set_uniform(block, Builtin::MultiprocessorCount, config.multiprocessors);
  set_uniform(block, Builtin::LaunchId, static_cast<uint32_t>(config.id));
  set_uniform(block, Builtin::DynamicSharedBytes, config.dynamic_shared_bytes);
  set_uniform(block, Builtin::TotalSharedBytes, shared_bytes());
  for (uint32_t word = 0; word < kEnvironmentWords; ++word) {
    set_uniform(block, Builtin::Environment, config.environment[word], word);
  }
  for (const Code::ArgumentRow& argument : entry->argument_rows) {
    const uint32_t bits = ir::bits_of(argument.type);
    uint64_t value = 0;
    std::memcpy(&value, bytes_of(arguments) + argument.offset, bits / 8);
    if (ir::is_signed(argument.type))
      value = static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
    std::byte* row = bytes_of(block.uniforms) + argument.slot.offset;
    bits == 64 ? fill_row(row, value) : fill_row(row, static_cast<uint32_t>(value));
  }
}

void LaunchContext::build(Block& block) const {
  block.shared.resize(lines_for(shared_bytes()));
  fill_uniform_rows(block);
  for (uint32_t first = 0; first < warps; first += gang_warps) {
    Gang& gang = block.gangs.emplace_back();
    gang.first_warp = first;
    Frame& frame = gang.frames.emplace_back();
    open_frame(frame, *entry, 0, gang_warps);
    gang.stacks = Stacks(gang_warps);
    gang.stacks.reserve(frame.stack_top);
    // The kernel's own frame is never left, so its lanes stay as a record of those that exist.
    for (uint32_t warp = first; warp < std::min(warps, first + gang_warps); ++warp) {
      const uint64_t threads = std::min<uint64_t>(config.block.count() - warp * kLanes, kLanes);
      frame.inside[warp - first] = kAllLanes >> (kLanes - threads);
    }
  }
}

void LaunchContext::move_to(Block& block, uint64_t rank) const {
  const Dim3 before = block.place;
  if (rank == block.rank + 1) {
    advance(block.place, config.grid);
  } else {
    block.place = config.grid.place_of(rank);
  }
  block.rank = rank;
  set_uniform(block, Builtin::BlockX, block.place.x);
  if (block.place.y != before.y) set_uniform(block, Builtin::BlockY, block.place.y);
  if (block.place.z != before.z) set_uniform(block, Builtin::BlockZ, block.place.z);
  set_uniform(block, Builtin::Multiprocessor, static_cast<uint32_t>(rank) % config.multiprocessors);
}

void join_cluster(std::span<const std::unique_ptr<Block>> blocks) {
  Membership all{.size = static_cast<uint32_t>(blocks.size())};
  for (uint32_t rank = 0; rank < all.size; ++rank) {
    all.blocks[rank] = blocks[rank].get();
    all.slots[rank] = blocks[rank]->slot;
  }
  for (; all.rank < all.size; ++all.rank) {
    Block& block = *blocks[all.rank];
    block.cluster = all;
    set_uniform(block, Builtin::RankInCluster, all.rank);
    set_uniform(block, Builtin::ClusterWindow, window_of_rank(all.size, all.rank));
  }
}

void LaunchContext::start(Block& block, uint64_t rank) const {
  if (block.gangs.empty()) build(block);
  move_to(block, rank);
  block.live_warps = ~0U >> (kLanes - warps);
  for (const uint32_t barrier : SetBits(block.used_barriers)) block.barriers[barrier] = {};
  block.used_barriers = 0;
  block.next_gang = 0;
  block.clock = 0;
  block.waiting_on = 0;
  if (block.cluster.has_met) block.cluster = {};
  block.cluster.advances = 0;
  block.cluster.blocks[0] = &block;
  block.cluster.slots[0] = block.slot;
  for (Gang& gang : block.gangs) {
    Frame& frame = gang.frames[0];
    frame.stack_top = entry->function->frame_bytes;
    gang.live = frame.inside;
    gang.paths.clear();
    gang.paths.push_back({gang.live});
    gang.spin = {};
  }
}

}  // namespace wg::engine
