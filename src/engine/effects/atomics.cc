// Atomics of every scope are the processor's own where another thread could see them, and plain
// arithmetic elsewhere.

#include <atomic>
#include <cstring>
#include <functional>

#include "engine/arithmetic/half.h"
#include "engine/effects/addressing.h"
#include "engine/effects/effects.h"
#include "engine/effects/lane_memory.h"
#include "engine/per_lane.h"

namespace wg::engine {
namespace {

using ir::Combine;
using ir::Type;
namespace math = arithmetic;

enum Operand : uint8_t { kOld, kAddress, kBase, kB, kC };

// What a combination knows besides the old value.
template <typename T>
struct Inputs {
  T b;
  T c;
  bool in_global_memory;
};

template <typename T>
using Combination = T (*)(T old, Inputs<T> inputs);

template <typename T>
T add(T old, Inputs<T> inputs) {
  return old + inputs.b;
}

__extension__ using FourWords = unsigned __int128;

// Returns what was there.
[[gnu::target("cx16")]] FourWords compare_and_swap(std::byte* cell, FourWords old,
                                                   FourWords fresh) {
  return __sync_val_compare_and_swap(reinterpret_cast<FourWords*>(cell), old, fresh);
}

[[gnu::target("prfchw")]] void own_line_soon(const std::byte* line) { __builtin_prefetch(line, 1); }

// Where a whole warp's words start, if they follow one another from a multiple of 16 bytes.
template <typename Lane>
std::byte* aligned_run(const Reach& reach, const Lane* values) {
  const Lane step = sizeof(uint32_t) >> reach.shift;
  Lane wrong = step == 0 ? 1 : 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) wrong |= values[lane] - values[0] - lane * step;
  std::byte* start = nullptr;
  const auto note = [&](uint32_t lane, std::byte* bytes) { start = lane == 0 ? bytes : start; };
  const bool is_run =
      wrong == 0 && for_lanes_in_reach(reach, values, 1U | 1U << (kLanes - 1), note) == 0;
  return is_run && reinterpret_cast<uintptr_t>(start) % sizeof(FourWords) == 0 ? start : nullptr;
}

template <typename T, Combination<T> kCombine>
class Atomic {
 public:
  static const Op* run(Cursor& cursor, const Op* op) {
    const Addresses addresses(cursor, op);
    const uint32_t leader = std::countr_zero(cursor.active[cursor.first]);
    const Address first = addresses.at(cursor.first, leader);
    const AtomicTarget target(*cursor.executor, op, first, addresses.space());
    const bool is_polled = op->details[1] != 0;
    const bool is_shared_with_others = target.is_contended;
    Reach reach = addresses.reach(target.span, first, sizeof(T));
    const bool is_global = space_of(first) == ir::Space::Global;
    for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
      LaneMask left = cursor.active[warp];
      if (left == 0) continue;
      const Operands operands(cursor, op, warp);
      const auto is_spread = [&] {
        return addresses.at(warp, std::countr_zero(left)) !=
               addresses.at(warp, std::bit_width(left) - 1);
      };
      if (is_polled) {
        if (is_spread())
          left = poll_in_reach(cursor, op, reach, warp, is_shared_with_others, is_global);
      } else if (!is_shared_with_others) {
        left = in_reach<false>(reach, addresses, warp, left, operands, is_global);
      } else if (is_spread()) {
        left = in_reach<true>(reach, addresses, warp, left, operands, is_global);
      }
      if (left == 0) continue;
      if (!anywhere(cursor, op, warp, left)) return nullptr;
      if (target.is_held) reach = {};  // That may have ended the holding.
    }
    return op + 1;
  }

 private:
  struct Operands {
    Operands(const Cursor& cursor, const Op* op, uint32_t warp)
        : b(cursor.row<LaneOf<T>>(op->slots[kB], warp)),
          c(cursor.row<LaneOf<T>>(op->slots[kC], warp)) {}
    [[nodiscard]] Inputs<T> of(uint32_t lane, bool is_global) const {
      return {static_cast<T>(b[lane]), static_cast<T>(c[lane]), is_global};
    }
    const LaneOf<T>* b;
    const LaneOf<T>* c;
  };

