#include "gpu_check/streams.h"

#include <cuda.h>

namespace wg::gpu_check {
namespace {

namespace fwd = wire::forwarded;
using Sort = device::Clocks::Sort;

int device_of(const forward::Call& call) { return call.caller().device % wire::kMostDevices; }

}  // namespace

Streams::Key Streams::key_of(const forward::Call& call, forward::Stream stream) {
  const bool is_default = stream == fwd::kLegacyStream || stream == fwd::kPerThreadStream;
  return {is_default ? call.caller().context : 0, stream,
          stream == fwd::kPerThreadStream ? call.caller().thread : 0};
}

const std::shared_ptr<device::Clocks::Line>& Streams::line_of(const forward::Call& call,
                                                              forward::Stream stream) {
  std::shared_ptr<device::Clocks::Line>& line = lines_[key_of(call, stream)];
  if (!line) {
    line = clocks_.add_line(stream == fwd::kLegacyStream ? Sort::Legacy : Sort::Blocking,
                            device_of(call));
  }
  return line;
}

device::Clock Streams::run(const forward::Call& call, forward::Stream stream,
                           const HostCall& origin,
                           const std::function<void(device::TaskId)>& work) {
  const std::shared_ptr<device::Clocks::Line> line = line_of(call, stream);
  const device::TaskId task = ++last_task_;
  clocks_.issue(*line, origin);
  clocks_.start(task, line);
  for (int device = 0; has_signals() && device < wire::kMostDevices; ++device) {
    clocks_.follow(task, clocks_.of_all(device));
  }
  try {
    if (work) work(task);
  } catch (...) {
    clocks_.finish(task);
    throw;
  }
  clocks_.finish(task);
  return line->clock;
}

Operation Streams::add(const forward::Call& call, forward::Stream stream, const HostCall& origin,
                       const std::function<void(const Operation&)>& during) {
  Operation operation;
  run(call, stream, origin, [&](device::TaskId task) {
    operation = clocks_.operation(task);
    if (during) during(operation);
  });
  return operation;
}

void Streams::host_waits_for(const forward::Call& call, forward::Stream stream) {
  clocks_.host_follows(run(call, stream, nullptr, {}));
}

void Streams::host_waits_for_all(const forward::Call& call) {
  clocks_.host_follows(clocks_.of_all(device_of(call)));
  signalled_ &= ~wire::only(device_of(call));
}

void Streams::follow(const forward::Call& call, const forward::Order& order) {
  using enum forward::Order::Kind;
  if (order.is_in_graph) return;
  switch (order.kind) {
    case CreateStream:
      lines_[key_of(call, order.stream)] = clocks_.add_line(
          (order.flags & CU_STREAM_NON_BLOCKING) != 0 ? Sort::NonBlocking : Sort::Blocking,
          device_of(call));
      return;
    case DestroyStream:
      lines_.erase(key_of(call, order.stream));
      return;
    case DestroyEvent:
      events_.erase(order.handle);
      return;
    case RecordEvent:
      events_[order.handle] = run(call, order.stream, nullptr, {});
      return;
    case WaitForEvent:
      run(call, order.stream, nullptr,
          [&](device::TaskId task) { clocks_.follow(task, events_[order.handle]); });
      return;
    case SyncEvent:
      return clocks_.host_follows(events_[order.handle]);
    case SyncStream:
    case HostFunction:  // It may tell any thread that the stream has come this far.
      return host_waits_for(call, order.stream);
    case SyncContext:
    case End:
      return host_waits_for_all(call);
    case Signal:
      signalled_ |= wire::only(device_of(call));
      return;
    case LaunchGraph:
    case ResetGraph:
    case UnseenLaunch:
    case UnseenWrite:
      return;
  }
}

}  // namespace wg::gpu_check
