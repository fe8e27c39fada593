#include "vulkan/work/snapshot.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "vulkan/device_link.h"

namespace wg::vulkan {
namespace {

constexpr uint64_t kPieceBytes = 1 << 16;

Residents& residents_of(Device& device) {
  if (!device.residents) device.residents = std::make_shared<Residents>();
  device.residents->trim();
  return *device.residents;
}

}  // namespace

Snapshot::Snapshot(Device& device, Contents& reader, wire::ShaderAim& aim)
    : device(device), reader(reader), residents(residents_of(device)), aim(aim) {}

Snapshot::Range Snapshot::clipped(Range range) const {
  const Buffer* buffer = device.buffers.get(range.buffer);
  if (buffer == nullptr || range.offset >= buffer->size) return {};
  return {range.buffer, range.offset, std::min(range.size, buffer->size - range.offset)};
}

std::span<std::byte> Snapshot::bytes_of(Range range) {
  range = clipped(range);
  if (range.size == 0) return {};
  const uint64_t whole = device.buffers[range.buffer].size;
  Copy& copy = buffers_[range.buffer];
  if (!copy.bytes) {
    copy = {{static_cast<std::byte*>(std::calloc(whole, 1)), std::free},
            std::vector<bool>(whole / kPieceBytes + 1),
            residents.new_version()};
    if (!copy.bytes) throw Skip{"there is no room for a copy of one of its buffers"};
  }
  const auto end = copy.has_piece.begin() + (range.offset + range.size - 1) / kPieceBytes + 1;
  for (auto at = copy.has_piece.begin() + range.offset / kPieceBytes;
       (at = std::find(at, end, false)) != end;) {
    const auto stop = std::find(at, end, true);
    const uint64_t offset = (at - copy.has_piece.begin()) * kPieceBytes;
    const uint64_t size = std::min<uint64_t>((stop - at) * kPieceBytes, whole - offset);
    std::ranges::copy(reader.read(range.buffer, offset, size), copy.bytes.get() + offset);
    std::fill(at, stop, true);
  }
  return {copy.bytes.get() + range.offset, range.size};
}

Resident& Snapshot::resident_of(const Range& range, const std::string& name) {
  const std::span<const std::byte> bytes = bytes_of(range);
  const Buffer& buffer = device.buffers[range.buffer];
  const std::vector<Blank> blanks =
      device.blanks.within(stretch_of(buffer, range.offset, range.size));
  Resident& resident =
      residents.get({buffer.serial, range.offset}, bytes.size(), name, !blanks.empty());
  const uint64_t version = buffers_[range.buffer].version;
  if (std::exchange(resident.version, version) != version) {
    refill(resident, blanks, [&] { std::ranges::copy(bytes, resident.bytes.begin()); });
  }
  return resident;
}

void Snapshot::refill(Resident& resident, const std::vector<Blank>& blanks,
                      const std::function<void()>& copy) {
  const auto copy_if_blank = [&] {
    return std::vector(resident.bytes.begin(),
                       blanks.empty() ? resident.bytes.begin() : resident.bytes.end());
  };
  const std::vector<std::byte> ours = copy_if_blank();
  copy();
  const std::vector<std::byte> before = std::exchange(resident.as_filled, copy_if_blank());
  // Rounding or a race may have made the driver's dispatch write where ours did not.
  const auto has_more = [&](const Blank& blank) {
    for (uint64_t at = blank.begin; at + sizeof(uint32_t) <= blank.end; at += sizeof(uint32_t)) {
      const auto is_changed = [&](std::span<const std::byte> later) {
        return std::memcmp(&before[at], &later[at], sizeof(uint32_t)) != 0;
      };
      if (is_changed(resident.bytes) && !is_changed(ours)) return true;
    }
    return false;
  };
  const uint64_t address = resident.place.address;
  uint64_t from = 0;
  for (const Blank& blank : blanks) {
    if (blank.resident != 0 && (blank.resident != address || before.empty() || has_more(blank)))
      continue;
    filled.push_back({address + from, blank.begin - from});
    from = blank.end;
  }
  filled.push_back({address + from, resident.place.size - from});
}

void Snapshot::take_back(const Range& range, std::span<const std::byte> bytes,
                         const std::string& name, uint64_t resident) {
  std::ranges::copy(bytes, bytes_of(range).begin());
  device.blanks.fill(stretch_of(device.buffers[range.buffer], range.offset, range.size), resident);
  buffers_[range.buffer].version = residents.new_version();
  written_buffers.emplace(range, name);
}

}  // namespace wg::vulkan
