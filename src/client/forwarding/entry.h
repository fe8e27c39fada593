// How the program's calls of the driver come to the forwarder, and go on from it.
//
// A program finds the driver's functions by linking, by dlsym or by cuGetProcAddress. In each case
// it gets a few instructions of ours that stand for one Entry, or the driver's own function if
// nobody could want that call. All of the driver's functions take only integers and pointers, but
// for a few with floats, so one C++ function serves them all.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "wire/forwarded.h"

namespace wg::client::forwarding {

namespace fwd = wire::forwarded;

struct Invocation;
using Handler = wire::Error (*)(Invocation&);

// What is done about a call.
struct Treatment {
  std::string_view symbol;  // With its version, and without _ptsz or _ptds.
  Handler handler = nullptr;
  fwd::Interests interest = fwd::kCodeAndMemory;
};

// exports.cc lays these out too.
struct Entry {
  const char* symbol = nullptr;
  std::atomic<void*> function = nullptr;  // The driver's. The rest is set before it.
  const Treatment* treatment = nullptr;
  bool is_per_thread = false;
};

// cuTensorMapEncodeIm2colWide has the most arguments. The word after them is always 0, and stands
// for an argument that a call does not have.
inline constexpr size_t kNone = 16;
using Words = std::array<uint64_t, kNone + 1>;

// A call under way.
struct Invocation {
  const Entry& entry;
  Words words{};
  std::array<double, 2> floats{};

  // A narrow argument has anything in the rest of its word.
  template <class T>
  [[nodiscard]] T get(size_t index) const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(words[index]);
    } else {
      return static_cast<T>(words[index]);
    }
  }
  [[nodiscard]] fwd::Stream stream(uint64_t given) const {
    if (given != 0) return given;
    return entry.is_per_thread ? fwd::kPerThreadStream : fwd::kLegacyStream;
  }
  // Makes the call, with the words as they now are.
  [[nodiscard]] wire::Error pass() const { return pass_to(entry.function); }
  [[nodiscard]] wire::Error pass_to(void* function) const;
};

// Whether this thread is in a call of the driver's.
[[nodiscard]] bool is_in_driver();

// Null if the driver has none of that name. `symbol` has to end in a zero.
[[nodiscard]] void* driver_function(const char* symbol);

template <class T>
[[nodiscard]] uint64_t word_of(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<uintptr_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

[[nodiscard]] wire::Error call_with(const char* symbol, const Words& words);

// A call of our own, which no one hears of.
template <class... Arguments>
wire::Error call_driver(const char* symbol, Arguments... arguments) {
  return call_with(symbol, {word_of(arguments)...});
}

// Without a version or a stream suffix.
[[nodiscard]] std::string_view plain_name(std::string_view symbol);

// Each file of handlers has a table. Null if the symbol is not in it.
[[nodiscard]] const Treatment* code_treatment(std::string_view symbol);
[[nodiscard]] const Treatment* graph_treatment(std::string_view symbol);
[[nodiscard]] const Treatment* launch_treatment(std::string_view symbol);
[[nodiscard]] const Treatment* memory_treatment(std::string_view symbol);
[[nodiscard]] const Treatment* order_treatment(std::string_view symbol);

template <size_t kCount>
[[nodiscard]] const Treatment* find_in(const Treatment (&table)[kCount], std::string_view symbol) {
  for (const Treatment& each : table) {
    if (each.symbol == symbol) return &each;
  }
  return nullptr;
}

}  // namespace wg::client::forwarding
