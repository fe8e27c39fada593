// Handles for other processes, and peers, on a machine with one GPU.
#pragma once

#include "notes.h"

__device__ int variable;

SCENARIO(handles) {
  cudaIpcMemHandle_t handle{};
  cudaIpcEventHandle_t event_handle{};
  cudaEvent_t event, opened;
  cudaMemPool_t pool;
  cudaMemPoolPtrExportData exported;
  int *device = device_array<int>(256), *pinned, *managed, *pooled, plain, number;
  void* address;
  cudaMallocHost(&pinned, 64), cudaMallocManaged(&managed, 64);
  cudaMallocAsync(&pooled, 64, nullptr), cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaGetSymbolAddress(&address, variable);
  NOTE(cudaIpcGetMemHandle(&handle, nullptr));
  NOTE(cudaIpcGetMemHandle(&handle, &plain));
  NOTE(cudaIpcGetMemHandle(&handle, pinned));
  NOTE(cudaIpcGetMemHandle(&handle, managed));
  NOTE(cudaIpcGetMemHandle(&handle, pooled));
  NOTE(cudaIpcGetMemHandle(&handle, device + 8));
  NOTE(cudaIpcGetMemHandle(&handle, device));
  NOTE(cudaIpcOpenMemHandle(&address, handle, cudaIpcMemLazyEnablePeerAccess));
  NOTE(cudaIpcOpenMemHandle(&address, handle, 8));
  NOTE(cudaIpcOpenMemHandle(&address, cudaIpcMemHandle_t{}, cudaIpcMemLazyEnablePeerAccess));
  NOTE(cudaIpcCloseMemHandle(device));
  NOTE(cudaIpcCloseMemHandle(&plain));
  NOTE(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  NOTE(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  NOTE(cudaIpcGetEventHandle(&event_handle, event));
  NOTE(cudaIpcOpenEventHandle(&opened, cudaIpcEventHandle_t{}));
  NOTE(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventInterprocess));
  NOTE(cudaIpcGetEventHandle(&event_handle, event));
  NOTE(cudaIpcOpenEventHandle(&opened, event_handle));
  NOTE(cudaMemPoolExportToShareableHandle(&number, pool, cudaMemHandleTypePosixFileDescriptor, 0));
  NOTE(cudaMemPoolExportPointer(&exported, pooled));
  NOTE(cudaMemPoolExportPointer(&exported, device));
  NOTE(cudaMemPoolDestroy(pool));
  NOTE(cudaDeviceCanAccessPeer(&number, 0, 0));
  NOTE(cudaDeviceCanAccessPeer(&number, 0, 1));
  NOTE(cudaDeviceEnablePeerAccess(0, 0));
  NOTE(cudaDeviceEnablePeerAccess(1, 0));
  NOTE(cudaDeviceDisablePeerAccess(0));
  NOTE(cudaDeviceGetP2PAttribute(&number, cudaDevP2PAttrAccessSupported, 0, 0));
  NOTE(cudaMemcpyPeer(device, 0, device + 8, 1, 4));
  NOTE(cudaMemcpyPeer(device, 0, device + 8, 0, 4));
}
