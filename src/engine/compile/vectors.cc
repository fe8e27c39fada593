#include "engine/compile/vectors.h"

#include <cstring>

#include "engine/vector_target.h"

namespace wg::engine::compile {
namespace {

using asmjit::Operand;
using ir::Comparison;

Pair same(InstId instruction) { return {instruction, instruction}; }

}  // namespace

Vectors::Vectors(FunctionWriter& out)
    : cc(out.cc),
      has_masks(vector_target() == VectorTarget::Avx512),
      lanes(slice_lanes()),
      bytes(4 * lanes) {}

x86::Vec Vectors::new_vector() const { return has_masks ? x86::Vec(cc.newZmm()) : cc.newYmm(); }

x86::Vec Vectors::in_register(const Operand& part) const {
  if (part.isReg()) return part.as<x86::Vec>();
  const x86::Vec loaded = new_vector();
  cc.emit(Inst::kIdVmovups, loaded, part);
  return loaded;
}

Value Vectors::in_registers(const Value& value) const {
  Value loaded{value.storage};
  for (size_t part = 0; part < value.count(); ++part)
    loaded.parts[part] = in_register(value.parts[part]);
  return loaded;
}

Value Vectors::make(Storage storage, bool is_fixed, const std::function<x86::Vec(size_t)>& write) {
  asmjit::BaseNode* const in_loop = is_fixed ? cc.setCursor(before_loop_) : nullptr;
  Value made{storage, {}, is_fixed};
  for (size_t part = 0; part < made.count(); ++part) made.parts[part] = write(part);
  if (is_fixed) before_loop_ = cc.setCursor(in_loop);
  return made;
}

Value Vectors::table(Storage storage, const std::function<uint64_t(uint32_t)>& of) const {
  Value made{storage, {}, true};
  std::array<std::byte, 2 * sizeof(CacheLine)> data{};
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    const uint64_t bits = of(lane);
    std::memcpy(&data[lane * made.lane_bytes()], &bits, made.lane_bytes());
  }
  for (size_t part = 0; part < made.count(); ++part)
    made.parts[part] = cc.newConst(asmjit::ConstPoolScope::kLocal, &data[part * bytes], bytes);
  return made;
}

Value Vectors::constant(Storage storage, uint64_t bits) const {
  return table(storage, [bits](uint32_t /*lane*/) { return bits; });
}

Value Vectors::broadcast(Storage storage, const Operand& scalar) const {
  const bool is_long = storage == Storage::Long;
  const x86::Vec all = new_vector();
  Operand from = scalar;
  if (scalar.isMem()) {
    from.as<x86::Mem>().setSize(is_long ? 8 : 4);
  } else if (x86::Reg::isGp(scalar)) {
    from = is_long ? Operand(scalar.as<x86::Gp>().r64()) : Operand(scalar.as<x86::Gp>().r32());
  }
  if (x86::Reg::isGp(scalar) && !has_masks) {
    const x86::Xmm moved = cc.newXmm();
    cc.emit(is_long ? Inst::kIdVmovq : Inst::kIdVmovd, moved, from);
    from = moved;
  }
  cc.emit(is_long ? Inst::kIdVpbroadcastq : Inst::kIdVpbroadcastd, all, from);
  return {storage, {all, all}};
}

Value Vectors::in_memory(Storage storage, const x86::Mem& first) const {
  x86::Mem low = first;
  low.setSize(bytes);
  return {storage, {low, low.cloneAdjusted(bytes)}};
}

x86::Vec Vectors::half_of(const Operand& part, size_t half) const {
  const x86::Vec whole = in_register(part);
  if (half == 0) return has_masks ? x86::Vec(whole.ymm()) : whole.xmm();
  const x86::Vec upper = has_masks ? x86::Vec(cc.newYmm()) : cc.newXmm();
  cc.emit(has_masks ? Inst::kIdVextractf32x8 : Inst::kIdVextractf128, upper, whole, 1);
  return upper;
}

