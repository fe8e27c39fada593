// The part of DeviceControl that chooses which draws and dispatches run here: those in which gdb
// could stop. All others are left to the program's own driver.
#include <algorithm>

#include "debug/gpu/device_control.h"

namespace wg::debug {
namespace {

constexpr size_t kMostHistoryLines = 1000;

}  // namespace

device::ShaderDebugger* DeviceControl::shader_debugger(device::Process& process) {
  static struct : device::ShaderDebugger {
    wire::ShaderAim aim(const std::map<uint64_t, const engine::LoadedModule*>&) override {
      return {.is_everything = false};
    }
    void note_pixel(uint32_t /*frame*/, const std::string& /*line*/) override {}
  } nobody;
  if (process.pid() == pid_) return this;
  return findings_ ? nullptr : static_cast<device::ShaderDebugger*>(&nobody);
}

bool DeviceControl::may_stop_anywhere() const {
  return findings_ || events_.stop_at_entry || !breakpoints_.watched.empty();
}

bool DeviceControl::may_stop_in(const CodeImage& image) const {
  return may_stop_anywhere() || std::ranges::any_of(breakpoints_.sites, [&](const auto& site) {
           return site.first >= image.begin() && site.first < image.end();
         });
}

wire::ShaderAim DeviceControl::aim(const std::map<uint64_t, const engine::LoadedModule*>& shaders) {
  const std::lock_guard lock(mutex_);
  const ShaderFocus& focus = breakpoints_.shader_focus;
  wire::ShaderAim aim{may_stop_anywhere()};
  for (const auto& [kernel, module] : shaders) {
    if (breakpoints_.sites.empty()) break;
    const auto image = images_.find(module);
    if (image != images_.end() && may_stop_in(*image->second)) aim.kernels.push_back(kernel);
  }
  aim.wish = frame_.wish;
  for (const auto& [kernel, module] : shaders) {
    if (aim.wish.from < 0) break;
    if (images_.contains(module)) frame_.shaders[kernel] = images_.at(module);
  }
  if (findings_ && aim.wish.again.empty()) return aim;  // The checkers want all of everything.
  if (focus.frame) aim.frame = *focus.frame;
  if (focus.command) aim.command = *focus.command;
  if (focus.pixel) std::tie(aim.x, aim.y) = std::pair((*focus.pixel)[0], (*focus.pixel)[1]);
  return aim;
}

// The frame that is under way is kept, and the one before it.
void DeviceControl::note_pixel(uint32_t frame, const std::string& line) {
  const std::lock_guard lock(mutex_);
  std::erase_if(pixel_history_, [&](const auto& old) { return frame - old.first > 1; });
  if (pixel_history_.size() == kMostHistoryLines) pixel_history_.pop_front();
  pixel_history_.emplace_back(frame, line);
}

void DeviceControl::note_frame(const wire::FrameNote& note) {
  const std::lock_guard lock(mutex_);
  frame_.note(note);
}

uint32_t DeviceControl::keep(const wire::KeepTexels& picture) {
  const std::lock_guard lock(mutex_);
  return frame_.keep(picture);
}

}  // namespace wg::debug
