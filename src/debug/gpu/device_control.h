// Stands between the device's thread, which runs launches, and the stub's, which talks to gdb.
//
// Launches of the debugged process run only between resume() and a stop. At a stop the device's
// thread waits inside run(), and the stub may look at the launch and move it about.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "debug/gpu/earlier_memory.h"
#include "debug/gpu/held_frame.h"
#include "debug/gpu/launch_driver.h"
#include "debug/gpu/launch_events.h"
#include "device/shaders/shader_debugger.h"
#include "wire/socket.h"

namespace wg::debug {

class DeviceControl final : public device::Observer, private device::ShaderDebugger {
 public:
  struct DrivenLaunch {
    DrivenLaunch(engine::Launch& launch, const CodeImage& image, DeviceControl& control)
        : driver(launch, image, control.breakpoints_, control.memory_, control.findings_.get()),
          number(control.launch_count_++) {}

    LaunchDriver driver;
    uint64_t number;                 // Counts the process's launches from 0.
    std::optional<uint64_t> parent;  // That of the kernel that launched it.
    std::chrono::steady_clock::duration time_run{};
    bool abandoned = false;
  };

  // Lines, each with its frame.
  using PixelHistory = std::deque<std::pair<uint32_t, std::string>>;

  // Sole access to the device's state, for as long as it lives. Only while nothing is resumed.
  class Access {
   public:
    explicit Access(DeviceControl& control) : control_(control), lock_(control.mutex_) {}

    [[nodiscard]] Breakpoints& breakpoints() const { return control_.breakpoints_; }
    [[nodiscard]] DeviceMemory& memory() const { return control_.memory_; }
    // The launch that the virtual thread stands for. Null if there is no such thread.
    [[nodiscard]] DrivenLaunch* launch() const { return control_.shown_; }
    [[nodiscard]] std::list<DrivenLaunch>& launches() const { return control_.launches_; }
    void show(DrivenLaunch& launch) const {
      control_.shown_ = &launch;
      memory().look_from(launch.driver.image(), launch.driver.launch());
    }
    [[nodiscard]] LaunchEvents& events() const { return control_.events_; }
    [[nodiscard]] PixelHistory& pixel_history() const { return control_.pixel_history_; }
    [[nodiscard]] HeldFrame& frame() const { return control_.frame_; }
    [[nodiscard]] std::optional<ThreadPicture> picture() const;
    [[nodiscard]] std::optional<EarlierMemory::Block> block() const;
    [[nodiscard]] EarlierMemory& earlier_memory() const { return control_.earlier_memory_; }
    [[nodiscard]] std::optional<ThreadName> thread() const;
    void set_sites(std::unordered_map<Address, BreakpointSite> sites) const;

   private:
    DeviceControl& control_;
    std::lock_guard<std::mutex> lock_;
  };

  DeviceControl(ImageCatalog& catalog, const std::optional<check::Options>& checks);

  [[nodiscard]] ImageCatalog& catalog() const { return catalog_; }
  [[nodiscard]] bool is_checking() const { return findings_ != nullptr; }
  // After the process has ended: waits a little for the checkers' last findings.
  void await_findings(bool was_killed);
  void set_colour(bool colour) const {
    if (findings_) findings_->set_colour(colour);
  }

  // Other processes' launches run undisturbed. With 0, all do.
  void debug_process(int pid);
  [[nodiscard]] int debugged_process() const { return pid_; }

  // Before anything moves, on the host or here.
  void leave_stop();
  // The step is for the launch that the virtual thread stands for.
  void resume(std::optional<ResumeRequest::Step> step, bool is_backwards = false);
  // The last launch, if it has finished, can be run backwards until another starts. The host may
  // not run during such a visit, which ends when the launch has finished once more.
  [[nodiscard]] bool can_revisit() const;
  void revisit();
  [[nodiscard]] bool is_revisiting() const;
  void end_visit();
  // Becomes readable when there is a stop to take, and when a launch ends.
  [[nodiscard]] int event_descriptor() const { return event_.get(); }
  [[nodiscard]] std::optional<DeviceStop> take_stop();
  // Lines for gdb to print while the program runs.
  [[nodiscard]] std::vector<std::string> take_notices();
  // Ends what resume() began. A stop may have come meanwhile.
  [[nodiscard]] std::optional<DeviceStop> halt();
  [[nodiscard]] bool has_launch() const;
  // Whether work is under way that would soon end without the host.
  [[nodiscard]] bool will_settle() const;

