#include "gpu_check/objects.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "gpu_check/calls.h"
#include "ir/alignment.h"
#include "wire/pages.h"

namespace wg::gpu_check {
namespace {

using forward::MemoryKind;
using wire::kPageBytes;
using AllocationKind = device::Allocation::Kind;

// With it, a pointer to an allocation's end is not also one to the next.
constexpr uint64_t kGapBytes = 256;

constexpr uint64_t kMostSize = uint64_t{1} << 48;
constexpr uint64_t kQuarantineBytes = 256 << 20;
constexpr size_t kQuarantineObjects = 4096;
constexpr size_t kMostUnknownPages = 1 << 16;

AllocationKind sort_of(MemoryKind kind) {
  if (kind == MemoryKind::Managed) return AllocationKind::Managed;
  if (kind == MemoryKind::Pinned) return AllocationKind::Pinned;
  return kind == MemoryKind::Registered ? AllocationKind::Registered : AllocationKind::Device;
}

std::string name_of(MemoryKind kind, const HostCall& origin) {
  if (kind == MemoryKind::Registered) return "the cudaHostRegister range";
  if (kind == MemoryKind::Mapped) return "the mapped range";
  if (kind == MemoryKind::Pinned) return "the pinned host allocation";
  return origin ? fmt::format("the {} allocation", origin->function) : "an allocation";
}

bool is_placed(MemoryKind kind) {
  return kind == MemoryKind::Registered || kind == MemoryKind::Mapped;
}

bool is_freed_by(const Object& object, MemoryKind kind) {
  if (kind == MemoryKind::Device || kind == MemoryKind::StreamOrdered) {
    return object.kind == MemoryKind::Device || object.kind == MemoryKind::StreamOrdered ||
           (object.kind == MemoryKind::Managed && kind == MemoryKind::Device);
  }
  return object.kind == kind;
}

}  // namespace

const Object* Objects::at(Address address) const {
  const auto after = objects_.upper_bound(address);
  if (after == objects_.begin()) return nullptr;
  const Object& below = std::prev(after)->second;
  return address < below.end() + below.gap ? &below : nullptr;
}

// Whatever is in its way has been freed in some way that was not seen.
void Objects::add(const Object& object, device::Allocation allocation) {
  const Object* below = at(object.begin);
  auto next = objects_.lower_bound(below != nullptr ? below->begin : object.begin);
  while (next != objects_.end() && next->first < object.end() + object.gap) {
    if (!next->second.is_freed) stage_.free(next->first, nullptr, nullptr);
    tracked_.erase(next->first);
    next = objects_.erase(next);
  }
  objects_[object.begin] = object;
  allocation.object.base = object.begin;
  allocation.object.size = object.size;
  stage_.add(allocation);
  ++version_;
}

bool Objects::allocate(forward::Call& call, forward::Allocate& event, const HostCall& origin) {
  if (event.is_in_graph) return allow_strangers("memory that graphs allocate"), false;
  Object object{.size = event.size, .kind = event.kind, .context = call.caller().context};
  if (!is_placed(event.kind) && !event.has_pitch && event.size != 0 && event.size < kMostSize) {
    // Pinned memory has pages of its own, so that the host's accesses to it can be watched.
    object.gap = event.kind == MemoryKind::Pinned
                     ? ir::round_up(event.size + 1, kPageBytes) - event.size
                     : kGapBytes;
    event.size += object.gap + (event.kind == MemoryKind::Pinned ? kPageBytes : 0);
  }
  const forward::Allocate asked = event;
  wire::Error error = call.proceed();
  for (const bool drops_marks : {false, true}) {
    if (error != CUDA_ERROR_OUT_OF_MEMORY || !make_room(call, asked.size, drops_marks)) continue;
    event = asked;
    error = call.proceed();
  }
  if (error != 0 || object.size == 0) return false;
  if (event.has_pitch) object.size = event.size;
  object.given = event.address;
  if (event.kind == MemoryKind::Pinned) event.address = ir::round_up(event.address, kPageBytes);
  object.begin = event.address;
  const bool is_own = origin && Calls::is_programs(*origin);
  add(object, {sort_of(event.kind),
               {.host_visible = object.is_host_visible(), .name = name_of(event.kind, origin)},
               is_own ? origin : nullptr,
               event.kind == MemoryKind::StreamOrdered});
  const bool is_devices =
      event.kind == MemoryKind::Device || event.kind == MemoryKind::StreamOrdered;
  if (is_devices && is_own && !stage_.setup.options.checks_memory_only) {
    add_marks(call, objects_.at(object.begin));
  }
  return true;
}

void Objects::add_marks(forward::Call& call, Object& object) {
  forward::Driver& driver = call.driver();
  try {
    const forward::Stream stream = workspace_of_(call).stream();
    object.marks = driver.allocate(object.size);
    driver.fill(object.marks, instrument::kUnwritten, object.size, stream);
    driver.synchronize(stream);
  } catch (const forward::DriverError& error) {
    if (error.error() != CUDA_ERROR_OUT_OF_MEMORY) return;  // The context has failed.
    stage_.tell_user(
        "the GPU has no memory left for shadows, so some allocations count as written.\n"
        "  Shadows are as large as the allocations. Use a smaller input, or --gpu-checks memory.");
    return stage_.gate.not_checked("unwritten bytes of allocations whose shadows found no room");
  }
  object.is_tracked = true;
  tracked_.insert(object.begin);
}

// The program comes first.
bool Objects::make_room(forward::Call& call, uint64_t size, bool drops_marks) {
  size_t free = 0;
  size_t total = 0;
  if (call.driver().try_call("cuMemGetInfo_v2", {&free, &total}) != 0 || size > total) return false;
  if (!drops_marks) {
    const size_t held = quarantine_.size();
    shorten_quarantine(call, 0, 0);
    return quarantine_.size() != held;
  }
  bool has_dropped = false;
  for (auto& [begin, object] : objects_) {
    if (object.marks == 0 || object.context != call.caller().context) continue;
    if (!std::exchange(has_dropped, true))
      wait_for_all(call.driver(), wire::forwarded::kLegacyStream);
    untrack(object);
    give_back(call.driver(), object, true);
    object.marks = 0;
  }
  if (has_dropped) {
    stage_.tell_user(
        "the GPU has no memory left, so the shadows make way for the program's own allocation.\n"
        "  Its earlier allocations count as written from here on.");
    stage_.gate.not_checked("unwritten bytes of allocations whose shadows found no room");
  }
  return has_dropped;
}

void Objects::give_back(forward::Driver& driver, const Object& object, bool is_with_marks_only) {
  if (object.marks != 0) (void)driver.try_call("cuMemFree_v2", {object.marks});
  if (is_with_marks_only) return;
  (void)driver.try_call(object.kind == MemoryKind::Pinned ? "cuMemFreeHost" : "cuMemFree_v2",
                        {object.given});
}

void Objects::shorten_quarantine(forward::Call& call, uint64_t most_bytes, size_t most_objects) {
  if (quarantine_.empty()) return;
  wait_for_all(call.driver(), wire::forwarded::kLegacyStream);
  while (!quarantine_.empty() &&
         (quarantined_bytes_ > most_bytes || quarantine_.size() > most_objects)) {
    const auto oldest = objects_.find(quarantine_.front());
    quarantine_.pop_front();
    if (oldest == objects_.end() || !oldest->second.is_freed) continue;
    quarantined_bytes_ -= oldest->second.size;
    give_back(call.driver(), oldest->second, false);
    objects_.erase(oldest);
  }
  if (quarantine_.empty()) quarantined_bytes_ = 0;
  ++version_;
}

wire::Error Objects::free(forward::Call& call, forward::Free& event, const HostCall& origin,
                          const std::function<Operation(const Object&)>& released) {
  const Address address = event.address;
  const Object* found = at(address);
  if (found == nullptr || found->is_variable) return call.proceed();
  if (is_placed(event.kind) || event.is_in_graph) {
    const Address end = address + std::max<uint64_t>(event.size, 1);
    if (const wire::Error error = call.proceed(); error != 0) return error;
    for (auto next = objects_.lower_bound(address); next != objects_.end() && next->first < end;) {
      if (!next->second.is_freed) stage_.free(next->first, origin, released(next->second));
      tracked_.erase(next->first);
      next = objects_.erase(next);
    }
    if (event.is_in_graph) allow_strangers("memory that graphs allocate");
    return ++version_, 0;
  }
  wire::Error error = CUDA_ERROR_INVALID_VALUE;
  if (found->begin == address && !found->is_freed && is_freed_by(*found, event.kind)) {
    const bool waits = event.kind != MemoryKind::StreamOrdered;
    error = waits ? wait_for_all(call.driver(), wire::forwarded::kLegacyStream) : 0;
  }
  call.finish(error);
  if (error != 0) return error;

  Object& object = objects_.at(address);
  stage_.free(address, origin, released(object));
  object.is_freed = true;
  object.is_tracked = false;
  tracked_.erase(address);
  ++version_;
  // One that would empty the quarantine goes first instead.
  object.size > kQuarantineBytes ? quarantine_.push_front(address) : quarantine_.push_back(address);
  quarantined_bytes_ += object.size;
  if (quarantined_bytes_ > kQuarantineBytes || quarantine_.size() > kQuarantineObjects) {
    shorten_quarantine(call, kQuarantineBytes * 3 / 4, kQuarantineObjects * 3 / 4);
  }
  return 0;
}

void Objects::add_foreign(forward::Call& call, engine::MemoryObject object) {
  const auto next = objects_.lower_bound(object.base);
  if (object.size == 0 || at(object.base) != nullptr ||
      (next != objects_.end() && next->first < object.base + object.size)) {
    return;
  }
  const Object placed{.begin = object.base,
                      .size = object.size,
                      .is_variable = true,
                      .context = call.caller().context};
  add(placed, {AllocationKind::Variable, std::move(object)});
}

bool Objects::learn(forward::Call& call, Address address) {
  if (at(address) != nullptr || unknown_pages_.contains(address / kPageBytes)) return false;
  engine::MemoryObject object{.name = "memory of the driver's"};
  if (call.driver().try_call("cuMemGetAddressRange_v2", {&object.base, &object.size, address}) ==
      0) {
    add_foreign(call, object);
    if (at(address) != nullptr) return true;
  }
  if (unknown_pages_.size() == kMostUnknownPages) unknown_pages_.clear();
  unknown_pages_.insert(address / kPageBytes);
  return false;
}

void Objects::forget_foreign(Address begin) {
  const auto found = objects_.find(begin);
  if (found == objects_.end() || !found->second.is_variable) return;
  stage_.free(begin, nullptr, nullptr);
  objects_.erase(found);
  ++version_;
}

void Objects::end_context(uint64_t context, const HostCall& reset) {
  for (auto next = objects_.begin(); next != objects_.end();) {
    Object& object = next->second;
    if (object.context == context) {
      object.marks = 0;
      object.is_tracked = false;
      tracked_.erase(object.begin);
    }
    if (object.context != context || !wire::forwarded::ends_with_context(object.kind)) {
      ++next;
      continue;
    }
    if (object.is_freed) {
      quarantined_bytes_ -= object.size;
      std::erase(quarantine_, object.begin);
    } else if (reset || object.is_variable) {
      if (!object.is_variable) {
        stage_.gate.not_checked("leaks of the allocations that " + reset->function + " freed");
      }
      stage_.free(object.begin, reset, nullptr);
    } else {
      stage_.outline.table.retire(object.begin);
    }
    next = objects_.erase(next);
  }
  ++version_;
}

// Ranges that are mapped or registered side by side are one to the program.
instrument::Bounds Objects::bounds_of(Map::iterator object, uint64_t context) {
  Object& own = object->second;
  if (own.is_freed) return {own.begin, own.begin};
  // Another context's kernel may have no access to the marks.
  if (own.context != context) untrack(own);
  instrument::Bounds bounds{own.begin, own.end(), own.is_tracked ? own.marks - own.begin : 0};
  if (!is_placed(own.kind)) return bounds;
  for (auto next = std::next(object);
       next != objects_.end() && next->second.kind == own.kind && next->first == bounds.end;
       ++next) {
    bounds.end = next->second.end();
  }
  while (object != objects_.begin()) {
    --object;
    if (object->second.kind != own.kind || object->second.end() != bounds.begin) break;
    bounds.begin = object->first;
  }
  return bounds;
}

std::optional<instrument::Bounds> Objects::bounds_of(Address pointer, uint64_t context) {
  const Object* object = at(pointer);
  if (object == nullptr || pointer > object->end()) return std::nullopt;
  const instrument::Bounds bounds = bounds_of(objects_.find(object->begin), context);
  const Object* before = pointer == bounds.begin ? at(pointer - 1) : nullptr;
  if (before != nullptr && before->gap == 0) return std::nullopt;
  return bounds;
}

Address Objects::table(forward::Call& call) {
  Workspace& workspace = workspace_of_(call);
  return workspace.table(call.driver(), version_, [&] {
    std::vector<instrument::TableEntry> entries(1);
    static_assert(sizeof(instrument::TableHeader) == sizeof(instrument::TableEntry));
    for (auto next = objects_.begin(); next != objects_.end();) {
      const instrument::Bounds bounds = bounds_of(next, call.caller().context);
      entries.push_back({bounds, std::max(bounds.end, next->second.end() + next->second.gap)});
      next = objects_.lower_bound(entries.back().reach);
    }
    entries[0] = std::bit_cast<instrument::TableEntry>(instrument::TableHeader{
        entries.size() - 1, allows_strangers_ || workspace.reaches_host_memory()});
    const std::span bytes = std::as_bytes(std::span(entries));
    return wire::Bytes(bytes.begin(), bytes.end());
  });
}

void Objects::allow_strangers(const char* what) {
  stage_.gate.not_checked(fmt::format("on the GPU, {}, and wild pointers beside it", what));
  if (!std::exchange(allows_strangers_, true)) ++version_;
}

void Objects::mark_written(forward::Driver& driver, const wire::Place& to, const wire::Place* from,
                           const wire::Extent& extent, forward::Stream stream) {
  const Object* target = at(to.address);
  if (target == nullptr || !target->is_tracked) return;
  const Address marks = target->marks + (to.address - target->begin);
  const Object* source = from != nullptr ? at(from->address) : nullptr;
  if (extent.height > 1 && extent.depth == 1 && to.pitch != extent.width) {
    driver.call("cuMemsetD2D8Async",
                {marks, to.pitch, instrument::kDefined, extent.width, extent.height, stream});
  } else if (source != nullptr && source->is_tracked && extent.height * extent.depth == 1) {
    driver.call("cuMemcpyAsync",
                {marks, source->marks + (from->address - source->begin), extent.width, stream});
  } else {
    driver.fill(marks, instrument::kDefined, wire::reach(to, extent), stream);
  }
}

void Objects::untrack(Object& object) {
  if (!std::exchange(object.is_tracked, false)) return;
  tracked_.erase(object.begin);
  ++version_;
  stage_.gate.not_checked(
      "unwritten bytes of allocations that a graph, another process or an unchecked kernel may "
      "have written");
}

void Objects::stop_tracking() {
  while (!tracked_.empty()) untrack(objects_.at(*tracked_.begin()));
}

void Objects::stop_tracking(Address address) {
  if (const Object* object = at(address)) untrack(objects_.at(object->begin));
}

}  // namespace wg::gpu_check
