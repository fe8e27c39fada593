#include "debug/remote/hex.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace wg::debug {

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  digits.reserve(2 * bytes.size());
  for (const unsigned char byte : bytes) {
    digits += kDigits[byte >> 4];
    digits += kDigits[byte & 15];
  }
  return digits;
}

std::string from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0) throw MalformedPacket();
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2)) {
    bytes += static_cast<char>(parse_hex(digits.substr(0, 2)));
  }
  return bytes;
}

std::string hex_of(uint64_t number) { return fmt::format("{:x}", number); }

uint64_t parse_hex(std::string_view digits) {
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error != std::errc() || stop != digits.end()) throw MalformedPacket();
  return value;
}

std::string to_binary(std::string_view bytes) {
  std::string escaped;
  for (const char byte : bytes) {
    const bool is_special = std::string_view("#$*}").find(byte) != std::string_view::npos;
    if (is_special) escaped += '}';
    escaped += static_cast<char>(byte ^ (is_special ? 0x20 : 0));
  }
  return escaped;
}

std::string from_binary(std::string_view escaped) {
  std::string bytes;
  for (size_t at = 0; at < escaped.size(); ++at) {
    const bool is_escape = escaped[at] == '}';
    if (is_escape && ++at == escaped.size()) throw MalformedPacket();
    bytes += static_cast<char>(escaped[at] ^ (is_escape ? 0x20 : 0));
  }
  return bytes;
}

std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

}  // namespace wg::debug
