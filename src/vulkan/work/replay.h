// Runs a command buffer on the driver piece by piece. Just before each dispatch or render pass that
// is wanted, it also runs that on the software GPU, whose results go no further.
#pragma once

#include <list>

#include "vulkan/recording.h"
#include "vulkan/work/snapshot.h"

namespace wg::vulkan {

// With no shader loaded nothing is wanted, unless there is work of which to tell.
[[nodiscard]] wire::ShaderAim current_aim(bool has_unknown_work);
// Whether a debugger could stop in that shader, or a checker wants it.
[[nodiscard]] bool wants(const wire::ShaderAim& aim, const wire::LoadedShader* shader);
[[nodiscard]] bool wants(const wire::ShaderAim& aim, const Pipeline& pipeline, uint32_t frame,
                         uint32_t command);
[[nodiscard]] bool may_want(const wire::ShaderAim& aim, const Device& device,
                            const Recording& recording);
// Counts its commands. Unless `why` is empty, the user is told that they are not run here.
void pass_over(Device& device, const Recording& recording, const std::string& why);

// On the software GPU. Throws Skip.
void run_dispatch(Snapshot& snapshot, const Bound& bound, const Work& work, uint32_t number);

// The device's lock is held, and the queue is idle.
class Replay {
 public:
  Replay(Device& device, Reader& reader, wire::ShaderAim aim)
      : device_(device), reader_(reader), aim_(std::move(aim)) {}

  void run(const Recording& recording);

 private:
  using Commands = std::span<const Command* const>;

  void hand_on(const Command& command);
  void dispatch(const Command& command);
  void render(Commands pass);

  Device& device_;
  Reader& reader_;
  wire::ShaderAim aim_;
  Bound bound_;
  std::list<const Command*> settings_;  // What a new piece has to start with.
  uint32_t open_queries_ = 0;
};

}  // namespace wg::vulkan
