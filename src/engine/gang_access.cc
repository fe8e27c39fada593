#include "engine/gang_access.h"

#include <utility>

#include "engine/effects/addressing.h"
#include "engine/effects/effects.h"
#include "engine/effects/lane_memory.h"

namespace wg::engine {
namespace {

// Bit n tells how lane n's value stands to that of lane n - 1.
struct Neighbours {
  LaneMask same = 0;
  LaneMask next = 0;  // It is one step further.
};

template <typename Lane>
[[gnu::always_inline]] inline Neighbours compare_lanes(const Lane* values, Lane step) {
  constexpr Lane kHalf = kLanes / 2;
  Lane same = 0;
  Lane next = 0;
  // The two halves share a lane, which makes each a whole number of vectors.
  for (Lane lane = 0; lane < kHalf; ++lane) {
    const Lane low = values[lane + 1] - values[lane];
    const Lane high = values[lane + kHalf] - values[lane + kHalf - 1];
    same |= (Lane{low == 0} << 1 | Lane{high == 0} << kHalf) << lane;
    next |= (Lane{low == step} << 1 | Lane{high == step} << kHalf) << lane;
  }
  return {static_cast<LaneMask>(same), static_cast<LaneMask>(next)};
}

[[gnu::target_clones("avx512f", "avx2", "default")]] Neighbours compare(const uint32_t* values,
                                                                        uint32_t step) {
  return compare_lanes(values, step);
}

[[gnu::target_clones("avx512f", "avx2", "default")]] Neighbours compare(const uint64_t* values,
                                                                        uint64_t step) {
  return compare_lanes(values, step);
}

// Whether each of the rows after the first is the first plus some number. The stride is in lanes.
template <typename Lane>
[[gnu::always_inline]] inline bool rows_are_alike(const Lane* first, size_t stride, uint32_t rows) {
  std::array<Lane, kLanes> wrong{};
  for (const Lane* row = first + stride; --rows != 0; row += stride) {
    const Lane distance = row[0] - first[0];
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      wrong[lane] |= row[lane] - first[lane] - distance;
  }
  Lane any = 0;
  for (const Lane each : wrong) any |= each;
  return any == 0;
}

[[gnu::target_clones("avx512f", "avx2", "default")]] bool are_alike(const uint32_t* first,
                                                                    size_t stride, uint32_t rows) {
  return rows_are_alike(first, stride, rows);
}

[[gnu::target_clones("avx512f", "avx2", "default")]] bool are_alike(const uint64_t* first,
                                                                    size_t stride, uint32_t rows) {
  return rows_are_alike(first, stride, rows);
}

// How many lanes from that one on are joined by `links`.
uint32_t run_length(LaneMask links, uint32_t lane) {
  return 1 + std::countr_one(static_cast<LaneMask>(uint64_t{links} >> (lane + 1)));
}

void reset(GangAccess& access, AccessKind kind, uint32_t size) {
  access.kind = kind;
  access.size = size;
  access.is_in_frame = false;
  access.which = 0;
  access.strays = {};
  access.is_in_one_object = false;
  access.count = 0;
}

class Cutter {
 public:
  Cutter(Cursor& cursor, const Op* op, GangAccess& access)
      : cursor_(cursor),
        executor_(*cursor.executor),
        addresses_(cursor, op, access.which),
        form_(Addressing::unpack(op->details[access.which])),
        access_(access),
        used_bytes_(access.size - unused_tail(op)) {}

  // The cursor's lanes of those warps.
  void cut(uint32_t first, uint32_t end) {
    if (addresses_.has_long_lanes()) return cut_rows<uint64_t>(first, end);
    if (form_.lanes == Addressing::Lanes::Signed) return cut_rows<int32_t>(first, end);
    cut_rows<uint32_t>(first, end);
  }

  [[nodiscard]] bool has_met_one_object() const { return spans_ == 1 && access_.count != 0; }

  void add_lane(uint32_t warp, uint32_t lane, uint32_t size) {
    const Address address = addresses_.at(warp, lane);
    if (!holds(span_, address, size)) span_ = span_at(address);
    if (!holds(span_, address, size)) size = std::min(size, used_bytes_);
    if ((address & (access_.size - 1)) != 0 || !holds(span_, address, size)) {
      access_.strays[warp] |= 1U << lane;
      return;
    }
    access_.storage[access_.count++] = {
        address,
        span_.data == nullptr ? nullptr : span_.data + (address - span_.base),
        static_cast<uint8_t>(warp),
        static_cast<uint8_t>(lane),
        1,
        static_cast<uint8_t>(size)};
  }

