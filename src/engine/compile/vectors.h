// Writes operations on a slice's lanes, in AVX-512 or AVX2.
//
// The code is the body of a loop over slices. What is the same for every slice goes before it.
#pragma once

#include <functional>

#include "engine/compile/function_writer.h"

namespace wg::engine::compile {

// A value for each lane of a slice, in registers or in memory. It is never changed once made.
struct Value {
  Storage storage = Storage::Word;
  std::array<asmjit::Operand, 2> parts;  // Longs take two, the lower lanes first.
  bool is_fixed = false;                 // The same for every slice.

  [[nodiscard]] bool is_long() const { return storage == Storage::Long; }
  [[nodiscard]] size_t count() const { return is_long() ? 2 : 1; }
  [[nodiscard]] uint32_t lane_bytes() const { return is_long() ? 8 : 4; }
  // One part, seen as words.
  [[nodiscard]] Value part(size_t index) const { return {Storage::Word, {parts[index]}, is_fixed}; }
  static Value longs(const Value& low, const Value& high) {
    return {Storage::Long, {low.parts[0], high.parts[0]}, low.is_fixed && high.is_fixed};
  }
};

// An instruction, for lanes of 32 bits and of 64.
struct Pair {
  InstId word = 0;
  InstId wide = 0;

  [[nodiscard]] InstId of(const Value& value) const { return value.is_long() ? wide : word; }
};

class Vectors {
 public:
  explicit Vectors(FunctionWriter& out);

  // Call just before the loop's label is bound.
  void start_loop() { before_loop_ = cc.cursor(); }

  [[nodiscard]] x86::Vec new_vector() const;
  [[nodiscard]] x86::Vec in_register(const asmjit::Operand& part) const;
  [[nodiscard]] Value in_registers(const Value& value) const;
  [[nodiscard]] Value constant(Storage storage, uint64_t bits) const;
  [[nodiscard]] Value table(Storage storage, const std::function<uint64_t(uint32_t)>& of) const;
  // From memory, a general register, or the lowest lane of a vector one.
  [[nodiscard]] Value broadcast(Storage storage, const asmjit::Operand& scalar) const;
  [[nodiscard]] Value in_memory(Storage storage, const x86::Mem& first) const;

  // With a mask, other lanes touch no memory, and a load gives them zero.
  [[nodiscard]] Value load(Storage storage, const x86::Mem& first, const Value* mask) const;
  void store(const x86::Mem& first, const Value& value, const Value* mask) const;
  // A register whose lowest lane has that lane's value, or else the first's.
  [[nodiscard]] x86::Xmm leader_of(const Value& value, const x86::Gp* lane) const;
  // A store whose lanes will be read back one at a time.
  void spill(const x86::Mem& first, const Value& value) const;
  [[nodiscard]] Value gather(Storage storage, const x86::Gp& base, const Value& offsets,
                             int32_t distance, const Value* mask) const;

  // `second` and `immediate` may each be left out.
  Value apply(Pair instruction, const Value& first, const Value* second,
              std::optional<uint32_t> immediate = std::nullopt);
  Value apply(Pair instruction, const Value& a, const Value& b) {
    return apply(instruction, a, &b);
  }
  Value fused(const Value& a, const Value& b, const Value& addend);
  Value add(const Value& a, const Value& b) {
    return apply({Inst::kIdVpaddd, Inst::kIdVpaddq}, a, b);
  }
  Value subtract(const Value& a, const Value& b) {
    return apply({Inst::kIdVpsubd, Inst::kIdVpsubq}, a, b);
  }
  Value shift_left(const Value& a, uint32_t count);
  // Only words may be signed.
  Value shift_right(const Value& a, uint32_t count, bool is_signed = false);
  // These take predicates too.
  Value both(const Value& a, const Value& b);
  Value either(const Value& a, const Value& b);
  Value differing(const Value& a, const Value& b);
  Value inverse(const Value& a);

  // Of the words of `a` and then `b`, every second one from `first` on.
  Value unzip(const Value& a, const Value& b, uint32_t first);
  // The longs that have these halves.
  Value zip(const Value& low, const Value& high);
  Value low_words(const Value& longs) { return unzip(longs.part(0), longs.part(1), 0); }
  Value high_words(const Value& longs) { return unzip(longs.part(0), longs.part(1), 1); }
  Value widened(const Value& words, bool is_signed);
  // The lowest `bits` of each word, extended.
  Value extended(const Value& words, uint32_t bits, bool is_signed);
  // For instructions that make each word a long, and each long a word.
  Value convert_up(InstId instruction, const Value& words);
  Value convert_down(InstId instruction, const Value& longs);

  Value compare_integers(ir::Comparison comparison, bool is_signed, Value a, Value b);
  Value compare_floats(ir::Comparison comparison, const Value& a, const Value& b);
  Value select(const Value& predicate, const Value& if_true, const Value& if_false);
  // From a general register, or from as many bytes of memory as a slice's bits take.
  Value predicate_of(const asmjit::Operand& bits);
  [[nodiscard]] x86::Gp bits_of(const Value& predicate) const;
  void jump_if_any(const Value& predicate, const Value* mask, const Label& target) const;

  x86::Compiler& cc;
  const bool has_masks;  // AVX-512's.
  const uint32_t lanes;
  const uint32_t bytes;  // Of one vector.

 private:
  // Calls write(part) for each part of the result.
  Value make(Storage storage, bool is_fixed, const std::function<x86::Vec(size_t)>& write);
  [[nodiscard]] x86::Vec half_of(const asmjit::Operand& part, size_t half) const;
  [[nodiscard]] x86::Reg mask_for(const Value& predicate, Storage storage, size_t part) const;
  Value compare(InstId instruction, const Value& a, const Value& b, std::optional<uint32_t> how);
  Value logic(InstId on_vectors, InstId on_masks, const Value& a, const Value& b);
  Value permute(const Value& a, const Value& b, const std::function<uint64_t(uint32_t)>& source);

  asmjit::BaseNode* before_loop_ = nullptr;
};

}  // namespace wg::engine::compile
