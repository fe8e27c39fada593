// The driver's calls that allocate, free and describe memory.
#include <cstring>

#include "client/allocations.h"
#include "client/driver/contexts.h"
#include "client/driver/driver_call.h"
#include "client/refusals.h"

using namespace wg;
using namespace wg::client;
using wire::MemoryKind;

namespace {

// `allocate` is a call of the runtime's, which has checked the pointer if it succeeds.
template <class Pointer, class Allocate>
CUresult allocate_as(Owned kind, Pointer* pointer, Allocate allocate) {
  return driver_call([&] {
    must(allocate(as<void*>(pointer)));
    contexts().own(kind, number_of(*as<void*>(pointer)));
  });
}

CUresult free_as(Owned kind, void* pointer, cudaError_t (*release)(void*)) {
  return driver_call(Needs::Start, [&] {
    contexts().disown(kind, number_of(pointer));
    return release(pointer);
  });
}

wire::Allocation allocation_at(CUdeviceptr address, wire::Error otherwise) {
  const std::optional<wire::Allocation> found = allocations().find(address);
  require(found.has_value(), otherwise, "the pointer is in none of CUDA's allocations");
  return *found;
}

// An allocation of size 0 stands for none, whose attributes are all zero.
void read_attribute(void* result, CUpointer_attribute which, CUdeviceptr address,
                    const wire::Allocation& allocation) {
  require(result != nullptr, "the pointer for the result is null");
  const auto give = [&](auto value) {
    if (allocation.size == 0) value = {};
    std::memcpy(result, &value, sizeof value);
  };
  const MemoryKind kind = allocation.kind;
  const Owned owned = kind == MemoryKind::Pinned       ? Owned::HostMemory
                      : kind == MemoryKind::Registered ? Owned::Registration
                                                       : Owned::Memory;
  switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give(number_of(contexts().owner(owned, allocation.address, allocation.device)));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(owned == Owned::Memory ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      if (allocation.size != 0 && kind != MemoryKind::Device)
        witness::on_device_pointer(allocation);
      return give(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return give(kind == MemoryKind::Device ? 0 : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give(int{kind == MemoryKind::Managed});
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
      return give(int{kind == MemoryKind::Managed || allocations().is_synchronous(address)});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      *static_cast<int*>(result) = allocation.size != 0 ? allocation.device : CU_DEVICE_INVALID;
      return;
    // No address is used twice, so it serves as an id.
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
      return give(allocation.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
      return give(allocation.size);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return give(CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);
    // The documentation calls these booleans, and programs pass an int or a bool.
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return give(true);
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
      return give(false);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
      return give(CU_MEM_HANDLE_TYPE_NONE);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return give(session().call(wire::FindAllocation{address}).pool);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: {
      const wire::FoundAllocation found = session().call(wire::FindAllocation{address});
      return give(kind == MemoryKind::Device && !allocation.is_imported && !found.is_variable &&
                  found.pool == 0);
    }
    default:
      require(which >= CU_POINTER_ATTRIBUTE_CONTEXT &&
                  which <= CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE,
              "there is no attribute ", static_cast<int>(which));
      refuse("pointer attribute " + std::to_string(which));
  }
}

}  // namespace

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return same(Needs::Context, cudaMemGetInfo, free, total);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return allocate_as(Owned::Memory, address, [&](void** pointer) {
    require(size != 0, "the size is 0");
    return cudaMalloc(pointer, size);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                         unsigned element_bytes) {
  return allocate_as(Owned::Memory, address, [&](void** pointer) {
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16, "elements of ",
            element_bytes, " bytes; they must have 4, 8 or 16");
    require(width != 0 && height != 0, "the size is 0");
    return cudaMallocPitch(pointer, pitch, width, height);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return allocate_as(Owned::Memory, address, [&](void** pointer) {
    require(size != 0, "the size is 0");
    return cudaMallocManaged(pointer, size, flags);
  });
}

CUresult cuMemHostAlloc(void** address, size_t size, unsigned flags) {
  return allocate_as(Owned::HostMemory, address,
                     [&](void** pointer) { return cudaHostAlloc(pointer, size, flags); });
}

CUresult cuMemAllocHost(void** address, size_t size) { return cuMemHostAlloc(address, size, 0); }

CUresult cuMemHostRegister(void* start, size_t size, unsigned flags) {
  return allocate_as(Owned::Registration, &start,
                     [&](void**) { return cudaHostRegister(start, size, flags); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return free_as(Owned::Memory, pointer_from(address), cudaFree);
}

CUresult cuMemFreeHost(void* pointer) { return free_as(Owned::HostMemory, pointer, cudaFreeHost); }

CUresult cuMemHostUnregister(void* pointer) {
  return free_as(Owned::Registration, pointer, cudaHostUnregister);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return same(Needs::Context, cudaHostGetDevicePointer, address, pointer, flags);
}

CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return same(Needs::Context, cudaHostGetFlags, flags, pointer);
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  return driver_call([&] {
    const wire::Allocation allocation = allocation_at(address, CUDA_ERROR_NOT_FOUND);
    if (base != nullptr) *base = allocation.address;
    if (size != nullptr) *size = allocation.size;
  });
}

CUresult cuPointerGetAttribute(void* result, CUpointer_attribute which, CUdeviceptr address) {
  return driver_call(Needs::Start, [&] {
    const wire::Allocation allocation = allocation_at(address, CUDA_ERROR_INVALID_VALUE);
    require(which != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation.kind != MemoryKind::Device,
            "the host cannot reach device memory");
    read_attribute(result, which, address, allocation);
  });
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is CUDA's.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** results,
                                CUdeviceptr address) {
  return driver_call(Needs::Start, [&] {
    require(count != 0 && which != nullptr && results != nullptr, "an array is null or empty");
    const wire::Allocation allocation = allocations().find(address).value_or(wire::Allocation{});
    for (unsigned i = 0; i < count; ++i) read_attribute(results[i], which[i], address, allocation);
  });
}

CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute which, CUdeviceptr address) {
  return driver_call(Needs::Start, [&] {
    require(value != nullptr && which == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
            "only CU_POINTER_ATTRIBUTE_SYNC_MEMOPS can be set");
    allocations().set_synchronous(allocation_at(address, CUDA_ERROR_INVALID_VALUE),
                                  *static_cast<const bool*>(value));
  });
}

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice,
                     CUmemLocation location) {
  return same(Needs::Context, cudaMemAdvise, address, size, advice, location);
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUmemLocation location,
                            unsigned flags, CUstream stream) {
  return same(Needs::Context, cudaMemPrefetchAsync, address, size, location, flags, stream);
}

CUresult cuMemRangeGetAttributes(void** data, size_t* sizes, CUmem_range_attribute* which,
                                 size_t count, CUdeviceptr address, size_t size) {
  return same(Needs::Context, cudaMemRangeGetAttributes, data, sizes, which, count, address, size);
}

CUresult cuMemRangeGetAttribute(void* data, size_t data_size, CUmem_range_attribute which,
                                CUdeviceptr address, size_t size) {
  return cuMemRangeGetAttributes(&data, &data_size, &which, 1, address, size);
}