 private:
  [[nodiscard]] Span span_at(Address address) {
    ++spans_;
    if (space_of(address) == ir::Space::Local && can_reach(form_.space, address)) {
      return {kLocalWindow + kWindowOrigin, executor_.frame().stack_top};
    }
    return usable_span(executor_, address, access_.kind, form_.space);
  }

  template <typename Lane>
  void cut_rows(uint32_t warp, uint32_t end) {
    const Lane* values = addresses_.row<Lane>(warp);
    const size_t stride = addresses_.stride() / sizeof(Lane);
    const size_t before = access_.count;
    cut_row(warp, cursor_.active[warp], values);
    const bool may_repeat = cursor_.dense && end - warp > 1 && before == 0 &&
                            has_met_one_object() && access_.strays[warp] == 0;
    const uint32_t done = may_repeat ? repeat_first(values, stride, end - warp) : 1;
    for (warp += done, values += done * stride; warp < end; ++warp, values += stride)
      cut_row(warp, cursor_.active[warp], values);
  }

  // Warps mostly make the first one's pattern somewhere else, and then they have its pieces.
  // Returns how many of the rows are done, with the first.
  template <typename Lane>
  uint32_t repeat_first(const Lane* first, size_t stride, uint32_t rows) {
    const auto* bits = reinterpret_cast<const std::make_unsigned_t<Lane>*>(first);
    if (bits[stride + kLanes - 1] - bits[stride] != bits[kLanes - 1] - bits[0] ||
        !are_alike(bits, stride, rows)) {
      return 1;
    }
    const std::span<const Piece> pattern = access_.pieces();
    const uint32_t size = access_.size;
    const uint32_t shift = form_.shift;
    Address low = ~Address{0};
    Address high = 0;  // Where the last lane starts.
    for (const Piece& piece : pattern) {
      low = std::min(low, piece.address);
      high = std::max(high, piece.address + piece.bytes() - piece.size);
    }
    const int64_t lowest = static_cast<int64_t>(low - addresses_.origin()) >> shift;
    const int64_t highest = static_cast<int64_t>(high - addresses_.origin()) >> shift;
    const Span span = span_;
    Piece* out = access_.storage.data() + pattern.size();
    uint32_t row = 1;
    for (; row < rows; ++row) {
      const auto steps = static_cast<int64_t>(static_cast<Address>(first[row * stride]) -
                                              static_cast<Address>(first[0]));
      const Address distance = static_cast<Address>(steps) << shift;
      // Indices that wrap round look like the pattern, and are not.
      const bool wraps = sizeof(Lane) == 4 && !(std::in_range<Lane>(lowest + steps) &&
                                                std::in_range<Lane>(highest + steps));
      if (wraps || (distance & (size - 1)) != 0 || !holds(span, low + distance, high - low + size))
        break;
      for (const Piece& piece : pattern) {
        *out = piece;
        out->address = piece.address + distance;
        out->data = span.data == nullptr ? nullptr : piece.data + static_cast<int64_t>(distance);
        out->warp = piece.warp + row;
        out++->size = size;
      }
    }
    access_.count = out - access_.storage.data();
    return row;
  }

  template <typename Lane>
  void cut_row(uint32_t warp, LaneMask lanes, const Lane* values) {
    if (lanes == 0) return;
    Neighbours links;
    if (const LaneMask pairs = lanes & lanes << 1; pairs != 0) {
      const uint32_t step = access_.size >> form_.shift;
      links = compare(reinterpret_cast<const std::make_unsigned_t<Lane>*>(values), step);
      links.same &= pairs;
      links.next &= step == 0 ? 0 : pairs;
    }
    while ((lanes = cut_in_span(warp, lanes, values, links)) != 0) {
      const uint32_t lane = std::countr_zero(lanes);
      const Address address = addresses_.at(warp, lane);
      if (!holds(span_, address, 1)) {
        span_ = span_at(address);
        if (holds(span_, address, 1)) lanes = cut_in_span(warp, lanes, values, links);
        if (lanes == 0) return;
      }
      add_lane(warp, std::countr_zero(lanes), access_.size);
      lanes &= lanes - 1;
    }
  }

