// Which invocations of shaders the user wants to stop in.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/launch.h"

namespace wg::debug {

// What is not set admits all. Those after the command narrow only the stages that have them.
struct ShaderFocus {
  std::optional<uint32_t> frame;
  std::optional<uint32_t> command;
  std::optional<std::array<uint32_t, 3>> pixel;
  std::optional<std::array<uint32_t, 3>> vertex;
  std::optional<std::array<uint32_t, 3>> invocation;
  std::optional<uint32_t> primitive;
  std::optional<uint32_t> instance;

  enum class Verdict : uint8_t {
    Out,  // A helper always is.
    In,   // Any thread of a CUDA kernel is.
    Named,
  };
  [[nodiscard]] Verdict judge(const engine::Launch& launch, engine::ThreadId thread) const;
  // By its frame and command.
  [[nodiscard]] bool admits(const engine::Launch& launch) const;
  // The first thread that it names, of those whose blocks have not finished.
  [[nodiscard]] std::optional<engine::ThreadId> find_in(const engine::Launch& launch) const;
};

}  // namespace wg::debug
