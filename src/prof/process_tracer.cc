#include "prof/process_tracer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <unordered_map>

#include "device/call_table.h"
#include "device/device_kernel.h"
#include "engine/kernel.h"
#include "prof/peaks.h"
#include "report/frames.h"
#include "stacks/host_stacks.h"

namespace wg::prof {
namespace {

using profile::Activity;
using profile::Index;

uint32_t context_of(wire::Handle stream) { return 1 + wire::device_of(stream); }

std::string proc_file(int pid, const char* name) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", pid, name)).rdbuf();
  return text.str();
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Activity::Memory memory_of(std::optional<wire::MemoryKind> kind) {
  using enum Activity::Memory;
  if (!kind) return Pageable;
  if (kind == wire::MemoryKind::Device) return Device;
  return kind == wire::MemoryKind::Managed ? Managed : Pinned;
}

class ProcessTracer final : public device::Tracer {
 public:
  ProcessTracer(Run& run, int pid) : run_(run), is_on_(run.options.from_start) {
    const std::lock_guard lock(run_.mutex);
    std::vector<profile::Process>& processes = run_.timeline.profile().processes;
    process_ = processes.size();
    processes.push_back(
        describe_process(pid, host_name(), proc_file(pid, "cmdline"), proc_file(pid, "environ")));
    if (run_.options.on_process) run_.options.on_process(pid);
  }

  // A device's place in the profile is its number in the run, unless processes differ in
  // architecture.
  void on_hello(const device::Architecture& architecture,
                const wire::DeviceDescription& seen) override {
    architecture_ = &architecture;
    const profile::Device device =
        describe_device(seen.name, architecture, nominal_speeds(architecture));
    const std::lock_guard lock(run_.mutex);
    std::vector<profile::Device>& devices = run_.timeline.profile().devices;
    const Index first = std::ranges::find(devices, device) - devices.begin();
    if (first == devices.size()) devices.insert(devices.end(), run_.devices, device);
    for (const int32_t id : seen.ids) devices_.push_back(first + id);
  }

  // Streams have the numbers that findings give them.
  void on_stream(wire::Handle stream) override { streams_.emplace(stream, streams_.size()); }

  void on_branch(wire::Handle branch, wire::Handle stream) override { branches_[branch] = stream; }

  [[nodiscard]] bool is_on() const override { return is_on_; }

  std::function<void(engine::Launch&)> on_launch(device::DeviceKernel& kernel,
                                                 const wire::Launch& request,
                                                 wire::CallId call) override {
    const KernelCounts::Order order{kernel.code(), architecture_, kernel.needs(request),
                                    device_of(request.stream)};
    const std::lock_guard lock(run_.mutex);
    const bool is_counted = wants_counts(order.kernel->entry().name, request.stream);
    const Activity activity{.track = track_of(request.stream),
                            .correlation = static_cast<uint32_t>(call),
                            .kind = Activity::Kind::Kernel};
    return [&run = run_, process = process_, order, is_counted, activity](engine::Launch& launch) {
      const Index shape = run.counts->begin(launch, order, is_counted);
      Activity& open = (run.launches[&launch] = {activity, process}).activity;
      open.subject = shape;
      open.start = run.wall_time(device::steady_time());
    };
  }

  void on_transfer(const device::TimedTransfer& transfer) override {
    const uint64_t end = device::steady_time();
    const std::lock_guard lock(run_.mutex);
    Activity activity{.bytes = transfer.bytes,
                      .track = track_of(transfer.stream),
                      .correlation = static_cast<uint32_t>(transfer.call),
                      .kind = transfer.is_fill ? Activity::Kind::Fill : Activity::Kind::Copy,
                      .from = transfer.is_fill ? Activity::Memory::None : memory_of(transfer.from),
                      .to = memory_of(transfer.to)};
    activity.subject = transfer.is_between_devices ? run_.timeline.name("[CUDA memcpy PtoP]")
                                                   : run_.timeline.transfer_name(activity);
    run_.timeline.add(activity, run_.wall_time(transfer.start), run_.wall_time(end));
  }

