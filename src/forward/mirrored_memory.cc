#include "forward/mirrored_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

#include "wire/words.h"

namespace wg::forward {
namespace {

// Each piece may cost one of the process's 65,530 mappings.
constexpr uint64_t kLeastPieceBytes = 64 << 10;
constexpr uint64_t kMostPieceBytes = 16 << 20;
constexpr uint64_t kPiecesInLargeObject = 2048;

// These are not the software GPU's own names, since those tell a debugger that no byte is written.
const char* name_of(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::Device:
      return "the device allocation";
    case MemoryKind::Managed:
      return "the managed allocation";
    case MemoryKind::Pinned:
      return "the pinned host allocation";
    case MemoryKind::Registered:
      return "the cudaHostRegister range";
    case MemoryKind::StreamOrdered:
      return "the stream-ordered allocation";
    case MemoryKind::Mapped:
      break;
  }
  return "the mapped range";
}

// Mappings that lie side by side are one range to the program.
std::map<Address, Allocation> ranges_of(const Process& process) {
  std::map<Address, Allocation> ranges;
  Allocation* last = nullptr;
  for (const auto& [address, each] : process.allocations) {
    if (last != nullptr && last->kind == MemoryKind::Mapped && each.kind == MemoryKind::Mapped &&
        last->address + last->size == address) {
      last->size += each.size;
      last->serial += each.serial;
    } else {
      last = &ranges.emplace_hint(ranges.end(), address, each)->second;
    }
  }
  return ranges;
}

bool read_through(Driver& driver, Stream stream, bool is_in_host_memory, Address address,
                  std::span<std::byte> into) {
  try {
    if (is_in_host_memory) return driver.peek(address, into);
    driver.read(address, into, stream);
    return true;
  } catch (const ProcessGone&) {
    return false;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

MirroredMemory::MirroredMemory(SoftwareLink& link, std::shared_ptr<device::Process> software,
                               bool has_side_door)
    : link_(link), software_(std::move(software)), has_side_door_(has_side_door) {}

MirroredMemory::~MirroredMemory() = default;

// The device is never called under the lock, since it may be in the middle of a fault.
void MirroredMemory::follow(Call& call) {
  std::map<Address, Allocation> wanted = ranges_of(call.process());
  std::vector<Address> gone;
  for (const auto& [address, object] : objects_) {
    const auto same = wanted.find(address);
    if (same != wanted.end() && same->second.serial == object->serial) {
      wanted.erase(same);
    } else if (!object->facts.is_variable) {
      gone.push_back(address);
    }
  }
  for (const Address address : gone) {
    std::unique_ptr<Object> object = take(address);
    if (object->data == nullptr) continue;
    const bool is_host_visible = object->facts.is_host_visible;
    object.reset();
    link_.call(
        wire::Free{address, is_host_visible ? wire::MemoryKind::Pinned : wire::MemoryKind::Device});
  }
  for (const auto& [address, each] : wanted) {
    auto object = std::make_unique<Object>();
    object->facts = {address, each.size, name_of(each.kind), each.is_host_visible()};
    object->serial = each.serial;
    object->is_in_host_memory = each.is_host_visible() && each.kind != MemoryKind::Managed;
    if (has_side_door_ && each.kind == MemoryKind::Device) {
      object->key = SideDoor::key_for(call.driver(), address, each.device);
    }
    adopt(std::move(object), false);
  }
}

bool MirroredMemory::add_variable(wire::Adopt variable, bool stays_here) {
  const Address address = variable.address;
  if (objects_.contains(address)) return objects_.at(address)->facts.is_variable;
  auto object = std::make_unique<Object>();
  object->facts = std::move(variable);
  const bool is_adopted = adopt(std::move(object), stays_here);
  if (!is_adopted) remove_variable(address);
  return is_adopted;
}

void MirroredMemory::remove_variable(Address address) { (void)take(address); }

std::unique_ptr<MirroredMemory::Object> MirroredMemory::take(Address address) {
  const std::lock_guard lock(mutex_);
  auto taken = objects_.extract(address);
  return taken ? std::move(taken.mapped()) : nullptr;
}

bool MirroredMemory::adopt(std::unique_ptr<Object> object, bool stays_here) {
  Object& made = *object;
  const uint64_t size = made.facts.size;
  try {
    made.store_offset = link_.call(made.facts);
    made.data = software_->objects().span_at(made.facts.address).data;
  } catch (const wire::Refusal&) {
    made.data = nullptr;  // A launch that touches it faults.
  }
  made.piece_bytes =
      std::clamp(std::bit_ceil(size / kPiecesInLargeObject), kLeastPieceBytes, kMostPieceBytes);
  if (made.data != nullptr && !stays_here) {
    made.pages = std::make_unique<device::OnDemand>(
        made.data, size, [this, &made](device::OnDemand&, uint64_t at) { on_touch(made, at); });
    made.pages->close(0, size);
  }
  const std::lock_guard lock(mutex_);
  objects_[made.facts.address] = std::move(object);
  return made.data != nullptr;
}

MirroredMemory::Object* MirroredMemory::object_at(Address address) {
  const auto after = objects_.upper_bound(address);
  if (after == objects_.begin()) return nullptr;
  Object& below = *std::prev(after)->second;
  return address - below.facts.address < below.facts.size && below.data != nullptr ? &below
                                                                                   : nullptr;
}

std::vector<MirroredMemory::Object*> MirroredMemory::pointed_into(
    std::span<const std::byte> words) {
  std::vector<Object*> found;
  if (objects_.empty()) return found;
  const wire::Adopt& last = objects_.rbegin()->second->facts;
  const Address lowest = objects_.begin()->first;
  wire::for_each_word(words, [&](size_t /*offset*/, Address word) {
    if (word < lowest || word >= last.address + last.size) return;
    Object* object = object_at(word);
    if (object != nullptr && (found.empty() || found.back() != object)) found.push_back(object);
  });
  return found;
}

bool MirroredMemory::read_real(const Object& object, Address address, std::span<std::byte> into) {
  if (driver_ == nullptr || (has_side_door_ && std::this_thread::get_id() != hooks_thread_)) {
    return object.key && side_door_.read(*object.key, address - object.facts.address, into);
  }
  // A debugger may stop the program before it answers, and need the lock before it lets it go on.
  if (has_side_door_) mutex_.unlock();
  const bool is_read = read_through(*driver_, stream_, object.is_in_host_memory, address, into);
  if (has_side_door_) mutex_.lock();
  return is_read;
}

bool MirroredMemory::fetch(Object& object, Address address, uint64_t size) {
  if (!object.pages) return true;
  const Address base = object.facts.address;
  const Address end = std::min(address + size, base + object.facts.size);
  for (Address next = address / object.piece_bytes * object.piece_bytes; next < end;
       next += object.piece_bytes) {
    const Address begin = std::max(next, base);
    if (object.pieces.contains(begin)) continue;
    wire::Bytes bytes(std::min(next + object.piece_bytes, base + object.facts.size) - begin);
    if (!read_real(object, begin, bytes) ||
        !link_.write(object.store_offset + (begin - base), bytes) ||
        !object.pages->open(begin - base, bytes.size())) {
      return false;
    }
    object.pieces[begin] = std::move(bytes);
  }
  return true;
}

void MirroredMemory::on_touch(Object& object, uint64_t offset) {
  const std::lock_guard lock(mutex_);
  if (fetch(object, object.facts.address + offset, 1)) return;
  why_spoilt_ = fmt::format("{} at {:#x} could not be read from the GPU", object.facts.name,
                            object.facts.address);
  object.pages->open(0, object.facts.size);
  object.is_wide_open = true;
}

void MirroredMemory::forget(Object& object) {
  if (object.pieces.empty() && !object.is_wide_open) return;
  object.pages->close(0, object.facts.size);
  link_.discard(object.store_offset, object.facts.size);
  object.pieces.clear();
  object.is_wide_open = false;
}

void MirroredMemory::begin_launch(Driver& driver, Stream stream) {
  const std::lock_guard lock(mutex_);
  for (const auto& [address, object] : objects_) forget(*object);
  driver_ = &driver;
  hooks_thread_ = std::this_thread::get_id();
  stream_ = stream;
  is_in_launch_ = true;
  why_spoilt_.clear();
}

void MirroredMemory::stop_asking_program() {
  const std::lock_guard lock(mutex_);
  driver_ = nullptr;
}

void MirroredMemory::end_launch(bool is_written_back) {
  const std::lock_guard lock(mutex_);
  for (const auto& [address, object] : objects_) {
    is_written_back&& has_side_door_ ? accept_changes(*object) : forget(*object);
  }
  side_door_.close_all();
  driver_ = nullptr;
  is_in_launch_ = false;
  is_trusted_ = is_written_back;
}

bool MirroredMemory::fetch_reachable(std::span<const std::byte> arguments,
                                     const std::vector<Address>& variables, uint64_t budget) {
  const std::lock_guard lock(mutex_);
  std::vector<Object*> pending = pointed_into(std::as_bytes(std::span(variables)));
  std::ranges::copy(pointed_into(arguments), std::back_inserter(pending));
  std::set<const Object*> seen;
  bool is_whole = true;
  for (size_t at = 0; at < pending.size(); ++at) {
    Object& object = *pending[at];
    if (!seen.insert(&object).second) continue;
    const bool fits = object.facts.size <= budget;
    is_whole &= fits;
    if (!fits && (!has_side_door_ || (object.key && side_door_.open(*object.key)))) continue;
    if (fits) budget -= object.facts.size;
    is_whole &= fetch(object, object.facts.address, object.facts.size);
    for (const auto& [address, bytes] : object.pieces) {
      const size_t lead = std::min<size_t>(-address % sizeof(Address), bytes.size());
      for (Object* further : pointed_into(std::span(bytes).subspan(lead))) {
        if (!seen.contains(further)) pending.push_back(further);
      }
    }
  }
  return is_whole;
}

void MirroredMemory::complete_small_objects(uint64_t most_bytes) {
  const std::lock_guard lock(mutex_);
  for (const auto& [address, object] : objects_) {
    if (!object->pieces.empty() && object->facts.size <= most_bytes) {
      fetch(*object, address, object->facts.size);
    }
  }
}

std::string MirroredMemory::why_spoilt() {
  const std::lock_guard lock(mutex_);
  return why_spoilt_;
}

std::vector<FetchedObject> MirroredMemory::fetched(std::span<const std::byte> arguments) {
  const std::lock_guard lock(mutex_);
  const std::vector<Object*> named = pointed_into(arguments);
  std::vector<FetchedObject> all;
  for (const auto& [address, object] : objects_) {
    if (object->pieces.empty() && std::ranges::count(named, object.get()) == 0) continue;
    FetchedObject& added = all.emplace_back(object->facts);
    for (const auto& [begin, bytes] : object->pieces) added.pieces.push_back({begin, bytes});
  }
  return all;
}

void MirroredMemory::visit_changes(Object& object,
                                   const std::function<void(wire::forwarded::Stage)>& visit) {
  for (const auto& [address, before] : object.pieces) {
    const std::byte* now = object.data + (address - object.facts.address);
    if (std::memcmp(now, before.data(), before.size()) == 0) continue;
    size_t first = 0;
    size_t end = before.size();
    while (now[first] == before[first]) ++first;
    while (now[end - 1] == before[end - 1]) --end;
    wire::forwarded::Stage stage{address + first, {now + first, now + end}};
    if (object.facts.is_host_visible) stage.before.assign(&before[first], &before[end - 1] + 1);
    visit(std::move(stage));
  }
}

void MirroredMemory::accept_changes(Object& object) {
  if (object.is_wide_open) return forget(object);
  for (auto& [address, bytes] : object.pieces) {
    std::memcpy(bytes.data(), object.data + (address - object.facts.address), bytes.size());
  }
}

void MirroredMemory::for_each_change(const std::function<void(wire::forwarded::Stage)>& visit) {
  for (const auto& [address, object] : objects_) {
    std::vector<wire::forwarded::Stage> changes;
    std::unique_lock lock(mutex_);
    visit_changes(*object,
                  [&](wire::forwarded::Stage each) { changes.push_back(std::move(each)); });
    lock.unlock();  // As in read_real.
    for (wire::forwarded::Stage& change : changes) visit(std::move(change));
  }
}

bool MirroredMemory::holds(Address address) {
  const std::lock_guard lock(mutex_);
  return object_at(address) != nullptr;
}

// What cannot be fetched again is kept for a run backwards into the last launch.
void MirroredMemory::distrust() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(is_trusted_, false)) return;
  for (const auto& [address, object] : objects_) {
    if (object->key) forget(*object);
  }
}

std::string MirroredMemory::fetch_for_debugger(Address address, uint64_t size, bool is_write) {
  const std::lock_guard lock(mutex_);
  Object* object = object_at(address);
  if (object == nullptr) return "";
  const bool is_stale = !is_in_launch_ && !object->key && (is_write || !is_trusted_);
  if (!is_stale && fetch(*object, address, size)) {
    has_debuggers_changes_ |= is_write && !is_in_launch_;
    return "";
  }
  return object->key ? "the driver does not let a second process open the GPU's memory."
                     : object->facts.name +
                           " is on the real GPU, and can be reached only at a stop in a kernel "
                           "that uses it.";
}

bool MirroredMemory::leave_stop() {
  const std::lock_guard lock(mutex_);
  if (is_in_launch_) return true;
  bool is_written = true;
  for (const auto& [address, object] : objects_) {
    if (!object->key) continue;
    if (has_debuggers_changes_) {
      visit_changes(*object, [&, &own = *object](const wire::forwarded::Stage& change) {
        is_written &= side_door_.write(*own.key, change.address - own.facts.address, change.bytes);
      });
      accept_changes(*object);
    }
    if (!is_trusted_) forget(*object);
  }
  has_debuggers_changes_ = false;
  side_door_.close_all();
  return is_written;
}

}  // namespace wg::forward
