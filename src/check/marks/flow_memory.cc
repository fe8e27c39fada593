// Marks that pass through memory.
#include "check/marks/flow.h"
#include "check/marks/operands.h"
#include "engine/effects/addressing.h"
#include "engine/images/image_operands.h"

namespace wg::check {
namespace {

using engine::Address;
using engine::GangAccess;
using engine::SetBits;
using ir::Combine;
using ir::Opcode;

enum AtomicSlots : uint8_t { kOld, kB = 3, kC };

void spread(Mark mark, std::span<ByteMark> bytes) {
  for (ByteMark& byte : bytes) {
    const auto bits = static_cast<uint8_t>(mark.bits);
    byte = bits == 0 ? ByteMark{} : ByteMark{mark.origin, bits};
    mark.bits >>= 8;
  }
}

}  // namespace

// One op's view of the marks of every space.
class Flow::Memory {
 public:
  Memory(Flow& flow, const Step& step)
      : flow_(flow),
        step_(step),
        instruction_(step.instruction()),
        block_(flow.blocks_[step.block().slot]),
        gang_(flow.gang_marks(step.block(), step.gang())),
        registers_(gang_.frames[step.executor().frame_index()]),
        shared_data_(engine::bytes_of(step.block().shared)) {}

  // Whether the op can only touch shared memory, and all of that is clean.
  [[nodiscard]] bool is_in_clean_shared() const {
    return instruction_.space == ir::Space::Shared && instruction_.opcode != Opcode::CopyAsync &&
           step_.block().cluster.size == 1 &&
           block_.shared->clean_bytes() >= step_.executor().launch.shared_bytes();
  }

  // Whether the op touches one global object, which has no marks.
  [[nodiscard]] bool is_in_clean_object() {
    const GangAccess& access = step_.accesses[0];
    if (!access.is_in_one_object || access.storage[0].space() != ir::Space::Global) return false;
    const ByteMarks* marks = region(access.storage[0]).marks;
    return marks != nullptr && marks->clean_bytes() == marks->size();
  }

  // Lets the checker look at each global object before the access touches it.
  void announce(const GangAccess& access) {
    for (const Piece& piece : access.pieces()) {
      if (piece.space() == ir::Space::Global) (void)region(piece);
    }
  }

  void load() {
    const uint32_t size = ir::bytes_of(instruction_.type);
    for (const Piece& piece : step_.accesses[0].pieces()) {
      for (const uint32_t lane : SetBits(suspects(piece))) {
        const Place place = place_of(piece, lane);
        const auto bytes = buffer(piece.size);
        read(place, bytes);
        for (uint32_t i = 0; i < piece.size / size; ++i) {
          Mark mark = assemble(place, i * size, bytes.subspan(i * size, size));
          if (size < 4 && ir::is_signed(instruction_.type)) {
            mark.bits = sign_extended(mark.bits, 8 * size) & low_bits(32);
          }
          registers_.add(step_.op->slots[i], piece.warp, lane, mark);
        }
      }
    }
  }

  // A result has the marks of its own channel, in each texel that counts towards it.
  void sample() {
    engine::ImageOperands operands(step_.cursor, step_.op);
    for (size_t tap = 0; tap < step_.accesses.size(); ++tap) {
      for (const Piece& piece : step_.accesses[tap].pieces()) {
        for (const uint32_t lane : SetBits(suspects(piece))) {
          if (operands.choose(piece.warp, lane)) sample(place_of(piece, lane), tap, operands);
        }
      }
    }
  }

  void store(std::span<const Slot> values, const GangMask& marked) {
    const uint32_t size = ir::bytes_of(instruction_.type);
    for (const Piece& piece : step_.accesses[0].pieces()) {
      if ((marked[piece.warp] & piece.mask()) == 0) {
        clear(piece);
        continue;
      }
      for (const uint32_t lane : SetBits(piece.mask())) {
        const Place place = place_of(piece, lane);
        const auto bytes = buffer(piece.size);
        for (size_t i = 0; i < values.size(); ++i) {
          const Mark mark = outgoing(place, values[i]);
          spread(mark, bytes.subspan(i * size, size));
        }
        write(place, bytes);
      }
    }
  }

  void update(const GangMask& marked) {
    for (const Piece& piece : step_.accesses[0].pieces()) {
      if (suspects(piece) == 0 && (marked[piece.warp] & piece.mask()) == 0) continue;
      for (const uint32_t lane : SetBits(piece.mask())) update(place_of(piece, lane), piece.size);
    }
  }

  void copy() {
    for (const Piece& piece : step_.accesses[1].pieces()) clear(piece);
    for (const Piece& from : step_.accesses[0].pieces()) {
      for (const uint32_t lane : SetBits(suspects(from))) copy(place_of(from, lane), from.size);
    }
  }

