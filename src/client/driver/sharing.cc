// The driver's calls that share memory, events and pools between processes.
#include <bit>

#include "client/driver/driver_call.h"

using namespace wg;
using namespace wg::client;

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return same(Needs::Context, cudaIpcGetMemHandle, handle, address);
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return same(Needs::Context, cudaIpcOpenMemHandle, address, handle, flags);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return same(Needs::Context, cudaIpcCloseMemHandle, address);
}

CUresult cuIpcGetEventHandle(CUipcEventHandle* handle, CUevent event) {
  return same(Needs::Context, cudaIpcGetEventHandle, handle, event);
}

CUresult cuIpcOpenEventHandle(CUevent* event, CUipcEventHandle handle) {
  return same(Needs::Context, cudaIpcOpenEventHandle, event, handle);
}

CUresult cuMemPoolExportToShareableHandle(void* handle, CUmemoryPool pool,
                                          CUmemAllocationHandleType type,
                                          unsigned long long flags) {
  return same(cudaMemPoolExportToShareableHandle, handle, pool, type, flags);
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool* pool, void* handle,
                                            CUmemAllocationHandleType type,
                                            unsigned long long flags) {
  return same(cudaMemPoolImportFromShareableHandle, pool, handle, type, flags);
}

CUresult cuMemPoolExportPointer(CUmemPoolPtrExportData* data, CUdeviceptr address) {
  return same(cudaMemPoolExportPointer, data, address);
}

CUresult cuMemPoolImportPointer(CUdeviceptr* address, CUmemoryPool pool,
                                CUmemPoolPtrExportData* data) {
  return same(cudaMemPoolImportPointer, address, pool, data);
}

#undef cuIpcOpenMemHandle

extern "C" CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle,
                                       unsigned flags) {
  return cuIpcOpenMemHandle_v2(address, handle, flags);
}
