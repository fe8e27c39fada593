#include "device/virtual_memory.h"

#include <driver_types.h>

#include <algorithm>
#include <bit>

#include "ir/alignment.h"

namespace wg::device {
namespace {

using wire::kGranularity;
using wire::require;

constexpr uint64_t kMostReservedBytes = uint64_t{8} << 40;

void check_size(uint64_t size) {
  require(size != 0 && size % kGranularity == 0, "the size is ", size,
          " bytes; it must be a multiple of the granularity, ", kGranularity);
}

}  // namespace

wire::Address VirtualMemory::reserve(const wire::ReserveAddresses& request) {
  const auto [size, wanted] = request;
  check_size(size);
  require(wanted == 0 || std::has_single_bit(wanted), "the alignment is not a power of two");
  const uint64_t alignment = std::max(wanted, kGranularity);
  require(std::max(size, alignment) <= kMostReservedBytes, cudaErrorMemoryAllocation, size,
          " bytes of addresses were asked for; the limit is ", kMostReservedBytes);
  const wire::Address address = ir::round_up(memory_.reserve(size + alignment), alignment);
  reservations_[address] = size;
  return address;
}

void VirtualMemory::free(const wire::FreeAddresses& request) {
  const auto found = reservations_.find(request.address);
  require(found != reservations_.end() && found->second == request.size,
          "the address and size are not those of one reservation");
  require(!has_mapping_in(request.address, request.size), "part of the range is still mapped");
  reservations_.erase(found);
  memory_.release(request.address);
}

void VirtualMemory::create(wire::Handle handle, const wire::CreatePhysical& request) {
  check_size(request.size);
  auto charge = memory_.charge(request.kind.device, request.size);
  retain(std::make_shared<Physical>(Physical{
      handle, request.kind, request.size, memory_.scratch(request.size).first, std::move(charge)}));
}

void VirtualMemory::retain(const std::shared_ptr<Physical>& physical) {
  ++handles_.try_emplace(physical->handle, Held{physical}).first->second.times;
}

void VirtualMemory::release(wire::Handle handle) {
  (void)physical(handle);
  if (--handles_.at(handle).times == 0) handles_.erase(handle);
}

const std::shared_ptr<VirtualMemory::Physical>& VirtualMemory::physical(wire::Handle handle) const {
  require(handles_.contains(handle), "the handle has been released, or is not from cuMemCreate");
  return handles_.at(handle).physical;
}

void VirtualMemory::map(const wire::MapPhysical& request, wire::Handle group) {
  const auto [address, size, handle] = request;
  check_size(size);
  require(address % kGranularity == 0, "the address is not a multiple of ", kGranularity);
  require(size <= physical(handle)->size, cudaErrorNotSupported, "the size is ", size,
          " bytes; the memory has ", physical(handle)->size);
  const auto after = reservations_.upper_bound(address);
  require(after != reservations_.begin() &&
              address + size <= std::prev(after)->first + std::prev(after)->second,
          "the range is not within one reservation");
  require(!has_mapping_in(address, size), "part of the range is mapped already");
  mappings_[address] = {address, size, physical(handle), group};
}

VirtualMemory::Mapping* VirtualMemory::mapping_at(wire::Address address) {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  Mapping& mapping = std::prev(after)->second;
  return address - mapping.address < mapping.size ? &mapping : nullptr;
}

bool VirtualMemory::has_mapping_in(wire::Address address, uint64_t size) {
  const auto next = mappings_.lower_bound(address);
  return mapping_at(address) != nullptr ||
         (next != mappings_.end() && next->first - address < size);
}

std::vector<VirtualMemory::Mapping*> VirtualMemory::mappings_of(wire::Address address,
                                                                uint64_t size) {
  check_size(size);
  std::vector<Mapping*> all;
  for (uint64_t done = 0; done < size; done += all.back()->size) {
    Mapping* next = mapping_at(address + done);
    require(next != nullptr, "nothing is mapped at offset ", done, " of the range");
    require(next->address == address + done && next->size <= size - done,
            "the range holds only a part of a mapping");
    all.push_back(next);
  }
  return all;
}

void VirtualMemory::clear() {
  mappings_.clear();
  handles_.clear();
  exported_.clear();
}

}  // namespace wg::device
