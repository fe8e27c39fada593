// Reads the command line.
//
// Our options come first. The first word that is not one of them starts the program's or gdb's
// words, which we never interpret.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/request.h"

namespace wg::cli {

// `called_as` is argv[0], and `words` are the rest. Nothing if they asked for the help, the
// version or --generate, whose answer has then been printed. Throws InputError.
[[nodiscard]] std::optional<Request> parse_command_line(std::string_view called_as,
                                                        std::vector<std::string> words);

}  // namespace wg::cli
