#include "client/transfers.h"

#include <cstring>

#include "client/allocations.h"
#include "client/api_call.h"
#include "client/handles.h"
#include "client/seams.h"
#include "wire/files.h"

namespace wg::client {
namespace {

using wire::Extent;
using wire::MemoryKind;
using wire::Place;
using Culprit = wire::Grounds::Kind;

// As on hardware, an asynchronous copy of this much pageable memory does not wait for its stream,
// and a synchronous one is over when it returns.
constexpr uint64_t kMostStagedBytes = 64 << 10;

void require_of(bool condition, const Place& place, const Extent& extent, Culprit end) {
  if (condition) return;
  throw wire::Refusal{cudaErrorInvalidValue, {end, {}, place.address, wire::reach(place, extent)}};
}

// Nothing for pageable memory. Throws unless the whole box is in one kind.
std::optional<MemoryKind> kind_of(const Place& place, const Extent& extent, Culprit end) {
  const uint64_t reach = wire::reach(place, extent);
  const std::optional<wire::Allocation> allocation = allocations().find(place.address);
  if (!allocation) {
    require_of(place.address != 0 && !session().is_device_address(place.address), place, extent,
               end);
    return std::nullopt;
  }
  require_of(reach <= allocation->address + allocation->size - place.address, place, extent, end);
  return allocation->kind;
}

bool is_on_host(MemoryKind kind) {
  return kind == MemoryKind::Pinned || kind == MemoryKind::Registered;
}

// For a direction that names the device.
const char* name_of(cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDeviceToDevice) return "cudaMemcpyDeviceToDevice";
  return kind == cudaMemcpyHostToDevice ? "cudaMemcpyHostToDevice" : "cudaMemcpyDeviceToHost";
}

void copy_on_host(const Place& to, const Place& from, const Extent& extent) {
  wire::for_each_run(to, from, extent, [&](uint64_t a, uint64_t b, uint64_t size) {
    std::memmove(pointer_from(to.address + a), pointer_from(from.address + b), size);
  });
}

void stage(wire::Handle stream, const Place& to, const Place& from, const Extent& extent) {
  Place packed = wire::packed(extent);
  wire::Write write{stream, to, extent, wire::Bytes(wire::reach(packed, extent)), from};
  packed.address = number_of(write.bytes.data());
  copy_on_host(packed, from, extent);
  session().post(write);
}

enum class Direction : uint8_t { ToDevice, FromDevice };

// False if the pageable memory could not be reached. `offset` is a Loan's.
bool move_bytes(Session& session, const Place& device, MemoryKind kind, uint64_t offset,
                const Place& pageable, const Extent& extent, bool inward) {
  bool copied = true;
  if (kind == MemoryKind::Device) {
    const int store = session.descriptors().store.get();
    wire::for_each_run(device, pageable, extent, [&](uint64_t a, uint64_t b, uint64_t size) {
      void* host = pointer_from(pageable.address + b);
      copied = copied && (inward ? wire::write_file(store, offset + a, host, size)
                                 : wire::read_file(store, offset + a, host, size));
    });
  } else {
    witness::begin_own_access(device.address, wire::reach(device, extent));
    copy_on_host(inward ? device : pageable, inward ? pageable : device, extent);
    witness::end_own_access(device.address, wire::reach(device, extent));
  }
  return copied;
}

void wait_for(wire::Handle stream) {
  const capture::Relaxed relaxed;
  session().call(wire::Synchronize{wire::Scope::Stream, stream});
}

void copy_in_turn(wire::Handle stream, const Place& device, MemoryKind kind, const Place& pageable,
                  const Extent& extent, Direction direction, Timing timing) {
  const bool inward = direction == Direction::ToDevice;
  // Hardware returns once it has staged the bytes. A synchronous call first waits for its stream.
  const bool is_large = wire::reach(wire::packed(extent), extent) > kMostStagedBytes;
  const bool may_be_late =
      inward && kind == MemoryKind::Device &&
      (timing.asynchronous || (is_large && !allocations().is_synchronous(device.address)));
  if (may_be_late && !timing.asynchronous) wait_for(stream);
  const wire::Loan loan =
      session().call(wire::Borrow{stream, device, extent, pageable, inward, !may_be_late});
  const bool copied = move_bytes(session(), device, kind, loan.offset, pageable, extent, inward);
  session().resume(loan.task);
  require(copied, "the host's buffer ends, or is protected, before ", wire::reach(pageable, extent),
          " bytes");
}

// A copy between two devices in a legacy stream also takes its turn in those of both devices.
std::vector<wire::Handle> streams_joined_by(wire::Handle stream, const Place& to,
                                            const Place& from) {
  if (!wire::is_legacy(stream) || device_count() == 1) return {};
  const wire::Allocation target = allocations().find(to.address).value_or(wire::Allocation{});
  const wire::Allocation source = allocations().find(from.address).value_or(wire::Allocation{});
  if (!wire::is_between_devices(source, target)) return {};
  std::vector streams{wire::legacy_stream(source.device), wire::legacy_stream(target.device)};
  std::erase(streams, stream);
  return streams;
}

void check_direction(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection,
          "the direction is ", static_cast<int>(kind), ", which is no cudaMemcpyKind");
}

