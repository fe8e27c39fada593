#include "gpu_check/workspace.h"

#include <cuda.h>

#include <algorithm>
#include <utility>

#include "forward/conversation.h"
#include "ir/alignment.h"

namespace wg::gpu_check {
namespace {

using instrument::kRingRecords;
using instrument::Record;

constexpr uint64_t kArenaBytes = 2 << 20;
constexpr uint64_t kAlignment = 256;
constexpr uint64_t kLockBytes = Workspace::kMostSlots * sizeof(uint32_t);
constexpr uint32_t kRecordsAtOnce = 32;
constexpr size_t kMostLeftovers = 16;

}  // namespace

wire::Error wait_for_all(forward::Driver& driver, forward::Stream stream) {
  return driver.conversation().ask(wire::forwarded::Drain{stream}).error;
}

Workspace::Workspace(forward::Call& call) {
  forward::Driver& driver = call.driver();
  const int32_t device = call.caller().device;
  driver.call("cuStreamCreate", {&stream_, CU_STREAM_NON_BLOCKING});
  driver.call("cuDeviceGetAttribute",
              {&multiprocessors_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device});
  driver.call("cuDeviceGetAttribute",
              {&reaches_host_memory_, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device});
  driver.call("cuMemHostAlloc", {&ring_, kRingRecords * sizeof(Record), CU_MEMHOSTALLOC_DEVICEMAP});
  driver.fill(ring_, 0, kRingRecords * sizeof(Record), stream_);
  ring_head_ = keep(driver, sizeof(uint32_t));
}

Address Workspace::keep(forward::Driver& driver, uint64_t size, std::span<const std::byte> first) {
  // A gap follows, so that no pointer to one's end is also one to the next.
  size = ir::round_up(size + 1, kAlignment);
  if (kept_.used + size > kept_.size) {
    const uint64_t bytes = std::max(size, kArenaBytes);
    kept_ = {driver.allocate(bytes), bytes};
    driver.fill(kept_.begin, 0, bytes, stream_);
  }
  const Address address = kept_.begin + std::exchange(kept_.used, kept_.used + size);
  if (!first.empty()) driver.write(address, first, stream_);
  driver.synchronize(stream_);
  return address;
}

// Kernels that are under way go on reading the earlier ones.
Address Workspace::table(forward::Driver& driver, uint64_t version,
                         const std::function<wire::Bytes()>& make) {
  if (table_ != 0 && table_version_ == version) return table_;
  const wire::Bytes bytes = make();
  const uint64_t size = ir::round_up(bytes.size(), kAlignment);
  if (tables_.used + size > tables_.size) {
    const uint64_t room = std::max(size * 8, kArenaBytes);
    const Arena full = std::exchange(tables_, {driver.allocate(room), room});
    if (full.begin != 0) leftovers_.push_back(full.begin);
    if (leftovers_.size() > kMostLeftovers && wait_for_all(driver, stream_) == 0) tidy(driver);
  }
  const Address address = tables_.begin + std::exchange(tables_.used, tables_.used + size);
  driver.write(address, bytes, stream_);
  driver.synchronize(stream_);
  table_version_ = version;
  return table_ = address;
}

Address Workspace::empty_table(forward::Driver& driver) {
  const instrument::TableHeader header{.allows_strangers = 1};
  if (empty_table_ == 0)
    empty_table_ = keep(driver, sizeof header, std::as_bytes(std::span(&header, 1)));
  return empty_table_;
}

Workspace::Slots Workspace::slots(forward::Driver& driver, const Streams::Key& stream,
                                  uint64_t size) {
  Arena& arena = slots_[stream];
  if (arena.size < size) {
    const uint64_t room = std::max({size, arena.size * 2, kArenaBytes * 16 - kLockBytes});
    const Arena small = std::exchange(arena, {driver.allocate(kLockBytes + room), room});
    if (small.begin != 0) leftovers_.push_back(small.begin);
    driver.fill(arena.begin, 0, kLockBytes, stream_);
    driver.synchronize(stream_);
  }
  return {arena.begin, arena.begin + kLockBytes};
}

void Workspace::forget_stream(const Streams::Key& stream) {
  const auto gone = slots_.extract(stream);
  if (gone && gone.mapped().begin != 0) leftovers_.push_back(gone.mapped().begin);
}

void Workspace::tidy(forward::Driver& driver) {
  for (const Address address : std::exchange(leftovers_, {})) driver.free(address);
}

Workspace::Records Workspace::take_records(forward::Driver& driver) {
  Records records;
  while (true) {
    const uint32_t first = records_taken_ % kRingRecords;
    std::vector<Record> some(std::min(kRecordsAtOnce, kRingRecords - first));
    if (!driver.peek(ring_ + first * sizeof(Record), std::as_writable_bytes(std::span(some)))) {
      return records;
    }
    for (const Record& record : some) {
      if (record.number <= records_taken_) return records;
      records.has_lost_some |= record.number != records_taken_ + 1;
      records_taken_ = record.number;
      records.kept.push_back(record);
    }
  }
}

uint32_t Workspace::take_count(forward::Driver& driver, Address counter) {
  uint32_t count = 1;
  try {
    driver.read(counter, std::as_writable_bytes(std::span(&count, 1)), stream_);
    driver.fill(counter, 0, sizeof count, stream_);
    driver.synchronize(stream_);
  } catch (const forward::DriverError&) {
    return 1;
  }
  return std::max(count, 1U);
}

}  // namespace wg::gpu_check
