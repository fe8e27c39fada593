// The runtime's calls that allocate, free and describe memory.
#include "client/allocations.h"
#include "client/api_call.h"
#include "client/registry.h"

using namespace wg;
using namespace wg::client;
using wire::MemoryKind;

namespace {

constexpr size_t kPitchAlignment = 512;

// Takes on what the device has just allocated, or gives it back.
void adopt(const wire::Allocation& allocation) {
  try {
    allocations().add(allocation);
  } catch (const wire::Refusal&) {
    session().call(wire::Free{allocation.address, allocation.kind});
    throw;
  }
}

void* allocate(MemoryKind kind, size_t size, unsigned flags = 0) {
  Session& device = session();
  if (size == 0) return nullptr;
  const wire::Allocation allocation = device.call(wire::Allocate{kind, size, flags});
  adopt(allocation);
  return pointer_from(allocation.address);
}

cudaPitchedPtr allocate_pitched(cudaExtent extent) {
  const size_t pitch = (extent.width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t size = 0;
  require(pitch >= extent.width && !__builtin_mul_overflow(pitch, extent.height, &size) &&
              !__builtin_mul_overflow(size, extent.depth, &size),
          cudaErrorMemoryAllocation, "the size does not fit in 64 bits");
  return {allocate(MemoryKind::Device, size), size == 0 ? 0 : pitch, extent.width, extent.height};
}

cudaError_t free_as(MemoryKind kind, void* pointer) {
  return api_call([&] {
    Session& device = session();
    const wire::Free request{number_of(pointer), kind};
    if (pointer == nullptr && kind == MemoryKind::Device) return capture::screen(request);
    if (pointer == nullptr && kind == MemoryKind::Pinned) return;
    device.call(request);
    allocations().remove(number_of(pointer));
  });
}

wire::Allocation host_allocation(const void* pointer) {
  const std::optional<wire::Allocation> found = allocations().find(number_of(pointer));
  require(found && found->kind != MemoryKind::Device,
          "the memory is neither pinned nor registered");
  return *found;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return allocating_call(pointer, [&] { return allocate(MemoryKind::Device, size); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return allocating_call(pointer, [&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, "the flags are ", flags,
            "; they must be cudaMemAttachGlobal or cudaMemAttachHost");
    return allocate(MemoryKind::Managed, size);
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return allocating_call(pointer, [&] {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined),
            kUnknownFlags, flags);
    return allocate(MemoryKind::Pinned, size, flags);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) { return cudaHostAlloc(pointer, size, 0); }

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  return allocating_call(pointer, [&] { return allocate_pitched(extent); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return allocating_call(pointer, [&] {
    require(pitch != nullptr, "the pointer for the pitch is null");
    const cudaPitchedPtr allocated = allocate_pitched({width, height, 1});
    *pitch = allocated.pitch;
    return allocated.ptr;
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return api_call([&] {
    require(flags <= (cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory |
                      cudaHostRegisterReadOnly),
            kUnknownFlags, flags);
    adopt(session().call(wire::RegisterHost{number_of(pointer), size, flags}));
  });
}

cudaError_t cudaFree(void* pointer) { return free_as(MemoryKind::Device, pointer); }
cudaError_t cudaFreeHost(void* pointer) { return free_as(MemoryKind::Pinned, pointer); }
cudaError_t cudaHostUnregister(void* pointer) { return free_as(MemoryKind::Registered, pointer); }

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return api_call(on_device, [&] {
    require(flags == 0, kUnknownFlags, flags);
    witness::on_device_pointer(host_allocation(on_host));
    return on_host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return api_call(flags, [&] { return host_allocation(pointer).flags | cudaHostAllocMapped; });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api_call([&] {
    const uint64_t left = session().call(wire::GetFreeMemory{});
    if (free != nullptr) *free = left;
    if (total != nullptr) *total = session().device().total_memory;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api_call(attributes, [&]() -> cudaPointerAttributes {
    void* same = const_cast<void*>(pointer);
    const std::optional<wire::Allocation> found = allocations().find(number_of(pointer));
    if (!found) return {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
    if (found->kind == MemoryKind::Device)
      return {cudaMemoryTypeDevice, found->device, same, nullptr};
    const bool managed = found->kind == MemoryKind::Managed;
    return {managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, found->device, same, same};
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return api_call(address, [&] { return pointer_from(registry().variable(symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return api_call(size, [&] { return registry().variable(symbol).size; });
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind f) {
  return {x, y, z, w, f};
}
