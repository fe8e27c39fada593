// The memory of one context through which its twins are told of objects, and tell what they find.
#pragma once

#include <map>
#include <vector>

#include "gpu_check/streams.h"
#include "instrument/layout.h"

namespace wg::gpu_check {

// Methods that take a Driver need the context to be current, but for take_records. They throw
// forward::DriverError.
class Workspace {
 public:
  explicit Workspace(forward::Call& call);

  // Warpglass's own, which never waits for the program's work.
  [[nodiscard]] forward::Stream stream() const { return stream_; }
  [[nodiscard]] instrument::Station station() const { return {ring_, ring_head_}; }
  [[nodiscard]] uint32_t multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] bool reaches_host_memory() const { return reaches_host_memory_; }

  // It lasts as long as the context, and is zero past `first`.
  [[nodiscard]] Address keep(forward::Driver& driver, uint64_t size,
                             std::span<const std::byte> first = {});
  // Where the table of that version is. `make` gives its bytes, if it is new.
  [[nodiscard]] Address table(forward::Driver& driver, uint64_t version,
                              const std::function<wire::Bytes()>& make);

  // One that lasts, and lets every address but a null one pass.
  [[nodiscard]] Address empty_table(forward::Driver& driver);

  struct Slots {
    Address locks = 0;
    Address bytes = 0;
  };
  static constexpr uint32_t kMostSlots = 1 << 14;
  // For one stream's launches, which never overlap.
  [[nodiscard]] Slots slots(forward::Driver& driver, const Streams::Key& stream, uint64_t size);
  void forget_stream(const Streams::Key& stream);
  // All work has been waited for.
  void tidy(forward::Driver& driver);

  struct Records {
    std::vector<instrument::Record> kept;
    bool has_lost_some = false;
  };
  // Those that have come since the last call.
  [[nodiscard]] Records take_records(forward::Driver& driver);
  // Gives a counter's value and clears it. 1 if the context has failed.
  [[nodiscard]] uint32_t take_count(forward::Driver& driver, Address counter);

 private:
  struct Arena {
    Address begin = 0;
    uint64_t size = 0;
    uint64_t used = 0;
  };

  forward::Stream stream_ = 0;
  Address ring_ = 0;
  Address ring_head_ = 0;
  uint32_t records_taken_ = 0;
  int multiprocessors_ = 1;
  int reaches_host_memory_ = 0;
  Arena kept_;
  Arena tables_;
  uint64_t table_version_ = 0;
  Address table_ = 0;
  Address empty_table_ = 0;
  std::map<Streams::Key, Arena> slots_;
  std::vector<Address> leftovers_;  // Unfinished work may still be using these.
};

// Waits for all the work of the current context.
wire::Error wait_for_all(forward::Driver& driver, forward::Stream stream);

}  // namespace wg::gpu_check
