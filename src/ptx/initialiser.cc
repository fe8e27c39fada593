#include "ptx/initialiser.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "ptx/constant.h"

namespace wg::ptx {
namespace {

class InitialiserReader {
 public:
  InitialiserReader(Lexer& lexer, Declaration& variable)
      : lexer_(lexer), variable_(variable), element_bytes_(ir::bytes_of(variable.type)) {}

  // Gives the number of rows. Each of them is `stride` bytes, in the shape of `inner`.
  uint64_t rows(uint64_t offset, uint64_t limit, uint64_t stride, std::span<const uint64_t> inner) {
    lexer_.expect("{");
    uint64_t count = 0;
    if (lexer_.accept("}")) return count;
    do {
      if (count == limit) lexer_.fail("there are more values than the array holds");
      value(offset + count++ * stride, stride, inner);
    } while (lexer_.accept(","));
    lexer_.expect("}");
    return count;
  }

  void value(uint64_t offset, uint64_t size, std::span<const uint64_t> lengths) {
    check_initialised(lexer_, offset + 1);
    if (lengths.empty()) {
      if (size != element_bytes_) lexer_.fail("there are more values than the array holds");
      element(offset);
    } else {
      rows(offset, lengths[0], lengths[0] == 0 ? 0 : size / lengths[0], lengths.subspan(1));
    }
  }

 private:
  void element(uint64_t offset) {
    if (!at_constant(lexer_)) return address(offset, 0, element_bytes_);
    const Constant constant = read_constant(lexer_);
    if (lexer_.accept("(")) {
      masked(offset, constant.bits);
      return lexer_.expect(")");
    }
    const auto bits = constant.as(variable_.type);
    if (!bits) lexer_.fail("this constant does not fit the variable's type");
    put(offset, *bits);
  }

  // `0xFF00(x)` is the second byte of x.
  void masked(uint64_t offset, uint64_t mask) {
    const int shift = std::countr_zero(mask);
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xFF) {
      lexer_.fail("a mask has to pick one byte");
    }
    if (!at_constant(lexer_)) return address(offset, shift / 8, 1);
    put(offset, (read_integer(lexer_) & mask) >> shift);
  }

  // Global and constant addresses are generic ones already, so `generic(x)` is `x`.
  void address(uint64_t offset, uint8_t first_byte, uint8_t bytes) {
    std::string_view name = lexer_.expect_name();
    if (name == "generic" && lexer_.accept("(")) {
      name = lexer_.expect_name();
      lexer_.expect(")");
    }
    variable_.symbol_uses.push_back({name, read_displacement(lexer_), offset, first_byte, bytes});
    put(offset, 0);
  }

  void put(uint64_t offset, uint64_t bits) {
    variable_.initial.resize(offset + element_bytes_);
    std::memcpy(&variable_.initial[offset], &bits, element_bytes_);
  }

  Lexer& lexer_;
  Declaration& variable_;
  uint8_t element_bytes_;
};

}  // namespace

void check_initialised(const Lexer& lexer, uint64_t bytes) {
  if (bytes <= kMaxInitialisedBytes) return;
  lexer.fail(fmt::format("a first value is past the limit of {} bytes", kMaxInitialisedBytes));
}

void read_initialiser(Lexer& lexer, std::span<const uint64_t> lengths, Declaration& variable) {
  InitialiserReader reader(lexer, variable);
  if (!variable.is_unsized) return reader.value(0, variable.size, lengths);
  variable.size *= reader.rows(0, UINT64_MAX, variable.size, lengths.subspan(1));
  variable.is_unsized = false;
}

}  // namespace wg::ptx
