// What the commands do. All throw InputError and Killed.
#pragma once

#include <string_view>

#include "cli/request.h"

namespace wg::cli {

// These return the exit status.
[[nodiscard]] int carry_out(const Request& typed);
[[nodiscard]] int run_command(const Request& request);
[[nodiscard]] int check_command(const Request& request);
[[nodiscard]] int prof_command(const Request& request);
[[nodiscard]] int report_command(const Request& request);
[[nodiscard]] int init_command(const Request& request);
[[nodiscard]] int serve_command(const Request& request);
[[nodiscard]] int doctor_command(const Request& request);
[[nodiscard]] int ui_command(const Request& request);
// Has another machine carry it out.
[[nodiscard]] int remote_command(const Request& request);
// What that machine runs, when ssh starts us with this option alone.
inline constexpr std::string_view kFarSideOption = "--far-side";
[[nodiscard]] int far_side_command();
// The workbench's children, with the words after ui::kKeptOption and ui::kCompileOption.
[[nodiscard]] int kept_command(const std::vector<std::string>& words);
[[nodiscard]] int compile_command(const std::vector<std::string>& words);

[[noreturn]] void gdb_command(const Request& request);

// The position of the first of gdb's words from `at` on that is no option, or their number.
[[nodiscard]] size_t find_gdb_operand(const std::vector<std::string>& words, size_t at);

struct GdbWords {
  std::vector<std::string> words;
  size_t program = 0;  // Its position, or the number of words if none is named.
};
// With a .cu file replaced by its program, which has been found fit to run.
[[nodiscard]] GdbWords gdb_words_of(const Request& request);
// For --check.
[[nodiscard]] std::optional<check::Options> debugger_checks(const Request& request);
// For --gpu.
[[nodiscard]] std::optional<forward::LaunchChoice> debugger_launches(const Request& request);

}  // namespace wg::cli
