#include "check/checked_launch.h"

#include <algorithm>
#include <utility>

#include "check/stepper.h"

namespace wg::check {

using Status = engine::Launch::Status;

CheckedLaunch::CheckedLaunch(Scene& scene, std::span<const std::unique_ptr<Checker>> checkers,
                             engine::Launch& launch,
                             std::shared_ptr<const device::Operation> operation, uint32_t workers)
    : scene_{scene, launch, std::move(operation)} {
  const uint64_t blocks = launch.config().grid.count();
  scene_.workers = std::min<uint64_t>(workers, blocks);
  const ir::Function& entry = launch.kernel().entry();
  scene_.is_chosen = scene.sink.begin_launch(entry.name, blocks);
  if (scene_.is_chosen && std::ranges::none_of(entry.locations, &ir::SourceLocation::line)) {
    scene.sink.note_missing_lines(entry.name);
  }
  for (const std::unique_ptr<Checker>& checker : checkers) {
    if (auto made = checker->on_launch(scene_)) checkers_.push_back(std::move(made));
  }
  std::vector<engine::Monitor*> monitors;
  for (uint32_t worker = 0; worker < scene_.workers; ++worker) {
    std::vector<Probe*> probes;
    for (const std::unique_ptr<LaunchChecker>& checker : checkers_) {
      if (Probe* probe = checker->add_probe()) probes.push_back(probe);
    }
    steppers_.push_back(std::make_unique<Stepper>(std::move(probes), scene.sites, scene.sink));
    monitors.push_back(steppers_.back().get());
  }
  launch.monitor(monitors);
}

CheckedLaunch::~CheckedLaunch() = default;

Status CheckedLaunch::run(engine::WorkerPool& workers) {
  Status status = scene_.launch.run(workers);
  for (const std::unique_ptr<Stepper>& stepper : steppers_) stepper->tell_progress();
  for (const std::unique_ptr<LaunchChecker>& checker : checkers_) checker->on_turn_end(status);
  if (scene_.launch.has_failed()) status = Status::Failed;
  if (status == Status::Finished) {
    ending_ = LaunchChecker::Ending::Finished;
    for (const std::unique_ptr<LaunchChecker>& checker : checkers_) checker->sum_up(workers);
  }
  if (status == Status::Failed) ending_ = LaunchChecker::Ending::Failed;
  return status;
}

void CheckedLaunch::end() {
  if (std::exchange(has_ended_, true)) return;
  for (const std::unique_ptr<LaunchChecker>& checker : checkers_) checker->on_end(ending_);
}

}  // namespace wg::check
