// Reverse execution. The history is searched one stretch at a time, from the newest, for the last
// moment at which gdb wants a stop.

#include <algorithm>
#include <deque>

#include "debug/gpu/launch_driver.h"
#include "engine/cluster.h"

namespace wg::debug {

struct LaunchDriver::Landing {
  enum class Why : uint8_t {
    Step,
    Breakpoint,
    Watchpoint,
    ThreadStart,
    Beginning,
    OtherAccess,
    Write
  };

  Time time = 0;
  Why why = Why::Step;
  Arrival arrival;
  std::vector<WatchHit> hits;
};

// Hears one stretch after another.
class LaunchDriver::Search final : public engine::Watcher {
 public:
  explicit Search(LaunchDriver& driver) : driver_(driver), start_(driver.timeline_.now()) {
    if (!driver.step_) sought_ = driver.breakpoints_.sought_write;
    if (!driver.has_live_focus()) return;
    standing_at_ = driver.image_.address_of(driver.launch_.thread(*driver.focus_)->stack().front());
  }

  void begin_stretch() {
    driver_.watches_.arm(driver_.breakpoints_.watched);
    found_.clear();
    own_last_.reset();
    earliest.reset();
  }

  // The last landing in the stretch that has just been heard.
  std::optional<Landing> end_stretch() {
    // The focus was last announced where it still stands, which is no way back.
    if (own_last_ && std::exchange(standing_at_, 0) == own_last_->second) {
      std::erase_if(found_, [&](const Landing& each) {
        return each.time == own_last_->first && each.why <= Landing::Why::Breakpoint;
      });
    }
    return found_.empty() ? std::nullopt : std::optional(found_.back());
  }

  void on_access(const engine::WarpView& warp, const engine::WarpAccess& access) override {
    if (sought_) return look_for_write(warp, access);
    if (!driver_.seeks_other_access_) return driver_.watches_.on_access(warp, access);
    if (driver_.finding_->other->is(warp, access))
      found_ = {{driver_.timeline_.now(), Landing::Why::OtherAccess}};
  }

  Action on_instruction(const engine::WarpView& warp) override {
    const Time now = driver_.timeline_.now();
    const Arrival here = driver_.count_arrival(warp);
    if (driver_.seeks_other_access_) return Action::Continue;
    std::vector<WatchHit> hits;
    driver_.watches_.on_instruction(warp, hits);
    // Going back, a watchpoint stops where its instruction is yet to run.
    if (!hits.empty() && !sought_) add({now - 1, Landing::Why::Watchpoint, {}, std::move(hits)});

    const bool is_kernel = warp.place.function == &driver_.launch_.kernel().entry();
    const bool is_own = here.mask_of(driver_.focus_) != 0;
    if (is_own) own_last_ = {now, here.pc};
    if (is_own && driver_.step_ && is_kernel && warp.place.instruction == 0) {
      add({now, Landing::Why::ThreadStart});
    }
    // A thread has no arguments yet in there.
    if (is_kernel && warp.place.instruction < driver_.image_.prologue_end(*warp.place.function)) {
      return Action::Continue;
    }
    if (!earliest) earliest = {now, Landing::Why::Beginning, here};
    if (is_own && driver_.step_) {
      add({now, Landing::Why::Step, here});
    } else if (!sought_ && driver_.has_stop(here)) {
      add({now, Landing::Why::Breakpoint, here});
    }
    return Action::Continue;
  }

  std::optional<Landing> earliest;

 private:
  // Of lanes that store to one place, the last has its way.
  void look_for_write(const engine::WarpView& warp, const engine::WarpAccess& access) {
    if (access.kind == engine::AccessKind::Read) return;
    const engine::LaunchConfig& config = driver_.launch_.config();
    const engine::Located sought = engine::locate(config, sought_->owner.block, sought_->address);
    Arrival writer{0, warp.block(), warp.warp()};
    for (const uint32_t lane : engine::SetBits(warp.executing)) {
      const auto [block, address] = engine::locate(config, warp.block(), access.addresses[lane]);
      if (block == sought.block && address < sought.address + sought_->size &&
          sought.address < address + access.size) {
        writer.lanes = 1U << lane;
      }
    }
    if (writer.lanes != 0) add({driver_.timeline_.now(), Landing::Why::Write, writer});
  }

