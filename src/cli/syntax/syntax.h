// The one definition of the command line. The parser, the help, the manual page and the shells'
// completions are all made from it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options.h"
#include "cli/request.h"

namespace wg::cli {

inline constexpr const char* kProductSummary =
    "Runs, checks, debugs and profiles CUDA programs, with or without a GPU";

struct OptionGroup {
  const char* heading;
  std::span<const Option> options;
};

struct CommandSyntax {
  Request::Command command;
  const char* name;
  const char* summary;
  const char* operands;  // As the usage line shows them.
  const char* notes;
  const char* examples;  // Indented lines, in which two blanks start a comment.
  std::vector<OptionGroup> groups;
  std::string choices;  // Of the first operand, separated by bars, if it is no file.

  [[nodiscard]] std::vector<Option> options() const;
  // Without those that the help leaves out.
  [[nodiscard]] std::vector<Option> shown_options() const;
  // Whether the help shows an option with that name, such as "-j" or "--jobs".
  [[nodiscard]] bool shows_option(std::string_view name) const;
  // Whether the words from the first operand on are somebody else's.
  [[nodiscard]] bool passes_words_on() const { return command != Request::Command::Report; }
};

// In the order of the help.
[[nodiscard]] std::span<const CommandSyntax> command_syntaxes();
// Null if there is none.
[[nodiscard]] const CommandSyntax* find_command(std::string_view name);
// For `warpglass --help`.
[[nodiscard]] const char* general_examples();

}  // namespace wg::cli
