// A segment's loads, stores and atomics.
//
// What a lane moves is its "data": one long if that is its only element, and otherwise words, of
// which a narrow access uses the low bytes of one.

#include "engine/compile/segment_writer.h"

namespace wg::engine::compile {
namespace {

using ir::Comparison;

// Neighbouring blocks mostly go on where this one stops.
constexpr int32_t kLookAhead = 2048;

bool is_one_long(const Access& access) { return access.size == 8 && access.elements.size() == 1; }

// Whether a vector instruction moves the data of a run as it is, and so takes a mask.
bool fills_lanes(const Access& access) { return access.size == 4 || is_one_long(access); }

x86::Gp low_bytes(const x86::Gp& value, uint32_t size) {
  if (size == 1) return value.r8();
  if (size == 2) return value.r16();
  return size == 4 ? x86::Gp(value.r32()) : value.r64();
}

InstId instruction_for(ir::Combine combine) {
  switch (combine) {
    case ir::Combine::Add:
      return Inst::kIdAdd;
    case ir::Combine::And:
      return Inst::kIdAnd;
    case ir::Combine::Or:
      return Inst::kIdOr;
    case ir::Combine::Xor:
      return Inst::kIdXor;
    default:
      return Inst::kIdMov;
  }
}

}  // namespace

void SegmentWriter::write_access(const Access& access, size_t site) {
  const Access& lowest = source_.sites.all()[site].access;
  if (!places_[site]) places_[site] = locate(access, site);
  if (access.kind != AccessKind::Read) {
    const bool is_atomic = access.kind == AccessKind::Atomic;
    writes_.push_back({access, is_atomic ? instruction().combine : ir::Combine::None,
                       *places_[site], data_to_store(access)});
    return;
  }
  const std::vector<Value> data =
      load_data(access, *places_[site], static_cast<int32_t>(access.offset - lowest.offset));
  const ir::Type type = instruction().type;
  const uint32_t bits = ir::bits_of(type);
  for (size_t index = 0; index < access.elements.size(); ++index) {
    const Value& first = data[index * bits / 32];
    const bool is_ready = first.is_long() || (bits == 8 * access.size && !ir::is_signed(type));
    if (is_ready) {
      give(first, index);
    } else if (bits == 64) {
      give(vectors.zip(first, data[2 * index + 1]), index);
    } else {
      const Value lowered = vectors.shift_right(first, index * bits % 32);
      give(vectors.extended(lowered, bits, ir::is_signed(type)), index);
    }
  }
}

Shape SegmentWriter::shape_of(const Access& access, size_t site) const {
  Shape shape = Shape::Run;
  for (uint32_t index = 0; index < source_.end - source_.first; ++index) {
    if (source_.sites.site_of(index) == site)
      shape = std::max(shape, source_.shapes[source_.first + index]);
  }
  if (shape == Shape::Run && access.step() == 0) shape = Shape::OnePlace;
  if (access.kind == AccessKind::Read) return std::min(shape, Shape::Scattered);
  const bool has_vector_store =
      fills_lanes(access) || (access.size < 4 ? vectors.has_masks : is_dense_);
  const bool is_run = shape == Shape::Run && access.kind == AccessKind::Write && has_vector_store;
  return is_run ? Shape::Run : Shape::Scattered;
}

SegmentWriter::Place SegmentWriter::locate(const Access& access, size_t site) {
  const Value values = vectors.in_registers(settled(row(access.address, access.form.storage())));
  vectors.store(out.in_workspace(offsetof(Workspace, values)), values, nullptr);
  const Shape shape = shape_of(access, site);
  return shape == Shape::Scattered ? locate_apart(access, site, values)
                                   : locate_together(access, site, shape, values);
}

SegmentWriter::Place SegmentWriter::locate_together(const Access& access, size_t site, Shape shape,
                                                    const Value& values) {
  const uint32_t step = shape == Shape::Run ? access.step() : 0;
  const uint32_t width = values.lane_bytes();
  const x86::Gp value = cc_.newGpq();
  x86::Mem leader = out.in_workspace(offsetof(Workspace, values), width);
  x86::Gp first;  // The leader's lane, times the step.
  if (!is_dense_) {
    cc_.tzcnt((first = cc_.newGpq()).r32(), active_bits_);
    leader.setIndex(first, std::countr_zero(width));
  }
  cc_.mov(low_bytes(value, width), leader);
  Value expected;
  if (is_dense_ || step == 0) {
    expected = vectors.broadcast(values.storage, leader);
  } else {
    cc_.imul(first, first, step);
    cc_.sub(low_bytes(value, width), low_bytes(first, width));
    expected = vectors.broadcast(values.storage, value);
  }
  if (step != 0) {
    expected = vectors.add(
        expected, vectors.table(values.storage, [&](uint32_t lane) { return lane * step; }));
  }
  give_up_if(vectors.compare_integers(Comparison::NotEqual, false, values, expected),
             Miss::Kind::Shape);

  // Without a mask, all the slice's lanes have to be in reach.
  const bool spares_lanes =
      !is_dense_ && step != 0 && (fills_lanes(access) || access.kind != AccessKind::Read);
  const Label outside = out.miss(Miss::Kind::Reach, op_);
  if (spares_lanes) cc_.add(low_bytes(value, width), low_bytes(first, width));
  out.check_reach(value, site, access, outside);
  if (spares_lanes) cc_.sub(value, first);
  if (step != 0) {
    const x86::Gp last = cc_.newGpq();
    if (spares_lanes) {
      cc_.bsr(last.r32(), active_bits_);
      cc_.imul(last, last, step);
      cc_.add(last, value);
    } else {
      cc_.lea(last, x86::ptr(value, static_cast<int32_t>((vectors.lanes - 1) * step)));
    }
    cc_.cmp(last, out.in_binding(site, offsetof(Binding, count), 8));
    cc_.jae(outside);
  }
  if (access.form.shift != 0) cc_.shl(value, access.form.shift);
  cc_.add(value, out.in_binding(site, offsetof(Binding, data), 8));
  if (step != 0 && access.form.space != ir::Space::Shared) {
    for (uint32_t line = 0; line < access.size * vectors.lanes; line += sizeof(CacheLine))
      cc_.prefetcht0(x86::ptr(value, kLookAhead + static_cast<int32_t>(line)));
  }
  return {shape, value};
}

SegmentWriter::Place SegmentWriter::locate_apart(const Access& access, size_t site,
                                                 const Value& values) {
  const auto member = [&](size_t offset, Storage storage) {
    return vectors.broadcast(storage, out.in_binding(site, offset, 0));
  };
  const Value whole = vectors.subtract(values, member(offsetof(Binding, lowest), values.storage));
  const Value depths = whole.is_long() ? vectors.low_words(whole) : whole;
  give_up_if(vectors.compare_integers(Comparison::GreaterEqual, false, depths,
                                      member(offsetof(Binding, count), Storage::Word)),
             Miss::Kind::Reach);
  if (whole.is_long() || access.misaligned() != 0) {
    Value wrong = vectors.both(depths, vectors.constant(Storage::Word, access.misaligned()));
    if (whole.is_long()) wrong = vectors.either(wrong, vectors.high_words(whole));
    give_up_if(vectors.compare_integers(Comparison::NotEqual, false, wrong,
                                        vectors.constant(Storage::Word, 0)),
               Miss::Kind::Reach);
  }
  const x86::Gp start = cc_.newGpq();
  cc_.mov(start, out.in_binding(site, offsetof(Binding, data), 8));
  return {Shape::Scattered, start, vectors.shift_left(depths, access.form.shift)};
}

std::vector<Value> SegmentWriter::load_data(const Access& access, const Place& place,
                                            int32_t distance) {
  if (access.size < 4) return {load_narrow(access.size, place, distance)};
  const Storage storage = is_one_long(access) ? Storage::Long : Storage::Word;
  const int32_t count = is_one_long(access) ? 1 : static_cast<int32_t>(access.size / 4);
  std::vector<Value> data;
  for (int32_t index = 0; index < count; ++index) {
    if (place.shape == Shape::Run) {
      const x86::Mem next = x86::ptr(place.start, distance + index * int32_t(vectors.bytes));
      data.push_back(vectors.load(storage, next, count == 1 ? mask() : nullptr));
    } else if (place.shape == Shape::OnePlace) {
      data.push_back(vectors.broadcast(storage, x86::ptr(place.start, distance + 4 * index)));
    } else {
      data.push_back(
          vectors.gather(storage, place.start, place.offsets, distance + 4 * index, mask()));
    }
  }
  // Each round sorts the words by one more bit of their place in a lane's data.
  for (int32_t left = place.shape == Shape::Run ? count : 1; left > 1; left /= 2) {
    std::vector<Value> sorted;
    for (const uint32_t first : {0, 1}) {
      for (int32_t index = 0; index < count; index += 2)
        sorted.push_back(vectors.unzip(data[index], data[index + 1], first));
    }
    data = std::move(sorted);
  }
  return data;
}

Value SegmentWriter::load_narrow(uint32_t size, const Place& place, int32_t distance) {
  const auto scalar = [&](const x86::Mem& memory) {
    const x86::Gp loaded = cc_.newGpd();
    cc_.movzx(loaded, memory);
    return loaded;
  };
  if (place.shape == Shape::OnePlace)
    return vectors.broadcast(Storage::Word, scalar(x86::ptr(place.start, distance, size)));
  if (place.shape == Shape::Run) {
    const x86::Vec loaded = vectors.new_vector();
    cc_.emit(size == 1 ? Inst::kIdVpmovzxbd : Inst::kIdVpmovzxwd, loaded,
             x86::ptr(place.start, distance, size * vectors.lanes));
    return {Storage::Word, {loaded}};
  }
  // Idle lanes read the first bytes in reach.
  x86::Mem cells = cc_.newStack(vectors.bytes, vectors.bytes);
  const Value zero = vectors.constant(Storage::Word, 0);
  vectors.store(cells, is_dense_ ? place.offsets : vectors.select(active_, place.offsets, zero),
                nullptr);
  cells.setSize(4);
  for (uint32_t lane = 0; lane < vectors.lanes; ++lane) {
    const x86::Gp offset = cc_.newGpq();
    cc_.mov(offset.r32(), cells.cloneAdjusted(4 * lane));
    cc_.mov(cells.cloneAdjusted(4 * lane),
            scalar(x86::ptr(place.start, offset, 0, distance, size)));
  }
  return vectors.load(Storage::Word, cells, nullptr);
}

std::vector<Value> SegmentWriter::data_to_store(const Access& access) {
  const uint32_t bits = ir::bits_of(instruction().type);
  std::vector<Value> data;
  for (size_t index = 0; index < access.elements.size(); ++index) {
    Value element = settled(row(access.elements[index], storage_of(instruction().type)));
    if (access.elements.size() == 1) return {element};
    if (bits == 64) {
      data.push_back(vectors.low_words(element));
      data.push_back(vectors.high_words(element));
      continue;
    }
    const uint32_t place = index * bits % 32;
    element = vectors.shift_left(vectors.extended(element, bits, false), place);
    if (place == 0) data.push_back(element);
    if (place != 0) data.back() = vectors.either(data.back(), element);
  }
  return data;
}

void SegmentWriter::store_run(const PendingWrite& write) {
  const uint32_t size = write.access.size;
  if (size < 4) {
    const x86::Vec words = vectors.in_register(write.data[0].parts[0]);
    if (!is_dense_) cc_.k(active_.parts[0].as<x86::KReg>());
    cc_.emit(size == 1 ? Inst::kIdVpmovdb : Inst::kIdVpmovdw,
             x86::ptr(write.place.start, 0, size * vectors.lanes), words);
    return;
  }
  std::vector<Value> data = write.data;
  const size_t half = data.size() / 2;
  for (size_t left = data.size(); left > 1; left /= 2) {
    std::vector<Value> mixed;
    for (size_t index = 0; index < half; ++index) {
      const Value pairs = vectors.zip(data[index], data[half + index]);
      mixed.insert(mixed.end(), {pairs.part(0), pairs.part(1)});
    }
    data = std::move(mixed);
  }
  for (size_t index = 0; index < data.size(); ++index) {
    vectors.store(x86::ptr(write.place.start, static_cast<int32_t>(index * vectors.bytes)),
                  data[index], mask());
  }
}

// In order of lane, as the handler does it.
void SegmentWriter::store_lanes(const PendingWrite& write) {
  const auto spilled = [&](const Value& value) {
    x86::Mem cells = cc_.newStack(vectors.bytes * value.count(), vectors.bytes);
    vectors.store(cells, value, nullptr);
    return cells;
  };
  const uint32_t width = write.data[0].lane_bytes();
  const uint32_t size = std::min(write.access.size, width);
  const x86::Mem offsets = spilled(write.place.offsets);
  const bool is_alike = write.access.elements.size() == 1 && write.access.elements[0].is_uniform();
  std::vector<x86::Mem> data;
  for (const Value& value : write.data) data.push_back(spilled(value));
  const auto fetch = [&](x86::Mem cell, uint32_t bytes) {
    const x86::Gp value = cc_.newGpq();
    cell.setSize(bytes);
    cc_.mov(low_bytes(value, bytes), cell);
    return value;
  };
  const x86::Gp common = is_alike ? fetch(data[0], width) : x86::Gp();
  const auto store = [&](const auto& cell_of) {
    const x86::Gp offset = fetch(cell_of(offsets, 4), 4);
    for (size_t index = 0; index < data.size(); ++index) {
      const x86::Gp value = is_alike ? common : fetch(cell_of(data[index], width), width);
      cc_.emit(instruction_for(write.combine),
               x86::ptr(write.place.start, offset, 0, static_cast<int32_t>(4 * index), size),
               low_bytes(value, size));
    }
  };
  if (is_dense_) {
    for (uint32_t lane = 0; lane < vectors.lanes; ++lane)
      store(
          [&](const x86::Mem& cells, uint32_t bytes) { return cells.cloneAdjusted(lane * bytes); });
    return;
  }
  const x86::Gp left = cc_.newGpd();
  const x86::Gp lane = cc_.newGpq();
  const Label again = cc_.newLabel();
  cc_.mov(left, active_bits_);
  cc_.bind(again);
  cc_.tzcnt(lane.r32(), left);
  store([&](x86::Mem cells, uint32_t bytes) {
    cells.setIndex(lane, std::countr_zero(bytes));
    return cells;
  });
  cc_.blsr(left, left);
  cc_.jnz(again);
}

}  // namespace wg::engine::compile
