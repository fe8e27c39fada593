// The requests that share memory, events and pools between processes.
//
// No thread may hold the locks of two processes. So what one process has to tell another goes by
// way of the executor.
#include <driver_types.h>

#include <algorithm>

#include "device/context.h"
#include "device/errand.h"

namespace wg::device {
namespace {

using wire::require;

template <class Thing>
Thing import(Exports& exports, wire::ShareKey key, const void* importer) {
  const std::optional<Exports::Entry> entry = exports.find(key);
  constexpr bool kIsEvent = std::is_same_v<Thing, std::shared_ptr<SharedEvent>>;
  require(entry && std::holds_alternative<Thing>(entry->thing),
          kIsEvent ? cudaErrorMapBufferObjectFailed : cudaErrorInvalidValue,
          "the handle names nothing that a process of this run has exported and still has");
  require(entry->owner != importer, cudaErrorDeviceUninitialized,
          "a process cannot open its own handle");
  return std::get<Thing>(entry->thing);
}

}  // namespace

void Context::note_shared_memory() {
  if (!journal_) return;
  handle(wire::Unchecked{
      "races between processes, and unwritten bytes of the memory that they share"});
}

wire::ShareKey Context::handle(wire::ExportMemory request) {
  const Memory::Found found = memory_.get(request.address, 1);
  const wire::Allocation& allocation = found.allocation;
  require(
      allocation.kind == wire::MemoryKind::Device && !found.is_variable && !allocation.is_imported,
      "the memory is not device memory that this process has allocated");
  require((found.pool != 0) == request.is_from_pool,
          request.is_from_pool ? "the memory is from no pool"
                               : "the memory is from a pool; use cudaMemPoolExportPointer");
  const wire::ShareKey pool = found.pool != 0 ? handle(wire::ExportPool{found.pool}) : 0;
  wire::ShareKey& key = sharing_.exported[allocation.address];
  if (key != 0) return key;
  key = gpu_.exports.add(
      {this, Exports::Memory{memory_.share(allocation.address), allocation.size, pool}});
  if (journal_) journal_->listener().on_export(allocation.address);
  note_shared_memory();
  return key;
}

wire::Address Context::handle(wire::OpenMemory request) {
  const int device = request.pool != 0 ? wire::device_of(request.pool) : device_;
  if (const auto known = sharing_.opened_on.find({request.key, device});
      request.pool == 0 && known != sharing_.opened_on.end()) {
    ++sharing_.opened.at(known->second).times;
    return known->second;
  }
  const auto offered = import <Exports::Memory>(gpu_.exports, request.key, this);
  const auto pool = sharing_.pools.find(request.pool);
  require(offered.pool == (pool != sharing_.pools.end() ? pool->second : 0),
          "the memory was not exported from that pool");
  std::shared_ptr<std::byte> bytes = offered.bytes.lock();
  require(bytes != nullptr, cudaErrorInvalidResourceHandle, "the memory has been freed");
  const wire::Address base = memory_
                                 .import({.size = offered.size,
                                          .name = "the allocation of another process",
                                          .pool = request.pool,
                                          .device = device},
                                         std::move(bytes))
                                 .address;
  if (request.pool == 0) {
    sharing_.opened[base] = {request.key, 1};
    sharing_.opened_on[{request.key, device}] = base;
  }
  if (journal_) journal_->add(Allocation::Kind::Own, base);
  note_shared_memory();
  return base;
}

void Context::handle(wire::CloseMemory request, Ticket ticket) {
  const auto opened = sharing_.opened.find(request.address);
  require(opened != sharing_.opened.end(),
          "the pointer is not from cudaIpcOpenMemHandle, or has been closed");
  if (--opened->second.times != 0) return reply(ticket, false);
  const int device = memory_.get(request.address, 1).allocation.device;
  sharing_.opened_on.erase({opened->second.key, device});
  sharing_.opened.erase(opened);
  if (journal_) journal_->listener().on_free_call(request.address, journal_->call());
  after(wire::Scope::Device, memory_.users_of(request.address), [=, this] {
    if (sticky_error_ == 0) free(request.address);
    reply(ticket, true, {.error = sticky_error_});
  });
}

void Context::withdraw(engine::Address base) {
  if (const auto exported = sharing_.exported.extract(base)) gpu_.exports.remove(exported.mapped());
}

void Context::withdraw_event(wire::Handle event) {
  const auto known = sharing_.events.extract(event);
  if (known && !known.mapped().is_imported) gpu_.exports.remove(known.mapped().key);
}

void Context::reset_sharing(int device) {
  for (const auto& [base, key] : std::map(sharing_.exported)) {
    if (!memory_.find(base, 1)) withdraw(base);
  }
  for (const auto& [event, known] : std::map(sharing_.events)) {
    if (wire::device_of(event) == device) withdraw_event(event);
  }
  std::erase_if(sharing_.opened, [&](const auto& each) { return !memory_.find(each.first, 1); });
  std::erase_if(sharing_.opened_on, [&](const auto& each) { return each.first.second == device; });
}

wire::ShareKey Context::handle(wire::ExportEvent request) {
  const auto found = sharing_.events.find(request.event);
  require(found != sharing_.events.end() && !found->second.is_imported,
          cudaErrorInvalidResourceHandle, "the event was not made with cudaEventInterprocess");
  Sharing::Event& event = found->second;
  if (event.key == 0) event.key = gpu_.exports.add({this, event.shared});
  return event.key;
}

wire::Handle Context::handle(wire::OpenEvent request) {
  auto shared = import <std::shared_ptr<SharedEvent>>(gpu_.exports, request.key, this);
  const wire::Handle event = handle(wire::CreateEvent{.timed = false});
  sharing_.events[event] = {std::move(shared), request.key, true};
  return event;
}

void Context::publish_record(wire::Handle event) {
  const auto found = sharing_.events.find(event);
  if (found == sharing_.events.end()) return;
  tasks_.add(streams_.pending(wire::Scope::Event, event),
             [record = found->second.shared->record(this)](TaskId) { return Progress::Finished; });
}

void Context::catch_up_with(wire::Handle event) {
  const auto found = sharing_.events.find(event);
  if (found == sharing_.events.end() || found->second.shared->was_recorded_by(this)) return;
  const TaskId task = tasks_.add({}, [](TaskId) { return Progress::UnderWay; });
  const auto finish = [weak = weak_from_this(), task] {
    const std::shared_ptr<Context> self = weak.lock();
    if (!self) return true;
    const std::lock_guard lock(self->mutex_);
    self->sharing_.awaited.erase(task);
    self->tasks_.finish(task);
    self->release_paced();
    return true;
  };
  const bool is_pending = found->second.shared->wait(this, [&executor = gpu_.executor, finish] {
    executor.submit(std::make_shared<Errand>(finish), wire::kGreatestPriority);
  });
  if (is_pending) {
    sharing_.awaited.insert(task);
  } else {
    tasks_.finish(task);
  }
  streams_.stand_for(event, task);
}

wire::ShareKey Context::handle(wire::ExportPool request) {
  require(pools_.sharing(request.pool) == Pools::Sharing::Exportable,
          "the pool was not made with a type of handle in its properties");
  wire::ShareKey& key = sharing_.pools[request.pool];
  if (key == 0)
    key = gpu_.exports.add({this, Exports::Pool{device_ids_[wire::device_of(request.pool)]}});
  return key;
}

wire::Handle Context::handle(wire::OpenPool request) {
  const int32_t id = import <Exports::Pool>(gpu_.exports, request.key, this).device_id;
  const auto device = std::ranges::find(device_ids_, id);
  require(device != device_ids_.end(), cudaErrorInvalidDevice,
          "CUDA_VISIBLE_DEVICES hides the pool's device");
  const wire::Handle pool = new_handle(static_cast<int>(device - device_ids_.begin()));
  pools_.create(pool, 0, Pools::Sharing::Imported);
  sharing_.pools[pool] = request.key;
  return pool;
}

}  // namespace wg::device
