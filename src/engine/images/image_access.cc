#include "engine/images/image_access.h"

#include "engine/images/flat_warp.h"

namespace wg::engine {
namespace {

// A buffer's border is zero, so one that asks for a border expects reads past its ends.
bool is_past_buffer(const ImageOperands& operands, const Footprint& footprint) {
  return footprint.count == 0 && operands.image().is_buffer &&
         operands.sampler().wrap[0] != ir::Wrap::Border;
}

bool is_outside_surface(const ImageOperands& operands, const Op* op) {
  return op->instruction->opcode == ir::Opcode::TexelAddress &&
         operands.form.outside == ir::Outside::Fault && !operands.texel_address();
}

void add(GangAccess& access, const Piece& piece) {
  access.size = piece.size;
  if (access.count != 0) {
    Piece& last = access.storage[access.count - 1];
    const uint64_t stride = last.lanes == 1 ? piece.address - last.address : last.stride;
    if (last.warp == piece.warp && last.lane + last.lanes == piece.lane &&
        last.size == piece.size && (stride == 0 || stride == piece.size) &&
        piece.address == last.address + stride * last.lanes &&
        piece.data == last.data + stride * last.lanes) {
      last.stride = stride;
      ++last.lanes;
      return;
    }
  }
  access.storage[access.count++] = piece;
}

class TapCutter {
 public:
  TapCutter(Executor& executor, std::vector<GangAccess>& room) : executor_(executor), room_(room) {
    open(1);
  }

  // False, with nothing added, if a texel is not in live memory.
  bool add_lane(uint8_t warp, uint8_t lane, const Footprint& footprint, uint8_t size) {
    for (const Tap& tap : footprint.taps()) {
      if (tap.address != Tap::kBorder && find(tap.address, size) == nullptr) return false;
    }
    open(footprint.count);
    for (uint32_t i = 0; i < footprint.count; ++i) {
      const Address address = footprint.storage[i].address;
      if (address != Tap::kBorder)
        add(room_[i], {address, find(address, size), warp, lane, 1, size});
    }
    return true;
  }

  [[nodiscard]] std::span<const GangAccess> accesses() const { return {room_.data(), count_}; }

 private:
  std::byte* find(Address address, uint32_t size) {
    if (!holds(span_, address, size)) {
      span_ = space_of(address) == ir::Space::Global ? executor_.span_at(address) : Span{};
    }
    const bool is_good = holds(span_, address, size) && (address & (size - 1)) == 0;
    return is_good ? span_.data + (address - span_.base) : nullptr;
  }

  void open(size_t count) {
    if (room_.size() < count) room_.resize(count);
    for (; count_ < count; ++count_) {
      room_[count_].count = 0;
      room_[count_].strays = {};
    }
  }

  Executor& executor_;
  std::vector<GangAccess>& room_;
  size_t count_ = 0;
  Span span_;
};

}  // namespace

std::span<const GangAccess> describe_texels(Cursor& cursor, const Op* op,
                                            std::vector<GangAccess>& room) {
  ImageOperands operands(cursor, op);
  TapCutter cutter(*cursor.executor, room);
  Footprint footprint;
  const bool samples = op->instruction->opcode == ir::Opcode::Sample;
  FlatWarp flat;
  const auto add_lane = [&](uint32_t warp, uint32_t lane, bool is_flat) {
    if (is_flat) {
      flat.find_footprint(lane, footprint);
    } else if (!operands.choose(warp, lane)) {
      return false;
    } else if (samples) {
      find_footprint(operands.image(), operands.sampler(), operands.lookup(), footprint);
    } else {
      return !is_outside_surface(operands, op);
    }
    return !is_past_buffer(operands, footprint) &&
           cutter.add_lane(warp, lane, footprint, operands.access_bytes());
  };
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    const bool is_flat =
        samples && flat.prepare(operands, *cursor.executor, warp, cursor.active[warp]);
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      if (!add_lane(warp, lane, is_flat)) room[0].strays[warp] |= 1U << lane;
    }
  }
  return cutter.accesses();
}

Fault fault_of_texel(Cursor& cursor, const Op* op, uint32_t warp, uint32_t lane) {
  ImageOperands operands(cursor, op);
  if (!operands.choose(warp, lane)) return operands.bad_handle();
  if (op->instruction->opcode != ir::Opcode::Sample) return operands.outside_image();
  Footprint footprint;
  find_footprint(operands.image(), operands.sampler(), operands.lookup(), footprint);
  const uint32_t size = operands.access_bytes();
  for (const Tap& tap : footprint.taps()) {
    const bool is_inside = holds(cursor.executor->span_at(tap.address), tap.address, size);
    if (tap.address == Tap::kBorder || (is_inside && tap.address % size == 0)) continue;
    return {.kind = is_inside ? Fault::Kind::Misaligned : Fault::Kind::OutOfBounds,
            .access = Fault::Access{AccessKind::Read, tap.address, size,
                                    cursor.executor->launch.objects.nearest(tap.address)}};
  }
  return operands.outside_image();
}

void announce_texels(Cursor& cursor, const Op* op) {
  Executor& executor = *cursor.executor;
  WarpView view(executor.launch, executor.block(), executor.gang().first_warp,
                executor.frame_index());
  view.place = {executor.frame().code->function, op->origin};
  view.lanes = cursor.active[0];
  thread_local std::vector<GangAccess> room;
  for (const GangAccess& taps : describe_texels(cursor, op, room)) {
    WarpAccess access{AccessKind::Read, taps.size};
    view.executing = 0;
    for (const Piece& piece : taps.pieces()) {
      view.executing |= piece.mask();
      for (uint32_t i = 0; i < piece.lanes; ++i) {
        access.addresses[piece.lane + i] = piece.address + uint64_t{i} * piece.stride;
      }
    }
    if (view.executing == 0) continue;
    executor.while_visible(op, [&] {
      executor.watcher->on_access(view, access);
      return true;
    });
  }
}

}  // namespace wg::engine
