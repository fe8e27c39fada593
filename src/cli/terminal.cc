#include "cli/terminal.h"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace wg::cli {
namespace {

Colour chosen_colour = Colour::Auto;

std::string_view terminal_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void choose_colour(Colour choice) { chosen_colour = choice; }

bool is_capable_terminal(int descriptor) {
  return isatty(descriptor) != 0 && terminal_variable("TERM") != "dumb";
}

bool takes_colour(int descriptor) {
  if (chosen_colour != Colour::Auto) return chosen_colour == Colour::Always;
  return is_capable_terminal(descriptor) && terminal_variable("NO_COLOR").empty();
}

}  // namespace wg::cli
