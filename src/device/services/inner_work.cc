// The device runtime's calls that queue work: launches, copies, fills and events.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "device/services/device_runtime.h"

namespace wg::device {
namespace {

using engine::Address;
using wire::require;
using Kind = InnerWork::Stream::Kind;

// cudaStreamLegacy and the others are pointers, so no constants.
constexpr uint64_t kLegacy = 1;
constexpr uint64_t kPerThread = 2;
constexpr uint64_t kTail = 3;
constexpr uint64_t kFireAndForget = 4;

// Bounds the memory of one kernel's notes, unless the program raises its own limit past this.
constexpr uint64_t kMostLaunches = uint64_t{1} << 20;

constexpr const char* kNoSuchStream =
    "the stream has been destroyed, or was not created by this launch";
constexpr const char* kNoSuchEvent =
    "the event has been destroyed, or was not created by this launch";

// No two launches have the same, nor does the host.
uint64_t new_handle() {
  static std::atomic<uint64_t> last = uint64_t{1} << 48;
  return last += 16;
}

wire::Size3 size_at(std::span<const uint64_t> words) {
  return {static_cast<uint32_t>(words[0]), static_cast<uint32_t>(words[0] >> 32),
          static_cast<uint32_t>(words[1])};
}

// A grid, a block and a size of shared memory.
wire::Launch shape_at(std::span<const uint64_t> words) {
  return {
      .grid = size_at(words), .block = size_at(words.subspan(2)), .dynamic_shared_bytes = words[4]};
}

wire::Place place_in(const cudaPitchedPtr& whole, cudaPos at) {
  const uint64_t slice = whole.pitch * whole.ysize;
  return {reinterpret_cast<uintptr_t>(whole.ptr) + at.z * slice + at.y * whole.pitch + at.x,
          whole.pitch, slice};
}

}  // namespace

uint64_t DeviceRuntime::new_buffer(uint64_t alignment, uint64_t size) {
  const Address buffer = around_.parameter_buffers.allocate(std::max<uint64_t>(size, 1),
                                                            std::max<uint64_t>(alignment, 64));
  require(buffer != 0, cudaErrorLaunchPendingCountExceeded, "there is no room for its arguments");
  return buffer;
}

uint64_t DeviceRuntime::prepare_launch(const Call& call) {
  const Address buffer = new_buffer(1, host_.kernel_at(call.words[0]).argument_bytes);
  prepared_[buffer] = {call.words[0], shape_at(call.words.subspan(1))};
  return buffer;
}

uint64_t DeviceRuntime::launch_prepared(Call& call) {
  auto prepared = prepared_.extract(call.words[0]);
  require(!prepared.empty(), "the buffer is not from cudaGetParameterBufferV2");
  auto& [function, request] = prepared.mapped();
  return launch(call, std::move(request), function, call.words[0], call.words[1]);
}

uint64_t DeviceRuntime::launch_with_shape(Call& call) {
  return launch(call, shape_at(call.words.subspan(2)), call.words[0], call.words[1], call.words[7]);
}

uint64_t DeviceRuntime::launch(Call& call, wire::Launch request, Address function, Address buffer,
                               uint64_t stream) {
  const wire::KernelSignature signature = host_.kernel_at(function);
  request.kernel = signature.kernel;
  request.arguments.resize(signature.argument_bytes);
  const bool has_arguments =
      request.arguments.empty() || call.thread.read(buffer, request.arguments);
  if (around_.parameter_buffers.free(buffer)) call.outcome = engine::Services::Outcome::Retired;
  require(has_arguments, "the parameter buffer has less than the kernel's ",
          signature.argument_bytes, " bytes");
  const InnerWork::Stream queue_in = stream_at(call, stream);
  try {
    host_.admit(request);
  } catch (wire::Refusal& refusal) {
    if (refusal.error == cudaErrorInvalidValue) refusal.error = cudaErrorInvalidConfiguration;
    throw;
  }
  count_launch(queue_in);
  spoil_private_pointers(call, signature, request.arguments);
  queue(call, {std::move(request), queue_in});
  return cudaSuccess;
}

// A GPU ends some children while their parent runs, so whether it reaches the limit is mostly
// chance.
void DeviceRuntime::count_launch(InnerWork::Stream stream) {
  const uint64_t limit = around_.pending_limit;
  const uint64_t surely_pending = around_.pending_ancestors + tail_count_;
  require(surely_pending < limit && launch_count_ < std::max(limit, kMostLaunches),
          cudaErrorLaunchPendingCountExceeded,
          "too many launches are pending; cudaLimitDevRuntimePendingLaunchCount is ", limit);
  tail_count_ += stream.kind == Kind::Tail ? 1 : 0;
  if (launch_count_++ != limit) return;
  host_.warn(
      fmt::format(
          "warning[api]: one kernel has launched more than {} others\n"
          "  all of them run here; a GPU refuses those that find so many still pending\n"
          "  help: call cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, count) first",
          limit),
      false);
}

void DeviceRuntime::spoil_private_pointers(const Call& call, const wire::KernelSignature& signature,
                                           wire::Bytes& arguments) {
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    const auto [offset, size] = signature.parameters[index];
    for (uint32_t at = offset; offset % 8 == 0 && at + 8 <= offset + size; at += 8) {
      Address word = 0;
      std::memcpy(&word, arguments.data() + at, sizeof word);
      std::byte first{};
      if (!is_lost_pointer(word + kLostPointerShift) || !call.thread.read(word, {&first, 1}))
        continue;
      const std::string what =
          fmt::format("argument {} of a launch from the device {} {} memory", index + 1,
                      size == 8 ? "points to" : "holds a pointer to",
                      engine::space_of(word) == ir::Space::Shared ? "shared" : "local");
      for (InnerWorkWatcher* watcher : watchers_)
        watcher->on_private_pointer(call.thread, what, size == 8);
      host_.warn(
          "warning[api]: " + what +
              "\n  the child will fault if it uses it\n  help: `warpglass check` shows where",
          true);
      word += kLostPointerShift;
      std::memcpy(arguments.data() + at, &word, sizeof word);
    }
  }
}

