#include "check/checker.h"

#include <algorithm>

#include "device/services/source_frames.h"
#include "device/shaders/invocation.h"

namespace wg::check {

report::Role role_of(engine::AccessKind kind) {
  if (kind == engine::AccessKind::Atomic) return report::Role::Atomic;
  return kind == engine::AccessKind::Read ? report::Role::Read : report::Role::Write;
}

report::Place device_place(const Sites& sites, report::Role role, std::string what, Site site) {
  return {role, std::move(what), device::report_frames(device::source_frames(sites.stack(site)))};
}

report::Place LaunchScene::place(report::Role role, std::string what, Site site) const {
  return device_place(scene.sites, role, std::move(what), site);
}

report::Place LaunchScene::place(report::Role role, std::string what, Site site,
                                 engine::ThreadId thread) const {
  report::Place made = place(role, std::move(what), site);
  made.thread = thread_of(thread);
  return made;
}

report::Thread LaunchScene::thread_of(engine::ThreadId thread) const {
  const engine::Dim3 block = launch.config().grid.place_of(thread.block);
  const engine::Dim3 within = launch.config().block.place_of(thread.thread);
  return {{block.x, block.y, block.z},
          {within.x, within.y, within.z},
          device::invocation_text(launch, thread)};
}

Site LaunchScene::site_of(std::span<const engine::CodePlace> stack) const {
  const size_t callers = std::min<size_t>(stack.size() - 1, Sites::kMostCallers);
  Site caller = Site::None;
  for (size_t i = 1; i <= callers; ++i)
    caller = scene.sites.intern(caller, stack[stack.size() - i]);
  return scene.sites.intern(caller, stack.front());
}

void LaunchScene::report(report::Finding finding) const {
  if (is_chosen) scene.sink.add(completed(std::move(finding)));
}

void LaunchScene::sight(const report::Finding& finding) const {
  if (scene.options.is_debugged) scene.sink.sight(completed(finding));
}

report::Finding LaunchScene::completed(report::Finding finding) const {
  finding.kernel = launch.kernel().entry().name;
  if (operation->launcher) {
    finding.places.push_back(
        place(report::Role::Launch, "launched", site_of(operation->launcher->stack)));
  }
  if (operation->call) {
    finding.places.push_back(scene.host_place(report::Role::Launch, "launched", *operation->call));
  }
  return finding;
}

}  // namespace wg::check
