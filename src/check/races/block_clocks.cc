#include "check/races/block_clocks.h"

#include <algorithm>
#include <utility>

namespace wg::check {

using engine::kAllLanes;
using engine::kLanes;
using engine::LaneMask;
using engine::SetBits;

namespace {

void learn_message(Message& message, const Message& other) {
  message.to_block.learn(other.to_block);
  message.to_device.learn(other.to_device);
}

Knowledge& part_of(Message& message, size_t extent) {
  return extent == static_cast<size_t>(Extent::Block) ? message.to_block : message.to_device;
}

}  // namespace

void BlockClocks::View::learn(const View& other) {
  known.learn(other.known);
  learn_message(seen, other.seen);
  learn_message(sent, other.sent);
}

bool BlockClocks::View::knows_the_same(const View& other) const {
  return known.is_copy_of(other.known) && seen.to_block.is_copy_of(other.seen.to_block) &&
         seen.to_device.is_copy_of(other.seen.to_device);
}

void BlockClocks::start(uint32_t block) {
  block_ = block;
  now_ = 1;
  last_barrier_ = 0;
  is_simple_ = true;
  forget_views();
  common_ = {};
  for (const uint32_t barrier : SetBits(std::exchange(used_barriers_, 0))) arrivals_[barrier] = {};
}

void BlockClocks::forget_views() {
  for (const uint32_t index : SetBits(std::exchange(used_warps_, 0))) {
    Warp& warp = warps_[index];
    for (const uint32_t lane : SetBits(std::exchange(warp.with_views, 0))) warp.views[lane] = {};
    warp.last_sync = 0;
    warp.has_split = false;
  }
}

bool BlockClocks::covers_warp(const Knowledge& knowledge, Epoch epoch) {
  return epoch.time < knowledge.of(Threads::all(epoch.block)) ||
         epoch.time < knowledge.of(Threads::warp(epoch.block, epoch.thread / kLanes));
}

bool BlockClocks::covers(const Knowledge& knowledge, Epoch epoch) {
  return !knowledge.empty() &&
         (epoch.time < knowledge.of(Threads::one(epoch.block, epoch.thread)) ||
          covers_warp(knowledge, epoch));
}

const BlockClocks::View* BlockClocks::find_view(uint32_t thread) const {
  const Warp& warp = warps_[thread / kLanes];
  return (warp.with_views >> thread % kLanes & 1) != 0 ? &warp.views[thread % kLanes] : nullptr;
}

BlockClocks::View& BlockClocks::view_of(uint32_t warp, uint32_t lane) {
  used_warps_ |= 1U << warp;
  warps_[warp].with_views |= 1U << lane;
  warps_[warp].views.resize(kLanes);
  return warps_[warp].views[lane];
}

bool BlockClocks::ordered(Epoch earlier, uint32_t thread) const {
  const Warp& warp = warps_[thread / kLanes];
  if (earlier.block == block_) {
    if (earlier.thread == thread || earlier.time < last_barrier_) return true;
    if (earlier.thread / kLanes == thread / kLanes &&
        (earlier.time < warp.last_sync ||
         (warp.has_split && earlier.time < warp.pairs[thread % kLanes][earlier.thread % kLanes]))) {
      return true;
    }
  }
  if (is_simple_) return false;
  const View* view = find_view(thread);
  return covers(common_.known, earlier) || (view != nullptr && covers(view->known, earlier));
}

bool BlockClocks::is_seen(Epoch earlier, uint32_t thread) const {
  const View* view = find_view(thread);
  return covers(common_.seen.to_device, earlier) ||
         (view != nullptr &&
          (covers(view->seen.to_block, earlier) || covers(view->seen.to_device, earlier)));
}

bool BlockClocks::is_known_to_any(Epoch earlier, uint32_t threads) const {
  for (uint32_t thread = 0; thread < threads; ++thread) {
    if (ordered(earlier, thread) || is_seen(earlier, thread)) return true;
  }
  return false;
}

void BlockClocks::add_lanes(Knowledge& knowledge, Lanes lanes, Time before) const {
  if (lanes.mask == kAllLanes) return knowledge.add(Threads::warp(block_, lanes.warp), before);
  for (const uint32_t lane : SetBits(lanes.mask)) {
    knowledge.add(Threads::one(block_, lanes.warp * kLanes + lane), before);
  }
}

BlockClocks::View BlockClocks::pool(Lanes lanes) const {
  const Warp& warp = warps_[lanes.warp];
  const LaneMask with_views = lanes.mask & warp.with_views;
  View pooled;
  for (const uint32_t lane : SetBits(with_views)) pooled.learn(warp.views[lane]);
  for (size_t extent = 0; extent < pooled.fenced_at.size(); ++extent) {
    for (LaneMask left = with_views; left != 0;) {
      const Time time = warp.views[std::countr_zero(left)].fenced_at[extent];
      LaneMask together = 0;
      for (const uint32_t lane : SetBits(left)) {
        together |= LaneMask{warp.views[lane].fenced_at[extent] == time} << lane;
      }
      if (time != 0) add_lanes(part_of(pooled.sent, extent), {lanes.warp, together}, time);
      left &= ~together;
    }
  }
  return pooled;
}

// The view holds all that the lanes' own did.
void BlockClocks::share(const View& view, Lanes lanes) {
  for (const uint32_t lane : SetBits(lanes.mask)) view_of(lanes.warp, lane) = view;
}

Knowledge BlockClocks::past_of(Lanes lanes, const Knowledge& known) const {
  const Warp& warp = warps_[lanes.warp];
  Knowledge past = known;
  past.learn(common_.known);
  past.add(Threads::all(block_), last_barrier_);
  past.add(Threads::warp(block_, lanes.warp), warp.last_sync);
  for (uint32_t earlier = 0; warp.has_split && earlier < kLanes; ++earlier) {
    Time time = 0;
    for (const uint32_t lane : SetBits(lanes.mask))
      time = std::max(time, warp.pairs[lane][earlier]);
    past.add(Threads::one(block_, lanes.warp * kLanes + earlier), time);
  }
  return past;
}

Knowledge BlockClocks::hand_over(uint32_t thread) {
  const View* view = find_view(thread);
  Knowledge past = past_of({thread / kLanes, 1U << thread % kLanes},
                           view != nullptr ? view->known : Knowledge());
  // A launch acquires, as a fence does: the child starts with nothing cached.
  past.learn(common_.seen.to_device);
  if (view != nullptr) {
    past.learn(view->seen.to_block);
    past.learn(view->seen.to_device);
  }
  tick();
  past.add(Threads::one(block_, thread), now_);
  return past;
}

void BlockClocks::on_full_barrier() {
  for (const uint32_t warp : SetBits(used_warps_)) {
    if (warps_[warp].with_views != 0) common_.learn(pool({warp, kAllLanes}));
  }
  // The barrier itself tells the block all that its threads had to say to one another.
  common_.seen.to_block = common_.sent.to_block = {};
  is_simple_ = common_.known.empty();
  forget_views();
  tick();
  last_barrier_ = now_;
}

void BlockClocks::on_arrival(uint32_t barrier, Lanes lanes) {
  View view = pool(lanes);
  view.known = past_of(lanes, view.known);
  add_lanes(view.known, lanes, now_ + 1);
  arrivals_[barrier].learn(view);
  used_barriers_ |= 1U << barrier;
}

void BlockClocks::on_partial_barrier(uint32_t barrier, uint32_t waiting_warps) {
  for (const uint32_t warp : SetBits(waiting_warps)) on_arrival(barrier, {warp, kAllLanes});
  const View view = std::exchange(arrivals_[barrier], {});
  for (const uint32_t warp : SetBits(waiting_warps)) share(view, {warp, kAllLanes});
  is_simple_ = false;
  tick();
}

void BlockClocks::on_warp_sync(Lanes lanes, bool is_whole_warp) {
  Warp& warp = warps_[lanes.warp];
  used_warps_ |= 1U << lanes.warp;
  if ((warp.with_views & lanes.mask) != 0) share(pool(lanes), lanes);
  tick();
  if (is_whole_warp) {
    warp.last_sync = now_;
    warp.has_split = false;
    return;
  }
  if (!std::exchange(warp.has_split, true)) warp.pairs.assign(kLanes, {});
  Row joined{};
  for (const uint32_t lane : SetBits(lanes.mask)) {
    for (uint32_t earlier = 0; earlier < kLanes; ++earlier) {
      joined[earlier] = std::max(joined[earlier], warp.pairs[lane][earlier]);
    }
  }
  for (const uint32_t lane : SetBits(lanes.mask)) joined[lane] = now_;
  for (const uint32_t lane : SetBits(lanes.mask)) warp.pairs[lane] = joined;
}

void BlockClocks::on_fence(Lanes lanes, Extent extent, bool acquires, bool releases) {
  // Neighbouring lanes mostly know the same, and then share the work and its result.
  View before;
  Knowledge known;
  Knowledge past;
  for (const uint32_t lane : SetBits(lanes.mask)) {
    View& view = view_of(lanes.warp, lane);
    const bool is_first = (lanes.mask & ((1U << lane) - 1)) == 0;
    if (is_first || warps_[lanes.warp].has_split || !view.knows_the_same(before)) {
      before = view;
      known = view.known;
      if (acquires) known.learn(view.seen.to_block);
      if (acquires && extent == Extent::Device) {
        known.learn(view.seen.to_device);
        known.learn(common_.seen.to_device);
      }
      if (releases) past = past_of({lanes.warp, 1U << lane}, known);
      is_simple_ &= known.empty();
    }
    view.known = known;
    for (size_t covered = 0; releases && covered <= static_cast<size_t>(extent); ++covered) {
      part_of(view.sent, covered) = past;
      view.fenced_at[covered] = now_ + 1;
    }
  }
}

Message BlockClocks::send(Lanes lanes, Extent extent, bool releases) {
  const View pooled = pool(lanes);
  Message message = pooled.sent;
  message.to_device.learn(common_.sent.to_device);
  if (releases) {
    message.to_block = past_of(lanes, pooled.known);
    add_lanes(message.to_block, lanes, now_ + 1);
    message.to_device = message.to_block;
  }
  if (extent == Extent::Block) message.to_device = {};
  return message;
}

void BlockClocks::receive(Lanes lanes, const Message& message, bool acquires) {
  View before;
  View after;
  for (const uint32_t lane : SetBits(lanes.mask)) {
    View& view = view_of(lanes.warp, lane);
    const bool is_first = (lanes.mask & ((1U << lane) - 1)) == 0;
    if (is_first || !view.knows_the_same(before)) {
      after = before = view;
      (acquires ? after.known : after.seen.to_block).learn(message.to_block);
      (acquires ? after.known : after.seen.to_device).learn(message.to_device);
    }
    if (view.knows_the_same(after)) continue;
    view.known = after.known;
    view.seen = after.seen;
  }
  is_simple_ &= !acquires;
}

}  // namespace wg::check
