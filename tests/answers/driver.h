// The driver API, misused.
#pragma once

#include <cuda.h>

#include "notes.h"

const char kModule[] = R"(.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 word;
.visible .entry kernel(.param .u32 unused) { ret; }
.visible .entry padded(.param .u64 first, .param .u32 second) { ret; })";

inline CUcontext start_driver() {
  CUcontext context;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));
  return context;
}

SCENARIO(driver_contexts) {
  CUcontext context;
  CUdevice device;
  CUdeviceptr address;
  CUstream stream;
  int number;
  size_t size;
  NOTE(cuDeviceGetCount(&number));
  NOTE(cuCtxGetCurrent(&context));
  NOTE(cuMemAlloc(&address, 4));
  NOTE(cuDriverGetVersion(&number));
  NOTE(cuInit(1));
  NOTE(cuInit(0));
  NOTE(cuDeviceGet(&device, 9));
  NOTE(cuDeviceGetAttribute(&number, (CUdevice_attribute)9999, 0));
  NOTE(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 9));
  NOTE(cuCtxGetDevice(&device));
  NOTE(cuCtxPopCurrent(&context));
  NOTE(cuCtxPushCurrent(nullptr));
  NOTE(cuCtxSynchronize());
  NOTE(cuMemAlloc(&address, 4));
  NOTE(cuMemGetInfo(&size, &size));
  NOTE(cuStreamCreate(&stream, 0));
  NOTE(cuStreamSynchronize(nullptr));
  NOTE(cuDevicePrimaryCtxRelease(0));
  NOTE(cuDevicePrimaryCtxRetain(&context, 9));
  NOTE(cuDevicePrimaryCtxSetFlags(0, 1 << 20));
  NOTE(cuCtxCreate(&context, nullptr, 1 << 20, 0));
  NOTE(cuCtxCreate(&context, nullptr, 0, 9));
  NOTE(cuCtxDestroy(nullptr));
  NOTE(cuDevicePrimaryCtxRetain(&context, 0));
  NOTE(cuCtxDestroy(context));
  NOTE(cuCtxSetCurrent(context));
  NOTE(cuCtxGetLimit(&size, (CUlimit)99));
  NOTE(cuCtxEnablePeerAccess(context, 0));
  NOTE(cuCtxDisablePeerAccess(context));
}

