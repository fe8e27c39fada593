// Tells which invocation of a shader a thread stands for.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "engine/launch.h"
#include "wire/shader_interface.h"

namespace wg::device {

struct Invocation {
  wire::Stage stage = wire::Stage::Compute;
  wire::Role role = wire::kLive;
  uint32_t frame = 0;
  uint32_t command = 0;
  std::array<uint32_t, 3> place{};  // A pixel, a vertex's index, or a global invocation's id.
  uint32_t primitive = 0;
  uint32_t instance = 0;

  // "pixel (3,4) of primitive 2, in draw 0 of frame 1"
  [[nodiscard]] std::string text() const;
};

// Nothing unless the launch is a shader's.
[[nodiscard]] std::optional<Invocation> invocation_of(const engine::Launch& launch,
                                                      engine::ThreadId thread);
// Empty unless the launch is a shader's.
[[nodiscard]] std::string invocation_text(const engine::Launch& launch, engine::ThreadId thread);

}  // namespace wg::device
