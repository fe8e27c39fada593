// What to say of a word that is no command or no option. These throw InputError.
#pragma once

#include <string_view>

#include "cli/syntax/syntax.h"

namespace wg::cli {

[[noreturn]] void refuse_command(std::string_view word);
// `name` is without any `=VALUE`.
[[noreturn]] void refuse_option(const CommandSyntax& command, std::string_view name);
// For a word that would go on to gdb: refuses it only if it is one slip away from an option of
// ours.
void refuse_if_mistyped(const CommandSyntax& command, std::string_view name);

}  // namespace wg::cli
