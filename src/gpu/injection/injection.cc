// What NVIDIA's driver and NVTX call once they have loaded this library. The driver does so inside
// cuInit, where no call of CUDA's may be made.
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "gpu/injection/buffers.h"
#include "gpu/injection/flusher.h"
#include "gpu/injection/tape_writer.h"
#include "nvtx/ranges.h"

namespace wg::gpu {
namespace {

// A graph's nodes come as work of these kinds too.
constexpr CUpti_ActivityKind kWork[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                        CUPTI_ACTIVITY_KIND_MEMSET};
constexpr CUpti_ActivityKind kCalls[] = {CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER};

// Frameworks and the runtime make some of these for each launch, and recording one takes longer
// than it does.
constexpr CUpti_CallbackId kTrivialRuntimeCalls[] = {
    CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020, CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020,
    CUPTI_RUNTIME_TRACE_CBID_cudaPeekAtLastError_v3020};
constexpr CUpti_CallbackId kTrivialDriverCalls[] = {
    CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxGetState,
    CUPTI_DRIVER_TRACE_CBID_cuGetProcAddress, CUPTI_DRIVER_TRACE_CBID_cuGetProcAddress_v2,
    CUPTI_DRIVER_TRACE_CBID_cuKernelGetName,
    // The forwarder makes these.
    CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice, CUPTI_DRIVER_TRACE_CBID_cuFuncGetParamInfo,
    CUPTI_DRIVER_TRACE_CBID_cuKernelGetParamInfo};

Cupti cupti;
std::atomic<bool> is_on = std::getenv(kPausedVariable) == nullptr;
const bool wants_calls = std::getenv(kNoCallsVariable) == nullptr;

// For a failure that costs only a part of the profile.
void expect(CUptiResult result, const char* what) {
  if (result != CUPTI_SUCCESS) tape().write(Entry::Trouble, cupti.explain(result, what));
}

void set_recording(bool on) {
  const auto set = on ? cupti.cuptiActivityEnable : cupti.cuptiActivityDisable;
  for (const CUpti_ActivityKind kind : kWork) expect(set(kind), "time the GPU's work");
  if (!wants_calls) return;
  for (const CUpti_ActivityKind kind : kCalls) expect(set(kind), "time calls");
  if (!on || cupti.cuptiActivityEnableRuntimeApi == nullptr) return;
  for (const auto call : kTrivialRuntimeCalls) cupti.cuptiActivityEnableRuntimeApi(call, 0);
  if (cupti.cuptiActivityEnableDriverApi == nullptr) return;
  for (const auto call : kTrivialDriverCalls) cupti.cuptiActivityEnableDriverApi(call, 0);
}

void switch_to(bool on) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (is_on.exchange(on) != on) set_recording(on);
}

// The runtime's cudaProfilerStart and Stop call the driver's.
void on_call(void* /*nothing*/, CUpti_CallbackDomain domain, CUpti_CallbackId call,
             const void* data) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) return;
  const bool enters = static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER;
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
    // A reset frees the GPU's memory, in which times may still lie.
    if (enters) cupti.cuptiActivityFlushAll(0);
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart && !enters) {
    switch_to(true);
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop && enters) {
    switch_to(false);
  }
}

void flush(Flush which) {
  const uint32_t flags = which == Flush::Last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0;
  tape().write_ranges();
  const CUptiResult result = cupti.cuptiActivityFlushAll(flags);
  if (which == Flush::Last && result == CUPTI_SUCCESS) tape().write(Entry::Closing);
}

void subscribe() {
  CUpti_SubscriberHandle us = nullptr;
  const CUptiResult result = cupti.cuptiSubscribe(&us, on_call, nullptr);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Trouble{
        "another tool holds CUPTI, which serves one at a time.\n  Run the program without Nsight, "
        "cuda-gdb, compute-sanitizer or a profiler of its own, such as torch.profiler"};
  }
  cupti.check(result, "start");
  for (const auto call :
       {CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop}) {
    expect(cupti.cuptiEnableCallback(1, us, CUPTI_CB_DOMAIN_DRIVER_API, call),
           "watch for cudaProfilerStart and Stop");
  }
  expect(cupti.cuptiEnableCallback(1, us, CUPTI_CB_DOMAIN_RUNTIME_API,
                                   CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020),
         "watch for cudaDeviceReset");
}

void write_opening() {
  Opening opening{static_cast<uint32_t>(getpid()), cupti.version};
  // The first reading may be slow.
  cupti.cuptiGetTimestamp(&opening.cupti_time);
  cupti.check(cupti.cuptiGetTimestamp(&opening.cupti_time), "tell the time");
  opening.steady_time = nvtx::steady_time();
  opening.wall_time =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  Entries entries;
  entries.add_with(Entry::Opening, opening);
  tape().write(entries);
}

void start() {
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr) throw Trouble{std::string(kFolderVariable) + " has left its environment"};
  if (!tape().create(folder)) {
    throw Trouble{std::string("it cannot write in ") + folder + ": " + std::strerror(errno)};
  }
  cupti = load_cupti();
  subscribe();
  // The numbers that ranges have, and that `top` shows.
  expect(cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "name threads");
  write_opening();
  serve_buffers(cupti);
  expect(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE), "describe the GPUs");
  if (is_on) set_recording(true);
  tape().write_ranges();
  start_flusher(flush);
}

void on_range_begin(uint64_t range, uint64_t time, std::string_view text) {
  if (!is_on) return;
  tape().add_range_edge(Entry::RangeBegin, {range, time, static_cast<uint64_t>(gettid())}, text);
}

void on_range_end(uint64_t range, uint64_t time) {
  tape().add_range_edge(Entry::RangeEnd, {range, time}, {});
}

}  // namespace
}  // namespace wg::gpu

// The program runs on if it cannot be profiled. The user hears of that at once, since it may run
// for long.
extern "C" int InitializeInjection() {
  using namespace wg::gpu;
  static std::atomic<bool> has_started = false;
  if (has_started.exchange(true)) return 1;
  try {
    start();
  } catch (const Trouble& trouble) {
    is_on = false;
    tape().write(Entry::Refusal, trouble.reason);
    dprintf(STDERR_FILENO, "warpglass: process %d is not profiled: %s.\n", getpid(),
            trouble.reason.c_str());
  }
  return 1;
}

extern "C" int InitializeInjectionNvtx2(wg::nvtx::ExportTables tables) {
  return wg::nvtx::attach(tables, {wg::gpu::on_range_begin, wg::gpu::on_range_end});
}
