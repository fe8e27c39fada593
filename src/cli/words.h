// Splits text into words, without ever handing it to a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg::cli {

// Quotes and backslashes work as in a shell, and nothing is expanded. Throws InputError if a quote
// is left open.
[[nodiscard]] std::vector<std::string> split_words(std::string_view text);

// At each separator, so a part may be empty.
[[nodiscard]] std::vector<std::string_view> parts_of(std::string_view text, char separator);

// The files that make rules depend on, as `nvcc -M` writes them: one on each line. They are sorted,
// and none comes twice.
[[nodiscard]] std::vector<std::string> prerequisites(std::string_view rules);

}  // namespace wg::cli
