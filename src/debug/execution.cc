#include "debug/execution.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <utility>

#include "debug/remote/hex.h"

namespace wg::debug {
namespace {

// Most steps in a kernel end sooner than this, and then the host is left as it was.
constexpr int kHostDelayMilliseconds = 20;
constexpr int kSettlingPollMilliseconds = 1;

// A breakpoint is hit again when its thread goes on, and gdb takes up a step again by itself.
bool can_be_dropped(std::string_view stop, const ResumeRequest& request) {
  const auto has = [&](std::string_view field) { return stop.find(field) != stop.npos; };
  if (!stop.starts_with("T05") || has("watch:") || has("fork") || has("exec:") || has("syscall_")) {
    return false;
  }
  return has("break:") ||
         std::count(request.stepping_host_threads.begin(), request.stepping_host_threads.end(),
                    thread_in(stop, "thread"));
}

std::string reason_for(const DeviceStop& stop) {
  if (stop.at_beginning) return "replaylog:begin;";
  if (!stop.watched) return stop.at_breakpoint ? "swbreak:;" : "";
  using Kind = Watchpoint::Kind;
  const Kind kind = stop.watched->kind;
  return fmt::format("{}watch:{:x};",
                     kind == Kind::Read     ? "r"
                     : kind == Kind::Access ? "a"
                                            : "",
                     stop.watched->address);
}

std::string register_bytes(uint64_t value) {
  return to_hex({reinterpret_cast<const char*>(&value), sizeof value});
}

}  // namespace

std::string Execution::resume(const ResumeRequest& request) {
  if (request.process != ThreadName::kAll) device_.debug_process(static_cast<int>(request.process));
  device_.leave_stop();
  Run run{request, !request.host_packet.empty()};
  if (request.resumes_all && held_stop_) {
    std::string stop = *std::exchange(held_stop_, std::nullopt);
    if (const auto thread = thread_in(stop, "thread")) {
      static_cast<void>(host_.ask("Hg" + thread->text()));
    }
    return stop;
  }

  if (request.device_step && !run.host_is_due) {
    std::optional<DeviceControl::Access> access(std::in_place, device_);
    if (access->launch() && access->launch()->driver.step_over_breakpoint()) {
      access.reset();
      return reply_for({});
    }
  }
  if (!request.host_only_continues || !(request.resumes_all || request.device_thread))
    device_.end_visit();
  const bool only_host_steps = !request.resumes_all && !request.stepping_host_threads.empty();
  if (request.resumes_all || request.device_thread || !(only_host_steps || device_.has_launch())) {
    device_.resume(request.device_step);
  }
  if (!request.host_only_continues) start_host(run);
  std::string reply = wait(run);
  const std::string own_end = fmt::format(";process:{:x}", device_.debugged_process());
  if (!reply.starts_with('T') && reply.ends_with(own_end)) {
    device_.await_findings(reply.starts_with('X'));
  }
  send_notices();
  return reply;
}

std::string Execution::go_back(bool is_step, const ThreadName& selected) {
  device_.leave_stop();
  if (!is_step && device_.can_revisit()) device_.revisit();
  std::optional<DeviceControl::Access> access(std::in_place, device_);
  const ResumeRequest request{.device_thread = access->thread()};
  const ThreadName host =
      selected.is_virtual() ? ThreadName{selected.process, selected.process} : selected;
  std::string no_history = fmt::format("T05replaylog:begin;thread:{};", host.text());
  if (!request.device_thread || (is_step && !selected.is_virtual())) return no_history;
  const bool only_seems_to_move = is_step && access->launch()->driver.step_over_breakpoint(true);
  access.reset();
  if (only_seems_to_move) return reply_for({});
  device_.resume(is_step ? std::optional(ResumeRequest::Step{}) : std::nullopt, true);
  Run run{request};
  std::string reply = wait(run);
  send_notices();
  return reply == "N" ? no_history : reply;
}

void Execution::print(std::string_view text) {
  constexpr size_t kPieceBytes = 512;
  for (size_t at = 0; at < text.size(); at += kPieceBytes) {
    gdb_.send("O" + to_hex(text.substr(at, kPieceBytes)));
  }
}

void Execution::send_notices() {
  for (const std::string& notice : device_.take_notices()) print(notice);
}

std::string Execution::wait(Run& run) {
  for (;;) {
    if (gdb_.try_receive() == PacketStream::kInterrupt) {
      if (std::optional<std::string> reply = interrupt(run)) return std::move(*reply);
    }
    if (const std::optional<DeviceStop> stop = device_.take_stop())
      return report_device(run, *stop);
    send_notices();
    if (run.host_runs) {
      run.host_stop = host_.try_stop();
      run.host_runs = !run.host_stop;
    }
    if (run.host_stop && (!run.host_stop->starts_with('T') || !device_.will_settle())) {
      const std::optional<DeviceStop> stop = device_.halt();
      return stop && run.host_stop->starts_with('T') ? report_device(run, *stop) : *run.host_stop;
    }
    if (!device_.has_launch()) {
      // gdb had resumed the virtual thread alone, and it has gone.
      if (run.request.host_packet.empty()) return report_nothing_resumed(run);
      start_host(run);
    }

    std::array<pollfd, 3> sources = {{{gdb_.descriptor(), POLLIN},
                                      {device_.event_descriptor(), POLLIN},
                                      {run.host_runs ? host_.descriptor() : -1, POLLIN}}};
    const int timeout = run.host_is_due ? kHostDelayMilliseconds
                        : run.host_stop ? kSettlingPollMilliseconds
                                        : -1;
    if (poll(sources.data(), sources.size(), timeout) == 0) start_host(run);
  }
}

std::optional<std::string> Execution::interrupt(Run& run) {
  if (const std::optional<DeviceStop> stop = device_.halt()) return report_device(run, *stop);
  const bool may_report_device = run.request.resumes_all || run.request.device_thread;
  if (may_report_device && device_.has_launch()) {
    return report_device(run, {DeviceStop::Signal::Interrupt});
  }
  start_host(run);
  if (run.host_runs) host_.interrupt();
  // A program that blocks SIGINT runs on, and needs its device.
  if (may_report_device && !run.host_stop) device_.resume(std::nullopt);
  return std::nullopt;
}

void Execution::start_host(Run& run) {
  if (device_.is_revisiting() || !std::exchange(run.host_is_due, false)) return;
  host_.resume(run.request.host_packet);
  run.host_runs = true;
}

std::string Execution::report_device(Run& run, DeviceStop stop) {
  if (run.host_runs) run.host_stop = host_.halt(device_.debugged_process());
  if (run.host_stop && !run.host_stop->starts_with('T')) return *run.host_stop;
  if (run.host_stop && !can_be_dropped(*run.host_stop, run.request)) held_stop_ = run.host_stop;
  return reply_for(stop);
}

std::string Execution::report_nothing_resumed(Run& run) {
  const std::optional<DeviceStop> stop = device_.halt();
  return stop ? report_device(run, *stop) : "N";
}

std::string Execution::reply_for(DeviceStop stop) {
  const DeviceControl::Access access(device_);
  const std::optional<ThreadPicture> picture = access.picture();
  if (!picture) return "N";  // The process has just been killed.
  return fmt::format("T{:02x}{}07:{};10:{};thread:{};", static_cast<int>(stop.signal),
                     reason_for(stop), register_bytes(picture->stack_pointer()),
                     register_bytes(picture->pc()), access.thread()->text());
}

}  // namespace wg::debug