x86::Reg Vectors::mask_for(const Value& predicate, Storage storage, size_t part) const {
  const Operand& whole = predicate.parts[0];
  if (!has_masks && storage == Storage::Long) {
    const x86::Vec wide = new_vector();
    cc.emit(Inst::kIdVpmovsxdq, wide, half_of(whole, part));
    return wide;
  }
  if (!has_masks) return in_register(whole);
  if (part == 0) return whole.as<x86::Reg>();
  const x86::KReg upper = cc.newKw();
  cc.emit(Inst::kIdKshiftrw, upper, whole, 8);
  return upper;
}

Value Vectors::load(Storage storage, const x86::Mem& first, const Value* mask) const {
  Value value = in_memory(storage, first);
  if (mask == nullptr) return in_registers(value);
  for (size_t part = 0; part < value.count(); ++part) {
    const x86::Reg own = mask_for(*mask, storage, part);
    const x86::Vec loaded = new_vector();
    if (has_masks) {
      cc.k(own.as<x86::KReg>()).z();
      cc.emit(Pair{Inst::kIdVmovups, Inst::kIdVmovupd}.of(value), loaded, value.parts[part]);
    } else {
      cc.emit(Inst::kIdVmaskmovps, loaded, own, value.parts[part]);
    }
    value.parts[part] = loaded;
  }
  return value;
}

void Vectors::store(const x86::Mem& first, const Value& value, const Value* mask) const {
  const Value to = in_memory(value.storage, first);
  for (size_t part = 0; part < value.count(); ++part) {
    const x86::Vec from = in_register(value.parts[part]);
    const x86::Reg own = mask == nullptr ? x86::Reg() : mask_for(*mask, value.storage, part);
    if (mask != nullptr && !has_masks) {
      cc.emit(Inst::kIdVmaskmovps, to.parts[part], own, from);
      continue;
    }
    if (mask != nullptr) cc.k(own.as<x86::KReg>());
    cc.emit(Pair{Inst::kIdVmovups, Inst::kIdVmovupd}.of(value), to.parts[part], from);
  }
}

// Not by way of memory: a load that once met a store waits from then on for all stores' addresses.
x86::Xmm Vectors::leader_of(const Value& value, const x86::Gp* lane) const {
  const x86::Vec low = in_register(value.parts[0]);
  if (lane == nullptr) return low.xmm();
  const x86::Vec found = new_vector();
  const x86::Vec index = broadcast(value.storage, *lane).parts[0].as<x86::Vec>();
  if (!value.is_long()) {
    cc.emit(Inst::kIdVpermd, found, index, low);
  } else if (has_masks) {
    cc.emit(Inst::kIdVmovups, found, index);
    cc.emit(Inst::kIdVpermi2q, found, low, value.parts[1]);
  } else {
    x86::Mem cells = cc.newStack(2 * bytes, bytes);
    store(cells, value, nullptr);
    cells.setIndex(*lane, 3);
    cells.setSize(8);
    cc.vmovq(found.xmm(), cells);
  }
  return found.xmm();
}

// Some processors cannot forward the upper half of a 64-byte store to a small load.
void Vectors::spill(const x86::Mem& first, const Value& value) const {
  if (!has_masks) return store(first, value, nullptr);
  x86::Mem to = first;
  to.setSize(bytes / 2);
  for (size_t part = 0; part < value.count(); ++part, to.addOffset(bytes)) {
    const x86::Vec from = in_register(value.parts[part]);
    cc.emit(Inst::kIdVmovups, to, from.ymm());
    cc.emit(Inst::kIdVextractf32x8, to.cloneAdjusted(bytes / 2), from, 1);
  }
}

