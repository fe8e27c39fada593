#include "debug/gpu/device_control.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

#include "error/error.h"

namespace wg::debug {

using Clock = std::chrono::steady_clock;
using Status = engine::Launch::Status;

namespace {

// A launch that has run for this long may well be waiting for the host.
constexpr auto kSettlingTime = std::chrono::seconds(5);

}  // namespace

std::optional<ThreadPicture> DeviceControl::Access::picture() const {
  return launch() ? launch()->driver.picture() : std::nullopt;
}

std::optional<EarlierMemory::Block> DeviceControl::Access::block() const {
  const std::optional<ThreadPicture> shown = picture();
  if (!shown) return std::nullopt;
  const LaunchDriver& driver = launch()->driver;
  return {{launch()->number, driver.shown()->block, *shown, shared_objects(driver.launch())}};
}

std::optional<ThreadName> DeviceControl::Access::thread() const {
  if (launch() == nullptr) return std::nullopt;
  return ThreadName{control_.pid_, control_.thread_id_};
}

void DeviceControl::Access::set_sites(std::unordered_map<Address, BreakpointSite> sites) const {
  for (const auto& [pc, site] : breakpoints().sites) {
    if (sites.contains(pc)) continue;
    for (DrivenLaunch& launch : control_.launches_) launch.driver.forget_site(pc);
  }
  breakpoints().sites = std::move(sites);
}

DeviceControl::DeviceControl(ImageCatalog& catalog, const std::optional<check::Options>& checks)
    : catalog_(catalog),
      findings_(checks ? std::make_unique<Findings>(*checks) : nullptr),
      event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      memory_(catalog) {
  WG_INVARIANT(event_);
  memory_.set_has_launch([this] { return shown_ != nullptr; });
}

void DeviceControl::debug_process(int pid) {
  if (pid == pid_) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return running_ == nullptr; });
  detach_process();
  pid_ = pid;
  launch_count_ = 0;
  if (pid != 0) pixel_history_.clear();
}

void DeviceControl::detach_process() {
  frame_.let_go();
  for (DrivenLaunch& launch : launches_) launch.abandoned = true;
  shown_ = nullptr;
  stop_.reset();
  forget_finished();
  process_.reset();
  memory_.attach(nullptr);
  earlier_memory_.forget_process();
  images_.clear();
  parent_numbers_.clear();
  changed_.notify_all();
}

void DeviceControl::leave_stop() {
  const Access access(*this);
  if (earlier_memory_.is_due()) earlier_memory_.copy(memory_, access.block());
  if (!is_revisiting_) memory_.leave_stop();
}

void DeviceControl::resume(std::optional<ResumeRequest::Step> step, bool is_backwards) {
  const std::lock_guard lock(mutex_);
  for (DrivenLaunch& launch : launches_) {
    const bool is_shown = &launch == shown_;
    if (!launch.abandoned)
      launch.driver.plan(is_shown ? step : std::nullopt, is_shown && is_backwards);
  }
  resumed_ = true;
  changed_.notify_all();
}

std::optional<DeviceStop> DeviceControl::take_stop() {
  const std::lock_guard lock(mutex_);
  eventfd_t ignored = 0;
  eventfd_read(event_.get(), &ignored);
  return std::exchange(stop_, std::nullopt);
}

std::vector<std::string> DeviceControl::take_notices() {
  const std::lock_guard lock(mutex_);
  std::string found = findings_ ? findings_->take_text() : "";
  if (!found.empty()) events_.notices.push_back(std::move(found));
  return std::exchange(events_.notices, {});
}

void DeviceControl::await_findings(bool was_killed) {
  std::unique_lock lock(mutex_);
  if (!findings_) return;
  changed_.wait_for(lock, kSettlingTime, [&] { return process_ == nullptr; });
  findings_->end_run(was_killed);
}

std::unique_ptr<device::Listener> DeviceControl::listen(const device::Subject& subject) {
  if (subject.process.pid() == pid_) findings_->begin_run();
  return findings_->checkers().listen({subject.process, subject.clocks, 1});
}