  // For lanes that do not need the old value. Returns those that it did not serve.
  template <bool kIsContended>
  static LaneMask in_reach(const Reach& reach, const Addresses& addresses, uint32_t warp,
                           LaneMask lanes, Operands operands, bool is_global) {
    if constexpr (kIsContended && sizeof(T) == sizeof(uint32_t)) {
      if (lanes == kAllLanes && in_fours(reach, addresses, warp, operands, is_global)) return 0;
    }
    const auto combine = [operands, is_global](uint32_t lane, std::byte* bytes) {
      update(*reinterpret_cast<T*>(bytes), kIsContended,
             [&](T old) { return kCombine(old, operands.of(lane, is_global)); });
    };
    if (addresses.has_long_lanes())
      return for_lanes_in_reach(reach, addresses.row<uint64_t>(warp), lanes, combine);
    const auto* values = addresses.row<uint32_t>(warp);
    if (!kIsContended && lanes == kAllLanes && for_whole_warp(reach, values, combine)) return 0;
    return for_lanes_in_reach(reach, values, lanes, combine);
  }

  // Blocks often end by adding their own table to a common one. False if the warp is no such run.
  static bool in_fours(const Reach& reach, const Addresses& addresses, uint32_t warp,
                       Operands operands, bool is_global) {
    std::byte* run = addresses.has_long_lanes() ? aligned_run(reach, addresses.row<uint64_t>(warp))
                                                : aligned_run(reach, addresses.row<uint32_t>(warp));
#ifdef __SANITIZE_THREAD__
    run = nullptr;  // It makes a 16-byte swap with a lock, which narrower atomics do not take.
#endif
    if (run == nullptr) return false;
    for (uint32_t first = 0; first < kLanes; first += 4, run += sizeof(FourWords)) {
      if (first % 16 == 0) own_line_soon(run + 2 * sizeof(CacheLine));
      auto* halves = reinterpret_cast<uint64_t*>(run);
      FourWords seen = FourWords{std::atomic_ref(halves[1]).load(std::memory_order_relaxed)} << 64 |
                       std::atomic_ref(halves[0]).load(std::memory_order_relaxed);
      for (FourWords old = ~seen; old != seen;) {
        auto words = std::bit_cast<std::array<T, 4>>(old = seen);
        for (uint32_t lane = 0; lane < words.size(); ++lane)
          words[lane] = kCombine(words[lane], operands.of(first + lane, is_global));
        seen = compare_and_swap(run, old, std::bit_cast<FourWords>(words));
      }
    }
    return true;
  }

  // Like in_reach, for a warp whose lanes need the old value.
  static LaneMask poll_in_reach(Cursor& cursor, const Op* op, const Reach& reach, uint32_t warp,
                                bool is_contended, bool is_global) {
    const Addresses addresses(cursor, op);
    const Operands operands(cursor, op, warp);
    auto* olds = cursor.row<LaneOf<T>>(op->slots[kOld], warp);
    SpinDetector spin = cursor.executor->gang().spin;
    const auto combine = [&](uint32_t lane, std::byte* bytes) {
      update(*reinterpret_cast<T*>(bytes), is_contended, [&](T old) {
        olds[lane] = old;
        return kCombine(old, operands.of(lane, is_global));
      });
      spin.note(reach.lowest + (bytes - reach.data), olds[lane]);
    };
    const LaneMask lanes = cursor.active[warp];
    const LaneMask left =
        addresses.has_long_lanes()
            ? for_lanes_in_reach(reach, addresses.row<uint64_t>(warp), lanes, combine)
            : for_lanes_in_reach(reach, addresses.row<uint32_t>(warp), lanes, combine);
    cursor.executor->gang().spin = spin;
    return left;
  }

