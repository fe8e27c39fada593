// The requests that allocate, free, copy and describe memory.
#include <driver_types.h>

#include <cstring>

#include "device/context.h"

namespace wg::device {
namespace {

using wire::MemoryKind;
using wire::require;
using End = Transfer::End;
using Culprit = wire::Grounds::Kind;

const char* name_of(MemoryKind kind, uint32_t flags) {
  if (kind == MemoryKind::Device && flags == wire::kArrayMemory) return "the CUDA array";
  if (kind == MemoryKind::Pinned) return "the pinned host allocation";
  return kind == MemoryKind::Managed ? "the cudaMallocManaged allocation"
                                     : "the cudaMalloc allocation";
}

End known(const wire::Place& place) { return {End::Kind::Known, place}; }
End pageable(const wire::Place& place) { return {End::Kind::Pageable, place}; }

void copy_box(std::byte* to, const wire::Place& to_place, const std::byte* from,
              const wire::Place& from_place, const wire::Extent& extent) {
  wire::for_each_run(to_place, from_place, extent, [&](uint64_t a, uint64_t b, uint64_t size) {
    std::memmove(to + a, from + b, size);
  });
}

void fill_run(std::byte* to, uint64_t size, const wire::Fill& fill) {
  if (fill.value_bytes == 1) return (void)std::memset(to, static_cast<int>(fill.value), size);
  const uint32_t word = fill.value_bytes == 2 ? (fill.value & 0xFFFF) * 0x10001 : fill.value;
  const uint64_t whole = size / sizeof word * sizeof word;
  for (uint64_t at = 0; at < whole; at += sizeof word) std::memcpy(to + at, &word, sizeof word);
  std::memcpy(to + whole, &word, size - whole);
}

}  // namespace

wire::Allocation Context::handle(wire::Allocate request) {
  const wire::Allocation allocation =
      memory_.allocate({.kind = request.kind,
                        .size = request.size,
                        .flags = request.flags,
                        .name = name_of(request.kind, request.flags),
                        .device = device_});
  if (journal_) journal_->add(allocation);
  return allocation;
}

wire::Allocation Context::handle(wire::AllocateFromPool request) {
  streams_.check(request.stream);
  const wire::Handle pool =
      request.pool != 0 ? request.pool : pools_.current(wire::device_of(request.stream));
  pools_.check_room(pool, request.size);
  const wire::Allocation allocation = memory_.allocate({.size = request.size,
                                                        .name = "the cudaMallocAsync allocation",
                                                        .pool = pool,
                                                        .device = wire::device_of(pool)});
  pools_.add(pool, request.size);
  if (journal_) {
    journal_->add(allocation, true);
    enqueue_transfer(request.stream, [this, base = allocation.address](TaskId task) {
      journal_->listener().on_allocation_due(base, journal_->clocks().operation(task));
    });
  }
  return allocation;
}

wire::Allocation Context::handle(wire::RegisterHost request) {
  const wire::Allocation allocation = memory_.register_host(request, device_);
  if (journal_) journal_->add(allocation);
  return allocation;
}

void Context::claim_for_freeing(engine::Address address, MemoryKind kind) {
  const std::optional<Memory::Found> found = memory_.find(address, 1);
  const auto kind_of = [](MemoryKind each) {
    return each == MemoryKind::Managed ? MemoryKind::Device : each;
  };
  if (!found || found->allocation.address != address || found->is_variable ||
      (found->allocation.is_imported && found->pool == 0 && !found->is_adopted) ||
      virtual_.mapping_at(address) != nullptr || kind_of(found->allocation.kind) != kind_of(kind) ||
      !being_freed_.insert(address).second) {
    const bool is_unregistered = !found && kind == MemoryKind::Registered;
    throw wire::Refusal{is_unregistered ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue,
                        {.kind = Culprit::Freed, .address = address}};
  }
  if (journal_) journal_->listener().on_free_call(address, journal_->call());
}

void Context::free(engine::Address address, TaskId task) {
  being_freed_.erase(address);
  const std::optional<Memory::Found> found = memory_.find(address, 1);
  if (!found || found->allocation.address != address) return;  // A reset came first.
  withdraw(address);
  if (!found->allocation.is_imported) pools_.remove(found->pool, found->allocation.size);
  if (found->allocation.kind == MemoryKind::Managed) hints_.forget(address, found->allocation.size);
  if (journal_) journal_->remove(address, task);
  memory_.free(address);
}

void Context::handle(wire::Free request, Ticket ticket) {
  if (request.kind == MemoryKind::Device && graphs_.memory().starts_at(request.address)) {
    return graphs_.memory().free_after_all(request.address, ticket);
  }
  claim_for_freeing(request.address, request.kind);
  after(wire::Scope::Device, memory_.users_of(request.address), [=, this] {
    if (sticky_error_ == 0) free(request.address);
    reply(ticket, wire::Nothing{}, {.error = sticky_error_, .output = std::exchange(output_, {})});
  });
}

void Context::handle(wire::FreeInOrder request) {
  streams_.check(request.stream);
  if (graphs_.memory().starts_at(request.address)) {
    return graphs_.memory().free_in(request.stream, request.address);
  }
  const std::optional<Memory::Found> found = memory_.find(request.address, 1);
  if (found && found->allocation.kind == MemoryKind::Managed) {
    throw wire::Refusal{cudaErrorNotSupported,
                        {.kind = Culprit::Freed, .address = request.address}};
  }
  claim_for_freeing(request.address, MemoryKind::Device);
  enqueue_transfer(request.stream, [=, this](TaskId task) { free(request.address, task); });
}

wire::FoundAllocation Context::handle(wire::FindAllocation request) {
  if (const auto of_graph = graphs_.memory().find(request.address, 1)) return {*of_graph};
  const Memory::Found found = memory_.find(request.address, 1).value_or(Memory::Found{});
  const bool is_mapping = virtual_.mapping_at(request.address) != nullptr;
  return {found.allocation, found.is_variable, is_mapping ? 0 : found.pool};
}

uint64_t Context::handle(wire::GetFreeMemory /*request*/) { return memory_.free_bytes(device_); }

Memory::Found Context::box_at(const wire::Place& place, const wire::Extent& extent,
                              Culprit end) const {
  const uint64_t size = wire::reach(place, extent);
  const std::optional<Memory::Found> found = memory_.find(place.address, size);
  if (!found) throw wire::Refusal{cudaErrorInvalidValue, {end, {}, place.address, size}};
  return *found;
}

wire::Allocation Context::allocation_at(const wire::Place& place, const wire::Extent& extent,
                                        Culprit end) const {
  const auto of_graph = graphs_.memory().find(place.address, wire::reach(place, extent));
  return of_graph ? *of_graph : box_at(place, extent, end).allocation;
}

void Context::note_stale(TaskId task, const wire::Refusal& refusal) {
  gpu_.explain("a queued copy or memset was not done: its memory had been freed.");
  if (!journal_) return;
  journal_->listener().on_note(wire::CallFailed{refusal.error, refusal.grounds},
                               journal_->clocks().operation(task)->call);
}

std::optional<TimedTransfer> Context::timed(wire::Handle stream, const wire::Extent& extent,
                                            std::optional<MemoryKind> from,
                                            std::optional<MemoryKind> to) const {
  if (!tracer_ || !tracer_->is_on()) return std::nullopt;
  return TimedTransfer{stream, call_, wire::reach(wire::packed(extent), extent), false, from, to};
}

// Addresses are looked up again when the transfer runs, since another stream may have freed them.
void Context::enqueue_transfer(wire::Handle stream, std::function<void(TaskId)> transfer,
                               const std::optional<TimedTransfer>& timing) {
  if (timing) {
    transfer = [this, timing = *timing, untimed = std::move(transfer)](TaskId task) mutable {
      timing.start = steady_time();
      untimed(task);
      tracer_->on_transfer(timing);
    };
  }
  streams_.enqueue(stream, [this, transfer = std::move(transfer)](TaskId task) {
    try {
      if (sticky_error_ == 0) transfer(task);
    } catch (const wire::Refusal& refusal) {
      note_stale(task, refusal);
      refuse(wire::kNoTicket, {refusal.error, {Culprit::Told}});
    }
    return Progress::Finished;
  });
}

void Context::handle(const wire::Copy& request) {
  const wire::Allocation target = allocation_at(request.to, request.extent, Culprit::Target);
  const wire::Allocation source = allocation_at(request.from, request.extent, Culprit::Source);
  std::optional<TimedTransfer> timing =
      timed(request.stream, request.extent, source.kind, target.kind);
  if (timing) timing->is_between_devices = wire::is_between_devices(source, target);
  const auto copy = [=, this](TaskId task) {
    std::byte* to = box_at(request.to, request.extent, Culprit::Target).data;
    const std::byte* from = box_at(request.from, request.extent, Culprit::Source).data;
    if (journal_) journal_->transfer(task, known(request.from), known(request.to), request.extent);
    gpu_.options.on_written(*this, request.from, request.to, request.extent);
    copy_box(to, request.to, from, request.from, request.extent);
  };
  enqueue_transfer(request.stream, copy, timing);
}

void Context::handle(const wire::Fill& request) {
  const MemoryKind target = allocation_at(request.to, request.extent, Culprit::Target).kind;
  std::optional<TimedTransfer> timing = timed(request.stream, request.extent, {}, target);
  if (timing) timing->is_fill = true;
  const auto fill = [=, this](TaskId task) {
    std::byte* to = box_at(request.to, request.extent, Culprit::Target).data;
    if (journal_) journal_->transfer(task, {}, known(request.to), request.extent);
    gpu_.options.on_written(*this, {}, request.to, request.extent);
    wire::for_each_run(
        request.to, request.to, request.extent,
        [&](uint64_t offset, uint64_t, uint64_t size) { fill_run(to + offset, size, request); });
  };
  enqueue_transfer(request.stream, fill, timing);
}

void Context::handle(wire::Write request) {
  const MemoryKind target = allocation_at(request.to, request.extent, Culprit::Target).kind;
  const wire::Place packed = wire::packed(request.extent);
  if (wire::reach(packed, request.extent) != request.bytes.size()) {
    throw wire::Malformed("a write of the wrong size");
  }
  const wire::Handle stream = request.stream;
  const std::optional<TimedTransfer> timing = timed(stream, request.extent, {}, target);
  auto copy = [this, packed, write = std::move(request)](TaskId task) {
    std::byte* to = box_at(write.to, write.extent, Culprit::Target).data;
    if (journal_) journal_->transfer(task, pageable(write.from), known(write.to), write.extent);
    gpu_.options.on_written(*this, {}, write.to, write.extent);
    copy_box(to, write.to, write.bytes.data(), packed, write.extent);
  };
  enqueue_transfer(stream, std::move(copy), timing);
}

// Gives the offset in the store at which the client is to find, or leave, the bytes.
uint64_t Context::relay(TaskId task, const wire::Borrow& request) {
  const uint64_t size = wire::reach(request.place, request.extent);
  const Memory::Found found = memory_.get(request.place.address, size);
  if (!found.allocation.is_imported) return found.offset;
  const auto [scratch, offset] = memory_.scratch(size);
  if (!request.is_inward)
    copy_box(scratch.get(), request.place, found.data, request.place, request.extent);
  sharing_.relays[task] = [request, to = found.data, from = scratch,
                           kept = memory_.share(found.allocation.address)] {
    if (request.is_inward) copy_box(to, request.place, from.get(), request.place, request.extent);
  };
  return offset;
}

void Context::note_loan(TaskId task, const wire::Borrow& request) {
  End from = known(request.place);
  End to = pageable(request.pageable);
  if (request.is_inward) std::swap(from, to);
  journal_->transfer(task, from, to, request.extent);
  Clocks& clocks = journal_->clocks();
  if (request.is_synchronous) clocks.host_follows(clocks.clock_of(task));
}

void Context::handle(const wire::Borrow& request, Ticket ticket) {
  const Culprit end = request.is_inward ? Culprit::Target : Culprit::Source;
  const MemoryKind kind = allocation_at(request.place, request.extent, end).kind;
  std::optional<TimedTransfer> timing = timed(request.stream, request.extent, {}, kind);
  if (timing && !request.is_inward) std::swap(timing->from, timing->to);
  const uint64_t size = wire::reach(request.place, request.extent);
  streams_.enqueue(request.stream, [=, this](TaskId task) {
    wire::Outcome outcome = take_outcome();
    const std::optional<Memory::Found> found = memory_.find(request.place.address, size);
    if (outcome.error == 0 && !found) {
      outcome.error = cudaErrorInvalidValue;
      outcome.grounds = {end, {}, request.place.address, size};
    }
    uint64_t offset = 0;
    try {
      if (outcome.error == 0) offset = relay(task, request);
    } catch (const wire::Refusal& refusal) {
      outcome.error = refusal.error;
    }
    const bool lent = outcome.error == 0;
    if (lent) with_client_.insert(task);
    if (lent && request.is_inward)
      gpu_.options.on_written(*this, {}, request.place, request.extent);
    if (lent && journal_) note_loan(task, request);
    if (lent && timing) (timed_loans_[task] = *timing).start = steady_time();
    reply(ticket, wire::Loan{task, offset}, std::move(outcome));
    return lent ? Progress::UnderWay : Progress::Finished;
  });
}

void Context::check_managed(engine::Address address, uint64_t size) const {
  require(size != 0, "the size is 0");
  const std::optional<Memory::Found> found = memory_.find(address, 1);
  require(found && found->allocation.kind == MemoryKind::Managed, "the memory is not managed");
  const uint64_t left = found->allocation.address + found->allocation.size - address;
  require(size <= left, "a range of ", size, " bytes; the allocation has ", left, " from there on");
}

void Context::handle(wire::SetHint request) {
  check_managed(request.address, request.size);
  hints_.set(request);
}

int32_t Context::handle(wire::GetHint request) {
  check_managed(request.address, request.size);
  return hints_.get(request);
}

wire::Handle Context::handle(wire::CreatePool request) {
  const wire::Handle pool = new_handle();
  pools_.create(pool, request.max_size,
                request.is_shareable ? Pools::Sharing::Exportable : Pools::Sharing::None);
  return pool;
}

void Context::handle(wire::DestroyPool request) { pools_.destroy(request.pool); }

uint64_t Context::handle(wire::GetPoolAttribute request) {
  return pools_.attribute(request.pool, request.attribute);
}

void Context::handle(wire::SetPoolAttribute request) {
  pools_.set_attribute(request.pool, request.attribute, request.value);
}

}  // namespace wg::device
