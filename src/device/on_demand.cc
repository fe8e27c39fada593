#include "device/on_demand.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <mutex>

#include "ir/alignment.h"
#include "wire/pages.h"

namespace wg::device {
namespace {

// The faults that are served come from loads, stores and memcpy, so their handler may take locks
// and allocate.
struct Registry {
  std::mutex mutex;
  std::map<uintptr_t, OnDemand*> by_first_page;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

struct sigaction earlier_action {};

uintptr_t page_of(const void* byte) { return wire::page_below(reinterpret_cast<uintptr_t>(byte)); }

void on_fault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const bool is_served = info->si_code == SEGV_ACCERR && OnDemand::serve_fault(info->si_addr);
  if (!is_served) sigaction(SIGSEGV, &earlier_action, nullptr);
  if (!is_served && info->si_code <= 0) raise(SIGSEGV);  // One that was sent does not come again.
  errno = saved_errno;
}

}  // namespace

OnDemand::OnDemand(std::byte* begin, uint64_t size, OnTouch on_touch)
    : begin_(begin), size_(size), on_touch_(std::move(on_touch)) {
  [[maybe_unused]] static const bool is_handled = [] {
    struct sigaction action {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    return sigaction(SIGSEGV, &action, &earlier_action) == 0;
  }();
  const std::lock_guard lock(registry().mutex);
  registry().by_first_page[page_of(begin_)] = this;
}

OnDemand::~OnDemand() {
  open(0, size_);
  const std::lock_guard lock(registry().mutex);
  registry().by_first_page.erase(page_of(begin_));
}

bool OnDemand::protect(uint64_t offset, uint64_t size, bool is_open) {
  const uintptr_t first = page_of(begin_ + offset);
  const uintptr_t end = wire::page_above(reinterpret_cast<uintptr_t>(begin_ + offset + size));
  return mprotect(reinterpret_cast<void*>(first), end - first,
                  is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

bool OnDemand::serve_fault(const void* address) {
  std::unique_lock lock(registry().mutex);
  const auto after = registry().by_first_page.upper_bound(page_of(address));
  if (after == registry().by_first_page.begin()) return false;
  OnDemand& found = *std::prev(after)->second;
  if (page_of(address) > page_of(found.begin_ + found.size_ - 1)) return false;
  lock.unlock();
  // Vector code may read a little to either side.
  const auto offset = static_cast<const std::byte*>(address) - found.begin_;
  found.on_touch_(found, std::clamp<int64_t>(offset, 0, static_cast<int64_t>(found.size_) - 1));
  return true;
}

}  // namespace wg::device
