#include "debug/gdb_tool.h"

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "error/error.h"

namespace wg::debug {
namespace {

constexpr int kFirstVersionWithDap = 14;

std::string output_of(const char* command) {
  std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, no status could be had.
  // NOLINTNEXTLINE(bugprone-command-processor): the command holds no text of the user's.
  FILE* output = popen(command, "re");
  std::array<char, 1 << 14> text{};
  const size_t size = output ? fread(text.data(), 1, text.size(), output) : 0;
  if (output == nullptr || pclose(output) != 0) {
    throw InputError(fmt::format("`{}` failed or was killed, so gdb cannot be started.", command));
  }
  return {text.data(), size};
}

void check_dap_support() {
  // By GNU's convention the version is the last word of the first line.
  std::string version = output_of("gdb --version");
  version = version.substr(0, version.find('\n'));
  version.erase(0, version.rfind(' ') + 1);
  const int64_t major = std::strtol(version.c_str(), nullptr, 10);
  if (major == 0 || major >= kFirstVersionWithDap) return;
  throw InputError(fmt::format(
      "DAP needs gdb {} or later, and this is gdb {}.\n"
      "  Put a newer gdb first on PATH, or use an IDE that speaks MI: see `warpglass init --help`.",
      kFirstVersionWithDap, version));
}

}  // namespace

// As in python/warpglass_gdb/interpreters.py. gdb takes the last such option, and any start of its
// name.
std::string_view interpreter_in(const std::vector<std::string>& gdb_arguments) {
  std::string_view interpreter;
  for (size_t at = 0; at < gdb_arguments.size(); ++at) {
    std::string_view word = gdb_arguments[at];
    if (!word.starts_with('-')) continue;
    word.remove_prefix(word.starts_with("--") ? 2 : 1);
    const std::string_view name = word.substr(0, word.find('='));
    if (name == "args") break;
    const bool is_long =
        name.starts_with("int") && std::string_view("interpreter").starts_with(name);
    if (!is_long && name != "i" && name != "ui") continue;
    if (name != word) {
      interpreter = word.substr(name.size() + 1);
    } else if (at + 1 < gdb_arguments.size()) {
      interpreter = gdb_arguments[++at];
    }
  }
  return interpreter;
}

void check_gdb_is_fit(const std::vector<std::string>& gdb_arguments) {
  if (output_of("gdb --configuration").find("--with-python") == std::string::npos) {
    throw InputError(
        "this gdb was built without Python, which Warpglass needs.\n"
        "  On Debian or Ubuntu: sudo apt install gdb (not gdb-minimal)");
  }
  if (interpreter_in(gdb_arguments) == "dap") check_dap_support();
}

}  // namespace wg::debug