  // Checks all the lanes first, which vectorises. False if one is out of reach.
  template <typename Each>
  static bool for_whole_warp(const Reach reach, const uint32_t* values, Each each) {
    std::array<uint32_t, kLanes> offsets;
    uint32_t wrong = reach.data == nullptr ? 1 : 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      const uint32_t depth = values[lane] - static_cast<uint32_t>(reach.lowest);
      // The range is below 2^31, so one of these has its top bit set if the depth is past it.
      wrong |= ((depth | (reach.range - depth)) & 1U << 31) | (depth & reach.misaligned);
      offsets[lane] = depth << reach.shift;
    }
    if (wrong != 0) return false;
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < kLanes; ++lane) each(lane, reach.data + offsets[lane]);
    return true;
  }

  // `apply` takes the cell's value through several lanes' combinations, all as one update.
  template <typename Apply>
  static void update(T& cell, bool is_contended, Apply apply) {
    if (!is_contended) {
      cell = apply(cell);
    } else if constexpr (kCombine == add<T>) {
      apply(std::atomic_ref(cell).fetch_add(apply(0)));
    } else {
      T old = std::atomic_ref(cell).load();
      for (T fresh = apply(old);
           fresh != old && !std::atomic_ref(cell).compare_exchange_weak(old, fresh);) {
        fresh = apply(old);
      }
    }
  }

  static bool anywhere(Cursor& cursor, const Op* op, uint32_t warp, LaneMask lanes) {
    const Addresses addresses(cursor, op);
    const Operands operands(cursor, op, warp);
    auto* olds = cursor.row<LaneOf<T>>(op->slots[kOld], warp);
    LaneMemory memory(cursor, op, AccessKind::Atomic, addresses.space(), sizeof(T));
    while (lanes != 0) {
      const uint32_t leader = std::countr_zero(lanes);
      const Address address = addresses.at(warp, leader);
      // Neighbours with one address, as at a counter, go together.
      const LaneMask before = lanes;
      do {
        lanes &= lanes - 1;
      } while (lanes != 0 && addresses.at(warp, std::countr_zero(lanes)) == address);
      const auto apply = [&](T value) {
        for (const uint32_t lane : SetBits(before & ~lanes)) {
          olds[lane] = value;
          value = kCombine(value, operands.of(lane, space_of(address) == ir::Space::Global));
        }
        return value;
      };
      const auto use = [&](std::byte* bytes) {
        update(*reinterpret_cast<T*>(bytes), memory.is_contended(), apply);
      };
      if (!memory.access(warp, leader, address, use)) return false;
      if (op->details[1] != 0) cursor.executor->gang().spin.note(address, olds[leader]);
    }
    return true;
  }
};

template <typename T, bool kLarger>
std::make_unsigned_t<T> extreme(std::make_unsigned_t<T> old,
                                Inputs<std::make_unsigned_t<T>> inputs) {
  return (static_cast<T>(inputs.b) > static_cast<T>(old)) == kLarger ? inputs.b : old;
}

template <typename T, typename Operator>
T bitwise(T old, Inputs<T> inputs) {
  return Operator{}(old, inputs.b);
}

template <typename T>
T swap(T /*old*/, Inputs<T> inputs) {
  return inputs.b;
}

template <typename T>
T compare_swap(T old, Inputs<T> inputs) {
  return old == inputs.b ? inputs.c : old;
}

uint32_t increment(uint32_t old, Inputs<uint32_t> inputs) { return old >= inputs.b ? 0 : old + 1; }

uint32_t decrement(uint32_t old, Inputs<uint32_t> inputs) {
  return old == 0 || old > inputs.b ? inputs.b : old - 1;
}

// The hardware that does this for global memory flushes subnormals; shared memory's does not.
uint32_t add_float(uint32_t old, Inputs<uint32_t> inputs) {
  const float a = math::from_bits(old);
  const float b = math::from_bits(inputs.b);
  const float sum =
      inputs.in_global_memory ? math::flushed(math::flushed(a) + math::flushed(b)) : a + b;
  return math::to_bits(math::canonical(sum));
}

