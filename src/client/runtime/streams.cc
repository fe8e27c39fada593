// The runtime's streams, events and host functions.
#include <algorithm>

#include "client/api_call.h"
#include "client/handles.h"

using namespace wg;
using namespace wg::client;
using wire::Scope;

namespace {

constexpr const char* kNotCapturing = "the flag for an external event needs a capturing stream";

cudaError_t query(Scope scope, wire::Handle handle) {
  return session().call(wire::Query{scope, handle}) ? cudaSuccess : cudaErrorNotReady;
}

StreamSettings settings_of(cudaStream_t stream) {
  return handles().settings(handles().stream(stream));
}

// A GPU answers few questions about a stream that is capturing.
wire::Handle not_capturing(cudaStream_t stream) {
  const wire::Handle handle = handles().stream(stream);
  if (capture::has_ever_begun && capture::is_capturing(handle)) capture::forbid(handle);
  return handle;
}

constexpr cudaLaunchAttributeID kStreamAttributes[] = {
    cudaLaunchAttributeAccessPolicyWindow, cudaLaunchAttributeSynchronizationPolicy,
    cudaLaunchAttributePriority, cudaLaunchAttributeMemSyncDomainMap,
    cudaLaunchAttributeMemSyncDomain};

void check_attribute(cudaLaunchAttributeID id) {
  require(std::count(std::begin(kStreamAttributes), std::end(kStreamAttributes), id) == 1,
          "streams have no attribute ", static_cast<int>(id));
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api_call(
      stream, [&] { return pointer_from<cudaStream_t>(handles().create_stream(flags, priority)); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, wire::kLeastPriority);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api_call([&] { handles().destroy_stream(number_of(stream)); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = wire::kLeastPriority;
  if (greatest != nullptr) *greatest = wire::kGreatestPriority;
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api_call(priority, [&] {
    return settings_of(stream).attributes[cudaLaunchAttributePriority].priority;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api_call(flags, [&] { return handles().settings(not_capturing(stream)).flags; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return api_call(id, [&] { return not_capturing(stream); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return api_call(device, [&] { return wire::device_of(not_capturing(stream)); });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                   cudaLaunchAttributeValue* value) {
  return api_call(value, [&] {
    check_attribute(id);
    StreamSettings settings = settings_of(stream);
    return cudaLaunchAttributeValue(settings.attributes[id]);
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                   const cudaLaunchAttributeValue* value) {
  return api_call([&] {
    check_attribute(id);
    require(value != nullptr, "the value is null");
    handles().set_attribute(handles().stream(stream), id, *value);
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return api_call([&] {
    StreamSettings settings = settings_of(from);
    for (const cudaLaunchAttributeID id : kStreamAttributes) {
      handles().set_attribute(handles().stream(to), id, settings.attributes[id]);
    }
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api_call([&] {
    session().call(wire::Synchronize{Scope::Stream, handles().stream(stream)});
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api_call([&] { return query(Scope::Stream, handles().stream(stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return api_call([&] {
    require(flags <= cudaEventWaitExternal, kUnknownFlags, flags);
    const wire::WaitEvent wait{handles().event(event), handles().stream(stream)};
    if (capture::has_ever_begun && capture::take(wait, flags != 0)) return;
    require(flags == 0, cudaErrorIllegalState, kNotCapturing);
    session().post(wait);
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return api_call([&] {
    require(callback != nullptr, "the callback is null");
    require(flags == 0, kUnknownFlags, flags);
    session().add_host_call(handles().stream(stream), [=](wire::Error error) {
      callback(stream, static_cast<cudaError_t>(error), data);
    });
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api_call([&] {
    require(function != nullptr, "the function is null");
    if (capture::has_ever_begun && capture::take(handles().stream(stream), function, data)) return;
    session().add_host_call(handles().stream(stream), [=](wire::Error error) {
      if (error == cudaSuccess) function(data);
    });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api_call(event, [&] {
    const bool timed = (flags & cudaEventDisableTiming) == 0;
    require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess),
            kUnknownFlags, flags);
    require(!timed || (flags & cudaEventInterprocess) == 0,
            "cudaEventInterprocess needs cudaEventDisableTiming");
    return pointer_from<cudaEvent_t>(
        handles().create_event(timed, (flags & cudaEventInterprocess) != 0));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api_call([&] { handles().destroy_event(number_of(event)); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api_call([&] {
    require(flags <= cudaEventRecordExternal, kUnknownFlags, flags);
    const wire::RecordEvent record{handles().event(event), handles().stream(stream)};
    if (capture::has_ever_begun && capture::take(record, flags != 0)) return;
    require(flags == 0, cudaErrorIllegalState, kNotCapturing);
    session().post(record);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api_call([&] { return query(Scope::Event, number_of(event)); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api_call([&] { session().call(wire::Synchronize{Scope::Event, number_of(event)}); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api_call(milliseconds, [&] {
    return session().call(wire::GetElapsedTime{number_of(start), number_of(end)});
  });
}
