#include "device/graphs/graph_memory.h"

#include <driver_types.h>

#include <algorithm>

#include "device/context.h"

namespace wg::device {
namespace {

using wire::Address;
using wire::require;

constexpr const char* kName = "the graph allocation";

[[noreturn]] void refuse_free(Address address) {
  throw wire::Refusal{cudaErrorInvalidValue,
                      {.kind = wire::Grounds::Kind::Freed, .address = address}};
}

}  // namespace

Address GraphMemory::reserve(wire::ReserveGraphMemory request) {
  const Reach::Owner owner{context_.device_, context_.new_handle()};
  const Address address = context_.memory_.set_aside(request.size, kName, owner);
  for (int device = 0; device < std::ssize(context_.device_ids_); ++device) {
    if ((request.guests & wire::only(device)) != 0) context_.memory_.allow(device, owner, true);
  }
  books_[address] = {request.size, owner.device, owner.group};
  return address;
}

void GraphMemory::release(Address address) {
  const auto found = books_.find(address);
  if (found == books_.end()) return;
  found->second.is_released = true;
  if (found->second.is_allocated) return;
  books_.erase(found);
  context_.memory_.give_up(address);
}

std::optional<wire::Allocation> GraphMemory::find(Address address, uint64_t size) const {
  const auto after = books_.upper_bound(address);
  if (after == books_.begin()) return std::nullopt;
  const auto& [base, entry] = *std::prev(after);
  const uint64_t within = address - base;
  if (within >= entry.size || size > entry.size - within) return std::nullopt;
  return wire::Allocation{.address = base, .size = entry.size, .device = entry.device};
}

void GraphMemory::check(const GraphPlan& plan) const {
  std::map<Address, bool> changed;
  const auto exchange = [&](Address address, bool is_allocated) {
    if (!starts_at(address)) refuse_free(address);
    bool& state = changed.try_emplace(address, books_.at(address).is_allocated).first->second;
    return std::exchange(state, is_allocated);
  };
  for (const wire::GraphWork* work : plan.memory_steps) {
    if (const auto* step = std::get_if<wire::AllocateStep>(work)) {
      require(!exchange(step->address, true) || plan.frees_on_launch,
              "what the graph's last launch allocated has not been freed; free it, or instantiate "
              "with cudaGraphInstantiateFlagAutoFreeOnLaunch");
    } else {
      require(exchange(std::get<wire::FreeStep>(*work).address, false),
              "the graph frees memory that no launch has allocated, or that has been freed");
    }
  }
}

void GraphMemory::enqueue(wire::Handle stream, Entry& entry, std::function<void(TaskId)> change) {
  const auto start = [this, call = context_.call_, change = std::move(change)](TaskId task) {
    const Context::InCall in_call(context_, call);
    try {
      if (context_.sticky_error_ == 0) change(task);
    } catch (const wire::Refusal& refusal) {
      context_.refuse(wire::kNoTicket, refusal);
    }
    return Progress::Finished;
  };
  entry.last_change = context_.streams_.enqueue(stream, start, entry.last_change);
}

void GraphMemory::allocate_in(wire::Handle stream, Address address) {
  if (!starts_at(address)) refuse_free(address);
  Entry& entry = books_.at(address);
  auto& [allocated, held, peaks] = footprints_.at(entry.device);
  if (!std::exchange(entry.is_allocated, true)) allocated += entry.size;
  held = std::max(held, allocated);
  for (uint64_t& peak : peaks) peak = std::max(peak, held);
  enqueue(stream, entry, [this, address, entry](TaskId task) {
    free_now(address, task);
    const wire::Allocation allocation = context_.memory_.allocate({.size = entry.size,
                                                                   .name = kName,
                                                                   .pool = entry.group,
                                                                   .device = entry.device,
                                                                   .address = address});
    if (Journal* journal = context_.journal_.get()) {
      journal->add(allocation, true);
      journal->listener().on_allocation_due(address, journal->clocks().operation(task));
    }
  });
}

void GraphMemory::claim(Address address) {
  if (!starts_at(address) || !books_.at(address).is_allocated) refuse_free(address);
  Entry& entry = books_.at(address);
  entry.is_allocated = false;
  footprints_.at(entry.device).allocated -= entry.size;
}

void GraphMemory::free_now(Address address, TaskId task) {
  if (!context_.memory_.find(address, 1)) return;
  if (Journal* journal = context_.journal_.get()) {
    journal->listener().on_free_call(address, journal->call());
  }
  context_.free(address, task);
}

void GraphMemory::free_in(wire::Handle stream, Address address) {
  claim(address);
  Entry& entry = books_.at(address);
  enqueue(stream, entry, [this, address](TaskId task) { free_now(address, task); });
  if (entry.is_released) release(address);
}

void GraphMemory::free_after_all(Address address, wire::Ticket ticket) {
  claim(address);
  if (books_.at(address).is_released) release(address);
  context_.after(wire::Scope::Device, 0, [this, address, ticket, call = context_.call_] {
    const Context::InCall in_call(context_, call);
    if (context_.sticky_error_ == 0) free_now(address, 0);
    context_.reply(
        ticket, wire::Nothing{},
        {.error = context_.sticky_error_, .output = std::exchange(context_.output_, {})});
  });
}

uint64_t GraphMemory::footprint(wire::GraphFootprint request) {
  using enum wire::GraphFootprint::Action;
  require(request.attribute <= cudaGraphMemAttrReservedMemHigh, "graphs' memory has no attribute ",
          request.attribute);
  const bool is_peak = request.attribute == cudaGraphMemAttrUsedMemHigh ||
                       request.attribute == cudaGraphMemAttrReservedMemHigh;
  auto& [allocated, held, peaks] = footprints_.at(context_.device_);
  uint64_t& peak = peaks.at(request.attribute >= cudaGraphMemAttrReservedMemCurrent ? 1 : 0);
  if (request.action == Trim) held = allocated;
  if (request.action == ResetPeak) {
    require(is_peak, "attribute ", request.attribute, " cannot be set");
    peak = held;
  }
  return is_peak ? peak : held;
}

void GraphMemory::after_reset() {
  for (auto& [address, entry] : books_) {
    if (entry.is_allocated && !context_.memory_.find(address, 1)) claim(address);
  }
  for (auto& [allocated, held, peaks] : footprints_) held = allocated;
}

}  // namespace wg::device
