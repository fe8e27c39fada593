#include "vulkan/work/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "vulkan/device_link.h"
#include "vulkan/draw/pass_run.h"
#include "vulkan/frame/capture.h"
#include "vulkan/work/comparison.h"
#include "vulkan/work/shader_run.h"

// While it is 0 a debugger wants nothing, and need not be asked. Its script sets it at each stop
// and for each new shader, which are the only times at which that can change.
extern "C" {
std::atomic<uint8_t> __warpglassMayWant = 1;  // NOLINT(readability-identifier-naming)
}

namespace wg::vulkan {
namespace {

using Kind = Command::Kind;
using wire::ShaderAim;

constexpr const char* kInsideQuery = "a query is open around them";

void flatten(const Recording& recording, std::vector<const Command*>& into) {
  for (const Command& command : recording.commands) {
    if (command.kind == Kind::Secondary) {
      flatten(*std::get<std::shared_ptr<const Recording>>(command.detail), into);
    } else {
      into.push_back(&command);
    }
  }
}

void note_fills(Device& device, const Command& command) {
  for (const Stretch& stretch : command.fills) device.blanks.fill(stretch);
}

bool allows(int64_t wanted, uint32_t number) {
  return wanted == ShaderAim::kAny || wanted == number;
}

}  // namespace

ShaderAim current_aim(bool has_unknown_work) {
  if (has_unknown_work) device_link().open();
  if (!device_link().is_open()) return {.is_everything = false};
  // Another thread may not see the 0 that is here only during the question.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (__warpglassMayWant.exchange(0) == 0) return {.is_everything = false};
  ShaderAim aim = device_link().ask(wire::GetShaderAim{});
  aim.is_everything = (aim.is_everything || is_comparing()) && device_link().is_open();
  if (aim.is_everything || !aim.kernels.empty() || aim.x != ShaderAim::kAny || aim.wish.from >= 0)
    __warpglassMayWant = 1;
  return aim;
}

bool wants(const ShaderAim& aim, const wire::LoadedShader* shader) {
  return aim.is_everything || (shader && std::ranges::count(aim.kernels, shader->kernel) != 0);
}

bool wants(const ShaderAim& aim, const Pipeline& pipeline, uint32_t frame, uint32_t command) {
  return allows(aim.frame, frame) && allows(aim.command, command) &&
         std::ranges::any_of(pipeline.shaders,
                             [&](const auto& one) { return wants(aim, one ? &*one : nullptr); });
}

bool may_want(const ShaderAim& aim, const Device& device, const Recording& recording) {
  if (!allows(aim.frame, device.frame)) return false;
  const bool has_pixel = aim.x != ShaderAim::kAny && recording.draws != 0;
  return has_pixel ||
         std::ranges::any_of(
             recording.pipelines,
             [&](const auto& one) { return wants(aim, *one, device.frame, aim.command); }) ||
         (aim.is_everything && recording.has_unknown_work);
}

void pass_over(Device& device, const Recording& recording, const std::string& why) {
  if (FrameCapture* capture = FrameCapture::of(device)) capture->pass_over(recording, why);
  device.draws += recording.draws;
  device.dispatches += recording.dispatches;
  if (recording.pipelines.empty() && recording.obstacle.empty()) {
    std::vector<const Command*> commands;
    flatten(recording, commands);
    for (const Command* command : commands) note_fills(device, *command);
  } else {
    device.blanks.fill_everything();
  }
  if (why.empty()) return;
  if (recording.has_unknown_work) device_link().note_skipped("some work, because " + why);
  for (const auto& pipeline : recording.pipelines) {
    device_link().note_skipped(fmt::format("some uses of {}, because {}", pipeline->name(), why));
  }
}

void run_dispatch(Snapshot& snapshot, const Bound& bound, const Work& work, uint32_t number) {
  const BindPoint& point = bound.points.at(VK_PIPELINE_BIND_POINT_COMPUTE);
  if (!point.pipeline->lack.empty()) throw Skip{point.pipeline->lack};
  const auto [x, y, z, x0, y0, z0] = work.numbers;
  ShaderRun run{*point.pipeline->shader(wire::Stage::Compute),
                point,
                bound.push_constants,
                work.call,
                {.first_group = {x0, y0, z0}, .frame = snapshot.device.frame, .command = number},
                {x, y, z}};
  const std::span<const std::byte> given =
      snapshot.bytes_of({work.buffer, work.offset, sizeof run.grid});
  std::ranges::copy(given, std::as_writable_bytes(std::span(run.grid)).begin());
  if (std::ranges::count(run.grid, 0) == 0) run_shader(snapshot, run);
}

void Replay::run(const Recording& recording) try {
  std::vector<const Command*> commands;
  flatten(recording, commands);
  for (auto at = commands.begin(); at != commands.end(); ++at) {
    const Command& command = **at;
    if (command.kind == Kind::Dispatch) {
      dispatch(command);
    } else if (command.kind == Kind::BeginPass) {
      const auto begin = std::exchange(
          at, std::ranges::find(at, commands.end() - 1, Kind::EndPass, &Command::kind));
      render({begin, at + 1});
    } else {
      if (command.set) command.set(device_, bound_);
      hand_on(command);
    }
  }
  reader_.finish();
} catch (const Skip& failure) {
  // The program's next call will find the device lost, or out of memory.
  device_link().ask(
      wire::ShaderNote{.text = "a command buffer was cut short, because " + failure.why + "."});
}

void Replay::hand_on(const Command& command) {
  if (!reader_.is_recording()) {
    for (const Command* setting : settings_) setting->record(reader_.commands());
  }
  command.record(reader_.commands());
  note_fills(device_, command);
  if (command.kind == Kind::BeginQuery) ++open_queries_;
  if (command.kind == Kind::EndQuery) --open_queries_;
  if (command.kind != Kind::Setting) return;
  std::erase_if(settings_,
                [&](const Command* old) { return old->key == command.key && old->key != 0; });
  settings_.push_back(&command);
}

void Replay::dispatch(const Command& command) {
  const BindPoint& point = bound_.points[VK_PIPELINE_BIND_POINT_COMPUTE];
  if (FrameCapture* capture = FrameCapture::of(device_)) {
    capture->add_dispatch(reader_, command, bound_, open_queries_ != 0 ? kInsideQuery : "");
    return hand_on(command);
  }
  const uint32_t number = device_.dispatches++;
  if (!point.pipeline || !wants(aim_, *point.pipeline, device_.frame, number)) {
    device_.blanks.fill_everything();
    return hand_on(command);
  }
  const Pipeline& pipeline = *point.pipeline;
  Snapshot snapshot(device_, reader_, aim_);
  try {
    if (open_queries_ != 0) throw Skip{kInsideQuery};
    run_dispatch(snapshot, bound_, std::get<Work>(command.detail), number);
  } catch (const Skip& skip) {
    device_link().note_skipped(
        fmt::format("dispatches of {}, because {}", pipeline.name(), skip.why));
    device_.blanks.fill_everything();
    return hand_on(command);
  }
  hand_on(command);
  if (!is_comparing()) return;
  compare_written(snapshot, fmt::format("dispatch {} of frame {}", number, device_.frame));
}

void Replay::render(Commands pass) {
  if (FrameCapture* capture = FrameCapture::of(device_)) {
    capture->add_pass(reader_, pass, bound_, open_queries_ != 0 ? kInsideQuery : "");
    for (const Command* command : pass) hand_on(*command);
    return capture->end_pass(reader_);
  }
  Snapshot snapshot(device_, reader_, aim_);
  PassRun run(snapshot, std::get<Pass>(pass.front()->detail));
  run.run(pass, bound_, open_queries_ != 0 ? kInsideQuery : "");
  for (const Command* command : pass) hand_on(*command);
  run.compare();
}

}  // namespace wg::vulkan
