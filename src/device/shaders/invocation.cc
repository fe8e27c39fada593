#include "device/shaders/invocation.h"

#include <fmt/core.h>

#include <cstring>

#include "engine/launch_context.h"
#include "spirv/shader.h"

namespace wg::device {

std::string Invocation::text() const {
  const auto [x, y, z] = place;
  if (stage == wire::Stage::Compute) {
    return fmt::format("invocation ({},{},{}), in dispatch {} of frame {}", x, y, z, command,
                       frame);
  }
  const std::string who =
      stage == wire::Stage::Vertex
          ? fmt::format("vertex {}", x)
          : fmt::format("{}pixel ({},{}) of primitive {}", role == wire::kHelper ? "helper " : "",
                        x, y, primitive);
  return fmt::format("{}{}, in draw {} of frame {}", who,
                     instance == 0 ? "" : fmt::format(" of instance {}", instance), command, frame);
}

std::optional<Invocation> invocation_of(const engine::Launch& launch, engine::ThreadId thread) {
  const spirv::Shader* shader = spirv::as_shader(*launch.kernel().module().ir);
  if (shader == nullptr) return std::nullopt;
  const engine::LaunchConfig& config = launch.config();
  wire::ShaderArguments arguments;
  std::memcpy(&arguments, config.arguments.data(), sizeof arguments);
  Invocation found{shader->stage(), wire::kLive, arguments.frame, arguments.command};
  if (found.stage == wire::Stage::Compute) {
    const engine::Dim3 group = config.grid.place_of(thread.block);
    const engine::Dim3 local = config.block.place_of(thread.thread);
    found.place = {(arguments.first_group[0] + group.x) * config.block.x + local.x,
                   (arguments.first_group[1] + group.y) * config.block.y + local.y,
                   (arguments.first_group[2] + group.z) * config.block.z + local.z};
    return found;
  }
  const engine::ObjectTable::Span records = launch.context().objects.span_at(arguments.inputs);
  const auto word = [&](uint64_t which) {
    const uint64_t index = which * arguments.pitch + thread.block * config.block.x + thread.thread;
    uint32_t value = 0;
    if (index < records.size / sizeof value) {
      std::memcpy(&value, records.data + index * sizeof value, sizeof value);
    }
    return value;
  };
  found.role = static_cast<wire::Role>(word(wire::kRole));
  found.place = {word(wire::kX), word(wire::kY), 0};
  found.primitive = word(wire::kPrimitive);
  found.instance = word(wire::kInstance);
  return found;
}

std::string invocation_text(const engine::Launch& launch, engine::ThreadId thread) {
  const std::optional<Invocation> invocation = invocation_of(launch, thread);
  return invocation ? invocation->text() : "";
}

}  // namespace wg::device