  // Stops at the first piece that is not inside the span, and returns the lanes from there on.
  template <typename Lane>
  LaneMask cut_in_span(uint32_t warp, LaneMask lanes, const Lane* values, const Neighbours links) {
    const Span span = span_;
    const uint32_t size = access_.size;
    const uint32_t shift = form_.shift;
    const Address origin = addresses_.origin();
    const LaneMask linked = (links.same | links.next) >> 1;
    Piece* out = access_.storage.data() + access_.count;
    while (lanes != 0) {
      const uint32_t lane = std::countr_zero(lanes);
      const Address address = origin + (static_cast<Address>(values[lane]) << shift);
      uint32_t count = 1;
      uint32_t stride = 0;
      if ((linked >> lane & 1) != 0) {
        stride = (links.next >> lane & 2) != 0 ? size : 0;
        count = run_length(stride != 0 ? links.next : links.same, lane);
        // Indices that wrap round look like neighbours, and are not.
        if (values[lane + count - 1] < values[lane]) break;
      }
      if ((address & (size - 1)) != 0 || !holds(span, address, size + stride * (count - 1))) break;
      *out++ = {address,
                span.data == nullptr ? nullptr : span.data + (address - span.base),
                static_cast<uint8_t>(warp),
                static_cast<uint8_t>(lane),
                static_cast<uint8_t>(count),
                static_cast<uint8_t>(size),
                static_cast<uint8_t>(stride)};
      lanes &= static_cast<LaneMask>(uint64_t{kAllLanes} << (lane + count));
    }
    access_.count = out - access_.storage.data();
    return lanes;
  }

  const Cursor& cursor_;
  Executor& executor_;
  Addresses addresses_;
  Addressing form_;
  GangAccess& access_;
  uint32_t used_bytes_;
  Span span_;
  uint32_t spans_ = 0;  // How many times it has looked for one.
};

void cut_all(Cursor& cursor, const Op* op, GangAccess& access) {
  Cutter cutter(cursor, op, access);
  cutter.cut(cursor.first, cursor.end);
  access.is_in_one_object = cutter.has_met_one_object();
}

void cut_in_frame(const Cursor& cursor, const Op* op, GangAccess& access) {
  access.is_in_frame = true;
  const Address address =
      kLocalWindow + kWindowOrigin + cursor.executor->frame().stack_base + op->details[0];
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (LaneMask lanes = cursor.active[warp]; lanes != 0;) {
      const uint32_t lane = std::countr_zero(lanes);
      Piece& piece = access.storage[access.count++];
      piece = {address,
               nullptr,
               static_cast<uint8_t>(warp),
               static_cast<uint8_t>(lane),
               static_cast<uint8_t>(run_length(lanes, lane)),
               static_cast<uint8_t>(access.size)};
      lanes &= ~piece.mask();
    }
  }
}

void cut_copy(Cursor& cursor, const Op* op, GangAccess& read, GangAccess& write) {
  const uint32_t size = *cursor.row<uint32_t>(op->slots[CopySlots::kSize], 0);
  reset(read, AccessKind::Read, size);
  read.which = 1;
  Cutter cutter(cursor, op, read);
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    const uint32_t* counts = cursor.row<uint32_t>(op->slots[CopySlots::kBytesToRead], warp);
    const LaneMask lanes = cursor.active[warp];
    bool is_short = false;
    for (const uint32_t lane : SetBits(lanes)) is_short |= counts[lane] < size;
    if (!is_short) cutter.cut(warp, warp + 1);
    for (const uint32_t lane : SetBits(is_short ? lanes : 0)) {
      if (counts[lane] != 0) cutter.add_lane(warp, lane, std::min(counts[lane], size));
    }
  }
  reset(write, AccessKind::Write, size);
  cut_all(cursor, op, write);
}

}  // namespace

size_t describe_accesses(Cursor& cursor, const Op* op, std::span<GangAccess, 2> accesses) {
  const ir::Instruction& instruction = *op->instruction;
  if (instruction.opcode == ir::Opcode::CopyAsync) {
    cut_copy(cursor, op, accesses[0], accesses[1]);
    return 2;
  }
  GangAccess& access = accesses[0];
  const bool is_load = instruction.opcode == ir::Opcode::Load;
  const bool is_transfer = is_load || instruction.opcode == ir::Opcode::Store;
  const bool is_in_frame = is_transfer && (op->details[1] & kInFrame) != 0;
  if (is_transfer) {
    const size_t elements =
        is_load ? instruction.results.size() : instruction.sources.size() - (is_in_frame ? 0 : 2);
    reset(access, is_load ? AccessKind::Read : AccessKind::Write,
          ir::bytes_of(instruction.type) * elements);
  } else {
    const bool is_atomic = instruction.opcode == ir::Opcode::Atomic;
    reset(access, AccessKind::Atomic,
          is_atomic ? ir::bytes_of(instruction.type) : sizeof(uint64_t));
  }
  is_in_frame ? cut_in_frame(cursor, op, access) : cut_all(cursor, op, access);
  return 1;
}

}  // namespace wg::engine
