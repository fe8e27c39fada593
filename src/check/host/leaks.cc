#include "check/host/leaks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "check/host/spelling.h"
#include "report/wording.h"

namespace wg::check {
namespace {

using Sort = device::Allocation::Kind;

struct Leak {
  device::Allocation first;
  bool is_held = true;  // All of them are.
  uint64_t count = 0;
  uint64_t bytes = 0;
};

std::string remedy(const device::Allocation& allocation) {
  return fmt::format(fmt::runtime(allocation.kind == Sort::Registered
                                      ? "call {} when the device no longer needs it"
                                      : "release it with {} on every path"),
                     freeing_function(allocation));
}

report::Finding finding_for(ProcessScene& scene, const Leak& leak) {
  const engine::MemoryObject& object = leak.first.object;
  const std::string name = scene.name_of(object);
  const bool is_registered = leak.first.kind == Sort::Registered;
  report::Finding finding{
      .kind = report::Kind::Leak, .help = remedy(leak.first), .count = leak.count};
  finding.message =
      fmt::format("{} is never {}: {}{}", name, is_registered ? "unregistered" : "freed",
                  report::counted(leak.bytes, "byte"),
                  leak.count > 1 ? fmt::format(" in {} allocations", leak.count) : "");
  finding.places = {scene.host_place(report::Role::Allocation, "allocated", *leak.first.call)};
  finding.memory = {memory_space(object), name, object.base, leak.bytes};
  if (leak.is_held) finding.notes.emplace_back("a global variable still points to it");
  if (leak.is_held || is_registered) finding.severity = report::Severity::Warning;
  return finding;
}

// One for each cause. A loop that the compiler has unrolled makes several calls at one place.
std::vector<Leak> find_leaks(ProcessScene& scene, const std::vector<engine::Address>& held) {
  std::vector<Leak> leaks;
  std::map<const device::HostCall*, size_t> by_call;
  std::map<std::string, size_t> by_cause;
  for (const Ledger::Entry& entry : scene.ledger.unfreed()) {
    const device::Allocation& allocation = entry.allocation;
    // Texture and surface objects hold no memory of the program's.
    if (!allocation.call || allocation.object.space == ir::Space::Constant) continue;
    // They keep pools and put off frees, and Python does not destroy its objects at exit.
    if (scene.is_by_python_package(*allocation.call)) {
      scene.sink.not_checked("leaks of the memory that Python's packages manage");
      continue;
    }
    const auto [index, is_new] = by_call.try_emplace(allocation.call.get());
    if (is_new) {
      const std::string cause = report::cause_of(finding_for(scene, {allocation}));
      index->second = by_cause.try_emplace(cause, leaks.size()).first->second;
      if (index->second == leaks.size()) leaks.push_back({allocation});
    }
    Leak& leak = leaks[index->second];
    const auto pointer = std::ranges::lower_bound(held, allocation.object.base);
    leak.is_held &= pointer != held.end() && allocation.object.contains(*pointer);
    ++leak.count;
    leak.bytes += allocation.object.size;
  }
  return leaks;
}

}  // namespace

void report_leaks(ProcessScene& scene, const std::vector<engine::Address>& held) {
  const std::vector<Leak> leaks = find_leaks(scene, held);
  if (leaks.empty()) return;
  if (scene.exit == Scene::Exit::Abrupt) {
    return scene.sink.not_checked("leaks, since the program ended without calling exit");
  }
  if (scene.exit == Scene::Exit::AfterFault) {
    return scene.sink.not_checked("leaks, since nothing can be freed once a kernel has failed");
  }
  for (const Leak& leak : leaks) {
    // A program that gives up has no time to tidy, but that hardly explains a leak in a loop.
    if (scene.exit == Scene::Exit::Failure && leak.count == 1) {
      scene.sink.not_checked("leaks of single allocations, since the program ended with a failure");
      continue;
    }
    report::Finding finding = finding_for(scene, leak);
    if (scene.exit == Scene::Exit::Failure) {
      finding.severity = report::Severity::Warning;
      finding.notes.emplace_back("the program ended with a failure, perhaps before it could tidy");
    }
    scene.sink.add(std::move(finding));
  }
}

}  // namespace wg::check
