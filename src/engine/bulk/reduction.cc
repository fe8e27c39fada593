#include "engine/bulk/reduction.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>

#include "engine/arithmetic/half.h"

namespace wg::engine {
namespace {

using ir::Combine;
using ir::Type;
namespace math = arithmetic;

template <typename T, auto kCombine>
void reduce(std::byte* to, const std::byte* from, uint32_t bytes) {
  for (uint32_t at = 0; at + sizeof(T) <= bytes; at += sizeof(T)) {
    T value;
    std::memcpy(&value, from + at, sizeof(T));
    const std::atomic_ref cell(*reinterpret_cast<T*>(to + at));
    for (T old = cell.load();
         !cell.compare_exchange_weak(old, static_cast<T>(kCombine(old, value)));) {
    }
  }
}

uint32_t add_floats(uint32_t a, uint32_t b) {
  return math::to_bits(math::canonical(math::from_bits(a) + math::from_bits(b)));
}

uint32_t add_flushed(uint32_t a, uint32_t b) {
  const float sum = math::flushed(math::from_bits(a)) + math::flushed(math::from_bits(b));
  return math::to_bits(math::canonical(math::flushed(sum)));
}

uint64_t add_doubles(uint64_t a, uint64_t b) {
  if (math::is_nan(math::from_bits(b))) return b;
  if (math::is_nan(math::from_bits(a))) return a;
  return math::to_bits(math::from_bits(a) + math::from_bits(b));
}

uint32_t increment(uint32_t old, uint32_t most) { return old >= most ? 0 : old + 1; }
uint32_t decrement(uint32_t old, uint32_t most) { return old == 0 || old > most ? most : old - 1; }

template <typename Half>
Reduction of_halves(Combine combine) {
  if (combine == Combine::Add) return reduce<uint16_t, math::half_add<Half>>;
  if (combine == Combine::Minimum) return reduce<uint16_t, math::half_extreme<Half, false>>;
  return combine == Combine::Maximum ? reduce<uint16_t, math::half_extreme<Half, true>> : nullptr;
}

template <typename T>
Reduction of_integers(Combine combine) {
  using Bits = std::make_unsigned_t<T>;
  switch (combine) {
    case Combine::Add:
      return reduce<Bits, std::plus<>{}>;
    case Combine::Minimum:
      return reduce<T, [](T a, T b) { return std::min(a, b); }>;
    case Combine::Maximum:
      return reduce<T, [](T a, T b) { return std::max(a, b); }>;
    case Combine::And:
      return reduce<Bits, std::bit_and<>{}>;
    case Combine::Or:
      return reduce<Bits, std::bit_or<>{}>;
    case Combine::Xor:
      return reduce<Bits, std::bit_xor<>{}>;
    default:
      return nullptr;
  }
}

}  // namespace

Reduction reduction_for(Combine combine, Type type, bool flushes) {
  switch (type) {
    case Type::B32:
    case Type::U32:
      if (combine == Combine::Increment) return reduce<uint32_t, increment>;
      if (combine == Combine::Decrement) return reduce<uint32_t, decrement>;
      return of_integers<uint32_t>(combine);
    case Type::S32:
      return of_integers<int32_t>(combine);
    case Type::B64:
    case Type::U64:
      return of_integers<uint64_t>(combine);
    case Type::S64:
      return combine == Combine::Minimum || combine == Combine::Maximum
                 ? of_integers<int64_t>(combine)
                 : nullptr;
    case Type::F16:
      return of_halves<math::F16>(combine);
    case Type::BF16:
      return of_halves<math::BF16>(combine);
    case Type::F32:
    case Type::TF32:
      if (combine != Combine::Add) return nullptr;
      return flushes ? reduce<uint32_t, add_flushed> : reduce<uint32_t, add_floats>;
    case Type::F64:
      return combine == Combine::Add ? reduce<uint64_t, add_doubles> : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace wg::engine
