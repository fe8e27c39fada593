// The driver's stream-ordered allocation and its pools, whose memory belongs to no context.
#include "client/driver/contexts.h"
#include "client/driver/driver_call.h"

using namespace wg::client;

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  return same(Needs::Context, cudaMallocAsync, address, size, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool pool,
                                 CUstream stream) {
  return same(Needs::Context, cudaMallocFromPoolAsync, address, size, pool, stream);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return driver_call([&] {
    contexts().disown(Owned::Memory, address);
    return cudaFreeAsync(pointer_from(address), stream);
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return same(cudaDeviceGetDefaultMemPool, pool, device);
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return same(cudaDeviceGetMemPool, pool, device);
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return same(cudaDeviceSetMemPool, device, pool);
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* location,
                                CUmemAllocationType type) {
  return same(cudaMemGetDefaultMemPool, pool, location, type);
}

CUresult cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  return same(cudaMemGetMemPool, pool, location, type);
}

CUresult cuMemSetMemPool(CUmemLocation* location, CUmemAllocationType type, CUmemoryPool pool) {
  return same(cudaMemSetMemPool, location, type, pool);
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return same(cudaMemPoolCreate, pool, properties);
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) { return same(cudaMemPoolDestroy, pool); }

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept) {
  return same(cudaMemPoolTrimTo, pool, kept);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* value) {
  return same(cudaMemPoolGetAttribute, pool, which, value);
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* value) {
  return same(cudaMemPoolSetAttribute, pool, which, value);
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags* access, CUmemoryPool pool, CUmemLocation* location) {
  return same(cudaMemPoolGetAccess, access, pool, location);
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* wanted, size_t count) {
  return same(cudaMemPoolSetAccess, pool, wanted, count);
}
