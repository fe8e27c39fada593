// The client's record of the memory that the device can reach. It lets a copy be checked, and told
// apart from a pageable one, without a request; and it maps what the host can reach too.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "wire/messages.h"

namespace wg::client {

// Thread-safe. Methods throw wire::Refusal.
class Allocations {
 public:
  enum class Lifetime : uint8_t { UntilFreed, Variable };

  void add(const wire::Allocation& allocation, Lifetime lifetime = Lifetime::UntilFreed);
  // After the device has freed it.
  void remove(wire::Address address);
  // After the current device has been reset.
  void remove_all_but_variables();

  [[nodiscard]] bool has_unfreed();
  // Nothing for an address in no live allocation.
  [[nodiscard]] std::optional<wire::Allocation> find(wire::Address address);

  // CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: copies and fills of it that name no stream end in their
  // calls.
  void set_synchronous(const wire::Allocation& allocation, bool is_synchronous);
  [[nodiscard]] bool is_synchronous(wire::Address address);

 private:
  struct Entry {
    wire::Allocation allocation;
    Lifetime lifetime = Lifetime::UntilFreed;
  };

  void map(const wire::Allocation& allocation);
  void unmap(const wire::Allocation& allocation);

  std::mutex mutex_;
  std::map<wire::Address, Entry> entries_;
  std::map<wire::Address, uint64_t> mapping_users_;
  std::map<wire::Address, wire::Address> synchronous_;  // Beginnings by end.
};

Allocations& allocations();

}  // namespace wg::client
