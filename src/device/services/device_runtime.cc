#include "device/services/device_runtime.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "wire/device_identity.h"
#include "wire/error_texts.h"
#include "wire/function_attributes.h"

namespace wg::device {
namespace {

using Outcome = engine::Services::Outcome;
using wire::require;

constexpr std::string_view kPerThreadSuffix = "_ptsz";
// The fields that every toolkit's cudaFuncAttributes has.
constexpr uint32_t kAttributeBytes =
    offsetof(cudaFuncAttributes, nonPortableClusterSizeAllowed) + sizeof(int);

wire::Setting limit_of(uint64_t limit) {
  require(limit < static_cast<uint32_t>(wire::Setting::DeviceFlags), cudaErrorUnsupportedLimit);
  return static_cast<wire::Setting>(limit);
}

}  // namespace

template <class T>
uint64_t DeviceRuntime::give(const Call& call, const T& value) {
  require(call.thread.write(call.words[0], std::as_bytes(std::span(&value, 1))),
          "the pointer for the result is to no memory");
  return cudaSuccess;
}

const DeviceRuntime::Function* DeviceRuntime::find(std::string_view function) {
  using R = DeviceRuntime;
  using wire::Setting;
  constexpr uint64_t kNoDirection = cudaMemcpyDefault;
  // clang-format off
  static constexpr Function kFunctions[] = {
      {"GetParameterBufferV2", 6, 0, [](R& r, Call& c) { return r.prepare_launch(c); }, true},
      {"LaunchDeviceV2", 2, 0, [](R& r, Call& c) { return r.launch_prepared(c); }},
      {"GetParameterBuffer", 2, 0,
       [](R& r, Call& c) { return r.new_buffer(c.words[0], c.words[1]); }, true},
      {"LaunchDevice", 8, 0, [](R& r, Call& c) { return r.launch_with_shape(c); }},

      {"GetLastError", 0, 0, [](R& r, Call& c) { return r.last_error(c, true); }},
      {"PeekAtLastError", 0, 0, [](R& r, Call& c) { return r.last_error(c, false); }},
      {"GetErrorName", 1, 0,
       [](R& r, Call& c) { return r.host_.place_text(wire::text_of(c.words[0]).name); }, true},
      {"GetErrorString", 1, 0,
       [](R& r, Call& c) { return r.host_.place_text(wire::text_of(c.words[0]).text); }, true},

      {"StreamCreateWithFlags", 2, 8, [](R& r, Call& c) { return give(c, r.new_stream(c.words[1])); }},
      {"StreamDestroy", 1, 0, [](R& r, Call& c) { return r.destroy_stream(c.words[0]); }},
      {"StreamWaitEvent", 3, 0,
       [](R& r, Call& c) { return r.use_event(c, {c.words[1], false}, c.words[0]); }},
      {"EventCreateWithFlags", 2, 8, [](R& r, Call& c) { return give(c, r.new_event(c.words[1])); }},
      {"EventDestroy", 1, 0, [](R& r, Call& c) { return r.destroy_event(c.words[0]); }},
      {"EventRecord", 2, 0,
       [](R& r, Call& c) { return r.use_event(c, {c.words[0], true}, c.words[1]); }},
      {"EventRecordWithFlags", 3, 0,
       [](R& r, Call& c) { return r.use_event(c, {c.words[0], true}, c.words[1]); }},

      {"Malloc", 2, 8, [](R& r, Call& c) { return r.allocate(c); }},
      {"Free", 1, 0, [](R& r, Call& c) { return r.free(c); }},
      {"MemcpyAsync", 5, 0, [](R& r, Call& c) {
         const auto w = c.words;
         return r.transfer(c, {wire::Place{w[1]}, {w[0]}, {w[2]}}, w[3], w[4]); }},
      {"Memcpy2DAsync", 8, 0, [](R& r, Call& c) {
         const auto w = c.words;
         return r.transfer(c, {wire::Place{w[2], w[3]}, {w[0], w[1]}, {w[4], w[5]}}, w[6], w[7]); }},
      {"Memcpy3DAsync", 2, 0, [](R& r, Call& c) { return r.copy_box(c); }},
      {"MemsetAsync", 4, 0, [](R& r, Call& c) {
         const auto w = c.words;
         return r.transfer(c, {{}, {w[0]}, {w[2]}, static_cast<uint8_t>(w[1])}, kNoDirection, w[3]); }},
      {"Memset2DAsync", 6, 0, [](R& r, Call& c) {
         const auto w = c.words;
         return r.transfer(c, {{}, {w[0], w[1]}, {w[3], w[4]}, static_cast<uint8_t>(w[2])},
                           kNoDirection, w[5]); }},
      {"Memset3DAsync", 9, 0, [](R& r, Call& c) {
         const auto w = c.words;
         const wire::Place to{w[0], w[1], w[1] * w[3]};
         return r.transfer(c, {{}, to, {w[5], w[6], w[7]}, static_cast<uint8_t>(w[4])},
                           kNoDirection, w[8]); }},

      {"GetDevice", 1, 4, [](R& r, Call& c) { return give(c, r.around_.device); }},
      {"GetDeviceCount", 1, 4,
       [](R& r, Call& c) { return give<int>(c, r.host_.description().ids.size()); }},
      {"RuntimeGetVersion", 1, 4, [](R&, Call& c) { return give(c, CUDART_VERSION); }},
      {"DeviceGetAttribute", 3, 4, [](R& r, Call& c) { return r.attribute(c); }},
      {"DeviceGetLimit", 2, 8,
       [](R& r, Call& c) { return give(c, r.host_.setting(limit_of(c.words[1]))); }},
      {"DeviceGetCacheConfig", 1, 4,
       [](R& r, Call& c) { return give<int>(c, r.host_.setting(Setting::CacheConfig)); }},
      {"DeviceGetSharedMemConfig", 1, 4,
       [](R& r, Call& c) { return give<int>(c, r.host_.setting(Setting::SharedBankSize)); }},
      {"FuncGetAttributes", 2, kAttributeBytes, [](R& r, Call& c) {
         const cudaFuncAttributes all = r.attributes_of(c.words[1]);
         std::array<std::byte, kAttributeBytes> older{};
         std::memcpy(older.data(), &all, older.size());
         return give(c, older); }},
      {"OccupancyMaxActiveBlocksPerMultiprocessor", 4, 4,
       [](R& r, Call& c) { return r.occupancy(c); }},
      {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", 5, 4,
       [](R& r, Call& c) { return r.occupancy(c); }},
  };
  // clang-format on
  if (!owns(function)) return nullptr;
  function.remove_prefix(kPrefix.size());
  if (function.ends_with(kPerThreadSuffix)) function.remove_suffix(kPerThreadSuffix.size());
  const Function* found = std::ranges::find(kFunctions, function, &Function::name);
  return found == std::end(kFunctions) ? nullptr : found;
}

uint32_t DeviceRuntime::result_bytes(std::string_view function) {
  const Function* found = find(function);
  return found == nullptr ? 0 : found->result_bytes;
}

const char* DeviceRuntime::name_of(cudaError_t error) { return wire::text_of(error).name; }

Outcome DeviceRuntime::call(engine::ServiceCall& call, engine::Services& basics) {
  const Function* function = find(call.function);
  if (function == nullptr || function->words != call.arguments.size()) return Outcome::Unknown;
  ++calls_;
  const std::lock_guard lock(mutex_);
  Call own{call.thread, call.arguments, basics, call.function.ends_with(kPerThreadSuffix)};
  try {
    call.result = function->serve(*this, own);
  } catch (const wire::Refusal& refusal) {
    const auto error = static_cast<cudaError_t>(refusal.error);
    last_errors_[{call.thread.id().block, call.thread.id().thread}] = error;
    call.result = function->returns_pointer ? 0 : error;
    if (refusal.grounds.kind == wire::Grounds::Kind::Told) return own.outcome;
    for (InnerWorkWatcher* watcher : watchers_) {
      watcher->on_refusal(call.thread, function->name, error, refusal.grounds.text);
    }
  }
  return own.outcome;
}

uint64_t DeviceRuntime::last_error(const Call& call, bool clears) {
  const auto found = last_errors_.find({call.thread.id().block, call.thread.id().thread});
  if (found == last_errors_.end()) return cudaSuccess;
  const cudaError_t error = found->second;
  if (clears) last_errors_.erase(found);
  return error;
}

// In a kernel, cudaMalloc and cudaFree are malloc and free.
uint64_t DeviceRuntime::allocate(Call& call) {
  engine::ServiceCall inner{"malloc", call.thread, call.words.subspan(1)};
  if (call.words[1] != 0) call.outcome = call.basics.call(inner);
  give(call, inner.result);
  if (inner.result == 0 && call.words[1] != 0) wire::require_no(cudaErrorMemoryAllocation);
  return cudaSuccess;
}

uint64_t DeviceRuntime::free(Call& call) {
  engine::ServiceCall inner{"free", call.thread, call.words};
  call.outcome = call.basics.call(inner);
  return cudaSuccess;
}

uint64_t DeviceRuntime::attribute(const Call& call) {
  const wire::DeviceDescription all = host_.description();
  const uint64_t which = call.words[1];
  const uint64_t device = call.words[2];
  require(device < all.ids.size(), cudaErrorInvalidDevice, "there is no device ",
          static_cast<int>(device));
  require(which != 0 && which < all.attributes.size(), "there is no attribute ", which);
  return give<int>(call, which == cudaDevAttrPciBusId ? wire::pci_bus_of(all.ids[device])
                                                      : all.attributes[which]);
}

uint64_t DeviceRuntime::occupancy(const Call& call) {
  return give(call, host_.occupancy({host_.kernel_at(call.words[1]).kernel,
                                     static_cast<int32_t>(call.words[2]), call.words[3]}));
}

cudaFuncAttributes DeviceRuntime::attributes_of(engine::Address function) {
  const wire::KernelAttributes own = host_.attributes(host_.kernel_at(function).kernel);
  return wire::function_attributes(own, host_.description().attributes);
}

}  // namespace wg::device
