#include "ptx/lower/special_registers.h"

#include <algorithm>
#include <charconv>

namespace wg::ptx {
namespace {

using ir::Builtin;
using ir::Operand;

// The first of an X, a Y and a Z.
constexpr Spelling<Builtin> kTriples[] = {{"%tid", Builtin::ThreadX},
                                          {"%ntid", Builtin::BlockSizeX},
                                          {"%ctaid", Builtin::BlockX},
                                          {"%nctaid", Builtin::GridSizeX},
                                          {"%cluster_nctaid", Builtin::ClusterSizeX}};

constexpr Spelling<uint32_t> kAxes[] = {{".x", 0}, {".y", 1}, {".z", 2}};

constexpr Spelling<Builtin> kScalars[] = {{"%laneid", Builtin::Lane},
                                          {"%warpid", Builtin::Warp},
                                          {"%nwarpid", Builtin::WarpLimit},
                                          {"%lanemask_eq", Builtin::LanesEqual},
                                          {"%lanemask_lt", Builtin::LanesBelow},
                                          {"%lanemask_le", Builtin::LanesBelowOrEqual},
                                          {"%lanemask_gt", Builtin::LanesAbove},
                                          {"%lanemask_ge", Builtin::LanesAboveOrEqual},
                                          {"%smid", Builtin::Multiprocessor},
                                          {"%nsmid", Builtin::MultiprocessorCount},
                                          {"%cluster_ctarank", Builtin::RankInCluster},
                                          {"%gridid", Builtin::LaunchId},
                                          {"%dynamic_smem_size", Builtin::DynamicSharedBytes},
                                          {"%total_smem_size", Builtin::TotalSharedBytes}};

// These are one of the triples, counted in clusters.
struct InClusters {
  Builtin blocks;
  ir::Opcode by_size;
};
constexpr Spelling<InClusters> kClusterTriples[] = {
    {"%clusterid", {Builtin::BlockX, ir::Opcode::Divide}},
    {"%nclusterid", {Builtin::GridSizeX, ir::Opcode::Divide}},
    {"%cluster_ctaid", {Builtin::BlockX, ir::Opcode::Remainder}}};
constexpr std::string_view kClusterBlocks = "%cluster_nctarank";
constexpr std::string_view kHasClusters = "%is_explicit_cluster";

struct Timer {
  enum class Part : uint8_t { Whole, Low, High };
  bool is_nanoseconds;
  Part part;
};

constexpr Spelling<Timer> kTimers[] = {
    {"%clock64", {false, Timer::Part::Whole}},     {"%clock", {false, Timer::Part::Low}},
    {"%clock_hi", {false, Timer::Part::High}},     {"%globaltimer", {true, Timer::Part::Whole}},
    {"%globaltimer_lo", {true, Timer::Part::Low}}, {"%globaltimer_hi", {true, Timer::Part::High}}};

constexpr std::string_view kEnvironment = "%envreg";
constexpr uint32_t kEnvironmentWords = 32;
constexpr std::string_view kPrefixes[] = {kEnvironment, "%pm", "%reserved_smem_", "%aggr_smem_size",
                                          "%current_graph_exec"};

Operand along(Builtin first, uint32_t axis) {
  return Operand::builtin(static_cast<Builtin>(static_cast<uint32_t>(first) + axis));
}

Operand count_cluster_blocks(Builder& builder) {
  const Operand product =
      builder.compute(ir::Opcode::Move, ir::Type::U32, {Operand::builtin(Builtin::ClusterSizeX)});
  for (const uint32_t axis : {1, 2}) {
    builder.emit({.opcode = ir::Opcode::Multiply,
                  .type = ir::Type::U32,
                  .mode = ir::Mode::Low,
                  .results = {product},
                  .sources = {product, along(Builtin::ClusterSizeX, axis)}});
  }
  return product;
}

Operand ask_for_clusters(Builder& builder) {
  const Operand answer = builder.temporary(ir::Type::Pred);
  builder.emit({.opcode = ir::Opcode::Compare,
                .type = ir::Type::U32,
                .comparison = ir::Comparison::NotEqual,
                .results = {answer},
                .sources = {Operand::builtin(Builtin::HasClusters), Operand::immediate(0)}});
  return answer;
}

Operand read_timer(Builder& builder, Timer timer) {
  const Operand whole = builder.temporary(ir::Type::U64);
  ir::Instruction clock{.opcode = ir::Opcode::Clock, .type = ir::Type::U64, .results = {whole}};
  if (timer.is_nanoseconds) clock.set(ir::Flag::Nanoseconds);
  builder.emit(clock);
  // A narrower read of a register takes its low bits.
  if (timer.part != Timer::Part::High) return whole;
  return builder.compute(ir::Opcode::ShiftRight, ir::Type::U64, {whole, Operand::immediate(32)});
}

}  // namespace

bool is_special_register(std::string_view name) {
  return meaning_of(name, kTriples) || meaning_of(name, kScalars) || meaning_of(name, kTimers) ||
         meaning_of(name, kClusterTriples) || name == kClusterBlocks || name == kHasClusters ||
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

Operand read_special_register(Builder& builder, std::string_view name, std::string_view component) {
  if (!component.empty()) {
    const uint32_t axis = required(meaning_of(component, kAxes));
    if (const auto counted = meaning_of(name, kClusterTriples)) {
      return builder.compute(counted->by_size, ir::Type::U32,
                             {along(counted->blocks, axis), along(Builtin::ClusterSizeX, axis)});
    }
    return along(required(meaning_of(name, kTriples)), axis);
  }
  if (const auto builtin = meaning_of(name, kScalars)) return Operand::builtin(*builtin);
  if (name == kClusterBlocks) return count_cluster_blocks(builder);
  if (name == kHasClusters) return ask_for_clusters(builder);
  if (const auto timer = meaning_of(name, kTimers)) return read_timer(builder, *timer);
  require(name.starts_with(kEnvironment));
  uint32_t word = kEnvironmentWords;
  const char* end = std::from_chars(name.begin() + kEnvironment.size(), name.end(), word).ptr;
  require(end == name.end() && word < kEnvironmentWords);
  return Operand::builtin(Builtin::Environment, word);
}

}  // namespace wg::ptx
