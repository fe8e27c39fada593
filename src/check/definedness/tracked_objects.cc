#include "check/definedness/tracked_objects.h"

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "wire/pages.h"

namespace wg::check {
namespace {

using AllocationKind = device::Allocation::Kind;
using wire::kPageBytes;

constexpr size_t kMostCopies = 16;

}  // namespace

TrackedObject::TrackedObject(const device::Allocation& made)
    : allocation(made), marks(made.object.size, true) {
  const bool is_fresh = made.kind == AllocationKind::Device ||
                        made.kind == AllocationKind::Managed || made.kind == AllocationKind::Pinned;
  if (!is_fresh) marks.clear_many(0, marks.size());
}

TrackedObject::TrackedObject(engine::MemoryObject block, Site malloc)
    : allocation{.object = std::move(block)}, malloc_site(malloc), marks(object().size, true) {}

void TrackedObject::admit_host_writes(uint64_t launch) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(last_launch_, launch) == launch) return;
  if (allocation.file < 0) return marks.clear_many(0, marks.size());
  const uint64_t start = allocation.file_offset;
  const uint64_t end = start + marks.size();
  for (uint64_t at = start + marks.clean_bytes(); at < end;) {
    const off_t found = lseek(allocation.file, static_cast<off_t>(at), SEEK_DATA);
    if (found < 0 && errno == ENXIO) return;
    const uint64_t data = found < 0 ? at : found;
    if (data >= end) return;
    // The search for a hole would run on through the neighbours of a small object.
    const bool is_last_page = data / kPageBytes == (end - 1) / kPageBytes;
    const off_t hole = is_last_page ? -1 : lseek(allocation.file, found, SEEK_HOLE);
    at = hole < 0 ? end : std::min<uint64_t>(hole, end);
    marks.clear_many(data - start, at - data);
  }
}

void TrackedObject::hand_out(const device::Allocation& part) {
  const engine::Address base = part.object.base;
  const uint64_t offset = base - object().base;
  const uint64_t size = std::min(part.object.size, marks.size() - offset);
  marks.unwrite(offset, size);
  const std::lock_guard lock(mutex_);
  parts_.erase(parts_.lower_bound(base), parts_.lower_bound(base + size));
  parts_[base] = std::make_shared<device::Allocation>(part);
  std::erase_if(copies_, [&](const Copy& copy) {
    return copy.offset < offset + size && offset < copy.offset + copy.size;
  });
}

std::shared_ptr<const device::Allocation> TrackedObject::part_at(engine::Address address) const {
  const std::lock_guard lock(mutex_);
  const auto after = parts_.upper_bound(address);
  if (after == parts_.begin()) return nullptr;
  const auto& part = std::prev(after)->second;
  return part->object.contains(address) ? part : nullptr;
}

void TrackedObject::note_copy(Copy copy) {
  const std::lock_guard lock(mutex_);
  if (copies_.size() == kMostCopies) copies_.pop_back();
  copies_.push_front(std::move(copy));
}

std::optional<TrackedObject::Copy> TrackedObject::copy_at(uint64_t offset) const {
  const std::lock_guard lock(mutex_);
  for (const Copy& copy : copies_) {
    if (offset - copy.offset < copy.size) return copy;
  }
  return std::nullopt;
}

// A reset empties the kernels' heap with no word, so its blocks may still be in the way.
void TrackedObjects::add(std::shared_ptr<TrackedObject> object) {
  const engine::MemoryObject& added = object->object();
  if (added.host_visible) has_host_visible_ = true;
  const std::lock_guard lock(mutex_);
  objects_.erase(objects_.lower_bound(added.base), objects_.lower_bound(added.base + added.size));
  objects_.insert_or_assign(added.base, std::move(object));
}

void TrackedObjects::remove(engine::Address base) {
  const std::lock_guard lock(mutex_);
  if (const auto node = objects_.extract(base)) node.mapped()->is_freed = true;
}

std::shared_ptr<TrackedObject> TrackedObjects::find(engine::Address address) const {
  const std::shared_lock lock(mutex_);
  const auto after = objects_.upper_bound(address);
  if (after == objects_.begin()) return nullptr;
  const auto& tracked = std::prev(after)->second;
  return tracked->object().contains(address) ? tracked : nullptr;
}

}  // namespace wg::check
