// The one rule for colour and other escape sequences, which every command follows.
#pragma once

#include <cstdint>

namespace wg::cli {

enum class Colour : uint8_t { Auto, Always, Never };

// For --color. It holds for the whole process, and is set before any thread starts.
void choose_colour(Colour choice);

// Whether the cursor may be moved there.
[[nodiscard]] bool is_capable_terminal(int descriptor);
// What --color says; by default, whether it is such a terminal and NO_COLOR is not set.
[[nodiscard]] bool takes_colour(int descriptor);

}  // namespace wg::cli
