#include "vulkan/work/residents.h"

#include <sys/mman.h>

#include <utility>
#include "vulkan/device_link.h"
#include "wire/pages.h"

namespace wg::vulkan {
namespace {

using wire::kPageBytes;

constexpr uint64_t kMostBytesKept = uint64_t{1} << 30;
constexpr size_t kMostKept = 1 << 12;

}  // namespace

Resident& Residents::get(Key key, uint64_t size, const std::string& name, bool is_blank) {
  if (const auto found = all_.find({key, size}); found != all_.end()) return found->second;
  const wire::SharedBytes place = device_link().ask(wire::AllocateResource{size, name, is_blank});
  std::byte* bytes = place.address != 0 ? device_link().map(place) : nullptr;
  if (bytes == nullptr) throw Skip{"there is no room for a copy of " + name};
  total_bytes_ += size;
  return all_[{key, size}] = {place, {bytes, size}};
}

void Residents::trim() {
  if (total_bytes_ > kMostBytesKept || all_.size() > kMostKept) clear();
}

void Residents::clear() {
  for (const auto& [key, resident] : std::exchange(all_, {})) {
    const uint64_t before = resident.place.offset % kPageBytes;
    munmap(resident.bytes.data() - before, before + resident.bytes.size());
    device_link().ask(wire::FreeResource{resident.place.address});
  }
  total_bytes_ = 0;
}

}  // namespace wg::vulkan
