#include "gpu_check/host_watch.h"

#include <algorithm>
#include <cstdlib>

#include "forward/conversation.h"
#include "ir/alignment.h"
#include "wire/pages.h"

namespace wg::gpu_check {
namespace {

using wire::forwarded::Guard;

constexpr size_t kMostRanges = 64;

}  // namespace

HostWatch::HostWatch(Stage& stage, const Objects& objects)
    : stage_(stage),
      objects_(objects),
      is_on_(std::getenv("WARPGLASS_NO_HOST_RACES") == nullptr &&
             !stage.setup.options.checks_memory_only) {}

void HostWatch::guard(forward::Driver& driver, const Operation& operation, Address address,
                      uint64_t size, bool is_written) {
  const Object* object = objects_.at(address);
  if (object == nullptr || object->is_freed || !object->is_host_visible()) return;
  if (!is_on_ || object->kind != forward::MemoryKind::Pinned) {
    return stage_.gate.not_checked(is_on_ ? "the host's accesses to managed and registered memory"
                                          : "the host's accesses to memory that the GPU uses");
  }
  const Address begin = wire::page_above(address);
  const Address end = wire::page_below(address + size >= object->end() ? object->end() + object->gap
                                                                       : address + size);
  if (begin >= end) return;
  const Guard pages{begin, end - begin, is_written ? Guard::Level::Closed : Guard::Level::ReadOnly};
  std::erase_if(guarded_, [&](const Guarded& each) {
    return each.pages.address == begin && each.pages.size == pages.size &&
           each.pages.level == pages.level && operation->follows(*each.operation);
  });
  if (guarded_.size() == kMostRanges) {
    return stage_.gate.not_checked("some host accesses to pinned memory during unfinished work");
  }
  guarded_.push_back({operation, pages});
  driver.conversation().ask(pages);
}

void HostWatch::open(forward::Driver& driver, Guard pages) {
  pages.level = Guard::Level::Open;
  driver.conversation().ask(pages);
}

// Where ranges overlap, the stricter comes last.
void HostWatch::close_all(forward::Driver& driver) {
  for (const Guard::Level level : {Guard::Level::ReadOnly, Guard::Level::Closed}) {
    for (const Guarded& each : guarded_) {
      if (each.pages.level == level) driver.conversation().ask(each.pages);
    }
  }
}

void HostWatch::update(forward::Driver& driver) {
  const auto is_over = [&](const Guarded& each) {
    const Object* object = objects_.at(each.pages.address);
    if (object != nullptr && !object->is_freed && !each.operation->talks_to_host &&
        !stage_.clocks.is_settled(*each.operation)) {
      return false;
    }
    open(driver, each.pages);
    return true;
  };
  if (std::erase_if(guarded_, is_over) != 0) close_all(driver);
}

void HostWatch::open_during(forward::Driver& driver, const std::function<void()>& work) {
  for (const Guarded& each : guarded_) open(driver, each.pages);
  work();
  close_all(driver);
}

}  // namespace wg::gpu_check
