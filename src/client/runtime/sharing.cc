// The runtime's calls that share memory, events and pools between processes. What a program passes
// to another process holds one wire::ShareKey.
#include <sys/mman.h>

#include <cstring>

#include "client/allocations.h"
#include "client/api_call.h"
#include "client/handles.h"
#include "wire/files.h"

using namespace wg;
using namespace wg::client;

namespace {

Session& sharing_session() {
  session().begin_sharing();
  return session();
}

template <class Opaque>
Opaque wrap(wire::ShareKey key) {
  Opaque opaque{};
  std::memcpy(opaque.reserved, &key, sizeof key);
  return opaque;
}

template <class Opaque>
wire::ShareKey unwrap(const Opaque& opaque) {
  wire::ShareKey key = 0;
  std::memcpy(&key, opaque.reserved, sizeof key);
  return key;
}

void* open_memory(wire::ShareKey key, wire::Handle pool) {
  const wire::Address base = sharing_session().call(wire::OpenMemory{key, pool});
  allocations().add(session().call(wire::FindAllocation{base}).allocation);
  return pointer_from(base);
}

void check_handle_type(cudaMemAllocationHandleType type, unsigned flags) {
  require(type == cudaMemHandleTypePosixFileDescriptor, "the type of handle is no file descriptor");
  require(flags == 0, kUnknownFlags, flags);
}

}  // namespace

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return api_call(handle, [&] {
    return wrap<cudaIpcMemHandle_t>(sharing_session().call(wire::ExportMemory{number_of(pointer)}));
  });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return api_call(pointer, [&] {
    require(flags == cudaIpcMemLazyEnablePeerAccess, "the flags are ", flags,
            "; they must be cudaIpcMemLazyEnablePeerAccess");
    return open_memory(unwrap(handle), 0);
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return api_call([&] {
    if (session().call(wire::CloseMemory{number_of(pointer)}))
      allocations().remove(number_of(pointer));
  });
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  return api_call(handle, [&] {
    return wrap<cudaIpcEventHandle_t>(
        sharing_session().call(wire::ExportEvent{handles().event(event)}));
  });
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  return api_call(event, [&] {
    session().begin_sharing();
    return pointer_from<cudaEvent_t>(handles().open_event(unwrap(handle)));
  });
}

cudaError_t cudaMemPoolExportToShareableHandle(void* handle, cudaMemPool_t pool,
                                               cudaMemAllocationHandleType type, unsigned flags) {
  return api_call(static_cast<int*>(handle), [&] {
    check_handle_type(type, flags);
    const wire::ShareKey key = sharing_session().call(wire::ExportPool{number_of(pool)});
    const int file = memfd_create("warpglass-pool", MFD_CLOEXEC);
    require(file >= 0 && wire::write_file(file, 0, &key, sizeof key), cudaErrorOperatingSystem,
            "the process cannot have another file");
    return file;
  });
}

// The descriptor is the pointer's own value.
cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void* handle,
                                                 cudaMemAllocationHandleType type, unsigned flags) {
  return api_call(pool, [&] {
    check_handle_type(type, flags);
    wire::ShareKey key = 0;
    require(wire::read_file(static_cast<int>(number_of(handle)), 0, &key, sizeof key),
            "the handle is no descriptor of an exported pool");
    return pointer_from<cudaMemPool_t>(sharing_session().call(wire::OpenPool{key}));
  });
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData* data, void* pointer) {
  return api_call(data, [&] {
    return wrap<cudaMemPoolPtrExportData>(
        sharing_session().call(wire::ExportMemory{number_of(pointer), true}));
  });
}

cudaError_t cudaMemPoolImportPointer(void** pointer, cudaMemPool_t pool,
                                     cudaMemPoolPtrExportData* data) {
  return api_call(pointer, [&] {
    require(pool != nullptr && data != nullptr, "the pool or the data is null");
    return open_memory(unwrap(*data), number_of(pool));
  });
}
