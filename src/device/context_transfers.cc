// The requests that copy and fill memory.
#include <driver_types.h>

#include <cstring>

#include "device/context.h"

namespace wg::device {
namespace {

using wire::MemoryKind;
using End = Transfer::End;
using Culprit = wire::Grounds::Kind;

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

Culprit end_of(const wire::Borrow& request) {
  return request.is_inward ? Culprit::Target : Culprit::Source;
}

}  // namespace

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
  refuse(wire::kNoTicket, {refusal.error, {Culprit::Told}});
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
  const Memory::Found found = box_at(request.place, request.extent, end_of(request));
  if (!found.allocation.is_imported) return found.offset;
  const auto [scratch, offset] = memory_.scratch(wire::reach(request.place, request.extent));
  if (!request.is_inward)
    copy_box(scratch.get(), request.place, found.data, request.place, request.extent);
  sharing_.relays[task] = [request, to = found.data, from = scratch,
                           kept = memory_.share(found.allocation.address)] {
    if (request.is_inward) copy_box(to, request.place, from.get(), request.place, request.extent);
  };
  return offset;
}

std::optional<TimedTransfer> Context::timed(const wire::Borrow& request) const {
  const MemoryKind kind = allocation_at(request.place, request.extent, end_of(request)).kind;
  return request.is_inward ? timed(request.stream, request.extent, {}, kind)
                           : timed(request.stream, request.extent, kind, {});
}

uint64_t Context::lend(TaskId task, const wire::Borrow& request,
                       const std::optional<TimedTransfer>& timing) {
  const uint64_t offset = relay(task, request);
  with_client_.insert(task);
  if (request.is_inward) gpu_.options.on_written(*this, {}, request.place, request.extent);
  if (journal_) {
    End from = known(request.place);
    End to = pageable(request.pageable);
    if (request.is_inward) std::swap(from, to);
    journal_->transfer(task, from, to, request.extent);
    Clocks& clocks = journal_->clocks();
    if (request.is_synchronous) clocks.host_follows(clocks.clock_of(task));
  }
  if (timing) (timed_loans_[task] = *timing).start = steady_time();
  return offset;
}

void Context::handle(const wire::Borrow& request, Ticket ticket) {
  streams_.enqueue(request.stream, [=, this, timing = timed(request)](TaskId task) {
    wire::Outcome outcome = take_outcome();
    wire::Loan loan{task};
    try {
      if (outcome.error == 0) loan.offset = lend(task, request, timing);
    } catch (const wire::Refusal& refusal) {
      outcome.error = refusal.error;
      outcome.grounds = refusal.grounds;
    }
    const bool is_lent = outcome.error == 0;
    reply(ticket, loan, std::move(outcome));
    return is_lent ? Progress::UnderWay : Progress::Finished;
  });
}

void Context::lend_to_host_call(const wire::Borrow& request, uint64_t token) {
  streams_.enqueue(request.stream, [=, this, timing = timed(request)](TaskId task) {
    wire::HostCallDue due{task, token, {sticky_error_, sticky_error_}};
    try {
      if (sticky_error_ == 0) due.offset = lend(task, request, timing);
    } catch (const wire::Refusal& refusal) {
      note_stale(task, refusal);
      due.outcome.error = refusal.error;
    }
    return call_host(due);
  });
}

}  // namespace wg::device
