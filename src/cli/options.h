// Our options, and what each does to a request.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "cli/request.h"

namespace wg::cli {

// An option as it was typed.
struct Given {
  const std::string& name;
  const std::string& text;  // Its value.

  // Throws InputError, which says that the option needs what is `wanted`.
  [[noreturn]] void refuse(std::string_view wanted) const;
};

[[nodiscard]] uint64_t whole_number(const Given& given);
// The value's position among the `choices`, which bars separate.
[[nodiscard]] size_t choice(const Given& given, std::string_view choices);

struct Option {
  const char* names;  // Such as "-j,--jobs".
  const char* value;  // Its name in the help, or its choices with bars between. Null for none.
  const char* help;   // If it is empty, the help leaves the option out.
  void (*apply)(Request& request, const Given& given);  // Throws InputError.
};

// For the commands that write findings or profiles as text.
[[nodiscard]] std::span<const Option> colour_options();
// For those that take a program.
[[nodiscard]] std::span<const Option> device_options();
// For those that can be done on another machine.
[[nodiscard]] std::span<const Option> remote_options();
// For gdb and serve.
[[nodiscard]] std::span<const Option> debugger_options();
// For those and check.
[[nodiscard]] std::span<const Option> checker_options();
// For check.
[[nodiscard]] std::span<const Option> check_options();
// For check and report.
[[nodiscard]] std::span<const Option> report_options();
// For ui.
[[nodiscard]] std::span<const Option> workbench_options();

// One for each core that we may use.
[[nodiscard]] uint32_t default_workers();

}  // namespace wg::cli
