// One process's allocations.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/address_plan.h"
#include "device/reach.h"
#include "device/services/device_heap.h"
#include "device/store.h"
#include "engine/object_table.h"
#include "wire/messages.h"

namespace wg::device {

// Thread-safe. Methods throw wire::Refusal with CUDA's error for a bad address or a full device.
class Memory {
 public:
  struct Order {
    wire::MemoryKind kind = wire::MemoryKind::Device;
    uint64_t size = 0;
    uint32_t flags = 0;
    std::string name;  // As engine::MemoryObject's.
    ir::Space space = ir::Space::Global;
    bool is_variable = false;  // It belongs to a module, and is never freed.
    wire::Handle pool = 0;
    int device = 0;
    engine::Address address = 0;  // From set_aside or reserve, or 0 for a new one.
    bool is_adopted = false;      // For import(): it is the process's own, and has that kind.
  };

  struct Found {
    wire::Allocation allocation;
    bool is_variable = false;
    wire::Handle pool = 0;
    uint64_t offset = 0;        // In the store, of the address asked for. Not for Registered.
    std::byte* data = nullptr;  // The same byte in this process.
    bool is_adopted = false;
  };

  Memory();

  [[nodiscard]] int store_descriptor() const { return store_->descriptor(); }
  [[nodiscard]] int host_pages_descriptor() const { return host_pages_.descriptor(); }
  [[nodiscard]] const engine::ObjectTable& objects() const { return objects_; }
  // Those that the device's kernels can reach.
  [[nodiscard]] const engine::ObjectTable& objects_for(int device);
  [[nodiscard]] DeviceHeap& heap(int device) { return *devices_[device].heap; }
  // Where kernels write the arguments of those that they launch.
  [[nodiscard]] DeviceHeap& parameter_buffers(int device) { return *devices_[device].parameters; }

  // Before anything is allocated.
  void set_devices(int count);
  // As Reach's.
  [[nodiscard]] bool allows(int device, Reach::Owner owner) const;
  void allow(int device, Reach::Owner owner, bool is_allowed);
  [[nodiscard]] wire::DeviceSet users_of(engine::Address base) const;

  // If it is strict, managed memory counts too, and pinned memory has the same limit by itself.
  void set_capacity(uint64_t bytes, bool is_strict);
  [[nodiscard]] uint64_t free_bytes(int device) const;

  [[nodiscard]] wire::Allocation allocate(Order order);
  [[nodiscard]] wire::Allocation register_host(const wire::RegisterHost& range, int device);
  void free(engine::Address address);
  // An address for Device memory that is allocated and freed many times. Until the first, it is
  // that of an object that has been freed.
  [[nodiscard]] engine::Address set_aside(uint64_t size, std::string name, Reach::Owner owner);
  void give_up(engine::Address address);
  // Frees all of the device's but the variables, and empties its heap. No launch of its may be
  // under way.
  void reset(int device);
  // For when the process has gone. The same condition holds.
  void free_everything();

  // The bytes of an allocation, which last for as long as the result does. For another process.
  [[nodiscard]] std::shared_ptr<std::byte> share(engine::Address base) const;
  [[nodiscard]] wire::Allocation import(Order order, std::shared_ptr<std::byte> bytes);
  // Addresses that no allocation is given, until one of them is released.
  [[nodiscard]] engine::Address reserve(uint64_t size);
  void release(engine::Address reserved);
  // Takes that much of the device's capacity, for as long as the result lasts.
  [[nodiscard]] std::shared_ptr<const void> charge(int device, uint64_t size);
  // Bytes of the store that have no address, and their offset in it.
  [[nodiscard]] std::pair<std::shared_ptr<std::byte>, uint64_t> scratch(uint64_t size,
                                                                        uint64_t alignment = 256);

  // The allocation that holds all these bytes.
  [[nodiscard]] std::optional<Found> find(engine::Address address, uint64_t size) const;
  [[nodiscard]] Found get(engine::Address address, uint64_t size) const;

  // These reach the kernels' heap too. False if no one object holds all the bytes.
  [[nodiscard]] bool read(engine::Address address, std::span<std::byte> into) const;
  [[nodiscard]] bool write(engine::Address address, std::span<const std::byte> from);

  // A running kernel may go on using an object that has been freed. While this exists, the bytes of
  // such objects are put aside, not unmapped or given to another.
  class InUse {
   public:
    explicit InUse(Memory& memory);
    ~InUse();

   private:
    Memory& memory_;
    uint64_t number_ = 0;
  };

 private:
  // A piece of the store, at one address. It goes back with the last allocation in it.
  struct Region {
    engine::Address address = 0;
    Store::Piece piece;
  };

  struct Entry {
    Found found;
    std::shared_ptr<const void> bytes;  // A Region, or a mapping of host pages.
  };

  struct Device {
    uint64_t used = 0;
    std::optional<DeviceHeap> heap;
    std::optional<DeviceHeap> parameters;
  };

  void make_heaps(int device);
  engine::Address free_address(uint64_t size);
  std::shared_ptr<const Region> new_region(uint64_t size, uint64_t alignment,
                                           engine::Address address = 0);
  std::pair<std::shared_ptr<const Region>, uint64_t> place(wire::MemoryKind kind, uint64_t size);
  [[nodiscard]] bool overlaps(engine::Address address, uint64_t size) const;
  [[nodiscard]] uint64_t cost_of(wire::MemoryKind kind, uint64_t size) const;
  [[nodiscard]] uint64_t& used_by(wire::MemoryKind kind, int device);
  void insert(Entry entry, std::string name, ir::Space space);
  void erase(engine::Address address);
  [[nodiscard]] std::byte* object_bytes(engine::Address address, uint64_t size) const;

  mutable std::mutex mutex_;
  const std::shared_ptr<Store> store_;  // Other processes may keep pieces of it.
  SharedFile host_pages_;
  AddressPlan plan_;
  engine::ObjectTable objects_;
  Reach reach_;
  int device_count_ = 1;
  std::array<Device, wire::kMostDevices> devices_;
  std::map<engine::Address, Entry> entries_;
  std::map<engine::Address, uint64_t> set_aside_;  // With their sizes.

  std::map<engine::Address, engine::Address> reserved_;  // Beginnings by end.
  uint64_t capacity_ = 0;
  bool is_strict_ = false;
  uint64_t pinned_ = 0;
  uint64_t host_visible_count_ = 0;
  std::shared_ptr<const Region> slab_;
  uint64_t slab_used_ = 0;

  uint64_t uses_ = 0;
  std::vector<uint64_t> running_;  // The numbers of the InUse that exist, in order.
  // Each with the number of the newest InUse that may still reach it.
  std::vector<std::pair<uint64_t, std::shared_ptr<const void>>> put_aside_;
};

}  // namespace wg::device