SCENARIO(driver_code) {
  start_driver();
  CUmodule module, refused;
  CUfunction function, missing;
  CUlibrary library;
  CUkernel kernel;
  CUdeviceptr address;
  size_t size;
  int number = 0;
  void* arguments[] = {&number};
  char buffer[16] = {};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  NOTE(cuModuleLoad(&refused, "/no/such/file"));
  NOTE(cuModuleLoadData(&refused, nullptr));
  NOTE(cuModuleLoadData(&refused, "neither PTX nor a binary"));
  NOTE(cuModuleLoadData(&refused, ".version 8.0\n.target sm_80\n.entry broken("));
  NOTE(cuModuleLoadData(&module, kModule));
  NOTE(cuModuleGetFunction(&missing, module, "missing"));
  NOTE(cuModuleGetFunction(&missing, module, "word"));
  NOTE(cuModuleGetFunction(&missing, module, nullptr));
  NOTE(cuModuleGetFunction(&missing, nullptr, "kernel"));
  NOTE(cuModuleGetFunction(&function, module, "kernel"));
  NOTE(cuModuleGetGlobal(&address, &size, module, "missing"));
  NOTE(cuModuleGetGlobal(nullptr, nullptr, module, "word"));
  NOTE(cuModuleGetGlobal(&address, &size, module, "word"));
  NOTE(cuMemFree(address));
  NOTE(cuFuncGetAttribute(&number, (CUfunction_attribute)999, function));
  NOTE(cuFuncGetParamInfo(function, 1, &size, &size));
  NOTE(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
  NOTE(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 8));
  NOTE(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  NOTE(cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  NOTE(cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));
  NOTE(cuLaunchKernel(function, 1, 70000, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  NOTE(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 1 << 16, nullptr, arguments, nullptr));
  NOTE(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  NOTE(size = 4, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
  NOTE(size = 2, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  NOTE(size = 8, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  NOTE(cuLaunchCooperativeKernel(function, 1 << 20, 1, 1, 1, 1, 1, 0, nullptr, arguments));
  NOTE(cuModuleGetFunction(&function, module, "padded"));
  NOTE(size = 12, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  NOTE(size = 16, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  NOTE(size = 0, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  NOTE(cuModuleUnload(nullptr));
  NOTE(cuLibraryLoadData(&library, kModule, nullptr, nullptr, 0, nullptr, nullptr, 0));
  NOTE(cuLibraryGetKernel(&kernel, library, "missing"));
  NOTE(cuLibraryGetManaged(&address, &size, library, "word"));
  NOTE(cuLibraryGetModule(&module, library));
  NOTE(cuModuleUnload(module));
}

SCENARIO(driver_memory) {
  start_driver();
  CUdeviceptr address, other;
  CUstream stream;
  CUevent event, untimed;
  void* pinned;
  size_t size;
  unsigned flags;
  float time;
  static char plain[8192];
  NOTE(cuMemAlloc(&address, 0));
  NOTE(cuMemAlloc(nullptr, 4));
  NOTE(cuMemAlloc(&address, size_t{1} << 50));
  NOTE(cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
  NOTE(cuMemAllocManaged(&address, 4, 0));
  NOTE(cuMemAllocPitch(&address, &size, 100, 2, 3));
  NOTE(cuMemAllocHost(&pinned, 0));
  NOTE(cuMemHostAlloc(&pinned, 4, 1 << 20));
  NOTE(cuMemAllocAsync(&address, 0, nullptr));
  NOTE(cuMemAlloc(&address, 1024));
  NOTE(cuMemAllocHost(&pinned, 1024));
  NOTE(cuMemFree(0));
  NOTE(cuMemFree(address + 4));
  NOTE(cuMemFreeHost(nullptr));
  NOTE(cuMemFreeHost(plain));
  NOTE(cuMemFreeHost((void*)address));
  NOTE(cuMemHostUnregister(plain));
  NOTE(cuMemHostRegister(pinned, 1024, 0));
  NOTE(cuMemHostGetFlags(&flags, plain));
  NOTE(cuMemHostGetDevicePointer(&other, plain, 0));
  NOTE(cuMemGetAddressRange(&other, &size, (CUdeviceptr)plain));
  NOTE(cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)plain));
  NOTE(cuMemcpyHtoD(address, plain, 1025));
  NOTE(cuMemcpyHtoD(0, plain, 4));
  NOTE(cuMemcpyHtoD(0, nullptr, 0));
  NOTE(cuMemcpyDtoH(nullptr, address, 4));
  NOTE(cuMemcpyDtoD(address, (CUdeviceptr)pinned, 4));
  NOTE(cuMemsetD32(address + 2, 0, 1));
  NOTE(cuMemsetD16(address + 1, 0, 1));
  NOTE(cuMemsetD32(address, 0, 257));
  NOTE(cuMemsetD2D8(address, 8, 0, 16, 2));
  NOTE(cuStreamWriteValue32(nullptr, address + 2, 0, 0));
  NOTE(cuStreamCreate(&stream, 8));
  NOTE(cuStreamDestroy(nullptr));
  NOTE(cuEventCreate(&event, CU_EVENT_INTERPROCESS));
  NOTE(cuEventCreate(&event, 0));
  NOTE(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
  NOTE(cuEventElapsedTime(&time, event, event));
  NOTE(cuEventRecord(event, nullptr) + cuEventRecord(untimed, nullptr) + cuCtxSynchronize());
  NOTE(cuEventElapsedTime(&time, event, untimed));
  NOTE(cuEventRecord(nullptr, nullptr));
}

SCENARIO(driver_mappings) {
  start_driver();
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory, retained;
  CUdeviceptr base;
  size_t page = 0;
  int descriptor;
  cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  NOTE(page);
  NOTE(cuMemCreate(&memory, page / 2, &properties, 0));
  NOTE(cuMemCreate(&memory, 0, &properties, 0));
  NOTE(cuMemCreate(&memory, page, &properties, 1));
  NOTE(cuMemCreate(&memory, 2 * page, &properties, 0));
  NOTE(cuMemAddressReserve(&base, 100, 0, 0, 0));
  NOTE(cuMemAddressReserve(&base, page, 3, 0, 0));
  NOTE(cuMemAddressReserve(&base, 4 * page, 0, 0, 0));
  NOTE(cuMemSetAccess(base, page, &access, 1));
  NOTE(cuMemMap(base + 4096, 2 * page, 0, memory, 0));
  NOTE(cuMemMap(base, 4 * page, 0, memory, 0));
  NOTE(cuMemMap(base, page, page, memory, 0));
  NOTE(cuMemMap(base, 2 * page, 0, memory, 0));
  NOTE(cuMemMap(base, 2 * page, 0, memory, 0));
  NOTE(cuMemsetD8(base, 0, 4));
  NOTE(cuMemSetAccess(base, page, &access, 1));
  NOTE(cuMemSetAccess(base, 2 * page, &access, 1));
  NOTE(cuMemExportToShareableHandle(&descriptor, memory, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                    0));
  NOTE(cuMemRetainAllocationHandle(&retained, (void*)(base + 3 * page)));
  NOTE(cuMemUnmap(base, page));
  NOTE(cuMemAddressFree(base, 4 * page));
  NOTE(cuMemUnmap(base, 2 * page));
  NOTE(cuMemAddressFree(base, page));
  NOTE(cuMemAddressFree(base, 4 * page));
}
