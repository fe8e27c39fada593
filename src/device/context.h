// One client process's view of the device, and the meaning of each of its requests.
//
// One lock guards it all, and is never held while a kernel runs or a request waits: a request that
// has to wait becomes a task, which sends the reply. Copies and fills are done, under the lock, by
// whichever thread makes them ready, as a GPU's copy engines work beside its kernels.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "device/device_kernel.h"
#include "device/gpu.h"
#include "device/graphs/graphs.h"
#include "device/hints.h"
#include "device/kernel_run.h"
#include "device/link.h"
#include "device/pools.h"
#include "device/settings.h"
#include "device/sharing.h"
#include "device/streams.h"
#include "device/tracer.h"
#include "device/virtual_memory.h"

namespace wg::device {

class Family;
class Shaders;

class Context final : public Process, public std::enable_shared_from_this<Context> {
 public:
  // Throws InputError if the system refuses what it needs.
  Context(Gpu& gpu, wire::Descriptor socket, int pid);

  // Serves the client until it has gone, or until stop().
  void serve();
  // For any thread.
  void stop() { link_.stop(); }

  [[nodiscard]] int pid() const override { return pid_; }
  [[nodiscard]] const engine::ObjectTable& objects() const override { return memory_.objects(); }
  bool read(engine::Address address, std::span<std::byte> into) override;
  bool write(engine::Address address, std::span<const std::byte> from) override;
  std::vector<int32_t> device_ids() override;
  bool busy() override;
  std::optional<Standstill> standstill() override;

 private:
  friend Family;
  friend Shaders;
  friend class GraphLaunch;
  friend class GraphMemory;
  friend class Graphs;

  using Ticket = wire::Ticket;

  // While it lasts, work is done as if that call of the program's had asked for it.
  class InCall {
   public:
    InCall(Context& context, wire::CallId call) : context_(context), before_(context.call_) {
      context_.enter(call);
    }
    InCall(const InCall&) = delete;
    InCall& operator=(const InCall&) = delete;
    ~InCall() { context_.enter(before_); }

   private:
    Context& context_;
    wire::CallId before_;
  };

  struct Running {
    std::shared_ptr<KernelRun> run;
    bool stalled = false;
    int device = 0;
    std::shared_ptr<Family> family;  // Null unless its module calls the device runtime.
  };

  // context.cc: requests that come and replies that go.
  void dispatch(const wire::Frame& frame);
  void enter(wire::CallId call);
  template <class Request>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): some handlers keep their request.
  void answer(Request request, Ticket ticket);
  void refuse(Ticket ticket, const wire::Refusal& refusal);
  template <class Reply>
  void reply(Ticket ticket, const Reply& value, wire::Outcome outcome = {});
  // The outcome of a synchronisation: kernels' output, and any error of earlier work.
  [[nodiscard]] wire::Outcome take_outcome();
  void explain_host_fault(engine::Address address);
  void on_module(const std::shared_ptr<const engine::LoadedModule>& module);
  void disconnect();
  void release_if_done();
  // For a thing of the current device's.
  [[nodiscard]] wire::Handle new_handle() { return new_handle(device_); }
  [[nodiscard]] wire::Handle new_handle(int device) {
    return std::exchange(next_handle_, next_handle_ + wire::kMostDevices) + device;
  }

  // A handler that takes the ticket replies by itself, perhaps later.
  wire::DeviceDescription handle(const wire::Hello& request);
  void handle(const wire::Complain& request);
  uint64_t handle(wire::GetSetting request);
  void handle(wire::SetSetting request);
  void handle(wire::Reset request, Ticket ticket);

