// A segment's loads, stores and atomics.
//
// What a lane moves is its "data": one long if that is its only element, and otherwise words, of
// which a narrow access uses the low bytes of one.

#include <algorithm>

#include "engine/compile/segment_writer.h"

namespace wg::engine::compile {
namespace {

using ir::Comparison;

// Neighbouring blocks mostly go on where this one stops.
constexpr int32_t kLookAhead = 2048;

bool is_one_long(const Access& access) { return access.size == 8 && access.elements.size() == 1; }

// Whether a vector instruction moves the data of a run as it is, and so takes a mask.
bool fills_lanes(const Access& access) { return access.size == 4 || is_one_long(access); }

bool is_alike(const Access& access) {
  return access.elements.size() == 1 && access.elements[0].is_uniform();
}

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
                       *places_[site], data_to_store(access), site});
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
  Row& address = row(access.address, access.form.storage());
  const Value values = settled(address);
  const Label outside = out.out_of_reach(op_, [this, values] {
    vectors.store(out.in_workspace(offsetof(Workspace, values)), values, nullptr);
  });
  const Shape shape = shape_of(access, site);
  return shape == Shape::Scattered ? locate_apart(access, site, values, outside)
                                   : locate_together(access, site, shape, address, outside);
}

void SegmentWriter::check_line(Row& address, uint32_t step) {
  const Value values = vectors.in_registers(address.value);
  const uint32_t width = values.lane_bytes();
  const x86::Gp first = cc_.newGpq();
  if (!is_dense_) cc_.tzcnt(first.r32(), active_bits_);
  const Value ramp = vectors.table(values.storage, [&](uint32_t lane) { return lane * step; });
  const Value origins = step == 0 ? values : vectors.subtract(values, ramp);
  const x86::Xmm leader = vectors.leader_of(origins, is_dense_ ? nullptr : &first);
  give_up_if(vectors.compare_integers(Comparison::NotEqual, false, origins,
                                      vectors.broadcast(values.storage, leader)),
             Miss::Kind::Shape);
  address.step = step;
  address.origin = cc_.newGpq();
  cc_.emit(width == 8 ? Inst::kIdVmovq : Inst::kIdVmovd, low_bytes(address.origin, width), leader);
}