  void touch_phase_barrier() {
    for (const Piece& piece : step_.accesses[0].pieces()) {
      if (instruction_.opcode != Opcode::PhaseInit && suspects(piece) != 0) {
        use(place_of(piece, piece.lane), piece.size, Use::PhaseBarrier);
      }
      clear(piece);
    }
  }

  // For bytes that no op describes.
  void use(Lane lane, Address address, uint64_t size, Use how) {
    Piece piece{address, nullptr, static_cast<uint8_t>(lane.warp), static_cast<uint8_t>(lane.lane)};
    if (piece.space() != ir::Space::Local) {
      const engine::Span span = step_.executor().span_at(address);
      if (!engine::holds(span, address, size)) return;
      piece.data = span.data + (address - span.base);
    } else if (engine::stack_offset(address) + size > step_.executor().frame().stack_top) {
      return;
    }
    Place place = place_of(piece, lane.lane);
    for (uint64_t part = 0; size != 0; size -= part, place.address += part, place.offset += part) {
      part = std::min(size, sizeof(uint64_t));
      if (use(place, part, how)) return;
    }
  }

 private:
  // One lane's bytes. It has neither kind of marks if they are not followed.
  struct Place {
    Lane lane;
    Address address = 0;
    uint64_t offset = 0;
    ByteMarks* bytes = nullptr;
    StackMarks* stack = nullptr;
  };
  struct Region {
    ByteMarks* marks = nullptr;
    uint64_t offset = 0;
  };

  std::span<ByteMark> buffer(size_t size) { return std::span(flow_.buffer_).first(size); }

  // For any space but the local one.
  [[gnu::always_inline]] Region region(const Piece& piece) {
    if (piece.address - object_.base < object_.size) {
      return {object_.marks, piece.address - object_.base};
    }
    const ir::Space space = piece.space();
    if (space == ir::Space::Shared && step_.block().cluster.size > 1) {
      const auto [marks, offset] = flow_.marks_at(step_, piece.address);
      return {marks, offset};
    }
    if (space == ir::Space::Shared) {
      return {block_.shared.get(), static_cast<uint64_t>(piece.data - shared_data_)};
    }
    if (space != ir::Space::Global) return {};
    object_ = flow_.object_at(step_, piece.address);
    return {object_.marks, piece.address - object_.base};
  }

  Place place_of(const Piece& piece, uint32_t lane) {
    const uint32_t depth = (lane - piece.lane) * piece.stride;
    Place place{{piece.warp, lane}, piece.address + depth};
    if (piece.data == nullptr) {
      place.offset = engine::stack_offset(place.address);
      place.stack = &gang_.stacks[piece.warp];
    } else {
      const auto [marks, offset] = region(piece);
      place.offset = offset + depth;
      place.bytes = marks;
    }
    return place;
  }

  // The lanes whose bytes may have marks.
  [[gnu::always_inline]] engine::LaneMask suspects(const Piece& piece) {
    if (piece.data == nullptr) {
      const uint32_t offset = engine::stack_offset(piece.address);
      return gang_.stacks[piece.warp].marked(offset, piece.bytes()) & piece.mask();
    }
    const auto [marks, offset] = region(piece);
    return marks == nullptr || marks->is_clean(offset, piece.bytes()) ? 0 : piece.mask();
  }

  [[gnu::always_inline]] void clear(const Piece& piece) {
    if (piece.data != nullptr) {
      const auto [marks, offset] = region(piece);
      if (marks != nullptr) marks->clear(offset, piece.bytes());
      return;
    }
    StackMarks& stack = gang_.stacks[piece.warp];
    const uint32_t offset = engine::stack_offset(piece.address);
    if (piece.stride == 0) return stack.clear(offset, piece.size, piece.mask());
    for (uint32_t i = 0; i < piece.lanes; ++i) {
      stack.clear(offset + i * piece.stride, piece.size, 1U << (piece.lane + i));
    }
  }

  static void read(const Place& place, std::span<ByteMark> bytes) {
    if (place.stack != nullptr) return place.stack->read(place.offset, place.lane.lane, bytes);
    if (place.bytes != nullptr && !place.bytes->is_clean(place.offset, bytes.size())) {
      return place.bytes->read(place.offset, bytes);
    }
    std::ranges::fill(bytes, ByteMark{});
  }

  static void write(const Place& place, std::span<const ByteMark> bytes) {
    if (place.stack != nullptr) place.stack->write(place.offset, place.lane.lane, bytes);
    if (place.bytes != nullptr) place.bytes->write(place.offset, bytes);
  }