  // context_memory.cc
  wire::Allocation handle(wire::Allocate request);
  wire::Allocation handle(wire::AllocateFromPool request);
  wire::Allocation handle(wire::RegisterHost request);
  void handle(wire::Free request, Ticket ticket);
  void handle(wire::FreeInOrder request);
  wire::FoundAllocation handle(wire::FindAllocation request);
  uint64_t handle(wire::GetFreeMemory request);
  void handle(wire::SetHint request);
  int32_t handle(wire::GetHint request);
  wire::Handle handle(wire::CreatePool request);
  void handle(wire::DestroyPool request);
  uint64_t handle(wire::GetPoolAttribute request);
  void handle(wire::SetPoolAttribute request);
  void claim_for_freeing(engine::Address address, wire::MemoryKind kind);
  // `task` is that of a stream-ordered free.
  void free(engine::Address address, TaskId task = 0);
  void check_managed(engine::Address address, uint64_t size) const;

  // context_transfers.cc
  void handle(const wire::Copy& request);
  void handle(const wire::Fill& request);
  void handle(wire::Write request);
  void handle(const wire::Borrow& request, Ticket ticket);
  // As Borrow, but it is a host call that does the copy.
  void lend_to_host_call(const wire::Borrow& request, uint64_t token);
  [[nodiscard]] Memory::Found box_at(const wire::Place& place, const wire::Extent& extent,
                                     wire::Grounds::Kind end) const;
  void enqueue_transfer(wire::Handle stream, std::function<void(TaskId)> transfer,
                        const std::optional<TimedTransfer>& timing = std::nullopt);
  // Nothing unless a profiler wants the transfer that the request in hand asks for.
  [[nodiscard]] std::optional<TimedTransfer> timed(wire::Handle stream, const wire::Extent& extent,
                                                   std::optional<wire::MemoryKind> from,
                                                   std::optional<wire::MemoryKind> to) const;
  [[nodiscard]] std::optional<TimedTransfer> timed(const wire::Borrow& request) const;
  // As the task's turn comes. Gives the Loan's offset.
  [[nodiscard]] uint64_t lend(TaskId task, const wire::Borrow& request,
                              const std::optional<TimedTransfer>& timing);
  [[nodiscard]] uint64_t relay(TaskId task, const wire::Borrow& request);
  // For a transfer that is being queued, when a graph's allocation may have yet to come.
  [[nodiscard]] wire::Allocation allocation_at(const wire::Place& place, const wire::Extent& extent,
                                               wire::Grounds::Kind end) const;
  // The task has found its memory freed.
  void note_stale(TaskId task, const wire::Refusal& refusal);

  // context_kernels.cc
  void handle(wire::AddModule request);
  wire::Allocation handle(const wire::GetVariable& request);
  wire::KernelSignature handle(const wire::GetKernel& request);
  wire::KernelAttributes handle(wire::GetKernelAttributes request);
  void handle(wire::SetKernelAttribute request);
  int32_t handle(wire::GetOccupancy request);
  uint64_t handle(wire::GetSharedHeadroom request);
  wire::Size3 handle(wire::Launch request);
  wire::Size3 handle(const wire::CheckLaunch& request);
  int32_t handle(const wire::GetClusterOccupancy& request);
  wire::Bytes handle(const wire::EncodeTensorMap& request);
  wire::Bytes handle(const wire::MoveTensorMap& request);
  DeviceKernel& kernel_at(wire::Handle kernel);
  // Checks the launch. It is not yet traced, and has no workspace.
  [[nodiscard]] KernelRun::Order order_for(DeviceKernel& kernel, wire::Launch& request);
  Progress start_launch(TaskId task, KernelRun::Order order, int priority);
  void end_launch(TaskId task, const LaunchResult& result);
  void count_active_launches();