  // For ServerOptions.
  void on_written(device::Process& process, const std::optional<wire::Place>& from,
                  const wire::Place& to, const wire::Extent& extent);

  std::unique_ptr<device::Listener> listen(const device::Subject& subject) override;
  void on_connect(const std::shared_ptr<device::Process>& process) override;
  void on_disconnect(device::Process& process) override;
  void on_module(device::Process& process,
                 const std::shared_ptr<const engine::LoadedModule>& module) override;
  void on_launch_start(device::Process& process, engine::Launch& launch) override;
  engine::Launch::Status run(device::Process& process, engine::Launch& launch,
                             engine::WorkerPool& workers) override;
  void on_failure(device::Process& process, engine::Launch& launch) override;
  void on_launch_end(device::Process& process, engine::Launch& launch) override;
  void on_finished(const std::shared_ptr<engine::Launch>& launch) override;
  device::ShaderDebugger* shader_debugger(device::Process& process) override;

 private:
  // In choosing_shaders.cc.
  wire::ShaderAim aim(const std::map<uint64_t, const engine::LoadedModule*>& shaders) override;
  void note_pixel(uint32_t frame, const std::string& line) override;
  void note_frame(const wire::FrameNote& note) override;
  uint32_t keep(const wire::KeepTexels& picture) override;
  [[nodiscard]] bool may_stop_anywhere() const;
  [[nodiscard]] bool may_stop_in(const CodeImage& image) const;

  [[nodiscard]] DrivenLaunch* find(const engine::Launch& launch);
  [[nodiscard]] bool wait_for_turn(std::unique_lock<std::mutex>& lock, const DrivenLaunch& launch);
  [[nodiscard]] std::optional<engine::Launch::Status> take_turn(std::unique_lock<std::mutex>& lock,
                                                                DrivenLaunch& launch);
  void post_stop(DrivenLaunch& launch, DeviceStop stop);
  void retire_lost_step(DrivenLaunch& launch);
  void detach_process();
  void run_visit(device::Process& process);
  void forget_finished();

  [[nodiscard]] engine::Launch::Status run_freely(device::Process& process, engine::Launch& launch,
                                                  engine::WorkerPool& workers);

  ImageCatalog& catalog_;
  std::unique_ptr<Findings> findings_;
  wire::Descriptor event_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;

  std::atomic<int> pid_ = 0;  // Only the stub's thread changes it.
  std::shared_ptr<device::Process> process_;
  Breakpoints breakpoints_;
  DeviceMemory memory_;
  EarlierMemory earlier_memory_;
  std::map<const engine::LoadedModule*, const CodeImage*> images_;
  std::list<DrivenLaunch> launches_;
  std::map<uint64_t, uint64_t> parent_numbers_;  // Of launches that may have children, by id.
  uint64_t launch_count_ = 0;
  LaunchEvents events_;
  PixelHistory pixel_history_;
  HeldFrame frame_;

  bool resumed_ = false;
  DrivenLaunch* running_ = nullptr;  // The device's thread is in it, without the lock.
  std::chrono::steady_clock::time_point running_since_;
  DrivenLaunch* shown_ = nullptr;
  std::optional<DeviceStop> stop_;
  int64_t thread_id_ = ThreadName::kFirstVirtual;

  std::shared_ptr<engine::Launch> finished_launch_;
  std::list<DrivenLaunch> finished_;  // Its driver, but during a visit.
  bool is_revisiting_ = false;
  std::jthread visitor_;  // Stands in for the device's thread.
};

}  // namespace wg::debug
