#include "debug/gpu/written_bytes.h"

#include <algorithm>
#include <utility>

#include "engine/cluster.h"
#include "engine/launch_context.h"

namespace wg::debug {
namespace {

constexpr size_t kMostWrites = 1 << 20;
constexpr size_t kMostSharedVariables = 1 << 13;  // Counting each block's.

}  // namespace

std::vector<engine::MemoryObject> shared_objects(const engine::Launch& launch) {
  std::vector<engine::MemoryObject> objects;
  for (const engine::SharedVariable& each : launch.kernel().shared_variables()) {
    const ir::Variable& variable = *each.variable;
    objects.push_back(
        {.base = engine::kSharedWindow + each.address,
         .size = variable.is_dynamic ? launch.config().dynamic_shared_bytes : variable.size,
         .space = ir::Space::Shared});
  }
  return objects;
}

void WrittenBytes::forget_process() {
  const std::lock_guard lock(mutex_);
  marks_.clear();
}

WrittenBytes::Marks WrittenBytes::marks_of(const engine::ObjectTable& objects, Address base) {
  if (!is_on_) return nullptr;
  const std::lock_guard lock(mutex_);
  if (const auto known = marks_.find(base); known != marks_.end()) return known->second;
  if (marks_.size() >= next_sweep_) {
    std::erase_if(marks_, [&](const auto& each) { return objects.span_at(each.first).size == 0; });
    next_sweep_ = 2 * marks_.size() + 1;
  }
  const std::optional<engine::MemoryObject> object = objects.find(base);
  // As device/ names what cudaMalloc, cudaMallocAsync and a kernel's malloc give.
  const bool starts_unwritten = object && !object->host_visible &&
                                (object->name.find(" cudaMalloc") != std::string::npos ||
                                 object->name.ends_with("'s malloc"));
  if (!starts_unwritten) return nullptr;
  return marks_[base] = std::make_shared<check::ByteMarks>(object->size, true);
}

void WrittenBytes::note_transfer(const engine::ObjectTable& objects,
                                 const std::optional<wire::Place>& from, const wire::Place& to,
                                 const wire::Extent& extent) {
  if (!is_on_) return;
  count_write();
  const engine::ObjectTable::Span target = objects.span_at(to.address);
  const Marks marks = marks_of(objects, target.base);
  if (!marks || to.address + wire::reach(to, extent) > target.base + target.size) return;
  const Address source_base = from ? objects.span_at(from->address).base : 0;
  const Marks source = marks_of(objects, source_base);
  wire::for_each_run(to, from.value_or(to), extent, [&](uint64_t at, uint64_t read, uint64_t size) {
    const uint64_t offset = to.address + at - target.base;
    if (!source) return marks->clear_many(offset, size);
    marks->copy_from(*source, from->address + read - source_base, offset, size);
  });
}

WrittenBytes::Marks FirstWrites::shared_marks(uint64_t block, Address base) {
  return object_at(block, base).marks;
}

FirstWrites::Object FirstWrites::object_at(uint64_t block, Address address) {
  const ir::Space space = engine::space_of(address);
  if (space == ir::Space::Global) {
    const engine::ObjectTable& objects = launch_.context().objects;
    const engine::ObjectTable::Span span = objects.span_at(address);
    return {span.base, span.size, global_.marks_of(objects, span.base)};
  }
  if (space != ir::Space::Shared || !global_.is_on()) return {};
  for (const engine::MemoryObject& object : shared_objects(launch_)) {
    if (!object.contains(address)) continue;
    const auto known = shared_.find({block, object.base});
    if (known != shared_.end()) return {object.base, object.size, known->second};
    if (block < first_known_block_) return {};
    if (shared_.size() == kMostSharedVariables) {
      first_known_block_ = std::max(first_known_block_, shared_.begin()->first.first + 1);
      shared_.erase(shared_.begin());
    }
    const auto marks = std::make_shared<check::ByteMarks>(object.size, false);
    return {object.base, object.size, shared_[{block, object.base}] = marks};
  }
  return {};
}

void FirstWrites::note(const engine::WarpView& warp, const engine::WarpAccess& access, Time now) {
  global_.count_write();
  Object object;
  uint64_t owner = 0;
  for (const uint32_t lane : engine::SetBits(warp.executing)) {
    const auto [block, address] =
        engine::locate(launch_.config(), warp.block(), access.addresses[lane]);
    if (std::exchange(owner, block) != block || address - object.base >= object.size)
      object = object_at(block, address);
    mark(object, address, access.size, now);
  }
}

void FirstWrites::note(uint64_t block, Address address, uint64_t size, Time now) {
  mark(object_at(block, address), address, size, now);
}

void FirstWrites::mark(const Object& object, Address address, uint64_t size, Time now) {
  const uint64_t offset = address - object.base;
  if (!object.marks || offset + size > object.size || object.marks->is_clean(offset, size)) return;
  // Only the bytes that are new may be unwritten again on the way back.
  for (uint64_t at = offset; at < offset + size; ++at) {
    if (object.marks->is_clean(at, 1)) continue;
    Write* last = writes_.empty() ? nullptr : &writes_.back();
    if (last != nullptr && last->time == now && last->marks == object.marks &&
        last->offset + last->size == at) {
      ++last->size;
    } else {
      writes_.push_back({now, object.marks, at, 1});
    }
  }
  object.marks->clear(offset, size);
  for (; writes_.size() > kMostWrites; writes_.pop_front()) forgotten_until_ = writes_.front().time;
}

void FirstWrites::go_back_to(Time time) {
  is_exact_ &= time > forgotten_until_;
  // What lies before the present has been written again on the way here.
  std::erase_if(undone_,
                [&](const Write& each) { return each.marks->is_clean(each.offset, each.size); });
  for (; !writes_.empty() && writes_.back().time >= time; writes_.pop_back()) {
    const Write& write = undone_.emplace_back(writes_.back());
    write.marks->unwrite(write.offset, write.size);
  }
}

void FirstWrites::return_to_end() {
  for (const Write& write : std::exchange(undone_, {}))
    write.marks->clear(write.offset, write.size);
}

}  // namespace wg::debug
