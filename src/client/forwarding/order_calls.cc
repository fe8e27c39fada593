// The calls that order work or wait for it, that capture streams, and that end contexts.
#include <cuda.h>

#include "client/forwarding/holdings.h"
#include "client/forwarding/link.h"

namespace wg::client::forwarding {
namespace {

using enum fwd::Order::Kind;

template <fwd::Order::Kind kKind, size_t kStream = kNone, size_t kHandle = kNone>
wire::Error order(Invocation& call) {
  fwd::Order event{kKind, 0, call.words[kHandle]};
  if (kStream != kNone) {
    event.stream = call.stream(call.words[kStream]);
    event.is_in_graph = is_in_graph(event.stream);
  }
  return offer(call, event);
}

wire::Error create_stream(Invocation& call) {
  fwd::Order event{.kind = CreateStream, .flags = call.get<uint32_t>(1)};
  return offer(call, event, [&](fwd::Order& asked) {
    const wire::Error error = call.pass();
    if (error == 0) asked.stream = *call.get<uint64_t*>(0);
    return error;
  });
}

wire::Error begin_capture(Invocation& call) {
  ++open_captures;
  const wire::Error error = call.pass();
  if (error != 0) --open_captures;
  return error;
}

// A capture that has gone wrong ends too.
wire::Error end_capture(Invocation& call) {
  const fwd::Stream stream = call.stream(call.words[0]);
  const bool was_open = is_in_graph(stream);
  const wire::Error error = call.pass();
  if (was_open && !is_in_graph(stream)) --open_captures;
  return error;
}

wire::Error destroy_context(Invocation& call) {
  const wire::Error error = offer(call, fwd::Order{.kind = End, .handle = call.words[0]});
  if (error == 0) holdings().end_context(call.words[0]);
  return error;
}

bool is_active(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  return call_driver("cuDevicePrimaryCtxGetState", device, &flags, &active) == 0 && active != 0;
}

template <bool kIsRelease>
wire::Error end_primary_context(Invocation& call) {
  const auto device = call.get<CUdevice>(0);
  fwd::Order event{.kind = End, .flags = kIsRelease ? fwd::Order::kMayLast : 0};
  if (!is_active(device) || call_driver("cuDevicePrimaryCtxRetain", &event.handle, device) != 0) {
    return call.pass();
  }
  (void)call_driver("cuDevicePrimaryCtxRelease_v2", device);
  const wire::Error result = offer(call, event, [&](fwd::Order& asked) {
    const wire::Error error = call.pass();
    if (!is_active(device)) asked.flags = 0;
    return error;
  });
  if (result == 0 && event.flags == 0) holdings().end_context(event.handle);
  return result;
}

using fwd::kOrder;

constexpr Treatment kTreatments[] = {
    {"cuStreamBeginCapture_v2", begin_capture},
    {"cuStreamBeginCaptureToGraph", begin_capture},
    {"cuStreamEndCapture", end_capture},
    {"cuCtxDestroy_v2", destroy_context},
    {"cuDevicePrimaryCtxReset", end_primary_context<false>},
    {"cuDevicePrimaryCtxReset_v2", end_primary_context<false>},
    {"cuDevicePrimaryCtxRelease", end_primary_context<true>},
    {"cuDevicePrimaryCtxRelease_v2", end_primary_context<true>},
    {"cuGraphLaunch", order<LaunchGraph, 1, 0>},
    {"cuGraphExecUpdate", order<ResetGraph, kNone, 0>, kOrder},
    {"cuGraphExecUpdate_v2", order<ResetGraph, kNone, 0>, kOrder},
    {"cuGraphExecDestroy", order<ResetGraph, kNone, 0>, kOrder},
    {"cuLaunch", order<UnseenLaunch>},
    {"cuLaunchGrid", order<UnseenLaunch>},
    {"cuLaunchGridAsync", order<UnseenLaunch>},
    {"cuLaunchCooperativeKernelMultiDevice", order<UnseenLaunch>},

    {"cuStreamWriteValue32_v2", order<Signal, 0, 1>, fwd::kTransfers},
    {"cuStreamWriteValue64_v2", order<Signal, 0, 1>, fwd::kTransfers},
    {"cuStreamWaitValue32_v2", order<Signal, 0, 1>, fwd::kTransfers},
    {"cuStreamWaitValue64_v2", order<Signal, 0, 1>, fwd::kTransfers},
    {"cuStreamBatchMemOp_v2", order<Signal, 0>, fwd::kTransfers},
    {"cuMemcpyBatchAsync", order<UnseenWrite>, fwd::kTransfers},
    {"cuMemcpyBatchAsync_v2", order<UnseenWrite>, fwd::kTransfers},
    {"cuMemcpy3DBatchAsync", order<UnseenWrite>, fwd::kTransfers},
    {"cuMemcpy3DBatchAsync_v2", order<UnseenWrite>, fwd::kTransfers},
    {"cuIpcGetMemHandle", order<UnseenWrite, kNone, 1>, fwd::kTransfers},
    {"cuStreamCreate", create_stream, kOrder},
    {"cuStreamCreateWithPriority", create_stream, kOrder},
    {"cuStreamDestroy_v2", order<DestroyStream, 0>, kOrder},
    {"cuEventDestroy_v2", order<DestroyEvent, kNone, 0>, kOrder},
    {"cuEventRecord", order<RecordEvent, 1, 0>, kOrder},
    {"cuEventRecordWithFlags", order<RecordEvent, 1, 0>, kOrder},
    {"cuStreamWaitEvent", order<WaitForEvent, 0, 1>, kOrder},
    {"cuStreamSynchronize", order<SyncStream, 0>, kOrder},
    {"cuStreamQuery", order<SyncStream, 0>, kOrder},
    {"cuEventSynchronize", order<SyncEvent, kNone, 0>, kOrder},
    {"cuEventQuery", order<SyncEvent, kNone, 0>, kOrder},
    {"cuCtxSynchronize", order<SyncContext>, kOrder},
    {"cuCtxSynchronize_v2", order<SyncContext, kNone, 0>, kOrder},
    {"cuLaunchHostFunc", order<HostFunction, 0>, kOrder},
    {"cuStreamAddCallback", order<HostFunction, 0>, kOrder},
};

}  // namespace

const Treatment* order_treatment(std::string_view symbol) { return find_in(kTreatments, symbol); }

}  // namespace wg::client::forwarding
