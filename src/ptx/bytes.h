// Reads little-endian fields from bytes that nobody has vouched for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace wg::ptx {

using Bytes = std::span<const std::byte>;

// Throws InputError: the device code is cut short or damaged, and `problem` says how.
[[noreturn]] void fail_damaged(std::string_view problem);

// `what` names the part in the error, if it is not all there.
[[nodiscard]] Bytes slice(Bytes bytes, uint64_t offset, uint64_t size, std::string_view what);

template <typename T>
[[nodiscard]] T field_at(Bytes bytes, uint64_t offset, std::string_view what) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

[[nodiscard]] inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Null if it is not there. On megabytes of text it is many times faster than string_view::find.
[[nodiscard]] inline const char* search(std::string_view text, std::string_view word) {
  if (text.empty()) return nullptr;
  return static_cast<const char*>(memmem(text.data(), text.size(), word.data(), word.size()));
}

}  // namespace wg::ptx