// Whether to offer it to a capture. No graph can hold a transfer that the host waits for.
bool is_for_capture(wire::Handle stream, Timing timing) {
  if (capture::has_ever_begun && !timing.asynchronous) capture::forbid(stream);
  return capture::has_ever_begun;
}

}  // namespace

CopyEnds check_copy(const Place& to, const Place& from, const Extent& extent, cudaMemcpyKind kind) {
  check_direction(kind);
  const std::optional<MemoryKind> target = kind_of(to, extent, Culprit::Target);
  const std::optional<MemoryKind> source = kind_of(from, extent, Culprit::Source);
  // The addresses decide the direction, but what is called device memory may not be pageable.
  require(target || (kind != cudaMemcpyHostToDevice && kind != cudaMemcpyDeviceToDevice),
          "the direction is ", name_of(kind), ", but the destination is the host's own memory");
  require(source || (kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyDeviceToDevice),
          "the direction is ", name_of(kind), ", but the source is the host's own memory");
  return {target, source};
}

MemoryKind check_fill(const Place& to, const Extent& extent) {
  const std::optional<MemoryKind> target = kind_of(to, extent, Culprit::Target);
  if (!target) wire::reject(cudaErrorInvalidValue, "the pointer is to the host's own memory");
  return *target;
}

void copy_when_due(Session& device, const wire::Copy& copy, CopyEnds ends, uint64_t offset) {
  const auto& [stream, to, from, extent] = copy;
  bool copied = true;
  if (ends.to) {
    copied = move_bytes(device, to, *ends.to, offset, from, extent, true);
  } else if (ends.from) {
    copied = move_bytes(device, from, *ends.from, offset, to, extent, false);
  } else {
    copy_on_host(to, from, extent);
  }
  if (copied) return;
  device.note(wire::Complain{
      "a graph's copy was cut short: the host's buffer ends too soon, has been freed, or is "
      "protected."});
}

void copy(const Place& to, const Place& from, const Extent& extent, cudaMemcpyKind kind,
          Timing timing) {
  check_direction(kind);
  const wire::Handle stream = handles().stream(timing.stream);
  if (extent.empty()) return;
  const auto copy_part = [&](wire::Address into, wire::Address out_of, uint64_t size) {
    copy({into}, {out_of}, {size}, kind, timing);
  };
  if (may_have_seams && split_at_seams(to, from, extent, copy_part)) return;
  const CopyEnds ends = check_copy(to, from, extent, kind);
  if (is_for_capture(stream, timing) && capture::take({stream, to, from, extent}, ends, kind))
    return;

  const auto [target, source] = ends;
  if (target && source) {
    const std::vector<wire::Handle> peers = streams_joined_by(stream, to, from);
    for (const wire::Handle peer : peers) session().post(wire::JoinStream{stream, peer});
    session().post(wire::Copy{stream, to, from, extent});
    for (const wire::Handle peer : peers) session().post(wire::JoinStream{peer, stream});
    const bool seen_by_host = target != MemoryKind::Device || source != MemoryKind::Device;
    const bool within_host = is_on_host(*target) && is_on_host(*source);
    if (within_host ||
        (!timing.asynchronous && (seen_by_host || allocations().is_synchronous(to.address) ||
                                  allocations().is_synchronous(from.address)))) {
      wait_for(stream);
    }
  } else if (source) {
    copy_in_turn(stream, from, *source, to, extent, Direction::FromDevice, timing);
  } else if (!target) {
    wait_for(stream);
    copy_on_host(to, from, extent);
  } else if (timing.asynchronous && target == MemoryKind::Device &&
             wire::reach(wire::packed(extent), extent) <= kMostStagedBytes) {
    stage(stream, to, from, extent);
  } else {
    copy_in_turn(stream, to, *target, from, extent, Direction::ToDevice, timing);
  }
}

void fill(const Place& to, const Extent& extent, uint32_t value, Timing timing,
          uint8_t value_bytes) {
  const wire::Handle stream = handles().stream(timing.stream);
  if (extent.empty()) return;
  const auto fill_part = [&](wire::Address into, wire::Address /*same*/, uint64_t size) {
    fill({into}, {size}, value, timing, value_bytes);
  };
  if (may_have_seams && split_at_seams(to, to, extent, fill_part)) return;
  const MemoryKind target = check_fill(to, extent);
  const wire::Fill request{stream, to, extent, value, value_bytes};
  if (is_for_capture(stream, timing) && capture::take(request, target)) return;
  session().post(request);
  if (timing.asynchronous) return;
  if (target != MemoryKind::Device || allocations().is_synchronous(to.address)) wait_for(stream);
}

}  // namespace wg::client