  // context_virtual.cc
  wire::Address handle(wire::ReserveAddresses request);
  void handle(wire::FreeAddresses request);
  wire::Handle handle(wire::CreatePhysical request);
  void handle(wire::ReleasePhysical request);
  wire::Handle handle(wire::RetainPhysical request);
  wire::PhysicalKind handle(wire::DescribePhysical request);
  wire::ShareKey handle(wire::ExportPhysical request);
  wire::Handle handle(wire::OpenPhysical request);
  void handle(wire::MapPhysical request);
  void handle(wire::UnmapRange request, Ticket ticket);
  void handle(wire::SetRangeAccess request, Ticket ticket);
  uint32_t handle(wire::GetRangeAccess request);
  // These make a mapping an allocation, and end that once all work has finished.
  void expose(const VirtualMemory::Mapping& mapping, Allocation::Kind kind);
  void hide(std::vector<engine::Address> mappings, Ticket ticket);
  void expose_after_reset();
  void excuse_unwritten(const VirtualMemory::Physical& physical);

  // context_textures.cc
  wire::Address handle(const wire::CreateTexture& request);
  void handle(wire::DestroyTexture request);

  // context_mirroring.cc
  bool handle(wire::BeginMirroring request);
  uint64_t handle(const wire::Adopt& request);
  void handle(wire::PlaceVariables request);
  void handle(wire::Abandon request);

  // context_images.cc
  wire::ImageContents handle(wire::LoadImage request);
  void handle(wire::UnloadImage request, Ticket ticket);

  // context_streams.cc
  wire::Handle handle(wire::CreateStream request);
  void handle(wire::SetStreamPriority request);
  void handle(wire::DestroyStream request);
  wire::Handle handle(wire::CreateEvent request);
  void handle(wire::DestroyEvent request);
  void handle(wire::RecordEvent request);
  void handle(wire::WaitEvent request);
  bool handle(wire::WasRecorded request);
  void handle(wire::Mark request);
  float handle(wire::GetElapsedTime request);
  void handle(wire::Synchronize request, Ticket ticket);
  void handle(wire::Query request, Ticket ticket);
  void handle(wire::AddHostCall request);
  void handle(wire::Resume request);
  void handle(wire::Pace request, Ticket ticket);
  void handle(wire::Settle request, Ticket ticket);
  void release_paced();
  Progress call_host(const wire::HostCallDue& due);
  // Calls `then` once the work that is queued there has finished. It may not throw.
  void after(wire::Scope scope, wire::Handle handle, std::function<void()> then);

  // context_values.cc
  void handle(const wire::UseValue& request);
  void write_value(TaskId task, const wire::UseValue& request);
  [[nodiscard]] bool has_value_come(TaskId task, const wire::UseValue& wait);
  void follow_writer(TaskId task, const wire::UseValue& wait, uint64_t found, bool is_host_visible);
  void end_value_waits();
  void poll_values();

  // context_peers.cc
  void choose_devices(const wire::Hello& request);
  void check_device(int device) const;
  void handle(wire::SetPeerAccess request);
  void handle(wire::SetPoolAccess request);
  bool handle(wire::GetPoolAccess request);
  void handle(wire::JoinStream request);

  // context_sharing.cc
  wire::ShareKey handle(wire::ExportMemory request);
  wire::Address handle(wire::OpenMemory request);
  void handle(wire::CloseMemory request, Ticket ticket);
  wire::ShareKey handle(wire::ExportEvent request);
  wire::Handle handle(wire::OpenEvent request);
  wire::ShareKey handle(wire::ExportPool request);
  wire::Handle handle(wire::OpenPool request);
  void note_shared_memory();
  // These do nothing for what is not shared.
  void withdraw(engine::Address base);
  void withdraw_event(wire::Handle event);
  void publish_record(wire::Handle event);
  // Makes the event stand for its latest record, if that is another process's.
  void catch_up_with(wire::Handle event);
  // After the device's memory has been freed.
  void reset_sharing(int device);
  // graphs/graphs.cc
  template <class Request>
  auto handle(const Request& request) -> decltype(std::declval<Graphs>().handle(request)) {
    return graphs_.handle(request);
  }

  // shaders/shaders.cc
  void handle(const wire::ShaderRequest& request, Ticket ticket);

