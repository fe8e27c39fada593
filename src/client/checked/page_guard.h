// Protects the pages that unfinished work may use, so that the host's accesses to them fault.
//
// Pages close as work is issued, and open once the host has waited for all of it. Each issue allows
// some accesses to be seen one by one, then one for each of some more pages, then none. A call
// whose watching has cost much is watched only the 2^n-th time that it is made.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "wire/frame.h"
#include "wire/messages.h"
#include "wire/pages.h"

namespace wg::client {

// Thread-safe. The methods from on_fault down are for signal handlers too, and do not allocate.
class PageGuard {
 public:
  enum class Level : uint8_t { Open, ReadOnly, Closed, NeverClosed };

  // What becomes of a page after a fault.
  enum class Wish : uint8_t {
    Step,  // It lets one instruction through, if the allowance has room.
    Open,  // It allows that sort of access until more work is issued.
    OpenForGood,
  };

  enum class Verdict : uint8_t {
    Foreign,   // The fault is no work of the guard's.
    Outdated,  // It may have been. The instruction should try again.
    Opened,
    Stepping,  // Call end_step after the instruction.
  };

  void add(const wire::Allocation& allocation);
  void remove(const wire::Allocation& allocation);
  // From now on any kernel is taken to use it, whatever its arguments.
  void offer_to_kernels(const wire::Allocation& allocation);

  void close_for_kernel(std::span<const std::byte> arguments, wire::CallId call);
  // For memory that the kernels already launched could reach before it was added.
  void close_for_earlier_kernels(const wire::Allocation& allocation);
  void close_for_transfer(wire::Address address, uint64_t size, Level level, wire::CallId call);
  void open_all();
  // Around fork. The child's pages stay open.
  void before_fork();
  void after_fork();

  // Whether accesses have gone unseen for the sake of speed, since the last call.
  [[nodiscard]] bool take_gave_up() { return gave_up_.exchange(false); }

  // Whether a fault has ever opened a page for good.
  [[nodiscard]] bool has_dropped_pages() const { return has_dropped_pages_; }

  [[nodiscard]] Verdict on_fault(wire::Address address, bool is_write, Wish wish);
  void end_step(wire::Address address);

  // Opens the bytes, for a system call or the like, and keeps them open until `cover`. Returns
  // whether such an access would have faulted.
  bool expose(wire::Address address, uint64_t size, bool is_write);
  void cover(wire::Address address, uint64_t size);
  // Returns whether any of the bytes were watched.
  bool expose_for_good(wire::Address address, uint64_t size);

 private:
  class Lock;

  // The pages that belong to one allocation alone.
  struct Range {
    wire::Address begin = 0;
    std::vector<Level> levels;
    bool is_all_closed = false;
    bool is_any_closed = false;
    uint32_t exposures = 0;

    [[nodiscard]] wire::Address end() const { return begin + levels.size() * wire::kPageBytes; }
  };

  struct Account {
    uint64_t times = 0;
    uint64_t cost = 0;  // In system calls, or their like in time.
  };

  // The first range that has some of the bytes, and each later one.
  [[nodiscard]] Range* range_at(wire::Address address, uint64_t size = 1);
  [[nodiscard]] Range* next(const Range& range, wire::Address address, uint64_t size);
  [[nodiscard]] bool admit(wire::CallId call);
  void close(Range& range, wire::Address address, uint64_t size, Level level);
  // Moves each page of the bytes that is not NeverClosed to `level`, up or down as told. Returns
  // the highest level that a moved one had.
  Level change(Range& range, wire::Address address, uint64_t size, Level level, bool is_up);
  void note_opening(Range& range);
  void open(Range& range);
  void open_everything();

  std::mutex mutex_;
  std::atomic<bool> is_empty_ = true;
  std::atomic<wire::CallId> last_launch_ = wire::kNoCall;  // Since all were opened.
  std::map<wire::Address, Range> ranges_;
  std::set<Range*> for_kernels_;
  std::set<Range*> closed_;  // Those that have been, since all were opened.
  bool are_kernels_closed_ = false;
  uint64_t openings_ = 0;

  std::map<wire::CallId, Account> accounts_;
  Account* account_ = &accounts_[wire::kNoCall];  // Of the last call that closed anything.
  uint32_t steps_left_ = 0;
  uint32_t pages_left_ = 0;
  std::atomic<bool> gave_up_ = false;
  std::atomic<bool> has_dropped_pages_ = false;
};

PageGuard& page_guard();

}  // namespace wg::client