  // `bytes` start that far into the place.
  Mark assemble(const Place& place, uint32_t depth, std::span<const ByteMark> bytes) {
    Mark mark;
    bool has_unwritten = false;
    for (uint32_t i = 0; i < bytes.size(); ++i) {
      if (bytes[i].bits == 0) continue;
      mark.bits |= uint64_t{bytes[i].bits} << 8 * i;
      Origin origin = bytes[i].origin;
      if (origin == Origin::None && !std::exchange(has_unwritten, true)) {
        origin = flow_.unwritten(step_, place.lane, place.address + depth + i);
      }
      mark.origin = either(mark.origin, origin);
    }
    return mark.origin == Origin::None ? Mark{} : mark;
  }

  void sample(const Place& place, size_t tap, const engine::ImageOperands& operands) {
    const ir::TexelFormat format = operands.image().format;
    const auto bytes = buffer(format.bytes());
    read(place, bytes);
    const bool gathers = operands.form.gathers;
    const bool is_packed = format.packing != ir::Packing::None;
    const bool is_copy = (format.is_integer() || format.channel_bytes == 4) &&
                         (gathers || step_.accesses.size() == 1);
    for (uint32_t channel = 0; channel < format.channels; ++channel) {
      if (gathers && channel != operands.form.channel) continue;
      const uint32_t depth = is_packed ? 0 : channel * format.channel_bytes;
      Mark mark = assemble(
          place, depth, bytes.subspan(depth, is_packed ? sizeof(uint32_t) : format.channel_bytes));
      if (!mark) continue;
      if (!is_copy)
        mark = flow_.computed_mark({low_bits(32), mark.origin}, step_.site(), instruction_);
      const Slot result = step_.op->slots[gathers ? tap : channel];
      const Mark old = registers_.get(result, place.lane.warp, place.lane.lane);
      registers_.add(result, place.lane.warp, place.lane.lane,
                     {old.bits | mark.bits, either(old.origin, mark.origin)});
    }
  }

  Mark read_mark(const Place& place, uint32_t size) {
    const auto bytes = buffer(size);
    read(place, bytes);
    return assemble(place, 0, bytes);
  }

  bool use(const Place& place, uint32_t size, Use how) {
    const Mark mark = read_mark(place, size);
    const auto [warp, lane] = place.lane;
    if (mark) flow_.on_use(how, step_.site(), step_.thread(warp, lane), mark.origin);
    return static_cast<bool>(mark);
  }

  [[nodiscard]] uint64_t value(Slot slot, Lane at) const {
    const engine::Storage storage = engine::storage_of(instruction_.type);
    return lane_bits(step_.cursor, slot, storage, at.warp, at.lane) &
           low_bits(ir::bits_of(instruction_.type));
  }

  // The mark of a register that is on its way to the place.
  Mark outgoing(const Place& place, Slot slot) {
    Mark mark = registers_.get(slot, place.lane.warp, place.lane.lane);
    mark.bits &= low_bits(ir::bits_of(instruction_.type));
    if (!mark) return {};
    if (place.bytes == nullptr && place.stack == nullptr) {
      flow_.on_escape(step_, place.lane, mark, value(slot, place.lane));
    }
    return mark;
  }

  // What an atomic leaves in memory. A compare-and-swap has already run, and any other has not.
  Mark combined(const Place& place, Mark old, uint32_t size) {
    const Slot* slots = step_.op->slots;
    const uint64_t whole = low_bits(8 * size);
    const Combine how = instruction_.combine;
    if (how == Combine::CompareSwap) {
      if (old.bits == whole) return flow_.computed_mark(old, step_.site(), instruction_);
      const bool swapped = value(slots[kOld], place.lane) == value(slots[kB], place.lane);
      return swapped ? outgoing(place, slots[kC]) : old;
    }
    const Mark b = outgoing(place, slots[kB]);
    if (how == Combine::Exchange) return b;
    Mark made{old.bits | b.bits, either(old.origin, b.origin)};
    const uint64_t known = value(slots[kB], place.lane) & ~b.bits;
    const bool is_bitwise = how == Combine::And || how == Combine::Or || how == Combine::Xor;
    if (how == Combine::And) made.bits &= known | b.bits;
    if (how == Combine::Or) made.bits &= ~known;
    if (!is_bitwise) made.bits = reach_of(made.bits, whole);
    // A bitwise atomic on a field leaves the rest of its word as it was.
    const bool only_keeps = is_bitwise && !b && old.bits != whole;
    return only_keeps ? made : flow_.computed_mark(made, step_.site(), instruction_);
  }

  // The bits that an atomic's arithmetic may spoil.
  [[nodiscard]] uint64_t reach_of(uint64_t bits, uint64_t whole) const {
    const ir::Type type = instruction_.type;
    if (bits == 0) return 0;
    if (type == ir::Type::F16x2 || type == ir::Type::BF16x2) return whole_halves(bits);
    const bool carries_up = ir::is_integer(type) && instruction_.combine == Combine::Add;
    return carries_up ? whole & ~low_bits(std::countr_zero(bits)) : whole;
  }

