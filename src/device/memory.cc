#include "device/memory.h"

#include <driver_types.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "device/architecture.h"
#include "error/error.h"
#include "ir/alignment.h"

namespace wg::device {
namespace {

using wire::MemoryKind;
using wire::require;

constexpr uint64_t kAlignment = 256;
constexpr uint64_t kHostAddressesEnd = uint64_t{1} << 47;

// An allocation that the host can reach costs the client one of its 65,530 mappings. Past this
// many, small ones share slabs, with as much room after each as it takes itself.
constexpr uint64_t kMostLoneMappings = 8192;
constexpr uint64_t kSlabBytes = uint64_t{64} << 20;
constexpr uint64_t kMostBytesInSlab = uint64_t{4} << 20;

constexpr engine::Address kParametersBegin = engine::kObjectsBegin - (uint64_t{1} << 39);
constexpr uint64_t kParameterBytes = uint64_t{256} << 20;

}  // namespace

// The store is larger than the machine, so that its gaps never make an allocation fail.
Memory::Memory()
    : store_(std::make_shared<Store>(4 * machine_memory())),
      host_pages_("warpglass-host", kHostAddressesEnd) {
  make_heaps(0);
}

void Memory::set_devices(int count) {
  const std::lock_guard lock(mutex_);
  device_count_ = count;
  reach_.set_devices(count);
  for (int device = 0; device < count; ++device) make_heaps(device);
}

void Memory::make_heaps(int device) {
  const auto make = [&](std::optional<DeviceHeap>& heap, engine::Address begin, engine::Address end,
                        auto... name) {
    const uint64_t each = (end - begin) / std::bit_ceil<unsigned>(device_count_);
    heap.emplace(objects_, begin + device * each, begin + (device + 1) * each, reach_.table(device),
                 name...);
  };
  Device& own = devices_[device];
  make(own.heap, AddressPlan::kEnd, engine::kAddressSpaceEnd);
  make(own.parameters, kParametersBegin, engine::kObjectsBegin, "a launch's parameter buffer");
  WG_INVARIANT(own.parameters->set_limit(kParameterBytes));
}

const engine::ObjectTable& Memory::objects_for(int device) {
  const engine::ObjectTable* own = reach_.table(device);
  return own != nullptr ? *own : objects_;
}

bool Memory::allows(int device, Reach::Owner owner) const {
  const std::lock_guard lock(mutex_);
  return reach_.allows(device, owner);
}

void Memory::allow(int device, Reach::Owner owner, bool is_allowed) {
  const std::lock_guard lock(mutex_);
  reach_.allow(device, owner, is_allowed);
}

wire::DeviceSet Memory::users_of(engine::Address base) const {
  const std::lock_guard lock(mutex_);
  return reach_.users_of(base);
}

void Memory::set_capacity(uint64_t bytes, bool is_strict) {
  capacity_ = bytes;
  is_strict_ = is_strict;
}

// What an allocation takes of the capacity.
uint64_t Memory::cost_of(MemoryKind kind, uint64_t size) const {
  const bool counts = kind == MemoryKind::Device || (is_strict_ && kind != MemoryKind::Registered);
  return counts ? ir::round_up(size, kAlignment) : 0;
}

uint64_t& Memory::used_by(MemoryKind kind, int device) {
  return kind == MemoryKind::Pinned ? pinned_ : devices_[device].used;
}

uint64_t Memory::free_bytes(int device) const {
  const std::lock_guard lock(mutex_);
  return capacity_ - devices_[device].used;
}

wire::Allocation Memory::allocate(Order order) {
  const std::lock_guard lock(mutex_);
  require(order.size != 0 && order.kind <= MemoryKind::Managed);
  const uint64_t left = cost_of(order.kind, 1) != 0 ? capacity_ - used_by(order.kind, order.device)
                                                    : machine_memory();
  require(static_cast<int64_t>(order.size) > 0, cudaErrorMemoryAllocation, "the size is ",
          static_cast<int64_t>(order.size), " bytes, if read as a signed number");
  require(order.size <= left && cost_of(order.kind, order.size) <= left, cudaErrorMemoryAllocation,
          order.size, " bytes were asked for; ", left, " are free");

  auto [region, within] =
      order.address == 0
          ? place(order.kind, order.size)
          : std::pair(new_region(order.size, kPageBytes, order.address), uint64_t{0});
  wire::Allocation allocation{region->address + within, order.size, order.kind, order.flags};
  allocation.device = order.device;
  if (order.kind != MemoryKind::Device) {
    allocation.mapping = {region->address, region->piece.size, region->piece.offset};
  }
  const uint64_t offset = region->piece.offset + within;
  insert({{allocation, order.is_variable, order.pool, offset, store_->bytes_at(offset)}, region},
         std::move(order.name), order.space);
  return allocation;
}

std::pair<std::shared_ptr<const Memory::Region>, uint64_t> Memory::place(MemoryKind kind,
                                                                         uint64_t size) {
  if (kind == MemoryKind::Device) {
    auto region = new_region(size, size < 16 * kPageBytes ? kAlignment : kPageBytes);
    store_->use_huge_pages(region->piece);
    return {std::move(region), 0};
  }
  if (host_visible_count_ < kMostLoneMappings || size > kMostBytesInSlab) {
    return {new_region(size, kPageBytes), 0};
  }
  const uint64_t room = ir::round_up(2 * size, kAlignment);
  if (!slab_ || slab_used_ + room > kSlabBytes) {
    slab_ = new_region(kSlabBytes, kPageBytes);
    slab_used_ = 0;
  }
  return {slab_, std::exchange(slab_used_, slab_used_ + room)};
}

engine::Address Memory::set_aside(uint64_t size, std::string name, Reach::Owner owner) {
  const std::lock_guard lock(mutex_);
  require(size != 0 && size <= capacity_, cudaErrorMemoryAllocation, size,
          " bytes were asked for; the device has ", capacity_);
  const engine::MemoryObject object{
      .base = free_address(size), .size = size, .name = std::move(name)};
  set_aside_[object.base] = size;
  objects_.insert(object);
  objects_.retire(object.base);
  reach_.add(object, owner);
  reach_.remove(object.base);
  return object.base;
}

void Memory::give_up(engine::Address address) {
  const std::lock_guard lock(mutex_);
  set_aside_.erase(address);
}

std::shared_ptr<const Memory::Region> Memory::new_region(uint64_t size, uint64_t alignment,
                                                         engine::Address address) {
  if (address == 0) address = free_address(ir::round_up(size, alignment));
  const std::optional<Store::Piece> piece = store_->take(size, alignment);
  require(piece.has_value(), cudaErrorMemoryAllocation);

  return {new Region{address, *piece}, [store = store_](const Region* region) {
            store->give_back(region->piece);
            delete region;
          }};
}

engine::Address Memory::free_address(uint64_t size) {
  int restarts = 0;
  for (engine::Address last = 0;;) {
    const engine::Address address = plan_.next(size);
    restarts += std::exchange(last, address) >= address ? 1 : 0;
    require(restarts < 2, cudaErrorMemoryAllocation, "no range of ", size, " addresses is left");
    const auto taken = reserved_.upper_bound(address);
    if (taken != reserved_.end() && taken->second < address + size) {
      plan_.pass(taken->first);
    } else if (!overlaps(address, size)) {
      return address;
    }
  }
}

std::shared_ptr<std::byte> Memory::share(engine::Address base) const {
  const std::lock_guard lock(mutex_);
  const Entry& entry = entries_.at(base);
  return {entry.bytes, entry.found.data};
}

wire::Allocation Memory::import(Order order, std::shared_ptr<std::byte> bytes) {
  const std::lock_guard lock(mutex_);
  require(order.address == 0 || !overlaps(order.address, order.size), "the range is still in use");
  const wire::Allocation allocation{
      .address = order.address != 0 ? order.address : free_address(order.size),
      .size = order.size,
      .kind = order.is_adopted ? order.kind : MemoryKind::Device,
      .device = order.device,
      .is_imported = true};
  const Found found{.allocation = allocation,
                    .is_variable = order.is_variable,
                    .pool = order.pool,
                    .data = bytes.get(),
                    .is_adopted = order.is_adopted};
  insert({found, std::move(bytes)}, std::move(order.name), order.space);
  return allocation;
}

engine::Address Memory::reserve(uint64_t size) {
  const std::lock_guard lock(mutex_);
  const engine::Address address = free_address(size);
  return reserved_[address + size] = address;
}

void Memory::release(engine::Address reserved) {
  const std::lock_guard lock(mutex_);
  reserved_.erase(reserved_.upper_bound(reserved));
}

std::shared_ptr<const void> Memory::charge(int device, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const uint64_t left = capacity_ - devices_[device].used;
  require(size <= left, cudaErrorMemoryAllocation, size, " bytes were asked for; ", left,
          " are free");
  devices_[device].used += size;
  return {this, [=, this](const void*) {
            const std::lock_guard later(mutex_);
            devices_[device].used -= size;
          }};
}

std::pair<std::shared_ptr<std::byte>, uint64_t> Memory::scratch(uint64_t size, uint64_t alignment) {
  const std::optional<Store::Piece> piece = store_->take(size, alignment);
  require(piece.has_value(), cudaErrorMemoryAllocation);
  const auto give_back = [store = store_, taken = *piece](std::byte*) { store->give_back(taken); };
  return {{store_->bytes_at(piece->offset), give_back}, piece->offset};
}

bool Memory::overlaps(engine::Address address, uint64_t size) const {
  const auto meets = [&](engine::Address other, uint64_t other_size) {
    return other < address + size && address < other + other_size;
  };
  const auto meets_entry = [&](const Entry& entry) {
    const wire::Allocation& other = entry.found.allocation;
    return meets(other.address, other.size) || meets(other.mapping.address, other.mapping.size);
  };
  const auto aside = set_aside_.lower_bound(address + size);
  if (aside != set_aside_.begin() && std::apply(meets, *std::prev(aside))) return true;
  const auto after = entries_.lower_bound(address);
  return (slab_ && meets(slab_->address, kSlabBytes)) ||
         (after != entries_.end() && meets_entry(after->second)) ||
         (after != entries_.begin() && meets_entry(std::prev(after)->second));
}

wire::Allocation Memory::register_host(const wire::RegisterHost& range, int device) {
  const std::lock_guard lock(mutex_);
  require(range.address != 0, "the pointer is null");
  require(range.size != 0 && range.size <= machine_memory(), "the size is ", range.size,
          " bytes; it must be from 1 to ", machine_memory());
  require(range.address < kHostAddressesEnd - range.size, "the range is not in the host's memory");
  require(range.address >= engine::kAddressSpaceEnd ||
              range.address + range.size <= engine::kAddressSpaceBegin,
          "the memory is from CUDA's own allocators");
  require(!overlaps(range.address, range.size), cudaErrorHostMemoryAlreadyRegistered,
          "part of the range is registered already");

  const wire::Allocation allocation{range.address, range.size, MemoryKind::Registered,
                                    range.flags,   {},         device};
  const std::shared_ptr<std::byte> bytes = host_pages_.map(range.address, range.size);
  insert({{.allocation = allocation, .data = bytes.get()}, bytes}, "the cudaHostRegister range",
         ir::Space::Global);
  return allocation;
}

void Memory::insert(Entry entry, std::string name, ir::Space space) {
  const wire::Allocation allocation = entry.found.allocation;
  const bool host_visible = allocation.kind != MemoryKind::Device;
  if (device_count_ > 1 && !host_visible && !allocation.is_imported) {
    name = "device " + std::to_string(allocation.device) + "'s " +
           name.substr(name.starts_with("the ") ? 4 : 0);
  }
  engine::MemoryObject object{.base = allocation.address,
                              .size = allocation.size,
                              .data = entry.found.data,
                              .space = space,
                              .host_visible = host_visible,
                              .name = std::move(name)};
  reach_.add(object, {allocation.device, entry.found.pool});
  objects_.insert(std::move(object));
  entries_.emplace(allocation.address, std::move(entry));
  if (!allocation.is_imported)
    used_by(allocation.kind, allocation.device) += cost_of(allocation.kind, allocation.size);
  host_visible_count_ += host_visible ? 1 : 0;
}

void Memory::erase(engine::Address address) {
  Entry entry = std::move(entries_.extract(address).mapped());
  const wire::Allocation& allocation = entry.found.allocation;
  objects_.retire(address);
  reach_.remove(address);
  if (!allocation.is_imported)
    used_by(allocation.kind, allocation.device) -= cost_of(allocation.kind, allocation.size);
  host_visible_count_ -= allocation.kind != MemoryKind::Device ? 1 : 0;
  if (!running_.empty()) put_aside_.emplace_back(uses_, std::move(entry.bytes));
}

void Memory::free(engine::Address address) {
  const std::lock_guard lock(mutex_);
  require(entries_.contains(address));
  erase(address);
}

void Memory::reset(int device) {
  const std::lock_guard lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    const Found& found = entry->second.found;
    if (!found.is_variable && found.allocation.device == device) erase(entry->first);
  }
  reach_.reset(device);
  make_heaps(device);
}