  void add(Landing landing) {
    constexpr size_t kKept = 4;  // end_stretch() may take some out.
    const bool moves = landing.why != Landing::Why::ThreadStart;
    if (moves && (landing.time >= start_ || landing.time <= driver_.timeline_.beginning())) return;
    found_.push_back(std::move(landing));
    if (found_.size() > kKept) found_.pop_front();
  }

  LaunchDriver& driver_;
  const Time start_;
  std::optional<Watchpoint> sought_;
  Address standing_at_ = 0;
  std::optional<std::pair<Time, Address>> own_last_;
  std::deque<Landing> found_;
};

std::variant<DeviceStop, engine::Launch::Status> LaunchDriver::go_back() {
  // gdb has declined a stop, and other lanes stand there too.
  const bool seeks_write = !step_ && breakpoints_.sought_write;
  if (!step_ && !seeks_write) {
    if (const std::optional<DeviceStop> stop = next_stop()) return *stop;
  }
  const Time start = timeline_.now();
  if (start <= timeline_.beginning()) {
    seeks_other_access_ = false;
    return tell_of_beginning();
  }
  const bool was_in_thread = has_live_focus() && !failed_;
  Search search(*this);
  std::optional<Landing> landing;
  for (Time until = start; !landing && until > timeline_.beginning();) {
    if (halt_requested_) {
      land({until, Landing::Why::Beginning});
      return engine::Launch::Status::Paused;
    }
    until = timeline_.review(until, search, [&] { search.begin_stretch(); });
    landing = search.end_stretch();
    // The first stretch of a visit leaves memory as the launch did.
    if (const auto before = std::exchange(watched_before_visit_, std::nullopt);
        before && before != watches_.global_bytes()) {
      notice_ +=
          "warpglass: the host or a copy has changed a watched value since this launch ended.\n";
    }
  }
  if (landing && landing->time <= timeline_.beginning() && seeks_other_access_) landing.reset();
  if (!landing && seeks_write) {
    notice_ += "warpglass: no thread of this launch had written there.\n";
  }
  if (!landing && !step_ && !(seeks_write && was_in_thread)) landing = search.earliest;
  const bool is_at_thread_start = landing && landing->why == Landing::Why::ThreadStart;
  if (!landing || is_at_thread_start) landing = {start, Landing::Why::Beginning};
  land(*landing);
  if (landing->why == Landing::Why::OtherAccess) {
    shown_ = finding_->other->thread;
    return DeviceStop{DeviceStop::Signal::None};
  }
  if (landing->why == Landing::Why::Write) {
    shown_ = landing->arrival.thread(std::countr_zero(landing->arrival.lanes));
    return DeviceStop{DeviceStop::Signal::None};
  }
  if (landing->why != Landing::Why::Beginning) {
    if (const std::optional<DeviceStop> stop = next_stop()) return *stop;
  }
  const Arrival& here = landing->arrival;
  if (here.lanes != 0) shown_ = here.mask_of(focus_) != 0 ? focus_ : last_run_;
  if (!is_at_thread_start) return tell_of_beginning();
  return DeviceStop{.at_beginning = true};
}

void LaunchDriver::land(const Landing& landing) {
  timeline_.go_to(landing.time);
  first_writes_.go_back_to(landing.time);
  failed_ = seeks_other_access_ = false;
  anchor_.reset();
  return_value_.clear();
  arrivals_.clear();
  if (landing.why <= Landing::Why::Breakpoint) arrivals_.push_back(landing.arrival);
  hits_ = landing.hits;
  step_is_done_ = landing.why == Landing::Why::Step;
}

DeviceStop LaunchDriver::tell_of_beginning() {
  if (!timeline_.why_cut().empty()) {
    notice_ += "warpglass: the history goes back no further, because " +
               std::string(timeline_.why_cut()) + ".\n";
  }
  return {.at_beginning = true};
}

}  // namespace wg::debug
