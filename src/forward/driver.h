// The real GPU's driver, as the thread of the program's that is waiting in a hook can call it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "wire/forwarded.h"

namespace wg::forward {

using wire::Address;
using wire::forwarded::Stream;

class Conversation;

// A call that Warpglass made for itself has failed. what() names the call and the error.
class DriverError : public std::runtime_error {
 public:
  DriverError(wire::Error error, const std::string& text) : runtime_error(text), error_(error) {}
  [[nodiscard]] wire::Error error() const { return error_; }

 private:
  wire::Error error_;
};

// The process has ended in the middle of a hook. Let it pass.
struct ProcessGone {};

// A number, a text or a place for a result.
class Argument {
 public:
  template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T> Argument(T number)
      : number_(static_cast<uint64_t>(number)) {}
  Argument(std::string_view text) : is_input_(true), input_(std::as_bytes(std::span(text))) {}
  Argument(const std::string& text) : Argument(std::string_view(text)) {}
  Argument(std::span<const std::byte> input) : is_input_(true), input_(input) {}
  Argument(std::span<std::byte> output) : output_(output) {}
  template <class T>
  requires(!std::is_const_v<T>) Argument(T* output)
      : output_(std::as_writable_bytes(std::span(output, 1))) {}

 private:
  friend class Driver;

  uint64_t number_ = 0;
  bool is_input_ = false;
  std::span<const std::byte> input_;
  std::span<std::byte> output_;
};

// Each call is a round trip of some 20 microseconds, is made in the thread's current context, and
// is seen by no hook. All throw ProcessGone, and all but try_call throw DriverError.
class Driver {
 public:
  explicit Driver(Conversation& conversation) : conversation_(conversation) {}

  // Any function, by its whole symbol: try_call("cuMemAlloc_v2", {&address, size}).
  [[nodiscard]] wire::Error try_call(std::string_view symbol,
                                     std::initializer_list<Argument> arguments);
  void call(std::string_view symbol, std::initializer_list<Argument> arguments);
  [[nodiscard]] std::string name_of(wire::Error error);

  [[nodiscard]] Address allocate(uint64_t size);
  void free(Address address);
  // These three take their turn in the stream. Only read() waits for it.
  void read(Address address, std::span<std::byte> into, Stream stream);
  void write(Address address, std::span<const std::byte> from, Stream stream);
  void fill(Address address, uint8_t value, uint64_t size, Stream stream);
  void synchronize(Stream stream);
  // Memory that the host can reach. False if it is not mapped.
  [[nodiscard]] bool peek(Address address, std::span<std::byte> into);

  // A CUmodule of Warpglass's own, and a CUfunction in it.
  [[nodiscard]] uint64_t load(std::string_view ptx);
  [[nodiscard]] uint64_t function(uint64_t module, std::string_view name);
  // `arguments` are laid out as the function's parameters say.
  void launch(uint64_t function, const wire::forwarded::Shape& shape,
              std::span<const std::byte> arguments, Stream stream);

  [[nodiscard]] Conversation& conversation() const { return conversation_; }

 private:
  Conversation& conversation_;
};

}  // namespace wg::forward