std::optional<DeviceStop> DeviceControl::halt() {
  std::unique_lock lock(mutex_);
  resumed_ = false;
  DrivenLaunch* last = running_ ? running_ : shown_;
  if (running_ != nullptr) running_->driver.request_halt();
  changed_.wait(lock, [&] { return running_ == nullptr; });
  if (stop_) return std::exchange(stop_, std::nullopt);

  shown_ = nullptr;
  for (DrivenLaunch& launch : launches_) {
    if (launch.abandoned) continue;
    retire_lost_step(launch);
    if ((shown_ == nullptr || &launch == last) && launch.driver.show_live_thread())
      shown_ = &launch;
  }
  return std::nullopt;
}

bool DeviceControl::has_launch() const {
  const std::lock_guard lock(mutex_);
  return shown_ != nullptr;
}

bool DeviceControl::will_settle() const {
  std::unique_lock lock(mutex_);
  if (!resumed_ || !process_) return false;
  for (const DrivenLaunch& launch : launches_) {
    const auto current = &launch == running_ ? Clock::now() - running_since_ : Clock::duration();
    if (launch.time_run + current > kSettlingTime) return false;
  }
  const std::shared_ptr<device::Process> process = process_;
  lock.unlock();
  return process->busy();
}

void DeviceControl::on_connect(const std::shared_ptr<device::Process>& process) {
  std::unique_lock lock(mutex_);
  if (process->pid() != pid_) return;
  changed_.wait(lock, [&] { return running_ == nullptr; });
  detach_process();
  process_ = process;
  memory_.attach(process);
}

void DeviceControl::on_disconnect(device::Process& process) {
  std::unique_lock lock(mutex_);
  if (&process != process_.get()) return;
  resumed_ = false;
  if (running_ != nullptr) running_->driver.request_halt();
  changed_.wait(lock, [&] { return running_ == nullptr; });
  detach_process();
  resumed_ = true;  // For the program that the process may have gone on to exec.
}

void DeviceControl::on_module(device::Process& process,
                              const std::shared_ptr<const engine::LoadedModule>& module) {
  const std::lock_guard lock(mutex_);
  if (&process != process_.get()) return;
  const CodeImage& image = catalog_.image_of(module->ir);
  images_[module.get()] = &image;
  memory_.add_module(image, module);
}

void DeviceControl::on_written(device::Process& process, const std::optional<wire::Place>& from,
                               const wire::Place& to, const wire::Extent& extent) {
  if (process.pid() == pid_) memory_.written().note_transfer(process.objects(), from, to, extent);
}

void DeviceControl::on_launch_start(device::Process& process, engine::Launch& launch) {
  const std::lock_guard lock(mutex_);
  if (&process != process_.get()) return;
  forget_finished();
  const CodeImage& image = *images_.at(&launch.kernel().module());
  const bool may_stop = may_stop_in(image) && breakpoints_.shader_focus.admits(launch);
  if (image.shader() != nullptr && !may_stop && !findings_) return;
  memory_.note_arguments(image, launch);
  launches_.emplace_back(launch, image, *this);
  const device::Standing& standing = device::standing_of(launch);
  if (standing.runtime) parent_numbers_[launch.config().id] = launches_.back().number;
  if (parent_numbers_.contains(standing.parent))
    launches_.back().parent = parent_numbers_.at(standing.parent);
  if (events_.stop_at_entry) launches_.back().driver.stop_at_entry();
  events_.note("Launch", launches_.back().number, launch);
  if (events_.announce) eventfd_write(event_.get(), 1);
}

Status DeviceControl::run_freely(device::Process& process, engine::Launch& launch,
                                 engine::WorkerPool& workers) {
  return findings_ ? findings_->checkers().run(process, launch, workers) : launch.run(workers);
}