uint64_t add_double(uint64_t old, Inputs<uint64_t> inputs) {
  const double a = math::from_bits(old);
  const double b = math::from_bits(inputs.b);
  if (inputs.in_global_memory && math::is_nan(b)) return inputs.b;  // Not even made quiet.
  if (inputs.in_global_memory && math::is_nan(a)) return old;
  return math::to_bits(math::with_nan_rule(a + b, b, a));
}

template <typename T, uint32_t (*kOnHalves)(uint32_t, uint32_t)>
T halves(T old, Inputs<T> inputs) {
  return static_cast<T>(math::on_both_halves(kOnHalves, uint32_t{old}, uint32_t{inputs.b}));
}

template <typename T, typename Half>
Handler half_handler(Combine combine) {
  if (combine == Combine::Add) return Atomic<T, halves<T, math::half_add<Half>>>::run;
  if (combine == Combine::Minimum)
    return Atomic<T, halves<T, math::half_extreme<Half, false>>>::run;
  if (combine == Combine::Maximum) return Atomic<T, halves<T, math::half_extreme<Half, true>>>::run;
  return nullptr;
}

template <typename T>
Handler integer_handler(Combine combine, bool is_signed) {
  using Signed = std::make_signed_t<T>;
  switch (combine) {
    case Combine::Add:
      return Atomic<T, add<T>>::run;
    case Combine::Minimum:
      return is_signed ? Atomic<T, extreme<Signed, false>>::run : Atomic<T, extreme<T, false>>::run;
    case Combine::Maximum:
      return is_signed ? Atomic<T, extreme<Signed, true>>::run : Atomic<T, extreme<T, true>>::run;
    case Combine::And:
      return Atomic<T, bitwise<T, std::bit_and<>>>::run;
    case Combine::Or:
      return Atomic<T, bitwise<T, std::bit_or<>>>::run;
    case Combine::Xor:
      return Atomic<T, bitwise<T, std::bit_xor<>>>::run;
    case Combine::Exchange:
      return Atomic<T, swap<T>>::run;
    case Combine::CompareSwap:
      return Atomic<T, compare_swap<T>>::run;
    default:
      return nullptr;
  }
}

Handler handler_for(Type type, Combine combine) {
  if (type == Type::F32 && combine == Combine::Add) return Atomic<uint32_t, add_float>::run;
  if (type == Type::F64 && combine == Combine::Add) return Atomic<uint64_t, add_double>::run;
  if (type == Type::F16) return half_handler<uint16_t, math::F16>(combine);
  if (type == Type::F16x2) return half_handler<uint32_t, math::F16>(combine);
  if (type == Type::BF16) return half_handler<uint16_t, math::BF16>(combine);
  if (type == Type::BF16x2) return half_handler<uint32_t, math::BF16>(combine);
  if (type == Type::U32 && combine == Combine::Increment) return Atomic<uint32_t, increment>::run;
  if (type == Type::U32 && combine == Combine::Decrement) return Atomic<uint32_t, decrement>::run;
  if (type == Type::B16 && combine == Combine::CompareSwap) {
    return Atomic<uint16_t, compare_swap<uint16_t>>::run;
  }
  if (!ir::is_integer(type) || ir::bits_of(type) < 32) return nullptr;
  return ir::bits_of(type) == 32 ? integer_handler<uint32_t>(combine, ir::is_signed(type))
                                 : integer_handler<uint64_t>(combine, ir::is_signed(type));
}

}  // namespace

Meaning atomic_meaning(const ir::Instruction& of_one_element, Storage address) {
  const Storage value = storage_of(of_one_element.type);
  return with_operands(handler_for(of_one_element.type, of_one_element.combine),
                       {value, address, Storage::Long, value, value});
}

}  // namespace wg::engine