  void update(const Place& place, uint32_t size) {
    const Mark old = read_mark(place, size);
    registers_.add(step_.op->slots[kOld], place.lane.warp, place.lane.lane, old);
    const auto bytes = buffer(size);
    spread(combined(place, old, size), bytes);
    write(place, bytes);
  }

  void copy(const Place& from, uint32_t size) {
    const auto [warp, lane] = from.lane;
    if ((step_.accesses[1].strays[warp] >> lane & 1) != 0) return;
    const auto bytes = buffer(size);
    read(from, bytes);
    for (uint32_t i = 0; i < size; ++i) {
      if (bytes[i] == kUnwritten)
        bytes[i].origin = flow_.unwritten(step_, from.lane, from.address + i);
    }
    const Address to = engine::Addresses(step_.cursor, step_.op, 0).at(warp, lane);
    const engine::Span span = step_.executor().span_at(to);
    block_.shared->write(span.data + (to - span.base) - shared_data_, bytes);
  }

  Flow& flow_;
  const Step& step_;
  const ir::Instruction& instruction_;
  BlockMarks& block_;
  GangMarks& gang_;
  RegisterMarks& registers_;
  const std::byte* shared_data_;
  Object object_;
};

void Flow::before_image(const Step& step) {
  const ir::Instruction& instruction = step.instruction();
  const std::span results(step.op->slots, instruction.results.size());
  const std::span sources(results.data() + results.size(), instruction.sources.size());
  for (size_t i = 0; announces_objects_ && i < step.accesses.size(); ++i) {
    Memory(*this, step).announce(step.accesses[i]);
  }
  if (!rows_.any()) return;
  RegisterMarks& own = registers(step);
  for (const Slot result : results) own.clear(result, step.cursor.active);
  if (instruction.opcode != Opcode::TexelEncode) {
    for (const Slot source : sources) use_row(step, source, Use::Address);
    return;
  }
  // The handle has been used already, and the last result is the texel's size.
  for (const Slot source : sources.subspan(1)) {
    const GangMask lanes = own.lanes(source) & step.cursor.active;
    for (uint32_t warp = step.cursor.first; warp < step.cursor.end; ++warp) {
      for (const uint32_t lane : SetBits(lanes[warp])) {
        const Mark mark{low_bits(32), own.get(source, warp, lane).origin};
        for (const Slot word : results.first(4)) own.add(word, warp, lane, mark);
      }
    }
  }
}

void Flow::before_access(const Step& step) {
  if (ir::is_on_image(step.instruction().opcode)) return before_image(step);
  const ir::Instruction& instruction = step.instruction();
  const Opcode opcode = instruction.opcode;
  const Slot* slots = step.op->slots;
  const size_t first = instruction.results.size() + (step.accesses[0].is_in_frame ? 0 : 2);
  const std::span values(slots + first,
                         slots + instruction.results.size() + instruction.sources.size());
  if (rows_.any()) {
    for (const GangAccess& access : step.accesses) {
      if (access.is_in_frame) continue;
      const auto form = engine::Addressing::unpack(step.op->details[access.which]);
      use_row(step, slots[form.first_slot], Use::Address);
    }
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      registers(step).clear(slots[i], step.cursor.active);
    }
  }
  const bool only_reads = opcode == Opcode::Load || opcode == Opcode::CopyAsync ||
                          instruction.combine == Combine::CompareSwap;
  if (only_reads) {
    if (announces_objects_) Memory(*this, step).announce(step.accesses[0]);
    return;
  }
  Memory memory(*this, step);
  const GangMask marked = marked_lanes(step, values);
  if (!marked.any() && memory.is_in_clean_shared()) return;
  if (!marked.any() && memory.is_in_clean_object()) return;
  if (opcode == Opcode::Store) {
    memory.store(values, marked);
  } else if (opcode == Opcode::Atomic) {
    memory.update(marked);
  } else {
    memory.touch_phase_barrier();
  }
}

void Flow::after_access(const Step& step) {
  const ir::Instruction& instruction = step.instruction();
  if (instruction.opcode == Opcode::Load) {
    Memory memory(*this, step);
    if (!memory.is_in_clean_shared() && !memory.is_in_clean_object()) memory.load();
  } else if (instruction.opcode == Opcode::Sample) {
    Memory(*this, step).sample();
  } else if (instruction.opcode == Opcode::CopyAsync) {
    Memory(*this, step).copy();
  } else if (instruction.combine == Combine::CompareSwap) {
    Memory(*this, step).update(marked_lanes(step, {step.op->slots + kC, 1}));
  }
}

void Flow::use_bytes(const Step& step, Lane lane, Address address, uint64_t size, Use use) {
  Memory(*this, step).use(lane, address, size, use);
}

}  // namespace wg::check
