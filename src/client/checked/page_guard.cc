#include "client/checked/page_guard.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "client/api_call.h"
#include "wire/words.h"

namespace wg::client {
namespace {

using wire::Address;
using wire::kPageBytes;
using wire::page_above;
using wire::page_below;
using Level = PageGuard::Level;

constexpr uint32_t kStepsForEachIssue = 2048;
constexpr uint32_t kPagesForEachIssue = 4096;
constexpr uint64_t kCostOfFault = 8;
constexpr uint64_t kPagesForUnitOfCost = 64;
constexpr uint64_t kCostOfFullWatch = 1 << 16;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool holds_lock = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t openings_seen = 0;

bool protect(Address address, uint64_t size, Level level) {
  const int protection = level == Level::Closed     ? PROT_NONE
                         : level == Level::ReadOnly ? PROT_READ
                                                    : PROT_READ | PROT_WRITE;
  return mprotect(pointer_from(address), size, protection) == 0;
}

bool forbids(Level level, bool is_write) {
  return level == Level::Closed || (level == Level::ReadOnly && is_write);
}

Level allowing(bool is_write) { return is_write ? Level::Open : Level::ReadOnly; }

// Other data may lie beside a registered range, and other allocations beside one in a slab.
std::pair<Address, Address> pages_of(const wire::Allocation& allocation) {
  const Address end = allocation.address + allocation.size;
  const wire::Mapping& mapping = allocation.mapping;
  const bool is_alone =
      mapping.address == allocation.address && mapping.size == page_above(allocation.size);
  return {page_above(allocation.address), is_alone ? page_above(end) : page_below(end)};
}

}  // namespace

// A handler of the program's may interrupt the thread that holds it, and must then do without.
class PageGuard::Lock {
 public:
  explicit Lock(PageGuard& guard) : mutex_(guard.mutex_) {
    holds_lock = true;
    mutex_.lock();
  }
  ~Lock() {
    mutex_.unlock();
    holds_lock = false;
  }