void Memory::free_everything() {
  for (int device = 0; device < device_count_; ++device) reset(device);
  const std::lock_guard lock(mutex_);
  while (!entries_.empty()) erase(entries_.begin()->first);
  slab_.reset();
  host_pages_.discard(0, kHostAddressesEnd);
}

std::optional<Memory::Found> Memory::find(engine::Address address, uint64_t size) const {
  const std::lock_guard lock(mutex_);
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return std::nullopt;
  Found found = std::prev(after)->second.found;
  const uint64_t within = address - found.allocation.address;
  if (within >= found.allocation.size || size > found.allocation.size - within) return std::nullopt;
  found.offset += within;
  found.data += within;
  return found;
}

Memory::Found Memory::get(engine::Address address, uint64_t size) const {
  const std::optional<Found> found = find(address, size);
  require(found.has_value(), "no live allocation holds all of the ", size, " bytes");
  return *found;
}

std::byte* Memory::object_bytes(engine::Address address, uint64_t size) const {
  const engine::ObjectTable::Span object = objects_.span_at(address);
  const uint64_t within = address - object.base;
  return within < object.size && size <= object.size - within ? object.data + within : nullptr;
}

bool Memory::read(engine::Address address, std::span<std::byte> into) const {
  const std::lock_guard lock(mutex_);
  const std::byte* bytes = object_bytes(address, into.size());
  if (bytes != nullptr) std::copy_n(bytes, into.size(), into.begin());
  return bytes != nullptr;
}

bool Memory::write(engine::Address address, std::span<const std::byte> from) {
  const std::lock_guard lock(mutex_);
  std::byte* bytes = object_bytes(address, from.size());
  if (bytes != nullptr) std::copy(from.begin(), from.end(), bytes);
  return bytes != nullptr;
}

Memory::InUse::InUse(Memory& memory) : memory_(memory) {
  const std::lock_guard lock(memory_.mutex_);
  memory_.running_.push_back(number_ = ++memory_.uses_);
}

Memory::InUse::~InUse() {
  const std::lock_guard lock(memory_.mutex_);
  std::erase(memory_.running_, number_);
  const uint64_t oldest = memory_.running_.empty() ? ~uint64_t{0} : memory_.running_.front();
  std::erase_if(memory_.put_aside_, [&](const auto& each) { return each.first < oldest; });
}

}  // namespace wg::device
