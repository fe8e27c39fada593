#include "debug/gpu/watches.h"

#include <algorithm>
#include "engine/cluster.h"

namespace wg::debug {
namespace {

using engine::AccessKind;
using Kind = Watchpoint::Kind;

bool is_set_off_by(Kind kind, AccessKind access) {
  return kind == Kind::Access || access == AccessKind::Atomic ||
         (kind == Kind::Read) == (access == AccessKind::Read);
}

// The lanes for which the address means what it did for the thread that was shown.
engine::LaneMask concerned_lanes(const Watchpoint& point, const engine::WarpView& warp) {
  const ir::Space space = point.in_register ? ir::Space::Local : engine::space_of(point.address);
  if (space != ir::Space::Local) return engine::kAllLanes;
  if (point.owner.block != warp.block()) return 0;
  return point.owner.warp() == warp.warp() ? 1U << point.owner.lane() : 0;
}

// The register that holds the variable just now, and its frame. Nothing if there is none.
std::optional<std::pair<uint32_t, uint32_t>> home_of(const Watchpoint::Register& watched,
                                                     std::span<const RegisterHome> homes,
                                                     const engine::ThreadView& thread) {
  const std::vector<engine::CodePlace> stack = thread.stack();
  if (stack.size() <= watched.depth) return std::nullopt;
  const uint32_t frame = stack.size() - 1 - watched.depth;
  const auto [function, at] = stack[frame];
  for (const RegisterHome& home : homes) {
    if (function->id == watched.function->id && home.begin <= at && at < home.end)
      return {{frame, home.index}};
  }
  return std::nullopt;
}

void add(std::vector<WatchHit>& hits, const WatchHit& hit) {
  const auto same = std::ranges::find_if(hits, [&](const WatchHit& other) {
    return other.address == hit.address && other.kind == hit.kind && other.block == hit.block &&
           other.warp == hit.warp;
  });
  if (same == hits.end()) return hits.push_back(hit);
  if (hit.kind != Kind::Write) same->lanes |= hit.lanes;
}

}  // namespace

void Watches::arm(std::span<const Watchpoint> watchpoints) {
  ranges_.clear();
  registers_.clear();
  pending_.clear();
  new_arguments_.clear();
  for (const Watchpoint& point : watchpoints) {
    if (point.in_register) {
      arm_register(point);
    } else if (!Cell::at(point.address)) {
      ranges_.push_back({point, memory_.true_address(point.address)});
    } else if (!has_begun_ && memory_.last_argument(point.address) != point.argument) {
      new_arguments_.push_back(point);
    }
  }
}

void Watches::arm_register(const Watchpoint& point) {
  const auto [function, depth, index] = *point.in_register;
  auto [variables, is_new] = homes_.try_emplace({function, index});
  if (is_new && point.image == image_.id()) {
    if (const ptx::LinkedModule* linked = image_.linked()) {
      variables->second = homes_of_variables_in(*linked, *function, index);
    }
    if (variables->second.empty()) variables->second = {{{0, ~0U, index}}};
  }
  for (const std::vector<RegisterHome>& homes : variables->second) {
    InRegister& watched = registers_.emplace_back(point, homes);
    if (point.owner.block >= launch_.config().grid.count() ||
        point.owner.thread >= launch_.config().block.count() ||
        launch_.block_state(point.owner.block) != engine::Launch::BlockState::Resident) {
      continue;
    }
    const engine::ThreadView thread = *launch_.thread(point.owner);
    if (const auto home = home_of(*point.in_register, homes, thread)) {
      watched.value = thread.read_register(home->first, home->second);
    }
  }
}

void Watches::on_access(const engine::WarpView& warp, const engine::WarpAccess& access) {
  for (const auto& [point, watched] : ranges_) {
    if (!is_set_off_by(point.kind, access.kind)) continue;
    const engine::Located own = engine::locate(launch_.config(), point.owner.block, watched);
    const size_t first = pending_.size();
    for (const uint32_t lane : engine::SetBits(warp.executing & concerned_lanes(point, warp))) {
      const engine::Located touched =
          engine::locate(launch_.config(), warp.block(), access.addresses[lane]);
      if (touched.block != own.block) continue;
      const Address begin = own.address + (access.addresses[lane] - touched.address);
      const Address from = std::max(begin, access.addresses[lane]);
      const Address to = std::min(begin + point.size, access.addresses[lane] + access.size);
      // Of lanes that store to one place, the last has its way.
      if (point.kind == Kind::Write && access.kind == AccessKind::Write && from < to &&
          pending_.size() > first && pending_.back().address == from) {
        pending_.pop_back();
      }
      // Only a bulk copy takes more than one.
      Touch touch{{point.kind, point.address, warp.block(), warp.warp(), 1U << lane}, from};
      for (; touch.address < to; touch.address += touch.size) {
        touch.size = std::min<uint64_t>(to - touch.address, touch.before.size());
        if (warp.thread(lane).read(touch.address, std::span(touch.before).first(touch.size))) {
          pending_.push_back(touch);
        }
      }
    }
  }
}

std::string Watches::global_bytes() const {
  std::string all;
  for (const auto& [point, begin] : ranges_) {
    std::string bytes(std::min<uint64_t>(point.size, 1 << 20), '\0');
    if (memory_.read(begin, std::as_writable_bytes(std::span(bytes)), nullptr)) all += bytes;
  }
  return all;
}

bool Watches::has_changed(const Touch& touch) const {
  const WatchHit& hit = touch.hit;
  const auto thread =
      launch_.thread({hit.block, hit.warp * engine::kLanes + std::countr_zero(hit.lanes)});
  auto after = touch.before;
  return thread && thread->read(touch.address, std::span(after).first(touch.size)) &&
         after != touch.before;
}

void Watches::collect(const engine::WarpView& warp, std::vector<WatchHit>& hits) {
  for (const Touch& touch : pending_) {
    if (touch.hit.kind != Kind::Write || has_changed(touch)) add(hits, touch.hit);
  }
  pending_.clear();
  for (InRegister& watched : registers_) follow(watched, warp, hits);

  // gdb has to work out its expression anew.
  if (new_arguments_.empty() || warp.place.instruction < image_.prologue_end(*warp.place.function))
    return;
  for (const Watchpoint& point : new_arguments_) {
    add(hits, {point.kind, point.address, warp.block(), warp.warp(), warp.lanes & -warp.lanes});
  }
  new_arguments_.clear();
  has_begun_ = true;
}

void Watches::follow(InRegister& watched, const engine::WarpView& warp,
                     std::vector<WatchHit>& hits) {
  const Watchpoint& point = watched.point;
  const engine::LaneMask lane = warp.lanes & concerned_lanes(point, warp);
  if (lane == 0 || warp.place.function->id != point.in_register->function->id) return;
  const engine::ThreadView thread = warp.thread(point.owner.lane());
  const auto home = home_of(*point.in_register, watched.homes, thread);
  if (!home || home->first != 0) return;
  const WatchHit hit{point.kind, point.address, warp.block(), warp.warp(), lane};
  const uint64_t value = thread.read_register(0, home->second);
  const std::optional<uint64_t> before = std::exchange(watched.value, value);
  if (point.kind != Kind::Read && before != value) add(hits, hit);

  const auto is_it = [&](const ir::Operand& source) {
    return source.is_register() && source.index == home->second;
  };
  // A move only hands the variable on to its next register.
  const ir::Instruction& next = warp.place.get();
  const bool hands_on =
      next.opcode == ir::Opcode::Move && next.results[0].is_register() &&
      std::ranges::count(watched.homes, next.results[0].index, &RegisterHome::index) != 0;
  if (point.kind != Kind::Write && !hands_on && std::ranges::any_of(next.sources, is_it))
    pending_.push_back({hit});
}

}  // namespace wg::debug
