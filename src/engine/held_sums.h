// Lets a worker add up its own atomic additions to an object, and pass on only their sums.
//
// Workers that add to the same few lines of memory would spend their time in passing those lines
// round. Nothing can tell that a sum came late if it is of integers, its old values are not used,
// nothing in the kernel orders memory between blocks, and the worker has no other access to that
// object. Such an access ends the holding, and comes after the sums so far.
#pragma once

#include <vector>

#include "engine/memory_map.h"

namespace wg::engine {

// The size of the largest object that is worth holding sums for; 0 if the launch may hold none.
[[nodiscard]] uint64_t most_held_bytes(const LaunchContext& launch, uint32_t workers);

// It belongs to one worker.
class HeldSums {
 public:
  explicit HeldSums(const LaunchContext& launch) : launch_(launch) {}

  // Where an atomic may work in place of the object at that address. Empty if it may not.
  [[nodiscard]] Span find(const Op* atomic, Address address) {
    return launch_.most_held_bytes == 0 ? Span{} : find_or_start(atomic, address);
  }
  // Call before any other access to a global object. True if what `find` gave may be out of date.
  [[nodiscard]] bool on_reached(const Span& object);
  void pass_on();
  // Passes them on, and forgets the objects.
  void clear();

 private:
  struct Held {
    Span object;
    uint32_t width = 0;  // Of each sum; 0 if none are held.
    std::vector<uint64_t> sums;
  };

  [[nodiscard]] Span find_or_start(const Op* atomic, Address address);
  [[nodiscard]] Held* entry_at(Address address);
  [[nodiscard]] bool is_full() const;
  static void pass_on(Held& held);

  const LaunchContext& launch_;
  std::vector<Held> objects_;
};

}  // namespace wg::engine
