// Turns any message into bytes and back.
//
// A message is a plain struct, of up to eight members, made of numbers, enums, strings, vectors and
// other such structs. Its members are written in order, with no names or padding; both ends are one
// build on one machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <variant>
#include <vector>

namespace wg::wire {

using Bytes = std::vector<std::byte>;

// The other end does not follow the protocol.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct AnyMember {
  template <class T>
  operator T() const;
};

template <class T, class... Members>
consteval size_t count_members() {
  if constexpr (requires { T{Members{}..., AnyMember{}}; }) {
    return count_members<T, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

template <class T, class Visit>
void for_each_member(T& message, [[maybe_unused]] Visit visit) {
  constexpr size_t kCount = count_members<std::remove_const_t<T>>();
  static_assert(kCount <= 9);
  [[maybe_unused]] const auto each = [&](auto&... members) { (visit(members), ...); };
#define WG_WIRE_MEMBERS(count, ...)  \
  if constexpr (kCount == (count)) { \
    auto& [__VA_ARGS__] = message;   \
    each(__VA_ARGS__);               \
  }
  WG_WIRE_MEMBERS(1, a)
  WG_WIRE_MEMBERS(2, a, b)
  WG_WIRE_MEMBERS(3, a, b, c)
  WG_WIRE_MEMBERS(4, a, b, c, d)
  WG_WIRE_MEMBERS(5, a, b, c, d, e)
  WG_WIRE_MEMBERS(6, a, b, c, d, e, f)
  WG_WIRE_MEMBERS(7, a, b, c, d, e, f, g)
  WG_WIRE_MEMBERS(8, a, b, c, d, e, f, g, h)
  WG_WIRE_MEMBERS(9, a, b, c, d, e, f, g, h, i)
#undef WG_WIRE_MEMBERS
}

template <class T>
concept Sequence = requires(T sequence) {
  sequence.resize(0);
};

// Appends to `out`.
template <class T>
void encode(const T& value, Bytes& out) {
  if constexpr (std::is_scalar_v<T>) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    out.insert(out.end(), bytes.begin(), bytes.end());
  } else if constexpr (Sequence<T>) {
    encode(uint64_t{value.size()}, out);
    if constexpr (std::is_scalar_v<typename T::value_type>) {
      const auto bytes = std::as_bytes(std::span(value));
      out.insert(out.end(), bytes.begin(), bytes.end());
    } else {
      for (const auto& element : value) encode(element, out);
    }
  } else {
    for_each_member(value, [&](const auto& member) { encode(member, out); });
  }
}

// Every method throws Malformed if the bytes run out. An enum may come out with any value.
class Decoder {
 public:
  explicit Decoder(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class T>
  [[nodiscard]] T read() {
    T value{};
    read_into(value);
    return value;
  }

  // Reads what encode_alternative wrote, which must be all that is left, and visits it.
  template <class Variant, class Visit>
  void visit_alternative(Visit visit) {
    const auto index = read<uint8_t>();
    const bool known = [&]<size_t... kAll>(std::index_sequence<kAll...>) {
      return ((index == kAll &&
               (visit(read_last<std::variant_alternative_t<kAll, Variant>>()), true)) ||
              ...);
    }
    (std::make_index_sequence<std::variant_size_v<Variant>>());
    if (!known) throw Malformed("a message of an unknown kind");
  }

 private:
  template <class T>
  T read_last() {
    T value = read<T>();
    if (!rest_.empty()) throw Malformed("a message that is too long");
    return value;
  }

  template <class T>
  void read_into(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = read<uint8_t>() != 0;
    } else if constexpr (std::is_scalar_v<T>) {
      std::memcpy(&value, take(1, sizeof value), sizeof value);
    } else if constexpr (Sequence<T>) {
      using Element = typename T::value_type;
      const auto count = read<uint64_t>();
      if constexpr (std::is_scalar_v<Element>) {
        const std::byte* bytes = take(count, sizeof(Element));
        value.resize(count);
        if (count != 0) std::memcpy(value.data(), bytes, count * sizeof(Element));
      } else {
        for (uint64_t i = 0; i < count; ++i) value.push_back(read<Element>());
      }
    } else {
      for_each_member(value, [&](auto& member) { this->read_into(member); });
    }
  }

  const std::byte* take(uint64_t count, size_t each) {
    if (count > rest_.size() / each) throw Malformed("a message that is cut short");
    const std::byte* taken = rest_.data();
    rest_ = rest_.subspan(count * each);
    return taken;
  }

  std::span<const std::byte> rest_;
};

// Appends the value's place among the variant's types, then the value.
template <class Variant, size_t kIndex = 0, class T>
void encode_alternative(const T& value, Bytes& out) {
  if constexpr (std::is_same_v<T, std::variant_alternative_t<kIndex, Variant>>) {
    encode(uint8_t{kIndex}, out);
    encode(value, out);
  } else {
    encode_alternative<Variant, kIndex + 1>(value, out);
  }
}

}  // namespace wg::wire
