#include "client/allocations.h"

#include <sys/mman.h>

#include <algorithm>

#include "client/api_call.h"
#include "client/host_pages.h"

namespace wg::client {

Allocations& allocations() {
  static auto* const instance = new Allocations;
  return *instance;
}

void Allocations::add(const wire::Allocation& allocation, Lifetime lifetime) {
  const std::lock_guard lock(mutex_);
  if (entries_.contains(allocation.address)) return;
  map(allocation);
  witness::on_map(allocation);
  if (lifetime == Lifetime::Variable) witness::on_variable(allocation);
  entries_.insert({allocation.address, {allocation, lifetime}});
}

void Allocations::remove(wire::Address address) {
  const std::lock_guard lock(mutex_);
  if (const auto removed = entries_.extract(address)) unmap(removed.mapped().allocation);
}

void Allocations::remove_all_but_variables() {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [this](const auto& each) {
    if (each.second.lifetime == Lifetime::Variable ||
        each.second.allocation.device != current_device)
      return false;
    unmap(each.second.allocation);
    return true;
  });
}

bool Allocations::has_unfreed() {
  const std::lock_guard lock(mutex_);
  return std::any_of(entries_.begin(), entries_.end(),
                     [](const auto& each) { return each.second.lifetime == Lifetime::UntilFreed; });
}

std::optional<wire::Allocation> Allocations::find(wire::Address address) {
  Session& device = session();
  {
    const std::lock_guard lock(mutex_);
    if (const auto after = entries_.upper_bound(address); after != entries_.begin()) {
      const wire::Allocation& allocation = std::prev(after)->second.allocation;
      if (address - allocation.address < allocation.size) return allocation;
    }
  }
  if (!device.is_device_address(address)) return std::nullopt;
  // A kernel may have handed out the address of a variable. Only the device knows those.
  const wire::FoundAllocation found = device.call(wire::FindAllocation{address});
  if (found.allocation.size == 0) return std::nullopt;
  if (found.is_variable) add(found.allocation, Lifetime::Variable);
  return found.allocation;
}

void Allocations::set_synchronous(const wire::Allocation& allocation, bool is_synchronous) {
  const std::lock_guard lock(mutex_);
  synchronous_.erase(allocation.address + allocation.size);
  if (is_synchronous) synchronous_[allocation.address + allocation.size] = allocation.address;
}

bool Allocations::is_synchronous(wire::Address address) {
  const std::lock_guard lock(mutex_);
  const auto found = synchronous_.upper_bound(address);
  return found != synchronous_.end() && found->second <= address;
}

void Allocations::map(const wire::Allocation& allocation) {
  if (allocation.kind == wire::MemoryKind::Registered) {
    return share_host_pages(allocation.address, allocation.size);
  }
  const wire::Mapping& mapping = allocation.mapping;
  if (mapping.size == 0) return;
  if (!mapping_users_.contains(mapping.address)) {
    void* wanted = pointer_from(mapping.address);
    const void* pages =
        mmap(wanted, mapping.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
             session().descriptors().store.get(), static_cast<off_t>(mapping.offset));
    require(pages == wanted, cudaErrorMemoryAllocation);
  }
  ++mapping_users_[mapping.address];
}

void Allocations::unmap(const wire::Allocation& allocation) {
  witness::on_unmap(allocation);
  synchronous_.erase(allocation.address + allocation.size);
  if (allocation.kind == wire::MemoryKind::Registered) {
    return unshare_host_pages(allocation.address, allocation.size);
  }
  const wire::Mapping& mapping = allocation.mapping;
  if (mapping.size == 0 || --mapping_users_[mapping.address] != 0) return;
  mapping_users_.erase(mapping.address);
  munmap(pointer_from(mapping.address), mapping.size);
}

}  // namespace wg::client
