// The remote protocol's spellings of numbers and bytes. The readers throw MalformedPacket.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace wg::debug {

class MalformedPacket : public std::runtime_error {
 public:
  MalformedPacket() : std::runtime_error("malformed packet") {}
};

[[nodiscard]] std::string to_hex(std::string_view bytes);
[[nodiscard]] std::string from_hex(std::string_view digits);
[[nodiscard]] std::string hex_of(uint64_t number);
[[nodiscard]] uint64_t parse_hex(std::string_view digits);
// Binary data has escapes for the bytes that frame a packet.
[[nodiscard]] std::string to_binary(std::string_view bytes);
[[nodiscard]] std::string from_binary(std::string_view escaped);

// Takes the text up to the first separator off `text`, and that separator too.
std::string_view take_field(std::string_view& text, char separator);

}  // namespace wg::debug
