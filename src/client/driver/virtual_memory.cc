// The driver's calls that reserve addresses, create memory and map the two together.
#include <sys/mman.h>

#include "client/driver/driver_call.h"
#include "client/refusals.h"
#include "client/seams.h"
#include "wire/files.h"

using namespace wg;
using namespace wg::client;

namespace {

using Physical = CUmemGenericAllocationHandle;

constexpr auto kDescriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

int device_at(const CUmemLocation* location) {
  require(location != nullptr && location->type != CU_MEM_LOCATION_TYPE_INVALID,
          "the location is not set");
  if (location->type != CU_MEM_LOCATION_TYPE_DEVICE) refuse("mapping memory for the host");
  check_device(location->id);
  return location->id;
}

// On a device that cannot, the memory's properties say that the wish was not granted.
bool can_compress(int device) {
  int can = 0;
  cuDeviceGetAttribute(&can, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, device);
  return can != 0;
}

wire::PhysicalKind kind_of(const CUmemAllocationProp* properties) {
  require(properties != nullptr && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED,
          "the type of allocation is not CU_MEM_ALLOCATION_TYPE_PINNED");
  require((properties->requestedHandleTypes & ~kDescriptor) == 0, CUDA_ERROR_NOT_SUPPORTED,
          "the device's only type of handle is a file descriptor");
  return {device_at(&properties->location), properties->requestedHandleTypes == kDescriptor,
          properties->allocFlags.compressionType == CU_MEM_ALLOCATION_COMP_GENERIC &&
              can_compress(properties->location.id)};
}

void check_no(unsigned long long flags) { require(flags == 0, kUnknownFlags, flags); }

void check_descriptor(CUmemAllocationHandleType type) {
  require(type == kDescriptor, "the type of handle is no file descriptor");
  session().begin_sharing();
}

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* granularity, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags which) {
  return driver_call(Needs::Start, granularity, [&] {
    require(which <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, kUnknownFlags, static_cast<int>(which));
    return kind_of(properties), wire::kGranularity;
  });
}

// The wish for an address is never granted, which CUDA allows.
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment,
                             CUdeviceptr /*wish*/, unsigned long long flags) {
  return driver_call(Needs::Start, address, [&] {
    check_no(flags);
    return session().call(wire::ReserveAddresses{size, alignment});
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return driver_call(Needs::Start, [&] { session().call(wire::FreeAddresses{address, size}); });
}

CUresult cuMemCreate(Physical* physical, size_t size, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  return driver_call(Needs::Start, physical, [&] {
    check_no(flags);
    return session().call(wire::CreatePhysical{size, kind_of(properties)});
  });
}

CUresult cuMemRelease(Physical physical) {
  return driver_call(Needs::Start, [&] { session().call(wire::ReleasePhysical{physical}); });
}

CUresult cuMemRetainAllocationHandle(Physical* physical, void* address) {
  return driver_call(Needs::Start, physical,
                     [&] { return session().call(wire::RetainPhysical{number_of(address)}); });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                Physical physical) {
  return driver_call(Needs::Start, properties, [&] {
    const wire::PhysicalKind kind = session().call(wire::DescribePhysical{physical});
    CUmemAllocationProp described{CU_MEM_ALLOCATION_TYPE_PINNED,
                                  kind.is_exportable ? kDescriptor : CU_MEM_HANDLE_TYPE_NONE,
                                  {CU_MEM_LOCATION_TYPE_DEVICE, kind.device}};
    if (kind.is_compressible) described.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_GENERIC;
    return described;
  });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, Physical physical,
                  unsigned long long flags) {
  return driver_call(Needs::Start, [&] {
    check_no(flags);
    require(offset == 0, CUDA_ERROR_NOT_SUPPORTED, "the offset must be 0");
    may_have_seams = true;
    session().call(wire::MapPhysical{address, size, physical});
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return driver_call(Needs::Start, [&] { session().call(wire::UnmapRange{address, size}); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* wanted,
                        size_t count) {
  return driver_call(Needs::Start, [&] {
    require(wanted != nullptr && count != 0, "the list is null or empty");
    for (const auto& [location, access] : std::span(wanted, count)) {
      require(
          access <= CU_MEM_ACCESS_FLAGS_PROT_READ || access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
          kUnknownFlags, static_cast<int>(access));
      session().call(wire::SetRangeAccess{address, size, device_at(&location), access});
    }
  });
}

CUresult cuMemGetAccess(unsigned long long* access, const CUmemLocation* location,
                        CUdeviceptr address) {
  return driver_call(Needs::Start, access, [&] {
    return session().call(wire::GetRangeAccess{address, device_at(location)});
  });
}

// The file holds one wire::ShareKey.
CUresult cuMemExportToShareableHandle(void* descriptor, Physical physical,
                                      CUmemAllocationHandleType type, unsigned long long flags) {
  return driver_call(Needs::Start, static_cast<int*>(descriptor), [&] {
    check_no(flags);
    check_descriptor(type);
    const wire::ShareKey key = session().call(wire::ExportPhysical{physical});
    const int file = memfd_create("warpglass-physical", MFD_CLOEXEC);
    require(file >= 0 && wire::write_file(file, 0, &key, sizeof key), CUDA_ERROR_OPERATING_SYSTEM,
            "the process cannot have another file");
    return file;
  });
}

// The descriptor is the pointer's own value.
CUresult cuMemImportFromShareableHandle(Physical* physical, void* descriptor,
                                        CUmemAllocationHandleType type) {
  return driver_call(Needs::Start, physical, [&] {
    check_descriptor(type);
    wire::ShareKey key = 0;
    require(wire::read_file(static_cast<int>(number_of(descriptor)), 0, &key, sizeof key),
            "the handle is no descriptor of exported memory");
    return session().call(wire::OpenPhysical{key});
  });
}
