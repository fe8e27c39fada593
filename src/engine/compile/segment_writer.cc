#include "engine/compile/segment_writer.h"

#include "engine/arithmetic/arithmetic.h"
#include "engine/arithmetic/float_bits.h"

namespace wg::engine::compile {
namespace {

Rule rule_for(const ir::Instruction& instruction) {
  const Rule rule = integer_rule(instruction);
  return rule.write != nullptr ? rule : float_rule(instruction);
}

}  // namespace

SegmentWriter::SegmentWriter(const Source& source, bool is_dense)
    : source_(source), is_dense_(is_dense) {}

MachineCode SegmentWriter::write() {
  for (size_t bank = 0; bank < kBanks; ++bank)
    bases_[bank] = out.load_base(static_cast<Bank>(bank));
  const x86::Gp end = cc_.newGpd();
  cc_.imul(end, x86::dword_ptr(out.cursor, offsetof(Cursor, end)), kLanes / vectors.lanes);
  const x86::Gp first_slice = out.copy_of(out.start);
  const Label loop = cc_.newLabel();
  const Label next = cc_.newLabel();
  before_loop_ = cc_.cursor();
  vectors.start_loop();
  cc_.bind(loop);
  enter_slice(next);
  for (op_ = 0; op_ < source_.end - source_.first; ++op_) {
    if (const std::optional<size_t> site = source_.sites.site_of(op_)) {
      write_access(*Access::of(op()), *site);
    } else {
      meaning_ = arithmetic_meaning(instruction());
      rule_for(instruction()).write(*this);
    }
  }
  commit();
  cc_.bind(next);
  for (const Walker& each : walkers_) {
    if (each.slice.isValid()) cc_.add(each.packed, each.row_bytes / kLanes * vectors.lanes);
  }
  cc_.inc(out.start);
  cc_.cmp(out.start.r32(), end);
  cc_.jb(loop);
  return out.finish(out.start, [&] {
    for (const PendingWrite& write : writes_) {
      if (!write.queues.empty()) store_lanes(write, first_slice);
    }
  });
}

x86::Gp SegmentWriter::lanes_of(const x86::Gp& slice, const Label& if_none) {
  const x86::Gp bits = cc_.newGpd();
  cc_.movzx(bits, x86::ptr(out.cursor, slice, vectors.has_masks ? 1 : 0, offsetof(Cursor, active),
                           vectors.lanes / 8));
  cc_.test(bits, bits);
  cc_.jz(if_none);
  return bits;
}

void SegmentWriter::enter_slice(const Label& skip) {
  if (!is_dense_) active_ = vectors.predicate_of(active_bits_ = lanes_of(out.start, skip));
  slice_start_ = cc_.cursor();
}

const x86::Gp& SegmentWriter::walker(size_t index) {
  Walker& own = walkers_[index];
  if (own.slice.isValid()) return own.slice;
  asmjit::BaseNode* const here = cc_.setCursor(before_loop_);
  cc_.imul(own.packed = cc_.newGpq(), out.start, own.row_bytes / kLanes * vectors.lanes);
  cc_.add(own.packed, bases_[static_cast<size_t>(own.bank)]);
  cc_.setCursor(slice_start_);
  own.slice = out.copy_of(out.start);
  cc_.shr(own.slice, std::countr_zero(kLanes / vectors.lanes));
  cc_.imul(own.slice, own.slice, own.warp_bytes - own.row_bytes);
  cc_.add(own.slice, own.packed);
  if (here != slice_start_) cc_.setCursor(here);
  return own.slice;
}

x86::Mem SegmentWriter::home_of(Slot slot, Storage storage) {
  const auto offset = static_cast<int32_t>(slot.offset);
  const x86::Gp& base = bases_[static_cast<size_t>(slot.bank)];
  if (storage == Storage::Predicate)
    return x86::ptr(base, out.start, vectors.has_masks ? 1 : 0, offset, vectors.lanes / 8);
  if (slot.is_uniform()) return x86::ptr(base, offset);
  if (slot.bank == Bank::Threads) return x86::ptr(walker(2), offset);
  return x86::ptr(walker(storage == Storage::Long ? 1 : 0), offset);
}

// One literal row may serve as a word and as a predicate.
SegmentWriter::Row& SegmentWriter::row(Slot slot, Storage storage) {
  const auto [entry, is_new] = rows_.try_emplace({slot.bank, slot.offset});
  Value& value = entry->second.value;
  if (!is_new && value.storage == storage) return entry->second;
  if (storage == Storage::Predicate) {
    value = vectors.predicate_of(home_of(slot, storage));
  } else {
    value = vectors.in_memory(storage, home_of(slot, storage));
    value.is_fixed = slot.is_uniform();
  }
  return entry->second;
}

Value SegmentWriter::settled(Row& row) {
  if (!row.loose_nans_from) return row.value;
  const Value nans = vectors.compare_floats(ir::Comparison::EitherNan, row.value, row.value);
  if (row.value.is_long()) {
    vectors.jump_if_any(nans, mask(), out.miss(Miss::Kind::Value, *row.loose_nans_from));
  } else {
    row.value =
        vectors.select(nans, vectors.constant(Storage::Word, arithmetic::kCanonicalNan), row.value);
  }
  row.loose_nans_from.reset();
  return row.value;
}

Value SegmentWriter::bits(size_t source) {
  const size_t operand = instruction().results.size() + source;
  return settled(row(op().slots[operand], meaning_.storage[operand]));
}

Value SegmentWriter::number(size_t source) {
  const size_t operand = instruction().results.size() + source;
  return row(op().slots[operand], meaning_.storage[operand]).value;
}

Value SegmentWriter::integer(size_t source, ir::Type type) {
  return vectors.extended(bits(source), ir::bits_of(type), ir::is_signed(type));
}

std::optional<uint64_t> SegmentWriter::constant(size_t source) const {
  const size_t operand = instruction().results.size() + source;
  return source_.constant(op().slots[operand], meaning_.storage[operand]);
}

void SegmentWriter::give(const Value& value, size_t result) {
  rows_[{Bank::Registers, op().slots[result].offset}] = {value, std::nullopt, true};
}

void SegmentWriter::give_number(const Value& value) {
  rows_[{Bank::Registers, op().slots[0].offset}] = {value, op_, true};
}

void SegmentWriter::copy_source() {
  Row copy = row(op().slots[1], meaning_.storage[1]);
  copy.is_written = true;
  rows_[{Bank::Registers, op().slots[0].offset}] = copy;
}

void SegmentWriter::give_up_if(const Value& predicate, Miss::Kind kind) {
  vectors.jump_if_any(predicate, mask(), out.miss(kind, op_));
}

void SegmentWriter::write_row(Slot slot, const Value& value) {
  const x86::Mem home = home_of(slot, value.storage);
  if (value.storage != Storage::Predicate) {
    // Some processors are slow at AVX2's masked stores.
    if (is_dense_ || vectors.has_masks) return vectors.store(home, value, mask());
    const Value before = vectors.in_memory(value.storage, home);
    return vectors.store(home, vectors.select(active_, value, before), nullptr);
  }
  if (is_dense_ && vectors.has_masks) return void(cc_.emit(Inst::kIdKmovw, home, value.parts[0]));
  const x86::Gp bits = vectors.bits_of(value);
  if (!is_dense_) {
    const x86::Gp before = cc_.newGpd();
    cc_.movzx(before, home);
    cc_.xor_(bits, before);
    cc_.and_(bits, active_bits_);
    cc_.xor_(bits, before);
  }
  cc_.mov(home, vectors.has_masks ? x86::Gp(bits.r16()) : bits.r8());
}

void SegmentWriter::commit() {
  const RowSet live = source_.liveness.before(source_.end);
  std::vector<std::pair<Slot, Value>> results;
  for (auto& [place, row] : rows_) {
    const Slot slot{place.second, place.first};
    if (!row.is_written || !live.has(slot)) continue;
    // One that is a copy may still lie in a row that is about to change.
    const Value value = settled(row);
    results.emplace_back(slot, value.parts[0].isMem() ? vectors.in_registers(value) : value);
  }
  for (PendingWrite& write : writes_)
    write.place.shape == Shape::Run ? store_run(write) : queue_lanes(write);
  for (const auto& [slot, value] : results) write_row(slot, value);
}

std::optional<Subnormals> vector_needs(const ir::Instruction& instruction) {
  const Rule rule = rule_for(instruction);
  return rule.write == nullptr ? std::nullopt : std::optional(rule.subnormals);
}

MachineCode compile_segment(const Source& source, bool is_dense) {
  return SegmentWriter(source, is_dense).write();
}

}  // namespace wg::engine::compile