 private:
  std::mutex& mutex_;
};

PageGuard& page_guard() {
  static auto* const instance = new PageGuard;
  return *instance;
}

void PageGuard::add(const wire::Allocation& allocation) {
  const auto [begin, end] = pages_of(allocation);
  if (begin >= end) return;
  const Lock lock(*this);
  ranges_[begin] = {begin, std::vector((end - begin) / kPageBytes, Level::Open)};
  is_empty_ = false;
}

void PageGuard::remove(const wire::Allocation& allocation) {
  const auto [begin, end] = pages_of(allocation);
  const Lock lock(*this);
  const auto found = ranges_.find(begin);
  if (begin >= end || found == ranges_.end()) return;
  open(found->second);
  for_kernels_.erase(&found->second);
  closed_.erase(&found->second);
  ranges_.erase(found);
  is_empty_ = ranges_.empty();
}

PageGuard::Range* PageGuard::range_at(Address address, uint64_t size) {
  auto found = ranges_.upper_bound(address);
  if (found != ranges_.begin() && address < std::prev(found)->second.end()) --found;
  if (found == ranges_.end()) return nullptr;
  return found->first <= address || found->first - address < size ? &found->second : nullptr;
}

PageGuard::Range* PageGuard::next(const Range& range, Address address, uint64_t size) {
  const uint64_t passed = range.end() - address;
  return passed < size ? range_at(range.end(), size - passed) : nullptr;
}

void PageGuard::offer_to_kernels(const wire::Allocation& allocation) {
  const Lock lock(*this);
  Range* range = range_at(allocation.address, allocation.size);
  if (range != nullptr && for_kernels_.insert(range).second) are_kernels_closed_ = false;
}

bool PageGuard::admit(wire::CallId call) {
  Account& account = accounts_[call];
  if (!std::has_single_bit(++account.times) && account.cost > kCostOfFullWatch) {
    gave_up_ = true;
    return false;
  }
  account_ = &account;
  steps_left_ = kStepsForEachIssue;
  pages_left_ = kPagesForEachIssue;
  return true;
}

void PageGuard::close_for_kernel(std::span<const std::byte> arguments, wire::CallId call) {
  last_launch_ = call;
  if (is_empty_) return;
  const Lock lock(*this);
  std::vector<Range*> used;
  wire::for_each_word(arguments, [&](size_t /*offset*/, Address word) {
    // A registered range may start on the page before its own.
    if (Range* range = range_at(word, kPageBytes)) used.push_back(range);
  });
  if ((used.empty() && for_kernels_.empty()) || !admit(call)) return;
  if (!std::exchange(are_kernels_closed_, true)) {
    used.insert(used.end(), for_kernels_.begin(), for_kernels_.end());
  }
  for (Range* range : used) close(*range, range->begin, range->end() - range->begin, Level::Closed);
}

void PageGuard::close_for_earlier_kernels(const wire::Allocation& allocation) {
  const wire::CallId call = last_launch_;
  if (call != wire::kNoCall)
    close_for_transfer(allocation.address, allocation.size, Level::Closed, call);
}

void PageGuard::close_for_transfer(Address address, uint64_t size, Level level, wire::CallId call) {
  if (is_empty_) return;
  const Lock lock(*this);
  Range* range = range_at(address, size);
  if (range != nullptr && admit(call)) close(*range, address, size, level);
}

void PageGuard::close(Range& range, Address address, uint64_t size, Level level) {
  if (range.exposures != 0) are_kernels_closed_ = false;
  if (range.exposures != 0 || range.is_all_closed) return;
  closed_.insert(&range);
  range.is_any_closed = true;
  range.is_all_closed =
      level == Level::Closed && address <= range.begin && address + size >= range.end();
  change(range, address, size, level, true);
}

Level PageGuard::change(Range& range, Address address, uint64_t size, Level level, bool is_up) {
  const auto must_move = [&](Level each) {
    return each != Level::NeverClosed && (is_up ? each < level : each > level);
  };
  const auto at = [&](Address page) {
    return range.levels.begin() +
           (std::clamp(page, range.begin, range.end()) - range.begin) / kPageBytes;
  };
  const auto last = at(page_above(address + std::min(size, range.end() - address)));
  Level highest = Level::Open;
  for (auto run = at(page_below(address)); (run = std::find_if(run, last, must_move)) != last;) {
    const auto end = std::find_if_not(run, last, must_move);
    highest = std::max(highest, *std::max_element(run, end));
    account_->cost += 1 + (end - run) / kPagesForUnitOfCost;
    if (!protect(range.begin + (run - range.levels.begin()) * kPageBytes, (end - run) * kPageBytes,
                 level)) {
      // The process has too many mappings. Opening all makes fewer.
      gave_up_ = true;
      open(range);
      break;
    }
    std::fill(run, end, level);
    run = end;
  }
  if (!is_up && highest != Level::Open) note_opening(range);
  return highest;
}

void PageGuard::note_opening(Range& range) {
  range.is_all_closed = false;
  are_kernels_closed_ = false;
  ++openings_;
}

void PageGuard::open(Range& range) {
  if (!std::exchange(range.is_any_closed, false)) return;
  protect(range.begin, range.end() - range.begin, Level::Open);
  account_->cost += 1 + range.levels.size() / kPagesForUnitOfCost;
  for (Level& level : range.levels) level = level == Level::NeverClosed ? level : Level::Open;
  note_opening(range);
}

void PageGuard::open_everything() {
  for (Range* range : closed_) open(*range);
  closed_.clear();
}

void PageGuard::open_all() {
  last_launch_ = wire::kNoCall;
  if (is_empty_) return;
  const Lock lock(*this);
  open_everything();
}

void PageGuard::before_fork() {
  holds_lock = true;
  mutex_.lock();
  open_everything();
}

void PageGuard::after_fork() {
  mutex_.unlock();
  holds_lock = false;
}

PageGuard::Verdict PageGuard::on_fault(Address address, bool is_write, Wish wish) {
  if (holds_lock) {
    const bool opened = protect(page_below(address), kPageBytes, Level::Open);
    return opened ? Verdict::Outdated : Verdict::Foreign;
  }
  const Lock lock(*this);
  Range* range = range_at(address);
  Level* level = range != nullptr ? &range->levels[(address - range->begin) / kPageBytes] : nullptr;
  if (level == nullptr || !forbids(*level, is_write)) {
    return std::exchange(openings_seen, openings_) != openings_ ? Verdict::Outdated
                                                                : Verdict::Foreign;
  }
  account_->cost += kCostOfFault;
  if (wish == Wish::Step && steps_left_ != 0 &&
      protect(page_below(address), kPageBytes, Level::Open)) {
    --steps_left_;
    return Verdict::Stepping;
  }
  if (wish == Wish::Step || pages_left_ == 0) gave_up_ = true;
  if (pages_left_ == 0) {
    open(*range);
  } else {
    --pages_left_;
    change(*range, address, 1, allowing(is_write || wish == Wish::OpenForGood), false);
  }
  if (wish == Wish::OpenForGood) {
    *level = Level::NeverClosed;
    has_dropped_pages_ = true;
  }
  return Verdict::Opened;
}

void PageGuard::end_step(Address address) {
  const Lock lock(*this);
  if (const Range* range = range_at(address)) {
    protect(page_below(address), kPageBytes, range->levels[(address - range->begin) / kPageBytes]);
  }
}

bool PageGuard::expose(Address address, uint64_t size, bool is_write) {
  if (is_empty_ || holds_lock || size == 0) return false;
  const Lock lock(*this);
  bool was_forbidden = false;
  for (Range* range = range_at(address, size); range != nullptr;
       range = next(*range, address, size)) {
    ++range->exposures;
    was_forbidden |= range->is_any_closed &&
                     forbids(change(*range, address, size, allowing(is_write), false), is_write);
  }
  return was_forbidden;
}

bool PageGuard::expose_for_good(Address address, uint64_t size) {
  if (is_empty_ || holds_lock || size == 0) return false;
  const Lock lock(*this);
  Range* const first = range_at(address, size);
  for (Range* range = first; range != nullptr; range = next(*range, address, size)) {
    change(*range, address, size, Level::NeverClosed, true);
    note_opening(*range);
  }
  return first != nullptr;
}

void PageGuard::cover(Address address, uint64_t size) {
  if (is_empty_ || holds_lock || size == 0) return;
  const Lock lock(*this);
  for (Range* range = range_at(address, size); range != nullptr;
       range = next(*range, address, size)) {
    if (range->exposures != 0) --range->exposures;
  }
}

}  // namespace wg::client
