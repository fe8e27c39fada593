// The requests that allocate, free and describe memory.
#include <driver_types.h>

#include "device/context.h"

namespace wg::device {
namespace {

using wire::MemoryKind;
using wire::require;

using Culprit = wire::Grounds::Kind;

const char* name_of(MemoryKind kind, uint32_t flags) {
  if (kind == MemoryKind::Device && flags == wire::kArrayMemory) return "the CUDA array";
  if (kind == MemoryKind::Pinned) return "the pinned host allocation";
  return kind == MemoryKind::Managed ? "the cudaMallocManaged allocation"
                                     : "the cudaMalloc allocation";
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