SegmentWriter::Place SegmentWriter::locate_together(const Access& access, size_t site, Shape shape,
                                                    Row& address, const Label& outside) {
  const uint32_t step = shape == Shape::Run ? access.step() : 0;
  if (address.step != step) check_line(address, step);
  const x86::Gp value = out.depth_of(address.origin, site, access, outside);
  const bool is_long = address.value.is_long();
  // Without a mask, all the slice's lanes have to be in reach.
  const bool spares_lanes =
      !is_dense_ && step != 0 && (fills_lanes(access) || access.kind != AccessKind::Read);
  if (spares_lanes) {
    // The first lane may be idle, and before the object.
    if (!is_long) cc_.movsxd(value, value.r32());
    for (const InstId find : {Inst::kIdTzcnt, Inst::kIdBsr}) {
      const x86::Gp depth = cc_.newGpq();
      cc_.emit(find, depth.r32(), active_bits_);
      if (step != 1) cc_.shl(depth, std::countr_zero(step));
      cc_.add(depth, value);
      out.check_depth(depth, site, outside);
    }
  } else {
    const x86::Gp last = cc_.newGpq();
    if (step != 0) cc_.lea(last, x86::ptr(value, static_cast<int32_t>((vectors.lanes - 1) * step)));
    if (step != 0) out.check_depth(last, site, outside);
    if (step == 0 || is_long) out.check_depth(value, site, outside);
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
                                                 const Value& values, const Label& outside) {
  const auto member = [&](size_t offset, Storage storage) {
    return vectors.broadcast(storage, out.in_binding(site, offset, 0));
  };
  const Value whole = vectors.subtract(values, member(offsetof(Binding, lowest), values.storage));
  const Value depths = whole.is_long() ? vectors.low_words(whole) : whole;
  // A misaligned bit is copied to the top, which puts the lane past every count.
  Value checked = depths;
  if (access.misaligned() != 0)
    checked = vectors.either(
        depths, vectors.subtract(
                    vectors.constant(Storage::Word, 0),
                    vectors.both(depths, vectors.constant(Storage::Word, access.misaligned()))));
  const Value count = member(offsetof(Binding, count), Storage::Word);
  vectors.jump_if_any(vectors.compare_integers(Comparison::GreaterEqual, false, checked, count),
                      mask(), outside);
  if (whole.is_long()) {
    vectors.jump_if_any(
        vectors.compare_integers(Comparison::NotEqual, false, vectors.high_words(whole),
                                 vectors.constant(Storage::Word, 0)),
        mask(), outside);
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
  vectors.spill(cells, is_dense_ ? place.offsets : vectors.select(active_, place.offsets, zero));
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

// Stores that waited for their addresses would fill the processor's queues, and hold up the next
// slice. So they are all made after the last.
void SegmentWriter::queue_lanes(PendingWrite& write) {
  const x86::Gp lane = out.copy_of(out.start);
  cc_.shl(lane, std::countr_zero(vectors.lanes));
  const auto queue = [&](const Value& value) {
    x86::Mem cells = write.queues.emplace_back(
        cc_.newStack(kGangWarps * kLanes * value.lane_bytes(), vectors.bytes));
    cells.setIndex(lane, std::countr_zero(value.lane_bytes()));
    vectors.store(cells, value, nullptr);
  };
  queue(write.place.offsets);
  if (!is_alike(write.access)) std::ranges::for_each(write.data, queue);
}

// In order of lane, as the handler does it, for the slices that are done.
void SegmentWriter::store_lanes(const PendingWrite& write, const x86::Gp& first_slice) {
  const uint32_t width = write.data[0].lane_bytes();
  const uint32_t size = std::min(write.access.size, width);
  const auto fetch = [&](x86::Mem cell, uint32_t bytes) {
    const x86::Gp value = cc_.newGpq();
    cell.setSize(bytes);
    cc_.mov(low_bytes(value, bytes), cell);
    return value;
  };
  const x86::Gp start = fetch(out.in_binding(write.site, offsetof(Binding, data), 8), 8);
  const x86::Gp common =
      is_alike(write.access) ? fetch(write.data[0].parts[0].as<x86::Mem>(), width) : x86::Gp();
  const auto cell = [&](size_t queue, const x86::Gp& lane, uint32_t further) {
    const uint32_t bytes = queue == 0 ? 4 : width;
    x86::Mem own = write.queues[queue].cloneAdjusted(further * bytes);
    own.setIndex(lane, std::countr_zero(bytes));
    return fetch(own, bytes);
  };
  const auto store = [&](const x86::Gp& offset, const x86::Gp& lane, uint32_t further) {
    for (size_t index = 0; index < write.data.size(); ++index) {
      const x86::Gp value = common.isValid() ? common : cell(1 + index, lane, further);
      cc_.emit(instruction_for(write.combine),
               x86::ptr(start, offset, 0, static_cast<int32_t>(4 * index), size),
               low_bytes(value, size));
    }
  };

  const x86::Gp slice = out.copy_of(first_slice);
  const Label loop = cc_.newLabel();
  const Label next = cc_.newLabel();
  const Label done = cc_.newLabel();
  cc_.cmp(slice, out.start);
  cc_.jae(done);
  cc_.bind(loop);
  const x86::Gp first_lane = out.copy_of(slice);
  cc_.shl(first_lane, std::countr_zero(vectors.lanes));
  if (is_dense_) {
    std::array<x86::Gp, 4> offsets;
    for (uint32_t lane = 0; lane < vectors.lanes; lane += offsets.size()) {
      for (uint32_t index = 0; index < offsets.size(); ++index)
        offsets[index] = cell(0, first_lane, lane + index);
      for (uint32_t index = 0; index < offsets.size(); ++index)
        store(offsets[index], first_lane, lane + index);
    }
  } else {
    const x86::Gp left = lanes_of(slice, next);
    const x86::Gp lane = cc_.newGpq();
    const Label again = cc_.newLabel();
    cc_.bind(again);
    cc_.tzcnt(lane.r32(), left);
    cc_.add(lane, first_lane);
    store(cell(0, lane, 0), lane, 0);
    cc_.blsr(left, left);
    cc_.jnz(again);
  }
  cc_.bind(next);
  cc_.inc(slice);
  cc_.cmp(slice, out.start);
  cc_.jb(loop);
  cc_.bind(done);
}

}  // namespace wg::engine::compile