  void on_graph(const device::TimedGraph& graph) override {
    const uint64_t end = device::steady_time();
    const std::lock_guard lock(run_.mutex);
    run_.timeline.add({.track = track_of(graph.stream),
                       .subject = run_.timeline.name(fmt::format("[CUDA graph {}]", graph.graph)),
                       .correlation = static_cast<uint32_t>(graph.call),
                       .kind = Activity::Kind::Graph},
                      run_.wall_time(graph.start), run_.wall_time(end));
  }

  void on_note(const wire::DescribeCall& note) override { calls_.describe(note); }

  void on_note(const wire::CallTimed& note, wire::CallId call) override {
    const device::HostCall* described = calls_.at(note.described).get();
    if (!is_on_ || described == nullptr || described->function.empty()) return;
    const std::lock_guard lock(run_.mutex);
    const auto [entry, is_new] = sites_.try_emplace(described);
    if (is_new) {
      entry->second = {run_.timeline.name(described->function),
                       static_cast<Index>(run_.places.size())};
      run_.places.push_back(profile::kNone);
    }
    run_.timeline.add({.track = run_.timeline.thread(process_, note.thread),
                       .subject = entry->second.name,
                       .place = entry->second.place,
                       .correlation = static_cast<uint32_t>(call),
                       .kind = Activity::Kind::Call},
                      run_.wall_time(note.start), run_.wall_time(note.end));
  }

  void on_note(const wire::RangeBegun& note) override {
    if (!is_on_) return;
    const std::lock_guard lock(run_.mutex);
    run_.timeline.begin_range(process_, note.range, note.thread, note.text,
                              run_.wall_time(note.time));
  }

  void on_note(const wire::RangeEnded& note) override {
    const std::lock_guard lock(run_.mutex);
    run_.timeline.end_range(process_, note.range, run_.wall_time(note.time));
  }

  void on_note(const wire::SwitchProfiler& note) override { is_on_ = note.is_on; }

  void on_note(const wire::Unchecked& note) override {
    const std::lock_guard lock(run_.mutex);
    run_.timeline.add_incomplete(process_, "not kept: " + note.what);
  }

  void on_end() override {
    const uint64_t end = device::steady_time();
    std::map<Index, profile::Place> found;
    stacks::HostStacks stacks;
    for (const auto& [call, site] : sites_) {
      const std::vector<report::Frame> frames = stacks.frames(*call);
      const auto users = std::ranges::find_if(frames, report::is_users);
      if (users == frames.end()) continue;
      found[site.place] = {std::filesystem::path(users->file).lexically_normal(), users->line};
    }
    const std::lock_guard lock(run_.mutex);
    for (const auto& [index, place] : found) run_.places[index] = run_.timeline.place(place);
    run_.timeline.end_ranges(process_, run_.wall_time(end));
  }

 private:
  struct Site {
    Index name = 0;
    Index place = 0;  // In Run::places.
  };

  struct Launched {
    std::string name;
    uint64_t times = 0;
  };

  Index device_of(wire::Handle stream) const { return devices_[wire::device_of(stream)]; }

  uint64_t number_of(wire::Handle stream) const {
    // A graph's nodes are shown in the stream that it was launched in.
    if (branches_.contains(stream)) stream = branches_.at(stream);
    return streams_.contains(stream) ? streams_.at(stream) : 0;
  }

  Index track_of(wire::Handle stream) {
    return run_.timeline.stream(process_, device_of(stream), context_of(stream), number_of(stream));
  }

  bool wants_counts(std::string_view symbol, wire::Handle stream) {
    if (!run_.options.counts) return true;
    Launched& kernel = launched_[std::string(symbol)];
    if (kernel.times++ == 0) kernel.name = ir::demangle(symbol);
    return run_.options.counts(
        {context_of(stream), number_of(stream), symbol, kernel.name, kernel.times});
  }

  Run& run_;
  bool is_on_;
  Index process_ = 0;
  std::vector<Index> devices_;
  const device::Architecture* architecture_ = nullptr;
  std::unordered_map<wire::Handle, uint64_t> streams_{{wire::kLegacyStream, 0}};
  std::unordered_map<wire::Handle, wire::Handle> branches_;
  std::unordered_map<std::string, Launched> launched_;
  device::CallTable calls_;
  std::unordered_map<const device::HostCall*, Site> sites_;
};

}  // namespace

std::unique_ptr<device::Tracer> trace_process(Run& run, int pid) {
  return std::make_unique<ProcessTracer>(run, pid);
}

}  // namespace wg::prof
