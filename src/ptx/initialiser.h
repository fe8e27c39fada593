// The first value of a .global or .const variable.
#pragma once

#include <cstdint>
#include <span>

#include "ptx/declaration.h"
#include "ptx/lexer.h"

namespace wg::ptx {

// Of all of a unit's variables. The zeros after the last value of each do not count.
inline constexpr uint64_t kMaxInitialisedBytes = uint64_t{1} << 28;

// Fails if the first values so far take more than that.
void check_initialised(const Lexer& lexer, uint64_t bytes);

// Reads what follows the `=` into `initial` and `symbol_uses`. `lengths` are the array's, outermost
// first. If the variable is unsized, its size so far is that of one row, and the value says how
// many rows there are.
void read_initialiser(Lexer& lexer, std::span<const uint64_t> lengths, Declaration& variable);

}  // namespace wg::ptx