  // context_notes.cc
  [[nodiscard]] Journal& journal();
  [[nodiscard]] Tracer& tracer();
  void handle(const wire::DescribeCall& note);
  void handle(const wire::CallFailed& note);
  void handle(wire::Reaction note);
  void handle(const wire::HostAccess& note);
  void handle(const wire::PoolNote& note);
  void handle(const wire::Unchecked& note);
  void handle(const wire::Exiting& note);
  void handle(const wire::CallTimed& note) { tracer().on_note(note, call_); }
  void handle(const wire::RangeBegun& note) { tracer().on_note(note); }
  void handle(const wire::RangeEnded& note) { tracer().on_note(note); }
  void handle(wire::SwitchProfiler note) { tracer().on_note(note); }

  Gpu& gpu_;
  const int pid_;
  Memory memory_;
  Link link_;
  std::atomic<size_t> active_launches_ = 0;  // Started, and not stalled.
  std::atomic<bool> gone_ = false;

  std::mutex mutex_;
  const std::unique_ptr<Journal> journal_;  // Null unless the process is checked.
  const std::unique_ptr<Tracer> tracer_;    // Null unless it is profiled.
  wire::CallId call_ = wire::kNoCall;       // Of the request in hand.
  int device_ = 0;                          // The current one of the thread that sent it.
  std::condition_variable launches_changed_;
  bool has_exited_ = false;
  uint64_t changes_ = 0;                        // Requests handled, and launches ended.
  uint64_t unanswered_ = 0;                     // Each has a thread waiting.
  const Architecture* architecture_ = nullptr;  // From Hello on.
  wire::Handle next_handle_ = wire::kFirstFreeHandle;
  std::mutex ids_mutex_;  // Also held to set them, since an observer may not take the other.
  std::vector<int32_t> device_ids_;  // As DeviceDescription's.
  std::vector<Settings> settings_;   // By device.
  Sharing sharing_;
  VirtualMemory virtual_{memory_};
  Pools pools_;
  Hints hints_;
  std::set<engine::Address> being_freed_;
  Modules modules_;
  std::vector<std::shared_ptr<const void>> unloaded_code_;
  std::map<wire::Handle, DeviceKernel> kernels_;

  TaskGraph tasks_;
  Streams streams_{tasks_, journal_.get()};
  std::map<TaskId, Running> running_;
  std::set<const engine::LoadedModule*> nesting_modules_;  // Those that call the device runtime.
  std::deque<std::function<void()>> waiting_children_;     // Each starts one.
  std::map<std::pair<int, std::string>, engine::Address> placed_texts_;  // By device.
  std::set<TaskId> with_client_;                 // Under way until the client says Resume.
  std::map<TaskId, TimedTransfer> timed_loans_;  // Some of those.
  std::vector<Ticket> pacing_;
  std::map<TaskId, wire::UseValue> value_waits_;
  bool polls_values_ = false;
  // Under a checker: what a stream last wrote at each address, and what that write followed.
  std::map<engine::Address, std::pair<uint64_t, Clock>> written_values_;
  Graphs graphs_{*this};
  std::shared_ptr<Shaders> shaders_;  // Null unless the client is the Vulkan layer.

  wire::Output output_;
  wire::Error sticky_error_ = 0;  // Once there is one, queued work is passed over.
  wire::Error unreported_error_ = 0;
};

template <class Reply>
void Context::reply(Ticket ticket, const Reply& value, wire::Outcome outcome) {
  if (ticket == wire::kNoTicket) return;
  --unanswered_;
  outcome.sticky = sticky_error_;
  outcome.is_all_waited_for = journal_ && journal_->clocks().is_all_waited_for();
  link_.send_reply(wire::make_frame(ticket, [&](wire::Bytes& body) {
    wire::encode(outcome, body);
    if (outcome.error == 0) wire::encode(value, body);
  }));
}

}  // namespace wg::device
