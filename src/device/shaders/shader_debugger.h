// What a debugger adds to an Observer, for a program's shaders.
#pragma once

#include <map>

#include "engine/kernel.h"
#include "wire/shaders.h"

namespace wg::device {

// The methods are called under the process's lock.
class ShaderDebugger {
 public:
  virtual ~ShaderDebugger() = default;

  // The shaders are by their kernels' handles.
  [[nodiscard]] virtual wire::ShaderAim aim(
      const std::map<uint64_t, const engine::LoadedModule*>& shaders) = 0;
  virtual void note_pixel(uint32_t frame, const std::string& line) = 0;
  virtual void note_frame(const wire::FrameNote& /*note*/) {}
  [[nodiscard]] virtual uint32_t keep(const wire::KeepTexels& /*picture*/) { return 0; }
};

}  // namespace wg::device
