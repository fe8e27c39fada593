#include "debug/gpu/shader_focus.h"

#include "device/shaders/invocation.h"

namespace wg::debug {
namespace {

bool is_in_command(const ShaderFocus& focus, const device::Invocation& one) {
  return focus.frame.value_or(one.frame) == one.frame &&
         focus.command.value_or(one.command) == one.command;
}

}  // namespace

ShaderFocus::Verdict ShaderFocus::judge(const engine::Launch& launch,
                                        engine::ThreadId thread) const {
  const std::optional<device::Invocation> one = device::invocation_of(launch, thread);
  if (!one) return Verdict::In;
  if (one->role != wire::kLive || !is_in_command(*this, *one)) return Verdict::Out;
  const auto differs = [](std::optional<uint32_t> wanted, uint32_t own) {
    return wanted.value_or(own) != own;
  };
  if ((one->stage == wire::Stage::Fragment && differs(primitive, one->primitive)) ||
      (one->stage != wire::Stage::Compute && differs(instance, one->instance))) {
    return Verdict::Out;
  }
  const auto& wanted = one->stage == wire::Stage::Fragment ? pixel
                       : one->stage == wire::Stage::Vertex ? vertex
                                                           : invocation;
  return !wanted ? Verdict::In : *wanted == one->place ? Verdict::Named : Verdict::Out;
}

bool ShaderFocus::admits(const engine::Launch& launch) const {
  const std::optional<device::Invocation> one = device::invocation_of(launch, {});
  return !one || is_in_command(*this, *one);
}

std::optional<engine::ThreadId> ShaderFocus::find_in(const engine::Launch& launch) const {
  const engine::LaunchConfig& config = launch.config();
  const std::optional<device::Invocation> first = device::invocation_of(launch, {});
  if (!first) return std::nullopt;
  uint64_t begin = 0;
  uint64_t end = config.grid.count();
  if (first->stage == wire::Stage::Compute) {
    if (!invocation) return std::nullopt;
    const auto [x, y, z] = *invocation;
    begin = config.grid.rank_of({(x - first->place[0]) / config.block.x,
                                 (y - first->place[1]) / config.block.y,
                                 (z - first->place[2]) / config.block.z});
    end = begin < end ? begin + 1 : begin;
  }
  for (engine::ThreadId id{begin}; id.block < end; ++id.block) {
    if (launch.block_state(id.block) == engine::Launch::BlockState::Finished) continue;
    for (id.thread = 0; id.thread < config.block.count(); ++id.thread) {
      if (judge(launch, id) == Verdict::Named) return id;
    }
  }
  return std::nullopt;
}

}  // namespace wg::debug