Status DeviceControl::run(device::Process& process, engine::Launch& launch,
                          engine::WorkerPool& workers) {
  std::unique_lock lock(mutex_);
  DrivenLaunch* driven = find(launch);
  while (driven != nullptr && wait_for_turn(lock, *driven)) {
    // No launch may run on while another is in its past, whichever the device has chosen.
    const auto is_away = [](const DrivenLaunch& each) {
      return !each.abandoned && each.driver.is_away();
    };
    const auto other = std::ranges::find_if(launches_, is_away);
    DrivenLaunch* away = shown_ != nullptr && is_away(*shown_) ? shown_
                         : other != launches_.end()            ? &*other
                                                               : driven;
    if (away != driven) {
      static_cast<void>(take_turn(lock, *away));
      continue;
    }
    const std::optional<Status> status = take_turn(lock, *driven);
    // That runs nothing more, and lets the checkers see how it ended.
    if (status == Status::Finished || status == Status::Failed)
      return run_freely(process, launch, workers);
    if (status && (resumed_ || status != Status::Paused)) return *status;
  }
  // The interrupt with which the device ends a launch may have been taken for a pause of ours, so
  // the device gets to look again.
  if (driven != nullptr && driven->driver.let_go()) return Status::Paused;
  lock.unlock();
  return run_freely(process, launch, workers);
}

void DeviceControl::on_failure(device::Process& process, engine::Launch& launch) {
  if (findings_) findings_->checkers().on_failure(process, launch);
  std::unique_lock lock(mutex_);
  DrivenLaunch* driven = find(launch);
  if (driven == nullptr || !wait_for_turn(lock, *driven)) return;
  post_stop(*driven, driven->driver.show_fault());
  // The user may go back from the fault, and come to it again.
  while (wait_for_turn(lock, *driven) && !driven->driver.is_over()) {
    const std::optional<Status> status = take_turn(lock, *driven);
    if (status == Status::Failed) post_stop(*driven, driven->driver.show_fault());
    if (status == Status::Finished || status == Status::Stalled) return;
  }
}

// Nothing if it ends in a stop.
std::optional<Status> DeviceControl::take_turn(std::unique_lock<std::mutex>& lock,
                                               DrivenLaunch& launch) {
  memory_.look_from(launch.driver.image(), launch.driver.launch());
  running_ = &launch;
  running_since_ = Clock::now();
  lock.unlock();
  const std::variant<DeviceStop, Status> outcome = launch.driver.advance();
  lock.lock();
  launch.time_run += Clock::now() - running_since_;
  running_ = nullptr;
  changed_.notify_all();
  if (std::string notice = launch.driver.take_notice(); !notice.empty())
    events_.notices.push_back(std::move(notice));
  if (const auto* status = std::get_if<Status>(&outcome)) return *status;
  post_stop(launch, std::get<DeviceStop>(outcome));
  return std::nullopt;
}

void DeviceControl::on_launch_end(device::Process& process, engine::Launch& launch) {
  if (findings_) findings_->checkers().on_launch_end(process, launch);
  const std::lock_guard lock(mutex_);
  DrivenLaunch* driven = find(launch);
  if (driven == nullptr) return;
  if (!driven->abandoned && !is_revisiting_) events_.note("Termination", driven->number, launch);
  if (driven == shown_) {
    shown_ = nullptr;
    if (driven->driver.is_stepping()) ++thread_id_;
  }
  std::list<DrivenLaunch> ended;
  ended.splice(ended.end(), launches_,
               std::ranges::find_if(launches_, [&](const auto& each) { return &each == driven; }));
  if (&launch == finished_launch_.get()) finished_.swap(ended);
  eventfd_write(event_.get(), 1);
}

DeviceControl::DrivenLaunch* DeviceControl::find(const engine::Launch& launch) {
  const auto found = std::find_if(launches_.begin(), launches_.end(), [&](const auto& driven) {
    return &driven.driver.launch() == &launch;
  });
  return found == launches_.end() ? nullptr : &*found;
}

// False if the launch is no longer gdb's.
bool DeviceControl::wait_for_turn(std::unique_lock<std::mutex>& lock, const DrivenLaunch& launch) {
  changed_.wait(lock, [&] { return resumed_ || launch.abandoned; });
  return !launch.abandoned;
}

void DeviceControl::post_stop(DrivenLaunch& launch, DeviceStop stop) {
  retire_lost_step(launch);
  shown_ = &launch;
  stop_ = stop;
  resumed_ = false;
  eventfd_write(event_.get(), 1);
}

// gdb gives up a step only when its thread has gone, so the next stop comes in a new thread.
void DeviceControl::retire_lost_step(DrivenLaunch& launch) {
  if (launch.driver.drop_lost_step()) ++thread_id_;
}

}  // namespace wg::debug
