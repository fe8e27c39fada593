// The driver's streams, events and host functions. Their handles and flags are the runtime's.
#include "client/driver/contexts.h"
#include "client/driver/driver_call.h"
#include "client/handles.h"

using namespace wg;
using namespace wg::client;

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return driver_call([&] {
    must(cudaStreamCreateWithPriority(stream, flags, priority));
    contexts().own(Owned::Stream, number_of(*stream));
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, wire::kLeastPriority);
}

CUresult cuStreamDestroy(CUstream stream) {
  return driver_call(Needs::Start, [&] {
    contexts().disown(Owned::Stream, number_of(stream));
    return cudaStreamDestroy(stream);
  });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return same(needs_of(stream), cudaStreamGetPriority, stream, priority);
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return same(needs_of(stream), cudaStreamGetFlags, stream, flags);
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return same(needs_of(stream), cudaStreamGetId, stream, id);
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return same(needs_of(stream), cudaStreamGetDevice, stream, device);
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  return driver_call(needs_of(stream), [&] {
    require(context != nullptr, "the pointer for the result is null");
    const int device = wire::device_of(handles().stream(stream));
    *context = contexts().owner(Owned::Stream, number_of(stream), device);
    if (green != nullptr) *green = nullptr;
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return cuStreamGetCtx_v2(stream, context, nullptr);
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID id, CUstreamAttrValue* value) {
  return same(needs_of(stream), cudaStreamGetAttribute, stream, id, value);
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return same(needs_of(stream), cudaStreamSetAttribute, stream, id, value);
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return same(needs_of(to), cudaStreamCopyAttributes, to, from);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return same(needs_of(stream), cudaStreamSynchronize, stream);
}

CUresult cuStreamQuery(CUstream stream) { return same(needs_of(stream), cudaStreamQuery, stream); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return same(needs_of(stream), cudaStreamWaitEvent, stream, event, flags);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t size, unsigned flags) {
  return same(needs_of(stream), cudaStreamAttachMemAsync, stream, address, size, flags);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return same(needs_of(stream), cudaStreamIsCapturing, stream, status);
}

// The errors that a stream can have are the same numbers in both APIs.
CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data,
                             unsigned flags) {
  return driver_call(needs_of(stream), [&] {
    return cudaStreamAddCallback(stream, reinterpret_cast<cudaStreamCallback_t>(callback), data,
                                 flags);
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return same(needs_of(stream), cudaLaunchHostFunc, stream, function, data);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return driver_call([&] {
    must(cudaEventCreateWithFlags(event, flags));
    contexts().own(Owned::Event, number_of(*event));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return driver_call(Needs::Start, [&] {
    contexts().disown(Owned::Event, number_of(event));
    return cudaEventDestroy(event);
  });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return same(needs_of(stream), cudaEventRecordWithFlags, event, stream, flags);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return cuEventRecordWithFlags(event, stream, CU_EVENT_RECORD_DEFAULT);
}

CUresult cuEventQuery(CUevent event) { return same(cudaEventQuery, event); }

CUresult cuEventSynchronize(CUevent event) { return same(cudaEventSynchronize, event); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return same(cudaEventElapsedTime, milliseconds, start, end);
}
