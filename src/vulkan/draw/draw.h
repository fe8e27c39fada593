// One draw on the software GPU: what its stages share.
#pragma once

#include "vulkan/draw/fate.h"
#include "vulkan/draw/target.h"
#include "vulkan/work/shader_run.h"

namespace wg::vulkan {

struct Draw {
  Snapshot& snapshot;
  const Bound& bound;
  const BindPoint& point;
  FixedState state;  // The pipeline's, with what it leaves to the command buffer.
  const Work& work;
  uint32_t number = 0;
  std::vector<Target*> colours;  // Null for one that is not used.
  Target* depth = nullptr;
  VkRect2D area{};  // Nothing outside it is drawn.
  // Unless it is empty, the area is one pixel, and this hears of each fragment there.
  std::function<void(const Fate&)> tell;
  // Asked once the vertex shader has run, since a debugger may have stopped in it. It sets the last
  // two.
  std::function<bool()> wants_fragments;

  [[nodiscard]] const wire::LoadedShader* shader(wire::Stage stage) const {
    return point.pipeline->shader(stage);
  }
};

// The inputs and outputs of one launch: see wire/shader_interface.h. Its threads start out idle.
class Records {
 public:
  // Throws Skip.
  Records(Draw& draw, wire::Stage stage, uint32_t threads);

  [[nodiscard]] uint32_t& input(uint32_t word, uint32_t thread) {
    return inputs_[size_t{word} * pitch_ + thread];
  }
  // `varying` counts among the interface's.
  [[nodiscard]] uint32_t output(uint32_t varying, uint32_t thread) const {
    return outputs_[size_t{wire::kOutputHeaderWords + varying} * pitch_ + thread];
  }
  [[nodiscard]] bool has_survived(uint32_t thread) const { return outputs_[thread] != 0; }
  // Nothing if the shader does not write it.
  [[nodiscard]] std::optional<uint32_t> find_output(const wire::Varying& wanted) const;
  void run();

  const wire::ShaderInterface& interface;

 private:
  Snapshot& snapshot_;
  uint32_t pitch_;
  ShaderRun run_;
  uint32_t* inputs_ = nullptr;
  const uint32_t* outputs_ = nullptr;
};

// Throws Skip.
[[nodiscard]] FixedState state_of(const Pipeline& pipeline, const Bound& bound);
// Throws Skip.
void run_draw(Draw& draw);

}  // namespace wg::vulkan
