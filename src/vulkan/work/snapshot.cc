#include "vulkan/work/snapshot.h"

#include <algorithm>
#include <cstdlib>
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
  Resident& resident =
      residents.get({device.buffers[range.buffer].serial, range.offset}, bytes.size(), name);
  const uint64_t version = buffers_[range.buffer].version;
  if (std::exchange(resident.version, version) != version) {
    std::ranges::copy(bytes, resident.bytes.begin());
    filled.push_back(resident.place);
  }
  return resident;
}

void Snapshot::take_back(const Range& range, std::span<const std::byte> bytes,
                         const std::string& name) {
  std::ranges::copy(bytes, bytes_of(range).begin());
  buffers_[range.buffer].version = residents.new_version();
  written_buffers.emplace(range, name);
}

}  // namespace wg::vulkan
