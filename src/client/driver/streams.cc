// The driver's streams, events and host functions. Their handles and flags are the runtime's.
#include "client/driver/contexts.h"
#include "client/driver/driver_call.h"
#include "client/handles.h"

using namespace wg;
using namespace wg::client;

namespace {

// A stream that the program has made knows its context. A default one is the current context's.
template <class Body>
CUresult stream_call(CUstream stream, Body body) {
  return driver_call(
      number_of(stream) > number_of(CU_STREAM_PER_THREAD) ? Needs::Start : Needs::Context, body);
}

template <class Value>
CUresult write_value(CUstream stream, CUdeviceptr address, Value value, unsigned flags) {
  return stream_call(stream, [&] {
    require(flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER, kUnknownFlags, flags);
    require(address % sizeof value == 0, "the address is not a multiple of ", sizeof value);
    const auto bytes = std::as_bytes(std::span(&value, 1));
    session().call(wire::Write{.stream = handles().stream(stream),
                               .to = {address},
                               .extent = {sizeof value},
                               .bytes = wire::Bytes(bytes.begin(), bytes.end()),
                               .from = {number_of(&value)}});
  });
}

}  // namespace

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
  return stream_call(stream, [&] { return cudaStreamGetPriority(stream, priority); });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return stream_call(stream, [&] { return cudaStreamGetFlags(stream, flags); });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return stream_call(stream, [&] { return cudaStreamGetId(stream, id); });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return stream_call(stream, [&] { return cudaStreamGetDevice(stream, device); });
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  return stream_call(stream, [&] {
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
  return stream_call(stream, [&] {
    return cudaStreamGetAttribute(stream, static_cast<cudaLaunchAttributeID>(id),
                                  as<cudaLaunchAttributeValue>(value));
  });
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return stream_call(stream, [&] {
    return cudaStreamSetAttribute(stream, static_cast<cudaLaunchAttributeID>(id),
                                  as<const cudaLaunchAttributeValue>(value));
  });
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return stream_call(to, [&] { return cudaStreamCopyAttributes(to, from); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return stream_call(stream, [&] { return cudaStreamSynchronize(stream); });
}

CUresult cuStreamQuery(CUstream stream) {
  return stream_call(stream, [&] { return cudaStreamQuery(stream); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return stream_call(stream, [&] { return cudaStreamWaitEvent(stream, event, flags); });
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t size, unsigned flags) {
  return stream_call(
      stream, [&] { return cudaStreamAttachMemAsync(stream, pointer_from(address), size, flags); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return stream_call(
      stream, [&] { return cudaStreamIsCapturing(stream, as<cudaStreamCaptureStatus>(status)); });
}

// The errors that a stream can have are the same numbers in both APIs.
CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data,
                             unsigned flags) {
  return stream_call(stream, [&] {
    return cudaStreamAddCallback(stream, reinterpret_cast<cudaStreamCallback_t>(callback), data,
                                 flags);
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return stream_call(stream, [&] { return cudaLaunchHostFunc(stream, function, data); });
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                              unsigned flags) {
  return write_value(stream, address, value, flags);
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value,
                              unsigned flags) {
  return write_value(stream, address, value, flags);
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
  return stream_call(stream, [&] { return cudaEventRecordWithFlags(event, stream, flags); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return cuEventRecordWithFlags(event, stream, CU_EVENT_RECORD_DEFAULT);
}

CUresult cuEventQuery(CUevent event) {
  return driver_call(Needs::Start, [&] { return cudaEventQuery(event); });
}

CUresult cuEventSynchronize(CUevent event) {
  return driver_call(Needs::Start, [&] { return cudaEventSynchronize(event); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return driver_call(Needs::Start, [&] { return cudaEventElapsedTime(milliseconds, start, end); });
}
