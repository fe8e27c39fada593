#include "vulkan/frame/capture.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "vulkan/device_link.h"
#include "vulkan/work/replay.h"

// gdb's script has a breakpoint here.
extern "C" [[gnu::noinline]] void __warpglassFrameHeld() { asm volatile("# held"); }

namespace wg::vulkan {
namespace {

using Note = wire::FrameNote;

struct UnderWay {
  std::mutex mutex;
  std::unique_ptr<FrameCapture> capture;
  const Device* device = nullptr;
  bool is_held = false;
};

UnderWay& under_way() {
  static auto* const instance = new UnderWay;
  return *instance;
}

// Gives why it did not run, if so.
std::string try_dispatch(const Part& part, Snapshot& snapshot, Bound& bound, uint32_t number) try {
  const Command& command = *part.commands[0];
  command.set(snapshot.device, bound);
  if (!part.obstacle.empty()) return part.obstacle;
  if (!bound.points[VK_PIPELINE_BIND_POINT_COMPUTE].pipeline) return "it has no pipeline";
  run_dispatch(snapshot, bound, std::get<Work>(command.detail), number);
  return "";
} catch (const Skip& skip) {
  return skip.why;
}

}  // namespace

bool FrameCapture::begin_if_wished(Device& device, const wire::ShaderAim& aim) {
  UnderWay& now = under_way();
  const std::lock_guard lock(now.mutex);
  const bool is_wished = aim.wish.from >= 0 && device.frame >= aim.wish.from;
  if (is_wished && !now.capture && !now.is_held && device.draws + device.dispatches == 0) {
    [[maybe_unused]] static const int once = std::atexit([] { end(nullptr, ""); });
    now.capture = std::make_unique<FrameCapture>(device);
    now.device = &device;
    device_link().ask(Note{Note::Kind::Begun});
  }
  return now.device == &device;
}

FrameCapture* FrameCapture::of(const Device& device) {
  UnderWay& now = under_way();
  std::unique_lock lock(now.mutex);
  if (now.device != &device) return nullptr;
  const std::string why = now.capture->listing_.why_full();
  if (why.empty()) return now.capture.get();
  lock.unlock();
  end(&device, why);
  return nullptr;
}

void FrameCapture::end_frame(const Device& device) { end(&device, ""); }

void FrameCapture::end(const Device* device, const std::string& why_cut_short) {
  UnderWay& now = under_way();
  std::unique_lock lock(now.mutex);
  if (!now.capture || (device != nullptr && device != now.device)) return;
  const std::unique_ptr<FrameCapture> capture = std::move(now.capture);
  now.device = nullptr;
  now.is_held = true;
  lock.unlock();
  capture->hold(why_cut_short);
  lock.lock();
  now.is_held = false;
}

Part& FrameCapture::add_part(std::span<const Command* const> commands, Bound& bound,
                             const std::string& obstacle) {
  const auto has_address = [](const auto& each) { return each.second.address != 0; };
  const std::pair<uint64_t, size_t> stamp(device_.last_serial,
                                          std::ranges::count_if(device_.buffers, has_address));
  if (std::exchange(objects_stamp_, stamp) != stamp || !objects_) objects_ = copy_objects(device_);
  Part& part = parts_.emplace_back(device_, objects_, commands, bound, obstacle, blobs_);
  listing_.enter(part, parts_.size() - 1);
  return part;
}

void FrameCapture::add_dispatch(Reader& reader, const Command& command, Bound& bound,
                                const std::string& obstacle) {
  const uint32_t number = dispatches_[parts_.size()] = device_.dispatches++;
  Part& part = add_part(std::array{&command}, bound, obstacle);
  wire::ShaderAim aim;
  Snapshot snapshot = part.begin_run(aim, &reader);
  Bound own;
  const std::string why = try_dispatch(part, snapshot, own, number);
  listing_.add_dispatch(snapshot, own, std::get<Work>(command.detail), number, why);
}

void FrameCapture::add_pass(Reader& reader, std::span<const Command* const> commands, Bound& bound,
                            const std::string& obstacle) {
  Part& part = add_part(commands, bound, obstacle);
  wire::ShaderAim aim;
  Snapshot snapshot = part.begin_run(aim, &reader);
  PassRun run(snapshot, *part.pass());
  Bound own;
  run.on_draw = [&](const Work& work, uint32_t number, const std::string& why) {
    listing_.add_draw(snapshot, run, own, work, number, why);
  };
  listing_.begin_pass(run);
  run.run(part.commands, own, obstacle);
  device_.draws = snapshot.device.draws;
}

void FrameCapture::pass_over(const Recording& recording, const std::string& why) {
  if (recording.draws + recording.dispatches == 0 && !recording.has_unknown_work) return;
  listing_.add_passed_over(recording, why);
}

void FrameCapture::hold(const std::string& why_cut_short) {
  device_link().ask(Note{Note::Kind::Held, listing_.json(frame_, why_cut_short)});
  for (;;) {
    __warpglassFrameHeld();
    wire::ShaderAim aim = device_link().ask(wire::GetShaderAim{});
    const std::vector<uint32_t> again = aim.wish.again;
    if (again.empty()) break;
    for (const uint32_t number : again) {
      if (number < parts_.size()) run_again(number, aim);
    }
    device_link().ask(Note{Note::Kind::RunAgain, listing_.take_fates()});
  }
  device_link().ask(Note{Note::Kind::LetGo});
}

void FrameCapture::run_again(uint32_t number, wire::ShaderAim& aim) {
  Part& part = parts_[number];
  Snapshot snapshot = part.begin_run(aim);
  Bound bound;
  if (part.pass() == nullptr) return void(try_dispatch(part, snapshot, bound, dispatches_[number]));
  PassRun run(snapshot, *part.pass());
  run.on_fate = [&](uint32_t draw, const Fate& fate) { listing_.add_fate(draw, fate); };
  run.run(part.commands, bound, part.obstacle);
}

}  // namespace wg::vulkan
