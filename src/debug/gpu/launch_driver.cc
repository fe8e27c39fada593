#include "debug/gpu/launch_driver.h"

#include <algorithm>

namespace wg::debug {

using engine::ThreadId;
using Status = engine::Launch::Status;

namespace {

DeviceStop::Signal signal_of(engine::Fault::Kind kind) {
  using Kind = engine::Fault::Kind;
  switch (kind) {
    case Kind::Misaligned:
      return DeviceStop::Signal::Bus;
    case Kind::Trap:
    case Kind::Unsupported:
      return DeviceStop::Signal::Illegal;
    case Kind::Stopped:
    case Kind::Deadlock:
      return DeviceStop::Signal::Abort;
    default:
      return DeviceStop::Signal::Segmentation;
  }
}

}  // namespace

LaunchDriver::LaunchDriver(engine::Launch& launch, const CodeImage& image,
                           const Breakpoints& breakpoints, const DeviceMemory& memory,
                           Findings* findings)
    : launch_(launch),
      image_(image),
      breakpoints_(breakpoints),
      memory_(memory),
      passes_(launch.config().block.count(), launch.config().resident_blocks),
      watches_(launch, image, memory),
      timeline_(launch, *this, recounter_, passes_) {
  watches_.arm(breakpoints.watched);
  if (findings != nullptr) finding_stops_.emplace(*findings, launch);
}

void LaunchDriver::plan(std::optional<ResumeRequest::Step> step, bool is_backwards) {
  if (std::exchange(is_backwards_, is_backwards) != is_backwards) {
    hits_.clear();
    if (is_backwards) arrivals_.clear();
  }
  watches_.arm(breakpoints_.watched);
  halt_requested_ = is_at_finding_ = is_at_watchpoint_ = false;
  shown_at_breakpoint_ = shown_past_breakpoint_ = step_is_done_ = false;
  step_ = step;
  if (step) set_focus(shown_);
  // A breakpoint that is not the user's is where a `next` or a `finish` will end.
  const auto is_gdbs = [&](const auto& entry) { return !breakpoints_.sites.contains(entry.first); };
  in_step_command_ |=
      step || (has_live_focus() &&
               std::any_of(breakpoints_.inserted.begin(), breakpoints_.inserted.end(), is_gdbs));
}

bool LaunchDriver::step_over_breakpoint(bool is_backwards) {
  const std::optional<ThreadPicture> now = picture();
  if (!now || failed_ || shown_past_breakpoint_ || breakpoints_.inserted.contains(now->pc())) {
    return false;
  }
  const bool is_at_site = breakpoints_.sites.contains(now->pc());
  shown_past_breakpoint_ = is_backwards ? is_backwards_ && shown_at_breakpoint_ && is_at_site
                                        : shown_at_breakpoint_ || is_at_site;
  return shown_past_breakpoint_;
}

std::variant<DeviceStop, Status> LaunchDriver::advance() {
  try {
    return is_backwards_ ? go_back() : go_forwards();
  } catch (const Timeline::Diverged&) {
    if (has_finished_) {
      notice_ =
          "warpglass: that launch cannot be shown again, because memory that it read has been "
          "changed or freed.\n";
      return Status::Finished;
    }
    notice_ = "warpglass: the launch did not repeat itself, because " +
              std::string(timeline_.why_cut()) +
              ". It has now taken another course, and its history starts here.\n";
    arrivals_.clear();
    hits_.clear();
    failed_ = false;
    if (is_backwards_ && !launch_.has_failed() && show_live_thread())
      return DeviceStop{.at_beginning = true};
    is_backwards_ = false;
    return go_forwards();
  }
}

std::variant<DeviceStop, Status> LaunchDriver::go_forwards() {
  if (const std::optional<DeviceStop> stop = reach_entry()) return *stop;
  for (;;) {
    if (const std::optional<DeviceStop> stop = next_stop()) return *stop;
    if (halt_requested_ && paused_) return Status::Paused;
    paused_ = false;
    const Status status = timeline_.run();
    // The device pauses a launch to give others a turn.
    if (status != Status::Paused || !paused_) return status;
  }
}

std::optional<DeviceStop> LaunchDriver::next_watchpoint_stop() {
  std::erase_if(hits_, [](const WatchHit& hit) { return hit.lanes == 0; });
  if (hits_.empty()) return std::nullopt;
  WatchHit& hit = hits_.front();
  const Arrival lanes{0, hit.block, hit.warp, hit.lanes};
  shown_ = lanes.mask_of(focus_) != 0 ? *focus_ : lanes.thread(std::countr_zero(hit.lanes));
  hit.lanes &= ~lanes.mask_of(shown_);
  // gdb looks for that thread's breakpoints by itself.
  for (Arrival& arrival : arrivals_) arrival.lanes &= ~arrival.mask_of(shown_);
  step_is_done_ &= shown_ != focus_;
  is_at_watchpoint_ = true;
  return DeviceStop{.watched = hit};
}

bool LaunchDriver::takes_skip(Address pc) const {
  for (const Skip& skip : breakpoints_.skips) {
    if (skip.left == 0 || std::ranges::count(skip.addresses, pc) == 0) continue;
    --skip.left;
    return true;
  }
  return false;
}

std::optional<DeviceStop> LaunchDriver::next_finding_stop() {
  if (!finding_stops_ || is_backwards_ || timeline_.is_in_past()) return std::nullopt;
  while (std::optional<FindingStops::Stop> stop = finding_stops_->take()) {
    notice_ += stop->text;
    if (!is_alive(stop->thread)) continue;
    shown_ = stop->thread;
    finding_ = std::move(stop);
    is_at_finding_ = true;
    return DeviceStop{DeviceStop::Signal::None};
  }
  return std::nullopt;
}

bool LaunchDriver::aim_at_other_access() {
  seeks_other_access_ = finding_ && finding_->other;
  return seeks_other_access_;
}

std::optional<DeviceStop> LaunchDriver::next_stop() {
  if (const std::optional<DeviceStop> stop = next_finding_stop()) return stop;
  if (const std::optional<DeviceStop> stop = next_watchpoint_stop()) return stop;
  // The focus goes first, so that a step which ends at a breakpoint stays in its thread.
  for (const bool only_focus : {true, false}) {
    for (Arrival& arrival : arrivals_) {
      for (const uint32_t lane :
           engine::SetBits(only_focus ? arrival.mask_of(focus_) : arrival.lanes)) {
        if (!wants_stop(arrival.pc, *launch_.thread(arrival.thread(lane)))) continue;
        arrival.lanes &= ~(1U << lane);
        if (takes_skip(arrival.pc)) continue;
        shown_ = arrival.thread(lane);
        shown_at_breakpoint_ = true;
        return DeviceStop{.at_breakpoint = true};
      }
    }
  }
  if (!step_is_done_) return std::nullopt;
  shown_ = focus_;
  dismiss_focus(false);
  return DeviceStop{};
}

bool LaunchDriver::wants_stop(Address pc, const engine::ThreadView& thread) const {
  const auto inserted = breakpoints_.inserted.find(pc);
  if (inserted == breakpoints_.inserted.end()) return false;
  const auto found = breakpoints_.sites.find(pc);
  const bool is_users = found != breakpoints_.sites.end();
  // A breakpoint of gdb's own at the same address would be for the focus.
  const bool uses_ours =
      inserted->second.empty() && is_users && (thread.id() != focus_ || breakpoints_.is_continuing);
  const std::vector<std::string>& conditions =
      uses_ours ? found->second.conditions : inserted->second;
  if (thread.id() != focus_) {
    if (!is_users) return false;
    const BreakpointSite& site = found->second;
    using enum ShaderFocus::Verdict;
    const auto verdict =
        image_.linked() ? In : breakpoints_.shader_focus.judge(launch_, thread.id());
    if (verdict == Out) return false;
    if (verdict == In && site.unconditional && passes_.is_covered(pc, thread.id())) return false;
    // If gdb declined such a stop, it would go on with the step in the wrong thread.
    const bool gdb_decides = site.may_decline || (!site.unconditional && conditions.empty());
    if (gdb_decides && in_step_command_ && has_live_focus()) return false;
  }
  if (conditions.empty()) return true;
  const ThreadPicture subject(image_, launch_, thread, memory_);
  return std::any_of(conditions.begin(), conditions.end(), [&](const std::string& condition) {
    return evaluate_condition(condition, subject).value_or(true);
  });
}

LaunchDriver::Arrival LaunchDriver::count_arrival(const engine::WarpView& warp) {
  const Arrival here{image_.address_of(warp.place), warp.block(), warp.warp(), warp.lanes};
  last_run_ = here.thread(std::countr_zero(here.lanes));
  if (breakpoints_.sites.contains(here.pc) || (anchor_ && anchor_->pc == here.pc)) {
    passes_.arrive(here.pc, here.block, here.warp, here.lanes);
  }
  return here;
}

engine::Watcher::Action LaunchDriver::on_instruction(const engine::WarpView& warp) {
  const Arrival here = count_arrival(warp);
  ++instructions_;
  std::erase_if(arrivals_, [&](Arrival& old) {
    if (old.block == here.block && old.warp == here.warp) old.lanes &= ~here.lanes;
    return old.lanes == 0;
  });

  if (here.mask_of(focus_) != 0) follow_focus(warp, here.pc);
  const size_t earlier_hits = hits_.size();
  watches_.on_instruction(warp, hits_);
  paused_ = step_is_done_ || hits_.size() != earlier_hits || has_stop(here);
  if (finding_stops_ && !timeline_.is_in_past()) paused_ |= finding_stops_->on_instruction(warp);
  if (catching_up_) {
    paused_ |= has_caught_up(here, warp);
  } else if (halt_requested_.load(std::memory_order_relaxed)) {
    paused_ |= warp.place.instruction >= image_.prologue_end(*warp.place.function);
  }
  if (!paused_) return Action::Continue;
  arrivals_.push_back(here);
  return Action::Pause;
}

bool LaunchDriver::has_stop(const Arrival& arrival) const {
  if (!breakpoints_.inserted.contains(arrival.pc)) return false;
  for (const uint32_t lane : engine::SetBits(arrival.lanes)) {
    if (wants_stop(arrival.pc, *launch_.thread(arrival.thread(lane)))) return true;
  }
  return false;
}

void LaunchDriver::follow_focus(const engine::WarpView& warp, Address pc) {
  if (step_ && (pc < step_->begin || pc >= step_->end)) step_is_done_ = true;
  const ir::Function& function = *warp.place.function;
  if (warp.place.get().opcode != ir::Opcode::Return || function.results.empty()) return;
  const engine::ThreadView thread = warp.thread(focus_->lane());
  const ir::Variable& result = function.variables[function.results.front()];
  return_value_.resize(result.size);
  if (!thread.read(thread.frame_address(0) + result.offset, return_value_)) return_value_.clear();
}

void LaunchDriver::on_block_end(uint64_t block) {
  passes_.forget_block(block);
  if (finding_stops_ && !timeline_.is_in_past()) finding_stops_->on_block_end(block);
  std::erase_if(arrivals_, [&](const Arrival& arrival) { return arrival.block == block; });
}

bool LaunchDriver::is_alive(std::optional<ThreadId> thread) const {
  const auto view = thread ? launch_.thread(*thread) : std::nullopt;
  return view && view->state() != engine::ThreadView::State::Exited;
}

bool LaunchDriver::has_live_focus() const {
  return focus_ && launch_.block_state(focus_->block) == engine::Launch::BlockState::Resident &&
         is_alive(focus_);
}

void LaunchDriver::revisit() {
  has_finished_ = true;
  in_step_command_ = false;
  set_focus(std::nullopt);
  timeline_.revisit();
  first_writes_.note_end();
  watches_.arm(breakpoints_.watched);
  watched_before_visit_ = watches_.global_bytes();
}

bool LaunchDriver::is_read_only() const {
  return timeline_.is_in_past() && (has_ever_failed_ || has_finished_ || finding_stops_);
}

bool LaunchDriver::let_go() {
  timeline_.let_go();
  return !std::exchange(is_let_go_, true);
}

bool LaunchDriver::write(Address address, std::span<const std::byte> from) {
  if (!is_alive(shown_) || is_read_only()) return false;
  const auto change = [=, this, id = *shown_, bytes = std::vector(from.begin(), from.end())] {
    return ThreadPicture(image_, launch_, *launch_.thread(id), memory_).write(address, bytes);
  };
  const bool is_done = timeline_.edit(memory_.true_address(address), from.size(), change);
  watches_.arm(breakpoints_.watched);
  if (is_done) first_writes_.note(shown_->block, address, from.size(), timeline_.now() - 1);
  return is_done;
}

bool LaunchDriver::show_live_thread() {
  shown_ = has_live_focus() ? focus_ : is_alive(last_run_) ? last_run_ : std::nullopt;
  return shown_.has_value();
}

DeviceStop LaunchDriver::show_fault() {
  failed_ = has_ever_failed_ = true;
  shown_ = launch_.fault().thread;
  return {signal_of(launch_.fault().kind)};
}

std::optional<ThreadPicture> LaunchDriver::picture() {
  if (!is_alive(shown_)) return std::nullopt;
  ThreadPicture picture(image_, launch_, *launch_.thread(*shown_), memory_);
  if (failed_ || is_at_watchpoint_) picture.hide_calls_without_lines();
  if (is_at_finding_ && shown_ == finding_->thread) picture.move_back_to(finding_->place);
  if (shown_past_breakpoint_) picture.move_past_breakpoint();
  picture.set_return_value(return_value_, returns_object_);
  return picture;
}

void LaunchDriver::set_focus(std::optional<ThreadId> thread) {
  focus_ = shown_ = thread;
  timeline_.prefer(thread);
}

void LaunchDriver::note_seen(bool as_hit) {
  // One stop stands for all the lanes of an access.
  if (!hits_.empty() &&
      Arrival{0, hits_[0].block, hits_[0].warp, ~hits_[0].lanes}.mask_of(shown_) != 0) {
    hits_[0].lanes = 0;
  }
  set_focus(shown_);
  step_.reset();
  in_step_command_ = step_is_done_ = false;
  const std::optional<ThreadPicture> now = picture();
  if (!now || failed_) return;
  const Address pc = now->pc();
  const auto site = breakpoints_.sites.find(pc);
  // One stop stands for the whole warp.
  dismiss_focus(as_hit || site == breakpoints_.sites.end());
  if (!as_hit) return;
  if (site != breakpoints_.sites.end() && site->second.unconditional) passes_.cover(pc, *shown_);
  if (anchor_ && anchor_->pc != pc && !breakpoints_.sites.contains(anchor_->pc)) {
    passes_.forget_breakpoint(anchor_->pc);
  }
  anchor_ = {pc, passes_.count(pc, *shown_)};
}

void LaunchDriver::dismiss_focus(bool with_its_warp) {
  for (Arrival& arrival : arrivals_) {
    const engine::LaneMask own = arrival.mask_of(focus_);
    const bool is_its_warp = arrival.block == focus_->block && arrival.warp == focus_->warp() &&
                             arrival.pc == picture()->pc();
    arrival.lanes &= with_its_warp && is_its_warp ? 0 : ~own;
  }
  std::erase_if(arrivals_, [](const Arrival& arrival) { return arrival.lanes == 0; });
}

bool LaunchDriver::drop_lost_step() {
  if (!in_step_command_ || is_backwards_ || has_live_focus()) return false;
  in_step_command_ = false;
  step_.reset();
  return true;
}

void LaunchDriver::forget_site(Address pc) {
  if (!anchor_ || anchor_->pc != pc) return passes_.forget_breakpoint(pc);
  passes_.uncover(pc);
}

}  // namespace wg::debug
