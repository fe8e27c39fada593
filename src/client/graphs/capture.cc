#include "client/graphs/capture.h"

#include "client/graphs/captures.h"
#include "client/handles.h"
#include "client/launcher.h"

namespace wg::client::capture {
namespace {

using graphs::captures;
using graphs::CapturingStream;

thread_local cudaStreamCaptureMode threads_mode = cudaStreamCaptureModeGlobal;

template <class MakeWork>
bool add_node(wire::Handle stream, MakeWork make_work) {
  const auto held = graphs::lock();
  CapturingStream* capturing = captures().active(stream);
  if (capturing == nullptr) return false;
  const OnDevice scope(wire::device_of(stream));
  capturing->nodes = {{&capturing->capture->graph->add(make_work(), capturing->nodes)}};
  return true;
}

}  // namespace

bool take(const wire::Launch& launch, const void* function) {
  return add_node(launch.stream, [&] {
    require(wire::device_of(launch.kernel) == wire::device_of(launch.stream),
            cudaErrorInvalidResourceHandle, "the stream is another device's");
    try {
      launcher().check(launch);
    } catch (const wire::Refusal&) {
      captures().find(launch.stream)->capture->is_invalidated = true;
      throw;
    }
    graphs::KernelWork work{function, launch, handles().settings(launch.stream).attributes};
    work.attributes.erase(cudaLaunchAttributeSynchronizationPolicy);
    return work;
  });
}

bool take(const wire::Copy& copy, const CopyEnds& ends, cudaMemcpyKind kind) {
  return add_node(copy.stream, [&] { return graphs::copy_work(copy, ends, kind); });
}

bool take(const wire::Fill& fill, wire::MemoryKind target) {
  return add_node(fill.stream, [&] { return graphs::FillWork{fill, target}; });
}

bool take(wire::Handle stream, cudaHostFn_t function, void* data) {
  return add_node(stream, [&] { return graphs::HostWork{function, data}; });
}

bool take(wire::RecordEvent record, bool is_external) {
  if (is_external) return add_node(record.stream, [&] { return graphs::RecordWork{record.event}; });
  const auto held = graphs::lock();
  const CapturingStream* capturing = captures().active(record.stream);
  if (capturing != nullptr) captures().record(record.event, *capturing);
  return capturing != nullptr;
}

bool take(wire::WaitEvent wait, bool is_external) {
  if (is_external && add_node(wait.stream, [&] { return graphs::WaitWork{wait.event}; })) {
    return true;
  }
  const auto held = graphs::lock();
  return captures().wait(wait.event, wait.stream);
}

bool take(wire::FreeInOrder free) {
  return add_node(free.stream, [&] { return graphs::free_work(pointer_from(free.address)); });
}

// A pool only says where the memory is to be.
std::optional<wire::Address> take(wire::AllocateFromPool allocate) {
  std::optional<wire::Address> address;
  add_node(allocate.stream, [&] {
    if (allocate.pool != 0) {
      session().call(wire::GetPoolAttribute{allocate.pool, cudaMemPoolAttrReleaseThreshold});
    }
    const int device = wire::device_of(allocate.pool != 0 ? allocate.pool : allocate.stream);
    graphs::AllocationWork work =
        graphs::allocation_work({.poolProps = {.allocType = cudaMemAllocationTypePinned,
                                               .location = {cudaMemLocationTypeDevice, device}},
                                 .bytesize = allocate.size});
    address = work.memory->address;
    return work;
  });
  return address;
}

bool is_capturing(wire::Handle stream) {
  const auto held = graphs::lock();
  return captures().active(stream) != nullptr;
}

void forbid(wire::Handle stream) {
  const auto held = graphs::lock();
  captures().forbid(stream);
}

void check_unsafe_call() {
  const auto held = graphs::lock();
  captures().check_unsafe_call(threads_mode);
}

void check_wait(wire::Scope scope, wire::Handle handle) {
  const auto held = graphs::lock();
  if (scope == wire::Scope::Device) captures().forbid_all();
  if (scope == wire::Scope::Stream) captures().forbid(handle);
  if (scope == wire::Scope::Event) captures().check_event(handle, true);
  captures().check_unsafe_call(threads_mode);
}

void check_event(wire::Handle event) {
  const auto held = graphs::lock();
  captures().check_event(event, false);
}

void forget_stream(wire::Handle stream) {
  const auto held = graphs::lock();
  captures().forget_stream(stream);
}

void forget_event(wire::Handle event) {
  const auto held = graphs::lock();
  captures().forget_event(event);
}

void forget_all() {
  const auto held = graphs::lock();
  captures().forget_all();
}

cudaStreamCaptureMode exchange_mode(cudaStreamCaptureMode mode) {
  return std::exchange(threads_mode, mode);
}

}  // namespace wg::client::capture