uint64_t DeviceRuntime::transfer(const Call& call, const InnerWork::Transfer& transfer,
                                 uint64_t kind, uint64_t stream) {
  require(kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection, "a kernel can only copy from the device to the device");
  const InnerWork::Stream queue_in = stream_at(call, stream);
  const wire::Extent& extent = transfer.extent;
  if (extent.empty()) return cudaSuccess;
  const auto check = [&](const wire::Place& place, const char* end) {
    require(engine::space_of(place.address) == ir::Space::Global, "the ", end,
            " is shared or local memory");
    require(extent.height * extent.depth == 1 || extent.width <= place.pitch,
            cudaErrorInvalidPitchValue, "rows of ", extent.width, " bytes; the limit is the ", end,
            "'s pitch of ", place.pitch);
    const engine::ObjectTable::Span object = around_.objects.span_at(place.address);
    const uint64_t size = wire::reach(place, extent);
    require(object.size != 0, "the ", end, " is in no allocation that the device can reach");
    const uint64_t left = object.base + object.size - place.address;
    require(size <= left, "", size, " bytes; the ", end, " has ", left, " from there on");
  };
  check(transfer.to, "destination");
  if (transfer.from) check(*transfer.from, "source");
  queue(call, {transfer, queue_in});
  return cudaSuccess;
}

uint64_t DeviceRuntime::copy_box(const Call& call) {
  cudaMemcpy3DParms p{};
  require(call.thread.read(call.words[0], std::as_writable_bytes(std::span(&p, 1))),
          "the parameters cannot be read");
  require(p.srcArray == nullptr && p.dstArray == nullptr, "a kernel cannot copy a cudaArray");
  return transfer(call,
                  {place_in(p.srcPtr, p.srcPos),
                   place_in(p.dstPtr, p.dstPos),
                   {p.extent.width, p.extent.height, p.extent.depth}},
                  p.kind, call.words[1]);
}

uint64_t DeviceRuntime::use_event(const Call& call, InnerWork::EventUse use, uint64_t stream) {
  require(stream != kTail && stream != kFireAndForget,
          "the tail and fire-and-forget streams have no events");
  require(events_.contains(use.event), cudaErrorInvalidResourceHandle, kNoSuchEvent);
  queue(call, {use, stream_at(call, stream)});
  return cudaSuccess;
}

uint64_t DeviceRuntime::new_stream(uint64_t flags) {
  require(flags <= cudaStreamNonBlocking, "in a kernel, the flags must be cudaStreamNonBlocking");
  return streams_.emplace(new_handle(), ++stream_count_).first->first;
}

uint64_t DeviceRuntime::new_event(uint64_t flags) {
  require(flags == cudaEventDisableTiming, "in a kernel, the flags must be cudaEventDisableTiming");
  return events_.try_emplace(new_handle()).first->first;
}

uint64_t DeviceRuntime::destroy_stream(uint64_t stream) {
  require(streams_.erase(stream) == 1, cudaErrorInvalidResourceHandle, kNoSuchStream);
  return cudaSuccess;
}

uint64_t DeviceRuntime::destroy_event(uint64_t event) {
  require(events_.erase(event) == 1, cudaErrorInvalidResourceHandle, kNoSuchEvent);
  return cudaSuccess;
}

InnerWork::Stream DeviceRuntime::stream_at(const Call& call, uint64_t handle) {
  const engine::ThreadId id = call.thread.id();
  if (handle == 0) handle = call.is_per_thread ? kPerThread : kLegacy;
  if (handle == kLegacy) return {Kind::OfBlock, id.block};
  if (handle == kPerThread)
    return {Kind::OfThread, id.block * engine::kMaxBlockThreads + id.thread};
  if (handle == kTail) return {Kind::Tail};
  if (handle == kFireAndForget) return {Kind::FireAndForget, work_count_};
  require(streams_.contains(handle), kNoSuchStream);
  return {Kind::Named, streams_.at(handle)};
}

void DeviceRuntime::queue(const Call& call, InnerWork work) {
  work.number = work_count_++;
  work.thread = call.thread.id();
  if (!watchers_.empty()) {
    work.stack = call.thread.stack();
    std::vector<uint64_t> after;
    const auto [last, is_first] = last_work_.try_emplace(work.stream, work.number);
    if (!is_first) after.push_back(std::exchange(last->second, work.number));
    if (const auto* use = std::get_if<InnerWork::EventUse>(&work.what)) {
      std::optional<uint64_t>& record = events_.at(use->event);
      if (use->is_record) {
        record = work.number;
      } else if (record) {
        after.push_back(*record);
      }
    }
    for (InnerWorkWatcher* watcher : watchers_) watcher->on_work(work, after);
  }
  work_.push_back(std::move(work));
}

}  // namespace wg::device