// The instruction clears its mask, so it gets one of its own.
Value Vectors::gather(Storage storage, const x86::Gp& base, const Value& offsets, int32_t distance,
                      const Value* mask) const {
  Value value{storage};
  const InstId instruction = Pair{Inst::kIdVgatherdps, Inst::kIdVgatherdpd}.of(value);
  for (size_t part = 0; part < value.count(); ++part) {
    const x86::Vec index =
        value.is_long() ? half_of(offsets.parts[0], part) : in_register(offsets.parts[0]);
    const x86::Mem places = x86::ptr(base, index, 0, distance);
    const x86::Vec loaded = new_vector();
    cc.emit(Inst::kIdVxorps, loaded, loaded, loaded);
    if (has_masks) {
      const x86::KReg own = cc.newKw();
      mask == nullptr ? cc.kxnorw(own, x86::k0, x86::k0)
                      : cc.emit(Inst::kIdKmovw, own, mask_for(*mask, storage, part));
      cc.k(own).emit(instruction, loaded, places);
    } else {
      const x86::Vec own = new_vector();
      cc.emit(Inst::kIdVmovups, own,
              mask == nullptr ? constant(Storage::Word, ~0U).parts[0]
                              : Operand(mask_for(*mask, storage, part)));
      cc.emit(instruction, loaded, places, own);
    }
    value.parts[part] = loaded;
  }
  return value;
}

Value Vectors::apply(Pair instruction, const Value& first, const Value* second,
                     std::optional<uint32_t> immediate) {
  const bool is_fixed = first.is_fixed && (second == nullptr || second->is_fixed);
  return make(first.storage, is_fixed, [&](size_t part) {
    const x86::Vec result = new_vector();
    std::array<Operand, 4> operands{result, in_register(first.parts[part])};
    size_t count = 2;
    if (second != nullptr) operands[count++] = second->parts[part];
    if (immediate) operands[count++] = Imm(*immediate);
    cc.emitOpArray(instruction.of(first), operands.data(), count);
    return result;
  });
}

Value Vectors::fused(const Value& a, const Value& b, const Value& addend) {
  return make(a.storage, a.is_fixed && b.is_fixed && addend.is_fixed, [&](size_t part) {
    const bool swaps = !a.parts[part].isReg();
    const x86::Vec factor = in_register((swaps ? b : a).parts[part]);
    const x86::Vec sum = new_vector();
    cc.emit(Inst::kIdVmovups, sum, addend.parts[part]);
    cc.emit(Pair{Inst::kIdVfmadd231ps, Inst::kIdVfmadd231pd}.of(a), sum, factor,
            (swaps ? a : b).parts[part]);
    return sum;
  });
}

Value Vectors::shift_left(const Value& a, uint32_t count) {
  return count == 0 ? a : apply({Inst::kIdVpslld, Inst::kIdVpsllq}, a, nullptr, count);
}

Value Vectors::shift_right(const Value& a, uint32_t count, bool is_signed) {
  const Pair shift{is_signed ? Inst::kIdVpsrad : Inst::kIdVpsrld, Inst::kIdVpsrlq};
  return count == 0 ? a : apply(shift, a, nullptr, count);
}

Value Vectors::logic(InstId on_vectors, InstId on_masks, const Value& a, const Value& b) {
  if (a.storage != Storage::Predicate || !has_masks) return apply(same(on_vectors), a, b);
  const x86::KReg result = cc.newKw();
  cc.emit(on_masks, result, a.parts[0], b.parts[0]);
  return {Storage::Predicate, {result}};
}

Value Vectors::both(const Value& a, const Value& b) {
  return logic(Inst::kIdVandps, Inst::kIdKandw, a, b);
}

Value Vectors::either(const Value& a, const Value& b) {
  return logic(Inst::kIdVorps, Inst::kIdKorw, a, b);
}

Value Vectors::differing(const Value& a, const Value& b) {
  return logic(Inst::kIdVxorps, Inst::kIdKxorw, a, b);
}

