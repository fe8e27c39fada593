#include "forward/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "forward/conversation.h"

namespace wg::forward {
namespace {

namespace fwd = wire::forwarded;

// A larger copy goes in parts, so that neither end holds much of it at once.
constexpr uint64_t kMostBytesAtOnce = uint64_t{16} << 20;

}  // namespace

wire::Error Driver::try_call(std::string_view symbol, std::initializer_list<Argument> arguments) {
  using Kind = fwd::Argument::Kind;
  fwd::Invoke invoke{std::string(symbol)};
  for (const Argument& each : arguments) {
    if (each.is_input_) {
      invoke.arguments.push_back({Kind::Input, 0, {each.input_.begin(), each.input_.end()}});
    } else if (each.output_.empty()) {
      invoke.arguments.push_back({Kind::Number, each.number_});
    } else {
      invoke.arguments.push_back({Kind::Output, each.output_.size()});
    }
  }
  const fwd::Answer answer = conversation_.ask(invoke);
  auto output = answer.outputs.begin();
  for (const Argument& each : arguments) {
    if (each.output_.empty() || output == answer.outputs.end()) continue;
    if (output->size() != each.output_.size()) throw wire::Malformed("a result of the wrong size");
    std::ranges::copy(*output++, each.output_.begin());
  }
  return answer.error;
}

void Driver::call(std::string_view symbol, std::initializer_list<Argument> arguments) {
  const wire::Error error = try_call(symbol, arguments);
  if (error != 0) throw DriverError(error, fmt::format("{} gave {}", symbol, name_of(error)));
}

std::string Driver::name_of(wire::Error error) {
  Address text = 0;
  std::array<char, 64> name{};
  const bool is_known = try_call("cuGetErrorName", {error, &text}) == 0 &&
                        peek(text, std::as_writable_bytes(std::span(name).first<63>()));
  return is_known ? name.data() : fmt::format("error {}", error);
}

Address Driver::allocate(uint64_t size) {
  Address address = 0;
  call("cuMemAlloc_v2", {&address, size});
  return address;
}

void Driver::free(Address address) { call("cuMemFree_v2", {address}); }

// A copy to pageable memory has ended when the call returns, and one from it has been staged.
void Driver::read(Address address, std::span<std::byte> into, Stream stream) {
  for (uint64_t done = 0; done < into.size(); done += kMostBytesAtOnce) {
    const auto part = into.subspan(done, std::min(into.size() - done, kMostBytesAtOnce));
    call("cuMemcpyDtoHAsync_v2", {part, address + done, part.size(), stream});
  }
}

void Driver::write(Address address, std::span<const std::byte> from, Stream stream) {
  for (uint64_t done = 0; done < from.size(); done += kMostBytesAtOnce) {
    const auto part = from.subspan(done, std::min(from.size() - done, kMostBytesAtOnce));
    call("cuMemcpyHtoDAsync_v2", {address + done, part, part.size(), stream});
  }
}

void Driver::fill(Address address, uint8_t value, uint64_t size, Stream stream) {
  call("cuMemsetD8Async", {address, value, size, stream});
}

void Driver::synchronize(Stream stream) { call("cuStreamSynchronize", {stream}); }

bool Driver::peek(Address address, std::span<std::byte> into) {
  const fwd::Answer answer = conversation_.ask(fwd::Peek{address, into.size()});
  if (answer.outputs.size() != 1 || answer.outputs[0].size() != into.size()) return false;
  std::ranges::copy(answer.outputs[0], into.begin());
  return true;
}

uint64_t Driver::load(std::string_view ptx) {
  uint64_t module = 0;
  call("cuModuleLoadData", {&module, ptx});
  return module;
}

uint64_t Driver::function(uint64_t module, std::string_view name) {
  uint64_t function = 0;
  call("cuModuleGetFunction", {&function, module, name});
  return function;
}

void Driver::launch(uint64_t function, const fwd::Shape& shape,
                    std::span<const std::byte> arguments, Stream stream) {
  const wire::Error error =
      conversation_.ask(fwd::Start{function, shape, stream, {arguments.begin(), arguments.end()}})
          .error;
  if (error != 0) throw DriverError(error, fmt::format("cuLaunchKernel gave {}", name_of(error)));
}

}  // namespace wg::forward