Value Vectors::inverse(const Value& a) {
  if (a.storage != Storage::Predicate || !has_masks) return differing(a, constant(a.storage, ~0UL));
  const x86::KReg result = cc.newKw();
  cc.emit(Inst::kIdKnotw, result, a.parts[0]);
  return {Storage::Predicate, {result}};
}

Value Vectors::permute(const Value& a, const Value& b,
                       const std::function<uint64_t(uint32_t)>& source) {
  return make(Storage::Word, a.is_fixed && b.is_fixed, [&](size_t /*part*/) {
    const x86::Vec first = in_register(a.parts[0]);
    const x86::Vec result = in_register(table(Storage::Word, source).parts[0]);
    cc.emit(Inst::kIdVpermi2d, result, first, b.parts[0]);
    return result;
  });
}

Value Vectors::unzip(const Value& a, const Value& b, uint32_t first) {
  if (has_masks) return permute(a, b, [first](uint32_t lane) { return 2 * lane + first; });
  const Value within_halves = apply(same(Inst::kIdVshufps), a, &b, first == 0 ? 0x88 : 0xdd);
  return apply(same(Inst::kIdVpermpd), within_halves, nullptr, 0xd8);
}

Value Vectors::zip(const Value& low, const Value& high) {
  if (has_masks) {
    const auto from = [&](uint32_t first) {
      return permute(low, high, [&](uint32_t lane) { return first + lane / 2 + lane % 2 * lanes; });
    };
    const Value lower = from(0);
    return Value::longs(lower, from(lanes / 2));
  }
  const Value even = apply(same(Inst::kIdVunpcklps), low, high);
  const Value odd = apply(same(Inst::kIdVunpckhps), low, high);
  const Value lower = apply(same(Inst::kIdVperm2f128), even, &odd, 0x20);
  return Value::longs(lower, apply(same(Inst::kIdVperm2f128), even, &odd, 0x31));
}

Value Vectors::widened(const Value& words, bool is_signed) {
  return convert_up(is_signed ? Inst::kIdVpmovsxdq : Inst::kIdVpmovzxdq, words);
}

Value Vectors::extended(const Value& words, uint32_t bits, bool is_signed) {
  if (bits >= 32) return words;
  if (!is_signed) return both(words, constant(Storage::Word, (1U << bits) - 1));
  return shift_right(shift_left(words, 32 - bits), 32 - bits, true);
}

Value Vectors::convert_up(InstId instruction, const Value& words) {
  return make(Storage::Long, words.is_fixed, [&](size_t part) {
    Operand half = words.parts[0];
    if (half.isMem()) {
      half.as<x86::Mem>().setSize(bytes / 2);
      half.as<x86::Mem>().addOffset(static_cast<int64_t>(part * bytes / 2));
    } else {
      half = half_of(half, part);
    }
    const x86::Vec result = new_vector();
    cc.emit(instruction, result, half);
    return result;
  });
}

Value Vectors::convert_down(InstId instruction, const Value& longs) {
  return make(Storage::Word, longs.is_fixed, [&](size_t /*part*/) {
    const std::array halves{new_vector(), new_vector()};
    for (size_t part = 0; part < halves.size(); ++part)
      cc.emit(instruction, half_of(halves[part], 0), in_register(longs.parts[part]));
    const x86::Vec result = new_vector();
    cc.emit(has_masks ? Inst::kIdVinsertf32x8 : Inst::kIdVinsertf128, result, halves[0],
            half_of(halves[1], 0), 1);
    return result;
  });
}

Value Vectors::compare(InstId instruction, const Value& a, const Value& b,
                       std::optional<uint32_t> how) {
  if (!has_masks) {
    const Value all = apply(same(instruction), a, &b, how);
    Value words = all.is_long() ? low_words(all) : all;
    words.storage = Storage::Predicate;
    return words;
  }
  const std::array masks{cc.newKw(), cc.newKw(), cc.newKw()};
  for (size_t part = 0; part < a.count(); ++part)
    cc.emit(instruction, masks[part], in_register(a.parts[part]), b.parts[part], *how);
  if (a.is_long()) cc.kunpckbw(masks[2], masks[1], masks[0]);
  return {Storage::Predicate, {masks[a.is_long() ? 2 : 0]}};
}

Value Vectors::compare_integers(Comparison comparison, bool is_signed, Value a, Value b) {
  using enum Comparison;
  if (has_masks) {
    constexpr std::array<uint8_t, 7> kPredicates{0, 0, 4, 1, 2, 6, 5};  // As in ir::Comparison.
    const Pair instruction = is_signed ? Pair{Inst::kIdVpcmpd, Inst::kIdVpcmpq}
                                       : Pair{Inst::kIdVpcmpud, Inst::kIdVpcmpuq};
    return compare(instruction.of(a), a, b, kPredicates[static_cast<size_t>(comparison)]);
  }
  const bool is_equality = comparison == Equal || comparison == NotEqual;
  if (!is_equality && !is_signed) {
    const Value sign = constant(a.storage, uint64_t{1} << (8 * a.lane_bytes() - 1));
    a = differing(a, sign);
    b = differing(b, sign);
  }
  if (comparison == Less || comparison == GreaterEqual) std::swap(a, b);
  const Pair instruction = is_equality ? Pair{Inst::kIdVpcmpeqd, Inst::kIdVpcmpeqq}
                                       : Pair{Inst::kIdVpcmpgtd, Inst::kIdVpcmpgtq};
  const Value found = compare(instruction.of(a), a, b, std::nullopt);
  const bool is_opposite =
      comparison == NotEqual || comparison == LessEqual || comparison == GreaterEqual;
  return is_opposite ? inverse(found) : found;
}

Value Vectors::compare_floats(Comparison comparison, const Value& a, const Value& b) {
  return compare(Pair{Inst::kIdVcmpps, Inst::kIdVcmppd}.of(a), a, b, float_predicate(comparison));
}

Value Vectors::select(const Value& predicate, const Value& if_true, const Value& if_false) {
  return make(if_true.storage, false, [&](size_t part) {
    const x86::Reg mask = mask_for(predicate, if_true.storage, part);
    const x86::Vec result = new_vector();
    if (has_masks) {
      cc.emit(Inst::kIdVmovups, result, if_false.parts[part]);
      cc.k(mask.as<x86::KReg>());
      cc.emit(Pair{Inst::kIdVmovups, Inst::kIdVmovupd}.of(if_true), result, if_true.parts[part]);
    } else {
      cc.emit(Inst::kIdVblendvps, result, in_register(if_false.parts[part]), if_true.parts[part],
              mask);
    }
    return result;
  });
}

Value Vectors::predicate_of(const Operand& bits) {
  if (has_masks) {
    const x86::KReg mask = cc.newKw();
    cc.emit(Inst::kIdKmovw, mask, bits);
    return {Storage::Predicate, {mask}};
  }
  Operand number = bits;
  if (bits.isMem()) cc.emit(Inst::kIdMovzx, number = cc.newGpd(), bits);
  const Value own = table(Storage::Word, [](uint32_t lane) { return 1U << lane; });
  return compare_integers(Comparison::Equal, false, both(broadcast(Storage::Word, number), own),
                          own);
}

x86::Gp Vectors::bits_of(const Value& predicate) const {
  const x86::Gp bits = cc.newGpd();
  cc.emit(has_masks ? Inst::kIdKmovw : Inst::kIdVmovmskps, bits, predicate.parts[0]);
  return bits;
}

void Vectors::jump_if_any(const Value& predicate, const Value* mask, const Label& target) const {
  cc.emit(has_masks ? Inst::kIdKtestw : Inst::kIdVtestps, predicate.parts[0],
          (mask == nullptr ? predicate : *mask).parts[0]);
  cc.jnz(target);
}

}  // namespace wg::engine::compile
